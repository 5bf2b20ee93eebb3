"""Folding shows a runtime more shapes. A subgraph that never runs must still not stop it."""

import numpy as np
import onnxruntime as ort
import pytest
from harness import make_feeds, parse, run_model

# Inference cannot see that `p` is [B, 6] until the pads are folded.
PADDED = """<int64[2] half = {0,1}, int64[1] one = {1}> {
  pads = Concat<axis=0>(half, half)
  p = Pad(x, pads)
"""
SQUEEZED = """
  s = Shape(p)  n = Gather(s, one)  c = Equal(n, one)
  squeezed = If(c) <then_branch = yes () => (float[B] u) { u = Squeeze(p, one) },
                    else_branch = no () => (float[B,?] v) { v = Identity(p) }>
"""


def assert_loads_and_settles(work, result, feeds=None):
    result.assert_faithful(feeds=feeds)
    inputs = make_feeds(result.original, given=feeds)
    optimized = ort.InferenceSession(result.model.SerializeToString()).run(None, inputs)
    np.testing.assert_allclose(optimized[0], run_model(result.original, inputs)[0], 1e-6)
    assert work.rewrite(result.model).model == result.model


@pytest.mark.parametrize("last", ["Identity", "Neg"])
def test_a_falsely_declared_rank_stays_hidden_though_the_if_goes(work, last):
    result = work.rewrite(
        f"(float[B,4] x) => (float[B] y) {PADDED}{SQUEEZED} y = {last}(squeezed) }}"
    )
    assert (result.counts["If"], result.counts["Squeeze"], result.counts["Tile"]) == (0, 0, 1)
    assert_loads_and_settles(work, result)


def test_with_a_true_declaration_the_if_goes(work):
    result = work.rewrite(
        f"(float[B,4] x) => (float[B,?] y) {PADDED}{SQUEEZED} y = Neg(squeezed) }}"
    )
    assert result.ops == ["Pad", "Neg"]
    result.assert_faithful()


def test_pinning_corrects_the_rank_and_the_if_goes(work):
    model = f"(float[B,4] x) => (float[B] y) {PADDED}{SQUEEZED} y = Neg(squeezed) }}"
    result = work.rewrite(model, "--dim", "B=3")
    assert result.ops == ["Pad", "Neg"]
    assert result.model.graph.output == parse("() => (float[3,6] y) {}").graph.output
    result.assert_same_outputs()


FAILING = {
    "then": "If(c) <then_branch = a () => (float[?] u) { u = Squeeze(p, one) },"
    " else_branch = b () => (float[?] v) { v = ReduceSum<keepdims=0>(p, one) }>",
    "else": "If(d) <else_branch = a () => (float[?] u)"
    " { w = Add(p, x)  u = ReduceSum<keepdims=0>(w, one) },"
    " then_branch = b () => (float[?] v) { v = ReduceSum<keepdims=0>(p, one) }>",
    "loop": 'Loop("", c, start) <body = body (int64 i, bool go, float[?] a)'
    " => (bool more, float[?] b) { more = Not(go)  u = Squeeze(p, one)  b = Add(a, u) }>",
    "a false size": "If(c) <then_branch = a () => (float[?,1] u) { u = Neg(p) },"
    " else_branch = b () => (float[?,?] v) { v = Abs(p) }>",
}


@pytest.mark.parametrize("kind", FAILING)
def test_a_subgraph_that_callers_never_run_still_loads(work, kind):
    rank = "?,?" if kind == "a false size" else "?"
    inputs = "float[B,4] x, float[B] start, bool c, bool d"
    result = work.rewrite(f"({inputs}) => (float[{rank}] y) {PADDED} y = {FAILING[kind]} }}")
    assert "Concat" not in result.ops
    assert_loads_and_settles(work, result, {"c": False, "d": True})


def test_a_hidden_node_still_gets_its_inputs(work):
    # ONNX's inference refuses this Concat, and the runtime takes it, as one part is empty.
    result = work.rewrite(
        f"""(float[B,4] x, float[0,4] none, bool c) => (float[?,?] y) {PADDED}
          y = If(c) <then_branch = a () => (float[?,?] u) {{ u = Concat<axis=0>(none, p) }},
                     else_branch = b () => (float[?,?] v) {{ v = Neg(p) }}>
        }}"""
    )
    for taken in True, False:
        assert_loads_and_settles(work, result, {"c": taken})


@pytest.mark.parametrize("declared", ["B,4", "B"])
def test_the_checker_still_passes_a_false_declaration_that_it_could_not_see(work, declared):
    hidden = "y = Neg(p)" if "," in declared else "a = Sub(one, one)  y = Unsqueeze(p, a)"
    result = work.rewrite(f"(float[B,4] x) => (float[{declared}] y) {PADDED} {hidden} }}")
    assert "Concat" not in result.ops
    result.assert_faithful()


def test_nothing_hides_a_false_declaration_that_the_checker_saw(work):
    result = work.rewrite("(float[B,4] x) => (float[B,5] y) { i = Identity(x)  y = Neg(i) }")
    assert result.ops == ["Neg"]


def test_the_stale_sizes_of_a_call_go(work):
    model = parse(
        f"""(float[B,4] x) => (float[?,?] y) {PADDED.replace("<", "<float[B,4] called, ", 1)}
          called = local.Same(p)  y = Neg(called)
        }}
        <domain: "local", opset_import: ["" : 18]> Same (a) => (b) {{ b = Relu(a) }}""",
        imports={"local": 1},
    )
    work.rewrite(model).assert_faithful()


SQUEEZING = "u = Squeeze(q, one)"
HIDDEN = {
    "behind a call": ("q = local.Same(p)", SQUEEZING),
    "behind a vendor's op": ("q = com.microsoft.Gelu(p)", SQUEEZING),
    "behind a call in the branch": ("", f"q = local.Same(p)  {SQUEEZING}"),
    "in a call": ("", "u = local.Drop(p, one)"),
    "in a vendor's op": ("", "t = com.microsoft.FusedMatMul(p, w)  u = Squeeze(t, one)"),
}
FUNCTIONS = """
  <domain: "local", opset_import: ["" : 18]> Same (a) => (b) { b = Relu(a) }
  <domain: "local", opset_import: ["" : 18]> Drop (a, axes) => (b) { b = Squeeze(a, axes) }
  <domain: "local", opset_import: ["" : 18]> Choose (k, a, axes) => (b) {
    b = If(k) <then_branch = t () => (float[?] u) { u = Squeeze(a, axes) },
               else_branch = e () => (float[?] v) { v = ReduceSum<keepdims=0>(a, axes) }> }
"""


@pytest.mark.parametrize("kind", [*HIDDEN, "in a branch of a function"])
def test_a_fault_that_shows_through_an_opaque_node_is_hidden_too(work, kind):
    body = "y = local.Choose(c, p, one)"
    if kind in HIDDEN:
        before, inside = HIDDEN[kind]
        body = f"""{before}  y = If(c) <then_branch = a () => (float[?] u) {{ {inside} }},
          else_branch = b () => (float[?] v) {{ v = ReduceSum<keepdims=0>(p, one) }}>"""
    text = f"(float[B,4] x, float[4,1] w, bool c) => (float[?] y) {PADDED} {body} }} {FUNCTIONS}"
    result = work.rewrite(parse(text, imports={"local": 1, "com.microsoft": 1}))
    assert "Concat" not in result.ops
    assert_loads_and_settles(work, result, {"c": False})
