"""The replace-tensors pass puts the constants that the user gives in the place of named tensors."""

import json

import numpy as np
import onnx
import pytest
from harness import make_feeds, parse, run_model

CHAIN = """(float[2] x, float[2] w) => (float[2] y) {
  [neg] a = Neg(w)  [abs] mask = Abs(a)  [add] y = Add(x, mask)
}"""


def flags(*entries):
    return [word for entry in entries for word in ("--const", entry)]


def replace(work, model, *entries):
    result = work.rewrite(model, "--target", "none", *flags(*entries))
    onnx.checker.check_model(result.model, full_check=True)
    assert result.model.graph.output == result.original.graph.output
    assert result.model.ir_version == result.original.ir_version
    return result


def refusal(work, model, *arguments):
    run = work.run("rewrite", work.save(model), "-o", "out.onnx", *arguments)
    assert run.returncode == 2, run.stderr
    assert not (work.folder / "out.onnx").exists()
    return run.stderr


def outputs(result, **feeds):
    return [y.tolist() for y in run_model(result.model, make_feeds(result.model, given=feeds))]


def inputs(result):
    return [value.name for value in result.model.graph.input]


def passing(dtype, shape="[2]"):
    return parse(f"({dtype}{shape} x) => ({dtype}{shape} y) {{ y = Identity(x) }}", 25, 13)


def stored(result):
    return result.constant(result.node("Identity").input[0])


def test_a_tensor_becomes_a_constant_and_what_only_fed_it_goes(work):
    result = replace(work, CHAIN, "mask=[1.5, -2]")
    assert result.ops == ["Add"]
    assert outputs(result, x=[1, 1]) == [[2.5, -1]]
    result.assert_valid()


def test_the_audit_shows_the_tensor_and_the_nodes_that_went(work):
    (firing,) = replace(work, CHAIN, "mask=0").audit["firings"]
    assert (firing["rule"], firing["bindings"]) == ("replace-tensors", {"tensor": "mask"})
    assert {node["name"] for node in firing["removed"]} == {"neg", "abs"}


def test_a_target_file_does_what_the_flag_does(work):
    result = work.apply_passes("{replace-tensors: {mask: [1.5, -2], x: true}}", CHAIN)
    assert outputs(result) == [[2.5, -1]]
    assert result.model == replace(work, CHAIN, "mask=[1.5,-2]", "x=true").model


def test_a_target_file_takes_yamls_infinity_and_nan(work):
    result = work.apply_passes("{replace-tensors: {x: [-.inf, .nan]}}", passing("float"))
    np.testing.assert_array_equal(stored(result), [-np.inf, np.nan])


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("bool", [True, False]),
        *[(f"int{n}", [-(2 ** (n - 1)), 2 ** (n - 1) - 1]) for n in (2, 4, 8, 16, 32, 64)],
        *[(f"uint{n}", [0, 2**n - 1]) for n in (2, 4, 8, 16, 32, 64)],
        ("int64", [2**53 + 1, 4.0]),
        ("float16", [-65504, 2**-24]),
        ("bfloat16", [-1.5, 2.0**127]),
        ("float", [float("inf"), float("-inf")]),
        ("double", [0.1, 5e-324]),
        ("float8e4m3fn", [-448, 0.125]),
        ("float8e4m3fnuz", [-240, 0.125]),
        ("float8e5m2", [-57344, 0.125]),
        ("float8e5m2fnuz", [-57344, 0.125]),
        ("float8e8m0", [4, 0.125]),
        ("float4e2m1", [-6, 0.5]),
        ("complex64", [1.5, -2]),
        ("complex128", [0.1, -2]),
    ],
)
def test_every_numeric_type_and_bool_is_taken_to_its_limits(work, dtype, values):
    tensor = stored(replace(work, passing(dtype), f"x={json.dumps(values)}"))
    code = getattr(onnx.TensorProto, dtype.upper())
    assert tensor.dtype == onnx.helper.tensor_dtype_to_np_dtype(code)
    assert tensor.tolist() == values


