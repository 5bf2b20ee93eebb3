"""The dla target, on whole layers. Each rule alone is tested by its examples."""

import numpy as np
import onnx
import pytest
from layers import build, each

TARGET = ("--target", "dla")
RESHAPING = {"Reshape", "Squeeze", "Unsqueeze"}


def lower(work, model, *flags):
    result = work.rewrite(model, *TARGET, *flags)
    result.assert_faithful(tolerance=2e-5)
    return result


def inner_ranks(result):
    graph = onnx.shape_inference.infer_shapes(result.model).graph
    computed = {name for node in graph.node for name in node.output}
    tensors = [value.type.tensor_type for value in graph.value_info if value.name in computed]
    return {len(t.shape.dim) for t in tensors if t.elem_type == onnx.TensorProto.FLOAT}


def check(work, name="out.onnx"):
    return work.run("check", name, *TARGET)


def shuffle(shape, parts, perm, whole):
    body = f"""r = Relu(x)  p = Reshape(r, parts)  t = Transpose<perm={perm}>(p)
               w = Reshape(t, whole)  y = Tanh(w)"""
    return build(f"float[{shape}] x", body, parts=parts, whole=whole)


IMAGE = "float[2,4,6,6] x"
LSTM = {"w": (2, 12, 4), "r": (2, 12, 3), "b": (2, 24)}
BOTH_WAYS = 'hidden_size=3, direction="bidirectional"'

