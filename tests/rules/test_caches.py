"""A decoder's cache goes into the fused attention, for any mask, positions and batch."""

import numpy as np
import pytest
from bench import exports
from harness import all_nodes, attributes, make_feeds, run_model
from layers import with_weights

OPSET, TARGET = ("--opset", "23"), ("--target", "onnxruntime")
requests = pytest.mark.parametrize("flags", [OPSET, TARGET], ids=["opset", "target"])
FUSED = {"Attention", "MultiHeadAttention"}


def makers(model, prefix):
    """The op that makes each value whose name starts so."""
    nodes = all_nodes(model)
    return [node.op_type for node in nodes for name in node.output if name.startswith(prefix)]


def assert_same(result, feeds):
    """With the runtime's optimizations too, since they rewrite the Reshapes."""
    wanted = run_model(result.original, feeds)
    for optimized in False, True:
        for want, got in zip(wanted, run_model(result.model, feeds, optimized), strict=True):
            np.testing.assert_allclose(got, want, 1e-4, 1e-4, strict=True)


def step(model, new, past, past_batch=3):
    """Of a batch whose items are padded on the left, have holes, and are masked all along."""
    random = np.random.default_rng(0)
    mask = np.ones((3, past + new))
    mask[0, :3] = mask[1, 1::2] = mask[2] = 0
    given = {"attention_mask": mask, "position_ids": random.integers(0, 100, (3, new))}
    given["input_ids"] = random.integers(0, 100, (3, new))
    return make_feeds(model, {"batch_size": past_batch, "past_sequence_length": past}, given)


@requests
@pytest.mark.parametrize(("name", "rotations"), [("llama", 8), ("gptj", 8), ("gpt2", 0)])
def test_the_op_makes_every_present(work, flags, name, rotations):
    result = work.rewrite(exports.load(f"{name}-cache"), *flags)
    result.assert_valid()
    assert len(makers(result.model, "present")) == 8
    assert set(makers(result.model, "present")) <= FUSED
    assert result.counts["RotaryEmbedding"] == rotations
    for new, past, past_batch in (5, 0, 1), (1, 6, 3), (3, 4, 3):
        assert_same(result, step(result.original, new, past, past_batch))


@pytest.mark.parametrize("name", ["t5", "whisper"])
def test_both_branches_of_a_merged_decoder(work, name):
    result = work.rewrite(exports.load(f"{name}-merged"), *TARGET)
    result.assert_valid()
    assert (result.counts["MultiHeadAttention"], result.counts["Softmax"]) == (12, 0)
    assert makers(result.model, "present").count("MultiHeadAttention") == 18
    for past in 0, 4:
        dims = {"decoder_sequence_length": 1 if past else 3, "past_decoder_sequence_length": past}
        assert_same(result, make_feeds(result.original, dims, {"use_cache_branch": [past > 0]}))


def layer(sizes, cache, dtype="float"):
    """Six heads of queries share two of keys. No two inputs are known to share a size."""
    text = f"""({dtype}[xb,6,xs,4] x, {dtype}[{sizes}] mask,
                {dtype}[kb,2,kp,4] past_key, {dtype}[vb,2,vp,4] past_value) =>
        ({dtype}[?,6,?,4] y, {dtype}[?,2,?,4] keys, {dtype}[?,2,?,4] values)
        <int64[6] each = {{0, 0, 0, 1, 1, 1}}, int64[2] first = {{0, 1}},
         int64[2] last = {{4, 5}}> {{
        q = Mul(x, w)  k = Gather<axis=1>(x, first)  v = Gather<axis=1>(x, last)  {cache}
        all_keys = Gather<axis=1>(keys, each)  all_values = Gather<axis=1>(values, each)
        turned = Transpose<perm=[0,1,3,2]>(all_keys)  scores = MatMul(q, turned)
        logits = Add(scores, mask)  weights = Softmax(logits)  y = MatMul(weights, all_values) }}"""
    return with_weights(text, 18, np.float16 if dtype == "float16" else np.float32, w=(4,))


APPENDED = "keys = Concat<axis=2>(past_key, k)  values = Concat<axis=2>(past_value, v)"


@pytest.mark.parametrize(
    "flags", [OPSET, TARGET, (*TARGET, "--set", "onnxruntime=1.21")], ids=["opset", "any", "1.21"]
)
@pytest.mark.parametrize("mask", ["mb,1,ms,mt", "mb,6,ms,mt", "ms,mt"])
def test_grouped_heads_under_a_mask_that_broadcasts(work, flags, mask):
    result = work.rewrite(layer(mask, APPENDED), *flags)
    result.assert_valid()
    (node,) = [node for node in result.model.graph.node if node.op_type in FUSED]
    assert node.output[1:] == ["keys", "values"]
    assert attributes(node).get("num_heads", 2) == 2
    for ones in "", "mb", "ms", "mt", "xb kb vb":
        dims = {"xs": 2, "ms": 2, "mt": 5} | dict.fromkeys(ones.split(), 1)
        assert_same(result, make_feeds(result.original, dims))
    assert_same(result, make_feeds(result.original, {"kb": 1, "vb": 1, "kp": 0, "vp": 0}))


def test_a_cache_of_float16(work):
    result = work.rewrite(layer("mb,1,ms,mt", APPENDED, "float16"), *TARGET)
    assert makers(result.model, "keys") == ["MultiHeadAttention"]
    result.assert_faithful({"mt": 6}, tolerance=1e-2)


def test_the_cache_of_an_encoder_is_not_copied_even_for_beams(work):
    text = """(float[xb,2,xs,4] x, float[kb,2,kp,4] k, float[vb,2,vp,4] v, float[mb,1,1,mt] mask) =>
        (float[?,2,?,4] y) {
        q = Mul(x, w)  keys = Transpose<perm=[0,1,3,2]>(k)  scores = MatMul(q, keys)
        logits = Add(scores, mask)  weights = Softmax(logits)  y = MatMul(weights, v) }"""
    result = work.rewrite(with_weights(text, 13, w=(4,)), *TARGET)
    assert result.node("MultiHeadAttention").input[1:3] == ["k", "v"]
    for ones in "", "kb vb", "kb vb mb", "xb", "xb kb vb":
        assert_same(result, make_feeds(result.original, dict.fromkeys(ones.split(), 1)))
    assert_same(result, make_feeds(result.original, dict.fromkeys(["kp", "vp", "mt"], 0)))
