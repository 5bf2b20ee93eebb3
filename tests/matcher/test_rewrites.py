"""What a rewrite builds, and which rule gets to build it."""

import json

import pytest
from harness import attributes, parse


def rule(match, rewrite, id="r", **keys):
    return {"id": id, "match": match, "rewrite": rewrite, **keys}


def file_of(*rules):
    return json.dumps({"rules": rules})


def rules(match, rewrite, **keys):
    return file_of(rule(match, rewrite, **keys))


def unary(op="Neg", dtype="float", opset=18, **options):
    return parse(f"({dtype}[2,3] x) => ({dtype}[2,3] y) {{ y = {op}(x) }}", opset, **options)


@pytest.mark.parametrize(
    ("rewrite", "ops"),
    [
        ("0 - x", ["Sub"]),
        ("x / -1", ["Div"]),
        ("x - (x + x)", ["Add", "Sub"]),
        ("x ** 1 * (1 - 2)", ["Pow", "Mul"]),
        ("x * [-1, -1, -1]", ["Mul"]),
        ("x * -tensor(1, x.dtype)", ["Mul"]),
        ("x * Cast(Shape(x, end=1) - 3, to=x.dtype)", ["Shape", "Sub", "Cast", "Mul"]),
        ("x * -1 if x.rank == 2 else Abs(x)", ["Mul"]),
        ("unused = Abs(x); sign = -1; x * sign", ["Mul"]),
        ("t = x * 2; t = t / -2; t", ["Mul", "Div"]),
        ("Concat(*[Gather(x, [i]) * -1 for i in range(2)], axis=0)", ["Gather", "Mul"] * 2),
    ],
)
def test_arithmetic_on_tensors_makes_ops(work, rewrite, ops):
    result = work.apply(rules("Neg(x)", rewrite), unary())
    assert [op for op in result.ops if op != "Concat"] == ops
    result.assert_faithful()


@pytest.mark.parametrize("dtype", ["float", "int32"])
def test_ops_over_constants_are_folded_at_once(work, dtype):
    graph = f"""({dtype}[2,3] x) => ({dtype}[2,3] y) <{dtype}[3] a = {{1,2,3}}, {dtype} b = {{4}}>
                {{ p = Sub(x, a)  y = Sub(p, b) }}"""
    result = work.apply(rules("Sub(Sub(x, a), b)", "x + -(a + b)"), graph)
    assert result.ops == ["Add"]
    assert result.constant(result.node("Add").input[1]).tolist() == [-5, -6, -7]
    result.assert_faithful(tolerance=1e-6)


def test_an_initializer_that_callers_may_override_is_not_folded(work):
    graph = "(float[3] x, float a) => (float[3] y) <float a = {1}> { y = Sub(x, a) }"
    result = work.apply(rules("Sub(x, a)", "x + -a"), graph)
    assert result.ops == ["Neg", "Add"]
    result.assert_faithful(feeds={"a": 5})


def test_a_random_op_is_not_folded(work):
    result = work.apply(rules("Neg(x)", "0 * RandomUniform(shape=[3]) - x"), unary())
    assert result.ops == ["RandomUniform", "Mul", "Sub"]
    result.assert_faithful()


@pytest.mark.parametrize("dtype", ["float16", "double", "int32", "int64"])
def test_a_number_takes_the_type_of_the_other_operand(work, dtype):
    result = work.apply(rules("Neg(x)", "x * -1"), unary(dtype=dtype))
    assert result.ops == ["Mul"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("op", "dtype", "rewrite"),
    [
        ("Relu", "double", "Where(Less(x, 0), 0, x)"),
        ("Sign", "float", "Where(Less(x, 0), -1, 1)"),
        ("Abs", "float", "x * Where(Less(x, 0), -1, tensor(1, x.dtype))"),
        ("Abs", "double", "(x * x) ** 0.5"),
        ("Exp", "double", "Pow(2.718281828459045, x)"),
        ("Exp", "double", "2.718281828459045 ** x"),
        ("Exp", "float", "2 ** (x / 0.6931471805599453)"),
        ("Exp", "float", "Cast(2 ** (x / 0.6931471805599453), to=x.dtype)"),
        ("Neg", "double", "x * -0.1 * 10"),
        ("Neg", "double", "x * Cast(-0.1, to=x.dtype) * 10"),
        ("Neg", "double", "x * -2 / Sqrt(tensor(4, x.dtype))"),
        ("Neg", "double", "Expand(tensor(0, x.dtype), Shape(x)) - x"),
    ],
)
def test_a_number_takes_the_type_that_the_schema_asks_for(work, op, dtype, rewrite):
    result = work.apply(rules(f"{op}(x)", rewrite), unary(op, dtype))
    assert (result.fired, result.reasons) == (["r"], [])
    result.assert_faithful(tolerance=1e-12 if dtype == "double" else 1e-5)


