"""Runs the peers' graph in ONNX Runtime, and checks that it runs as claimed."""

import functools
import os
import tempfile
from pathlib import Path

import onnx
from peer_graph import Form, peer_model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: E402

onnxruntime.disable_telemetry_events()

VERSION = onnxruntime.__version__
_FLOAT_PRODUCTS = {"Conv", "FusedConv", "Gemm", "FusedGemm", "MatMul", "FusedMatMul"}


def _session(model, threads, optimised=""):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.optimized_model_filepath = str(optimised)
    # It would warn that the optimised file suits only this processor.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _int8_session(model, threads):
    with tempfile.TemporaryDirectory() as folder:
        optimised = Path(folder) / "optimised.onnx"
        session = _session(model, threads, optimised)
        operators = {node.op_type for node in onnx.load(optimised).graph.node}
    if "QLinearConv" not in operators or operators & _FLOAT_PRODUCTS:
        raise RuntimeError(f"ONNX Runtime's int8 network is made of {sorted(operators)}")
    return session


def runners(about, threads):
    """Yields a name and a function for each precision. Neither input nor outputs are copied."""
    for precision, form, start in (
        ("int8", Form.EVERY_OPERATOR, _int8_session),
        ("fp32", Form.FLOAT, _session),
    ):
        model, frame = peer_model(about, form)
        run = functools.partial(start(model, threads).run, None, {"frame": frame})
        yield f"ONNX Runtime {precision}", run
