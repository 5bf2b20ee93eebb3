"""Verifying and testing with rules that change a model's inputs and outputs."""

import json

import numpy as np
import pytest
from verifying import verify_rules

MODEL = """(float[N,3,H,W] image) => (float[N,3,H,W] logits) { t = Tanh(image)  logits = Exp(t) }"""
CAMERA = r"""{id: camera, match: 'x = input("image")', rewrite:
    'Transpose(Cast(new_input("frame", uint8, [x.shape[0], *x.shape[2:], 3]), to=float32),
               perm=[0, 3, 1, 2]) / 255'}"""
LABEL = """{id: label, match: y = output(0), rewrite: 'new_output("label", ArgMax(y, axis=1))'}"""
ENDS = f"{CAMERA}, {LABEL}"
RIGHT = "{id: right, fidelity: rounding, match: Tanh(x), rewrite: 2 * Sigmoid(2 * x) - 1}"


def test_a_right_run_is_verified_and_says_what_it_trusts(work):
    found = verify_rules(work, MODEL, f"{ENDS}, {RIGHT}")
    assert (found["verdict"], found["firings"], found["exercised"]) == ("agree", 3, 1)
    assert "the former outputs agree too: 'logits' within" in found["notes"][0]
    assert "'camera' and 'label' do at the model's ends is taken on trust" in found["notes"][-1]


def test_a_wrong_rule_is_found_though_the_labels_stay(work):
    found = verify_rules(work, MODEL, f"{ENDS}, {{id: wrong, match: Tanh(x), rewrite: Erf(x)}}")
    assert (found["verdict"], found["culprit"]["rule"]) == ("differ", "wrong")


def test_a_wrong_rule_is_found_before_the_ends_change(work):
    work.write("ends.yaml", f"rules: [{ENDS}]")
    work.write("wrong.yaml", "rules: [{id: wrong, match: Tanh(x), rewrite: Erf(x)}]")
    work.write("t.yaml", "stages: [{name: a, rules: wrong.yaml}, {name: b, rules: ends.yaml}]")
    run = work.run("rewrite", work.save(MODEL), "--dry-run", "--verify", "--target", "t.yaml")
    assert (run.returncode, "step 1, of 'wrong'" in run.stdout) == (1, True)


def test_errors_that_add_up_are_found_behind_a_label(work):
    steps = " ".join(f"v{i + 1} = Abs(v{i})" for i in range(4))
    model = f"(float[N,3] v0) => (float[N,3] v4) {{ {steps} }}"
    drift = "{id: drift, fidelity: rounding, match: Abs(x), rewrite: 'Max(x, -x) * 1.00007'}"
    found = verify_rules(work, model, f"{LABEL}, {drift}")
    assert (found["verdict"], found["culprit"]["rule"]) == ("differ", "drift")
    assert found["reason"].startswith("the former output 'v4' is")


def test_a_tie_that_a_lossy_rule_breaks_is_no_difference(work):
    coarse = """{id: coarse, fidelity: lossy, tolerance: 0.05, match: Tanh(x), once: true,
                 rewrite: Round(Tanh(x) * 32) / 32}"""
    found = verify_rules(work, MODEL, f"{ENDS}, {coarse}", "--fidelity", "lossy")
    assert (found["verdict"], found["outputs"][0]["agrees"]) == ("agree", False)


@pytest.mark.parametrize(
    ("given", "is_used"),
    [("frame=new.npy", True), ("new.npy", True), ("image=old.npy", False), ("old.npz", False)],
)
def test_given_inputs_are_used_where_they_fit(work, given, is_used):
    np.save(work.folder / "new.npy", np.full((1, 5, 7, 3), 9, np.uint8))
    np.save(work.folder / "old.npy", np.ones((1, 3, 5, 7), np.float32))
    np.savez(work.folder / "old.npz", image=np.ones((1, 3, 5, 7), np.float32))
    found = verify_rules(work, MODEL, f"{ENDS}, {RIGHT}", "--input", given, "--opset", "19")
    assert found["verdict"] == "agree"
    assert (set(found["runs"]) == {"N=1, H=5, W=7"}) == is_used
    assert any("does not fit the new inputs (frame)" in note for note in found["notes"]) != is_used


def test_an_array_for_no_input_is_an_error(work):
    np.save(work.folder / "new.npy", np.zeros((1, 5, 7, 3), np.uint8))
    flags = ["--rules", work.write("r.yaml", f"rules: [{ENDS}]"), "--input", "fame=new.npy"]
    run = work.run("rewrite", work.save(MODEL), "--dry-run", "--verify", *flags)
    assert (run.returncode, "did you mean 'frame'" in run.stderr) == (2, True)


def test_the_fuzzer_fires_rules_at_the_ends_and_does_not_compare_them(work):
    run = work.run("test", work.write("r.yaml", f"rules: [{ENDS}]"), "--fuzz", "30", "--json")
    assert [rule["status"] for rule in json.loads(run.stdout)] == ["passed", "passed"]


@pytest.mark.parametrize(
    ("rewrite", "failure"),
    [
        ("-y", None),
        ("Gather(y, Cast(y, to=int64) + 9)", "the model with the new ends does not run"),
    ],
)
def test_the_result_of_an_example_has_to_run(work, rewrite, failure):
    example = {"given": "(float[2] x) => (float[2] y) { y = Relu(x) }", "becomes": "output(0)"}
    rule = {"id": "r", "match": "y = output(0)", "rewrite": rewrite, "examples": [example]}
    run = work.run("test", work.write("r.yaml", json.dumps({"rules": [rule]})), "--strict")
    assert run.returncode == (failure is not None)
    assert (failure or "passed") in run.stdout


@pytest.mark.parametrize(("rewrite", "verdict"), [("Erf(x)", "differ"), ("-Tanh(-x)", "agree")])
def test_a_rule_that_changes_no_end_is_not_trusted(work, rewrite, verdict):
    first = f"{{id: first, match: x = input(0); Tanh(x), rewrite: {rewrite}, fidelity: rounding}}"
    found = verify_rules(work, MODEL, first)
    assert found["verdict"] == verdict and "trusted" not in found
    work.write("first.yaml", f"rules: [{first}]")
    assert work.run("test", "first.yaml", "--fuzz", "20").returncode == (verdict == "differ")


def test_the_audit_says_what_is_trusted(work):
    work.write("ends.yaml", f"rules: [{ENDS}]")
    audit = work.rewrite(MODEL, "--rules", "ends.yaml", "--verify").audit
    assert audit["verification"]["trusted"] == ["camera", "label"]
