"""An Identity goes, unless it is all that joins two names which must both stay."""

import numpy as np
import pytest
from harness import parse, run_model


def simplify(work, model):
    return work.apply_builtin("common/noop.yaml", model)


@pytest.mark.parametrize(
    ("outputs", "nodes", "ops"),
    [
        ("y", "a = Identity(x)  b = Identity(a)  y = Add(a, b)", ["Add"]),
        ("y", "n = Neg(x)  a = Identity(n)  y = Identity(a)", ["Neg"]),
        ("y z", "n = Neg(x)  y = Identity(n)  z = Abs(n)", ["Neg", "Abs"]),
        ("y z", "n = Neg(x)  y = Identity(n)  z = Abs(y)", ["Neg", "Abs"]),
        ("y", "y = Identity(x)", ["Identity"]),
        ("y", "a = Identity(x)  b = Identity(a)  y = Identity(b)", ["Identity"]),
        ("y z", "y = Neg(x)  z = Identity(y)", ["Neg", "Identity"]),
        ("y z", "n = Neg(x)  y = Identity(n)  z = Identity(n)", ["Neg", "Identity"]),
        ("y z", "y = Identity(x)  z = Identity(y)", ["Identity", "Identity"]),
        ("y y", "n = Neg(x)  y = Identity(n)", ["Neg"]),
        ("x y", "a = Identity(x)  y = Neg(a)", ["Neg"]),
    ],
)
def test_only_the_identities_that_outputs_need_stay(work, outputs, nodes, ops):
    declared = ", ".join(f"float[2] {name}" for name in outputs.split())
    result = simplify(work, f"(float[2] x) => ({declared}) {{ {nodes} }}")
    assert result.ops == ops
    result.assert_faithful()


def test_the_audit_says_why_an_identity_stays(work):
    result = simplify(work, "(float[2] x) => (float[2] y) { y = Identity(x) }")
    assert result.fired == []
    assert result.reasons == ["'y' is an output, and 'x' cannot take its name"]


def test_the_node_that_takes_over_an_output_keeps_its_own_name(work):
    model = "(float[2] x) => (float[2] y) { [negate] n = Neg(x)  [copy] y = Identity(n) }"
    result = simplify(work, model)
    assert [(node.name, *node.output) for node in result.model.graph.node] == [("negate", "y")]
    result.assert_faithful()


def test_each_output_of_one_node_takes_its_own_name(work):
    result = simplify(
        work,
        """(float[4] x) => (float[2] y, float[2] z) {
          a, b = Split<num_outputs=2>(x)  y = Identity(b)  z = Identity(a)
        }""",
    )
    assert list(result.node("Split").output) == ["z", "y"]
    result.assert_faithful()


def test_a_weight_is_read_directly(work):
    model = "(float[2] x) => (float[2] y) <float w = {2}> { i = Identity(w)  y = Mul(x, i) }"
    result = simplify(work, model)
    assert list(result.node("Mul").input) == ["x", "w"]
    result.assert_faithful()


@pytest.mark.parametrize(
    "model",
    [
        "() => (float[2] y) <float[2] w = {1, 2}> { y = Identity(w) }",
        "(float[2] w = {1, 2}) => (float[2] y) { y = Identity(w) }",
        "() => (float[2] y) { w = Constant<value_floats=[1.0, 2.0]>()  y = Identity(w) }",
    ],
)
def test_an_output_that_copies_a_weight_stays_defined(work, model):
    simplify(work, model).assert_faithful()


def test_an_identity_of_a_sequence_goes(work):
    result = simplify(
        work,
        """(float[2] x) => (float[4] y) {
          s = SequenceConstruct(x, x)  i = Identity(s)  y = ConcatFromSequence<axis=0>(i)
        }""",
    )
    assert result.ops == ["SequenceConstruct", "ConcatFromSequence"]
    result.assert_faithful()


def test_an_identity_of_an_optional_goes(work):
    model = """(float[2] x) => (float[2] y) {
      o = Optional(x)  i = Identity(o)  y = OptionalGetElement(i)
    }"""
    result = simplify(work, model)
    assert result.ops == ["Optional", "OptionalGetElement"]
    result.assert_faithful()


@pytest.mark.parametrize("condition", [True, False])
def test_a_branch_keeps_the_identity_that_returns_an_outer_value(work, condition):
    result = simplify(
        work,
        """(bool c, float[2] x) => (float[2] y) {
          n = Neg(x)
          y = If(c) <then_branch = t () => (float[2] a) { a = Identity(n) },
                     else_branch = e () => (float[2] b) { m = Abs(n)  b = Identity(m) }>
        }""",
    )
    branches = [[node.op_type for node in a.g.node] for a in result.node("If").attribute]
    assert branches == [["Identity"], ["Abs"]]
    result.assert_faithful(feeds={"c": condition})


def test_a_loop_that_swaps_its_state_and_reports_it_still_does(work):
    result = simplify(
        work,
        """(float[2] x, float[2] w) => (float[2] y, float[2] z, float[3,2] all) <int64 n = {3}> {
          y, z, all = Loop(n, "", x, w) <body = b (int64 i, bool go, float[2] p, float[2] q)
              => (bool on, float[2] p2, float[2] q2, float[2] each) {
            on = Identity(go)  p2 = Identity(q)  m = Neg(p)  q2 = Identity(m)  each = Identity(m)
          }>
        }""",
    )
    assert result.counts == {"Loop": 1, "Neg": 1, "Identity": 3}
    result.assert_faithful()


def test_a_function_that_returns_its_input_keeps_its_identity(work):
    text = """
        (float[2] x) => (float[2] y) { y = local.Copy(x) }
        <domain: "local", opset_import: ["" : 18]>
        Copy (a) => (b) { i = Identity(a)  b = Identity(i) }"""
    result = simplify(work, parse(text, imports={"local": 1}))
    assert result.counts == {"Copy": 1, "Identity": 1}
    result.assert_faithful()


def test_an_output_keeps_its_declaration_over_that_of_the_value_it_copied(work):
    model = """(float[N] x) => (float[rows] y) <float[N] n> { n = Neg(x)  y = Identity(n) }"""
    result = simplify(work, model)
    assert result.ops == ["Neg"]
    assert "n" not in [value.name for value in result.model.graph.value_info]
    result.assert_faithful()


def test_an_identity_of_strings_goes_at_the_oldest_opset(work):
    text = "(string[2] x) => (string[4] y) { i = Identity(x)  y = Concat<axis=0>(i, x) }"
    result = simplify(work, parse(text, opset=7, ir_version=3))
    assert result.ops == ["Concat"]
    result.assert_valid()
    assert list(run_model(result.model, {"x": np.array(["a", "b"])})[0]) == ["a", "b", "a", "b"]
