"""What a pattern matches and binds. A marker op takes the place of each match."""

import json

import pytest
from harness import assert_binds, parse, sole_bindings

DEFINITIONS = {
    "ops": {"Unary": ["Relu", "Neg"], "Plugin": ["com.acme.Foo", "Abs"]},
    "patterns": {
        "square(v)": "Pow(v, 2) | Mul(v, v)",
        "fourth(v)": "square(square(v))",
        "scaled(v, k)": "Mul(v, k)",
        "matrix_relu(v)": {"match": "r = Relu(v)", "let": {"n": "r.rank"}, "where": "n == 2"},
    },
}
INPUTS = "float[2,3] a, float[2,3] b, float[3] v, float[N] n, bool cond, float16[2] h, double[2] d"
NO = None


@pytest.fixture
def find(work):
    """The bindings of the one match, or `NO`. The graph's outputs are `y` and `outputs`."""

    def run(match, nodes, constants="", outputs="", **keys):
        rule = {"id": "find", "match": match, "rewrite": "test.Found()", "imports": {"test": 1}}
        graph = f"({INPUTS}) => (y {outputs}) <{constants}> {{ {nodes} }}"
        model = parse(graph, imports={"com.acme": 1})
        result = work.apply(json.dumps({**DEFINITIONS, "rules": [rule | keys]}), model)
        return sole_bindings(result)

    return run


