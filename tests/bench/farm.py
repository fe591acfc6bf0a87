"""How one server scales over cards that run at their modelled speed. Fails on a missed target."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from farming import Farm
from model_tool import DARKNET_DIR, YOLOV3_TINY_CFG, build
from PIL import Image
from serving import BIN_DIR
from tables import fail_on, heading, row

DOG = DARKNET_DIR / "data/dog.jpg"
SECONDS = 6
LEAST_SCALING = 0.9
LEAST_BUSY = 0.9
MOST_TRANSFER_MS = 0.3
# A replaying card interprets each image that is new to it, which takes seconds.
FLAGS = ("--cards", "require", "--audit-every", "0", "--card-timeout", "60000")


def cpu_seconds(pid, thread_prefix=("",)):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    named = [task for task in tasks if (task / "comm").read_text().startswith(thread_prefix)]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in named) / 1e9


def counters(farm):
    workers = farm.workers().values()
    dma = sum(cpu_seconds(pid, "virtual-dma") for pid in workers)
    return {
        "time": time.monotonic(),
        "images": farm.metric("yolo_device_images_total"),
        "busy": farm.metric("yolo_network_seconds_total"),
        "server": cpu_seconds(farm.process.pid),
        # gRPC leaves some writing to its executor, for clients too.
        "link": cpu_seconds(farm.process.pid, ("card-", "default-execut")),
        "workers": sum(map(cpu_seconds, workers)) - dma,
        "dma": dma,
    }


def measure(farm, *source):
    """The load generator's report, and what each counter gained in the middle of its run."""
    command = [BIN_DIR / "yolo-client", "bench", "--server", farm.address, "--json", *source]
    # The weights are random, and at a usual threshold thousands of boxes would pass.
    command += ["--threshold", "0.9", "--jobs", str(12 * len(farm.cards.names))]
    while True:
        first = subprocess.run(
            [*command, "--duration=0.5", "--warm-up=0", "--deadline=60000"],
            stdout=subprocess.PIPE,
            check=True,
        )
        report = json.loads(first.stdout)
        if len(report["devices"]) == len(farm.cards.names) and report["max_ms"] < 400:
            break
    with subprocess.Popen([*command, f"--duration={SECONDS}"], stdout=subprocess.PIPE) as client:
        time.sleep(1)
        before = counters(farm)
        time.sleep(SECONDS - 0.5)
        after = counters(farm)
        report = json.load(client.stdout)
    assert not report["failures"] and set(report["devices"]) == set(farm.cards.names), report
    return report, {name: after[name] - before[name] for name in before}


def ms_per_image(gained, *names):
    return 1000 * sum(gained[name] for name in names) / gained["images"]


def scaling(model):
    heading(
        "Cards",
        "Images/s",
        "Of linear",
        "Cards busy",
        "Server ms",
        "Of that, the link",
        "Workers ms",
        "Imitated DMA",
    )
    alone = None
    for count in (1, 2, 4, 8):
        with Farm(count, "kv260", *FLAGS, models=model, cards=["--fidelity", "replay"]) as farm:
            report, gained = measure(farm, "--size", "64x64")
        speed = report["images_per_second"]
        alone = alone or speed
        busy = gained["busy"] / gained["time"] / count
        costs = [
            f"{ms_per_image(gained, name):.3f}" for name in ("server", "link", "workers", "dma")
        ]
        row(count, f"{speed:,.0f}", f"{speed / alone / count:.1%}", f"{busy:.1%}", *costs)
        if speed < LEAST_SCALING * alone * count:
            yield f"{count} cards give under {LEAST_SCALING:.0%} of linear"
        if busy <= LEAST_BUSY:
            yield f"{count} cards are not over {LEAST_BUSY:.0%} busy"
    if ms_per_image(gained, "link", "workers") >= MOST_TRANSFER_MS:
        yield f"getting a tensor to a card takes {MOST_TRANSFER_MS} ms or more"


def feeding(model, folder):
    heading("JPEG", "KB", "Host ms per image", "Cards that a core feeds")
    with Farm(1, "kv260", *FLAGS, models=model, cards=["--fidelity", "replay"]) as farm:
        for size in ((640, 480), (1280, 720), (1920, 1080)):
            photo = folder / "photo.jpg"
            Image.open(DOG).resize(size).save(photo, quality=90)
            report, gained = measure(farm, photo)
            cost = ms_per_image(gained, "server", "workers")
            cards = 1000 / cost / report["images_per_second"]
            row(
                "x".join(map(str, size)),
                os.path.getsize(photo) // 1000,
                f"{cost:.2f}",
                f"{cards:.1f}",
            )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = build(
            YOLOV3_TINY_CFG,
            folder / "tiny.yolo",
            "--random-weights",
            "--precision",
            "int8",
            calibration=DOG,
        )
        misses = list(scaling(model))
        feeding(model, folder)
    fail_on(misses)


if __name__ == "__main__":
    main()
