"""How `yolo-model build` chooses a precision."""

import numpy as np
import pytest
from model_tool import DIGITS_CALIBRATION, DIGITS_CFG, digit_scenes, report, yolo_model
from PIL import Image


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return digit_scenes(tmp_path_factory.mktemp("scenes"), count=48, seed=8)[0]


def attempt(source, images, folder, *flags):
    """What it says, and the precision of what it writes."""
    output = folder / "out.yolo"
    done = yolo_model("build", source, "--calibration", images, "-o", output, *flags)
    assert output.exists() == (done.returncode == 0) and done.stdout == ""
    return done.stderr, report("inspect", output)["precision"] if output.exists() else None


def test_int8_is_taken_when_held_out_images_agree(tmp_path, images):
    said, precision = attempt(DIGITS_CFG, images, tmp_path)
    assert precision == "int8"
    assert "Calibrating on 36 images" in said and "the other 12 images" in said
    assert "Agreement: 9" in said and "% at conv" in said


def test_too_few_images_give_int16(tmp_path):
    said, precision = attempt(DIGITS_CFG, DIGITS_CALIBRATION, tmp_path)
    assert precision == "int16" and "at least 40 images" in said


def test_images_without_objects_give_int16(tmp_path):
    for grey in range(40):
        Image.new("L", (64, 64), 6 * grey).save(tmp_path / f"{grey}.png")
    said, precision = attempt(DIGITS_CFG, tmp_path, tmp_path)
    assert precision == "int16" and "sure of only 0 things" in said


@pytest.fixture
def fragile(tmp_path):
    """The built-in model behind two layers that add a large constant and take it off again."""
    net, rest = DIGITS_CFG.read_text().split("[convolutional]", 1)
    extra = "[convolutional]\nfilters=3\nsize=1\nactivation=linear\n"
    rest = rest.replace("-1,8", "-1,10").replace("-1, 8", "-1,10")
    (tmp_path / "fragile.cfg").write_text(net + 2 * extra + "[convolutional]" + rest)
    weights = DIGITS_CFG.with_suffix(".weights").read_bytes()
    shifts = np.float32([[offset] * 3 + list(np.eye(3).ravel()) for offset in (1000, -1000)])
    (tmp_path / "fragile.weights").write_bytes(weights[:20] + shifts.tobytes() + weights[20:])
    return tmp_path / "fragile.cfg"


def test_a_network_that_int8_hurts_gets_int16(tmp_path, images, fragile):
    said, precision = attempt(fragile, images, tmp_path)
    assert precision == "int16" and "int8 agrees with float by less than" in said
    assert "% at conv0" in said


def test_a_collapsed_model_is_not_written(tmp_path, images, fragile):
    said, precision = attempt(fragile, images, tmp_path, "--precision", "int8")
    assert precision is None and "collapsed in int8" in said
