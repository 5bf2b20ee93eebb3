"""`regraft.rewrite` does what the command does."""

import inspect
import json
import re

import ml_dtypes
import numpy as np
import onnx
import pytest
import regraft
from harness import ROOT, parse, run_model

T5 = ROOT / "examples/t5-encoder.onnx"
MODEL = """
    (float[N,2] x, float[2] w, float[2,2] fixed) => (float[N,2] y, float[2,2] z) {
      a = Neg(x)  b = Neg(a)  s = Mul(b, w)  y = Relu(s)  i = Identity(fixed)  z = Abs(i)
    }
"""
RELU_AS_MAX = "rules: [{id: relu-as-max, match: Relu(x), rewrite: 'Max(x, 0)'}]"
WRONG = "rules: [{id: wrong, match: Relu(x), rewrite: Abs(x)}]"


def ops(model):
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, ""),
        ({"target": "none"}, "--target none"),
        ({"target": "dla", "dims": {"N": np.int64(1)}}, "--target dla --dim N=1"),
        ({"rules": ["mine.yaml"]}, "--rules mine.yaml"),
        (
            {"enable": ".*", "disable": ["neg.*", "identity.*"]},
            "--enable .* --disable neg.*|identity.*",
        ),
        ({"fidelity": "exact"}, "--fidelity exact"),
        ({"shapes": {"x": (5, 2)}}, "--shape x=5,2"),
        ({"constants": {"w": [1, 2.5]}}, "--const w=[1,2.5]"),
        ({"constants": {"w": 3}}, "--const w=3"),
        ({"constants": {"w": np.array([1, 2.5], ">f8")}}, "--const w=[1,2.5]"),
        ({"constants": {"w": np.array([1, 2.5], ml_dtypes.bfloat16)}}, "--const w=[1,2.5]"),
        ({"constants": {"fixed": np.arange(4).reshape(2, 2).T}}, "--const fixed=[[0,2],[1,3]]"),
        ({"constants": {"w": np.float32(3)}}, "--const w=3"),
        ({"inputs": "s", "outputs": ["y"]}, "--inputs s --outputs y"),
        ({"dynamic": {"fixed": {0: "rows"}}}, "--dynamic fixed:0=rows"),
        ({"opset": 21, "ir_version": 11}, "--opset 21 --ir-version 11"),
        ({"retypes": {"w": "float16"}}, "--retype w=float16"),
        (
            {"precision": "float16", "keep_float32": "Relu"},
            "--precision float16 --keep-float32 Relu",
        ),
        ({"renames": {"x": "image"}}, "--rename x=image"),
        ({"provenance": True, "expect": {"prune": "<=9"}}, "--provenance --expect prune<=9"),
        ({"stop_after": 1}, "--stop-after 1"),
    ],
)
@pytest.mark.filterwarnings("ignore::regraft.RegraftWarning")
def test_a_keyword_does_what_its_flag_does(work, monkeypatch, keywords, flags):
    monkeypatch.chdir(work.folder)
    work.write("mine.yaml", RELU_AS_MAX)
    path = work.save(MODEL)
    run = work.run("rewrite", path, "-o", "out.onnx", "--audit", "audit.json", *flags.split())
    assert run.returncode == 0, run.stderr
    written, audit = ((work.folder / name).read_bytes() for name in ("out.onnx", "audit.json"))
    result = regraft.rewrite(path, "out.onnx", **keywords)
    assert result.to_bytes() == written == (work.folder / "out.onnx").read_bytes()
    # Options are recorded as they were given: as an array or a list, as two patterns or one.
    spelled = {"options": None} if keywords.keys() & {"constants", "disable"} else {}
    assert json.loads(result.audit.to_json()) | spelled == json.loads(audit) | spelled
    assert regraft.replay(result.audit, path) and regraft.replay("audit.json", path)
    assert result.audit.summary == json.loads(audit)["summary"]
    assert f"{result}\n" == run.stdout
    onnx.checker.check_model(result.model, full_check=True)


def test_every_flag_has_a_documented_keyword(work):
    renamed = {"set": "parameters", "dim": "dims", "shape": "shapes", "const": "constants"}
    renamed |= {"retype": "retypes", "rename": "renames", "input": "feeds"}
    renamed |= {"test-dim": "test_dims", "test-shape": "test_shapes"}
    renamed |= {"no-external-data": "external_data"}
    flags = set(re.findall(r"--([\w-]+)", work.run("rewrite", "--help").stdout))
    expected = {renamed.get(flag, flag).replace("-", "_") for flag in flags}
    keywords = inspect.signature(regraft.rewrite).parameters.keys()
    assert keywords - {"model", "inplace", "samples"} == expected - {"help", "json", "quiet"}
    assert [name for name in keywords if f" {name}: " not in regraft.rewrite.__doc__] == []


def test_a_note_names_a_keyword():
    model = parse("""(float[9] x) => (float[?] y)
        <int64 a = {0}, int64 b = {999999}, int64 c = {1}> {
        r = Range(a, b, c)  f = Cast<to=1>(r)  y = Concat<axis=0>(x, f) }""")
    (note,) = regraft.rewrite(model).notes
    assert "fold_all=True lifts the budget" in note


def test_every_public_name_has_a_docstring():
    assert [name for name in regraft.__all__ if not getattr(regraft, name).__doc__] == []


