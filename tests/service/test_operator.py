"""The commands that work on a server's state."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

import inspan
from compatibility.stored import STORED
from support.images import as_npy, column_40
from support.program import (
    ENDLESS,
    FORM_TYPE,
    PROGRAM,
    Server,
    add_key,
    form,
    skip_without_sandbox,
    wait_until,
)

LINE = {"image": as_npy(column_40())}


def running(server):
    return server.request("GET", "/v1/status")[1]["running"]


def test_any_job_is_listed_and_cancelled(cli, cli_json, tmp_path):
    state = ["--state", tmp_path / "s"]
    assert "no server's state" in cli("jobs", "list", *state, status=2).stderr
    keys = [add_key(tmp_path / "s", name) for name in ("ada", "bob")]
    with Server("--workers", 1, state=tmp_path / "s", key=keys[0]) as ada:
        bob = ada.as_client(keys[1])
        done = ada.wait(ada.submit("hough", LINE))["id"]
        ids = [client.submit("eval", ENDLESS) for client in (ada, bob, bob)]

        def listed(*words):
            jobs = cli_json("jobs", "list", *words, *state)["jobs"]
            return [(job["client"], job["state"]) for job in jobs]

        every = [("ada", "done"), ("ada", "running"), ("bob", "running"), ("bob", "queued")]
        wait_until(lambda: listed() == every)
        assert listed("--client", "bob") == every[2:]
        assert ENDLESS["expression"] in cli("jobs", *state).stdout.splitlines()[-1]
        assert "--client" in cli("jobs", "cancel", *state, status=2).stderr
        assert "no job" in cli("jobs", "cancel", ids[0], "slip", *state, status=2).stderr

        assert cli("jobs", "cancel", done, ids[0], *state).stdout == "cancelled 1 of 2 jobs\n"
        assert (ada.wait(ids[0])["state"], ada.job(done)["state"]) == ("cancelled", "done")
        cli("jobs", "remove", "--client", "bob", *state)
        wait_until(lambda: running(ada) == 0)
        assert bob.request("GET", "/v1/jobs")[1] == {"jobs": []}
        assert [file.name for file in (tmp_path / "s/jobs").iterdir()] == [f"{done}.result"]


def test_removing_a_key_ends_its_work_which_only_the_operator_can_pass_on(cli, tmp_path):
    skip_without_sandbox()
    with Server("--kernels", state=tmp_path, key=add_key(tmp_path, "ada")) as old:
        inspan.connect(old.url, key=old.key).register(
            inspan.Kernel("x: float32[n] -> y: float32[n]", "x + x", name="twice")
        )
        done = old.wait(old.submit("hough", LINE))
        old.request("POST", "/v1/arrays", LINE["image"])
        for _ in range(5):
            old.submit("eval", ENDLESS)
        with closing(old.connect()) as calling:
            headers = {"Content-Type": FORM_TYPE, "Authorization": f"Bearer {old.key}"}
            calling.request("POST", "/v1/ops/eval", form(ENDLESS), headers)
            wait_until(lambda: running(old) == 4)
            cli("keys", "remove", "ada", "--state", tmp_path)
            new = old.as_client(add_key(tmp_path, "ada"))
            with pytest.raises(ConnectionError):
                calling.getresponse()
        wait_until(lambda: new.request("GET", "/v1/status")[1].get("running") == 0)
        for kind in "jobs", "arrays", "kernels":
            assert new.request("GET", f"/v1/{kind}")[1][kind] == []
        assert b"\ninspan_kept_bytes 0\n" in new.fetch("GET", "/metrics")[2]
    assert (
        cli("jobs", "give", "ada", "ada", "--state", tmp_path).stdout
        == "gave 6 jobs and 1 kernels\n"
    )
    with Server(state=tmp_path, key=new.key) as new:
        assert new.job(done["id"]) == done
        states = [job["state"] for job in new.request("GET", "/v1/jobs")[1]["jobs"]]
        assert states == ["cancelled"] * 5 + ["done"]


def test_a_replaced_key_keeps_its_work(cli, tmp_path):
    with Server(state=tmp_path, key=add_key(tmp_path, "ada")) as old:
        id = old.wait(old.submit("eval", ENDLESS), ["running"])["id"]
        new = old.as_client(cli("keys", "replace", "ada", "--state", tmp_path).stdout.strip())
        wait_until(lambda: old.hough(LINE)[0] == 401)
        assert new.job(id)["state"] == "running"


def test_what_was_stored_without_keys_goes_to_the_states_owner_and_can_be_given_on(cli, tmp_path):
    state = shutil.copytree(STORED / "0.1.0/state", tmp_path / "state")
    with closing(sqlite3.connect(state / "inspan.db", isolation_level=None)) as database:
        database.executescript(
            "DELETE FROM keys; UPDATE jobs SET client = 'local';UPDATE kernels SET client = 'local'"
        )
    done = json.loads((STORED / "0.1.0/jobs.json").read_text())["done"]
    user = f"uid:{state.stat().st_uid}"
    with Server("--expiry-seconds", 10**9, state=state) as server:
        assert server.job(done)["result"]["lines"] == [[40, 0, 100]]
        assert (
            "stop the server"
            in cli("jobs", "give", user, "uid:7", "--state", state, status=2).stderr
        )
    key = add_key(state, "ada")
    assert (
        cli("jobs", "give", user, "ada", "--state", state).stdout == "gave 3 jobs and 2 kernels\n"
    )
    with Server("--expiry-seconds", 10**9, state=state, key=key) as server:
        assert server.job(done)["state"] == "done"


@pytest.fixture
def small_disk(tmp_path):
    """A folder on a disk of 4 MiB, and the words that run a command where it is."""
    skip_without_sandbox()
    if not shutil.which("nsenter"):
        pytest.skip("nsenter is not installed")
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["bwrap", "--dev-bind", "/", "/", "--size", str(4 << 20), "--tmpfs", folder]
    command = [*mount, "--die-with-parent", "sh", "-c", "echo $$; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        process = int(holder.stdout.readline())
        inside = ["nsenter", "--target", str(process), "--mount"]
        if subprocess.run([*inside, "true"]).returncode != 0:
            pytest.skip("this user cannot enter a namespace")
        yield folder, Path(f"/proc/{process}/root{folder}"), inside


def test_the_operator_and_clients_can_act_on_a_full_disk(small_disk):
    folder, seen, inside = small_disk

    def fill():
        with suppress(OSError), (seen / "filler").open("ab", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass

    def operate(*words):
        fill()
        command = [*inside, PROGRAM, *words, "--state", folder]
        return subprocess.check_output(command, text=True)

    keys = [
        subprocess.check_output(
            [*inside, PROGRAM, "keys", "add", name, "--state", folder], text=True
        ).strip()
        for name in ("ada", "bob")
    ]
    with Server("--workers", 1, state=folder, key=keys[0], wrapper=inside) as ada:
        ids = [ada.submit("eval", ENDLESS) for _ in range(40)]
        ada.as_client(keys[1]).submit("eval", ENDLESS)
        for id in ids[2:]:
            fill()
            assert ada.request("DELETE", f"/v1/jobs/{id}")[1]["state"] == "cancelled"
        operate("keys", "remove", "bob")
        operate("jobs", "cancel", ids[1])
        assert ada.wait(ids[1])["state"] == "cancelled"
    for ending in "kill", "stop":
        fill()
        with Server(state=folder, key=keys[0], wrapper=inside) as ada:
            ada.wait(ids[0], ["running"])
            assert [ada.job(id)["state"] for id in ids[1:]] == ["cancelled"] * 39
            assert ada.hough(LINE)[0] == 200
            if ending == "kill":
                ada.kill()
    assert operate("keys", "list") == "ada\n"
