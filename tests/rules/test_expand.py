"""An Expand before a broadcasting op goes exactly where the result's shape provably stays."""

import itertools
from typing import NamedTuple

import pytest
from harness import parse


class Shapes(NamedTuple):
    """`x` is expanded to `target`, meets `w`, and the result has the shape `y`."""

    x: str
    target: str  # Numbers; "like S" for the Shape of an input of shape S; "fed S" for an input.
    w: str
    y: str
    is_needless: bool
    fits_prelu: str  # The operands of PRelu that the expanded value may be.


SHAPES = {
    "rank grows to the other's": Shapes("3", "2,3", "2,3", "2,3", True, "data slope"),
    "rank grows past the other's": Shapes("3", "2,3", "3", "2,3", False, "data"),
    "rank grows by a unit": Shapes("3", "1,3", "3", "1,3", False, "data"),
    "rank grows below the other's": Shapes("3", "2,3", "4,2,3", "4,2,3", True, "slope"),
    "a scalar grows": Shapes("", "2,3", "2,3", "2,3", True, "data slope"),
    "a unit grows to the other's": Shapes("2,1", "2,3", "2,3", "2,3", True, "data slope"),
    "a unit grows past the other's": Shapes("2,1", "2,3", "2,1", "2,3", False, "data"),
    "both operands grow": Shapes("2,1", "2,3", "1,3", "2,3", True, "data"),
    "one of two units grows too far": Shapes("1,1", "2,3", "1,3", "2,3", False, "data"),
    "nothing grows": Shapes("2,3", "1,3", "3", "2,3", True, "data"),
    "a unit becomes empty": Shapes("1,3", "0,3", "1,3", "0,3", False, "data"),
    "the other is empty too": Shapes("1,3", "0,3", "0,3", "0,3", True, "data slope"),
    "a symbol stays": Shapes("N,1", "1,3", "N,3", "N,3", True, "data slope"),
    "a symbol of the other may be 1": Shapes("1,3", "4,3", "N,3", "4,3", False, "data slope"),
    "a symbol of its own may be 1": Shapes("N,3", "4,3", "1,3", "4,3", False, "data"),
    "an unknown size may be 1": Shapes("1,3", "4,3", "?,3", "4,3", False, "data slope"),
    "an unknown size stays": Shapes("?,1", "1,3", "3", "?,3", True, "data"),
    "the same symbol at run time": Shapes("1,3", "like N,3", "N,3", "N,3", True, "data slope"),
    "another symbol at run time": Shapes("1,3", "like M,3", "N,3", "?,3", False, "data slope"),
    "two unknown sizes": Shapes("1,3", "like ?,3", "?,3", "?,3", False, "data slope"),
    "a fed target may add rows": Shapes("1,3", "fed 4,3", "1,3", "?,3", False, "data"),
    "a fed target adds no size": Shapes("1,3", "fed 4,3", "4,3", "4,3", True, "data slope"),
    "a fed target adds rank": Shapes("3", "fed 1,4,3", "4,3", "?,4,3", False, "data"),
}
USES = {
    "add left": "Add(e, w)",
    "add right": "Add(w, e)",
    "mul left": "Mul(e, w)",
    "mul right": "Mul(w, e)",
    "prelu data": "PRelu(e, w)",
    "prelu slope": "PRelu(w, e)",
}
GRID = [
    (case, use, is_output)
    for case, use, is_output in itertools.product(SHAPES, USES, [False, True])
    if use.split()[1] in SHAPES[case].fits_prelu or not use.startswith("prelu")
    if not (is_output and use in ("add right", "mul left", "mul right"))
]


def simplify(work, model):
    return work.apply_builtin(
        "common/expand.yaml", model, "--disable", "expand-after-.*", "--trust-dim-names"
    )


def tensor(shape):
    return f"float[{shape}]" if shape else "float"


def build(shapes, use, is_output):
    """The model, and what to feed it."""
    kind, _, target = shapes.target.rpartition(" ")
    rank = target.count(",") + 1
    inputs = f"{tensor(shapes.x)} x, {tensor(shapes.w)} w"
    inputs += {"": "", "like": f", float[{target}] like", "fed": f", int64[{rank}] s"}[kind]
    first = {"": f"s = Constant<value_ints=[{target}]>()", "like": "s = Shape(like)", "fed": ""}
    outputs = f"float[{shapes.y}] y" + (f", float[{','.join('?' * rank)}] e" if is_output else "")
    model = parse(f"({inputs}) => ({outputs}) {{ {first[kind]}  e = Expand(x, s)  y = {use} }}")
    return model, {"s": [int(size) for size in target.split(",")]} if kind == "fed" else {}


