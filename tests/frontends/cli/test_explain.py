"""`regraft explain`: what became of a rule in a run. `matcher/test_misses.py` has the misses."""

import json

import onnx
import pytest
from harness import ROOT

CHAIN = """(float[2] x) => (float[2] y) {
             [inner] a = Abs(x)  [outer] b = Neg(a)  [last] y = Relu(b) }"""


def rule(id="r", match="Neg(Abs(x))", rewrite="Erf(x)", **keys):
    return {"id": id, "match": match, "rewrite": rewrite, **keys}


def run_explain(work, rules, model, *flags, target="none"):
    work.write("rules.yaml", json.dumps({"rules": rules}))
    return work.run(
        "explain", work.save(model), "r", "--target", target, "--rules", "rules.yaml", *flags
    )


def explain(work, rules, model, *flags, **options):
    run = run_explain(work, rules, model, *flags, "--json", **options)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def reasons(explanation):
    return [miss["reason"] for miss in explanation["misses"]]


def test_a_rule_that_fired_says_how_often(work):
    found = explain(work, [rule()], CHAIN)
    assert (found["fired"], found["summary"], found["misses"]) == (1, "fired 1 time", [])
    assert sorted(path.name for path in work.folder.iterdir()) == ["in.onnx", "rules.yaml"]


@pytest.mark.parametrize(
    ("keys", "flags", "summary", "advice"),
    [
        ({"enabled": False}, [], "it is off unless it is enabled", "--enable r"),
        ({}, ["--disable", "r"], "it is disabled", "--enable r"),
        ({"fidelity": "lossy"}, [], "is 'lossy', beyond the limit 'rounding'", "--fidelity lossy"),
        ({"opset": ">=20"}, [], "it is for opsets from 20, and the opset is 18", "--opset 20"),
        (
            {"enabled": False, "fidelity": "finite"},
            [],
            "; it is off",
            "--fidelity finite --enable r",
        ),
    ],
)
def test_the_advice_for_a_rule_that_is_off_makes_it_fire(work, keys, flags, summary, advice):
    found = explain(work, [rule(**keys)], CHAIN, *flags)
    assert summary in found["summary"]
    assert found["advice"] == f"add {advice}"
    assert reasons(found) == ["the pattern and its guards fit here"]
    assert explain(work, [rule(**keys)], CHAIN, *flags, *advice.split())["fired"] == 1


def test_a_rule_of_another_target(work):
    run = work.run("explain", work.save(CHAIN), "cast-chain", "--target", "none")
    assert run.returncode == 0
    assert "it is not in the target 'none'" in run.stdout
    assert "--target default, or --rules builtin:common/cast.yaml" in run.stdout


def test_a_root_that_does_not_occur(work):
    found = explain(work, [rule(match="Sin(x) | Cos(x)")], CHAIN)
    assert (
        found["summary"] == "did not fire: its root is Cos or Sin, and the model has no such node"
    )


def test_a_refusal_has_its_reason(work):
    assert reasons(explain(work, [rule(rewrite="Cast(x, to=int32)")], CHAIN)) == [
        "it matched, but was refused: 'b' would change from float32[2] to int32[2]"
    ]


@pytest.mark.parametrize(
    ("other", "what"),
    [
        (rule("first", "Neg(x)", "x * -1"), "took the node"),
        (rule("first", "Abs(x)", "Sqrt(x * x)"), "changed the match"),
    ],
)
def test_the_rule_that_came_first_is_named(work, other, what):
    found = explain(work, [other, rule()], CHAIN)
    assert reasons(found) == [f"it matched, but 'first' (rules.yaml:1) {what} first, in step 1"]
    assert "--disable first" in found["misses"][0]["advice"]
    assert explain(work, [other, rule()], CHAIN, "--disable", "first")["fired"] == 1


def explain_in_stages(work, first, second):
    work.write("first.yaml", json.dumps({"rules": [first]}))
    work.write("second.yaml", json.dumps({"rules": [second]}))
    work.write("t.yaml", "stages: [{name: a, rules: first.yaml}, {name: b, rules: second.yaml}]")
    run = work.run("explain", work.save(CHAIN), "r", "--target", "t.yaml", "--json")
    return json.loads(run.stdout)


def test_an_earlier_stage_that_spoils_the_match_is_named(work):
    found = explain_in_stages(work, rule("early", "Neg(x)", "x * -1"), rule())
    assert "'early' (first.yaml:1) took the node first" in reasons(found)[0]


