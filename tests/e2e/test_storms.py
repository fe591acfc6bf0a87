"""Clients that give up at the worst moments. The sanitizers are the judges."""

import itertools
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from farming import Farm, answer
from serving import DIGITS_SAMPLE, TIMEOUT_S, client_command, messages, services, wait_for

REQUEST = messages.DetectRequest(encoded=DIGITS_SAMPLE.read_bytes())
SECONDS = 2


def deadlines(server, chance):
    calls = [
        server.stub.Detect.future(REQUEST, timeout=chance.uniform(0.001, 0.004)) for _ in range(4)
    ]
    return [call.code() for call in calls]


def cancellations(server, chance):
    calls = [server.stub.Detect.future(REQUEST, timeout=TIMEOUT_S) for _ in range(4)]
    frames = itertools.repeat(messages.DetectStreamRequest(request=REQUEST), chance.randrange(6))
    calls.append(server.stub.DetectStream(frames, timeout=chance.choice([0.004, TIMEOUT_S])))
    time.sleep(chance.uniform(0, 0.02))
    for call in calls:
        call.cancel()
    return [call.code() for call in calls]


def dropped_connections(server, chance):
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(server.address, options) as channel:
        stub = services.DetectorStub(channel)
        calls = [stub.Detect.future(REQUEST) for _ in range(4)]
        calls.append(
            stub.DetectStream(itertools.repeat(messages.DetectStreamRequest(request=REQUEST)))
        )
        time.sleep(chance.uniform(0, 0.03))
    return [call.code() for call in calls]


def killed_clients(server, chance):
    with subprocess.Popen(
        client_command(server, "bench", "--jobs=8"), stderr=subprocess.DEVNULL
    ) as client:
        time.sleep(chance.uniform(0.05, 0.4))
        client.kill()
    return []


@pytest.mark.parametrize("cards", [0, 2])
@pytest.mark.parametrize("sigterm", [False, True])
def test_a_storm_leaves_nothing_behind(cards, sigterm):
    with Farm(cards, "kv260", "--audit-every", "2") as server, ThreadPoolExecutor(8) as pool:
        expected = answer(server.stub.Detect(REQUEST))
        end = time.monotonic() + SECONDS

        def blow(seed):
            chance = random.Random(seed)
            gust = [deadlines, cancellations, dropped_connections, killed_clients][seed % 4]
            codes = set()
            while time.monotonic() < end:
                codes.update(gust(server, chance))
            return codes

        storm = pool.map(blow, range(7))
        if sigterm:
            time.sleep(SECONDS / 2)
            server.process.terminate()
        assert {code.name for codes in storm for code in codes} >= {
            "DEADLINE_EXCEEDED",
            "CANCELLED",
        }
        if sigterm:
            assert server.process.wait(TIMEOUT_S) == 0
            return
        wait_for(
            lambda: server.status().queue == messages.Queue() and not server.metric("yolo_streams")
        )
        assert server.metric("yolo_requests_total", code="CANCELLED") > 0
        assert answer(server.stub.Detect(REQUEST)) == expected
        assert not server.metric("yolo_device_quarantines_total")
