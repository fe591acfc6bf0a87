"""yolo-client as a user runs it: against yolo-server, and against a scripted stand-in for the
replies and failures that a healthy server does not give on demand."""

import io
import json
import os
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from serving import BIN_DIR, TIMEOUT_S, Server, messages, services

Run = subprocess.CompletedProcess[str]
HOSTILE_LABEL = 'a"\x1b[2J\n犬'


def client(command: str, address: str, *words: object, **options: Any) -> Run:
    line = [str(BIN_DIR / "yolo-client"), command, "--server", address, *map(str, words)]
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        line, stderr=subprocess.PIPE, encoding="utf-8", timeout=TIMEOUT_S, **options
    )


def detect_jsonl(address: str, *words: object, status: int = 0) -> list[Any]:
    run = client("detect", address, "--format", "jsonl", *words)
    assert run.returncode == status, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


class StandIn(services.DetectorServicer):
    """Gives every image one box, after `before_reply(request, context)` has had its say."""

    def __init__(self) -> None:
        self.models = [messages.Model(name="m", labels=[HOSTILE_LABEL, "0", "x,y", "cat"])]
        self.requests: list[Any] = []
        self.before_reply: Callable[[Any, Any], object] = lambda request, context: None
        self.boxes = 1
        self.server = grpc.server(ThreadPoolExecutor(8))
        services.add_DetectorServicer_to_server(self, self.server)
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def GetStatus(self, request: Any, context: Any) -> Any:
        return messages.GetStatusResponse(models=self.models, limits={"max_request_bytes": 1000})

    Classify = None  # Registering a servicer needs every method's name.

    def Detect(self, request: Any, context: Any) -> Any:
        self.requests.append(request)
        self.before_reply(request, context)
        box = {"label": HOSTILE_LABEL, "score": 0.5, "box": {"width": 4, "height": 4}}
        return messages.DetectResponse(detections=[box] * self.boxes, image_width=8, image_height=8)


@pytest.fixture
def stand_in() -> Iterator[StandIn]:
    scripted = StandIn()
    yield scripted
    scripted.server.stop(None).wait()


@pytest.fixture
def files(tmp_path: Path) -> list[Path]:
    """Files that hold their own number, for the stand-in."""
    paths = [tmp_path / f"{number}.jpg" for number in range(40)]
    for path in paths:
        path.write_text(path.stem)
    return paths


@pytest.fixture
def dead_address() -> Iterator[str]:
    """A port that is ours and refuses connections."""
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unlistening.getsockname()[1]}"


def test_jsonl_holds_exactly_what_the_server_said(server: Server, sample_image: Path) -> None:
    reply = server.detect(encoded=sample_image.read_bytes())
    [line] = detect_jsonl(server.address, sample_image)
    assert (line["image"], line["model"], line["device"]) == (str(sample_image), "digits", "cpu")
    assert reply.detections
    assert line["detections"] == [
        {
            "label": found.label,
            "class_id": found.class_id,
            "score": found.score,
            "box": {side: getattr(found.box, side) for side in ("x", "y", "width", "height")},
        }
        for found in reply.detections
    ]


