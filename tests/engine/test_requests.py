"""The changes that flags ask for combine, work on external data, and are verified."""

import json

import numpy as np
import onnx
import pytest
from harness import ROOT, parse, run_model
from jsonschema import validate
from surgery import operate, ports, stage

MODEL = """(float[1,N] raw, float gain) => (float[1,32] y) {
  scaled = Mul(raw, gain)  x = Relu(scaled)
  h = MatMul(x, first)  t = Tanh(h)  y = MatMul(t, second)
}"""


def weighted():
    model, random = parse(MODEL, opset=17), np.random.default_rng(0)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(random.normal(0, 0.2, (32, 32)).astype("float32"), name)
        for name in ("first", "second")
    )
    return model


def test_all_combine_in_one_order_and_go_by_the_old_names(work):
    flags = """--ir-version 9 --rename scaled=in --rename t=out --precision float16 --opset 18
      --retype scaled=float16 --dynamic scaled:0=batch --outputs t --inputs scaled
      --const gain=2 --dim N=32 --report report.html"""
    result = operate(work, weighted(), *flags.split())
    assert list(dict.fromkeys(result.fired)) == [
        *("pin-shapes", "replace-tensors", "cut-model", "free-dimensions", "convert-opset"),
        *("retype-interface", "rename-interface", "set-ir-version", "convert-precision"),
    ]
    validate(result.audit, json.loads((ROOT / "schemas/audit.json").read_text()))
    assert ports(result.model) == "in: float16[batch,32] -> out: float[batch,32]"
    x = np.linspace(-1, 1, 96).reshape(3, 32).astype("float16")
    weight = onnx.numpy_helper.to_array(result.original.graph.initializer[0])
    wanted = np.tanh(np.maximum(x, 0) @ weight)
    np.testing.assert_allclose(run_model(result.model, {"in": x})[0], wanted, atol=0.01)


@pytest.mark.parametrize(
    ("request_", "kept_bytes"),
    [
        ("{cut-model: {outputs: t}}", 4096),
        ("{rename-interface: {raw: in}}", 8192),
        ("{free-dimensions: {axes: {raw: {0: batch}}}}", 8192),
        ("{retype-interface: {raw: float64}}", 8192),
        ("{convert-precision: {precision: float16}}", 4096 + 2048),  # The second is aligned.
        ("{set-ir-version: {ir_version: 8}}", 8192),
        ("{replace-region: {inputs: x, outputs: t, op: acme.Layer}}", 4096),
    ],
)
def test_external_data_stays_external(work, request_, kept_bytes):
    flags = ["--dim", "N=32", "--target", stage(work, request_)]
    embedded = work.rewrite(weighted(), *flags).model
    onnx.save(weighted(), work.folder / "big.onnx", save_as_external_data=True, location="big.bin")
    run = work.run("rewrite", "big.onnx", "-o", "cut.onnx", "--verify", *flags)
    assert run.returncode == 0, run.stdout + run.stderr
    assert (work.folder / "cut.onnx.data").stat().st_size == kept_bytes
    onnx.checker.check_model(work.folder / "cut.onnx", full_check=True)
    found = onnx.load(work.folder / "cut.onnx").graph
    assert found.node == embedded.graph.node
    assert [t.raw_data for t in found.initializer] == [
        t.raw_data for t in embedded.graph.initializer
    ]


@pytest.mark.parametrize(
    "request_",
    [
        "{cut-model: {inputs: x, outputs: t}}",
        "{rename-interface: {raw: y, y: raw}}",
        "{free-dimensions: {axes: {raw: {0: batch}}}}",
        "{retype-interface: {raw: int8, y: float16}}",
        "{convert-precision: {precision: float16}}",
        "{replace-region: {inputs: x, outputs: h, op: acme.Before}}",
        "{replace-region: {inputs: t, outputs: y, op: acme.After}}",
    ],
)
def test_a_wrong_rule_is_found_behind_each_change(work, request_):
    work.write("wrong.yaml", "rules: [{id: wrong, match: Tanh(x), rewrite: Sigmoid(x)}]")
    stages = f"[{{name: a, passes: [{request_}]}}, {{name: b, rules: wrong.yaml}}]"
    flags = ["--dim", "N=32", "--target", work.write("target.yaml", f"stages: {stages}")]
    run = work.run("rewrite", work.save(weighted()), "--dry-run", "--verify", "--json", *flags)
    assert run.returncode == 1, run.stderr
    assert json.loads(run.stdout)["verification"]["culprit"]["rule"] == "wrong"


def test_a_rule_that_is_wrong_only_on_a_batch_is_found(work):
    rules = work.write(
        "r.yaml",
        "rules: [{id: wrong, match: Relu(x), rewrite: 'x * 0 + ReduceMax(Max(x, 0), axes=[0])'}]",
    )
    model = work.save("(float[1,8] x) => (float[1,8] y) { y = Relu(x) }")
    flags = ["rewrite", model, "--dry-run", "--verify", "--target", "none", "--rules", rules]
    assert work.run(*flags).returncode == 0
    assert "--disable wrong" in work.run(*flags, "--dynamic", "x:0=batch").stdout


def test_a_wrong_rule_is_found_before_a_cut(work):
    work.write("wrong.yaml", "rules: [{id: wrong, match: Tanh(x), rewrite: Sigmoid(x)}]")
    stages = "[{name: a, rules: wrong.yaml}, {name: b, passes: [{cut-model: {outputs: t}}]}]"
    flags = ["--dim", "N=32", "--target", work.write("target.yaml", f"stages: {stages}")]
    run = work.run("rewrite", work.save(weighted()), "--dry-run", "--verify", *flags)
    assert run.returncode == 1 and "--disable wrong" in run.stdout


def test_given_values_go_by_the_old_name_and_type(work):
    np.save(work.folder / "raw.npy", np.ones((1, 32), "float32"))
    flags = ["--rename", "raw=in", "--retype", "raw=uint8", "--input", "raw=raw.npy"]
    assert "N=32" in operate(work, weighted(), *flags).stdout
