"""One server under overload, mixed priorities, cameras and reloads. Fails on a missed target."""

import argparse
import json
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from model_tool import DARKNET_DIR, DIGITS_CFG, YOLOV3_TINY_CFG, build
from serving import DIGITS_MODEL, DIGITS_SAMPLE, Server, client_command, messages, wait_for
from tables import fail_on, heading, row

DOG = DARKNET_DIR / "data/dog.jpg"
# The weights are random, and at a usual threshold thousands of boxes would pass.
THRESHOLD = 0.9
MB = 1e6


def start_bench(server, *flags):
    return subprocess.Popen(
        client_command(server, "bench", "--json", *flags), stdout=subprocess.PIPE
    )


def bench(server, *flags):
    return json.loads(start_bench(server, *flags).communicate()[0])


def dog(seconds, *flags):
    return DOG, f"--threshold={THRESHOLD}", f"--duration={seconds}", *flags


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def overload(tiny):
    heading(
        "Load",
        "Deadline",
        "Good images/s",
        "Of peak",
        "Refused/s",
        "Slowest health check, ms",
        "Growth, MB",
    )
    queue_bytes = 64 << 20
    with Server(tiny, "--max-queue-bytes", queue_bytes) as server:
        for deadline_ms in (200, 10_000):
            peak = bench(server, *dog(4))["images_per_second"]
            before = server.resident_bytes()
            Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
            client = start_bench(server, *dog(6, f"--rate={5 * peak}", f"--deadline={deadline_ms}"))
            slowest = 0
            while client.poll() is None:
                start = time.monotonic()
                assert server.healthy()
                slowest = max(slowest, time.monotonic() - start)
                time.sleep(0.05)
            report = json.load(client.stdout)
            good, growth = report["images_per_second"], peak_bytes(server) - before
            refused = report["failures"].get("RESOURCE_EXHAUSTED", 0) / report["seconds"]
            row(
                f"5 x {peak:.0f}/s",
                f"{deadline_ms} ms",
                f"{good:.1f}",
                f"{good / peak:.0%}",
                f"{refused:.0f}",
                f"{1000 * slowest:.0f}",
                f"{growth / MB:.0f}",
            )
            if good < 0.9 * peak:
                yield "goodput falls under 90% of peak"
            if slowest > 0.1:
                yield "a health check takes over 100 ms"
            if growth > queue_bytes:
                yield "memory grows by more than --max-queue-bytes"


def priorities(tiny):
    heading(
        "Live p99 alone, one thread", "One bulk batch, p99", "Live p99 beside bulk", "Bulk images/s"
    )
    with Server(tiny, "--threads", 1) as server:
        alone = bench(server, *dog(12, "--rate=17"))["p99_ms"]
    with Server(tiny) as server:
        # On the CPU a batch is one image on one thread, while the others have theirs.
        batch = bench(server, *dog(4, f"--jobs={server.status().devices[0].lanes}"))["p99_ms"]
        bulk = start_bench(server, *dog(14, "--priority=bulk", "--jobs=64"))
        time.sleep(0.5)
        beside = bench(server, *dog(12, "--rate=17"))["p99_ms"]
        bulk_speed = json.loads(bulk.communicate()[0])["images_per_second"]
    row(*(f"{ms:.1f} ms" for ms in (alone, batch, beside)), f"{bulk_speed:.0f}")
    if beside > alone + batch:
        yield "bulk work delays live requests by more than a batch"


def camera(server, seconds, period, offset=0):
    """Returns how many frames it sent, and how many were answered."""
    request = {"encoded": DOG.read_bytes(), "threshold": THRESHOLD}
    frame = messages.DetectStreamRequest(request=request).SerializeToString()

    def frames():
        start = time.monotonic() + offset
        for number in range(10**9):
            time.sleep(max(0, start + number * period - time.monotonic()))
            if time.monotonic() > start + seconds:
                return
            yield frame

    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(server.address, options) as channel:
        call = channel.stream_stream(
            "/yolo.v1.Detector/DetectStream", None, messages.DetectStreamResponse.FromString
        )
        replies = list(call(frames(), timeout=seconds + 60))
    return len(replies), sum(reply.HasField("response") for reply in replies)


