"""Test images, and files of them written by other libraries."""

import io
import struct
import zlib

import numpy as np
import tifffile
from PIL import Image


def column_40():
    image = np.zeros((100, 100), np.uint8)
    image[:, 40] = 255
    return image


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def speckles(height, width, density=0.065):
    return (np.random.default_rng(2).random((height, width)) < density).astype(np.uint8) * 255


def long_job():
    """An image and parameters that take minutes, but little memory."""
    return np.full((4000, 4000), 255, np.uint8), {"angles": 36000, "rho": 30, "threads": 1}


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def opened(contents):
    return Image.open(io.BytesIO(contents))


def png_claiming(width, height):
    """A small PNG whose header states another size."""
    file = saved(column_40(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + file[24:29]
    return file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:]


def bad_files():
    """Contents, the error's code, and the cause that its message must name."""
    photo = noise(64, 64, 3)
    files = {
        "empty": (b"", "bad_input", "empty"),
        "text": (b"rho,theta\n1,2\n", "unsupported_format", "not an image"),
        "gif": (saved(photo, "GIF"), "unsupported_format", "GIF"),
        "huge png": (png_claiming(100_000, 100_000), "too_large", "100000 x 100000"),
        "lying png": (png_claiming(16_000, 16_000), "bad_input", "damaged"),
        "huge pgm": (b"P5 60000 60000 255\n", "too_large", "60000 x 60000"),
        "lying pgm": (b"P5 16000 16000 255\nabc", "bad_input", "truncated"),
        "vector": (as_npy(np.zeros(5)), "bad_input", "not (5,)"),
        "no pixels": (as_npy(np.zeros((0, 5))), "bad_input", "empty"),
        "objects": (as_npy(np.array([[{}]])), "unsupported_format", "|O"),
    }
    for kind in ("PNG", "JPEG", "TIFF", "BMP", "PPM"):
        whole = saved(photo, kind)
        files[f"half {kind}"] = (whole[: len(whole) // 2], "bad_input", "truncated")
    progressive = saved(photo, "JPEG", progressive=True)
    files["some scans"] = (progressive[: progressive.rindex(b"\xff\xda")], "bad_input", "truncated")
    last = progressive.rindex(b"\xff\xc4")
    left_over = progressive[:last] + b"\1" * 30 + progressive[last:]
    files["scan ends early"] = (left_over, "bad_input", "damaged")
    files["half npy"] = (as_npy(photo)[:999], "bad_input", "truncated")
    return files
