"""The imported float network against outside implementations, on the same input tensor."""

import ctypes
import re
import subprocess

import cv2
import numpy as np
import pytest
from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build, report
from serving import BIN_DIR

DARKNET_LIBRARY = "/usr/lib/darknet/libdarknet.so"


def run_float(model, image):
    """The input tensor, and all head outputs in one flat array."""
    dump = subprocess.run(
        [BIN_DIR.parent / "tests/bin/dump_float", model, image], capture_output=True, check=True
    )
    values = np.frombuffer(dump.stdout, np.float32)
    size = report("inspect", model)["input"]
    count = 3 * size["height"] * size["width"]
    return values[:count].reshape(1, 3, size["height"], size["width"]).copy(), values[count:]


def write_seeded_weights(cfg, path, header):
    """Noise with batch norm statistics far from neutral, so that a wrong fold shows."""
    random = np.random.default_rng(1)
    shapes = report("inspect", build(cfg, path.with_suffix(".yolo"), "--random-weights"))["layers"]
    sections = re.findall(r"\[convolutional\][^[]*", cfg.read_text())
    with path.open("wb") as file:
        np.int32(header).tofile(file)
        for layer, section in zip([s for s in shapes if s["macs"]], sections, strict=True):
            channels, weights = layer["channels"], layer["weights"]
            parts = [random.normal(0, 0.2, channels)]
            if "batch_normalize=1" in section:
                parts += [random.uniform(0.5, 1.5, channels), random.normal(0, 0.3, channels)]
                parts += [random.uniform(0.5, 2, channels)]
            parts += [random.normal(0, np.sqrt(2 * channels / weights), weights)]
            np.float32(np.concatenate(parts)).tofile(file)


def run_darknet(cfg, weights, tensor, count):
    library = ctypes.CDLL(DARKNET_LIBRARY)
    library.load_network.restype = ctypes.c_void_p
    library.network_predict.restype = ctypes.POINTER(ctypes.c_float)
    network = ctypes.c_void_p(library.load_network(bytes(cfg), bytes(weights), 0))
    library.set_batch_network(network, 1)
    output = library.network_predict(network, tensor.ctypes.data_as(ctypes.c_void_p))
    return np.ctypeslib.as_array(output, (count,)).copy()


@pytest.mark.skipif(not YOLOV3_TINY_CFG.exists(), reason="Debian's darknet is not installed")
@pytest.mark.parametrize("header", [(0, 1, 0, 9), (0, 2, 0, 9, 0)], ids=["16 bytes", "20 bytes"])
def test_yolov3_tiny_agrees_with_darknet(tmp_path, header):
    weights = tmp_path / "tiny.weights"
    write_seeded_weights(YOLOV3_TINY_CFG, weights, header)
    model = build(YOLOV3_TINY_CFG, tmp_path / "tiny.yolo", "--weights", weights)
    tensor, ours = run_float(model, DARKNET_DIR / "data/dog.jpg")

    # Darknet returns its last layer, so the cfg is cut short before each head in turn.
    text = YOLOV3_TINY_CFG.read_text()
    theirs = []
    for head, side in zip(re.finditer(r"\[yolo\]", text), (13, 26), strict=True):
        (tmp_path / "cut.cfg").write_text(text[: head.start()])
        theirs.append(run_darknet(tmp_path / "cut.cfg", weights, tensor, 255 * side * side))
    expected = np.concatenate(theirs)
    print(f"largest difference {abs(ours - expected).max():.2g}, spread {expected.std():.2g}")
    assert expected.std() > 0.5
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-3)


def with_variances_raised(model, cfg, weights, by):
    """The bytes of `weights`, with `by` added to each batch norm variance."""
    numbers = np.fromfile(weights, np.float32)
    at = 5
    layers = [layer for layer in report("inspect", model)["layers"] if layer["macs"]]
    sections = re.findall(r"\[convolutional\][^[]*", cfg.read_text())
    for layer, section in zip(layers, sections, strict=True):
        channels = layer["channels"]
        if "batch_normalize=1" in section:
            numbers[at + 3 * channels : at + 4 * channels] += by
            at += 3 * channels
        at += channels + layer["weights"]
    return numbers.view(np.uint8)


@pytest.mark.parametrize("name", ["yolo-fastest-1.1", "yolo-fastest-1.1-xl"])
def test_yolo_fastest_agrees_with_opencv(tmp_path, data_dir, name):
    cfg = data_dir / f"models/darknet/{name}.cfg"
    model = build(cfg, tmp_path / "fastest.yolo")
    tensor, ours = run_float(model, min((data_dir / "coco/val2017").iterdir()))

    # OpenCV adds 1e-6 to a variance, where Darknet trains with 1e-5.
    weights = with_variances_raised(model, cfg, cfg.with_suffix(".weights"), 9e-6)
    network = cv2.dnn.readNetFromDarknet(np.fromfile(cfg, np.uint8), weights)
    network.setInput(tensor)
    expected = np.concatenate([head.ravel() for head in network.forward(["conv_120", "conv_129"])])
    print(f"largest difference {abs(ours - expected).max():.2g}, spread {expected.std():.2g}")
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-3)
