"""Small networks with known answers, and the real models where a checkout has them."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.program import ROOT

YUNET = ROOT.parent / "shared/data/models/face_detection_yunet_2023mar.onnx"
PP_OCR = ROOT / "build/models"
SQUARE = 32  # Pixels, of what red_finder finds.


def real_models(monkeypatch, folder, file):
    if not (folder / file).exists():
        pytest.skip(f"there is no {file}")
    monkeypatch.setenv("INSPAN_MODEL_DIR", str(folder))


def _saved(nodes, constants, shape, outputs, metadata=None, element=TensorProto.FLOAT):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("images", element, shape)],
        [helper.make_tensor_value_info(name, element, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.helper.set_model_props(model, metadata or {})
    return model.SerializeToString()


def constant(output, shape=(1, 3, 64, 64), **metadata):
    """Gives this, whatever the image."""
    element = helper.np_dtype_to_tensor_dtype(output.dtype)
    nodes = [helper.make_node("Identity", ["answer"], ["output0"])]
    return _saved(nodes, {"answer": output}, shape, ["output0"], metadata, element)


def colour_finder(side=320):
    """A YOLOv8 whose classes red, green and blue are cells of 32 pixels in that colour."""
    cells = side // SQUARE
    centres = (np.indices((cells, cells))[::-1].reshape(2, -1) + 0.5) * SQUARE
    boxes = np.float32([*centres, *np.full((2, cells**2), SQUARE)])[None]
    nodes = [
        helper.make_node(
            "AveragePool", ["images"], ["means"], kernel_shape=[SQUARE] * 2, strides=[SQUARE] * 2
        ),
        helper.make_node("Conv", ["means", "purity"], ["pure"]),
        helper.make_node("Relu", ["pure"], ["scores"]),
        helper.make_node("Reshape", ["scores", "flat"], ["classes"]),
        helper.make_node("Concat", ["boxes", "classes"], ["output0"], axis=1),
    ]
    purity = np.float32(2 * np.eye(3) - 1)[..., None, None]
    constants = {"purity": purity, "flat": np.int64([1, 3, -1]), "boxes": boxes}
    names = {"names": "{0: 'red', 1: 'green', 2: 'blue'}"}
    return _saved(nodes, constants, (1, 3, side, side), ["output0"], names)


def red_finder():
    """In YuNet's form, at its fixed size. A face is 32 pixels around each cell that is red."""
    nodes, constants, outputs = [], {}, []
    for stride in 8, 16, 32:
        pool = {"kernel_shape": [stride] * 2, "strides": [stride] * 2}
        nodes.append(helper.make_node("AveragePool", ["images"], [f"means{stride}"], **pool))
        redness = np.float32([[-1, -1, 1]]) / 255 * (stride == 8)
        size = np.log(SQUARE / stride)
        for part, weights, bias in [
            ("cls", redness, [0]),
            ("obj", np.abs(redness) * [0, 0, 1], [0]),
            ("bbox", np.zeros((4, 3)), [0.5, 0.5, size, size]),
        ]:
            name = f"{part}_{stride}"
            constants[f"{name}w"] = np.float32(weights)[..., None, None]
            constants |= {f"{name}b": np.float32(bias), f"{name}s": np.int64([1, -1, len(bias)])}
            nodes += [
                helper.make_node("Conv", [f"means{stride}", f"{name}w", f"{name}b"], [f"{name}c"]),
                helper.make_node("Transpose", [f"{name}c"], [f"{name}t"], perm=[0, 2, 3, 1]),
                helper.make_node("Reshape", [f"{name}t", f"{name}s"], [name]),
            ]
            outputs.append(name)
    return _saved(nodes, constants, (1, 3, 640, 640), outputs)


def install_red_finder(monkeypatch, folder):
    """As the model face."""
    folder.mkdir(exist_ok=True)
    (folder / YUNET.name).write_bytes(red_finder())
    monkeypatch.setenv("INSPAN_MODEL_DIR", str(folder))