def test_a_path_bytes_and_a_proto_give_the_same_and_stay_as_they_are():
    proto, serialized = onnx.load(T5), T5.read_bytes()
    models = [T5, str(T5), serialized, bytearray(serialized), proto]
    results = [regraft.rewrite(model) for model in models]
    assert len({result.to_bytes() for result in results}) == 1
    assert results[0].nodes.after == len(results[0].model.graph.node) < results[0].nodes.before
    assert proto == onnx.load(T5)


def test_rules_may_be_text_beside_files(work):
    more = work.folder / work.write(
        "more.yaml", "rules: [{id: abs, match: Abs(x), rewrite: 'Max(x, -x)'}]"
    )
    result = regraft.rewrite(parse(MODEL), rules=[RELU_AS_MAX, more], verify=True)
    assert ops(result.model) == ["Mul", "Max", "Neg", "Max"]
    assert result.verification.verdict == "agree"
    sources = {firing["rule"]: firing["source"] for firing in result.audit.firings}
    assert sources["relu-as-max"] == "<rules 1>:1"


def test_parameters_are_python_values():
    rules = """
        parameters: {lower: {type: bool, default: false}}
        rules: [{id: r, match: Relu(x), where: lower, rewrite: 'Max(x, 0)'}]
    """
    assert "Relu" in ops(regraft.rewrite(parse(MODEL), rules=rules).model)
    assert "Max" in ops(
        regraft.rewrite(parse(MODEL), rules=rules, parameters={"lower": True}).model
    )


def test_parameters_are_lists_arrays_dictionaries_and_files(tmp_path):
    rules = """
        parameters: {l: {type: list, default: []}, m: {type: map, default: {}}}
        rules: [{id: r, match: Relu(x), where: 'l == [0.5] == m["é 1"]', rewrite: 'Max(x, 0)'}]
    """
    file = tmp_path / "m.json"
    file.write_text('{"é 1": [0.5]}', encoding="utf-8")
    half = np.array([0.5], np.float32)
    for parameters in {"l": [0.5], "m": {"é 1": half}}, {"l": half, "m": file}:
        assert "Max" in ops(regraft.rewrite(parse(MODEL), rules=rules, parameters=parameters).model)


def test_a_big_array_becomes_a_constant_bit_for_bit():
    weights = np.random.default_rng(0).normal(size=(700, 700)).astype(np.float32)
    model = parse("(float[1,700] x, float[700,700] w) => (float[1,700] y) { y = MatMul(x, w) }")
    result = regraft.rewrite(model, constants={"w": weights})
    assert (
        onnx.numpy_helper.to_array(result.model.graph.initializer[0]).tobytes() == weights.tobytes()
    )
    x = np.ones((1, 700), np.float32)
    # The runtime sums in another order if the weights are fed.
    model.graph.input.pop()
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    np.testing.assert_array_equal(run_model(result.model, {"x": x}), run_model(model, {"x": x}))


def test_a_wrong_rule_raises_with_the_commands_words_and_writes_nothing(work):
    with pytest.raises(regraft.VerificationError) as raised:
        regraft.rewrite(parse(MODEL), work.folder / "out.onnx", rules=WRONG, verify=True)
    culprit = raised.value.comparison.culprit
    assert culprit.rule == "wrong"
    assert ops(onnx.parser.parse_model(culprit.example)) == ["Relu"]
    assert not (work.folder / "out.onnx").exists()
    rules = work.write("wrong.yaml", WRONG)
    run = work.run("rewrite", work.save(MODEL), "--dry-run", "--rules", rules, "--verify")
    for line in str(raised.value).replace("<rules 1>", "wrong.yaml").splitlines():
        with_flags = line.replace("write_anyway=True", "--write-anyway")
        assert with_flags.replace('disable="wrong"', "--disable wrong") in run.stdout.splitlines()
    assert str(raised.value).endswith('disable="wrong"')


def test_feeds_and_tolerances_reach_the_comparison():
    positive = {"x": np.ones((1, 2), np.float32), "w": np.ones(2, np.float32)}
    assert regraft.rewrite(parse(MODEL), rules=WRONG, verify=True, feeds=positive).verification
    assert regraft.rewrite(parse(MODEL), rules=WRONG, verify=True, atol=1e9).verification
    with pytest.raises(regraft.Error, match="requires verify"):
        regraft.rewrite(parse(MODEL), atol=1)


def test_files_are_written_at_once_or_later(work, monkeypatch):
    monkeypatch.chdir(work.folder)
    result = regraft.rewrite(T5, "a.onnx", audit="a.json", report="a.html", timings=True)
    result.save("b.onnx")
    result.audit.save("b.json")
    result.audit.save_report("b.html")
    for suffix in ("onnx", "json", "html"):
        assert (work.folder / f"a.{suffix}").read_bytes() == (
            work.folder / f"b.{suffix}"
        ).read_bytes()
    assert result.bytes.after == (work.folder / "a.onnx").stat().st_size
    assert "simplify" in [stage.name for stage in result.timings.stages]
    regraft.rewrite(T5, "c.onnx", dry_run=True)
    assert not (work.folder / "c.onnx").exists()


def test_external_data_needs_the_models_path(work):
    path = work.folder / "model.onnx"
    onnx.save(onnx.load(T5), path, save_as_external_data=True, location="weights.bin")
    result = regraft.rewrite(path)
    onnx.checker.check_model(result.model, full_check=True)
    assert regraft.verify(T5, result.model)
    with pytest.raises(regraft.ModelError, match="give the model's path"):
        regraft.rewrite(onnx.load(path, load_external_data=False))
