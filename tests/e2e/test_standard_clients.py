"""yolo-server with tools that know nothing of this project but its proto."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import grpc
import pytest
from certificates import issue
from farming import Farm
from serving import DIGITS_SAMPLE, ROOT, TIMEOUT_S, Server, client_command

JPEG = DIGITS_SAMPLE.read_bytes()


def program(name: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def output(*words: object, **options: Any) -> str:
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    run = subprocess.run(
        [*map(str, words)], capture_output=True, text=True, timeout=TIMEOUT_S, env=direct, **options
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return str(run.stdout)


def test_the_manuals_python_client_gets_detections(server: Server, tmp_path: Path) -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I", ROOT / "proto"]
    output(*protoc, "--python_out=.", "--grpc_python_out=.", "yolo/v1/detector.proto", cwd=tmp_path)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    (tmp_path / "dog.jpg").write_bytes(JPEG)
    printed = output(
        sys.executable, "-c", example.replace("127.0.0.1:50051", server.address), cwd=tmp_path
    )
    expected = [found.label for found in server.detect(encoded=JPEG, threshold=0.5).detections]
    assert expected and [line.split()[0] for line in printed.splitlines()] == expected


def test_grpcurl_needs_only_reflection(server: Server) -> None:
    def grpcurl(*words: str, **request: object) -> str:
        data = ["-d", "@"] if request else []
        command = [program("grpcurl"), "-plaintext", *data, server.address, *words]
        return output(*command, input=json.dumps(request))

    assert "rpc Detect" in grpcurl("describe")
    reply = json.loads(grpcurl("yolo.v1.Detector/Detect", encoded=base64.b64encode(JPEG).decode()))
    expected = [found.label for found in server.detect(encoded=JPEG).detections]
    assert expected and [found["label"] for found in reply["detections"]] == expected
    health = grpcurl("grpc.health.v1.Health/Check", service="yolo.v1.Detector")
    assert json.loads(health) == {"status": "SERVING"}


def test_the_health_service_knows_the_server_and_the_detector(server: Server) -> None:
    def check(service: bytes) -> Any:
        request = b"\x0a" + bytes([len(service)]) + service
        method = server.channel.unary_unary("/grpc.health.v1.Health/Check")
        return method.future(request, timeout=TIMEOUT_S)

    assert check(b"").result() == check(b"yolo.v1.Detector").result() == b"\x08\x01"  # SERVING
    assert check(b"other").code() == grpc.StatusCode.NOT_FOUND


def test_metrics_pass_promtool_and_are_all_in_the_manual(tmp_path: Path) -> None:
    authority, _ = issue(tmp_path, "ca")
    certificate, key = issue(tmp_path, "server", "ca")
    flags = ["--tls-cert", certificate, "--tls-key", key]
    with Farm(1, "u50", *flags, first="--watts 20 --celsius 50") as farm:
        output(*client_command(farm, "detect", "--tls-ca", authority, DIGITS_SAMPLE))
        text = farm.metrics()
    manual = (ROOT / "docs/metrics.md").read_text()
    assert {*re.findall(r"# TYPE (yolo_\w+)", text)} == {*re.findall(r"\| `(yolo_\w+)`", manual)}
    assert output(program("promtool"), "check", "metrics", input=text) == ""