# fmt: off
STRUCTURE = [
    ("Sub(x, x)", "y = Sub(a, a)", {"x": "a"}),
    ("Sub(x, x)", "y = Sub(a, b)", NO),
    ("Sub(_, _)", "y = Sub(a, b)", {}),
    ("r = Relu(x); Sub(r, Neg(r))", "p = Relu(a)  q = Neg(p)  y = Sub(p, q)", {"r": "p"}),
    ("r = Relu(x); Sub(r, Neg(r))", "p = Relu(a)  o = Relu(a)  q = Neg(o)  y = Sub(p, q)", NO),
    ("Sub(Relu(x), Relu(x))", "p = Relu(a)  y = Sub(p, p)", {"x": "a"}),
    # Side lines.
    ("s = Abs(x); Neg(x)", "y = Neg(a)  p = Abs(b)  q = Abs(a)", {"s": "q"}),
    ("s = Abs(x); Neg(x)", "y = Neg(a)  p = Abs(b)", NO),
    ("s = Abs(Relu(x)); Neg(x)", "y = Neg(a)  p = Relu(a)  q = Abs(p)", {"s": "q"}),
    ("s = Sub(x, z); t = Abs(z); Neg(x)", "y = Neg(a)  p = Sub(a, b)  q = Abs(b)", {"t": "q"}),
    ("s = Neg(x); Neg(x)", "y = Neg(a)", NO),
    # Commutativity.
    ("Add(Relu(x), z)", "p = Relu(a)  y = Add(b, p)", {"x": "a", "z": "b"}),
    ("Sub(Relu(x), z)", "p = Relu(a)  y = Sub(b, p)", NO),
    ("MatMul(Relu(x), z)", "p = Relu(v)  y = MatMul(b, p)", NO),
    ("Less(Relu(x), z)", "p = Relu(a)  y = Less(b, p)", NO),
    ("Equal(Relu(x), z)", "p = Relu(a)  y = Equal(b, p)", {"z": "b"}),
    ("Sub(Mul(x, z), x)", "p = Mul(b, a)  y = Sub(p, a)", {"x": "a", "z": "b"}),
    ("Max(Relu(x), Neg(z), w)", "p = Relu(a)  q = Neg(b)  y = Max(v, q, p)", {"w": "v"}),
    ("Sum(Relu(x), *xs)", "p = Relu(a)  y = Sum(b, p, v)", {"xs": ["b", "v"]}),
    ("Sum(Relu(x), *xs)", "p = Relu(a)  y = Sum(b, b, b, b, p)", {"xs": ["b", "b", "b", "b"]}),
    # Alternatives, and what may be missing.
    ("Relu(x) | Neg(z)", "y = Neg(a)", {"x": None, "z": "a"}),
    ("Sub(Relu(x) | Neg(x), x)", "p = Neg(a)  y = Sub(p, b)", NO),
    ("Sub(Relu(x) | x, x)", "p = Relu(a)  y = Sub(p, p)", {"x": "p"}),
    ("Neg(Cast?(x, to=t))", "p = Cast<to=1>(h)  y = Neg(p)", {"x": "h", "t": "float32"}),
    ("Neg(Cast?(x, to=t))", "y = Neg(h)", {"x": "h", "t": None}),
    ("Neg(Abs?(Relu(x)))", "p = Relu(a)  y = Neg(p)", {"x": "a"}),
    ("Abs?(Relu(x))", "y = Relu(a)", {"x": "a"}),
    ("Gemm(x, w, c?, **_)", "y = Gemm<transB=1>(a, b)", {"c": None}),
    ("Gemm(x, w, c?, **_)", 'y = Gemm<transB=1>(a, b, "")', {"c": None}),
    ("Gemm(x, w, c, **_)", "y = Gemm<transB=1>(a, b)", NO),
    ("Clip(x, lo?, hi)", 'm = ReduceMax<keepdims=0>(b)  y = Clip(a, "", m)', {"hi": "m"}),
    ("Clip(x, lo?)", 'm = ReduceMax<keepdims=0>(b)  y = Clip(a, "", m)', NO),
    # Runs.
    ("Concat(*xs, axis=0)", "y = Concat<axis=0>(a, b, a)", {"xs": ["a", "b", "a"]}),
    ("Concat(*l, Neg(x), *r, axis=0)", "p = Neg(a)  y = Concat<axis=0>(p, b)",
     {"l": [], "r": ["b"]}),
    ("Concat(*l, x, axis=0)", "y = Concat<axis=0>(a, a, b)", {"l": ["a", "a"], "x": "b"}),
    ("Concat(x, z, axis=0)", "y = Concat<axis=0>(a, a, b)", NO),
    ("Sub(Sum(*xs), Max(*xs))", "p = Sum(a, b)  q = Max(a, b)  y = Sub(p, q)", {"xs": ["a", "b"]}),
    ("Sub(Sum(*xs), Max(*xs))", "p = Sum(a, b)  q = Max(a, v)  y = Sub(p, q)", NO),
    # Several outputs.
    ("l, r = Split(x); Sub(l, r)", "p, q = Split<num_outputs=2>(a)  y = Sub(p, q)", {"r": "q"}),
    ("l, r = Split(x); Sub(l, r)", "p, q = Split<num_outputs=2>(a)  y = Sub(q, p)", NO),
    ("l, r = Split(x); Sub(l, r)", "p, q, o = Split<num_outputs=3>(v)  y = Sub(p, q)", NO),
    ("l, r = Split(x); Sub(l, r)",
     "p, o = Split<num_outputs=2>(a)  u, q = Split<num_outputs=2>(a)  y = Sub(p, q)", NO),
    ("_, r = Split(x); Neg(r)", "p, q = Split<num_outputs=2>(a)  y = Neg(q)", {"r": "q"}),
    ("*ps = Split(x); Concat(*ps, axis=0)",
     "p, q, o = Split<num_outputs=3>(v)  y = Concat<axis=0>(p, q, o)", {"ps": ["p", "q", "o"]}),
    ("*ps = Split(x); Concat(*ps, axis=0)",
     "p, q, o = Split<num_outputs=3>(v)  y = Concat<axis=0>(p, o, q)", NO),
    ("*ps = Split(x); Concat(*ps, axis=0)",
     "p, q, o = Split<num_outputs=3>(v)  y = Concat<axis=0>(p, q)", NO),
    ("Identity(Dropout(x))", "p, mask = Dropout(a)  y = Identity(mask)", NO),
    # Classes.
    ("Unary(x)", "y = Neg(a)", {"Unary": "Neg"}),
    ("Unary(x)", "y = Abs(a)", NO),
    ("Sub(Unary(x), Unary(z))", "p = Neg(a)  q = Neg(b)  y = Sub(p, q)", {"Unary": "Neg"}),
    ("Sub(Unary(x), Unary(z))", "p = Neg(a)  q = Relu(b)  y = Sub(p, q)", NO),
    # Named patterns.
    ("Sub(square(x), square(z))", "p = Mul(a, a)  q = Mul(b, b)  y = Sub(p, q)", {"z": "b"}),
    ("Sub(square(x), square(x))", "p = Mul(a, a)  q = Mul(b, b)  y = Sub(p, q)", NO),
    ("square(Relu(x))", "p = Relu(a)  y = Mul(p, p)", {"x": "a"}),
    ("fourth(x)", "p = Mul(a, a)  y = Mul(p, p)", {"x": "a"}),
    ("scaled(Relu(x), z)", "p = Relu(a)  y = Mul(b, p)", {"z": "b"}),
    ("Sub(matrix_relu(x), r)", "p = Relu(a)  y = Sub(p, b)", {"r": "b"}),
    ("Neg(matrix_relu(x))", "p = Relu(v)  y = Neg(p)", NO),
    ("Neg(matrix_relu(x) | x)", "p = Relu(v)  y = Neg(p)", {"x": "p"}),
    # Users.
    ("ys = users(x, Sub(x, z))", "y = Sub(a, b)  p = Add(a, b)  q = Sub(a, v)",
     {"ys": ["y", "q"], "z": ["b", "v"]}),
    ("ys = users(x, Add(x, z), z.rank == 1)", "y = Add(a, v)  p = Neg(a)", {"z": ["v"]}),
    ("ys = users(x, Sub(x, z))", "y = Sub(a, a)", {"ys": ["y"]}),
    ("ys = users(x, Neg(Relu(x)))", "p = Relu(a)  y = Neg(p)  o = Relu(a)  q = Neg(o)",
     {"ys": ["y", "q"]}),
    ("ys = users(x, Abs(x)); Neg(x)", "p = Abs(a)  y = Neg(a)  q = Abs(a)", {"ys": ["p", "q"]}),
    ("ys = users(x, Abs(x)); Neg(x)", "y = Neg(a)", {"ys": []}),
    ("x = Relu(z); ys = users(x, Neg(x))", "p = Relu(a)  y = Neg(p)  q = Neg(p)", {"z": "a"}),
    ("x = Relu(z); ys = users(x, Neg(x))", "p = Abs(a)  y = Neg(p)  q = Neg(p)", NO),
    # Domains.
    ("Relu(x)", "y = com.acme.Relu(a)", NO),
    ("com.acme.Relu(x)", "y = Relu(a)", NO),
    ("ai.onnx.Relu(x)", "y = Relu(a)", {"x": "a"}),
    ("com.acme.Foo(x, k=k)", "y = com.acme.Foo<k=[1,2]>(a)", {"k": [1, 2]}),
    ("com.acme.Foo(x)", "y = com.acme.Foo<k=1>(a)", NO),
    ("com.acme.Foo(x, axis=k)", "y = com.acme.Foo<axis=-1>(a)", {"k": -1}),
    ("com.acme.Add(Relu(x), z)", "p = Relu(a)  y = com.acme.Add(b, p)", NO),
    ("Plugin(x)", "y = com.acme.Foo(a)", {"Plugin": "com.acme.Foo"}),
]

