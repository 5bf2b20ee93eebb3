"""The prune pass removes what no output depends on, and nothing else."""

import numpy as np
import onnx
from harness import parse


def prune(work, model, *flags):
    return work.apply_passes("prune", model, *flags)


def initializers(graph):
    return [tensor.name for tensor in graph.initializer]


def functions(result):
    return [function.name for function in result.model.functions]


def with_functions(graph, **bodies):
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    definitions = "".join(f"\n{header} {name} (a) => (b) {{ {b} }}" for name, b in bodies.items())
    return parse(graph + definitions, imports={"local": 1})


def test_a_dead_branch_goes_with_all_that_only_it_needed(work):
    result = prune(
        work,
        """(float[2] x) => (float[2] y) <float w = {2}, float kept = {3}> {
          n = Neg(x)  c = Constant<value_float=1.0>()  a = Add(n, c)  m = Mul(a, w)
          dead = Sub(m, kept)  y = Mul(n, kept)
        }""",
    )
    assert [node.op_type for node in result.model.graph.node] == ["Neg", "Mul"]
    assert initializers(result.model.graph) == ["kept"]
    assert set(result.fired) == {"prune"}
    result.assert_faithful()


def test_a_model_with_nothing_dead_comes_back_equal(work):
    result = prune(work, "(float[2] x) => (float[2] y) <float w = {2}> { y = Mul(x, w) }")
    assert result.fired == []
    assert result.model == result.original


def test_a_node_stays_whole_while_one_output_is_used(work):
    result = prune(work, "(float[4] x) => (float[2] y) { unused, y = Split<num_outputs=2>(x) }")
    assert list(result.node("Split").output) == ["unused", "y"]
    result.assert_faithful()


def test_unused_inputs_stay(work):
    result = prune(work, "(float[2] x, float[2] u) => (float[2] y) { d = Abs(u)  y = Neg(x) }")
    assert result.ops == ["Neg"]
    result.assert_faithful()


def test_the_audit_names_an_unused_initializer(work):
    result = prune(work, "(float[2] x) => (float[2] y) <float w = {2}> { y = Neg(x) }")
    assert initializers(result.model.graph) == []
    assert [firing["removed_initializers"] for firing in result.audit["firings"]] == [["w"]]
    result.assert_faithful()


def test_an_initializer_that_is_an_output_stays(work):
    result = prune(work, "(float[2] x) => (float[2] y, float w) <float w = {2}> { y = Neg(x) }")
    assert initializers(result.model.graph) == ["w"]
    result.assert_faithful()


def test_the_default_of_an_unused_input_stays(work):
    model = "(float[2] x, float w = {2}) => (float[2] y) { d = Abs(w)  y = Neg(x) }"
    result = prune(work, model)
    assert result.ops == ["Neg"]
    assert initializers(result.model.graph) == ["w"]
    result.assert_faithful()


def test_before_ir_4_an_unused_initializer_goes_with_its_input(work):
    model = "(float[2] x, float w = {2}, float k = {3}) => (float[2] y) { y = Mul(x, k) }"
    result = prune(work, parse(model, opset=8, ir_version=3))
    assert initializers(result.model.graph) == ["k"]
    assert [value.name for value in result.model.graph.input] == ["x", "k"]
    result.assert_faithful()


def test_an_unused_sparse_initializer_goes(work):
    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }")
    values = onnx.numpy_helper.from_array(np.float32([5]), "sparse")
    indices = onnx.numpy_helper.from_array(np.int64([1]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2]))
    result = prune(work, model)
    assert not result.model.graph.sparse_initializer
    result.assert_faithful()


def test_the_value_info_of_a_dead_value_goes_with_it(work):
    model = """(float[2] x) => (float[2] y) <float[2] dead, float[2] live> {
      dead = Abs(x)  live = Neg(x)  y = Relu(live)
    }"""
    result = prune(work, model)
    assert [value.name for value in result.model.graph.value_info] == ["live"]
    result.assert_faithful()


def test_what_only_a_subgraph_reads_stays(work):
    result = prune(
        work,
        """(bool c, float[2] x) => (float[2] y) <float w = {2}> {
          n = Neg(x)
          y = If(c) <then_branch = t () => (float[2] a) { a = Mul(n, w) },
                     else_branch = e () => (float[2] b) { b = Abs(x) }>
        }""",
    )
    assert result.fired == []
    result.assert_faithful(feeds={"c": True})


def test_dead_nodes_in_a_subgraph_go_and_release_what_they_captured(work):
    result = prune(
        work,
        """(bool c, float[2] x) => (float[2] y) <float w = {2}> {
          n = Neg(x)
          y = If(c) <
            then_branch = t () => (float[2] a) <float inner = {1}> { d = Mul(n, w)  a = Relu(x) },
            else_branch = e () => (float[2] b) { b = Abs(x) }>
        }""",
    )
    assert result.counts == {"If": 1, "Relu": 1, "Abs": 1}
    assert initializers(result.model.graph) == []
    assert initializers(result.node("If").attribute[0].g) == []
    result.assert_faithful(feeds={"c": True})


