"""Generates pictures of printed digits on cluttered backgrounds, with their boxes.

Writes DIR/images/ID.jpg and DIR/annotations.json in COCO format; digit D is category D + 1.
With the pinned requirements, a scene depends only on the options, the seed and its id.
Different seeds share no scene.
"""

import argparse
import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageStat

FONT_DIR = Path("/usr/share/fonts/truetype/dejavu")
FONT_FILES = (
    "DejaVuSans.ttf",
    "DejaVuSans-Bold.ttf",
    "DejaVuSansMono.ttf",
    "DejaVuSansMono-Bold.ttf",
    "DejaVuSerif.ttf",
    "DejaVuSerif-Bold.ttf",
)
# Characters that pass for a digit (O, l, S, B, Z, g...) would make the ground truth arguable.
DISTRACTORS = "ACEFHKLMNPRUVWXYadefhkmnrtuvwxy#%&*+=?@<>"
ASPECT_RATIOS = (4 / 3, 4 / 3, 3 / 2, 16 / 9, 1.0, 1.0, 3 / 4, 2 / 3)
# Heights before rotation, as fractions of the scene's longer side.
DIGIT_HEIGHTS = (0.08, 0.36)
DISTRACTOR_HEIGHTS = (0.04, 0.24)
DIGIT_COUNTS = (2, 9)
MIN_LUMA_CONTRAST = 80

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Box:
    """Top-left corner and size, in pixels."""

    x: int
    y: int
    width: int
    height: int

    def overlaps(self, other: "Box") -> bool:
        return (
            self.x < other.x + other.width
            and other.x < self.x + self.width
            and self.y < other.y + other.height
            and other.y < self.y + self.height
        )


@dataclass(frozen=True)
class Scene:
    """An RGB picture and the value and tight box of every digit in it. No boxes overlap."""

    image: Image.Image
    digits: list[tuple[int, Box]]


def random_size(rng: np.random.Generator, long_side: int) -> tuple[int, int]:
    """Width and height in one of the shapes that photographs come in."""
    ratio = ASPECT_RATIOS[rng.integers(len(ASPECT_RATIOS))]
    return round(long_side * min(ratio, 1)), round(long_side / max(ratio, 1))


def render_scene(
    rng: np.random.Generator, size: tuple[int, int], digit_counts: tuple[int, int] = DIGIT_COUNTS
) -> Scene:
    """Draws a number of digits within `digit_counts` (inclusive), or fewer if room runs out."""
    image = _background(rng, size)
    _draw_shapes(rng, image)
    taken: list[Box] = []
    digits = []
    for _ in range(rng.integers(digit_counts[0], digit_counts[1] + 1)):
        value = int(rng.integers(10))
        if box := _print_character(rng, image, str(value), DIGIT_HEIGHTS, taken):
            digits.append((value, box))
    for _ in range(rng.integers(1, 7)):
        character = DISTRACTORS[rng.integers(len(DISTRACTORS))]
        _print_character(rng, image, character, DISTRACTOR_HEIGHTS, taken)
    _draw_scratches(rng, image)
    return Scene(_photograph(rng, image), digits)


