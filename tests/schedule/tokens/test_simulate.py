"""inspan simulate, against the published measurements where they are at hand."""

import csv
import xml.etree.ElementTree as ET

import pytest

import inspan
from support.program import ROOT

MEASURED = ROOT.parent / "shared/data/scheduler/frame_latency.csv"
MODEL = ["--cpu-seconds", 6.6, "--gpu-seconds", "0.78,0.5725"]


@pytest.fixture(params=["opencl", "cuda"])
def predictions(request, cli_json):
    """For each measured row, that row and the throughput under each policy."""
    if not MEASURED.exists():
        pytest.skip("the published measurements are absent")
    table = csv.DictReader(MEASURED.read_text().splitlines())
    rows = {int(row["workers"]): row for row in table if row["framework"] == request.param}
    curve = ",".join(str(float(rows[users]["gpu_always"]) / users) for users in (1, 4))
    found = []
    for workers, row in rows.items():
        policies = ",".join([*(f"tokens:{n}" for n in range(25)), "adaptive"])
        model = ["--workers", workers, "--cpu-seconds", row["cpu_only"], "--gpu-seconds", curve]
        answer = cli_json("simulate", *model, "--policy", policies)
        found.append((workers, row, [each["throughput"] for each in answer["rows"]]))
    return found


def test_predicts_every_token_cell_and_adaptive_finds_the_best(predictions):
    assert len(predictions) == 7
    for workers, row, throughputs in predictions:
        for tokens in 1, 2, 4:
            measured = float(row[f"tokens_{tokens}"])
            assert workers / throughputs[tokens] == pytest.approx(measured, rel=0.1)
        assert throughputs[-1] >= 0.97 * max(throughputs[:-1])


def test_one_policy_gives_its_throughput(cli_json):
    answer = cli_json("simulate", "--workers", 24, *MODEL, "--policy", "tokens:2", "--nodes", 3)
    assert answer["simulated"] is True
    assert answer["throughput"] == pytest.approx(3 * (1 / 0.5725 + 22 / 6.6))
    default = cli_json("simulate", "--workers", 24, *MODEL)
    assert (default["policy"], default["tokens"]) == ("adaptive", 2)


def test_the_table_and_the_charts_say_that_they_are_simulated(cli, tmp_path):
    flags = ["simulate", "--workers", "4,24", *MODEL, "--top-workers", 2]
    printed = cli(*flags, "--out", "t.csv", "--picture", "c.svg").stdout
    assert printed.startswith("Simulated")
    assert printed.count("chose 2 tokens") == printed.count("priority") == 2
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    _, *marks = ET.parse(tmp_path / "c.svg").getroot()
    assert marks[0].text.startswith("Simulated")
    widths = [int(mark.get("width")) for mark in marks if mark.get("width")]
    values = [float(row["simulated_throughput"]) for row in rows]
    assert widths == pytest.approx([max(widths) * value / max(values) for value in values], abs=1)
    cli(*flags, "--picture", "c.png")
    picture = inspan.read_image(tmp_path / "c.png")
    assert (picture == (230, 120, 20)).all(axis=2).sum(axis=1).max() == widths[-1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--workers", 0, *MODEL], "workers must be"),
        (["--workers", 2, "--cpu-seconds", "nan", "--gpu-seconds", 1], "cpu-seconds must be"),
        (["--workers", 2, "--cpu-seconds", 1, "--gpu-seconds", "1,,2"], "gpu-seconds must be"),
        (["--workers", 2, "--cpu-seconds", 1], "--gpu-seconds is required"),
        (["--workers", 2, *MODEL, "--policy", "tokens"], "tokens:N"),
        (["--workers", 2, *MODEL, "--seconds", 1e9, "--nodes", 1000], "the limit is"),
        (["--workers", 2, *MODEL, "--picture", "c.pdf"], ".svg"),
    ],
)
def test_wrong_arguments_are_named(flags, cause, cli):
    assert cause in cli("simulate", *flags, status=2).stderr
