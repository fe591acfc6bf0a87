"""Small ONNX models of each family against ONNX Runtime, and what is read from their metadata."""

import json

import numpy as np
import onnx
import onnx_graphs as graphs
import pytest
from float_import import Refused, assert_same_values, dump_float
from model_tool import build, report
from onnx import helper
from onnx_graphs import HEIGHT, WIDTH, save
from onnx_reference import assert_agrees
from onnxruntime import quantization

FAMILIES = {
    "yolov3": ("yolo", lambda: graphs.anchored(version=3)),
    "yolov5": ("yolov5", graphs.anchored),
    "yolov5 half": ("yolov5", lambda: graphs.in_half(graphs.anchored())),
    "yolox": ("yolox", graphs.yolox),
    "yolox decoded": ("yolox", lambda: graphs.yolox(decode=True)),
    "yolov8": ("yolov8", graphs.yolov8),
    "yolov10": ("yolov10", graphs.yolov10),
    "yolo11": ("yolov8", lambda: graphs.yolov8(attention_style="ultralytics")),
    "transformer's attention": ("yolov8", lambda: graphs.yolov8(attention_style="transformer")),
    "lenet5 half": ("classifier", lambda: graphs.in_half(graphs.lenet5())),
    "vgg": ("classifier", lambda: graphs.vgg(average=False)),
    "vgg averaged": ("classifier", graphs.vgg),
    "channels last": ("classifier", graphs.channels_last),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_family_agrees_with_onnxruntime(tmp_path, family):
    head, make = FAMILIES[family]
    assert_agrees(save(make(), tmp_path), head)


@pytest.mark.parametrize("classes", [1, 2, 4, 64])
@pytest.mark.parametrize("family", ["yolov5", "yolox", "yolov8", "yolov10"])
def test_classes_as_many_as_box_channels_are_told_apart(tmp_path, family, classes):
    head, make = FAMILIES[family]
    assert len(assert_agrees(save(make(classes), tmp_path), head).labels) == classes


def test_a_head_that_decodes_otherwise_is_refused(tmp_path):
    with pytest.raises(Refused, match="its first output, of 1x7x126, is not that of"):
        dump_float(save(graphs.yolov8(cell_centre=0), tmp_path))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("yolov5", {"fit": "letterbox", "pad_value": 114, "bgr": False, "std": [255] * 3}),
        ("yolo11", {"fit": "letterbox", "pad_value": 114, "bgr": False, "std": [255] * 3}),
        ("yolox", {"fit": "top-left", "pad_value": 114, "bgr": True, "std": [1] * 3}),
        ("vgg", {"fit": "inner-crop", "mean": pytest.approx([123.675, 116.28, 103.53])}),
        ("lenet5 half", {"fit": "stretch", "channels": 1, "mean": [0] * 3, "std": [255] * 3}),
        ("channels last", {"width": 10, "height": 12, "mean": [0] * 3, "std": [1] * 3}),
    ],
)
def test_build_follows_the_familys_preprocessing(tmp_path, family, expected):
    source = save(FAMILIES[family][1](), tmp_path)
    chosen = report("inspect", build(source, tmp_path / "net.yolo", "--precision", "int16"))[
        "input"
    ]
    assert {key: chosen[key] for key in expected} == expected


def test_nodes_may_be_out_of_order_and_weights_in_constant_nodes(tmp_path):
    model = graphs.yolov8()
    expected = dump_float(save(model, tmp_path))
    nodes = [helper.make_node("Constant", [], [t.name], value=t) for t in model.graph.initializer]
    nodes = [*nodes, *model.graph.node][::-1]
    graph = helper.make_graph(nodes, "net", model.graph.input, model.graph.output)
    model.graph.CopyFrom(graph)
    np.testing.assert_array_equal(dump_float(save(model, tmp_path)).boxes, expected.boxes)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, tensor):
        self.feeds = iter([{"image": tensor}])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("form", ["signed", "unsigned", "dynamic"])
@pytest.mark.parametrize("family", ["yolov5", "yolox", "yolov10", "yolo11", "rectified late"])
def test_a_model_quantised_elsewhere_is_read_back_to_its_float_original(tmp_path, family, form):
    make = FAMILIES[family][1] if family in FAMILIES else graphs.rectified_late
    model = onnx.shape_inference.infer_shapes(make())
    source, quantised = save(model, tmp_path), tmp_path / "quantised.onnx"
    original = dump_float(source)
    # These have weights that 8 bits hold exactly, and everything else is the head's.
    operators = ["Conv", "Gemm", "MatMul"]
    if form == "dynamic":
        quantization.quantize_dynamic(source, quantised, operators)
    else:
        operators += ["Relu", "MaxPool", "Concat", "Add", "Sigmoid", "Mul", "Reshape", "Softmax"]
        kind = quantization.QuantType.QInt8 if form == "signed" else quantization.QuantType.QUInt8
        quantization.quantize_static(
            source,
            quantised,
            Calibration(original.input),
            op_types_to_quantize=operators,
            activation_type=kind,
        )
    assert any("Quantize" in node.op_type for node in onnx.load(quantised).graph.node)

    ours = dump_float(quantised)
    assert ours.head == original.head
    flat = [np.concatenate([x.ravel() for x in d.outputs.values()]) for d in (ours, original)]
    assert_same_values(*flat)


NAMES = [
    "it's",
    'a "b"',
    "both ' \"",
    "back\\slash\\x41",
    "a, b: {c}",
    "é\xa0",
    "猫",
    "قطة",
    "🐈",
    "a/b",
]


@pytest.mark.parametrize(
    "literal",
    [
        str(dict(enumerate(NAMES))),
        ascii(dict(enumerate(NAMES))),
        str(dict(reversed(list(enumerate(NAMES))))),
        str(NAMES),
        json.dumps(dict(enumerate(NAMES)), indent=2),
        json.dumps(NAMES, ensure_ascii=False).replace("/", "\\/"),
    ],
    ids=["dict", "escaped", "reversed", "list", "json", "json list"],
)
def test_labels_come_from_the_metadata(tmp_path, literal):
    assert dump_float(save(graphs.lenet5(names=literal), tmp_path)).labels == NAMES


@pytest.mark.parametrize(
    "literal",
    ["{0: 'a'}", str(NAMES)[:-3], "{", "['\\", str(dict(enumerate(NAMES, 1))), "['\\ud83d']"],
)
def test_classes_are_numbered_if_the_names_do_not_fit(tmp_path, literal):
    assert dump_float(save(graphs.lenet5(names=literal), tmp_path)).labels == list("0123456789")


def test_an_open_size_comes_from_the_metadata_or_the_user(tmp_path):
    dims = ("batch", 3, "height", "width")
    recorded = save(graphs.yolov8(dims=dims, imgsz=f"[{HEIGHT}, {WIDTH}]"), tmp_path, "recorded")
    assert assert_agrees(recorded, "yolov8").input.shape == (1, 3, HEIGHT, WIDTH)
    bare = save(graphs.yolov8(dims=dims), tmp_path, "bare")
    assert_agrees(bare, "yolov8", size=(WIDTH, HEIGHT))
    with pytest.raises(Refused, match="leaves the input's size open. Give one, as in --size"):
        dump_float(bare)
    with pytest.raises(Refused, match="exported for 96x64. Export it again for 64x64"):
        dump_float(save(graphs.yolov8(), tmp_path), size=(64, 64))
