"""Loops of known length are unrolled or folded. `cases/default/control-flow.txt` has the rest."""

import pytest
from harness import all_nodes, parse


def loop(body, count="n", constants=""):
    """`body` makes `on` and `t` from `i`, `c` and `s`."""
    return f"""(float[2] x) => (float[2] y)
      <int64 n = {{3}}, bool yes = {{1}}, int64 one = {{1}} {constants}> {{
      y = Loop({count}, yes, x) <body = b (int64 i, bool c, float[2] s)
                                        => (bool on, float[2] t) {{ {body} }}>
    }}"""


SINE = "on = Identity(c)  [sine] t = Sin(s)"


@pytest.mark.parametrize(("short_by", "ops"), [(1, ["Loop"]), (0, ["Sin"] * 3)])
@pytest.mark.parametrize(("body", "nodes"), [(SINE, 3), ("on = Greater(n, i)  t = Sin(s)", 6)])
def test_the_budget_is_a_parameter(work, body, nodes, short_by, ops):
    result = work.rewrite(loop(body), "--set", f"unroll_budget={nodes - short_by}")
    assert result.ops == ops
    result.assert_faithful()


def test_each_copy_has_names_of_its_own(work):
    result = work.rewrite(loop("on = Identity(c)  [first] a = Cos(s)  [second] t = Sin(a)"))
    nodes = all_nodes(result.model)
    assert len({node.name for node in nodes}) == len({node.output[0] for node in nodes}) == 6
    result.assert_faithful()


@pytest.mark.parametrize("random", ["RandomNormalLike<seed=1.0>(s)", "local.Noise(s)"])
def test_copies_of_a_random_op_would_repeat_its_numbers(work, random):
    text = f"""{loop(f"on = Identity(c)  r = {random}  t = Add(s, r)")}
      <domain: "local", opset_import: ["" : 18]>
      Noise (a) => (b) {{ b = RandomNormalLike<seed=1.0>(a) }}"""
    result = work.rewrite(parse(text, imports={"local": 1}))
    assert result.ops == ["Loop"]
    assert any("the same numbers" in reason for reason in result.reasons)


def test_the_copies_share_the_weights_of_the_body_and_of_its_branches(work):
    table = ", ".join(map(str, range(500)))
    body = f"""on = Identity(c)
      w = Constant<value = float[500] {{{table}}}>()  k = ArgMax(s)  a = Gather(w, k)
      sum = ReduceSum<keepdims=0>(s)  big = Cast<to=9>(sum)
      t = If(big) <then_branch = p () => (float[2] u) <float[500] v = {{1{table}}}> {{
                     g = Gather(v, k)  u = Sub(s, g) }},
                   else_branch = q () => (float[2] e) {{ e = Add(s, a) }}>"""
    result = work.apply_builtin("common/control-flow.yaml", loop(body))
    assert (result.counts["Loop"], result.counts["If"]) == (0, 3)
    assert [list(tensor.dims) for tensor in result.model.graph.initializer].count([500]) == 2
    assert result.model.ByteSize() < 2 * result.original.ByteSize()
    result.assert_faithful()


def test_an_endless_loop_of_constants_is_neither_run_nor_unrolled(work):
    text = loop("on = Less(one, n)  t = Sin(s)", count='""', constants=", float[2] x = {1, 2}")
    assert work.rewrite(text.replace("(float[2] x)", "()", 1)).ops == ["Loop"]


def test_a_rule_can_call_a_branch(work):
    rules = """rules:
      - id: both-ways
        match: If(c, then_branch=yes, else_branch=no)
        rewrite: Where(c, yes()[0], no()[0])"""
    model = """(float[2] x, bool c) => (float[2] y) {
      y = If(c) <then_branch = p () => (float[2] u) { u = Sin(x) },
                 else_branch = q () => (float[2] v) { v = Cos(x) }>
    }"""
    result = work.apply(rules, model)
    assert result.ops == ["Sin", "Cos", "Where"]
    for taken in True, False:
        result.assert_faithful(feeds={"c": taken})


@pytest.mark.parametrize(
    ("rewrite", "reason"),
    [
        ("body(0, x)[1]", "the subgraph has 3 inputs, and is called with 2"),
        ("assert x.rank == 2; x", "x.rank == 2 is false"),
        ('"while x.value[0] > 0: y = x\\nx"', "x.value[0] > 0 is not known"),
        ('"while true: y = x\\nx"', "its loops would take more than 2048 rounds"),
    ],
)
def test_a_rewrite_that_cannot_go_on_is_refused(work, rewrite, reason):
    rules = f"rules:\n- id: r\n  match: Loop(_, _, x, body=body)\n  rewrite: {rewrite}"
    assert work.apply(rules, loop(SINE)).reasons == [reason]
