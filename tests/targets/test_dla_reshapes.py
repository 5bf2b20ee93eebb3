"""The dla-cleanup target: Squeeze, Unsqueeze and Reshape, and the final clean-up."""

import pytest
from harness import parse
from targets.test_dla_promotion import IMPORTS, TARGET, cases, function, spell

BECOME_RESHAPES = {
    "padded for elementwise readers": (
        """(float[2,1,3] x) => (float[2,3] y) <int64[1] a = {1}> {
            s = Squeeze(x, a)  y = Neg(s) }""",
        "Squeeze(Neg(Reshape(x, [1, 1, 2, 3])), [0, 1])",
    ),
    "its own shape for others": (
        """(float[2,1,3] x) => (float[3,2] y) <int64[1] a = {-2}> {
            s = Squeeze(x, a)  n = Neg(s)  y = Transpose(n) }""",
        "Transpose(Neg(Reshape(x, [2, 3])))",
    ),
    "omitted axes": (
        "(float[1,2,1,3,1] x) => (float[3,2] y) { s = Squeeze(x)  y = Transpose(s) }",
        "Transpose(Reshape(x, [2, 3]))",
    ),
    "negative axes of an Unsqueeze": (
        """(float[2,3] x) => (float[1,3,1,2] y) <int64[2] a = {-1, -3}> {
            e = Exp(x)  u = Unsqueeze(e, a)  y = Transpose(u) }""",
        "Transpose(Reshape(Exp(x), [2, 1, 3, 1]))",
    ),
    "one dynamic dimension": (
        """(float[1,N,3] x) => (float[3,N] y) <int64[1] a = {0}> {
            s = Squeeze(x, a)  y = Transpose(s) }""",
        "Transpose(Reshape(x, [-1, 3]))",
    ),
    "above rank 4": (
        """(float[2,3,2,3] x) => (float[2,3,1,2,3] y) <int64[1] a = {2}> {
            u = Unsqueeze(x, a)  y = Neg(u) }""",
        "Neg(Reshape(x, [2, 3, 1, 2, 3]))",
    ),
    "the data of a Gather": (
        """(float[2,1,3] x, int64[4] i) => (float[4,3] y) {
            s = Squeeze(x)  y = Gather(s, i) }""",
        "Gather(Reshape(x, [2, 3]), i)",
    ),
    "a pair that cancels": (
        """(float[2,3] x) => (float[3,2] y) <int64[1] a = {1}> {
            u = Unsqueeze(x, a)  s = Squeeze(u, a)  y = Transpose(s) }""",
        "Transpose(x)",
    ),
}


@cases(BECOME_RESHAPES)
def test_squeeze_and_unsqueeze_inside_the_graph_become_reshape(work, model, expected):
    result = work.rewrite(model, *TARGET)
    assert spell(result) == expected
    result.assert_faithful()


@pytest.mark.parametrize(
    ("node", "shape"),
    [("Squeeze<axes=[0]>", [2, 1]), ("Squeeze", [2]), ("Unsqueeze<axes=[-2]>", [1, 2, 1, 1])],
)
def test_the_axes_attribute_is_honoured(work, node, shape):
    output = f"float{shape[::-1]} y"
    text = f"(float[1,2,1] x) => ({output}) {{ e = Exp(x)  s = {node}(e)  y = Transpose(s) }}"
    result = work.rewrite(parse(text, 12), *TARGET)
    assert spell(result) == f"Transpose(Reshape(Exp(x), {shape}))"
    result.assert_faithful()


STAY = {
    "an input's adapter": """(float[2,3] x) => (float[3,2,1,1] y) <int64[2] a = {0, 1}> {
        u = Unsqueeze(x, a)  y = Transpose(u) }""",
    "an output's adapter": """(float[1,1,2,3] x) => (float[2,3] y) <int64[2] a = {0, 1}> {
        n = Neg(x)  y = Squeeze(n, a) }""",
    "indices of Gather": """(float[4] x, int64[1,2] i) => (float[2] y) {
        s = Squeeze(i)  y = Gather(x, s) }""",
    "indices of GatherElements": """(float[4] x, int64[1,2] i) => (float[2] y) {
        s = Squeeze(i)  y = GatherElements<axis=0>(x, s) }""",
    "cast indices of Gather": """(float[4] x, int32[1,2] i) => (float[2] y) {
        s = Squeeze(i)  c = Cast<to=7>(s)  y = Gather(x, c) }""",
    "cast indices of GatherElements": """(float[4] x, int32[1,2] i) => (float[2] y) {
        s = Squeeze(i)  c = Cast<to=7>(s)  y = GatherElements(x, c) }""",
    "indices with another reader": """(float[4] x, int64[1,2] i) => (float[2] y, int64[2] z) {
        s = Squeeze(i)  y = Gather(x, s)  z = Transpose(s) }""",
    "two dimensions that move": """(float[1,N,M] x) => (float[M,N] y) <int64[1] a = {0}> {
        s = Squeeze(x, a)  y = Transpose(s) }""",
    "omitted axes beside a dynamic dimension": """(float[N,1,3] x) => (float[?,?] y) {
        s = Squeeze(x)  y = Transpose(s) }""",
}


