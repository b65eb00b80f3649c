"""The stages and the vision pipelines beside OpenCV, at equal threads."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

import inspan
from detect import full_hd_clip
from timing import at_least, at_most, median_ms, on_one_core_and_all

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support import scenes

Image: TypeAlias = NDArray[Any]
FIRST_SEED = 20_000  # Apart from the tests' seeds, and from those that anything was tuned on.
FULL_HD = (1920, 1080)


def stage_pairs() -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
    rgb: Any = cv2.VideoCapture(str(full_hd_clip())).read()[1]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    other = rgb[::-1].copy()
    mask = inspan.threshold(grey).image
    matrix = np.array([[0.95, 0.1, -20], [-0.08, 1.02, 30], [2e-5, -3e-5, 1]])

    def opencv_edges() -> object:
        return cv2.Canny(cv2.GaussianBlur(grey, (5, 5), 0), 40, 100)

    yield "grey", partial(inspan.grey, rgb), partial(cv2.cvtColor, rgb, cv2.COLOR_RGB2GRAY)
    yield (
        "subtract, RGB",
        partial(inspan.subtract_image, rgb, other),
        lambda: cv2.absdiff(rgb, other),
    )
    yield (
        "threshold",
        partial(inspan.threshold, grey),
        lambda: cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU),
    )
    yield "blur, sigma 1", partial(inspan.blur, grey), lambda: cv2.GaussianBlur(grey, (0, 0), 1)
    yield (
        "blur, sigma 5, RGB",
        partial(inspan.blur, rgb, sigma=5),
        lambda: cv2.GaussianBlur(rgb, (0, 0), 5),
    )
    yield "edges", partial(inspan.edges, grey, low=40, high=100), opencv_edges
    yield (
        "blobs",
        partial(inspan.blobs, mask, labels=True),
        lambda: cv2.connectedComponentsWithStats(mask),
    )
    yield (
        "warp, RGB",
        partial(inspan.warp, rgb, matrix=matrix),
        lambda: cv2.warpPerspective(rgb, matrix, FULL_HD),
    )


def time_stages() -> None:
    for name, ours, theirs in stage_pairs():
        own, peer = median_ms([ours, theirs])
        print(f"{name:20} {own:6.2f} ms, OpenCV {peer:6.2f} ms ({peer / own:.1f}x)")


def opencv_shift(left: Image, right: Image) -> Image:
    """By phase correlation, which tells it only up to the images' size."""
    planes: list[Any] = [np.float32(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY)) for one in (right, left)]
    return np.rint(cv2.phaseCorrelate(planes[0], planes[1])[0]) % FULL_HD


def time_stitch() -> None:
    for name in "building.jpg", "aero1.jpg", "graf1.png":
        photo = scenes.photograph(name, (3100, 1200))
        left, right = photo[:1080, :1920].copy(), photo[70:1150, 1150:3070].copy()
        if inspan.stitch(left, right).shift.tolist() != [1150, 70]:
            raise SystemExit(f"the shift in {name} is wrong")
        own, peer = median_ms(
            [partial(inspan.stitch, left, right), partial(opencv_shift, left, right)], 3
        )
        verdict = "right" if opencv_shift(left, right).tolist() == [1150, 70] else "wrong"
        print(f"stitch, {name}: {own:.1f} ms, phaseCorrelate {peer:.1f} ms and {verdict}")


def opencv_card(image: Image) -> list[Image]:
    """The usual recipe: the largest contour of Canny's edges that has four corners."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (5, 5), 0)
    edges = cv2.dilate(cv2.Canny(grey, 50, 150), np.ones((3, 3), np.uint8))
    contours = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:10]:
        quad = cv2.approxPolyDP(contour, 0.02 * cv2.arcLength(contour, True), True)
        area = cv2.contourArea(quad, oriented=True)
        if len(quad) == 4 and abs(area) > 0.01 * grey.size:
            return [quad[:: 1 if area > 0 else -1, 0]]
    return []


def inspan_card(image: Image, background: Image | None = None) -> list[Image]:
    return [card.corners for card in inspan.card(image, background=background).cards]


def time_card() -> None:
    for size in (176, 113), FULL_HD:
        images = [scenes.card_scene(FIRST_SEED + at, size)[0] for at in range(30)]
        ours, theirs = np.transpose(
            [
                median_ms([partial(inspan.card, one, rectified=True), partial(opencv_card, one)], 1)
                for one in images
            ]
        )
        peer = f"OpenCV's contours {theirs.mean():.1f}"
        print(f"card, {size}: {ours.mean():.1f} ms, at most {ours.max():.1f}; {peer}")
    if len(os.sched_getaffinity(0)) > 1:
        print(f"card at 1080p, frames a second: {at_least(1e3 / ours.mean(), 30)}")


def score_card(size: tuple[int, int], count: int, has_targets: bool) -> None:
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        image, background, corners = scenes.card_scene(seed, size)
        empty = scenes.card_scene(seed + count, size, has_card=False)[0]
        answers = inspan_card(image), inspan_card(image, background), opencv_card(image)
        errors = [scenes.corner_error(one[0], corners) if one else np.inf for one in answers]
        rows.append(
            [
                *(error <= 0.01 * np.hypot(*size) for error in errors),
                bool(inspan_card(empty)),
                bool(opencv_card(empty)),
            ]
        )
    alone, helped, peer, false, peer_false = 100 * np.mean(rows, 0)
    if has_targets:
        alone, false = at_least(alone, 95), at_most(false, 2)
    print(f"card, {count} scenes of {size}, per cent right: {alone}")
    print(f"  with the background {helped:.1f}; OpenCV's contours {peer:.1f}")
    print(f"  card-free scenes with a card: {false}; OpenCV {peer_false:.1f}")


def main() -> None:
    on_one_core_and_all(__file__)
    print()
    score_card((640, 480), 1000, has_targets=True)
    score_card(FULL_HD, 200, has_targets=True)
    score_card((176, 113), 200, has_targets=False)


if __name__ == "__main__":
    time_stages()
    time_stitch()
    time_card()
