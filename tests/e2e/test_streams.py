"""DetectStream, and `yolo-client stream`."""

import collections
import io
import json
import os
import queue
import subprocess
import sys

import grpc
import pytest
from farming import Farm, answer, card, device, free_port
from PIL import Image
from serving import (
    BIN_DIR,
    DIGITS_MODEL,
    DIGITS_SAMPLE,
    ROOT,
    TIMEOUT_S,
    Server,
    client_command,
    messages,
    run,
    wait_for,
)

JPEG = DIGITS_SAMPLE.read_bytes()


def frame(number, **fields):
    return messages.DetectStreamRequest(frame_id=number, request=fields or {"encoded": JPEG})


def outcome(reply):
    return reply.frame_id, reply.WhichOneof("outcome")


class Stream:
    def __init__(self, server):
        self._frames = queue.SimpleQueue()
        self.send = self._frames.put
        self.replies = server.stub.DetectStream(iter(self._frames.get, None), timeout=TIMEOUT_S)

    def ask(self, request):
        self.send(request)
        return next(self.replies)


@pytest.fixture(scope="module")
def slow_png():
    file = io.BytesIO()
    Image.new("1", (3000, 3000)).save(file, "PNG")
    return file.getvalue()


def test_each_frame_has_its_own_options_and_a_bad_one_fails_alone(start_server, digit_work):
    stream = Stream(start_server(DIGITS_MODEL, "--max-request-bytes", "200KB"))
    bad = [
        ({"encoded": b"junk"}, 3),
        ({"encoded": JPEG, "model": "gone"}, 5),
        ({"encoded": bytes(200_001)}, 11),
    ]
    for number, (request, expected) in enumerate(zip(*digit_work, strict=True)):
        fields, code = bad[number % 3]
        failed = stream.ask(frame(2**63 + number, **fields))
        assert (failed.frame_id, failed.failure.code) == (2**63 + number, code)
        reply = stream.ask(frame(number, **request))
        assert (reply.frame_id, answer(reply.response)) == (number, expected)
    stream.send(None)
    assert not list(stream.replies) and stream.replies.code() == grpc.StatusCode.OK


def test_the_newest_frame_wins_and_every_other_is_told(digit_work):
    requests, expected = digit_work
    with Farm(1, "kv260", "--card-timeout", "120000") as farm:
        farm.cards.set(fault="hang")
        stream = Stream(farm)
        stream.send(frame(0, **requests[0]))
        wait_for(lambda: device(farm, card(0)).busy_lanes)
        stream.send(frame(1, **requests[1]))
        for number in range(2, 9):
            assert outcome(stream.ask(frame(number, **requests[number]))) == (number - 1, "dropped")
        farm.cards.set(fault="none")
        stream.send(None)
        assert [(it.frame_id, answer(it.response)) for it in stream.replies] == [
            (0, expected[0]),
            (8, expected[8]),
        ]
        assert farm.metric("yolo_stream_dropped_frames_total") == 7
        wait_for(lambda: farm.metric("yolo_streams") == 0 and farm.status().queue.bytes == 0)


def test_a_frame_that_waits_in_the_queue_gives_its_place_to_a_newer_one(
    start_server, slow_png, digit_work
):
    server = start_server(DIGITS_MODEL, "--threads", 1)
    request = messages.DetectRequest(encoded=slow_png)
    ahead = [server.stub.Detect.future(request, timeout=TIMEOUT_S) for _ in range(25)]
    wait_for(lambda: server.status().queue.requests + sum(it.done() for it in ahead) == 25)
    frames = [frame(number, **digit_work[0][number]) for number in range(2)]
    dropped, served = server.stub.DetectStream(iter(frames), timeout=TIMEOUT_S)
    assert outcome(dropped) == (0, "dropped")
    assert (served.frame_id, answer(served.response)) == (1, digit_work[1][1])


def test_a_flooding_camera_gets_no_more_than_its_turn(start_server, slow_png):
    server = start_server(DIGITS_MODEL, "--threads", 1)
    flood, *others = (Stream(server) for _ in range(4))
    for number in range(300):
        flood.send(frame(number, encoded=slow_png))
    flood.send(None)
    served = collections.Counter()
    for number in range(10):
        for stream in others:
            stream.send(frame(number, encoded=slow_png))
        served.update(next(stream.replies).WhichOneof("outcome") for stream in others)
    flooded = dict(map(outcome, flood.replies))
    assert served == {"response": 30}
    assert sorted(flooded) == list(range(300)) and flooded[299] == "response"
    assert list(flooded.values()).count("response") < 150


