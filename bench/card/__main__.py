"""Tests and times one card, in steps that each have a process and a limit, and leaves a report."""

import argparse
import contextlib
import json
import os
import pickle
import platform
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from card.setting import Setting
from card.steps import SKIPPED, STEPS

BUNDLE = Path(__file__).resolve().parents[2]
LONGEST_OUTPUT = 60_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benchmark", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for report.md")
    parser.add_argument("--device", help="its id (default: the first that is not the CPU)")
    parser.add_argument("--steps", nargs="+", choices=STEPS, help="only these")
    parser.add_argument("--rows", nargs="+", default=[], help="only rows with these in their names")
    parser.add_argument("--small", action="store_true", help="tiny work, to try the steps")
    parser.add_argument("--patience", type=float, default=1, help="multiplies the time limits")
    parser.add_argument(
        "--kernels", type=Path, help="run the table as built, and with each folder in this one"
    )
    return parser.parse_args()


def with_libraries() -> dict[str, str]:
    """The machine's own come first. pip's NVRTC lies where the program would not look."""
    folders = [os.environ.get("LD_LIBRARY_PATH"), "/usr/local/nvidia/lib64"]
    folders += [str(lib) for entry in sys.path for lib in Path(entry, "nvidia").glob("cu*/lib")]
    return {"LD_LIBRARY_PATH": ":".join(filter(None, [*folders, str(BUNDLE / "lib")]))}


def program(*arguments: str) -> str:
    environment = os.environ | with_libraries()
    try:
        done = subprocess.run(
            [BUNDLE / "inspan", *arguments],
            env=environment,
            capture_output=True,
            text=True,
            timeout=15,
        )
    except subprocess.TimeoutExpired:
        raise SystemExit(f"No card works: inspan {arguments[0]} hangs.") from None
    if done.returncode != 0:
        raise SystemExit(f"No card works: {done.stderr}")
    return done.stdout


def working_card(named: str | None) -> str:
    devices = json.loads(program("devices", "--json"))["devices"]
    device = named or next((one["id"] for one in devices if one["kind"] != "cpu"), None)
    if device in (None, "cpu"):
        raise SystemExit(f"No card works.\n{program('devices')}")
    assert device is not None
    flags = ["--devices", device, "--policy", "gpu-always", "--json"]
    if warnings := json.loads(program("eval", "arange(4) * 2", *flags))["warnings"]:
        raise SystemExit(f"No card works: {'; '.join(warnings)}")
    return str(device)


def run_step(
    name: str, setting: Setting, seconds: float, variables: dict[str, str]
) -> tuple[str, str]:
    """Gives the verdict, and what the step had printed by its end."""
    libraries = {} if name in ("cupy", "torch") else with_libraries()
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            [sys.executable, "-m", "card.steps", name],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=os.environ | libraries | variables,
            process_group=0,
        ) as step:
            try:
                step.communicate(pickle.dumps(setting), seconds)
                verdict = {0: "passed", SKIPPED: "skipped"}.get(step.returncode, "FAILED")
            except subprocess.TimeoutExpired:
                verdict = f"STOPPED at its limit of {seconds:.0f} s"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(step.pid, signal.SIGKILL)
        output.seek(0)
        text = output.read().decode(errors="replace")
    if len(text) > LONGEST_OUTPUT:
        text = f"{text[: LONGEST_OUTPUT // 2]}\n...\n{text[-LONGEST_OUTPUT // 2 :]}"
    return verdict, text + "\n```\n" * (text.count("```") % 2)


def planned_steps(arguments: argparse.Namespace) -> list[tuple[str, str, dict[str, str]]]:
    """Each one's title, name and variables."""
    usual = ["calibration", "table"] if arguments.kernels else STEPS
    steps: list[tuple[str, str, dict[str, str]]] = [
        (name, name, {}) for name in STEPS if name in (arguments.steps or usual)
    ]
    if arguments.kernels:
        variants = sorted(path for path in arguments.kernels.resolve().glob("*") if path.is_dir())
        if not variants:
            raise SystemExit(f"{arguments.kernels} has no folder of kernels.")
        steps += [(f"table, {v.name}", "table", {"INSPAN_KERNEL_DIR": str(v)}) for v in variants]
    return steps


def heading(setting: Setting) -> str:
    size = ", with tiny work" if setting.is_small else ""
    return (
        f"# {program('--version').strip()} on {setting.device}{size}\n\n"
        f"{platform.platform()}, Python {platform.python_version()}\n\n"
        f"```text\n{program('devices')}```\n\n"
        "| step | result | seconds |\n| --- | --- | --- |\n"
    )


def main() -> int:
    arguments = parse_arguments()
    steps = planned_steps(arguments)
    arguments.out.mkdir(parents=True, exist_ok=True)
    report = arguments.out / "report.md"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("INSPAN_CACHE_DIR", scratch)
        os.environ.setdefault("INSPAN_CASCADE_DIR", str(BUNDLE / "cascades"))
        device = working_card(arguments.device)
        setting = Setting(device, arguments.small, BUNDLE, Path(scratch), arguments.rows)
        head = heading(setting)
        body = ""
        verdicts = []
        for title, name, variables in steps:
            start = time.monotonic()
            verdict, text = run_step(name, setting, STEPS[name][1] * arguments.patience, variables)
            verdicts.append(verdict)
            line = f"| {title} | {verdict} | {time.monotonic() - start:.0f} |"
            print(line, flush=True)
            head += line + "\n"
            body += f"\n## {title}\n\n{text}"
            report.write_text(head + body)  # So a run that is cut short leaves what it has.
    print(report)
    return 0 if set(verdicts) <= {"passed", "skipped"} else 1


if __name__ == "__main__":
    raise SystemExit(main())
