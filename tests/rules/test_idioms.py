"""The default keeps the forms that other runtimes need, and the targets that gain do not."""

import pytest
from layers import ROTARY, with_weights

GATHERS = {
    "shuffle-as-gather": """(float[N,6,4] x) => (float[N,6,4] y)
        <int64[4] g = {0, 2, 3, 4}, int64[3] s = {0, 6, 4}> {
        r = Reshape(x, g)  t = Transpose<perm=[0,2,1,3]>(r)  y = Reshape(t, s) }""",
    "roll-as-gather": """(float[3,4] x) => (float[3,4] y) <int64[2] s = {1, 2}> {
        a, b = Split(x, s)  y = Concat<axis=0>(b, a) }""",
    "repeat-as-gather": """(float[N,2,4] x) => (float[N,4,4] y)
        <int64[1] a = {2}, int64[4] e = {1, 2, 2, 4}, int64[3] s = {0, 4, 4}> {
        u = Unsqueeze(x, a)  w = Expand(u, e)  y = Reshape(w, s) }""",
}


@pytest.mark.parametrize("rule", GATHERS)
def test_rows_are_gathered_only_on_request(work, rule):
    result = work.rewrite(GATHERS[rule])
    assert "Gather" not in result.ops
    assert work.rewrite(GATHERS[rule], "--disable", rule).stderr == ""
    for flags in ("--enable", rule), ("--target", "onnxruntime"), ("--target", "coreml"):
        result = work.rewrite(GATHERS[rule], *flags)
        assert rule in result.fired
        result.assert_faithful()


def test_a_rotation_keeps_its_negation(work):
    result = work.rewrite(ROTARY)
    assert [result.counts[op] for op in ("Neg", "Gather")] == [2, 0]
    result.assert_faithful({"B": 3}, tolerance=1e-4)


BOTH_WAYS = "t = Transpose<perm=[0,2,1,3]>(s)  q = Reshape(t, joined)"
ONE_WAY = "q = Squeeze(s, one)"


@pytest.mark.parametrize(("op", "gates"), [("LSTM", 4), ("GRU", 3), ("RNN", 1)])
@pytest.mark.parametrize("last", ["Transpose<perm=[1,0,2]>(q)", "Reshape(q, flat)"])
@pytest.mark.parametrize(
    ("ways", "tail", "ops"), [(1, ONE_WAY, ["Squeeze"]), (2, BOTH_WAYS, ["Transpose", "Reshape"])]
)
def test_a_recurrent_layer_keeps_the_nodes_after_it(work, op, gates, last, ways, tail, ops):
    direction = "forward" if ways == 1 else "bidirectional"
    text = f"""(float[5,1,2] x) => (float[1,5,{3 * ways}] y)
        <int64[1] one = {{1}}, int64[3] joined = {{0, 0, -1}}, int64[3] flat = {{1, 5, -1}}> {{
        s, h = {op}<hidden_size=3, direction="{direction}">(x, w, r)  {tail}  y = {last} }}"""
    model = with_weights(text, 18, w=(ways, 3 * gates, 2), r=(ways, 3 * gates, 3))
    result = work.rewrite(model)
    assert result.ops == [op, *ops, last.split("(")[0].split("<")[0]]
    result.assert_faithful()
    result = work.rewrite(model, "--target", "onnxruntime")
    assert result.ops == [op, "Reshape"]
    result.assert_faithful()


def test_one_row_of_data_is_not_gathered_by_a_vector(work):
    text = """(float[2,5,8] x) => (float[2,1,8] y) <int64 i = {2}, int64[1] a = {1}> {
        g = Gather<axis=1>(x, i)  y = Unsqueeze(g, a) }"""
    assert work.rewrite(text).ops == ["Gather", "Unsqueeze"]
    result = work.rewrite(text, "--set", "keep_idioms=false")
    assert result.ops == ["Gather"]
    result.assert_faithful()


def test_fixed_sizes_make_no_unsqueeze_of_several_axes(work):
    result = work.rewrite("""(float[2,4] x) => (float[2,4,1,1] y) <int64[1] a = {2}> {
        u = Unsqueeze(x, a)  y = Unsqueeze(u, a) }""")
    assert result.ops == ["Reshape"]
    result.assert_faithful()
