"""`share-shapes` computes each size once, from the earliest tensor that has it."""

import pytest
from harness import all_nodes, parse

CONSTANTS = "<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64 first = {0}>"
SIZES = [{"N": 2, "M": 5}, {"N": 1, "M": 3}, {"N": 0, "M": 2}]


def share(work, signature, body, *, sizes=SIZES, **header):
    model = parse(f"{signature} {CONSTANTS} {{ {body} }}", **header)
    result = work.apply_passes("share-shapes, prune", model)
    for dims in sizes:
        result.assert_faithful(dims)
    assert work.apply_passes("share-shapes", result.model).fired == []
    return result


def measured(result):
    return [node.input[0] for node in all_nodes(result.model) if node.op_type == "Shape"]


def test_equal_shapes_of_different_tensors_are_computed_once(work):
    result = share(
        work,
        "(float[N,M] x) => (int64[4] y, float[N,M] b)",
        "a = Neg(x)  b = Abs(a)  s = Shape(a)  t = Shape(b)  y = Concat<axis=0>(s, t)",
    )
    assert measured(result) == ["x"]


def test_a_size_is_read_off_the_input_that_has_it(work):
    result = share(
        work,
        "(float[N,M] x) => (int64[1] y)",
        "t = Transpose(x)  s = Shape(t)  m = Gather(s, zero)  y = Neg(m)",
    )
    assert result.ops == ["Shape", "Gather", "Neg"]
    assert measured(result) == ["x"]


def test_a_size_that_no_input_has_is_read_off_the_first_tensor_with_it(work):
    result = share(
        work,
        "(float[N,M] x) => (int64[1] y)",
        "found = NonZero(x)  t = Transpose(found)  s = Shape(t)  n = Gather(s, zero)  y = Neg(n)",
    )
    assert measured(result) == ["found"]


def test_one_size_is_computed_once_however_it_is_written(work):
    result = share(
        work,
        "(float[N,M] x) => (int64[4] y)",
        """
        s = Shape(x)  n = Gather(s, zero)  m = Slice(s, one, two)  again = Shape<start=1>(x)
        p = Mul(n, m)  q = Mul(again, n)  r = ReduceProd(s)
        y = Concat<axis=0>(p, q, r, again)
        """,
    )
    assert result.ops == ["Shape", "Gather", "Slice", "Mul", "Concat"]


def test_a_scalar_a_vector_and_another_element_type_stay_apart(work):
    result = share(
        work,
        "(float[N,M] x) => (int64 a, int64[1] b, int32[1] c)",
        "s = Shape(x)  a = Gather(s, first)  b = Gather(s, zero)  c = Cast<to=6>(b)",
    )
    assert "share-shapes" not in result.fired


@pytest.mark.parametrize(("one", "other"), [("N", "M"), ("?", "?"), ("unk", "unk")])
def test_sizes_that_may_differ_stay_apart(work, one, other):
    result = share(
        work,
        f"(float[{one}] x, float[{other}] w) => (int64[2] y)",
        "s = Shape(x)  t = Shape(w)  y = Concat<axis=0>(s, t)",
    )
    assert measured(result) == ["x", "w"]
    result.assert_same_outputs(feeds={"x": [1], "w": [1, 2]})


def test_a_broadcast_is_not_read_off_either_operand(work):
    result = share(
        work,
        "(float[N] x, float[M] w) => (int64[1] y)",
        "sum = Add(x, w)  y = Shape(sum)",
        sizes=[{"N": 1, "M": 4}, {"N": 4, "M": 1}, {"N": 0, "M": 1}],
    )
    assert measured(result) == ["sum"]


def test_outputs_that_are_equal_keep_their_names(work):
    result = share(
        work,
        "(float[N,M] x) => (int64[2] s, int64[2] t, int64[2] u)",
        "a = Neg(x)  s = Shape(a)  t = Shape(x)  u = Shape(a)",
    )
    assert measured(result) == ["x"]


@pytest.mark.parametrize("opset", [9, 11, 13])
def test_it_works_at_old_opsets(work, opset):
    result = share(
        work,
        "(float[N,M] x) => (int64 y)",
        "t = Transpose(x)  s = Shape(t)  y = Gather(s, first)",
        opset=opset,
    )
    assert measured(result) == ["x"]


BRANCHES = """
    y = If(c) <
      then_branch = yes () => (int64[2] t) { a = Neg(x)  t = Shape(a) },
      else_branch = no () => (int64[2] e) { b = Abs(x)  s = Shape(b)  e = Neg(s) }>
"""


@pytest.mark.parametrize(
    ("body", "count"),
    [("z = Shape(x)" + BRANCHES, 1), (BRANCHES + "z = Shape(x)", 3)],
    ids=["before", "after"],
)
def test_a_branch_uses_only_what_was_computed_before_it(work, body, count):
    result = share(work, "(bool c, float[N,M] x) => (int64[2] y, int64[2] z)", body)
    assert measured(result) == ["x"] * count
    for choice in (True, False):
        result.assert_faithful({"M": 5}, {"c": choice})


def test_a_size_that_grows_in_a_loop_is_read_in_every_iteration(work):
    result = share(
        work,
        "(float[N,M] x, int64 count) => (float[?,?] y, int64[?,?] sizes, int64[2] s)",
        """
        s = Shape(x)
        y, sizes = Loop(count, "", x) <
          body = body (int64 i, bool go, float[?,?] a)
              => (bool again, float[?,?] b, int64[2] both) {
            again = Identity(go)  b = Concat<axis=0>(a, x)  t = Shape(a)  u = Shape(b)
            rows = Gather(t, zero)  columns = Gather(u, one)  both = Concat<axis=0>(rows, columns)
          }>
        """,
        sizes=[],
    )
    assert sorted(measured(result)) == ["a", "x"]
    result.assert_faithful({"M": 5}, {"count": 3})


def test_a_custom_op_named_shape_is_left_alone(work):
    text = """
        (float[N] x) => (int64[2] y) <int64[1] t> {
          s = Shape(x)  t = custom.Shape(x)  y = Concat<axis=0>(s, t)
        }
    """
    assert work.apply_passes("share-shapes", parse(text, imports={"custom": 1})).fired == []
