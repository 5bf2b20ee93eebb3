"""`regraft adapt`, against converters that are made up by `converter.py`."""

import json
import os
import shlex
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

import onnx
import pytest
import yaml
from bench import exports
from harness import ROOT, Result, parse
from jsonschema import validate

CONVERTER = [sys.executable, "-S", str(Path(__file__).with_name("converter.py"))]

NET = """(float[1,2,8,8] x) => (float[1,3] y)
    <float[2,2,1,1] k = {0.5, -1.5, 1, 0.25}, float[3,2] w = {1, 2, 3, -1, 0.5, 2},
     float[3] b = {1, 2, 3}, int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}> {
    [conv] c = Conv(x, k)
    [gate] h = HardSigmoid(c)
    [mirror] m = Pad<mode="reflect">(h, p)
    [border] z = Pad(m, p)
    [minus] n = Neg(z)
    [bend] t = Tanh(n)
    [across] s = Softmax<axis=1>(t)
    [along] l = Softmax<axis=-1>(s)
    [pool] a = GlobalMaxPool(l)
    [flatten] f = Flatten(a)
    [classify] y = Gemm<transB=1>(f, w, b) }"""


def op(*names):
    return f"n.op in {names}"


def runner(*limits):
    words = [word for word in CONVERTER if word != "-S" or "wrong:" not in " ".join(limits)]
    return shlex.join([*words, *limits])


def takes(limits, path):
    return subprocess.call([*CONVERTER, *limits, path, path.parent]) == 0


def adapt(work, model, limits, *flags):
    """The findings, with the exit code and the hashes of the models that were asked about."""
    calls = work.folder / "calls.txt"
    calls.write_text("")
    run = work.run(
        *("adapt", work.save(model), "-o", "out.onnx", "--save-target", "npu.yaml", "--json"),
        *("--runner", runner(*limits), *flags),
        env=os.environ | {"CALLS": str(calls)},
    )
    assert run.returncode in (0, 1), run.stderr
    found = json.loads(run.stdout) | {"asked": calls.read_text().split(), "log": run.stderr}
    assert found["calls"] == len(found["asked"])
    assert (run.returncode == 0) == (found["outcome"] == "taken")
    return found


def assert_adapted(work, model, limits, *flags, again=()):
    """The result is right, and the target alone gives the same one."""
    model = parse(model) if isinstance(model, str) else model
    found = adapt(work, model, limits, *flags, *again)
    assert found["outcome"] == "taken", found
    assert takes([each.removeprefix("wrong: ") for each in limits], work.folder / "out.onnx")
    result = Result(model, onnx.load(work.folder / "out.onnx"), {}, "", "")
    onnx.checker.check_model(result.model, full_check=True)
    result.assert_same_outputs(dims={"batch": 1, "seq": 7, "K": 9}, tolerance=1e-4)

    run = work.run("rewrite", "in.onnx", "-o", "again.onnx", "--target", "npu.yaml", *again)
    assert (run.returncode, run.stderr) == (0, "")
    assert onnx.load(work.folder / "again.onnx") == result.model
    assert work.run("check", "out.onnx", "--target", "npu.yaml").returncode == 0
    schema = json.loads((ROOT / "schemas/target.json").read_text(encoding="utf-8"))
    validate(yaml.safe_load(found["target"]), schema)
    return found, result


def whats(records):
    return [each["what"] for each in records]


SHUFFLE = """(float[2,12,4] x) => (float[2,12,4] y)
    <int64[6] s = {2, 2, 2, 3, 2, 2}, int64[3] t = {2, 12, 4}> {
    a = Reshape(x, s)  b = Transpose<perm=[0,2,1,4,3,5]>(a)  y = Reshape(b, t) }"""
MASKED = """(float[2,3] x, int32[2,3] i) => (float[2,3] y) <float a = {0}, float b = {-9}> {
    m = Cast<to=9>(i)  n = Not(m)  w = Where(n, b, a)  y = Add(x, w) }"""
