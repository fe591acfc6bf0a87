"""yolo-server through its API, its command line and its metrics."""

import io
import math
import re
import shutil
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import grpc
import numpy as np
import pytest
from grpc import StatusCode
from PIL import Image
from serving import (
    BIN_DIR,
    DIGITS_MODEL,
    DIGITS_SAMPLE,
    TIMEOUT_S,
    Server,
    client_command,
    messages,
    run,
    server_command,
    wait_for,
)

Start = Callable[..., Server]
JPEG = DIGITS_SAMPLE.read_bytes()
RGB = np.asarray(Image.open(DIGITS_SAMPLE))
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"  # grpc.health.v1.HealthCheckResponse, serialised.


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def raw(form: str, pixels: Any, **fields: int) -> Any:
    size = {"height": pixels.shape[0], "width": pixels.shape[1]}
    return {"format": f"PIXEL_FORMAT_{form}", "pixels": pixels.tobytes(), **size, **fields}


def xywh(found: Any, scale: float = 1) -> list[float]:
    return [getattr(found.box, side) / scale for side in ("x", "y", "width", "height")]


def iou(a: list[float], b: list[float]) -> float:
    both = math.prod(
        max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1)
    )
    return both / (a[2] * a[3] + b[2] * b[3] - both)


def assert_finds(reply: Any, truth: Any, scale: float = 1) -> None:
    names = {category["id"]: category["name"] for category in truth["categories"]}
    drawn = {names[each["category_id"]]: each["bbox"] for each in truth["annotations"]}
    assert sorted(found.label for found in reply.detections) == sorted(drawn)
    for found in reply.detections:
        assert iou(xywh(found, scale), drawn[found.label]) > 0.5


def refusal(server: Server, **fields: Any) -> tuple[StatusCode, str]:
    with pytest.raises(grpc.RpcError) as caught:
        server.detect(**fields)
    return caught.value.code(), caught.value.details()


def failed_start(command: list[str], status: int = 1) -> str:
    done = run(*command)
    assert done.returncode == status and "ready:" not in done.stderr, done.stderr
    return done.stderr


def samples(server: Server, name: str, **labels: str) -> list[float]:
    """The values of the series called `name` that have these labels."""
    return [
        float(value)
        for found, value in re.findall(rf"^{name}(\{{.*\}})? (\S+)$", server.metrics(), re.M)
        if labels.items() <= set(re.findall(r'(\w+)="(.*?)"', found))
    ]


@pytest.fixture(scope="module")
def slow_request() -> Any:
    """Few bytes to send and many pixels to decode, so that a burst of these forms a queue."""
    return messages.DetectRequest(encoded=png(Image.new("1", (3000, 3000))))


def backlog(server: Server, request: Any, count: int) -> list[Any]:
    """Returns the calls once the server has accepted them all."""
    calls = [server.stub.Detect.future(request, timeout=TIMEOUT_S) for _ in range(count)]
    wait_for(lambda: sum(call.done() for call in calls) + server.status().queue.requests == count)
    return calls


def test_the_sample_gives_what_was_drawn(server: Server, sample_truth: Any) -> None:
    reply = server.detect(encoded=JPEG, request_id="é1")
    assert_finds(reply, sample_truth)
    scores = [found.score for found in reply.detections]
    assert scores == sorted(scores, reverse=True)
    assert all(found.label == str(found.class_id) for found in reply.detections)
    assert (reply.image_width, reply.image_height, reply.request_id) == (640, 480, "é1")
    assert (reply.model, reply.device, reply.top_k_reached) == ("digits", "cpu", False)
    inspected = subprocess.check_output([BIN_DIR / "yolo-model", "inspect", DIGITS_MODEL, "--json"])
    assert f'"{reply.model_digest}"' in inspected.decode() and len(reply.model_digest) == 64
    *stages, total = [value for _, value in reply.timings.ListFields()]
    assert len(stages) == 4 and sum(stages) == pytest.approx(total, rel=1e-5)


