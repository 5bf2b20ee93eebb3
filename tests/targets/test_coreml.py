"""The coreml target, on whole layers. Each rule alone is tested by its examples."""

import json

import numpy as np
import onnx
import pytest
from harness import ROOT
from layers import build, each

TARGET = ("--target", "coreml")
IMAGE = "float[2,4,6,6] x"
SCORES = "keys = Transpose<perm=[0,1,3,2]>(x)  scores = MatMul(x, keys)"


def lower(work, model, *flags, feeds=None):
    result = work.rewrite(model, *TARGET, *flags)
    result.assert_faithful(feeds=feeds, tolerance=2e-5)
    return result


def check(work, name="out.onnx", *flags):
    # With no rule to try, it makes no forecasts.
    return json.loads(work.run("check", name, *TARGET, "--disable", ".*", "--json", *flags).stdout)


def refused(verdict):
    return sorted(node["op"] for cause in verdict["causes"] for node in cause["nodes"])


REFUSED_AS_THEY_ARE = {
    "activations": build(
        IMAGE, "a = HardSwish(x)  b = Neg(a)  c = Mish(b)  d = Abs(c)  y = Min(d, x)", opset=18
    ),
    "pads": build(
        IMAGE,
        'a = Pad(x, p, fill)  b = Pad<mode="reflect">(a, p)  y = Pad<mode="edge">(b, p)',
        p=[0, 0, 1, 2, 0, 0, 2, 0],
        fill=0.5,
    ),
    "head": build(
        IMAGE,
        "f = Flatten(x)  g = Gemm<alpha=0.5>(f, w)  y = LogSoftmax(g)",
        w=(144, 11),
    ),
    "repeats": build("float[2,1,3] x", "e = Expand(x, s)  y = Tile(e, s)", s=[2, 4, 1]),
    "class-token": build(
        "float[300,2,64] x",
        "e = Expand(token, s)  y = Concat<axis=1>(e, x)",
        token=(1, 1, 64),
        s=[300, 1, 1],
    ),
    "einsum": build(IMAGE, 'y = Einsum<equation="bhid,bhjd->bijh">(x, x)'),
    "causal-mask": build(
        IMAGE,
        f"{SCORES}  m = Where(shown, scores, fill)  y = Softmax(m)",
        shown=np.tri(6, dtype=bool),
        fill=-np.inf,
    ),
    "window-partition": build(
        "float[2,4,6,3] x",
        """r = Reshape(x, cut)  t = Transpose<perm=[0,1,3,2,4,5]>(r)  e = Tanh(t)
           y = Reshape(e, windows)""",
        cut=[2, 2, 2, 3, 2, 3],
        windows=[12, 4, 3],
    ),
    "space-to-depth": build(IMAGE, "y = SpaceToDepth<blocksize=2>(x)"),
    "rows": build(
        "float[2,4,9] x",
        """n = BatchNormalization(x, p, p, p, v)  a = AveragePool<kernel_shape=[3], pads=[1,0]>(n)
           y = GlobalMaxPool(a)""",
        p=(4,),
        v=[1.0, 2.0, 3.0, 4.0],
    ),
    "upsampling": build(
        IMAGE,
        "y = ConvTranspose<strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]>(x, w)",
        w=(4, 2, 3, 3),
    ),
    "lstm": build("float[3,2,4] x", "y = LSTM<hidden_size=2>(x, w, r)", w=(1, 8, 4), r=(1, 8, 2)),
    "attention": build(
        "float[2,3,8] x, float[2,3,2] cos, float[2,3,2] sin",
        """n = RMSNormalization(x, scale)  q = RotaryEmbedding<num_heads=2>(n, cos, sin)
           y = Attention<q_num_heads=2, kv_num_heads=2, is_causal=1>(q, q, n)""",
        opset=23,
        scale=(8,),
    ),
    "reciprocal": build(IMAGE, "e = Exp(x)  y = Reciprocal(e)"),
}


@each(REFUSED_AS_THEY_ARE)
def test_it_comes_to_be_one_partition(work, model):
    assert refused(check(work, work.save(model))) != []
    lower(work, model)
    verdict = check(work)
    assert (refused(verdict), verdict["adapters"], verdict["partitions"]) == ([], 0, 1)


