"""Runs the importers and the float engine, through the drivers in tests/model."""

import base64
import json
import subprocess
from dataclasses import dataclass

import numpy as np
from serving import BIN_DIR, DIGITS_SAMPLE, TIMEOUT_S

DRIVERS = BIN_DIR.parent / "tests/bin"


class Refused(Exception):
    """The importer's reason for not taking a model."""


@dataclass
class Dump:
    head: str
    labels: list[str]
    input: np.ndarray
    outputs: dict[str, np.ndarray]  # The head's layers, by name.
    boxes: np.ndarray  # The best 100, as rows of left, top, right, bottom, score and class.


def _tensor(entry):
    return np.frombuffer(base64.b64decode(entry["float32"]), np.float32).reshape(entry["dims"])


def dump_float(model, image=DIGITS_SAMPLE, size=()):
    """Imports an ONNX file, or a cfg with the weights beside it, and runs it on `image`."""
    command = [DRIVERS / "dump_float", model, image, *map(str, size)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    if done.returncode == 1:
        raise Refused(done.stderr)
    done.check_returncode()
    dump = json.loads(done.stdout)
    outputs = {name: _tensor(entry) for name, entry in dump["outputs"]}
    boxes = np.array(dump["boxes"]).reshape(-1, 6)
    return Dump(dump["head"], dump["labels"], _tensor(dump["input"]), outputs, boxes)


def run_onnx(mode, paths):
    """For each file, a list of its outputs or the reason for refusing it."""
    command = [DRIVERS / "run_onnx", mode, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    lines = [json.loads(line) for line in done.stdout.split("\n")[:-1]]
    assert done.returncode == 0, f"crashed on {paths[len(lines)]}: {done.stderr}"
    return [line.get("refusal") or [_tensor(entry) for entry in line["outputs"]] for line in lines]


def assert_same_values(ours, theirs):
    """Within a thousandth of the spread of `theirs`, which must vary."""
    difference, spread = abs(ours - theirs).max(), theirs.std()
    print(f"largest difference {difference:.2g}, spread {spread:.2g}")
    assert ours.shape == theirs.shape
    assert spread > 0.05
    assert difference < 1e-3 * spread


def assert_same_classes(dump, probabilities):
    assert len(dump.boxes) >= min(max(np.sum(probabilities > 0.002), 1), 100)
    scores, classes = dump.boxes[:, 4], dump.boxes[:, 5].astype(int)
    np.testing.assert_allclose(scores, probabilities[classes], atol=1e-3)
    np.testing.assert_allclose(scores, -np.sort(-probabilities)[: len(scores)], atol=1e-3)


def assert_same_boxes(dump, corners, scores):
    """Our best boxes are the best of `corners` [box][4], by `scores` [box][class]."""
    best = -np.sort(-scores[scores > 0])[:100]
    count = min(len(dump.boxes), len(best))
    assert count >= max(np.sum(best > 0.002), 5)
    np.testing.assert_allclose(dump.boxes[:count, 4], best[:count], atol=1e-3)
    for *box, score, class_id in dump.boxes[:count]:
        if len(best) < 100 and score < best[-1] + 1e-3:
            break  # A list that was cut short may have kept another box of this score.
        alike = abs(scores[:, int(class_id)] - score) < 1e-3
        longer_side = max(box[2] - box[0], box[3] - box[1])
        assert abs(corners[alike] - box).max(axis=1).min() < 0.05 + 1e-3 * longer_side


def corners_of(centres_and_sizes):
    centres, sizes = centres_and_sizes[:, :2], centres_and_sizes[:, 2:4]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def softmax(logits):
    powers = np.exp(np.float64(logits) - logits.max())
    return powers / powers.sum()
