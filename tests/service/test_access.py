import base64
import hashlib
import json
import os
import signal
import socket
import subprocess
from contextlib import closing

import numpy as np
import pytest

import inspan
from support.detection import CASCADES, MEGAMIND
from support.images import as_npy, column_40
from support.program import ENDLESS, SAMPLES, Server, add_key, wait_until
from support.structures import ENSEMBLE
from support.terrain import gdal_translate, hills, write_ascii_grid

LINE = {"image": as_npy(column_40())}


def test_any_address_but_loopback_needs_keys(cli):
    assert (
        "needs API keys"
        in cli("serve", "--host", "0.0.0.0", "--port", 0, "--state", "s", status=2).stderr
    )
    assert "host must be" in cli("serve", "--host", "here", "--state", "s", status=2).stderr


def test_keys_are_stored_hashed_and_can_be_withdrawn(cli, tmp_path):
    key = add_key(tmp_path, "lab")
    assert "has a key" in cli("keys", "add", "lab", "--state", tmp_path, status=2).stderr
    assert "cannot name" in cli("keys", "add", 'a"b', "--state", tmp_path, status=2).stderr
    assert cli("keys", "list", "--state", tmp_path).stdout == "lab\n"
    with Server(state=tmp_path, key=key) as server:
        assert server.hough(LINE)[0] == 200
        assert server.request("GET", "/v1/ops", None, {"Host": "gpu.example"})[0] == 200
        assert server.request("GET", "/v1/ops", None, {"Origin": "http://site.example"})[0] == 403
        paths = server.request("GET", "/openapi.json")[1]["paths"]
        for stranger in server.as_client(None), server.as_client(key[:-1]):
            for path, methods in paths.items():
                for method in methods:
                    status, headers, _ = stranger.fetch(method.upper(), path)
                    expected = (200, None) if "health" in path else (401, "Bearer")
                    assert (status, headers["WWW-Authenticate"]) == expected, path
        cli("keys", "remove", "lab", "--state", tmp_path)
        wait_until(lambda: server.hough(LINE)[0] == 401)
        assert server.as_client(None).hough(LINE)[0] == 401
        assert key[10:] not in str(server.log())
    assert not any(key[10:].encode() in file.read_bytes() for file in tmp_path.glob("inspan.db*"))


def test_a_client_sees_only_its_own(tmp_path):
    keys = [add_key(tmp_path, name) for name in ("one", "other")]
    with Server(state=tmp_path, key=keys[0]) as one:
        other = one.as_client(keys[1])
        same = {"Idempotency-Key": "same"}
        jobs = [one.submit("eval", ENDLESS, same), one.wait(one.submit("hough", LINE))["id"]]
        array = one.request("POST", "/v1/arrays", LINE["image"])[1]
        assert other.request("GET", "/v1/jobs")[1] == {"jobs": []}
        assert other.request("GET", "/v1/arrays")[1] == {"arrays": []}
        for path in [f"/v1/arrays/{array['id']}", *(f"/v1/jobs/{id}" for id in jobs)]:
            for method, rest in ("GET", ""), ("DELETE", ""), ("GET", "/result"), ("GET", "/events"):
                assert other.request(method, path + rest)[0] == 404
        assert other.hough({"image": array["handle"]})[0] == 404
        assert other.submit("eval", ENDLESS, same) != jobs[0]
        assert one.hough({"image": array["handle"]})[0] == 200


def test_the_rate_is_limited_and_the_client_waits():
    with Server("--rate", 3) as server:
        wait_until(lambda: server.fetch("GET", "/v2")[1]["Retry-After"])
        assert server.request("GET", "/v2/health/ready")[0] == 200
        client = inspan.connect(server.url)
        assert [client.eval("n + 1", n=n).value for n in range(5)] == [1, 2, 3, 4, 5]


def test_tls(cli, cli_json, tmp_path, monkeypatch):
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(f"{making} {files}".split(), cwd=tmp_path, check=True, capture_output=True)
    certificate, key = tmp_path / "certificate.pem", add_key(tmp_path / "s", "lab")
    assert "private key" in cli("serve", "--certificate", certificate, "--port", 0, status=2).stderr
    with Server(
        "--certificate", certificate, "--private-key", tmp_path / "key.pem", state=tmp_path / "s"
    ) as server:
        assert server.url.startswith("https://")
        values = np.arange(10**6)
        client = inspan.connect(server.url, key=key, ca_file=certificate)
        assert np.array_equal(client.eval("-a", a=values).value, -values)
        with pytest.raises(inspan.Error, match="certificate"):
            inspan.connect(server.url, key=key)
        with pytest.raises(inspan.Error, match="no answer"):
            inspan.connect(server.url.replace("https", "http"), key=key)
        monkeypatch.setenv("INSPAN_CA_FILE", str(certificate))
        assert "needs a key" in cli("eval", "1", "--server", server.url, status=2).stderr
        monkeypatch.setenv("INSPAN_KEY", key)
        assert cli_json("eval", "6 * 7", "--server", server.url)["value"] == 42


