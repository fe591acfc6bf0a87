"""Damaged, oversized and unsupported ONNX files are refused with the cause."""

import os
import re
import resource

import numpy as np
import onnx
import onnx_graphs as graphs
import pytest
from float_import import dump_float, run_onnx
from model_tool import DIGITS_CALIBRATION, yolo_model
from onnx import TensorProto, helper, numpy_helper
from onnx_graphs import Net, save

# Ends a run that would otherwise hang.
MOST_CPU_S = 120


def refusal(path):
    """What `yolo-model build` says, having failed and written nothing."""
    output = path.with_name("out.yolo")
    done = yolo_model(
        *("build", path, "--calibration", DIGITS_CALIBRATION, "-o", output),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S)),
    )
    assert done.returncode == 1, done.stderr
    assert not output.exists()
    assert str(path) in done.stderr
    return done.stderr


def classifier(net, x, channels=3):
    return net.model(net.dense(net.Flatten(net.GlobalAveragePool(x)), channels, 5))


def test_a_file_cut_short_anywhere_is_called_incomplete(tmp_path):
    whole = graphs.vgg().SerializeToString()
    paths = []
    for length in [*range(0, len(whole), 17), *range(len(whole) - 12, len(whole))]:
        paths.append(tmp_path / f"{length}.onnx")
        paths[-1].write_bytes(whole[:length])
    assert all("The download may be incomplete" in reason for reason in run_onnx("import", paths))


def test_what_is_no_model_at_all(tmp_path):
    path = tmp_path / "net.onnx"
    assert "No such file" in refusal(path)
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    assert "Git LFS pointer" in refusal(path)
    os.truncate(path, 3 << 30)
    assert "3,221,225,472 bytes, but an ONNX file cannot exceed 2 GB" in refusal(path)
    path.unlink()
    path.mkdir()
    assert "Is a directory" in refusal(path)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("Conv0:0", 'a cycle through node "Conv0" (Conv)'),
        ("Relu2:0", "a cycle through node"),
        ("ghost", 'node "Conv0" (Conv) reads "ghost", which nothing makes'),
    ],
)
def test_bad_wiring(tmp_path, source, reason):
    model = graphs.vgg()
    model.graph.node[0].input[0] = source
    assert reason in refusal(save(model, tmp_path))


def huge_weights(net):
    x = net.conv("image", 3, 3)
    net.constants[0].dims[:] = [2**40, 2**40, 1, 1]
    return x


def missing_weights(net):
    x = net.conv("image", 3, 3)
    net.constants[0].dims[:] = [10_000, 10_000, 1, 1]
    return x


def huge_upsampling(net):
    x = "image"
    for _ in range(5):
        x = net.Resize(x, "", [1.0, 1.0, 16.0, 16.0])
    return x


def doubling_constant(net):
    constant = [1.0]
    for _ in range(60):
        constant = net.Concat(constant, constant, axis=0)
    return net.Add("image", constant)


def many_large_layers(net):
    x = net.Resize(net.Resize("image", "", [1.0, 1.0, 8.0, 8.0]), "", [1.0, 1.0, 8.0, 8.0])
    for _ in range(4000):
        x = net.conv(x, 3, 3)
    return x


def many_nodes(net):
    x = "image"
    for _ in range(100_000):
        x = net.Identity(x)
    return x


def many_layers(net):
    x = "image"
    for _ in range(20_000):
        x = net.Tanh(x)
    return x


def rereading(net):
    """Nodes that go through much, and then fail."""
    large = net.ConstantOfShape([1, 1 << 24])
    return net.Concat("image", *(net.Reshape(large, [7]) for _ in range(5000)), axis=1)


ABSURD = {
    huge_weights: 'tensor "c0": a tensor of 1099511627776x1099511627776x1x1 is beyond the limit',
    missing_weights: 'tensor "c0": its data does not fit its shape of 10000x10000x1x1',
    huge_upsampling: 'node "Resize1" (Resize): its output would be 24576x16384x3',
    doubling_constant: "(Concat): with it the model's tensors are too large to work out",
    many_large_layers: "(Conv): with it the layers hold too many values per image",
    many_nodes: "100,003 nodes, over the limit of 100,000",
    many_layers: "(Tanh): with it the network has too many layers",
    rereading: "(Reshape): with it the model's tensors are too large to work out",
}


