"""`regraft verify`, and `rewrite --verify` with its bisection."""

import json

import numpy as np
import onnx
import pytest
from harness import ROOT, parse

RELU = "(float[N,3] x) => (float[N,3] y) { y = Relu(x) }"


def verify(work, first, second, *flags):
    run = work.run(
        "verify", work.save(first, "a.onnx"), work.save(second, "b.onnx"), "--json", *flags
    )
    found = json.loads(run.stdout)
    assert run.returncode == (0 if found["verdict"] == "agree" else 1), run.stderr
    return found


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


def test_a_masks_lowest_float_excuses_no_other_error(work):
    text = "(float[1] x) => (float[3] y) <float[2] c = {-3e38, %d}> { y = Concat<axis=0>(x, c) }"
    assert verify(work, text % 1, text % 2)["verdict"] == "differ"


def test_indices_stay_in_range_and_reach_the_whole_table(work):
    text = """(int64[200] ids) => (float[200] y) <float[9] t = {1,2,3,4,5,6,7,8,%d}> {
        i = Identity(ids)  y = Gather(t, i) }"""
    assert len(verify(work, text % 9, text % 9)["runs"]) == 4
    assert verify(work, text % 9, text % 0)["verdict"] == "differ"


def test_a_mask_holds_zeros_and_ones(work):
    text = "(int64[B,S] attention_mask) => (int64[B,S] y) { y = %s(attention_mask) }"
    assert verify(work, text % "Identity", text % "Sign")["verdict"] == "agree"
    ones = """(int64[B,S] attention_mask) => (int64[B,S] y) <int64 one = {1}> {
        y = Max(attention_mask, one) }"""
    assert verify(work, text % "Identity", ones)["verdict"] == "differ"


def test_sizes_grow_until_the_model_takes_them(work):
    text = "(float[N,1,H] x, float[1,1,40] w) => (float[N,1,?] y) { y = Conv(x, w) }"
    assert verify(work, text, text)["runs"][0] == "N=1, H=64"


def test_flags_choose_sizes_and_values(work):
    assert set(verify(work, RELU, RELU, "--dim", "N=7")["runs"]) == {"N=7"}
    assert set(verify(work, RELU, RELU, "--shape", "x=5,3")["runs"]) == {"N=5"}
    np.save(work.folder / "x.npy", np.ones((6, 3), np.float32))
    found = verify(work, RELU, RELU.replace("Relu", "Abs"), "--input", "x=x.npy")
    assert (found["verdict"], set(found["runs"])) == ("agree", {"N=6"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--dim", "M=1"), "no input has a dimension 'M'"),
        (("--shape", "x=2,4"), "does not fit input 'x'"),
        (("--input", "z=double.npy"), "no input 'z'"),
        (("--input", "x=double.npy"), "double.npy: error: it holds float64"),
        (("--input", "x=a.onnx"), "not a .npy file"),
        (("--input", "x=short.npy"), "does not fit its shape"),
        (("--atol", "-1"), "--atol takes"),
    ],
)
def test_bad_flags_are_errors(work, flags, message):
    np.save(work.folder / "double.npy", np.ones((1, 3)))
    (work.folder / "short.npy").write_bytes((work.folder / "double.npy").read_bytes()[:-1])
    run = work.run("verify", work.save(RELU, "a.onnx"), "a.onnx", *flags)
    assert run.returncode == 2
    assert message in run.stderr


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
        ("y = RandomUniformLike<seed=1.0>(x)", "is random"),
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
    assert not list(work.folder.glob("regraft-*"))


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


def test_bisection_names_the_first_wrong_firing_and_writes_only_its_example(work):
    model, rules = ROOT / "examples/t5-encoder.onnx", work.write("mine.yaml", PLANTED)
    flags = ["rewrite", model, "-o", "out.onnx", "--rules", rules, "--audit", "audit.json"]
    run = work.run(*flags, "--verify", "--json")
    assert run.returncode == 1
    culprit = json.loads(run.stdout)["verification"]["culprit"]
    assert (culprit["rule"], culprit["source"]) == ("mul-reciprocal", "mine.yaml:2")
    assert [node.split()[0] for node in culprit["nodes"]] == ["Div", "Mul"]
    assert {path.name for path in work.folder.iterdir()} == {"mine.yaml", culprit["example"]}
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
