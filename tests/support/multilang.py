"""Storm's end of the multilang protocol, and the results that a topology leaves."""

import json
import queue
import subprocess
import tempfile
import threading
from pathlib import Path

from support.program import PROGRAM

HEARTBEAT = {"id": "-1", "comp": None, "stream": "__heartbeat", "task": -1, "tuple": []}


class Component:
    """Any text on its standard output that is not a message fails the test."""

    def __init__(self, *words, context=None, **options):
        self.process = subprocess.Popen(
            [PROGRAM, *map(str, words)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.errors = []
        self.expected_status = 0
        self._count = 0
        self._messages = queue.Queue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()
        with tempfile.TemporaryDirectory() as folder:
            self.send(
                {"conf": {"topology.name": "a/b"}, "pidDir": folder, "context": context or {}}
            )
            assert self.receive() == {"pid": self.process.pid}
            assert (Path(folder) / str(self.process.pid)).read_bytes() == b""

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        with self.process:
            self.process.stdin.close()
            self._reader.join()
        assert failure or self.process.returncode == self.expected_status

    def _read(self):
        text = b""
        for line in self.process.stdout:
            if line == b"end\n":
                self._messages.put(text)
            text = b"" if line == b"end\n" else text + line
        self._messages.put(b"the output has ended")

    def kill(self):
        self.process.kill()
        self.expected_status = self.process.wait()

    def send(self, message):
        # Storm's JSON library escapes slashes.
        self.process.stdin.write(json.dumps(message).replace("/", "\\/").encode() + b"\nend\n")
        self.process.stdin.flush()

    def receive(self):
        while (message := json.loads(self._messages.get(timeout=120))).get("command") == "error":
            self.errors.append(message["msg"])
        return message

    def give(self, *fields):
        """For a bolt. Gives the tuple's id."""
        self._count += 1
        id = str(-(2**63) + self._count)
        self.send({"id": id, "comp": "before", "stream": "default", "task": 3, "tuple": fields})
        return id

    def transform(self, *fields):
        """The tuple that a bolt makes of one, or None if it fails it."""
        id = self.give(*fields)
        if (message := self.receive()) == {"command": "fail", "id": id}:
            return None
        made = message.pop("tuple")
        assert message == {"command": "emit", "anchors": [id], "need_task_ids": False}
        assert self.receive() == {"command": "ack", "id": id}
        return made

    def order(self, command, id=""):
        """For a spout. Gives the tuples that it emits, by their ids."""
        self.send({"command": command, "id": id})
        emitted = {}
        while (message := self.receive()) != {"command": "sync"}:
            assert (message["command"], message["need_task_ids"]) == ("emit", False)
            emitted[message["id"]] = message["tuple"]
        return emitted


def lines_in(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def check_results(result_file, alone):
    """`alone` is what --json prints on one machine."""
    result = json.loads(result_file.read_text())
    assert lines_in(result_file.with_suffix(".frames.jsonl")) == alone["frames"]
    tracks = lines_in(result_file.with_suffix(".tracks.jsonl"))
    assert sorted(map(json.dumps, tracks)) == sorted(map(json.dumps, alone["tracks"]))
    for name in alone.keys() - {"frames", "run"}:
        assert result[name] == alone[name]
    assert not result_file.with_suffix(".journal").exists()
