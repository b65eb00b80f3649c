"""The readers and writers, against Pillow, tifffile, OpenCV and NumPy."""

import contextlib
import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import inspan
from support.images import as_npy, as_tiff, bad_files, noise, opened, saved
from support.program import SAMPLES

PICTURE = Image.fromarray(noise(23, 37, 4))


def in_mode(mode):
    return PICTURE.convert("RGB").quantize(13) if mode == "P" else PICTURE.convert(mode)


@pytest.mark.parametrize(
    ("kind", "mode", "shown", "options"),
    [
        *(("PNG", mode, mode, {}) for mode in ("L", "LA", "RGB", "RGBA")),
        ("PNG", "P", "RGB", {}),
        ("PNG", "P", "RGBA", {"transparency": 2, "bits": 4}),
        ("PNG", "L", "LA", {"transparency": 100}),
        ("JPEG", "L", "L", {}),
        ("JPEG", "RGB", "RGB", {"progressive": True}),
        *((kind, "1", "L", {}) for kind in ("PNG", "TIFF", "BMP", "PPM")),
        *((kind, mode, mode, {}) for kind in ("TIFF", "BMP", "PPM") for mode in ("L", "RGB")),
        *((kind, "P", "RGB", {}) for kind in ("TIFF", "BMP")),
        ("TIFF", "RGBA", "RGBA", {"compression": "tiff_lzw"}),
        ("TIFF", "LA", "LA", {"compression": "tiff_adobe_deflate"}),
        ("TIFF", "1", "L", {"compression": "group4"}),
    ],
)
def test_reads_what_pillow_shows(kind, mode, shown, options):
    file = saved(in_mode(mode), kind, **options)
    assert_array_equal(inspan.read_image(file), opened(file).convert(shown), strict=True)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_reads_cmyk_as_it_looks(kind):
    file = saved(Image.frombytes("CMYK", (37, 23), noise(23, 37, 4).tobytes()), kind)
    difference = inspan.read_image(file).astype(int) - opened(file).convert("RGB")
    assert np.abs(difference).max() <= 1


