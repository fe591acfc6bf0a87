"""A Darknet network in PyTorch: built from a cfg file, saved as a weights file.

Covers what YOLOv3-tiny uses: convolutional, maxpool, route, upsample and yolo sections.
"""

import struct
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH_NORM_EPSILON = 1e-5
LEAKY_SLOPE = 0.1
# Nearly every cell is empty; starting at even odds would swamp the first steps.
INITIAL_OBJECTNESS_LOGIT = -4.5
MIN_BATCH_NORM_SCALE = 0.01


@dataclass(frozen=True)
class Section:
    kind: str
    options: dict[str, str]

    def integer(self, key: str, default: int | None = None) -> int:
        return int(self.options[key] if default is None else self.options.get(key, default))

    def integers(self, key: str) -> list[int]:
        return [int(item) for item in self.options[key].split(",")]


@dataclass(frozen=True)
class HeadOutput:
    """`logits` is [image, anchor, row, column, (x, y, w, h, objectness, classes...)].

    `anchors` is [anchor, (width, height)], in input pixels.
    """

    logits: Tensor
    anchors: Tensor


def read_cfg(path: Path) -> list[Section]:
    sections: list[Section] = []
    for raw_line in path.read_text().splitlines():
        line = raw_line.partition("#")[0].strip()
        if line.startswith("["):
            sections.append(Section(line.strip("[]"), {}))
        elif line:
            key, _, value = line.partition("=")
            sections[-1].options[key.strip()] = value.strip()
    return sections


class Network:
    """The layers of one cfg file. `trainable` holds every parameter.

    A max-pool runs before its convolution's batch norm and activation, which then see a quarter
    of the values. That equals Darknet's order while both are increasing functions, so call
    `keep_scales_positive` after every update.
    """

    def __init__(self, cfg: Path) -> None:
        net, *self._sections = read_cfg(cfg)
        self.width = net.integer("width")
        self.height = net.integer("height")
        self._convolutions: dict[int, nn.Conv2d] = {}
        self._norms: dict[int, nn.BatchNorm2d] = {}
        channels = {-1: net.integer("channels")}
        for index, section in enumerate(self._sections):
            channels[index] = channels[index - 1]
            if section.kind == "convolutional":
                self._add_convolution(index, section, channels[index - 1])
                channels[index] = section.integer("filters")
            elif section.kind == "route":
                channels[index] = sum(channels[source] for source in self._sources(index))
            elif section.kind == "yolo":
                bias = self._convolutions[index - 1].bias
                assert bias is not None
                bias.data.view(len(section.integers("mask")), -1)[:, 4] = INITIAL_OBJECTNESS_LOGIT
            elif section.kind not in ("maxpool", "upsample"):
                raise ValueError(f"{cfg}: [{section.kind}] sections cannot be trained here")
        routes = [index for index, section in enumerate(self._sections) if section.kind == "route"]
        routed = {source for index in routes for source in self._sources(index)}
        self._early_pools = {
            index
            for index, section in enumerate(self._sections)
            if section.kind == "maxpool" and index - 1 in self._norms.keys() - routed
        }
        self.trainable = nn.ModuleList([*self._convolutions.values(), *self._norms.values()])

    def __call__(self, images: Tensor) -> list[HeadOutput]:
        """Runs [image, RGB, row, column] values in 0..1 up to the raw head outputs."""
        x = images
        outputs: list[Tensor] = []
        heads = []
        for index, section in enumerate(self._sections):
            if section.kind == "convolutional":
                x = self._convolutions[index](x)
                if index + 1 in self._early_pools:
                    x = _max_pool(x, self._sections[index + 1])
                if index in self._norms:
                    x = self._norms[index](x)
                if section.options["activation"] == "leaky":
                    x = functional.leaky_relu(x, LEAKY_SLOPE, inplace=True)
            elif section.kind == "maxpool":
                if index not in self._early_pools:
                    x = _max_pool(x, section)
            elif section.kind == "route":
                x = torch.cat([outputs[source] for source in self._sources(index)], dim=1)
            elif section.kind == "upsample":
                x = functional.interpolate(x, scale_factor=section.integer("stride"))
            else:
                anchors = torch.tensor(section.integers("anchors")).view(-1, 2).float()
                anchors = anchors[section.integers("mask")]
                logits = x.float().unflatten(1, (len(anchors), -1)).permute(0, 1, 3, 4, 2)
                heads.append(HeadOutput(logits, anchors))
            outputs.append(x)
        return heads

    def keep_scales_positive(self) -> None:
        for norm in self._norms.values():
            norm.weight.data.clamp_(min=MIN_BATCH_NORM_SCALE)

    def save_weights(self, path: Path, images_seen: int) -> None:
        """Writes Darknet's format, version 0.2.5."""
        chunks = [struct.pack("<3iQ", 0, 2, 5, images_seen)]
        for index, convolution in self._convolutions.items():
            tensors: list[Tensor | None] = [convolution.bias]
            if norm := self._norms.get(index):
                tensors = [norm.bias, norm.weight, norm.running_mean, norm.running_var]
            for tensor in [*tensors, convolution.weight]:
                assert tensor is not None
                chunks.append(tensor.detach().numpy().astype("<f4").tobytes(order="C"))
        path.write_bytes(b"".join(chunks))

    def _add_convolution(self, index: int, section: Section, input_channels: int) -> None:
        if section.options["activation"] not in ("leaky", "linear"):
            raise ValueError(f"layer {index}: the activation must be leaky or linear")
        size, filters = section.integer("size"), section.integer("filters")
        normalised = bool(section.integer("batch_normalize", 0))
        self._convolutions[index] = nn.Conv2d(
            input_channels,
            filters,
            size,
            stride=section.integer("stride", 1),
            padding=size // 2 if section.integer("pad", 0) else 0,
            bias=not normalised,
        )
        if normalised:
            self._norms[index] = nn.BatchNorm2d(filters, eps=BATCH_NORM_EPSILON, momentum=0.03)

    def _sources(self, index: int) -> list[int]:
        layers = self._sections[index].integers("layers")
        return [index + layer if layer < 0 else layer for layer in layers]


def _max_pool(x: Tensor, section: Section) -> Tensor:
    """Darknet pads by size - 1, the odd pixel on the right and bottom, and ignores the padding."""
    size, stride = section.integer("size"), section.integer("stride")
    # Padding is a copy, and windows that tile the input exactly never reach it.
    if not (size == stride == 2 and x.shape[2] % 2 == x.shape[3] % 2 == 0):
        before, after = (size - 1) // 2, size // 2
        x = functional.pad(x, (before, after, before, after), value=-torch.inf)
    return functional.max_pool2d(x, size, stride)
