"""The Hough transform beside OpenCV's, at equal threads."""

import ctypes
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

import inspan
from timing import BUILD, SAMPLES, at_least, at_most, median_ms

Image: TypeAlias = NDArray[Any]

SYSTEM = ctypes.CDLL(str(BUILD / "lib/libsystem_opencv.so"))
SYSTEM.opencv_version.restype = ctypes.c_char_p
SYSTEM.opencv_hough_lines.restype = ctypes.c_size_t
SYSTEM.opencv_hough_lines.argtypes = [ctypes.c_void_p] + [ctypes.c_int] * 5
PEERS = [f"OpenCV {SYSTEM.opencv_version().decode()}", f"OpenCV {cv2.__version__}"]


def speckles(width: int, height: int, density: float = 0.065) -> Image:
    return (np.random.default_rng(1).random((height, width)) < density).astype(np.uint8) * 255


def ours(image: Image, angles: int, threshold: int, threads: int, devices: str = "auto") -> int:
    found = inspan.hough(
        image, angles=angles, threshold=threshold, merge=False, threads=threads, devices=devices
    )
    return len(found.lines)


def system_opencv(image: Image, angles: int, threshold: int, threads: int) -> int:
    height, width = image.shape
    return int(
        SYSTEM.opencv_hough_lines(image.ctypes.data, width, height, angles, threshold, threads)
    )


def pypi_opencv(image: Image, angles: int, threshold: int, threads: int) -> None:
    if cv2.getNumThreads() != threads:
        cv2.setNumThreads(threads)
    cv2.HoughLines(image, 1, np.pi / angles, threshold)


def compare(name: str, image: Image, threshold: int, angles: int, threads: int) -> list[float]:
    """Prints a row, and returns how many times as fast as each peer inspan is."""
    arguments = (image, angles, threshold, threads)
    lines = ours(*arguments)
    if lines != system_opencv(*arguments):
        raise SystemExit(f"{name}: inspan and OpenCV found different numbers of lines")
    contenders: list[Callable[..., object]] = [ours, system_opencv, pypi_opencv]
    own, *theirs = median_ms([partial(contender, *arguments) for contender in contenders], 5)
    peers = "".join(f"{time:11.3f} {time / own:6.1f}x" for time in theirs)
    print(f"{name:<22}{angles:>7}{threads:>8}{lines:>7}{own:10.3f}{peers}", flush=True)
    return [time / own for time in theirs]


def two_at_once(job: Callable[[], object], times: int) -> None:
    def repeat() -> None:
        for _ in range(times):
            job()

    other = threading.Thread(target=repeat)
    other.start()
    repeat()
    other.join()


def scaling(image: Image, threshold: int, angles: int) -> None:
    one, two = (partial(ours, image, angles, threshold, threads) for threads in (1, 2))
    alone, shared, apart = median_ms([one, two, partial(two_at_once, one, 4)], 30)
    print(
        f"{angles} angles, two threads against one: {at_least(alone / shared, 1.7)}; "
        f"two separate one-thread jobs reach {8 * alone / apart:.2f} on this machine"
    )


def automatic_choice(name: str, image: Image, threshold: int) -> None:
    """Against each device alone, and all together."""
    ids = [device.id for device in inspan.devices()]
    fixed = [*ids, ",".join(ids)] if len(ids) > 1 else ids
    threads = inspan.devices()[0].compute_units
    jobs = [partial(ours, image, 180, threshold, threads, choice) for choice in ["auto", *fixed]]
    for job in jobs * 3:
        job()
    auto, *others = median_ms(jobs, 20)
    times = ", ".join(f"{choice} {time:.3f}" for choice, time in zip(fixed, others, strict=True))
    print(f"{name}: auto {auto:.3f} ms; {times}; auto / best {at_most(auto / min(others), 1.05)}")


def whole_photograph() -> None:
    photo = cv2.resize(inspan.read_image(SAMPLES / "building.jpg"), (1920, 1080))

    def with_opencv() -> None:
        grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (5, 5), 0)
        cv2.HoughLines(cv2.Canny(grey, 40, 80), 1, np.pi / 180, 300)

    for threads in (1, 2):
        cv2.setNumThreads(threads)
        job = partial(inspan.hough, photo, canny_high=80, threshold=300, threads=threads)
        own, theirs = median_ms([job, with_opencv])
        print(
            f"1080p photograph, grey to lines, {threads} thread(s): inspan {own:.2f} ms, "
            f"{PEERS[1]} {theirs:.2f} ms, {theirs / own:.1f}x"
        )


def main() -> None:
    full_hd = speckles(1920, 1080)
    grey = cv2.cvtColor(inspan.read_image(SAMPLES / "building.jpg"), cv2.COLOR_RGB2GRAY)
    cases = [
        ("1920x1080, 6.5% set", full_hd, 150),
        ("1920x1080, black", np.zeros_like(full_hd), 150),
        ("1920x1080, all white", np.full_like(full_hd, 255), 2100),
        ("176x113, 6.5% set", speckles(176, 113), 20),
        ("868x600, real edges", cv2.Canny(grey, 100, 200), 150),
    ]
    peers = "".join(f"{peer:>19}" for peer in PEERS)
    print(f"{'median ms':<22}{'angles':>7}{'threads':>8}{'lines':>7}{'inspan':>10}{peers}")
    ratios = {}
    for name, image, threshold in cases:
        for angles in (180, 360, 720):
            for threads in (1, 2) if image is full_hd else (1,):
                ratios[name, angles, threads] = compare(name, image, threshold, angles, threads)

    print()
    for angles, target in ((180, 5), (720, 10)):
        for peer, ratio in zip(PEERS, ratios[cases[0][0], angles, 1], strict=True):
            print(
                f"{angles} angles, one thread, times as fast as {peer}: {at_least(ratio, target)}"
            )
    for angles in (180, 720):
        scaling(full_hd, 150, angles)
    whole_photograph()
    for name, image, threshold in (cases[0], cases[3]):
        automatic_choice(name, image, threshold)
