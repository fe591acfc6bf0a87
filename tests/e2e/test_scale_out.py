"""Several replicas, behind deploy/haproxy.cfg or behind one name."""

import json
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from balancing import HAPROXY_CONFIG, HAProxy, NameServer
from certificates import issue
from farming import Cards, Traffic, free_port
from serving import (
    DIGITS_MODEL,
    DIGITS_SAMPLE,
    Server,
    client_command,
    messages,
    run,
    services,
    wait_for,
)

JPEG = DIGITS_SAMPLE.read_bytes()


@pytest.fixture(autouse=True)
def without_http_proxy(monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "yolo.test")


@pytest.fixture
def haproxy():
    found = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip("haproxy is not installed")


@pytest.fixture
def start():
    """`start(address, *flags)` starts a replica, which is killed when the test ends."""
    with ExitStack() as replicas:

        def start_one(address, *flags, within=()):
            replica = Server(DIGITS_MODEL, "--threads", 1, *flags, listen=address, within=within)
            replicas.callback(replica.stop)
            replicas.callback(replica.process.kill)
            return replica

        yield start_one


def answered(replica):
    return replica.metric("yolo_requests_total", code="OK") or 0


def shares(replicas, work):
    """The part of `work()` that each replica does."""
    before = [answered(replica) for replica in replicas]
    work()
    done = [answered(replica) - count for replica, count in zip(replicas, before, strict=True)]
    return [count / sum(done) for count in done]


def unread_bytes(replica):
    """The most that waits in one of a replica's connections."""
    port = f":{int(replica.address.rpartition(':')[2]):04X}"
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return max(int(row[4].partition(":")[2], 16) for row in rows if row[1].endswith(port))


