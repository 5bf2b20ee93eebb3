"""Steps that write out a larger idiom after a value `x`, in the ways that exporters do."""

import itertools
import math

import numpy as np
from rules.any_order import steps
from rules.any_order.builder import require
from rules.any_order.steps import END, code

# Activations


def gelu(g, x):
    if g.chance(0.5):
        gate = g.Erf(x / math.sqrt(2) if g.chance(0.5) else x * math.sqrt(0.5))
    else:
        cube = g.Pow(x, 3) if g.chance(0.5) else x * x * x
        gate = g.Tanh((x + cube * 0.044715) * math.sqrt(2 / math.pi))
    first, second, third = g.shuffled([x, gate + 1, g.constant(0.5, x.dtype)])
    return first * second * third


def hard_swish(g, x):
    if g.chance(0.3):
        return x * g.HardSigmoid(x, alpha=g.one_of(1 / 6, 1 / 6, None), beta=g.one_of(None, 0.5))
    gate = g.Clip(x + 3, min=0.0, max=6.0)
    if g.chance(0.3):
        return x * gate / 6
    gate = gate / 6 if g.chance(0.5) else gate * (1 / 6)
    return x * gate if g.chance(0.6) else gate


def gated(g, x):
    return g.one_of(
        lambda: x * g.Sigmoid(x),
        lambda: x * g.Sigmoid(x * 1.702),
        lambda: x * g.Tanh(g.Softplus(x)),
        lambda: g.Where(g.Greater(x, 0), x, x * g.one_of(0, 0.1)),
        lambda: g.Max(x, x * g.one_of(0.1, 2)),
        lambda: g.Div(1, g.Exp(g.Neg(x)) + 1),
    )()


# Normalizations


def normalize(g, x, axes):
    square = g.Pow(x, 2) if g.chance(0.6) else x * x
    root = g.Sqrt(g.ReduceMean(square, axes=axes) + g.one_of(1e-5, 1e-2, 0.5))
    return g.one_of(lambda: x / root, lambda: x * g.Reciprocal(root), lambda: x * g.Div(1, root))()


def layer_or_rms_norm(g, x):
    require(x.rank > 0 and x.dtype.kind == "f")
    count = g.one_of(1, 1, 1, min(2, x.rank))
    axes = [g.spell(axis, x.rank) for axis in range(-count, 0)]
    axes = g.axes(x.rank) if g.chance(0.15) else axes
    is_widened = x.dtype == np.float16 and g.chance(0.6)
    y = g.Cast(x, to=code("float32")) if is_widened else x
    y = normalize(g, y - g.ReduceMean(y, axes=axes) if g.chance(0.5) else y, axes)
    y = g.Cast(y, to=code(x.dtype)) if is_widened else y
    for apply in g.one_of([], ["Mul"], ["Mul", "Add"], ["Mul", "Add"], ["Add"]):
        shape = x.shape[-count:] if g.chance(0.8) else steps.operand_shape(g, x)
        y = g.node(apply, g.shuffled([y, g.weights(*shape)]), 1)[0]
    return y


def fused_norm(g, x):
    require(x.rank > 0)
    axis = g.one_of(-1, -1, g.axis(x.rank))
    scale = g.weights(*x.shape[axis:]) ** g.one_of(0, 1)
    if g.opset >= 23 and g.chance(0.4):
        return g.RMSNormalization(x, scale, axis=axis)
    return g.LayerNormalization(x, scale, *g.one_of([], [g.weights(*x.shape[axis:])]), axis=axis)


def group_norm(g, x):
    require(x.rank > 2 and x.shape[1])
    groups = g.one_of(1, 2, 2, x.shape[1])
    y = g.Reshape(x, shape=[0, groups, -1])
    y = g.InstanceNormalization(y, np.ones(groups), np.zeros(groups), epsilon=g.one_of(None, 0.1))
    y = g.Reshape(y, g.Shape(x) if g.chance(0.5) else g.sizes(*g.dims(x)))
    column = [x.shape[1]] + [1] * (x.rank - 2)
    return y * g.weights(*column) + g.weights(*column)


# Transformers


def linear(g, x, width):
    y = g.MatMul(x, g.weights(x.shape[-1], width) / 4)
    return y + g.weights(width) if g.chance(0.6) else y


def heads_of(g, x, heads, width):
    """From [batch, length, features] to [batch, heads, length, width]."""
    lead = g.one_of([0, 0], g.dims(x)[:2])
    y = g.Reshape(linear(g, x, heads * width), g.sizes(*lead, g.one_of(heads, -1), width))
    return g.Transpose(y, perm=[0, 2, 1, 3])