def test_pycocotools_scores_the_coco_format(
    server: Server, sample_image: Path, tmp_path: Path
) -> None:
    annotations = sample_image.with_suffix(".json")
    numbered = shutil.copy(sample_image, tmp_path / "0001.jpg")
    for words in ([numbered], ["--annotations", annotations, sample_image]):
        run = client("detect", server.address, "--format", "coco", *words, check=True)
        truth = COCO(annotations)
        scoring = COCOeval(truth, truth.loadRes(json.loads(run.stdout)), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[1] > 0.9  # AP at an IoU of 0.5.


def test_label_files_and_yolo_lines_agree_with_what_was_drawn(
    server: Server, sample_image: Path, sample_truth: Any, tmp_path: Path
) -> None:
    words = ["--format", "yolo", "--class", "1", "--save-labels", tmp_path, sample_image]
    printed = client("detect", server.address, *words, check=True).stdout.split()
    assert (tmp_path / "sample.txt").read_text().split() == printed[:5]
    [(x, y, w, h)] = [a["bbox"] for a in sample_truth["annotations"] if a["category_id"] == 2]
    expected = [1, (x + w / 2) / 640, (y + h / 2) / 480, w / 640, h / 480]
    assert [float(word) for word in printed[:-1]] == pytest.approx(expected, abs=0.05)


def test_draw_marks_the_boxes_and_spares_the_input(
    server: Server, sample_image: Path, tmp_path: Path
) -> None:
    original = Image.open(sample_image).convert("L").convert("RGB")
    original.save(tmp_path / "a.png")
    before = (tmp_path / "a.png").read_bytes()
    [line] = detect_jsonl(server.address, "--draw", tmp_path, tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == before
    drawn: Any = Image.open(tmp_path / "a.detected.png")
    assert drawn.size == original.size
    assert line["detections"]
    for found in line["detections"]:
        box = found["box"]
        assert len(set(drawn.getpixel((int(box["x"]), int(box["y"] + box["height"] / 2))))) > 1


def test_status_describes_the_server(server: Server) -> None:
    text = client("status", server.address, check=True).stdout
    assert "model digits" in text and "device cpu" in text and "9=9" in text
    status = json.loads(client("status", server.address, "--json", check=True).stdout)
    assert status["models"][0]["digest"] == server.status().models[0].digest


def test_a_small_queue_slows_a_run_but_fails_nothing(
    start_server: Callable[..., Server], digits_model: Path, sample_image: Path
) -> None:
    server = start_server(digits_model, "--max-queue-requests", 1)
    assert len(detect_jsonl(server.address, "--jobs", 8, *[sample_image] * 24)) == 24


def test_options_are_sent_only_if_given(stand_in: StandIn, files: list[Path]) -> None:
    detect_jsonl(stand_in.address, files[0])
    detect_jsonl(stand_in.address, "--threshold", 0, "--iou", 1, "--max-detections", 7, files[0])
    bare, full = stand_in.requests
    assert bare == messages.DetectRequest(model="m", encoded=b"0")
    assert full == messages.DetectRequest(
        model="m", encoded=b"0", threshold=0, iou=1, max_detections=7
    )


def test_a_class_is_a_label_before_it_is_an_id(stand_in: StandIn, files: list[Path]) -> None:
    detect_jsonl(stand_in.address, "--class", "x,y", "--class", "0, 3,cat", files[0])
    assert stand_in.requests[0].labels == ["x,y", "0", "cat", "cat"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "several models. Give --model one of: m, n"),
        (["--model", "o"], 'no model "o"'),
        (["--model", "m", "--class", "4"], 'no class "4"'),
    ],
)
def test_a_wrong_choice_is_reported_once(
    stand_in: StandIn, files: list[Path], words: list[str], complaint: str
) -> None:
    stand_in.models.append(messages.Model(name="n"))
    run = client("detect", stand_in.address, *words, *files)
    assert (run.returncode, run.stdout, stand_in.requests) == (1, "", [])
    assert complaint in run.stderr and run.stderr.count("\n") == 1


def test_requests_overlap_and_results_keep_their_order(
    stand_in: StandIn, files: list[Path]
) -> None:
    later_one_came = threading.Event()

    def hold_the_first(request: Any, context: Any) -> None:
        if request.encoded == b"9":
            later_one_came.set()
        assert request.encoded != b"0" or later_one_came.wait(TIMEOUT_S)

    stand_in.before_reply = hold_the_first
    assert [line["image"] for line in detect_jsonl(stand_in.address, *files)] == [*map(str, files)]


def test_each_kind_of_bad_path_fails_alone(
    stand_in: StandIn, files: list[Path], tmp_path: Path
) -> None:
    (tmp_path / "empty").mkdir()
    files[1].write_bytes(bytes(1001))
    paths = [tmp_path / "gone.jpg", tmp_path / "empty", files[1], files[0]]
    gone, empty, large, good = detect_jsonl(stand_in.address, *paths, status=1)
    assert gone["error"] == "No such file or directory"
    assert "no JPEG" in empty["error"]
    assert "--max-request-bytes" in large["error"]
    assert "detections" in good and "detections" not in gone


