"""Expressions as text: from Python, the command line and HTTP."""

import io
import re

import numpy as np
import pytest

import inspan
from support.arrays import assert_same
from support.program import FORM_TYPE, form

A = np.arange(12, dtype=np.float32).reshape(3, 4) / 4
B = np.array([3, -1, 4, 1], np.int32)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "floor(a) + 4 - 2 + b",
        "-a**2 + 2**-1 * a - -a",
        "2**3**2 + 7 // -2 % 3",
        "a * (1 / 3) + 1e-3 - .5 + 1_000",
        "a * 10**20",
        "a / (3 << 126)",
        "add([-1, 2**63], 0)",
        "b << 1 + 1 | 1 ^ b & 2",
        "~(a > 1) & (b != 4)",
        "a[1:, ::-2].T @ a[..., None][:2, 0]",
        "a[a > 1].sum() / a.size",
        "a[[2, 0], -1]",
        "a.reshape(2, -1).astype(int32).max(axis=0, keepdims=True)",
        "np.concatenate([a, a * 2], axis=-1)[:, a.shape[0]]",
        "where(a < inf, float32(pi), nan)",
        "histogram(b, 3)[0]",
        "np.linalg.solve([[2, 0], [0, 4.]], [1, 1])",
        "mean(a, (0, 1))",
    ],
)
def test_text_means_what_it_does_in_python(text):
    expected = eval(text, vars(np) | {"np": np, "a": A, "b": B})
    result = inspan.eval(text, a=A, b=B)
    assert_same(result.value, expected)
    assert (result.dtype, tuple(result.shape)) == (result.value.dtype.name, np.shape(expected))


