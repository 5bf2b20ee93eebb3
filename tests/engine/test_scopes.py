"""The guarantees across subgraphs and local functions."""

import numpy as np
import onnx
import pytest
from harness import all_nodes, attributes, parse


def rule(match, rewrite, **more):
    fields = {"why": "Test.", "match": match, "rewrite": rewrite, **more}
    lines = "".join(f"    {key}: {value}\n" for key, value in fields.items())
    return f"version: 1\nrules:\n  - id: test\n{lines}"


NEG_NEG = rule("Neg(Neg(x))", "x")
LOWER_NEG = rule("Neg(x)", "Reshape(Mul(x, -1), shape=[-1])")
IDENTITY = rule("Identity(x)", "x")


def branching(before, then, after="y = Tanh(z)", inputs="", **header):
    """`then` defines t, and the If defines z."""
    return parse(
        f"""(bool c, float[2] x {inputs}) => (float[2] y) {{
          {before}
          z = If(c) <then_branch = yes () => (float[2] t) {{ {then} }},
                     else_branch = no () => (float[2] e) {{ e = Exp(x) }}>
          {after}
        }}""",
        **header,
    )


def looping(before, body, state="s", after="y = Tanh(z)"):
    """`body` makes t from `state`, and the Loop defines z."""
    return parse(
        f"""(float[2] x) => (float[2] y) <int64 n = {{2}}> {{
          {before}
          z = Loop(n, "", x) <body = b (int64 i, bool go, float[2] {state})
                                    => (bool on, float[2] t) {{ on = Or(go, go)  {body} }}>
          {after}
        }}"""
    )


def calling(body, call="y = local.F(x)", signature="F (a) => (b)", opset=18, inner_opset=None):
    text = f"""(float[2] x) => (float[2] y) {{ {call} }}
        <domain: "local", opset_import: ["" : {inner_opset or opset}]>
        {signature} {{ {body} }}"""
    return parse(text, opset, imports={"local": 1})


def assert_both_branches_faithful(result):
    result.assert_faithful(feeds={"c": True})
    result.assert_same_outputs(feeds={"c": False})


def test_a_captured_inner_value_counts_as_used(work):
    model = branching("a = Neg(x)  b = Neg(a)", "t = Abs(a)", "y = Add(z, b)")
    assert work.apply(NEG_NEG, model).model == model


def test_under_shared_a_captured_inner_value_stays_defined(work):
    model = branching("a = Neg(x)  b = Neg(a)", "t = Abs(a)", "y = Add(z, b)")
    result = work.apply(rule("Neg(Neg(x))", "x", shared="true"), model)
    assert result.ops == ["Neg", "If", "Add"]
    assert_both_branches_faithful(result)


def test_a_subgraph_follows_a_replaced_value_at_any_depth(work):
    nested = """t = If(c) <then_branch = p () => (float[2] u) { u = Abs(b) },
                           else_branch = q () => (float[2] v) { v = Relu(b) }>"""
    result = work.apply(NEG_NEG, branching("a = Neg(x)  b = Neg(a)", nested))
    assert result.node("Abs").input == result.node("Relu").input == ["x"]
    assert_both_branches_faithful(result)


def test_a_subgraph_follows_a_value_that_takes_an_outputs_name(work):
    result = work.apply(
        IDENTITY, branching("a = Neg(x)", "t = Abs(a)", "m = Add(z, a)  y = Identity(m)")
    )
    assert result.ops == ["Neg", "If", "Add"]
    assert_both_branches_faithful(result)


def test_a_pattern_reads_a_producer_in_an_enclosing_graph(work):
    result = work.apply(NEG_NEG, branching("a = Neg(x)", "b = Neg(a)  t = Abs(b)"))
    assert result.counts["Neg"] == 0
    assert_both_branches_faithful(result)


def test_what_such_a_producer_reads_is_not_hidden_by_an_inner_name(work):
    model = looping("k = Sin(x)  a = Neg(k)", "b = Neg(a)  t = Sub(k, b)", state="k")
    result = work.apply(NEG_NEG, model)
    assert result.counts["Neg"] == 0
    result.assert_faithful()


@pytest.mark.parametrize("outer", ["MatMul(x, x)", "RandomNormalLike(x)"])
def test_a_product_or_a_random_op_does_not_move_into_a_loop(work, outer):
    moves = rule(f"Neg({outer})", f"Mul({outer}, -1)")
    assert not work.apply(moves, looping(f"a = {outer}", "b = Neg(a)  t = Add(s, b)")).fired
    assert work.apply(moves, branching(f"a = {outer}", "b = Neg(a)  t = Add(x, b)")).fired