def test_the_grid_is_wide_enough():
    assert len(GRID) >= 124


@pytest.mark.parametrize(("case", "use", "is_output"), GRID)
def test_an_expand_is_skipped_exactly_where_that_is_provably_the_same(work, case, use, is_output):
    shapes = SHAPES[case]
    model, feeds = build(shapes, USES[use], is_output)
    result = simplify(work, model)
    goes = shapes.is_needless and use != "prelu data"
    assert ("x" in result.node(USES[use].split("(")[0]).input) == goes
    assert result.counts["Expand"] == (is_output or not goes)
    result.assert_faithful(dims={"N": 4, "M": 4, "": 4}, feeds=feeds)
    result.assert_same_outputs(dims={"N": 1, "M": 4, "": 1}, feeds=feeds)


@pytest.mark.parametrize(
    ("node", "operand", "out"),
    [
        *((f"{op}(w, e)", "float", "float") for op in ["Sub", "Div", "Pow", "Mod<fmod=1>"]),
        *((f"{op}(w, e, w)", "float", "float") for op in ["Max", "Min", "Sum", "Mean"]),
        *((f"{op}(e, w)", "float", "bool") for op in ["Equal", "Less", "Greater"]),
        *((f"{op}(e, w)", "float", "bool") for op in ["LessOrEqual", "GreaterOrEqual"]),
        *((f"{op}(e, w)", "bool", "bool") for op in ["And", "Or", "Xor"]),
        *((f"Bitwise{op}(e, w)", "int32", "int32") for op in ["And", "Or", "Xor"]),
        ('BitShift<direction="LEFT">(e, w)', "uint8", "uint8"),
    ],
)
def test_every_broadcasting_op_does_without_the_expand(work, node, operand, out):
    result = simplify(
        work,
        f"""({operand}[3] x, {operand}[2,3] w) => ({out}[2,3] y) <int64[2] s = {{2, 3}}> {{
          e = Expand(x, s)  y = {node}
        }}""",
    )
    assert result.ops == [result.original.graph.node[-1].op_type]
    result.assert_faithful(tolerance=1e-6 if out == "float" else 0)


@pytest.mark.parametrize("node", ["Add(a, a)", "Add(a, b)", "Where(c, a, b)", "Max(a)"])
def test_of_several_expands_one_stays_to_give_the_shape(work, node):
    result = simplify(
        work,
        f"""(float[3] x, float[3] w, bool[3] k) => (float[2,3] y) <int64[2] s = {{2, 3}}> {{
          a = Expand(x, s)  b = Expand(w, s)  c = Expand(k, s)  y = {node}
        }}""",
    )
    assert sum(name in "abc" for name in result.model.graph.node[-1].input) == 1
    result.assert_faithful()


@pytest.mark.parametrize("rows", [0, 1, 4])
def test_the_shape_of_an_operand_of_unknown_size_is_a_needless_target(work, rows):
    result = simplify(
        work,
        """(float[3] x, float[?,3] w) => (float[?,3] y) {
          s = Shape(w)  e = Expand(x, s)  y = Add(e, w)
        }""",
    )
    assert result.ops == ["Add"]
    result.assert_faithful(dims={"": rows})


def test_a_target_of_unknown_length_may_add_rank(work):
    result = simplify(
        work,
        """(float[3] x, float[2,3] w, int64[K] s) => (float[?] y) <int64[1] flat = {-1}> {
          e = Expand(x, s)  a = Add(e, w)  y = Reshape(a, flat)
        }""",
    )
    assert result.fired == []
    result.assert_faithful(feeds={"s": [5, 2, 3]})


@pytest.mark.parametrize("op", ["Add", "Max"])
def test_the_first_opset_with_expand_is_served(work, op):
    text = f"""(float[3] x, float[2,3] w, int64[2] s = {{2, 3}}) => (float[2,3] y) {{
      e = Expand(x, s)  y = {op}(e, w)
    }}"""
    result = simplify(work, parse(text, opset=8, ir_version=3))
    assert result.ops == [op]
    result.assert_faithful()


def test_an_expand_stays_before_an_op_that_does_not_broadcast_elementwise(work):
    result = simplify(
        work,
        """(float[1,3] x, float[3,3] w) => (float[3,3] y) <int64[2] s = {3, 3}> {
          e = Expand(x, s)  y = MatMul(e, w)
        }""",
    )
    assert result.model == result.original
