"""One rule for each row of a table, and loops in rewrites and functions."""

import json

import pytest

NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def rule_file(functions=None, **rule):
    return json.dumps({"functions": functions, "rules": [{"id": "r", "match": "Neg(x)", **rule}]})


def test_each_row_is_a_rule_under_one_id(work):
    rows = [
        {"Op": "Softmax", "operands": "axis=a", "again": "axis=a"},
        {"Op": "ReduceSum", "operands": "axes=[a], keepdims=1", "again": "axes=[a]"},
    ]
    rule = {
        "for": rows,
        "match": "$Op(x, $operands)",
        "where": "x.rank == 2 and a == 1",
        "rewrite": "Squeeze($Op(Unsqueeze(x, axes=[2]), $again), axes=[2])",
    }
    model = """(float[2,3] x) => (float[2,1] y) <int64[1] a = {1}> {
        s = Softmax(x)  y = ReduceSum(s, a) }"""
    result = work.apply(rule_file(**rule), model)
    assert result.fired == ["r", "r"]
    result.assert_faithful(tolerance=1e-6)


def test_a_cell_stays_one_operand_except_in_a_string(work):
    rule = {"for": [{"k": "1 - 2"}], "where": '"$k" == "1 " + "- 2"', "rewrite": "x * $k"}
    result = work.apply(rule_file(**rule), NEG)
    assert result.ops == ["Mul"]
    result.assert_faithful()


def test_explain_speaks_of_the_nearest_row(work):
    rows = [{"inner": "Abs(v)", "rank": 1}, {"inner": "v", "rank": 7}]
    rule = {"for": rows, "match": "Neg($inner)", "where": "v.rank == $rank", "rewrite": "v"}
    rules = work.write("r.yaml", rule_file(**rule))
    run = work.run("explain", work.save(NEG), "r", "--target", "none", "--rules", rules)
    assert "v.rank == 7" in run.stdout


def test_fuzzing_reaches_every_row(work):
    rows = [{"Op": "Neg", "to": "x * -1"}, {"Op": "Abs", "to": "x * 1"}]
    rules = rule_file(**{"for": rows, "match": "$Op(x)", "rewrite": "$to"})
    run = work.run("test", work.write("r.yaml", rules), "--fuzz", "30")
    assert run.returncode == 1
    assert "Abs" in run.stdout.split("counterexample:")[1]


@pytest.mark.parametrize(
    ("rewrite", "ops"),
    [
        ("s = x\nfor _ in range(2): s = s - x\ns", "Sub Sub"),
        ("s = x * -1\nfor _ in []:\n  s = Abs(s)\ns", "Mul"),
        ("s = 0\nfor a, b in [[1, 2], [3, 3]]: k = a - b; s = s + k\nx * s", "Mul"),
        (
            "s = x\nfor i in [1, 2]:\n  for _ in range(i):\n    s = s * -1\n  t = s\ns",
            "Mul Mul Mul",
        ),
        ("a, b = [x, x]\nfor _ in [0, 1]: a, b = step(a, b)\na", "Sub Sub"),
        ("x * -factorial(4) / 24", "Mul Div"),
    ],
)
def test_a_loop_is_unrolled(work, rewrite, ops):
    functions = {
        "step(p, q)": "[p - q, q]",
        "factorial(n)": "f = 1\nfor i in range(n): f = f * (i + 1)\nf",
    }
    result = work.apply(rule_file(functions, where="factorial(3) == 6", rewrite=rewrite), NEG)
    assert result.ops == ops.split()
    result.assert_faithful(tolerance=1e-6)


@pytest.mark.parametrize(
    ("loop", "reason"),
    [
        ("for _ in range(x.shape[0]): s = Abs(s)", "range(x.shape[0]) is not known"),
        ("for _ in range(99):\n  for _ in range(99): s = Abs(s)", "more than 2048 rounds"),
        ("for a, b in [[1, 2], [3]]: s = s * a", "is not a list of 2"),
    ],
)
def test_a_loop_that_cannot_be_unrolled_refuses_the_firing(work, loop, reason):
    model = "(float[n] x) => (float[n] y) { y = Neg(x) }"
    result = work.apply(rule_file(rewrite=f"s = x\n{loop}\ns"), model)
    assert result.ops == ["Neg"]
    assert reason in result.reasons[0]


@pytest.mark.parametrize("guard", ["count(x) == 0", "count(x) != 0"])
def test_in_a_guard_such_a_loop_proves_nothing(work, guard):
    functions = {"count(v)": "n = 0\nfor _ in range(v.shape[0]): n = n + 1\nn"}
    model = "(float[n] x) => (float[n] y) { y = Neg(x) }"
    assert work.apply(rule_file(functions, where=guard, rewrite="x * -1"), model).ops == ["Neg"]
