"""A rewrite emits each operand in the form that the opset needs."""

import json

import pytest
from harness import attributes, parse


def rules(match, rewrite, **keys):
    return json.dumps({"rules": [{"id": "r", "match": match, "rewrite": rewrite, **keys}]})


# fmt: off
# Each rewrite is one way to write Identity(x), for x of shape [1,2,4,4], at all of these opsets.
EVERY_OPSET = [
    ((11, 13), "Squeeze(Unsqueeze(x, axes=[1, -1]), axes=[-1, 1])"),
    ((11, 13, 18), "ReduceSum(ReduceMax(x, axes=[0]), axes=[0], keepdims=true)"),
    ((9, 13), "Slice(Pad(x, pads=[0, 1, 0, 0, 0, 0, 0, 0], value=7), starts=[1], ends=[3], "
              "axes=[1], steps=[1])"),
    ((10, 13), "Clip(x, min=-100, max=100)"),
    ((10, 13), "Clip(x, max=100)"),
    ((9, 11), "TopK(x, k=1, axis=0, largest=1)"),
    ((13, 14), "Reshape(x, shape=[0, 0, 4, -1], allowzero=0)"),
    ((10, 11, 13), 'Resize(x, scales=[1, 1, 1, 1], mode="linear", '
                   'coordinate_transformation_mode="asymmetric")'),
    ((13, 19), "Cast(x, to=float32, saturate=1)"),
    ((13, 19), "AveragePool(x, kernel_shape=[1, 1], dilations=[1, 1])"),
]

LACKING = [
    (13, "Reshape(x, shape=[1, 2, 4, 4], allowzero=1)", "allowzero"),
    (10, "Resize(x, scales=[1, 1, 1, 1])", "coordinate_transformation_mode"),
    (10, 'Resize(x, scales=[1, 1, 1, 1], coordinate_transformation_mode="half_pixel")',
     "half_pixel"),
    (9, "Slice(x, starts=[0], ends=[1], steps=[2])", "steps"),
    (9, "TopK(x, k=1, axis=0, largest=0)", "largest"),
    (18, "ReduceSum(Squeeze(x, axes=[]), axes=[])", "axes"),
    (10, "Clip(x, min=ReduceMin(x, keepdims=0))", "constant"),
]
# fmt: on

IDENTITY = "(float[1,2,4,4] x) => (float[1,2,4,4] y) { y = Sum(x) }"


@pytest.mark.parametrize(
    ("opset", "rewrite"), [(opset, text) for opsets, text in EVERY_OPSET for opset in opsets]
)
def test_a_rewrite_emits_operands_as_the_opset_does(work, opset, rewrite):
    result = work.apply(rules("Sum(x)", rewrite), parse(IDENTITY, opset))
    assert (result.fired, result.reasons) == (["r"], [])
    result.assert_faithful()


@pytest.mark.parametrize(("opset", "rewrite", "word"), LACKING)
def test_a_rewrite_that_the_opset_cannot_express_is_refused(work, opset, rewrite, word):
    result = work.apply(rules("Sum(x)", rewrite), parse(IDENTITY, opset))
    assert result.ops == ["Sum"]
    assert word in result.reasons[0]


def negated(node, shape, opset, constants=""):
    graph = f"""(float[1,2,4,4] x) => (float[{shape}] y) <{constants}>
                {{ p = Neg(x)  y = {node} }}"""
    return parse(graph, opset)


def test_rest_carries_the_attributes_that_keywords_do_not(work):
    model = negated("AveragePool<kernel_shape=[2,2], strides=[2,2]>(p)", "1,2,2,2", 18)
    match = "AveragePool(Neg(x), strides=s, **rest)"
    result = work.apply(rules(match, "-AveragePool(x, strides=s, **rest)"), model)
    assert result.ops == ["AveragePool", "Neg"]
    assert attributes(result.node("AveragePool")) == {"kernel_shape": [2, 2], "strides": [2, 2]}
    result.assert_faithful()


def test_a_keyword_wins_over_rest(work):
    model = negated("ReduceSum<keepdims=0, axes=[2]>(p)", "1,2,4", 11)
    rewrite = "-Squeeze(ReduceSum(x, keepdims=1, **rest), axes=[2])"
    result = work.apply(rules("ReduceSum(Neg(x), **rest)", rewrite), model)
    assert attributes(result.node("ReduceSum")) == {"keepdims": 1, "axes": [2]}
    result.assert_faithful(tolerance=1e-6)


def test_rest_carries_what_an_old_opset_implies(work):
    model = negated('Resize<mode="linear">(p, s)', "1,2,8,8", 10, "float[4] s = {1,1,2,2}")
    result = work.apply(rules("Resize(Neg(x), s, **rest)", "-Resize(x, s, **rest)"), model)
    assert result.ops == ["Resize", "Neg"]
    result.assert_faithful()


@pytest.mark.parametrize("spelled", ["", "<alpha=1.0>"])
def test_rest_means_the_same_whether_or_not_a_default_is_spelled(work, spelled):
    # Elu's alpha defaults to 1, and LeakyRelu's to 0.01.
    rewrite = "LeakyRelu(Where(Less(x, 0), Exp(x) - 1, x), **rest)"
    graph = f"(float[9] x) => (float[9] y) {{ y = Elu{spelled}(x) }}"
    result = work.apply(rules("Elu(x, **rest)", rewrite), graph)
    assert result.fired == ["r"]
    result.assert_faithful(tolerance=1e-6)


@pytest.mark.parametrize(("padding", "fires"), [("VALID", True), ("SAME_UPPER", False)])
def test_pads_are_passed_on_only_where_they_are_known(work, padding, fires):
    node = f'AveragePool<kernel_shape=[3,3], auto_pad="{padding}">(p)'
    match, rewrite = "AveragePool(Neg(x), pads=p, **rest)", "-AveragePool(x, pads=p, **rest)"
    result = work.apply(rules(match, rewrite), negated(node, "1,2,H,W", 18))
    assert bool(result.fired) == fires
    result.assert_faithful()
