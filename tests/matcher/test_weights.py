"""Rules that compute on large constants, compare them, and pick nodes by name."""

import numpy as np
import onnx
import pytest
from harness import parse

RANDOM = np.random.default_rng(0)


def with_weights(text, opset=21, **weights):
    model = parse(text, opset=opset)
    for name, weight in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    return model


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


NBITS = """
    functions:
      packed(q): |
        u = Transpose(Cast(q, to=int32) + (8 if q.dtype == int4 else 0))
        low = Slice(u, starts=[0], ends=[u.shape[1]], axes=[1], steps=[2])
        high = Slice(u, starts=[1], ends=[u.shape[1]], axes=[1], steps=[2])
        Cast(low + high * 16, to=uint8)
    rules:
      - id: nbits
        match: MatMul(x, DequantizeLinear(q, s, z, axis=0, block_size=size))
        let: {"k, n": q.shape}
        rewrite: |
          blocks = Reshape(packed(q), shape=[n, k // size, size // 2])
          com.microsoft.MatMulNBits(x, blocks, Transpose(s), packed(z),
                                    K=k, N=n, bits=4, block_size=size)
        imports: {com.microsoft: 1}
"""


def test_packing_four_bits_leaves_no_arithmetic_behind(work):
    model = with_weights(
        """(float[2,256] x) => (float[2,128] y) {
        w = DequantizeLinear<axis=0, block_size=32>(q, s, z)  y = MatMul(x, w) }""",
        s=normal(8, 128),
    )
    for name, shape in {"q": (256, 128), "z": (8, 128)}.items():
        nibbles = RANDOM.bytes(np.prod(shape) // 2)
        tensor = onnx.helper.make_tensor(name, onnx.TensorProto.INT4, shape, nibbles, raw=True)
        model.graph.initializer.append(tensor)
    result = work.apply(NBITS, model)
    assert result.ops == ["MatMulNBits"]
    result.assert_faithful(tolerance=1e-3)


ADD = "(float[64,64] x) => (float[64,64] y) { y = Add(x, c) }"


@pytest.mark.parametrize(
    ("rewrite", "ops"),
    [
        ("Expand(c, x.shape)", ["Expand"]),
        ("fold(Expand(c, x.shape))", []),
        ("ReduceMax(Expand(c, x.shape), axes=[0])", []),
        ("ReduceMax(Expand(c, x.shape), axes=[0]) - Expand(0.0, x.shape) * x", ["Expand", "Mul"]),
    ],
)
def test_growth_is_judged_by_the_last_result(work, rewrite, ops):
    rules = f"rules: [{{id: r, match: x + c, where: const(c), rewrite: 'x - -({rewrite})'}}]"
    result = work.apply(rules, with_weights(ADD, c=normal(64)))
    assert [op for op in result.ops if op not in ("Sub", "Neg")] == ops
    result.assert_faithful()


def test_a_weight_that_is_stored_narrow_stays_so(work):
    rules = """rules: [{id: r, match: x + c, where: const(c),
                        rewrite: 'x + Cast(Cast(c, to=int8), to=float32)'}]"""
    result = work.apply(rules, with_weights(ADD, c=normal(64, 64).round()))
    assert result.ops == ["Cast", "Add"]
    result.assert_faithful()


DEQUANTIZED = """(float[64,64] x) => (float[64,64] y) <float s = {0.5}> {
    d = DequantizeLinear(q, s)  c = Transpose(d)  y = Add(x, c) }"""


def test_fold_evaluates_matched_nodes_and_quantization(work):
    rules = """
        rules:
          - id: r
            match: c = Transpose(_)
            rewrite: |
              *_, columns = c.shape
              peak = fold(ReduceMax(c, keepdims=0))
              assert peak.value == 4.5 and columns == 64
              fold(c)
    """
    result = work.apply(
        rules, with_weights(DEQUANTIZED, q=RANDOM.integers(0, 10, (64, 64), np.int8))
    )
    assert result.ops == ["Add"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ("Relu(x)", "it depends on 'x', which is no constant"),
        ("RandomUniformLike(c)", "its RandomUniformLike cannot be evaluated"),
        ("ReduceMax(Expand(c, [1000000, 1000, 64]))", "its Expand cannot be evaluated, or is too"),
    ],
)
def test_what_fold_cannot_evaluate_refuses_the_firing(work, argument, reason):
    rules = f"rules: [{{id: r, match: x + c, where: const(c), rewrite: 'x - fold({argument})'}}]"
    result = work.apply(rules, with_weights(ADD, c=normal(64)))
    assert result.fired == []
    assert reason in result.reasons[0]


@pytest.mark.parametrize(("changed", "fires"), [(None, True), ((0, 0), False), ((1002, 5), False)])
@pytest.mark.parametrize("guard", ["a == b", "is_transpose(a, t)", "is_transpose(t, a)"])
def test_large_weights_are_compared_to_their_last_element(work, guard, changed, fires):
    a = RANDOM.integers(0, 100, (1003, 6), np.int16)
    b = a.copy()
    if changed:
        b[changed] += 1
    text = "(float[1] x) => (float[1] y) { y = com.acme.Probe(x, a, b, t) }"
    model = with_weights(text, a=a, b=b, t=b.T)
    model.opset_import.add(domain="com.acme", version=1)
    rules = (
        f"rules: [{{id: r, match: 'com.acme.Probe(x, a, b, t)', where: '{guard}', rewrite: -x}}]"
    )
    assert work.apply(rules, model).fired == ["r"] * fires


@pytest.mark.parametrize(
    "guard",
    [
        'matches(y.node.name, "/decoder/.*")',
        'int(split(y.node.metadata["namespace"], ".")[-1]) > 2',
    ],
)
def test_a_node_is_picked_by_its_name_or_its_metadata(work, guard):
    model = parse("(float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Neg(b) }")
    for node, name, layer in zip(
        model.graph.node, ["/encoder/n", "/decoder/n"], "23", strict=False
    ):
        node.name = name
        node.metadata_props.add(key="namespace", value=f"layers.{layer}")
    result = work.apply(
        f"rules: [{{id: r, match: y = Neg(x), where: '{guard}', rewrite: x * -1}}]", model
    )
    assert result.ops == ["Neg", "Mul", "Neg"]
    result.assert_faithful()
