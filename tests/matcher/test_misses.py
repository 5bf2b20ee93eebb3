"""Which part of a rule a miss is blamed on, and in what words."""

import json

import pytest
from harness import parse

DEFINITIONS = """
ops:
  Rounding: [Floor, Ceil]
patterns:
  square(v): Pow(v, 2) | Mul(v, v)
  float_root(v):
    match: Sqrt(v)
    where: v.dtype == float16
functions:
  is_matrix(w): const(w) and w.rank == 2
  is_small(w): |
    count = prod(w.shape)
    is_matrix(w) and count < 2
  is_image(v): |
    fits = true
    for size in v.shape: fits = fits and size > 0
    fits = fits and v.rank == 4
    fits
  counts_to_two(v): |
    n = 0
    while n < 1: n = n + 1
    n == 2
"""


def nearest(work, match, body, inputs="float[2,2] x, float[2,2] w", constants="", **keys):
    """The nearest miss of a rule in a graph whose output is `y`."""
    rule = {"id": "r", "match": match, "rewrite": "x", **keys}
    rules = work.write("rules.yaml", f"{DEFINITIONS}rules:\n  - {json.dumps(rule)}\n")
    model = parse(
        f"({inputs}) => (float[2,2] y) {f'<{constants}>' if constants else ''} {{ {body} }}",
        imports={"acme": 1},
    )
    run = work.run("explain", work.save(model), "r", "--target", "none", "--rules", rules, "--json")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)["misses"][0]


def parts(miss):
    return [part["text"] for part in miss["path"]]


# A pattern, a graph, the part to blame, and what is said of it.
PATTERN_CASES = [
    (
        "Gemm(x, w)",
        "y = Gemm<transB=1>(x, w)",
        "Gemm(x, w)",
        "`transB` is 1, and the pattern does not mention it",
    ),
    (
        "Gemm(x, w)",
        "y = Gemm(x, w, w)",
        "Gemm(x, w)",
        "the input `C` is 'w', and the pattern does not mention it",
    ),
    (
        "Gemm(x, w, c)",
        "y = Gemm(x, w)",
        "Gemm(x, w, c)",
        "the input `C` is absent, and the pattern needs `c`",
    ),
    (
        "Neg(Gemm(x, w, transA=1))",
        "[g] t = Gemm(x, w)  y = Neg(t)",
        "1",
        "in Gemm node 'g', `transA` is 0, not 1",
    ),
    (
        "Gemm(x, w, transA=t, transB=t)",
        "y = Gemm<transB=1>(x, w)",
        "t",
        "`transB` is 1, but `t` is 0 elsewhere",
    ),
    ("Neg(Relu(x))", "t = Abs(x)  y = Neg(t)", "Relu(x)", "'t' is made by Abs, not by Relu"),
    ("Neg(Relu(x))", "y = Neg(x)", "Relu(x)", "'x' is an input of the model, not made by Relu"),
    ("Neg(Relu(x) | Erf(x))", "t = Abs(x)  y = Neg(t)", "Relu(x) | Erf(x)", "not by Erf or Relu"),
    ("Neg(Abs?(Relu(x)))", "t = Erf(x)  y = Neg(t)", "Abs?(Relu(x))", "not by Abs or Relu"),
    ("Neg(square(x))", "t = Abs(x)  y = Neg(t)", "square(x)", "not by Mul or Pow"),
    ("Neg(Relu(x))", "t = acme.Relu(x)  y = Neg(t)", "Relu(x)", "made by acme.Relu, not by Relu"),
    (
        "Sub(x, x)",
        "y = Sub(x, w)",
        "x",
        "`x` is 'w' (float32[2, 2], an input of the model) here, but 'x'",
    ),
    (
        "Rounding(Rounding(x))",
        "t = Ceil(x)  y = Floor(t)",
        "Rounding(x)",
        "the op is Ceil, but its class is Floor",
    ),
    (
        "Neg(Dropout(x))",
        "t, m = Dropout(x)  n = Not(m)  y = Neg(t)",
        "Dropout(x)",
        "'m' is an output too",
    ),
    (
        "Not(Dropout(x))",
        "t, m = Dropout(x)  n = Not(m)  y = Neg(t)",
        "Dropout(x)",
        "'m' is not the first output",
    ),
    (
        "Expand(x, shape=s)",
        "t = acme.Foo(x)  y = Expand(x, t)",
        "Expand(x, shape=s)",
        "`shape` is 't'",
    ),
    ("s = Sigmoid(x); Neg(x)", "y = Neg(x)", "Sigmoid(x)", "no other node that follows 'x'"),
    (
        "Sum(*Neg(xs), x)",
        "a = Neg(x)  b = Abs(x)  c = Erf(x)  y = Sum(a, b, c)",
        "Neg(xs)",
        "not by Neg",
    ),
    (
        "*ps = Split(x, **_); Concat(*_, *ps, axis=0)",
        "y = Concat<axis=0>(x, w)",
        "Split(x, **_)",
        "not made by Split",
    ),
    # Of the orders of a commutative op's inputs, the one that comes further.
    (
        "Add(Neg(Relu(x)), w)",
        "a = Abs(x)  b = Neg(a)  y = Add(w, b)",
        "Relu(x)",
        "'a' is made by Abs",
    ),
    # An alternative that fails is no reason, if another fits.
    ("Sub(Neg(Neg(x)) | x, Relu(w))", "a = Neg(x)  y = Sub(a, w)", "Relu(w)", "not made by Relu"),
]