@pytest.mark.parametrize(
    ("model", "op", "before", "since"),
    [
        (build(IMAGE, "y = HardSigmoid(x)"), "HardSigmoid", "1.25", "1.26"),
        (build(IMAGE, "y = Pad(x, p)", p=[0, 1, 0, 0, 0, 0, 0, 1]), "Pad", "1.25", "1.26"),
        (build(IMAGE, "y = Gather<axis=1>(x, i)", i=2), "Gather", "1.26", "1.27"),
        (build(IMAGE, "y, y2 = Split<axis=1>(x)", opset=11), "Split", "1.26", "1.27"),
        (
            build(IMAGE, "y = Where(c, x, z)", c=np.tri(6, dtype=bool), z=0.0),
            "Where",
            "1.27",
            "1.28",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_newer_runtime_makes_a_rule_needless(work, model, op, before, since):
    assert refused(check(work, work.save(model), "--set", f"onnxruntime={before}")) == [op]
    assert lower(work, model, "--set", f"onnxruntime={before}").ops != [op]
    assert refused(check(work, "out.onnx", "--set", f"onnxruntime={before}")) == []
    assert lower(work, model, "--set", f"onnxruntime={since}").ops == [op]


@pytest.mark.parametrize(
    ("within", "beyond", "body"),
    [
        ("3,1,4", "N,1,4", "y = Slice(x, zero, two, two)"),
        ("3,1,4", "N,1,4", "r = Relu(x)  s = Reshape(r, flat)  y = Relu(s)"),
        ("1,1,16384", "1,1,16385", "y = ConvTranspose(x, w)"),
    ],
)
def test_check_knows_which_inputs_an_op_takes(work, within, beyond, body):
    for shape, count in (within, 0), (beyond, 1):
        model = build(f"float[{shape}] x", body, zero=[0], two=[2], flat=[0, 4], w=(1, 1, 1))
        assert check(work, work.save(model))["unsupported"] == count


def test_rank_5_is_left_as_it_is(work):
    model = build("float[2,3,4,3,2] x", "t = Transpose<perm=[0,3,4,1,2]>(x)  y = Softmax(t)")
    assert lower(work, model).ops == ["Transpose", "Softmax"]


def test_a_constant_mask_still_hides_what_is_not_finite(work):
    model = build("float[2,2] x", "y = Where(c, x, z)", c=np.eye(2, dtype=bool), z=0.0)
    result = lower(work, model, feeds={"x": [[np.inf, np.nan], [-np.inf, 1]]})
    assert "Where" not in result.ops


def test_log_softmax_keeps_infinities_and_wide_ranges(work):
    rows = [[-np.inf, -np.inf, 0, 1, -np.inf], [1e4, -1e4, 0, 1e4, 3], [-90, -300, -91, -89, -92]]
    result = lower(work, build("float[3,5] x", "y = LogSoftmax(x)"), feeds={"x": rows})
    assert "LogSoftmax" not in result.ops


def test_guards_against_nan_leave_the_layers(work):
    def layer(x, y):
        return f"""s{y} = MatMul({x}, {x})  m{y} = Add(s{y}, mask)  w{y} = Softmax(m{y})
                   n{y} = IsNaN(w{y})  g{y} = Where(n{y}, zero, w{y})  {y} = MatMul(g{y}, {x})"""

    model = build("float[2,3,3] x, float[3,3] mask", layer("x", "h") + layer("h", "y"), zero=0.0)
    mask = [[0, 0, -np.inf], [-np.inf] * 3, [1, 2, 3]]
    lower(work, model, feeds={"mask": mask})
    assert refused(check(work)) == ["Cast", "Greater", "Where"]
    assert lower(work, model, "--fidelity", "rounding").counts["IsNaN"] == 2


@pytest.mark.parametrize(
    ("body", "op"),
    [("y = Log(x)", "Log"), ("y = Conv<kernel_shape=[1,1,1]>(x, w)", "Conv")],
)
def test_what_it_cannot_lower_is_left_and_reported(work, body, op):
    assert lower(work, build("float[1,1,2,2,2] x", body, w=(1, 1, 1, 1, 1))).ops == [op]
    assert work.run("check", "out.onnx", *TARGET).returncode == 1


def test_of_a_real_encoder_only_the_mask_stays_outside(work):
    model = onnx.load(ROOT / "examples/t5-encoder.onnx")
    result = work.rewrite(model, *TARGET, "--dim", "batch=3", "--dim", "seq=3")
    result.assert_same_outputs(tolerance=1e-4)
    verdict = check(work)
    assert (refused(verdict), verdict["partitions"]) == (["Cast", "Reshape", "Where"], 1)
