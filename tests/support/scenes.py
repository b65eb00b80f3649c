"""Seeded scenes for the vision pipelines: made-up cards and plates on real photographs."""

import functools
import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support.program import SAMPLES

# OpenCV's samples that are photographs or paintings, and show no card, book or panel.
PHOTOGRAPHS = """aero1.jpg aero3.jpg aloeL.jpg apple.jpg baboon.jpg basketball1.png board.jpg
    building.jpg butterfly.jpg chicky_512.png fruits.jpg graf1.png home.jpg leuvenA.jpg messi5.jpg
    orange.jpg rubberwhale1.png squirrel_cls.jpg starry_night.jpg stuff.jpg""".split()


@functools.cache
def photograph(name, size=None):
    with Image.open(SAMPLES / name) as opened:
        pixels = np.asarray(opened.convert("RGB"))
    return pixels if size is None else cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)


def backdrop(random, size):
    """A part of a photograph, of at least half its width, perhaps mirrored."""
    photo = photograph(random.choice(PHOTOGRAPHS))
    scale = min(photo.shape[1] / size[0], photo.shape[0] / size[1]) * random.uniform(0.6, 1)
    width, height = int(size[0] * scale), int(size[1] * scale)
    x, y = random.integers(0, [photo.shape[1] - width + 1, photo.shape[0] - height + 1])
    part = photo[y : y + height, x : x + width, :][:, :: random.choice([1, -1])]
    kind = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
    return cv2.resize(part, size, interpolation=kind).astype(np.float32)


def seen_corners(random, extent, centre, turn, tilt):
    """Of a rectangle that is tilted both ways by up to `tilt` degrees, before a pinhole."""
    flat = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * [*extent, 0] / 2
    tilted, _ = cv2.Rodrigues(np.radians([*random.uniform(-tilt, tilt, 2), 0]))
    turned, _ = cv2.Rodrigues(np.radians([0.0, 0.0, turn]))
    points = flat @ (turned @ tilted).T
    return points[:, :2] / (1 + points[:, 2:] / (3 * max(extent))) + centre


def paste(scene, picture, corners):
    """The picture has alpha. It is drawn at twice the size, and averaged down."""
    low = np.maximum(np.floor(corners.min(0)).astype(int) - 2, 0)
    high = np.minimum(np.ceil(corners.max(0)).astype(int) + 3, scene.shape[1::-1])
    width = 2 * np.linalg.norm(corners[1] - corners[0])
    size = np.rint(np.array(picture.shape[1::-1]) * width / picture.shape[1]).astype(int)
    picture = cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    picture[..., :3] *= picture[..., 3:] / 255
    outer = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5
    matrix = cv2.getPerspectiveTransform(np.float32(outer), np.float32(2 * (corners - low) + 0.5))
    layer = cv2.warpPerspective(picture, matrix, 2 * (high - low))
    layer = cv2.resize(layer, high - low, interpolation=cv2.INTER_AREA)
    part = scene[low[1] : high[1], low[0] : high[0]]
    part[...] = part * (1 - layer[..., 3:] / 255) + layer[..., :3]


def photographed(random, scene, blur=0.9, noise=4):
    """With light that falls off across it, blur, noise and JPEG's losses."""
    height, width, _ = scene.shape
    across, down = random.uniform(-0.22, 0.22, 2)
    light = np.linspace(-across, across, width) + np.linspace(-down, down, height)[:, None]
    lit = scene * (1 + light - light.max()).astype(np.float32)[..., None]
    lit = cv2.GaussianBlur(lit, (0, 0), random.uniform(0.4, blur))
    lit += random.uniform(1, noise) * random.standard_normal((height, width, 1), np.float32)
    _, file = cv2.imencode(".jpg", np.uint8(lit.clip(0, 255)), [cv2.IMWRITE_JPEG_QUALITY, 88])
    return cv2.imdecode(file, cv2.IMREAD_COLOR)


def card_face(random):
    """Light or dark, blank or printed, and perhaps with a stripe to the edge or round corners."""
    width, height = 700, int(700 / random.uniform(1.5, 1.8))
    is_dark = random.random() < 0.15
    paper, ink = random.integers(205, 256, 3).tolist(), random.integers(10, 70, 3).tolist()
    paper, ink = (ink, paper) if is_dark else (paper, ink)
    face = np.full((height, width, 3), paper, np.uint8)
    accent = random.integers(30, 220, 3).tolist()
    if random.random() < 0.3:
        face[int(0.84 * height) :] = accent
    rows = random.choice([0, 2, 3, 4, 4, 4, 4, 4])
    if rows > 2:
        cv2.rectangle(face, (520, 50), (640, 140), accent, -1)
    for row in range(rows):
        words = "".join(random.choice(list("ABEKMRSTaceghnorsu  0147"), random.integers(8, 20)))
        cv2.putText(face, words, (50, 100 + 62 * row), 2, 1.1, ink, 2, cv2.LINE_AA)
    radius = random.choice([0, 0, 25])
    y, x = np.ogrid[:height, :width]
    outside = np.hypot(
        x - x.clip(radius, width - 1 - radius), y - y.clip(radius, height - 1 - radius)
    )
    return np.dstack([face, np.uint8(255) * (outside <= radius)])


