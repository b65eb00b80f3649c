"""What the server says of itself is true."""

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


def test_every_example_runs_and_fits_its_schema(server):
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
    contract = server.request("GET", "/openapi.json")[1]
    for operation in server.request("GET", "/v1/ops")[1]["operations"]:
        name = operation["name"]
        assert operation["limits"]
        fields = [
            (each["name"], each.get("value") or files[each["file"]])
            for each in operation["example"]
        ]
        status, result = server.call(name, fields)
        assert status == 200, result
        schema = {
            "components": contract["components"],
            "$ref": f"#/components/schemas/{name}.result",
        }
        jsonschema_rs.validate(schema, result)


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
            "2",  # With some, Schemathesis trips over a file that it has made itself.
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
        wait_until(lambda: server.log()[-1].get("path") == "/metrics")
        lines = {line["id"]: line for line in server.log() if line["event"] == "request"}
        assert (lines["mine-1"]["path"], lines["mine-1"]["status"]) == (odd, 404)
        assert (lines[made]["path"], lines[made]["client"]) == ("/v2", "local")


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
