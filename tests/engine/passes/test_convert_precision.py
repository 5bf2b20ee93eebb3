"""--precision float16 converts weights and arithmetic."""

import numpy as np
import onnx
import pytest
from harness import ROOT, all_nodes, make_feeds, parse, run_model
from onnx.reference import ReferenceEvaluator
from surgery import BRANCHES, operate, refusal, stage

LAYERS = """(float[N,2] x) => (float[N,2] y)
  <float[2,2] u = {1, 2, 3, 4}, float[2,2] v = {4, 3, 2, 1}> {
  [first] a = MatMul(x, u)  [act] b = Tanh(a)  [second] y = MatMul(b, v)
}"""


def halve(work, model, *flags, **options):
    result = operate(work, model, "--precision", "float16", *flags, **options)
    result.assert_valid()
    casts = [node for node in all_nodes(result.model) if node.op_type == "Cast"]
    assert not {node.output[0] for node in casts} & {node.input[0] for node in casts}
    return result


def halved_ops(result):
    graph = onnx.shape_inference.infer_shapes(result.model).graph
    halves = {v.name for v in graph.value_info if v.type.tensor_type.elem_type == 10}
    return [n.op_type for n in graph.node if n.output[0] in halves and n.op_type != "Cast"]


def assert_close(result, **given):
    """ONNX Runtime computes most float16 ops in float32, which would hide an overflow."""
    feeds = make_feeds(result.original, given=given)
    found = ReferenceEvaluator(result.model).run(None, feeds)
    for want, got in zip(run_model(result.original, feeds), found, strict=True):
        assert np.isfinite(got).all()
        np.testing.assert_allclose(got, want, atol=0.02 * np.abs(want).max(), rtol=0, strict=True)


def test_weights_and_arithmetic_are_converted_and_the_interface_is_not(work):
    result = halve(work, LAYERS)
    assert result.ops == ["Cast", "MatMul", "Tanh", "MatMul", "Cast"]
    assert {t.name: t.data_type for t in result.model.graph.initializer} == {"u": 10, "v": 10}
    assert {firing["fidelity"] for firing in result.audit["firings"]} == {"lossy"}
    assert "Converted to float16: 3 nodes." in result.stdout
    assert_close(result)


@pytest.mark.parametrize(
    ("pattern", "ops"), [("Tanh", "MatMul MatMul"), ("sec.*", "MatMul Tanh"), ("MatMul", "Tanh")]
)
def test_nodes_are_kept_by_op_or_name(work, pattern, ops):
    result = halve(work, LAYERS, "--keep-float32", pattern)
    assert halved_ops(result) == ops.split()
    assert_close(result)
    target = stage(
        work, f"{{convert-precision: {{precision: float16, keep_float32: '{pattern}'}}}}"
    )
    assert operate(work, LAYERS, target=target).model == result.model


@pytest.mark.parametrize("lowest", ["-3.4028235e38", "-1e9", "-65504", "-10000"])
def test_a_mask_makes_no_infinity_even_on_a_row_of_padding(work, lowest):
    model = f"""(float[2,2] x, float[2,2] mask) => (float[2,2] y)
      <float one = {{1}}, float low = {{{lowest}}}, float[2,2] w = {{1, 2, 3, 4}}> {{
      s = MatMul(x, w)  off = Sub(one, mask)  bias = Mul(off, low)  t = Add(s, bias)
      p = Softmax(t)  y = MatMul(p, w) }}"""
    result = halve(work, model)
    assert halved_ops(result).count("MatMul") == 2
    assert_close(result, x=[[0.1, 0.2], [0.3, -0.1]], mask=[[1, 0], [0, 0]])


