"""A pattern matches meaning, not spelling; and what it does not mention must not be there."""

import json

import pytest
from harness import assert_binds, attributes, parse, sole_bindings

INPUTS = "float[2,3] a, float[2,1,3,1] u, float[1,2,4,4] image, float[2,2,3,3] w, int64[1] runtime"
CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, int64[1] last = {-1}, int64[0] no = {},
    int64[2] flat = {1,6}, float half = {0.5}, float[4] double_up = {1,1,2,2}"""
NO = None


def rules(match, rewrite, **keys):
    return json.dumps({"rules": [{"id": "r", "match": match, "rewrite": rewrite, **keys}]})


@pytest.fixture
def find(work):
    """The bindings of the one match, or `NO`."""

    def run(opset, match, nodes, outputs=""):
        graph = f"({INPUTS}) => (y {outputs}) <{CONSTANTS}> {{ {nodes} }}"
        result = work.apply(rules(match, "test.Found()"), parse(graph, opset, imports={"test": 1}))
        return sole_bindings(result)

    return run


# fmt: off
UNMENTIONED = [
    (18, "LeakyRelu(x)", "y = LeakyRelu<alpha=0.01>(a)", {}),
    (18, "LeakyRelu(x)", "y = LeakyRelu<alpha=0.2>(a)", NO),
    (18, "LeakyRelu(x, **_)", "y = LeakyRelu<alpha=0.2>(a)", {}),
    (18, "Softmax(x)", "y = Softmax<axis=1>(a)", {}),
    (18, "Softmax(x)", "y = Softmax<axis=1>(u)", NO),
    (18, "Transpose(x)", "y = Transpose<perm=[1,0]>(a)", {}),
    (18, "Transpose(x)", "y = Transpose<perm=[0,1]>(a)", NO),
    (18, "Conv(x, w)", "y = Conv<kernel_shape=[3,3], strides=[1,1], pads=[0,0,0,0]>(image, w)", {}),
    (18, "Conv(x, w)", "y = Conv<dilations=[1,2]>(image, w)", NO),
    (18, "Conv(x, w)", 'y = Conv<auto_pad="SAME_UPPER">(image, w)', NO),
    (18, "Gemm(x, w, **_)", "y = Gemm<transB=1>(a, a, half)", NO),
    (18, "Clip(x)", 'y = Clip(a, "", "")', {}),
    (18, "Clip(x, min=_)", "y = Clip(a, half, half)", NO),
    (10, "Clip(x, min=_)", "y = Clip<min=0.0, max=6.0>(a)", NO),
    (11, "Squeeze(x)", "y = Squeeze<axes=[1]>(u)", NO),
    (13, "Squeeze(x)", "y = Squeeze(u, one)", NO),
    (18, "Dropout(x)", "y, mask = Dropout(a)", {}),
    (18, "Split(x)", "y, other = Split<num_outputs=2>(a)", NO),
    (10, "Resize(x, scales=_)", "y = Resize(image, double_up)", NO),
    (13, "RoiAlign(x, r, b)", "y = RoiAlign(image, a, zero)", NO),
    (18, "Sub(Elu(x, **r), Elu(x, **r))", "p = Elu<alpha=1.0>(a)  q = Elu(a)  y = Sub(p, q)", {}),
    (18, "Sub(Elu(x, **r), Elu(x, **r))", "p = Elu(a)  q = Elu<alpha=2.0>(a)  y = Sub(p, q)", NO),
]

DEFAULTS = [
    (18, "LeakyRelu(x, alpha=0.01)", "y = LeakyRelu(a)", {}),
    (18, "LeakyRelu(x, alpha=0.2)", "y = LeakyRelu(a)", NO),
    (11, "Softmax(x, axis=k)", "y = Softmax(u)", {"k": 1}),
    (13, "Softmax(x, axis=k)", "y = Softmax(u)", {"k": 3}),
    (18, "Transpose(x, perm=p)", "y = Transpose(u)", {"p": [3, 2, 1, 0]}),
    (18, "Transpose(x, perm=[1, 0])", "p = test.Opaque(a)  y = Transpose(p)", NO),
    (18, "Conv(x, w, strides=s, pads=p, kernel_shape=k)", "y = Conv(image, w)",
     {"s": [1, 1], "p": [0, 0, 0, 0], "k": [3, 3]}),
    (18, "Conv(x, w, pads=[0, 0, 0, 0], **_)", 'y = Conv<auto_pad="VALID">(image, w)', {}),
    (18, "Conv(x, w, pads=[0, 0, 0, 0], **_)", 'y = Conv<auto_pad="SAME_LOWER">(image, w)', NO),
    (11, "ReduceSum(x, axes=k)", "y = ReduceSum(a)", {"k": [0, 1]}),
    (13, "ReduceSum(x, axes=k)", "y = ReduceSum(a, no)", {"k": [0, 1]}),
    (13, "ReduceSum(x, axes=k, **_)", "y = ReduceSum<noop_with_empty_axes=1>(a)", {"k": []}),
    (13, "Squeeze(x, axes=k)", "y = Squeeze(u)", {"k": [1, 3]}),
    (13, "Slice(x, _, _, axes=k, steps=s)", "y = Slice(a, zero, one)", {"k": [0], "s": [1]}),
    (18, "y, _ = Split(x, axis=1, split=s)", "y, z = Split<axis=1, num_outputs=2>(a)",
     {"s": [2, 1]}),
    (18, "Dropout(x, ratio=0.5, training_mode=false)", "y = Dropout(a)", {}),
]

SPELLINGS = [
    (11, "Squeeze(x, axes=k)", "y = Squeeze<axes=[-1]>(u)", {"k": [3]}),
    (13, "Squeeze(x, axes=k)", "y = Squeeze(u, last)", {"k": [3]}),
    (13, "Squeeze(x, axes=k)", "y = Squeeze(u, runtime)", NO),
    (13, "Squeeze(x, k)", "y = Squeeze(u, runtime)", {"k": "runtime"}),
    (11, "Squeeze(x, k)", "y = Squeeze<axes=[1]>(u)", NO),
    (10, "Clip(x, max=0.5)", "y = Clip<max=0.5>(a)", {}),
    (13, "Clip(x, max=0.5)", 'y = Clip(a, "", half)', {}),
    (9, "TopK(x, k=k)", "y, i = TopK<k=1>(a)", {"k": 1}),
    (11, "TopK(x, k=k)", "y, i = TopK(a, one)", {"k": 1}),
    (13, "Reshape(x, shape=[first, *others], allowzero=z)", "y = Reshape(a, flat)",
     {"first": 1, "others": [6], "z": 0}),
    (13, "Reshape(x, _, allowzero=1)", "y = Reshape(a, flat)", NO),
    (10, "Resize(x, scales=_, coordinate_transformation_mode=m, nearest_mode=n)",
     "y = Resize(image, double_up)", {"m": "asymmetric", "n": "floor"}),
    (11, "Resize(x, scales=s)",
     "r = Constant<value=float[0] {}>()  y = Resize(image, r, double_up)", {"s": [1, 1, 2, 2]}),
    (13, "Shape(x, start=s, end=e)", "y = Shape(a)", {"s": 0, "e": 2}),
    (18, "Shape(x, start=s, end=e)", "y = Shape<start=-9, end=-1>(a)", {"s": 0, "e": 1}),
    (18, "Unsqueeze(x, axes=k)", "y = Unsqueeze(a, last)", {"k": [2]}),
    (18, "Softmax(x, axis=-2)", "y = Softmax<axis=0>(a)", {}),
    (18, "Softmax(x, axis=0 | -1)", "y = Softmax<axis=1>(a)", {}),
    (18, "ReduceMax(x, axes=[-1])", "y = ReduceMax(a, one)", {}),
    (11, "ReduceMax(x, axes=[2, 3])", "y = ReduceMax<axes=[-1,-2]>(u)", {}),
    (11, "ReduceMax(x, axes=[k, -1])", "y = ReduceMax<axes=[1,-1]>(u)", {"k": 1}),
    (11, "ReduceMax(x, axes=[-1 | -2])", "y = ReduceMax<axes=[-1]>(u)", {}),
    (18, "Softmax(x, axis=k)", "p = test.Opaque(a)  y = Softmax(p)", {"k": -1}),
    (18, "Softmax(x, axis=1)", "p = test.Opaque(a)  y = Softmax(p)", NO),
    (18, "ConcatFromSequence(x, axis=1, new_axis=1)",
     "s = SequenceConstruct(a, a)  y = ConcatFromSequence<axis=-1, new_axis=1>(s)", NO),
]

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


@pytest.mark.parametrize(("opset", "match", "nodes", "expected"), UNMENTIONED)
def test_what_a_pattern_does_not_mention_must_not_be_there(find, opset, match, nodes, expected):
    assert_binds(find(opset, match, nodes), expected)


def test_an_extra_output_must_be_unused(find):
    assert find(18, "Dropout(x)", "y, mask = Dropout(a)", ", mask") is NO


@pytest.mark.parametrize(("opset", "match", "nodes", "expected"), DEFAULTS)
def test_a_missing_operand_reads_as_its_default(find, opset, match, nodes, expected):
    assert_binds(find(opset, match, nodes), expected)


@pytest.mark.parametrize(("opset", "match", "nodes", "expected"), SPELLINGS)
def test_a_pattern_reads_every_spelling_of_an_operand(find, opset, match, nodes, expected):
    assert_binds(find(opset, match, nodes), expected)


@pytest.mark.parametrize(
    ("opset", "rewrite"), [(opset, text) for opsets, text in EVERY_OPSET for opset in opsets]
)
def test_a_rewrite_spells_operands_as_the_opset_does(work, opset, rewrite):
    result = work.apply(rules("Sum(x)", rewrite), parse(IDENTITY, opset))
    assert (result.fired, result.reasons) == (["r"], [])
    result.assert_faithful()


@pytest.mark.parametrize(("opset", "rewrite", "word"), LACKING)
def test_a_rewrite_that_the_opset_cannot_spell_is_refused(work, opset, rewrite, word):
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