class Client:
    """One yolo-client that runs while a `with` block lasts."""

    def __init__(self, target, *words):
        self._process = subprocess.Popen(
            client_command(target, *words),
            cwd=DIGITS_SAMPLE.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def _result(self):
        line = self._process.stdout.readline()
        assert line, "yolo-client has stopped"
        return json.loads(line)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.communicate()


class Job(Client):
    """A long `detect`. It gets only a pipe's length ahead of the results that are taken."""

    def __init__(self, target):
        images = [DIGITS_SAMPLE.name] * 20_000
        super().__init__(target, "detect", "--format=jsonl", "--jobs=8", *images)

    def succeeds(self, images=300):
        for _ in range(images):
            result = self._result()
            assert result.get("detections"), result
        return True


class Camera(Client):
    def __init__(self, target, *flags):
        super().__init__(target, "stream", *flags)
        self._frames = 0

    def sees(self):
        """Sends a frame, and says whether it was answered with detections."""
        self._process.stdin.write(JPEG)
        self._process.stdin.flush()
        result = self._result()
        assert result["frame"] == self._frames
        self._frames += 1
        return bool(result.get("detections"))


@contextmanager
def filming(target):
    """Keeps a camera going that may lose no frame."""
    stop = threading.Event()

    def film(camera):
        while not stop.wait(0.02):
            assert camera.sees()

    with ThreadPoolExecutor() as pool, Camera(target, "--every-frame") as camera:
        frames = pool.submit(film, camera)
        try:
            yield
        finally:
            stop.set()
        frames.result(timeout=60)


def test_a_rolling_restart_behind_haproxy_fails_no_request(haproxy, start, digit_work, tmp_path):
    flags = ["--shutdown-delay", 3]  # The default beyond loopback.
    replicas = [start(f"127.0.0.1:{free_port()}", *flags) for _ in range(3)]
    addresses = [replica.address for replica in replicas]
    with HAProxy(haproxy, tmp_path, addresses) as proxy:
        proxy.await_state("UP", *addresses)
        with Traffic(proxy, *digit_work, threads=6) as traffic, filming(proxy):
            # So the camera is on a replica that will be stopped.
            wait_for(lambda: any(replica.metric("yolo_streams") for replica in replicas))
            for old in replicas:
                assert old.stop() == 0, old.log
                new = start(old.address, *flags)
                proxy.await_state("UP", new.address)
                wait_for(lambda new=new: traffic.lost or answered(new) >= 20)
                assert not traffic.lost
    assert traffic.served and not traffic.wrong


def test_a_killed_replica_behind_haproxy_fails_no_image(haproxy, start, tmp_path):
    replicas = [start(f"127.0.0.1:{free_port()}") for _ in range(3)]
    addresses = [replica.address for replica in replicas]
    with HAProxy(haproxy, tmp_path, addresses) as proxy, ThreadPoolExecutor() as pool:
        proxy.await_state("UP", *addresses)
        with Job(proxy) as job, filming(proxy):
            [victim] = wait_for(lambda: [it for it in replicas if it.metric("yolo_streams")])
            wait_for(lambda: job.succeeds() and answered(victim))
            # Frozen first, so that it certainly dies with images that it has not answered.
            victim.process.send_signal(signal.SIGSTOP)
            images = pool.submit(job.succeeds, 1000)
            wait_for(lambda: unread_bytes(victim) > len(JPEG))
            victim.process.kill()
            assert images.result()


def test_a_new_replica_behind_haproxy_gets_its_share(haproxy, start, tmp_path):
    replicas = [start(f"127.0.0.1:{free_port()}") for _ in range(2)]
    late = f"127.0.0.1:{free_port()}"
    with HAProxy(haproxy, tmp_path, [*(it.address for it in replicas), late]) as proxy:

        def work():
            for _ in range(150):
                proxy.detect(encoded=JPEG)

        proxy.await_state("DOWN", late)
        assert shares(replicas, work) == pytest.approx([1 / 2] * 2, abs=0.1)
        replicas.append(start(late))
        proxy.await_state("UP", late)
        assert shares(replicas, work) == pytest.approx([1 / 3] * 3, abs=0.1)


def test_haproxy_passes_on_refusals_and_cancellations(haproxy, start, tmp_path):
    replica = start(f"127.0.0.1:{free_port()}")
    with HAProxy(haproxy, tmp_path, [replica.address] * 3) as proxy:
        proxy.await_state("UP", replica.address)
        with pytest.raises(grpc.RpcError) as refusal:
            proxy.detect(encoded=JPEG, model="other")
        assert refusal.value.code() == grpc.StatusCode.NOT_FOUND

        over = threading.Event()

        def frames():
            yield messages.DetectStreamRequest(request={"encoded": JPEG})
            over.wait(60)

        stream = proxy.stub.DetectStream(frames())
        assert next(stream).response.detections
        stream.cancel()
        over.set()
        wait_for(lambda: replica.metric("yolo_streams") == 0)


def test_haproxy_follows_a_replicas_cards_over_tls(haproxy, start, tmp_path):
    authority, _ = issue(tmp_path, "ca")
    certificate, key = issue(tmp_path, "server", "ca")
    both, token = tmp_path / "both.pem", tmp_path / "token"
    both.write_text(certificate.read_text() + key.read_text())
    token.write_text("a-token-for-this-test\n")
    cards = Cards(1, "kv260")
    flags = ["--cards=require", "--tls-cert", certificate, "--tls-key", key, "--token-file", token]
    replica = start(f"127.0.0.1:{free_port()}", *flags, within=cards.command)
    variables = {
        "YOLO_PROXY_CERT": both,
        "YOLO_SERVER_CA": authority,
        "YOLO_SERVER_NAME": "localhost",
    }
    with HAProxy(haproxy, tmp_path, [replica.address] * 3, **variables) as proxy:
        proxy.await_state("UP", replica.address)
        detect = client_command(proxy, "detect", "--tls-ca", authority, DIGITS_SAMPLE)
        assert run(*detect, "--token-file", token).returncode == 0
        assert "needs a token" in run(*detect).stderr
        cards.set(fault="vanish")
        # Work shows the loss at once, which spares the wait for the server's own test.
        run(*detect, "--token-file", token, "--timeout=1")
        proxy.await_state("DOWN", replica.address)
        assert "not ready" in proxy.log
        cards.set(fault="none")
        proxy.await_state("UP", replica.address)


def test_haproxy_takes_no_other_address_without_tls(haproxy):
    check = run(haproxy, "-c", "-f", HAPROXY_CONFIG, env={"YOLO_PROXY_HOST": "127.0.0.2"})
    assert check.returncode != 0 and "needs YOLO_PROXY_CERT" in check.stderr


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (grpc.StatusCode.UNKNOWN, "Stream removed"),
        (grpc.StatusCode.INTERNAL, "Received RST_STREAM with error code 2"),
    ],
)
def test_a_reply_that_a_proxy_broke_off_is_asked_for_again(server, code, words):
    calls = []

    class Proxy(services.DetectorServicer):
        def GetStatus(self, request, context):
            return server.status()

        def Detect(self, request, context):
            calls.append(request)
            return server.stub.Detect(request) if len(calls) > 1 else context.abort(code, words)

    proxy = grpc.server(ThreadPoolExecutor())
    services.add_DetectorServicer_to_server(Proxy(), proxy)
    target = SimpleNamespace(address=f"127.0.0.1:{proxy.add_insecure_port('127.0.0.1:0')}")
    proxy.start()
    try:
        result = run(*client_command(target, "detect", DIGITS_SAMPLE))
    finally:
        proxy.stop(None).wait()
    assert result.returncode == 0 and len(calls) == 2, result.stderr


