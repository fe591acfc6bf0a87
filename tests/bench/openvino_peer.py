"""Runs the peers' graph in OpenVINO, and checks that it runs as claimed."""

import os
from collections import Counter

import openvino as ov
from peer_graph import Form, peer_model

VERSION = ov.get_version().split("-")[0]
# The library reads this once, so it must be set before the process starts.
ISA_LIMIT = "ONEDNN_MAX_CPU_ISA"

_CORE = ov.Core()
_LIMITED = os.environ.get(ISA_LIMIT) == "AVX2"
_HAS_BF16 = not _LIMITED and "BF16" in _CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
_TYPES = {"int8": {"u8", "i8"}, "bf16": {"bf16"}, "fp32": {"f32"}}


def variants():
    """Each is a precision, a form of the graph, and a type for what the graph leaves in floats."""
    floats = {"fp32": "f32"} | ({"bf16": "bf16"} if _HAS_BF16 else {})
    for precision, hint in floats.items():
        yield from (("int8", form, hint) for form in (Form.UNSIGNED, Form.SIGNED))
        yield precision, Form.FLOAT, hint


def _check(compiled, precision):
    nodes = [
        {key: value.astype(str) for key, value in node.get_rt_info().items()}
        for node in compiled.get_runtime_model().get_ops()
    ]
    convolutions = [node for node in nodes if node["layerType"] == "Convolution"]
    types = [node["runtimePrecision"] for node in convolutions]
    as_claimed = sum(kind in _TYPES[precision] for kind in types)
    # bf16 is only a hint, and OpenVINO may choose fp32 for a layer.
    if as_claimed <= (len(types) // 2 if precision == "bf16" else max(len(types) - 1, 0)):
        raise RuntimeError(f"OpenVINO's {precision} network has convolutions in {Counter(types)}")
    if _LIMITED:
        # A few small layers, such as resizing, ignore the limit. That can only favour the peer.
        for kernel in (node["primitiveType"] for node in convolutions):
            if "avx512" in kernel or "amx" in kernel:
                raise RuntimeError(f"OpenVINO is limited to AVX2, but uses {kernel}")


def compile_network(about, variant, threads, streams=1):
    """Returns the compiled model and an input for it."""
    precision, form, hint = variant
    model, frame = peer_model(about, form)
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": streams,
        "INFERENCE_PRECISION_HINT": hint,
        "ENABLE_CPU_PINNING": False,
    }
    compiled = _CORE.compile_model(_CORE.read_model(model), "CPU", settings)
    if (granted := compiled.get_property("INFERENCE_NUM_THREADS")) != threads:
        raise RuntimeError(f"OpenVINO uses {granted} threads, and not {threads}")
    _check(compiled, precision)
    return compiled, frame


def runners(about, threads):
    """Yields a name and a function for each variant. Neither input nor outputs are copied."""
    for variant in variants():
        compiled, frame = compile_network(about, variant, threads)
        request = compiled.create_infer_request()
        request.get_input_tensor().data[...] = frame
        yield f"OpenVINO {variant[0]}", lambda request=request: request.infer(share_outputs=True)
