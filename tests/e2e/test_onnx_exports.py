"""Files from the makers' exporters against ONNX Runtime.

The trained ones are in $YOLO_TEST_DATA. tests/exports/export.py writes the others to a folder,
which $YOLO_TEST_EXPORTS names.
"""

import os
from pathlib import Path

import pytest
from float_import import Refused, dump_float
from onnx_reference import assert_agrees

FOLDER = os.environ.get("YOLO_TEST_EXPORTS")
EXPORTS = sorted(Path(FOLDER).glob("*.onnx")) if FOLDER else []

needs_exports = pytest.mark.skipif(not FOLDER, reason="YOLO_TEST_EXPORTS names no folder")


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("yolox_nano", "yolox"),
        ("copyleft/yolov5n_fp16", "yolov5"),
        ("copyleft/yolov8n_dynamic_int8", "yolov8"),
        ("copyleft/yolo11n_320_dynamic_int8", "yolov8"),
        ("mnist-8/model", "classifier"),
        ("lenet5", "classifier"),
    ],
)
def test_trained_model_agrees(data_dir, name, head):
    path = data_dir / f"models/onnx/{name}.onnx"
    photograph = min((data_dir / "coco/val2017").iterdir())
    # The integer files have rounded the weights of their box decoding too. Ours are exact.
    assert_agrees(path, head, photograph, boxes="int8" not in name)


@needs_exports
@pytest.mark.parametrize("path", EXPORTS, ids=[path.stem for path in EXPORTS])
def test_export_agrees(path):
    name = path.stem
    head = "yolov8" if name.startswith("yolo") and "-cls" not in name else "classifier"
    if name.startswith("yolov10") and "one_to_many" not in name:
        head = "yolov10"
    # An agnostic export keeps only each box's best class.
    exact = not any(word in name for word in ("qdq", "integer", "agnostic"))
    assert_agrees(path, head, boxes=exact)


@needs_exports
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("yolov8n_nms", "Export without NMS"),
        ("yolov8n-seg", 'its task is "segment"'),
        ("yolo26n", "is not that of YOLOv5"),
        ("mobilenet_v3", r"(?s)features\.1/.*product of two tensors.*features\.11/.*product"),
    ],
)
def test_unsupported_export_is_refused(name, reason):
    with pytest.raises(Refused, match=reason):
        dump_float(Path(FOLDER) / f"refused/{name}.onnx")
