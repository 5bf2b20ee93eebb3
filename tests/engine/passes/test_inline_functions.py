"""The inline-functions pass puts a function's body in the place of each call."""

import numpy as np
import pytest
from harness import all_nodes, attributes, parse, run_model

INLINE = ("--enable", "inline-functions")


def function(text, opset=18, imports='"local" : 1', extra=""):
    return f'\n<domain: "local", {extra} opset_import: ["" : {opset}, {imports}]>\n{text}'


def calling(nodes, *functions, outputs="float[2] y", **header):
    graph = f"(float[2] x, bool c) => ({outputs}) {{ {nodes} }}"
    return parse(graph + "".join(functions), imports={"local": 1}, **header)


def inline(work, model):
    return work.apply_passes("inline-functions, prune", model)


def assert_faithful(result):
    for condition in (False, True):
        result.assert_faithful(feeds={"c": condition})


def assert_inlined(result):
    assert not result.model.functions
    assert not any(a.ref_attr_name for node in all_nodes(result.model) for a in node.attribute)
    assert_faithful(result)


def each(result, op_type):
    return [node for node in all_nodes(result.model) if node.op_type == op_type]


def test_calls_stay_unless_the_pass_is_enabled_and_then_rules_see_through_them(work):
    model = calling(
        "k = Constant<value_float=4.0>()  y = local.F(x, k)",
        function("F (a, b) => (r) { s = Sqrt(b)  i = Identity(a)  r = Mul(i, s) }"),
    )
    kept = work.rewrite(model)
    assert kept.ops == ["F"]
    assert_faithful(kept)
    result = work.rewrite(model, *INLINE)
    assert result.ops == ["Mul"]
    assert_inlined(result)


def test_each_copy_gets_names_of_its_own_and_the_callers_names_stay(work):
    model = calling(
        "[n] t = Sin(x)  [first] u = local.F(t)  [second] v = local.F(u)  [m] y = Add(v, t)",
        function("F (y) => (x) { [n] t = Neg(y)  [m] x = Exp(t) }"),
    )
    result = inline(work, model)
    nodes = result.model.graph.node
    assert result.ops == ["Sin", "Neg", "Exp", "Neg", "Exp", "Add"]
    assert (nodes[0], nodes[-1]) == (model.graph.node[0], model.graph.node[-1])
    assert len({node.name for node in nodes} - {""}) == 6
    assert_inlined(result)


def test_an_attribute_comes_from_the_call_then_the_functions_default_then_the_ops(work):
    model = calling(
        "a = local.F<p=0.5, q=0.25>(x)  y = local.F(a)",
        function(
            """F <p, q: float = 2.0> (a) => (b) {
              e = Elu<alpha: float = @p>(a)  b = LeakyRelu<alpha: float = @q>(e)
            }"""
        ),
    )
    result = inline(work, model)
    found = [attributes(node) for node in result.model.graph.node]
    assert found == [{"alpha": 0.5}, {"alpha": 0.25}, {}, {"alpha": 2.0}]
    assert_inlined(result)


def test_a_tensor_attribute_becomes_a_constant_that_folds(work):
    model = calling(
        "y = local.F<w=float[2] {4, 9}>(x)",
        function(
            "F <w> (a) => (b) { k = Constant<value: tensor = @w>()  r = Sqrt(k)  b = Mul(a, r) }"
        ),
    )
    result = work.rewrite(model, *INLINE)
    assert result.ops == ["Mul"]
    assert_inlined(result)


def test_a_reference_is_passed_on_through_nested_calls(work):
    model = calling(
        "a = local.Outer<p=0.5>(x)  y = local.Outer(a)",
        function("Inner <q: float = 3.0> (a) => (b) { b = Elu<alpha: float = @q>(a) }"),
        function("Outer <p> (a) => (b) { n = local.Inner<q: float = @p>(a)  b = Sin(n) }"),
    )
    result = inline(work, model)
    assert [attributes(node) for node in each(result, "Elu")] == [{"alpha": 0.5}, {"alpha": 3.0}]
    assert not result.model.functions
    result.assert_valid()


def test_a_long_chain_of_nested_calls_is_inlined_to_its_end(work):
    chain = [function(f"F{i + 1} (a) => (b) {{ b = local.F{i}(a) }}") for i in range(60)]
    model = calling("y = local.F60(x)", function("F0 (a) => (b) { b = Neg(a) }"), *chain)
    result = inline(work, model)
    assert result.ops == ["Neg"]
    assert_inlined(result)