@pytest.mark.parametrize(
    ("dtype", "rewrite", "word"),
    [
        ("int32", "x * 0.5", "0.5"),
        ("int8", "x * 300", "300"),
        ("float16", "x * 1e6", "float16"),
        ("float", "x * x.shape[7]", "not known"),
        ("float", "Cast(x, to=int32)", "int32"),
        ("float", "Transpose(x)", "[3, 2]"),
        ("float", "x + Shape(x)", "Add"),
        ("float", "0", "would change"),
        ("float", "Gelu(x)", "Gelu"),
        ("float", "com.acme.Neg(x)", "imports"),
    ],
)
def test_a_rewrite_that_cannot_be_built_is_refused_with_a_reason(work, dtype, rewrite, word):
    result = work.apply(rules("Neg(x)", rewrite), unary(dtype=dtype))
    assert result.model == result.original
    assert word in result.reasons[0]


def test_a_whole_exponent_is_not_rounded(work):
    # The nearest float16 is 2048, which is even.
    result = work.apply(rules("Sign(x)", "x ** 2049"), unary("Sign", "float16"))
    assert result.ops == ["Pow"]
    result.assert_faithful(feeds={"x": [[-1, 0, 1]] * 2})


def test_a_rewrite_may_be_a_constant(work):
    graph = "(float[2,3] x) => (int64[2] y) { y = Shape(x) }"
    result = work.apply(rules("Shape(x)", "x.shape"), graph)
    assert result.ops == []
    result.assert_faithful()


def test_an_absent_input_stays_absent(work):
    graph = '(float[9] x) => (float[9] y) <float c = {1}> { p = Identity(x)  y = Clip(p, "", c) }'
    result = work.apply(rules("Clip(Identity(x), lo?, hi?)", "Clip(x, lo, hi)"), graph)
    assert result.node("Clip").input == ["x", "", "c"]
    result.assert_faithful()


SPLIT = """(float[4,3] x) => (float[2,3] a, float[2,3] b)
           { p = Neg(x)  a, b = Split<num_outputs=2>(p) }"""


@pytest.mark.parametrize(
    ("match", "rewrite"),
    [
        ("a, b = Split(Neg(x))", "l, r = Split(x); a = -l; b = -r"),
        ("a, b = Split(Neg(x))", "l, r = Split(x, split=[2, 2]); a, b = [-l, -r]"),
        ("*ys = Split(Neg(x))", "l, r = Split(x); ys = [-each for each in [l, r]]"),
        ("a, b = Split(Neg(x))", "l, r = Split(x); [-l, -r]"),
    ],
)
def test_a_rewrite_defines_several_outputs(work, match, rewrite):
    result = work.apply(rules(match, rewrite), SPLIT)
    assert result.ops == ["Split", "Neg", "Neg"]
    result.assert_faithful()


def test_outputs_may_come_in_another_order(work):
    rewrite = "b, a = Split(Gather(x, [2, 3, 0, 1]) * -1)"
    result = work.apply(rules("a, b = Split(Neg(x))", rewrite), SPLIT)
    assert result.node("Split").output == ["b", "a"]
    result.assert_faithful()


def test_a_list_of_the_wrong_length_is_refused(work):
    result = work.apply(rules("*ys = Split(Neg(x))", "ys = [x]"), SPLIT)
    assert result.fired == []
    assert "2 items" in result.reasons[0]


