"""Runs yolo-model, and scores a model the way a user would: through the client and the server."""

import contextlib
import io
import json
import subprocess
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from serving import BIN_DIR, DIGITS_MODEL, Server

DIGITS_CFG = DIGITS_MODEL.with_suffix(".cfg")
DIGITS_CALIBRATION = DIGITS_MODEL.with_name("calibration")
# From Debian's darknet package.
DARKNET_DIR = Path("/usr/share/darknet")
YOLOV3_TINY_CFG = DARKNET_DIR / "cfg/yolov3-tiny.cfg"


def yolo_model(*words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (BIN_DIR / "yolo-model", *words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def build(
    source: Path, output: Path, *flags: object, calibration: Path = DIGITS_CALIBRATION
) -> Path:
    done = yolo_model("build", source, "--calibration", calibration, "-o", output, *flags)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return output


def report(*words: object) -> Any:
    """What a command prints with --json."""
    done = yolo_model(*words, "--json")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def served_ap(model: Path, images: Path, annotations: Path) -> tuple[float, float]:
    """COCO AP and AP50 in points, at score 0.005, IoU 0.45 and 100 boxes."""
    with Server(model) as server:
        command = [BIN_DIR / "yolo-client", "detect", "--server", server.address, images]
        command += ["--threshold", "0.005", "--iou", "0.45", "--max-detections", "100"]
        command += ["--format", "coco", "--annotations", annotations]
        results = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(annotations)
        scoring = COCOeval(truth, truth.loadRes(results), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return 100 * scoring.stats[0], 100 * scoring.stats[1]
