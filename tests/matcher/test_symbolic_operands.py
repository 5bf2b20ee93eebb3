"""A rewrite may use symbolic sizes as operands, and a guard may ask how they could be written."""

import pytest
from harness import attributes, parse

SIZES = [
    {"B": 2, "S": 5, "P": 3},
    {"B": 1, "S": 1, "P": 1},
    {"B": 0, "S": 2, "P": 3},
    {"B": 3, "S": 0, "P": 2},
    {"B": 3, "S": 2, "P": 0},
]


def rule(match, rewrite, where="true"):
    return f"""
        rules:
          - id: under-test
            why: It is a test.
            match: {match}
            where: "{where}"
            rewrite: "{rewrite}"
    """


FLATTEN = rule("y = Flatten(x, **_)", "Reshape(x, shape=y.shape)")


def flatten(shape, axis, **header):
    return parse(
        f"(float[{shape}] x) => (float[?,?] y) {{ y = Flatten<axis={axis}>(x) }}", **header
    )


def assert_faithful(result, **feeds):
    for dims in SIZES:
        result.assert_faithful(dims, feeds)


@pytest.mark.parametrize(
    ("shape", "axis", "target"),
    [("B,3,4", 1, [0, 12]), ("B,S,4", 2, [-1, 4]), ("2,B,S", 1, [2, -1]), ("?,?", 1, [0, 0])],
)
def test_a_reshape_gets_a_constant_target_where_one_will_do(work, shape, axis, target):
    result = work.apply(FLATTEN, flatten(shape, axis, opset=9))
    assert result.ops == ["Reshape"]
    assert result.constant(result.node("Reshape").input[1]).tolist() == target
    assert_faithful(result)


@pytest.mark.parametrize(("shape", "axis"), [("B,S,4", 1), ("B,S,P", 2), ("?,?,?", 2)])
def test_any_other_target_is_computed_and_works_on_empty_tensors(work, shape, axis):
    result = work.apply(FLATTEN, flatten(shape, axis))
    assert (result.counts["Flatten"], result.counts["Shape"]) == (0, 1)
    assert attributes(result.node("Reshape")) == {"allowzero": 1}
    assert_faithful(result)


def test_a_target_that_needs_allowzero_is_refused_before_opset_14(work):
    result = work.apply(FLATTEN, flatten("B,S,P", 2, opset=13))
    assert result.model == result.original
    (reason,) = result.reasons
    assert "opset 14" in reason


def test_firings_share_one_computation_from_the_input(work):
    result = work.apply(
        FLATTEN,
        """
        (float[B,S,P] x) => (float[?,?] y, float[?,?] z) {
          a = Neg(x)  y = Flatten<axis=2>(a)  b = Abs(x)  z = Flatten<axis=2>(b)
        }
        """,
    )
    assert result.node("Shape").input == ["x"]
    assert [result.counts[op] for op in ("Reshape", "Gather", "Mul", "Concat")] == [2, 3, 1, 1]
    assert_faithful(result)


def test_a_size_that_no_input_has_is_read_off_a_tensor_of_the_match(work):
    result = work.apply(
        FLATTEN,
        """
        (float[B,S,P] x, int64[1] end) => (float[?,?] y) <int64[1] zero = {0}> {
          part = Slice(x, zero, end, zero)  y = Flatten<axis=2>(part)
        }
        """,
    )
    assert result.counts["Flatten"] == 0, result.reasons
    assert_faithful(result, end=[2])


def test_a_size_that_only_the_replaced_value_has_is_refused(work):
    result = work.apply(
        rule("y = NonZero(x)", "Expand(tensor(0, int64), y.shape)"),
        "(float[B] x) => (int64[1,?] y) { y = NonZero(x) }",
    )
    assert result.model == result.original
    (reason,) = result.reasons
    assert "no available tensor" in reason


def test_a_shape_that_is_not_known_is_refused(work):
    result = work.apply(
        rule("Neg(x)", "Expand(Mul(x, -1), x.shape)"),
        "(float[6] w, int64[?] s) => (float[?] y) { x = Reshape(w, s)  y = Neg(x) }",
    )
    assert result.model == result.original
    (reason,) = result.reasons
    assert "not known" in reason


@pytest.mark.parametrize("opset", [9, 13, 18])
def test_a_scalar_size_becomes_a_scalar(work, opset):
    result = work.apply(
        rule("Size(x)", "Identity(x.shape[0] * x.shape[1] * 4)"),
        parse("(float[B,S,4] x) => (int64 y) { y = Size(x) }", opset),
    )
    assert result.counts["Size"] == 0, result.reasons
    assert_faithful(result)