@pytest.mark.parametrize("body", ["b = local.F(a)", "n = Neg(a)  b = local.F(n)"])
def test_a_function_that_calls_itself_is_bad_input(work, body):
    model = calling("y = local.F(x)", function(f"F (a) => (b) {{ {body} }}"))
    run = work.run("rewrite", work.save(model), "-o", "out.onnx", *INLINE)
    assert run.returncode == 2
    assert "local.F" in run.stderr


BRANCHING = function(
    """F <k> (a, c) => (b) {
      x = Neg(a)
      b = If<then_branch=t () => (float[2] p) <float w = {2}> { y = Mul(x, w)  p = Add(y, a) },
             else_branch=e () => (float[2] q) { q = Elu<alpha: float = @k>(x) }>(c)
    }"""
)


def test_a_subgraph_in_the_body_gets_the_calls_inputs_and_attributes(work):
    result = inline(work, calling("u = local.F<k=0.5>(x, c)  y = local.F<k=3.0>(u, c)", BRANCHING))
    assert result.ops == ["Neg", "If"] * 2
    assert [attributes(node)["alpha"] for node in each(result, "Elu")] == [0.5, 3.0]
    names = [name for node in all_nodes(result.model) for name in node.output]
    assert len(names) == len(set(names))
    assert_inlined(result)


def test_a_loop_input_in_the_body_does_not_hide_the_argument_of_that_name(work):
    looping = """F (a) => (b) {
      n = Constant<value_int=2>()  yes = Constant<value=bool {1}>()
      b = Loop<body=l (int64 i, bool go, float[2] x) => (bool on, float[2] next) {
        on = Identity(go)  next = Add(x, a)
      }>(n, yes, a)
    }"""
    assert_inlined(inline(work, calling("y = local.F(x)", function(looping))))


def test_the_model_is_valid_after_every_firing_with_calls_in_subgraphs(work):
    model = calling(
        """yes = Constant<value=bool {1}>()
        y = If<then_branch=t () => (float[2] s) { s = local.G(x, yes) },
               else_branch=e () => (float[2] s) { s = local.F<k=2.0>(x, c) }>(c)""",
        BRANCHING,
        function("G (a, c) => (b) { u = local.F<k=0.5>(a, c)  b = Identity(u) }"),
    )
    whole = work.rewrite(model, *INLINE)
    assert whole.fired.count("inline-functions") == 3
    assert_inlined(whole)
    for step in range(1, len(whole.fired)):
        result = work.rewrite(model, *INLINE, "--stop-after", step)
        assert result.fired == whole.fired[:step]
        assert_faithful(result)


def test_a_graph_attribute_is_copied_to_each_use_with_what_it_captures(work):
    choosing = """F <g> (a, c) => (b) {
      u = If<then_branch: graph = @g, else_branch=e () => (float[2] q) { q = Abs(a) }>(c)
      b = If<then_branch=t () => (float[2] p) { p = Neg(u) }, else_branch: graph = @g>(c)
    }"""
    nodes = "a = Add(x, x)  y = local.F<g=g () => (float[2] s) { s = Mul(a, a) }>(x, c)"
    result = inline(work, calling(nodes, function(choosing)))
    assert result.counts == {"Add": 1, "If": 2, "Mul": 2, "Abs": 1, "Neg": 1}
    result.assert_valid()
    for condition, wanted in [(False, [4, 16]), (True, [-4, -16])]:
        (y,) = run_model(result.model, {"x": np.float32([1, 2]), "c": np.array(condition)})
        assert y.tolist() == wanted


@pytest.mark.parametrize(
    ("arguments", "inputs"), [("x", ["x"]), ('x, "", k', ["x", "", "k"]), ('x, k, ""', ["x", "k"])]
)
def test_an_input_that_the_call_leaves_out_is_left_out_in_the_copy(work, arguments, inputs):
    model = calling(
        f"k = Constant<value_float=0.1>()  y = local.F({arguments})",
        function("F (a, low, high) => (b) { b = Clip(a, low, high) }"),
    )
    result = inline(work, model)
    assert result.node("Clip").input == inputs
    assert_inlined(result)


