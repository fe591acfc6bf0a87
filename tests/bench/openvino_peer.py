"""A .yolo model's layers as an OpenVINO int8 network, with noise for weights.

Quantisers stand where OpenVINO's own tool (NNCF) puts them: after each activation and on each
weight tensor, per channel. OpenVINO then fuses them and runs its int8 kernels.
"""

import numpy as np
import openvino as ov
from openvino import opset13 as ops


def quantised(node, low, high, levels=256):
    low, high = np.float32(low), np.float32(high)
    return ops.fake_quantize(node, low, high, low, high, levels)


def convolution(layer, source, random):
    channels, groups, size = layer["channels"], layer["groups"], layer["size"]
    terms = layer["weights"] // channels
    weights = np.float32(
        random.normal(0, np.sqrt(2 / terms), (channels, terms // size**2, size, size))
    )
    reach = abs(weights).max(axis=(1, 2, 3), keepdims=True)
    kernel = quantised(ops.constant(weights), -reach, reach, 255)
    before, after = layer["padding"]
    window = ([layer["stride"]] * 2, [before] * 2, [after] * 2, [1, 1])
    if groups == 1:
        node = ops.convolution(source, kernel, *window)
    else:
        kernel = ops.reshape(kernel, [groups, channels // groups, *weights.shape[1:]], False)
        node = ops.group_convolution(source, kernel, *window)
    node = ops.add(node, np.float32(random.normal(0, 0.05, (1, channels, 1, 1))))
    activations = {"linear": lambda x: x, "leaky": lambda x: ops.prelu(x, np.float32([0.1]))}
    return activations[layer["activation"]](node)


def max_pool(source, size, stride, before, after):
    return ops.max_pool(source, [stride] * 2, [1, 1], [before] * 2, [after] * 2, [size] * 2).output(
        0
    )


def network(layers):
    """`layers` is what `yolo-model inspect --json` lists."""
    random = np.random.default_rng(1)
    frame = ops.parameter(
        [1, *(layers[0][key] for key in ("channels", "height", "width"))], np.float32
    )
    read = {index for layer in layers for index in layer["inputs"]}
    nodes = [quantised(frame, 0, 1)]
    for index, layer in enumerate(layers[1:], 1):
        kind, inputs = layer["kind"], [nodes[i] for i in layer["inputs"]]
        if kind == "maxpool":
            node = max_pool(inputs[0], layer["size"], layer["stride"], *layer["padding"])
        elif kind == "concat":
            node = ops.concat(inputs, 1)
        elif kind == "upsample":
            scales = np.float32([1, 1, layer["stride"], layer["stride"]])
            node = ops.interpolate(
                inputs[0],
                scales,
                "nearest",
                "scales",
                coordinate_transformation_mode="asymmetric",
                nearest_mode="floor",
            )
        else:
            node = ops.add(*inputs) if kind == "add" else convolution(layer, inputs[0], random)
            node = quantised(node, -0.8, 5.575) if index in read else node
            node = max_pool(node, 2, 2, 0, 0) if kind == "conv+pool" else node
        nodes.append(node)
    return ov.Model([node for index, node in enumerate(nodes) if index not in read], [frame])


class OpenVinoPeer:
    name = f"OpenVINO {ov.get_version().split('-')[0]}"

    def __init__(self, about, folder):
        self.layers = about["layers"]

    def runner(self, threads):
        """Neither the input nor the outputs are copied."""
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        settings |= {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        compiled = ov.Core().compile_model(network(self.layers), "CPU", settings)
        for node in compiled.get_runtime_model().get_ops():
            about = {key: value.astype(str) for key, value in node.get_rt_info().items()}
            if about["layerType"] == "Convolution" and about["runtimePrecision"] not in (
                "u8",
                "i8",
            ):
                raise RuntimeError(f"OpenVINO does not run {node.get_friendly_name()} in int8")
        request = compiled.create_infer_request()
        tensor = request.get_input_tensor().data
        tensor[...] = np.random.default_rng(2).random(tensor.shape)
        return lambda: request.infer(share_outputs=True)
