"""inspan models, against a hub on loopback, and what happens without a model."""

import hashlib
import json
import os
import subprocess
from functools import partial

import pytest

import inspan
from support.images import noise
from support.loopback import Quiet, on_loopback
from support.networks import PP_OCR, YUNET, colour_finder
from support.program import PROGRAM, SAMPLES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPAN_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


def test_a_missing_model_is_a_message_and_never_a_download(folder, cli, monkeypatch, tmp_path):
    asked = []

    class Hub(Quiet):
        def do_GET(self):
            asked.append(self.path)

    with on_loopback(Hub) as url:
        monkeypatch.setenv("INSPAN_MODEL_HUB", url)
        for flags in ["--model", "face"], ["--blurred", "private.png"]:
            refusal = cli("detect", SAMPLES / "messi5.jpg", *flags, status=2).stderr
            assert "inspan models get face" in refusal
        assert (
            "inspan models get plates"
            in cli("plates", SAMPLES / "messi5.jpg", "--reader", "network", status=2).stderr
        )
        assert "missing" in cli("models").stdout
    assert (asked, list(tmp_path.iterdir())) == ([], [])


def test_tesseract_stands_in_and_says_so():
    found = inspan.plates(noise(40, 90))
    assert found.reader == "tesseract"
    assert "inspan models get plates" in found.warnings[0]
    assert inspan.plates(noise(40, 90), reader="tesseract").warnings == []


def test_the_files_are_fetched_through_redirects_checked_and_kept(
    folder, cli, cli_json, monkeypatch
):
    if not (PP_OCR / "PP-OCRv6_rec_small.onnx").exists():
        pytest.skip("there is no PP-OCR to serve")
    headers = []

    class Hub(Quiet):
        def do_GET(self):
            headers.append(str(self.headers))
            if not self.path.startswith("/hub/"):
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/hub"))
            return self.end_headers()

    folder.mkdir()
    (folder / "PP-OCRv6_det_small.onnx").write_bytes(b"half a download")
    monkeypatch.setenv("INSPAN_KEY", "for-my-own-server")
    with on_loopback(partial(Hub, directory=PP_OCR)) as url:
        monkeypatch.setenv("INSPAN_MODEL_HUB", url + "/hub/")
        assert "Apache-2.0" in cli("models", "get", "plates").stdout
        assert "already there" in cli("models", "get", "plates").stdout
    assert len(headers) == 4
    assert "for-my-own-server" not in "".join(headers)
    face, plates = cli_json("models")["models"]
    assert (face["installed"], plates["installed"]) == (False, True)
    for file in plates["files"]:
        assert hashlib.sha256((folder / file["name"]).read_bytes()).hexdigest() == file["sha256"]
    assert inspan.plates(noise(40, 90)).reader == "network"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "404"),
        (bytes(232_589), "SHA-256"),
        (b"<p>Sign in", "SHA-256"),
        (bytes(10**6), "too long"),
    ],
    ids=["absent", "changed", "a page", "endless"],
)
def test_a_wrong_file_is_not_installed(contents, cause, folder, cli, monkeypatch, tmp_path):
    if contents:
        (tmp_path / YUNET.name).write_bytes(contents)
    with on_loopback(partial(Quiet, directory=tmp_path)) as url:
        monkeypatch.setenv("INSPAN_MODEL_HUB", url)
        assert cause in cli("models", "get", "face", status=1).stderr
        assert "face and plates" in cli("models", "get", "../face", status=2).stderr
    assert list(folder.iterdir()) == []


def test_without_onnx_runtime_the_message_says_how_to_get_it(cli, monkeypatch, tmp_path):
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    monkeypatch.setenv("INSPAN_ONNXRUNTIME_LIBRARY", "absent")
    refusal = cli("detect", SAMPLES / "messi5.jpg", "--model", "a.onnx", status=2).stderr
    assert "needs ONNX Runtime" in refusal
    assert "install" in refusal


def test_onnx_runtime_keeps_no_record_of_its_use(tmp_path):
    """With its telemetry on, it stores an identifier of the machine, and a queue of events."""
    (tmp_path / "a.onnx").write_bytes(colour_finder())
    home = tmp_path / "home"
    home.mkdir()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    command = [PROGRAM, "detect", SAMPLES / "messi5.jpg", "--model", tmp_path / "a.onnx", "--json"]
    assert "labels" in json.loads(subprocess.check_output(command, env=kept | {"HOME": str(home)}))
    assert list(home.iterdir()) == []
