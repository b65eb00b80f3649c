"""OpenCV's detector, and FFmpeg's programs, as references."""

import json
import subprocess
from functools import cache
from pathlib import Path

import cv2

from support.program import SAMPLES

CASCADES = sorted(Path("/usr/share/opencv4").glob("*cascades/*.xml"))
MEGAMIND = SAMPLES / "Megamind.avi"
# Enough for the faces in Megamind.avi, at a small part of the work.
QUICK = {"cascade": "face_lbp", "min_size": 80, "scale": 1.2}
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-g", 12]
QUICK_FLAGS = ["--cascade", "face_lbp", "--min-size", "80", "--scale", "1.2"]


def cascade_file(stem):
    return next(file for file in CASCADES if file.stem == stem)


@cache
def opencv_cascade(file):
    return cv2.CascadeClassifier(str(file))


def in_order(boxes):
    return sorted(tuple(map(int, box)) for box in boxes)


def opencv_boxes(file, rgb, scale=1.1, neighbors=3, **sizes):
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) if rgb.ndim == 3 else rgb
    return in_order(opencv_cascade(file).detectMultiScale(grey, scale, neighbors, **sizes))


def quick_opencv_boxes(rgb):
    return opencv_boxes(cascade_file("lbpcascade_frontalface"), rgb, 1.2, minSize=(80, 80))


def opencv_frames(file):
    capture = cv2.VideoCapture(str(file))
    while (frame := capture.read()[1]) is not None:
        yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    capture.release()


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)
    return Path(arguments[-1])


def excerpt(file, *options, frames=40):
    return ffmpeg("-ss", 1, "-i", MEGAMIND, "-an", "-frames:v", frames, *options, file)


def frame_times(file):
    """From the stream's start."""
    entries = "frame=best_effort_timestamp_time:stream=start_time"
    command = ["ffprobe", "-v", "error", "-select_streams", "v", "-show_entries", entries]
    found = json.loads(subprocess.check_output([*command, "-of", "json", file]))
    start = float(found["streams"][0]["start_time"])
    return [float(f.get("best_effort_timestamp_time", "nan")) - start for f in found["frames"]]


def summary(frames):
    """Of frames from Python or from JSON."""
    rows = [f if isinstance(f, dict) else {"index": f.index, "boxes": f.boxes} for f in frames]
    return [(row["index"], in_order(row["boxes"])) for row in rows]
