"""Steps that assign to, take apart or fill a value `x`, in the ways that exporters do."""

import numpy as np
from onnx import numpy_helper
from rules.any_order import steps
from rules.any_order.builder import require
from rules.any_order.steps import END


def fixed_axis(g, x):
    axes = [axis for axis, size in enumerate(x.shape) if size and size > 1]
    require(axes)
    return g.one_of(*axes)


def assign_to_slice(g, x):
    require(x.rank > 0 and all(x.shape))
    axis = fixed_axis(g, x)
    start, end, step = g.one_of((1, END, 1), (0, -1, 1), (0, END, 2), (1, END, 2))
    part = g.Neg(g.Slice(x, starts=[start], ends=[end], axes=[axis], steps=[step]))
    lines = [np.arange(size) for size in x.shape]
    lines[axis] = lines[axis][start:end:step]
    grid = np.meshgrid(*lines, indexing="ij")
    if g.chance(0.4):
        return g.ScatterElements(x, g.constant(grid[axis], np.int64), part, axis=axis)
    return g.ScatterND(x, g.constant(np.stack(grid, -1), np.int64), part)


def assign_under_mask(g, x):
    require(x.rank > 0)
    places = g.Transpose(g.NonZero(g.Greater(x, 0)), perm=[1, 0])
    picked = g.GatherND(x, places)
    return g.ScatterND(x, places, g.Neg(picked) * g.one_of(2, picked))


def stack(g, x):
    axis = fixed_axis(g, x)
    size, place = x.shape[axis], g.rng.randrange(x.rank)
    parts = g.one_of(
        lambda: [g.Gather(x, indices=i, axis=axis) for i in range(size)],
        lambda: g.node("Split", [x], size, axis=axis, split=[1] * size),
        lambda: [g.Slice(x, starts=[i], ends=[i + 1], axes=[axis]) for i in range(size - 1)],
    )()
    return g.Concat(*[g.Unsqueeze(part, axes=[place]) for part in parts], axis=place)


def gather_in_order(g, x):
    if x.rank > 0 and x.shape[0] and g.chance(0.5):
        return g.GatherND(x, g.constant(np.arange(x.shape[0]).reshape(1, -1, 1), np.int64))
    axis = fixed_axis(g, x)
    return g.Gather(x, indices=[list(range(x.shape[axis]))], axis=axis)


def mask_of_ones(g, x):
    one = numpy_helper.from_array(np.ones(1, x.dtype))
    ones = g.Unsqueeze(g.ConstantOfShape(g.Shape(x), value=one), axes=[0])
    return g.Unsqueeze(x, axes=[0]) + g.Abs(ones) * g.one_of(0, 2)


def repeat_mean(g, x):
    axis = fixed_axis(g, x)
    repeats = [size if i == axis else 1 for i, size in enumerate(x.shape)]
    return x - g.Tile(g.ReduceMean(x, axes=[axis]), repeats=repeats)


def slice_twice(g, x):
    axis = fixed_axis(g, x)
    y = g.Concat(x, g.Neg(x), axis=axis) if g.chance(0.5) else x
    for _ in range(2):
        y = g.Slice(y, starts=[g.one_of(0, 1)], ends=[x.shape[axis]], axes=[axis])
    return y


def between_transposes(g, x):
    require(x.rank > 1)
    perm = g.shuffled(range(x.rank))
    y = g.Transpose(x, perm=perm)
    y = g.one_of(
        lambda: g.Tile(y, repeats=[g.one_of(1, 2) for _ in perm]),
        lambda: g.CumSum(y, g.constant(g.axis(y.rank), np.int64)),
        lambda: g.PRelu(y, g.weights(1)),
        lambda: g.Gather(y, indices=[0], axis=g.axis(y.rank)),
        lambda: (
            g.Mul(*g.node("Split", [y], 2, axis=y.shape.index(4), split=[2, 2]))
            if 4 in y.shape
            else steps.pad(g, y)
        ),
    )()
    return g.Transpose(y, perm=np.argsort(perm).tolist())


STEPS = [assign_to_slice, assign_under_mask, stack, gather_in_order, mask_of_ones, repeat_mean]
STEPS += [assign_to_slice, stack, slice_twice, between_transposes, between_transposes]
