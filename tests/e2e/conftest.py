"""Fixtures for the tests that run the built programs, found in $YOLO_BIN or build/bin."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from farming import cpu_answers
from serving import BIN_DIR, DIGITS_MODEL, DIGITS_SAMPLE, Server


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    return BIN_DIR


@pytest.fixture(scope="session")
def data_dir() -> Path:
    """Outside models and images. Tests that need them are skipped without them."""
    folder = os.environ.get("YOLO_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("YOLO_TEST_DATA names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def digits_model() -> Path:
    return DIGITS_MODEL


@pytest.fixture(scope="session")
def sample_image() -> Path:
    """A picture for the built-in model."""
    return DIGITS_SAMPLE


@pytest.fixture(scope="session")
def sample_truth() -> Any:
    """What was drawn on `sample_image`, and where."""
    return json.loads(DIGITS_SAMPLE.with_suffix(".json").read_text())


@pytest.fixture(scope="session")
def digit_work() -> tuple[list[dict[str, Any]], list[bytes]]:
    """Requests with unlike images and options for the built-in model, and the CPU's answers."""
    options: list[dict[str, Any]] = [
        {},
        {"threshold": 0.01, "iou": 0.9},
        {"max_detections": 2, "regions": [{"x": 0, "y": 50, "width": 300, "height": 900}]},
        {"threshold": 0.001, "class_ids": [3, 7], "class_thresholds": {"7": 0.5}},
        {"threshold": 0, "iou": 1, "max_detections": 300},
    ]
    images = sorted(DIGITS_MODEL.with_name("calibration").iterdir())
    requests = [{"encoded": image.read_bytes(), **options[i % 5]} for i, image in enumerate(images)]
    return requests, cpu_answers(DIGITS_MODEL, requests)


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    """A server with the built-in model and default flags, shared by all tests."""
    with Server(DIGITS_MODEL) as shared:
        yield shared


@pytest.fixture
def start_server() -> Iterator[Callable[..., Server]]:
    """`start_server(models, *flags)` starts a server that stops when the test ends."""
    with ExitStack() as servers:
        yield lambda models, *flags: servers.enter_context(Server(models, *flags))