def test_an_image_that_times_out_fails_alone(stand_in: StandIn, files: list[Path]) -> None:
    over = threading.Event()
    stand_in.before_reply = lambda request, _: request.encoded == b"0" and over.wait(TIMEOUT_S)
    late, good = detect_jsonl(stand_in.address, "--timeout", 2, *files[:2], status=1)
    over.set()
    assert late["code"] == "DEADLINE_EXCEEDED" and "detections" in good


def test_a_reply_may_be_larger_than_grpc_allows_by_default(
    stand_in: StandIn, files: list[Path]
) -> None:
    stand_in.boxes = 150_000
    run = client("detect", stand_in.address, "--format", "yolo", files[0], check=True)
    assert run.stdout.count("\n") == 150_000


@pytest.mark.parametrize("form", ["table", "jsonl", "coco", "yolo"])
def test_hostile_names_stay_harmless_text(stand_in: StandIn, tmp_path: Path, form: str) -> None:
    name = os.fsdecode(b'"\xff\x1b]0;\x07\n\xc2\x9b.png')
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    (tmp_path / name).write_bytes(picture.getvalue())
    words = ["--format", form, "--draw", tmp_path / "out", tmp_path, name + "gone"]
    run = client("detect", stand_in.address, *words)
    assert run.returncode == 1 and run.stdout
    assert (run.stdout + run.stderr).replace("\n", "").isprintable()
    assert (tmp_path / "out" / name).exists()


def test_an_absent_server_gives_one_line(dead_address: str, files: list[Path]) -> None:
    for run in (client("detect", dead_address, *files), client("status", dead_address)):
        assert (run.returncode, run.stdout) == (1, "")
        [line] = run.stderr.splitlines()
        assert f"cannot reach {dead_address}" in line


def test_losing_the_server_ends_the_run_with_whole_output(
    stand_in: StandIn, files: list[Path]
) -> None:
    stand_in.before_reply = lambda request, _: request.encoded == b"3" and stand_in.server.stop(0)
    run = client("detect", stand_in.address, "--format", "coco", "--jobs", 1, *files)
    assert run.returncode == 1
    done = len(json.loads(run.stdout))
    [line] = run.stderr.splitlines()
    assert done in (3, 4) and f"stopped after {done} of 40 images: cannot reach" in line


def test_loopback_is_not_sent_through_a_proxy(stand_in: StandIn, dead_address: str) -> None:
    proxies = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], f"http://{dead_address}")
    for host in ("127.0.0.1", "localhost"):
        client("status", stand_in.address.replace("127.0.0.1", host), env=proxies, check=True)


@pytest.mark.parametrize("form", ["table", "coco"])
def test_output_that_cannot_be_written_is_a_failure(
    stand_in: StandIn, files: list[Path], form: str
) -> None:
    with open("/dev/full", "w") as full:
        run = client("detect", stand_in.address, "--format", form, files[0], stdout=full)
    assert run.returncode == 1 and "No space left" in run.stderr


@pytest.mark.parametrize(
    "words",
    [
        "",
        "--threshold 25 a.jpg",
        "--threshold nan a.jpg",
        "--iou -0.1 a.jpg",
        "--max-detections 0 a.jpg",
        "--format xml a.jpg",
        "--annotations a.json a.jpg",
        "--colour a.jpg",
    ],
)
def test_wrong_usage_exits_with_2(dead_address: str, words: str) -> None:
    run = client("detect", dead_address, *words.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert "yolo-client detect --help" in run.stderr


@pytest.mark.parametrize("command", ["detect", "classify"])
def test_help_has_examples(dead_address: str, command: str) -> None:
    text = client(command, dead_address, "--help", check=True).stdout
    assert f"Examples:\n  yolo-client {command}" in text