def test_what_only_the_text_has():
    assert_same(inspan.eval("0 < a <= 1 or not b", a=A, b=B).value, (A > 0) & (A <= 1))
    assert inspan.eval("e + pi", e=1, pi=inspan.array(2)).value == 3
    assert inspan.eval("k * threads", {"threads": A}, k=2).value.dtype == np.float32
    script = "# Distances\nd = a - 1;  d = d * d\n\nsum(d,\n    axis=1)  # by row\n"
    for saved in script, script.replace("\n", "\r\n"), "\ufeff" + script.replace(" ", "\xa0"):
        assert_same(inspan.eval(saved, a=A).value, ((A - 1) ** 2).sum(1))


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("", 1, "expected a number, a name or a bracket, but found the end"),
        ("a + * b", 5, "but found '*'"),
        ("sin(a", 6, "')', but found the end"),
        ("a b", 3, "expected an operator, but found 'b'"),
        ("a + c", 5, "no array 'c'; there are: a, b"),
        ("1 + sine(a)", 5, "no function 'sine'"),
        ("a.T + b", 5, "shapes (4, 3) and (4,) cannot be broadcast"),
        ("a ^ 2", 3, "not a power"),
        ("2a", 1, "'2a' is not a number"),
        ("a \u2212 b", 3, "not ASCII"),
        ("a $ b", 3, "'$' has no meaning"),
        ("shift(a, 1, edge='wrap)", 18, "never closed"),
        (
            "sum(a, axes=0)",
            1,
            "sum(a, axis=None, keepdims=False, dtype=None) has no place for 'axes'",
        ),
        ("where(a)", 1, "needs 'x'"),
        ("sum(a, axis=0.5)", 1, "axis must be a whole number, not 0.5"),
        ("a[5]", 2, "index 5 is out of range"),
        ("a.flags", 3, "no 'flags'"),
        ("histogram(a)", 1, "several results"),
        ("x = a", 6, "and then the result"),
        ("'a'", 1, "the result must be an array or a number"),
        ("a + " * 50 + "?", 201, "'?' has no meaning"),
        ("(" * 300 + "a" + ")" * 300, 201, "nested more than 200 deep"),
        ("-" * 5000 + "a", 201, "nested more than 200 deep"),
        ("t = (1, 1)" + "; t = (t, t)" * 40 + "; 1", None, "too large or too deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_points_at_its_column(text, column, cause):
    with pytest.raises(inspan.Error) as caught:
        inspan.eval(text, a=A, b=B)
    message, shown, caret = str(caught.value).split("\n")
    assert cause in message
    if column is not None:
        assert message.startswith(f"column {column} of the expression: ")
        assert (
            shown[len(caret) - 1 :][:1]
            == text[column - 1 : column].encode("ascii", "replace").decode()
        )


def test_the_limits_are_generous():
    assert_same(inspan.eval("+".join("b" * 50_000), b=B).value, B * 50_000)
    assert inspan.eval("(" * 199 + "1" + ")" * 199).value == 1
    with pytest.raises(inspan.Error, match="100001 bytes; the limit is 100000") as caught:
        inspan.eval(" " * 100_000 + "1")
    assert caught.value.code == "too_large"
    with pytest.raises(inspan.Error, match="line 2, column 3"):
        inspan.eval("x = 1\nx x")


def test_no_text_of_the_users_reaches_a_kernel():
    def source(text, **arrays):
        return inspan.eval(text, arrays, explain=True, source="cuda").explanation

    hostile = "secret_ = __global__ * 31337.25  # */ asm(evil)\nshift(secret_, 2, edge='wrap')"
    assert source(hostile, __global__=A) == source("shift(a * 2.0, 1, -1, 'wrap')", a=A)
    with pytest.raises(inspan.Error, match="cannot name an array"):
        source("1", **{"a;b": A})


def test_the_command_line(cli, cli_json, tmp_path):
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "x=y.npy", np.asfortranarray(A.astype(">f8")))
    assert cli_json("eval", "sum(a * k + b)", "a=a.npy", "k=2", "b=x=y.npy")["value"] == 49.5
    assert cli_json("eval", "--devices", "opencl:0", "-a[0] < 0", "a=a.npy")["value"] == [
        False,
        True,
        True,
        True,
    ]
    assert cli("eval", "-", "a=a.npy", input=b"max(a)\n").stdout.startswith("2.75\nfloat32 ()\n")
    assert (
        "[[0, 1, 2, 3, ..., 96, 97, 98, 99],\n [100,"
        in cli("eval", "arange(9000).reshape(-1, 100)").stdout
    )

    written = cli_json("eval", "a * 2", "a=a.npy", "--out", "twice.npy")
    assert ("value" not in written, written["shape"], written["dtype"]) == (True, [3, 4], "float32")
    assert_same(np.load(tmp_path / "twice.npy"), A * 2)
    assert cli_json("eval", "mean(a)", "a=a.npy", "--out", "mean.npy")["value"] == A.mean()
    cli("eval", "a / 3", "a=a.npy", "--out", "third.csv")
    assert_same(np.loadtxt(tmp_path / "third.csv", np.float32, delimiter=","), A / 3)
    cli("eval", "uint8(a * 80)", "a=a.npy", "--out", "a.png")
    assert cli_json("eval", "a[2]", "a=a.png")["value"] == [160, 180, 200, 220]

    explained = cli("eval", "sin(a) + 1", "a=a.npy", "--explain", "--source", "cuda").stdout
    assert re.search(r"in 1 kernel\n.*kernel 1: sin, add\n.*__global__", explained, re.DOTALL)
    infinite = cli_json("eval", "-1 / 0")
    assert infinite["value"] is None
    assert "-inf" in infinite["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a", "+", "1"], "'+' must be NAME=FILE; an expression with spaces needs quotes"),
        (["a", "a=absent.npy"], "'absent.npy': no such file"),
        (["a", "a=short.npy"], "'short.npy': the .npy file is truncated"),
        (["a", "a=a.npy", "a=1"], "'a' is given twice"),
        (["a", "a=a.npy", "--out", "a.npy"], "would replace the input"),
        (["a", "a=a.npy", "--out", "b.png"], "an image takes uint8 or bool, not float32"),
        (["a[None]", "a=a.npy", "--out", "b.csv"], "cannot hold the shape (1, 3, 4)"),
        (["a", "a=a.npy", "--out", "b.npy", "--explain"], "nothing was computed"),
        (["zeros((2**30, 0))", "--json"], "ask for it as .npy"),
        (["a +", "a=a.npy"], "column 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_command_line_refuses(cli, tmp_path, arguments, cause):
    (tmp_path / "a.npy").write_bytes(npy(A))
    (tmp_path / "short.npy").write_bytes(npy(A)[:-1])
    assert cause in cli("eval", *arguments, status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npy", "short.npy"]


def test_http(server):
    def post(**fields):
        return server.request("POST", "/v1/ops/eval", form(fields), {"Content-Type": FORM_TYPE})

    status, answer = post(expression="sum(a * k, 1) + threads[:3]", a=npy(A), k=2, threads=npy(B))
    assert (status, answer["value"]) == (200, ((A * 2).sum(1) + B[:3]).tolist())
    assert "kernel 1" in post(expression="a + 1", a=npy(A), explain="true")[1]["explanation"]
    assert post(expression="a +", a=npy(A))[0] == 400
    assert post(expression="a", a="/etc/hostname")[0] == 415
    assert post(expression="ones(2**39)")[0] == 413
    assert "needs its input 'expression'" in post(a=npy(A))[1]["error"]

    connection = server.connect()
    headers = {"Content-Type": FORM_TYPE, "Accept": "application/x-npy"}
    connection.request("POST", "/v1/ops/eval", form({"expression": "a / 0", "a": npy(A)}), headers)
    with connection.getresponse() as response, np.errstate(all="ignore"):
        assert response.headers["Content-Type"] == "application/x-npy"
        assert_same(np.load(io.BytesIO(response.read())), A / 0)
    connection.close()
