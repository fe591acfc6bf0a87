"""Images of every ordinary kind: their pixels against Pillow and OpenCV, and their way through
yolo-client and yolo-server."""

import io
import subprocess
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from serving import BIN_DIR, Server
from test_client import detect_jsonl

# What to do to an upright image so that each EXIF orientation undoes it.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}

# A file name, the mode to convert to, and Pillow's options for saving.
KINDS: list[tuple[str, str, dict[str, Any]]] = [
    ("grey.jpg", "L", {}),
    ("cmyk.jpg", "CMYK", {}),
    ("444.jpg", "RGB", {"subsampling": "4:4:4"}),
    ("progressive.jpg", "RGB", {"progressive": True}),
    ("grey.png", "L", {}),
    ("grey-alpha.png", "LA", {}),
    ("16-bit.png", "I;16", {}),
    ("palette.png", "P", {}),
    ("rgb.png", "RGB", {}),
    ("alpha.png", "RGBA", {}),
    ("lossy.webp", "RGB", {}),
    ("lossless.webp", "RGBA", {"lossless": True}),
    ("rgb.bmp", "RGB", {}),
    ("alpha.bmp", "RGBA", {}),
    ("palette.bmp", "P", {}),
]


# Numbers of image::Fit.
STRETCH, CROP, INNER_CROP = 0, 3, 4


def prepare(
    data: bytes, size: tuple[int, int], *raw: object, fit: int = STRETCH, channels: str = "3"
) -> Any:
    """The frame that `data` gives, as rows of three channels."""
    words = [*size, fit, channels, 1, *raw]
    command = [str(BIN_DIR.parent / "tests/bin/prepare_image"), *map(str, words)]
    _, pixels = subprocess.check_output(command, input=data).split(b"\n", 1)
    return np.frombuffer(pixels, np.uint8).reshape(size[1], size[0], 4)[..., :3].astype(int)


def as_opencv_crops(image: Any, size: tuple[int, int], fit: int) -> Any:
    """Resizes all of `image` until it covers the frame, or 8/7 of it, and cuts out the middle."""
    height, width = image.shape[:2]
    cover = [round(side * 8 / 7) if fit == INNER_CROP else side for side in size]
    scale = max(Fraction(cover[0], width), Fraction(cover[1], height))
    resized = round(width * scale), round(height * scale)
    left, top = (resized[0] - size[0]) // 2, (resized[1] - size[1]) // 2
    whole = cv2.resize(image, resized, interpolation=cv2.INTER_LINEAR_EXACT)
    return whole[top : top + size[1], left : left + size[0]]


def as_pillow_sees(path: Path) -> Any:
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
        return np.dstack([np.asarray(image) >> 8] * 3)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]


def differing_from_pillow(paths: list[Path]) -> list[str]:
    assert paths
    return [
        path.name
        for path, expected in zip(paths, map(as_pillow_sees, paths), strict=True)
        if not np.array_equal(prepare(path.read_bytes(), expected.shape[1::-1]), expected)
    ]


def save_oriented(image: Image.Image, orientation: int, path: Path, **options: Any) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation in STORED_AS else image
    stored.save(path, exif=exif, **options)


def boxes(line: Any, scale: float = 1) -> dict[str, list[float]]:
    """The sample has each digit once at most."""
    return {
        found["label"]: [value / scale for value in found["box"].values()]
        for found in reversed(line["detections"])
        if found["score"] > 0.5
    }


def assert_alike(actual: dict[str, list[float]], expected: dict[str, list[float]]) -> None:
    assert expected and actual.keys() == expected.keys()
    for label, box in expected.items():
        assert actual[label] == pytest.approx(box, abs=0.1 * max(box[2:]))


@pytest.fixture(scope="module")
def every_kind(sample_image: Path, tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    folder = tmp_path_factory.mktemp("kinds")
    sample = Image.open(sample_image)
    for name, mode, options in KINDS:
        if mode == "I;16":
            image = Image.fromarray(np.asarray(sample.convert("L")).astype(np.uint16) * 257)
        else:
            image = sample.quantize() if mode == "P" else sample.convert(mode)
        image.save(folder / name, **options)
    return sorted(folder.iterdir())


@pytest.fixture
def outside_images(data_dir: Path) -> list[Path]:
    return sorted(path for path in (data_dir / "images").rglob("*") if path.is_file())


def test_pixels_of_every_kind_are_pillows(every_kind: list[Path]) -> None:
    assert differing_from_pillow(every_kind) == []


def test_pixels_of_the_format_suites_are_pillows(outside_images: list[Path]) -> None:
    assert differing_from_pillow(outside_images) == []


def test_resizing_is_opencvs() -> None:
    random = np.random.default_rng(0)
    for width, height, *size in random.integers(1, 700, (30, 4)).tolist():
        image = random.integers(0, 256, (height, width, 3), np.uint8)
        frame = prepare(image.tobytes(), (size[0], size[1]), "rgb", width, height)
        assert np.array_equal(frame, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR_EXACT))
        assert abs(frame - cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)).max() <= 2


