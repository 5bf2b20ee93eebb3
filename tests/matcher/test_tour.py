"""Every rule and named pattern of the language's tour does what it says, and nothing else."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import attributes, parse

TOUR = Path(__file__).with_name("tour.yaml").read_text(encoding="utf-8")

# The tour defines these two patterns, and has no rule that uses them.
WITH_USERS_OF_PATTERNS = (
    TOUR
    + """
  - id: root-of-square
    match: Sqrt(square(x))
    rewrite: Abs(x)
  - id: mark-heads
    match: repeat_heads(x)
    rewrite: test.RepeatHeads(x)
    imports: {test: 1}
"""
)


def with_weights(model, dtype=np.float32, **shapes):
    random = np.random.default_rng(1)
    for name, shape in shapes.items():
        values = random.uniform(0.5, 1.5, shape).astype(dtype)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model


# fmt: off
FIRING = [
    ("cast-chain", ["Cast"],
     "(float16[2] x) => (int32[2] y) { m = Cast<to=1>(x)  y = Cast<to=6>(m) }"),
    ("cast-chain", ["Cast", "Cast"],
     "(float16[2] x) => (int32[2] y, float[2] m) { m = Cast<to=1>(x)  y = Cast<to=6>(m) }"),
    ("expand-before-prelu-slope", ["PRelu"],
     """(float[2,3] x, float[3] a) => (float[2,3] y) <int64[2] s = {2,3}>
        { e = Expand(a, s)  y = PRelu(x, e) }"""),
    ("expand-before-broadcast", ["Sub"],
     """(float[2,3] x, float[3] a) => (float[2,3] y) <int64[2] s = {2,3}>
        { e = Expand(a, s)  y = Sub(e, x) }"""),
    ("expand-before-broadcast", ["Where"],
     """(bool[2,1] c, float[1] a, float[3] b) => (float[2,3] y) <int64[2] s = {2,3}>
        { e = Expand(a, s)  y = Where(c, e, b) }"""),
    ("expand-before-broadcast", ["Add"],
     """(float[N,3] x, float[3] a) => (float[N,3] y)
        { s = Shape(x)  e = Expand(a, s)  y = Add(x, e) }"""),
    ("reshape-chain", ["Reshape"],
     """(float[2,3,4] x) => (float[6,4] y) <int64[2] s = {-1,4}>
        { m = Flatten<axis=1>(x)  y = Reshape(m, s) }"""),
    ("reshape-chain", ["Reshape"],
     """(float[2,0] x) => (float[0,5] y) <int64[1] a = {0}, int64[2] s = {0,5}>
        { m = Unsqueeze(x, a)  y = Reshape<allowzero=1>(m, s) }"""),
    ("transpose-chain", ["Transpose"],
     """(float[2,3,4] x) => (float[3,4,2] y)
        { m = Transpose<perm=[1,0,2]>(x)  y = Transpose<perm=[0,2,1]>(m) }"""),
    ("transpose-chain", ["Transpose"],
     "(float[2,3,4] x) => (float[4,2,3] y) { m = Transpose(x)  y = Transpose<perm=[0,2,1]>(m) }"),
    ("mul-by-one", ["Relu"],
     "(float[N,3] x) => (float[N,3] y) <float[3] c = {1,1,1}> { m = Mul(c, x)  y = Relu(m) }"),
    ("mul-by-one", ["Identity"], "(int64[3] x) => (int64[3] y) <int64 c = {1}> { y = Mul(x, c) }"),
    ("root-of-square", ["Abs"], "(float[3] x) => (float[3] y) { m = Mul(x, x)  y = Sqrt(m) }"),
    ("root-of-square", ["Abs"],
     "(float[3] x) => (float[3] y) <int64 c = {2}> { m = Pow(x, c)  y = Sqrt(m) }"),
]

LEFT_ALONE = {
    "a cast that truncates":
        "(float[2] x) => (float[2] y) { m = Cast<to=6>(x)  y = Cast<to=1>(m) }",
    "a cast to string":
        "(int32[2] x) => (string[2] y) { m = Cast<to=11>(x)  y = Cast<to=8>(m) }",
    "a float8 round trip":
        "(float8e5m2[2] x) => (float8e5m2[2] y) { m = Cast<to=1>(x)  y = Cast<to=19>(m) }",
    "the expanded data of a prelu":
        """(float[3] x, float[2,3] a) => (float[2,3] y) <int64[2] s = {2,3}>
           { e = Expand(x, s)  y = PRelu(e, a) }""",
    "an expand that grows the result":
        """(float[3] x, float[3] a) => (float[2,3] y) <int64[2] s = {2,3}>
           { e = Expand(a, s)  y = Add(x, e) }""",
    "an expand that may grow the result":
        """(float[N] x, float[1] a) => (float[3] y) <int64[1] s = {3}>
           { e = Expand(a, s)  y = Add(x, e) }""",
    "an expand to a runtime shape":
        """(float[1,3] x, float[3] a, int64[2] s) => (float[N,3] y)
           { e = Expand(a, s)  y = Add(x, e) }""",
    "a reshape that copies a dimension":
        """(float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0,2,2}>
           { m = Flatten<axis=2>(x)  y = Reshape(m, s) }""",
    "a reshape to a runtime shape":
        "(float[2,3,4] x, int64[2] s) => (float[A,B] y) { m = Flatten(x)  y = Reshape(m, s) }",
    "ones that widen": "(float[3] x) => (float[1,3] y) <float[1,1] c = {1}> { y = Mul(x, c) }",
    "a one that callers may override":
        "(float[3] x, float c) => (float[3] y) <float c = {1}> { y = Mul(x, c) }",
    "a product of two values":
        "(float[3] x, float[3] z) => (float[3] y) { m = Mul(x, z)  y = Sqrt(m) }",
    "a power of two":
        "(float[3] x) => (float[3] y) <float c = {2}> { m = Pow(c, x)  y = Sqrt(m) }",
}
# fmt: on


@pytest.mark.parametrize(("rule", "ops", "graph"), FIRING, ids=[case[0] for case in FIRING])
def test_a_small_rule_fires_and_keeps_the_outputs(work, rule, ops, graph):
    result = work.apply(WITH_USERS_OF_PATTERNS, graph)
    assert (result.fired, result.ops) == ([rule], ops)
    result.assert_faithful(tolerance=1e-6)


@pytest.mark.parametrize("graph", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_rule_even_tries_to_rewrite(work, graph):
    result = work.apply(WITH_USERS_OF_PATTERNS, parse(graph, 19))
    assert (result.fired, result.reasons) == ([], [])


def test_the_last_cast_keeps_its_other_attributes(work):
    graph = """(float16[2] x) => (float8e4m3fn[2] y)
               { m = Cast<to=1>(x)  y = Cast<to=17, saturate=0>(m) }"""
    result = work.apply(TOUR, parse(graph, 19))
    assert attributes(result.node("Cast")) == {"to": 17, "saturate": 0}
    result.assert_valid()


def conv_batchnorm(opset, bias="", spatial=2, inputs="", outputs="", options="", results="y"):
    sizes = ",5" * spatial
    graph = f"""(float[N,4{sizes}] x {inputs}) => (float[N,6{sizes}] y {outputs}) {{
        c = Conv<group=2, pads={[1] * 2 * spatial}>(x, w {bias})
        {results} = BatchNormalization<epsilon=0.25, momentum=0.5 {options}>(c, s, t, m, v) }}"""
    shapes = dict.fromkeys("stmvb" if "b" in bias else "stmv", 6)
    return with_weights(parse(graph, opset), w=[6, 2] + [3] * spatial, **shapes)


@pytest.mark.parametrize(("opset", "spatial"), [(7, 2), (9, 1), (13, 3), (15, 2), (22, 2)])
@pytest.mark.parametrize("bias", ["", ", b"])
def test_a_conv_absorbs_a_batchnorm(work, opset, spatial, bias):
    result = work.apply(TOUR, conv_batchnorm(opset, bias, spatial))
    assert result.ops == ["Conv"]
    conv = result.node("Conv")
    assert [result.constant(name).shape[0] for name in conv.input[1:]] == [6, 6]
    assert attributes(conv) == attributes(result.original.graph.node[0])
    result.assert_faithful(tolerance=1e-4)


@pytest.mark.parametrize(
    ("opset", "variation"),
    [
        (15, {"outputs": ", float[N,6,5,5] c"}),
        (15, {"inputs": ", float[6] m"}),
        (15, {"inputs": ", float[6] b", "bias": ", b"}),
        (15, {"options": ", training_mode=1", "results": "y, mean, var"}),
        (9, {"results": "y, mean, var, saved_mean, saved_var"}),
        (7, {"options": ", spatial=0"}),
    ],
    ids=["shared", "overridable", "overridable bias", "training", "old training", "per element"],
)
def test_a_conv_leaves_a_batchnorm_that_it_cannot_absorb(work, opset, variation):
    assert work.apply(TOUR, conv_batchnorm(opset, **variation)).fired == []


@pytest.mark.parametrize("opset", [11, 13, 18])
def test_sibling_matmuls_become_one_and_others_stay(work, opset):
    graph = """(float[N,2,4] x, float[4,2] u) =>
               (float[N,2,2] a, float[N,2,3] b, float[N,2,5] c, float[N,2,2] d, float[N,2] e) {
        d = MatMul(x, u)  q = MatMul(x, wa)  a = Relu(q)  e = MatMul(x, vector)
        b = MatMul(x, wb)  c = MatMul(x, wc) }"""
    model = with_weights(parse(graph, opset), wa=[4, 2], wb=[4, 3], wc=[4, 5], vector=4)
    result = work.apply(TOUR, model)
    assert result.fired == ["sibling-matmuls"]
    assert result.counts == {"MatMul": 3, "Split": 1, "Relu": 1}
    result.assert_faithful(tolerance=1e-5)


def test_siblings_may_share_one_weight(work):
    graph = """(float[4] x) => (float[2] a, float[2] b, float[2] c)
               { a = MatMul(x, w)  b = MatMul(x, w)  c = MatMul(x, w) }"""
    result = work.apply(TOUR, with_weights(parse(graph), w=[4, 2]))
    assert result.ops == ["MatMul", "Split"]
    result.assert_faithful(tolerance=1e-5)


def test_two_siblings_and_a_product_from_the_left_are_too_few(work):
    graph = """(float[4,4] x) => (float[4,4] a, float[4,4] b, float[4,4] c)
               { a = MatMul(x, u)  b = MatMul(x, v)  c = MatMul(w, x) }"""
    assert work.apply(TOUR, with_weights(parse(graph), u=[4, 4], v=[4, 4], w=[4, 4])).fired == []


def test_only_the_encoder_gets_the_plugin(work):
    result = work.apply(
        TOUR,
        """(float[3] x) => (float[3] y) {
            s = Sigmoid(x)  "/encoder/act" = Mul(s, x)
            t = Sigmoid("/encoder/act")  "/decoder/encoder/act" = Mul("/encoder/act", t)
            y = Neg("/decoder/encoder/act") }""",
    )
    assert result.ops == ["Silu", "Sigmoid", "Mul", "Neg"]
    assert (result.node("Silu").domain, result.node("Silu").input) == ("com.acme", ["x"])
    assert {i.domain: i.version for i in result.model.opset_import} == {"": 18, "com.acme": 1}
    result.assert_valid()


@pytest.mark.parametrize(
    ("axis", "expanded", "shape", "ops"),
    [
        (2, "1,2,3,5,4", "1,6,5,4", ["RepeatHeads"]),
        (-3, "1,2,3,5,4", "1,6,5,4", ["RepeatHeads"]),
        (1, "1,3,2,5,4", "1,6,5,4", ["Unsqueeze", "Expand", "Reshape"]),
        (2, "1,2,3,5,4", "1,2,15,4", ["Unsqueeze", "Expand", "Reshape"]),
        (2, "1,2,3,5,4", "2,3,5,4", ["Unsqueeze", "Expand", "Reshape"]),
    ],
)
def test_repeat_heads_matches_only_what_repeats_heads(work, axis, expanded, shape, ops):
    graph = f"""(float[1,2,5,4] x) => (float[{shape}] y)
        <int64[1] a = {{{axis}}}, int64[5] e = {{{expanded}}}, int64[4] s = {{{shape}}}>
        {{ u = Unsqueeze(x, a)  w = Expand(u, e)  y = Reshape(w, s) }}"""
    assert work.apply(WITH_USERS_OF_PATTERNS, graph).ops == ops
