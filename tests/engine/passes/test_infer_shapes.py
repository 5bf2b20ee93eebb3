"""`infer-shapes` writes what is known into `value_info`, and says where a model is at odds."""

import onnx
import pytest
from graph.facts.written_facts import shapes_in
from harness import attributes, parse

PLAIN = "(float[N,3] x) => (int64[3,N] y) { t = Transpose(x)  c = Cast<to=7>(t)  y = Neg(c) }"
BRANCHED = """
    (bool c, float[N,3] x, float[{other}] w) => (float[?,?] y) {{
      outer = Neg(x)
      y = If(c) <
        then_branch = yes () => (float[?,?] t) <float[7] sum> {{
          sum = Add(outer, w)  t = Abs(sum)
        }},
        else_branch = no () => (float[?,?] e) {{ turned = Transpose(outer)  e = Abs(turned) }}>
    }}
"""
CANNOT_RUN = """
    (float[2,3] x, float[4] w) => (float[?,?] y, float[2,3] z) {
      [culprit] sum = Add(x, w)
      y = Neg(sum)
      fine = Abs(x)
      z = Neg(fine)
    }
"""
MISDECLARED = "(float[2,3] x) => (float[2,3] y) { [culprit] y = Transpose(x) }"


def infer(work, model):
    return work.apply_passes("infer-shapes", model)


def test_inner_values_get_their_element_type_and_shape(work):
    result = infer(work, PLAIN)
    assert shapes_in(result.model.graph) == {"t": [3, "N"], "c": [3, "N"]}
    types = [value.type.tensor_type.elem_type for value in result.model.graph.value_info]
    assert types == [onnx.TensorProto.FLOAT, onnx.TensorProto.INT64]
    assert result.fired == ["infer-shapes"]
    assert "warning" not in result.stderr
    result.assert_faithful()


def test_the_default_target_annotates_what_the_other_stages_leave(work):
    result = work.rewrite(
        "(float[N] x) => (float[N] y) { a = Abs(x)  b = Identity(a)  y = Neg(b) }"
    )
    assert shapes_in(result.model.graph) == {result.node("Abs").output[0]: ["N"]}
    result.assert_faithful()


def test_a_scalar_differs_from_an_unknown_rank_and_an_unnamed_size_stays_open(work):
    model = """
        (float[?,2] x, int64[?] s) => (float y) {
          open = Neg(x)  any = Reshape(open, s)  count = Size(any)  y = Cast<to=1>(count)
        }
    """
    assert shapes_in(infer(work, model).model.graph) == {
        "open": [None, 2],
        "any": None,
        "count": [],
    }


def test_sequences_are_annotated(work):
    result = infer(
        work,
        """
        (float[N,2] x, float[M,2] w) => (float[?,2] y) {
          both = SequenceConstruct(x, w)
          y = ConcatFromSequence<axis=0>(both)
        }
        """,
    )
    (entry,) = result.model.graph.value_info
    dims = entry.type.sequence_type.elem_type.tensor_type.shape.dim
    assert [(dim.dim_param, dim.dim_value) for dim in dims] == [("", 0), ("", 2)]
    result.assert_faithful({"M": 5})


def test_subgraphs_are_annotated_each_with_its_own_values(work):
    result = infer(work, BRANCHED.format(other=3))
    branches = attributes(result.node("If"))
    assert shapes_in(result.model.graph) == {"outer": ["N", 3]}
    assert shapes_in(branches["then_branch"]) == {"sum": ["N", 3]}
    assert shapes_in(branches["else_branch"]) == {"turned": [3, "N"]}
    for choice in (True, False):
        result.assert_faithful(feeds={"c": choice})


def test_stale_entries_are_corrected_or_dropped(work):
    result = infer(
        work,
        """
        (float[N,3] x) => (float[N,3] y) <int64[5] a, float[8,3] b, float[1] gone> {
          a = Neg(x)  b = Abs(a)  y = Neg(b)
        }
        """,
    )
    assert shapes_in(result.model.graph) == {"a": ["N", 3], "b": ["N", 3]}
    result.assert_valid()


def test_an_entry_of_nothing_is_dropped_even_if_all_else_is_right(work):
    result = infer(work, "(float[N] x) => (float[N] y) <float[1] gone> { y = Neg(x) }")
    assert shapes_in(result.model.graph) == {}
    assert result.fired == ["infer-shapes"]


