"""camera.py HOST:PORT IMAGE...: sends images as a camera would, ten a second.

It needs grpcio and grpcio-tools, and this project's proto/ folder on PYTHONPATH.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import grpc

messages, services = grpc.protos_and_services("yolo/v1/detector.proto")


def frames(paths: list[str]) -> Iterator[object]:
    for number, path in enumerate(paths):
        request = messages.DetectRequest(encoded=Path(path).read_bytes(), threshold=0.5)
        yield messages.DetectStreamRequest(frame_id=number, request=request)
        time.sleep(0.1)


with grpc.insecure_channel(sys.argv[1]) as channel:
    for reply in services.DetectorStub(channel).DetectStream(frames(sys.argv[2:])):
        if reply.HasField("response"):
            print(reply.frame_id, *(found.label for found in reply.response.detections))
        else:
            print(reply.frame_id, reply.failure.message or "dropped")
