"""The fold-constants pass replaces an If whose condition is known with its branch."""

import numpy as np
import pytest
from harness import all_nodes, attributes, parse, run_model

OTHER = "e () => (float[2] other) { other = Sin(x) }"


def inline(work, model, *flags):
    return work.apply_passes("fold-constants", model, *flags)


def taking(branch, before="", after="y = Exp(r)", **header):
    """An If that always takes `branch`, among other nodes."""
    return parse(
        f"""(float[2] x, bool c) => (float[2] y) {{
          yes = Constant<value=bool {{1}}>()  {before}
          r = If<then_branch={branch}, else_branch={OTHER}>(yes)
          {after}
        }}""",
        **header,
    )


def assert_faithful(result):
    for condition in (False, True):
        result.assert_faithful(feeds={"c": condition})


def assert_names_are_unique(result):
    nodes = all_nodes(result.model)
    for names in [[n.name for n in nodes if n.name], [name for n in nodes for name in n.output]]:
        assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("condition", "op"),
    [
        ("k = Constant<value=bool {1}>()", "Neg"),
        ("k = Constant<value=bool[1] {0}>()", "Sin"),
        ("s = Size(x)  two = Constant<value_int=2>()  k = Equal(s, two)", "Neg"),
        ("a = Constant<value_float=0.5>()  k = IsNaN(a)", "Sin"),
    ],
)
def test_an_if_with_a_known_condition_becomes_its_branch(work, condition, op):
    result = inline(
        work,
        f"""(float[2] x) => (float[2] y) {{ {condition}
          y = If<then_branch=t () => (float[2] p) {{ p = Neg(x) }}, else_branch={OTHER}>(k)
        }}""",
    )
    assert [node.op_type for node in result.model.graph.node] == [op]
    assert not result.model.graph.initializer
    result.assert_faithful()


def test_a_condition_that_callers_may_override_is_not_known(work):
    result = inline(
        work,
        f"""(float[2] x, bool c) => (float[2] y) <bool c = {{1}}> {{
          y = If<then_branch=t () => (float[2] p) {{ p = Neg(x) }}, else_branch={OTHER}>(c)
        }}""",
    )
    assert result.fired == []


def test_the_option_keeps_the_if(work):
    model = taking("t () => (float[2] p) { p = Neg(x) }")
    result = work.apply_passes("{fold-constants: {inline_ifs: false}}", model)
    assert result.ops == ["If", "Exp"]
    assert_faithful(result)


def test_the_branchs_nodes_keep_their_names_order_and_attributes(work):
    branch = """t () => (float[2] p) {
      [one] a = Elu<alpha=0.5>(x)  [two] b = Abs(x)  [three] p = Sub(b, a)
    }"""
    result = inline(work, taking(branch))
    nodes = result.model.graph.node
    assert [(n.name, *n.output) for n in nodes[:3]] == [("one", "a"), ("two", "b"), ("three", "r")]
    assert attributes(nodes[0]) == {"alpha": 0.5}
    assert_faithful(result)


def test_a_name_that_the_outer_graph_uses_too_is_changed(work):
    branch = "t () => (float[2] p) { [n] y = Neg(x)  [m] later = Abs(y)  p = Add(y, later) }"
    result = inline(work, taking(branch, after="[n] later = Cos(r)  [m] y = Add(later, r)"))
    assert result.ops == ["Neg", "Abs", "Add", "Cos", "Add"]
    assert_names_are_unique(result)
    assert_faithful(result)


def test_two_ifs_with_the_same_names_inside_do_not_clash(work):
    branch = "t () => (float[2] p) <float w = {%d}> { [n] a = Add(%s, w)  [m] p = Abs(a) }"
    second = f"y = If<then_branch={branch % (2, 'r')}, else_branch={OTHER}>(yes)"
    result = inline(work, taking(branch % (1, "x"), after=second))
    assert result.ops == ["Add", "Abs"] * 2
    assert_names_are_unique(result)
    assert_faithful(result)