def test_the_entry_of_an_opaque_node_is_kept_and_only_its_rank_believed(work):
    text = """
        (float[N,3] x) => (float[?,?] y) <float[N,7] a> {
          a = custom.Widen(x)  b = Transpose(a)  y = Neg(b)
        }
    """
    result = infer(work, parse(text, imports={"custom": 1}))
    assert shapes_in(result.model.graph) == {"a": ["N", 7], "b": [None, None]}


def test_an_entry_keeps_its_doc_string(work):
    model = parse("(float[N] x) => (float[N] y) <float[?] a> { a = Abs(x)  y = Neg(a) }")
    model.graph.value_info[0].doc_string = "magnitudes"
    result = infer(work, model)
    assert shapes_in(result.model.graph) == {"a": ["N"]}
    assert result.model.graph.value_info[0].doc_string == "magnitudes"


def test_nothing_but_value_info_changes(work):
    text = """
        (float[N,3] x, float[3] bias) => (float[?,?] y, float[rows,3] a)
            <float[3] bias = {1, 2, 3}, float[1] scale = {2}> {
          a = Add(x, bias)  b = Mul(a, scale)  y = local.Twice(b)
        }
        <domain: "local", opset_import: ["" : 18]>
        Twice (p) => (q) { h = Neg(p)  q = Neg(h) }
    """
    result = infer(work, parse(text, imports={"local": 1}))
    assert shapes_in(result.model.graph) == {"b": ["N", 3]}
    result.assert_faithful()
    result.model.graph.ClearField("value_info")
    assert result.model == result.original


def test_a_default_that_callers_may_override_settles_no_shape(work):
    result = infer(
        work,
        """
        (float[6] x, int64[2] s) => (float[?,?] y) <int64[2] s = {2, 3}> {
          r = Reshape(x, s)  y = Neg(r)
        }
        """,
    )
    assert shapes_in(result.model.graph) == {"r": [None, None]}


@pytest.mark.parametrize("model", [PLAIN, BRANCHED.format(other=3)], ids=["plain", "branched"])
def test_it_fires_only_if_something_changes(work, model):
    first = infer(work, model)
    second = infer(work, first.model)
    assert second.fired == []
    assert second.model == first.model


def test_a_node_that_cannot_run_is_named_and_the_rest_is_annotated(work):
    result = infer(work, CANNOT_RUN)
    (warning,) = [line for line in result.stderr.splitlines() if "warning" in line]
    assert "culprit" in warning
    assert shapes_in(result.model.graph)["fine"] == [2, 3]


def test_a_result_that_is_not_as_declared_is_named_with_both_shapes(work):
    result = infer(work, MISDECLARED)
    for word in ("warning", "culprit", "[3, 2]", "[2, 3]"):
        assert word in result.stderr
    assert result.model.graph.output == result.original.graph.output


@pytest.mark.parametrize("model", [CANNOT_RUN, MISDECLARED], ids=["cannot run", "misdeclared"])
def test_strict_makes_a_contradiction_an_error(work, model):
    target = work.write("t.yaml", "stages: [{name: s, passes: [infer-shapes: {strict: true}]}]")
    run = work.run("rewrite", work.save(model), "-o", "out.onnx", "--target", target)
    assert run.returncode == 2
    assert "error" in run.stderr
    assert "culprit" in run.stderr
    assert not (work.folder / "out.onnx").exists()


def test_strict_accepts_a_declaration_that_is_only_more_specific(work):
    model = "(float[N,3] x) => (float[5,M] y) { a = Abs(x)  y = Neg(a) }"
    result = work.apply_passes("infer-shapes: {strict: true}", model)
    assert shapes_in(result.model.graph) == {"a": ["N", 3]}


def test_a_branch_that_cannot_run_leaves_only_element_types(work):
    result = infer(work, BRANCHED.format(other=4))
    assert "Add" in result.stderr
    assert shapes_in(result.model.graph) == {"outer": None}


def test_a_shape_from_which_onnx_would_infer_a_false_one_does_not_break_the_model(work):
    # The runtime reverses with this end, where ONNX, once it knows the size, infers an empty slice.
    result = infer(
        work,
        """
        (float[N,3] x) => (float[?,?] y)
            <int64[1] one = {1}, int64[1] minus = {-1}, int64[1] far = {9223372036854775807}> {
          s = Shape(x)  t = Abs(s)  r = Reshape(x, t)
          back = Slice(r, minus, far, one, minus)  y = Add(x, back)
        }
        """,
    )
    onnx.checker.check_model(result.original, full_check=True)
    result.assert_faithful()
