"""The cse pass merges nodes that compute the same, and only those."""

import numpy as np
import onnx
import pytest
from harness import parse, run_model


def cse(work, model, options="{}"):
    return work.apply_passes(f"{{cse: {options}}}", model)


def pair(first, second, extra="", **header):
    """Two nodes over a matrix, whose results are told apart in the output."""
    return parse(
        f"""(float[2,2] x, float[2,2] z) => (float[?,?] y) {extra} {{
          [first] a = {first}  [second] b = {second}  y = Concat<axis=0>(a, b)
        }}""",
        **header,
    )


def wiring(result):
    return [(n.op_type, list(n.input), list(n.output)) for n in result.model.graph.node]


def assert_untouched(result):
    assert result.fired == []
    assert result.model == result.original


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Add(x, z)", "Add(x, z)"),
        ("LeakyRelu(x)", "LeakyRelu<alpha=0.01>(x)"),
        ("Softmax<axis=-1>(x)", "Softmax(x)"),
        ("Transpose(x)", "Transpose<perm=[1, 0]>(x)"),
        ("Gemm<alpha=2.0, transA=1>(x, z)", "Gemm<transA=1, transB=0, alpha=2.0>(x, z)"),
        ("Clip(x)", 'Clip(x, "", "")'),
        ("Dropout(x)", "Dropout(x)"),
    ],
)
def test_of_two_nodes_that_compute_the_same_the_first_serves_for_both(work, first, second):
    result = cse(work, pair(first, second))
    survivor, concat = result.model.graph.node
    assert survivor == result.original.graph.node[0]
    assert concat.input == ["a", "a"]
    assert result.fired == ["cse"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Add(x, z)", "Sub(x, z)"),
        ("Sub(x, z)", "Sub(z, x)"),
        ("Sum(x, z)", "Sum(x, z, z)"),
        ("LeakyRelu(x)", "LeakyRelu<alpha=0.010000001>(x)"),
        ("LeakyRelu<alpha=0.0>(x)", "LeakyRelu<alpha=-0.0>(x)"),
        ("Shrink(x)", "Shrink<bias=-0.0>(x)"),
        ("Gemm<transA=1>(x, z)", "Gemm<transB=1>(x, z)"),
        ("Transpose(x)", "Transpose<perm=[0, 1]>(x)"),
        ('Clip(x, w, "")', 'Clip(x, "", w)'),
        ("Constant<value=float[1,2] {0, 1}>()", "Constant<value=float[1,2] {-0.0, 1}>()"),
        ("Constant<value=float[1,2] {0, 1}>()", "Constant<value=float[2,1] {0, 1}>()"),
    ],
)
def test_nodes_that_differ_in_op_inputs_or_the_bits_of_an_attribute_stay(work, first, second):
    assert_untouched(cse(work, pair(first, second, "<float w = {0}>")))


def test_a_default_is_that_of_the_models_opset(work):
    assert cse(work, pair("Softmax(x)", "Softmax<axis=1>(x)", opset=11)).fired == ["cse"]
    assert_untouched(cse(work, pair("Softmax(x)", "Softmax<axis=0>(x)", opset=11)))


def test_two_attributes_that_hold_the_same_nan_are_equal(work):
    result = cse(work, pair("LeakyRelu<alpha=nan>(x)", "LeakyRelu<alpha=nan>(x)"))
    assert result.ops == ["LeakyRelu", "Concat"]
    result.assert_faithful()


def test_a_tensors_name_storage_and_documentation_do_not_count(work):
    constant = "Constant<value=float[1,2] {1, 2}>()"
    model = pair(constant, constant)
    attribute = model.graph.node[1].attribute[0]
    attribute.t.CopyFrom(onnx.numpy_helper.from_array(np.float32([[1, 2]]), "other"))
    attribute.doc_string = "stored raw"
    result = cse(work, model)
    assert result.node("Concat").input == ["a", "a"]
    result.assert_faithful()


def test_whole_chains_merge(work):
    result = cse(
        work,
        """(float[2] x) => (float[2] y) {
          a1 = Neg(x)  b1 = Neg(x)  b2 = Exp(b1)  a2 = Exp(a1)  a3 = Abs(a2)  b3 = Abs(b2)
          y = Add(a3, b3)
        }""",
    )
    assert result.ops == ["Neg", "Exp", "Abs", "Add"]
    result.assert_faithful()


def test_each_of_several_outputs_maps_to_its_twin(work):
    result = cse(
        work,
        """(float[4] x) => (float[2] y) {
          a, b = Split<num_outputs=2>(x)  c, d = Split<num_outputs=2>(x)  y = Sub(d, a)
          unused = Neg(b)
        }""",
    )
    assert result.counts["Split"] == 1
    assert result.node("Sub").input == ["b", "a"]
    result.assert_faithful()


def test_nodes_with_different_numbers_of_outputs_stay(work):
    text = "(float[6] x) => (float[3] a, float[2] c) { a, b = Split(x)  c, d, e = Split(x) }"
    assert_untouched(cse(work, parse(text, opset=13)))


def test_a_node_that_leaves_an_output_out_does_not_serve_for_one_that_has_it(work):
    result = cse(
        work,
        """(float[4] x) => (float[?] a, int64[?] i, float[?] b, int64[?] j) {
          a, i = Unique(x)  b, "", j = Unique(x)
        }""",
    )
    assert_untouched(result)