@pytest.mark.parametrize("model", STAY.values(), ids=STAY)
def test_some_squeezes_and_unsqueezes_stay(work, model):
    result = work.rewrite(model, *TARGET)
    assert result.model.graph.node == result.original.graph.node
    result.assert_faithful()


@pytest.mark.parametrize("default", ["", "<int64[1] a = {0}>"])
@pytest.mark.parametrize("reader", ["Neg", "Transpose"])
def test_axes_that_are_not_known_are_not_guessed(work, default, reader):
    text = f"""(float[1,3,1] x, int64[1] a) => (float[?,?] y) {default} {{
        s = Squeeze(x, a)  y = {reader}(s) }}"""
    result = work.rewrite(text, *TARGET)
    assert spell(result) == f"{reader}(Squeeze(x, a))"
    result.assert_faithful(feeds={"a": [0]})
    result.assert_same_outputs(feeds={"a": [2]})


def rewrite_attention(work, text):
    """A local function stands in for the op, whose own kernel needs a cache and lengths."""
    text += function("GroupQueryAttention", "a, k", "b = Add(a, k)", "com.microsoft")
    result = work.rewrite(parse(text, imports=IMPORTS), *TARGET)
    result.assert_valid()
    for model in (result.original, result.model):
        for named in [*model.graph.node, *model.functions]:
            if named.domain == "com.microsoft":
                named.domain = "local"
    result.assert_same_outputs()
    return spell(result).replace("local.GroupQueryAttention", "GQA")


ATTENTION = {
    "a Squeeze before it": (
        """(float[1,2,3,4] x, float[4] k) => (float[2,3,4] y) <int64[1] a = {0}> {
            s = Squeeze(x, a)  y = com.microsoft.GroupQueryAttention(s, k) }""",
        "GQA(Squeeze(x, [0]), k)",
    ),
    "a Squeeze and a Cast before it": (
        """(float[2,3,4] x, int32[1,4] k) => (float[2,3,4] y) <int64[1] a = {0}> {
            s = Squeeze(k, a)  c = Cast<to=1>(s)  y = com.microsoft.GroupQueryAttention(x, c) }""",
        "GQA(x, Cast(Squeeze(k, [0])))",
    ),
    "an Unsqueeze after it": (
        """(float[2,3,4] x, float[4] k) => (float[2,1,3,4] y) <int64[1] a = {1}, float[2,3,4] g> {
            g = com.microsoft.GroupQueryAttention(x, k)  u = Unsqueeze(g, a)  y = Neg(u) }""",
        "Neg(Unsqueeze(GQA(x, k), [1]))",
    ),
    "but one to rank 5 is none": (
        """(float[2,3,4] x, float[4] k) => (float[1,1,2,3,4] y)
            <int64[2] a = {0, 1}, float[2,3,4] g> {
            g = com.microsoft.GroupQueryAttention(x, k)  u = Unsqueeze(g, a)  y = Neg(u) }""",
        "Neg(Reshape(GQA(x, k), [1, 1, 2, 3, 4]))",
    ),
}


@cases(ATTENTION)
def test_group_query_attention_keeps_its_adapters(work, model, expected):
    assert rewrite_attention(work, model) == expected


def test_a_custom_cast_does_not_protect_a_squeeze(work):
    text = """(float[4] x, int64[1,2] i) => (float[2] y) {
        s = Squeeze(i)  c = local.Cast(s)  y = Gather(x, c) }""" + function(
        "Cast", body="b = Abs(a)"
    )
    result = work.rewrite(parse(text, imports=IMPORTS), *TARGET)
    assert spell(result) == "Gather(x, local.Cast(Reshape(i, [2])))"
    result.assert_faithful()


RESHAPES = {
    "one that changes nothing": (
        """(float[N,3] x) => (float[3,N] y) <int64[2] s = {0, -1}> {
            r = Reshape(x, s)  y = Transpose(r) }""",
        "Transpose(x)",
    ),
    "one that would hold promotion back": (
        "(float[2,3] x) => (float[2,3] y) <int64[2] s = {2, 3}> { r = Reshape(x, s)  y = Neg(r) }",
        "Squeeze(Neg(Unsqueeze(x, [0, 1])), [0, 1])",
    ),
    "a chain": (
        """(float[24] x) => (float[4,6] y)
            <int64[2] a = {2, 12}, int64[3] b = {6, 2, 2}, int64[2] c = {0, 4}> {
            p = Reshape(x, a)  q = Reshape(p, b)  r = Reshape(q, c)  y = Transpose(r) }""",
        "Transpose(Reshape(x, [6, 4]))",
    ),
}


@cases(RESHAPES)
def test_needless_reshapes_go(work, model, expected):
    result = work.rewrite(model, *TARGET)
    assert spell(result) == expected
    result.assert_faithful()