@pytest.mark.parametrize("name", ["w", "outer"])
def test_a_branchs_initializer_moves_out_with_it_even_if_it_hid_an_outer_value(work, name):
    branch = f"t () => (float[2] p) <float[2] {name} = {{1, 2}}> {{ p = Add(x, {name}) }}"
    result = inline(work, taking(branch, "outer = Neg(x)", "y = Mul(r, outer)"))
    assert result.ops == ["Neg", "Add", "Mul"]
    assert result.constant(result.node("Add").input[1]).tolist() == [1, 2]
    result.assert_valid()


def test_a_branch_is_inlined_at_ir_version_3(work):
    branch = "t () => (float[2] p) { w = Constant<value=float {2}>()  n = Neg(w)  p = Mul(x, n) }"
    result = inline(work, taking(branch, opset=9, ir_version=3))
    assert result.ops == ["Mul", "Exp"]
    assert_faithful(result)


@pytest.mark.parametrize(
    ("branch", "ops"),
    [
        ("(float[2] p, float[2] q) { p = Identity(x)  q = Identity(x) }", ["Identity"] * 2),
        ("(float[2] p, float[2] p) { p = Neg(x) }", ["Neg", "Identity"]),
        ("(float[2] w, float[2] w) <float[2] w = {1, 2}> { unused = Neg(x) }", []),
    ],
    ids=["outer", "repeated", "initializer"],
)
def test_results_that_are_no_values_of_their_own_still_get_the_outputs_names(work, branch, ops):
    result = inline(
        work,
        f"""(float[2] x) => (float[2] y, float[2] z) <bool yes = {{1}}> {{
          y, z = If<then_branch=t () => {branch},
                    else_branch=e () => (float[2] a, float[2] b) {{ a = Sin(x)  b = Cos(x) }}>(yes)
        }}""",
    )
    assert result.ops == ops
    result.assert_valid()
    x = np.float32([3, 4])
    wanted = {"Identity": x, "Neg": -x}[ops[0]] if ops else [1, 2]
    np.testing.assert_array_equal(run_model(result.model, {"x": x}), [wanted, wanted])


def test_what_only_an_unused_result_needed_goes(work):
    result = inline(
        work,
        """(float[2] x) => (float[2] z) <bool no = {0}> {
          n = Neg(x)
          y, z = If<then_branch=t () => (float[2] p, float[2] q) { p = Abs(n)  q = Exp(n) },
                    else_branch=e () => (float[2] a, float[2] b) { a = Sin(n)  b = Cos(x) }>(no)
        }""",
    )
    assert result.ops == ["Cos"]
    result.assert_faithful()


def test_the_branch_may_have_another_shape_than_the_one_not_taken(work):
    result = work.rewrite(
        f"""(float[2] x) => (int64[1] y) <bool yes = {{1}}> {{
          r = If<then_branch=t () => (float[4] p) {{ p = Concat<axis=0>(x, x) }},
                 else_branch={OTHER}>(yes)
          y = Shape(r)
        }}"""
    )
    assert result.ops == []
    result.assert_faithful()


NESTED = f"""t () => (float[2] p) <float w = {{2}}, bool no = {{0}}, int64 n = {{2}}> {{
  a = Mul(x, w)
  b = If<then_branch={OTHER}, else_branch=u () => (float[2] q) {{ q = Add(a, outer) }}>(no)
  p = Loop<body=l (int64 i, bool go, float[2] a) => (bool on, float[2] next) {{
    on = Identity(go)
    next = If<then_branch=v () => (float[2] s) {{ s = Sum(a, b, w) }},
              else_branch=z () => (float[2] s) <float k = {{5}}> {{ s = Sum(a, outer, k) }}>(c)
  }}>(n, yes, a)
}}"""


def test_nested_subgraphs_keep_what_they_capture_from_every_level(work):
    result = inline(work, taking(NESTED, "outer = Neg(x)"))
    assert result.ops == ["Neg", "Mul", "Add", "Loop", "Exp"]
    assert result.counts["If"] == 1
    assert_faithful(result)
    assert inline(work, result.model).fired == []


