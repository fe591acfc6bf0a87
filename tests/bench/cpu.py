"""Measures the CPU engine beside its peers, the server and `build`. Fails on a missed target.

Run it through run.sh, on a machine that is doing nothing else.
"""

import argparse
import io
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build, report
from onnxruntime_peer import OnnxRuntimePeer
from openvino_peer import OpenVinoPeer
from PIL import Image
from serving import BIN_DIR, DIGITS_SAMPLE, Server
from tables import DATA, EXPORTS, fail_on, heading, row

MAX_RESIDENT_MB = 150
MAX_BUILD_SECONDS = 60
MAX_BUILD_MB = 2000
TURN_SECONDS = 0.5

YOLOV5N = DATA / "models/onnx/copyleft/yolov5n_fp16.onnx"
FOR_OPENVINO = [YOLOV3_TINY_CFG, *sorted(DATA.glob("models/darknet/yolo-fastest*.cfg"))]
FOR_ONNX_RUNTIME = [
    *(DARKNET_DIR / f"cfg/{name}.cfg" for name in ("yolov3-tiny", "yolov2-voc", "yolov3", "tiny")),
    *sorted(DATA.glob("models/onnx/**/[ly]*.onnx")),
    *(EXPORTS / f"{name}.onnx" for name in ("yolov10n", "vgg16_gap", "vgg16")),
]


def int8_model(source, folder):
    flags = ["--precision", "int8", *(["--random-weights"] if source.suffix == ".cfg" else [])]
    return build(source, folder / f"{source.stem}.yolo", *flags, calibration=DIGITS_SAMPLE)


def median_ms(run):
    times = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end:
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def compare(kind, sources, folder, rounds):
    """Yields each target that is missed."""
    heading("Network, int8", "Threads", "Ours, ms", f"{kind.name}, ms", "Speed ratio (range)")
    for source in filter(Path.exists, sources):
        model = int8_model(source, folder)
        peer = kind(report("inspect", model), folder)
        for threads in (1, 2):
            run = peer.runner(threads)
            run()
            command = ["bench", model, "--threads", threads, "--seconds", TURN_SECONDS]
            pairs = [(report(*command)["median_ms"], median_ms(run)) for _ in range(rounds)]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            ratios = sorted(peer_ms / our_ms for our_ms, peer_ms in pairs)
            ratio = statistics.median(ratios)
            spread = f"{ratio:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
            row(source.stem, threads, f"{ours:.3g}", f"{theirs:.3g}", spread)
            if ratio < 1 and (kind is OnnxRuntimePeer or source == YOLOV3_TINY_CFG):
                yield f"{source.stem} on {threads} threads is slower than in {kind.name}"


def measure_build(folder):
    if not YOLOV5N.exists():
        return
    heading("Images to build YOLOv5n from", "Seconds", "Peak MB")
    peaks_mb = []
    for copies in (1, 3):
        command = [BIN_DIR / "yolo-model", "build", YOLOV5N, "-o", folder / "v5.yolo"]
        command += ["--calibration", DATA / "coco/calibration"] * copies
        timed = ["/usr/bin/time", "--format=%e %M", *command]
        said = subprocess.run(timed, stderr=subprocess.PIPE, check=True).stderr
        seconds, peak_kb = map(float, said.split()[-2:])
        peaks_mb.append(peak_kb * 1024 / 1e6)
        row(100 * copies, f"{seconds:.1f}", f"{peaks_mb[-1]:.0f}")
        if seconds >= copies * MAX_BUILD_SECONDS or peaks_mb[-1] >= MAX_BUILD_MB:
            yield "building YOLOv5n takes too long or too much memory"
    if peaks_mb[1] > 1.2 * peaks_mb[0]:
        yield "the memory to build grows with the number of images"


def photograph(width, height):
    encoded = io.BytesIO()
    Image.open(DARKNET_DIR / "data/dog.jpg").resize((width, height)).save(
        encoded, "JPEG", quality=90
    )
    return encoded.getvalue()


def measure_server(folder):
    heading("JPEG through gRPC, YOLOv3-tiny", "One request, ms", "Images/s, 8 clients")
    with Server(int8_model(YOLOV3_TINY_CFG, folder), "--threads", 2) as server:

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
            rate = count / (time.perf_counter() - start)
            row(f"{width}x{height}", f"{alone_ms:.1f}", f"{rate:.0f}")
        status = Path(f"/proc/{server.process.pid}/status").read_text().split()
    resident_mb = int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6
    print(f"\nPeak resident memory of the server: {resident_mb:.0f} MB")
    if resident_mb >= MAX_RESIDENT_MB:
        yield f"the server took {MAX_RESIDENT_MB} MB or more"


def main():
    parts = {
        "openvino": lambda folder: compare(OpenVinoPeer, FOR_OPENVINO, folder, options.rounds),
        "onnxruntime": lambda folder: compare(
            OnnxRuntimePeer, FOR_ONNX_RUNTIME, folder, options.rounds
        ),
        "server": measure_server,
        "build": measure_build,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side")
    parser.add_argument("--only", action="append", choices=parts, help="can be repeated")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        misses = [miss for name in options.only or parts for miss in parts[name](Path(folder))]
    fail_on(misses)


if __name__ == "__main__":
    main()