def test_nv12_is_opencvs() -> None:
    planes = np.random.default_rng(0).integers(0, 256, (300, 320), np.uint8)
    frame = prepare(planes.tobytes(), (320, 200), "nv12", 320, 200)
    assert abs(frame - cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_NV12)).max() <= 1


@pytest.mark.parametrize("reduction", [2, 4, 8])
def test_reduced_jpeg_is_pillows_draft(sample_image: Path, reduction: int) -> None:
    draft = Image.open(sample_image)
    draft.draft("RGB", (draft.width // reduction, draft.height // reduction))
    assert np.array_equal(prepare(sample_image.read_bytes(), draft.size), np.asarray(draft))


@pytest.mark.parametrize("fit", [CROP, INNER_CROP])
def test_cropping_is_opencvs(fit: int) -> None:
    random = np.random.default_rng(0)
    slivers = [[1, 5000, 7, 7], [5000, 1, 7, 7], [3, 5000, 28, 14], [1, 1, 224, 224], [9, 5, 1, 1]]
    for width, height, *size in random.integers(1, 400, (20, 4)).tolist() + slivers:
        image = random.integers(0, 256, (height, width, 3), np.uint8)
        frame = prepare(image.tobytes(), (size[0], size[1]), "rgb", width, height, fit=fit)
        assert np.array_equal(frame, as_opencv_crops(image, (size[0], size[1]), fit))


@pytest.mark.parametrize("fit", [CROP, INNER_CROP])
def test_a_crop_is_cut_from_the_upright_image(tmp_path: Path, fit: int) -> None:
    # Each of these loses an odd number of pixels along one axis, which a mirror could misplace.
    for shape in [(50, 77, 3), (77, 50, 3)]:
        image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        for orientation in range(1, 9):
            save_oriented(Image.fromarray(image), orientation, tmp_path / "a.png")
            frame = prepare((tmp_path / "a.png").read_bytes(), (28, 28), fit=fit)
            assert np.array_equal(frame, as_opencv_crops(image, (28, 28), fit)), orientation


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("fit", "side", "reduction"),
    [(CROP, 224, 2), (INNER_CROP, 224, 1), (INNER_CROP, 100, 4), (CROP, 28, 8)],
)
def test_a_jpeg_is_reduced_only_as_far_as_its_crop_allows(
    sample_image: Path, tmp_path: Path, orientation: int, fit: int, side: int, reduction: int
) -> None:
    save_oriented(Image.open(sample_image), orientation, tmp_path / "a.jpg")
    draft = Image.open(tmp_path / "a.jpg")
    draft.draft("RGB", (draft.width // reduction, draft.height // reduction))
    expected = as_opencv_crops(np.asarray(ImageOps.exif_transpose(draft)), (side, side), fit)
    frame = prepare((tmp_path / "a.jpg").read_bytes(), (side, side), fit=fit)
    assert np.array_equal(frame, expected)


@pytest.mark.parametrize("channels", ["3", "bgr", "1"])
@pytest.mark.parametrize("form", ["rgb", "bgr", "nv12"])
def test_every_raw_form_is_cropped_into_every_kind_of_frame(form: str, channels: str) -> None:
    shape = (90, 100) if form == "nv12" else (60, 100, 3)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    to_rgb = {"bgr": cv2.COLOR_BGR2RGB, "nv12": cv2.COLOR_YUV2RGB_NV12}
    image = cv2.cvtColor(pixels, to_rgb[form]) if form in to_rgb else pixels
    if channels == "1":
        image = np.asarray(Image.fromarray(image).convert("L"))
    elif channels == "bgr":
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    frame = prepare(pixels.tobytes(), (32, 32), form, 100, 60, fit=INNER_CROP, channels=channels)
    error = (frame[..., 0] if channels == "1" else frame) - as_opencv_crops(
        image, (32, 32), INNER_CROP
    )
    assert abs(error).max() <= (1 if form == "nv12" else 0)


def test_a_bgr_frame_of_every_kind_is_pillows_reversed(every_kind: list[Path]) -> None:
    for path in every_kind:
        expected = as_pillow_sees(path)[..., ::-1]
        frame = prepare(path.read_bytes(), expected.shape[1::-1], channels="bgr")
        assert np.array_equal(frame, expected), path.name


def test_every_kind_is_served_like_its_pixels(
    server: Server, every_kind: list[Path], tmp_path: Path
) -> None:
    # Lossless files only: a JPEG may be decoded at a reduced scale.
    originals = [path for path in every_kind if path.suffix != ".jpg"]
    for path in originals:
        Image.fromarray(as_pillow_sees(path).astype(np.uint8)).save(tmp_path / f"{path.name}.bmp")
    copies = detect_jsonl(server.address, *[tmp_path / f"{path.name}.bmp" for path in originals])
    served = dict(zip(every_kind, detect_jsonl(server.address, *every_kind), strict=True))
    assert all(line["detections"] for line in served.values())
    assert [served[path]["detections"] for path in originals] == [c["detections"] for c in copies]


def test_the_format_suites_are_served_and_drawn(
    server: Server, data_dir: Path, outside_images: list[Path], tmp_path: Path
) -> None:
    lines = detect_jsonl(server.address, "--draw", tmp_path, data_dir / "images")
    assert [line["image"] for line in lines] == [*map(str, outside_images)]
    for line in lines:
        upright = ImageOps.exif_transpose(Image.open(line["image"]))
        assert (line["width"], line["height"]) == upright.size
    assert len([*tmp_path.rglob("*.*")]) == len(lines)


@pytest.mark.parametrize("ending", ["png", "webp", "jpg"])
def test_every_orientation_gives_the_same_boxes(
    server: Server, sample_image: Path, tmp_path: Path, ending: str
) -> None:
    for orientation in range(1, 9):
        path = tmp_path / f"{orientation}.{ending}"
        save_oriented(Image.open(sample_image), orientation, path, lossless=True, quality=95)
    upright, *others = detect_jsonl(server.address, tmp_path)
    assert len(others) == 7
    for line in others:
        assert_alike(boxes(line), boxes(upright))
        assert ending == "jpg" or line["detections"] == upright["detections"]


def test_tiny_and_thin_images_are_served(server: Server, tmp_path: Path) -> None:
    sizes = [(1, 1), (2, 3), (1, 16000), (16000, 1)]
    for ending in ("jpg", "png", "webp", "bmp"):
        for width, height in sizes:
            Image.new("RGB", (width, height), "teal").save(tmp_path / f"{width}x{height}.{ending}")
    lines = detect_jsonl(server.address, "--threshold", 0, "--draw", tmp_path / "out", tmp_path)
    assert sorted((line["width"], line["height"]) for line in lines) == sorted(sizes * 4)


def test_fifty_megapixels_give_the_same_boxes_to_scale(
    server: Server, sample_image: Path, tmp_path: Path
) -> None:
    sample = Image.open(sample_image)
    huge = sample.resize((13 * sample.width, 13 * sample.height), Image.Resampling.NEAREST)
    assert huge.width * huge.height > 50_000_000
    save_oriented(huge, 6, tmp_path / "huge.jpg")
    huge.save(tmp_path / "huge.png", compress_level=1)
    huge.save(tmp_path / "huge.bmp")
    small, *large = detect_jsonl(server.address, sample_image, tmp_path)
    for line in large:
        assert_alike(boxes(line, scale=13), boxes(small))
        Path(line["image"]).unlink()


def test_bad_bytes_fail_alone_and_say_why(
    server: Server, sample_image: Path, tmp_path: Path
) -> None:
    jpeg = sample_image.read_bytes()
    gif = io.BytesIO()
    Image.new("P", (4, 4)).save(gif, "GIF")
    size_at = jpeg.index(b"\xff\xc0") + 5
    bad = {
        "empty": b"",
        "truncated": jpeg[: len(jpeg) // 2],
        "not an image": b"<html>404</html>",
        "GIF": gif.getvalue(),
        "60000x60000": jpeg[:size_at] + (60000).to_bytes(2) * 2 + jpeg[size_at + 4 :],
    }
    paths = []
    for number, data in enumerate(bad.values()):
        (tmp_path / f"{number}.jpg").write_bytes(data)
        paths += [tmp_path / f"{number}.jpg", sample_image]
    lines = detect_jsonl(server.address, *paths, status=1)
    for cause, line in zip(bad, lines[::2], strict=True):
        assert cause in line["error"] and "detections" not in line
    assert all(line["detections"] for line in lines[1::2])
