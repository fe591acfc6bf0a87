"""Imported Darknet models against Darknet itself and OpenCV, on the same input tensor."""

import ctypes
import re
import shutil

import cv2
import numpy as np
import pytest
from float_import import (
    assert_same_boxes,
    assert_same_classes,
    assert_same_values,
    corners_of,
    dump_float,
)
from model_tool import DARKNET_DIR

DARKNET_LIBRARY = "/usr/lib/darknet/libdarknet.so"
PHOTOGRAPH = DARKNET_DIR / "data/dog.jpg"
HEADS = ("yolo", "region", "softmax")

pytestmark = pytest.mark.skipif(not PHOTOGRAPH.exists(), reason="Debian's darknet is not installed")


def read_cfg(path):
    """A list of (type, keys), without [net]'s training batch."""
    text = re.sub(r"#.*| ", "", path.read_text())
    sections = [
        (kind, dict(re.findall(r"(\w+)=(.*)", body)))
        for kind, body in re.findall(r"\[(\w+)\]([^[]*)", text)
    ]
    sections[0][1].update(batch=1, subdivisions=1)
    return sections


def write_cfg(sections, path):
    lines = []
    for kind, keys in sections:
        lines += [f"[{kind}]", *(f"{key}={value}" for key, value in keys.items())]
    path.write_text("\n".join(lines) + "\n")
    return path


