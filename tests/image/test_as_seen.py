"""Depth, palettes, profiles and fine detail last from reading to writing."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import inspan
from support.images import as_tiff, noise, saved
from support.program import SAMPLES

DEEP = noise(60, 80, dtype=np.uint16)


def test_images_that_are_compared_share_a_scale(cli, tmp_path):
    before = DEEP // 70
    after = before.copy()
    after[7, 9] = 60000
    for name, image in ("a.png", after), ("b.png", before):
        (tmp_path / name).write_bytes(saved(image, "PNG"))
    cli("subtract", "a.png", "b.png", "--out", "c.png")
    assert np.argwhere(inspan.read_image(tmp_path / "c.png")).tolist() == [[7, 9]]
    assert np.argwhere(inspan.subtract_image(before / 7, after / 7).image).tolist() == [[7, 9]]


def test_types_share_a_scale_only_if_their_values_show_it():
    grey = inspan.read_image(SAMPLES / "building.jpg")[..., 1]
    for other in grey.astype("u2") * 257, grey.astype(int), grey:
        assert not inspan.subtract_image(grey / 255, other).image.any()
    brighter = grey.astype("f4")
    brighter[7, 9] = 300
    assert np.argwhere(inspan.subtract_image(grey, brighter).image).tolist() == [[7, 9]]


def test_images_that_are_compared_lie_on_one_ground():
    dark, light = (np.full((20, 20, 4), [level] * 3 + [255], np.uint8) for level in (10, 240))
    dark[:5, :, 3] = light[:5, :, 3] = 0
    assert not inspan.subtract_image(dark, light).image[:5].any()


@pytest.mark.parametrize("dtype", [int, "int32", "uint16"])
def test_a_mask_of_whole_numbers_is_blurred_as_one_of_booleans(dtype):
    mask = DEEP > 30000
    assert np.array_equal(inspan.blur(mask.astype(dtype)).image, inspan.blur(mask).image)


def test_a_pillow_image_is_turned_upright_once():
    upright, exif = noise(30, 40), Image.Exif()
    exif[0x0112] = 6
    with Image.open(io.BytesIO(saved(np.rot90(upright), "PNG", exif=exif))) as stored:
        for image in stored, stored.transpose(Image.Transpose.ROTATE_270):
            assert np.array_equal(inspan.grey(image).image, upright)


@pytest.mark.parametrize("kind", ["png", "tif", "pgm", "npy"])
@pytest.mark.parametrize("is_remote", [False, True])
def test_blur_and_warp_keep_16_bits(kind, is_remote, cli, server, tmp_path):
    def made_by(*words):
        out = tmp_path / f"out.{kind}"
        cli(*words, "in.png", "--out", out, *["--server", server.url] * is_remote)
        return np.load(out) if kind == "npy" else cv2.imread(str(out), cv2.IMREAD_UNCHANGED)

    (tmp_path / "in.png").write_bytes(saved(DEEP, "PNG"))
    expected = cv2.GaussianBlur(DEEP.astype(float), (0, 0), 2)
    assert np.abs(made_by("blur", "--sigma", 2) - expected).max() <= 0.501
    assert np.array_equal(made_by("warp", "--matrix", "1,0,5,0,1,0")[:, 5:], DEEP[:, :-5])


def test_a_format_of_8_bits_gets_the_same_brightness(cli, tmp_path):
    (tmp_path / "in.png").write_bytes(saved(DEEP, "PNG"))
    cli("warp", "in.png", "--matrix", "1,0,0,0,1,0", "--out", "out.bmp")
    assert np.abs(inspan.read_image(tmp_path / "out.bmp") - DEEP / 257).max() <= 0.5


def test_stitching_keeps_16_bits():
    scene = inspan.read_image(SAMPLES / "building.jpg")[:300, :, 1].astype(np.uint16) * 256 + 77
    found = inspan.stitch(scene[:, :500], scene[:, 300:800], picture=True, exposure=False)
    assert np.array_equal(found.picture, scene[:, :800])


@pytest.mark.parametrize("scale", [1 / 2, 1 / 3, 1 / 4, 0.23, 1 / 16, 1 / 50])
@pytest.mark.parametrize("axis", [0, 1])
def test_shrinking_fine_stripes_gives_grey(scale, axis):
    stripes = np.uint8(np.indices((800, 800))[axis] % 2 * 255)
    side = int(800 * scale)
    small = inspan.warp(stripes, matrix=[scale, 0, 0, 0, scale, 0], size=(side, side)).image
    assert np.abs(small[2:-2, 2:-2] - 127.5).max() < 8


def test_a_shrunk_photograph_is_opencvs_mean_over_areas():
    with Image.open(SAMPLES / "baboon.jpg") as photograph:
        expected = cv2.resize(
            np.asarray(photograph, float), (128, 128), interpolation=cv2.INTER_AREA
        )
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * photograph.size - 0.5
        found = inspan.warp(photograph, corners=corners, size=(128, 128), extend=True).image
    assert np.abs(found - expected).max() < 1


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV", "1"])
def test_a_pillow_image_is_taken_as_it_is_seen(mode):
    image = Image.fromarray(noise(30, 40, 3)).convert(mode)
    expected = cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2GRAY)
    assert np.array_equal(inspan.grey(image).image, expected)
    assert inspan.eval("a", a=image).value.ndim == (2 if mode == "1" else 3)


@pytest.mark.parametrize("is_beneath", [True, False])
def test_a_tiffs_thumbnail_is_passed_over(is_beneath):
    image, file = noise(64, 96, 3), io.BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(image[::8, ::8], subfiletype=1, subifds=1 if is_beneath else None)
        tiff.write(image)
    assert np.array_equal(inspan.read_image(file.getvalue()), image)
    assert inspan.grey(file.getvalue()).warnings == inspan.grey(as_tiff(image)).warnings == []


@pytest.mark.parametrize("kind", ["png", "jpg", "tif"])
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_colour_profile_is_passed_on(kind, is_remote, cli, server, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise(30, 40, 3)).save(tmp_path / f"in.{kind}", icc_profile=profile)
    cli("blur", f"in.{kind}", "--out", f"out.{kind}", *["--server", server.url] * is_remote)
    with Image.open(tmp_path / f"out.{kind}") as written:
        assert written.info["icc_profile"] == profile