@pytest.mark.parametrize("make", ABSURD)
def test_absurd_sizes(tmp_path, make):
    net = Net()
    assert ABSURD[make] in refusal(save(classifier(net, make(net)), tmp_path))


def test_absurd_box_decoding(tmp_path):
    net = Net((1, 3, 512, 512))
    x = net.Sigmoid(net.conv("image", 3, 16))
    parts = [net.Slice(x, [0], [1], [3]) for _ in range(1000)]
    message = refusal(save(net.model(net.Concat(*parts, axis=3)), tmp_path))
    assert "(Slice): with it the model's tensors are too large to work out" in message


@pytest.mark.parametrize(
    ("dims", "reason"),
    [
        ((1, 3, 2**40, 2**40), "sides must be 1 to 8192"),
        ((8, 3, 32, 32), "Export it with a batch of 1"),
        ((1, 4, 32, 32), "must be one image of 1 or 3 channels"),
        ((1, 784), "its input is 1x784"),
    ],
)
def test_unusable_inputs(tmp_path, dims, reason):
    assert reason in refusal(save(classifier(Net(dims), "image"), tmp_path))


def test_weights_that_are_not_finite(tmp_path):
    net = Net()
    x = net.Conv("image", np.full((3, 3, 1, 1), np.nan))
    assert '"Conv0" (Conv): a weight is not finite' in refusal(save(classifier(net, x), tmp_path))


def test_weights_that_overflow_when_a_scale_is_folded_in(tmp_path):
    net = Net()
    x = net.Mul(net.Conv("image", np.full((3, 3, 1, 1), 1e30)), np.full((3, 1, 1), 1e30))
    message = refusal(save(classifier(net, x), tmp_path))
    assert "layer Conv0: the scales after it make a weight overflow" in message


def test_all_that_is_unsupported_is_listed_at_once_and_nothing_else(tmp_path):
    net = Net()
    x = net.Selu(net.conv("image", 3, 4), name="selu")
    x = net.silu(net.conv(x, 4, 4))
    x = net.conv(x, 4, 4, 3, dilations=[2, 2], name="dilated")
    x = net.Resize(x, "", [1.0, 1.0, 2.0, 2.0], mode="linear", name="smooth")
    x = net.Reshape(x, net.Mul(net.Shape(x), [1, 1, 1, 1]))
    x = net.Mul(x, net.Sigmoid(net.conv(net.GlobalAveragePool(x), 4, 4)), name="excite")
    x = net.conv(net.Relu(x, name="odd", colour=1), 4, 4, 9, name="large")
    x = net.conv(x, 4, 4, strides="2", name="wordy")
    x = net.Relu(x, domain="com.example", name="自家製\n" * 30)
    model = classifier(net, x, 4)
    model.graph.node.append(helper.make_node("Erf", [model.graph.output[0].name], ["y"], "last"))
    model.graph.node.append(helper.make_node("Erf", ["image"], ["z"], "unused"))
    model.graph.output[0].name = "y"
    lines = refusal(save(model, tmp_path)).splitlines()
    expected = [
        r'"selu" \(Selu\): this operator is not supported',
        r'"dilated" \(Conv\): dilation',
        r'"smooth" \(Resize\): only nearest',
        r'"excite" \(Mul\): a product of two tensors',
        r'"odd" \(Relu\): the attribute "colour"',
        r'"large" \(Conv\): size 9',
        r'"wordy" \(Conv\): the attribute strides must be numeric',
        r'"自家製\\n.*\(com.example.Relu\): this operator',
        r'"last" \(Erf\)',
    ]
    for line, pattern in zip(lines, expected, strict=True):
        assert re.search(pattern, line)


@pytest.fixture
def external(tmp_path):
    """A model in a folder of its own, with its weights in net.data."""
    (tmp_path / "model").mkdir()
    options = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    return save(graphs.vgg(), tmp_path / "model", **options)


def redirect(path, **entries):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())


def test_external_data_is_read_from_within_the_folder(tmp_path, external):
    expected = dump_float(save(graphs.vgg(), tmp_path)).boxes
    np.testing.assert_array_equal(dump_float(external).boxes, expected)
    (external.parent / "sub").mkdir()
    external.with_suffix(".data").rename(external.parent / "sub/net.data")
    redirect(external, location="./sub/net.data")
    np.testing.assert_array_equal(dump_float(external).boxes, expected)


