"""Runs yolo-model, and scores a model the way a user would: through the client and the server."""

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from serving import BIN_DIR, DIGITS_MODEL, ROOT, Server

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


def digit_scenes(folder: Path, count: int, seed: int) -> tuple[Path, Path]:
    """Generated images for the built-in model, and their annotations."""
    command = [sys.executable, ROOT / "tools/digits/scenes.py", "--out", folder]
    subprocess.run([*command, "--count", str(count), "--seed", str(seed)], check=True)
    return folder / "images", folder / "annotations.json"


def served_results(model: Path, images: Path, annotations: Path) -> Any:
    """COCO results at score 0.005, the model's own IoU and 100 boxes."""
    with Server(model) as server:
        command = [BIN_DIR / "yolo-client", "detect", "--server", server.address, images]
        command += ["--threshold", "0.005", "--max-detections", "100"]
        command += ["--format", "coco", "--annotations", annotations]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def coco_scores(results: Any, annotations: Path) -> COCOeval:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(annotations)
        scoring = COCOeval(truth, truth.loadRes(results), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return scoring