def sharing_a_weight(product):
    """Both branches make `product` of one weight, which is too large to be stored twice."""
    body = f"() => (float[2,300] p) {{ {product} }}"
    model = parse(
        f"""(bool c, float[2,300] x) => (float[2,300] y) {{
          y = If(c) <then_branch = yes {body}, else_branch = no {body}>
        }}"""
    )
    weight = np.random.default_rng(0).integers(-3, 3, (300, 300)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    return model


def assert_stored_once(result):
    assert result.counts["Transpose"] == 0
    assert [list(tensor.dims) for tensor in result.model.graph.initializer] == [[300, 300]]
    assert result.model.ByteSize() < 1.1 * result.original.ByteSize()
    for taken in True, False:
        result.assert_faithful(feeds={"c": taken}, tolerance=1e-4)


def test_what_a_rule_computes_from_a_captured_weight_is_stored_once(work):
    to_gemm = rule("MatMul(x, w)", "Gemm(x, Transpose(w), transB=1)")
    result = work.apply(to_gemm, sharing_a_weight("p = MatMul(x, w)"))
    assert result.counts["Gemm"] == 2
    assert_stored_once(result)


def test_what_is_folded_from_a_captured_weight_is_stored_once(work):
    model = sharing_a_weight("t = Transpose(w)  p = MatMul(x, t)")
    assert_stored_once(work.apply_passes("fold-constants", model))


def test_a_rule_fires_inside_a_subgraph_and_the_audit_says_where(work):
    result = work.apply(NEG_NEG, branching("", "a = Neg(x)  b = Neg(a)  t = Abs(b)"))
    assert result.counts["Neg"] == 0
    assert "then_branch" in result.audit["firings"][0]["scope"]
    assert_both_branches_faithful(result)


def test_a_branch_never_returns_an_outer_value_directly(work):
    result = work.apply(NEG_NEG, branching("", "a = Neg(x)  t = Neg(a)"))
    assert result.node("Identity").output == ["t"]
    assert_both_branches_faithful(result)


def test_guards_in_a_subgraph_know_outer_constants_and_shapes(work):
    model = branching("k = Constant<value_float=1.0>()", "m = Mul(x, k)  t = Abs(m)")
    result = work.apply(rule("Mul(x, 1)", "x", where="x.shape == [2]"), model)
    assert [node.op_type for node in result.model.graph.node] == ["If", "Tanh"]
    assert result.counts["Mul"] == 0
    assert_both_branches_faithful(result)


@pytest.mark.parametrize(("opset", "ir_version"), [(8, 3), (9, 4), (18, 10)])
def test_new_constants_in_a_subgraph_are_valid(work, opset, ir_version):
    model = branching("", "t = Neg(x)", opset=opset, ir_version=ir_version)
    result = work.apply(LOWER_NEG, model)
    assert result.fired == ["test"]
    assert_both_branches_faithful(result)


def test_a_rule_fires_inside_a_loop_body(work):
    result = work.apply(LOWER_NEG, looping("", "a = Neg(s)  t = Add(a, x)"))
    assert result.fired == ["test"]
    result.assert_faithful()


def test_a_loop_carried_value_is_not_its_constant_start(work):
    result = work.apply(
        rule("Mul(x, 1)", "x"),
        """(float[2] x) => (float[2] y) <int64 n = {3}, float[2] one = {1, 1}> {
          y = Loop(n, "", one) <body = b (int64 i, bool go, float[2] s) => (bool on, float[2] t) {
            on = Identity(go)  t = Mul(x, s)
          }>
        }""",
    )
    assert result.fired == []


def test_a_loop_carried_value_may_outgrow_its_first_shape(work):
    result = work.rewrite(
        """(float[2] x) => (float[?,?] y) <int64 n = {3}, int64[2] two = {2, -1}> {
          z = Loop(n, "", x) <body = b (int64 i, bool go, float[?] s) => (bool on, float[?] t) {
            on = Identity(go)  own = Shape(x)  zeros = ConstantOfShape(own)
            size = Shape(s)  e = Expand(i, size)  f = Cast<to=1>(e)  t = Concat<axis=0>(f, s, zeros)
          }>
          y = Reshape(z, two)
        }"""
    )
    result.assert_faithful()
    guarded = rule("Shape(x)", "tensor([2], int64)", where="x.shape == [2]")
    result = work.apply(guarded, result.original)
    assert result.node("Shape").input == ["s"]


def test_a_body_input_hides_an_outer_constant_of_its_name(work):
    model = looping("k = Constant<value_float=1.0>()", "t = Mul(x, k)", "k", "y = Add(z, k)")
    assert work.apply(rule("Mul(x, 1)", "x"), model).model == model


def test_a_replacement_is_not_caught_by_a_body_input_of_its_name(work):
    model = looping("a = Abs(x)  copy = Identity(a)", "t = Add(a, copy)", state="a")
    result = work.apply(IDENTITY, model)
    assert result.fired == ["test"]
    result.assert_faithful(feeds={"x": [-1, -2]})


def test_a_graph_input_is_not_caught_by_a_body_input_of_its_name(work):
    result = work.apply(IDENTITY, looping("copy = Identity(x)", "t = Add(x, copy)", state="x"))
    assert result.fired == ["test"]
    result.assert_faithful()


def test_a_value_that_takes_an_outputs_name_is_not_caught_by_a_body_input(work):
    result = work.apply(
        IDENTITY,
        """(float[2] x) => (float[2] y, float[2] z) <int64 n = {2}> {
          a = Abs(x)
          z = Loop(n, "", x) <body = b (int64 i, bool go, float[2] y) => (bool on, float[2] t) {
            on = Or(go, go)  t = Add(y, a)
          }>
          y = Identity(a)
        }""",
    )
    assert result.fired == ["test"]
    result.assert_faithful(feeds={"x": [-1, -2]})


def test_an_outputs_name_may_move_above_a_branch_that_uses_it_too(work):
    model = parse(
        """(bool c, float[2] x) => (float[2] y, float[2] z) {
          a = Abs(x)
          z = If(c) <then_branch = yes () => (float[2] t) { y = Neg(x)  t = Relu(y) },
                     else_branch = no () => (float[2] y) { y = Exp(x) }>
          y = Identity(a)
        }"""
    )
    onnx.checker.check_model(model, full_check=True)
    result = work.apply(IDENTITY, model)
    assert result.fired == ["test"]
    assert_both_branches_faithful(result)


def test_sibling_branches_may_use_the_same_names(work):
    result = work.apply(
        LOWER_NEG,
        """(bool c, float[2] x) => (float[2] y) {
          y = If(c) <then_branch = yes () => (float[2] t) { [n] a = Neg(x)  t = Abs(a) },
                     else_branch = no () => (float[2] t) { [n] a = Neg(x)  t = Exp(a) }>
        }""",
    )
    products = [node for node in all_nodes(result.model) if node.op_type == "Mul"]
    assert len({name for node in products for name in (node.name, *node.output)}) == 4
    assert_both_branches_faithful(result)


def test_a_new_outer_name_avoids_the_names_inside_subgraphs(work):
    first = work.apply(LOWER_NEG, branching("a = Neg(x)", "t = Abs(a)")).node("Mul")
    taken = f'"{first.output[0]}" = Abs(a)  "{first.input[1]}" = Relu(a)'
    then = f'{taken}  t = Add("{first.output[0]}", "{first.input[1]}")'
    result = work.apply(LOWER_NEG, branching("a = Neg(x)", then))
    assert not {*first.output, first.input[1]} & {*result.node("Mul").input}
    assert result.node("Mul").output != first.output
    assert_both_branches_faithful(result)


def test_a_cycle_through_a_captured_value_is_refused(work):
    merge = rule(
        "|\n      p = Add(x, a)\n      q = Sub(x, b)",
        "p, q = Split(Concat(Add(x, a), Add(x, Neg(b)), axis=0), num_outputs=2)",
    )
    model = branching("p = Add(x, w)", "t = Abs(p)", "y = Sub(x, z)", inputs=", float[2] w")
    result = work.apply(merge, model)
    assert result.model == model
    assert ["cycle" in reason for reason in result.reasons] == [True]


def test_a_rewritten_if_takes_its_branches_along(work):
    model = branching("a = Neg(x)  n = Not(c)  m = Not(n)", "t = Abs(a)")
    model.graph.node[3].input[0] = "m"
    result = work.apply(rule("If(Not(Not(c)), **branches)", "If(c, **branches)"), model)
    assert result.ops == ["Neg", "If", "Tanh"]
    assert_both_branches_faithful(result)


def test_a_rule_fires_inside_a_function_and_the_audit_says_where(work):
    result = work.apply(NEG_NEG, calling("p = Neg(a)  q = Neg(p)  b = Abs(q)"))
    assert result.counts == {"F": 1, "Abs": 1}
    assert "local.F" in result.audit["firings"][0]["scope"]
    result.assert_faithful()


def test_a_function_keeps_its_output_where_that_becomes_its_input(work):
    result = work.apply(NEG_NEG, calling("p = Neg(a)  b = Neg(p)"))
    assert result.counts == {"F": 1, "Identity": 1}
    assert result.model.functions[0].output == ["b"]
    result.assert_faithful()


def test_new_constants_in_a_function_are_nodes(work):
    result = work.apply(LOWER_NEG, calling("f = Cast<to=1>(a)  b = Neg(f)"))
    assert result.fired == ["test"]
    assert not result.model.graph.initializer
    result.assert_faithful()


def test_new_constants_in_a_branch_of_a_function_are_valid(work):
    body = """f = Cast<to=1>(a)  c = Constant<value = bool {1}>()
        b = If(c) <then_branch = yes () => (float[2] t) { t = Neg(f) },
                   else_branch = no () => (float[2] e) { e = Exp(f) }>"""
    result = work.apply(LOWER_NEG, calling(body))
    assert result.fired == ["test"]
    result.assert_faithful()


def test_a_function_is_not_fitted_to_one_of_its_callers(work):
    call = """p = local.F(x)  i = Cast<to=6>(x)  q = local.F(i)  y = Add(p, q)"""
    result = work.apply_builtin("common/cast.yaml", calling("b = Cast<to=1>(a)", call))
    assert result.counts["Cast"] == 2
    result.assert_faithful()


def test_a_number_is_not_given_a_type_that_a_function_does_not_know(work):
    call = "p = local.F(x)  i = Cast<to=6>(x)  q = local.F(i)  f = Cast<to=1>(q)  y = Add(p, f)"
    work.apply(LOWER_NEG, calling("b = Neg(a)", call)).assert_faithful()


def test_an_input_that_a_caller_omits_is_not_taken_for_present(work):
    model = calling("b = Clip(a, low)", "y = local.F(x)", "F (a, low) => (b)")
    result = work.apply(rule("Clip(x, low)", "Max(x, low)"), model)
    assert result.fired == []
    result.assert_faithful()


def test_a_custom_op_in_a_function_is_imported_there(work):
    result = work.apply(rule("Neg(x)", "acme.Neg(x)", imports="{acme: 2}"), calling("b = Neg(a)"))
    for scope in (result.model, result.model.functions[0]):
        assert ("acme", 2) in [(each.domain, each.version) for each in scope.opset_import]
    result.assert_valid()


def test_a_function_is_rewritten_at_its_own_opset(work):
    model = calling("b = Neg(a)", opset=20, inner_opset=18)
    result = work.apply(rule("Neg(x)", "Gelu(x)"), model)
    assert result.model == model
    assert result.reasons == ["opset 18 has no Gelu"]


@pytest.mark.parametrize("pattern", ["LeakyRelu(x)", "LeakyRelu(x, **_)", "LeakyRelu(x, alpha=_)"])
def test_a_node_with_an_attribute_reference_is_not_matched(work, pattern):
    model = calling(
        "b = LeakyRelu<alpha: float = @slope>(a)",
        "y = local.F<slope=0.5>(x)",
        "F <slope> (a) => (b)",
    )
    assert work.apply(rule(pattern, "Relu(x)"), model).model == model


def test_a_constant_with_an_attribute_reference_is_not_its_default(work):
    model = calling(
        "k = Constant<value_float: float = @scale>()  m = Mul(a, k)  b = Abs(m)",
        "y = local.F<scale=3.0>(x)",
        "F <scale: float = 1.0> (a) => (b)",
    )
    assert work.apply(rule("Mul(x, 1)", "x"), model).model == model
    work.rewrite(model).assert_faithful()


def test_neighbours_of_an_attribute_reference_are_still_rewritten(work):
    model = calling(
        "p = Neg(a)  q = Neg(p)  b = LeakyRelu<alpha: float = @slope>(q)",
        "y = local.F<slope=0.5>(x)",
        "F <slope> (a) => (b)",
    )
    result = work.apply(NEG_NEG, model)
    assert result.node("LeakyRelu").input == ["a"]
    assert result.node("LeakyRelu").attribute[0].ref_attr_name == "slope"
    assert attributes(result.node("F")) == {"slope": 0.5}
    result.assert_faithful()


def test_a_local_function_with_a_standard_name_is_not_that_op(work):
    model = calling("b = Neg(a)", "i = local.Identity(x)  y = Relu(i)", "Identity (a) => (b)")
    assert work.apply(IDENTITY, model).model == model
    work.rewrite(model).assert_faithful()


def test_a_function_that_takes_a_standard_ops_place_is_neither_matched_nor_called(work):
    model = calling("b = Abs(a)", "i = Identity(x)  n = Neg(i)  y = Neg(n)", "Identity (a) => (b)")
    model.functions[0].domain = ""
    assert work.apply(IDENTITY, model).model == model
    result = work.apply(rule("Neg(Neg(x))", "Identity(x)"), model)
    assert result.model == model
    assert ["function" in reason for reason in result.reasons] == [True]
