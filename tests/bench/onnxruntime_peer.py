"""A .yolo model's layers as an int8 network for ONNX Runtime, with noise for weights.

The float graph goes through ONNX Runtime's own static quantiser, in the form that it recommends for
x86: QDQ, unsigned activations, and signed weights with a scale per channel.
"""

import logging

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

onnxruntime.disable_telemetry_events()


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []
        self.random = np.random.default_rng(1)

    def add(self, operator, *inputs, **attributes):
        name = f"n{len(self.nodes)}"
        names = [x if isinstance(x, str) else f"{name}_{i}" for i, x in enumerate(inputs)]
        for value, its_name in zip(inputs, names, strict=True):
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), its_name))
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def weights(self, *shape):
        """With biases."""
        scale = np.float32(np.sqrt(1 / np.prod(shape[1:])))
        return [scale * self.random.standard_normal(s, np.float32) for s in (shape, shape[0])]

    def activate(self, name, x):
        if name == "silu":
            return self.add("Mul", x, self.add("Sigmoid", x))
        operator = {"relu": "Relu", "leaky": "LeakyRelu", "tanh": "Tanh", "linear": None}[name]
        return self.add(operator, x) if operator else x

    def attention(self, layer, inputs):
        height, width = layer["height"], layer["width"]
        heads = np.int64([1, layer["groups"], -1, height * width])
        queries, keys, values = (self.add("Reshape", x, heads) for x in inputs)
        scores = self.add("MatMul", self.add("Transpose", queries, perm=[0, 1, 3, 2]), keys)
        shares = self.add("Transpose", self.add("Softmax", scores), perm=[0, 1, 3, 2])
        return self.add(
            "Reshape", self.add("MatMul", values, shares), np.int64([1, -1, height, width])
        )

    def layer(self, layer, inputs):
        size, stride, channels = layer["size"], layer["stride"], layer["channels"]
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2}
        window["pads"] = np.repeat(layer["padding"], 2).tolist()
        match layer["kind"]:
            case "conv" | "depthwise" | "conv+pool":
                filters = self.weights(
                    channels, layer["weights"] // channels // size**2, size, size
                )
                x = self.add("Conv", inputs[0], *filters, group=layer["groups"], **window)
            case "dense":
                matrix = self.weights(channels, layer["weights"] // channels)
                x = self.add("Gemm", self.add("Flatten", inputs[0]), *matrix, transB=1)
            case "add":
                x = self.add("Add", *inputs) if len(inputs) > 1 else inputs[0]
            case "average":
                x = self.add("GlobalAveragePool", *inputs)
            case "maxpool":
                x = self.add("MaxPool", *inputs, **window)
            case "concat":
                x = self.add("Concat", *inputs, axis=1)
            case "slice":
                x = self.add("Slice", *inputs, *np.int64([[0], [channels], [1]]))
            case "upsample":
                x = self.add("Resize", *inputs, "", np.float32([1, 1, stride, stride]))
            case "space2depth" | "reorg":
                x = self.add("SpaceToDepth", *inputs, blocksize=2)
            case "attention":
                x = self.attention(layer, inputs)
        x = self.activate(layer["activation"], x)
        if layer["kind"] == "conv+pool":
            x = self.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        return x


class OneFrame(quantization.CalibrationDataReader):
    def __init__(self, feed):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


class OnnxRuntimePeer:
    name = f"ONNX Runtime {onnxruntime.__version__}"

    def __init__(self, about, folder):
        """`about` is what `yolo-model inspect --json` prints."""
        layers, graph, names = about["layers"], Graph(), ["frame"]
        for layer in layers[1:]:
            names.append(graph.layer(layer, [names[i] for i in layer["inputs"]]))
        shape = [1, *(layers[0][key] for key in ("channels", "height", "width"))]
        frame = helper.make_tensor_value_info("frame", onnx.TensorProto.FLOAT, shape)
        outputs = [helper.make_empty_tensor_value_info(names[i]) for i in about["outputs"]]
        model = helper.make_model_gen_version(
            helper.make_graph(graph.nodes, "peer", [frame], outputs, graph.constants),
            opset_imports=[helper.make_opsetid("", 17)],
        )
        self.feed = {"frame": graph.random.random(shape, np.float32)}
        self.path = folder / "peer.onnx"
        onnx.save(onnx.shape_inference.infer_shapes(model), self.path)
        logging.disable(logging.WARNING)
        quantization.quantize_static(
            self.path,
            self.path,
            OneFrame(self.feed),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )

    def runner(self, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Otherwise its threads spin on into the other side's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"])
        return lambda: session.run(None, self.feed)
