"""`rewrite --verify` compares each firing's region, on the original's tensors."""

import json

import onnx
import pytest
from harness import IS_SANITIZED, parse
from verifying import verify, verify_rules

WRONG = "{id: wrong, match: Tanh(x), rewrite: Sigmoid(x)}"
RIGHT = "{id: right, fidelity: rounding, match: Tanh(x), rewrite: Sigmoid(x + x) - Sigmoid(-x - x)}"

# In each, the outputs do not depend on what the Tanh gives.
HIDE = "m = Abs(t)  y = Greater(m, ten)"
HIDDEN = {
    "saturated": f"(float[4] x) => (bool[4] y) <float ten = {{10}}> {{ t = Tanh(x)  {HIDE} }}",
    "empty": """(float[4] x) => (float[?] y) <bool[4] none = {0,0,0,0}> {
      t = Tanh(x)  y = Compress(t, none) }""",
    "branch": f"""(float[4] x, bool c) => (bool[4] y) <float ten = {{10}}> {{ n = Neg(x)
      t = If(c) <then_branch = a () => (float[4] u) {{ u = Tanh(n) }},
                 else_branch = b () => (float[4] v) {{ v = Neg(n) }}>  {HIDE} }}""",
    "loop": f"""(float[4] x) => (bool[?] y)
      <float ten = {{10}}, int64 n = {{3}}, float[0] none = {{}}> {{
      all, t = Loop(n, , none, none) <body = b (int64 i, bool c, float[?] s, float[?] last)
          => (bool d, float[?] more, float[?] u) {{
        d = Identity(c)  more = Concat<axis=0>(s, x)  u = Tanh(s) }}>  {HIDE} }}""",
    "late iteration": f"""(float[4] x) => (bool[4] y)
      <float ten = {{10}}, int64 n = {{9}}, int64 k = {{7}}> {{
      t = Loop(n, , x) <body = b (int64 i, bool c, float[4] s) => (bool d, float[4] r) {{
        d = Identity(c)  late = Equal(i, k)
        r = If(late) <then_branch = p () => (float[4] u) {{ u = Tanh(s) }},
                      else_branch = q () => (float[4] v) {{ v = Neg(s) }}> }}>  {HIDE} }}""",
    "scan": f"""(float[2,3] x) => (bool[3,2] y) <float ten = {{10}}> {{
      t = Scan(x) <num_scan_inputs=1, scan_input_axes=[1],
        body = b (float[2] e) => (float[2] u) {{ u = Tanh(e) }}>  {HIDE} }}""",
    "sequence": f"""(float[4] x) => (bool[4] y) <float ten = {{10}}> {{ s = SequenceConstruct(x)
      r = SequenceMap(s) <body = b (float[4] e) => (float[4] u) {{ u = Tanh(e) }}>
      t = ConcatFromSequence<axis=0>(r)  {HIDE} }}""",
    "function": f"""(float[4] x) => (bool[4] y) <float ten = {{10}}> {{
      t = local.F<slope=0.5>(x)  {HIDE} }}
      <domain: "local", opset_import: ["" : 18]>
      F <slope> (p, bound) => (u) {{
        l = LeakyRelu<alpha: float = @slope>(p)  k = Clip(l, bound)  u = Tanh(k) }}""",
}


@pytest.mark.parametrize("case", HIDDEN)
def test_an_error_is_seen_where_it_arises(work, case):
    model = parse(HIDDEN[case], imports={"local": 1})
    found = verify_rules(work, model, WRONG)
    assert (found["verdict"], found["culprit"]["rule"]) == ("differ", "wrong")
    assert found["reason"].startswith("inside the model")
    found = verify_rules(work, model, RIGHT)
    assert (found["verdict"], found["firings"], found["exercised"]) == ("agree", 1, 1)


def test_a_region_that_never_ran_is_not_verified(work):
    model = """(float[4] x, float z) => (float[4] y) <float k = {2}> { s = Sin(z)  c = Greater(s, k)
      [pick] y = If(c) <then_branch = a () => (float[4] u) { [act] u = Tanh(x) },
                        else_branch = b () => (float[4] v) { v = Neg(x) }> }"""
    found = verify_rules(work, model, RIGHT)
    assert (found["verdict"], found["exercised"]) == ("not verified", 0)
    assert (
        "of 'right' (rules.yaml:1), at Tanh node 'act' in main/pick.then_branch never ran"
        in found["reason"]
    )


def test_a_region_with_only_empty_tensors_is_not_verified(work):
    model = """(float[4] x) => (float[?] y) <float k = {2}> {
      s = Sin(x)  c = Greater(s, k)  e = Compress(x, c)  y = Tanh(e) }"""
    found = verify_rules(work, model, WRONG)
    assert found["verdict"] == "not verified" and "only empty tensors" in found["reason"]
    assert verify_rules(work, model, RIGHT)["verdict"] == "agree"  # With some selected by force.
    assert "output 'y' is empty" in verify(work, model, model.replace("Tanh", "Neg"))["reason"]


def test_a_lossy_firing_excuses_no_other(work):
    model = "(float[8] x) => (float[8] y) { a = Abs(x)  r = Relu(a)  y = Neg(r) }"
    lossy = "{id: lossy, fidelity: lossy, match: Abs(x), rewrite: 'Max(x, -x) * 1.004'}"
    exact = "{id: exact, match: Neg(Relu(x)), rewrite: Relu(x) * %s}"
    found = verify_rules(work, model, f"{lossy}, {exact % -1.004}", "--fidelity", "lossy")
    assert found["culprit"]["rule"] == "exact"
    assert (
        verify_rules(work, model, f"{lossy}, {exact % -1}", "--fidelity", "lossy")["verdict"]
        == "agree"
    )