@pytest.mark.parametrize(
    ("dtype", "given", "nearest"),
    [
        ("float16", [2049, 2051, 2049.0000001, 65519, 1e-10], [2048, 2052, 2050, 65504, 0]),
        ("bfloat16", [257, 259, 257.0000001, 1.999], [256, 260, 258, 2]),
        ("float", [2**24 + 1, 2**24 + 3, 1e-60], [2**24, 2**24 + 4, 0]),
        ("float", [3.4028235e38], [np.finfo(np.float32).max]),
        ("float", [2**60 + 2**36 + 1], [2**60 + 2**37]),
        ("float8e4m3fn", [17, 19, 450], [16, 20, 448]),
    ],
)
def test_floats_round_to_the_nearest_and_ties_to_even(work, dtype, given, nearest):
    result = replace(work, passing(dtype, f"[{len(given)}]"), f"x={given}")
    assert stored(result).tolist() == nearest


@pytest.mark.parametrize("zero", ["-0.0", "-0"])
def test_a_negative_zero_keeps_its_sign(work, zero):
    assert np.signbit(stored(replace(work, passing("float"), f"x={zero}"))).all()


@pytest.mark.parametrize(
    ("shape", "value", "wanted"),
    [
        ("", "7", np.array(7)),
        ("[2,3]", "7", np.full((2, 3), 7)),
        ("[2,1,2]", "[[[1,2]],[[3,4]]]", np.array([[[1, 2]], [[3, 4]]])),
        ("[0,3]", "[]", np.zeros((0, 3), np.int64)),
        ("[0]", "7", np.zeros(0, np.int64)),
    ],
)
def test_an_array_has_the_tensors_shape_and_a_number_fills_it(work, shape, value, wanted):
    result = replace(work, passing("int64", shape), f"x={value}")
    np.testing.assert_array_equal(stored(result), wanted, strict=True)


