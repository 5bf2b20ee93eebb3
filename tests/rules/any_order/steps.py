"""Steps that each put an op, or a few, after a value `x`, with random attributes and operands."""

import math

import numpy as np
from onnx import helper, numpy_helper
from rules.any_order.builder import require

END = 2**63 - 1
TYPES = ["float32", "float32", "float16", "float64", "int32", "int64", "bool", "uint8", "int8"]
UNARY = ["Neg", "Abs", "Relu", "Sigmoid", "Tanh", "Exp", "Erf", "Floor", "Ceil", "Round", "Sign"]
UNARY += ["Reciprocal", "Sqrt", "Log", "Softplus", "LeakyRelu", "HardSigmoid", "Elu", "Sin", "Not"]
REDUCTIONS = ["Sum", "Sum", "Mean", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare"]


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def operand_shape(g, x):
    """It broadcasts with `x`: a scalar, along the channels or another axis, or raising the rank."""
    sizes = [size or 1 for size in x.shape]

    def along(axis):
        return [sizes[axis]] + [1] * (x.rank - 1 - axis) if 0 <= axis < x.rank else []

    some = [g.one_of(size, 1) for size in sizes]
    widening = [3 if size == 1 else 1 for size in x.shape]
    shapes = [[], [], [], [1], along(1), along(1), along(x.rank - 1), along(x.rank - 1), some]
    shape = g.one_of(*shapes, along(g.rng.randint(0, x.rank)), g.one_of(widening, [2, *some]))
    return [1] * g.one_of(0, 0, 0, x.rank - len(shape), x.rank + 1 - len(shape)) + shape


def operand(g, x):
    shape = operand_shape(g, x)
    if g.chance(0.15):
        return g.input(shape, x.dtype)
    if g.chance(0.4):
        return np.full(shape, g.one_of(0, 0, 1, 1, 1, -1, 2, 0.5, 3, 6))
    return g.weights(*shape) * (1 if x.dtype.kind == "f" else 8)


# Elementwise


def unary(g, x):
    op = g.one_of(*UNARY)
    y = g.node(op, [g.Abs(x) if op in ("Sqrt", "Log") else x], 1)[0]
    return g.node(op, [y], 1)[0] if g.chance(0.3) else y


def nothing(g, x):
    return g.one_of(g.Identity, g.Dropout, g.Sum, g.Max, lambda x: g.Concat(x, axis=0))(x)


def scale_or_shift(g, x):
    c = operand(g, x)
    op = g.one_of("Add", "Add", "Mul", "Mul", "Sub", "Div")
    inputs = g.shuffled([x, c]) if op in ("Add", "Mul") or g.chance(0.25) else [x, c]
    require(
        op != "Div"
        or x.dtype.kind == "f"
        or (inputs[0] is x and isinstance(c, np.ndarray) and np.all(abs(c) >= 1))
    )
    return g.node(op, inputs, 1)[0]


def power(g, x):
    return g.Pow(x, np.full(operand_shape(g, x), g.one_of(1, 2, 2, 3, 0.5, -1, -0.5, 0)))


def join(g, x):
    """Both sides of a binary op go through the same step, often with the same choices."""
    step = g.one_of(transpose, transpose, unary, reshape, unsqueeze, cast, scale_or_shift, expand)
    other = g.one_of(x, g.Abs(x), g.input(x.shape, x.dtype) if all(x.shape) else x)
    op = g.one_of("Add", "Mul", "Sub", "Max", "Min", "Sum", "Concat", "PRelu", "MatMul")
    is_alike, state = g.chance(0.75), g.rng.getstate()
    left = step(g, x)
    if is_alike:
        g.rng.setstate(state)
    right = step(g, other)
    return g.node(op, [left, right], 1, axis=g.axis(left.rank) if op == "Concat" else None)[0]


def clamp(g, x):
    low, high = (g.one_of(None, 0.0, 0.0, 6.0, -2.0, -1.0, 1.0, 2.5) for _ in range(2))
    if g.chance(0.5):
        return g.Clip(x, min=low, max=high)
    if g.chance(0.3):
        return g.Relu(x)
    bounds = [operand(g, x) for _ in range(g.one_of(1, 1, 1, 2))]
    return g.node(g.one_of("Max", "Min"), g.shuffled([x, *bounds]), 1)[0]


def cast(g, x):
    to = g.one_of(*TYPES, x.dtype)
    # A float that is out of an integer's range has no specified result.
    require(x.dtype.kind != "f" or np.dtype(to).kind in "fb" or to in ("int32", "int64"))
    require(all(np.abs(array.astype(float)).max() < 6e4 for array in x.runs))
    y = g.CastLike(x, g.constant(0, to)) if g.chance(0.2) else g.Cast(x, to=code(to))
    return g.Cast(y, to=code(x.dtype)) if g.chance(0.5) else y


def select(g, x):
    test = g.one_of("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")
    condition = x if x.dtype == bool else g.node(test, g.shuffled([x, operand(g, x)]), 1)[0]
    for _ in range(g.one_of(0, 1, 1, 2)):
        truth = np.full(operand_shape(g, x), g.chance(0.5))
        other = g.one_of(truth, truth, condition)
        op = g.one_of("Not", "Not", "Not", "And", "Or", "Xor", "Equal")
        condition = g.node(op, [condition] if op == "Not" else [condition, other], 1)[0]
    if g.chance(0.15):
        condition = g.constant(np.full(operand_shape(g, x), g.chance(0.5)), bool)
    branches = g.one_of([x, operand(g, x)], [x, operand(g, x)], [x, x], [g.constant(1, x.dtype), 0])
    return g.Where(condition, *g.shuffled(branches))


# Data movement


def transpose(g, x):
    require(x.rank > 1)
    axes = list(range(x.rank))
    swapped, channels_last = [*axes[:-2], axes[-1], axes[-2]], [0, *axes[2:], 1]
    return g.Transpose(
        x, perm=g.one_of(None, axes, swapped, channels_last, *[g.shuffled(axes)] * 3)
    )


def reshape(g, x):
    """Merges, splits, swaps or inserts axes, and spells the target in any way that works."""
    require(x.rank > 0)
    target = [g.one_of(size, size, size, 0) if size else 0 for size in x.shape]
    at = g.rng.randrange(x.rank)
    tail = g.dims(x)[at + 1 :]
    if g.chance(0.3):
        target = [*g.dims(x)[:at], *target[at:]]
    halves = [x.shape[at] // 2, 2] if x.shape[at] and x.shape[at] % 2 == 0 else [-1, 1]
    target = g.one_of(
        target,
        [*target[:at], -1],
        [-1, *tail],
        [*target[:at], -1, *tail[1:]],
        [*target[:at], *g.shuffled(halves), *tail],
        [*target[:at], 1, -1, *tail],
        g.shuffled(g.dims(x)),
    )
    allowzero = 1 if g.opset >= 14 and 0 not in target and g.chance(0.3) else None
    return g.Reshape(x, g.sizes(*target), allowzero=allowzero)


def flatten(g, x):
    return g.Flatten(x, axis=g.one_of(None, x.rank, g.axis(x.rank)))


def unsqueeze(g, x):
    count = g.one_of(1, 1, 2)
    axes = g.rng.sample(range(x.rank + count), count)
    return g.Unsqueeze(x, axes=[g.spell(axis, x.rank + count) for axis in axes])


def squeeze(g, x):
    x = x if 1 in x.shape else unsqueeze(g, x)
    ones = g.shuffled([g.spell(axis, x.rank) for axis, size in enumerate(x.shape) if size == 1])
    return g.Squeeze(x, axes=g.one_of(ones, ones[:1], ones[:1], None if all(x.shape) else ones))


def expand(g, x):
    target = [g.one_of(1, 3) if size == 1 else g.one_of(size, 1) for size in g.dims(x)]
    target = g.one_of([], [], [1], [2]) + target
    if g.chance(0.25):
        return g.Tile(x, repeats=[g.one_of(1, 1, 2) for _ in x.shape])
    if g.chance(0.3):
        fill = numpy_helper.from_array(np.array([g.one_of(0, 1, 2)], x.dtype))
        filled = g.ConstantOfShape(g.sizes(*target), value=fill)
        return g.one_of(x.__add__, x.__mul__, x.__sub__)(filled)
    return g.Expand(x, g.sizes(*target))


def slice_(g, x):
    axes = g.axes(x.rank)
    ranges = [(0, END, 1), (0, END, 1), (1, END, 1), (0, -1, 1), (0, 1, 1), (0, 2, 1), (-2, END, 1)]
    ranges += [(1, 3, 1), (-9, 9, 1), (0, END, 2), (1, END, 2), (-1, -END, -1), (2, 0, -1)]
    starts, ends, steps = map(list, zip(*[g.one_of(*ranges) for _ in axes], strict=True))
    steps = None if set(steps) == {1} and g.chance(0.5) else steps
    return g.Slice(x, starts=starts, ends=ends, axes=axes if g.chance(0.9) else None, steps=steps)


def gather(g, x):
    axis = g.axis(x.rank)
    every = list(range(x.shape[axis] or 1))
    indices = g.one_of(0, -1, 1, [0], [-1], [[0]], every, every[::-1], every[1:] or 0, [0, 0])
    return g.Gather(x, indices=indices, axis=axis)


def concat(g, x):
    axis = g.axis(x.rank)
    shape = list(x.shape)
    shape[axis] = g.one_of(0, 1, 2)
    others = [x, g.Neg(x), *([g.weights(*shape)] * 2 if None not in shape else [])]
    y = g.Concat(*g.shuffled([x, g.one_of(*others)]), axis=axis)
    return g.Concat(*g.shuffled([y, x]), axis=g.spell(axis, x.rank)) if g.chance(0.4) else y


def pad(g, x):
    require(x.rank > 0)
    first = g.one_of(2, 2, 2, 0, x.rank)
    pads = [g.one_of(0, 1, 1, 1, 2, -1) if axis >= first else 0 for axis in [*range(x.rank)] * 2]
    fill = g.one_of(None, None, 0.0, 1.5, -math.inf if x.dtype.kind == "f" else None)
    mode = g.one_of(None, None, None, "constant", "reflect", "edge")
    require(mode in (None, "constant") or min(pads) >= 0)
    if g.opset >= 18 and g.chance(0.3):
        axes = g.axes(x.rank)
        pads = [pads[axis] for axis in axes] + [pads[axis % x.rank + x.rank] for axis in axes]
        return g.Pad(x, pads=pads, mode=mode, constant_value=fill, axes=axes)
    return g.Pad(x, pads=pads, mode=mode, **{"value" if g.opset < 11 else "constant_value": fill})


def resize(g, x):
    require(x.rank == 4 and g.opset >= 13)
    scales = g.constant([1, 1, g.one_of(1, 1, 2, 1.2), g.one_of(1, 1, 2)], np.float32)
    return g.Resize(x, None, scales, mode=g.one_of("nearest", "linear"))


# Reductions


def reduce(g, x):
    axes, keepdims = g.one_of(*[g.axes(x.rank)] * 5, None), g.one_of(None, 0, 0, 1)
    if x.rank > 2 and g.chance(0.2):
        axes = list(range(2, x.rank))
    y = g.node("Reduce" + g.one_of(*REDUCTIONS), [x], 1, axes=axes, keepdims=keepdims)[0]
    if not axes or g.chance(0.5):
        return y
    return g.Unsqueeze(y, axes=axes) if keepdims == 0 else g.Squeeze(y, axes=axes)


def softmax(g, x):
    axis = g.one_of(None, g.axis(x.rank), g.axis(x.rank))
    y = g.one_of(g.Softmax, g.Softmax, g.LogSoftmax)(x, axis=axis)
    return g.Log(y) if g.chance(0.2) else y


def arg_extreme(g, x):
    y = g.one_of(g.ArgMax, g.ArgMin)(x, axis=g.axis(x.rank), keepdims=g.one_of(None, 0))
    return g.Cast(y, to=code(x.dtype))


# Layers


def window(g, x):
    """The attributes that convolutions and pools share."""
    require(3 <= x.rank <= 5 and x.dtype.kind == "f")
    spatial = range(x.rank - 2)
    kernel = [g.one_of(1, 2, 3) for _ in spatial] if g.chance(0.7) else [1 for _ in spatial]
    attributes = {"strides": g.one_of(None, None, [g.one_of(1, 2) for _ in spatial])}
    if g.chance(0.2):
        attributes["auto_pad"] = g.one_of("VALID", "SAME_UPPER", "SAME_LOWER")
    elif g.chance(0.5):
        attributes["pads"] = [g.rng.randrange(size) for size in kernel * 2]
    return kernel, attributes


def conv(g, x):
    kernel, attributes = window(g, x)
    channels = x.shape[1]
    require(channels)
    group = g.one_of(1, 1, channels, 1 if channels % 2 else 2)
    made = g.one_of(1, 2, channels // group)
    if "auto_pad" not in attributes and g.chance(0.2):
        attributes["dilations"] = [g.one_of(1, 2) for _ in kernel]
    bias = g.one_of([], [g.weights(made * group)], [g.weights(made * group) * g.one_of(0, 1)])
    if g.chance(0.25):
        return g.ConvTranspose(
            x, g.weights(channels, made, *kernel), *bias, group=group, **attributes
        )
    weight = g.weights(made * group, channels // group, *kernel)
    return g.Conv(x, weight, *bias, group=group, kernel_shape=g.one_of(None, kernel), **attributes)


def pool(g, x):
    kernel, attributes = window(g, x)
    require(all((size or 0) >= k for size, k in zip(x.shape[2:], kernel, strict=True)))
    attributes |= {"kernel_shape": kernel, "ceil_mode": g.one_of(None, None, None, 1)}
    if g.chance(0.2):
        return g.one_of(g.GlobalAveragePool, g.GlobalMaxPool)(x)
    if g.chance(0.5):
        y = g.MaxPool(x, **attributes)
        # Of a window that is all -inf, ONNX Runtime makes the lowest finite number.
        require(all(array.min() > np.finfo(y.dtype).min for array in y.runs))
        return y
    return g.AveragePool(x, count_include_pad=g.one_of(None, 1), **attributes)


def batch_norm(g, x):
    require(x.rank > 1)
    scale, shift, mean, variance = (g.weights(x.shape[1]) for _ in range(4))
    return g.BatchNormalization(x, scale, shift, mean, abs(variance), epsilon=g.one_of(None, 0.1))


def matmul(g, x):
    require(x.rank > 0)
    whole = 1 if x.dtype.kind == "f" else 8
    if x.rank > 1 and g.chance(0.2):
        return g.MatMul(g.weights(*g.one_of([3], [3], []), x.shape[-2]) * whole, x)
    inner = x.shape[-1]
    shape = g.one_of(
        *[[inner, g.one_of(1, 4, inner)]] * 6, [inner], [1, inner, 2], [2, 1, inner, 2]
    )
    weight = g.constant(g.weights(*shape) * whole, x.dtype)
    if g.chance(0.25):
        weight = g.Transpose(g.input(shape[::-1], x.dtype))
    return g.MatMul(x, weight)


def gemm(g, x):
    require(x.rank == 2)
    trans_a, trans_b, made = g.one_of(0, 0, 1), g.one_of(0, 1), g.one_of(1, 3, 4)
    shape = [x.shape[1 - trans_a], made][:: -1 if trans_b else 1]
    weight = g.input(shape, x.dtype) if None not in shape and g.chance(0.2) else g.weights(*shape)
    bias = g.weights(*g.one_of([made], [made], [], [1, made], [x.shape[trans_a] or 1, 1]))
    bias = g.one_of([], [bias], [bias], [bias * 0])
    factors = {name: g.one_of(None, None, None, 0.5, -2.0, 0.0) for name in ("alpha", "beta")}
    return g.Gemm(x, weight, *bias, transA=trans_a, transB=trans_b, **factors)


def einsum(g, x):
    require(2 <= x.rank <= 4)
    batch = g.one_of("ab"[: x.rank - 2], "...")
    right, result = g.one_of("jk", "kj", "ij", "ki"), g.one_of("ik", "ik", "ki", "i", "ijk")
    size = {"i": x.shape[-2], "j": x.shape[-1], "k": g.one_of(3, x.shape[-1])}
    require(set(result) <= set("ij" + right))
    lead = g.one_of([], x.shape[:-2])
    equation = f"{batch}ij,{batch if lead else ''}{right}->{batch}{result}"
    return g.Einsum(x, g.weights(*lead, *[size[letter] for letter in right]), equation=equation)


ELEMENTWISE = [unary, nothing, scale_or_shift, scale_or_shift, power, join, clamp, cast, select]
MOVEMENT = [transpose, reshape, flatten, unsqueeze, squeeze, expand, slice_, gather, concat, pad]
REDUCING = [reduce, reduce, softmax, arg_extreme]
LAYERS = [conv, pool, batch_norm, matmul, gemm, einsum, resize]
