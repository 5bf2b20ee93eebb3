"""`regraft verify`: interfaces, tolerances and files. And the culprit of `rewrite --verify`."""

import json

import numpy as np
import onnx
import pytest
from harness import ROOT, parse
from verifying import RELU, verify


def shifted(amount, dtype="float"):
    return f"({dtype}[4] x) => ({dtype}[4] y) <{dtype} c = {{{amount}}}> {{ y = Add(x, c) }}"


def test_open_dimensions_are_tried_at_several_sizes_with_1(work):
    found = verify(work, RELU, RELU)
    assert found["verdict"] == "agree"
    assert {"N=1", "N=2", "N=3"} <= set(found["runs"])


def test_a_model_that_is_wrong_only_at_size_1_is_caught(work):
    first = "(float[N,1] x) => (float[N] y) <int64[1] a = {1}> { y = Squeeze(x, a) }"
    found = verify(work, first, "(float[N,1] x) => (float[N] y) { y = Squeeze(x) }")
    assert found["reason"] == "output 'y' is float32[] instead of float32[1], with N=1"


@pytest.mark.parametrize(
    ("amount", "dtype", "flags", "verdict"),
    [
        (1e-5, "float", (), "agree"),
        (1e-2, "float", (), "differ"),
        (1e-5, "double", (), "differ"),
        (1e-5, "float", ("--fidelity", "exact"), "differ"),
        (1e-2, "float", ("--atol", "0.02"), "agree"),
        (1e-5, "float", ("--atol", "1e-7"), "differ"),
        (1e-2, "float", ("--rtol", "10"), "agree"),
        (1, "int64", ("--atol", "5"), "differ"),
    ],
)
def test_the_tolerance_follows_type_fidelity_and_flags(work, amount, dtype, flags, verdict):
    found = verify(work, shifted(0, dtype), shifted(amount, dtype), *flags)
    assert found["verdict"] == verdict
    assert found["outputs"][0]["largest_error"] == pytest.approx(amount, rel=0.05)


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("nan", "nan", "agree"),
        ("nan", "0", "differ"),
        ("inf", "inf", "agree"),
        ("inf", "3e38", "differ"),
        ("inf", "-inf", "differ"),
    ],
)
def test_nan_and_infinity_must_be_the_same(work, first, second, verdict):
    text = "(float[1] x) => (float[2] y) <float[1] c = {%s}> { y = Concat<axis=0>(x, c) }"
    assert verify(work, text % first, text % second, "--atol", "1e30")["verdict"] == verdict


@pytest.mark.parametrize("mask", ["-3e38, -3e38", "-1e9, -2e9", "-1e4, -1e9", "1e4, 1e4"])
def test_a_masked_logit_excuses_no_other_error(work, mask):
    text = "(float[1] x) => (float[4] y) <float[3] c = {%s, %s}> { y = Concat<axis=0>(x, c) }"
    assert verify(work, text % (mask, 1), text % (mask, 1.01))["verdict"] == "differ"


def test_boxes_excuse_no_error_in_scores(work):
    text = """(float[2,4] x) => (float[2,8] y) <float big = {640}, float small = {%s}> {
      p = Sigmoid(x)  boxes = Mul(p, big)  scores = Mul(p, small)
      y = Concat<axis=-1>(boxes, scores) }"""
    assert verify(work, text % 0.02, text % 0.0200001)["verdict"] == "agree"
    assert verify(work, text % 0.02, text % 0)["verdict"] == "differ"


def test_the_signal_to_noise_ratio_is_reported(work):
    text = "(float[8] x) => (float[8] y) <float c = {%s}> { y = Mul(x, c) }"
    (output,) = verify(work, text % 1, text % 1.001)["outputs"]
    assert output["snr"] == pytest.approx(60, abs=0.1)
    assert verify(work, text % 1, text % 1)["outputs"][0]["snr"] == "inf"


def test_the_second_model_is_opened_by_its_path(work):
    model = parse("(float[2,6] x) => (float[3,4] y) { y = Reshape(x, shape) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([3, 4]), "shape"))
    work.save(model, "a.onnx")
    onnx.save(model, work.folder / "b.onnx", save_as_external_data=True, size_threshold=0)
    assert work.run("verify", "a.onnx", "b.onnx").returncode == 1
    assert work.run("verify", "b.onnx", "a.onnx").returncode == 0


def test_indices_stay_in_range_and_reach_the_whole_table(work):
    text = """(int64[200] ids) => (float[200] y) <float[9] t = {1,2,3,4,5,6,7,8,%d}> {
        i = Identity(ids)  y = Gather(t, i) }"""
    assert verify(work, text % 9, text % 9)["verdict"] == "agree"
    assert verify(work, text % 9, text % 0)["verdict"] == "differ"


def test_a_mask_holds_zeros_and_ones(work):
    text = "(int64[B,S] attention_mask) => (int64[B,S] y) { y = %s(attention_mask) }"
    assert verify(work, text % "Identity", text % "Sign")["verdict"] == "agree"
    ones = """(int64[B,S] attention_mask) => (int64[B,S] y) <int64 one = {1}> {
        y = Max(attention_mask, one) }"""
    assert verify(work, text % "Identity", ones)["verdict"] == "differ"


def test_sizes_grow_until_the_model_takes_them(work):
    text = "(float[N,1,H] x, float[1,1,40] w) => (float[N,1,?] y) { y = Conv(x, w) }"
    assert verify(work, text, text)["runs"][0] == "N=1, H=40"


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (RELU.replace("y", "z"), "the outputs are (z) instead of (y)"),
        (RELU.replace("N", "2"), "input 'x' is float32[2, 3] instead of float32[N, 3]"),
        (RELU.replace("Relu", "Not"), "ONNX's checker refuses the new model"),
    ],
)
def test_the_interface_and_the_checker_come_first(work, second, reason):
    assert verify(work, RELU, second)["reason"].startswith(reason)


