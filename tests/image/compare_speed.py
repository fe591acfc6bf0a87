"""Times image bytes to a 416x416 frame against OpenCV's imdecode and resize, on one thread.

    python tests/image/compare_speed.py build/tests/bin/prepare_image PHOTO

Prints a Markdown table. The two take turns, and each figure is the shortest of all its runs.
"""

import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

FRAME = (416, 416)
SIZES = [(768, 576), (1920, 1080), (4000, 3000)]
ROUNDS = 5
RUNS = 4

# A name, the bytes, prepare_image's description of them if raw, and OpenCV's way to a frame.
Case = tuple[str, bytes, list[Any], Callable[[], Any]]


def cases(photo: Any, width: int, height: int) -> Iterator[Case]:
    # Tiled, because an enlarged photograph has so little detail that it decodes unusually fast.
    bgr = np.pad(photo, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width].copy()

    def decode(data: Any) -> Any:
        return cv2.resize(cv2.imdecode(data, cv2.IMREAD_COLOR), FRAME)

    for name, ending, options in [
        ("JPEG", ".jpg", [cv2.IMWRITE_JPEG_QUALITY, 90]),
        ("PNG", ".png", [cv2.IMWRITE_PNG_COMPRESSION, 6]),
    ]:
        data = cv2.imencode(ending, bgr, options)[1]
        yield name, data.tobytes(), [], partial(decode, data)

    yield "RGB", bgr.tobytes(), ["rgb", width, height], lambda: cv2.resize(bgr, FRAME)

    nv12 = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)  # The order of the chroma costs no time.
    yield (
        "NV12",
        nv12.tobytes(),
        ["nv12", width, height],
        lambda: cv2.resize(cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12), FRAME),
    )


def main(program: str, photo: str) -> None:
    cv2.setNumThreads(1)
    print(f"| Input | Size | `Prepare`, ms | OpenCV {cv2.__version__}, ms |\n|---|---|--:|--:|")
    for width, height in SIZES:
        for name, data, raw, opencv in cases(cv2.imread(photo), width, height):
            command = [program, *map(str, [*FRAME, 0, 3, RUNS, *raw])]
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append(float(subprocess.check_output(command, input=data).split(b"\n")[0]))
                theirs.append(1000 * min(timeit.repeat(opencv, number=1, repeat=RUNS)))
            print(f"| {name} | {width}x{height} | {min(ours):.2f} | {min(theirs):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
