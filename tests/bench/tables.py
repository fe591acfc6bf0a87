"""What the benchmarks share: where outside models lie, and Markdown tables."""

import os
import sys
from pathlib import Path

DATA = Path(os.environ.get("YOLO_TEST_DATA", "YOLO_TEST_DATA"))
EXPORTS = Path(os.environ.get("YOLO_TEST_EXPORTS", "YOLO_TEST_EXPORTS"))


def heading(*columns):
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def fail_on(misses):
    if misses:
        sys.exit("".join(f"\nMissed: {miss}." for miss in misses))