def test_a_size_takes_the_element_type_of_the_other_operand(work):
    result = work.apply(
        rule("ReduceMean(x, keepdims=0)", "ReduceSum(x, keepdims=0) / x.shape[0]"),
        "(float[S] x) => (float y) { y = ReduceMean<keepdims=0>(x) }",
    )
    assert attributes(result.node("Cast"))["to"] == 1
    result.assert_faithful({"S": 4}, tolerance=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        "Concat<axis=0>(b, s)",
        "Slice(s, zero, two)",
        "Slice(s, zero, far, zero, two)",
        "Slice(s, two, far)",
        "Add(b, pair)",
        "Add(s, sum)",
    ],
)
def test_every_kind_of_expression_can_be_computed(work, call):
    model = f"""
        (float[B] b, float[S] s, float[2] pair, float[P] p) => (int64[1] y)
            <int64[1] zero = {{0}}, int64[1] two = {{2}}, int64[1] far = {{9223372036854775807}}> {{
          sum = Neg(p)  x = {call}  a = Abs(x)  y = Shape(a)
        }}
    """
    result = work.apply(rule("s = Shape(Abs(_))", "Identity(s.value)"), model)
    assert result.counts["Abs"] == 0, result.reasons
    for s, p in [(0, 1), (1, 0), (1, 5), (5, 1), (4, 4)]:
        result.assert_faithful({"B": 2, "S": s, "P": p})


def test_an_attribute_cannot_take_a_symbol(work):
    result = work.apply(
        rule("Relu(x)", "LeakyRelu(x, alpha=x.shape[0])"),
        "(float[B] x) => (float[B] y) { y = Relu(x) }",
    )
    assert result.model == result.original
    (reason,) = result.reasons
    assert "alpha" in reason


def test_each_branch_computes_its_own_sizes(work):
    result = work.apply(
        FLATTEN,
        """
        (bool c, float[B,S,P] x) => (float[?,?] y, float[?,?] z) {
          y = If(c) <
            then_branch = yes () => (float[?,?] t) { t = Flatten<axis=2>(x) },
            else_branch = no () => (float[?,?] e) { a = Neg(x)  e = Flatten<axis=2>(a) }>
          z = Flatten<axis=2>(x)
        }
        """,
    )
    assert result.counts["Reshape"] == 3
    assert_faithful(result, c=True)
    assert_faithful(result, c=False)


def test_a_size_that_changes_in_a_loop_is_read_inside_it(work):
    result = work.apply(
        FLATTEN,
        """
        (int64 n, float[B,S,P] x, float[?,?] start) => (float[?,?,?] y, float[?,?] z) {
          y, z = Loop(n, "", x, start) <
            body = body (int64 i, bool go, float[?,?,?] a, float[?,?] unused)
                => (bool again, float[?,?,?] b, float[?,?] flat) {
              again = Identity(go)  b = Concat<axis=0>(a, x)  flat = Flatten<axis=2>(a)
            }>
        }
        """,
    )
    assert result.counts["Flatten"] == 0, result.reasons
    assert_faithful(result, n=3)


@pytest.mark.parametrize(
    "guard",
    [
        "reshape_target(x, x.shape) == [0, 0, 4]",
        "reshape_target(x, [x.shape[0], x.shape[1], 2, 2]) == [0, 0, 2, 2]",
        "reshape_target(x, [x.shape[0] * x.shape[1], 4]) == [-1, 4]",
        "reshape_target(x, [x.shape[0], -1]) == [0, -1]",
        "reshape_target(x, [x.shape[0], x.shape[1] * 4]) is none",
        "reshape_target(x, [x.shape[1], x.shape[0], 4]) is none",
        "reshape_target(x, [0, 4]) is none",
        "reshape_target(x, unranked.shape) is none",
        "from_inputs(x.shape)",
        "from_inputs(3, x.shape[0] * x.shape[1] // 2, [x.shape[1]])",
        "from_inputs(found.shape[0]) and not from_inputs(found.shape[1])",
        "not from_inputs(x.shape, found.shape)",
        "not from_inputs(unranked.shape)",
    ],
)
def test_the_built_ins_say_how_a_shape_could_be_written(work, guard):
    result = work.apply(
        rule("Sum(x, found, unranked)", "x + found + unranked", guard),
        """
        (float[B,?,4] x, float[4] w, int64[?] s) => (float[?,?,?] y) {
          places = NonZero(w)  found = Cast<to=1>(places)  unranked = Reshape(w, s)
          y = Sum(x, found, unranked)
        }
        """,
    )
    assert result.fired == ["under-test"]