def cameras(tiny):
    heading(
        "Fifteen cameras ask for",
        "Their frames, alone",
        "Beside a flood",
        "Lost",
        "The flood: sent, answered",
    )
    with Server(tiny) as server, ThreadPoolExecutor(16) as pool:
        capacity = bench(server, *dog(3))["images_per_second"]
        for load in (0.8, 2):
            period = 15 / (load * capacity)

            def answered(period=period):
                return sum(
                    it[1]
                    for it in pool.map(
                        lambda i: camera(server, 8, period, i * period / 15), range(15)
                    )
                )

            alone, beside, floods = 0, 0, []
            for _ in range(3):
                alone += answered()
                flood = pool.submit(camera, server, 8, 0)
                beside += answered()
                floods.append(flood.result())
            row(
                f"{load:.0%} of capacity",
                alone,
                beside,
                f"{1 - beside / alone:.1%}",
                "{:,}, {}".format(*map(sum, zip(*floods, strict=True))),
            )
            if beside <= 0.9 * alone:
                yield f"at {load:.0%} of capacity, a flood costs the others 10% or more"


def reloads(folder):
    heading(
        "Swaps",
        "Requests answered",
        "Refused after SIGTERM",
        "Failed",
        "MB after 10 swaps",
        "After 100",
        "Exit, s",
    )
    other = build(
        DIGITS_CFG, folder / "other.yolo", "--precision", "int12", calibration=DIGITS_SAMPLE
    )
    served = shutil.copy(DIGITS_MODEL, folder / "m.yolo")
    request = messages.DetectRequest(encoded=DIGITS_SAMPLE.read_bytes())
    answered, errors, resident = [], queue.SimpleQueue(), {}

    def send():
        try:
            while True:
                answered.append(server.stub.Detect(request, timeout=60).model_digest)
        except grpc.RpcError as error:
            errors.put(error.details())

    with Server(served) as server:
        senders = [threading.Thread(target=send) for _ in range(8)]
        for sender in senders:
            sender.start()
        for swap in range(1, 101):
            old = wait_for(lambda: server.status().models[0].digest)
            shutil.copy(other if swap % 2 else DIGITS_MODEL, served)
            wait_for(lambda old=old: server.status().models[0].digest != old)
            resident[swap] = server.resident_bytes() / MB
        start = time.monotonic()
        server.process.terminate()
        for sender in senders:
            sender.join()
        server.process.wait()
        exit_seconds = time.monotonic() - start
    # Each sender ends with the first request that the stopping server does not accept.
    details = [errors.get() for _ in senders]
    refused = sum("is stopping" in it or "failed to connect" in it for it in details)
    early, late = (max(resident[swap] for swap in range(end - 5, end + 1)) for end in (10, 100))
    row(
        100,
        f"{len(answered):,}",
        refused,
        len(details) - refused,
        f"{early:.1f}",
        f"{late:.1f}",
        f"{exit_seconds:.2f}",
    )
    if refused < len(details):
        yield f"a request failed: {details}"
    if late > 1.1 * early:
        yield "memory grows with reloads"


def soak():
    heading("Requests", "Resident MB")
    with Server(DIGITS_MODEL) as server:
        client = start_bench(server, "--duration=600", DIGITS_MODEL.with_name("calibration"))
        resident = []
        for count in (10_000, 40_000, 70_000, 110_000):
            while server.status().devices[0].images < count:
                time.sleep(0.2)
            resident.append(server.resident_bytes() / MB)
            row(f"{count:,}", f"{resident[-1]:.1f}")
        client.kill()
        client.wait()
    if resident[-1] > 1.05 * resident[0]:
        yield "memory grows with requests"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny = folder / "tiny.yolo"
        parts = {
            "overload": overload(tiny),
            "priorities": priorities(tiny),
            "cameras": cameras(tiny),
            "reloads": reloads(folder),
            "soak": soak(),
        }
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("--only", choices=parts, nargs="+", default=parts)
        wanted = parser.parse_args().only
        build(YOLOV3_TINY_CFG, tiny, "--random-weights", "--precision", "int8", calibration=DOG)
        fail_on([miss for part in wanted for miss in parts[part]])


if __name__ == "__main__":
    main()