def test_sigterm_answers_what_a_stream_has_and_ends_it(slow_png):
    with Server(DIGITS_MODEL) as server:
        busy, idle = Stream(server), Stream(server)
        assert outcome(idle.ask(frame(0))) == (0, "response")
        busy.send(frame(7, encoded=slow_png))
        wait_for(lambda: server.status().queue.requests or server.status().devices[0].images == 2)
        server.process.terminate()
        assert outcome(next(busy.replies)) == (7, "response")
        for stream in (busy, idle):
            assert stream.replies.code() == grpc.StatusCode.UNAVAILABLE
            assert "The server is stopping" in stream.replies.details()
        assert server.process.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize(
    ("output", "flags"),
    [
        ("-f mjpeg -q:v 2", ""),
        ("-f mpjpeg -q:v 2", ""),
        ("-f rawvideo -pix_fmt rgb24", "--size 640x480"),
        ("-f rawvideo -pix_fmt nv12", "--size 640x480 --pixel-format nv12"),
    ],
)
def test_the_client_takes_ffmpegs_frames(server, output, flags):
    command = ["ffmpeg", "-v", "error", "-loop", "1", "-i", DIGITS_SAMPLE, "-frames:v", "12"]
    with subprocess.Popen([*command, *output.split(), "-"], stdout=subprocess.PIPE) as ffmpeg:
        done = run(
            *client_command(server, "stream", "--every-frame", *flags.split()), stdin=ffmpeg.stdout
        )
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    labels = sorted(found.label for found in server.detect(encoded=JPEG).detections)
    assert [line["frame"] for line in lines] == list(range(12))
    assert all(sorted(it["label"] for it in line["detections"]) == labels for line in lines)


@pytest.mark.parametrize("every_frame", [False, True])
def test_the_client_outlasts_its_server_and_accounts_for_every_frame(tmp_path, every_frame):
    address = f"127.0.0.1:{free_port()}"
    output = tmp_path / "frames.jsonl"
    sent = 0

    def send():
        nonlocal sent
        client.stdin.write(JPEG)
        client.stdin.flush()
        sent += 1

    def send_until_answered(server):
        wait_for(lambda: send() or server.status().devices[0].images >= 3)

    first = Server(DIGITS_MODEL, listen=address)
    command = client_command(first, "stream", *["--every-frame"] * every_frame)
    with (
        output.open("w") as file,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=subprocess.PIPE
        ) as client,
    ):
        send_until_answered(first)
        first.process.kill()
        first.stop()
        send()
        with Server(DIGITS_MODEL, listen=address) as second:
            send_until_answered(second)
            log = client.communicate(timeout=TIMEOUT_S)[1].decode()
    assert client.returncode == 0 and "trying again" in log and "connected again" in log
    lines = [json.loads(line) for line in output.read_text().splitlines()]
    assert sorted(line["frame"] for line in lines) == list(range(sent))
    assert all("detections" in line or (line["dropped"] and not every_frame) for line in lines)


def test_every_frame_waits_for_a_card_even_with_its_last_frame():
    with Farm(1, "kv260", "--cards=require", first="--fault vanish") as farm:
        command = client_command(farm, "stream", "--every-frame")
        with DIGITS_SAMPLE.open() as frames:
            client = subprocess.Popen(command, stdin=frames, stdout=subprocess.PIPE)
        # More often than it would try to reach a server that is gone.
        wait_for(
            lambda: client.poll() or farm.metric("yolo_requests_total", code="UNAVAILABLE") > 30
        )
        farm.cards.set(fault="none")
        assert json.loads(client.communicate(timeout=TIMEOUT_S)[0])["device"] == card(0)


def test_the_examples_work(server):
    labels = [found.label for found in server.detect(encoded=JPEG, threshold=0.5).detections]
    python = {"env": {**os.environ, "PYTHONPATH": str(ROOT / "proto"), "no_proxy": "127.0.0.1"}}
    camera = run(
        sys.executable, ROOT / "examples/camera.py", server.address, DIGITS_SAMPLE, **python
    )
    assert camera.stdout.split() == ["0", *labels], camera.stderr
    for done in (
        run(
            sys.executable,
            ROOT / "examples/triton.py",
            server.address,
            "digits",
            DIGITS_SAMPLE,
            **python,
        ),
        run(BIN_DIR.parent / "examples/example-detect", server.address, DIGITS_SAMPLE),
    ):
        assert [line.split()[0] for line in done.stdout.splitlines()] == labels, done.stderr
