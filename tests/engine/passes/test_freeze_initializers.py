"""The freeze-initializers pass makes constants of defaults, and a run says when it would help."""

import numpy as np
import onnx
import pytest
from harness import parse, run_model

FREEZE = ("--enable", "freeze-initializers")
SCALED = """(float[2] w, float[2] x, float[2] b) => (float[2] y)
  <float[2] w = {2, 3}, float[2] b = {1, 1}> {
    n = Neg(w)  m = Mul(x, n)  y = Add(m, b)
  }"""


def inputs(result):
    return [value.name for value in result.model.graph.input]


def with_defaults(count, **header):
    names = [f"w{i}" for i in range(count)]
    declared = ", ".join(f"float {name}" for name in names)
    weights = ", ".join(f"float {name} = {{{i}}}" for i, name in enumerate(names))
    return parse(
        f"(float x, {declared}) => (float y) <{weights}> {{ y = Sum(x, {', '.join(names)}) }}",
        **header,
    )


def assert_frozen_faithfully(result, **feeds):
    onnx.checker.check_model(result.model, full_check=True)
    assert result.model.graph.output == result.original.graph.output
    assert result.model.ir_version == result.original.ir_version
    result.assert_same_outputs(feeds=feeds)


def test_without_the_flag_callers_can_still_override_a_default(work):
    result = work.rewrite(SCALED)
    assert result.ops == ["Neg", "Mul", "Add"]
    result.assert_faithful(feeds={"w": [7, 8]})


def test_the_inputs_with_defaults_leave_the_interface_in_one_firing(work):
    result = work.apply_passes("freeze-initializers", SCALED)
    assert inputs(result) == ["x"]
    assert result.model.graph.initializer == result.original.graph.initializer
    assert result.model.graph.node == result.original.graph.node
    assert result.fired == ["freeze-initializers"]
    assert_frozen_faithfully(result)


def test_the_default_target_then_folds_them_and_says_what_changed(work):
    result = work.rewrite(SCALED, *FREEZE)
    assert result.ops == ["Mul", "Add"]
    assert result.constant("n").tolist() == [-2, -3]
    assert "no longer in the interface: 2 inputs" in result.stdout
    assert_frozen_faithfully(result)
    assert work.rewrite(result.model, *FREEZE).fired == []


def test_a_frozen_default_that_nothing_reads_is_pruned(work):
    text = "(float x, float w) => (float y) <float w = {1}> { y = Neg(x) }"
    result = work.rewrite(text, *FREEZE)
    assert inputs(result) == ["x"]
    assert not result.model.graph.initializer
    assert_frozen_faithfully(result)


def test_a_frozen_default_that_is_an_output_stays_one(work):
    text = "(float x, float w) => (float y, float w) <float w = {1}> { y = Add(x, w) }"
    result = work.rewrite(text, *FREEZE)
    assert inputs(result) == ["x"]
    assert_frozen_faithfully(result)


def test_a_frozen_default_has_its_own_shape_and_not_the_declared_one(work):
    text = "(float[N] w) => (int64[1] y) <float[2] w = {1, 2}> { y = Shape(w) }"
    assert run_model(work.rewrite(text).model, {"w": np.zeros(5, np.float32)})[0] == [5]
    result = work.rewrite(text, *FREEZE)
    assert (inputs(result), result.ops) == ([], [])
    assert_frozen_faithfully(result)


def test_a_frozen_condition_chooses_its_branch(work):
    result = work.rewrite(
        """(float[2] x, bool c) => (float[2] y) <bool c = {0}> {
          y = If<then_branch=t () => (float[2] p) { p = Neg(x) },
                 else_branch=e () => (float[2] q) { q = Abs(x) }>(c)
        }""",
        *FREEZE,
    )
    assert result.ops == ["Abs"]
    assert_frozen_faithfully(result)


def test_at_ir_version_3_initializers_are_constants_already_and_stay_listed(work):
    result = work.apply_passes("freeze-initializers", parse(SCALED, opset=8, ir_version=3))
    assert result.fired == []
    assert result.model == result.original


def test_a_model_without_defaults_is_left_alone(work):
    result = work.rewrite("(float x) => (float y) <float w = {1}> { y = Add(x, w) }", *FREEZE)
    assert "freeze-initializers" not in result.fired
    assert "interface" not in result.stdout


def test_a_run_that_ends_with_eight_defaults_mentions_the_pass_once(work):
    result = work.rewrite(with_defaults(8))
    assert "8 initializers" in result.stderr
    assert result.stderr.count("--enable freeze-initializers") == 1
    result.assert_faithful()


@pytest.mark.parametrize(
    ("model", "flags"),
    [(with_defaults(7), ()), (with_defaults(8), FREEZE), (with_defaults(8, ir_version=3), ())],
    ids=["few", "frozen", "ir-3"],
)
def test_there_is_no_hint_where_it_would_be_of_little_use(work, model, flags):
    assert "freeze-initializers" not in work.rewrite(model, *flags).stderr
