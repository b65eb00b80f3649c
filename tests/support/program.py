"""The built program, and a server run from it."""

import http.client
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["INSPAN_BUILD_DIR"])
PROGRAM = BUILD / "bin/inspan"
SAMPLES = ROOT / "build/samples"
FORM_TYPE = "multipart/form-data; boundary=cut-here"


def form(fields):
    """Bytes go as files, and anything else as text."""
    body = b""
    for name, value in fields.items() if isinstance(fields, dict) else fields:
        is_file = isinstance(value, bytes)
        disposition = f'form-data; name="{name}"' + '; filename="upload.bin"' * is_file
        body += f"--cut-here\r\nContent-Disposition: {disposition}\r\n\r\n".encode()
        body += (value if is_file else str(value).encode()) + b"\r\n"
    return body + b"--cut-here--\r\n"


class Server:
    def __init__(self, *arguments):
        command = [PROGRAM, "serve", "--port", "0", *arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.port = int(self.process.stdout.readline().rsplit(":", 1)[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()
        assert self.process.returncode == 0

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def request(self, method, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    def call(self, name, fields):
        return self.request("POST", f"/v1/ops/{name}", form(fields), {"Content-Type": FORM_TYPE})

    def hough(self, fields):
        return self.call("hough", fields)
