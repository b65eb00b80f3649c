"""The Open Inference Protocol, through Triton's own client."""

import base64
import json

import numpy as np
import pytest
import tritonclient.http as triton
from numpy.testing import assert_array_equal
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

import inspan
from support.images import speckles
from support.program import SAMPLES
from support.structures import CYTOCHROMES


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as connected:
        yield connected


def tensor(name, value, binary=True):
    array = value if isinstance(value, np.ndarray) else np.array(value, object, ndmin=1)
    made = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return made.set_data_from_numpy(array, binary_data=binary)


def test_health_and_metadata(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("hough", "1")
    assert not client.is_model_ready("hough", "2")
    assert not client.is_model_ready("huff")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    for model in client.get_model_repository_index():
        assert client.get_model_metadata(model["name"])["versions"] == ["1"]
    assert client.get_model_metadata("hough")["outputs"][0] == {
        "name": "lines",
        "datatype": "FP64",
        "shape": [-1, 3],
    }


@pytest.mark.parametrize(
    ("prefix", "of_tensor", "of_request"),
    [
        ("", {}, {}),
        ("data:image/png;base64,", {}, {"content_type": "np"}),
        ("", {"content_type": "base64"}, {}),
        ("", {}, {"content_type": "base64"}),
    ],
)
def test_a_file_in_base64(server, prefix, of_tensor, of_request):
    photo = SAMPLES / "sudoku.png"
    data = [prefix + base64.b64encode(photo.read_bytes()).decode()]
    image = {"name": "image", "datatype": "BYTES", "shape": [1], "data": data}
    body = {"inputs": [image | {"parameters": of_tensor}], "parameters": of_request}
    answer = server.request("POST", "/v2/models/hough/infer", json.dumps(body))[1]
    assert answer["outputs"][0]["data"] == inspan.hough(photo).lines.ravel().tolist()


@pytest.mark.parametrize("binary", [True, False])
def test_an_image_as_a_tensor(client, binary):
    image = speckles(113, 176)
    expected = inspan.hough(image, threshold=20, merge=False, picture=True)
    outputs = [triton.InferRequestedOutput(name, binary) for name in ("lines", "picture", "edges")]
    inputs = [tensor("image", image, binary), tensor("threshold", np.int32([20]), binary)]
    result = client.infer(
        "hough",
        inputs,
        outputs=outputs,
        request_id='"7"',
        parameters={"merge": False},
        priority=2,
        timeout=10**8,
    )
    assert result.get_response()["id"] == '"7"'
    assert_array_equal(result.as_numpy("lines"), expected.lines, strict=True)
    assert_array_equal(result.as_numpy("picture"), expected.picture, strict=True)
    assert result.as_numpy("edges")[0] in (b"none", "none")
    assert result.as_numpy("edge_pixels") is None


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_files_as_bytes(client, compression):
    photo = SAMPLES / "messi5.jpg"
    result = client.infer(
        "detect", [tensor("image", photo.read_bytes())], request_compression_algorithm=compression
    )
    assert_array_equal(result.as_numpy("boxes"), inspan.detect(photo).boxes, strict=True)


def test_several_files_and_records(client):
    files = sorted(CYTOCHROMES.glob("*.gz"))
    index = client.infer("index", [tensor("structures", [file.read_bytes() for file in files])])
    assert index.as_numpy("entries").tolist() == [len(files)]
    found = client.infer(
        "search", [tensor("query", files[3].read_bytes()), tensor("index", index.as_numpy("index"))]
    )
    assert json.loads(found.as_numpy("hits")[0])["name"] == "3"


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("dtype", "? u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split())
def test_every_datatype(client, dtype, binary):
    values = np.array([[0, 1, 100], [-3, 2, 1]]).clip(0 if "u" in dtype else -9).astype(dtype)
    result = client.infer(
        "eval", [tensor("expression", "a.T", binary), tensor("a", values, binary)]
    )
    assert_array_equal(result.as_numpy("value"), values.T)


def test_numbers_that_are_not_finite_pass_as_json(client):
    values = np.array([np.nan, np.inf, -np.inf, 1])
    given = [tensor("expression", "-a", False), tensor("a", values, False)]
    wanted = [triton.InferRequestedOutput("value", binary_data=False)]
    assert_array_equal(client.infer("eval", given, outputs=wanted).as_numpy("value"), -values)


def test_errors_are_the_clients_exceptions(client):
    with pytest.raises(InferenceServerException, match="angles must be"):
        client.infer("hough", [tensor("image", speckles(9, 9))], parameters={"angles": -1})
    with pytest.raises(InferenceServerException, match="no output 'boxes'"):
        client.infer("hough", [], outputs=[triton.InferRequestedOutput("boxes")])


def inputs(**changes):
    return {
        "inputs": [
            {"name": "image", "shape": [1, 2], "datatype": "UINT8", "data": [0, 1]} | changes
        ]
    }


@pytest.mark.parametrize(
    ("body", "rest", "status", "cause"),
    [
        (inputs(shape=[-1, 2]), b"", 400, "none negative"),
        (inputs(shape=[2**40, 2**40]), b"", 413, "too many elements"),
        (inputs(shape=[3]), b"", 400, "does not fit"),
        (inputs(data=[0, 256]), b"", 400, "not of its datatype"),
        (inputs(datatype="BF16"), b"", 400, "not supported"),
        (inputs(parameters={"binary_data_size": 9}), b"ab", 400, "not within the body"),
        (inputs(parameters={"binary_data_size": 2}), b"abc", 400, "belong to no input"),
        (inputs(datatype="BYTES", parameters={"binary_data_size": 4}), b"\xff" * 4, 400, "not fit"),
        ({"inputs": 7}, b"", 400, "type array"),
        ({"id": json.loads("[" * 99 + "]" * 99)}, b"", 413, "nested"),
    ],
)
def test_a_bad_request_names_its_cause(server, body, rest, status, cause):
    head = json.dumps(body).encode()
    headers = {"Inference-Header-Content-Length": len(head)}
    answered, answer = server.request("POST", "/v2/models/hough/infer", head + rest, headers)
    assert (answered, cause in answer["error"]) == (status, True), answer