def test_a_cache_may_link_model_and_data_into_one_other_folder(tmp_path, external):
    for name in ("net.onnx", "net.data"):
        (tmp_path / name).symlink_to(external.with_name(name))
    assert len(dump_float(tmp_path / "net.onnx").boxes) > 0


@pytest.mark.parametrize(
    "location",
    ["../model2/net.data", "sub/../../model2/net.data", "{outside}", "file", "folder/net.data", ""],
)
def test_external_data_cannot_leave_the_folder(tmp_path, external, location):
    # The data is valid, and its folder's name starts with that of the model's.
    (tmp_path / "model2").mkdir()
    outside = external.with_suffix(".data").rename(tmp_path / "model2/net.data")
    external.with_name("sub").mkdir()
    external.with_name("file").symlink_to(outside)
    external.with_name("folder").symlink_to(outside.parent)
    redirect(external, location=location.format(outside=outside))
    assert "lies outside the model's folder" in refusal(external)


def test_external_data_that_is_short_misplaced_or_no_file(external):
    data = external.with_suffix(".data")
    os.truncate(data, 100)
    assert '"net.data" has only 100 bytes' in refusal(external)
    redirect(external, offset=str(2**64 - 1))
    assert "has only 100 bytes" in refusal(external)
    redirect(external, offset="-1")
    assert "does not fit" in refusal(external)
    data.unlink()
    assert '"net.data" is missing' in refusal(external)
    os.mkfifo(data)
    assert '"net.data" is missing' in refusal(external)


ODD_NUMBERS = [0, 1, -1, 2, 3, -2, 4, 7, 16, 255, 65536, 2**31, -(2**31), 2**63 - 1, -(2**63)]


def damage_structure(model, random):
    """One change that leaves the file well formed, so that it gets past the parser."""

    def pick(items):
        return items[random.integers(len(items))]

    graph = model.graph
    node, other = pick(graph.node), pick(graph.node)
    match random.integers(8):
        case 0:
            node.op_type = other.op_type
        case 1 if node.input and other.input:
            node.input[random.integers(len(node.input))] = pick([*other.input, ""])
        case 2 if node.input:
            node.input.pop() if random.integers(2) else node.input.append(other.output[0])
        case 3 if node.attribute:
            attribute = pick(node.attribute)
            attribute.i = pick(ODD_NUMBERS)
            attribute.ints[:] = [pick([n, n, pick(ODD_NUMBERS)]) for n in attribute.ints]
        case 4:
            del node.attribute[:]
        case 5:
            graph.output[0].name = node.output[0]
        case 6:
            tensor = pick(graph.initializer)
            values = numpy_helper.to_array(tensor)
            values = pick([values.ravel(), values[None], values.T, values.ravel()[:0]])
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
        case _:
            small = [t for t in graph.initializer if 0 < np.prod(t.dims) < 9]
            values = numpy_helper.to_array(tensor := pick(small)).copy()
            reals = [np.nan, np.inf, 1e30, 0.5] if tensor.data_type == TensorProto.FLOAT else []
            values.flat[random.integers(values.size)] = pick(ODD_NUMBERS + reals)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


@pytest.mark.parametrize(
    "make", [graphs.anchored, graphs.yolox, graphs.yolov10, graphs.vgg, graphs.channels_last]
)
def test_seeded_damage_is_imported_or_refused(tmp_path, make):
    whole = make().SerializeToString()
    paths = []
    for seed in range(int(os.environ.get("YOLO_TEST_MUTATIONS", 300))):
        random = np.random.default_rng(seed)
        if seed % 4 == 0:
            damaged = np.frombuffer(whole, np.uint8).copy()
            # Squaring favours the nodes, which come before the weights.
            places = np.intp(random.random(1 + seed % 3) ** 2 * len(whole))
            damaged[places] = random.integers(0, 256, len(places))
            data = damaged.tobytes()
        else:
            model = onnx.load_from_string(whole)
            for _ in range(1 + seed % 3):
                damage_structure(model, random)
            data = model.SerializeToString()
        paths.append(tmp_path / f"{seed}.onnx")
        paths[-1].write_bytes(data)
    results = run_onnx("import", paths)
    assert 0 < results.count([]) < len(paths)
    for path, result in zip(paths, results, strict=True):
        assert result == [] or result.startswith(f"{path}: ")
