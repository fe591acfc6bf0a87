"""Measures the time and memory of `yolo-model build`."""

import subprocess
import tempfile

from networks import YOLOV5N
from serving import BIN_DIR
from tables import DATA, heading, row

MAX_BUILD_SECONDS = 60
MAX_BUILD_MB = 2000


def _seconds_and_mb(copies):
    with tempfile.TemporaryDirectory() as folder:
        command = [BIN_DIR / "yolo-model", "build", YOLOV5N.source, "-o", f"{folder}/v5.yolo"]
        command += ["--calibration", DATA / "coco/calibration"] * copies
        timed = ["/usr/bin/time", "--format=%e %M", *command]
        said = subprocess.run(timed, stderr=subprocess.PIPE, check=True).stderr
    seconds, peak_kb = map(float, said.split()[-2:])
    return seconds, peak_kb * 1024 / 1e6


def measure():
    """Prints a table, and yields each target that is missed."""
    if not YOLOV5N.source.exists():
        yield f"`build` was not measured: there is no {YOLOV5N.source}"
        return
    heading("Images to build YOLOv5n from", "Seconds", "Peak MB")
    peaks_mb = []
    for copies in (1, 3):
        seconds, peak_mb = _seconds_and_mb(copies)
        peaks_mb.append(peak_mb)
        row(100 * copies, f"{seconds:.1f}", f"{peak_mb:.0f}")
        if seconds >= copies * MAX_BUILD_SECONDS or peak_mb >= MAX_BUILD_MB:
            yield "building YOLOv5n takes too long or too much memory"
    if peaks_mb[1] > 1.2 * peaks_mb[0]:
        yield "the memory to build grows with the number of images"
