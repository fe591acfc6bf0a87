"""Servers and boards with virtual cards, and traffic whose every answer is checked."""

import collections
import itertools
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

from serving import BIN_DIR, DIGITS_MODEL, SANITIZER, Server, messages, wait_for

VIRTUAL_CARDS = BIN_DIR / "yolo-virtual-cards"


def card(index):
    """The name of a virtual card."""
    return f"0000:{index + 1:02x}:00.1"


class Cards:
    """What it takes to run a command with virtual cards, and to change them."""

    def __init__(self, count, board, *flags):
        # pytest's own folders are too long a path for a socket.
        self._parent = tempfile.TemporaryDirectory()
        self.folder = Path(self._parent.name, "cards")
        self.names = [card(index) for index in range(count)]
        words = [
            VIRTUAL_CARDS,
            "--count",
            count,
            "--board",
            board,
            "--folder",
            self.folder,
            *flags,
            "--",
        ]
        self.command = [str(word) for word in words]

    def set(self, *indices, **settings):
        flags = [f"--{name}={value}" for name, value in settings.items()]
        flags += [f"--card={index}" for index in indices]
        subprocess.run([VIRTUAL_CARDS, "set", "--folder", self.folder, *flags], check=True)


class Farm(Server):
    """A server with virtual cards."""

    def __init__(self, count, board="kv260", *flags, models=DIGITS_MODEL, cards=(), first=None):
        """`cards` are more flags for them. `first` goes to `set` before the server starts."""
        self.cards = Cards(count, board, *cards)
        before = ["sh", "-c", f'"$0" set {first} && exec "$@"', VIRTUAL_CARDS] if first else []
        super().__init__(models, *flags, within=[*self.cards.command, *before])

    def workers(self):
        """The process ids of its yolo-cards, by card."""
        found = {}
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
                if "--spawned" in words:
                    found[words[words.index("--device") + 1]] = int(pid)
        return found


def device(server, name):
    return next(it for it in server.status().devices if it.name == name)


def state(server, name):
    return (
        messages.DeviceState.Name(device(server, name).state).removeprefix("DEVICE_STATE_").lower()
    )


def await_state(server, name, *wanted):
    wait_for(lambda: state(server, name) in wanted, lambda: server.log)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Board:
    """A Zynq board on loopback: a yolo-card that listens, with a virtual card of its own."""

    def __init__(self, board, *flags, port=None):
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.cards = Cards(1, board)
        command = [*self.cards.command, BIN_DIR / "yolo-card", "--listen", self.address, *flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any("waiting for a server" in line for line in self.process.stderr)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        log = self.process.communicate()[1]
        assert not SANITIZER.search(log), log


class Cable:
    """Carries TCP to a port until it is cut. Then it says nothing, not even that it has closed."""

    def __init__(self, port):
        self.whole = threading.Event()
        self.whole.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        while True:
            near, _ = self._listener.accept()
            try:
                far = socket.create_connection(("127.0.0.1", port))
            except OSError:
                near.close()
                continue
            for ends in ((near, far), (far, near)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with source:
            try:
                while (data := source.recv(1 << 16), self.whole.wait())[0]:
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass


def answer(reply):
    """The bytes of a reply, less what tells of where and when it ran."""
    bare = type(reply)()
    bare.CopyFrom(reply)
    for field in ("device", "simulated", "timings"):
        bare.ClearField(field)
    return bare.SerializeToString()


def cpu_answers(models, requests, call="detect"):
    with Server(models, "--cards", "off") as server:
        replies = [getattr(server, call)(**request) for request in requests]
    assert {reply.device for reply in replies} == {"cpu"}
    return [answer(reply) for reply in replies]


class Traffic:
    """Keeps requests in flight, without retries, while a `with` block lasts."""

    def __init__(self, server, requests, expected, threads=16):
        self.served = collections.Counter()
        self.wrong = collections.Counter()
        self.lost = []
        self._work = itertools.cycle(list(zip(requests, expected, strict=True)))
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._server = server
        self._threads = [threading.Thread(target=self._send) for _ in range(threads)]

    def _send(self):
        while not self._stop.is_set():
            request, expected = next(self._work)
            try:
                reply = self._server.detect(**request)
            except Exception as error:
                self.lost.append(error)
                return
            with self._lock:
                (self.served if answer(reply) == expected else self.wrong)[reply.device] += 1

    def await_answers_from(self, *devices):
        """Waits until each has given a few more right answers."""
        with self._lock:
            before = self.served.copy()
        wait_for(
            lambda: self.lost or all(self.served[name] >= before[name] + 3 for name in devices),
            lambda: (self.served, self._server.log),
        )
        assert not self.lost

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        assert not self.lost
