"""Names of dimensions prove nothing, and what a graph needs in order to run proves much."""

import numpy as np
import pytest
from graph.facts.written_facts import shapes_in
from harness import parse, run_model

CONSTANTS = """
    int64[1] zero = {0}, int64[1] one = {1}, int64[1] minus = {-1}, int64[1] four = {4},
    int64[2] parts = {1, 3}, float[4,1] weight = {1, 2, 3, 4}, float[1,4,1] kernel = {1, 2, 3, 4}
"""
# `same` is folded only if the two sizes are proved equal.
COMPARED = "left = Shape<start=-1>({})  right = Shape<start=-1>({})  same = Equal(left, right)"


def feed(**shapes):
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def compare(work, inputs, body, *flags, sizes=("a", "b")):
    compared = COMPARED.format(*sizes)
    model = f"({inputs}) => (bool[1] same, float y) <{CONSTANTS}> {{ {body} {compared}"
    return work.rewrite(model + " y = ReduceSum<keepdims=0>(made) }", *flags)


def test_one_name_is_one_size_only_on_request(work):
    inputs, body = "float[n] a, float[n] b", "made = Add(a, b)"
    result = compare(work, inputs, body)
    result.assert_faithful(feeds=feed(a=[3], b=[1]))
    assert "Equal" in result.ops
    assert "Equal" not in compare(work, inputs, body, "--trust-dim-names").ops


PROOFS = {
    "MatMul": ("[?,?]", "[?,?]", "t = Transpose(b)  made = MatMul(a, t)", [2, 3], [5, 3]),
    "Gemm": ("[?,?]", "[?,?]", "made = Gemm<transB=1>(a, b)", [2, 3], [5, 3]),
    "a weight": ("[?,?]", "[4]", "made = MatMul(a, weight)", [2, 4], [4]),
    "Concat": ("[2,?]", "[1,?]", "made = Concat<axis=0>(a, b)", [2, 3], [1, 3]),
    "Split": ("[?]", "[4]", "made, rest = Split(a, parts)", [4], [4]),
    "Squeeze": ("[?]", "[1]", "made = Squeeze(a, zero)", [1], [1]),
    "Conv": ("[1,?]", "[4]", "u = Unsqueeze(a, minus)  made = Conv(u, kernel)", [1, 4], [4]),
    "a count": ("[?]", "[?]", "s = Shape(b)  made = Reshape<allowzero=1>(a, s)", [3], [3]),
    "a clamp": (
        "[?]",
        "[?]",
        "table = ConstantOfShape(four)  n = Shape(a)  cut = Slice(table, zero, n)"
        "  sum = Add(a, cut)  dot = MatMul(cut, b)  made = Add(sum, dot)",
        [3],
        [3],
    ),
}


@pytest.mark.parametrize("proof", PROOFS)
def test_what_a_node_requires_makes_sizes_equal(work, proof):
    a, b, body, *shapes = PROOFS[proof]
    result = compare(work, f"float{a} a, float{b} b", body)
    assert "Equal" not in result.ops
    result.assert_faithful(feeds=feed(a=shapes[0], b=shapes[1]), tolerance=1e-6)


def test_a_broadcast_is_pinned_down_by_a_later_node_but_its_operand_is_not(work):
    inputs, body = "float[n] a, float[n] b", "sum = Add(a, b)  made = MatMul(sum, a)"
    assert "Equal" not in compare(work, inputs, body, sizes=("sum", "a")).ops
    compare(work, inputs, body).assert_faithful(feeds=feed(a=[3], b=[1]), tolerance=1e-6)


def test_a_count_pins_down_the_broadcast_of_batch_and_length_together(work):
    body = """
        sum = Add(a, b)  front = Shape<end=2>(a)  target = Concat<axis=0>(front, minus)
        wide = Reshape(sum, target)  made = MatMul(wide, weight)
        t = Transpose<perm=[0,2,1]>(sum)  u = Transpose<perm=[0,2,1]>(a)
    """
    result = compare(work, "float[n,s,4] a, float[n,s,4] b", body, sizes=("t", "u"))
    assert {"Equal", "Reshape"}.isdisjoint(result.ops)
    result.assert_faithful(feeds=feed(a=[2, 3, 4], b=[1, 3, 4]), tolerance=1e-6)


def test_grouped_heads_pin_down_the_length_that_was_read_off_another_input(work):
    # There are 1 or 4 heads of queries, and twice as many as of keys.
    body = """
        n = Shape(b)  target = Concat<axis=0>(n, minus)  twice = Concat<axis=0>(a, a)
        wide = Concat<axis=0>(twice, twice)  keys = Reshape<allowzero=1>(twice, target)
        queries = Reshape<allowzero=1>(wide, target)  four_heads = Transpose(weight)
        scores = Mul(queries, four_heads)  made = Concat<axis=1>(scores, keys)
    """
    result = compare(work, "float[n] a, float[n] b", body)
    assert "Equal" not in result.ops
    result.assert_faithful(feeds=feed(a=[3], b=[3]), tolerance=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        "unread = MatMul(a, b)  made = Neg(a)",
        "made = If(c) <then_branch = yes () => (float t) { t = MatMul(a, b) },"
        " else_branch = no () => (float e) { e = ReduceSum<keepdims=0>(a) }>",
        'made = Loop("", c, start) <body = body (int64 i, bool go, float x) => (bool more, float z)'
        " { more = Not(go)  p = MatMul(a, b)  z = Add(x, p) }>",
    ],
)
def test_a_node_that_need_not_run_proves_nothing(work, body):
    result = compare(work, "float[n] a, float[n] b, bool c, float start", body)
    feeds = feed(a=[3], b=[2], start=[]) | {"c": np.array(False)}
    assert run_model(result.model, feeds)[0].tolist() == [False]


