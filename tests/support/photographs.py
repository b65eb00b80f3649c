"""Public sets of labelled photographs, and how a result on them is scored."""

import re

import cv2
import numpy as np


def folded(text):
    """The labels do not always tell O from 0, or I from 1."""
    return text.replace("O", "0").replace("I", "1")


def labelled_plates(folder):
    """Of OpenALPR's benchmark: each photograph, and its plate's text."""
    for label in sorted(folder.rglob("*.txt")):
        yield label.with_suffix(".jpg"), label.read_text().split()[5]


def plate_scores(readings):
    """Of (label, plates): the share read, other readings for each, and the share right at 0.9."""
    marks = [
        [(folded(p.text) == folded(text), p.confidence) for p in found] for text, found in readings
    ]
    every = [mark for own in marks for mark in own]
    return (
        np.mean([any(right for right, _ in own) for own in marks]),
        sum(not right for right, _ in every) / len(marks),
        np.mean([right for right, confidence in every if confidence >= 0.9]),
    )


def labelled_faces(folder):
    """Of dlib's examples: each photograph in RGB, and its faces as x, y and side."""
    for labels in "training.xml", "testing.xml":
        text = (folder / labels).read_text()
        for name, boxes in re.findall(r"<image file='(.*?)'(.*?)</image>", text, re.DOTALL):
            found = re.findall(r"top='(\d+)' left='(\d+)' width='(\d+)'", boxes)
            yield cv2.imread(str(folder / name))[..., ::-1].copy(), np.float64(found)[:, [1, 0, 2]]


def changed(image, faces, degrees=0, scale=1, light=1):
    height, width = image.shape[:2]
    side = np.hypot(width, height)
    size = np.int32(scale * np.float64([side, side] if degrees else [width, height]))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    turn[:, 2] += size / 2 - [width / 2, height / 2]
    if scale < 1:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)
    sides = scale * faces[:, 2:]
    centres = (faces[:, :2] + faces[:, 2:] / 2) @ turn[:, :2].T + turn[:, 2]
    return np.uint8(light * cv2.warpAffine(image, turn, size)), np.hstack(
        [centres - sides / 2, sides]
    )


def hidden(masked, faces):
    """How many have nine tenths of their middle, from the eyes to the mouth, under a solid mask."""
    middles = np.int32(
        np.rint([faces[:, :2] + 0.2 * faces[:, 2:], faces[:, :2] + 0.8 * faces[:, 2:]])
    )
    return sum(
        (masked[top:bottom, left:right].max(2) == 0).mean() >= 0.9
        for (left, top), (right, bottom) in zip(*middles.clip(0), strict=True)
    )
