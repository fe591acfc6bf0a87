"""TLS, mutual TLS and bearer tokens."""

import os
import shutil
import ssl
import time

import grpc
import pytest
from certificates import issue
from serving import (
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

TOKEN = "s3cr3t-0123456789"


@pytest.fixture
def tls(tmp_path):
    """The server's flags."""
    issue(tmp_path, "ca")
    certificate, key = issue(tmp_path, "server", "ca")
    return ["--tls-cert", certificate, "--tls-key", key]


def detects(server, *flags, **environment):
    command = client_command(server, "detect", *flags, DIGITS_SAMPLE)
    return run(*command, env={**os.environ, **environment}).returncode == 0


def shown_certificate(server):
    host, port = server.address.split(":")
    return ssl.get_server_certificate((host, int(port)))


def test_tls_lets_in_only_clients_that_speak_it(tmp_path, tls):
    other, _ = issue(tmp_path, "other")
    with Server(DIGITS_MODEL, *tls) as server:
        assert detects(server, "--tls-ca", tmp_path / "ca.pem")
        assert not detects(server, "--tls-ca", other) and not detects(server, "--tls")
        assert "without TLS?" in run(*client_command(server, "status")).stderr


def test_mutual_tls_lets_in_only_clients_of_its_authority(tmp_path, tls):
    issue(tmp_path, "other")
    with Server(DIGITS_MODEL, *tls, "--tls-client-ca", tmp_path / "ca.pem") as server:
        trust = ["--tls-ca", tmp_path / "ca.pem"]
        assert not detects(server, *trust)
        for authority in ("ca", "other"):
            certificate, key = issue(tmp_path, "client", authority)
            assert detects(server, *trust, "--tls-cert", certificate, "--tls-key", key) == (
                authority == "ca"
            )


def test_a_certificate_is_taken_up_only_once_its_key_is_there(tmp_path, tls):
    with Server(DIGITS_MODEL, *tls) as server:
        old = shown_certificate(server)
        certificate, key = issue(tmp_path, "renewed", "ca", days=90)
        shutil.copy(certificate, tls[1])
        wait_for(lambda: "is not the key of" in server.log)
        assert shown_certificate(server) == old and detects(server, "--tls-ca", tmp_path / "ca.pem")
        shutil.copy(key, tls[3])
        wait_for(lambda: shown_certificate(server) == certificate.read_text())
        assert detects(server, "--tls-ca", tmp_path / "ca.pem")
        expires = server.metric("yolo_certificate_expiry_timestamp_seconds")
        assert expires == pytest.approx(time.time() + 90 * 86400, abs=600)


def test_bad_files_stop_start_up_by_name(tmp_path, tls):
    _, other_key = issue(tmp_path, "other")
    (half := tmp_path / "half.pem").write_text(tls[1].read_text() + tls[1].read_text()[:200])
    expired = tmp_path / "expired.pem"
    run(
        "openssl", "x509", "-in", tls[1], "-key", tls[3], "-days", "-1", "-out", expired, check=True
    )
    weak = ["--tls-cert", tmp_path / "weak.pem", "--tls-key", tmp_path / "weak.key"]
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:512",
        "-noenc",
        "-subj",
        "/CN=weak",
        "-out",
        weak[1],
        "-keyout",
        weak[3],
    )
    (tokens := tmp_path / "tokens").write_text(f"{TOKEN}\nBearer {TOKEN}\n")
    for flags, text in [
        ([*tls[:3], other_key], "is not the key of"),
        ([*tls[:3], tls[1]], "not a PEM private key"),
        ([*tls[:3], tmp_path / "gone"], "gone"),
        (["--tls-cert", half, *tls[2:]], "incomplete"),
        (weak, "too weak"),
        (["--tls-cert", expired, *tls[2:]], "expired"),
        ([*tls, "--tls-client-ca", tls[3]], "not a PEM certificate"),
        (["--token-file", tokens], "line 2"),
        (["--token-file", os.devnull], "no token"),
    ]:
        done = run(*server_command(DIGITS_MODEL, *flags))
        assert done.returncode == 1 and text in done.stderr
        assert TOKEN not in done.stderr and "BEGIN" not in done.stderr
    assert run(*server_command(DIGITS_MODEL, "--token-file", "")).returncode == 2


def test_every_call_but_health_needs_a_token(tmp_path):
    (tokens := tmp_path / "tokens").write_bytes(f"\ufeff# Cameras\r{TOKEN} \r\n\nsecond".encode())
    with Server(DIGITS_MODEL, "--token-file", tokens) as server:
        assert detects(server, "--token-file", tokens) and detects(server, YOLO_TOKEN="second")
        assert server.healthy()
        methods = [
            f"/yolo.v1.Detector/{name}"
            for name in ("Detect", "DetectStream", "Classify", "GetStatus")
        ]
        methods += [
            f"/inference.GRPCInferenceService/{name}"
            for name in ("ModelInfer", "ModelMetadata", "ModelReady", "ServerMetadata")
        ]
        for method in methods:
            for header in (None, TOKEN, "Bearer ", "Bearer # Cameras", f"Bearer {TOKEN[:-1]}"):
                metadata = [("authorization", header)] * bool(header)
                call = server.channel.unary_stream(method)(
                    b"", metadata=metadata, timeout=TIMEOUT_S
                )
                assert call.code() == grpc.StatusCode.UNAUTHENTICATED, (method, header)
        assert server.metric("yolo_requests_total", code="UNAUTHENTICATED") > 0
        assert TOKEN[:-1] not in server.metrics() + server.log


def test_revoking_a_token_ends_its_streams(tmp_path):
    (tokens := tmp_path / "tokens").write_text(TOKEN)
    with Server(DIGITS_MODEL, "--token-file", tokens) as server:

        def frames():
            while True:
                yield messages.DetectStreamRequest(request={"encoded": DIGITS_SAMPLE.read_bytes()})
                time.sleep(0.02)

        replies = server.stub.DetectStream(
            frames(), metadata=[("authorization", f"bearer {TOKEN}")], timeout=TIMEOUT_S
        )
        assert next(replies).response.detections
        tokens.write_text(f"# {TOKEN}")
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            list(replies)
        tokens.write_text("not one\nnew")
        wait_for(lambda: detects(server, YOLO_TOKEN="new"))
        assert not detects(server, YOLO_TOKEN=TOKEN)


def test_going_beyond_loopback_unprotected_takes_a_flag(tmp_path, tls):
    (tokens := tmp_path / "tokens").write_text(TOKEN)

    # With no model to load, a server that passes this check stops before it listens.
    def complaint(*flags, **addresses):
        return run(*server_command(tmp_path / "none.yolo", *flags, **addresses)).stderr

    for flags in ([], tls, ["--token-file", tokens]):
        assert "--insecure" in complaint(*flags, listen="0.0.0.0:0")
    for flags in (
        ["--insecure"],
        [*tls, "--token-file", tokens],
        [*tls, "--tls-client-ca", tls[1]],
    ):
        assert "none.yolo" in complaint(*flags, listen="0.0.0.0:0")
    assert "--public-metrics" in complaint(metrics_listen="0.0.0.0:0")
    assert "none.yolo" in complaint("--public-metrics", metrics_listen="0.0.0.0:0")
