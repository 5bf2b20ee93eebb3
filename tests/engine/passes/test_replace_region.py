"""replace-region puts one node in the place of everything between named tensors."""

import pytest
from harness import attributes
from surgery import BRANCHES, operate, refusal, stage

SILU = """(float[N,2] x) => (float[N,2] y) <float one = {1}> {
  h = Abs(x)
  n = Neg(h)  e = Exp(n)  d = Add(e, one)  [divide] s = Div(h, d)
  y = Sub(s, one)
}"""


def region(work, *options):
    return stage(work, *(f"{{replace-region: {{{each}}}}}" for each in options))


def test_a_plugin_takes_the_place_of_the_region(work):
    given = "{n: 3, eps: 0.5, mode: fast, tag: '7', pads: [1, 2]}"
    target = region(
        work, f"inputs: h, outputs: s, op: com.acme.Silu, version: 2, attributes: {given}"
    )
    result = operate(work, SILU, target=target)
    assert result.ops == ["Abs", "Silu", "Sub"]
    node = result.node("Silu")
    assert (node.domain, node.input, node.output) == ("com.acme", ["h"], ["s"])
    assert attributes(node) == {"n": 3, "eps": 0.5, "mode": b"fast", "tag": b"7", "pads": [1, 2]}
    assert {each.domain: each.version for each in result.model.opset_import}["com.acme"] == 2
    assert [value.name for value in result.model.graph.value_info] == ["s"]
    assert "is not run; only what lies before and after it is compared" in result.stdout
    result.assert_valid()


def test_an_op_that_the_runtime_has_is_compared(work):
    options = "inputs: h, outputs: s, op: com.microsoft.QuickGelu, attributes: {{alpha: {}}}"
    operate(work, SILU, target=region(work, options.format(1.0))).assert_faithful(tolerance=1e-6)
    target = region(work, options.format(2.0))
    run = work.run("rewrite", "in.onnx", "--dry-run", "--verify", "--target", target)
    assert run.returncode == 1 and "of 'replace-region'" in run.stdout


def test_regions_follow_each_other(work):
    target = region(
        work, "inputs: h, outputs: e, op: a.First", "inputs: [h, e], outputs: y, op: a.Last"
    )
    assert operate(work, SILU, target=target).ops == ["Abs", "First", "Last"]


def test_a_region_lies_inside_a_subgraph_or_holds_one(work):
    inside = operate(work, BRANCHES, target=region(work, "inputs: [x, h], outputs: a, op: Add"))
    assert inside.counts == {"Relu": 1, "If": 1, "Add": 1, "Mul": 1}
    inside.assert_faithful(feeds={"c": True})
    around = operate(work, BRANCHES, target=region(work, "inputs: [x, c], outputs: y, op: a.All"))
    assert around.counts == {"All": 1}


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("inputs: n, outputs: s, op: a.B", "it also depends on 'x', which the Abs node"),
        ("inputs: x, outputs: d, op: a.B", "'h' lies inside it, but Div node 'divide' reads it"),
        ("inputs: s, outputs: s, op: a.B", "none of its nodes makes 's'"),
        ("inputs: h, outputs: s, op: Shape", "'s' would change from float32"),
        ("inputs: h, outputs: s, op: Silu", "no Silu"),
        ("inputs: [y, h], outputs: s, op: a.B", "cycle"),
        ("inputs: h, outputs: divide, op: a.B", "the node of that name makes 's'"),
        ("inputs: h, outputs: s", "'op'"),
    ],
)
def test_a_bad_region_is_refused(work, options, problem):
    assert problem in refusal(work, SILU, "--target", region(work, options))