def test_raw_pixels_give_what_a_lossless_file_gives(server: Server, sample_truth: Any) -> None:
    expected = server.detect(encoded=png(Image.fromarray(RGB)))
    assert_finds(expected, sample_truth)
    padded = np.pad(RGB, [(0, 0), (0, 5), (0, 0)])
    for image in (
        raw("RGB", RGB),
        raw("BGR", RGB[..., ::-1]),
        raw("RGB", padded, width=640, bytes_per_row=645 * 3),
    ):
        assert server.detect(raw=image).detections == expected.detections


def test_nv12_and_4k_frames_give_what_was_drawn(server: Server, sample_truth: Any) -> None:
    luma, chroma = np.split(cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420), [480])
    nv12 = np.vstack([luma, chroma.reshape(2, -1).T.reshape(240, 640)])
    assert_finds(server.detect(raw=raw("NV12", nv12, height=480)), sample_truth)
    frame = cv2.resize(RGB, (4096, 3072))
    assert_finds(server.detect(raw=raw("RGB", frame)), sample_truth, scale=6.4)


def test_the_threshold_is_exact_and_unset_is_not_zero(server: Server) -> None:
    everything = server.detect(encoded=JPEG, threshold=0).detections
    assert len(everything) == 100 and everything[-1].score < 0.25
    for threshold, lowest in [(None, 0.25), (everything[3].score,) * 2, (0.01, 0.01)]:
        kept = server.detect(encoded=JPEG, threshold=threshold).detections
        assert list(kept) == [found for found in everything if found.score >= lowest]


def test_iou_bounds_the_overlap_within_a_class(server: Server) -> None:
    def most_overlap(limit: float) -> float:
        found = server.detect(encoded=JPEG, threshold=0.001, iou=limit).detections
        pairs = [(a, b) for i, a in enumerate(found) for b in found[:i] if a.label == b.label]
        return max(iou(xywh(a), xywh(b)) for a, b in pairs)

    assert most_overlap(0) == 0 < most_overlap(0.5) <= 0.5 < most_overlap(1)


def test_other_classes_use_up_none_of_the_count(server: Server) -> None:
    *best, a, b = server.detect(encoded=JPEG).detections
    assert list(server.detect(encoded=JPEG, max_detections=2).detections) == best[:2]
    chosen = server.detect(encoded=JPEG, labels=[a.label], class_ids=[b.class_id], max_detections=2)
    assert list(chosen.detections) == [a, b]


def test_regions_and_class_thresholds_choose_among_the_same_boxes(server: Server) -> None:
    everything = list(server.detect(encoded=JPEG).detections)
    left = [found for found in everything if found.box.x + found.box.width / 2 < 320]
    assert 0 < len(left) < len(everything)
    half = [{"x": -50, "y": 0, "width": 370, "height": 9999}]
    assert list(server.detect(encoded=JPEG, regions=half).detections) == left
    *_, weak, weakest = everything
    only = server.detect(encoded=JPEG, threshold=1, class_thresholds={weak.label: weak.score})
    assert list(only.detections) == [weak]
    strict = server.detect(encoded=JPEG, class_thresholds={weakest.label: weakest.score + 0.0001})
    assert list(strict.detections) == everything[:-1]

    flags = [
        "--region",
        "-50,0,370,9999",
        "--class-threshold",
        f"{left[0].label}=1",
        "--format=yolo",
    ]
    printed = run(*client_command(server, "detect", *flags, DIGITS_SAMPLE)).stdout
    assert [line.split()[0] for line in printed.splitlines()] == [it.label for it in left[1:]]


