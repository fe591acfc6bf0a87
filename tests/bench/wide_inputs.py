"""Images, models and data sets of any size, for wide.py."""

import functools
import io
import json
import re

import numpy as np
from model_tool import DARKNET_DIR, DIGITS_CFG, build
from PIL import Image
from serving import DIGITS_SAMPLE, messages

FILE_FORMATS = {
    "JPEG": {"format": "JPEG", "quality": 90},
    "Progressive JPEG": {"format": "JPEG", "quality": 90, "progressive": True},
    "PNG": {"format": "PNG", "compress_level": 1},
    "WebP": {"format": "WEBP", "quality": 80, "method": 0},
    "BMP": {"format": "BMP"},
}
RAW_FORMATS = {
    "RGB": messages.PIXEL_FORMAT_RGB,
    "BGR": messages.PIXEL_FORMAT_BGR,
    "NV12": messages.PIXEL_FORMAT_NV12,
}


@functools.cache
def photograph(width, height):
    """Tiled, because an enlarged photograph has so little detail that it decodes unusually fast."""
    tile = np.asarray(Image.open(DARKNET_DIR / "data/dog.jpg"))[:height, :width]
    more = ((0, height - tile.shape[0]), (0, width - tile.shape[1]), (0, 0))
    return Image.fromarray(np.pad(tile, more, "symmetric"))


@functools.cache
def image_file(kind, size):
    file = io.BytesIO()
    photograph(*size).save(file, **FILE_FORMATS[kind])
    return file.getvalue()


def image_fields(kind, size):
    """The fields of a request. Raw pixels cost the same whatever their colours."""
    if kind in FILE_FORMATS:
        return {"encoded": image_file(kind, size)}
    width, height = size
    pixels = photograph(*size).tobytes()[: width * height * 3 // (2 if kind == "NV12" else 1)]
    return {
        "raw": {"format": RAW_FORMATS[kind], "width": width, "height": height, "pixels": pixels}
    }


def copies(folder, content, count, ending=".jpg"):
    """A new folder of hard links to one file."""
    folder.mkdir()
    first = folder / f"0{ending}"
    first.write_bytes(content)
    for i in range(1, count):
        (folder / f"{i}{ending}").hardlink_to(first)
    return folder


def data_set(folder, images, objects):
    """Copies of the built-in model's sample, and annotations with so many objects in each."""
    copies(folder, DIGITS_SAMPLE.read_bytes(), images)
    corners = np.random.default_rng(0).integers(0, 300, (objects, 2)).tolist()
    annotations = {
        "images": [{"id": i, "file_name": f"{i}.jpg"} for i in range(images)],
        "categories": [{"id": digit + 1, "name": str(digit)} for digit in range(10)],
        "annotations": [
            {"image_id": i, "category_id": 1 + n % 10, "bbox": [*corner, 40, 50]}
            for i in range(images)
            for n, corner in enumerate(corners)
        ],
    }
    path = folder.with_suffix(".json")
    path.write_text(json.dumps(annotations))
    return folder, path


def random_model(path, cfg, *flags):
    path.with_suffix(".cfg").write_text(cfg)
    return build(path.with_suffix(".cfg"), path, "--random-weights", "--precision=int8", *flags)


def hollow_cfg(classes=1, halvings=5):
    """A 416x416 detector that computes next to nothing, which leaves the host's share to be seen.

    With three halvings it has 8,112 small boxes, few of which overlap.
    """
    halve = "[convolutional]\nfilters=8\nsize=1\nstride=2\nactivation=leaky\n"
    return (
        f"[net]\nwidth=416\nheight=416\nchannels=3\n{halve * halvings}"
        f"[convolutional]\nfilters={3 * (5 + classes)}\nsize=1\nactivation=linear\n"
        f"[yolo]\nmask=0,1,2\nanchors=4,6, 8,5, 9,12\nclasses={classes}\nnum=3\n"
    )


def digits_cfg(classes):
    """The built-in model's layers, with another number of classes."""
    cfg = re.sub(r"filters=45\b", f"filters={3 * (5 + classes)}", DIGITS_CFG.read_text())
    return cfg.replace("classes=10", f"classes={classes}")
