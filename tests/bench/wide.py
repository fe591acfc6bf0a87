"""Each interface on jobs of growing size. Fails if time or memory grows faster than the job."""

import argparse
import collections
import contextlib
import functools
import math
import tempfile
from pathlib import Path

import grpc
import numpy as np
from model_tool import DIGITS_CFG, report
from serving import BIN_DIR, DIGITS_MODEL, Server, client_command, messages, services
from tables import fail_on, heading
from tritonclient.grpc import InferenceServerClient, InferInput
from wide_costs import Step, judge, program_cost, server_cost
from wide_inputs import (
    FILE_FORMATS,
    RAW_FORMATS,
    copies,
    data_set,
    digits_cfg,
    hollow_cfg,
    image_fields,
    image_file,
    random_model,
)

TINY, VGA, FULL_HD, UHD, HUGE = (64, 48), (640, 480), (1920, 1080), (3840, 2160), (8660, 5774)
INPUT_SIZES = [(192, 192), (352, 608), (1216, 1216)]
CLASS_COUNTS = [1, 80, 600]
# What docs/server.md counts for a file that is being decoded.
DECODED_BYTES_PER_PIXEL = 8
# A request is held by gRPC, and once more as a message.
REQUEST_COPIES = 2
# For a file's name, its results or its annotations.
BYTES_PER_FILE = 2000
BYTES_PER_BOX = 1000
# `build` computes each of a network's values as a float and as a byte.
BYTES_PER_VALUE = 5
NO_BOXES = {"threshold": 1}
NO_PROXY = [("grpc.enable_http_proxy", 0)]
MODEL_TOOL = BIN_DIR / "yolo-model"


def name_of(size):
    return "{}x{}".format(*size)


def serve(model):
    # Idle workers spin for a while, which would count as work.
    return Server(model, "--threads=1")


@functools.cache
def hollow(work, classes=1, halvings=5):
    path = work / f"hollow-{classes}-{halvings}.yolo"
    return random_model(path, hollow_cfg(classes, halvings))


def unary(server, **fields):
    return functools.partial(server.stub.Detect, messages.DetectRequest(**fields))


def stream(server, **fields):
    frame = messages.DetectStreamRequest(request=fields)

    def send():
        [reply] = server.stub.DetectStream(iter([frame]))
        assert reply.HasField("response"), reply

    return send


def kserve(server, encoded, **parameters):
    tensor = InferInput("image", [1], "BYTES")
    tensor.set_data_from_numpy(np.array([encoded], dtype=object))
    triton = InferenceServerClient(server.address, channel_args=NO_PROXY)
    return functools.partial(triton.infer, "", [tensor], parameters=parameters)


def formats(work):
    def steps(call, kind):
        with serve(hollow(work)) as server:
            for size in (TINY, VGA, FULL_HD, UHD, HUGE):
                fields, pixels = image_fields(kind, size), math.prod(size)
                room = REQUEST_COPIES * messages.DetectRequest(**fields).ByteSize()
                room += DECODED_BYTES_PER_PIXEL * pixels if kind in FILE_FORMATS else 0
                cost = server_cost(server, call(server, **fields, **NO_BOXES))
                yield Step(name_of(size), pixels, room, cost)

    for kind in [*FILE_FORMATS, *RAW_FORMATS]:
        yield from judge(f"`Detect`, {kind}", steps(unary, kind))
    for kind in ("JPEG", "NV12"):
        yield from judge(f"`DetectStream`, {kind}", steps(stream, kind))
    for kind in ("JPEG", "BMP"):
        yield from judge(f"KServe, {kind}", steps(kserve, kind))


