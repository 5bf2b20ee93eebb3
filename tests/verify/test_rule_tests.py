"""`regraft test`: examples, warnings, and the search for counterexamples."""

import json

import onnx
import pytest
from harness import regraft

RELU = "(float[8] x, float[8] w) => (float[8] y) { y = Relu(x) }"


def run_rules(work, rules, *flags):
    rules = [{"id": f"r{i}", **rule} for i, rule in enumerate(rules)]
    run = work.run("test", work.write("mine.yaml", json.dumps({"rules": rules})), "--json", *flags)
    assert run.returncode in (0, 1), run.stderr
    return run.returncode, json.loads(run.stdout)


@pytest.mark.parametrize(
    ("match", "rewrite", "example", "reason"),
    [
        ("Relu(x)", "Max(x, 0)", {"becomes": "Max(x, 0)"}, None),
        ("Tanh(x)", "x", {"unchanged": True}, None),
        ("Relu(x)", "Max(x, 0)", {"unchanged": True}, "the rule fires, and must not"),
        ("Tanh(x)", "x", {"becomes": "x"}, "the rule does not fire"),
        ("Relu(x)", "ReduceSum(x)", {"becomes": "x"}, "the firing is refused: 'y' would change"),
        ("Relu(x)", "Max(x, 0)", {"becomes": "Max(w, 0)"}, "the result does not match 'becomes'"),
        ("Relu(x)", "Abs(x)", {"becomes": "Abs(x)"}, "output 'y' is "),
        ("Relu(x)", "Max(x, 1e-30)", {"becomes": "Max(x, _)"}, "output 'y' is "),
        ("Relu(x)", "x", {"given": "(float[2] x) => {", "becomes": "x"}, ""),
    ],
)
def test_an_example_passes_only_if_all_that_it_says_is_so(work, match, rewrite, example, reason):
    rule = {"match": match, "rewrite": rewrite, "examples": [{"given": RELU, **example}]}
    code, (result,) = run_rules(work, [rule])
    assert code == (reason is not None)
    assert [f["reason"][: len(reason)] for f in result["failures"]] == [reason] * code
    assert [f["source"] for f in result["failures"]] == ["mine.yaml:1"] * code


def test_outputs_that_cannot_be_compared_get_a_warning(work):
    example = {"given": RELU, "becomes": "com.acme.Relu(x)"}
    rule = {"match": "Relu(x)", "rewrite": "com.acme.Relu(x)", "imports": {"com.acme": 1}}
    code, (result,) = run_rules(work, [{**rule, "examples": [example]}])
    assert code == 0
    assert "not verified" in result["warnings"][0]


@pytest.mark.parametrize(
    ("first", "is_shadowed"),
    [
        ({}, True),
        ({"where": "x.rank == 2"}, False),
        ({"priority": -1}, False),
        ({"enabled": False}, False),
    ],
)
def test_a_rule_that_never_gets_its_turn_gets_a_warning(work, first, is_shadowed):
    general = {"match": "Neg(x)", "rewrite": "x * -1", **first}
    code, (_, special) = run_rules(work, [general, {"match": "Neg(Neg(x))", "rewrite": "x"}])
    assert code == 0
    assert special["warnings"][0] == "it has no example"
    assert ["'r0' (mine.yaml:1)" in w for w in special["warnings"][1:]] == [True] * is_shadowed


