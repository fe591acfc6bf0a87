"""Writes ONNX files with the makers' own exporters, for tests/e2e/test_onnx_exports.py.

    python tests/exports/export.py FOLDER [NAME...]

It needs PyTorch and the other packages that docs/models.md lists. Weights are seeded noise, and
nothing is downloaded. Files that exist are kept. Those under refused/ must not import.
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

SCRATCH = tempfile.TemporaryDirectory()
os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=SCRATCH.name,
)

# Ultralytics reads its environment on import.
# ruff: noqa: E402
import onnx
import onnxruntime
import torch
import torchvision
import ultralytics
from onnxruntime import quantization
from torch import nn
from ultralytics.utils import ASSETS


def photographs(side, channels=3, count=8):
    """A batch of crops of the photographs that come with Ultralytics, from 0 to 1."""
    sources = [torchvision.io.decode_image(str(path)) for path in sorted(ASSETS.glob("*.jpg"))]
    crop = torchvision.transforms.RandomResizedCrop(side)
    return torch.stack([crop(sources[i % len(sources)])[:channels] / 255 for i in range(count)])


def seed(network, images):
    """Gives `network` weights under which its outputs vary, and the statistics of `images`.

    As initialised, most networks' signals die away, and any importer would match them.
    """
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Linear) and module.weight.requires_grad:
            nn.init.kaiming_normal_(module.weight)
            if module.bias is not None:
                module.bias.data += 0.1 * torch.randn_like(module.bias)
        elif isinstance(module, nn.BatchNorm2d):
            nn.init.uniform_(module.weight, 0.3, 0.9)
            nn.init.normal_(module.bias, 0.5, 0.4)
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(images)
    return network.eval()


def from_ultralytics(architecture, path, **options):
    yolo = ultralytics.YOLO(f"{architecture}.yaml")
    seed(yolo.model, photographs(256))
    yolo.model.pt_path = f"{SCRATCH.name}/{architecture}.pt"
    shutil.move(yolo.export(format="onnx", **{"imgsz": 160, **options}), path)


def vgg16_gap():
    """VGG16 with batch norm, a global average and one dense layer."""
    features = torchvision.models.vgg16_bn().features
    return nn.Sequential(features, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))


def lenet5():
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.Tanh(), nn.AvgPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.Tanh(), nn.AvgPool2d(2)),
        *(nn.Conv2d(16, 120, 5), nn.Tanh(), nn.Flatten()),
        *(nn.Linear(120, 84), nn.Tanh(), nn.Linear(84, 10), nn.Softmax(1)),
    )


def from_torch(make, path, side=224, channels=3, half=False, batch=False, **options):
    images = photographs(side, channels, count=4)
    network = seed(make(), images)
    if half:
        network, images = network.half(), images.half()
    if batch:
        options["dynamic_axes"] = {"images": {0: "batch"}}
    options = {"dynamo": False, "opset_version": 17, "verbose": False, **options}
    torch.onnx.export(network, (images[:1],), path, input_names=["images"], **options)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model):
        _, channels, side, _ = (
            d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim
        )
        self.images = iter(photographs(side, channels).numpy())

    def get_next(self):
        image = next(self.images, None)
        return None if image is None else {"images": image[None]}


def quantised(export, path, dynamic=False, **options):
    source = Path(SCRATCH.name) / "float.onnx"
    export(source)
    if dynamic:
        quantization.quantize_dynamic(source, path, weight_type=quantization.QuantType.QUInt8)
    else:
        quantization.quantize_static(source, path, Calibration(onnx.load(source)), **options)


def exports():
    """For each file's name, a function that writes it."""
    v8, v11 = partial(from_ultralytics, "yolov8n"), partial(from_ultralytics, "yolo11n")
    v10 = partial(from_ultralytics, "yolov10n", nms=False)
    classifier = partial(from_ultralytics, "yolo11n-cls")
    lenet = partial(from_torch, lenet5, side=32, channels=1)
    zoo = torchvision.models
    resnet = partial(from_torch, zoo.resnet18, side=96)
    mobilenet = partial(from_torch, zoo.mobilenet_v2, side=96)
    unsigned = {"activation_type": quantization.QuantType.QUInt8}
    table = {
        "yolov10n": partial(v10, imgsz=640),
        "vgg16": partial(from_torch, zoo.vgg16),
        "vgg16_gap": partial(from_torch, vgg16_gap),
        "vgg16_bn": partial(from_torch, zoo.vgg16_bn, opset_version=11, batch=True),
        "vgg16_gap_unfolded": partial(
            from_torch, vgg16_gap, side=64, opset_version=9, do_constant_folding=False
        ),
        "vgg16_gap_dynamo": partial(from_torch, vgg16_gap, side=64, dynamo=True, opset_version=20),
        "lenet5_half": partial(lenet, half=True),
        "lenet5_dynamo": partial(lenet, dynamo=True, opset_version=18),
        "resnet18": resnet,
        "mobilenet_v2": mobilenet,
        "squeezenet1_1": partial(from_torch, zoo.squeezenet1_1),
        "yolov5nu": partial(from_ultralytics, "yolov5n"),
        "yolov8n": partial(v8, imgsz=640),
        "yolo11n": partial(v11, imgsz=640),
        "yolov8n_wide": partial(v8, imgsz=(96, 160)),
        "yolov10n_one_to_many": partial(v10, nms=None),
        "yolov10n_agnostic": partial(v10, agnostic_nms=True),
        "yolov10n_10_boxes": partial(v10, max_det=10),
        "yolov8n-cls": partial(from_ultralytics, "yolov8n-cls", opset=8),
        "yolo11n-cls": classifier,
        "yolo11n-cls_dynamic": partial(classifier, dynamic=True, simplify=False),
        "yolov8n_qdq": partial(quantised, partial(v8, imgsz=640)),
        "yolo11n_qdq": partial(quantised, v11, per_channel=True, **unsigned),
        "yolov10n_qdq": partial(quantised, v10, op_types_to_quantize=["Conv", "MatMul"]),
        "resnet18_qdq": partial(quantised, resnet, per_channel=True),
        "mobilenet_v2_qdq": partial(quantised, mobilenet, **unsigned),
        "lenet5_qdq": partial(quantised, lenet),
        "lenet5_integer": partial(quantised, lenet, dynamic=True),
        "yolo11n_integer": partial(quantised, v11, dynamic=True),
        "refused/yolov8n_nms": partial(v8, nms=True),
        "refused/yolov8n-seg": partial(from_ultralytics, "yolov8n-seg"),
        "refused/yolo26n": partial(from_ultralytics, "yolo26n"),
        "refused/mobilenet_v3": partial(from_torch, zoo.mobilenet_v3_small, side=96),
    }
    for opset in range(8, 21):
        table[f"lenet5_opset{opset}"] = partial(lenet, opset_version=opset, batch=opset % 2)
    for opset in range(9, 21):
        table[f"yolo11n_opset{opset}"] = partial(v11, opset=opset, simplify=False)
    for opset in (11, 13, 18):
        table[f"yolov10n_opset{opset}"] = partial(v10, opset=opset, simplify=False)
    for name, export in {"yolov8n": v8, "yolov10n": v10, "yolo11n": v11}.items():
        table[f"{name}_half"] = partial(export, quantize=16)
        table[f"{name}_dynamic"] = partial(export, dynamic=True)
        table[f"{name}_dynamic_unsimplified"] = partial(
            export, dynamic=True, simplify=False, opset=12
        )
    return table


def main(folder, *names):
    ultralytics.settings.update(sync=False)
    onnxruntime.disable_telemetry_events()
    table = exports()
    for name in names or table:
        path = Path(folder) / f"{name}.onnx"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.manual_seed(1)
            table[name](path)
            print(path, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
