"""What quantising costs, through the client and the server, scored by pycocotools."""

import os
import subprocess
import sys

import pytest
from model_tool import build, served_ap, yolo_model
from serving import DIGITS_MODEL, ROOT

# Measured in float with OpenCV DNN.
FLOAT_AP = {"yolo-fastest-1.1": 12.6, "yolo-fastest-1.1-xl": 18.2, "digits": 80.4}
ALLOWED_LOSS = {"int8": 1.0, "int12": 0.5, "int16": 0.5}


def check_coco(model, data_dir, name, precision):
    ap, ap50 = served_ap(model, data_dir / "coco/val2017", data_dir / "coco/val2017.json")
    print(f"{name} {precision}: AP {ap:.2f}, AP50 {ap50:.2f}")
    assert ap == pytest.approx(FLOAT_AP[name], abs=ALLOWED_LOSS[precision])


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


def test_the_built_in_model_is_close_to_float(tmp_path):
    scenes = [sys.executable, ROOT / "tools/digits/scenes.py", "--count", "500", "--seed", "4"]
    subprocess.run([*scenes, "--out", tmp_path], check=True)
    ap, ap50 = served_ap(DIGITS_MODEL, tmp_path / "images", tmp_path / "annotations.json")
    print(f"digits int8: AP {ap:.2f}, AP50 {ap50:.2f}")
    assert ap == pytest.approx(FLOAT_AP["digits"], abs=ALLOWED_LOSS["int8"])
