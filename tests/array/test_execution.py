"""What is fused, what is kept, where it lies, and that long loops stay bounded."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import inspan
from support.arrays import assert_same, running_on

X = np.linspace(0, 1, 100_000, dtype=np.float32)


def kernels_of(array):
    return re.findall(r"^kernel \d+: (.*)", inspan.explain(array, "none"), re.MULTILINE)


def calls_of(result, layer):
    return sum(row.calls for row in result.run.profile.by_layer() if row.name == layer)


def bytes_moved(result):
    return sum(device.transfer_bytes for device in result.run.profile.by_device())


def test_an_expression_is_one_kernel_and_a_reduction_joins_it():
    a, b = inspan.array(X), inspan.array(X)
    assert kernels_of(inspan.sin(a) + 4 - 2 + b) == ["sin, add x2, subtract"]
    assert kernels_of(inspan.exp(a[::2] * b[1::2]).max()) == [
        "multiply, exp, then max in 7 tiles",
        "max",
    ]
    assert kernels_of(inspan.std(inspan.sin(a)))[0] == "sin, then sum in 13 tiles"
    points = a[:3000].reshape(-1, 3)
    distances = inspan.sqrt(((points[:, None] - points) ** 2).sum(-1))
    assert len(kernels_of(distances.sum(1))) == 1


def test_what_is_shared_is_computed_once():
    a = inspan.array(X)
    assert kernels_of(inspan.sin(2 * a) * inspan.sin(2 * a)) == ["multiply x2, sin"]
    wave = inspan.sin(a)
    for shared in wave - wave.mean(), inspan.shift(wave, 1) + wave, wave[:, None] * a[:50]:
        assert sum("sin" in kernel for kernel in kernels_of(shared)) == 1
    doubled = inspan.array([1.0])
    for _ in range(1000):
        doubled = doubled + doubled
    assert doubled.item() == 2.0**1000


def test_explain_says_where_and_why_and_runs_nothing():
    lazy = inspan.cos(inspan.array(X)) * 0.123456
    assert "runs on cpu: too short" in inspan.explain(lazy[:10])
    assert "runs on cpu: there is no other device" in inspan.explain(lazy[:, None] + X[:99])
    with inspan.using("cpu,opencl:1", split=[25, 75]):
        opencl, cuda = inspan.explain(lazy), lazy.explain("cuda")
    assert "runs on cpu (25%), opencl:1 (75%): as asked" in opencl
    assert "__kernel" in opencl
    assert "__global__" not in opencl
    assert "__global__" in cuda
    assert "cos(v0)" in cuda
    assert "123456" not in cuda
    assert "100000" not in cuda.split("// CUDA")[1]
    with pytest.raises(inspan.Error, match="'opencl' or 'cuda'"):
        inspan.explain(lazy, "metal")


def test_a_loop_compiles_once():
    starts = 0
    with inspan.using("opencl:0", profile=True):
        for step in range(6):
            x = X[: 1000 + 77 * step]
            lazy = inspan.floor(inspan.array(x) * step) - inspan.shift(x, step + 1) * 2 - 7
            result = inspan.evaluate(lazy)
            starts += calls_of(result, "compile") + calls_of(result, "load kernel")
            assert_same(
                lazy, np.floor(x * step) - np.pad(x, (step + 1, 0), "edge")[: x.size] * 2 - 7
            )
    assert starts == 1


def test_results_stay_on_their_device():
    a = inspan.array(X)
    with inspan.using("opencl:0", profile=True):
        state = a * 0.5
        first = inspan.evaluate(state)
        assert first.run.devices == [("opencl:0", 1)]
        assert bytes_moved(first) == X.nbytes
        assert "input 1: float32 (100000,), on a device" in inspan.explain(state * 0.5)
        for _ in range(3):
            state = inspan.sort(state * 0.5 + a)
            assert bytes_moved(inspan.evaluate(state)) == 0
    with inspan.using("opencl:1"):
        assert_same(state * 0.5, (((X * 0.5 * 0.5 + X) * 0.5 + X) * 0.5 + X) * 0.5)


def test_a_split_sends_each_device_only_its_part_and_its_halo():
    with inspan.using("cpu,opencl:0,opencl:1", split=[50, 25, 25], profile=True):
        state = inspan.array(X) * 0.5
        result = inspan.evaluate(state)
        assert [round(share, 3) for _, share in result.run.devices] == [0.5, 0.25, 0.25]
        assert bytes_moved(result) == X.nbytes / 2
        smoothed = inspan.shift(state, 1) + inspan.shift(state, -1)
        assert 0 < bytes_moved(inspan.evaluate(smoothed)) <= 96  # A pack at each border.
    padded = np.pad(X * 0.5, 1, "edge")
    assert_same(smoothed, padded[2:] + padded[:-2])


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
def test_borrowed_memory_is_read_afresh_and_a_copy_is_not(back_end):
    x = X.copy()
    borrowed, copied = inspan.asarray(x, copy=False), inspan.asarray(x)
    implicit = inspan.ones(1, "float32") * x
    with running_on(back_end):
        assert_same(borrowed * 0.5, X * 0.5)
        x += 1
        assert_same(borrowed * 0.5, x * 0.5)
        assert_same(copied * 0.5, X * 0.5)
    assert_same(implicit, X)


def test_a_chain_of_100_000_steps_on_a_small_stack():
    def chain():
        x = inspan.array([0.0, 1.0])
        for step in range(100_000):
            x = x + 1 if step % 3 else x[::-1].reshape(2)
        view = inspan.asarray(np.arange(2))
        for _ in range(10_001):
            view = view[::-1]
        return (x + view).tolist(), len(inspan.explain(x + 1))

    before = threading.stack_size(2 * 2**20)
    try:
        with ThreadPoolExecutor(1) as pool:
            values, explained = pool.submit(chain).result()
    finally:
        threading.stack_size(before)
    assert values == [66667, 66667]
    assert explained < 30_000  # Only the last steps are still to be done.


def test_a_sum_of_fresh_arrays_lets_them_go():
    alive = []

    class Frame(np.ndarray):
        def __del__(self):
            alive.pop()

    total, most_alive = 0, 0
    for _ in range(200):
        alive.append(None)
        total = total + inspan.asarray(Frame(2**20, np.float64, np.ones(2**20)))
        most_alive = max(most_alive, len(alive))
    assert most_alive <= 40
    assert total.min().item() == total.max().item() == 200


def test_a_loop_that_looks_at_each_step_does_not_redo_the_earlier_ones():
    x = inspan.array(X)
    for _ in range(40):
        x = inspan.cos(x)
        x.sum().item()
    assert sum(kernel.count("cos") for kernel in kernels_of(x.sum())) == 1
    assert "x" not in kernels_of(x.sum())[0].split("then")[0]


@pytest.mark.parametrize("back_end", ["jit", "pocl"])
def test_more_arrays_than_a_kernel_has_arguments(back_end):
    rows = np.arange(150 * 40).reshape(150, 40)
    with running_on(back_end):
        assert_same(sum(map(inspan.array, rows)), rows.sum(0))


def test_threads_share_arrays_and_keep_their_own_settings():
    shared = inspan.sort(inspan.array(X[::-1]) * 2)

    def work(index):
        device = ["cpu", "opencl:0", "opencl:1"][index % 3]
        with inspan.using(device):
            lazy = shared * index
            assert inspan.evaluate(lazy).run.devices == [(device, 1)]
        return np.array_equal(lazy, X * 2 * index)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(30)))


def test_operations_follow_using():
    with inspan.using("opencl:1"):
        assert inspan.eval("a * 0.5", a=X).run.devices == [("opencl:1", 1)]
        assert inspan.eval("a * 0.5", a=X, devices="cpu").run.devices == [("cpu", 1)]


def test_the_tiles_of_a_vast_reduction_stay_few():
    line = inspan.arange(10**6)
    assert kernels_of((line[:, None] * line).sum(1))[-1] == "multiply, then sum"


def test_a_missing_device_is_an_error_at_once():
    with pytest.raises(inspan.Error, match="no device 'cuda:7'"), inspan.using("cuda:7"):
        pass


@pytest.mark.parametrize("read", ["a.item()", "numpy.asarray(a)", "a[...] = a + 1; a.item()"])
def test_ctrl_c_ends_a_long_evaluation(read):
    script = "import inspan, numpy; a = inspan.sin(inspan.arange(2**36)).sum(); print(flush=True)"
    script += "; " + read
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        threading.Event().wait(0.3)
        os.kill(process.pid, signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_an_operation_takes_an_array_where_it_lies_and_gives_one_of_its_own():
    pixels = np.random.default_rng(1).integers(0, 200, (60, 80), np.uint8)
    with inspan.using("opencl:0"):
        lying = inspan.array(pixels) + 1
        inspan.evaluate(lying)
    blurred = inspan.blur(lying, devices="opencl:0", profile=True)
    np.testing.assert_array_equal(blurred.image, inspan.blur(pixels + 1, devices="cpu").image)
    moved = sum(device.transfer_bytes for device in blurred.run.profile.by_device())
    assert pixels.size <= moved < 1.1 * pixels.size
    inspan.grey(lying).image[:] = 0
    assert_same(lying, pixels + 1)


def test_trend_sums_a_grid_where_it_lies():
    heights = np.random.default_rng(1).random((2100, 2100), np.float32)
    with inspan.using("opencl:0"):
        lying = inspan.array(heights) + 1
        inspan.evaluate(lying)
    fit = inspan.trend(lying, degree=2, devices="opencl:0", profile=True)
    np.testing.assert_allclose(fit.coefficients, inspan.trend(heights + 1, degree=2).coefficients)
    events = json.loads(fit.run.profile.chrome_trace())["traceEvents"]
    assert sum(e["args"]["bytes"] for e in events if e["name"] == "upload") < heights.nbytes / 10
