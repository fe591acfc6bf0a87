"""The ONNX project's own node tests, for every supported operator.

Each case goes to the constant folder, and then with its first input as the image to the lowering
into layers. Either may refuse it with a reason, but neither may give a wrong value.
onnx_node_cases.txt pins the cases that they must take.
"""

import importlib
import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.backend.test.case.node as node_tests
import pytest
from float_import import run_onnx
from onnx import numpy_helper
from serving import ROOT

PINNED = Path(__file__).with_name("onnx_node_cases.txt")
OPERATORS = re.findall(
    r'^    \{"(\w+)",', (ROOT / "model/import/onnx/operators.cc").read_text(), re.MULTILINE
)
MODULES = {
    "And": "and_",
    "BatchNormalization": "batch_normalization",
    "Not": "not_",
    "Or": "or_",
    "Range": "rangeop",
}
# On the image's way these are read back to float, so they are meant not to round.
UNROUNDED = ("QuantizeLinear", "DynamicQuantizeLinear")
# Layers take one image, and these treat each of a batch alone.
PER_IMAGE = ("AveragePool", "BatchNormalization", "Conv", "Gemm", "MatMul", "MatMulInteger")


def array(value):
    return (
        numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    )


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"):
        for operator in OPERATORS:
            # Importing registers the cases.
            importlib.import_module(
                f".{MODULES.get(operator, operator.lower())}", node_tests.__name__
            )
    return [
        case
        for case in node_tests._NodeTestCases
        if "_expanded" not in case.name
        and case.model.graph.node[0].op_type in OPERATORS
        and all(i.type.HasField("tensor_type") for i in case.model.graph.input)
    ]


def prepared(case, mode):
    """The case's model with constants for inputs, and its expected outputs."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    node = model.graph.node[0]
    inputs, outputs = ([array(value) for value in values] for values in case.data_sets[0])
    names = [value.name for value in model.graph.input]
    if mode == "lower":
        if not inputs or node.op_type in UNROUNDED:
            return None
        names[0] = node.input[0] = "image"
        whole_batch = any(a.name in ("transA", "training_mode") and a.i for a in node.attribute)
        if node.op_type in PER_IMAGE and not whole_batch and inputs[0].ndim in (2, 4):
            inputs[0], outputs[0] = inputs[0][:1], outputs[0][:1]
            if node.op_type == "Gemm" and inputs[2:] and inputs[2].ndim == 2:
                inputs[2] = inputs[2][:1]
    del model.graph.input[:]
    model.graph.initializer.extend(map(numpy_helper.from_array, inputs, names))
    return model, outputs


def matches(ours, expected, case):
    with np.errstate(over="ignore"):
        wanted = expected.astype(np.float32)
    # Sums in float32 come in another order than NumPy's, and floats are not rounded to float16.
    rtol, atol = (case.rtol, 1e-6) if expected.dtype.kind == "f" else (0, 0)
    if expected.dtype == np.float16:
        ours = np.where(abs(ours) > 65504, ours * np.inf, ours)
    return ours.shape == wanted.shape and np.allclose(ours, wanted, rtol, atol, equal_nan=True)


def test_the_manual_lists_every_operator():
    manual = (ROOT / "docs/models.md").read_text()
    assert [name for name in OPERATORS if f"`{name}`" not in manual] == []


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("mode", ["fold", "lower"])
def test_no_case_is_wrong_and_the_pinned_ones_pass(tmp_path, cases, mode):
    tried = {}
    for case in cases:
        if ready := prepared(case, mode):
            path = tmp_path / f"{case.name.removeprefix('test_')}.onnx"
            onnx.save(ready[0], path)
            tried[path] = case, ready[1]

    passed, wrong, refused = set(), set(), {}
    for (path, (case, expected)), got in zip(tried.items(), run_onnx(mode, [*tried]), strict=True):
        if isinstance(got, str):
            refused[path.stem] = got
        elif all(matches(*pair, case) for pair in zip(got, expected, strict=True)):
            passed.add(path.stem)
        else:
            wrong.add(path.stem)
    print(f"{mode}: {len(passed)} match, {len(refused)} are refused, {len(wrong)} are wrong")
    print(*(f"refused {name}: {reason}" for name, reason in refused.items()), sep="\n")

    assert not wrong
    (section,) = re.findall(rf"\[{mode}\]([^[]*)", PINNED.read_text())
    assert {name: refused.get(name) for name in set(section.split()) - passed} == {}
    assert not passed - set(section.split()), f"add these to {PINNED.name}"