@pytest.mark.parametrize(("match", "body", "part", "reason"), PATTERN_CASES)
def test_the_part_of_the_pattern_is_named(work, match, body, part, reason):
    miss = nearest(work, match, body)
    assert parts(miss) == [part]
    assert reason in miss["reason"]


def test_a_number_is_compared_with_the_constant_in_either_place(work):
    for body in ["y = Mul(c, x)", "y = Mul(x, c)"]:
        miss = nearest(work, "Mul(x, 2)", body, constants="float c = {3}")
        assert miss["reason"] == "'c' (float32[], the constant 3) is not the constant `2`"


def test_a_number_that_may_widen_the_result(work):
    miss = nearest(work, "Mul(x, 1)", "y = Mul(x, c)", "float[2] x", "float[2,1] c = {1, 1}")
    assert "cannot widen the result" in miss["reason"]


def test_a_named_pattern_is_followed_to_its_own_line(work):
    miss = nearest(work, "Neg(square(x))", "t = Pow(x, c)  y = Neg(t)", constants="float c = {3}")
    assert miss["path"] == [
        {"source": "rules.yaml:23", "text": "square(x)"},
        {"source": "rules.yaml:4", "text": "2"},
    ]
    miss = nearest(work, "Neg(float_root(x))", "t = Sqrt(x)  y = Neg(t)")
    assert parts(miss) == ["float_root(x)", "v.dtype == float16"]
    assert miss["reason"] == "the guard is false: `v.dtype` is float32"


def test_an_outside_user_is_named(work):
    body = "c = Abs(x)  [n17] z = Erf(c)  y = Neg(c)"
    miss = nearest(work, "c = Abs(x); Neg(c)", body)
    assert miss["reason"] == "`c` is also used by Erf node 'n17'"
    assert "shared" in miss["advice"]
    miss = nearest(work, "c = Abs(x); Neg(c)", body, where="x.rank == 3")
    assert miss["reason"] == "the guard is false: `x.rank` is 2"
    assert miss["details"] == ["besides, `c` is also used by Erf node 'n17'"]


def test_a_graph_output_is_a_user(work):
    miss = nearest(work, "c = Abs(x); Neg(c)", "y = Abs(x)  z = Neg(y)")
    assert miss["reason"] == "`c` ('y') is also an output of the graph main"


# A guard on `MatMul(x, w)` with a constant `w`, the way to the condition, and its values.
GUARD_CASES = [
    ("x.rank == 2 and w.rank == 3 and x.rank == 4", ["w.rank == 3"], "is false: `w.rank` is 2"),
    ("is_small(w)", ["is_small(w)", "count < 2"], "is false: `count` is 4"),
    (
        "is_small(x)",
        ["is_small(x)", "is_matrix(w)", "const(w)"],
        "`w` is 'x' (float32[2, 2], an input",
    ),
    ("tall", ["tall", "rows > 2"], "is false: `rows` is 2"),
    ("const(w, x)", ["const(w, x)"], "is false: `x` is 'x' (float32[2, 2], an input of the model)"),
    ("all(e < 3 for e in elements(w))", ["e < 3"], "is false: `e` is 3"),
    ("w is none or w.rank == 1", ["w.rank == 1"], "is false: `w.rank` is 2"),
    ("not is_matrix(w)", ["not is_matrix(w)"], "`w.rank` is 2"),
    ("x is Relu(_)", ["x is Relu(_)", "Relu(_)"], "'x' is an input of the model, not made by Relu"),
    (
        "x.shape[5] == 1",
        ["x.shape[5] == 1"],
        "cannot be proved: `x.shape[5]` is unknown; `x.shape` is [2, 2]",
    ),
    ("x.value == 1", ["x.value == 1"], "cannot be proved: `x.value` is unknown; `x` is 'x'"),
]