class Name:
    """A name whose replicas have one port, each on a loopback address of its own."""

    def __init__(self, dns, start):
        self._dns, self._start, self._port, self._count = dns, start, free_port(), 0
        self.address = dns.target(self._port)

    def add(self, *flags, **options):
        self._count += 1
        host = f"127.0.0.{self._count}"
        replica = self._start(f"{host}:{self._port}", *flags, **options)
        self._dns.hosts.append(host)
        return replica

    def withdraw(self, replica):
        self._dns.hosts.remove(replica.address.partition(":")[0])


@pytest.fixture
def name(start):
    with NameServer() as dns:
        yield Name(dns, start)


def test_a_new_address_gets_its_share_once_connections_age(name):
    replicas = [name.add("--max-connection-age", 1) for _ in range(2)]
    with Job(name) as job:

        def even():
            fair = [1 / len(replicas)] * len(replicas)
            return shares(replicas, job.succeeds) == pytest.approx(fair, abs=0.05)

        wait_for(even)
        replicas.append(name.add())
        wait_for(lambda: job.succeeds(10) and answered(replicas[-1]))
        wait_for(even)


def test_a_client_follows_a_name_whose_replicas_are_all_replaced(name):
    old = name.add()
    with Job(name) as job, filming(name):
        for _ in range(3):
            wait_for(lambda old=old: job.succeeds() and old.metric("yolo_streams"))
            new = name.add()
            name.withdraw(old)
            assert old.stop() == 0
            old = new
        assert job.succeeds() and answered(old)


def test_requests_and_cameras_leave_replicas_that_have_no_card(name):
    cards = Cards(1, "kv260")
    failing = name.add("--cards=require", "--max-connection-age", 1, within=cards.command)
    with Camera(name) as camera:
        wait_for(camera.sees)
        working = name.add()
        cards.set(fault="vanish")
        with pytest.raises(grpc.RpcError):
            failing.stub.Detect(messages.DetectRequest(encoded=JPEG), timeout=1)
        wait_for(lambda: not failing.healthy())
        wait_for(camera.sees)
        assert working.metric("yolo_streams") == 1
    with Job(name) as job:
        assert job.succeeds(500)
    assert failing.metric("yolo_requests_total", code="UNAVAILABLE") > 100


def test_health_skips_verification_only_on_this_machine(name):
    name.add()
    assert run(*client_command(name, "health")).returncode == 0
    refused = run(*client_command(name, "health", "--tls-skip-verify"))
    assert refused.returncode == 1 and "must be verified" in refused.stderr
