import ast
import inspect
import os
import pickle
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inspan
from support.detection import cascade_file
from support.images import column_40, long_job, speckles
from support.program import ROOT, SAMPLES, SANITIZED, run_python


def test_splits_over_devices_and_reports_shares():
    image = speckles(200, 300)
    found = inspan.hough(image, threshold=20, devices=["cpu", "opencl:1"], split=[25, 75])
    assert_array_equal(found.lines, inspan.hough(image, threshold=20).lines)
    assert dict(found.run.devices) == pytest.approx({"cpu": 0.25, "opencl:1": 0.75})
    assert [device.id for device in inspan.devices()] == ["cpu", "opencl:0", "opencl:1"]
    assert inspan.drivers()[0].problem == "libcuda.absent is not installed"


def test_profiles_on_request():
    assert inspan.hough(column_40()).run.profile is None
    profile = inspan.hough(column_40(), devices="opencl:0", profile=True).run.profile
    assert "hough/vote/upload" in [row.name for row in profile.by_path()]
    assert {time.device: time.transfer_bytes > 0 for time in profile.by_device()} == {
        "cpu": False,
        "opencl:0": True,
    }
    assert "By layer" in str(profile)


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        ("missing.png", {}, "'missing.png': no such file"),
        ("caf\udce9.png", {}, "no such file"),
        ("a\0b", {}, "zero byte"),
        (None, {}, "not NoneType"),
        ([[1, 2], [3]], {}, "not an array of numbers"),
        (np.zeros((2, 2), complex), {}, "complex128"),
        (np.zeros((3, 9, 9)), {}, r"not \(3, 9, 9\)"),
        (np.array([[0, 1], [np.nan, 1]]), {}, "nan at row 1, column 0"),
        (np.zeros((1, 70000), bool), {}, "too large"),
        ([[1]], {"devices": "cuda:0"}, "no device 'cuda:0'"),
        ([[1]], {"devices": 3}, "devices must be"),
        ([[1]], {"threads": 0}, "threads"),
        ([[1]], {"devices": "cpu", "split": "half"}, "split"),
    ],
)
def test_bad_input_raises_our_error(image, options, cause):
    with pytest.raises(inspan.Error, match=cause) as raised:
        inspan.hough(image, **options)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, str(copy)) == (raised.value.code, str(raised.value))


def test_ctrl_c_from_another_thread_ends_a_long_call():
    """That thread can only run because the GIL is released."""
    image, parameters = long_job()
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt) as raised:
        inspan.hough(image, **parameters)
    signal.signal(signal.SIGINT, handler)
    assert raised.traceback[-1].name == "call"
    assert len(inspan.hough(column_40()).lines) == 1


@pytest.mark.parametrize("devices", ["cpu", "opencl:0", "cpu,opencl:0"])
def test_an_exception_from_the_progress_callback_ends_the_call(devices):
    def give_up(stage, fraction):
        if stage == "vote" and 0 < fraction < 1:
            raise ZeroDivisionError

    image, parameters = long_job()
    with pytest.raises(ZeroDivisionError):
        inspan.hough(image, **parameters, devices=devices, on_progress=give_up)
    assert inspan.hough(column_40(), devices=devices).warnings == []


def test_threads_get_the_serial_results():
    images = [speckles(100 + size, 200 - size) for size in range(24)]

    def lines(image, devices="cpu,opencl:0"):
        return inspan.hough(image, threshold=15, devices=devices).lines.tolist()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lines, images)) == [lines(image, "cpu") for image in images]


def test_starts_nothing_until_it_is_needed():
    code = """
before = len(os.listdir('/proc/self/task'))
inspan.hough(np.eye(50), threads=1)
print('libOpenCL' in open('/proc/self/maps').read(), len(os.listdir('/proc/self/task')) - before)
"""
    assert run_python(code) == "False 0\n"