REFUSED_AS_THEY_ARE = {
    "global-pool": build("float[2,3,56,20] x", "y = GlobalAveragePool(x)"),
    "global-pool-of-primes": build("float[1,3,37,13] x", "y = GlobalAveragePool(x)"),
    "wide-max-pool": build(
        "float[1,2,20,20] x", "y = MaxPool<kernel_shape=[19,13], pads=[9,6,9,6]>(x)"
    ),
    "wide-average-pool": build(
        "float[1,2,20,20] x",
        "y = AveragePool<kernel_shape=[11,9], strides=[2,3], pads=[5,4,2,1]>(x)",
    ),
    "very-wide-average-pool": build(
        "float[1,2,50] x", 'y = AveragePool<kernel_shape=[40], auto_pad="SAME_LOWER">(x)'
    ),
    "pool-that-rounds-up": build(
        IMAGE, "p = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)  y = Relu(p)"
    ),
    "mean-of-image": build(IMAGE, "y = ReduceMean<axes=[2,3], keepdims=0>(x)"),
    "mean-of-features": build("float[2,5,24] x", "y = ReduceMean<axes=[-1]>(x)"),
    "sum-of-everything": build("float[3,10] x", "y = ReduceSum<keepdims=0>(x)"),
    "spatial-attention": build(
        IMAGE,
        """a = ReduceMean<axes=[1]>(x)  m = ReduceMax<axes=[1]>(x)  both = Concat<axis=1>(a, m)
           c = Conv(both, w)  gate = Sigmoid(c)  y = Mul(x, gate)""",
        w=(1, 2, 1, 1),
    ),
    "activations": build("float[2,9] x", "s = HardSwish(x)  n = Neg(s)  y = HardSigmoid(n)"),
    "clip": build(IMAGE, "y = Clip(x, low, high)  y2 = Clip(x, low)", low=-1.0, high=200.0),
    "depth-to-space": build("float[2,8,3,3] x", "y = DepthToSpace<blocksize=2>(x)"),
    "space-to-depth": build(IMAGE, "y = SpaceToDepth<blocksize=3>(x)"),
    "gather": build(
        IMAGE,
        "y = Gather<axis=3>(x, many)  y2 = Gather<axis=1>(x, few)  y3 = Gather<axis=2>(x, one)",
        many=[5, 4, 3, 2, 1, 0, 0, -1, 2, 2],
        few=[3, 0, 1],
        one=-2,
    ),
    "strided-slices": build(
        IMAGE,
        "y = Slice(x, one, end, space, two)  y2 = Slice(x, last, start, channels, last)",
        **{"one": [1, 0], "end": [9, 9], "space": [2, 3], "two": [2, 2]},
        **{"last": [-1], "start": [-9], "channels": [1]},
    ),
    "where": build(f"{IMAGE}, float[2,4,6,6] z, bool[2,1,6,6] c", "y = Where(c, x, z)"),
    "where-by-constant": build(
        f"{IMAGE}, float[2,4,6,6] z", "y = Where(c, x, z)", c=[True, False] * 3
    ),
    "masked-fill": build(f"{IMAGE}, bool[2,1,6,6] c", "y = Where(c, low, x)", low=-np.inf),
    "logic": build(
        "bool[2,9] a, bool[2,9] b, bool[2,9] c",
        "n = Not(a)  o = Or(n, b)  e = Xor(o, c)  y = And(e, a)",
    ),
    "padded-conv-transpose": build(
        IMAGE,
        "y = ConvTranspose<strides=[2,2], pads=[1,0,1,0], output_padding=[1,1], group=2>(x, w, b)",
        w=(4, 3, 3, 3),
        b=(6,),
    ),
    "conv-transpose-to-same-size": build(
        IMAGE,
        'y = ConvTranspose<strides=[2,2], dilations=[1,2], auto_pad="SAME_UPPER">(x, w)',
        w=(4, 2, 3, 2),
    ),
    "patches": build("float[1,3,32,48] x", "y = Conv<strides=[16,16]>(x, w)", w=(1, 3, 1, 16)),
    "long-flatten": build(
        "float[2,170,7,7] x",
        "f = Flatten(x)  y = Gemm(f, w)",
        w=[[0.01, -0.02], [0.03, 0.0]] * 4165,
    ),
    "pad": build(IMAGE, 'y = Pad(x, p)  y2 = Pad<mode="reflect">(x, p)', p=[0, 0, 1, 2] * 2),
    "concat-of-rows": build(IMAGE, "r = Relu(x)  y = Concat<axis=2>(x, r)"),
    "resize-to-sizes": build(IMAGE, "y = Resize(x, , , s)", s=[2, 4, 12, 18]),
    "channel-shuffle": shuffle("2,4,6,6", [2, 2, 2, 6, 6], [0, 2, 1, 3, 4], [2, 4, 6, 6]),
    "pixel-shuffle": shuffle("2,8,3,5", [2, 2, 2, 2, 3, 5], [0, 1, 4, 2, 5, 3], [2, 2, 6, 10]),
    "pixel-unshuffle": shuffle("2,3,4,6", [2, 3, 2, 2, 3, 2], [0, 1, 3, 5, 2, 4], [0, 12, 2, 3]),
    "window-partition": shuffle("1,4,6,5", [1, 2, 2, 3, 2, 5], [0, 1, 3, 2, 4, 5], [6, 4, 5]),
    "sound": build(
        "float[2,3,20] x",
        """c = Conv<pads=[1,1]>(x, w)  a = PRelu(c, slope)  p = MaxPool<kernel_shape=[2]>(a)
           v = AveragePool<kernel_shape=[3], pads=[1,1], count_include_pad=1>(p)
           g = GlobalAveragePool(v)  f = Flatten(g)  s = Gemm(f, head)  y = Softmax(s)""",
        w=(4, 3, 3),
        slope=(4, 1),
        head=(4, 5),
    ),
    "lstm": build(
        "float[5,2,4] x, float[2,2,3] h, float[2,2,3] c",
        f"y, yh, yc = LSTM<{BOTH_WAYS}>(x, w, r, b, , h, c)",
        **LSTM,
    ),
    "lstm-as-exported": build(
        "float[2,5,4] x",
        f"""t = Transpose<perm=[1,0,2]>(x)  s = LSTM<{BOTH_WAYS}>(t, w, r)
            p = Transpose<perm=[0,2,1,3]>(s)  j = Reshape(p, joined)
            u = Transpose<perm=[1,0,2]>(j)  y = MatMul(u, head)""",
        **LSTM,
        joined=[0, 0, -1],
        head=(6, 2),
    ),
    "gru": build(
        "float[5,2,4] x",
        f"y, yh = GRU<{BOTH_WAYS}, linear_before_reset=1>(x, w, r, b)",
        w=(2, 9, 4),
        r=(2, 9, 3),
        b=(2, 18),
    ),
}


@each(REFUSED_AS_THEY_ARE)
def test_it_comes_to_run_whole_at_rank_4(work, model):
    assert check(work, work.save(model)).returncode == 1
    result = lower(work, model)
    assert inner_ranks(result) <= {4}
    verdict = check(work)
    assert verdict.returncode == 0, verdict.stdout