def test_a_dead_if_goes_with_its_branches_and_what_they_captured(work):
    result = prune(
        work,
        """(bool c, float[2] x) => (float[2] y) {
          n = Neg(x)
          dead = If(c) <then_branch = t () => (float[2] a) { d = Exp(n)  a = Relu(n) },
                        else_branch = e () => (float[2] b) { b = Abs(x) }>
          y = Tanh(x)
        }""",
    )
    assert result.counts == {"Tanh": 1}
    result.assert_faithful()


def test_a_loop_body_keeps_its_unused_inputs(work):
    result = prune(
        work,
        """(float[2] x) => (float[2] y) <int64 n = {3}> {
          y = Loop(n, "", x) <body = b (int64 i, bool go, float[2] s) => (bool on, float[2] t) {
            dead = Neg(i)  on = Identity(go)  t = Abs(x)
          }>
        }""",
    )
    assert result.counts == {"Loop": 1, "Identity": 1, "Abs": 1}
    assert [value.name for value in result.node("Loop").attribute[0].g.input] == ["i", "go", "s"]
    result.assert_faithful()


def test_functions_stay_only_if_the_main_graph_reaches_them(work):
    model = with_functions(
        "(float[2] x) => (float[2] y) { dead = local.OfDeadNode(x)  y = local.Outer(x) }",
        Inner="b = Neg(a)",
        Outer="b = local.Inner(a)",
        OfUncalled="b = Abs(a)",
        Uncalled="b = local.OfUncalled(a)",
        OfDeadNode="b = Exp(a)",
    )
    result = prune(work, model)
    assert functions(result) == ["Inner", "Outer"]
    result.assert_faithful()


def test_a_function_that_only_a_subgraph_calls_stays(work):
    model = with_functions(
        """(bool c, float[2] x) => (float[2] y) {
          y = If(c) <then_branch = t () => (float[2] p) { p = local.F(x) },
                     else_branch = e () => (float[2] q) { q = Abs(x) }>
        }""",
        F="b = Neg(a)",
    )
    result = prune(work, model)
    assert functions(result) == ["F"]
    result.assert_faithful(feeds={"c": True})


def test_a_dead_call_in_a_function_body_goes_with_its_function(work):
    model = with_functions(
        "(float[2] x) => (float[2] y) { y = local.F(x) }",
        G="b = Abs(a)",
        F="dead = local.G(a)  b = Neg(a)",
    )
    result = prune(work, model)
    assert result.counts == {"F": 1, "Neg": 1}
    assert functions(result) == ["F"]
    result.assert_faithful()


def test_only_the_overload_that_is_called_stays(work):
    graph = "(float[2] x) => (float[2] y) { y = local.F(x) }"
    model = with_functions(graph, F="b = Neg(a)", G="b = Abs(a)")
    model.functions[1].name = "F"
    model.functions[1].overload = model.graph.node[0].overload = "second"
    result = prune(work, model)
    assert [function.overload for function in result.model.functions] == ["second"]
    result.assert_faithful()


def test_the_model_is_valid_after_each_removal(work):
    model = with_functions(
        "(float[2] x) => (float[2] y) <float w = {1}> { d = local.Outer(x)  y = Neg(x) }",
        Inner="b = Neg(a)",
        Outer="b = local.Inner(a)",
    )
    steps = len(prune(work, model).fired)
    assert steps >= 3
    for step in range(1, steps + 1):
        result = prune(work, model, "--stop-after", step)
        assert len(result.fired) == step
        assert "Outer" not in functions(result) or "Inner" in functions(result)
        result.assert_faithful()


def test_a_very_long_dead_chain_goes(work):
    nodes = "\n".join(f"v{i + 1} = Neg(v{i})" for i in range(30_000))
    result = prune(work, f"(float[2] v0) => (float[2] y) {{ {nodes}\n y = Abs(v0) }}")
    assert result.ops == ["Abs"]
    result.assert_valid()


def test_the_pass_can_be_disabled(work):
    model = "(float[2] x) => (float[2] y) { dead = Abs(x)  y = Neg(x) }"
    assert prune(work, model, "--disable", "prune").ops == ["Abs", "Neg"]


def test_a_later_rule_may_make_the_op_of_a_pruned_function(work):
    model = """<ir_version: 10, opset_import: ["": 21, "com.acme": 1]>
        g (float[2] x) => (float[2] y) { unused = com.acme.Flip(x)  y = Neg(x) }
        <domain: "com.acme", opset_import: ["": 21]> Flip (a) => (b) { b = Neg(a) }"""
    work.write("r.yaml", "rules: [{id: flip, match: Neg(x), rewrite: com.acme.Flip(x)}]")
    target = "stages: [{name: clean, passes: [prune]}, {name: wrap, rules: r.yaml}]"
    result = work.rewrite(model, "--target", work.write("t.yaml", target))
    assert (result.ops, functions(result), result.reasons) == (["Flip"], [], [])
    result.assert_valid()