@pytest.mark.parametrize(
    ("stated", "factor", "verdict"),
    [
        ("", 1.005, "agree"),
        ("", 1.05, "differ"),
        ("tolerance: 0.1,", 1.05, "agree"),
        ("tolerance: 0.001,", 1.005, "differ"),
    ],
)
def test_a_lossy_rule_is_held_to_its_tolerance(work, stated, factor, verdict):
    rule = f"{{id: r, fidelity: lossy, {stated} match: Neg(x), rewrite: x * -{factor}}}"
    found = verify_rules(
        work, "(float[8] x) => (float[8] y) { y = Neg(x) }", rule, "--fidelity", "lossy"
    )
    assert found["verdict"] == verdict


def test_a_stated_tolerance_counts_against_1_at_small_outputs_too(work):
    rule = "{id: r, fidelity: lossy, tolerance: 0.02, match: Erf(x), rewrite: Tanh(x * 1.2)}"
    model = "(float[64] x) => (float[64] y) { e = Erf(x)  t = Tanh(e)  y = Tanh(t) }"
    found = verify_rules(work, model, rule, "--fidelity", "lossy")
    assert (found["verdict"], found["outputs"][0]["allowed"]) == ("agree", 0.02)


# The phase is large, so its last bit shows in the sine.
CHAOTIC = """(float[64] x) => (float[64] y) <float k = {1e5}> {
  t = Tanh(x)  p = Mul(t, k)  y = Sin(p) }"""


def test_outputs_that_swing_by_themselves_blame_no_rule(work):
    found = verify_rules(work, CHAOTIC, RIGHT)
    assert (found["verdict"], found["outputs"][0]["agrees"]) == ("agree", False)
    assert "region by region" in found["notes"][0] and "culprit" not in found
    assert verify_rules(work, CHAOTIC, WRONG)["culprit"]["rule"] == "wrong"


def test_a_region_is_not_excused_by_its_own_sensitivity(work):
    rule = RIGHT.replace("right", "cancels").replace("}", " + 100000 - 100000}")
    assert verify_rules(work, CHAOTIC, rule)["culprit"]["rule"] == "cancels"


def test_errors_that_add_up_are_traced_to_a_firing(work):
    nodes = " ".join(f"v{i + 1} = Neg(v{i})" for i in range(8))
    rule = "{id: drifts, fidelity: rounding, match: Neg(x), rewrite: x * -1.00004}"
    found = verify_rules(work, f"(float[8] v0) => (float[8] v8) {{ {nodes} }}", rule)
    assert (found["verdict"], found["culprit"]["step"]) == ("differ", 3)


def test_the_audit_is_always_written_and_the_model_on_request(work):
    rules = work.write("rules.yaml", f"rules: [{WRONG}]")
    flags = [
        "rewrite",
        work.save(HIDDEN["saturated"]),
        "-o",
        "out.onnx",
        "--rules",
        rules,
        "--verify",
    ]
    run = work.run(*flags, "--audit", "audit.json")
    assert run.returncode == 1 and not (work.folder / "out.onnx").exists()
    assert run.stdout.startswith("The models differ") and run.stdout.count("The models differ") == 1
    assert "wrong" in json.loads((work.folder / "audit.json").read_text())["summary"]
    run = work.run(*flags, "--write-anyway")
    assert run.returncode == 1 and "written to out.onnx all the same" in run.stdout
    assert onnx.load(work.folder / "out.onnx").graph.node[0].op_type == "Sigmoid"


@pytest.mark.parametrize(("flag", "unit"), [("--time-budget", "1 s"), ("--memory-budget", "1 MiB")])
def test_a_budget_that_runs_out_is_no_pass(work, flag, unit):
    if IS_SANITIZED and flag == "--memory-budget":
        pytest.skip("AddressSanitizer aborts where an allocation would throw")
    endless = """(float[1] x) => (float[1] y) <bool go = {1}, int64[1] n = {50000000}> {
      y = Loop(, go, x) <body = b (int64 i, bool c, float[1] s) => (bool d, float[1] t) {
        d = Identity(c)  e = Expand(s, n)  t = ReduceMax(e) }> }"""
    found = verify(work, endless, endless, flag, "1")
    assert found["verdict"] == "not verified"
    assert f"the budget of {unit} ran out" in found["reason"]


def test_a_region_behind_a_suppression_of_all_boxes_is_reached(work):
    model = """(float[1,4,4] boxes, float[1,1,4] logits) => (float[?,3] y)
      <int64[1] most = {4}, float[1] overlap = {0.5}, float[1] least = {2}> { s = Sigmoid(logits)
      kept = NonMaxSuppression(boxes, s, most, overlap, least)
      f = Cast<to=1>(kept)  y = Tanh(f) }"""
    assert verify_rules(work, model, RIGHT)["verdict"] == "agree"
    assert verify_rules(work, model, WRONG)["verdict"] == "not verified"


def test_inlining_a_random_function_is_not_blamed(work):
    text = """(float[4] x) => (float[4] y) { a = local.F(x)  y = local.F(a) }
      <domain: "local", opset_import: ["" : 18]>
      F (p) => (u) { r = RandomNormalLike(p)  u = Add(p, r) }"""
    result = work.rewrite(
        parse(text, imports={"local": 1}), "--enable", "inline-functions", "--verify"
    )
    assert result.counts["RandomNormalLike"] == 2