NEVER_NATIVE = {
    "attention": build(
        "float[2,5,12] x",
        """n = LayerNormalization(x, scale)  p = MatMul(n, w)  h = Reshape(p, heads)
           t = Transpose<perm=[2,0,3,1,4]>(h)
           q = Gather(t, zero)  k = Gather(t, one)  v = Gather(t, two)
           keys = Transpose<perm=[0,1,3,2]>(k)  s = MatMul(q, keys)  a = Softmax(s)
           m = MatMul(a, v)  b = Transpose<perm=[0,2,1,3]>(m)  j = Reshape(b, joined)
           y = Add(x, j)""",
        **{"scale": (12,), "w": (12, 36), "heads": [2, 5, 3, 2, 6], "joined": [2, 5, 12]},
        **{"zero": 0, "one": 1, "two": 2},
    ),
    "batch-cut-in-two": shuffle("6,4,4", [2, 3, 2, 2, 4], [0, 2, 1, 4, 3], [0, 0, 6, 4]),
    "mean-of-rank-5": build(
        "float[2,6,4] x",
        "e = Erf(x)  p = Reshape(e, parts)  m = ReduceMean<axes=[0,3]>(p)  y = Exp(m)",
        parts=[2, 3, 2, 2, 2],
    ),
    "embedding": build("int32[2,5] ids", "e = Gather(table, ids)  y = Erf(e)", table=(4, 3)),
    "axes-left-out": build(
        "float[4,6] x",
        """e = Exp(x)  a, b = Split(e)  s = Slice(a, one, two)  n = LpNormalization<axis=0>(b)
           y = Sub(n, s)  y2 = ArgMin<keepdims=0>(e)  y3, y4 = TopK<axis=0>(e, two)""",
        one=[1],
        two=[2],
    ),
    "norms": build(
        "float[2,3,5] x",
        "e = Erf(x)  i = InstanceNormalization(e, p, p)  y = ReduceL2<axes=[-1], keepdims=0>(i)",
        p=(3,),
    ),
    "vectors": build("float[2,3] x, float[3] v", "e = Exp(v)  p = MatMul(x, e)  y = Erf(p)"),
    "quantized": build(
        "float[3,3] x",
        "e = Erf(x)  q = QuantizeLinear(e, s, z)  d = DequantizeLinear(q, s, z)  y = Exp(d)",
        s=[0.5, 0.1, 0.02],
        z=np.array([1, 2, 3], np.int8),
    ),
}


@each(NEVER_NATIVE)
def test_what_it_cannot_lower_is_left_at_rank_4_and_reported(work, model):
    assert inner_ranks(lower(work, model)) == {4}
    assert check(work).returncode == 1


def perceptron(shape, layer):
    body = f"{layer('x', 'a', 1)}  r = Relu(a)  {layer('r', 'y', 2)}"
    return build(f"float[{shape}] x", body, w1=(4, 6), b1=(6,), w2=(6, 3), b2=(3,))


def matmul(x, y, n):
    return f"p{n} = MatMul({x}, w{n})  {y} = Add(p{n}, b{n})"


def gemm(x, y, n):
    return f"{y} = Gemm<alpha=0.5, beta=2.0>({x}, w{n}, b{n})"


@pytest.mark.parametrize(
    ("shape", "layer", "ops"),
    [
        ("5,4", gemm, "Conv Relu Conv"),
        ("N,4", matmul, "Conv Relu Conv"),
        ("2,5,4", matmul, "Transpose Conv Relu Conv Transpose"),
        ("N,S,4", matmul, "MatMul Add Relu MatMul Add"),  # A Conv would refuse an S of 0.
        ("2,3,5,4", matmul, "Transpose Conv Relu Conv Transpose"),
    ],
)
def test_layers_become_convs_with_nothing_between_them(work, shape, layer, ops):
    result = lower(work, perceptron(shape, layer))
    inner = result.ops if shape.count(",") == 3 else result.ops[1:-1]
    assert inner == ops.split()
    assert set(result.ops) - set(inner) <= RESHAPING


def test_what_runs_already_stays(work):
    model = build(
        "float[N,4,6,6] x",
        """c = Conv(x, w)  r = Clip(c, low, high)  p = AveragePool<kernel_shape=[2,2]>(r)
           y = GlobalMaxPool(p)""",
        w=(4, 4, 3, 3),
        low=0.0,
        high=6.0,
    )
    for flags in [(), ("--dim", "N=3")]:
        assert work.rewrite(model, *TARGET, *flags).ops == [n.op_type for n in model.graph.node]
    assert check(work).returncode == 0


@pytest.mark.parametrize(
    ("body", "within", "beyond"),
    [
        ("y = MaxPool<kernel_shape=[{},1]>(x)", 8, 9),
        ("y = MaxPool<kernel_shape=[1,1], strides=[1,{}]>(x)", 16, 17),
        ("y = Conv<strides=[{},1]>(x, w)", 8, 9),
        ("y = Conv<pads=[0,0,{},0]>(x, w)", 1, 2),
        ("y = ConvTranspose<pads=[{},0,0,0]>(x, w)", 0, 1),
        ("y = Concat<axis={}>(x, x)", 1, 2),
        ("y = Softmax<axis={}>(x)", 1, 0),
        ("y = LRN<size={}>(x)", 9, 11),
    ],
)
def test_check_knows_where_a_limit_lies(work, body, within, beyond):
    for value, code in (within, 0), (beyond, 1):
        model = build("float[2,2,20,20] x", body.format(value), w=(2, 2, 2, 2))
        assert check(work, work.save(model)).returncode == code