def test_the_model_is_valid_after_every_firing(work):
    model = taking(NESTED, "outer = Neg(x)")
    steps = len(work.rewrite(model).fired)
    assert steps > 2
    for step in range(1, steps):
        result = work.rewrite(model, "--stop-after", step)
        assert len(result.fired) == step
        assert_faithful(result)


def test_an_if_inside_a_loop_is_inlined_into_its_body(work):
    result = inline(
        work,
        f"""(float[2] x) => (float[2] y) <bool yes = {{1}}, int64 n = {{3}}> {{
          y = Loop<body=l (int64 i, bool go, float[2] a) => (bool on, float[2] next) {{
            on = Identity(go)
            next = If<then_branch=t () => (float[2] p) <float w = {{2}}> {{ p = Mul(a, w) }},
                      else_branch={OTHER}>(yes)
          }}>(n, yes, x)
        }}""",
    )
    assert result.counts == {"Loop": 1, "Identity": 1, "Mul": 1}
    result.assert_faithful()


def test_in_a_function_initializers_become_nodes_and_references_stay(work):
    text = f"""(float[2] x) => (float[2] y) {{ y = local.F<k=0.5>(x) }}
      <domain: "local", opset_import: ["" : 18]> F <k> (x) => (y) {{
        yes = Constant<value=bool {{1}}>()
        y = If<then_branch=t () => (float[2] p) <float w = {{-2}}> {{
          m = Mul(x, w)  p = Elu<alpha: float = @k>(m)
        }}, else_branch={OTHER}>(yes)
      }}"""
    result = inline(work, parse(text, imports={"local": 1}))
    assert [n.op_type for n in result.model.functions[0].node] == ["Constant", "Mul", "Elu"]
    result.assert_faithful()


def test_a_custom_op_moves_out_with_what_the_file_says_of_it(work):
    branch = "t () => (float[2] p) <float[2] g> { g = com.microsoft.Gelu(x)  p = Neg(g) }"
    result = work.rewrite(taking(branch, imports={"com.microsoft": 1}))
    assert result.ops == ["Gelu", "Neg", "Exp"]
    declared = {value.name: value.type for value in result.model.graph.value_info}
    assert declared[result.node("Gelu").output[0]] == result.model.graph.input[0].type
    assert_faithful(result)


def test_a_branch_with_a_node_that_has_no_outputs_stays_and_the_audit_says_why(work):
    branch = "t () => (float[2] p) { o = custom.Print(x)  p = Neg(x) }"
    model = taking(branch, imports={"custom": 1})
    del model.graph.node[1].attribute[0].g.node[0].output[:]
    result = inline(work, model)
    assert result.counts["If"] == result.counts["Print"] == 1
    assert "has no outputs" in result.reasons[0]
    result.assert_valid()


def test_a_loop_keeps_the_empty_inputs_that_its_schema_needs(work):
    branch = """t () => (float[2] p) <int64 n = {3}, int64[1] axes = {0}> {
      rows = Loop<body=l (int64 i, bool go) => (bool on, float[2] s) {
        on = Identity(go)  s = Neg(x)
      }>(n, "")
      p = ReduceSum<keepdims=0>(rows, axes)
    }"""
    result = inline(work, taking(branch))
    assert result.ops == ["Loop", "ReduceSum", "Exp"]
    assert_faithful(result)


def test_a_custom_op_in_a_nested_subgraph_keeps_what_the_file_says_of_it(work):
    branch = f"""t () => (float[2] p) {{
      p = If<then_branch=u () => (float[2] q) <float[2] g> {{ g = custom.G(x)  q = Neg(g) }},
             else_branch={OTHER}>(c)
    }}"""
    result = work.rewrite(taking(branch, imports={"custom": 1}))
    inner = attributes(result.node("If"))["then_branch"]
    declared = [(value.name, value.type) for value in inner.value_info]
    assert declared == [(result.node("G").output[0], result.model.graph.input[0].type)]
    result.assert_valid()
