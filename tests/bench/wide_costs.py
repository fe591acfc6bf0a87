"""The CPU time and peak memory of a program or a server, and the rule for how they may grow."""

import ctypes
import functools
import itertools
import mmap
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tables import row
from traffic import MB, peak_bytes

# A larger job falls out of the caches.
TIME_SLACK = 2
MEMORY_SLACK_BYTES = 8 * MB


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


@dataclass
class Step:
    """One size of a job. `work` is in any unit, and `room_bytes` is what it has reason to hold."""

    name: str
    work: float
    room_bytes: float
    cost: Cost


def program_cost(*command, stdin=None):
    # A child's peak starts from its parent's size, so the small `time` stands in between.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors:
        timed = ["time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        child = subprocess.Popen(timed, stdin=stdin, stdout=subprocess.DEVNULL, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Cost(usage.ru_utime + usage.ru_stime, 1024 * int(peak.read()))


def server_cost(server, action, least_seconds=0.25):
    """What `action` costs the server: the median time of its repeats, after one to warm up."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Forgets the peak so far.
    times = []
    while len(times) < 2 or sum(times) < least_seconds:
        start = time.clock_gettime(clock.value)
        action()
        times.append(time.clock_gettime(clock.value) - start)
    return Cost(statistics.median(times[1:]), peak_bytes(server))


@functools.cache
def seconds_per_fresh_byte():
    """A small job reuses the heap's pages, but a large one gets its own from the kernel."""
    size = 64 << 20
    start = time.process_time()
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as pages:
        pages[:: mmap.PAGESIZE] = bytes(size // mmap.PAGESIZE)
    return (time.process_time() - start) / size


def judge(job, steps):
    """Prints a row, and yields a miss wherever a step costs more than the one before allows."""
    steps = list(steps)
    row(
        job,
        ", ".join(step.name for step in steps),
        ", ".join(milliseconds(step.cost.seconds) for step in steps),
        ", ".join(f"{step.cost.peak_bytes / MB:.0f}" for step in steps),
    )
    for small, large in itertools.pairwise(steps):
        span = f"{job}, from {small.name} to {large.name}"
        work, slower = large.work / small.work, large.cost.seconds / small.cost.seconds
        room = large.room_bytes - small.room_bytes
        grown = large.cost.peak_bytes - small.cost.peak_bytes
        paging = max(grown, 0) * seconds_per_fresh_byte()
        if large.cost.seconds > TIME_SLACK * work * small.cost.seconds + paging:
            yield f"{span}: {slower:.1f} times the time for {work:.1f} times the work"
        if grown > room + MEMORY_SLACK_BYTES:
            yield f"{span}: {grown / MB:.0f} MB more memory, where the job explains {room / MB:.0f}"


def milliseconds(seconds):
    return f"{1000 * seconds:.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f}"
