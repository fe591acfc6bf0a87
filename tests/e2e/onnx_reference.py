"""Compares an imported ONNX file with ONNX Runtime."""

from collections import defaultdict

import numpy as np
import onnx
import onnxruntime
from float_import import (
    assert_same_boxes,
    assert_same_classes,
    assert_same_values,
    corners_of,
    dump_float,
    softmax,
)
from onnx import TensorProto, helper, numpy_helper
from serving import DIGITS_SAMPLE

onnxruntime.disable_telemetry_events()


def run_onnxruntime(model, feeds, outputs=None):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session.run(outputs, feeds)


def widen(graph):
    """Changes float16 to float32 throughout."""
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(a.t for a in attributes if a.HasField("t"))]:
        if tensor.data_type == TensorProto.FLOAT16:
            values = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
            attribute.i = TensorProto.FLOAT
    for value in [*graph.input, *graph.output]:
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    del graph.value_info[:]


def unround(graph):
    """Keeps the weights that a quantised graph has, but leaves its activations in float."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    unrounded = set()
    nodes = []

    def constant(name, values):
        graph.initializer.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def value(name):
        return numpy_helper.to_array(constants[name])

    for node in graph.node:
        kind, (source, *rest), out = node.op_type, node.input or [""], node.output[0]
        if kind == "DynamicQuantizeLinear":
            nodes.append(helper.make_node("Identity", [source], [out]))
            constant(node.output[1], 1)
        elif kind in ("ConvInteger", "MatMulInteger"):
            weights = rest[0]
            if weights in constants:
                weights = constant(f"{out}.weights", np.float32(value(weights)) - value(rest[2]))
            node.op_type = kind.removesuffix("Integer")
            node.input[:] = [source, weights]
            nodes.append(node)
        elif kind == "QuantizeLinear" and source not in constants:
            # Where the lowest code is zero, the quantiser may have taken the place of a ReLU.
            scale, zero_point = value(rest[0]), value(rest[1])
            rectifies = zero_point == np.iinfo(zero_point.dtype).min
            rectifies &= source != graph.input[0].name
            capped = rectifies and abs(255 * scale - 6) < 1e-4
            bounds = [constant(f"{out}.low", 0 if rectifies else -np.inf)]
            bounds += [constant(f"{out}.high", 6 if capped else np.inf)]
            nodes.append(helper.make_node("Clip", [source, *bounds], [out]))
            unrounded.add(out)
        elif kind == "DequantizeLinear" and source in unrounded:
            nodes.append(helper.make_node("Identity", [source], [out]))
        else:
            nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)


def raw_output(graph, layer):
    """The output of the convolution that `layer` is named after, with its bias and scale."""
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name] += [] if node.op_type == "Shape" else [node]
    (node,) = (n for n in graph.node if (n.name or n.output[0]).removeprefix("/") == layer)
    finishing = {"Add", "BatchNormalization", "Cast", "Clip", "Identity", "Mul"}
    while len(after := readers[node.output[0]]) == 1 and after[0].op_type in finishing:
        node = after[0]
    return node.output[0]


def decoded(head, output, dump):
    """Corners [box][4] and scores [box][class], by each family's documented layout."""
    rows = output[0].T if head == "yolov8" else output[0]
    if head == "yolov8":
        return corners_of(rows), rows[:, 4:]
    if head == "yolov10":
        return rows[:, :4], rows[:, 4:5] * np.eye(len(dump.labels))[rows[:, 5].astype(int)]
    boxes = rows[:, :4]
    if head == "yolox" and boxes[:, 0].max() < 16:
        height, width = dump.input.shape[2:]
        cells = np.array(
            [(x, y, s) for s in (8, 16, 32) for y in range(height // s) for x in range(width // s)]
        )
        boxes = np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:])]) * cells[:, 2:]
    return corners_of(boxes), rows[:, 4:5] * rows[:, 5:]


def assert_agrees(path, head, image=DIGITS_SAMPLE, size=(), boxes=True):
    """Checks the raw outputs and, unless `boxes` is false, their decoding. Returns the dump."""
    dump = dump_float(path, image, size)
    assert dump.head == head
    model = onnx.load(path)
    graph = model.graph
    widen(graph)
    unround(graph)
    del graph.output[1:]
    if head != "classifier":
        graph.output.extend(onnx.ValueInfoProto(name=raw_output(graph, n)) for n in dump.outputs)
    (image_input,) = (i for i in graph.input if i.name not in {t.name for t in graph.initializer})
    layout = image_input.type.tensor_type
    tensor = dump.input.astype(helper.tensor_dtype_to_np_dtype(layout.elem_type))
    if layout.shape.dim[1].dim_value != tensor.shape[1]:
        tensor = tensor.transpose(0, 2, 3, 1)
    output, *raw = run_onnxruntime(model, {image_input.name: tensor})

    ours = np.concatenate([values.ravel() for values in dump.outputs.values()])
    if head == "classifier":
        output = output.ravel()
        is_softmax = output.min() >= 0 and abs(output.sum() - 1) < 1e-4
        logits = np.log(output) if is_softmax else output
        assert_same_values(ours - ours.mean(), logits - logits.mean())
        assert_same_classes(dump, softmax(logits))
        return dump
    assert_same_values(ours, np.concatenate([values.ravel() for values in raw]))
    if boxes:
        assert_same_boxes(dump, *decoded(head, output, dump))
    return dump
