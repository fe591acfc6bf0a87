"""What the processor can do, and which of its cores the benchmark uses."""

import functools
import json
import os
import subprocess
from pathlib import Path

from serving import ROOT


def _described(key):
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return next((value.strip() for name, _, value in lines if name.strip() == key), "")


NAME = _described("model name") or os.uname().machine
_FLAGS = set(_described("flags").split())
HAS_AVX2 = "avx2" in _FLAGS
# Whether a peer that is left to itself uses more than AVX2.
EXCEEDS_AVX2 = bool(_FLAGS & {"avx512f", "avx_vnni"})


def keep_to_two_cores():
    """Confines this process and its children to two cores, and not two threads of one."""
    cores = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text(), cpu)
    if len(cores) < 2:
        raise SystemExit("The benchmark needs two physical cores, and may use only one.")
    os.sched_setaffinity(0, list(cores.values())[:2])


@functools.cache
def peaks():
    """One core's multiply-accumulates a second, by instruction set and then by operand bits."""
    return json.loads(subprocess.check_output(ROOT / "build/tests/bin/peak"))