@pytest.mark.parametrize("size", [1000, 1e-4])
@pytest.mark.parametrize("square", ["Pow(x, two)", "Mul(x, x)"])
def test_a_written_out_norm_neither_overflows_nor_underflows(work, square, size):
    model = f"""(float[1,2] x) => (float[1,2] y) <float two = {{2}}, float eps = {{1e-12}}> {{
      s = {square}  m = ReduceMean(s)  e = Add(m, eps)  r = Sqrt(e)
      n = Div(x, r)  y = Mul(n, two) }}"""
    result = halve(work, model)
    assert halved_ops(result) == ["Mul"]
    assert_close(result, x=[[size, -2 * size]])


TIME = {"x": [[981.3, 700.7]]}
SATURATED = {"x": [[-12, 12]]}
NEEDING_DIGITS = {
    "sin": ("a = Mul(x, f)  y = Sin(a)", TIME),
    "tan-behind-moves": ("a = Mul(x, f)  b = Concat<axis=0>(a, a)  c = Neg(b)  y = Tan(c)", TIME),
    "cos-of-a-product": ("a = Mul(x, f)  b = MatMul(a, w)  y = Cos(b)", TIME),
    "floor": ("a = Mul(x, f)  b = Floor(a)  y = Sub(a, b)", TIME),
    "sin-of-a-branch": (
        """t = Constant<value=bool {1}>()
        a = If<then_branch = g () => (float[1,2] p) { p = Mul(x, f) },
               else_branch = h () => (float[1,2] q) { q = Neg(x) }>(t)  y = Sin(a)""",
        TIME,
    ),
    "atanh": ("n = Neg(nearly)  a = Clip(x, n, nearly)  y = Atanh(a)", SATURATED),
    "log": ("a = Min(x, nearly)  b = Sub(one, a)  c = Abs(b)  y = Log(c)", SATURATED),
    "odds": ("p = Sigmoid(x)  q = Sub(one, p)  y = Div(p, q)", SATURATED),
    "tiny-divisor": ("a = Sub(x, f)  y = Div(a, tiny)", {"x": [[0.5, 0.8912509]]}),
    "tiny-factor": ("a = Mul(x, tiny)  y = Mul(a, huge)", {"x": [[0.5, 3]]}),
    "tiny-variance": (
        "y = BatchNormalization<epsilon=1e-12>(x, f, f, f, tiny)",
        {"x": [[0.5, 0.8913]]},
    ),
}


@pytest.mark.parametrize(("body", "given"), NEEDING_DIGITS.values(), ids=NEEDING_DIGITS)
def test_what_needs_its_digits_keeps_them(work, body, given):
    model = f"""(float[1,2] x) => (float[?,2] y)
      <float[2] f = {{0.9440609, 0.8912509}}, float[2,2] w = {{1, 0.3, 0.7, 1}}, float one = {{1}},
       float nearly = {{0.9999999}}, float[2] tiny = {{1.5, 1e-8}}, float[2] huge = {{1, 1e8}}>
      {{ {body} }}"""
    assert_close(halve(work, model), **given)


def test_trained_layers_before_the_one_that_feeds_a_sine_are_converted(work):
    model = parse("""(float[1,8] x) => (float[1,8] y) {
      a = MatMul(x, u)  b = MatMul(a, v)  y = Sin(b) }""")
    weights = np.random.default_rng(0).normal(0, 0.3, (2, 8, 8)).astype(np.float32)
    weights[:, 0, 0] = 1e-9
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights, "uv"))
    result = halve(work, model)
    assert [result.constant(name).dtype for name in "uv"] == [np.float16, np.float32]
    assert_close(result)


def test_what_has_no_float16_form_stays(work):
    model = """(float[1,1,2,2] x) => (float[1,1,4,4] y) <float[4] scales = {1, 1, 2, 2}> {
      a = Tanh(x)  b = Celu(a)  c = Tanh(b)  y = Resize(c, , scales) }"""
    result = halve(work, model)
    assert halved_ops(result) == ["Tanh", "Tanh", "Resize"]
    assert result.constant("scales").dtype == np.float32


