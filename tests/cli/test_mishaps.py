"""Signals, files that change, and servers that falter lose nothing and leave nothing."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import inspan
from support.images import column_40, saved
from support.loopback import Quiet, on_loopback
from support.program import PROGRAM, SAMPLES, Server, interrupt_endless_job, run_python, wait_until
from support.structures import pdb_of, random_walks


def files_open_in(folder, process):
    links = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(descriptor.readlink())
    return [link for link in links if folder in link.parents]


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_run_that_is_killed_leaves_the_folder_as_it_was(ending, tmp_path):
    (tmp_path / "p.mp4").write_text("earlier")
    flags = ["--jsonl", "--out", "f.csv", "--picture", "p.mp4", "--crops", "crops"]
    command = [PROGRAM, "detect", SAMPLES / "vtest.avi", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert files_open_in(tmp_path, process)
        process.send_signal(ending)
        process.stdout.read()
    assert process.returncode != 0
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("p.mp4", "earlier")]


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_job_ends_with_the_command_that_waits_for_it(ending):
    with Server() as server:
        assert interrupt_endless_job(server, ending) != 0
        wait_until(lambda: server.request("GET", "/v1/jobs")[1]["jobs"] == [])
        wait_until(lambda: server.request("GET", "/v1/status")[1]["running"] == 0)


def test_a_replaced_file_keeps_its_group_and_mode(cli, tmp_path):
    others = [12345] if os.getuid() == 0 else sorted(set(os.getgroups()) - {os.getgid()})
    if not others:
        pytest.skip("this user is in only one group")
    out = tmp_path / "out.csv"
    out.touch()
    os.chown(out, -1, others[0])
    out.chmod(0o640)
    cli("eval", "arange(3)", "--out", out)
    assert (out.stat().st_gid, out.stat().st_mode & 0o777, out.stat().st_size > 0) == (
        others[0],
        0o640,
        True,
    )


def test_eval_reads_only_what_it_needs(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "f8", (2**28,))[0] = 7
    command = [str(PROGRAM), "eval", "a[0]", "a=a.npy", "--out", "b.npy"]
    # A process inherits the peak of the one that starts it, so that must be small.
    peak = run_python(
        "import resource, subprocess\n"
        f"subprocess.check_output({command}, cwd={str(tmp_path)!r})\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    assert np.load(tmp_path / "b.npy") == 7
    assert int(peak) < 2**20  # KiB: half of the file.


def test_an_input_that_is_cut_during_the_run_is_an_error(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(2**20))
    slow = "sum(sin(a[:, None] * arange(2**14)))"
    command = [PROGRAM, "eval", slow, "a=a.npy", "--out", "b.npy", "--devices", "cpu"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: "a.npy" in Path(f"/proc/{process.pid}/maps").read_text())
        os.truncate(tmp_path / "a.npy", 4096)
        assert "'a.npy'" in process.stderr.read()
    assert (process.returncode, (tmp_path / "b.npy").exists()) == (2, False)


def test_a_long_fft_can_be_interrupted():
    def stop(stage, fraction):
        if time.monotonic() > begun + 0.5:
            raise KeyboardInterrupt

    begun = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        inspan.eval("fft(arange(2000003.0))[0]", on_progress=stop)


def test_a_result_is_fetched_though_a_proxy_fails_once(server, cli_json, tmp_path):
    refused = set()

    class Proxy(Quiet):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (kind := self.path.split("?")[0].rsplit("/")[-1]) not in refused:
                refused.add(kind)
                return self.send_error(502)
            kept = {
                name: self.headers[name]
                for name in ("Content-Type", "Accept")
                if name in self.headers
            }
            status, headers, answer = server.fetch(self.command, self.path, body, kept)
            self.send_response(status)
            self.send_header("Content-Type", headers["Content-Type"])
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            return self.wfile.write(answer)

        do_GET = do_POST = do_DELETE = forward

    (tmp_path / "a.png").write_bytes(saved(column_40(), "PNG"))
    with on_loopback(Proxy) as url:
        assert cli_json("hough", "a.png", "--server", url)["lines"] == [[40, 0, 100]]
    assert "result" in refused


def test_a_deadline_holds_though_the_server_has_stopped():
    with Server() as server:
        client = inspan.connect(server.url)
        assert client.hough(column_40()).lines.tolist() == [[40, 0, 100]]
        server.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(inspan.Error) as raised:
                client.using(deadline=1).hough(column_40())
        finally:
            server.process.send_signal(signal.SIGCONT)
    assert raised.value.code == "deadline_exceeded"


@pytest.mark.parametrize("sign", ["\x9b", "\u202e", "\x1b", "\u2066"])
def test_a_files_name_cannot_steer_the_terminal(sign, cli, tmp_path):
    name = f"a{sign}31m.pdb"
    said = cli("hough", name, status=2).stderr
    (tmp_path / name).write_text("no structure")
    (tmp_path / f"b{sign}.pdb").write_text(pdb_of(random_walks(1, 30)[0]))
    for words in ["index", ".", "--out", "i.index"], ["search", f"b{sign}.pdb", "i.index"]:
        for flags in [], ["--json"]:
            done = cli(*words, *flags)
            said += done.stdout + done.stderr
    assert ("31m.pdb" in said, sign in said) == (True, False)
