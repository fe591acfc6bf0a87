"""Finds the built programs, and runs yolo-server on loopback for tests and benchmarks.

with Server(DIGITS_MODEL, "--threads", "1") as server:
    reply = server.detect(encoded=DIGITS_SAMPLE.read_bytes())
"""

import os
import re
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import grpc

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("YOLO_BIN") or ROOT / "build" / "bin").resolve()
DIGITS_MODEL = ROOT / "models" / "digits" / "digits.yolo"
DIGITS_SAMPLE = DIGITS_MODEL.with_name("sample.jpg")

# Long enough for a sanitised build on a busy machine.
TIMEOUT_S = 120

# grpcio-tools compiles the proto, which it looks for on the module path.
sys.path.append(str(ROOT / "proto"))
messages, services = grpc.protos_and_services("yolo/v1/detector.proto")

SANITIZER = re.compile(r"\w+Sanitizer|runtime error")
_READY = re.compile(r"(?:ready|waiting for a card): gRPC on (\S+), metrics on http://(\S+)/metrics")


def server_command(
    models: Path, *flags: object, listen: str = "127.0.0.1:0", metrics_listen: str = "127.0.0.1:0"
) -> list[str]:
    """The command line of a server that picks free ports unless told otherwise."""
    ports = ["--listen", listen, "--metrics-listen", metrics_listen]
    return [str(word) for word in (BIN_DIR / "yolo-server", "--models", models, *ports, *flags)]


class Server:
    """A yolo-server that is ready when the constructor returns.

    `within` is a command to run it under. Leaving a `with` block stops it, and fails unless it
    exits with status 0 and no sanitizer has spoken in any of its processes.
    """

    def __init__(
        self,
        models: Path,
        *flags: object,
        within: Sequence[object] = (),
        listen: str = "127.0.0.1:0",
    ) -> None:
        command = [*map(str, within), *server_command(models, *flags, listen=listen)]
        self.process = subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, errors="replace"
        )
        self.log = ""
        self._ready_or_gone = threading.Event()
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        self._ready_or_gone.wait(TIMEOUT_S)
        ready = _READY.search(self.log)
        if not ready:
            self.process.kill()
            self.process.wait()
            raise RuntimeError(f"yolo-server did not start:\n{self.log}")
        self.address, self.metrics_address = ready.groups()
        self.channel = grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        self.stub = services.DetectorStub(self.channel)

    def detect(self, **fields: Any) -> Any:
        """Sends a DetectRequest with these fields."""
        return self.stub.Detect(messages.DetectRequest(**fields), timeout=TIMEOUT_S)

    def classify(self, **fields: Any) -> Any:
        """Sends a ClassifyRequest with these fields."""
        return self.stub.Classify(messages.ClassifyRequest(**fields), timeout=TIMEOUT_S)

    def status(self) -> Any:
        return self.stub.GetStatus(messages.GetStatusRequest(), timeout=TIMEOUT_S)

    def metrics(self) -> str:
        return http_get(f"http://{self.metrics_address}/metrics")

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series that have these labels, or None if there is none."""
        values = [
            float(line.rsplit(" ", 1)[1])
            for line in self.metrics().splitlines()
            if re.match(name + "[{ ]", line)
            and all(f'{k}="{v}"' in line for k, v in labels.items())
        ]
        return sum(values) if values else None

    def healthy(self) -> bool:
        check = self.channel.unary_unary("/grpc.health.v1.Health/Check")
        return bool(check(b"", timeout=TIMEOUT_S) == b"\x08\x01")

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def stop(self) -> int:
        """Sends SIGTERM, unless the server has exited, and returns its exit status."""
        self.channel.close()
        self.process.terminate()
        try:
            return self.process.wait(TIMEOUT_S)
        finally:
            self.process.kill()
            self._log_reader.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        status = self.stop()
        if isinstance(exception[1], BaseException):
            exception[1].add_note(f"The server's log:\n{self.log}")
        if status != 0 or SANITIZER.search(self.log):
            raise RuntimeError(f"yolo-server exited with status {status}:\n{self.log}")

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.log += line
                if _READY.search(line):
                    self._ready_or_gone.set()
        self._ready_or_gone.set()


def client_command(server: Server, command: str, *words: object) -> list[str]:
    return [
        str(word) for word in (BIN_DIR / "yolo-client", command, "--server", server.address, *words)
    ]


def run(*words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*map(str, words)], capture_output=True, text=True, timeout=TIMEOUT_S, **options
    )


def wait_for(condition: Callable[[], Any], explain: Callable[[], object] = str) -> Any:
    """Returns the first true value of `condition`."""
    limit = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < limit, explain()
        time.sleep(0.01)
    return value


def http_get(url: str) -> str:
    """Fetches a loopback URL, whatever proxy the environment names."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=TIMEOUT_S) as reply:
        return str(reply.read().decode())
