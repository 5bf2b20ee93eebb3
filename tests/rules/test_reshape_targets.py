"""A Reshape's computed target becomes a constant where that is provably the same."""

import pytest
from harness import parse

FULL = [{"B": 2, "S": 6, "P": 3}, {"B": 1, "S": 1, "P": 1}, {"B": 4, "S": 1, "P": 2}]
EMPTY = [{"B": 0, "S": 2, "P": 3}, {"B": 3, "S": 0, "P": 2}]


def reshapes(*targets, op="Reshape", opset=18):
    """Reshapes of x in a row, with targets spelled as exporters do."""
    nodes = "\n".join(
        f"t{i} = Concat<axis=0>({target})  r{i + 1} = {op}(r{i}, t{i})"
        for i, target in enumerate(targets)
    )
    dims = ",".join("?" for _ in targets[-1].split(","))
    text = f"""
        (float[B,S,8] x, float[P] other, int64[1] given) => (float[{dims}] y)
            <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}},
             int64[1] four = {{4}}, int64[1] eight = {{8}}, int64[1] minus = {{-1}}> {{
          r0 = Abs(x)  shape = Shape(r0)  b = Gather(shape, zero)  s = Gather(shape, one)
          width = Gather(shape, two)  half = Div(width, two)  rows = Mul(b, s)  row = Mul(s, width)
          p = Shape(other)
          {nodes}
          y = Neg(r{len(targets)})
        }}
    """
    return parse(text, opset)


def target_of(result):
    return result.constant(result.node("Reshape").input[1]).tolist()


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("computed", "constant", "empty"),
    [
        ("b, s, two, half", [0, 0, 2, 4], EMPTY),
        ("zero, s, two, four", [0, 0, 2, 4], EMPTY),
        # The original fails on an empty sequence, since its 0 then copies the batch.
        ("rows, width", [-1, 8], EMPTY[:1]),
        ("minus, half", [-1, 4], EMPTY),
    ],
)
def test_a_computed_target_becomes_a_constant(work, computed, constant, empty, opset):
    result = work.rewrite(reshapes(computed, opset=opset))
    assert result.ops == ["Abs", "Reshape", "Neg"]
    assert target_of(result) == constant
    for dims in FULL + empty:
        result.assert_faithful(dims)


@pytest.mark.parametrize(
    ("computed", "constant"), [("b, s, minus, two", [0, 0, 4, 2]), ("b, minus", [0, -1])]
)
def test_a_target_that_has_a_minus_one_becomes_a_constant(work, computed, constant):
    result = work.rewrite(reshapes(computed))
    assert target_of(result) == constant
    for dims in FULL:
        result.assert_faithful(dims)


def test_allowzero_goes_with_the_computation(work):
    result = work.rewrite(reshapes("b, s, two, half", op="Reshape<allowzero=1>"))
    assert target_of(result) == [0, 0, 2, 4]
    for dims in FULL + EMPTY:
        result.assert_faithful(dims)


def test_one_unknown_entry_among_constants_is_what_is_left_over(work):
    result = work.rewrite(reshapes("given, four"))
    assert target_of(result) == [-1, 4]
    for given in (24, -1):
        result.assert_faithful(FULL[0], {"given": [given]})


@pytest.mark.parametrize("op", ["Reshape", "Reshape<allowzero=1>"])
@pytest.mark.parametrize(
    ("computed", "sizes"),
    [
        pytest.param("s, b, eight", FULL, id="two sizes trade places"),
        pytest.param("b, row", FULL + EMPTY, id="a new -1 would fail on an empty batch"),
        pytest.param("p, minus", FULL, id="another input's size beside a -1"),
        pytest.param("given, minus", FULL, id="an unknown entry beside a -1"),
    ],
)
def test_a_target_stays_computed_where_no_constant_is_the_same(work, computed, sizes, op):
    result = work.rewrite(reshapes(computed, op=op))
    assert result.node("Reshape").input[1] == result.node("Concat").output[0]
    for dims in sizes:
        result.assert_faithful(dims, {"given": [2]})


def test_a_size_that_met_another_in_a_broadcast_is_not_copied(work):
    result = work.rewrite(
        """
        (float[B,4] x, float[P,4] w) => (float[?,?] y) <int64[1] minus = {-1}> {
          sum = Add(x, w)  b = Shape<end=1>(x)  t = Concat<axis=0>(b, minus)  y = Reshape(sum, t)
        }
        """
    )
    assert result.counts["Shape"] == 1
    result.assert_faithful({"B": 1, "P": 3})
    result.assert_faithful({"B": 3, "P": 1})


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("targets", "constant"),
    [
        (["b, s, two, four", "b, s, four, two"], [0, 0, 4, 2]),
        (["zero, zero, two, four", "zero, zero, four, two", "b, s, one, width"], [0, 0, 1, 8]),
        (["rows, width", "zero, two, four"], [-1, 2, 4]),
        (["b, s, two, four", "rows, width"], [-1, 8]),
    ],
)
def test_a_target_that_holds_zero_does_not_stop_a_chain(work, targets, constant, opset):
    result = work.rewrite(reshapes(*targets, opset=opset))
    assert result.ops == ["Abs", "Reshape", "Neg"]
    assert target_of(result) == constant
    for dims in FULL + EMPTY[:1]:
        result.assert_faithful(dims)


@pytest.mark.parametrize("back", ["b, s, width", "b, s, two, four"])
def test_a_chain_stays_if_two_zeros_would_change_its_shape(work, back):
    result = work.rewrite(reshapes("rows, width", back))
    for dims in [*FULL, EMPTY[0], {"B": 0, "S": 0}]:
        result.assert_faithful(dims)


@pytest.mark.parametrize("there", [["b, s, two, four"], ["b, s, minus", "rows, width"]])
def test_there_and_back_leaves_no_reshape(work, there):
    result = work.rewrite(reshapes(*there, "b, s, width"))
    assert result.ops == ["Abs", "Neg"]
    for dims in FULL:
        result.assert_faithful(dims)


def test_a_computed_entry_that_may_copy_another_symbol_is_not_trusted(work):
    result = work.rewrite(reshapes("s, b, eight", "b, s, width"))
    assert "Reshape" in result.ops
    for dims in FULL:
        result.assert_faithful(dims)