@pytest.mark.parametrize(
    ("fields", "code", "text"),
    [
        ({"threshold": math.nan}, "INVALID_ARGUMENT", "threshold: nan"),
        ({"labels": ["犬" * 9000]}, "INVALID_ARGUMENT", 'no label "犬'),
        ({"regions": [{"width": 9, "height": 9}] * 65}, "OUT_OF_RANGE", "the limit is 64"),
        ({"raw": raw("RGB", RGB[:8], format=0)}, "INVALID_ARGUMENT", "raw.format"),
        ({"model": "coco"}, "NOT_FOUND", 'This server has "digits"'),
        ({"encoded": None}, "INVALID_ARGUMENT", "image: missing"),
        ({"encoded": JPEG[:5000]}, "INVALID_ARGUMENT", "truncated"),
        ({"encoded": b"\xff<html>"}, "INVALID_ARGUMENT", "not an image"),
        ({"raw": raw("RGB", RGB[:8], height=9)}, "INVALID_ARGUMENT", "bytes"),
        ({"raw": raw("RGB", RGB[:8], width=2**32 - 1)}, "OUT_OF_RANGE", "4294967295x8"),
    ],
)
def test_a_bad_request_fails_alone(server: Server, fields: Any, code: str, text: str) -> None:
    good = messages.DetectRequest(encoded=JPEG)
    others = [server.stub.Detect.future(good, timeout=TIMEOUT_S) for _ in range(4)]
    status, details = refusal(server, **(fields if "raw" in fields else {"encoded": JPEG} | fields))
    assert status.name == code and text in details
    assert all(other.result().detections for other in others)


def test_bytes_that_are_no_request_are_refused(server: Server) -> None:
    call = server.channel.unary_unary("/yolo.v1.Detector/Detect").future(JPEG, timeout=TIMEOUT_S)
    assert call.code() == StatusCode.INVALID_ARGUMENT


def test_size_limits_are_exact_and_name_their_flags(start_server: Start) -> None:
    server = start_server(DIGITS_MODEL, "--max-pixels", 640 * 480, "--max-request-bytes", "1MB")
    fits = JPEG.ljust(1_000_000 - 4, b"\0")  # The field's tag and length take four bytes.
    assert server.detect(encoded=fits).detections
    for image, flag in [
        (fits + b"\0", "--max-request-bytes"),
        (png(Image.new("1", (641, 480))), "--max-pixels"),
    ]:
        code, details = refusal(server, encoded=image)
        assert code == StatusCode.OUT_OF_RANGE and flag in details


def test_every_instruction_set_and_thread_count_gives_the_same_bytes(server: Server) -> None:
    def answer(server: Server) -> Any:
        reply = server.detect(encoded=JPEG, threshold=0, max_detections=1000)
        reply.ClearField("timings")
        return reply.SerializeToString()

    best = server.status().devices[0].description.split(",")[0]
    for isa in sorted({"portable", {"neo": "neon", "avx": "avx2"}.get(best[:3], best), best}):
        for threads in (1, 3):
            with Server(DIGITS_MODEL, "--isa", isa, "--threads", threads) as other:
                assert other.status().devices[0].description.startswith(f"{isa}, {threads} thread")
                assert answer(other) == answer(server)


def test_a_folder_serves_each_model_by_name(start_server: Start, tmp_path: Path) -> None:
    shutil.copy(DIGITS_MODEL, tmp_path / "narrow.yolo")
    build = [BIN_DIR / "yolo-model", "build", DIGITS_MODEL.with_suffix(".cfg")]
    build += ["--calibration", DIGITS_MODEL.with_name("calibration"), "--precision", "int16"]
    subprocess.run([*map(str, build), "-o", tmp_path / "wide.yolo"], check=True)
    for ignored in (".hidden.yolo", "notes.txt"):
        (tmp_path / ignored).touch()
    server = start_server(tmp_path)
    models = server.status().models
    assert [(m.name, m.precision) for m in models] == [("narrow", "int8"), ("wide", "int16")]
    narrow, wide = (server.detect(encoded=JPEG, model=model.name) for model in models)
    assert [narrow.model_digest, wide.model_digest] == [model.digest for model in models]
    assert narrow.detections != wide.detections
    code, details = refusal(server, encoded=JPEG)
    assert code == StatusCode.INVALID_ARGUMENT and '"narrow", "wide"' in details


def test_a_missing_or_damaged_model_stops_start_up(tmp_path: Path) -> None:
    assert "no .yolo file" in failed_start(server_command(tmp_path))
    assert "gone.yolo" in failed_start(server_command(tmp_path / "gone.yolo"))
    good = DIGITS_MODEL.read_bytes()
    (tmp_path / "good.yolo").write_bytes(good)
    flipped = good[:5000] + bytes([good[5000] ^ 1]) + good[5001:]
    for damaged in (b"", JPEG, good[:-1], flipped):
        (tmp_path / "worse.yolo").write_bytes(damaged)
        assert "worse.yolo" in failed_start(server_command(tmp_path))


