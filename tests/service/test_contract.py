"""What the server says of itself is true."""

import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import inspan
from support.images import as_npy, as_tiff, saved
from support.program import PROGRAM, ROOT, SAMPLES, Server, has_sandbox, wait_until
from support.structures import CYTOCHROMES, ENSEMBLE
from support.terrain import hills


@pytest.fixture(scope="module")
def examples(server):
    """Each operation with its example's fields."""
    photo = inspan.read_image(SAMPLES / "messi5.jpg")
    files = {
        **dict.fromkeys(["photo.jpg", "car.jpg", "empty.jpg"], saved(photo, "JPEG")),
        "left.jpg": saved(photo[:, :350], "JPEG"),
        "right.jpg": saved(photo[:, 200:], "JPEG"),
        "mask.png": saved(photo[..., 0] > 128, "PNG"),
        "heights.tif": as_tiff(hills()),
        "model.json": inspan.trend(hills()).model.encode(),
        "ensemble.pdb": ENSEMBLE.read_bytes(),
        "one.pdb": (CYTOCHROMES / "d1cih__.pdb.gz").read_bytes(),
        "other.pdb": (CYTOCHROMES / "d1crj__.pdb.gz").read_bytes(),
        "chains.index": inspan.index(CYTOCHROMES).index,
        "values.npy": as_npy(np.arange(9.0)),
    }
    return [
        (one, [(it["name"], it.get("value") or files[it["file"]]) for it in one["example"]])
        for one in server.request("GET", "/v1/ops")[1]["operations"]
    ]


def test_every_example_runs_and_fits_its_schema(server, examples):
    contract = server.request("GET", "/openapi.json")[1]
    for operation, fields in examples:
        name = operation["name"]
        assert operation["limits"]
        status, result = server.call(name, fields)
        assert status == 200, result
        schema = {
            "components": contract["components"],
            "$ref": f"#/components/schemas/{name}.result",
        }
        jsonschema_rs.validate(schema, result)


def test_every_format_that_is_offered_is_written(server, examples):
    tried = set()
    for operation, example in examples:
        fields = [field for field in example if field[0] != "all_pairs"]  # It has fewer outputs.
        given = server.call(operation["name"], fields)[1]
        for output in operation["outputs"]:
            name, on_request = output["name"], output["on_request"]
            if output["kind"] in tried or not (on_request or name in given):
                continue
            others = [field for field in fields if field[0] != name or not on_request]
            for format in output.get("formats", []):
                tried.add(output["kind"])
                asked = (name if on_request else f"{name}.as", format)
                status, result = server.call(operation["name"], [*others, asked])
                if "an image has the shape" in result.get("error", ""):
                    continue  # Only arrays of two or three axes can be pictures.
                assert status == 200, (asked, result)
                assert all(file.endswith(format) for file in result.get(f"{name}.names", []))
                assert f"{name}.names" in result or "arity" in output
    assert tried >= {
        "image",
        "images",
        "array",
        "table",
        "value",
        "terrain",
        "structure",
        "document",
    }


def test_each_models_answers_fit_its_metadata(server, examples):
    for operation, fields in examples:
        path = f"/v2/models/{operation['name']}"
        declared = {output["name"]: output for output in server.request("GET", path)[1]["outputs"]}
        texts = {}
        for name, value in fields:
            texts.setdefault(name, []).append(value)
        texts.pop("all_pairs", None)
        inputs = [
            {
                "name": name,
                "datatype": "BYTES",
                "shape": [len(values)],
                "data": [
                    base64.b64encode(one).decode() if isinstance(one, bytes) else one
                    for one in values
                ],
            }
            for name, values in texts.items()
        ]
        need_more = ("sums", "blurred", "features")
        outputs = [{"name": name} for name in declared if name not in need_more]
        body = json.dumps({"inputs": inputs, "outputs": outputs})
        status, answer = server.request("POST", f"{path}/infer", body)
        assert status == 200, (path, answer)
        for output in answer["outputs"]:
            promised = declared[output["name"]]
            if promised.get("parameters") == {"follows_inputs": True} or output["name"] in texts:
                continue
            assert output["datatype"] == promised["datatype"], (path, promised)
            assert len(output["shape"]) == len(promised["shape"]), (path, promised)
            extents = zip(promised["shape"], output["shape"], strict=True)
            assert all(one in (-1, other) for one, other in extents), (path, promised)


def test_schemathesis_finds_no_server_error_and_no_broken_promise(tmp_path):
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    examples = os.environ.get("INSPAN_API_EXAMPLES", "10")
    with Server("--call-seconds", 5, "--job-seconds", 5, *["--kernels"] * has_sandbox()) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        options = [
            "--checks",
            checks,
            "--max-examples",
            examples,
            "--seed",
            "4",  # With some, Schemathesis trips over a file that it has made itself.
            "--phases",
            "examples,coverage,fuzzing",
        ]
        environment = os.environ | {"LD_PRELOAD": "", "NO_PROXY": "127.0.0.1"}
        done = subprocess.run(
            [*command, *options], cwd=tmp_path, capture_output=True, text=True, env=environment
        )
        assert done.returncode == 0, done.stdout[-6000:]
        assert not [
            line
            for line in server.log()
            if line["level"] == "error"
            or (line["event"] == "worker_lost" and "stopped" not in line["cause"])
        ]


def test_metrics_and_logs():
    with Server() as server:
        server.call("eval", {"expression": "1"})
        server.call("eval", {"expression": "("})
        server.wait(server.submit("eval", {"expression": "2"}))
        odd = '/%0A"\\{}'
        assert (
            server.fetch("GET", odd, None, {"X-Request-Id": "mine-1"})[1]["X-Request-Id"]
            == "mine-1"
        )
        made = server.fetch("GET", "/v2", None, {"X-Request-Id": '"<b>'})[1]["X-Request-Id"]
        families = text_string_to_metric_families(server.fetch("GET", "/metrics")[2].decode())
        values = {
            (s.name, *s.labels.values()): s.value for family in families for s in family.samples
        }
        assert values["inspan_calls_total", "eval", "done"] == 2
        assert values["inspan_calls_total", "eval", "invalid_argument"] == 1
        assert values["inspan_call_seconds_bucket", "eval", "+Inf"] == 3
        assert values["inspan_requests_total", "none", "404"] == 1
        assert values["inspan_jobs_total", "done"] == 1
        assert values["inspan_device_holders", "opencl:0"] == 0
        wait_until(lambda: any(line.get("path") == "/metrics" for line in server.log()))
        lines = {line["id"]: line for line in server.log() if line["event"] == "request"}
        assert (lines["mine-1"]["path"], lines["mine-1"]["status"]) == (odd, 404)
        assert (lines[made]["path"], lines[made]["client"]) == ("/v2", f"uid:{os.getuid()}")


def test_a_log_that_nobody_reads_holds_nothing_up(tmp_path):
    command = [PROGRAM, "serve", "--port", "0", "--state", tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        url = process.stdout.readline().split()[-1]
        client = inspan.connect(url)
        assert sum(client.eval("1").value for _ in range(600)) == 600
        process.terminate()
        assert process.wait(60) == 0


def test_the_systemd_unit_is_valid(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    unit = (ROOT / "packaging/inspan.service.in").read_text()
    (tmp_path / "inspan.service").write_text(unit.replace("@program@", str(PROGRAM)))
    done = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "inspan.service"], capture_output=True, text=True
    )
    assert (done.returncode, "inspan.service" in done.stderr) == (0, False), done.stderr
