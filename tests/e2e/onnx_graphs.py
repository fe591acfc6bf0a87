"""Small ONNX models of each family, with seeded weights."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, HEIGHT = 96, 64
STRIDES = (8, 16, 32)
ANCHORS = np.float32([[[10, 13], [33, 23]], [[30, 61], [62, 45]], [[116, 90], [373, 326]]])


class Net:
    """Grows a graph: `net.Add(x, 1.0)` adds a node and returns the name of its output."""

    def __init__(self, dims=(1, 3, HEIGHT, WIDTH), opset=17, seed=1, kind=TensorProto.FLOAT):
        self.random = np.random.default_rng(seed)
        self.opset = opset
        self.input = helper.make_tensor_value_info("image", kind, dims)
        self.nodes = []
        self.constants = []

    def constant(self, values):
        if isinstance(values, str):
            return values
        values = np.asarray(values)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, name=None, **attributes):
            name = name or f"{operator}{len(self.nodes)}"
            made = [f"{name}:{i}" for i in range(outputs)]
            inputs = [self.constant(value) for value in inputs]
            self.nodes.append(helper.make_node(operator, inputs, made, name, **attributes))
            return made[0] if outputs == 1 else made

        return add

    def weights(self, *dims):
        """On a grid of 8 bits, so that a quantiser loses nothing."""
        codes = self.random.integers(-127, 128, dims)
        codes.flat[0] = 127
        return codes * np.sqrt(2 / np.prod(dims[1:])) / 73

    def conv(self, x, inputs, outputs, size=1, stride=1, group=1, bias=0.0, **attributes):
        weights = self.weights(outputs, inputs // group, size, size)
        attributes = {"pads": [size // 2] * 4, "strides": [stride] * 2, **attributes}
        biases = self.random.normal(bias, 0.3, outputs)
        return self.Conv(x, weights, biases, group=group, **attributes)

    def batch_norm(self, x, channels):
        scales = self.random.uniform(0.5, 1.5, channels) * self.random.choice([1, 1, -1], channels)
        shifts, means = self.random.normal(0, 0.3, (2, channels))
        return self.BatchNormalization(
            x, scales, shifts, means, self.random.uniform(0.5, 2, channels)
        )

    def dense(self, x, inputs, outputs):
        return self.Gemm(
            x, self.weights(outputs, inputs), self.random.normal(0, 0.3, outputs), transB=1
        )

    def silu(self, x):
        return self.Mul(x, self.Sigmoid(x))

    def model(self, output, **metadata):
        result = onnx.ValueInfoProto(name=output)
        graph = helper.make_graph(self.nodes, "net", [self.input], [result], self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        helper.set_model_props(model, metadata)
        return model


def save(model, folder, name="net", **options):
    onnx.save(model, folder / f"{name}.onnx", **options)
    return folder / f"{name}.onnx"


def attention(net, x, style):
    """Two heads over 16 channels at stride 16, in Ultralytics' style or a transformer's."""
    mixed = net.Reshape(net.conv(x, 16, 32), [1, 2, 16, -1])
    queries, keys, values = net.Split(mixed, [4, 4, 8], axis=2, outputs=3)

    def swapped(tensor):
        return net.Transpose(tensor, perm=[0, 1, 3, 2])

    if style == "ultralytics":
        scores = net.Softmax(net.Mul(net.MatMul(swapped(queries), keys), 0.5), axis=-1)
        attended = net.MatMul(values, swapped(scores))
    else:
        scores = net.Softmax(net.MatMul(net.Div(swapped(queries), 2.0), keys), axis=3)
        attended = swapped(net.MatMul(scores, swapped(values)))
    positions = net.conv(net.Reshape(values, net.Shape(x)), 16, 16, 3, group=16)
    return net.Add(x, net.Add(net.Reshape(attended, net.Shape(x)), positions))


def features(net, focus=False, attention_style=None):
    """Maps of 16 channels at STRIDES."""
    if focus:
        phases = [[0, 0], [1, 0], [0, 1], [1, 1]]
        parts = [net.Slice("image", start, [2**63 - 1] * 2, [2, 3], [2, 2]) for start in phases]
        x = net.Mul(net.conv(net.Concat(*parts, axis=1), 12, 8, 3), 1 / 128)
    else:
        x = net.conv("image", 3, 8, 6, 2, pads=[2] * 4)
    x = net.silu(net.conv(net.silu(x), 8, 8, 3, 2))
    kept, changed = net.Split(x, [4, 4], axis=1, outputs=2)
    x = net.Concat(kept, changed, net.Add(changed, net.silu(net.conv(changed, 4, 4, 3))), axis=1)
    fine = net.silu(net.batch_norm(net.conv(x, 12, 16, 3, 2), 16))
    middle = net.silu(net.conv(fine, 16, 16, 3, 2))
    if attention_style:
        middle = attention(net, middle, attention_style)
    coarse = net.MaxPool(net.conv(middle, 16, 16, 3, 2), kernel_shape=[3, 3], pads=[1] * 4)
    rounding = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    doubled = net.Resize(middle, "", [1.0, 1.0, 2.0, 2.0], **rounding)
    return net.silu(net.conv(net.Concat(doubled, fine, axis=1), 32, 16)), middle, coarse


def cells(stride):
    """[row][column][x, y]"""
    return np.float32(np.stack(np.meshgrid(range(WIDTH // stride), range(HEIGHT // stride)), -1))


def all_cells():
    """[cell][x, y] over all strides, and [cell][stride]."""
    grids = [cells(stride).reshape(-1, 2) for stride in STRIDES]
    strides = np.repeat(np.float32(STRIDES), [len(grid) for grid in grids])
    return np.concatenate(grids), strides[:, None]


def anchored(classes=3, version=5):
    """YOLOv5's head, or YOLOv3's."""
    net = Net()
    rows = []
    for x, stride, anchors in zip(features(net), STRIDES, ANCHORS, strict=True):
        x = net.conv(x, 16, 2 * (5 + classes))
        x = net.Reshape(x, [1, 2, 5 + classes, HEIGHT // stride, WIDTH // stride])
        x = net.Transpose(x, perm=[0, 1, 3, 4, 2])
        centre, size, scores = net.Split(net.Sigmoid(x), [2, 2, 1 + classes], axis=4, outputs=3)
        if version == 5:
            centre, size = net.Sub(net.Mul(centre, 2.0), 0.5), net.Pow(net.Mul(size, 2.0), 2.0)
        else:
            size = net.Exp(net.Slice(x, [2], [4], [4]))
        centre = net.Mul(net.Add(centre, cells(stride)), float(stride))
        size = net.Mul(size, anchors.reshape(1, 2, 1, 1, 2))
        rows.append(net.Reshape(net.Concat(centre, size, scores, axis=4), [1, -1, 5 + classes]))
    return net.model(net.Concat(*rows, axis=1))


def yolox(classes=3, decode=False):
    net = Net()
    maps = []
    for x in features(net, focus=True):
        scores = net.Sigmoid(net.conv(x, 16, classes))
        parts = net.conv(x, 16, 4), net.Sigmoid(net.conv(x, 16, 1)), scores
        maps.append(net.Reshape(net.Concat(*parts, axis=1), [1, 5 + classes, -1]))
    rows = net.Transpose(net.Concat(*maps, axis=2), perm=[0, 2, 1])
    if decode:
        grid, strides = all_cells()
        centre, size, scores = net.Split(rows, [2, 2, 1 + classes], axis=2, outputs=3)
        centre, size = net.Mul(net.Add(centre, grid), strides), net.Mul(net.Exp(size), strides)
        rows = net.Concat(centre, size, scores, axis=2)
    return net.model(rows)


def _corners_and_scores(net, classes, attention_style, cell_centre=0.5):
    maps = [
        net.Reshape(net.Concat(net.conv(x, 16, 64), net.conv(x, 16, classes), axis=1), [0, 0, -1])
        for x in features(net, attention_style=attention_style)
    ]
    bins, logits = net.Split(net.Concat(*maps, axis=2), [64, classes], axis=1, outputs=2)
    bins = net.Softmax(net.Transpose(net.Reshape(bins, [1, 4, 16, -1]), perm=[0, 2, 1, 3]), axis=1)
    distances = net.Reshape(net.Conv(bins, np.arange(16.0).reshape(1, 16, 1, 1)), [1, 4, -1])
    before, after = net.Split(distances, [2, 2], axis=1, outputs=2)
    grid, strides = all_cells()
    first = net.Mul(net.Sub(grid.T + cell_centre, before), strides.T)
    last = net.Mul(net.Add(grid.T + cell_centre, after), strides.T)
    return first, last, net.Sigmoid(logits)


def yolov8(
    classes=3, attention_style=None, dims=(1, 3, HEIGHT, WIDTH), cell_centre=0.5, **metadata
):
    net = Net(dims)
    first, last, scores = _corners_and_scores(net, classes, attention_style, cell_centre)
    centre = net.Div(net.Add(first, last), 2.0)
    return net.model(net.Concat(centre, net.Sub(last, first), scores, axis=1), **metadata)


def yolov10(classes=3, kept=100):
    net = Net()
    first, last, scores = _corners_and_scores(net, classes, "ultralytics")
    boxes = net.Transpose(net.Concat(first, last, axis=1), perm=[0, 2, 1])
    scores = net.Flatten(net.Transpose(scores, perm=[0, 2, 1]))
    scores, places = (net.Unsqueeze(x, [2]) for x in net.TopK(scores, [kept], outputs=2))
    boxes = net.GatherElements(boxes, net.Tile(net.Div(places, classes), [1, 1, 4]), axis=1)
    class_ids = net.Cast(net.Mod(places, classes), to=TensorProto.FLOAT)
    return net.model(net.Concat(boxes, scores, class_ids, axis=2))


def lenet5(opset=9, **metadata):
    net = Net((1, 1, 32, 32), opset)
    x = "image"
    for inputs, outputs in ((1, 6), (6, 16)):
        x = net.Tanh(net.conv(x, inputs, outputs, 5, pads=[0] * 4))
        x = net.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])
    x = net.Flatten(net.Tanh(net.conv(x, 16, 24, 5, pads=[0] * 4)))
    return net.model(net.Softmax(net.dense(net.Tanh(net.dense(x, 24, 16)), 16, 10)), **metadata)


def vgg(average=True):
    """With a global average and one dense layer, or with three dense layers."""
    net = Net(("batch", 3, 16, 24))
    x = "image"
    for inputs in (3, 8):
        x = net.Relu(net.batch_norm(net.conv(x, inputs, 8, 3), 8))
        x = net.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    if average:
        return net.model(net.dense(net.Flatten(net.AveragePool(x, kernel_shape=[4, 6])), 8, 10))
    x = net.Dropout(net.Relu(net.dense(net.Flatten(x), 8 * 4 * 6, 32)))
    return net.model(net.LogSoftmax(net.dense(net.Relu(net.dense(x, 32, 32)), 32, 10)))


def channels_last():
    """As a Keras model is converted: bytes, its own scaling, and a flattening pixel by pixel."""
    net = Net((1, 12, 10, 3), kind=TensorProto.UINT8)
    x = net.Sub(net.Div(net.Cast("image", to=TensorProto.FLOAT), 127.5), 1.0)
    x = net.Pad(net.Transpose(x, perm=[0, 3, 1, 2]), [0, 0, 0, 0, 0, 0, 1, 1])
    x = net.Clip(net.conv(x, 3, 4, 3, 2, pads=[0] * 4), 0.0, 6.0)
    x = net.Reshape(net.Transpose(x, perm=[0, 2, 3, 1]), [-1, 120])
    return net.model(net.Add(net.MatMul(x, net.weights(7, 120).T), net.random.normal(0, 1, 7)))


def rectified_late():
    """With a ReLU after each kind of node that a quantiser can merge it into."""
    net = Net((1, 3, 16, 16))
    x = net.Relu(net.MaxPool(net.conv("image", 3, 8, 3), kernel_shape=[2, 2], strides=[2, 2]))
    x = net.Relu(net.Concat(net.conv(x, 8, 4), net.conv(x, 8, 4, 3), axis=1))
    x = net.Relu(net.Add(x, net.conv(net.Relu(net.conv(x, 8, 8)), 8, 8)))
    return net.model(net.dense(net.Flatten(x), 512, 10))


def in_half(model):
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT:
            halves = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halves, tensor.name))
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.FLOAT16
    return model
