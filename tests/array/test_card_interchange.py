"""DLPack and the CUDA Array Interface on the CUDA double. Drivers are opened once in a process, so
the test runs the checks in one that has the double."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import inspan
import inspan.numpy as xp
from support import card_peer as peer
from support.arrays import ALL_TYPES, assert_same, random_values
from support.program import BUILD

X = np.arange(60, dtype="float32").reshape(6, 10)
PRODUCERS = peer.ByDlpack, peer.ByInterface


def bytes_moved(*arrays):
    with inspan.using("cuda:0", profile=True):
        return sum(one.transfer_bytes for one in inspan.evaluate(*arrays).run.profile.by_device())


def made_on_card(values=X):
    with inspan.using("cuda:0"):
        array = inspan.asarray(values) * 2
        inspan.evaluate(array)
    return array


def check_an_array_is_given_where_it_lies_and_in_order():
    for stream in None, 1, peer.new_stream():
        array = made_on_card()
        assert array.__dlpack_device__() == (2, 0)
        taken = peer.Taken(array.__dlpack__(stream=stream, max_version=(1, 1)))
        assert (taken.device, taken.is_read_only) == ((2, 0), True)
        assert_same(taken.begin_reading(stream or 1)(), 2 * X)
        assert "on a device" in inspan.explain(array + 1, "none")
        assert "in memory" not in inspan.explain(array + 1, "none")
        assert array.__cuda_array_interface__["data"] == (taken.address, True)
        taken.release()
    array = made_on_card()
    interface = array.__cuda_array_interface__
    assert (interface["version"], interface["shape"], interface["typestr"]) == (3, (6, 10), "<f4")
    read = peer.begin_reading(interface["data"][0], X.shape, X.dtype, interface["stream"])
    assert_same(read(), 2 * X)


def check_memory_that_was_lent_is_not_used_again_before_it_is_read():
    other = peer.new_stream()
    for named, used in (1, 1), (other, other), (1, other):
        taken = peer.Taken(made_on_card().__dlpack__(stream=named, max_version=(1, 0)))
        peer.order(named, used)
        read = taken.begin_reading(used)
        taken.release()
        for later in [made_on_card(-X) for _ in range(8)]:
            assert_same(later, -2 * X)
        assert_same(read(), 2 * X)


def check_a_consumer_that_may_write_gets_a_copy():
    array = made_on_card()
    for wishes in {}, {"copy": True, "max_version": (1, 0)}:
        taken = peer.Taken(array.__dlpack__(stream=1, **wishes))
        assert not taken.is_read_only
        assert taken.address != array.__cuda_array_interface__["data"][0]
        assert_same(taken.begin_reading(1)(), 2 * X)
    with pytest.raises(BufferError):
        array.__dlpack__(stream=1, copy=False)
    with pytest.raises(ValueError, match="no CUDA stream"):
        array.__dlpack__(stream=0)


def check_the_host_is_still_served():
    assert_same(np.from_dlpack(made_on_card()), 2 * X)
    assert peer.Taken(made_on_card().__dlpack__(dl_device=(1, 0))).device == (1, 0)
    array = inspan.asarray(X)
    assert array.__dlpack_device__() == (1, 0)
    assert not hasattr(array, "__cuda_array_interface__")
    with inspan.using("cuda:0"):
        assert array.__dlpack_device__() == array[:0].__dlpack_device__() == (2, 0)
        assert peer.Taken(array[:0].__dlpack__(stream=1)).shape == (0, 10)
        assert array[:0].__cuda_array_interface__["data"] == (0, True)
        assert not hasattr(inspan.asarray(X, copy=False), "__cuda_array_interface__")
    with pytest.raises(BufferError, match="cuda:7"):
        array.__dlpack__(stream=1, dl_device=(2, 7))
    assert_same(peer.Taken(array.__dlpack__(stream=1, dl_device=(2, 0))).begin_reading(1)(), X)


def check_any_view_is_taken_without_the_host():
    views = [
        lambda x: x,
        lambda x: x[1:, 3::2],
        lambda x: x[::-1].T,
        lambda x: x[2, 5, ...],
        lambda x: x[:0],
    ]
    for producer in PRODUCERS:
        for view in views:
            given = producer(X, view)
            array = inspan.asarray(given)
            given.fill(-X)
            given.finish()
            assert getattr(given, "loans", 0) == 0
            assert bytes_moved(array + 1) == 0
            assert_same(array, view(X))


def check_each_type_is_taken():
    random = np.random.default_rng(0)
    for dtype in ALL_TYPES:
        values = random_values(random, 50, dtype)
        if dtype.kind in "iu":
            values[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
        for producer in PRODUCERS:
            for copy in None, False:
                given = producer(values)
                np.testing.assert_array_equal(xp.asarray(given, copy=copy), values, strict=True)
    shorts = np.array([-300, 7], "int16")
    assert_same(inspan.from_dlpack(peer.ByDlpack(shorts)), shorts.astype("int32"))
    bits = np.arange(0, 65536, 7, "uint16")
    bits[:2] = 0x7C00, 0x8000
    brain_floats = peer.ByDlpack(bits)
    brain_floats.code = 4
    assert_same(inspan.asarray(brain_floats), (bits.astype("u4") << 16).view("f4"))
    with pytest.raises(ValueError, match="copy=False"):
        inspan.asarray(brain_floats, copy=False)


def check_what_is_borrowed_is_read_at_each_computation():
    for producer in PRODUCERS:
        given = producer(X, lambda x: x[:, 1:])
        array = inspan.asarray(given, copy=False)
        earlier = array + 1
        assert bytes_moved(earlier) == 0
        assert_same(array, X[:, 1:])
        given.fill(-X)
        assert_same(array, -X[:, 1:])
        with inspan.using("cpu"):
            assert_same(array * 2, -2 * X[:, 1:])
        assert_same(earlier, X[:, 1:] + 1)
        assert_same(peer.Taken(array.__dlpack__(stream=1)).begin_reading(1)(), -X[:, 1:])
        del array
        assert getattr(given, "loans", 0) == 0


def check_operations_and_operators_take_it():
    image = np.random.default_rng(1).integers(0, 256, (20, 30, 3), "uint8")
    result = inspan.grey(peer.ByDlpack(image), devices="cuda:0")
    assert_same(result.image, inspan.grey(image, devices="cpu").image)
    assert_same(inspan.asarray(X) + peer.ByInterface(X), 2 * X)


def check_memory_must_be_on_the_card_that_is_named():
    given = peer.ByDlpack(X)
    given.base = X.ctypes.data
    with pytest.raises(inspan.Error, match="not on cuda:0"):
        inspan.asarray(given)
    given.card = 7
    with pytest.raises(inspan.Error, match="cuda:7"):
        inspan.asarray(given)


def test_on_the_double():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "INSPAN_CACHE_DIR": cache,
            "INSPAN_CUDA_LIBRARY": str(BUILD / "lib/libcuda_double.so"),
            "INSPAN_NVRTC_LIBRARY": str(BUILD / "lib/libnvrtc_double.so"),
            "INSPAN_OPENCL_LIBRARY": "absent",
        }
        script = f"import runpy; runpy.run_path({__file__!r}, run_name='__main__')"
        command = [sys.executable, "-W", "error", "-c", script]
        tests = Path(__file__).parents[1]
        done = subprocess.run(
            command, env=environment, cwd=tests, capture_output=True, text=True, timeout=600
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("passed") == sum(name.startswith("check_") for name in globals())


if __name__ == "__main__":
    peer.enter(0)
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
            print(name, "passed", flush=True)