BRANCH = """(float[3] x, bool c) => (float[3] y) {
    y = If(c) <then_branch = a () => (float[3] p) { p = Neg(x) },
               else_branch = b () => (float[3] q) { q = Exp(x) }> }"""
SIZED = """(float[N,M,4] x, float[K] v) => (float[N,M] y) {
    s = Shape<end=2>(x)  y = Reshape(v, s) }"""
NORM = """(float[2,4] x) => (float[2,4] y) <int64[1] a = {1}> {
    m = ReduceMax(x, a)  y = Sub(x, m) }"""


@pytest.mark.parametrize(
    ("model", "limit", "learnt", "kept"),
    [
        (NET, op("Gemm"), "Gemm", {}),
        (NET, "n.get('mode') == 'reflect'", 'Pad where mode == "reflect"', {"Pad": 1}),
        (
            NET,
            "n.op == 'Softmax' and n.get('axis') in (0, 1, 2)",
            "Softmax where axis != x.rank - 1",
            {},
        ),
        (NET, "n.op == 'Tanh' and 'Neg' in n.after", "Neg next to Tanh", {}),
        (NET, "n.opset > 15", "any op where opset > 15", {}),
        (NET, "crash: " + op("Neg"), "Neg", {}),
        (NET, "say cannot import Conv node 'conv': " + op("Neg"), "Neg", {"Conv": 1}),
        (SHUFFLE, "any(t.rank > 4 for t in n.tensors)", "any op where max(t.rank", {}),
        (MASKED, "any(t.dtype == BOOL for t in n.tensors)", "any op where any(t.dtype == bool", {}),
        (SIZED, "n.op == 'Shape' and n.get('end')", "Shape where", {"Reshape": 1}),
        (BRANCH, op("Neg"), "Neg", {"If": 1}),
        (NORM, "n.op == 'ReduceMax' and len(n.inputs) > 1", "ReduceMax where", {"ReduceMax": 1}),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_a_limit_is_found_and_fixed(work, model, limit, learnt, kept):
    found, result = assert_adapted(work, model, [limit])
    assert [what[: len(learnt)] for what in whats(found["limits"])] == [learnt]
    assert Counter(kept) <= result.counts
    assert len(set(found["asked"])) == len(found["asked"])
    assert work.run("check", "in.onnx", "--target", "npu.yaml").returncode == 1


def test_what_a_lowering_makes_may_be_refused_too(work):
    model = "(float[4] x) => (float[4] y) { y = HardSwish(x) }"
    found, result = assert_adapted(work, model, [op("HardSwish", "HardSigmoid", "Clip")])
    assert whats(found["limits"]) == ["HardSwish", "HardSigmoid", "Clip"]
    assert {"Min", "Max"} <= set(result.counts) or "Relu" in result.counts


def test_a_bound_on_sizes_is_found(work):
    model = """(float[1,100] x, float[1,9] w) => (float[1,100] y, float[1,9] z) {
        y = Neg(x)  z = Neg(w) }"""
    found, result = assert_adapted(work, model, ["n.op == 'Neg' and n.inputs[0].size > 32"])
    assert whats(found["limits"]) == ["Neg where max(n for n in x.shape if static(n)) > 32"]
    assert result.counts == {"Mul": 1, "Neg": 1}


def test_wrong_results_count_as_a_refusal(work):
    model = "(float[4] x) => (float[4] y) { e = Exp(x)  y = Neg(e) }"
    found, result = assert_adapted(work, model, ["wrong: " + op("Neg")])
    assert found["limits"][0]["evidence"].startswith("Wrong results")
    assert result.ops == ["Exp", "Mul"]


def test_a_hang_counts_as_a_refusal(work):
    model = "(float[1] x) => (float[1] y) { y = Neg(x) }"
    found = adapt(work, model, ["hang: " + op("Neg")], "--time-limit", "1")
    assert (found["outcome"], whats(found["limits"])) == ("taken", ["Neg"])


def test_a_name_in_the_message_saves_calls(work):
    silent = adapt(work, NET, [op("Neg")])
    talking = adapt(work, NET, ["say node {n.name} fails: " + op("Neg")])
    assert talking["calls"] < silent["calls"]


def test_the_rule_that_made_a_node_is_switched_off(work):
    model = """(float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
        p = MatMul(x, w)  y = Add(p, b) }"""
    found, result = assert_adapted(work, model, [op("Gemm")], "--disable", ".*gemm-as-matmul")
    assert result.ops == ["MatMul", "Add"]
    assert found["fixes"][0].startswith("without ")


RULES = """
    rules:
      - {id: my.wrong, match: Cos(x), rewrite: Sin(x)}
      - {id: my.refused, match: Cos(x), rewrite: Sin(x) / Tan(x), fidelity: rounding}
      - {id: my.right, match: Cos(x), rewrite: Sin(Abs(x) + 1.5707964), fidelity: rounding}
      - {id: my.needless, match: Exp(x), rewrite: 1 / Exp(-x), fidelity: rounding, once: true}
    """


def test_of_the_users_rules_the_one_that_is_taken_and_verifies_is_kept(work):
    model = "(float[4] x) => (float[4] y) { c = Cos(x)  y = Exp(c) }"
    rules = work.write("rules/mine.yaml", RULES)
    found, result = assert_adapted(work, model, [op("Cos", "Tan")], "--rules", rules)
    assert result.ops == ["Abs", "Add", "Sin", "Exp"]
    assert "- rules/mine.yaml" in found["target"]


TAIL = """(float[1,4] x) => (int64[1] y) {
    a = Exp(x)  b = Sin(a)  c = Tanh(b)  scores = Mul(c, x)
    [best] y = ArgMax<axis=1, keepdims=0>(scores) }"""


def test_what_nothing_fixes_is_left_as_a_model_a_rule_and_a_cut(work):
    limits = ["say E42 \x1b[2J: " + op("ArgMax")]
    found = adapt(work, TAIL, limits)
    (obstacle,) = found["obstacles"]
    assert (found["outcome"], obstacle["log"]) == ("not fixed", r"E42 \x1b[2J")
    assert obstacle["nodes"] == ["ArgMax node 'best'"]
    assert not (work.folder / "out.onnx").exists()
    smallest = work.folder / obstacle["model_file"]
    onnx.checker.check_model(smallest, full_check=True)
    assert len(onnx.load(smallest).graph.node) == 1
    assert not takes(limits, smallest)

    skeleton = (work.folder / obstacle["rule_file"]).read_text(encoding="utf-8")
    rewrite = "ArgMin(-x, axis=axis, keepdims=keepdims)"
    work.write("mine.yaml", skeleton.replace("TODO", rewrite))
    assert work.run("test", "mine.yaml").returncode == 0
    assert adapt(work, TAIL, limits, "--rules", "mine.yaml")["outcome"] == "taken"

    assert [each["flags"] for each in found["advice"]] == [["--outputs", "scores"]]
    assert adapt(work, TAIL, limits, "--outputs", "scores")["outcome"] == "taken"


@pytest.mark.parametrize(
    ("model", "limit", "flags"),
    [
        (
            "(float[N,4] x) => (float[N,4] y) { y = Exp(x) }",
            "None in n.inputs[0].shape",
            "--dim N=1",
        ),
        ("(float[4] x) => (float[4] y) { y = Erf(x) }", op("Erf"), "--fidelity lossy"),
        (
            "(int64[4] i) => (float[4] y) <float[2] t = {1, 2}> { y = Gather(t, i) }",
            "any(t.dtype == INT64 for t in n.tensors)",
            "--retype i=int32",
        ),
    ],
)
def test_the_flag_that_would_help_is_named(work, model, limit, flags):
    assert adapt(work, model, [limit])["advice"][0]["flags"] == flags.split()
    assert adapt(work, model, [limit], *flags.split())["outcome"] == "taken"


def test_a_converter_that_takes_nothing_is_reported_at_once(work):
    found = adapt(work, NET, ["True"])
    assert (found["outcome"], found["calls"]) == ("refuses relu", 5)
    assert not {"npu.yaml", "out.onnx", "out.onnx.answers"} & set(os.listdir(work.folder))


def test_a_run_that_is_out_of_calls_resumes(work):
    first = adapt(work, NET, [op("Gemm", "Neg")], "--max-calls", "7")
    assert (first["outcome"], first["calls"]) == ("out of calls", 7)
    second = adapt(work, NET, [op("Gemm", "Neg")])
    assert (second["outcome"], second["recalled"]) == ("taken", 7)
    assert not set(first["asked"]) & set(second["asked"])


def test_kept_answers_are_dropped_when_the_converter_has_changed(work, monkeypatch):
    limits = ["n.op in os.environ['LACKS'].split()"]
    monkeypatch.setenv("LACKS", "Neg")
    assert whats(adapt(work, NET, limits)["limits"]) == ["Neg"]
    assert adapt(work, NET, limits)["calls"] == 1
    monkeypatch.setenv("LACKS", "Gemm")
    assert whats(adapt(work, NET, limits)["limits"]) == ["Gemm"]


def test_a_target_grows_in_place_until_it_is_edited(work):
    limits = [op("Neg", "Sub")]
    assert_adapted(work, "(float[4] x) => (float[4] y) { y = Neg(x) }", limits)
    found, _ = assert_adapted(work, NORM, limits, "--target", "npu.yaml")
    target = yaml.safe_load(found["target"])
    assert (target["extends"], len(target["supports"])) == ("default", 2)

    edited = work.write("npu.yaml", found["target"] + "why: Mine.\n")
    flags = ["-o", "out.onnx", "--runner", runner(), "--target", edited, "--save-target"]
    run = work.run("adapt", "in.onnx", *flags, edited)
    assert (run.returncode, "would replace" in run.stderr) == (2, True)
    assert work.run("adapt", "in.onnx", *flags, "next.yaml").returncode == 0
    assert "extends: npu.yaml" in (work.folder / "next.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "name the converter"),
        (["--runner", "true", "--save-target", "in.onnx"], "would replace"),
        (["--runner", "true", "--answers", "notes.txt"], "no file of answers"),
    ],
)
def test_bad_usage_loses_nothing(work, flags, message):
    work.write("notes.txt", "mine")
    run = work.run("adapt", work.save(NET), "-o", "out.onnx", *flags)
    assert (run.returncode, message in run.stderr) == (2, True)
    assert sorted(os.listdir(work.folder)) == ["in.onnx", "notes.txt"]
    assert (work.folder / "notes.txt").read_text() == "mine"


def test_the_audit_of_a_run_replays(work):
    assert_adapted(work, NET, [op("Neg")], "--audit", "audit.json")
    assert work.run("replay", "audit.json", "in.onnx", "--dry-run").returncode == 0


SILENT = {
    "mobilenetv3-script": [op("HardSwish", "HardSigmoid", "ReduceMean", "Gemm")],
    "vit-script": [op("LayerNormalization", "Gemm"), "n.op == 'Conv' and n.opset > 13"],
    "t5-encoder-script": [op("Pow", "Sub", "ReduceMean", "Softmax"), "n.opset > 14"],
    "shufflenet-script": [op("Split", "Gemm"), "any(t.rank > 4 for t in n.tensors)"],
    "lstm-tagger-script": [op("LSTM"), "n.ir_version > 7"],
}


def test_exports_take_few_calls(work, monkeypatch, record_property):
    monkeypatch.delenv("REGRAFT_CHECK_INVARIANTS")
    calls = {}
    for name, limits in SILENT.items():
        model = exports.load(name)
        names = {d.dim_param for x in model.graph.input for d in x.type.tensor_type.shape.dim}
        pins = [f"--dim={dim}={size}" for dim, size in [("batch", 1), ("seq", 7)] if dim in names]
        found, _ = assert_adapted(work, model, limits, again=pins)
        assert len(found["fixes"]) >= 2
        calls[name] = found["calls"]
    record_property("calls", calls)
    assert max(calls.values()) <= 150, calls
    assert statistics.median(calls.values()) < 60, calls
