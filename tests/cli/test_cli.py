import json
import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inspan
from support.images import bad_files, column_40, long_job, opened, saved
from support.program import BUILD, PROGRAM


@pytest.fixture(autouse=True)
def line_png(tmp_path):
    (tmp_path / "line.png").write_bytes(saved(column_40(), "PNG"))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_prints_a_table_for_people(cli):
    header, row, facts, timing = cli("hough", "line.png", "--threshold", 50).stdout.splitlines()
    assert header.split() == ["rho", "theta", "votes", "x1", "y1", "x2", "y2"]
    assert row.split() == ["40", "0", "100", "40", "0", "40", "99"]
    assert facts == "lines: 1, threshold: 50, edge pixels: 100, edges: none"
    assert timing.endswith("ms on cpu")


def test_prints_json_alone(cli):
    done = cli(
        "hough", "-", "--json", "--no-merge", "--threshold=50", input=saved(column_40(), "BMP")
    )
    result = json.loads(done.stdout)
    assert (len(result["lines"]), result["lines"][0], result["warnings"]) == (3, [40, 0, 100], [])
    assert result["run"]["devices"] == [{"id": "cpu", "share": 1}]
    assert done.stderr == ""


def test_writes_each_format(cli, tmp_path):
    found = inspan.hough(column_40(), threshold=9, merge=False, accumulator=True, picture=True)
    job = ("hough", "line.png", "--threshold", 9, "--no-merge")
    cli(*job, "--out", "l.npy", "--accumulator", "a.npy", "--picture", "p.png")
    cli(*job, "--out", "l.CSV", "--accumulator", "a.png", "--edge-map", "e.pgm")
    cli(*job, "--out", "l.json")
    cli(*job, "--out", "l.bmp")
    assert_array_equal(np.load(tmp_path / "l.npy"), found.lines, strict=True)
    assert_array_equal(np.load(tmp_path / "a.npy"), found.accumulator, strict=True)
    table = np.loadtxt(tmp_path / "l.CSV", delimiter=",", skiprows=1)
    assert_array_equal(table, np.hstack([found.lines, found.endpoints]))
    assert json.loads((tmp_path / "l.json").read_text())["lines"] == found.lines.tolist()
    for name, expected in [
        ("p.png", found.picture),
        ("l.bmp", found.picture),
        ("e.pgm", column_40()),
    ]:
        assert_array_equal(opened((tmp_path / name).read_bytes()), expected)
    assert opened((tmp_path / "a.png").read_bytes()).getpixel((240, 0)) == 255


def test_profiles_and_traces_a_split(cli, tmp_path):
    split = ("--devices", "cpu,opencl:0", "--split", "30,70")
    done = cli("hough", "line.png", *split, "--profile", "--trace", "t.json", "--json")
    shares = {device["id"]: device["share"] for device in json.loads(done.stdout)["run"]["devices"]}
    assert shares == pytest.approx({"cpu": 0.3, "opencl:0": 0.7})
    for word in ("By path", "By layer", "By device", "download", "opencl:0"):
        assert word in done.stderr
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    (vote,) = (event for event in events if event["name"] == "vote")
    transfers = [event for event in events if event["cat"] == "transfer"]
    assert transfers
    for event in transfers:
        assert vote["ts"] <= event["ts"] <= event["ts"] + event["dur"] <= vote["ts"] + vote["dur"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.png"], "'missing.png': no such file"),
        (["/dev/zero"], "not an image"),
        ([], "image is required"),
        (["line.png", "--angles", "0"], "angles must be a whole number from 1 to 36000, not 0"),
        (["line.png", "--rho", "0,5"], "rho must be a number from 0.01 to 1000, not '0,5'"),
        (["line.png", "--threshold", "-1"], "threshold must be"),
        (["line.png", "--edges", "sobel"], "one of auto, canny, none"),
        (["line.png", "--nonsense"], "--nonsense"),
        (["line.png", "--threads", "0"], "threads must be"),
        (["line.png", "--devices", "opencl:7"], "this machine has opencl:0, opencl:1"),
        (["line.png", "--devices", "cuda:0"], "is not installed"),
        (["line.png", "--devices", "cpu,opencl:0", "--split", "10,10"], "sum to 100"),
        (["line.png", "--picture", "p.xyz"], "'p.xyz'"),
        (["line.png", "--picture", "nowhere/p.png"], "folder does not exist"),
        (["line.png", "--picture", "./line.png"], "would replace the input"),
        (["line.png", "--trace", "out.json"], "two outputs"),
    ],
)
def test_bad_usage_names_the_cause_and_writes_nothing(cli, tmp_path, arguments, cause):
    done = cli("hough", *arguments, "--out", "out.json", "--json", status=2)
    assert cause in done.stderr
    assert done.stdout == ""
    assert names_in(tmp_path) == ["line.png"]