def put_card(random, scene, centre, width, thumb=False):
    face = card_face(random)
    extent = width, width * face.shape[0] / face.shape[1]
    corners = seen_corners(random, extent, centre, random.uniform(-180, 180), 25)
    paste(scene, face, corners)
    if thumb:
        side = random.integers(4)
        start, along = corners[side], corners[(side + 1) % 4] - corners[side]
        outwards = np.array([along[1], -along[0]]) / np.linalg.norm(along)
        middle = start + random.uniform(0.25, 0.75) * along + 0.1 * width * outwards
        turn = np.degrees(np.arctan2(outwards[1], outwards[0])) + random.uniform(-15, 15)
        skin = (np.array([224, 172, 140]) * random.uniform(0.5, 1)).tolist()
        cv2.ellipse(scene, (middle, (0.55 * width, 0.19 * width), turn), skin, -1)
    return corners


def card_scene(seed, size=(640, 480), has_card=True):
    """The scene, the same view without the card, and the corners. A third have a thumb."""
    random = np.random.default_rng(seed)
    scene = backdrop(random, size)
    empty = scene.copy()
    corners = None
    if has_card:
        width = random.uniform(0.3, 0.7) * min(size)
        centre = random.uniform(0.66 * width, np.array(size) - 0.66 * width)
        corners = put_card(random, scene, centre, width, thumb=seed % 3 == 0)
    views = [photographed(np.random.default_rng([seed, 1]), one) for one in (scene, empty)]
    grain = random.integers(-3, 4, empty.shape)
    return views[0], np.uint8((views[1] * random.uniform(0.9, 1.1) + grain).clip(0, 255)), corners


def corner_error(found, corners):
    """The furthest corner's distance, from whichever corner the order starts."""
    return min(np.linalg.norm(np.roll(found, by, 0) - corners, axis=1).max() for by in range(4))


FONTS = [
    "opendin/OSP-DIN.ttf",
    "roadgeek/RG2014C.ttf",
    "roadgeek/RG2014D.ttf",
    "dejavu/DejaVuSans-Bold.ttf",
    "dejavu/DejaVuSansMono-Bold.ttf",
]
# As in most countries, I, O and Q are not issued: they would pass for 1 and 0.
LETTERS = [letter for letter in string.ascii_uppercase if letter not in "IOQ"]
LAYOUTS = ["@@## @@@", "@### @@ ##", "@@-###-@@", "#### @@@", "@@ @@ ####", "#@@@###"]
PLATE_FORMATS = [layout.replace(" ", "").replace("-", "") for layout in LAYOUTS]


def plate_face(random, words, is_negative=False):
    """520 x 112 mm, white or yellow, with a border, and perhaps a blue band."""
    paper = (240, 205, 40) if random.random() < 0.2 else (*random.integers(215, 250, 3),)
    paper, ink = ((25, 25, 25), paper) if is_negative else (paper, (20, 20, 20))
    face = Image.new("RGBA", (1040, 224), (*paper, 255))
    left = random.choice([0, 90])
    ImageDraw.Draw(face).rectangle([0, 0, left, 224], (20, 50, 160))
    ImageDraw.Draw(face).rectangle([0, 0, 1039, 223], outline=ink, width=random.integers(4, 11))
    font = ImageFont.truetype(f"/usr/share/fonts/truetype/{random.choice(FONTS)}", 200)
    line, x = Image.new("L", (2400, 300)), 20
    for letter in words:
        ImageDraw.Draw(line).text((x, 20), letter, 255, font)
        x += font.getlength(letter) + 12
    line = line.crop(line.getbbox())
    height = random.integers(135, 160)
    width = min(int(1.15 * line.width * height / line.height), 940 - left)
    face.paste(
        (*ink, 255), ((1040 + left - width) // 2, (224 - height) // 2), line.resize((width, height))
    )
    return np.asarray(face)


def plate_words(random):
    kinds = {"@": LETTERS, "#": list(string.digits)}
    return "".join(random.choice(kinds.get(sign, [sign])) for sign in random.choice(LAYOUTS))


def plate_scene(seed, size=(640, 480), is_negative=False):
    """The scene, the plate's text and its corners. Half of the plates are on a patch of paint."""
    random = np.random.default_rng(seed)
    scene = backdrop(random, size)
    words = plate_words(random)
    width = random.uniform(130, 280)
    centre = random.uniform([0.7 * width, 0.4 * width], np.array(size) - [0.7 * width, 0.4 * width])
    corners = seen_corners(random, (width, width * 112 / 520), centre, random.uniform(-8, 8), 25)
    if random.random() < 0.5:
        paint = np.full((40, 100, 4), [*random.integers(20, 220, 3), 255])
        paste(scene, paint, centre + (corners - centre) * [1.3, 2])
    paste(scene, plate_face(random, words, is_negative), corners)
    text = "".join(filter(str.isalnum, words))
    return photographed(random, scene, blur=1.3, noise=8), text, corners


def street(placed, seed=0, **camera):
    """Plates by their words and the places of their top left corners."""
    scene = photograph("leuvenA.jpg", (640, 480)).astype(np.float32)
    for words, place in placed.items():
        corners = np.add(place, [(0, 0), (200, 0), (200, 43), (0, 43)])
        paste(scene, plate_face(np.random.default_rng(2), words), corners)
    return photographed(np.random.default_rng(seed), scene, **camera)


def traffic():
    """Two plates pass each other. Each frame has a different sign of the first one wrong."""
    smeared = ["RX58 RTZ", "KK58 RTZ", "KX68 RTZ", "KX53 RTZ", "KX58 PTZ"]
    return np.array(
        [
            street({words: (20 + 30 * at, 100 + 20 * at), "7241 KMR": (400 - 30 * at, 380)}, at)
            for at, words in enumerate(smeared)
        ]
    )
