"""`yolo-client detect --output`, and `yolo-client bench`."""

import json
import random
import shutil
import signal
import subprocess
import time

import pytest
from farming import free_port
from PIL import Image
from serving import DIGITS_MODEL, DIGITS_SAMPLE, TIMEOUT_S, Server, client_command, run, wait_for

NAMES = ['say "hi"', "two\nlines", "tab\tand\\slash", "犬と猫", "\udcff"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """600 of them, and two that are corrupt."""
    folder = tmp_path_factory.mktemp("photos")
    sources = sorted(DIGITS_MODEL.with_name("calibration").iterdir())
    for number in range(600):
        (folder / f"{number % 7}").mkdir(exist_ok=True)
        name = f"{number % 7}/{NAMES[number % 5]} {number}.jpg"
        (folder / name).symlink_to(sources[number % len(sources)])
    for name in ("0/corrupt.jpg", "5/empty.png"):
        (folder / name).write_bytes(b"")
    return folder


@pytest.mark.parametrize("form", ["table", "jsonl", "coco", "yolo"])
def test_however_often_it_is_killed_the_output_is_that_of_one_run(server, photos, tmp_path, form):
    command = client_command(server, "detect", "--format", form, photos)
    expected = run(*command).stdout
    output, progress = tmp_path / "out", tmp_path / "out.progress"
    chance = random.Random(form)
    for share in (0.1, 0.4, 0.7):
        with subprocess.Popen([*command, "--output", output], stderr=subprocess.DEVNULL) as client:
            least = share * len(expected)
            wait_for(lambda least=least: output.exists() and output.stat().st_size > least)
            client.kill()
        # As after a power cut, either file may have lost its end.
        with chance.choice([output, progress]).open("r+b") as file:
            file.truncate(file.seek(0, 2) - chance.randrange(300))

    for _ in range(2):
        answered = server.status().devices[0].images
        done = run(*command, "--output", output)
        assert output.read_text() == expected and not done.stdout
        assert done.returncode == 1 and "2 of 602 images failed" in done.stderr
        assert "corrupt.jpg: " in done.stderr and "empty.png: " in done.stderr
        assert server.status().devices[0].images - answered < 300
    assert server.status().devices[0].images == answered
    if form == "jsonl":
        names = {
            json.loads(line)["image"].rsplit("/", 1)[1].rsplit(" ", 1)[0]
            for line in expected.splitlines()
        }
        assert names >= {*NAMES[:4], "\ufffd"}


def test_a_file_that_is_not_its_own_is_left_alone(server, tmp_path):
    output = tmp_path / "out"
    command = client_command(server, "detect", "--output", output, DIGITS_SAMPLE)
    output.write_text("precious")
    assert "no earlier run" in run(*command).stderr and output.read_text() == "precious"
    output.unlink()
    assert run(*command).returncode == 0
    first = output.read_text()
    assert "another model, format or options" in run(*command, "--threshold", "0.9").stderr
    output.write_text(first.upper())
    assert "has been changed" in run(*command).stderr and output.read_text() == first.upper()
    output.write_text("short")
    assert "has been changed" in run(*command).stderr and output.read_text() == "short"
    output.write_text(first + "my notes")
    assert "other" in run(*command, "--save-labels", tmp_path).stderr
    assert "out.cut" in run(*command).stderr
    assert (output.read_text(), (tmp_path / "out.cut").read_text()) == (first, "my notes")
    output.unlink()
    assert run(*command, "--threshold", "0.9").returncode == 0


def test_a_job_that_is_moved_and_added_to_repeats_and_overwrites_nothing(server, tmp_path):
    (tmp_path / "job/in").mkdir(parents=True)
    shutil.copy(DIGITS_SAMPLE, tmp_path / "job/in/a.jpg")
    command = client_command(
        server, "detect", "--format=jsonl", "--output=out", "--save-labels=labels"
    )
    assert run(*command, "in", cwd=tmp_path / "job").returncode == 0
    job = (tmp_path / "job").rename(tmp_path / "moved")
    labels = (job / "labels/a.txt").read_text()
    Image.new("RGB", (8, 8)).save(job / "in/a.bmp")
    (job / "link").symlink_to("in")
    assert run(*command, "link", cwd=job).returncode == 0
    assert [json.loads(line)["image"] for line in (job / "out").read_text().splitlines()] == [
        "in/a.jpg",
        "link/a.bmp",
    ]
    assert (job / "labels/a.txt").read_text() == labels != ""


def test_the_next_run_adds_new_images_and_those_that_could_not_be_read(server, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(DIGITS_SAMPLE, tmp_path / "in/b.jpg")
    flags = ["--format=coco", "--output", tmp_path / "out"]
    first = run(*client_command(server, "detect", *flags, "in", "late.jpg"), cwd=tmp_path)
    assert "will try 1 of them again" in first.stderr
    for name in ("in/a.jpg", "late.jpg"):
        shutil.copy(DIGITS_SAMPLE, tmp_path / name)
    assert (
        run(
            *client_command(server, "detect", *flags, tmp_path / "in/", tmp_path / "late.jpg")
        ).returncode
        == 0
    )
    ids = [it["image_id"] for it in json.loads((tmp_path / "out").read_text())]
    assert ids == [name for name in ("b", "a", "late") for _ in range(len(ids) // 3)] != []


def test_it_outlasts_refusals_and_a_restart_and_shows_progress(photos, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    output = tmp_path / "out"
    with Server(DIGITS_MODEL, "--max-queue-requests", 2, listen=address) as first:
        command = client_command(first, "detect", "--format=jsonl", "--output", output, photos)
        client = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        wait_for(lambda: first.metric("yolo_requests_total", code="RESOURCE_EXHAUSTED"))
    with pytest.raises(subprocess.TimeoutExpired):
        client.wait(2.5)
    with Server(DIGITS_MODEL, listen=address):
        log = client.communicate(timeout=TIMEOUT_S)[1]
    assert " a second, " in log and " left" in log and "these failed" in log and "2 of 602" in log
    assert len({json.loads(line)["image"] for line in output.read_text().splitlines()}) == 602


def test_bench_keeps_to_its_rate_and_counts_what_the_server_counts(start_server):
    server = start_server(DIGITS_MODEL)

    def bench(*flags):
        before = server.status().devices[0].images
        done = run(
            *client_command(server, "bench", "--json", "--warm-up=0", "--duration=1", *flags)
        )
        return json.loads(done.stdout), server.status().devices[0].images - before

    report, answered = bench("--rate=10", DIGITS_SAMPLE)
    assert 0 < report["images"] <= answered <= 10 and report["devices"] == {"cpu": report["images"]}
    report, answered = bench("--jobs=3", "--size=64x48")
    assert answered - 3 <= report["images_per_second"] <= answered and not report["failures"]
    assert 0 < report["p50_ms"] <= report["p99_ms"] <= report["max_ms"]

    before = server.status().devices[0].images
    command = client_command(server, "bench", "--json", "--warm-up=0", "--duration=2", "--rate=20")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        wait_for(lambda: server.status().devices[0].images > before)
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        server.process.send_signal(signal.SIGCONT)
        assert json.load(client.stdout)["p99_ms"] > 1000
    assert "not an image" in run(*client_command(server, "bench", DIGITS_MODEL)).stderr
