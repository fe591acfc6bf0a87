"""Counts the cycles of whole networks on the Verilated core. Fails if a target is missed."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build, report
from tables import DATA, EXPORTS, fail_on, heading, row

DOG = DARKNET_DIR / "data/dog.jpg"
VGG16 = EXPORTS / "vgg16_gap.onnx"
YOLOV2 = DARKNET_DIR / "cfg/yolov2-voc.cfg"
MOST_ESTIMATE_ERROR = 0.05

# Source, precision, board, and the most cycles. The longest come first.
RUNS = [
    (VGG16, "int16", "zynq7020", None),
    (VGG16, "int8", "zynq7020", 44e6),
    (YOLOV2, "int16", "zcu104", None),
    (YOLOV2, "int8", "zcu104", 5e6),
    (YOLOV3_TINY_CFG, "int16", "kv260", None),
    (YOLOV3_TINY_CFG, "int8", "kv260", 2_782_480_896 / 2048 / 0.88),
    (YOLOV3_TINY_CFG, "int8", "u55c", None),
    (EXPORTS / "yolov10n.onnx", "int8", "kv260", None),
    (DATA / "models/onnx/yolox_nano.onnx", "int8", "kv260", None),
    (DATA / "models/darknet/yolo-fastest-1.1.cfg", "int8", "kv260", None),
    (DATA / "models/onnx/lenet5.onnx", "int8", "kv260", None),
]


def simulate(source, precision, board):
    seeded = source.suffix == ".cfg" and not source.with_suffix(".weights").exists()
    flags = ["--precision", precision, *["--random-weights"] * seeded]
    with tempfile.TemporaryDirectory() as folder:
        model = build(source, Path(folder, "m.yolo"), *flags, calibration=DOG)
        # This fails unless every layer is bit-exact.
        return report("simulate", model, DOG, "--board", board)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", choices=["int8", "int16"], help="only these runs")
    wanted = parser.parse_args().precision
    runs = [run for run in RUNS if run[0].exists() and wanted in (None, run[1])]
    heading(
        "Network", "Board", "MHz", "Cycles", "Estimate", "MAC efficiency", "ms", "GOP/s", "Per DSP"
    )
    misses = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda run: simulate(*run[:3]), runs)
        for (source, precision, board, most), it in zip(runs, results, strict=True):
            name = f"{source.stem}, {precision}"
            error = it["estimated_cycles"] / it["cycles"] - 1
            speed = f"{it['mac_efficiency']:.1%}", f"{it['ms']:.3g}", f"{it['gops']:,.0f}"
            row(
                name,
                board,
                it["assumed_mhz"],
                f"{it['cycles']:,}",
                f"{error:+.1%}",
                *speed,
                f"{it['gops'] / it['dsps']:.2f}",
            )
            if most and it["cycles"] > most:
                misses.append(f"{name} takes over {most:,.0f} cycles")
            if abs(error) > MOST_ESTIMATE_ERROR:
                misses.append(f"the estimate for {name} is off")
    misses += {f"{run[0]} is missing" for run in RUNS if not run[0].exists()}
    fail_on(misses)


if __name__ == "__main__":
    main()
