"""What `cmake --install` and `cpack` make works away from the source and the build."""

import json
import re
import socket
import subprocess

import pytest
from serving import BIN_DIR, ROOT, TIMEOUT_S, run

BUILD = BIN_DIR.parent
pytestmark = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="a sanitised build cannot be installed"
)


def check(*words, **options):
    result = run(*words, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that nothing can rely on its path."""
    first = tmp_path_factory.mktemp("install") / "first"
    check("cmake", "--install", BUILD, "--prefix", first)
    assert all(line.startswith(str(first)) for line in (BUILD / "install_manifest.txt").open())
    return first.rename(first.with_name("moved"))


@pytest.fixture(scope="module")
def address(prefix):
    """Of the installed server on an installed virtual card, once it has told systemd it is up."""
    cards = [prefix / "bin/yolo-virtual-cards", "--board", "kv260", "--"]
    server = [prefix / "bin/yolo-server", "--models", prefix / "share/yolo/models"]
    flags = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(TIMEOUT_S)
        environment = {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode()}
        with subprocess.Popen(
            cards + server + flags, env=environment, cwd="/", stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                assert systemd.recv(100) == b"READY=1"
                found = (re.search(r"ready: gRPC on (\S+),", line) for line in process.stderr)
                yield next(filter(None, found))[1]
            finally:
                process.terminate()


def test_the_installed_programs_serve_the_built_in_model(prefix, address):
    client = [prefix / "bin/yolo-client", "detect", "--server", address, "--format", "jsonl"]
    reply = json.loads(check(*client, prefix / "share/yolo/sample.jpg"))
    assert (reply["model"], reply["device"]) == ("digits", "0000:01:00.1")
    assert reply["detections"]


def test_another_project_links_the_client_library(prefix, address, tmp_path):
    check("cmake", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    check("cmake", "--build", tmp_path)
    found = check(tmp_path / "example-detect", address, prefix / "share/yolo/sample.jpg")
    assert re.fullmatch(r"(\d 0\.\d+ at .*\n)+", found)


def test_every_installed_header_compiles_alone(prefix):
    include = prefix / "include/yolo"
    headers = [path for path in include.rglob("*.h") if ".pb." not in path.name]
    assert include / "client/camera.h" in headers
    check("g++", "-std=c++20", "-fsyntax-only", f"-I{include}", "-xc++", *headers)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    check("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


def test_only_the_card_package_needs_xrt(packages):
    needs_xrt = {
        name: "libxrt" in check("dpkg-deb", "--field", path, "Depends")
        for name, path in packages.items()
    }
    assert needs_xrt == {
        "yolo-card": True,
        "yolo-client": False,
        "yolo-client-dev": False,
        "yolo-server": False,
    }


@pytest.mark.parametrize("name", ["yolo-server", "yolo-card"])
def test_systemd_accepts_the_unit_and_rates_it_as_confined(packages, name, tmp_path):
    check("dpkg-deb", "--extract", packages[name], tmp_path)
    unit = [f"--root={tmp_path}", f"{name}.service"]
    complaints = run("systemd-analyze", "verify", "--recursive-errors=no", *unit)
    assert (complaints.returncode, complaints.stderr) == (0, "")
    check("systemd-analyze", "security", "--offline=yes", "--threshold=20", *unit)