def test_a_busy_port_stops_start_up(server: Server) -> None:
    for flag, command in {
        "--listen": server_command(DIGITS_MODEL, listen=server.address),
        "--metrics-listen": server_command(DIGITS_MODEL, metrics_listen=server.metrics_address),
    }.items():
        assert re.search(f"{flag}: cannot listen .* already in use", failed_start(command))


def test_the_default_addresses_are_loopback() -> None:
    text = subprocess.check_output([BIN_DIR / "yolo-server", "--help"], text=True)
    assert "--listen HOST:PORT=127.0.0.1:50051" in text
    assert "--metrics-listen HOST:PORT=127.0.0.1:9464" in text


def test_only_the_named_address_is_listened_on(server: Server) -> None:
    for address in (server.address, server.metrics_address):
        # Binding another address's port fails if the server has taken it on every address.
        with socket.socket() as ours:
            ours.bind(("127.0.0.2", int(address.split(":")[1])))


@pytest.mark.parametrize("flags", ["--threads 0", "--isa sse", "--max-request-bytes 3GB", "--port"])
def test_wrong_usage_exits_with_2(flags: str) -> None:
    assert flags.split()[0] in failed_start(server_command(DIGITS_MODEL, *flags.split()), status=2)


@pytest.mark.parametrize("flag", ["--max-queue-requests", "--max-queue-bytes"])
def test_a_full_queue_refuses_and_recovers(
    start_server: Start, slow_request: Any, flag: str
) -> None:
    server = start_server(DIGITS_MODEL, flag, 1)
    calls = [server.stub.Detect.future(slow_request, timeout=TIMEOUT_S) for _ in range(16)]
    assert {call.code() for call in calls} == {StatusCode.OK, StatusCode.RESOURCE_EXHAUSTED}
    assert all(flag in call.details() for call in calls if call.exception())
    assert server.detect(encoded=JPEG).detections


def test_cancelled_calls_leave_the_queue_unserved(start_server: Start, slow_request: Any) -> None:
    server = start_server(DIGITS_MODEL, "--threads", 1)
    for call in backlog(server, slow_request, 50):
        call.cancel()
    wait_for(lambda: sum(samples(server, "yolo_requests_total")) == 50)
    assert sum(samples(server, "yolo_requests_total", code="CANCELLED")) > 0
    assert server.status().queue == messages.Queue()


def test_a_request_that_would_miss_its_deadline_is_refused_at_once(
    start_server: Start, slow_request: Any
) -> None:
    server = start_server(DIGITS_MODEL, "--threads", 1)
    server.stub.Detect(slow_request, timeout=TIMEOUT_S)
    calls = backlog(server, slow_request, 200)
    hurried = server.stub.Detect.future(slow_request, timeout=0.5)
    assert hurried.code() == StatusCode.RESOURCE_EXHAUSTED and "deadline" in hurried.details()
    for call in calls:
        call.cancel()


def test_a_live_request_overtakes_bulk_ones(start_server: Start, slow_request: Any) -> None:
    server = start_server(DIGITS_MODEL, "--threads", 1)
    bulk = messages.DetectRequest(encoded=slow_request.encoded, priority="PRIORITY_BULK")
    calls = backlog(server, bulk, 100)
    assert server.detect(encoded=JPEG).detections
    assert samples(server, "yolo_queue_requests", priority="bulk")[0] > 50
    for call in calls:
        call.cancel()


def test_after_sigterm_it_serves_on_while_balancers_notice() -> None:
    with Server(DIGITS_MODEL, "--shutdown-delay", 2) as server:
        server.process.terminate()
        wait_for(lambda: not server.healthy())
        assert server.detect(encoded=JPEG).detections
        assert server.process.wait(TIMEOUT_S) == 0


def test_connections_are_renewed_without_failing_a_call(start_server: Start) -> None:
    server = start_server(DIGITS_MODEL, "--max-connection-age", 1)
    states: list[Any] = []
    server.channel.subscribe(states.append)
    ready = grpc.ChannelConnectivity.READY
    wait_for(lambda: server.detect(encoded=JPEG).detections and states.count(ready) >= 3)
    server.channel.unsubscribe(states.append)


