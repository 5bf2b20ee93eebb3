"""What comes after an If may decide it, and its condition holds inside its branches."""

import pytest


def squeeze(name, source, axis):
    """As PyTorch writes it."""
    return f"""
      {name}_axis = Constant<value_ints=[{axis}]>()  {name}_shape = Shape({source})
      {name}_size = Gather({name}_shape, {name}_axis)  {name}_is = Equal({name}_size, one)
      {name} = If({name}_is) <
        then_branch = p () => (float[] a) {{ a = Squeeze({source}, {name}_axis) }},
        else_branch = q () => (float[] b) {{ b = Identity({source}) }}>"""


def after_squeeze(nodes, shape="N,2,K", output="?,?"):
    return f"""(float[{shape}] x, float[2,2] w) => (float[{output}] y) <int64[1] one = {{1}}> {{
      {squeeze("s", "x", -1)} {nodes}
    }}"""


BY_RANK = """shape = Shape(s)  rank = Shape(shape)  is_vector = Equal(rank, one)
  m = If(is_vector) <then_branch = u () => (float[] c) { c = Unsqueeze(s, one) },
                     else_branch = v () => (float[] d) { d = Identity(s) }>"""


@pytest.mark.parametrize(
    "model",
    [
        after_squeeze("r = Relu(s)  y = Gemm(r, w)"),
        after_squeeze("y = Transpose<perm=[1,0]>(s)"),
        after_squeeze(f"{BY_RANK}  y = Gemm(m, w)"),
        after_squeeze(f"{squeeze('t', 's', 2)}  y = Gemm(t, w)", shape="N,2,K,K"),
    ],
    ids=["product", "transpose", "through an If", "twice"],
)
def test_an_if_is_decided_if_one_branch_would_make_a_later_node_fail(work, model):
    result = work.rewrite(model)
    assert result.counts["If"] == result.counts["Shape"] == 0
    result.assert_faithful({"K": 1})


def test_the_branch_that_stays_may_be_the_else(work):
    result = work.rewrite(after_squeeze("y = Transpose<perm=[2,0,1]>(s)", output="?,?,?"))
    assert result.ops == ["Transpose"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("model", "runs"),
    [
        (after_squeeze("y = Flatten(s)"), [1, 2]),
        (after_squeeze("unread = Gemm(s, w)  y = Flatten(s)"), [1]),
        # ONNX Runtime takes a vector for a matrix, and an empty part of any rank.
        (after_squeeze("y = Gemm(s, w)", shape="2,K"), [1, 2]),
        (after_squeeze("y = Concat<axis=0>(w, s)"), [1]),
    ],
    ids=["both run", "dead node", "vector", "empty part"],
)
def test_an_if_stays_if_both_branches_may_run(work, model, runs):
    result = work.rewrite(model)
    assert result.counts["If"] == 1
    for size in runs:
        result.assert_faithful({"K": size})


def nested(outer, inner, branch="then"):
    """An If on `inner` in one branch of an If on `outer`. Each condition is an op's call."""
    other = "else" if branch == "then" else "then"
    return f"""(float[N] x, bool c, bool d) => (float[N] y)
      <int64 one = {{1}}, int64 two = {{2}}> {{
      n = Size(x)  a = {outer}
      y = If(a) <{other}_branch = p () => (float[N] e) {{ e = Neg(x) }},
                 {branch}_branch = q () => (float[N] t) {{
        b = {inner}
        t = If(b) <then_branch = u () => (float[N] f) {{ f = Sin(x) }},
                   else_branch = v () => (float[N] g) {{ g = Cos(x) }}>
      }}>
    }}"""


@pytest.mark.parametrize(
    ("outer", "inner", "branch", "left"),
    [
        ("Identity(c)", "Not(c)", "then", {"Cos"}),
        ("And(c, d)", "Or(d, d)", "then", {"Sin"}),
        ("And(c, d)", "Or(d, d)", "else", {"Sin", "Cos"}),
        ("Or(c, d)", "And(c, d)", "else", {"Cos"}),
        ("Equal(n, one)", "Less(n, two)", "then", {"Sin"}),
        ("Equal(n, one)", "Equal(one, n)", "else", {"Cos"}),
        ("Equal(n, one)", "Equal(n, two)", "else", {"Sin", "Cos"}),
        ("Greater(n, two)", "LessOrEqual(n, one)", "then", {"Cos"}),
        ("Greater(n, one)", "Greater(n, two)", "then", {"Sin", "Cos"}),
        ("Greater(n, one)", "GreaterOrEqual(n, two)", "else", {"Cos"}),
        ("Greater(n, one)", "Equal(n, one)", "else", {"Sin", "Cos"}),
    ],
)
def test_a_condition_decides_the_ifs_inside_its_branches(work, outer, inner, branch, left):
    result = work.rewrite(nested(outer, inner, branch))
    assert {"Sin", "Cos"} & set(result.counts) == left
    for size in range(4):
        result.assert_faithful({"N": size}, {"c": size & 1, "d": size & 2})


def test_a_size_is_known_inside_the_branch_and_not_after_it(work):
    result = work.rewrite(
        """(float[N] x) => (int64 y) <int64 one = {1}> {
          n = Size(x)  c = Equal(n, one)
          z = If(c) <then_branch = p () => (float[?] a) { k = Shape(x)  a = Tile(x, k) },
                     else_branch = q () => (float[?] b) { b = Neg(x) }>
          y = Size(z)
        }"""
    )
    assert result.counts["Tile"] == 0
    for size in 1, 3:
        result.assert_faithful({"N": size})