def rotation(g, x):
    """The cosines and sines for `x`, whose last two axes are the length and the width."""
    half = x.shape[-1] // 2
    positions = g.Range(g.constant(0, np.int64), g.Gather(g.Shape(x), indices=x.rank - 2), 1)
    column = g.Unsqueeze(g.Cast(positions, to=code(x.dtype)), axes=[1])
    angles = column * g.weights(*g.one_of([], [1], [1], [x.shape[0] or 1]), 1, half)
    angles = g.Concat(angles, angles if g.chance(0.85) else g.Neg(angles), axis=-1)
    tables = [g.Cos(angles), g.Sin(angles)]
    if x.shape[-2] and g.chance(0.4):
        return [g.constant(table.runs[0], x.dtype) for table in tables]
    return [g.Unsqueeze(table, axes=[1]) if table.rank == 3 else table for table in tables]


def rotate(g, x, cos, sin):
    half, axes = x.shape[-1] // 2, [g.spell(-1, x.rank)]
    first = g.Slice(x, starts=[0], ends=[half], axes=axes)
    second = g.Slice(x, starts=[half], ends=[g.one_of(END, 2 * half)], axes=axes)
    return x * cos + g.Concat(g.Neg(second), first, axis=axes[0]) * sin


def rotary(g, x):
    x = heads_of(g, x, 2, 4) if x.rank == 3 else x
    require(x.rank == 4 and x.shape[-1] and x.shape[-1] % 2 == 0)
    if x.shape[-1] < 4 or g.chance(0.7):
        return rotate(g, x, *rotation(g, x))
    part = g.Slice(x, starts=[0], ends=[2], axes=[3])
    rest = g.Slice(x, starts=[2], ends=[END], axes=[3])
    return g.Concat(rotate(g, part, *rotation(g, part)), rest, axis=-1)


def repeat_heads(g, x, times):
    batch, heads, length, width = g.dims(x)
    at = g.one_of(2, 2, 2, 1)
    target = [batch, heads, length, width]
    y = g.Expand(g.Unsqueeze(x, axes=[at]), g.sizes(*target[:at], times, *target[at:]))
    return g.Reshape(y, g.sizes(batch, heads * times, length, width))


def masked(g, scores):
    batch, heads, rows, columns = scores.shape
    batch, rows, columns = batch or "N", rows or "S", columns or "S"
    dims = g.one_of(
        [batch, 1, 1, columns],
        [batch, 1, rows, columns],
        [1, heads, rows, columns],
        [rows, columns],
        [rows, 1],
        [columns],
    )
    lowest = g.one_of(-np.inf, np.finfo(scores.dtype).min, -1e4)
    if g.chance(0.4):
        return scores + g.input(dims, scores.dtype)
    keep = g.input(dims, bool)
    if g.chance(0.4):
        everywhere = g.Expand(g.constant(True, bool), g.Shape(scores))
        keep = g.Trilu(everywhere, upper=0)
    if g.chance(0.5):
        return scores + g.Where(keep, g.constant(0, scores.dtype), lowest)
    return g.Where(keep, scores, lowest)


def attention(g, x):
    require(x.rank == 3 and x.dtype.kind == "f")
    heads, times, width = g.one_of(1, 2), g.one_of(1, 1, 2), g.one_of(2, 4)
    query = heads_of(g, x, heads * times, width)
    key, value = heads_of(g, x, heads, width), heads_of(g, x, heads, g.one_of(width, width, 3))
    if g.chance(0.25):
        tables = rotation(g, query)
        query, key = rotate(g, query, *tables), rotate(g, key, *tables)
    if times > 1 and (heads > 1 or g.chance(0.5)):
        key, value = repeat_heads(g, key, times), repeat_heads(g, value, times)
    key, scale = g.Transpose(key, perm=[0, 1, 3, 2]), g.one_of(width**-0.5, 0.3, 0.3, -0.5)
    scores = g.one_of(
        lambda: g.MatMul(query, key),
        lambda: g.MatMul(query, key) * scale,
        lambda: g.MatMul(query, key) / (1 / scale),
        lambda: g.MatMul(query * scale, key),
        lambda: g.MatMul(query * scale, key * scale),
    )()
    for _ in range(g.one_of(0, 1, 1, 1, 2)):
        scores = masked(g, scores)
    shares = g.Softmax(scores, axis=g.one_of(-1, -1, 3, 3, 3, 2))
    if g.chance(0.25):
        shares = g.Where(g.IsNaN(shares), 0, shares)
    y = g.Transpose(g.MatMul(shares, value), perm=[0, 2, 1, 3])
    return g.Reshape(y, g.sizes(*g.one_of([0, 0], g.dims(x)[:2]), -1))


# Siblings and sandwiches


def combine(g, parts, axis):
    """Reads all of the parts, or most."""
    parts = g.one_of(parts, parts, g.shuffled(parts), parts[1:] or parts)
    if g.chance(0.6):
        parts = [g.one_of(g.Neg, g.Abs, g.Identity)(part) for part in parts]
    return g.Concat(*parts, axis=axis)


def sibling_layers(g, x):
    require(x.rank > 1)
    count, state = g.one_of(2, 3, 3), g.rng.getstate()
    if g.chance(0.6):
        return combine(g, [linear(g, x, g.one_of(4, 4, 2)) for _ in range(count)], -1)
    parts = []
    for _ in range(count):
        g.rng.setstate(state)
        parts.append((steps.gemm if x.rank == 2 else steps.conv)(g, x))
    return combine(g, parts, 1)