def test_sigterm_drains_even_with_a_health_watch_open(slow_request: Any) -> None:
    with Server(DIGITS_MODEL, "--threads", 1, "--drain-timeout", TIMEOUT_S) as server:
        watch = server.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
        assert next(watch) == SERVING
        calls = backlog(server, slow_request, 16)
        server.process.terminate()
        assert next(watch) == NOT_SERVING
        assert refusal(server, encoded=JPEG)[0] == StatusCode.UNAVAILABLE
        assert [call.code() for call in calls] == [StatusCode.OK] * 16
        assert server.process.wait(TIMEOUT_S) == 0
    assert re.search("requests to finish: [1-9]", server.log)


def test_the_drain_timeout_fails_what_is_left(slow_request: Any) -> None:
    with Server(DIGITS_MODEL, "--threads", 1, "--drain-timeout", 0) as server:
        calls = backlog(server, slow_request, 50)
        server.process.terminate()
        failures = {(call.code(), call.details()) for call in calls if call.exception()}
        [(code, details)] = failures
        assert code == StatusCode.UNAVAILABLE and "The server is stopping" in details
        assert server.process.wait(TIMEOUT_S) == 0


def test_metrics_agree_with_the_replies(start_server: Start) -> None:
    server = start_server(DIGITS_MODEL)
    timings = [server.detect(encoded=JPEG).timings for _ in range(5)]
    refusal(server, encoded=b"junk")
    refusal(server, encoded=JPEG, model="nobody's")

    def total(name: str, **labels: str) -> float:
        return sum(samples(server, f"yolo_{name}", **labels))

    def seconds(stage: str) -> float:
        return float(sum(getattr(each, f"{stage}_ms") for each in timings) / 1000)

    assert total("requests_total") == 7 and "nobody" not in server.metrics()
    assert total("requests_total", model="digits", code="OK") == 5
    assert total("requests_total", model="digits", code="INVALID_ARGUMENT") == 1
    assert total("requests_total", model="", code="NOT_FOUND") == 1
    assert total("request_duration_seconds_count") == total("batch_size_sum") == 5
    assert total("request_duration_seconds_sum") == pytest.approx(seconds("total"))
    for stage in ("queue", "decode", "network", "head"):
        assert total("stage_duration_seconds_sum", stage=stage) == pytest.approx(seconds(stage))
    assert total("network_seconds_total") == pytest.approx(seconds("network"))
    assert total("layer_seconds_total") == pytest.approx(seconds("network"))

    # From digits.cfg, for each convolution: output side, kernel side, inputs and filters.
    shapes = [(192, 3, 3, 8), (96, 3, 8, 16), (48, 3, 16, 32), (24, 3, 32, 56), (12, 3, 56, 64)]
    shapes += [(6, 3, 64, 48), (6, 3, 48, 48), (6, 1, 48, 32), (6, 3, 32, 48), (6, 1, 48, 45)]
    shapes += [(6, 1, 32, 16), (12, 3, 80, 64), (12, 1, 64, 45)]
    operations = [5 * 2 * (side * kernel) ** 2 * a * b for side, kernel, a, b in shapes]
    done = samples(server, "yolo_layer_operations_total")
    for head in (9, 12):  # Their objectness is computed everywhere, and the rest where it passes.
        assert 3 / 45 <= round(done[head] / operations[head], 4) <= 48 / 45
        operations[head] = done[head]
    assert done == operations
    assert total("network_operations_total") == pytest.approx(sum(operations))
    assert total("network_gops") == pytest.approx(sum(operations) / seconds("network") / 1e9)
    times = [
        *samples(server, "yolo_layer_seconds_total", kind="conv+pool"),  # These come first.
        *samples(server, "yolo_layer_seconds_total", kind="conv"),
    ]
    rates = [count / taken / 1e9 for count, taken in zip(operations, times, strict=True)]
    assert samples(server, "yolo_layer_gops") == pytest.approx(rates)
