"""`yolo-model pull` and the quick start, against a mirror on loopback."""

import functools
import http.server
import os
import subprocess
import threading

import pytest
from model_tool import DARKNET_DIR, report, yolo_model
from PIL import Image
from serving import BIN_DIR, ROOT

NAME = "yolo-fastest-1.1-xl"


class Mirror:
    def __init__(self, tmp_path):
        self.files = tmp_path / "mirror"
        self.files.mkdir()
        self.cache = tmp_path / "cache"
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.files)
        self.server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        self.environment = os.environ | {
            "YOLO_MODEL_MIRROR": f"http://127.0.0.1:{self.server.server_port}",
            "YOLO_MODEL_CACHE": str(self.cache),
            "YOLO_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
        }

    def fill(self, data_dir):
        for file in [*data_dir.glob("models/darknet/*"), *data_dir.glob("coco/calibration/*")]:
            (self.files / file.name).symlink_to(file.resolve())

    def pull(self, **changes):
        return yolo_model("pull", NAME, cwd=self.files.parent, env=self.environment | changes)

    def quickstart(self, *words, **changes):
        environment = self.environment | {"YOLO_BIN": str(BIN_DIR)} | changes
        command = [ROOT / "deploy/quickstart.sh", *words]
        return subprocess.run(
            command, cwd=self.files.parent, env=environment, capture_output=True, text=True
        )


@pytest.fixture
def mirror(tmp_path):
    mirror = Mirror(tmp_path)
    threading.Thread(target=mirror.server.serve_forever, args=[0.01]).start()
    yield mirror
    mirror.server.shutdown()
    mirror.server.server_close()


def test_downloads_once_and_mends_a_damaged_cache(mirror, data_dir, tmp_path):
    mirror.fill(data_dir)
    assert mirror.pull().returncode == 0
    first = report("inspect", tmp_path / f"{NAME}.yolo")
    assert first["labels"][16] == "dog"

    next(mirror.cache.rglob("*.weights")).write_text("damaged")
    assert "has the wrong SHA-256" in mirror.pull(YOLO_OFFLINE="1").stderr
    for file in mirror.files.iterdir():
        if file.suffix != ".weights":
            file.unlink()
    assert mirror.pull().returncode == 0
    assert report("inspect", tmp_path / f"{NAME}.yolo") == first


def test_a_file_with_another_hash_is_not_kept(mirror):
    (mirror.files / f"{NAME}.cfg").write_text("[net]\n")
    done = mirror.pull()
    assert done.returncode == 1
    assert "so it was discarded" in done.stderr
    assert not mirror.cache.exists()


@pytest.mark.parametrize(("offline", "cause"), [("1", "YOLO_OFFLINE"), ("0", "HTTP status 404")])
def test_quickstart_says_in_one_line_that_it_uses_the_built_in_model(
    mirror, tmp_path, sample_truth, offline, cause
):
    done = mirror.quickstart(YOLO_OFFLINE=offline)
    assert done.returncode == 0, done.stderr
    [notice] = [line for line in done.stderr.splitlines() if cause in line]
    assert "built-in" in notice
    assert len(done.stdout.splitlines()) > len(sample_truth["annotations"])
    assert Image.open(tmp_path / "detections/sample.jpg").size == (640, 480)


@pytest.mark.skipif(not DARKNET_DIR.exists(), reason="Debian's darknet is not installed")
def test_quickstart_finds_the_dog_the_bicycle_and_the_car(mirror, data_dir, tmp_path):
    mirror.fill(data_dir)
    done = mirror.quickstart(DARKNET_DIR / "data/dog.jpg")
    assert done.returncode == 0, done.stderr
    assert {"dog", "bicycle", "car"} <= set(done.stdout.split())
    assert Image.open(tmp_path / "detections/dog.jpg").size == (768, 576)