@pytest.mark.parametrize(
    "body",
    [
        'y = ScatterElements<reduction="add">(x, at, x)',
        "y = MeanVarianceNormalization<axes=[0]>(x)",
    ],
)
def test_what_the_runtime_cannot_do_in_float16_stays(work, body):
    assert (
        halve(work, f"(float[3] x) => (float[3] y) <int64[3] at = {{0, 0, 1}}> {{ {body} }}").fired
        == []
    )


@pytest.mark.parametrize("condition", [True, False])
def test_subgraphs_are_converted(work, condition):
    result = halve(work, BRANCHES)
    assert "Converted to float16: 3 nodes." in result.stdout
    assert_close(result, c=condition)


def test_retyping_takes_the_casts_off_the_interface(work):
    flags = ["--precision", "float16", "--retype", "x=float16", "--retype", "y=float16"]
    assert operate(work, LAYERS, *flags).ops == ["MatMul", "Tanh", "MatMul"]


def test_a_real_models_weights_about_halve(work):
    result = halve(work, onnx.load(ROOT / "examples/t5-encoder.onnx"), target="default")

    def size(model):
        return sum(onnx.numpy_helper.to_array(t).nbytes for t in model.graph.initializer)

    assert size(result.model) < 0.55 * size(result.original)
    assert_close(result, attention_mask=[[1, 1, 1], [1, 1, 0], [0, 0, 0]])


def test_verifying_names_a_node_to_keep(work):
    model = """(float[4] x) => (float[4] y) <float up = {1000.25}, float down = {1000}> {
      [grow] a = Add(x, up)  y = Sub(a, down) }"""
    flags = ["--dry-run", "--target", "none", "--precision", "float16", "--verify"]
    run = work.run("rewrite", work.save(parse(model)), *flags)
    assert run.returncode == 1 and "--keep-float32 grow" in run.stdout
    assert work.run("rewrite", "in.onnx", *flags, "--keep-float32", "grow|y").returncode == 0


def test_bad_requests_are_reported(work):
    error = refusal(work, LAYERS, "--precision", "int8", "--keep-float32", "(")
    assert "must be float16" in error and "not a regular expression" in error
    assert "--precision" in refusal(work, LAYERS, "--keep-float32", "Tanh")
    assert "did you mean 'Tanh'?" in halve(work, LAYERS, "--keep-float32", "tanh").stderr


FOLDABLE = """(float[1,1,2,2] x) => (float[1,1,2,2] y)
  <float[1,1,1,1] w = {0.3}, float[1] k = {1.7}> {
  [conv] c = Conv(x, w)  [norm] n = BatchNormalization(c, k, k, k, k)  y = Tanh(n) }"""


def test_one_run_folds_and_then_converts(work):
    result = halve(work, FOLDABLE, target="default")
    assert result.ops == ["Cast", "Conv", "Tanh", "Cast"]
    assert {v.type.tensor_type.elem_type for v in result.model.graph.value_info} == {10}
    assert_close(result)


@pytest.mark.parametrize("pattern", ["conv", "norm", "BatchNormalization"])
def test_a_kept_node_stays_float32_when_it_is_fused(work, pattern):
    result = halve(work, FOLDABLE, "--keep-float32", pattern, target="default")
    assert halved_ops(result) == ["Tanh"] and not result.stderr


@pytest.mark.parametrize("is_target", [True, False])
def test_rules_that_name_float16_come_after_the_conversion(work, is_target):
    rule = "{id: mine, match: Tanh(x), where: x.dtype == float16, rewrite: 2 * Sigmoid(2 * x) - 1}"
    rules = work.write("mine.yaml", f"rules: [{rule}]")
    target = work.write("t.yaml", "{extends: default, stages: [{name: s, rules: mine.yaml}]}")
    flags = ["--target", target] if is_target else ["--rules", rules]
    result = work.rewrite(FOLDABLE, "--precision", "float16", *flags)
    assert "mine" in result.fired and "BatchNormalization" not in result.ops