def shrunk(name, width, height, narrowing):
    """One of Debian's cfgs at another size, and with fewer channels in all but its outputs."""
    sections = read_cfg(DARKNET_DIR / f"cfg/{name}.cfg")
    sections[0][1].update(width=width, height=height)
    for kind, keys in sections:
        if kind == "crop":
            keys.update(crop_width=width * 7 // 8, crop_height=height * 7 // 8)
        for key in {"filters", "output"} & keys.keys():
            if keys["activation"] != "linear":
                keys[key] = int(keys[key]) // narrowing
    return sections


def weighted_sections(sections):
    """For each section with weights: its type, keys, output channels and weights per channel."""
    net = sections[0][1]
    channels, pixels = int(net["channels"]), int(net["width"]) * int(net["height"])
    outputs = []
    for kind, keys in sections[1:]:
        if kind == "convolutional":
            terms = channels // int(keys.get("groups", 1)) * int(keys["size"]) ** 2
            channels = int(keys["filters"])
            yield kind, keys, channels, terms
        elif kind == "connected":
            yield kind, keys, int(keys["output"]), channels * pixels
            channels, pixels = int(keys["output"]), 1
        elif kind == "route":
            channels = sum(outputs[int(index)] for index in str(keys["layers"]).split(","))
            channels //= int(keys.get("groups", 1))
        elif kind == "reorg":
            channels *= 4
        elif kind == "crop":
            pixels = int(keys["crop_width"]) * int(keys["crop_height"])
        # This is right on the way to a [connected] section, where alone it matters.
        pixels //= int(keys.get("stride", 1)) ** 2
        outputs.append(channels)


def write_seeded(sections, folder, header=(0, 2, 0, 9, 0)):
    """Writes a cfg and weights, with statistics far from neutral so that a wrong fold shows."""
    random = np.random.default_rng(1)
    gain = 0.7 if sum(kind == "shortcut" for kind, _ in sections) else 2
    with (folder / "net.weights").open("wb") as file:
        np.int32(header).tofile(file)
        for kind, keys, channels, terms in weighted_sections(sections):
            parts = [random.normal(0, np.sqrt(gain / terms), channels * terms)]
            if int(keys.get("batch_normalize", 0)):
                statistics = [random.uniform(0.5, 1.5, channels), random.normal(0, 0.3, channels)]
                statistics += [random.uniform(0.5, 2, channels)]
                parts = parts + statistics if kind == "connected" else statistics + parts
            np.float32(np.concatenate([random.normal(0, 0.2, channels), *parts])).tofile(file)
    return write_cfg(sections, folder / "net.cfg")


def with_variances_raised(cfg, by):
    """The weights beside `cfg`, with `by` added to each convolution's variances.

    The importer adds 1e-5, as Darknet does when it trains or runs on a GPU. Darknet on a CPU adds
    next to nothing, and OpenCV 1e-6.
    """
    numbers = np.fromfile(cfg.with_suffix(".weights"), np.float32)
    at = len(numbers)
    for kind, keys, channels, terms in reversed([*weighted_sections(read_cfg(cfg))]):
        normalised = int(keys.get("batch_normalize", 0))
        at -= channels * (1 + terms + 3 * normalised)
        if normalised and kind == "convolutional":
            numbers[at + 3 * channels : at + 4 * channels] += by
    return numbers


class Detection(ctypes.Structure):
    _fields_ = (
        ("box", ctypes.c_float * 4),
        ("classes", ctypes.c_int),
        ("scores", ctypes.POINTER(ctypes.c_float)),
        ("mask", ctypes.c_void_p),
        ("objectness", ctypes.c_float),
        ("sort_class", ctypes.c_int),
    )


class Darknet:
    """A network that has been run on `tensor`."""

    def __init__(self, cfg, weights, tensor):
        self.library = library = ctypes.CDLL(DARKNET_LIBRARY)
        library.load_network.restype = ctypes.c_void_p
        library.network_predict.restype = ctypes.POINTER(ctypes.c_float)
        library.get_network_boxes.restype = ctypes.POINTER(Detection)
        self.network = ctypes.c_void_p(library.load_network(bytes(cfg), bytes(weights), 0))
        self.tensor = np.ascontiguousarray(tensor)
        self.last = library.network_predict(self.network, ctypes.c_void_p(self.tensor.ctypes.data))

    def __del__(self):
        self.library.free_network(self.network)

    def output(self, count):
        return np.ctypeslib.as_array(self.last, (count,)).copy()

    def boxes(self, classes):
        """Corners [box][4] and scores [box][class]."""
        height, width = self.tensor.shape[2:]
        count, zero = ctypes.c_int(), ctypes.c_float(0)
        found = self.library.get_network_boxes(
            self.network, width, height, zero, zero, None, 0, ctypes.byref(count)
        )[: count.value]
        scores = np.array([one.scores[:classes] for one in found])
        return corners_of(np.array([one.box[:] for one in found])), scores


def assert_agrees_with_darknet(cfg):
    dump = dump_float(cfg, PHOTOGRAPH)
    sections, weights, tensor = read_cfg(cfg), cfg.with_name("raised.weights"), dump.input
    with_variances_raised(cfg, 1e-5).tofile(weights)
    if sections[1][0] == "crop":
        # Darknet itself takes the middle of a larger picture, and maps it to -1..1.
        margins = [(0, 0), (0, 0), *((side // 14,) * 2 for side in tensor.shape[2:])]
        tensor = np.pad((tensor + 1) / 2, margins)

    # Darknet returns its last layer, so the cfg is cut short before each head in turn.
    heads = [index for index, (kind, _) in enumerate(sections) if kind in HEADS]
    for index, ours in zip(heads, dump.outputs.values(), strict=True):
        cut = write_cfg(sections[:index], cfg.with_name("cut.cfg"))
        assert_same_values(ours.ravel(), Darknet(cut, weights, tensor).output(ours.size))

    whole = Darknet(write_cfg(sections, cfg.with_name("whole.cfg")), weights, tensor)
    if dump.head == "classifier":
        assert_same_classes(dump, whole.output(len(dump.labels)))
    else:
        assert_same_boxes(dump, *whole.boxes(len(dump.labels)))


@pytest.mark.parametrize(
    ("name", "width", "height", "narrowing"),
    [
        ("yolov2", 160, 96, 4),
        ("yolov2-tiny-voc", 96, 160, 4),
        ("yolov3", 96, 64, 8),
        ("yolov3-spp", 128, 128, 8),
        ("yolov3-tiny", 416, 416, 1),
        ("tiny", 64, 48, 1),
        ("darknet", 128, 128, 4),
        ("darknet19", 64, 64, 4),
        ("vgg-16", 256, 256, 16),
    ],
)
def test_seeded_network_agrees_with_darknet(tmp_path, name, width, height, narrowing):
    assert_agrees_with_darknet(write_seeded(shrunk(name, width, height, narrowing), tmp_path))


@pytest.mark.parametrize(
    "header",
    [(0, 1, 0, 9), (0, 2, 0, 9, 0), (2000, 2000, 0, 9)],
    ids=["16 bytes", "20 bytes", "transposed"],
)
def test_connected_layers_with_batch_norm_agree_with_darknet(tmp_path, header):
    sections = [
        ("net", {"width": 8, "height": 6, "channels": 3}),
        ("convolutional", {"filters": 4, "size": 3, "pad": 1, "activation": "tanh"}),
        ("connected", {"output": 12, "batch_normalize": 1}),
        ("connected", {"output": 7, "activation": "linear"}),
        ("softmax", {}),
    ]
    assert_agrees_with_darknet(write_seeded(sections, tmp_path, header))


def test_a_region_without_softmax_agrees_with_darknet(tmp_path):
    sections = shrunk("yolov2-tiny-voc", 96, 64, 8)
    sections[-1][1]["softmax"] = 0
    assert_agrees_with_darknet(write_seeded(sections, tmp_path))


@pytest.mark.parametrize("name", ["tiny-darknet", "yolo-lite-voc"])
def test_trained_network_agrees_with_darknet(tmp_path, data_dir, name):
    for ending in ("cfg", "weights"):
        shutil.copyfile(data_dir / f"models/darknet/{name}.{ending}", tmp_path / f"net.{ending}")
    assert_agrees_with_darknet(tmp_path / "net.cfg")


def assert_agrees_with_opencv(cfg):
    dump = dump_float(cfg, PHOTOGRAPH)
    numbers = with_variances_raised(cfg, 9e-6)
    # OpenCV zeroes scores below `thresh`.
    text = cfg.read_bytes().replace(b"[yolo]", b"[yolo]\nthresh=0")
    network = cv2.dnn.readNetFromDarknet(np.frombuffer(text, np.uint8), numbers.view(np.uint8))
    network.setInput(dump.input)

    raw = network.forward([name.replace("conv", "conv_") for name in dump.outputs])
    for ours, theirs in zip(dump.outputs.values(), raw, strict=True):
        assert_same_values(ours, theirs)
    rows = np.concatenate(network.forward(network.getUnconnectedOutLayersNames()))
    height, width = dump.input.shape[2:]
    assert_same_boxes(dump, corners_of(rows) * [width, height, width, height], rows[:, 5:])


def yolov4_tiny():
    """Its layers, with an eighth of the channels."""

    def conv(filters, size, stride=1):
        keys = {"filters": filters, "size": size, "stride": stride, "pad": 1}
        return "convolutional", {"batch_normalize": 1, **keys, "activation": "leaky"}

    def route(layers, **keys):
        return "route", {"layers": layers, **keys}

    def head(mask, scale):
        anchors = "10,14,23,27,37,58,81,82,135,169,344,319"
        keys = {"mask": mask, "anchors": anchors, "classes": 3, "num": 6, "scale_x_y": scale}
        last = {"filters": 24, "size": 1, "stride": 1, "pad": 1, "activation": "linear"}
        return [("convolutional", last), ("yolo", keys)]

    sections = [("net", {"width": 160, "height": 96, "channels": 3}), conv(4, 3, 2), conv(8, 3, 2)]
    for width in (8, 16, 32):
        sections += [conv(width, 3), route(-1, groups=2, group_id=1)]
        sections += [conv(width // 2, 3), conv(width // 2, 3), route("-1,-2"), conv(width, 1)]
        sections += [route("-6,-1"), ("maxpool", {"size": 2, "stride": 2})]
    sections += [conv(64, 3), conv(32, 1), conv(64, 3), *head("3,4,5", 1.05)]
    sections += [route(-4), conv(16, 1), ("upsample", {"stride": 2}), route("-1,23")]
    return [*sections, conv(32, 3), *head("1,2,3", 1.2)]


@pytest.mark.parametrize("activation", ["leaky", "mish", "swish"])
def test_yolov4_tiny_agrees_with_opencv(tmp_path, activation):
    sections = yolov4_tiny()
    for _, keys in sections:
        if keys.get("activation") == "leaky":
            keys["activation"] = activation
    assert_agrees_with_opencv(write_seeded(sections, tmp_path))


@pytest.mark.parametrize("name", ["yolo-fastest-1.1", "yolo-fastest-1.1-xl"])
def test_yolo_fastest_agrees_with_opencv(data_dir, name):
    assert_agrees_with_opencv(data_dir / f"models/darknet/{name}.cfg")