NUMBERS = [
    ("Mul(x, 2)", "a", "float c = {2}", True),
    ("Mul(x, 2)", "a", "float[2,1] c = {2,2}", True),
    ("Mul(x, 2)", "a", "float[3] c = {2,2,3}", False),
    ("Mul(x, 2)", "a", "float c = {2.0000002}", False),
    ("Mul(x, 2)", "a", "float[1,1,1] c = {2}", False),
    ("Mul(x, 2)", "v", "float[2,1] c = {2,2}", False),
    ("Mul(x, 2)", "n", "float[1] c = {2}", True),
    ("Mul(x, 2)", "n", "float[3] c = {2,2,2}", False),
    ("Mul(x, 2)", "n", "float[0] c = {}", False),
    ("Mul(x, -0.5)", "a", "float c = {-0.5}", True),
    ("Mul(x, 1 | 2)", "a", "float c = {2}", True),
    ("Mul(x, 1 | 2)", "v", "float[1,1] c = {2}", False),
    ("scaled(x, 2)", "v", "float[1] c = {2}", True),
    ("scaled(x, 2)", "v", "float[1,1] c = {2}", False),
    ("ys = users(x, Mul(x, 2))", "v", "float[1,1] c = {2}", False),
    ("Mul(x, 0.70710678)", "a", "float c = {0.70710678}", False),
    ("Mul(x, ~0.70710678)", "a", "float c = {0.70710678}", True),
    ("Mul(x, ~0.70710678)", "a", "float c = {0.7071}", False),
    ("Mul(x, ~0.70710678)", "h", "float16 c = {14760}", True),  # The bits of 0.70703125.
    ("Mul(x, ~0.70710678)", "h", "float16 c = {14762}", False),
    ("Mul(x, ~0.70710678)", "d", "double c = {0.70703125}", False),
    ("Mul(x, ~0.70710678)", "v", "float[1,1] c = {0.70710678}", False),
    ("Mul(x, ~-0.1)", "a", "float c = {-0.1}", True),
    ("Mul(x, ~(1 / 3))", "a", "float c = {0.33333334}", True),
    ("Mul(x, ~1)", "a", "float c = {0.99999994}", False),
    ("Mul(x, ~0)", "a", "float c = {1e-30}", False),
]