def test_a_match_that_comes_after_the_rules_stage(work):
    found = explain_in_stages(work, rule(match="Neg(Sin(x))"), rule("late", "Abs(x)", "Sin(x)"))
    assert reasons(found) == ["it matches only after the rule's last stage has ended"]


def test_the_graph_is_as_the_rule_met_it(work):
    # Sin is neither in the input nor in the result.
    rules = [rule("a", "Abs(x)", "Sin(x)"), rule(match="Neg(Cos(x))")]
    rules.append(rule("b", "Relu(Neg(Sin(x)))", "Tanh(x)"))
    assert reasons(explain(work, rules, CHAIN)) == ["'a' is made by Sin, not by Cos"]


def test_a_node_that_nothing_reads(work):
    model = "(float[2] x) => (float[2] y) { a = Abs(x)  b = Neg(a)  y = Relu(x) }"
    assert "nothing reads" in reasons(explain(work, [rule()], model))[0]


def test_pinning_flags_apply(work):
    model = CHAIN.replace("[2]", "[N]")
    rules = [rule(where="x.shape[0] == 2")]
    assert explain(work, rules, model, "--dim", "N=2")["fired"] == 1
    assert reasons(explain(work, rules, model, "--dim", "N=3")) == [
        "the guard is false: `x.shape[0]` is 3"
    ]


MANY = """(float[2] x, int32[2] i) => (float[2] y, int32[2] z, float[2] u, float[2] v) {
            [far1] a = Neg(x)  [far2] b = Neg(a)
            c = Abs(b)  [hit] y = Neg(c)
            j = Abs(i)  [guarded] z = Neg(j)
            [common] d = Abs(x)  [shared] u = Neg(d)  [other] v = Relu(d) }"""
FLOATS_ONLY = [rule(where="is_float(x.dtype)")]


def test_the_nearest_misses_come_first_and_like_ones_are_grouped(work):
    misses = explain(work, FLOATS_ONLY, MANY)["misses"]
    assert [(miss["root"]["name"], miss["group"]) for miss in misses] == [
        ("shared", 0),
        ("guarded", 1),
        ("far1", 2),
        ("far2", 2),
    ]
    output = run_explain(work, [rule(where="x.rank == 2")], MANY).stdout
    assert "At Neg node 'far1', and 1 more like it:" in output
    assert "far2" not in output
    assert "At Neg node 'far2':" in run_explain(work, FLOATS_ONLY, MANY, "--all").stdout


@pytest.mark.parametrize(
    ("at", "summary", "roots"),
    [
        ("guarded", "did not fire there, but 1 time elsewhere", ["guarded"]),
        ("z", "did not fire there", ["guarded"]),
        ("common", "did not fire there", ["shared"]),
        ("hit", "fired there", []),
        ("c", "fired there", []),
        ("other", "the node's op is Relu, and the pattern's root is Neg", []),
    ],
)
def test_at_takes_a_node_or_an_output(work, at, summary, roots):
    found = explain(work, FLOATS_ONLY, MANY, "--at", at)
    assert summary in found["summary"]
    assert [miss["root"]["name"] for miss in found["misses"]] == roots


def test_a_miss_in_a_subgraph_has_its_scope(work):
    model = """(float[2] x, bool c) => (float[2] y) {
                 [dot] a = MatMul(x, x)
                 [loop] y = Loop("", c, x) <body = b (int64 i, bool go, float[2] s)
                   => (bool on, float[2] t) { on = Not(go)  u = Neg(a)  t = Add(s, u) }> }"""
    (miss,) = explain(work, [rule(match="Neg(MatMul(x, _))")], model)["misses"]
    assert miss["root"]["scope"] == "main/loop.body"
    assert miss["reason"].startswith("MatMul node 'dot' is outside the loop")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cast-chian"], "there is no rule 'cast-chian'; did you mean 'cast-chain'?"),
        (["my-very-own"], "--rules FILE adds your own"),
        (["prune"], "'prune' is a pass"),
        (["cast-chain", "--at", "outre"], "did you mean 'outer'?"),
    ],
)
def test_what_is_unknown_gets_a_suggestion(work, arguments, message):
    run = work.run("explain", work.save(CHAIN), *arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_watching_does_not_change_the_run(work):
    summary = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx")).audit["summary"]
    listed = json.loads(work.run("list", "rules", "--json").stdout)
    fired = [each["id"] for each in listed if each["id"] in summary]
    assert len(fired) > 3
    for id in fired:
        found = json.loads(work.run("explain", "in.onnx", id, "--json").stdout)
        assert found["fired"] == summary[id]["fired"]
