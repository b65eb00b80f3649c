import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inspan
from support.images import as_npy, column_40
from support.kernels import SCALE, SIGNATURE, opencl
from support.program import (
    SANITIZED,
    Server,
    add_key,
    children_of,
    descendants_of,
    skip_without_sandbox,
    wait_until,
)

X = np.arange(1000, dtype=np.float32)
LOOP = opencl("volatile int on = 1; while (on) y[0] += a;")
SECRET = "wordthatonlythefilehas"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    skip_without_sandbox()
    state = tmp_path_factory.mktemp("state")
    keys = [add_key(state, name) for name in ("one", "other")]
    with Server("--kernels", state=state, key=keys[0], PRIVATE=SECRET) as server:
        yield server, *(inspan.connect(server.url, key=key) for key in keys)


def assert_all_else_works(*clients):
    for client in clients:
        assert client.hough(column_40()).lines.tolist() == [[40, 0, 100]]
        assert_array_equal(
            client.register(inspan.Kernel(SIGNATURE, SCALE, name="fine"))(X).y, 2 * X
        )


def test_a_kernel_is_listed_and_called_as_an_operation_is(shared):
    server, one, other = shared
    scale = one.register(inspan.Kernel(SIGNATURE, SCALE))
    assert_array_equal(scale(X, 3).y, 3 * X, strict=True)
    assert_array_equal(one.submit(scale, X).result().y, 2 * X)
    kept = one.using(keep=True).kernel("scale")(one.upload(X)).y
    assert_array_equal(scale(kept).y, 4 * X)
    assert server.call("scale", {"x": as_npy(X[:3]), "a": 5})[1]["y"] == [0, 5, 10]
    tensor = {"name": "x", "shape": [2], "datatype": "FP32", "data": [1, 4]}
    path = "/v2/models/scale/versions/1/infer"
    assert server.request("POST", path, json.dumps({"inputs": [tensor]}))[1]["outputs"][0][
        "data"
    ] == [2, 8]
    listed = {each["name"]: each for each in server.request("GET", "/v1/ops")[1]["operations"]}
    assert listed["scale"]["parameters"][0]["default"] == 2
    assert "/v1/ops/scale" in server.request("GET", "/openapi.json")[1]["paths"]
    with pytest.raises(inspan.Error, match="no kernel"):
        other.kernel("scale")
    with pytest.raises(inspan.Error, match="no operation"):
        other.submit(scale, X)


def test_a_driver_that_is_registered_by_its_bare_name_as_debian_does(tmp_path):
    skip_without_sandbox()
    (tmp_path / "pocl.icd").write_text("libpocl.so.2")
    with Server("--kernels", OCL_ICD_VENDORS=str(tmp_path)) as server:
        assert_all_else_works(inspan.connect(server.url))


def test_versions_never_change_and_outlive_the_server(tmp_path):
    skip_without_sandbox()

    def register(source, **more):
        fields = {"name": "f", "signature": SIGNATURE, "source": source.encode(), **more}
        status, answer = server.post("/v1/kernels", fields)
        return status, answer.get("version") or answer["error"]

    with Server("--kernels", state=tmp_path) as server:
        assert [register("x + 1"), register("x + 1"), register("x + 2")] == [
            (201, 1),
            (200, 1),
            (201, 2),
        ]
        assert register("x + 3", version=2)[0] == register("x", name="hough")[0] == 409
        assert "no function 'sine'" in register("sine(x)")[1]
        assert register("x + x[500]", version=7) == (201, 7)
        server.kill()
    with Server("--kernels", state=tmp_path) as server:
        client = inspan.connect(server.url)
        assert [client.kernel("f", version)(X).y[0] for version in (1, 2, None)] == [1, 2, 500]
        assert server.request("DELETE", "/v1/kernels/f@7")[0] == 200
        assert client.kernel("f")(X).y[0] == 2
        assert server.call("f@7", {})[0] == 404
        assert server.request("DELETE", "/v1/kernels/f")[0] == 200
        assert server.request("GET", "/v1/kernels")[1]["kernels"] == []


def test_a_compile_error_has_the_users_line_and_stores_nothing(shared):
    server, one, _ = shared
    with pytest.raises(inspan.Error, match=r"broken:3:10: .*nonsense"):
        one.register(inspan.Kernel(SIGNATURE, opencl("y[i] = nonsense;"), name="broken"))
    assert server.request("GET", "/v1/kernels/broken")[0] == 404


