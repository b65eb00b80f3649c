import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import inspan
from support.kernels import SCALE, SIGNATURE, opencl
from support.program import BUILD

X = np.random.default_rng(1).random(1001, dtype=np.float32)


def test_a_kernel_takes_arrays_of_any_length_by_place_or_name(tmp_path):
    scale = inspan.Kernel(SIGNATURE, SCALE)
    assert (scale.name, scale.language) == ("scale", "opencl")
    for length in 0, 1, 256, 257, 1001:
        assert_array_equal(scale(X[:length]).y, 2 * X[:length], strict=True)
    np.save(tmp_path / "x.npy", X)
    result = scale(a=3, x=tmp_path / "x.npy", devices="opencl:1")
    assert_array_equal(result.outputs["y"], 3 * X)
    assert result.run.devices == [("opencl:1", 1)]
    assert scale(X[::2], devices="cpu", policy="cpu-only").y[1] == 2 * X[2]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda a: scale(X, a).y[0], range(20))) == [
            a * X[0] for a in range(20)
        ]


def test_the_cpp_example():
    assert subprocess.check_output([BUILD / "bin/own_kernel"], text=True) == "2.5\n5\n7.5\n"


def test_several_outputs_sizes_from_numbers_and_a_count_of_threads():
    source = """
    // KERNEL commented(int no)
    #define ABOVE(v) \\
      ((v) > limit)
    KERNEL other(GLOBAL i32* unused) {}
    KERNEL count(GLOBAL i32* counts, GLOBAL u8* above, GLOBAL i32* total, /* a, b */ i64 rows,
                 GLOBAL const u8* RESTRICT image, u32 columns, i32 bins, double limit) {
      const i64 i = GROUP_ID * GROUP_SIZE + LOCAL_ID;
      if (i >= rows * columns) return;
      ATOMIC_ADD(&counts[image[i] * 2 * bins / 256], 1);
      ATOMIC_ADD(total, image[i]);
      above[i] = ABOVE(image[i]) ? 7 : 0;
    }"""
    count = inspan.Kernel(
        "image: uint8[rows, columns], bins: int32, limit: float64"
        " -> counts: int32[2 * bins], above: bool[rows, columns], total: int32",
        source,
        name="count",
        threads="rows * columns",
    )
    image = np.random.default_rng(2).integers(0, 256, (37, 51), np.uint8)
    result = count(image, 8, 99.5)
    assert_array_equal(result.counts, np.bincount(image.ravel() // 16))
    assert_array_equal(result.above.view(np.uint8), image > 99.5)
    assert result.total == image.sum()
    with pytest.raises(inspan.Error, match="cannot be negative"):
        count(image, -1, 0)


def test_an_expression_is_a_kernel_too():
    product = inspan.Kernel("a: float64[n, k], b: float64[k] -> c: float32[n]", "t = a @ b; t / k")
    a, b = np.arange(12.0).reshape(4, 3), np.array([1.0, 2, 5])
    assert product.language == "expression"
    assert_allclose(product(a, b).c, (a @ b / 3).astype(np.float32), strict=True)
    with pytest.raises(inspan.Error, match=r"b is float64\[k\], so its shape must be \(3"):
        product(a, b[:2])
    with pytest.raises(inspan.Error, match="the expression gives"):
        inspan.Kernel(SIGNATURE, "x[1:]")(X)


@pytest.mark.parametrize(
    ("inputs", "named", "cause"),
    [
        ([X.astype(float)], {}, r"x must be float32\[n\], and is float64"),
        ([X.reshape(7, -1)], {}, r"the shape \(7, 143\)"),
        ([], {}, "needs its input 'x'"),
        ([X, 1, 2], {}, "takes 2 inputs"),
        ([X], {"x": X}, "twice"),
        ([X], {"b": 1}, "no parameter 'b'"),
        ([X, "two"], {}, "a must be a number"),
        ([X], {"devices": "opencl:9"}, "no device"),
    ],
)
def test_wrong_arguments_are_named(inputs, named, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.Kernel(SIGNATURE, SCALE)(*inputs, **named)


@pytest.mark.parametrize(
    ("signature", "source", "cause"),
    [
        ("x: float32[n]", SCALE, "needs an output"),
        ("x: float[n] -> y: float32[n]", SCALE, "the type 'float'"),
        ("x: float32[n] -> y: float32[m]", SCALE, "m is neither"),
        ("x: float32[n] -> x: float32[n]", SCALE, "declared twice"),
        ("x: float32[n + 1] -> y: float32[n]", SCALE, "not a product"),
        ("threads: int32 -> y: float32", SCALE, "the name 'threads'"),
        ("x: float32[n] -> y: float32[n]", SCALE, "line 1: the parameter 'a' of scale is not in"),
        (SIGNATURE.replace("y: float32", "y: float64"), SCALE, "'y' .* type, float64"),
        (SIGNATURE, SCALE.replace("int n", "float n"), "is a size"),
        (SIGNATURE, SCALE.replace("float a", "float* a"), "not a pointer"),
        (SIGNATURE + ", z: int32", SCALE, "no parameter for the output z"),
        (SIGNATURE, "void f() {}", "no function that begins with"),
        (SIGNATURE, SCALE + SCALE.replace("scale", "other"), "has 2 kernels"),
        (SIGNATURE, " ", "empty"),
        (SIGNATURE, "x" * (2 << 20), "1 MiB"),
    ],
    ids=range(15),
)
def test_a_wrong_definition_is_refused_before_any_compiling(signature, source, cause):
    with pytest.raises(inspan.Error, match=cause):
        inspan.Kernel(signature, source)


def test_a_compile_error_has_the_users_line():
    portable = "\n\nKERNEL scale(GLOBAL float* y) {\n\n  y[0] = nonsense;\n}"
    for source in opencl("y[i] = nonsense;", before="\n\n"), portable:
        with pytest.raises(inspan.Error, match=r"scale:5:10: .*nonsense") as raised:
            inspan.Kernel(SIGNATURE, source)(X)
        assert raised.value.code == "bad_input"
    assert inspan.hough(np.eye(9), devices="opencl:0").warnings == []


def test_a_write_past_the_end_is_noticed():
    with pytest.raises(inspan.Error, match="wrote past the end of y"):
        inspan.Kernel(SIGNATURE, opencl("y[i + 500] = 1;"))(X)


def test_cuda_c_needs_a_cuda_device():
    with pytest.raises(inspan.Error, match="needs a CUDA device"):
        inspan.Kernel(SIGNATURE, "__global__ void f(float* y) {}")(X)


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_other_systems_save_it(encoding, newline, tmp_path):
    opening = "// größer\n#define UNUSED \\\n  __kernel void other(int n) {}\n"
    (tmp_path / "k.cl").write_text(opening + SCALE, encoding, newline=newline)
    assert_array_equal(inspan.Kernel(SIGNATURE, tmp_path / "k.cl")(X).y, 2 * X)


def test_damaged_definitions_are_refused_or_read():
    chance = random.Random(1)
    outcomes = set()
    for _ in range(5000):
        texts = [SIGNATURE, SCALE]
        which = chance.randrange(2)
        at = chance.randrange(len(texts[which]))
        patch = "".join(chance.choices("()[]*,:=->#/\\\"';n \n", k=chance.randrange(3)))
        texts[which] = (
            texts[which][:at] + patch + texts[which][at + chance.choice([0, 1, 5, 999]) :]
        )
        try:
            outcomes.add(inspan.Kernel(*texts).language)
        except inspan.Error as error:
            outcomes.add(error.code)
    assert (
        {"opencl", "invalid_argument"} <= outcomes <= {"opencl", "expression", "invalid_argument"}
    )
