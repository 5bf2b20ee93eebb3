"""Constants, guards and outside users in a match. tests/cases/matcher has the plain patterns."""

import json

import pytest
from harness import assert_binds, parse, sole_bindings

INPUTS = "float[2,3] a, float[2,3] b, float[3] v, float[N] n, bool cond, float16[2] h, double[2] d"
NO = None


@pytest.fixture
def find(work):
    """The bindings of the one match, or `NO`. The graph's outputs are `y` and `outputs`."""

    def run(match, nodes, constants="", outputs="", **keys):
        rule = {"id": "find", "match": match, "rewrite": "test.Found()", "imports": {"test": 1}}
        graph = f"({INPUTS}) => (y {outputs}) <{constants}> {{ {nodes} }}"
        model = parse(graph, imports={"com.acme": 1})
        result = work.apply(json.dumps({"rules": [rule | keys]}), model)
        return sole_bindings(result)

    return run


SHARING = [
    ("", False, True),
    (", p", False, False),
    (", q", False, False),
    (", p, q", True, True),
    (", p", ["inner"], True),
    (", q", ["inner"], False),
    (", q", ["outer"], True),
]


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


def test_a_match_reads_producers_but_no_users_in_an_enclosing_graph(find):
    nodes = f"p = Relu(a)  y = {BRANCHES}(cond)"
    assert find("Neg(Relu(x))", nodes, shared=True) == {"x": "a"}
    assert find("s = Neg(x); Exp(x)", f"{nodes}  z = Exp(p)", outputs=", z") is NO
    assert find("Neg(x)", nodes) == {"x": "p"}


def test_an_unused_first_sibling_does_not_hide_the_others(find):
    found = find("ys = users(x, Neg(x))", "dead = Neg(a)  y = Neg(a)  q = Neg(a)", outputs=", q")
    assert_binds(found, {"x": "a"})