@pytest.mark.parametrize(
    "call",
    [
        "RandomUniform<shape=[2, 2]>()",
        "RandomNormal<shape=[2, 2], seed=1.0>()",
        "RandomUniformLike(x)",
        "RandomNormalLike(x)",
        "Multinomial(x)",
        "Bernoulli(x)",
        "Dropout(x, ratio, yes)",
        "custom.Relu(x)",
        "If<then_branch=t () => (float[2,2] p) { p = Neg(x) },"
        " else_branch=e () => (float[2,2] q) { q = Abs(x) }>(yes)",
    ],
)
def test_random_ops_custom_ops_and_nodes_with_subgraphs_stay(work, call):
    model = pair(call, call, "<float ratio = {0.5}, bool yes = {1}>", imports={"custom": 1})
    assert_untouched(cse(work, model))


def test_a_dropout_merges_only_if_it_is_known_not_to_train(work):
    text = """(float[2] x {}) => (float[2] y) <float r = {{0.5}}, bool t = {{0}}> {{
      a = Dropout(x, r, t)  b = Dropout(x, r, t)  y = Add(a, b)
    }}"""
    assert_untouched(cse(work, text.format(", bool t")))
    result = cse(work, text.format(""))
    assert result.ops == ["Dropout", "Add"]
    result.assert_faithful()


def test_a_dropout_before_opset_7_trains_unless_it_says_otherwise(work):
    assert_untouched(cse(work, pair("Dropout(x)", "Dropout(x)", opset=6, ir_version=3)))


def test_nodes_with_an_overload_stay(work):
    model = pair("Relu(x)", "Relu(x)")
    for node in model.graph.node[:2]:
        node.overload = "mine"
    assert_untouched(cse(work, model))


@pytest.mark.parametrize(
    ("size", "options", "merges"),
    [(10, "{}", 1), (11, "{}", 0), (11, "{size_limit: 11}", 1), (1, "{size_limit: 0}", 0)],
)
def test_a_tensor_attribute_over_the_size_limit_keeps_its_node(work, size, options, merges):
    constant = f"Constant<value=float[1,{size}] {{{', '.join(['1'] * size)}}}>()"
    result = cse(work, pair(constant, constant), options)
    assert result.fired == ["cse"] * merges
    result.assert_faithful()


def test_the_survivor_takes_the_name_of_a_graph_output(work):
    result = cse(
        work, "(float[2] x) => (float[2] y, float[2] z) { a = Neg(x)  z = Exp(a)  y = Neg(x) }"
    )
    assert wiring(result) == [("Neg", ["x"], ["y"]), ("Exp", ["y"], ["z"])]
    result.assert_faithful()


def test_an_identity_carries_the_name_if_the_survivor_is_an_output_too(work):
    result = cse(
        work,
        """(float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] b) {
          a = Neg(x)  b = Neg(x)  c = Neg(x)
        }""",
    )
    assert wiring(result) == [
        ("Neg", ["x"], ["a"]),
        ("Identity", ["a"], ["b"]),
        ("Identity", ["a"], ["c"]),
    ]
    result.assert_faithful()
    assert cse(work, result.model).fired == []


def test_a_name_that_moves_up_does_not_clash_with_one_in_a_subgraph(work):
    result = cse(
        work,
        """(float[2] x, bool c) => (float[2] y, float[2] z) {
          a = Neg(x)
          z = If<then_branch=t () => (float[2] y) { y = Exp(a) },
                 else_branch=e () => (float[2] q) { y = Abs(a)  q = Add(y, a) }>(c)
          y = Neg(x)
        }""",
    )
    assert result.counts["Neg"] == 1
    result.assert_valid()
    # The runtime refuses the original, whose nodes it puts in another order.
    x = np.float32([0, -2])
    y, z = run_model(result.model, {"x": x, "c": np.array(False)})
    assert (y.tolist(), z.tolist()) == ([0, 2], [0, 4])


def test_twins_merge_inside_a_branch_but_not_across_branches(work):
    result = cse(
        work,
        """(float[2] x, bool c) => (float[2] y) {
          y = If<then_branch=t () => (float[2] p) { a = Neg(x)  b = Neg(x)  p = Add(a, b) },
                 else_branch=e () => (float[2] q) { a = Neg(x)  q = Exp(a) }>(c)
        }""",
    )
    assert result.counts["Neg"] == 2
    for condition in (False, True):
        result.assert_faithful(feeds={"c": condition})


def test_twins_merge_inside_a_function_unless_they_refer_to_its_attributes(work):
    text = """(float[2] x) => (float[2] y) { y = local.F<p=0.5, q=0.25>(x) }
      <domain: "local", opset_import: ["" : 18]> F <p, q> (x) => (y) {
        a = Neg(x)  b = Neg(x)
        c = Elu<alpha: float = @p>(a)  d = Elu<alpha: float = @q>(b)  y = Sub(c, d)
      }"""
    result = cse(work, parse(text, imports={"local": 1}))
    assert (result.counts["Neg"], result.counts["Elu"]) == (1, 2)
    result.assert_faithful()


def test_pairs_that_a_quantizer_cloned_stay_apart(work):
    text = """(float[2] x) => (float[2] y) <float s = {0.5}> {
        q = QuantizeLinear(x, s)  a = DequantizeLinear(q, s)  b = DequantizeLinear(q, s)
        again = QuantizeLinear(x, s)  c = DequantizeLinear(again, s)  y = Sum(a, b, c) }"""
    assert_untouched(cse(work, text))


def test_twins_that_find_their_own_scale_are_merged(work):
    text = """(float[2] x) => (uint8[4] y) {
        a, s, z = DynamicQuantizeLinear(x)  b, t, w = DynamicQuantizeLinear(x)
        y = Concat<axis=0>(a, b) }"""
    assert cse(work, text).counts["DynamicQuantizeLinear"] == 1
