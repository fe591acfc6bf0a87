"""onnx_seeds.py FOLDER: writes the models that the ONNX fuzzer starts from."""

import sys
from pathlib import Path

import numpy as np
import onnx_graphs as graphs
from onnx import TensorProto
from onnx_graphs import Net, save

HALVED = {"kernel_shape": [2, 2], "strides": [2, 2]}
SCALE, ZERO = np.float32(0.5), np.uint8(3)
SQUARE = np.float32([[1, 2], [4, 3]])

# From a map of 4 channels to another.
LAYERS = [
    lambda net, x: net.conv(x, 4, 4, 3, 2, group=4),
    lambda net, x: net.Conv(x, net.weights(4, 2, 2, 2), group=2, auto_pad="SAME_UPPER"),
    lambda net, x: net.batch_norm(x, 4),
    lambda net, x: net.Sub(net.Div(net.LeakyRelu(x, alpha=0.2), 3.0), net.Mish(x)),
    lambda net, x: net.Mul(net.Tanh(net.Softplus(x)), x),
    lambda net, x: net.HardSwish(net.Mul(x, net.HardSigmoid(x, alpha=1 / 6))),
    lambda net, x: net.MaxPool(net.Pad(x, [0, 0, 0, 0, 0, 0, 1, 1], mode="edge"), **HALVED),
    lambda net, x: net.AveragePool(x, ceil_mode=1, count_include_pad=1, pads=[1] * 4, **HALVED),
    lambda net, x: net.Resize(x, "", "", [1, 4, 8, 8]),
    lambda net, x: net.Upsample(x, [1.0, 1.0, 2.0, 2.0], mode="nearest"),
    lambda net, x: net.ReduceMean(x, axes=[2, 3]),
    lambda net, x: net.conv(net.SpaceToDepth(x, blocksize=2), 16, 4),
    lambda net, x: net.Gather(net.Identity(x), [3, 1, 2, 2], axis=1),
    lambda net, x: net.Slice(net.Tile(x, [1, 2, 1, 1]), [1], [5], [1]),
    lambda net, x: net.Unsqueeze(net.Squeeze(net.Expand(x, [1, 4, 4, 4]), [0]), [0]),
    lambda net, x: net.DequantizeLinear(net.QuantizeLinear(x, SCALE, ZERO), SCALE, ZERO),
    lambda net, x: net.ConvInteger(net.DynamicQuantizeLinear(x), np.ones((4, 4, 1, 1), np.int8)),
    lambda net, x: net.conv(graphs.attention(net, net.conv(x, 4, 16), "transformer"), 16, 4),
]

# Four numbers that have to be worked out.
CONSTANTS = [
    lambda net: net.Range(0.0, 4.0, 1.0),
    lambda net: net.Where(net.Not(net.Less(SQUARE, 2.0)), net.Sqrt(SQUARE), net.Log(SQUARE)),
    lambda net: net.Xor(net.And(net.Equal(SQUARE, 2.0), True), net.Greater(SQUARE, 1.0)),
    lambda net: net.CastLike(net.Mod([5, 6, 7, 8], 3), net.Constant(value_float=1.0)),
    lambda net: net.Floor(net.Neg(net.ConstantOfShape(net.Shape(SQUARE)))),
    lambda net: net.Concat(net.ReduceMax(SQUARE, axes=[0]), net.ArgMax(SQUARE), axis=0),
    lambda net: net.GatherElements(*net.TopK(net.LogSoftmax(SQUARE), [2], outputs=2)),
    lambda net: net.DequantizeLinear(net.QuantizeLinear(SQUARE, [0.5, 2.0]), [0.5, 2.0]),
]


def around(step, **metadata):
    """A classifier so small that most mutations fall on `step`."""
    net = Net((1, 1, "height", "width") if metadata else (1, 1, 4, 4))
    x = net.conv(step(net, net.conv("image", 1, 4)), 4, 2)
    return net.model(net.Flatten(net.GlobalAveragePool(x)), **metadata)


def models():
    yield from (graphs.anchored(), graphs.anchored(version=3), graphs.yolov8(), graphs.yolov10())
    yield from (graphs.yolox(), graphs.yolox(decode=True), graphs.channels_last())
    yield from (graphs.vgg(), graphs.in_half(graphs.vgg()), graphs.rectified_late())
    yield from map(around, LAYERS)
    for make in CONSTANTS:
        yield around(lambda net, x, make=make: net.Add(x, net.Reshape(make(net), [4, 1, 1])))
    yield around(
        lambda net, x: net.Cast(x, to=TensorProto.FLOAT),
        imgsz="[4, 6]",
        task="classify",
        names="{0: 'caf\\xe9', 1: \"\\ud83d\\udc15\"}",
    )


if __name__ == "__main__":
    for number, model in enumerate(models()):
        save(model, Path(sys.argv[1]), f"seed{number}")
