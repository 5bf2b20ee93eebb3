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

    code, (result,) = run_rules(work, [{**rule, "examples": [example]}], "--strict")
    assert code == 1
    assert "not verified" in result["failures"][0]["reason"]
    assert run_rules(work, [rule], "--strict")[0] == 1


LOWERING = """
rules:
  - id: lower
    match: y = Neg(x)
    where: not supported(y)
    rewrite: x * -1
    examples:
      - given: (double[2] x) => (double[2] y) { y = Neg(x) }
        becomes: x * -1
      - given: (float[2] x) => (float[2] y) { y = Neg(x) }
        unchanged: true
"""
SUPPORTS = [{"match": "Neg(x)", "where": "x.dtype == float32"}]


@pytest.mark.parametrize("files", [[], ["lower.yaml"]])
@pytest.mark.parametrize(
    ("order", "reason"),
    [
        (["lower"], None),
        (["lower", "undo"], "does not match 'becomes', in a run that fires 'undo'"),
        (["take", "lower"], "does not fire, in a run that fires 'take'"),
    ],
)
def test_a_target_brings_its_stages_and_supports(work, files, order, reason):
    work.write("lower.yaml", LOWERING)
    work.write("undo.yaml", "rules: [{id: undo, match: x * -1, rewrite: -x}]")
    work.write("take.yaml", "rules: [{id: take, match: -x, rewrite: x / -1}]")
    stages = [{"name": name, "rules": f"{name}.yaml"} for name in order]
    work.write("t.yaml", json.dumps({"target": "t", "stages": stages, "supports": SUPPORTS}))
    run = work.run("test", *files, "--target", "t.yaml", "--only", "lower")
    assert run.returncode == (reason is not None), run.stdout + run.stderr
    assert (reason or "1 passed") in run.stdout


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
        {"match": "y = PRelu(x, Expand(slope, _))", "where": "y.shape == x.shape"},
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

    code, (result,) = run_rules(work, [wrong | fix], "--fuzz", "150")
    assert (code, result["failures"]) == (0, [])
    assert result["fuzz"]["fired"] >= 20


ROUNDS = {"fidelity": "rounding", "where": "x.dtype == float32"}
ERF = {"match": "Erf(x)", "rewrite": "Tanh(x * 1.2)", "fidelity": "lossy"}
HALVES = "v = Concat(Slice(x, [0], [1024]), Slice(x, [1024], [%s]), axis=0); Max(v, -v)"
MEAN = "ReduceMean(%s, axes=[-1])"
# The same, for rules that are right on small graphs with ordinary inputs.
RARITIES = {
    "size beyond a guard": (
        {
            "match": "Abs(x)",
            "where": "x.shape[0] >= 2048 and x.dtype == float32",
            "rewrite": HALVES % 2048,
        },
        {"rewrite": HALVES % "x.shape[0]"},
    ),
    "value at a threshold": (
        {"match": "Greater(x, 37.5)", "rewrite": "Less(37.49999, x)"},
        {"rewrite": "Less(37.5, x)"},
    ),
    "huge": (
        {**ROUNDS, "match": "Softplus(x)", "rewrite": "Log(1 + Exp(x))"},
        {"rewrite": "Relu(x) + Log(1 + Exp(-Abs(x)))"},
    ),
    "tiny": (
        {**ROUNDS, "match": "x / (Abs(x) + ~1e-7)", "rewrite": "Sign(x)"},
        {"rewrite": "x * Reciprocal(Abs(x) + 1e-7)"},
    ),
    "nearly constant": (
        {
            **ROUNDS,
            "match": f"d = x - {MEAN % 'x'}; {MEAN % 'd * d'}",
            "rewrite": f"{MEAN % 'x * x'} - {MEAN % 'x'} ** 2",
        },
        {"rewrite": MEAN % f"(x - {MEAN % 'x'}) ** 2"},
    ),
    "cancelling constants": (
        {**ROUNDS, "match": "(x + a) - b", "rewrite": "x + (a - b)"}
        | {"where": "x.dtype == float32 and const(a, b)"},
        {"where": "x.dtype == float32 and max(largest_magnitude(a), largest_magnitude(b)) < 100"},
    ),
    "cancelling inputs": (
        {**ROUNDS, "match": "(x - z) ** 2", "rewrite": "x * x - 2 * x * z + z * z"},
        {"rewrite": "(x - z) * (x - z)"},
    ),
    "not a number": (
        {"match": "Not(Less(a, b))", "opset": ">=12", "rewrite": "GreaterOrEqual(a, b)"},
        {"where": "is_integer(a.dtype)"},
    ),
    "no tolerance": (ERF, {"tolerance": 0.04}),
    "tight tolerance": (ERF | {"tolerance": 0.005}, {"tolerance": 0.04}),
}


@pytest.mark.parametrize(("wrong", "fix"), RARITIES.values(), ids=RARITIES)
def test_fuzzing_reaches_rare_sizes_and_values(work, wrong, fix):
    _, (result,) = run_rules(work, [wrong], "--fuzz", "500")
    assert result["status"] == "failed"
    _, (result,) = run_rules(work, [wrong | fix], "--fuzz", "100")
    assert (result["status"], result["failures"]) == ("passed", [])


def test_a_missing_kernel_is_no_counterexample(work):
    rule = {"match": "Relu(x)", "where": "is_float(x.dtype)", "rewrite": "Max(x, Atan(x - x))"}
    _, (result,) = run_rules(work, [rule | {"opset": ">=13"}], "--fuzz", "100")
    assert result["status"] == "passed"
    assert result["fuzz"]["unchecked"] > 0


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


@pytest.mark.parametrize("ids", ["[a-d].*", "[e-o].*", "[p-r].*", "s[^t].*|st[^f].*|[t-z].*"])
def test_the_library_survives_a_short_hunt(ids):
    # stft-ranks repairs an invalid node, and the fuzzer makes none.
    run = regraft("test", "--only", ids, "--fuzz", "15")
    assert run.returncode == 0, run.stdout
    assert "is tried first" not in run.stdout