@pytest.mark.parametrize(
    ("dtype", "shape", "value", "words"),
    [
        ("int64", "[2]", "4.5", "4.5 is not a whole number"),
        ("uint8", "[2]", "[1, 300]", "300 is out of range for uint8"),
        ("uint8", "[2]", "-1", "-1 is out of range"),
        ("int4", "[2]", "8", "8 is out of range"),
        ("int64", "[2]", str(2**63), "out of range for int64"),
        ("int64", "[2]", str(-(2**63) - 1), "out of range for int64"),
        ("uint64", "[2]", str(2**64), "out of range for uint64"),
        ("int32", "[2]", "NaN", "int32"),
        ("bool", "[2]", "2", "out of range for bool"),
        ("float16", "[2]", "1e10", "out of range for float16"),
        ("float16", "[2]", "65520", "out of range for float16"),
        ("float", "[2]", "1e39", "out of range for float32"),
        ("double", "[2]", "1e999", "out of range"),
        ("float8e4m3fn", "[2]", "Infinity", "out of range"),
        ("float", "[2]", "[1, 2, 3]", "has the shape [3]"),
        ("float", "[2,2]", "[1, 2]", "has the shape [2]"),
        ("float", "", "[1]", "has the shape [1]"),
        ("float", "[2]", "[]", "has the shape [0]"),
        ("float", "[2,2]", "[[1, 2], [3]]", "rows differ"),
        ("float", "[N]", "[1, 2]", "concrete shape"),
        ("float", "[]", "1", "concrete shape"),
        ("float", "[100000,100000]", "1", "more than"),
        ("string", "[2]", "1", "not a tensor of numbers"),
        ("float", "[2]", "one", "not a number"),
        ("float", "[2]", "null", "not"),
        ("float", "[2]", '{"a": 1}', "not a number"),
        ("float", "[2]", "[1, 2", "not JSON"),
        ("float", "[2]", "", "not"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(work, dtype, shape, value, words):
    message = refusal(work, passing(dtype, shape), *flags(f"x={value}"))
    assert "'x'" in message and words in message


def test_an_unknown_name_gets_a_suggestion(work):
    message = refusal(work, CHAIN, *flags("maks=1"))
    assert "'maks'" in message and "'mask'" in message


def test_all_bad_entries_are_reported_at_once(work):
    lines = refusal(work, CHAIN, *flags("a=[1]", "mask=1", "nope=1", "w=1e99")).splitlines()
    assert [line.split("'")[1] for line in lines] == ["a", "nope", "w"]


def test_bad_entries_of_a_target_file_are_reported_with_their_lines(work):
    target = """
        stages:
          - name: pin
            passes:
              - replace-tensors:
                  a: [1]
                  mask: 1
                  nope: 1
        """
    message = refusal(work, CHAIN, "--target", work.write("pin.yaml", target))
    assert "pin.yaml:5" in message and "pin.yaml:7" in message and "pin.yaml:6" not in message


def test_the_files_shape_counts_where_inference_has_none(work):
    model = "(float[3] x) => (int64[1,?] y) <int64[1,2] at> { at = NonZero(x) y = Neg(at) }"
    assert outputs(replace(work, model, "at=[[4, 5]]")) == [[[-4, -5]]]


def test_inference_counts_before_a_stale_shape_in_the_file(work):
    model = "(float[2] x) => (float[2] y) <float[3] a> { a = Neg(x) y = Abs(a) }"
    assert "has the shape [3]" in refusal(work, model, *flags("a=[1, 2, 3]"))


def test_a_custom_ops_output_is_replaced_only_where_the_file_gives_its_type(work):
    text = "(float[2] x) => (float[2] y) %s { a = my.Op(x) y = Neg(a) }"
    assert "'a'" in refusal(work, parse(text % "", imports={"my": 1}), *flags("a=1"))
    result = replace(work, parse(text % "<float[2] a>", imports={"my": 1}), "a=1")
    assert result.ops == ["Neg"] and outputs(result) == [[-1, -1]]


@pytest.mark.parametrize(("opset", "ir_version"), [(11, 6), (11, 3), (7, 3)])
def test_the_result_is_valid_at_old_versions(work, opset, ir_version):
    text = "(float[3] x, int64[2] i) => (float[2] y, int64[1] s) { y = Gather(x, i) s = Shape(x) }"
    result = replace(work, parse(text, opset, ir_version), "i=[2, 0]", "s=9")
    assert outputs(result, x=[4, 5, 6]) == [[6, 4], [9]]
    assert result.model.opset_import == result.original.opset_import


def test_a_value_that_something_else_reads_stays(work):
    model = """(float[2] x) => (float[2] y) <float only = {2}, float both = {3}> {
      a = Mul(x, both)  b = Mul(a, only)  c = Add(b, both)  y = Add(a, c)
    }"""
    result = replace(work, model, "c=1")
    assert result.ops == ["Mul", "Add"]
    assert "only" not in [tensor.name for tensor in result.model.graph.initializer]
    assert outputs(result, x=[1, 2]) == [[4, 7]]


SPLIT = "(float[4] x) => (float[2] y) { a, b = Split<num_outputs=2>(x) y = Sub(a, b) }"


def test_a_producer_stays_for_its_other_outputs(work):
    result = replace(work, SPLIT, "a=10")
    assert result.ops == ["Split", "Sub"] and outputs(result, x=[1, 2, 3, 4]) == [[7, 6]]


def test_a_producer_goes_once_all_its_outputs_are_replaced(work):
    result = replace(work, SPLIT, "a=10", "b=[1, 2]")
    assert result.ops == ["Sub"] and outputs(result) == [[9, 8]]


@pytest.mark.parametrize("entries", ["a: 5, mask: 1, w: 7", "mask: 1, w: 7, a: 5"])
def test_a_tensor_and_what_feeds_it_may_both_be_named(work, entries):
    result = work.apply_passes(f"{{replace-tensors: {{{entries}}}}}", CHAIN)
    onnx.checker.check_model(result.model, full_check=True)
    assert inputs(result) == ["x"] and outputs(result, x=[1, 2]) == [[2, 3]]


def test_an_input_leaves_the_interface_and_the_summary_says_so(work):
    result = replace(work, CHAIN, "w=[3, -4]")
    assert inputs(result) == ["x"] and outputs(result, x=[0, 0]) == [[3, 4]]
    assert "Input 'w' is now a constant" in result.stdout


def test_an_input_that_nothing_reads_leaves_too(work):
    result = replace(work, "(float x, float idle) => (float y) { y = Neg(x) }", "idle=1")
    assert inputs(result) == ["x"] and outputs(result, x=1) == [-1]


def test_an_input_that_is_also_an_output_stays_an_output(work):
    result = replace(work, "(float x) => (float x, float y) { y = Neg(x) }", "x=2")
    assert inputs(result) == [] and outputs(result) == [2, -2]


def test_an_output_keeps_its_name_and_its_other_readers_see_the_constant(work):
    model = """(float[4] x) => (float[2] a, float[2] y) {
      a, b = Split<num_outputs=2>(x)  y = Sub(a, b)
    }"""
    result = replace(work, model, "a=10")
    assert outputs(result, x=[1, 2, 3, 4]) == [[10, 10], [7, 6]]
    result.assert_valid()


@pytest.mark.parametrize(("listed", "ir_version"), [(False, 10), (True, 10), (True, 3)])
def test_an_initializer_is_replaced_and_its_old_value_goes(work, listed, ir_version):
    text = f"(float x{', float w' * listed}) => (float y) <float w = {{2}}> {{ y = Mul(x, w) }}"
    result = replace(work, parse(text, 11, ir_version), "w=5")
    assert outputs(result, x=2) == [10]
    assert [onnx.numpy_helper.to_array(t) for t in result.model.graph.initializer] == [5]
    assert ir_version == 3 or inputs(result) == ["x"]


BRANCHES = """(float x, bool c) => (float y) {
  outer = Neg(x)
  y = If(c) <then_branch = t () => (float a) { inner = Abs(x)  a = Add(inner, outer) },
             else_branch = e () => (float b) { b = Mul(outer, x) }>
}"""


@pytest.mark.parametrize("ir_version", [3, 10])
@pytest.mark.parametrize(
    ("name", "gone", "wanted"), [("outer", "Neg", 13), ("inner", "Abs", 7), ("a", "Add", 10)]
)
def test_a_name_that_a_subgraph_makes_or_captures_is_replaced(work, name, gone, wanted, ir_version):
    result = replace(work, parse(BRANCHES, 11, ir_version), f"{name}=10")
    assert gone not in result.counts and outputs(result, x=3, c=True) == [wanted]
    result.assert_valid()


def test_a_name_inside_a_replaced_if_may_be_given_too(work):
    result = work.apply_passes("{replace-tensors: {y: 1, inner: 2}}", BRANCHES)
    assert result.ops == [] and outputs(result) == [1]
    result.assert_valid()


def test_a_loop_body_keeps_an_input_that_is_replaced(work):
    model = """(float x) => (float y) <int64 n = {3}> {
      y = Loop(n, "", x) <body = l (int64 i, bool go, float v) => (bool on, float w) {
        on = Identity(go)  f = Cast<to=1>(i)  w = Add(v, f)
      }>
    }"""
    result = replace(work, model, "i=5")
    assert outputs(result, x=1) == [16]
    result.assert_valid()


def test_a_name_in_a_function_is_not_found(work):
    text = """(float x) => (float y) { y = local.F(x) }
      <domain: "local", opset_import: ["" : 18]> F (p) => (q) { hidden = Neg(p) q = Abs(hidden) }"""
    assert "no such tensor" in refusal(work, parse(text, imports={"local": 1}), *flags("hidden=1"))


def test_the_default_target_goes_on_from_the_constant(work):
    result = work.rewrite(BRANCHES, *flags("c=false"))
    onnx.checker.check_model(result.model, full_check=True)
    assert result.ops == ["Neg", "Mul"] and outputs(result, x=3) == [-9]


def test_a_constant_that_makes_the_model_contradict_itself_is_refused(work):
    model = "(float[6] x, int64[2] shape) => (float[2,3] y) { y = Reshape(x, shape) }"
    assert "Reshape" in refusal(work, model, "--target", "none", *flags("shape=[3, 2]"))