def _colour(rng: np.random.Generator) -> Colour:
    red, green, blue = rng.integers(256, size=3).tolist()
    return red, green, blue


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _background(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    """A smooth wash of colour, sometimes mottled."""

    def wash(cells: int, spread: float) -> Image.Image:
        grid = np.clip(base + rng.normal(0, spread, (cells, cells, 3)), 0, 255)
        return Image.fromarray(grid.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)

    base = rng.uniform(0, 255) + rng.normal(0, 30, 3)
    image = wash(int(rng.integers(2, 5)), rng.uniform(0, 45))
    if rng.random() < 0.4:
        image = Image.blend(image, wash(int(rng.integers(8, 48)), 50), rng.uniform(0.1, 0.45))
    return image


def _draw_shapes(rng: np.random.Generator, image: Image.Image) -> None:
    """Translucent discs, blocks, triangles, rings, frames and stripes."""
    draw = ImageDraw.Draw(image, "RGBA")
    long_side = max(image.size)
    for _ in range(rng.integers(2, 26)):
        colour = (*_colour(rng), int(rng.integers(40, 190)))
        x, y = rng.uniform((0, 0), image.size).tolist()
        radius = long_side * _log_uniform(rng, 0.02, 0.25)
        half_height = radius * _log_uniform(rng, 0.4, 2.0)
        oblong = (x - radius, y - half_height, x + radius, y + half_height)
        pen = max(1, round(long_side * rng.uniform(0.002, 0.012)))
        match int(rng.integers(6)):
            case 0:
                draw.ellipse(oblong, fill=colour)
            case 1:
                draw.rectangle(oblong, fill=colour)
            case 2:
                corners = rng.normal((x, y), radius, (3, 2))
                draw.polygon(corners.ravel().tolist(), fill=colour)
            case 3:
                # Only true circles: an oval ring is a zero.
                draw.circle((x, y), radius, outline=colour, width=pen)
            case 4:
                draw.rectangle(oblong, outline=colour, width=pen)
            case _:
                dx, dy = rng.normal(0, radius, 2).tolist()
                step = 3 * pen / max(math.hypot(dx, dy), 1)
                for _ in range(rng.integers(3, 9)):
                    draw.line((x - dx, y - dy, x + dx, y + dy), fill=colour, width=pen)
                    x, y = x - dy * step, y + dx * step


def _draw_scratches(rng: np.random.Generator, image: Image.Image) -> None:
    """Thin lines that may cross the digits."""
    draw = ImageDraw.Draw(image, "RGBA")
    pen = max(1, round(max(image.size) / 300))
    for _ in range(rng.integers(4)):
        ends = rng.uniform((0, 0), image.size, (2, 2))
        draw.line(ends.ravel().tolist(), fill=(*_colour(rng), 150), width=pen)


@functools.cache
def _glyph(font_file: str, character: str) -> Image.Image:
    """A large, tightly cropped coverage mask."""
    path = FONT_DIR / font_file
    if not path.is_file():
        raise SystemExit(f"{path}: no such font. Install Debian's fonts-dejavu-core.")
    font = ImageFont.truetype(path, 256, layout_engine=ImageFont.Layout.BASIC)
    mask = Image.new("L", (384, 384))
    ImageDraw.Draw(mask).text((32, 32), character, fill=255, font=font)
    return mask.crop(mask.getbbox())


def _distorted(rng: np.random.Generator, glyph: Image.Image, height: float) -> Image.Image:
    """The glyph scaled, stretched, turned and tightly cropped again."""
    scale = height / max(glyph.size)
    width = glyph.width * scale * _log_uniform(rng, 0.8, 1.25)
    size = max(2, round(width)), max(2, round(glyph.height * scale))
    mask = glyph.resize(size, Image.Resampling.BILINEAR)
    mask = mask.rotate(rng.uniform(-15, 15), Image.Resampling.BICUBIC, expand=True)
    return mask.crop(mask.point([0] * 64 + [255] * 192).getbbox())


def _ink(rng: np.random.Generator, paper_luma: float) -> Colour:
    """A colour that can be read against the given brightness."""
    while True:
        grey = int(rng.integers(256))
        red, green, blue = (grey, grey, grey) if rng.random() < 0.15 else _colour(rng)
        if abs(0.299 * red + 0.587 * green + 0.114 * blue - paper_luma) >= MIN_LUMA_CONTRAST:
            return red, green, blue


def _print_character(
    rng: np.random.Generator,
    image: Image.Image,
    character: str,
    heights: tuple[float, float],
    taken: list[Box],
) -> Box | None:
    """Prints it clear of `taken` and adds its box there. Returns None if no room is found."""
    glyph = _glyph(FONT_FILES[rng.integers(len(FONT_FILES))], character)
    for _ in range(4):
        mask = _distorted(rng, glyph, max(image.size) * _log_uniform(rng, *heights))
        if mask.width > image.width or mask.height > image.height:
            continue
        limits = image.width - mask.width + 1, image.height - mask.height + 1
        for x, y in rng.integers(limits, size=(20, 2)).tolist():
            box = Box(x, y, mask.width, mask.height)
            if not any(box.overlaps(other) for other in taken):
                area = (x, y, x + box.width, y + box.height)
                paper_luma = ImageStat.Stat(image.crop(area).convert("L"), mask).mean[0]
                image.paste(_ink(rng, paper_luma), area, mask)
                taken.append(box)
                return box
    return None


def _photograph(rng: np.random.Generator, image: Image.Image) -> Image.Image:
    """Sometimes adds a camera's blur and grain."""
    if rng.random() < 0.25:
        image = image.filter(ImageFilter.BoxBlur(max(image.size) * rng.uniform(0.001, 0.003)))
    if rng.random() < 0.4:
        reach = int(rng.integers(2, 13))
        grain = rng.integers(-reach, reach + 1, (image.height, image.width, 3), dtype=np.int16)
        image = Image.fromarray(np.clip(np.asarray(image) + grain, 0, 255).astype(np.uint8))
    return image


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, required=True, help="number of scenes")
    parser.add_argument("--seed", type=int, required=True, help="train.py uses 1 by default")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--quality", type=int, default=90, help="JPEG quality (default 90)")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument(
        "--long-side", type=int, default=640, help="pixels; the shape varies (default 640)"
    )
    shape.add_argument("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--digits", type=int, nargs=2, default=DIGIT_COUNTS, metavar=("MIN", "MAX"))
    args = parser.parse_args()
    if args.count < 1 or args.seed < 0:
        parser.error("--count must be at least 1 and --seed at least 0")
    if min(args.size or [args.long_side]) < 64:
        parser.error("--size and --long-side must be at least 64 pixels")
    if not 0 <= args.digits[0] <= args.digits[1]:
        parser.error("--digits needs 0 <= MIN <= MAX")
    return args


def main() -> None:
    args = _parse_arguments()
    (args.out / "images").mkdir(parents=True, exist_ok=True)
    images = []
    annotations: list[dict[str, object]] = []
    for image_id in range(1, args.count + 1):
        rng = np.random.default_rng([args.seed, image_id])
        width, height = args.size or random_size(rng, args.long_side)
        scene = render_scene(rng, (width, height), args.digits)
        name = f"{image_id:06d}.jpg"
        scene.image.save(args.out / "images" / name, quality=args.quality, optimize=True)
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for value, box in scene.digits:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": value + 1,
                    "bbox": [box.x, box.y, box.width, box.height],
                    "area": box.width * box.height,
                    "iscrowd": 0,
                }
            )
    coco = {
        "info": {"description": f"Generated digit scenes, seed {args.seed}"},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": value + 1, "name": str(value)} for value in range(10)],
    }
    (args.out / "annotations.json").write_text(json.dumps(coco, indent=1) + "\n")


if __name__ == "__main__":
    main()