@pytest.mark.parametrize(
    ("shape", "op", "code"),
    [
        ("4096,1,1,2", "MatMul", 0),
        ("4097,1,1,2", "MatMul", 1),
        ("64,65,1,1,2", "MatMul", 1),
        ("1,1,5000,2", "MatMul", 0),
        ("4097,2", "Gemm", 1),
    ],
)
def test_the_limit_on_the_batch_holds_for_products(work, shape, op, code):
    model = build(f"float[{shape}] x", f"y = {op}(x, w)", w=(2, 2))
    assert check(work, work.save(model)).returncode == code


def test_divisions_and_powers_are_not_counted_on(work):
    model = build(IMAGE, "p = Pow(x, n)  d = Div(p, n)  s = Sin(d)  y = Div(s, x)", n=3.0)
    assert lower(work, model).ops == ["Mul", "Mul", "Mul", "Sin", "Div"]
    report = check(work).stdout
    assert "2 of 5 nodes unsupported" in report and "(unconfirmed)" in report


@pytest.mark.parametrize(
    "body",
    ["y = Where(c, x, zero)", "y = Gather<axis=3>(x, i)", "y = DepthToSpace<blocksize=2>(x)"],
)
def test_infinities_survive_if_finite_data_may_not_be_assumed(work, body):
    model = build("float[1,4,1,2] x", body, c=[True, False], zero=0.0, i=[1, 0] * 9)
    feeds = {"x": np.resize([1, np.inf, -np.inf], (1, 4, 1, 2))}
    assert "finite" in {firing["fidelity"] for firing in lower(work, model).audit["firings"]}
    work.rewrite(model, *TARGET, "--fidelity", "rounding").assert_faithful(feeds=feeds)


@pytest.mark.parametrize(("op", "opset"), [("Gelu", 20), ("Erf", 17)])
def test_approximations_wait_to_be_asked_for(work, op, opset):
    model = build(IMAGE, f"y = {op}(x)", opset)
    assert lower(work, model).ops == [op]
    work.rewrite(model, *TARGET, "--fidelity", "lossy").assert_faithful(tolerance=5e-4)
    assert check(work).returncode == 0


def test_casts_and_integers_keep_their_meaning(work):
    model = build(
        "float[6] x, int64[2] n",
        """i = Cast<to=6>(x)  y = Cast<to=1>(i)  b = Cast<to=9>(x)  y2 = Not(b)
           y3 = Greater(n, big)""",
        big=2**24,
    )
    feeds = {"x": [2.7, -1, 0.5, 0, 5, -0.2], "n": [2**24, 2**24 + 1]}
    work.rewrite(model, *TARGET).assert_faithful(feeds=feeds)


def test_two_wheres_on_one_mask_get_opposite_factors(work):
    body = "y = Where(c, x, zero)  y2 = Where(c, zero, x)"
    result = lower(work, build("float[2,3] x", body, c=[True, False, True], zero=0.0))
    assert "Where" not in result.ops


def test_an_older_tensorrt_gets_no_global_max_pool(work):
    model, older = build(IMAGE, "y = GlobalMaxPool(x)"), ("--set", "tensorrt=8.5")
    assert work.run("check", work.save(model), *TARGET, *older).returncode == 1
    assert lower(work, model, *older).ops == ["MaxPool"]


def test_new_constants_have_the_type_of_the_data(work):
    model = build(
        "float16[2,3,10] x, bool[2,3,10] c",
        "s = HardSwish(x)  w = Where(c, s, x)  y = ReduceMean<axes=[2]>(w)",
    )
    result = work.rewrite(model, *TARGET)
    result.assert_faithful(tolerance=2e-3)
    assert not {"HardSwish", "Where", "ReduceMean"} & set(result.ops)


def test_a_branch_still_sees_the_old_rank(work):
    body = """r = Relu(x)  y = If(c) <
        then_branch = a () => (float[2,3] n) { n = Neg(r) },
        else_branch = b () => (float[2,3] s) { s = Softmax<axis=0>(r) }>"""
    result = work.rewrite(build("float[2,3] x, bool c", body), *TARGET)
    for condition in True, False:
        result.assert_faithful(feeds={"c": condition}, tolerance=1e-6)
    assert "Neg" not in result.counts


def test_a_shape_still_sees_the_old_rank(work):
    lower(work, build("float[N,3] x", "r = Relu(x)  y = Shape(r)  y2 = Softmax(r)"))