POOL = "MaxPool(Pad(x, pads=p, constant_value=%s), kernel_shape=k, strides=s)"
PADDED = "MaxPool(x, kernel_shape=k, strides=s, pads=p[2:x.rank] + p[x.rank + 2:])"
FITS = [
    "min(p) >= 0 and p[:2] + p[x.rank:x.rank + 2] == [0, 0, 0, 0]",
    "all(a < b for a, b in zip(p[2:x.rank] + p[x.rank + 2:], k + k))",
]
# A wrong rule, and what fixes it.
CLASSICS = {
    "cast chain": (
        {"match": "Cast(Cast(x, to=a), to=b)", "rewrite": "Cast(x, to=b)"},
        {"where": "lossless(x.dtype, a)"},
    ),
    "expand before prelu": (
        {"match": "PRelu(Expand(x, _), slope)", "rewrite": "PRelu(x, slope)"},
        {"match": "PRelu(x, Expand(slope, _))"},
    ),
    "expand before add": (
        {"match": "y = Add(Expand(x, _), w)", "rewrite": "Add(x, w)"},
        {"where": "broadcast(x, w) == y.shape"},
    ),
    "reshape chain": (
        {"match": "Reshape(Reshape(x, _), s)", "rewrite": "Reshape(x, s)"},
        {"where": "0 not in s.value"},
    ),
    "two transposes": (
        {
            "match": "Transpose(Transpose(x, perm=p), perm=q)",
            "rewrite": "Transpose(x, perm=[q[i] for i in p])",
        },
        {"rewrite": "Transpose(x, perm=[p[i] for i in q])"},
    ),
    "pad into maxpool": (
        {"match": POOL % "0", "where": FITS, "rewrite": PADDED},
        {"match": POOL % "-inf"},
    ),
    "relu of clip": (
        {"match": "Relu(Clip(x, min=a, max=b))", "rewrite": "Clip(x, min=max(a, 0), max=b)"},
        {"rewrite": "Clip(x, min=max(a, 0), max=max(b, 0))"},
    ),
    "relu over add": (
        {"match": "Relu(Add(a, b))", "rewrite": "Add(Relu(a), Relu(b))"},
        {"match": "Relu(Max(a, b))", "rewrite": "Max(Relu(a), Relu(b))"},
    ),
    "difference of equals": (
        {"match": "x - x", "where": "is_float(x.dtype)", "rewrite": "Expand(0, Shape(x))"},
        {"fidelity": "finite"},
    ),
}


@pytest.mark.parametrize(("wrong", "fix"), CLASSICS.values(), ids=CLASSICS)
def test_fuzzing_catches_a_wrong_rule_and_passes_its_right_form(work, wrong, fix):
    code, (result,) = run_rules(work, [wrong], "--fuzz", "500")
    assert (code, result["status"]) == (1, "failed")
    small = onnx.parser.parse_model(result["failures"][0]["graph"])
    onnx.checker.check_model(small, full_check=True)
    assert len(small.graph.node) <= 2
    assert work.apply(json.dumps({"rules": [{"id": "r", **wrong}]}), small).audit["summary"]

    code, (result,) = run_rules(work, [wrong | fix], "--fuzz", "500")
    assert (code, result["failures"]) == (0, [])
    assert result["fuzz"]["fired"] >= 20


def test_a_rule_that_rounds_is_told_to_say_so(work):
    rule = {
        "match": "Exp(a) * Exp(b)",
        "where": "a.dtype == float64",
        "rewrite": "Exp(a + b) * (1 + 1e-9)",
    }
    _, (result,) = run_rules(work, [rule], "--fuzz", "300")
    assert result["status"] == "failed"
    assert run_rules(work, [{**rule, "fidelity": "rounding"}], "--fuzz", "300")[0] == 0


def test_a_rule_that_never_fires_is_untested_and_no_pass(work):
    rule = {"match": "Neg(x)", "where": "x.rank == 77", "rewrite": "x"}
    code, (result,) = run_rules(work, [rule], "--fuzz", "20")
    assert (code, result["status"], result["fuzz"]["fired"]) == (1, "untested", 0)


def test_the_same_seed_gives_the_same_graphs(work):
    rule = CLASSICS["relu of clip"][0]
    first, again = (run_rules(work, [rule], "--fuzz", "99", "--seed", "5") for _ in range(2))
    assert first == again


@pytest.mark.parametrize("ids", ["[a-d].*", "[e-o].*", "[p-r].*", "[s-z].*"])
def test_the_library_survives_a_short_hunt(ids):
    run = regraft("test", "--only", ids, "--fuzz", "60")
    assert run.returncode == 0, run.stdout
    assert "is tried first" not in run.stdout
