"""A fused attention does what the nodes did, whatever the mask and the sizes are."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import make_feeds, parse, run_model

OPSET, TARGET = ("--opset", "23"), ("--target", "onnxruntime")
requests = pytest.mark.parametrize("flags", [OPSET, TARGET], ids=["opset", "target"])
ADDED = "logits = Add(scores, mask)"
HIDDEN = "logits = Where(mask, fill, scores)"
UNMASKED = "logits = Identity(scores)"
FIXED = {"q": "2,2,3,4", "k": "2,2,3,4", "v": "2,2,3,4", "mask": "2,1,3,3"}
# Each axis that can be open has a name of its own.
OPEN = {"q": "qb,2,qs,4", "k": "kb,2,ks,4", "v": "vb,2,vs,4", "mask": "mb,1,ms,mt"}


def attention(shapes, masking=ADDED, dtype="float", is_guarded=False, opset=18, before=""):
    types = dict.fromkeys(shapes, dtype) | {"mask": dtype if masking == ADDED else "bool"}
    inputs = ", ".join(f"{types[name]}[{shape}] {name}" for name, shape in shapes.items())
    guard = "nan = IsNaN(w)  safe = Where(nan, zero, w)" if is_guarded else "safe = Identity(w)"
    model = parse(
        f"""({inputs}) => ({dtype}[?,?,8] y) <int64[3] join = {{0, 0, 8}}> {{ {before}
        keys = Transpose<perm=[0,1,3,2]>(k)  scores = MatMul(q, keys)  {masking}
        w = Softmax(logits)  {guard}  mixed = MatMul(safe, v)
        back = Transpose<perm=[0,2,1,3]>(mixed)  y = Reshape(back, join) }}""",
        opset,
    )
    kind = np.float16 if dtype == "float16" else np.float32
    for name, value in {"zero": 0, "fill": np.finfo(kind).min}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, kind), name))
    return model


def fuse(work, model, flags):
    result = work.rewrite(model, *flags)
    onnx.checker.check_model(result.model, full_check=True)
    assert result.counts["Softmax"] == 0
    assert result.counts["Attention"] + result.counts["MultiHeadAttention"] == 1
    return result


def hard_rows(kind):
    low = np.finfo(kind).min
    rows = [[low] * 3, [low, -np.inf, low], [-np.inf] * 3, [low, 0, -np.inf], [1, -2, 3]]
    return np.array([*rows, [low, np.nextafter(low, kind(0)), -np.inf]], kind).reshape(2, 1, 3, 3)


@pytest.mark.parametrize("is_guarded", [False, True])
@pytest.mark.parametrize(
    ("flags", "dtype", "kind", "tolerance"),
    [
        (OPSET, "float", np.float32, 1e-5),
        (OPSET, "float16", np.float16, 1e-2),
        (TARGET, "float", np.float32, 1e-5),
        (TARGET, "float16", np.float16, 1e-2),
    ],
)
def test_rows_that_are_masked_all_along(work, flags, dtype, kind, tolerance, is_guarded):
    result = fuse(work, attention(FIXED, dtype=dtype, is_guarded=is_guarded), flags)
    result.assert_same_outputs(feeds={"mask": hard_rows(kind)}, tolerance=tolerance)


@pytest.mark.parametrize(("dtype", "kind"), [("float", np.float32), ("float16", np.float16)])
def test_the_op_gets_no_row_that_newer_runtimes_turn_into_zeros(work, dtype, kind):
    result = fuse(work, attention(FIXED, dtype=dtype), OPSET)
    result.model.graph.output.add(name=result.node("Attention").input[3])
    mask = run_model(result.model, make_feeds(result.model, given={"mask": hard_rows(kind)}))[1]
    assert not (mask <= np.finfo(kind).min).all(axis=-1).any()


@requests
@pytest.mark.parametrize("rows", [[[0, -np.inf, 0]] * 3, [[np.finfo(np.float32).min] * 3] * 3])
def test_a_constant_mask(work, flags, rows):
    model = attention({name: FIXED[name] for name in "qkv"})
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(rows), "mask"))
    fuse(work, model, flags).assert_same_outputs(tolerance=1e-5)


@requests
def test_a_where_still_hides_a_whole_row_and_what_an_unused_slot_holds(work, flags):
    model = attention(FIXED, HIDDEN)
    k = make_feeds(model)["k"]
    k[0, :, 2], k[1, :, 2] = np.nan, np.inf
    hidden = np.broadcast_to([[1, 1, 1], [0, 1, 1], [0, 0, 1]], (2, 1, 3, 3))
    fuse(work, model, flags).assert_same_outputs(feeds={"k": k, "mask": hidden}, tolerance=1e-5)


def test_a_model_that_merely_has_the_opset_keeps_its_nodes(work):
    model = attention(OPEN, opset=23)
    result = work.rewrite(model)
    assert result.counts["Attention"] == 0
    result.assert_faithful(dict.fromkeys(["qb", "kb", "vb", "mb"], 0))
    fuse(work, model, OPSET)


@requests
@pytest.mark.parametrize("masking", [ADDED, HIDDEN], ids=["added", "hidden"])
def test_whatever_the_nodes_broadcast_is_broadcast(work, flags, masking):
    result = fuse(work, attention(OPEN, masking), flags)
    for ones in ["", "qb", "kb vb", "mb", "qb kb vb", "qb kb mb", "qs", "ms", "ks", "mt", "qs ks"]:
        result.assert_same_outputs(dict.fromkeys(ones.split(), 1), tolerance=1e-4)


@requests
@pytest.mark.parametrize("masking", [ADDED, HIDDEN, UNMASKED], ids=["added", "hidden", "none"])
def test_an_empty_cache(work, flags, masking):
    result = fuse(work, attention(OPEN, masking), flags)
    for length in 0, 2:
        result.assert_same_outputs(dict.fromkeys(["ks", "vs", "mt"], length), tolerance=1e-4)


@requests
@pytest.mark.parametrize("masking", [ADDED, HIDDEN, UNMASKED], ids=["added", "hidden", "none"])
def test_no_keys_give_zeros_whatever_an_earlier_run_has_left_in_memory(work, flags, masking):
    model = fuse(work, attention(OPEN, masking), flags).model
    options = ort.SessionOptions()
    options.enable_mem_pattern = False
    session = ort.InferenceSession(model.SerializeToString(), options)
    feeds = make_feeds(model, dict.fromkeys(["qs", "ms", "ks", "vs", "mt"], 20))
    session.run(None, feeds | {name: feeds[name] * np.nan for name in "qkv"})
    (y,) = session.run(None, make_feeds(model, dict.fromkeys(["ks", "vs", "mt"], 0)))
    np.testing.assert_array_equal(y, np.zeros((3, 3, 8)))


@requests
@pytest.mark.parametrize(
    ("before", "shapes"),
    [
        ("q = Compress<axis=2>(x, mask)", "x k v"),
        ("k = Compress<axis=2>(x, mask)  v = Neg(k)", "x q"),
        ("q = Compress<axis=0>(x, mask)  k = Neg(q)  v = Abs(q)", "x"),
    ],
    ids=["queries", "keys", "batch"],
)
def test_zero_detections(work, flags, before, shapes):
    shapes = dict.fromkeys(shapes.split(), "3,2,3,4") | {"mask": "3"}
    result = work.rewrite(attention(shapes, UNMASKED, before=before), *flags)
    for kept in [0, 0, 0], [1, 0, 1]:
        result.assert_same_outputs(feeds={"mask": kept}, tolerance=1e-4)


@requests
def test_a_rotation_whose_positions_broadcast(work, flags):
    text = """(float[xb,2,xs,4] x, float[ab,1,as,2] angles) => (float[?,2,?,4] y) {
        both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
        low, high = Split<axis=-1, num_outputs=2>(x)
        n = Neg(high)  turned = Concat<axis=-1>(n, low)
        a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b) }"""
    result = work.rewrite(text, *flags)
    assert result.counts["RotaryEmbedding"] == 1
    for dims in {}, {"ab": 1}, {"xb": 1}, {"as": 1}, {"xs": 1}, {"xs": 0, "as": 0}:
        result.assert_same_outputs(dims, tolerance=1e-5)


def test_a_written_out_attention_gives_zeros_for_a_row_that_is_masked_all_along(work):
    text = """(float[1,1,2,2] q, bool[2,2] mask) => (float[1,1,2,2] y) {
        y = Attention<is_causal=1>(q, q, q, mask) }"""
    result = work.apply_builtin("lowering/attention.yaml", parse(text, 23), "--fidelity", "finite")
    assert result.counts["Attention"] == 0
    feeds = make_feeds(result.model, given={"mask": [[0, 1], [0, 1]]})
    (y,) = run_model(result.model, feeds)
    np.testing.assert_array_equal(y[0, 0], [[0, 0], feeds["q"][0, 0, 1]])


def test_a_where_that_is_lowered_to_a_sum_does_not_add_two_masks_up(work):
    model = attention(
        FIXED | {"padding": "2,1,1,3"}, "s = Add(scores, padding)  logits = Where(mask, fill, s)"
    )
    result = work.apply_builtin("lowering/masks.yaml", model, "--fidelity", "finite")
    assert result.fired == ["where-as-bias"]
    padding = np.full((2, 1, 1, 3), np.finfo(np.float32).min)
    result.assert_faithful(feeds={"padding": padding}, tolerance=1e-5)
