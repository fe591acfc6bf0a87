"""Classifiers, through yolo-server and yolo-client."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pytest
from model_tool import DARKNET_DIR, build
from PIL import Image
from serving import DIGITS_MODEL, DIGITS_SAMPLE, Server, messages
from test_client import client
from test_server import raw, samples

JPEG = DIGITS_SAMPLE.read_bytes()
LABELS = ["red", "green", "blue", "yellow", "cyan", "magenta", "white"]
# Each class's logit is a weighted sum of the image's mean red, green and blue, from 0 to 1.
WEIGHTS = np.array(
    [[4, -2, -2], [-2, 4, -2], [-2, -2, 4], [3, 3, -5], [-5, 3, 3], [3, -5, 3], [2, 2, 2]]
)
BIASES = np.array([0, 0, 0, -2, -2, -2, -3])
CFG = f"""
[net]
width=16
height=16
channels=3

[convolutional]
filters={len(LABELS)}
size=1
activation=linear

[avgpool]

[softmax]
"""


def classify_jsonl(address: str, *words: object, status: int = 0) -> list[Any]:
    run = client("classify", address, "--format", "jsonl", *words)
    assert run.returncode == status, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def labels(reply: Any) -> list[str]:
    return [entry.label for entry in reply.classes]


@pytest.fixture(scope="module")
def swatches(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A plain picture of each class."""
    folder = tmp_path_factory.mktemp("swatches")
    for label in LABELS:
        Image.new("RGB", (40, 30), label.replace("green", "lime")).save(folder / f"{label}.png")
    return folder


