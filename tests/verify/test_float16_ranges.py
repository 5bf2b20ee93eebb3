"""Ranges on samples decide what stays float32, and whether a float16 model is verified."""

import numpy as np
import onnx
import pytest
from harness import all_nodes, make_feeds, parse, run_model
from onnx.reference import ReferenceEvaluator

HALF = ("--target", "none", "--precision", "float16")
# Every constant fits float16, so only a run shows what becomes of `big`.
WEIGHTS = """<float[2,2] u = {900, 800, 700, 1000}, float[2,2] v = {0.001, 0.002, 0.003, 0.001},
  int64 n = {2}, bool yes = {1}>"""
LAYERS = """a = MatMul(x, u)  [grow] big = MatMul(a, u)  b = MatMul(big, v)  c = MatMul(b, v)
  RESULT = Softsign(c)"""
INNER = LAYERS.replace("RESULT", "r")
PLACES = {
    "main": LAYERS.replace("RESULT", "y"),
    "branch": f"""y = If(yes) <then_branch = t () => (float[2,2] r) {{ {INNER} }},
      else_branch = e () => (float[2,2] q) {{ q = Neg(x) }}>""",
    "loop": f"""y = Loop(n, yes, x) <body = l (int64 i, bool go, float[2,2] s)
      => (bool on, float[2,2] r) {{ on = Identity(go)  {INNER} }}>""",
    "scan": f"""y = Scan(x) <num_scan_inputs = 1, scan_output_axes = [0], body = s (float[2] row)
      => (float[2] r) {{ {INNER.replace("(x,", "(row,")} }}>""",
}


def model_of(body, opset=18):
    return parse(f"(float[2,2] x) => (float[2,2] y) {WEIGHTS} {{ {body} }}", opset)


def in_float16(body):
    """What a careless converter makes of a model."""
    half = parse(f"(float[2,2] x) => (float[2,2] y) {{ {body} }}".replace("float[", "float16["))
    graph = half.graph
    for tensor in model_of(body).graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        values = values.astype("float16") if values.dtype == "float32" else values
        graph.initializer.append(onnx.numpy_helper.from_array(values, tensor.name))
    for port, name in ((graph.input[0], "in"), (graph.output[0], "out")):
        port.name, port.type.tensor_type.elem_type = name, onnx.TensorProto.FLOAT
    graph.node.insert(0, onnx.helper.make_node("Cast", ["in"], ["x"], to=10))
    graph.node.append(onnx.helper.make_node("Cast", ["y"], ["out"], to=1))
    return half


def assert_right_in_true_float16(result, feeds=None):
    onnx.checker.check_model(result.model, full_check=True)
    feeds = feeds or make_feeds(result.original)
    (want,) = run_model(result.original, feeds)
    (got,) = ReferenceEvaluator(result.model).run(None, feeds)
    np.testing.assert_allclose(got, want, atol=0.02 * np.abs(want).max(), rtol=0)


def half_weights(result):
    return {t.name for t in result.model.graph.initializer if t.data_type == 10}


@pytest.mark.parametrize(
    ("place", "opset"), [*((place, 18) for place in PLACES), ("main", 8), ("loop", 13)]
)
def test_what_overflows_stays_float32_unasked(work, place, opset):
    result = work.rewrite(model_of(PLACES[place], opset), *HALF)
    assert "Converted to float16: 0" not in result.stdout
    (grow,) = [node for node in all_nodes(result.model) if node.name == "grow"]
    assert result.constant(grow.input[1]).dtype == np.float32
    assert_right_in_true_float16(result)


def test_what_vanishes_stays_float32(work):
    body = (
        "a = MatMul(x, v)  b = MatMul(a, v)  c = MatMul(b, v)  d = MatMul(c, u)  y = MatMul(d, u)"
    )
    assert_right_in_true_float16(work.rewrite(model_of(body), *HALF))


@pytest.mark.parametrize("flags", ["", "--verify", "--rename x=image --retype x=float64"])
def test_the_users_samples_are_measured(work, flags):
    model = model_of("a = MatMul(x, u)  y = MatMul(a, v)")
    assert half_weights(work.rewrite(model, *HALF)) == {"u", "v"}
    np.save(work.folder / "x.npy", np.full((2, 2), 255, "float32"))
    assert half_weights(work.rewrite(model, *HALF, "--input", "x=x.npy", *flags.split())) == set()


@pytest.mark.parametrize("token", [1, 102, 29_999])
def test_special_tokens_are_tried(work, token):
    model = parse(f"""(int64[1,N] ids) => (float[1,N,2] y) {WEIGHTS} {{
      e = Gather(table, ids)  a = MatMul(e, u)  y = MatMul(a, v) }}""")
    table = np.full((30_000, 2), 0.5, "float32")
    table[token] = 100
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    assert_right_in_true_float16(work.rewrite(model, *HALF), {"ids": np.array([[7, token]])})


def test_a_norm_of_large_values_stays_float32(work):
    model = parse("""(float[2,3] x) => (float[2,3] y)
      <float[3] k = {400, 500, 600}, float[3] g = {1, 2, 3}>
      { a = Mul(x, k)  y = LayerNormalization(a, g) }""")
    assert_right_in_true_float16(work.rewrite(model, *HALF))


def test_a_model_that_cannot_be_run_is_converted_with_a_warning(work):
    text = "(float[2] x) => (float[2] y) { a = Tanh(x)  y = acme.Op(a) }"
    result = work.rewrite(parse(text, imports={"acme": 1}), *HALF)
    assert "judged by the graph alone" in result.stderr and result.counts["Cast"] == 2


def verify_half(work, body, original=None):
    model = model_of(body)
    half = in_float16(body)
    model.graph.node.insert(0, onnx.helper.make_node("Identity", ["in"], ["x"]))
    model.graph.node.append(onnx.helper.make_node("Identity", ["y"], ["out"]))
    model.graph.input[0].name, model.graph.output[0].name = "in", "out"
    files = work.save(half if original == "same" else model), work.save(half, "half.onnx")
    return work.run("verify", *files, "--atol", "0.05")


@pytest.mark.parametrize("place", PLACES)
def test_verifying_names_what_overflows(work, place):
    run = verify_half(work, PLACES[place])
    assert run.returncode == 1, run.stderr
    assert "in true float16" in run.stdout and "'grow' overflows at" in run.stdout


def test_verifying_names_what_vanishes(work):
    body = """a = MatMul(x, v)  b = MatMul(a, v)  [shrink] c = MatMul(b, v)
      d = MatMul(c, u)  y = MatMul(d, u)"""
    run = verify_half(work, body)
    assert run.returncode == 1 and "'shrink' vanishes at" in run.stdout


@pytest.mark.parametrize(
    ("body", "original", "note"),
    [
        ("a = MatMul(x, u)  b = MatMul(a, u)  y = Tanh(b)", None, "the outputs stay right"),
        (PLACES["main"], "same", "as with the original"),
    ],
)
def test_an_overflow_that_is_harmless_or_not_new_is_noted(work, body, original, note):
    run = verify_half(work, body, original)
    assert run.returncode == 0 and note in run.stdout
