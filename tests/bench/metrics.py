"""What metrics cost a loaded host. Fails at 1% of its work, which bounds the throughput lost.

Two runs differ by more than that, so each part is timed by itself.
"""

import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from farm import FLAGS, cpu_seconds
from farming import Farm
from model_tool import YOLOV3_TINY_CFG, build
from serving import BIN_DIR, DIGITS_MODEL, DIGITS_SAMPLE, Server, client_command, wait_for
from tables import fail_on, heading, row

SCRAPE_INTERVAL_S = 15
SCRAPES = 8
MOST_SHARE = 0.01


def scrape(server):
    """As Prometheus does it."""
    url = f"http://{server.metrics_address}/metrics"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})) as reply:
        reply.read()


def counters(server):
    pid = server.process.pid
    images = sum(device.images for device in server.status().devices)
    workers = server.workers().values() if isinstance(server, Farm) else ()
    cpu = sum(cpu_seconds(it) - cpu_seconds(it, "virtual-dma") for it in (pid, *workers))
    return time.monotonic(), images, cpu, cpu_seconds(pid, "civetweb")


def measure(name, server, model):
    load = ("--size=64x64", "--threshold=0.9", "--jobs=96", "--duration=120", "--deadline=60000")
    with subprocess.Popen(client_command(server, "bench", *load)) as client:
        working = [device.name for device in server.status().devices][1:] or ["cpu"]
        wait_for(
            lambda: all(it.images > 200 for it in server.status().devices if it.name in working)
        )
        before = counters(server)
        for _ in range(SCRAPES):
            time.sleep(0.5)
            scrape(server)
        seconds, images, cpu, scraping = (
            b - a for a, b in zip(before, counters(server), strict=True)
        )
        client.kill()
    assert scraping > 0
    batch = round(server.metric("yolo_batch_size_sum") / server.metric("yolo_batch_size_count"))
    command = [BIN_DIR.parent / "tests/bin/metrics_cost", model, str(batch)]
    record_us = float(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    cost = record_us / 1e6 * images / seconds + scraping / SCRAPES / SCRAPE_INTERVAL_S
    share = cost / ((cpu - scraping) / seconds)
    scrape_ms = 1000 * scraping / SCRAPES
    row(name, f"{images / seconds:,.0f}", f"{record_us:.1f}", f"{scrape_ms:.1f}", f"{share:.2%}")
    return [f"{name}: metrics cost {MOST_SHARE:.0%} or more"] * (share >= MOST_SHARE)


def main():
    heading("Server", "Images/s", "Recording an image, µs", "A scrape, ms", "Of the CPU time")
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--random-weights", "--precision=int8")
        tiny = build(YOLOV3_TINY_CFG, Path(folder, "t.yolo"), *flags, calibration=DIGITS_SAMPLE)
        misses = []
        for name, model in (("Built-in model", DIGITS_MODEL), ("YOLOv3-tiny", tiny)):
            with Server(model) as server:
                misses += measure(f"{name}, CPU", server, model)
        with Farm(8, "kv260", *FLAGS, models=tiny, cards=["--fidelity", "replay"]) as farm:
            misses += measure("YOLOv3-tiny, 8 simulated cards", farm, tiny)
    fail_on(misses)


if __name__ == "__main__":
    main()
