"""examples/ops/posterize, added as docs/adding-an-operation.md says, reaches every front end."""

import json
import re
import subprocess

import numpy as np
import pytest

import inspan
from support.program import BUILD, ROOT, SAMPLES, Server

PROGRAM = BUILD / "bin/inspan_with_posterize"
PHOTO = SAMPLES / "fruits.jpg"


@pytest.mark.parametrize("devices", ["cpu", "opencl:0"])
def test_it_is_a_command(devices, tmp_path):
    flags = ["--bits", "2", "--devices", devices, "--out", tmp_path / "a.npy", "--json"]
    printed = json.loads(subprocess.check_output([PROGRAM, "posterize", PHOTO, *flags]))
    assert printed["run"]["devices"] == [{"id": devices, "share": 1}]
    assert np.array_equal(np.load(tmp_path / "a.npy"), inspan.read_image(PHOTO) // 64 * 64)


def test_it_is_a_route_that_checks_its_range():
    with Server(program=PROGRAM) as server:
        assert server.call("posterize", {"image": PHOTO.read_bytes()})[0] == 200
        status, answer = server.call("posterize", {"image": PHOTO.read_bytes(), "bits": 9})
        assert (status, "from 1 to 8" in answer["error"]) == (400, True)
        assert "/v1/ops/posterize" in server.request("GET", "/openapi.json")[1]["paths"]


def test_the_page_quotes_the_example():
    sources = "".join(file.read_text() for file in (ROOT / "examples/ops/posterize").iterdir())
    page = (ROOT / "docs/adding-an-operation.md").read_text()
    quoted = re.findall(r"```c\w*\n(.*?)```", page, re.S)
    assert quoted
    assert [block for block in quoted if block not in sources] == []
