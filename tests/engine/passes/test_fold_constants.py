"""The fold-constants pass computes what it may, within its budget, and stores each result once."""

import numpy as np
import onnx
import pytest
from harness import parse
from onnx import TensorProto, helper, numpy_helper


def fold(work, model, options="{}"):
    """No second run may find anything left to do."""
    passes = f"{{fold-constants: {options}}}"
    result = work.apply_passes(passes, model)
    if result.fired:
        assert work.apply_passes(passes, result.model).fired == []
    return result


def assert_stays(work, model, options="{}"):
    result = fold(work, model, options)
    assert result.fired == []
    assert result.model == result.original


def initializers(result):
    return [tensor.name for tensor in result.model.graph.initializer]


def with_weights(text, **arrays):
    model = parse(text)
    model.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in arrays.items())
    return model


def ramp(count, dtype=np.float32):
    return np.arange(count).astype(dtype)


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 7), (3, 9), (8, 15), (9, 19), (10, 22)])
def test_a_chain_becomes_one_initializer_and_the_versions_stay(work, ir_version, opset):
    text = """(float[2] x) => (float[2] y) {
      c = Constant<value=float[2] {4, 9}>()  r = Sqrt(c)  n = Neg(r)  y = Add(x, n)
    }"""
    result = fold(work, parse(text, opset, ir_version))
    assert [node.op_type for node in result.model.graph.node] == ["Add"]
    assert initializers(result) == ["n"]
    assert result.model.opset_import == result.original.opset_import
    result.assert_faithful()


def test_at_ir_version_3_listed_initializers_fold_and_leave_the_inputs(work):
    text = """(float[2] x, float[2] w) => (float[2] y, int64[1] s) <float[2] w = {1, 2}> {
      n = Neg(w)  y = Add(x, n)  s = Shape(x)
    }"""
    result = fold(work, parse(text, opset=8, ir_version=3))
    assert "Neg" not in result.ops
    assert "w" not in [value.name for value in result.model.graph.input]
    result.assert_faithful()


@pytest.mark.parametrize(("opset", "share"), [(11, 0.25), (13, 0.5)])
def test_an_op_is_computed_as_the_models_opset_defines_it(work, opset, share):
    text = "() => (float[1,2,2] y) <float[1,2,2] w = {0, 0, 0, 0}> { y = Softmax<axis=1>(w) }"
    result = fold(work, parse(text, opset))
    assert (result.constant("y") == share).all()
    result.assert_faithful()


@pytest.mark.parametrize(
    ("outputs", "weights", "nodes"),
    [
        ("string[2] y", 'string[2] a = {"é", ""}', "y = StringConcat(a, a)"),
        ("string[2] y", "int32[2] a = {-1, 20}", "y = Cast<to=8>(a)"),
        ("float16[2] y", "float[2] a = {0.1, 300}", "y = Cast<to=10>(a)"),
        ("float16[2] y", "float16[2] a = {11878, 23728}", "y = Mul(a, a)"),
        ("bool[2] y", "double[2] a = {nan, 1}", "y = Equal(a, a)"),
        ("uint8[2] y", "uint8[2] a = {200, 3}", "y = Add(a, a)"),
        ("int32 y", "int32 a = {2000000000}", "y = Add(a, a)"),
        ("int32 y", "int64 a = {4294967297}", "y = Cast<to=6>(a)"),
        ("uint64 y", "uint64 a = {18446744073709551615}, uint64 b = {2}", "y = Div(a, b)"),
        ("int64[2] y", "int64[2] a = {-7, 7}, int64[2] b = {2, -2}", "y = Div(a, b)"),
        ("int64[2] y", "int64[2] a = {-7, 7}, int64[2] b = {2, -2}", "y = Mod(a, b)"),
        ("int64[2] y", "int64[2] a = {-7, 7}, int64[2] b = {2, -2}", "y = Mod<fmod=1>(a, b)"),
        ("float[2] y", "float[2] a = {0, 1}, float b = {0}", "y = Div(a, b)"),
        ("float[0,2] y", "int64[2] a = {0, 2}", "y = ConstantOfShape(a)"),
        ("int64[1,?] y", "float[3] a = {1, 0, 2}", "y = NonZero(a)"),
        ("float[2] y", "float[2] a = {1, 5}, float b = {2}", 'y = Clip(a, "", b)'),
        ("float[2] y", "float[2] a = {1, 5}, bool b = {0}", 'y = Dropout(a, "", b)'),
        ("float[1] y, int64[1] i", "float[2] a = {1, 5}, int64[1] k = {1}", "y, i = TopK(a, k)"),
        ("float[1] y", "float[2] a = {1, 5}", "unused, y = Split<num_outputs=2>(a)"),
        ("float[?] y, int64[?] n", "float[3] a = {1, 5, 1}", 'y, "", "", n = Unique(a)'),
        ("float y, float y, float a", "float a = {2}", "y = Neg(a)"),
        ("float y, float z", "float a = {2}", "y = Neg(a)  z = Neg(a)"),
    ],
)
def test_folded_outputs_keep_their_names_and_are_what_the_runtime_computes(
    work, outputs, weights, nodes
):
    result = fold(work, parse(f"() => ({outputs}) <{weights}> {{ {nodes} }}", opset=21))
    assert result.ops == []
    result.assert_faithful()


