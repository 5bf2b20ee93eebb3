"""Declared ops are verified and fuzzed through their meanings."""

import pytest
import yaml
from harness import parse

LEAKY = {"op": "com.acme.Leaky(x, slope=0.5)", "means": "Max(x, x * slope)"}
RELU = "(float[N,4] x) => (float[N,4] y) { a = Relu(x)  y = Exp(a) }"
NOTE = "the declared meaning is run, and no kernel, for"


def write(work, declare, match, rewrite, **keys):
    rule = {"id": "mine", "match": match, "rewrite": rewrite, **keys}
    return work.write("mine.yaml", yaml.safe_dump({"declare": declare, "rules": [rule]}))


def verify(work, rules, model, *flags):
    flags = ("--target", "none", "--rules", rules, "--verify", "--write-anyway", *flags)
    return work.run("rewrite", work.save(model), "-o", "out.onnx", *flags)


@pytest.mark.parametrize("op", ["com.acme.Leaky", "Leaky"])
@pytest.mark.parametrize(("slope", "is_right"), [(0, True), (0.01, False)])
def test_a_rewrite_and_two_models_are_compared(work, op, slope, is_right):
    declare = [LEAKY | {"op": f"{op}(x, slope=0.5)"}]
    rules = write(work, declare, "Relu(x)", f"{op}(x, slope={slope})")
    rewritten = verify(work, rules, RELU)
    both = work.run("verify", "in.onnx", "out.onnx", "--rules", rules)
    for run in (rewritten, both):
        assert (run.returncode, f"{NOTE} {op}" in run.stdout) == (0 if is_right else 1, True)
    assert ("--disable mine" in rewritten.stdout) != is_right
    assert work.run("verify", "in.onnx", "out.onnx").returncode == 1


def test_a_kernel_goes_before_a_meaning(work):
    declare = [{"op": "com.microsoft.Gelu(x)", "means": "Relu(x)"}]
    run = verify(work, write(work, declare, "Relu(x)", "com.microsoft.Gelu(x)"), RELU)
    assert (run.returncode, "differ" in run.stdout, NOTE in run.stdout) == (1, True, False)


@pytest.mark.parametrize("op", ["com.acme.F", "F"])
def test_shapes_alone_verify_nothing(work, op):
    declare = [{"op": f"{op}(x)", "makes": {"dtype": "x.dtype", "shape": "x.shape"}}]
    assert "Not verified" in verify(work, write(work, declare, "Relu(x)", f"{op}(x)"), RELU).stdout


@pytest.mark.parametrize(
    ("opset", "means", "body", "is_right"),
    [
        (13, "HardSwish(x)", "h = HardSigmoid<alpha=0.16666667>(x)  y = Mul(x, h)", True),
        (11, "Softmax(x, axis=2)", "y = Softmax<axis=2>(x)", True),
        (11, "Softmax(x, axis=1)", "y = Softmax<axis=1>(x)", False),
    ],
)
def test_a_meaning_is_that_of_the_newest_opset(work, opset, means, body, is_right):
    match = "Softmax(x, **_) | x * HardSigmoid(x, **_)"
    declare = [{"op": "com.acme.F(x)", "means": means}]
    rules = write(work, declare, match, "com.acme.F(x)", fidelity="rounding")
    run = verify(work, rules, parse(f"(float[2,3,4] x) => (float[2,3,4] y) {{ {body} }}", opset))
    assert (NOTE in run.stdout, run.returncode) == (True, 0 if is_right else 1)


def test_meanings_nest_and_run_in_subgraphs(work):
    twice = {"op": "y, n? = com.acme.F(x)", "means": "y = com.acme.Leaky(x, slope=0)\nn = x"}
    model = """(bool c, float[4] x) => (float[4] y) {
        y = If<then_branch = t () => (float[4] a) { a = Relu(x) },
               else_branch = e () => (float[4] b) { b = Neg(x) }>(c) }"""
    run = verify(work, write(work, [twice, LEAKY], "Relu(x)", "com.acme.F(x)"), model)
    assert (run.returncode, f"{NOTE} com.acme.F" in run.stdout) == (0, True)


@pytest.mark.parametrize(
    ("match", "rewrite", "guard", "status"),
    [
        ("LeakyRelu(x, alpha=a)", "com.acme.Leaky(x, slope=a)", "0 < a <= 1", "passed"),
        ("LeakyRelu(x, alpha=a)", "com.acme.Leaky(x, slope=a)", "0 < a", "failed"),
        ("com.acme.Leaky(x, slope=a)", "LeakyRelu(x, alpha=a)", "0 < a <= 1", "passed"),
        ("com.acme.Leaky(x, slope=a)", "LeakyRelu(x, alpha=a)", "0 < a", "failed"),
    ],
)
def test_the_fuzzer_needs_no_example(work, match, rewrite, guard, status):
    where = [guard, "x.dtype == float32"]
    rules = write(work, [LEAKY], match, rewrite, where=where, fidelity="finite")
    assert work.run("test", rules, "--fuzz", "15").stdout.split()[:2] == ["mine", status]


def test_an_example_may_have_a_declared_op(work):
    example = {
        "given": "(float[4] x) => (float[4] y) { y = com.acme.Leaky(x) }",
        "becomes": "Relu(x)",
    }
    run = work.run("test", write(work, [LEAKY], "com.acme.Leaky(x)", "Relu(x)", examples=[example]))
    assert "output 'y'" in run.stdout
