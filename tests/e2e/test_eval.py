"""`yolo-model eval` against pycocotools and plain counting."""

import json
import shutil

import numpy as np
import pytest
from model_tool import build, coco_scores, digit_scenes, report, served_results, yolo_model
from PIL import Image
from serving import DIGITS_MODEL


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return digit_scenes(tmp_path_factory.mktemp("scenes"), count=60, seed=7)


def evaluate(images, annotations, *flags):
    return yolo_model(
        "eval", DIGITS_MODEL, "--images", images, "--annotations", annotations, *flags
    )


def rewritten(annotations, folder, change):
    coco = json.loads(annotations.read_text())
    change(coco)
    (folder / "changed.json").write_text(json.dumps(coco))
    return folder / "changed.json"


def roughen(coco):
    """Moves and doubles boxes, makes crowds and empties a class, so that every rule is at work."""
    random = np.random.default_rng(1)
    marks = [mark for mark in coco["annotations"] if mark["category_id"] != 3]
    marks += [dict(mark) for mark in marks[::5]]
    for number, mark in enumerate(marks, 1):
        box = abs(mark["bbox"] + random.normal(0, 1.5, 4))
        mark.update(id=number, iscrowd=int(number % 7 == 0), bbox=box.tolist())
    coco["annotations"] = marks


def test_boxes_score_as_in_pycocotools(tmp_path, scenes):
    images, annotations = scenes[0], rewritten(scenes[1], tmp_path, roughen)
    ours = report("eval", DIGITS_MODEL, "--images", images, "--annotations", annotations)
    theirs = coco_scores(served_results(DIGITS_MODEL, images, annotations), annotations)
    scores = ours["quantised"]
    assert 20 < scores["ap"] < 70
    assert [scores[key] for key in ("ap", "ap50", "ap75")] == pytest.approx(100 * theirs.stats[:3])
    by_class = theirs.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))
    assert [entry["ap"] for entry in scores["classes"]] == pytest.approx(
        [100 * ap if ap >= 0 else None for ap in by_class]
    )
    assert 0 < abs(ours["float"]["ap"] - scores["ap"]) < 1

    cells = [cell for cell in theirs.evalImgs if cell and cell["aRng"] == theirs.params.areaRng[0]]
    score = np.concatenate([cell["dtScores"] for cell in cells])
    counted = np.concatenate([cell["dtIgnore"][0] for cell in cells]) == 0
    right = counted & (np.concatenate([cell["dtMatches"][0] for cell in cells]) > 0)
    objects = sum(np.sum(cell["gtIgnore"] == 0) for cell in cells)
    assert len(scores["thresholds"]) == 19
    for row in scores["thresholds"]:
        above = score >= row["threshold"]
        assert row["precision"] == pytest.approx(100 * right[above].sum() / counted[above].sum())
        assert row["recall"] == pytest.approx(100 * right[above].sum() / objects)


def test_the_tables_show_the_same_figures(scenes):
    figures = json.loads(evaluate(*scenes, "--json").stdout)
    exact, rounded = figures["float"]["ap"], figures["quantised"]["ap"]
    rows = [line.split() for line in evaluate(*scenes).stdout.splitlines()]
    assert ["AP", f"{exact:.1f}", f"{rounded:.1f}", f"{rounded - exact:+.1f}"] in rows


def test_images_on_one_side_only_are_left_out_with_a_note(tmp_path, scenes):
    files = sorted(scenes[0].iterdir())
    for file in files[:10]:
        shutil.copy(file, tmp_path)
    shutil.copy(files[0], tmp_path / "stray.jpg")
    done = evaluate(tmp_path, scenes[1], "--json")
    assert json.loads(done.stdout)["images"] == 10
    assert "do not list: 1" in done.stderr and "not in the folder: 50" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda coco: coco.pop("annotations"), "not a COCO annotations file"),
        (lambda coco: coco["annotations"].clear(), "marks nothing"),
        (lambda coco: coco["annotations"][0]["bbox"].pop(), "is not [x, y, width, height]"),
        (lambda coco: coco["images"].clear(), "lists none of the 60 images"),
        (lambda coco: coco["categories"].pop(), "9 categories match the model's 10"),
    ],
)
def test_unusable_annotations_are_refused(tmp_path, scenes, change, message):
    done = evaluate(scenes[0], rewritten(scenes[1], tmp_path, change))
    assert (done.returncode, done.stdout) == (1, "")
    assert "changed.json" in done.stderr and message in done.stderr


@pytest.fixture
def swatches(tmp_path):
    """A classifier that names the strongest of red, green and blue, and 9 images of which it gets
    all the red, two thirds of the green and none of the blue right."""
    (tmp_path / "rgb.cfg").write_text(
        "[net]\nwidth=8\nheight=8\nchannels=3\n"
        "[convolutional]\nfilters=3\nsize=1\nactivation=linear\n[avgpool]\n[softmax]\n"
    )
    numbers = np.float32([0, 0, 0, *(4 * np.eye(3)).ravel()])
    (tmp_path / "rgb.weights").write_bytes(np.int32([0, 1, 0, 0]).tobytes() + numbers.tobytes())
    (tmp_path / "rgb.names").write_text("red\ngreen\nblue\n")
    images = tmp_path / "images"
    for name, colours in {
        "red": "red red red",
        "green": "lime lime blue",
        "blue": "red red lime",
    }.items():
        (images / name).mkdir(parents=True)
        for number, colour in enumerate(colours.split()):
            Image.new("RGB", (8, 8), colour).save(images / name / f"{name}{number}.png")
    flags = ["--labels", tmp_path / "rgb.names"]
    return build(tmp_path / "rgb.cfg", tmp_path / "rgb.yolo", *flags, calibration=images), images


def test_a_classifier_is_scored_by_folders_or_by_annotations(tmp_path, swatches):
    model, images = swatches
    files = sorted(images.glob("*/*.png"))
    ids = {"blue": 1, "green": 2, "red": 3}
    coco = {
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
        "images": [{"id": file.stem, "file_name": file.name} for file in files],
        "annotations": [{"image_id": f.stem, "category_id": ids[f.parent.name]} for f in files],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    for flags in ([], ["--annotations", tmp_path / "coco.json"]):
        figures = report("eval", model, "--images", f"{images}/", *flags)
        for scores in (figures["float"], figures["quantised"]):
            assert (scores["top1"], scores["top5"]) == pytest.approx((500 / 9, 100))
            assert [entry["top1"] for entry in scores["classes"]] == pytest.approx(
                [100, 200 / 3, 0]
            )


def test_folders_that_are_not_the_classes_are_refused(swatches):
    model, images = swatches
    shutil.copytree(images / "red", images / "pink")
    done = yolo_model("eval", model, "--images", images)
    assert done.returncode == 1 and "4 folders match" in done.stderr and '"pink"' in done.stderr


def test_folders_match_whatever_their_case_but_never_against_their_names(swatches):
    model, images = swatches
    (images / "red").rename(images / "Red")
    (images / "green").rename(images / "GREEN")
    assert report("eval", model, "--images", images)["float"]["top1"] == pytest.approx(500 / 9)
    (images / "Red").rename(images / "scarlet")
    done = yolo_model("eval", model, "--images", images)
    assert done.returncode == 1 and "nor in order" in done.stderr