def test_a_bad_file_leaves_earlier_results_as_they_were(cli, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    for contents, _, cause in bad_files().values():
        (tmp_path / "bad").write_bytes(contents)
        message = cli("hough", "bad", "--out", "out.csv", status=2).stderr
        assert message.startswith("inspan: 'bad': ")
        assert cause in message
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_an_enormous_file_is_refused_unread(cli, tmp_path):
    os.truncate(tmp_path / "line.png", 1 << 36)
    assert "the limit is 4096 MiB" in cli("hough", "line.png", status=2).stderr


def test_a_failed_write_leaves_no_file_at_all(cli, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    outputs = ("--edge-map", "small.png", "--picture", "large.bmp")
    done = cli("hough", "line.png", *outputs, status=1, preexec_fn=limit)
    assert "cannot write 'large.bmp'" in done.stderr
    assert names_in(tmp_path) == ["line.png"]


def test_shows_progress_on_a_terminal_and_stops_at_ctrl_c(tmp_path):
    image, parameters = long_job()
    np.save(tmp_path / "big.npy", image)
    flags = [f"--{name}={value}" for name, value in parameters.items()]
    ours, theirs = pty.openpty()
    command = [PROGRAM, "hough", "big.npy", *flags, "--out", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"vote     [" not in shown:
            shown += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
    os.close(ours)
    assert process.returncode == 130
    assert names_in(tmp_path) == ["big.npy", "line.png"]


def test_lists_devices_and_says_why_a_driver_gave_none(cli, cli_json, tmp_path):
    assert [device["id"] for device in cli_json("devices")["devices"]] == [
        "cpu",
        "opencl:0",
        "opencl:1",
    ]
    for setting, cause in [
        ({"OCL_ICD_VENDORS": str(tmp_path)}, "opencl: no OpenCL platform is installed"),
        ({"INSPAN_OPENCL_LIBRARY": "libnone.so"}, "opencl: libnone.so is not installed"),
    ]:
        assert cause in cli("devices", env={**os.environ, **setting}).stdout


def test_selftest_covers_every_device(cli_json):
    report = cli_json("selftest", "--quick")
    assert report["passed"]
    assert {check["device"] for check in report["checks"]} >= {
        "cpu/baseline",
        "opencl:0",
        "opencl:1",
    }
    assert all(check["seconds"] > 0 for check in report["checks"])


def test_selftest_covers_every_operation_and_names_what_it_skips(cli_json, tmp_path):
    environment = {**os.environ, "TESSDATA_PREFIX": str(tmp_path)}
    report = cli_json("selftest", "--devices", "cpu", env=environment)
    assert report["passed"]
    (skipped,) = report["skipped"]
    assert skipped["operation"] == "plates"
    assert "TESSDATA_PREFIX" in skipped["reason"]
    checked = {check["operation"] for check in report["checks"]}
    assert checked | {"plates"} == {one["name"] for one in cli_json("ops")["operations"]}


def test_selftest_fails_a_device_that_leaves_work_to_the_cpu(cli):
    environment = {**os.environ, "INSPAN_DEVICE_MEMORY": "10"}
    done = cli("selftest", "--quick", "--devices", "opencl:0", status=1, env=environment)
    assert "FAILED: opencl:0 could not be used" in done.stdout


def test_selftest_runs_on_the_cuda_double(cli_json, tmp_path):
    environment = {
        **os.environ,
        "INSPAN_CACHE_DIR": str(tmp_path),
        "INSPAN_CUDA_LIBRARY": str(BUILD / "lib/libcuda_double.so"),
        "INSPAN_NVRTC_LIBRARY": str(BUILD / "lib/libnvrtc_double.so"),
    }
    assert cli_json("selftest", "--quick", "--devices", "cuda:0", env=environment)["passed"]


def test_version_and_help(cli):
    assert cli("--version").stdout == f"inspan {inspan.__version__}\n"
    assert "--no-merge" in cli("hough", "--help").stdout
    assert "hough" in cli(status=2).stderr
    assert "huff" in cli("huff", status=2).stderr