def crowds(work):
    def steps(call, classes):
        with serve(hollow(work, classes, halvings=3)) as server:
            for most in (40, 400, 4000):
                fields = {"encoded": image_file("JPEG", VGA), "threshold": 0.001}
                fields["max_detections"] = most
                assert len(server.detect(**fields).detections) == most
                cost = server_cost(server, call(server, **fields))
                yield Step(f"{most} boxes", most, BYTES_PER_BOX * most, cost)

    for classes in CLASS_COUNTS:
        yield from judge(f"`Detect`, crowd, {classes}-class", steps(unary, classes))
    yield from judge("`DetectStream`, crowd, 1-class", steps(stream, 1))
    yield from judge("KServe, crowd, 1-class", steps(kserve, 1))


def clients(work):
    request = messages.DetectRequest(encoded=image_file("JPEG", VGA), **NO_BOXES)
    frame = messages.DetectStreamRequest(request=request)
    room = REQUEST_COPIES * request.ByteSize() + 416 * 416 * 4

    def calls(stubs):
        for call in [stub.Detect.future(request) for stub in stubs]:
            call.result()

    def cameras(stubs):
        for [reply] in [stub.DetectStream(iter([frame])) for stub in stubs]:
            assert reply.HasField("response"), reply

    def steps(send):
        options = [*NO_PROXY, ("grpc.use_local_subchannel_pool", 1)]
        for count in (2, 20, 200):
            with serve(hollow(work)) as server, contextlib.ExitStack() as stack:
                channels = [grpc.insecure_channel(server.address, options) for _ in range(count)]
                stubs = [services.DetectorStub(stack.enter_context(it)) for it in channels]
                cost = server_cost(server, functools.partial(send, stubs))
                yield Step(f"{count} clients", count, room * count, cost)

    yield from judge("`Detect`, an image each", steps(calls))
    yield from judge("`DetectStream`, a frame each", steps(cameras))


def bulk(work):
    image = image_file("JPEG", TINY)
    folders = {count: copies(work / f"bulk{count}", image, count) for count in (500, 5000)}
    crowd = copies(work / "crowd", image_file("JPEG", VGA), 10)

    def files(server):
        for count, folder in folders.items():
            flags = "--threshold=1", "--format=jsonl", "--output", folder.with_suffix(".jsonl")
            cost = program_cost(*client_command(server, "detect", folder, *flags))
            yield Step(f"{count} files", count, BYTES_PER_FILE * count, cost)

    def frames(server, kind, size, *flags):
        fields = image_fields(kind, size)
        frame = fields.get("encoded") or fields["raw"]["pixels"]
        command = client_command(server, "stream", "--every-frame", "--threshold=1", *flags)
        for count in (20, 200):
            with tempfile.TemporaryFile(dir=work) as video:
                video.writelines([frame] * count)
                video.seek(0)
                yield Step(f"{count} frames", count, 0, program_cost(*command, stdin=video))

    def boxes(server, *flags):
        for most in (400, 4000):
            words = crowd, "--threshold=0.001", f"--max-detections={most}", *flags
            cost = program_cost(*client_command(server, "detect", *words))
            yield Step(f"10 x {most} boxes", most, 10 * BYTES_PER_BOX * most, cost)

    with serve(hollow(work)) as server:
        yield from judge("`detect --output`", files(server))
        yield from judge("`stream`, 1080p JPEG", frames(server, "JPEG", FULL_HD))
        raw = "--size", name_of(FULL_HD), "--pixel-format=nv12"
        yield from judge("`stream`, 1080p NV12", frames(server, "NV12", FULL_HD, *raw))
    with serve(hollow(work, halvings=3)) as server:
        for form in ("table", "jsonl", "coco", "yolo"):
            yield from judge(f"`detect --format {form}`", boxes(server, "--format", form))
        yield from judge("`detect --draw`", boxes(server, "--draw", work / "crowd-drawn"))