def sibling_slices(g, x):
    axis = g.axis(x.rank)
    size = x.shape[axis]
    require(size and size > 1)
    cuts = [0, *sorted(g.rng.sample(range(1, size), min(size - 1, g.one_of(1, 2)))), size]
    if g.chance(0.3):
        lengths = [end - start for start, end in itertools.pairwise(cuts)]
        return combine(g, g.node("Split", [x], len(lengths), axis=axis, split=lengths), axis)
    if size <= 4 and g.chance(0.4):
        wrap = g.one_of(int, lambda index: [index])
        return combine(g, [g.Gather(x, indices=wrap(i), axis=axis) for i in range(size)], 0)
    ranges = itertools.pairwise([*cuts[:-1], g.one_of(size, END)])
    return combine(g, [g.Slice(x, starts=[a], ends=[b], axes=[axis]) for a, b in ranges], axis)


def sequence(g, x):
    axis = g.axis(x.rank)
    if g.chance(0.5):
        items = g.SequenceConstruct(*[x, g.Neg(x), g.Abs(x)][: g.one_of(1, 2, 3)])
    else:
        split = g.one_of(None, 1, 2, [1, (x.shape[axis] or 2) - 1])
        items = g.SplitToSequence(x, split=split, axis=axis, keepdims=g.one_of(None, 0))
    if g.chance(0.5):
        return g.SequenceAt(items, position=g.one_of(0, 1, -1, -2))
    return g.ConcatFromSequence(items, axis=axis, new_axis=g.one_of(None, 1))


def between_transposes(g, x):
    require(x.rank > 1)
    perm = g.shuffled(range(x.rank))
    y = g.Transpose(x, perm=perm)
    inner = [*steps.ELEMENTWISE, steps.reduce, steps.softmax, steps.slice_, steps.pad, steps.concat]
    for _ in range(g.one_of(1, 1, 2, 3)):
        y = g.one_of(*inner, sibling_slices, steps.gather, steps.squeeze, steps.matmul)(g, y)
    if y.rank != x.rank or g.chance(0.2):
        return steps.transpose(g, y)
    return g.Transpose(y, perm=np.argsort(perm).tolist())


def between_reshapes(g, x):
    require(x.rank > 2 and x.shape[-1])
    y = g.Reshape(x, shape=[-1, x.shape[-1]]) if g.chance(0.7) else g.Flatten(x, axis=x.rank - 1)
    for step in g.one_of([steps.gemm], [steps.gemm], [steps.matmul], []):
        y = step(g, y)
    if g.chance(0.5):
        y = g.one_of(*steps.ELEMENTWISE, steps.softmax)(g, y)
    lead = g.dims(x)[:-1]
    return g.Reshape(
        y, g.sizes(*g.one_of(lead, lead, lead[::-1]), g.one_of(-1, *y.shape[-1:]) or -1)
    )


def layer_among_affines(g, x):
    layer = (
        steps.gemm if x.rank == 2 else g.one_of(steps.conv, steps.conv, steps.pool, steps.matmul)
    )
    before = g.one_of(steps.pad, steps.pad, steps.scale_or_shift, steps.batch_norm, steps.nothing)
    y = layer(g, before(g, x))
    for _ in range(g.one_of(1, 1, 2)):
        y = g.one_of(steps.scale_or_shift, steps.scale_or_shift, steps.batch_norm)(g, y)
    return y


def shuffle_pixels(g, x):
    require(x.rank == 4 and all(x.shape[1:]) and x.shape[1] % 4 == 0)
    _, channels, height, width = x.shape
    rest = channels // 4
    blocks = g.one_of([rest, 2, 2], [2, 2, rest])
    perm = g.one_of([0, 1, 4, 2, 5, 3], [0, 3, 4, 1, 5, 2], [0, 1, 4, 3, 5, 2])
    y = g.Transpose(g.Reshape(x, shape=[0, *blocks, height, width]), perm=perm)
    return g.Reshape(y, shape=[0, rest, 2 * height, 2 * width])


def scatter_everywhere(g, x):
    require(x.rank > 0)
    rows = g.Range(g.constant(0, np.int64), g.Gather(g.Shape(x), indices=0), 1)
    reduction = g.one_of(None, None, "add")
    return g.ScatterND(x, g.Unsqueeze(rows, axes=[-1]), g.Abs(x), reduction=reduction)


ACTIVATIONS = [gelu, hard_swish, gated]
NORMS = [layer_or_rms_norm, layer_or_rms_norm, fused_norm, group_norm]
TRANSFORMER = [attention, attention, rotary]
SIBLINGS = [sibling_layers, sibling_slices, sequence, scatter_everywhere]
SANDWICHES = [between_transposes, between_reshapes, layer_among_affines, shuffle_pixels]
