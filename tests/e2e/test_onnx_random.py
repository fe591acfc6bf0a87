"""Seeded random nodes and networks against ONNX Runtime. Each is right or refused."""

import numpy as np
import pytest
from float_import import run_onnx
from onnx import numpy_helper
from onnx_graphs import Net, save
from onnx_reference import assert_agrees, run_onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

CHANNELS = 4


def pick(net, *choices):
    return choices[net.random.integers(len(choices))]


def window(net):
    size, stride = pick(net, 1, 2, 3, 3, 5, 7), pick(net, 1, 2, 2, 3)
    attributes = {"kernel_shape": [size] * 2, "strides": [stride] * 2}
    mode = pick(net, "", "", "", "SAME_UPPER", "SAME_LOWER", "VALID")
    # Where a stride exceeds the window, ONNX Runtime's SAME pads by a negative amount.
    if mode and stride <= size:
        return {**attributes, "auto_pad": mode}
    top, left, bottom, right = map(int, net.random.integers(0, size, 4))
    return {
        **attributes,
        "pads": pick(net, [top] * 4, [top, top, right, right], [top, left, bottom, right]),
    }


def convolution(net):
    attributes, group = window(net), pick(net, 1, 2, CHANNELS)
    weights = net.weights(8, CHANNELS // group, *attributes["kernel_shape"])
    return net.Conv("image", weights, group=group, **attributes)


def pool(net):
    attributes = window(net)
    attributes["ceil_mode"] = pick(net, 0, 1) if "pads" in attributes else 0
    if pick(net, True, False):
        return net.MaxPool("image", **attributes)
    return net.AveragePool("image", count_include_pad=pick(net, 0, 1), **attributes)


def resize(net):
    factor = pick(net, 1.0, 1.5, 2.0, 2.0, 3.0, 4.0)
    centres = (
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "asymmetric",
        "align_corners",
    )
    attributes = {
        "coordinate_transformation_mode": pick(net, *centres),
        "nearest_mode": pick(net, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    }
    if factor == 1.5 or pick(net, True, False):
        return net.Resize("image", "", [1.0, 1.0, factor, factor], **attributes)
    sizes = net.Mul(net.Shape("image"), [1, 1, int(factor), int(factor)])
    return net.Resize("image", "", "", sizes, **attributes)


def pad(net):
    before, after = map(int, net.random.integers(-1, 5, 2))
    pads = [0, 0, before, pick(net, before, before, 1), 0, 0, after, after]
    return net.Pad(
        "image", pads, pick(net, 0.0, 0.0, 1.0), mode=pick(net, "constant", "constant", "edge")
    )


def moved_pixels(net):
    """Slices with steps, as in a Focus block, which a convolution then reads."""
    count = pick(net, 1, 2, 4, 4)
    step = pick(net, 1, 2, 2, 2, -1)
    starts = [net.random.integers(0, 2, 2) if step > 0 else [-1, -1] for _ in range(count)]
    parts = [net.Slice("image", start, [99 * step] * 2, [2, 3], [step] * 2) for start in starts]
    return net.conv(
        net.Concat(*parts, axis=1), count * CHANNELS, 3, pick(net, 1, 3, 5), pick(net, 1, 2)
    )


@pytest.mark.parametrize(
    ("make", "least_taken"),
    [(convolution, 60), (pool, 60), (resize, 40), (pad, 15), (moved_pixels, 25)],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_random_nodes(tmp_path, make, least_taken):
    expected = {}
    for seed in range(200):
        random = np.random.default_rng([seed, 1])
        image = np.float32(
            random.normal(size=(1, CHANNELS, *random.choice([2, 5, 6, 7, 8, 12], 2)))
        )
        net = Net(image.shape, opset=19, seed=seed)
        model = net.model(make(net))
        try:
            (output,) = run_onnxruntime(model, {"image": image})
        except (
            runtime_errors.Fail,
            runtime_errors.InvalidArgument,
            runtime_errors.RuntimeException,
        ):
            continue  # Such as a window that exceeds its input.
        model.graph.initializer.append(numpy_helper.from_array(image, "image"))
        expected[save(model, tmp_path, f"seed{seed}")] = output

    taken = 0
    for (path, output), got in zip(expected.items(), run_onnx("lower", [*expected]), strict=True):
        if not isinstance(got, str):
            np.testing.assert_allclose(got[0], output, atol=1e-5, err_msg=path.stem, strict=True)
            taken += 1
    print(f"{taken} of {len(expected)} were taken")
    assert taken >= least_taken


def step(net, x, other):
    """One more step from `x`, and perhaps from `other`, that keeps their shape."""
    per_channel = net.random.uniform(0.5, 1.5, (CHANNELS, 1, 1)) * pick(net, 1, 1, -1)
    operand = pick(net, per_channel, per_channel.flat[0])
    halved = {"kernel_shape": [2, 2], "strides": [2, 2]}

    def doubled(tensor):
        return net.Resize(tensor, "", [1.0, 1.0, 2.0, 2.0])

    def shuffled():
        split = net.Reshape(net.Concat(x, other, axis=1), [1, 2, CHANNELS, 8, 8])
        mixed = net.Reshape(net.Transpose(split, perm=[0, 2, 1, 3, 4]), [1, -1, 8, 8])
        return net.Slice(mixed, [1], [1 + CHANNELS], [1])

    return pick(
        net,
        lambda: net.conv(x, CHANNELS, CHANNELS, pick(net, 1, 3), group=pick(net, 1, 2, CHANNELS)),
        lambda: net.conv(x, CHANNELS, CHANNELS),
        lambda: net.batch_norm(x, CHANNELS),
        lambda: pick(net, net.Add, net.Sub, net.Mul, net.Div)(x, operand),
        lambda: pick(net, net.Add, net.Sub, net.Mul)(operand, x),
        lambda: pick(net, net.Add, net.Sub)(x, other),
        lambda: pick(net, net.Relu, net.Tanh, net.Sigmoid, net.HardSwish, net.Mish, net.silu)(x),
        lambda: net.LeakyRelu(x, alpha=0.2),
        lambda: net.Mul(net.Tanh(net.Softplus(x)), x),
        lambda: net.Mul(x, net.HardSigmoid(x, alpha=1 / 6)),
        lambda: net.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4),
        lambda: doubled(pick(net, net.MaxPool, net.AveragePool)(x, **halved)),
        lambda: doubled(net.conv(net.SpaceToDepth(x, blocksize=2), 4 * CHANNELS, CHANNELS)),
        lambda: net.Gather(x, net.random.integers(0, CHANNELS, CHANNELS), axis=1),
        shuffled,
    )()


@pytest.mark.parametrize("batch", range(4))
def test_random_networks_survive_fusing(tmp_path, batch):
    for seed in range(25 * batch, 25 * batch + 25):
        net = Net((1, 3, 8, 8), opset=18, seed=seed)
        values = [net.conv("image", 3, CHANNELS, 3)]
        for _ in range(8):
            values.append(step(net, values[-1], pick(net, *values)))
        if seed % 2:
            x = net.dense(net.Flatten(values[-1]), CHANNELS * 64, 10)
        else:
            x = net.ReduceMean(net.conv(values[-1], CHANNELS, 10), [2, 3], keepdims=0)
        assert_agrees(save(net.model(net.batch_norm(x, 10)), tmp_path, f"seed{seed}"), "classifier")
