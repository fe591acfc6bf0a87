"""Measures the CPU engine beside OpenVINO, and the server around it. Fails if a target is missed.

Run it through run.sh, on a machine that is doing nothing else.
"""

import argparse
import io
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openvino
from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build, report
from openvino_peer import OpenVinoPeer
from PIL import Image
from serving import Server

MAX_RESIDENT_MB = 150


def compare_with_openvino(model, rounds):
    """Prints a row per thread count, and returns the lowest ratio."""
    layers = report("inspect", model)["layers"]
    ratios = []
    for threads in (1, 2):
        peer = OpenVinoPeer(layers, threads)
        pairs = [
            (
                report("bench", model, "--threads", threads, "--seconds", 1)["median_ms"],
                peer.median_ms(1),
            )
            for _ in range(rounds)
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        each = sorted(peer_ms / our_ms for our_ms, peer_ms in pairs)
        ratios.append(statistics.median(each))
        print(
            f"| {model.stem} | {threads} | {ours:.2f} | {theirs:.2f} | {ratios[-1]:.2f} ({each[0]:.2f} to {each[-1]:.2f}) |"
        )
    return min(ratios)


def photograph(width, height):
    encoded = io.BytesIO()
    Image.open(DARKNET_DIR / "data/dog.jpg").resize((width, height)).save(
        encoded, "JPEG", quality=90
    )
    return encoded.getvalue()


def measure_server(model):
    """Prints a row per image size, and returns the most megabytes that were ever resident."""
    with Server(model, "--threads", 2) as server:

        def request_ms(image):
            start = time.perf_counter()
            # Random weights give every box a middling score. Few pass this, as with trained ones.
            server.detect(encoded=image, threshold=0.99)
            return 1e3 * (time.perf_counter() - start)

        for width, height, count in [
            (768, 576, 400),
            (1920, 1080, 400),
            (4000, 3000, 100),
            (8660, 5774, 20),
        ]:
            images = [photograph(width, height)] * count
            alone_ms = statistics.median(map(request_ms, images[: count // 2]))
            start = time.perf_counter()
            with ThreadPoolExecutor(8) as clients:
                list(clients.map(request_ms, images))
            print(
                f"| {width}x{height} | {alone_ms:.1f} | {count / (time.perf_counter() - start):.0f} |"
            )
        status = Path(f"/proc/{server.process.pid}/status").read_text().split()
        return int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="turns of one second for each side")
    rounds = parser.parse_args().rounds
    data = Path(os.environ.get("YOLO_TEST_DATA", ""))
    with tempfile.TemporaryDirectory() as folder:
        tiny, *others = (
            build(cfg, Path(folder, f"{cfg.stem}.yolo"), "--random-weights", "--precision", "int8")
            for cfg in [YOLOV3_TINY_CFG, *sorted(data.glob("models/darknet/yolo-fastest*.cfg"))]
        )
        print(f"OpenVINO {openvino.get_version()}\n")
        print(
            "| Network, int8 | Threads | Ours, ms | OpenVINO, ms | Speed ratio (range) |\n|---|---|---|---|---|"
        )
        ratio = compare_with_openvino(tiny, rounds)
        for model in others:
            compare_with_openvino(model, rounds)
        print(
            "\n| JPEG through gRPC, YOLOv3-tiny | One request, ms | Images/s, 8 clients |\n|---|---|---|"
        )
        resident_mb = measure_server(tiny)
    print(f"\nPeak resident memory of the server: {resident_mb:.0f} MB")
    if ratio < 1:
        sys.exit("Missed: YOLOv3-tiny is slower than in OpenVINO.")
    if resident_mb >= MAX_RESIDENT_MB:
        sys.exit(f"Missed: the server took {MAX_RESIDENT_MB} MB or more.")


if __name__ == "__main__":
    main()
