"""A separable Gaussian blur. Usage: blur.py IMAGE OUTPUT"""

import sys

import inspan

WEIGHTS = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]


def blur(image: inspan.Array) -> inspan.Array:
    smooth = image.astype("float32")
    for axis in 0, 1:
        first, *rest = (w * inspan.shift(smooth, at - 2, axis) for at, w in enumerate(WEIGHTS))
        smooth = sum(rest, first)
    return (smooth + 0.5).astype("uint8")


if __name__ == "__main__":
    inspan.write_image(sys.argv[2], blur(inspan.asarray(inspan.read_image(sys.argv[1]))))
