"""A user's own network: its layouts, its classes, and every way to call it."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import inspan
from support.images import saved
from support.networks import colour_finder, constant
from support.program import BUILD, ROOT, Server, skip_without_sandbox

NAMES = "{0: 'person', 1: \"driver's car\", 2: 'dog'}"
# In the network's 64 x 64 pixels: a centre and a size, a score and a class.
OBJECTS = [
    (20, 30, 10, 12, 0.9, 0),
    (21, 30, 10, 12, 0.8, 0),
    (21, 30, 10, 12, 0.7, 1),
    (50, 30, 8, 8, 0.1, 2),
]
WIDE = np.zeros((128, 256, 3), np.uint8)  # Shrunk by 4, with 16 rows of padding above it.


def by_centres(has_objectness=False, more=0):
    rows = np.zeros((100, 7 + has_objectness + more), np.float32)
    for row, (*box, score, kind) in zip(rows, OBJECTS, strict=False):
        row[:4] = box
        row[4] = has_objectness * np.sqrt(score)
        row[4 + has_objectness + kind] = np.sqrt(score) if has_objectness else score
        row[7 + has_objectness :] = 3
    return rows[None]


def by_corners():
    rows = [(x - w / 2, y - h / 2, x + w / 2, y + h / 2, *rest) for x, y, w, h, *rest in OBJECTS]
    return np.float32([*rows, *np.zeros((20, 6))])


LAYOUTS = {
    "v5": (by_centres(has_objectness=True), {}),
    "v8": (by_centres().transpose(0, 2, 1), {}),
    "v8 in halves": (np.float16(by_centres().transpose(0, 2, 1)), {}),
    "v8 in shares": ((by_centres() / np.float32([64] * 4 + [1] * 3)).transpose(0, 2, 1), {}),
    "v8 of any size": (
        by_centres().transpose(0, 2, 1),
        {"shape": ("n", 3, "h", "w"), "imgsz": "[64, 64]"},
    ),
    "v10": (by_corners()[None], {}),
    "v7, end to end": (np.insert(by_corners()[:, [0, 1, 2, 3, 5, 4]], 0, 0, axis=1), {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_boxes_in_the_image(layout):
    output, settings = LAYOUTS[layout]
    for names, labels in [({"names": NAMES}, ["person", "driver's car"]), ({}, ["0", "1"])]:
        found = inspan.detect(WIDE, model=constant(output, **settings, **names))
        assert found.boxes.tolist() == [[60, 32, 40, 48], [64, 32, 40, 48]]
        assert found.scores == pytest.approx([0.9, 0.7], abs=1e-3)
        assert found.labels == labels


def test_classes_scores_and_sizes_choose_among_them():
    model = constant(by_centres(more=32).transpose(0, 2, 1), names=NAMES, task="segment")

    def labels(**options):
        return inspan.detect(WIDE, model=model, **options).labels

    assert labels(min_score=0.05) == ["person", "driver's car", "dog"]
    assert labels(min_score=0.05, classes=["dog", "0"]) == ["person", "dog"]
    assert labels(min_score=0.05, max_size=35) == ["dog"]
    assert labels(min_size=50) == []
    assert labels(class_names=["a", "b", "c"]) == ["a", "b"]
    with pytest.raises(inspan.Error, match=r"no class 'cat'.*person"):
        labels(classes="cat")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"<html>", "no ONNX file"),
        (colour_finder()[:500], "cut short"),
        (constant(np.zeros((1, 1000), np.float32)), "no layout of YOLO"),
        (constant(np.zeros((1, 20, 100), np.float32), names=NAMES), "for 3 classes"),
        (constant(np.full((1, 7, 100), 9, np.float32)), "from 0 to 1"),
        (constant(by_centres(), shape=(1, 64, 64, 3)), "height, width"),
        (constant(by_centres(), task="obb"), "upright"),
        (constant(np.zeros((1, 7, 100), np.int64)), "float32"),
        ("absent.onnx", "no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_refused(model, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.detect(WIDE, model=model)


def test_settings_that_contradict_are_refused():
    with pytest.raises(inspan.Error, match="not both"):
        inspan.detect(WIDE, model=colour_finder(), cascade="eye")
    with pytest.raises(inspan.Error, match="for a model"):
        inspan.detect(WIDE, min_score=0.5)
    assert inspan.detect(WIDE).labels is None


def scene(*colours):
    image = np.full((320, 640, 3), 90, np.uint8)
    for at, colour in enumerate(colours):
        image[96:160, 128 * at + 64 : 128 * at + 128] = 255 * np.eye(3)[colour]
    return image


def test_it_sees_red_green_and_blue_in_their_places():
    found = inspan.detect(scene(2, 0, 1), model=colour_finder())
    assert sorted(zip(found.boxes.tolist(), found.labels, strict=True)) == [
        ([64, 96, 64, 64], "blue"),
        ([192, 96, 64, 64], "red"),
        ([320, 96, 64, 64], "green"),
    ]
    part = inspan.detect(scene(2, 0, 1), model=colour_finder(), roi=(160, 0, 320, 320))
    assert (set(part.labels), part.boxes[:, 0].min()) == ({"red", "green"}, 192)


def test_a_track_keeps_to_one_class(cli, tmp_path):
    film = np.stack([scene(0)] * 4 + [scene(1)] * 3)
    found = inspan.detect(film, model=colour_finder(), cut_threshold=1)
    assert [(track.label, track.count) for track in found.tracks] == [("red", 4), ("green", 3)]
    tracker = inspan.Tracker()
    for frame in found.frames:
        tracker.add(frame)
    assert [track.label for track in tracker.finish()] == ["red", "green"]

    (tmp_path / "a.onnx").write_bytes(colour_finder())
    (tmp_path / "a.png").write_bytes(b"".join(saved(frame, "PNG") for frame in [scene(), *film]))
    assert "green" in cli("detect", "a.png", "--model", "a.onnx", "--out", "a.csv").stdout
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [row["label"] for row in rows] == ["red"] * 4 + ["green"] * 3


def test_a_server_takes_no_model_unless_it_runs_kernels(server, tmp_path):
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    image = saved(scene(0), "PNG")
    for model in colour_finder(), str(tmp_path / "a.onnx"):
        for route in "ops", "jobs":
            status, answer = server.post(f"/v1/{route}/detect", {"image": image, "model": model})
            assert (status, "--kernels" in answer["error"]) == (403, True)
    assert (
        "inspan models get face"
        in server.call("detect", {"image": image, "model": "face"})[1]["error"]
    )


def test_a_clients_model_runs_in_the_sandbox(cli_json, tmp_path):
    skip_without_sandbox()
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    (tmp_path / "a.png").write_bytes(saved(scene(1), "PNG") * 3)
    with Server("--kernels") as server:
        client = inspan.connect(server.url)
        assert client.detect(scene(2), model=tmp_path / "a.onnx").labels == ["blue"]
        commands = [Path(f"/proc/{worker}/cmdline").read_text() for worker in server.workers()]
        assert any(command.startswith("bwrap") for command in commands)
        answer = cli_json("detect", "a.png", "--model", "a.onnx", "--server", server.url)
        assert [frame["labels"] for frame in answer["frames"]] == [["green"]] * 3
        fields = {"image": saved(scene(0), "PNG"), "model": str(tmp_path / "a.onnx")}
        assert "no ONNX file" in server.call("detect", fields)[1]["error"]


@pytest.fixture
def on_a_card(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("REAL_ONNXRUNTIME", str(next((ROOT / "build/lib/inspan").glob("libonnx*"))))
    monkeypatch.setenv("INSPAN_ONNXRUNTIME_LIBRARY", str(BUILD / "lib/libonnx_runtime_double.so"))
    monkeypatch.setenv("INSPAN_CUDA_LIBRARY", str(BUILD / "lib/libcuda_double.so"))
    nvrtc = next((ROOT / "build/venv").rglob("libnvrtc.so.13"))
    monkeypatch.setenv("INSPAN_NVRTC_LIBRARY", str(nvrtc))
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    (tmp_path / "a.png").write_bytes(saved(scene(0), "PNG"))

    def run(*flags):
        done = cli("detect", "a.png", "--model", "a.onnx", "--json", *flags)
        answer = json.loads(done.stdout)
        assert answer["labels"] == ["red"]
        used = [device["id"] for device in answer["run"]["devices"] if device["share"] > 0]
        return used, " ".join(answer["warnings"]), done.stderr

    return run


def test_a_card_takes_it_under_a_token(on_a_card, monkeypatch):
    used, warnings, options = on_a_card("--devices", "cuda:0")
    assert (used, warnings) == (["cuda:0"], "")
    assert {"device_id=0", "use_tf32=0"} <= set(options.split())
    assert on_a_card("--devices", "cuda:0", "--policy", "tokens:0") == (["cpu"], "", "")
    assert on_a_card("--devices", "cpu,cuda:0", "--split", "100,0")[0] == ["cpu"]
    assert on_a_card()[0] == ["cpu"], "one image does not earn a card"
    assert "no provider for OpenCL" in on_a_card("--devices", "opencl:0")[1]
    monkeypatch.setenv("CUDA_PROVIDER_FAILS", "1")
    used, warnings, _ = on_a_card("--devices", "cuda:0")
    assert (used, "libcudnn is missing" in warnings) == (["cpu"], True)
    monkeypatch.delenv("INSPAN_ONNXRUNTIME_LIBRARY")
    assert "onnxruntime-gpu" in on_a_card("--devices", "cuda:0")[1]
