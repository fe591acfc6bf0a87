"""yolo-model's command line."""

import shutil

import pytest
from model_tool import DIGITS_CALIBRATION, DIGITS_CFG, YOLOV3_TINY_CFG, build, report, yolo_model
from serving import DIGITS_MODEL

LABELS = DIGITS_CFG.with_suffix(".names")
WEIGHTS = DIGITS_CFG.with_suffix(".weights")


def test_building_again_gives_the_committed_model_byte_for_byte(tmp_path):
    built = build(
        DIGITS_CFG,
        tmp_path / "again.yolo",
        "--labels",
        LABELS,
        "--precision",
        "int8",
        "--threads",
        3,
    )
    assert built.read_bytes() == DIGITS_MODEL.read_bytes()


def test_files_from_windows_give_the_same_model(tmp_path):
    for source in (DIGITS_CFG, LABELS):
        text = "\ufeff# My copy\n" + source.read_text().replace("=", " = ").replace("\n", "  \n")
        (tmp_path / source.name).write_text(text, newline="\r\n")
    flags = ["--weights", WEIGHTS, "--labels", tmp_path / LABELS.name, "--precision", "int8"]
    built = build(tmp_path / DIGITS_CFG.name, tmp_path / "windows.yolo", *flags)
    assert built.read_bytes() == DIGITS_MODEL.read_bytes()


@pytest.mark.skipif(not YOLOV3_TINY_CFG.exists(), reason="Debian's darknet is not installed")
def test_inspect_counts_what_darknet_counts(tmp_path):
    model = build(
        YOLOV3_TINY_CFG, tmp_path / "tiny.yolo", "--random-weights", "--precision", "int12"
    )
    about = report("inspect", model)
    # Darknet prints 5.565 BFLOPs for this cfg.
    assert 2 * about["macs"] == pytest.approx(5.565e9, rel=1e-4)
    assert about["precision"] == "int12"
    assert [about["layers"][-1][key] for key in ("width", "height", "channels")] == [26, 26, 255]
    table = yolo_model("inspect", model).stdout
    assert "13x13x1024" in table and "797,442,048" in table and "int12" in table


def test_flags_override_the_preprocessing(tmp_path):
    model = build(
        DIGITS_CFG, tmp_path / "m.yolo", "--fit", "top-left", "--pad-value", 0, "--top-k", 7
    )
    about = report("inspect", model)
    assert (about["input"]["fit"], about["input"]["pad_value"], about["top_k"]) == (
        "top-left",
        0,
        7,
    )


def test_bench_reports_every_layer():
    timing = report("bench", DIGITS_MODEL, "--threads", 2, "--seconds", 0)
    names = [layer["name"] for layer in report("inspect", DIGITS_MODEL)["layers"]]
    assert [layer["name"] for layer in timing["layers"]] == names
    assert timing["median_ms"] >= timing["min_ms"] > 0


def test_a_failed_build_names_the_cause_and_keeps_the_old_model(tmp_path):
    output = tmp_path / "m.yolo"
    output.write_text("old")
    (tmp_path / "short.weights").write_bytes(WEIGHTS.read_bytes()[:1000])
    (tmp_path / "empty").mkdir()
    photos = shutil.copytree(DIGITS_CALIBRATION, tmp_path / "photos")
    (photos / "cut.jpg").write_bytes(min(photos.iterdir()).read_bytes()[:3000])
    good = ["--calibration", DIGITS_CALIBRATION]
    for flags, message in [
        ([*good, "--weights", tmp_path / "short.weights"], "short.weights: 1,000 bytes, but"),
        ([*good, "--weights", tmp_path / "gone.weights"], "gone.weights: No such file"),
        ([*good, "--labels", DIGITS_CFG], "labels, but the model has 10 classes"),
        (["--calibration", tmp_path / "empty"], "empty: no JPEG"),
        ([*good, "--size", "100x50"], "multiple of 32"),
        (["--calibration", photos], "cut.jpg: "),
    ]:
        done = yolo_model("build", DIGITS_CFG, "-o", output, *flags)
        assert (done.returncode, done.stdout) == (1, "")
        assert message in done.stderr
        assert output.read_text() == "old"


def test_a_missing_output_folder_is_reported_before_calibrating(tmp_path):
    output = tmp_path / "gone" / "m.yolo"
    done = yolo_model("build", DIGITS_CFG, "--calibration", DIGITS_CALIBRATION, "-o", output)
    assert done.returncode == 1 and "there is no folder" in done.stderr
    assert "Calibrating" not in done.stderr


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-o", "m.cfg"],
        ["-o", "m.yolo", "--precision", "int4"],
        ["-o", "m.yolo", "--random-weights", "--weights", WEIGHTS],
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, flags):
    done = yolo_model(
        "build", DIGITS_CFG, "--calibration", DIGITS_CALIBRATION, *flags, cwd=tmp_path
    )
    assert done.returncode == 2
    assert list(tmp_path.iterdir()) == []
