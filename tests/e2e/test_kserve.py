"""NVIDIA's tritonclient, unchanged, over the Open Inference Protocol."""

import numpy as np
import pytest
from serving import DIGITS_SAMPLE, ROOT
from tritonclient.grpc import (
    InferenceServerClient,
    InferInput,
    InferRequestedOutput,
    service_pb2,
    service_pb2_grpc,
)
from tritonclient.utils import InferenceServerException

JPEG = DIGITS_SAMPLE.read_bytes()


def connect(server):
    return InferenceServerClient(server.address, channel_args=[("grpc.enable_http_proxy", 0)])


def image(*files, name="image"):
    tensor = InferInput(name, [len(files)], "BYTES")
    return [tensor.set_data_from_numpy(np.array(files, dtype=object))]


def test_health_and_metadata(server):
    with connect(server) as triton:
        assert triton.is_server_live() and triton.is_server_ready()
        assert triton.is_model_ready("digits", "1") and not triton.is_model_ready("coco")
        assert triton.get_server_metadata().name == "yolo-server"
        model = triton.get_model_metadata("digits")
    assert [(it.name, it.datatype, list(it.shape)) for it in [*model.inputs, *model.outputs]] == [
        ("image", "BYTES", [1]),
        ("boxes", "FP32", [-1, 4]),
        ("scores", "FP32", [-1]),
        ("classes", "INT32", [-1]),
        ("labels", "BYTES", [-1]),
    ]


@pytest.mark.parametrize(
    "options", [{}, {"threshold": 0.01, "iou": 0.9, "max_detections": 20}, {"threshold": 1}]
)
def test_it_gives_what_detect_gives(server, options):
    expected = server.detect(encoded=JPEG, **options).detections
    with connect(server) as triton:
        result = triton.infer(
            "digits", image(JPEG), request_id="é", parameters=options, priority=2, timeout=10**7
        )
    assert result.get_response().id == "é"
    assert result.as_numpy("boxes").shape == (len(expected), 4)
    assert result.as_numpy("boxes").tolist() == [
        [it.box.x, it.box.y, it.box.width, it.box.height] for it in expected
    ]
    assert result.as_numpy("scores").tolist() == [it.score for it in expected]
    assert result.as_numpy("classes").tolist() == [it.class_id for it in expected]
    assert [label.decode() for label in result.as_numpy("labels")] == [it.label for it in expected]


def test_a_classifier_and_an_image_in_the_tensors_contents(start_server):
    server = start_server(ROOT / "tests/model/golden/format1-classifier.yolo")
    tensor = {
        "name": "image",
        "datatype": "BYTES",
        "shape": [1],
        "contents": {"bytes_contents": [JPEG]},
    }
    request = service_pb2.ModelInferRequest(
        inputs=[tensor], outputs=[{"name": "classes"}], parameters={"top": {"string_param": "3"}}
    )
    [classes] = (
        service_pb2_grpc.GRPCInferenceServiceStub(server.channel)
        .ModelInfer(request)
        .raw_output_contents
    )
    expected = server.classify(encoded=JPEG, top=3).classes
    assert np.frombuffer(classes, "<i4").tolist() == [it.class_id for it in expected]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"model_name": "coco"}, "NOT_FOUND"),
        ({"model_version": "2"}, "no version"),
        ({"inputs": image(JPEG, JPEG)}, r"shape \[1\]"),
        ({"inputs": image(JPEG, name="images")}, 'named "image"'),
        ({"inputs": image(b"junk")}, "not an image"),
        ({"outputs": [InferRequestedOutput("masks")]}, "masks"),
        ({"parameters": {"treshold": 0.5}}, "treshold"),
    ],
)
def test_a_mistake_is_named(server, arguments, text):
    with connect(server) as triton, pytest.raises(InferenceServerException, match=text):
        triton.infer(**{"model_name": "digits", "inputs": image(JPEG), **arguments})
