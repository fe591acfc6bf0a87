"""What stands between clients and replicas, on loopback: HAProxy, or a name in DNS."""

import os
import re
import socket
import struct
import subprocess
import threading
from pathlib import Path

import grpc
from farming import free_port
from serving import ROOT, TIMEOUT_S, messages, services, wait_for

HAPROXY_CONFIG = ROOT / "deploy" / "haproxy.cfg"


class HAProxy:
    """Runs the shipped configuration with these three addresses, and these variables set."""

    def __init__(self, program, folder, replicas, **variables):
        self._replicas = list(replicas)
        addresses = iter(self._replicas)
        config, count = re.subn(
            r"(?m)^( +server \w+) \S+$",
            lambda line: f"{line[1]} {next(addresses)}",
            HAPROXY_CONFIG.read_text(),
        )
        assert count == len(self._replicas)
        if os.geteuid() != 0:
            config = re.sub(r"(?m)^ +(user|group) .*$", "", config)
        (folder / "haproxy.cfg").write_text(config)

        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._log = Path(folder, "haproxy.log")
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [program, "-db", "-f", folder / "haproxy.cfg"],
                env={"YOLO_PROXY_PORT": str(port), **variables},
                stdout=log,
                stderr=log,
            )
        # Not even gRPC's own retries of calls that no server saw.
        options = [("grpc.enable_retries", 0), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(self.address, options)
        self.stub = services.DetectorStub(self._channel)

    @property
    def log(self):
        return self._log.read_text()

    def detect(self, **fields):
        return self.stub.Detect(messages.DetectRequest(**fields), timeout=TIMEOUT_S)

    def await_state(self, state, *replicas):
        """Waits until the last checks of these addresses have left them UP, or DOWN."""

        def reached(address):
            assert self._process.poll() is None, self.log
            name = f"replicas/yolo{self._replicas.index(address) + 1}"
            checks = re.findall(rf"Health check for server {name} (\w+),.* (UP|DOWN)\.", self.log)
            return checks[-1:] == [("succeeded" if state == "UP" else "failed", state)]

        wait_for(lambda: all(map(reached, replicas)), lambda: self.log)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._channel.close()
        self._process.kill()
        self._process.wait()
        if exception[1]:
            exception[1].add_note(f"HAProxy's log:\n{self.log}")


class NameServer:
    """Answers every question for an IPv4 address with `hosts`, as for a headless Service."""

    def __init__(self):
        self.hosts = []
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._thread = threading.Thread(target=self._serve)

    def target(self, port):
        return f"dns://127.0.0.1:{self._socket.getsockname()[1]}/yolo.test:{port}"

    def _serve(self):
        type_a_in = struct.pack("!HH", 1, 1)
        while True:
            query, asker = self._socket.recvfrom(512)
            if not query:
                return
            question = query[12 : query.index(0, 12) + 5]
            hosts = list(self.hosts) if question.endswith(type_a_in) else []
            reply = query[:2] + struct.pack("!5H", 0x8580, 1, len(hosts), 0, 0) + question
            for host in hosts:
                # The name is a pointer to the question's, and the time to live is 0.
                reply += b"\xc0\x0c" + type_a_in + struct.pack("!IH", 0, 4) + socket.inet_aton(host)
            self._socket.sendto(reply, asker)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()
