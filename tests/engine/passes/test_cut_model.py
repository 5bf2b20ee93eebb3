"""--inputs and --outputs make named tensors the interface."""

import numpy as np
import onnx
import pytest
from harness import ROOT, make_feeds, parse, run_model
from surgery import BRANCHES, assert_makes_the_originals_tensors, operate, ports, refusal, stage

CHAIN = """(float[N,2] x, float[N,3] bias) => (float[N,3] y, float[N,2] side)
  <float[2,3] w = {1, 2, 3, 4, 5, 6}, float two = {2}> {
  [act] hidden = Relu(x)
  product = MatMul(hidden, w)
  [shift] sum = Add(product, bias)
  y = Mul(sum, two)
  side = Neg(hidden)
}"""


@pytest.mark.parametrize(
    ("flags", "interface", "ops", "weights"),
    [
        ("--outputs product", "x: float[N,2] -> product: float[N,3]", "Relu MatMul", "w"),
        ("--outputs side", "x: float[N,2] -> side: float[N,2]", "Relu Neg", ""),
        ("--inputs sum --outputs y", "sum: float[N,3] -> y: float[N,3]", "Mul", "two"),
        (
            "--inputs bias,hidden",
            "bias: float[N,3], hidden: float[N,2] -> y: float[N,3], side: float[N,2]",
            "MatMul Add Mul Neg",
            "w two",
        ),
        (
            "--outputs side,hidden --outputs y",
            "x: float[N,2], bias: float[N,3] -> "
            "side: float[N,2], hidden: float[N,2], y: float[N,3]",
            "Relu MatMul Add Mul Neg",
            "w two",
        ),
    ],
)
def test_the_named_tensors_become_the_interface(work, flags, interface, ops, weights):
    result = operate(work, CHAIN, *flags.split())
    assert ports(result.model) == interface
    assert (result.fired, result.ops) == (["cut-model"], ops.split())
    assert [tensor.name for tensor in result.model.graph.initializer] == weights.split()
    assert "are now" in result.stdout
    assert_makes_the_originals_tensors(result)


@pytest.mark.parametrize("ir_version", [3, 10])
def test_a_weight_can_become_an_input(work, ir_version):
    model = parse(CHAIN, opset=8, ir_version=ir_version)
    if ir_version == 3:
        model.graph.input.extend(
            onnx.helper.make_tensor_value_info(t.name, t.data_type, t.dims)
            for t in model.graph.initializer
        )
    result = operate(work, model, "--inputs", "w,x", "--outputs", "product")
    assert ports(result.model) == "w: float[2,3], x: float[N,2] -> product: float[N,3]"
    assert not result.model.graph.initializer


def test_one_of_a_nodes_outputs_can_become_an_input(work):
    model = "(float[4] x) => (float[2] y) { a, b = Split<num_outputs=2>(x)  y = Sub(a, b) }"
    result = operate(work, model, "--inputs", "x,b")
    feeds = {"x": np.float32([1, 2, 3, 4]), "b": np.float32([10, 20])}
    assert run_model(result.model, feeds)[0].tolist() == [-9, -18]


@pytest.mark.parametrize("condition", [True, False])
def test_subgraphs_capture_the_new_input(work, condition):
    result = operate(work, BRANCHES, "--inputs", "h,x,c")
    assert result.ops == ["If"]
    assert_makes_the_originals_tensors(result, c=condition)


def test_an_input_that_is_still_needed_is_named_with_a_reader(work):
    error = refusal(work, CHAIN, "--inputs", "hidden")
    assert "still depend on input 'bias', which Add node 'shift' reads" in error
    assert "input 'x', which If node 'choose' reads" in refusal(work, BRANCHES, "--inputs", "h,c")


def test_every_bad_name_is_reported_with_a_suggestion(work):
    error = refusal(work, CHAIN, "--inputs", "hiden,act", "--outputs", "y,y")
    assert "did you mean 'hidden'?" in error
    assert "the node of that name makes 'hidden'" in error
    assert "'y' is listed twice" in error
    assert "it is inside If node 'choose'" in refusal(work, BRANCHES, "--outputs", "inner")


def test_an_opaque_result_is_declared_as_the_file_has_it(work):
    text = "(float[2] x) => (float[2] y) {} {{ h = acme.Op(x)  y = Neg(h) }}"
    declared = parse(text.format("<float[2] h>"), imports={"acme": 1})
    result = operate(work, declared, "--inputs", "h")
    assert ports(result.model) == "h: float[2] -> y: float[2]"
    assert "the cut itself is not compared" in result.stdout
    bare = parse(text.format(""), imports={"acme": 1})
    assert "its type cannot be inferred" in refusal(work, bare, "--inputs", "h")


def test_sizes_are_pinned_on_either_side_of_the_cut(work):
    for pin in (["--dim", "N=5"], ["--shape", "sum=5,3"], ["--shape", "x=5,2"]):
        result = operate(work, CHAIN, "--inputs", "sum", "--outputs", "y", *pin)
        assert ports(result.model) == "sum: float[5,3] -> y: float[5,3]"


def test_a_target_file_does_what_the_flags_do(work):
    target = stage(work, "{cut-model: {inputs: [hidden], outputs: side}}")
    by_flags = operate(work, CHAIN, "--inputs", "hidden", "--outputs", "side")
    assert operate(work, CHAIN, target=target).model == by_flags.model


def test_the_halves_of_a_real_model_give_its_outputs(work):
    model = onnx.load(ROOT / "examples/t5-encoder.onnx")
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    early, late = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
    read = {name for node in late for name in node.input}
    made = [v.name for v in model.graph.input] + [name for node in early for name in node.output]
    cut = [name for name in made if name in read]
    first = work.rewrite(model, "--outputs", ",".join(cut)).model
    second = work.rewrite(model, "--inputs", ",".join(cut)).model
    feeds = make_feeds(model)
    between = dict(zip(cut, run_model(first, feeds), strict=True))
    np.testing.assert_allclose(run_model(second, between), run_model(model, feeds), atol=1e-4)