def test_a_branch_knows_its_own_constraints(work):
    result = work.rewrite(
        """(float[n] a, float[n] b, bool c) => (float[?] y) {
          y = If(c) <
            then_branch = yes () => (float[?] t) {
              p = MatMul(a, b)  q = Mul(b, p)  s = Shape(a)  t = Expand(q, s)
            },
            else_branch = no () => (float[?] e) { r = Neg(b)  u = Shape(a)  e = Expand(r, u) }>
        }"""
    )
    assert result.counts["Expand"] == 1
    result.assert_faithful(feeds=feed(a=[3], b=[3]) | {"c": True})
    result.assert_faithful(feeds=feed(a=[3], b=[1]) | {"c": False})


def test_an_empty_cache_may_have_another_batch(work):
    result = work.rewrite(
        """(float[n,p] past, float[n,2] x) => (float[?,?] y, int64[1] count, int64[1] given) {
          y = Concat<axis=1>(past, x)  count = Shape<end=1>(y)  given = Shape<end=1>(past)
        }"""
    )
    result.assert_faithful(feeds=feed(past=[1, 0], x=[3, 2]))


def test_two_sizes_that_are_zero_at_once_keep_the_shape_of_the_result(work):
    result = work.rewrite(
        """(float[b,s,4] x) => (float[?,?,?] y, int64[3] shape) {
          flat = Flatten<axis=2>(x)  soft = Softmax(flat)  target = Shape(x)
          back = Reshape(soft, target)  y = Neg(back)  shape = Shape(back)
        }"""
    )
    assert run_model(result.original, feed(x=[0, 0, 4]))[0].shape == (0, 4, 4)
    for shape in [0, 0, 4], [0, 3, 4], [2, 3, 4]:
        result.assert_faithful(feeds=feed(x=shape))


@pytest.mark.parametrize(
    "hashed", ["Mul(n, large)", "Mul(square, square)", "Add(n, largest)", "Mul(n, five)"]
)
def test_arithmetic_on_a_size_may_wrap_around(work, hashed):
    result = work.rewrite(
        f"""(bool[N] x) => (int64 y, bool z) <int64 large = {{6364136223846793005}},
            int64 largest = {{9223372036854775807}}, int64 five = {{5}}, int64 zero = {{0}}> {{
          n = Size(x)  square = Mul(n, n)  m = {hashed}  y = Mod(m, five)  z = Less(m, zero)
        }}"""
    )
    assert ("Mod" in result.ops) == ("five" not in hashed)
    for size in 3, 60_000:
        result.assert_faithful({"N": size})


@pytest.mark.parametrize("call", ["com.microsoft.Gelu(x)", "local.Same(x)"])
def test_the_declared_sizes_of_an_opaque_node_are_not_believed(work, call):
    model = parse(
        f"""(float[1,N,4] x) => (float[1,?,4] y, int64[1] rank) <float[1,1,4] t> {{
          t = {call}  y = ReduceMean<axes=[1]>(t)  s = Shape(t)  rank = Shape(s)
        }}
        <domain: "local", opset_import: ["" : 17]> Same (a) => (b) {{ b = Identity(a) }}""",
        opset=17,
        imports={"com.microsoft": 1, "local": 1},
    )
    result = work.rewrite(model)
    assert "Shape" not in result.ops
    result.assert_same_outputs()


def test_a_new_custom_op_has_the_sizes_of_what_it_replaced(work):
    rules = """rules:
      - {id: fuse, imports: {com.microsoft: 1}, match: Erf(x), rewrite: com.microsoft.Gelu(x)}
    """
    model = """(float[N,4] x) => (float[N,4] y) <int64[2] same = {-1, 4}> {
      t = Erf(x)  u = Reshape(t, same)  v = Neg(u)  y = Tanh(v)
    }"""
    result = work.rewrite(model, "--rules", work.write("rules.yaml", rules))
    assert result.ops == ["Gelu", "Neg", "Tanh"]
    assert shapes_in(result.model.graph)["v"] == ["N", 4]


def test_value_info_has_only_what_follows_from_each_nodes_inputs(work):
    result = work.rewrite(
        """(float[batch,seq] x, float[batch,"unk__0"] mask, float[1,512] table) => (float[?,?] y)
        <int64[1] zero = {0}, int64[1] one = {1}> {
          first = Neg(x)  second = Neg(mask)  again = Abs(second)
          n = Shape<start=1>(x)  cut = Slice(table, zero, n, one)  sum = Add(first, cut)
          twice = Concat<axis=1>(first, first)  y = Concat<axis=1>(sum, again, twice)
        }"""
    )
    shapes = shapes_in(result.model.graph)
    assert (shapes["first"], shapes["cut"]) == (["batch", "seq"], [1, None])
    assert shapes["sum"] == ["batch", None]
    assert shapes["second"] == shapes["again"] == ["unk__1", "unk__0"]


def test_value_info_does_not_say_that_two_broadcasts_are_equal(work):
    result = work.rewrite(
        """(float[batch] x, float[batch] mask) => (float[?] y) {
          sum = Add(x, mask)  again = Abs(sum)  y = Neg(again) }"""
    )
    shapes = shapes_in(result.model.graph)
    assert (shapes["sum"], shapes["again"]) == (["unk__0"], ["unk__1"])


def test_explain_says_when_a_name_would_have_done(work):
    work.save("(float[n] a, float[n] b) => (float[n] y) { s = Shape(a)  y = Expand(b, s) }")
    run = work.run("explain", "in.onnx", "expand-noop")
    assert "b.shape[0]" in run.stdout
    assert "--trust-dim-names" in run.stdout