@pytest.mark.parametrize("dtype", ["BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E5M2", "INT4", "UINT4"])
def test_narrow_types_are_written_and_read_with_an_odd_count(work, dtype):
    code = getattr(TensorProto, dtype)
    text = f"() => ({dtype.lower()}[3] y) <float[3] a = {{1, 6, 3}}> {{ y = Cast<to={code}>(a) }}"
    narrowed = fold(work, parse(text, opset=21))
    assert narrowed.ops == []
    assert narrowed.constant("y").astype(float).tolist() == [1, 6, 3]
    narrowed.assert_valid()

    model = parse("() => (float[3] y) { y = Cast<to=1>(a) }", opset=21)
    model.graph.initializer.append(helper.make_tensor("a", code, [3], [1, 6, 3]))
    widened = fold(work, model)
    assert widened.ops == []
    widened.assert_faithful()


def test_the_known_sizes_of_a_value_that_is_not_constant_fold(work):
    result = fold(
        work, "(float[N,4] x) => (int64[1] y, int64[2] s) { y = Shape<start=1>(x)  s = Shape(x) }"
    )
    assert result.node("Shape").output == ["s"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("output", "weights", "nodes"),
    [
        ("float[1]", "", "y = RandomUniform<shape=[1], seed=1.0>()"),
        ("float[1]", "", "y = RandomNormal<shape=[1]>()"),
        ("float", "float a = {1}", "y = RandomUniformLike(a)"),
        ("float", "float a = {1}", "y = RandomNormalLike(a)"),
        ("float", "float a = {0.5}", "y = Bernoulli(a)"),
        ("int32[1,1]", "float[1,2] a = {1, 2}", "y = Multinomial(a)"),
        ("float", "float a = {0.5}, bool t = {1}", "y = Dropout(a, a, t)"),
        ("float", "float a = {1}", "y = custom.Neg(a)"),
        ("uint8", "float a = {1}", "y = QuantizeLinear(a, a)"),
        ("float", "int8 a = {3}, float s = {2}", "y = DequantizeLinear(a, s)"),
        ("uint8", "float a = {1}", "y, s, z = DynamicQuantizeLinear(a)"),
        ("bfloat16", "bfloat16 a = {16256}", "y = Acos(a)"),
        ("seq(float)", "float a = {1}", "y = SequenceConstruct(a)"),
        ("optional(float)", "float a = {1}", "y = Optional(a)"),
        ("int64[2]", "int64 a = {1}, int64[2] b = {1, 0}", "y = Div(a, b)"),
        ("uint8", "uint8 a = {1}, uint8 b = {0}", "y = Mod(a, b)"),
        ("int32", "int32 a = {-2147483648}, int32 b = {-1}", "y = Mod(a, b)"),
        ("int64", "int64 a = {-9223372036854775808}, int64 b = {-1}", "y = Div(a, b)"),
        ("float", "float[2] a = {1, 2}, int64 b = {2}", "y = Gather(a, b)"),
        ("float", 'string a = {"pear"}', "y = Cast<to=1>(a)"),
    ],
)
def test_what_is_random_opaque_quantized_or_cannot_be_computed_stays(work, output, weights, nodes):
    text = f"() => ({output} y) {f'<{weights}>' if weights else ''} {{ {nodes} }}"
    assert_stays(work, parse(text, opset=22, imports={"custom": 1}))


def test_a_node_with_an_overload_stays(work):
    model = parse("() => (float y) <float a = {1}> { y = Neg(a) }")
    model.graph.node[0].overload = "mine"
    assert_stays(work, model)