def test_a_forked_child_uses_the_cpu_and_refuses_devices():
    code = """
image = np.eye(900)
lines = inspan.hough(image, threads=2, devices='cpu,opencl:0').lines
if os.fork() == 0:
    print((inspan.hough(image, threads=2).lines == lines).all())
    try:
        inspan.hough(image, devices='opencl:0')
    except inspan.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    same, refusal = run_python(code).splitlines()
    assert same == "True"
    assert "forked" in refusal


@pytest.mark.parametrize("delay", [0, 0.005, 0.01, 0.02, 0.04])
def test_a_daemon_thread_may_be_loading_a_driver_at_exit(delay):
    code = f"""
import threading, time
threading.Thread(target=inspan.devices, daemon=True).start()
time.sleep({delay})
"""
    assert run_python(code) == ""


@pytest.mark.parametrize(
    "work", ["float(inspan.sin(inspan.arange(1e6)).sum())", "inspan.hough(np.eye(500, dtype='u1'))"]
)
def test_a_daemon_thread_inside_inspan_leaves_the_exit_status_alone(work):
    code = f"""
import threading
begun = threading.Event()
def work():
    while True:
        {work}
        begun.set()
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
begun.wait()
"""
    for _ in range(4):
        assert run_python(code) == ""


@pytest.mark.skipif(SANITIZED, reason="ASan's own locks do not survive a fork")
def test_a_fork_during_another_threads_first_call_leaves_a_working_child():
    code = """
import signal, threading, time
def first_use():
    with inspan.using(devices="cpu"):
        return float(inspan.sin(inspan.arange(9000.0)).sum())
def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(work())
    return child
def race(delay):
    threading.Thread(target=first_use).start()
    time.sleep(delay)
    return os.waitpid(in_child(lambda: first_use() == 0), 0)[1] != 0
print(sum(os.waitpid(in_child(lambda: race(at * 2e-5)), 0)[1] != 0 for at in range(80)))
"""
    assert run_python(code) == "0\n"


def test_cascades_and_profiles_survive_pickling(tmp_path):
    file = tmp_path / "own.xml"
    file.write_bytes(cascade_file("haarcascade_frontalface_default").read_bytes())
    photograph = SAMPLES / "messi5.jpg"
    stored = [pickle.dumps(inspan.Cascade(source)) for source in ("face", file)]
    file.unlink()
    found = inspan.detect(photograph, profile=True)
    assert len(found.boxes) > 0
    for cascade in map(pickle.loads, stored):
        assert_array_equal(inspan.detect(photograph, cascade=cascade).boxes, found.boxes)
    twin = pickle.loads(pickle.dumps(found))
    assert twin.run.profile.chrome_trace() == found.run.profile.chrome_trace()


def test_finds_nvrtc_where_pip_put_it():
    double = os.environ["INSPAN_BUILD_DIR"] + "/lib/libcuda_double.so"
    code = "print([device.id for device in inspan.devices()])"  # None is listed without NVRTC.
    assert "'cuda:1'" in run_python(code, INSPAN_CUDA_LIBRARY=double)


def test_imports_with_a_folder_on_the_path_that_is_not_utf8():
    assert (
        run_python("print(1)", PYTHONPATH=os.environ["PYTHONPATH"] + ":/caf\udce9").strip() == "1"
    )


def declared(nodes):
    """The classes and functions of a stub, each with its members' or parameters' names."""
    names = {}
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            names[node.name] = sorted(name for name in declared(node.body) if name[0] != "_")
        elif isinstance(node, ast.FunctionDef):
            names[node.name] = [argument.arg for argument in node.args.args]
        elif isinstance(node, ast.Assign):
            names[node.targets[0].id] = []
    return names


def test_the_stubs_match_the_native_module():
    built = {}
    for name, member in vars(inspan._native).items():
        if isinstance(member, type):
            built[name] = sorted(field for field in vars(member) if not field.startswith("_"))
        elif inspect.isbuiltin(member):  # It takes no names.
            built[name] = []
        elif callable(member):
            built[name] = re.findall(r"(\w+): ", member.__nb_signature__[0][0].rpartition("/")[2])
    assert declared(ast.parse((ROOT / "python/inspan/_native.pyi").read_text()).body) == built
