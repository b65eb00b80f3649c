"""HEIC, WebP and AVIF, beside Pillow."""

import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

import inspan
from support.detection import QUICK
from support.images import saved
from support.scenes import photograph

pillow_heif.register_heif_opener()
FORMATS = ["HEIF", "WEBP", "AVIF"]


@pytest.fixture(scope="module")
def photo():
    return photograph("messi5.jpg")[40:233, 130:431].copy()


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", [1, 2, 3, 5, 6, 8])
def test_it_is_upright(photo, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    contents = saved(photo, kind, exif=exif.tobytes(), quality=90)
    stored = Image.fromarray(photo)
    stored.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored))
    image = inspan.read_image(contents)
    assert image.shape == expected.shape
    assert np.abs(image.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("kind", FORMATS)
def test_it_is_a_still_for_every_operation_with_its_alpha_and_profile(
    photo, kind, server, tmp_path
):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    contents = saved(photo, kind, icc_profile=profile)
    found = inspan.detect(contents, **QUICK, picture=tmp_path / "a.webp")
    assert (found.frames, found.boxes.shape[1]) == (None, 4)
    with Image.open(tmp_path / "a.webp") as written:
        assert written.info["icc_profile"] == profile
        assert np.abs(np.int16(written) - photo).mean() < 8
    assert inspan.detect(contents, **QUICK, video=True).processed == 1
    assert server.hough({"image": contents})[0] == 200
    alpha = np.broadcast_to(np.uint8([[0], [255]]).repeat([93, 100], 0), photo.shape[:2])
    clear = inspan.read_image(saved(np.dstack([photo, alpha]), kind, quality=95))
    assert np.abs(clear[..., 3].astype(int) - alpha).mean() < 1


def test_tiles_are_joined_and_ten_bits_kept(photo, monkeypatch):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 128)
    assert (
        np.abs(inspan.read_image(saved(photo, "HEIF", quality=90)).astype(int) - photo).mean() < 4
    )
    deep, file = np.uint16(photo[:128, :128]) * 257, io.BytesIO()
    pillow_heif.from_bytes("RGB;16", (128, 128), deep.tobytes()).save(file, quality=90)
    assert np.abs(inspan.read_image(file.getvalue()) - deep).mean() < 4 * 257


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_that_is_cut_short_is_an_error(photo, kind):
    contents = saved(photo, kind)
    for length in 14, 40, 300, len(contents) // 2, len(contents) - 2:
        with pytest.raises(inspan.Error):
            inspan.read_image(contents[:length])


def test_without_libheif_the_message_says_how_to_get_it(photo, cli, monkeypatch, tmp_path):
    (tmp_path / "a.heic").write_bytes(saved(photo, "HEIF"))
    monkeypatch.setenv("INSPAN_HEIF_LIBRARY", "absent")
    assert "HEIC needs libheif" in cli("card", "a.heic", status=2).stderr