@pytest.mark.parametrize("opset", [12, 17])
@pytest.mark.parametrize(
    ("source", "target", "output", "expected"),
    [
        ("2,3,4", [6, 4], "[6,4]", "Squeeze(Reshape(x, [1, 1, 6, 4]), [0, 1])"),
        ("2,3,4", [-1], "[24]", "Squeeze(Reshape(x, [1, 1, 1, 24]), [0, 1, 2])"),
        ("2,3,4", [1, 0, 8], "[1,3,8]", "Squeeze(Reshape(x, [1, 1, 3, 8]), [0])"),
        ("N,3,4", [0, 12], "[N,12]", "Squeeze(Reshape(x, [1, 1, -1, 12]), [0, 1])"),
        ("1,6,1,4", [6, 4], "[6,4]", "Squeeze(x, [0, 2])"),
        ("1,N,1", [-1, 1], "[N,1]", "Squeeze(x, [0])"),
        ("1,6", [1, 6], "[1,6]", "Reshape(x, [1, 6])"),
        ("2,3,4", [2, 3, 2, 2], "[2,3,2,2]", "Reshape(x, [2, 3, 2, 2])"),
    ],
)
def test_a_low_output_of_a_reshape_comes_from_a_squeeze(
    work, opset, source, target, output, expected
):
    shape = f"int64[{len(target)}] s = {{{str(target)[1:-1]}}}"
    text = f"(float[{source}] x) => (float{output} y) <{shape}> {{ y = Reshape(x, s) }}"
    result = work.rewrite(parse(text, opset), *TARGET)
    assert spell(result) == expected
    result.assert_faithful()


DYNAMIC_OUTPUTS = {
    "copied sizes": """(float[N,M,2,2] x) => (float[N,M,4] y) <int64[3] s = {0, 0, 4}> {
        y = Reshape(x, s) }""",
    "a copied size and the rest": """(float[N,M,2] x) => (float[N,?] y) <int64[2] s = {0, -1}> {
        y = Reshape(x, s) }""",
    "a computed shape": """(float[N,M] x) => (float[M,N] y) {
        t = Transpose(x)  s = Shape(t)  y = Reshape(x, s) }""",
}


@pytest.mark.parametrize("opset", [12, 17])
@pytest.mark.parametrize("model", DYNAMIC_OUTPUTS.values(), ids=DYNAMIC_OUTPUTS)
def test_an_output_with_several_dynamic_dimensions_is_restored_too(work, model, opset):
    result = work.rewrite(parse(model, opset), *TARGET)
    result.assert_faithful(dims={"N": 2, "M": 5})
    assert spell(result).startswith("Squeeze(Reshape(")


def test_a_shape_that_is_an_input_may_still_copy_sizes(work):
    text = "(float[2,3,4] x, int64[2] s) => (float[?,?] y) { y = Reshape(x, s) }"
    result = work.rewrite(text, *TARGET)
    result.assert_faithful(feeds={"s": [0, -1]})
    result.assert_same_outputs(feeds={"s": [6, 4]})


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 8), (7, 12), (10, 18)])
def test_constants_fold_and_the_ir_version_stays(work, ir_version, opset):
    text = """(float[2] x) => (float[2] y) {
        c = Constant<value = float[2] {1, 2}>()  n = Neg(c)  y = Add(x, n) }"""
    result = work.rewrite(parse(text, opset, ir_version), *TARGET)
    assert result.ops == ["Unsqueeze", "Add", "Squeeze"]
    assert result.constant(result.node("Add").input[1]).ravel().tolist() == [-1, -2]
    result.assert_faithful()


def test_dequantize_linear_is_not_folded(work):
    text = """(float[1,1,1,2] x) => (float[1,1,1,2] y) <int8[2] q = {1, 2}, float s = {0.5}> {
        w = DequantizeLinear(q, s)  y = Add(x, w) }"""
    result = work.rewrite(text, *TARGET)
    assert spell(result) == "Add(x, DequantizeLinear(q, s))"
    result.assert_faithful()


@pytest.mark.parametrize(("middle", "casts"), [(11, 1), (3, 2)], ids=["lossless", "lossy"])
def test_only_lossless_cast_chains_collapse(work, middle, casts):
    text = f"(float[2,3] x) => (int32[2,3] y) {{ c = Cast<to={middle}>(x)  y = Cast<to=6>(c) }}"
    result = work.rewrite(text, *TARGET)
    assert result.ops == ["Unsqueeze", *["Cast"] * casts, "Squeeze"]
    result.assert_faithful()


def test_unused_initializers_go(work):
    text = """(float[2,1,3] x) => (float[3,2] y) <float[2] unused = {1, 2}, int64[1] a = {1}> {
        s = Squeeze(x, a)  y = Transpose(s) }"""
    result = work.rewrite(text, *TARGET)
    kept = [tensor.name for tensor in result.model.graph.initializer]
    assert kept == [result.node("Reshape").input[1]]
    result.assert_faithful()