@pytest.mark.parametrize(("guard", "path", "reason"), GUARD_CASES)
def test_the_condition_of_the_guard_is_named(work, guard, path, reason):
    lets = {"rows": "x.shape[0]", "tall": "x.rank == 2 and rows > 2"}
    weights = "float[2,2] w = {1, 2, 3, 4}"
    miss = nearest(
        work, "MatMul(x, w)", "y = MatMul(x, w)", "float[2,2] x", weights, where=guard, let=lets
    )
    assert parts(miss) == path
    assert reason in miss["reason"]


@pytest.mark.parametrize(
    ("guard", "part"), [("is_image(x)", "fits"), ("counts_to_two(x)", "n == 2")]
)
def test_a_name_that_a_loop_carries_is_not_followed(work, guard, part):
    assert parts(nearest(work, "Neg(x)", "y = Neg(x)", where=guard)) == [guard, part]


def test_each_side_of_an_or_is_explained(work):
    miss = nearest(work, "Neg(x)", "y = Neg(x)", where="x.rank == 1 or x.dtype == int8")
    assert miss["details"] == [
        "`x.rank == 1` is false: `x.rank` is 2",
        "`x.dtype == int8` is false: `x.dtype` is float32",
    ]


def test_the_order_of_inputs_that_proves_more_is_explained(work):
    for body in ["y = Mul(c, x)", "y = Mul(x, c)"]:
        miss = nearest(work, "Mul(x, c)", body, constants="float c = {3}", where="is_matrix(c)")
        assert parts(miss) == ["is_matrix(c)", "w.rank == 2"]


# What makes `t`, from which inputs, and why `t.shape` is not known.
UNKNOWN_CASES = [
    (
        "[f] u = acme.Foo(x)  t = Abs(u)",
        "float[2,2] x",
        "`x.shape` is unknown, because acme.Foo node 'f' is opaque",
        "value_info",
    ),
    (
        "t = Abs(x)",
        "float[] x",
        "`x.shape` is unknown, because the input 'x' declares no shape",
        "--shape x=",
    ),
    ("t = Abs(x)", "float[N,2] x", "`x.shape[0]` is N", "--dim N="),
    (
        "[e] u = Expand(x, s)  t = Abs(u)",
        "float x, int64[2] s",
        "because the sizes of the result of Expand node 'e' cannot be inferred",
        "",
    ),
]


@pytest.mark.parametrize(("body", "inputs", "reason", "advice"), UNKNOWN_CASES)
def test_an_unknown_is_traced_to_its_cause(work, body, inputs, reason, advice):
    miss = nearest(
        work, "Neg(x)", f"{body}  y = Neg(t)", inputs, where="fits", let={"fits": "x.shape[0] == 2"}
    )
    assert miss["reason"].startswith("the guard cannot be proved: ")
    assert reason in miss["reason"]
    assert advice in miss["advice"]


def test_a_default_that_callers_may_override_is_no_constant(work):
    miss = nearest(
        work,
        "Mul(x, w)",
        "y = Mul(x, w)",
        "float[2,2] x, float w = {2}",
        where="const(w) or const(x)",
    )
    assert "an initializer that callers may override" in " ".join(miss["details"])
    assert "--enable freeze-initializers" in miss["advice"]


def test_users_that_do_not_fit(work):
    rule = {"rewrite": "ys = [x for y in ys]"}
    body = "y = MatMul(x, w)"
    miss = nearest(work, "ys = users(x, MatMul(x, w), const(w))", body, **rule)
    assert parts(miss) == ["const(w)"]
    miss = nearest(work, "ys = users(x, MatMul(x, w))", body, where="len(ys) >= 3", **rule)
    assert miss["reason"] == "the guard is false: `len(ys)` is 1"
    match = "*parts = Split(x, **_); ys = users(parts, Neg(parts))"
    body = "a, b = Split<num_outputs=2>(x)  c = Neg(a)  y = Concat<axis=0>(c, b)"
    assert nearest(work, match, body, **rule)["reason"] == "no user of 'b' fits this"
