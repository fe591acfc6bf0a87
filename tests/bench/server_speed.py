"""Times the server from outside. Each measurement prints a table and yields what it misses."""

import io
import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import openvino_peer
from model_tool import DARKNET_DIR, report
from networks import YOLOV3_TINY, model_file
from PIL import Image
from request_script import Script
from serving import DIGITS_MODEL, DIGITS_SAMPLE, Server, client_command
from tables import heading, row
from turns import Ratio, take_turns

LEAST_REQUEST_RATIO = 2
MAX_OVERHEAD_MS = 0.3
MAX_START_SECONDS = 0.5
MAX_RESIDENT_MB = 150
CANDIDATES = 30
LOAD_SECONDS = 1.5


def photograph(width, height):
    encoded = io.BytesIO()
    image = Image.open(DARKNET_DIR / "data/dog.jpg").resize((width, height))
    image.save(encoded, "JPEG", quality=90, subsampling="4:2:0")
    return encoded.getvalue()


def client_rate(server, image, seconds, *flags):
    """Images a second, as `yolo-client bench` finds."""
    timing = ["--duration", seconds, "--warm-up", 0.2, "--json"]
    command = client_command(server, "bench", image, *timing, *flags)
    summary = json.loads(subprocess.check_output(command))
    if summary["failures"]:
        raise RuntimeError(f"requests failed: {summary['failures']}")
    return summary["images_per_second"]


def _threshold(server, jpeg):
    """The score that CANDIDATES reach, and how many really do, since scores can tie."""
    unsuppressed = partial(server.detect, encoded=jpeg, iou=1)
    score = unsuppressed(threshold=0, max_detections=CANDIDATES).detections[-1].score
    return score, len(unsuppressed(threshold=score, max_detections=1000).detections)


def whole_request(rounds):
    model, jpeg = model_file(YOLOV3_TINY), photograph(1920, 1080)
    about = report("inspect", model)
    int8 = [variant for variant in openvino_peer.variants() if variant[0] == "int8"]
    script = max(
        (Script(about, variant, jpeg, CANDIDATES) for variant in int8),
        key=lambda script: script.images_per_second(cv2.IMREAD_COLOR, LOAD_SECONDS / 2),
    )
    ours, usual = "yolo-server, through gRPC", "OpenCV and OpenVINO int8"
    modes = {usual: cv2.IMREAD_COLOR, "The same, with reduced decoding": script.reduced}
    with Server(model, "--threads", 2) as server, tempfile.TemporaryDirectory() as folder:
        image = Path(folder) / "1080p.jpg"
        image.write_bytes(jpeg)
        threshold, passed = _threshold(server, jpeg)
        sides = {ours: partial(client_rate, server, image, LOAD_SECONDS, "--threshold", threshold)}
        for name, mode in modes.items():
            sides[name] = partial(script.images_per_second, mode, LOAD_SECONDS)
        rates = take_turns(sides, rounds)

    counts = {ours: passed} | {name: script.candidates(mode) for name, mode in modes.items()}
    ratios = {name: Ratio.of(rates[ours], rates[name]) for name in modes}
    heading("1080p JPEG to boxes, YOLOv3-tiny", "Candidates", "Images/s", "Ratio (range)")
    for name, count in counts.items():
        row(name, count, f"{statistics.median(rates[name]):.1f}", ratios.get(name, ""))
        if abs(count - CANDIDATES) > CANDIDATES / 3:
            yield f"{name}: {count} candidates pass, and not about {CANDIDATES}"
    if (ratio := ratios[usual].median) < LEAST_REQUEST_RATIO:
        yield f"we serve {ratio:.3f} times the script's images/s, and not {LEAST_REQUEST_RATIO}"


def overhead(rounds):
    def totals(server):
        """Seconds of decoding, network and head so far, and the number of requests."""
        total = partial(server.metric, "yolo_stage_duration_seconds_sum")
        seconds = sum(total(stage=stage) for stage in ("decode", "network", "head"))
        return seconds, server.metric("yolo_request_duration_seconds_count")

    turns = []
    with Server(DIGITS_MODEL, "--threads", 2) as server:
        server.detect(encoded=DIGITS_SAMPLE.read_bytes())
        for _ in range(rounds):
            before = totals(server)
            request_ms = 1e3 / client_rate(server, DIGITS_SAMPLE, 0.5, "--jobs", 1)
            seconds, requests = (b - a for a, b in zip(before, totals(server), strict=True))
            work_ms = 1e3 * seconds / requests
            turns.append((request_ms, work_ms, request_ms - work_ms))
    *_, added_ms = medians = list(map(statistics.median, zip(*turns, strict=True)))
    heading("One small request, ms", "Decoding, network and head", "gRPC, queueing and metrics")
    row(*(f"{ms:.3f}" for ms in medians))
    if added_ms >= MAX_OVERHEAD_MS:
        yield f"gRPC, queueing and metrics add {added_ms:.3f} ms, and not under {MAX_OVERHEAD_MS}"


def start(rounds):
    model, jpeg, times = model_file(YOLOV3_TINY), photograph(1920, 1080), []
    for _ in range(rounds):
        began = time.perf_counter()
        with Server(model, "--threads", 2) as server:
            server.detect(encoded=jpeg)
            times.append(time.perf_counter() - began)
    seconds = statistics.median(times)
    heading("Start to first answer", "Median, s", "Longest, s")
    row(YOLOV3_TINY.name, f"{seconds:.3f}", f"{max(times):.3f}")
    if seconds >= MAX_START_SECONDS:
        yield f"the first answer takes {seconds:.3f} s, and not under {MAX_START_SECONDS}"


def memory():
    heading("JPEG through gRPC, YOLOv3-tiny", "One request, ms", "Images/s, 8 clients")
    with Server(model_file(YOLOV3_TINY), "--threads", 2) as server:

        def request_ms(image):
            began = time.perf_counter()
            # Random weights give every box a middling score. Few pass this, as with trained ones.
            server.detect(encoded=image, threshold=0.99)
            return 1e3 * (time.perf_counter() - began)

        for width, height, count in [
            (768, 576, 200),
            (1920, 1080, 200),
            (4000, 3000, 100),
            (8660, 5774, 20),
        ]:
            images = [photograph(width, height)] * count
            alone_ms = statistics.median(map(request_ms, images[: count // 2]))
            began = time.perf_counter()
            with ThreadPoolExecutor(8) as clients:
                list(clients.map(request_ms, images))
            rate = count / (time.perf_counter() - began)
            row(f"{width}x{height}", f"{alone_ms:.1f}", f"{rate:.0f}")
        status = Path(f"/proc/{server.process.pid}/status").read_text().split()
    resident_mb = int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6
    print(f"\nPeak resident memory of the server: {resident_mb:.0f} MB")
    if resident_mb >= MAX_RESIDENT_MB:
        yield f"the server took {MAX_RESIDENT_MB} MB or more"