def test_a_default_that_callers_may_override_is_neither_folded_nor_merged(work):
    text = """(float x, float w) => (float y) <float w = {1}, float k = {1}> {
      n = Neg(w)  y = Sum(x, n, k)
    }"""
    assert_stays(work, text)


@pytest.mark.parametrize("call", ["ConstantOfShape(n)", "Expand(a, n)", "Tile(a, n)"])
def test_a_node_folds_only_if_it_adds_no_more_than_the_budget(work, call):
    def filling(size):
        weights = f"float[1] a = {{1}}, int64[1] n = {{{size}}}"
        return f"(float x) => (float[?] y) <{weights}> {{ c = {call}  y = Add(x, c) }}"

    for size, options in [(65536, "{}"), (66000, "{max_growth: 264000}")]:
        result = fold(work, filling(size), options)
        assert result.ops == ["Add"]
        result.assert_faithful()
    assert_stays(work, filling(66000))
    assert_stays(work, filling(2**40))
    assert_stays(work, filling(8), "{max_growth: 0}")


def fills(count):
    """Each adds 256 KiB."""
    nodes = " ".join(f"c{i} = ConstantOfShape<value=float[1] {{{i}}}>(n)" for i in range(count))
    names = ", ".join(f"c{i}" for i in range(count))
    return f"(float x) => (float[?] y) <int64[1] n = {{65536}}> {{ {nodes}  y = Sum(x, {names}) }}"


def test_big_folds_are_made_only_if_they_all_fit_the_budget_of_the_model(work):
    for count, options in [(16, "{}"), (17, "{max_total_growth: 5000000}")]:
        result = fold(work, fills(count), options)
        assert result.ops == ["Sum"]
        result.assert_faithful()
    assert_stays(work, fills(17))
    assert fold(work, fills(17), "{max_growth: 262144}").ops == ["Sum"]


def test_the_summary_says_what_the_budget_held_back_and_a_flag_lifts_it(work):
    model = fills(17)
    assert "held back by its budget at 17 nodes" in fold(work, model).stdout
    lifted = work.apply_passes("fold-constants", model, "--fold-all")
    assert lifted.ops == ["Sum"] and "held back" not in lifted.stdout
    assert fold(work, model, "{all: true}").ops == ["Sum"]


def test_a_result_of_unknown_size_has_the_same_budget(work):
    mask = ", ".join("1" * 2000)
    text = f"""(int64 x) => (int64[1,?] y) <bool[2000] m = {{{mask}}}> {{
      i = NonZero(m)  y = Add(x, i) }}"""
    result = fold(work, text)
    assert result.ops == ["Add"]
    result.assert_faithful()
    assert_stays(work, text, "{max_total_growth: 8000}")


def test_the_budget_of_the_model_lasts_through_all_rounds_and_stages(work):
    nodes = " ".join(f"v{i + 1} = Pad(v{i}, pads)" for i in range(30))
    weights = "float[1] v0 = {1}, int64[2] pads = {0, 65536}"
    text = f"(float x) => (float[?] y) <{weights}> {{ {nodes}  y = Add(x, v30) }}"
    result = work.rewrite(text, "--disable", "pad-.*")
    assert result.counts["Pad"] == 30 - 16
    result.assert_faithful()


def test_weights_with_the_same_ends_are_merged_only_if_their_middles_are_the_same(work):
    rows = {f"w{i}": np.eye(1, 1024, 500 + i % 3, np.float32) for i in range(7)}
    text = f"(float x) => (float[?,?] y) {{ y = Sum(x, {', '.join(rows)}) }}"
    result = fold(work, with_weights(text, **rows))
    assert initializers(result) == ["w0", "w1", "w2"]
    result.assert_faithful()


def test_long_strings_count_against_the_budget(work):
    weights = f'string[1] a = {{"{"s" * 1000}"}}, int64[1] n = {{300}}'
    assert_stays(work, f"() => (string[300] y) <{weights}> {{ y = Tile(a, n) }}")


def test_a_big_weight_folds_if_it_does_not_grow(work):
    text = "(float x) => (float[?] y) { n = Neg(w)  m = Abs(n)  y = Add(x, m) }"
    result = fold(work, with_weights(text, w=ramp(300_000) - 9), "{max_growth: 0}")
    assert initializers(result) == ["m"]
    result.assert_faithful()
    assert_stays(
        work, with_weights(text.replace("Neg", "Cast<to=1>"), w=np.ones(140_000, np.float16))
    )