def test_an_endless_loop_fails_that_call_alone(shared):
    server, one, other = shared
    loop = one.register(inspan.Kernel(SIGNATURE, LOOP, name="loop"))
    job = one.submit(loop, X, devices="opencl:1")
    wait_until(lambda: server.request("GET", "/v1/devices")[1]["devices"][2]["holders"])
    assert_all_else_works(one, other)
    job.cancel()
    wait_until(lambda: not server.request("GET", "/v1/devices")[1]["devices"][2]["holders"])
    with pytest.raises(inspan.Error) as raised:
        one.using(deadline=1).kernel("loop")(X)
    assert raised.value.code == "deadline_exceeded"


def test_the_limits_on_time_and_memory():
    skip_without_sandbox()
    memory = 4000 if SANITIZED else 900  # ASan holds on to what PoCL's compiler frees.
    with Server("--kernels", "--kernel-seconds", 10, "--kernel-memory", memory) as server:
        client = inspan.connect(server.url)
        fill = "__kernel void fill(__global int* y) { y[get_global_id(0)] = 1; }"
        with pytest.raises(inspan.Error, match=f"the limit is {memory // 2}"):
            client.register(inspan.Kernel("n: int32 -> y: int32[n]", fill))(2**30)
        with pytest.raises(inspan.Error, match=r"the kernel scale ran for more than .* 10 s"):
            client.register(inspan.Kernel(SIGNATURE, LOOP))(X)
    with Server("--kernels", "--kernel-memory", 16) as server:
        with pytest.raises(inspan.Error, match="more than the server's limit of 16 MiB"):
            inspan.connect(server.url).register(inspan.Kernel(SIGNATURE, SCALE))
        assert server.hough({"image": as_npy(column_40())})[0] == 200


def test_a_wild_write_fails_that_call_alone(shared):
    _, one, other = shared
    wild = opencl("((__global volatile float*)16)[i] = a;")
    with pytest.raises(inspan.Error, match="the kernel wild crashed") as raised:
        one.register(inspan.Kernel(SIGNATURE, wild, name="wild"))(X)
    assert raised.value.code == "bad_input"
    assert_all_else_works(one, other)


def test_a_private_file_cannot_be_included(shared, tmp_path):
    server, one, other = shared
    for private in tmp_path / "private.h", server.state / "private.h":
        private.write_text(f"#error {SECRET}\n")
        nosy = inspan.Kernel(SIGNATURE, f'#include "{private}"\n{SCALE}', name="nosy")
        with pytest.raises(inspan.Error, match=SECRET):
            nosy(X)  # Outside a sandbox the compiler does show it.
        with pytest.raises(inspan.Error, match="file not found") as raised:
            one.register(nosy)
        assert SECRET not in str(raised.value)
    assert_all_else_works(one, other)


def test_each_client_has_a_sandbox_without_network_data_or_environment(shared):
    server, one, other = shared
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(assert_all_else_works, [one, other]))
    inside = [
        Path(f"/proc/{worker}")
        for outer in server.workers()
        for init in children_of(outer)
        for worker in children_of(init)
    ]
    assert len({(process / "ns/mnt").readlink() for process in inside}) == len(inside) >= 2
    for process in inside:
        assert (process / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        assert SECRET.encode() not in (process / "environ").read_bytes()
        assert "memfd:inspan" not in (process / "maps").read_text()
        assert not any(
            (process / "root" / name).exists() for name in ("home", "root", "var", "etc/passwd")
        )
        assert not (process / f"root{server.state}").exists()


def test_kernels_are_off_unless_enabled_and_need_a_sandbox(server, cli, monkeypatch):
    with pytest.raises(inspan.Error, match="--kernels") as raised:
        inspan.connect(server.url).register(inspan.Kernel(SIGNATURE, SCALE))
    assert raised.value.code == "forbidden"
    for absent in "/nowhere/bwrap", "false":
        monkeypatch.setenv("INSPAN_BWRAP", absent)
        refused = cli("serve", "--kernels", "--port", 0, "--state", "state", status=1)
        assert "needs a sandbox" in refused.stderr


def test_the_sandbox_has_a_driver_from_the_loaders_path_and_nothing_else_of_it(tmp_path):
    skip_without_sandbox()
    drivers = {"libcuda.so.1", "libnvidia-ptxjitcompiler.so.1"}
    for name in *drivers, "private.txt":
        (tmp_path / name).touch()
    with Server("--kernels", LD_LIBRARY_PATH=str(tmp_path)) as server:
        inspan.connect(server.url).register(inspan.Kernel(SIGNATURE, SCALE))
        worker = descendants_of(server.process.pid, "/.sandbox/inspan")[-1]
        seen = {file.name for file in Path(f"/proc/{worker}/root/.sandbox/lib").iterdir()}
    assert drivers <= seen
    assert "private.txt" not in seen