def test_a_pinned_model_agrees_at_its_size(work):
    assert verify(work, RELU, RELU.replace("N", "2"), "--dim", "N=2")["verdict"] == "agree"


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ("y = com.acme.Foo(x)", "Foo"),
        ("a = Sub(x, x)  y = Div(a, a)", "nothing but NaN"),
    ],
)
def test_what_cannot_be_run_is_never_a_pass(work, nodes, reason):
    model = parse(f"(float[2] x) => (float[2] y) {{ {nodes} }}", imports={"com.acme": 1})
    found = verify(work, model, model)
    assert found["verdict"] == "not verified"
    assert reason in found["reason"]
    assert work.run("rewrite", "a.onnx", "-o", "out.onnx", "--verify").returncode == 1
    assert not (work.folder / "out.onnx").exists()


def test_a_big_model_with_external_data_is_verified(work, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(work.folder))
    model = parse("(float[1,4200] x) => (float[1,4200] y) { t = Transpose(w)  y = MatMul(x, t) }")
    weights = np.random.default_rng(0).random((4200, 4200), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, work.folder / "in.onnx", save_as_external_data=True, location="in.data")
    run = work.run("rewrite", "in.onnx", "-o", "out.onnx", "--verify")
    assert "Verified" in run.stdout, run.stderr
    assert work.run("verify", "in.onnx", "out.onnx").returncode == 0
    assert not list(work.folder.glob(".regraft-*"))


@pytest.mark.parametrize(
    "flags", [(), ("--opset", "23"), ("--dim", "batch=1"), ("--stop-after", "50")]
)
def test_the_example_model_verifies_unaided(work, flags):
    model = ROOT / "examples/t5-encoder.onnx"
    run = work.run("rewrite", model, "-o", "out.onnx", "--verify", "--json", *flags)
    assert json.loads(run.stdout)["verification"]["verdict"] == "agree"
    assert (work.folder / "out.onnx").exists()


def test_a_requested_constant_is_no_difference(work):
    model = "(float[2] x) => (float[2] y) { a = Abs(x)  y = Add(a, x) }"
    run = work.run("rewrite", work.save(model), "--dry-run", "--const", "a=0", "--verify")
    assert run.returncode == 0, run.stdout


# With a built-in rule's id, it fires in the middle of the run.
PLANTED = """
    rules:
      - id: mul-reciprocal
        fidelity: rounding
        match: a * (1 / b)
        rewrite: a * b
"""


def test_the_first_wrong_firing_is_named_with_an_example(work):
    model, rules = ROOT / "examples/t5-encoder.onnx", work.write("mine.yaml", PLANTED)
    flags = ["rewrite", model, "-o", "out.onnx", "--rules", rules, "--audit", "audit.json"]
    run = work.run(*flags, "--verify", "--json")
    assert run.returncode == 1
    culprit = json.loads(run.stdout)["verification"]["culprit"]
    assert (culprit["rule"], culprit["source"]) == ("mul-reciprocal", "mine.yaml:2")
    assert [node.split()[0] for node in culprit["nodes"]] == ["Div", "Mul"]
    assert {path.name for path in work.folder.iterdir()} == {
        "mine.yaml",
        "audit.json",
        culprit["example"],
    }
    edited = (work.folder / culprit["example"]).read_text() + "# Mine.\n"
    work.write(culprit["example"], edited)
    assert work.run(*flags, "--verify").stdout.endswith("  --disable mul-reciprocal\n")
    assert (work.folder / culprit["example"]).read_text() == edited
    assert work.run(*flags, "--verify", "--disable", "mul-reciprocal").returncode == 0

    assert work.run(*flags).returncode == 0
    firings = json.loads((work.folder / "audit.json").read_text())["firings"]
    assert culprit["step"] == next(f["step"] for f in firings if f["rule"] == "mul-reciprocal")

    given = (work.folder / culprit["example"]).read_text()
    assert len(given) < 500
    example = f"        examples: [{json.dumps({'given': given, 'becomes': '_ * _'})}]\n"
    run = work.run("test", work.write("mine.yaml", PLANTED + example))
    assert run.returncode == 1
    assert "instead of" in run.stdout