@pytest.mark.parametrize(
    ("results", "op"), [("y", "Neg"), ('y, ""', "Neg"), ('"", y', "Abs"), ("unused, y", "Abs")]
)
def test_an_output_that_the_call_does_not_use_is_not_computed(work, results, op):
    model = calling("y = local.F(x)", function("F (a) => (b, d) { b = Neg(a)  d = Abs(a) }"))
    model.graph.node[0].output[:] = results.replace('"', "").split(", ")
    result = inline(work, model)
    assert result.ops == [op]
    result.assert_valid()


def test_a_result_that_is_the_functions_input_gets_the_outputs_name(work):
    model = calling(
        "y, z = local.F(x)",
        function("F (a) => (a, b) { b = Neg(a) }"),
        outputs="float[2] y, float[2] z",
    )
    result = inline(work, model)
    assert sorted(result.ops) == ["Identity", "Neg"]
    result.assert_valid()
    found = run_model(result.model, {"x": np.float32([1, 2]), "c": np.array(True)})
    assert np.array(found).tolist() == [[1, 2], [-1, -2]]


def test_a_call_takes_the_overload_that_it_names(work):
    model = calling(
        "a = local.F:second(x)  y = local.F(a)",
        function("F (a) => (b) { b = Neg(a) }"),
        function("F (a) => (b) { b = Exp(a) }", extra='overload: "second",'),
    )
    result = inline(work, model)
    assert result.ops == ["Exp", "Neg"]
    # The runtime is no judge here: it runs one of the two overloads for both calls.
    assert [node.input for node in result.model.graph.node] == [["x"], ["a"]]
    assert not result.model.functions
    result.assert_valid()


def test_a_function_of_another_opset_is_inlined_if_its_ops_are_the_same(work):
    model = calling("y = local.F(x)", function("F (a) => (b) { b = Neg(a) }", opset=14))
    result = inline(work, model)
    assert result.ops == ["Neg"]
    assert result.model.opset_import[0].version == 18
    assert_inlined(result)


def test_a_call_stays_if_an_op_means_something_else_at_the_models_opset(work):
    body = "F (a) => (b) { n = Neg(a)  b = Softmax<axis=0>(n) }"
    result = inline(work, calling("y = local.F(x)", function(body, opset=11)))
    assert result.model == result.original
    (reason,) = set(result.reasons)
    assert "opset 11" in reason


def test_a_domain_that_only_the_function_imported_is_imported_by_the_model(work):
    body = "F (a) => (b) { g = com.microsoft.Gelu(a)  b = Neg(g) }"
    result = inline(work, calling("y = local.F(x)", function(body, imports='"com.microsoft" : 1')))
    assert result.ops == ["Gelu", "Neg"]
    assert ("com.microsoft", 1) in [(i.domain, i.version) for i in result.model.opset_import]
    assert not result.model.functions
    result.assert_valid()


def test_a_call_stays_if_the_model_imports_a_custom_domain_at_another_version(work):
    body = "F (a) => (b) { b = custom.Op(a) }"
    model = calling("y = local.F(x)", function(body, imports='"custom" : 1'))
    model.opset_import.add(domain="custom", version=2)
    result = inline(work, model)
    assert result.model == result.original
    assert "custom.Op" in result.reasons[0]


def test_what_the_file_says_of_a_calls_result_passes_to_the_custom_op_that_makes_it(work):
    text = "(float[2] x) => (float[2] y) <float[2] r> { r = local.F(x)  y = Neg(r) }"
    body = function("F (a) => (b) { b = custom.Op(a) }", imports='"custom" : 1')
    result = work.rewrite(parse(text + body, imports={"local": 1, "custom": 1}), *INLINE)
    assert result.ops == ["Op", "Neg"]
    assert result.model.graph.value_info == result.original.graph.value_info
    result.assert_valid()


def test_a_loop_keeps_the_empty_inputs_that_its_schema_needs(work):
    body = """F (a, c) => (b) {
      b = If<then_branch=t () => (float[1,2] p) <int64 n = {1}> {
        p = Loop<body=l (int64 i, bool go) => (bool on, float[2] s) {
          on = Identity(go)  s = Neg(a)
        }>(n, "")
      }, else_branch=e () => (float[1,2] q) { q = Flatten<axis=0>(a) }>(c)
    }"""
    result = inline(work, calling("y = local.F(x, c)", function(body), outputs="float[1,2] y"))
    assert_inlined(result)
