"""Functions, `use`, and the patterns and tests that look at more than one node at a time."""

import json

import pytest
from harness import assert_binds, sole_bindings

NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def rule_file(rule, **keys):
    return json.dumps({**keys, "rules": [{"id": "r", **rule}]})


@pytest.mark.parametrize(
    ("match", "node", "fires"),
    [
        ("a + b", "Add(x, w)", True),
        ("a - b", "Add(x, w)", False),
        ("a * 2", "Mul(two, x)", True),
        ("a / 2", "Div(two, x)", False),
        ("a ** (1 + 1)", "Pow(x, two)", True),
        ("-a", "Neg(x)", True),
        ("a - 2 | a / 2", "Div(x, two)", True),
    ],
)
def test_an_operator_in_a_pattern_is_its_op(work, match, node, fires):
    model = f"(float[2] x, float[2] w) => (float[2] y) <float two = {{2}}> {{ y = {node} }}"
    result = work.apply(rule_file({"match": match, "rewrite": "Abs(a)"}), model)
    assert (result.ops == ["Abs"]) == fires


def test_a_function_serves_guards_and_rewrites(work):
    functions = {
        "is_vector(v)": "v.rank == 1",
        "twice(v)": "v + v",
        "minus(v)": "t = twice(v); v - t",
    }
    rule = {"match": "Neg(x)", "where": "is_vector(x) and twice(2) == 4", "rewrite": "minus(x)"}
    result = work.apply(rule_file(rule, functions=functions), NEG)
    assert result.ops == ["Add", "Sub"]
    result.assert_faithful()


def test_an_argument_is_built_once(work):
    rule = {"match": "Neg(x)", "rewrite": "twice(x / -2)"}
    assert work.apply(rule_file(rule, functions={"twice(v)": "v + v"}), NEG).ops == ["Div", "Add"]


def test_functions_that_multiply_their_calls_are_refused(work):
    functions = {"f0(v)": "v"} | {f"f{i + 1}(v)": f"f{i}(v) + f{i}(v)" for i in range(40)}
    run = work.run(
        "list", "rules", "--rules", work.write("f.yaml", json.dumps({"functions": functions}))
    )
    assert run.returncode == 2
    assert "more than 1000 calls" in run.stderr


def test_a_file_gets_the_definitions_of_those_it_uses_but_not_their_rules(work):
    shared = {
        "ops": {"Flip": ["Neg"]},
        "patterns": {"flipped(v)": "Flip(v)"},
        "functions": {"minus(v)": "v * -1"},
        "rules": [{"id": "other", "match": "Mul(a, b)", "rewrite": "a"}],
    }
    work.write("lib/shared.yaml", json.dumps(shared))
    rule = {"match": "flipped(x)", "rewrite": "minus(x)"}
    result = work.apply(rule_file(rule, use="lib/shared.yaml"), NEG)
    assert (result.fired, result.ops) == (["r"], ["Mul"])
    assert len(result.audit["rule_files"]) == 2


@pytest.mark.parametrize(
    ("members", "fires"),
    [
        ({"trait": "unary"}, True),
        ({"trait": "unary", "except": "Abs"}, True),
        ({"trait": "unary", "except": ["Abs", "Neg"]}, False),
        ({"trait": "reshaping"}, False),
    ],
)
def test_a_class_has_the_ops_with_its_trait(work, members, fires):
    rule = {"match": "Some(x, *_, **_)", "rewrite": "x * -1"}
    assert (work.apply(rule_file(rule, ops={"Some": members}), NEG).ops == ["Mul"]) == fires


def test_a_files_own_names_hide_others_in_that_file_alone(work):
    work.write("shared.yaml", json.dumps({"functions": {"one()": "1", "two()": "one() + abs(-1)"}}))
    rule = {"match": "Neg(x)", "where": "[one(), two(), abs(0)] == [5, 2, 7]", "rewrite": "x * -1"}
    text = rule_file(rule, use="shared.yaml", functions={"one()": "5", "abs(v)": "7"})
    assert work.apply(text, NEG).fired == ["r"]