@pytest.mark.parametrize("name", ["building.jpg", "sudoku.png", "cards.png", "left01.jpg"])
def test_reads_real_files(name):
    with Image.open(SAMPLES / name) as expected:
        assert_array_equal(inspan.read_image(SAMPLES / name), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("PNG", "L"), ("TIFF", "L"), ("TIFF", "P")]
)
def test_turns_upright(kind, mode, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    expected = opened(saved(in_mode(mode), kind)).convert("L" if mode == "L" else "RGB")
    expected.getexif()[0x112] = orientation
    file = saved(in_mode(mode), kind, exif=exif)
    assert_array_equal(inspan.read_image(file), ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("extension", [".png", ".tif", ".ppm"])
def test_keeps_16_bits(extension):
    image = noise(23, 37, 3, dtype=np.uint16)
    assert_array_equal(
        inspan.read_image(cv2.imencode(extension, image[..., ::-1])[1].tobytes()), image
    )


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i2", "u4", "f2", ">f4", "f8"])
@pytest.mark.parametrize("options", [{"rowsperstrip": 5}, {"tile": (16, 32), "bigtiff": True}])
def test_reads_tiff_samples_in_any_layout(dtype, options):
    image = (noise(23, 37, 3) // 2).astype(dtype)
    assert_array_equal(inspan.read_image(as_tiff(image, photometric="rgb", **options)), image)
    planes = as_tiff(
        image.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options
    )
    assert_array_equal(inspan.read_image(planes), image)


def test_reads_tiff_of_12_packed_bits():
    file = as_tiff(np.array([[0x12, 0x3A, 0xBC]], np.uint8), metadata=None)
    for tag, kind, old, new in [(256, 4, 3, 2), (258, 3, 8, 12)]:
        file = file.replace(*(struct.pack("<HHII", tag, kind, 1, value) for value in (old, new)))
    assert inspan.read_image(file).tolist() == [[0x123, 0xABC]]


def test_undoes_tiff_inversion_and_premultiplied_alpha():
    image = noise(5, 7, dtype=np.uint16)
    assert_array_equal(inspan.read_image(as_tiff(image, photometric="miniswhite")), 65535 - image)
    faded = np.array([[[10, 20, 51, 51]]], np.uint8)
    file = as_tiff(faded, photometric="rgb", extrasamples=["assocalpha"])
    assert inspan.read_image(file).tolist() == [[[50, 100, 255, 51]]]


def test_warns_of_a_tiffs_further_pages():
    file = as_tiff(noise(2, 9, 9), photometric="minisblack")
    assert inspan.hough(file).warnings == ["the TIFF file holds several images; the first was used"]


def bmp(width, height, bits, coding, table, pixels, header=40):
    info = struct.pack("<IiiHHI20x", header, width, height, 1, bits, coding) + table
    return b"BM" + struct.pack("<I4xI", 14 + len(info + pixels), 14 + len(info)) + info + pixels


GREYS = b"".join(bytes([level] * 3 + [0]) for level in (0, 10, 20, 30))
ARGB = struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (bmp(2, -2, 8, 0, GREYS, b"\0\1xx\2\3xx"), [[0, 10], [20, 30]]),
        (
            bmp(4, 2, 8, 1, GREYS, b"\1\3\0\3\1\2\1\0\0\0\0\2\2\0\2\2\0\1"),
            [[0, 0, 20, 20], [30, 10, 20, 10]],
        ),
        (bmp(6, 1, 4, 2, GREYS, b"\3\x12\0\3\x32\x10\0\1"), [[10, 20, 10, 30, 20, 10]]),
        (bmp(1, 1, 16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), b"\xe0\x07"), [[[0, 255, 0]]]),
        (bmp(1, 1, 32, 3, ARGB, b"\1\2\3\4", 56), [[[3, 2, 1, 4]]]),
        (bmp(1, 1, 32, 3, ARGB, b"\1\2\3\0", 56), [[[3, 2, 1, 255]]]),
        (b"P1\n# 1 is black\n3 2\n010\n1 1 0", [[255, 0, 255], [0, 0, 255]]),
        (b"\xef\xbb\xbfP2\r\n2 1 #size\r\n15\r\n 15\t5\r\n", [[255, 85]]),
        (b"P3 1 1 255 1 2 3\n", [[[1, 2, 3]]]),
        (b"P5\r\n2 1\r\n255\r\n\n\2", [[10, 2]]),
        (b"P5\r2 1\r255\r\n\2", [[10, 2]]),
        (b"P5 1 1 4095\n\x0f\xff", [[65535]]),
    ],
)
def test_reads_the_rarer_forms_of_bmp_and_pnm(file, expected):
    assert inspan.read_image(file).tolist() == expected


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"P2 2 1 255\n1 2,5", "line 2 has '2,5'"),
        (b"P2 2 1 9 1 10", "holds 10, above"),
        (b"P2 2 1 9 1 2 3", "more values than its 2 x 1"),
    ],
)
def test_names_the_fault_in_a_text_pnm(file, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.read_image(file)


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f4", "f8"]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_reads_npy_of_any_type_and_order(dtype, order):
    array = np.asarray((noise(5, 7, 3) % 100 / 3).astype(dtype), order=order)
    assert_array_equal(inspan.read_image(as_npy(array)), array)


def test_reads_a_jpeg_that_lacks_only_its_end_marker():
    file = saved(in_mode("RGB"), "JPEG")
    assert_array_equal(inspan.read_image(file[:-2]), inspan.read_image(file))


def test_reads_a_jpeg_with_padding_in_its_header_and_at_its_end():
    file = saved(in_mode("RGB"), "JPEG", progressive=True)
    first = file.index(b"\xff\xda")
    padded = file[:first] + bytes(30) + file[first:-2] + bytes(30) + file[-2:]
    assert_array_equal(inspan.read_image(padded), inspan.read_image(file))


@pytest.mark.parametrize("blocks", [{"rowsperstrip": 24}, {"tile": (32, 32), "predictor": True}])
def test_no_damage_to_a_deflated_tiff_changes_a_pixel(blocks):
    photo = noise(64, 64, 3) // 64
    stream = io.BytesIO()
    tifffile.imwrite(stream, photo, compression="zlib", **blocks)
    file = stream.getvalue()
    assert_array_equal(inspan.read_image(file), photo)
    for at in range(len(file) // 2, len(file) - 50, 7):
        for changed in bytes([file[at] ^ 16]), bytes(50):
            with contextlib.suppress(inspan.Error):
                found = inspan.read_image(file[:at] + changed + file[at + len(changed) :])
                assert_array_equal(found, photo)


def test_reads_a_deflated_tiff_whose_last_strip_is_filled_up():
    photo = noise(64, 64)
    stream = io.BytesIO()
    tifffile.imwrite(stream, photo, compression="zlib", rowsperstrip=32)
    stream.seek(0)
    with tifffile.TiffFile(stream) as tiff:
        tiff.pages[0].tags["ImageLength"].overwrite(40)
    assert_array_equal(inspan.read_image(stream.getvalue()), photo[:40])


@pytest.mark.parametrize("name", bad_files())
def test_refuses_a_bad_file_by_name_and_cause(name, tmp_path):
    contents, code, cause = bad_files()[name]
    (tmp_path / "bad.png").write_bytes(contents)
    with pytest.raises(inspan.Error, match=r"bad\.png") as raised:
        inspan.read_image(tmp_path / "bad.png")
    assert raised.value.code == code
    assert cause in str(raised.value).split("bad.png")[1]


@pytest.mark.parametrize("extension", ["png", "TIF", "bmp", "pnm", "jpg", "npy"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_writes_what_others_read(extension, mode, tmp_path):
    with Image.open(SAMPLES / "sudoku.png") as photo:
        image = np.asarray(photo.convert(mode))[:101, :203]
    path = tmp_path / f"out.{extension}"
    inspan.write_image(path, image)
    written = np.load(path) if extension == "npy" else np.asarray(opened(path.read_bytes()))
    assert np.abs(written.astype(int) - image).mean() <= (2 if extension == "jpg" else 0)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_lines_under_every_filter(channels):
    lines = noise(50, 1 + 33 * channels)
    lines[:, 0] = np.arange(50) * 7 % 11 % 5
    lines[0, 0] = channels
    packed = zlib.compress(lines.tobytes())
    header = struct.pack(">IIBBxxx", 33, 50, 8, [0, 4, 2, 6][channels - 1])
    chunks = [b"IHDR" + header, b"tEXta\0b", b"IDAT" + packed[:99], b"IDAT" + packed[99:], b"IEND"]
    file = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )
    assert_array_equal(inspan.read_image(file), opened(file), strict=True)