@pytest.mark.parametrize("flags", [["--tls"], ["--host", "0.0.0.0"]])
def test_a_server_makes_a_certificate_that_clients_pin(cli, cli_json, tmp_path, monkeypatch, flags):
    key = add_key(tmp_path, "lab")
    pin = cli("certificate", "--state", tmp_path).stdout.strip()
    public = subprocess.check_output(
        ["openssl", "pkey", "-pubout", "-outform", "DER", "-in", tmp_path / "private-key.pem"]
    )
    assert pin == "sha256//" + base64.b64encode(hashlib.sha256(public).digest()).decode()
    assert (tmp_path / "private-key.pem").stat().st_mode & 0o077 == 0
    with Server(*flags, state=tmp_path) as server:
        assert server.url.startswith("https://")
        url = f"https://127.0.0.1:{server.port}"
        for trust in {"pin": pin}, {"ca_file": tmp_path / "certificate.pem"}:
            assert inspan.connect(url, key=key, **trust).eval("6 * 7").value == 42
        with pytest.raises(inspan.Error, match="INSPAN_PIN"):
            inspan.connect(url, key=key)
        with pytest.raises(inspan.Error, match="pinned"):
            inspan.connect(url, key=key, pin="sha256//" + "A" * 43 + "=")
        monkeypatch.setenv("INSPAN_KEY", key)
        monkeypatch.setenv("INSPAN_PIN", pin)
        assert cli_json("eval", "6 * 7", "--server", f"localhost:{server.port}")["value"] == 42


def test_a_key_crosses_a_network_in_clear_only_if_both_sides_say_so(cli, tmp_path, monkeypatch):
    assert (
        "needs API keys"
        in cli("serve", "--behind-proxy", "--port", 0, "--state", "s", status=2).stderr
    )
    key = add_key(tmp_path, "lab")
    with Server("--host", "0.0.0.0", "--behind-proxy", state=tmp_path) as server:
        assert server.url.startswith("http://0.0.0.0")  # Which is no loopback address by its name.
        with pytest.raises(inspan.Error, match="in clear"):
            inspan.connect(server.url, key=key)
        assert not any(line["event"] == "request" for line in server.log())
        monkeypatch.setenv("INSPAN_PLAIN_HTTP", "1")
        monkeypatch.setenv("no_proxy", "*")
        assert inspan.connect(server.url, key=key).eval("6 * 7").value == 42


def test_without_keys_each_unix_user_is_a_client(server):
    if os.geteuid() != 0:
        pytest.skip("only root can be another user")

    def ask_as(user, path):
        os.seteuid(user)
        try:
            connection = server.connect()
            connection.connect()
        finally:
            os.seteuid(0)
        with closing(connection):
            connection.request("GET", path)
            return json.load(connection.getresponse())

    id = server.wait(server.submit("hough", LINE))["id"]
    assert ask_as(4321, "/v1/status")["client"] == "uid:4321"
    assert ask_as(4321, "/v1/jobs") == {"jobs": []}
    assert ask_as(4321, f"/v1/jobs/{id}")["code"] == "not_found"
    assert ask_as(0, f"/v1/jobs/{id}")["state"] == "done"


def test_a_caller_who_has_hung_up_is_not_taken_for_root():
    with Server() as server:
        server.process.send_signal(signal.SIGSTOP)
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"GET /v1/status HTTP/1.1\r\n\r\n")
        server.process.send_signal(signal.SIGCONT)
        (line,) = wait_until(lambda: [one for one in server.log() if one["event"] == "request"])
        assert (line["client"], line["status"]) == ("", 403)


def test_no_field_or_upload_makes_it_open_a_path_or_url(server, tmp_path):
    write_ascii_grid(tmp_path / "grid.asc", hills())
    raster = gdal_translate("-of", "VRT", tmp_path / "grid.asc", tmp_path / "p.vrt").read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/a.ts"
        playlists = [
            text.encode()
            for target in (url, MEGAMIND)
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile '{target}'\n",
            )
        ]
        photo = (SAMPLES / "sudoku.png").read_bytes()
        for name, fields in [
            *(("detect", {"image": each}) for each in (url, MEGAMIND, *playlists)),
            ("detect", {"image": photo, "cascade": CASCADES[0]}),
            ("hough", {"image": photo, "picture": tmp_path / "out.png"}),
            ("hough", {"image": photo, "picture": f"./../../{tmp_path}/out.png"}),
            ("trend", {"data": tmp_path / "grid.asc"}),
            ("trend", {"data": raster}),
            ("trend", {"data": raster.replace(b"grid.asc", f"/vsicurl/{url}".encode()) + b"\0"}),
            ("trend", {"points": tmp_path / "grid.asc"}),
            ("rmsd", {"structures": ENSEMBLE}),
            ("index", {"structures": ENSEMBLE.read_bytes(), "out": tmp_path / "out.index"}),
        ]:
            status, answer = server.call(name, fields)
            assert status in (400, 404, 415), (name, answer)
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
    assert not list(tmp_path.glob("out*"))


def test_other_users_cannot_read_the_state_in_a_folder_that_is_open(tmp_path):
    tmp_path.chmod(0o755)
    with Server(state=tmp_path) as server:
        server.wait(server.submit("eval", {"expression": "1"}))
        modes = {entry.name: entry.stat().st_mode & 0o077 for entry in tmp_path.iterdir()}
    assert {"inspan.db", "inspan.db-wal", "jobs"} <= modes.keys()
    assert not any(modes.values()), modes