def draw(work):
    def steps(server, kind, ending):
        for size in (VGA, FULL_HD, HUGE):
            file, pixels = image_file(kind, size), math.prod(size)
            folder = copies(work / f"draw-{kind}-{pixels}", file, 1, ending)
            words = folder, "--threshold=0.001", "--draw", work / "drawn"
            room = REQUEST_COPIES * len(file) + DECODED_BYTES_PER_PIXEL * pixels
            cost = program_cost(*client_command(server, "detect", *words))
            yield Step(name_of(size), pixels, room, cost)

    with serve(hollow(work)) as server:
        yield from judge("`detect --draw`, JPEG", steps(server, "JPEG", ".jpg"))
        yield from judge("`detect --draw`, PNG", steps(server, "PNG", ".png"))


def values_computed(layer):
    before_pooling = 4 if layer["kind"].endswith("+pool") else 1
    return before_pooling * layer["channels"] * layer["height"] * layer["width"]


def models(work):
    """The built-in model's layers at other sizes and with other classes, through every tool."""
    photos = copies(work / "few", image_file("JPEG", VGA), 8)

    def costs(name, classes, size):
        cfg, model = work / f"{name}.cfg", work / f"{name}.yolo"
        cfg.write_text(digits_cfg(classes))
        flags = "--random-weights", "--precision=int8", "--size", name_of(size), "--threads=1"
        built = program_cost(MODEL_TOOL, "build", cfg, *flags, "--calibration", photos, "-o", model)
        with serve(model) as server:
            served = server_cost(server, unary(server, encoded=image_file("JPEG", VGA), **NO_BOXES))
        layers = report("inspect", model)["layers"]
        return layers, {
            "`build`": built,
            "`Detect`": served,
            "Card compile, `zynq7020`": program_cost(
                MODEL_TOOL, "inspect", model, "--board=zynq7020"
            ),
            "Card compile, `u250`": program_cost(MODEL_TOOL, "inspect", model, "--board=u250"),
        }

    by_size = {name_of(size): (10, size) for size in INPUT_SIZES}
    by_classes = {f"{classes}-class": (classes, INPUT_SIZES[1]) for classes in CLASS_COUNTS}
    for varied, variants in (("input size", by_size), ("classes", by_classes)):
        jobs = collections.defaultdict(list)
        for name, variant in variants.items():
            layers, measured = costs(name, *variant)
            macs = sum(layer["macs"] for layer in layers)
            room = BYTES_PER_VALUE * sum(map(values_computed, layers))
            for job, cost in measured.items():
                jobs[job].append(Step(name, macs, room, cost))
        for job, steps in jobs.items():
            yield from judge(f"{job}, by {varied}", steps)


def data_sets(work):
    def steps(sizes, command):
        for images, objects in sizes:
            name = f"{images} x {objects} objects" if objects > 1 else f"{images} images"
            folder = Path(tempfile.mkdtemp(dir=work)) / "images"
            cost = program_cost(
                MODEL_TOOL, *command(*data_set(folder, images, objects)), "--threads=1"
            )
            # `eval` keeps up to 100 boxes of 32 bytes for each of two models.
            room = images * (BYTES_PER_FILE + 6400 + BYTES_PER_BOX * objects)
            yield Step(name, images * objects, room, cost)

    def calibrate(images, _):
        return "build", DIGITS_CFG, "--calibration", images, "-o", work / "built.yolo"

    def evaluate(images, annotations):
        return "eval", DIGITS_MODEL, "--images", images, "--annotations", annotations

    yield from judge("`build`", steps([(50, 1), (500, 1)], calibrate))
    yield from judge("`eval`", steps([(50, 10), (500, 10)], evaluate))
    yield from judge("`eval`", steps([(50, 300), (50, 3000)], evaluate))


def main():
    parts = {it.__name__: it for it in (formats, crowds, clients, bulk, draw, models, data_sets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="may be repeated")
    chosen = parser.parse_args().only or parts
    heading("Job", "Sizes", "CPU, ms", "Peak, MB")
    with tempfile.TemporaryDirectory() as work:
        fail_on([miss for name in chosen for miss in parts[name](Path(work))])


if __name__ == "__main__":
    main()