@pytest.mark.parametrize(("outputs", "results"), [("", "y"), (", bool[3] m", "y, m")])
def test_an_optional_output_is_defined_only_where_it_is_there(work, outputs, results):
    graph = f"(float[3] x) => (float[3] y {outputs}) {{ {results} = Dropout(x) }}"
    result = work.apply(rules("y, m? = Dropout(x)", "m = Expand(true, Shape(x)); y = x"), graph)
    assert result.fired == ["r"]
    assert "Dropout" not in result.ops
    result.assert_faithful()


def test_a_rewrite_defines_a_side_line_again(work):
    graph = """(float[2,3] x) => (float[2,1] y, int64[2,1] z)
        { i = ArgMax<axis=1>(x)  z = Neg(i)  y = ReduceMax<axes=[1]>(x) }"""
    match = "i = ArgMax(x, axis=a); y = ReduceMax(x, axes=[a])"
    result = work.apply(rules(match, "y, i = TopK(x, k=1, axis=a)"), parse(graph, 13))
    assert result.ops == ["TopK", "Neg"]
    result.assert_faithful()


def test_an_inner_value_that_is_defined_again_may_have_other_users(work):
    graph = "(float[9] x) => (float[9] y, float[9] p) { p = Neg(x)  y = Abs(p) }"
    result = work.apply(rules("n = Neg(x); y = Abs(n)", "n = x * -1; y = Max(n, x)"), graph)
    assert result.ops == ["Mul", "Max"]
    result.assert_faithful()


def test_a_rewrite_that_would_make_a_cycle_is_refused(work):
    graph = "(float[3] x) => (float[3] z) { y = Neg(x)  z = Add(x, y) }"
    result = work.apply(rules("s = Add(x, _); Neg(x)", "s - x"), graph)
    assert result.fired == []
    assert "cycle" in result.reasons[0]


def test_a_custom_op_gets_its_attributes_and_its_import(work):
    rewrite = 'com.acme.Neg(x, 2, n=1, f=0.5, s="a", ns=x.shape, fs=[1, 0.5], t=x.dtype, no=none)'
    result = work.apply(rules("Neg(x)", rewrite, imports={"com.acme": 3}), unary())
    node = result.node("Neg")
    assert attributes(node) == {"n": 1, "f": 0.5, "s": b"a", "ns": [2, 3], "fs": [1, 0.5], "t": 1}
    assert result.constant(node.input[1]) == 2
    assert {i.domain: i.version for i in result.model.opset_import} == {"": 18, "com.acme": 3}
    result.assert_valid()


def test_a_rule_never_changes_the_version_of_an_import(work):
    text = rules("Neg(x)", "com.acme.Neg(x)", imports={"com.acme": 3})
    result = work.apply(text, unary(imports={"com.acme": 2}))
    assert result.model == result.original
    assert "version" in result.reasons[0]


def test_a_refused_rule_leaves_no_import_behind(work):
    text = rules("Neg(x)", "Gelu(com.acme.Neg(x))", imports={"com.acme": 1})
    result = work.apply(text, unary())
    assert result.model == result.original


def test_the_result_of_a_custom_op_has_the_type_of_what_it_replaces(work):
    text = file_of(
        rule("Neg(x)", "com.acme.Neg(x)", "plugin", imports={"com.acme": 1}),
        rule("Abs(x)", "Max(x, x * -1)", "after", where="x.shape == [3] and x.dtype == float32"),
    )
    result = work.apply(text, "(float[3] x) => (float[3] y) { p = Neg(x)  y = Abs(p) }")
    assert result.fired == ["plugin", "after"]


def test_a_rule_may_use_the_runtimes_own_domain(work):
    text = rules("Gelu(x)", "com.microsoft.Gelu(x)", imports={"com.microsoft": 1})
    result = work.apply(text, unary("Gelu", opset=20))
    assert result.node("Gelu").domain == "com.microsoft"
    result.assert_faithful(tolerance=1e-6)


