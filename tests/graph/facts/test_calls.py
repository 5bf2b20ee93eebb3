"""Facts pass through calls of local functions, each call with its own."""

from graph.facts.written_facts import proved_types
from harness import parse

HEADER = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'


def calling(graph, *functions):
    return parse("\n".join([graph, *(HEADER + each for each in functions)]), imports={"local": 1})


def shapes(work, model, names):
    return [proved_types(work, model, names)[name][1] for name in names]


def test_each_call_has_its_own_inputs_and_attributes(work):
    model = calling(
        """(float[B,4] x, float[2,S] w) => () {
          a = local.Twice<along=0>(x)  b = local.Twice(w)  c = local.Outer<which=0>(w) }""",
        "Twice<along: int = 1>(v) => (r) { r = Concat<axis: int = @along>(v, v) }",
        "Outer<which>(v) => (r) { r = local.Twice<along: int = @which>(v) }",
    )
    assert shapes(work, model, "abc") == [["2*B", 4], [2, "2*S"], [4, "S"]]


def test_an_input_that_a_call_leaves_out_is_absent_for_it_alone(work):
    model = calling(
        """(float[2,3] x) => () <int64[1] one = {1}> { a = local.Sum(x)  b = local.Sum(x, one) }""",
        "Sum(v, axes) => (r) { r = ReduceSum(v, axes) }",
    )
    assert shapes(work, model, "ab") == [[1, 1], [2, 1]]


def test_a_size_that_depends_on_data_differs_from_call_to_call(work):
    model = calling(
        """(float[4] x, float[4] w) => (bool[2] y) {
          a = local.Find(x)  b = local.Find(w)  s = Shape(a)  t = Shape(b)  y = Equal(s, t) }""",
        "Find(v) => (r) { r = NonZero(v) }",
    )
    result = work.rewrite(model)
    assert result.counts["Shape"] == 2
    result.assert_faithful(feeds={"x": [0, 1, 1, 0], "w": [1, 1, 1, 0]})


def test_one_calls_shapes_do_not_rewrite_the_function(work):
    model = calling(
        """(float[2,3] x, float[5] w) => (float[6] a, int64[1] y) {
          a = local.Flat(x)  b = local.Flat(w)  y = Shape(b) }""",
        "Flat(v) => (r) { s = Shape(v)  n = ReduceProd(s)  r = Reshape(v, n) }",
    )
    result = work.rewrite(model)
    assert (result.ops, list(result.constant("y"))) == (["Flat"], [5])
    result.assert_faithful()


def test_recursion_and_an_exponential_tree_of_calls_end(work):
    levels = [
        f"F{i}(v) => (r) {{ t = local.F{i + 1}(v)  r = local.F{i + 1}(t) }}" for i in range(40)
    ]
    model = calling(
        "(float[2] x) => () { a = local.Self(x)  b = local.F39(x)  c = local.F0(x) }",
        "Self(v) => (r) { r = local.Self(v) }",
        "F40(v) => (r) { r = com.acme.Op(v) }",
        *levels,
    )
    assert proved_types(work, model, "c")["c"][1] is None
