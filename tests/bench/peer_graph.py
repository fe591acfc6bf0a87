"""A .yolo model's layers as an ONNX graph for the peers, with seeded noise for weights.

An int8 graph has signed weights with a scale per channel. It takes bytes in the order of a decoded
image, as our engine does. A float graph takes planes of floats, and so is spared their conversion.
"""

import enum

import numpy as np
from onnx import TensorProto, helper, numpy_helper

ACTIVATION_STEP = np.float32(1 / 32)
PIXEL_STEP = np.float32(1 / 255)


class Form(enum.Enum):
    """Where the quantisers stand."""

    FLOAT = enum.auto()
    # After every operator, as ONNX Runtime's quantiser puts them.
    EVERY_OPERATOR = enum.auto()
    # After activations, as NNCF puts them for OpenVINO: in its "mixed" preset, with zero points,
    UNSIGNED = enum.auto()
    # and in its "performance" preset, without.
    SIGNED = enum.auto()


class Graph:
    def __init__(self, form):
        self.form, self.nodes, self.constants = form, [], []
        self.random = np.random.default_rng(1)

    def add(self, operator, *inputs, **attributes):
        """An input is the name of a tensor, or a constant. Returns the name of the output."""
        name = f"n{len(self.nodes)}"
        names = [x if isinstance(x, str) else f"{name}_{i}" for i, x in enumerate(inputs)]
        for value, its_name in zip(inputs, names, strict=True):
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), its_name))
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def quantise(self, x, never_negative=False):
        if self.form is Form.FLOAT:
            return x
        zero = np.int8(0) if self.form is Form.SIGNED else np.uint8(64)
        grid = (ACTIVATION_STEP, np.uint8(0) if never_negative else zero)
        return self.add("DequantizeLinear", self.add("QuantizeLinear", x, *grid), *grid)

    def between_operators(self, x, never_negative=False):
        return self.quantise(x, never_negative) if self.form is Form.EVERY_OPERATOR else x

    def weights_and_biases(self, *shape):
        weights = self.random.integers(-127, 128, shape, np.int8)
        biases = self.random.integers(-1000, 1000, shape[0], np.int32)
        # With a variance of 2 over the number of terms, activations neither fade nor explode.
        step = np.sqrt(6 / np.prod(shape[1:])) / 127
        steps = np.float32(step * self.random.uniform(0.9, 1.1, shape[0]))
        if self.form is Form.FLOAT:
            return weights * np.float32(step), np.float32(biases * steps * ACTIVATION_STEP)
        weights = self.add("DequantizeLinear", weights, steps, np.zeros(shape[0], np.int8), axis=0)
        if self.form is Form.EVERY_OPERATOR:
            return weights, self.add("DequantizeLinear", biases, steps * ACTIVATION_STEP, axis=0)
        return weights, np.float32(biases * steps * ACTIVATION_STEP)

    def activate(self, name, x):
        match name:
            case "linear":
                return x
            case "relu":
                return self.add("Relu", x)
            case "leaky":
                return self.add("LeakyRelu", self.between_operators(x), alpha=0.1)
            case "silu":
                x = self.between_operators(x)
                return self.add("Mul", x, self.between_operators(self.add("Sigmoid", x)))
        raise ValueError(f"the peers' graph has no activation {name}")

    def attention(self, layer, inputs):
        def step(operator, *operands, **attributes):
            return self.between_operators(self.add(operator, *operands, **attributes))

        height, width = layer["height"], layer["width"]
        heads = np.int64([1, layer["groups"], -1, height * width])
        queries, keys, values = (step("Reshape", x, heads) for x in inputs)
        scores = step("MatMul", step("Transpose", queries, perm=[0, 1, 3, 2]), keys)
        shares = step("Transpose", step("Softmax", scores), perm=[0, 1, 3, 2])
        return self.add("Reshape", step("MatMul", values, shares), np.int64([1, -1, height, width]))

    def compute(self, layer, inputs, window):
        """A layer that makes new values, before its activation. None if it only moves values."""
        channels, size = layer["channels"], layer["size"]
        terms = layer["weights"] // channels
        match layer["kind"]:
            case "conv" | "depthwise" | "conv+pool":
                filters = self.weights_and_biases(channels, terms // size**2, size, size)
                return self.add("Conv", *inputs, *filters, group=layer["groups"], **window)
            case "dense":
                row = self.between_operators(self.add("Flatten", *inputs))
                return self.add("Gemm", row, *self.weights_and_biases(channels, terms), transB=1)
            case "add":
                return self.add("Add", *inputs)
            case "average":
                return self.add("GlobalAveragePool", *inputs)
            case "attention":
                return self.attention(layer, inputs)
        return None

    def move(self, layer, inputs, window):
        match layer["kind"]:
            case "maxpool":
                return self.add("MaxPool", *inputs, **window)
            case "concat":
                return self.add("Concat", *inputs, axis=1)
            case "slice":
                return self.add("Slice", *inputs, *np.int64([[0], [layer["channels"]], [1]]))
            case "upsample":
                scales = np.float32([1, 1, layer["stride"], layer["stride"]])
                nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
                return self.add("Resize", *inputs, "", scales, **nearest)
            case "space2depth" | "reorg":
                return self.add("SpaceToDepth", *inputs, blocksize=2)
        raise ValueError(f"the peers' graph has no layer {layer['kind']}")

    def layer(self, layer, inputs, may_stay_float):
        window = {"kernel_shape": [layer["size"]] * 2, "strides": [layer["stride"]] * 2}
        window["pads"] = np.repeat(layer["padding"], 2).tolist()
        x = self.compute(layer, inputs, window)
        if x is None:
            # OpenVINO carries a quantiser through the other moves, but not through these.
            anew = layer["kind"] in ("space2depth", "reorg")
            moved = self.move(layer, inputs, window)
            return self.quantise(moved) if anew else self.between_operators(moved)
        x, never_negative = self.activate(layer["activation"], x), layer["activation"] == "relu"
        x = (self.between_operators if may_stay_float else self.quantise)(x, never_negative)
        if layer["kind"] == "conv+pool":
            x = self.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
            x = self.between_operators(x, never_negative)
        return x


def peer_model(about, form):
    """`about` is what `yolo-model inspect --json` prints. Returns the file and an input for it."""
    layers, graph = about["layers"], Graph(form)
    shape = [1, *(layers[0][key] for key in ("height", "width", "channels"))]
    frame = graph.random.integers(0, 256, shape, np.uint8)
    if form is Form.FLOAT:
        frame, names = np.float32(frame.transpose(0, 3, 1, 2) / 255).copy(), ["frame"]
    elif form is Form.EVERY_OPERATOR:
        planes = graph.add("Transpose", "frame", perm=[0, 3, 1, 2])
        names = [graph.add("DequantizeLinear", planes, ACTIVATION_STEP, np.uint8(0))]
    else:
        # In any other order OpenVINO drops the quantiser, and runs the first layer in floats.
        scaled = graph.add("Mul", graph.add("Cast", "frame", to=TensorProto.FLOAT), PIXEL_STEP)
        pixels = graph.quantise(scaled, never_negative=True)
        names = [graph.add("Transpose", pixels, perm=[0, 3, 1, 2])]
    for index, layer in enumerate(layers[1:], 1):
        inputs = [names[i] for i in layer["inputs"]]
        names.append(graph.layer(layer, inputs, may_stay_float=index in about["outputs"]))

    kind = helper.np_dtype_to_tensor_dtype(frame.dtype)
    ports = (
        [helper.make_tensor_value_info("frame", kind, frame.shape)],
        [
            helper.make_tensor_value_info(names[i], TensorProto.FLOAT, None)
            for i in about["outputs"]
        ],
    )
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "peer", *ports, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
    )
    return model.SerializeToString(), frame