NEGATED_IF = """(bool c, float[3] x) => (float[3] a, float[3] b) {
    n = Not(c)  p = Relu(x)
    a, b = If<then_branch = t () => (float[3] t1, float[3] t2) { t1 = Neg(p)  t2 = Abs(x) },
              else_branch = e () => (float[3] e1, float[3] e2) { e1 = Exp(x)  e2 = Sin(p) }>(n) }"""


@pytest.mark.parametrize("condition", [True, False])
def test_subgraphs_are_passed_on_and_rewritten_in_their_new_place(work, condition):
    swap = rule(
        "*ys = If(Not(c), then_branch=t, else_branch=e)", "If(c, then_branch=e, else_branch=t)"
    )
    result = work.apply(file_of(swap, rule("Neg(x)", "x * -1", "inner")), NEGATED_IF)
    assert result.ops == ["Relu", "If"]
    assert (result.counts["Neg"], result.counts["Mul"]) == (0, 1)
    result.assert_faithful(feeds={"c": condition})


def test_rest_passes_subgraphs_on(work):
    result = work.apply(rules("*ys = If(Not(c), **r)", "If(Xor(c, true), **r)"), NEGATED_IF)
    assert sorted(result.ops) == ["If", "Relu", "Xor"]
    result.assert_faithful()


def test_a_subgraph_cannot_be_used_twice(work):
    match = "*ys = If(Not(c), then_branch=t, else_branch=e)"
    result = work.apply(rules(match, "If(c, then_branch=t, else_branch=t)"), NEGATED_IF)
    assert result.model == result.original
    assert "twice" in result.reasons[0]


@pytest.mark.parametrize(("opset", "ops"), [(13, ["Mul"]), (14, ["HardSwish"])])
def test_a_rule_fires_only_at_opsets_that_have_its_ops(work, opset, ops):
    graph = "(float[9] x) => (float[9] y) { h = HardSigmoid<alpha=0.16666667>(x)  y = Mul(x, h) }"
    text = rules("Mul(x, HardSigmoid(x, alpha=~(1 / 6)))", "HardSwish(x)")
    result = work.apply(text, parse(graph, opset))
    assert result.ops[-1:] == ops
    result.assert_faithful(tolerance=1e-6)


@pytest.mark.parametrize(
    ("opsets", "fires"),
    [(">=13", True), (">13", False), ("<13", False), (">=11, <=13", True), (13, True), (12, False)],
)
def test_opset_narrows_a_rule(work, opsets, fires):
    result = work.apply(rules("Neg(x)", "x * -1", opset=opsets), unary(opset=13))
    assert result.ops == ["Mul" if fires else "Neg"]


@pytest.mark.parametrize(
    ("first", "second", "flags", "winner"),
    [
        ({}, {}, [], "first"),
        ({}, {"priority": 1}, [], "second"),
        ({"priority": -1}, {}, [], "second"),
        ({"priority": 1, "rewrite": "Gelu(x)"}, {}, [], "second"),
        ({"enabled": False}, {}, [], "second"),
        ({"enabled": False}, {}, ["--enable", "fir.*"], "first"),
        ({}, {}, ["--disable", "first"], "second"),
        ({"fidelity": "rounding"}, {}, [], "first"),
        ({"fidelity": "finite"}, {}, [], "second"),
        ({"fidelity": "rounding"}, {}, ["--fidelity", "exact"], "second"),
        ({"fidelity": "lossy"}, {}, ["--fidelity", "finite"], "second"),
        ({"fidelity": "lossy"}, {}, ["--fidelity", "lossy"], "first"),
    ],
)
def test_of_the_rules_that_may_fire_priority_wins_then_order(work, first, second, flags, winner):
    text = file_of(
        rule("Neg(x)", "x * -1", "first") | first, rule("Neg(x)", "0 - x", "second") | second
    )
    assert work.apply(text, unary(), *flags).fired == [winner]


def test_a_root_may_start_with_a_run_that_has_no_name(work):
    model = parse("(float[4] x) => (float[2] y) { a, y = Split(x) }", 13)
    text = rules("*_, b = Split(x, **_)", "[x, Slice(x, starts=[2], ends=[4])]")
    assert work.apply(text, model).ops == ["Slice"]