@pytest.mark.parametrize(
    ("guard", "fires"),
    [
        ("a is Transpose(_, perm=[1, 0])", True),
        ("a is not Transpose(_, **_)", False),
        ("a is Relu(_) | Transpose(Abs(_), **_)", True),
        ("a is Transpose(b, **_)", True),
        ("b is Transpose(_, **_)", False),
        ("b is Abs(a)", False),
        ("a is Transpose(_, perm=swap)", True),
        ("all(v is Abs(_) for v in [a, b])", False),
        ("absent is Abs(_)", False),
    ],
)
def test_a_guard_can_test_a_pattern(work, guard, fires):
    rule = {"match": "Sum(a, b, absent?)", "let": {"swap": "[1, 0]"}, "rewrite": "a + b"}
    where = [guard, 'a.name == "t"']
    model = "(float[2,2] x) => (float[2,2] y) { u = Abs(x)  t = Transpose(u)  y = Sum(t, u) }"
    assert bool(work.apply(rule_file({**rule, "where": where}), model).fired) == fires


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ("Concat(*Elu(xs, alpha=alphas), axis=0)", None),
        ("Concat(*Elu(xs, alpha=alphas), _, axis=0)", {"xs": ["p", "q"], "alphas": [1, 2]}),
        ("Concat(Elu(_, alpha=a), *Elu(xs, alpha=a), _, axis=0)", None),
        ("Concat(*(Elu(xs, **_) | ys), axis=0)", {"xs": ["p", "q", None], "ys": [None, None, "p"]}),
    ],
)
def test_every_item_of_a_run_must_fit_its_pattern(work, match, expected):
    model = """(float[1] p, float[1] q) => (float[3] y) {
        a = Elu(p)  b = Elu<alpha=2.0>(q)  y = Concat<axis=0>(a, b, p) }"""
    rule = {"match": match, "rewrite": "test.Found()", "imports": {"test": 1}}
    assert_binds(sole_bindings(work.apply(rule_file(rule), model)), expected)


@pytest.mark.parametrize(
    ("nodes", "fires"),
    [
        ("z = Neg(b)  y = Neg(a)", True),
        ("z = Abs(b)  y = Neg(a)", False),
        ("n = Neg(b)  z = Add(n, a)  y = Neg(a)", False),
    ],
)
def test_each_item_of_a_list_needs_its_user(work, nodes, fires):
    rule = {
        "match": "*parts = Split(x, **attrs); ys = users(parts, Neg(parts))",
        "rewrite": "ys = Split(Neg(x), **attrs)",
    }
    model = (
        f"(float[2] x) => (float[1] y, float[1] z) {{ a, b = Split<num_outputs=2>(x)  {nodes} }}"
    )
    result = work.apply(rule_file(rule), model)
    assert (result.ops == ["Neg", "Split"]) == fires
    result.assert_faithful()


def test_a_split_makes_as_many_parts_as_it_has_sizes(work):
    rule = {
        "match": "Neg(x)",
        "rewrite": "*parts = Split(x, split=[1] * x.shape[0]); Concat(*parts, axis=0) * -1",
    }
    result = work.apply(rule_file(rule), NEG)
    assert len(result.node("Split").output) == 2
    result.assert_faithful()


@pytest.mark.parametrize(
    ("value", "fidelity", "reason"),
    [
        ("2", "rounding", None),
        ("0", "rounding", None),
        ("1e30", "rounding", "a Mul of constants would not be finite in float32"),
        ("1e-30", "rounding", "a Mul of constants would underflow in float32"),
        ("1e30", "exact", None),
    ],
)
def test_constants_that_a_rule_regroups_must_stay_in_range(work, value, fidelity, reason):
    rule = {"match": "x * c * c", "where": "const(c)", "rewrite": "x * (c * c)"}
    model = (
        f"(float[2] x) => (float[2] y) <float c = {{{value}}}> {{ p = Mul(x, c)  y = Mul(p, c) }}"
    )
    result = work.apply(rule_file({**rule, "fidelity": fidelity}), model)
    assert set(result.reasons) == ({reason} if reason else set())
    assert result.ops == ["Mul"] * (2 if reason else 1)
