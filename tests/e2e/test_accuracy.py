"""What quantising costs, through the client and the server, scored by pycocotools."""

import os

import pytest
from model_tool import build, coco_scores, digit_scenes, report, served_results, yolo_model
from serving import DIGITS_MODEL

# Measured in float with OpenCV DNN or ONNX Runtime.
FLOAT_AP = {
    "yolo-fastest-1.1": 12.6,
    "yolo-fastest-1.1-xl": 18.2,
    "digits": 80.4,
    "yolox_nano": 28.0,
    "copyleft/yolov5n_fp16": 29.2,
    "copyleft/yolov8n_dynamic_int8": 36.8,
    "copyleft/yolo11n_320_dynamic_int8": 28.8,
    "yolo-lite-voc": 14.8,
}
ALLOWED_LOSS = {"int8": 1.0, "int12": 0.5, "int16": 0.5}


def check(model, images, annotations, name, precision):
    assert report("inspect", model)["precision"] == precision
    ap, ap50 = 100 * coco_scores(served_results(model, images, annotations), annotations).stats[:2]
    print(f"{name} {precision}: AP {ap:.2f}, AP50 {ap50:.2f}")
    assert ap >= FLOAT_AP[name] - ALLOWED_LOSS[precision]
    # YOLO-LITE scores above its outside figure even in float, so its test compares with our own.
    if name != "yolo-lite-voc":
        assert ap <= FLOAT_AP[name] + ALLOWED_LOSS[precision]
    return ap


def check_coco(model, data_dir, name, precision):
    check(model, data_dir / "coco/val2017", data_dir / "coco/val2017.json", name, precision)


@pytest.mark.parametrize("precision", ALLOWED_LOSS)
@pytest.mark.parametrize("name", ["yolo-fastest-1.1", "yolo-fastest-1.1-xl"])
def test_quantised_ap_is_close_to_float(tmp_path, data_dir, name, precision):
    folder = data_dir / "models/darknet"
    flags = ["--labels", folder / "coco.names", "--precision", precision]
    model = build(
        folder / f"{name}.cfg",
        tmp_path / "m.yolo",
        *flags,
        calibration=data_dir / "coco/calibration",
    )
    check_coco(model, data_dir, name, precision)


def test_the_pulled_model_is_close_to_float(tmp_path, data_dir):
    name = "yolo-fastest-1.1-xl"
    offline = os.environ | {"YOLO_MODEL_CACHE": str(data_dir), "YOLO_OFFLINE": "1"}
    done = yolo_model("pull", name, cwd=tmp_path, env=offline)
    assert done.returncode == 0, done.stderr
    check_coco(tmp_path / f"{name}.yolo", data_dir, name, "int8")


@pytest.mark.parametrize("name", [name for name in FLOAT_AP if "/" in name] + ["yolox_nano"])
def test_onnx_detectors_get_int8_and_stay_close_to_float(tmp_path, data_dir, name):
    source = data_dir / f"models/onnx/{name}.onnx"
    model = build(source, tmp_path / "m.yolo", calibration=data_dir / "coco/calibration")
    check_coco(model, data_dir, name, "int8")


def test_yolo_lite_stays_close_to_float_and_eval_says_so(tmp_path, data_dir):
    source = data_dir / "models/darknet/yolo-lite-voc.cfg"
    model = build(source, tmp_path / "m.yolo", calibration=data_dir / "coco/calibration")
    images, truth = data_dir / "voc/images", data_dir / "voc/instances_voc2012_subset.json"
    ap = check(model, images, truth, "yolo-lite-voc", "int8")
    figures = report("eval", model, "--images", images, "--annotations", truth)
    assert figures["quantised"]["ap"] == pytest.approx(ap, abs=0.01)
    assert figures["float"]["ap"] == pytest.approx(ap, abs=ALLOWED_LOSS["int8"])


def test_the_built_in_model_is_close_to_float(tmp_path):
    check(DIGITS_MODEL, *digit_scenes(tmp_path, count=500, seed=4), "digits", "int8")