@pytest.fixture(scope="module")
def models(swatches: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The built-in detector, a classifier of colours, and one with random weights."""
    folder = tmp_path_factory.mktemp("models")
    cfg, names = folder / "colours.cfg", folder / "colours.names"
    cfg.write_text(CFG)
    names.write_text("\n".join(LABELS))
    header = np.array([0, 2, 0, 0, 0], "<i4")
    values = np.concatenate([BIASES, WEIGHTS.ravel()]).astype("<f4")
    cfg.with_suffix(".weights").write_bytes(header.tobytes() + values.tobytes())
    build(cfg, folder / "colours.yolo", "--labels", names, "--fit", "crop", calibration=swatches)
    build(cfg, folder / "random.yolo", "--random-weights")
    (folder / DIGITS_MODEL.name).symlink_to(DIGITS_MODEL)
    return folder


@pytest.fixture(scope="module")
def mixed(models: Path) -> Iterator[Server]:
    with Server(models) as server:
        yield server


@pytest.fixture(scope="module")
def colours(models: Path) -> Iterator[Server]:
    with Server(models / "colours.yolo") as server:
        yield server


def test_scores_are_the_softmax_of_the_logits(colours: Server) -> None:
    for colour in np.random.default_rng(0).integers(0, 256, (20, 3), np.uint8):
        reply = colours.classify(raw=raw("RGB", np.tile(colour, (5, 9, 1))), top=100)
        shares = np.exp(WEIGHTS @ (colour / 255) + BIASES)
        scores = {entry.class_id: entry.score for entry in reply.classes}
        assert scores == pytest.approx(dict(enumerate(shares / shares.sum())), abs=0.002)
        assert [*scores.values()] == sorted(scores.values(), reverse=True)
        assert labels(reply) == [LABELS[class_id] for class_id in scores]


def test_a_reply_has_five_classes_and_says_what_answered(mixed: Server) -> None:
    reply = mixed.classify(encoded=JPEG, model="random", request_id="r1")
    [model] = [model for model in mixed.status().models if model.name == "random"]
    assert len(reply.classes) == 5
    assert (reply.model, reply.model_digest, reply.device) == ("random", model.digest, "cpu")
    assert (reply.image_width, reply.image_height, reply.request_id) == (640, 480, "r1")
    assert reply.HasField("timings")


def test_options_choose_among_the_classes_and_change_no_score(colours: Server) -> None:
    orange = raw("BGR", np.array([[[0, 100, 255]]], np.uint8))
    red, yellow, *rest = colours.classify(raw=orange, top=7).classes
    assert (red.label, yellow.label) == ("red", "yellow")
    assert colours.classify(raw=orange, top=1).classes == [red]
    assert colours.classify(raw=orange, threshold=yellow.score).classes == [red, yellow]
    assert not colours.classify(raw=orange, threshold=1).classes
    chosen = colours.classify(raw=orange, labels=["yellow"], class_ids=[rest[-1].class_id])
    assert chosen.classes == [yellow, rest[-1]]


def test_only_the_middle_of_a_long_image_counts(colours: Server) -> None:
    for length in (100, 5000, 65535):
        line = np.full((1, length, 3), (255, 0, 0), np.uint8)
        line[0, length // 2 - 5 : length // 2 + 5] = (0, 0, 255)
        for pixels in (line, line.swapaxes(0, 1)):
            assert labels(colours.classify(raw=raw("RGB", pixels), top=1)) == ["blue"]


@pytest.mark.parametrize(
    ("call", "fields", "complaint"),
    [
        ("detect", {"model": "colours"}, "Call Classify (`yolo-client classify`)"),
        ("classify", {"model": "digits"}, "Call Detect (`yolo-client detect`)"),
        ("classify", {"top": 0}, "top: 0 is less than 1"),
        ("classify", {"threshold": 50}, "threshold: 50"),
        ("classify", {"labels": ["teal"]}, 'no label "teal"'),
        ("classify", {"encoded": None}, "image: missing"),
        ("classify", {"encoded": JPEG[:999]}, "truncated"),
    ],
)
def test_a_refusal_says_why(mixed: Server, call: str, fields: Any, complaint: str) -> None:
    with pytest.raises(grpc.RpcError) as caught:
        getattr(mixed, call)(**{"model": "colours", "encoded": JPEG, **fields})
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert complaint in caught.value.details()


def test_status_shows_each_models_task(mixed: Server) -> None:
    tasks = {model.name: messages.Task.Name(model.task) for model in mixed.status().models}
    assert tasks == {"colours": "TASK_CLASSIFY", "digits": "TASK_DETECT", "random": "TASK_CLASSIFY"}
    text = client("status", mixed.address, check=True).stdout
    assert "model colours: classify" in text and "model digits: detect" in text


def test_metrics_count_both_calls(start_server: Any, models: Path) -> None:
    server = start_server(models)
    server.detect(encoded=JPEG, model="digits")
    for _ in range(2):
        server.classify(encoded=JPEG, model="colours")
    with pytest.raises(grpc.RpcError):
        server.classify(encoded=JPEG, model="digits")
    assert samples(server, "yolo_requests_total", model="colours", code="OK") == [2]
    assert samples(server, "yolo_request_duration_seconds_count", model="colours") == [2]
    assert sum(samples(server, "yolo_requests_total", model="digits")) == 2
    assert samples(server, "yolo_model_info", model="colours", task="classify") == [1]


def test_the_client_classifies_files_and_folders(colours: Server, swatches: Path) -> None:
    gone, *lines = classify_jsonl(colours.address, swatches / "gone.png", swatches, status=1)
    assert gone["code"] == "NOT_FOUND" and "classes" not in gone
    assert [line["classes"][0]["label"] for line in lines] == sorted(LABELS)
    for line in lines:
        reply = colours.classify(encoded=Path(line["image"]).read_bytes())
        assert (line["model"], line["model_digest"]) == ("colours", reply.model_digest)
        assert line["classes"] == [
            {"label": entry.label, "class_id": entry.class_id, "score": entry.score}
            for entry in reply.classes
        ]


@pytest.mark.parametrize(
    ("words", "rows"), [("", 5), ("--top 2", 2), ("--threshold 0.5", 1), ("--class 0,cyan,2", 3)]
)
def test_the_table_has_a_row_for_each_class_asked_for(
    colours: Server, swatches: Path, words: str, rows: int
) -> None:
    run = client("classify", colours.address, *words.split(), swatches / "red.png", check=True)
    heading, _, *found = run.stdout.splitlines()
    assert heading.endswith("red.png: red (40x30, colours on cpu)") and len(found) == rows


@pytest.mark.parametrize(
    ("wrong", "model", "right"),
    [("detect", "colours", "classify"), ("classify", "digits", "detect")],
)
def test_the_wrong_command_is_reported_once(
    mixed: Server, swatches: Path, wrong: str, model: str, right: str
) -> None:
    run = client(wrong, mixed.address, "--model", model, swatches)
    assert (run.returncode, run.stdout) == (1, "")
    [line] = run.stderr.splitlines()
    assert f"Use `yolo-client {right}`" in line


@pytest.mark.parametrize("words", ["", "--top 0 a.jpg", "--format coco a.jpg", "--iou 1 a.jpg"])
def test_wrong_usage_points_to_the_help(colours: Server, words: str) -> None:
    run = client("classify", colours.address, *words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert "yolo-client classify --help" in run.stderr


def test_tiny_darknet_knows_a_bald_eagle(data_dir: Path, start_server: Any, tmp_path: Path) -> None:
    folder = data_dir / "models/darknet"
    model = build(
        folder / "tiny-darknet.cfg",
        tmp_path / "tiny.yolo",
        *("--labels", folder / "imagenet.shortnames.list"),
        calibration=data_dir / "coco/calibration",
    )
    server = start_server(model)
    [line] = classify_jsonl(server.address, DARKNET_DIR / "data/eagle.jpg")
    print(server.status().models[0].precision, line["classes"][0])
    assert line["classes"][0]["label"] == "bald eagle"


@pytest.mark.parametrize(
    ("source", "right_in_float"), [("lenet5.onnx", 990), ("mnist-8/model.onnx", 987)]
)
def test_mnist_models_keep_their_accuracy(
    data_dir: Path, start_server: Any, tmp_path: Path, source: str, right_in_float: int
) -> None:
    digits = np.fromfile(data_dir / "mnist/t1k-images-idx3-ubyte", np.uint8, offset=16)
    truth = np.fromfile(data_dir / "mnist/t1k-labels-idx1-ubyte", np.uint8, offset=8)
    for number, digit in enumerate(digits.reshape(1000, 28, 28)):
        Image.fromarray(digit).save(tmp_path / f"{number:03}.png")
    model = build(data_dir / "models/onnx" / source, tmp_path / "m.yolo", calibration=tmp_path)
    server = start_server(model)
    answers = [line["classes"][0]["class_id"] for line in classify_jsonl(server.address, tmp_path)]
    right = np.count_nonzero(truth == answers)
    print(source, server.status().models[0].precision, f"{right / 10}%")
    assert abs(right - right_in_float) <= 3