@pytest.mark.parametrize(
    "nodes",
    [
        "n = Neg(w)  y = Sum(x, n, w)",
        "n = Neg(w)  r = RandomUniformLike(w)  y = Sum(x, n, r)",
        "n = Neg(w)  d = Cast<to=11>(w)  e = Cast<to=11>(x)  f = Add(d, e)  g = Cast<to=1>(f)"
        "  y = Add(g, n)",
        "a = Neg(w)  b = Sin(w)  c = Cos(w)  y = Sum(x, a, b, c)",
    ],
    ids=["at-run-time", "by-a-random-op", "by-a-widening-cast", "by-other-folds"],
)
def test_a_weight_that_is_also_read_elsewhere_is_not_stored_twice(work, nodes):
    result = fold(work, with_weights(f"(float x) => (float[?] y) {{ {nodes} }}", w=ramp(140_000)))
    assert result.model.ByteSize() < 1.5 * result.original.ByteSize()
    result.assert_valid()


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 8), (10, 18)])
def test_a_subgraph_folds_what_it_captures_up_to_its_own_outputs(work, ir_version, opset):
    text = """(float[2] x, bool c) => (float[2] y) {
      w = Constant<value=float[2] {1, -2}>()
      y = If<then_branch=t () => (float[2] p) { p = Neg(w) },
             else_branch=e () => (float[2] q) { a = Abs(w)  q = Add(a, x) }>(c)
    }"""
    result = fold(work, parse(text, opset, ir_version))
    # What comes of `w` is stored outside, and a branch cannot return that as it is.
    assert result.counts == {"If": 1, "Add": 1, "Identity": 1}
    for condition in (False, True):
        result.assert_faithful(feeds={"c": condition})


def test_a_loop_of_constants_is_folded_whole(work):
    result = fold(
        work,
        """() => (float y) <int64 n = {3}, bool yes = {1}, float w = {2}> {
          y = Loop<body=b (int64 i, bool go, float w) => (bool on, float next) {
            on = Identity(go)  next = Add(w, w)
          }>(n, yes, w)
        }""",
    )
    assert (result.counts, result.constant("y")) == ({}, 16)
    result.assert_faithful()


def test_a_function_gets_constant_nodes_and_its_attributes_stay_open(work):
    text = """(float x) => (float y, float z) { a, y = local.F<k=2.0>(x)  z, b = local.F<k=3.0>(a) }
      <domain: "local", opset_import: ["" : 18]> F <k> (x) => (y, n) {
        c = Constant<value_float=4.0>()  r = Sqrt(c)  n = Neg(r)
        given = Constant<value_float: float = @k>()  a = Abs(given)  y = Sum(x, r, a)
      }"""
    result = fold(work, parse(text, imports={"local": 1}))
    assert result.counts == {"F": 2, "Abs": 1, "Sum": 1}
    assert initializers(result) == []
    result.assert_faithful()


@pytest.mark.parametrize(
    ("declared", "attribute"),
    [
        ("float[2]", "value=float[2] {1, 2}"),
        ("float", "value_float=1.5"),
        ("float[2]", "value_floats=[1.5, -0.0]"),
        ("int64", "value_int=-3"),
        ("int64[2]", "value_ints=[1, 2]"),
        ("string", 'value_string="a"'),
        ("string[2]", 'value_strings=["a", ""]'),
    ],
)
def test_a_constant_node_of_any_form_becomes_an_initializer(work, declared, attribute):
    text = f"(bool c) => ({declared} y) {{ k = Constant<{attribute}>()  y = Where(c, k, k) }}"
    result = fold(work, text)
    assert [node.op_type for node in result.model.graph.node] == ["Where"]
    assert initializers(result) == ["k"]
    result.assert_faithful()


def test_a_sparse_constant_is_not_written_out(work):
    model = parse("(float x) => (float[9999] y) { k = Constant()  y = Add(x, k) }")
    values, indices = numpy_helper.from_array(ramp(2), "v"), ramp(2, np.int64)
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [9999])
    model.graph.node[0].attribute.append(helper.make_attribute("sparse_value", sparse))
    assert_stays(work, model)


def test_a_constant_node_stays_on_request_at_ir_version_3_and_as_an_output(work):
    text = "(float x) => (float {}) {{ k = Constant<value=float {{1}}>()  y = Add(x, k) }}"
    assert_stays(work, text.format("y"), "{lift_constants: false}")
    assert_stays(work, parse(text.format("y"), opset=9, ir_version=3))
    assert_stays(work, text.format("y, float k"))


