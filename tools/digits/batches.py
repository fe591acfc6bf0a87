"""Training batches, drawn from scenes rendered once and varied cheaply at each use."""

import io

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scenes import random_size, render_scene
from torch import Tensor

LETTERBOX_GREY = 128
# Callers shrink pictures in different ways; the model must not depend on one of them.
RESIZE_FILTERS = (
    Image.Resampling.BILINEAR,
    Image.Resampling.BOX,
    Image.Resampling.HAMMING,
    Image.Resampling.NEAREST,
)


class ScenePool:
    """Scenes shrunk to fit a square input of `side` pixels; about 90 kB each at 192."""

    def __init__(self, count: int, side: int, seed: int) -> None:
        self._side = side
        self._scenes = [
            _shrunk_scene(np.random.default_rng([seed, scene_id]), side)
            for scene_id in range(1, count + 1)
        ]
        self._rng = np.random.default_rng([seed, 0])

    def batch(self, size: int) -> tuple[Tensor, Tensor]:
        """Letterboxed images in 0..1, channels last, and their truth as `detection_loss` takes."""
        rng = self._rng
        images = np.full((size, self._side, self._side, 3), LETTERBOX_GREY, np.uint8)
        truths = []
        for slot, choice in enumerate(rng.integers(len(self._scenes), size=size)):
            pixels, digits = self._scenes[choice]
            if rng.random() < 0.5:
                pixels = 255 - pixels
            x = self._offset(pixels.shape[1], digits[:, 1], digits[:, 3])
            y = self._offset(pixels.shape[0], digits[:, 2], digits[:, 4])
            visible = pixels[max(-y, 0) : self._side - y, max(-x, 0) : self._side - x]
            window = images[slot, max(y, 0) :, max(x, 0) :][: visible.shape[0], : visible.shape[1]]
            for target, source in enumerate(rng.permutation(3)):
                window[..., target] = visible[..., source]
            truths.append(np.insert(digits + (0, x, y, 0, 0), 0, slot, axis=1))
        truth = torch.from_numpy(np.concatenate(truths)).float()
        return torch.from_numpy(images).permute(0, 3, 1, 2).float().div_(255), truth

    def _offset(
        self, length: int, centres: NDArray[np.float64], extents: NDArray[np.float64]
    ) -> int:
        """Where a scene starts along one axis: near the centred position, with no digit cut."""
        centred = (self._side - length) // 2
        if self._rng.random() < 0.2:
            return centred
        lowest = -int((centres - extents / 2).min(initial=length))
        highest = int(self._side - (centres + extents / 2).max(initial=0))
        return int(self._rng.integers(max(lowest, centred - 16), min(highest, centred + 16) + 1))


def _shrunk_scene(
    rng: np.random.Generator, side: int
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Pixels, and a row of (class, centre x, centre y, width, height) for each digit."""
    scene = render_scene(rng, random_size(rng, int(side * rng.uniform(1.2, 2.0))))
    encoded = io.BytesIO()
    scene.image.save(encoded, "JPEG", quality=int(rng.integers(60, 96)))
    width, height = (round(length * side / max(scene.image.size)) for length in scene.image.size)
    resize_filter = RESIZE_FILTERS[rng.integers(len(RESIZE_FILTERS))]
    pixels = np.asarray(Image.open(encoded).resize((width, height), resize_filter))
    rows = [
        (value, box.x + box.width / 2, box.y + box.height / 2, box.width, box.height)
        for value, box in scene.digits
    ]
    scale_x, scale_y = width / scene.image.width, height / scene.image.height
    return pixels, np.array(rows).reshape(-1, 5) * (1, scale_x, scale_y, scale_x, scale_y)