SHARING = [
    ("", False, True),
    (", p", False, False),
    (", q", False, False),
    (", p, q", True, True),
    (", p", ["inner"], True),
    (", q", ["inner"], False),
    (", q", ["outer"], True),
]
# fmt: on


@pytest.mark.parametrize(("match", "nodes", "expected"), STRUCTURE)
def test_a_pattern_matches_by_structure(find, match, nodes, expected):
    assert_binds(find(match, nodes), expected)


@pytest.mark.parametrize(("match", "operand", "constant", "matches"), NUMBERS)
def test_a_number_matches_equal_elements_that_cannot_widen(find, match, operand, constant, matches):
    found = find(match, f"y = Mul({operand}, c)", constant)
    assert_binds(found, {"x": operand} if matches else NO)


@pytest.mark.parametrize("attribute", ["value_float=2.0", "value=float[1] {2}"])
def test_a_constant_node_is_as_good_as_an_initializer(find, attribute):
    assert find("Mul(x, 2)", f"c = Constant<{attribute}>()  y = Mul(c, a)") == {"x": "a"}


def test_an_initializer_is_as_good_as_a_constant_node(find):
    assert_binds(find("Mul(x, Constant(value=k))", "y = Mul(c, a)", "float c = {2}"), {"x": "a"})


def test_a_number_may_have_other_users(find):
    found = find("Mul(x, 2)", "c = Constant<value_float=2.0>()  y = Mul(a, c)", outputs=", c")
    assert found == {"x": "a"}


def test_a_number_could_widen_a_value_of_unknown_rank(find):
    assert find("Mul(x, 2)", "p = com.acme.Foo(a)  y = Mul(p, c)", "float[1] c = {2}") is NO


def test_a_failed_guard_tries_the_other_order(find):
    assert find("Add(x, z)", "y = Add(a, v)", where="x.rank == 1") == {"x": "v", "z": "a"}


def test_a_failed_guard_tries_the_next_side_node(find):
    nodes = "y = Neg(a)  p = Sub(a, b)  q = Sub(a, v)"
    assert_binds(find("s = Sub(x, z); Neg(x)", nodes, where="z.rank == 1"), {"s": "q"})


@pytest.mark.parametrize(("outputs", "shared", "matches"), SHARING)
def test_inner_nodes_have_outside_users_only_where_shared(find, outputs, shared, matches):
    match = "inner = Relu(x); outer = Abs(inner); Neg(outer)"
    found = find(match, "p = Relu(a)  q = Abs(p)  y = Neg(q)", outputs=outputs, shared=shared)
    assert_binds(found, {"x": "a"} if matches else NO)


def test_an_optional_node_with_outside_users_counts_as_missing(find):
    assert find("Neg(Abs?(x))", "p = Abs(a)  y = Neg(p)", outputs=", p") == {"x": "p"}


BRANCHES = "If<then_branch = t () => (r) { r = Neg(p) }, else_branch = e () => (s) { s = Abs(b) }>"


def test_a_capture_is_an_outside_user(find):
    assert find("Exp(Relu(x))", f"p = Relu(a)  y = Exp(p)  z = {BRANCHES}(cond)", "", ", z") is NO


def test_a_match_stays_within_one_graph(find):
    nodes = f"p = Relu(a)  y = {BRANCHES}(cond)"
    assert find("Neg(Relu(x))", nodes, shared=True) is NO
    assert find("s = Neg(x); Exp(x)", f"{nodes}  z = Exp(p)", outputs=", z") is NO
    assert find("Neg(x)", nodes) == {"x": "p"}


def test_an_unused_first_sibling_does_not_hide_the_others(find):
    found = find("ys = users(x, Neg(x))", "dead = Neg(a)  y = Neg(a)  q = Neg(a)", outputs=", q")
    assert_binds(found, {"x": "a"})