def test_equal_constants_are_stored_once_unless_that_is_turned_off(work):
    text = """(float x) => (float y) <float a = {1}, float b = {1}, float m = {-1}> {
      c = Constant<value_float=1.0>()  d = Neg(m)  y = Sum(x, a, b, c, d)
    }"""
    result = fold(work, text)
    assert result.node("Sum").input == ["x", "a", "a", "a", "a"]
    assert initializers(result) == ["a"]
    result.assert_faithful()
    assert initializers(fold(work, text, "{merge_initializers: false}")) == ["a", "b", "c", "d"]


def test_initializers_that_differ_in_bits_type_or_shape_stay_apart(work):
    text = """(float x) => (float[1] y) <float a = {0}, float b = {-0.0}, int32 c = {0},
      float[1] d = {0}, string[2] e = {"ab", ""}, string[2] f = {"a", "b"}> {
      y = custom.Use(x, a, b, c, d, e, f)
    }"""
    assert_stays(work, parse(text, imports={"custom": 1}))


@pytest.mark.parametrize("size", [4, 1000])
def test_equal_initializers_merge_however_each_is_stored(work, size):
    model = with_weights("(float x) => (float[?] y) { y = Sum(x, a, b) }", a=ramp(size))
    model.graph.initializer.append(helper.make_tensor("b", TensorProto.FLOAT, [size], ramp(size)))
    result = fold(work, model)
    assert initializers(result) == ["a"]
    result.assert_faithful()


def test_equal_initializers_that_are_outputs_keep_their_names(work):
    result = fold(
        work,
        """(float x) => (float y, float b, float c) <float a = {1}, float b = {1}, float c = {1}> {
          y = Sum(x, a, b, c)
        }""",
    )
    assert {"b", "c"} <= set(initializers(result))
    result.assert_faithful()


@pytest.mark.parametrize("external", [False, True])
def test_big_weights_merge_only_if_they_are_equal_in_the_middle_too(work, external):
    weight, other = ramp(100_000), ramp(100_000)
    other[50_000] = 0
    text = "(float x) => (float[?] y) { y = Sum(x, a, b, c) }"
    model = with_weights(text, a=weight, b=other, c=other)
    onnx.save(model, work.folder / "in.onnx", save_as_external_data=external, location="in.data")
    run = work.run("rewrite", "in.onnx", "-o", "out.onnx")
    assert run.returncode == 0, run.stderr
    onnx.checker.check_model(work.folder / "out.onnx", full_check=True)
    graph = onnx.load(work.folder / "out.onnx").graph
    assert graph.node[0].input == ["x", "a", "b", "b"]
    np.testing.assert_array_equal([*map(numpy_helper.to_array, graph.initializer)], [weight, other])


@pytest.mark.parametrize("option", ["max_growth: -1", "lift_constants: 3", "max_grow: 1"])
def test_a_bad_option_is_an_error_that_points_at_it(work, option):
    work.write("t.yaml", f"stages: [{{name: s, passes: [{{fold-constants: {{{option}}}}}]}}]")
    model = work.save("(float x) => (float y) { y = Neg(x) }")
    run = work.run("rewrite", model, "-o", "out.onnx", "--target", "t.yaml")
    assert run.returncode == 2
    assert "t.yaml:1" in run.stderr


@pytest.mark.parametrize(
    ("output", "weights", "call"),
    [
        ("float[2,0]", "float[2,0] a = {}", "LpNormalization(a)"),
        ("float[?,0]", "float[2,0] a = {}", "Unique<axis=0>(a)"),
        ("float[0,2]", "int64[0] a = {}, int64 d = {2}, float[2] v = {0, 1}", "OneHot(a, d, v)"),
    ],
)
def test_an_empty_input_that_would_crash_the_runtime_does_no_harm(work, output, weights, call):
    fold(work, f"() => ({output} y) <{weights}> {{ y = {call} }}").assert_valid()


def test_a_node_that_cannot_run_does_not_keep_its_like_from_folding(work):
    result = fold(
        work,
        """() => (float[1] bad, float[1] good)
           <float[2] w = {3, 4}, int64[1] beyond = {5}, int64[1] last = {1}> {
             bad = GatherElements(w, beyond)  good = GatherElements(w, last) }""",
    )
    result.assert_valid()
    assert result.ops == ["GatherElements"]
    assert numpy_helper.to_array(result.model.graph.node[1].attribute[0].t).tolist() == [4]
