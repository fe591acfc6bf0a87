"""The networks that are timed, their targets, and their .yolo files."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build
from serving import BIN_DIR, DIGITS_SAMPLE, ROOT
from tables import DATA, EXPORTS

BEST_PEER = "the best peer"
OPENVINO_INT8 = "OpenVINO int8"
OPENVINO_FP32 = "OpenVINO fp32"


@dataclass(frozen=True)
class Target:
    """Ours in `precision` is to be at least `ratio` times as fast as `rival`."""

    precision: str
    rival: str
    ratio: float | None
    # What it is to be once every other target is met.
    final_ratio: float | None = None


@dataclass(frozen=True)
class Network:
    name: str
    source: Path
    targets: tuple[Target, ...]


AVX2_TARGET = Target("int8", BEST_PEER, 1)
_DEPTHWISE = (Target("int8", BEST_PEER, 2),)
_NANO = (Target("int8", BEST_PEER, 1.5),)
_WIDE = (Target("int12", OPENVINO_FP32, 1.7), Target("int16", OPENVINO_FP32, 1.3))
_LARGE = (Target("int8", OPENVINO_INT8, 1, final_ratio=1.3), *_WIDE)
_COPYLEFT = DATA / "models/onnx/copyleft"

YOLOV3_TINY = Network("YOLOv3-tiny", YOLOV3_TINY_CFG, (Target("int8", OPENVINO_INT8, 1.3), *_WIDE))
YOLOV5N = Network("YOLOv5n", _COPYLEFT / "yolov5n_fp16.onnx", _NANO)
NETWORKS = (
    Network("Yolo-Fastest", DATA / "models/darknet/yolo-fastest-1.1.cfg", _DEPTHWISE),
    Network("Yolo-Fastest-xl", DATA / "models/darknet/yolo-fastest-1.1-xl.cfg", _DEPTHWISE),
    Network("YOLOX-Nano", DATA / "models/onnx/yolox_nano.onnx", _DEPTHWISE),
    YOLOV5N,
    Network("YOLOv8n", _COPYLEFT / "yolov8n_dynamic_int8.onnx", _NANO),
    Network("YOLOv10n", EXPORTS / "yolov10n.onnx", _NANO),
    Network(
        "YOLO11n", _COPYLEFT / "yolo11n_320_dynamic_int8.onnx", (Target("int8", BEST_PEER, None),)
    ),
    YOLOV3_TINY,
    Network("YOLOv2", DARKNET_DIR / "cfg/yolov2-voc.cfg", _LARGE),
    Network("VGG16", EXPORTS / "vgg16_gap.onnx", _LARGE),
)


@functools.cache
def _digest(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def model_file(network, precision="int8"):
    """Builds it, unless the same yolo-model has already built it from the same source."""
    folder = ROOT / "build/bench" / f"{network.name}-{precision}"
    model = folder / f"{_digest(BIN_DIR / 'yolo-model')}-{_digest(network.source)}.yolo"
    if not model.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.iterdir():
            stale.unlink()
        weights = ["--random-weights"] if network.source.suffix == ".cfg" else []
        build(network.source, model, "--precision", precision, *weights, calibration=DIGITS_SAMPLE)
    return model
