"""The pass narrow-integers, and the bounds that it rests on."""

import random

import numpy as np
import onnx
import pytest
from harness import parse

ENABLE = ("--enable", "narrow-integers")
CONSTANTS = "<int64 zero = {0}, int64 one = {1}, int64 nine = {9}, int64 big = {2000000000}>"


def wide_ops(model):
    """Those of the main graph, other than Cast, that make an int64."""
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    types = {v.name: v.type.tensor_type.elem_type for v in [*graph.value_info, *graph.output]}
    nodes = [node for node in graph.node if types.get(node.output[0]) == onnx.TensorProto.INT64]
    return [node.op_type for node in nodes if node.op_type != "Cast"]


@pytest.mark.parametrize(
    ("body", "stays"),
    [
        ("c = Cast<to=7>(b)  s = CumSum(c, zero)  p = Mul(s, c)  y = Add(p, one)", []),
        ("c = Cast<to=7>(b)  s = Mul(c, big)  y = Add(s, big)", ["Add"]),
        ("c = Cast<to=7>(b)  s = Mul(c, big)  y = CumSum(s, zero)", ["CumSum"]),
        ("c = Clip(x, zero, nine)  s = Sub(one, c)  y = Abs(s)", ["Clip"]),
        ("m = Mod(x, nine)  d = Div(big, nine)  y = Where(b, m, d)", ["Mod"]),
        ("m = Max(x, zero)  s = Add(m, one)  y = Min(s, nine)", ["Max", "Add", "Min"]),
        ("a = Abs(x)  m = Min(a, nine)  y = Add(m, one)", ["Abs", "Min", "Add"]),
        ("i = Cast<to=6>(x)  c = Cast<to=7>(i)  y = Neg(c)", ["Neg"]),
        ("i = Cast<to=6>(x)  c = Cast<to=7>(i)  m = Neg(one)  y = Mod(c, m)", ["Mod"]),
        ("f = Cast<to=1>(b)  c = Cast<to=7>(f)  y = Add(c, one)", ["Add"]),
        ("c = Cast<to=7>(b)  f = Flatten(c)  t = Trilu(f)  y = Squeeze(t)", ["Trilu"]),
        ("a = ArgMax(x)  c = Cast<to=7>(b)  y = Mul(a, c)", ["ArgMax"]),
    ],
)
def test_only_what_fits_is_narrowed(work, body, stays):
    text = f"(int64[4] x, bool[4] b) => (int64[4] y) {CONSTANTS} {{ {body} }}"
    result = work.apply_passes("narrow-integers", text)
    assert wide_ops(result.model) == stays
    result.assert_faithful(feeds={"x": [-(2**63), 2**63 - 1, -(2**31), 2**40], "b": [1, 1, 0, 1]})


def test_positions_are_narrowed_and_sizes_are_not(work):
    text = f"""(float[N,M] x) => (float[M,M] y, float[?] z) {CONSTANTS} {{
        shape = Shape(x)  m = Gather(shape, one)  r = Range(zero, m, one)  row = Shape<start=1>(x)
        ones = ConstantOfShape<value=int64[1] {{1}}>(row)  p = Mul(r, ones)
        column = Flatten(p)  d = Sub(p, column)  t = Transpose(d)  y = Cast<to=1>(t)
        both = ReduceProd(shape)  z = Reshape(x, both) }}"""
    result = work.apply_passes("narrow-integers", text)
    assert wide_ops(result.model) == ["Shape", "Gather", "Shape", "ReduceProd"]
    assert result.counts["Cast"] == 2
    result.assert_faithful()


def test_it_waits_to_be_enabled_and_narrows_indices_of_any_origin(work):
    text = """(int64[N] ids) => (float[N] y) <float[4] t = {1, 2, 3, 4}, int64 two = {2}> {
        i = Div(ids, two)  y = Gather(t, i) }"""
    assert work.rewrite(text).ops == ["Div", "Gather"]
    narrowed = work.rewrite(text, *ENABLE)
    assert narrowed.ops == ["Div", "Cast", "Gather"]
    narrowed.assert_faithful(feeds={"ids": [-8, 7, 0]})
    assert work.rewrite(narrowed.model, *ENABLE).fired == []


def test_a_branch_reads_what_was_narrowed_outside(work):
    text = f"""(bool[4] b, bool c) => (int64[4] y, int64[4] s) {CONSTANTS} {{
        i = Cast<to=7>(b)  s = Add(i, one)
        y = If(c) <then_branch = a () => (int64[4] p) {{ p = Mul(s, s) }},
                   else_branch = e () => (int64[4] q) {{ q = Mul(s, big) }}> }}"""
    result = work.apply_passes("narrow-integers", text)
    assert result.fired.count("narrow-integers") == 2
    for condition in True, False:
        result.assert_faithful(feeds={"b": [1, 0, 1, 0], "c": condition})


STEPS = [
    *(f"{op}({{}}, {{}})" for op in ("Add", "Sub", "Mul", "Min", "Max")),
    *(f"{op}({{}})" for op in ("Neg", "Abs", "Sign")),
    "Div({}, nine)", "Div({}, minus)", "Mod({}, minus)", "Mod<fmod=1>({}, nine)", "Mod({}, big)",
    "Clip({}, minus, big)", "Where(b, {}, {})", "CumSum({}, zero)", "Mul({}, half)", "Add({}, big)",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(6))
def test_random_arithmetic_keeps_its_values_at_the_ends_of_its_ranges(work, seed):
    dice, names, lines = random.Random(seed), ["p", "q", "r"], []
    for number in range(60):
        lines.append(f"v{number} = {dice.choice(STEPS).format(*dice.choices(names, k=2))}")
        names.append(f"v{number}")
    outputs = ", ".join(f"int64[6] {name}" for name in names[3:])
    constants = CONSTANTS.replace(">", ", int64 minus = {-7}, int64 half = {65536}>")
    model = parse(f"""(bool[6] b, int16[6] s, uint8[6] u) => ({outputs}) {constants} {{
        p = Cast<to=7>(b)  q = Cast<to=7>(s)  r = Cast<to=7>(u)  {" ".join(lines)} }}""")
    result = work.apply_passes("narrow-integers", model)
    assert len(wide_ops(result.model)) < 50
    for ends in np.array([[-32768] * 6, [32767] * 6, [-32768, 32767, 0, -1, 1, 32767]]):
        result.assert_faithful(feeds={"b": ends > 0, "s": ends, "u": ends % 256})
