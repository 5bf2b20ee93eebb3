"""Going down, what the older opset lacks is written out. Each rule alone has its examples."""

import pytest
from harness import all_nodes, parse
from surgery import build

X = "float[N,3,4] x"
IMAGE = "float[1,2,5,6] x"


def lower(work, model, opset, *flags):
    result = work.rewrite(model, "--opset", opset, *flags)
    assert [each.version for each in result.model.opset_import if not each.domain] == [opset]
    return result


def with_outputs(opset, inputs, body):
    return build(opset, inputs, body, ir_version=11)


CASES = {
    "activations": (24, X, "a = Gelu(x) b = Mish(a) c = HardSwish(b) y = Celu(c) z = Swish(x)"),
    "norms": (
        23,
        f"{X}, float[4] s, float[3] g",
        """a = LayerNormalization(x, s, s) y = RMSNormalization(a, s)
        z = GroupNormalization<num_groups=1>(x, g, g)""",
    ),
    "masks": (18, f"{X}, float w", "t = Trilu(x) y = LessOrEqual(t, x) z = CastLike(y, w)"),
    "integers": (18, "int64[N] i, int64[N] j", "a = Neg(i) y = BitwiseXor(a, j) z = Clip(i)"),
    "inner-softmax": (13, X, "y = Softmax<axis=1>(x) z = LogSoftmax<axis=0>(x)"),
    "sizes": (18, "float[N] x", "s = Shape<start=-1>(x) y, z = Split<num_outputs=2>(x)"),
    "einsum": (13, X, 'y = Einsum<equation="bij,bkj->bik">(x, x) z = Einsum<equation="ijk->">(x)'),
    "causal-attention": (23, "float[1,2,N,4] x", "y = Attention<is_causal=1>(x, x, x)"),
    "masked-attention": (
        23,
        "float[1,2,N,4] x, float[N,N] m",
        """<float low = {-3.4028235e38}, float zero = {0}, float bar = {-2}> hide = Less(m, bar)
        mask = Where(hide, low, zero) y = Attention(x, x, x, mask)""",
    ),
    "rotary": (
        23,
        "float[1,2,N,4] x, float[1,N,2] t",
        "y = RotaryEmbedding<interleaved=1>(x, t, t)",
    ),
    "grid": (
        20,
        f"{IMAGE}, float[1,2,3] t",
        """<int64[4] s = {1,2,4,3}> g = AffineGrid(t, s) y = GridSample(x, g)
        z = GridSample<mode="cubic", padding_mode="reflection">(x, g)""",
    ),
    "axes": (
        19,
        IMAGE,
        """<int64[2] p = {1,2}, int64[1] a = {2}, float[1] s = {2}>
        y = Pad<mode="wrap">(x, p, "", a) z = Resize<axes=[3]>(x, "", s)""",
    ),
    "by-channel": (
        21,
        X,
        "<float[3] s = {0.5,1,2}> q = QuantizeLinear(x, s) y = DequantizeLinear(q, s)",
    ),
}


@pytest.mark.parametrize(("opset", "inputs", "body"), CASES.values(), ids=CASES)
def test_what_opset_11_lacks_is_written_out(work, opset, inputs, body):
    lower(work, with_outputs(opset, inputs, body), 11).assert_faithful(tolerance=1e-5)


def test_only_what_the_opset_lacks_is_written_out_and_nothing_is_fused_again(work):
    model = with_outputs(*CASES["activations"])
    assert lower(work, model, 18).counts.keys() >= {"Mish", "HardSwish", "Celu", "Erf"}
    result = lower(work, model, 13, "--target", "onnxruntime")
    assert not {"Mish", "HardSwish"} & set(result.ops)
    result.assert_faithful(tolerance=1e-5)


def test_what_can_be_folded_is_not_written_out(work):
    text = """(float[3,3] x) => (float[3,3] y) <int64[2] size = {3, 3}> {
      ones = ConstantOfShape<value = int64[1] {1}>(size)  lower = Trilu<upper=0>(ones)
      keep = CastLike(lower, x)  y = Mul(x, keep) }"""
    result = lower(work, text, 13, "--ir-version", 7)
    assert result.ops == ["Mul"] and "trilu-as-where" not in result.fired
    assert result.model.ir_version == 7 and not result.stderr
    result.assert_same_outputs()


def test_a_model_that_needs_nothing_written_out_is_converted_first(work):
    result = lower(work, with_outputs(18, X, "a = Identity(x) y = Relu(a)"), 11)
    assert result.fired[0] == "convert-opset"


@pytest.mark.parametrize("size", [0, 2])
def test_a_size_of_0_stays_0_without_allowzero(work, size):
    text = """(float[A,B] x, int64[3] s) => (float[?,?,?] y) { y = Reshape<allowzero=1>(x, s) }"""
    lower(work, text, 13).assert_faithful({"A": 6, "B": size}, {"s": [size, 3, 2]})


def test_a_target_file_writes_out_after_its_earlier_passes(work):
    text = """(float[1,2,3,D] x) => (float[1,2,3,D] y) { y = Attention(x, x, x) }"""
    passes = "{pin-shapes: {dims: {D: 4}}}, {convert-opset: {opset: 13}}"
    result = work.apply_passes(passes, parse(text, 23, 11))
    assert result.fired[0] == "pin-shapes" and result.fired[-1] == "convert-opset"
    result.assert_same_outputs({"D": 4}, tolerance=1e-5)


def test_subgraphs_are_written_out_and_functions_inlined_where_they_must_be(work):
    text = """(float[2] x, bool c) => (float[2] y) { y = If(c) <
        then_branch = t () => (float[2] a) { a = Gelu(x) },
        else_branch = e () => (float[2] b) { b = local.F(x) }> }
      <domain: "local", opset_import: ["" : 20]> F (p) => (q) { q = HardSwish(p) }"""
    result = lower(work, parse(text, 20, imports={"local": 1}), 13, "--target", "none")
    assert {node.op_type for node in all_nodes(result.model)} >= {"Erf", "HardSigmoid"}
    for condition in True, False:
        result.assert_faithful(feeds={"c": condition}, tolerance=1e-6)


def test_a_cast_loses_the_attributes_of_newer_types(work):
    text = "(float[2] x) => (int32[2] y) { y = Cast<to=6, saturate=0>(x) }"
    result = lower(work, parse(text, 21), 13)
    assert [a.name for a in result.node("Cast").attribute] == ["to"]


LIMITS = "{limit-opset: {oldest: 13, newest: 18}}"


@pytest.mark.parametrize(
    ("opset", "op", "flags", "wanted"),
    [
        (9, "Relu", (), 13),
        (15, "Relu", (), 15),
        (20, "Gelu", (), 18),
        (20, "Gelu", ("--opset", 21), 21),
    ],
)
def test_a_target_gets_the_nearest_opset_that_suits_it(work, opset, op, flags, wanted):
    model = parse(f"(float[2] x) => (float[2] y) {{ y = {op}(x) }}", opset)
    result = work.apply_passes(LIMITS, model, *flags)
    assert result.model.opset_import[0].version == wanted
    result.assert_faithful(tolerance=1e-6)


def test_a_model_that_cannot_get_an_opset_that_suits_keeps_its_own(work):
    text = "(float[1,1,2,2] x, float[1,1,1,1] w, float[1,2,2,2] o) => (float[1,1,2,2] y)"
    result = work.apply_passes(LIMITS, parse(text + "{ y = DeformConv(x, w, o) }", 19))
    assert result.model.opset_import[0].version == 19
    assert "stays at opset 19, though 18 suits the target: cannot convert the" in result.stderr
