"""The pin-shapes pass gives open dimensions of the inputs a size, and the outputs follow."""

import onnx
import pytest
from harness import make_feeds, parse, run_model

PAIR = """(float[batch,seq,4] tokens, float[batch,1,?] bias) => (float[batch,seq,4] y) {
  y = Add(tokens, bias)
}"""


def shapes(values):
    def size(dim):
        return dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None

    return [[size(dim) for dim in value.type.tensor_type.shape.dim] for value in values]


def check(result, **dims):
    onnx.checker.check_model(result.model, full_check=True)
    feeds = make_feeds(result.model, {"": 1, **dims})
    wanted, found = run_model(result.original, feeds), run_model(result.model, feeds)
    assert [y.tolist() for y in found] == [y.tolist() for y in wanted]
    return result


def pin(work, model, *flags):
    return check(work.rewrite(model, "--target", "none", *flags))


def refusal(work, model, *flags):
    run = work.run("rewrite", work.save(model), "-o", "out.onnx", *flags)
    assert run.returncode == 2, run.stderr
    assert not (work.folder / "out.onnx").exists()
    return run.stderr


@pytest.mark.parametrize("size", [0, 1, 5])
def test_a_dimension_is_pinned_in_every_input_and_the_others_stay_open(work, size):
    result = pin(work, PAIR, "--dim", f"batch={size}")
    assert shapes(result.model.graph.input) == [[size, "seq", 4], [size, 1, None]]
    assert shapes(result.model.graph.output) == [[size, "seq", 4]]
    assert result.model.graph.node == result.original.graph.node


def test_a_shape_pins_its_named_dimensions_in_the_other_inputs_too(work):
    result = pin(work, PAIR, "--shape", "bias=2,1,4")
    assert shapes(result.model.graph.input) == [[2, "seq", 4], [2, 1, 4]]
    assert shapes(result.model.graph.output) == [[2, "seq", 4]]


def test_a_dimension_is_pinned_inside_a_sequence(work):
    model = """(seq(float[batch,2]) parts) => (float[batch,2] y) <int64 first = {0}> {
      y = SequenceAt(parts, first)
    }"""
    pinned = work.rewrite(model, "--target", "none", "--dim", "batch=3").model
    onnx.checker.check_model(pinned, full_check=True)
    inside = pinned.graph.input[0].type.sequence_type.elem_type.tensor_type
    assert [dim.dim_value for dim in inside.shape.dim] == [3, 2]
    assert shapes(pinned.graph.output) == [[3, 2]]


def test_a_target_file_does_what_the_flags_do(work):
    result = work.apply_passes("{pin-shapes: {dims: {seq: 7}, shapes: {bias: [2, 1, 1]}}}", PAIR)
    assert shapes(result.model.graph.output) == [[2, 7, 4]]
    assert result.model == pin(work, PAIR, "--dim", "seq=7", "--shape", "bias=2,1,1").model


def test_the_summary_and_the_audit_say_what_changed(work):
    result = pin(work, PAIR, "--dim", "seq=7")
    assert "Input 'tokens' is now" in result.stdout and "Output 'y' is now" in result.stdout
    assert "'bias'" not in result.stdout
    assert result.fired == ["pin-shapes"]
    assert result.audit["firings"][0]["bindings"] == {"seq": 7}


def test_nothing_is_pinned_unless_it_is_asked_for(work):
    result = work.rewrite("(float[2] x) => (float[n] y) { y = Neg(x) }")
    assert shapes(result.model.graph.output) == [["n"]]


def test_a_shape_that_the_input_already_has_changes_nothing(work):
    result = pin(work, "(float[2] x) => (float[2] y) { y = Neg(x) }", "--shape", "x=2")
    assert result.model == result.original and result.fired == []


def test_an_input_of_unknown_rank_takes_any_shape(work):
    result = pin(work, "(float[] x) => (float[?,?] y) { y = Neg(x) }", "--shape", "x=2,3")
    assert shapes(result.model.graph.input) == shapes(result.model.graph.output) == [[2, 3]]


def test_a_size_of_minus_one_in_the_file_is_open(work):
    result = pin(work, "(float[-1,3] x) => (float[-1,3] y) { y = Neg(x) }", "--shape", "x=2,3")
    assert shapes(result.model.graph.input) == shapes(result.model.graph.output) == [[2, 3]]


def test_outputs_follow_inference_and_not_the_names_that_they_bear(work):
    model = """(float[n,3] x) => (float[n,3] twice, float[a,?] flat, int64[2,n] found) {
      twice = Concat<axis=0>(x, x)  flat = Flatten<axis=0>(x)  found = NonZero(x)
    }"""
    result = pin(work, model, "--dim", "n=2")
    assert shapes(result.model.graph.output) == [[4, 3], [1, 6], [2, "n"]]


def test_shapes_may_give_one_name_two_sizes(work):
    model = "(float[n] a, float[n] b, float[n] c) => (float[?] y) { y = Concat<axis=0>(a, b, c) }"
    result = work.rewrite(model, "--shape", "a=2", "--shape", "b=5")
    assert shapes(result.model.graph.input) == [[2], [5], ["n"]]
    result.assert_same_outputs(feeds={"a": [1] * 2, "b": [2] * 5})


def test_a_stale_size_of_an_output_is_corrected(work):
    model = "(float[n,m] x) => (float[n,8] y) { y = Concat<axis=1>(x, x) }"
    result = pin(work, model, "--shape", "x=1,3")
    assert shapes(result.model.graph.output) == [[1, 6]]
    assert "'y' was declared as float32[n, 8]" in result.stdout


def test_an_input_that_is_also_an_output_is_pinned_as_both(work):
    result = pin(work, "(float[n] x) => (float[n] x, float[n] y) { y = Neg(x) }", "--dim", "n=2")
    assert shapes(result.model.graph.output) == [[2], [2]]


def test_an_output_follows_what_only_folding_settles(work):
    model = """(float[n] x) => (float[m] y) <float half = {0.5}> {
      s = Shape(x)  f = Cast<to=1>(s)  h = Mul(f, half)  c = Ceil(h)  k = Cast<to=7>(c)
      y = ConstantOfShape(k)
    }"""
    result = check(work.rewrite(model, "--dim", "n=5"))
    assert shapes(result.model.graph.output) == [[3]] and "Shape" not in result.ops


def test_an_output_follows_through_a_subgraph(work):
    model = """(float[n] x, bool c) => (float[n] y) {
      y = If(c) <then_branch = t () => (float[n] a) { a = Neg(x) },
                 else_branch = e () => (float[n] b) { b = Abs(x) }>
    }"""
    assert shapes(pin(work, model, "--dim", "n=2").model.graph.output) == [[2]]


def test_a_value_info_that_borrows_the_name_does_not_make_the_model_invalid(work):
    model = "(float[n] x) => (float[?] y) <float[n] a> { a = Concat<axis=0>(x, x) y = Neg(a) }"
    assert shapes(pin(work, model, "--dim", "n=2").model.graph.output) == [[4]]


def test_what_the_file_says_of_a_custom_op_follows_by_name(work):
    text = """(float[n] x) => (float[n] y, float[n,k] z) <float[n] a> {
      a = my.Op(x)  y = Neg(a)  z = my.Op(x)
    }"""
    result = work.rewrite(parse(text, imports={"my": 1}), "--target", "none", "--dim", "n=2")
    onnx.checker.check_model(result.model, full_check=True)
    assert shapes(result.model.graph.value_info) == [[2]]
    assert shapes(result.model.graph.output) == [[2], [2, "k"]]


def test_the_rest_of_a_declaration_stays(work):
    model = parse(PAIR)
    model.graph.input[0].doc_string = "Embedded words."
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    result = pin(work, model, "--dim", "batch=2")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 2
    assert result.model.graph.input[0] == model.graph.input[0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--dim bacth=1", ["'bacth'", "'batch'"]),
        ("--dim height=1", ["'height'", "batch, seq"]),
        ("--shape token=1,2,4", ["'token'", "'tokens'"]),
        ("--shape y=1,2,4", ["no input 'y'", "tokens, bias"]),
        ("--shape tokens=1,2", ["'tokens'", "[1, 2]"]),
        ("--shape tokens=1,2,5", ["'tokens'", "[1, 2, 5]"]),
        ("--shape tokens=1,2,4 --dim batch=3", ["'batch'", "both 3 and 1"]),
        ("--dim batch=1 --dim batch=2", ["'batch'", "two values"]),
        ("--dim batch=-1", ["NAME=SIZE"]),
        ("--dim batch", ["NAME=SIZE"]),
        ("--shape tokens=1,x,4", ["INPUT=SIZE"]),
    ],
)
def test_a_bad_request_is_an_error_that_says_what_would_do(work, flags, words):
    message = refusal(work, PAIR, *flags.split())
    assert [word for word in words if word not in message] == []


def test_a_model_without_named_dimensions_is_pointed_to_the_other_flag(work):
    assert "--shape" in refusal(work, "(float[?] x) => (float[?] y) { y = Neg(x) }", "--dim", "n=1")


def test_all_bad_requests_are_reported_at_once(work):
    flags = ["--dim", "bacth=1", "--dim", "seq=2", "--shape", "bias=1", "--shape", "nope=1"]
    lines = refusal(work, PAIR, *flags).splitlines()
    assert [line.split("'")[1] for line in lines] == ["bacth", "bias", "nope"]


@pytest.mark.parametrize("options", ["dims: {batch: -1}", "shapes: {x: [a]}", "dim: {batch: 1}"])
def test_a_mistake_in_a_target_file_is_shown_at_its_line(work, options):
    target = work.write("pin.yaml", f"stages:\n- name: a\n  passes:\n  - pin-shapes: {{{options}}}")
    assert "pin.yaml:4" in refusal(work, PAIR, "--target", target)


def test_a_size_that_the_model_cannot_run_at_is_an_error(work):
    assert "Add" in refusal(work, PAIR, "--shape", "bias=2,1,3")


def test_a_size_that_contradicts_an_inputs_default_is_an_error(work):
    model = "(float[n] x, float[n] w) => (float[n] y) <float[2] w = {1, 2}> { y = Add(x, w) }"
    assert "'w'" in refusal(work, model, "--dim", "n=3")


def test_pinning_comes_first_so_that_an_open_input_can_become_a_constant(work):
    result = work.rewrite(PAIR, "--const", "bias=[[[5]]]", "--shape", "bias=1,1,1")
    onnx.checker.check_model(result.model, full_check=True)
    assert shapes(result.model.graph.input) == shapes(result.model.graph.output) == [[1, "seq", 4]]
    feeds = make_feeds(result.model)
    assert (run_model(result.model, feeds)[0] == feeds["tokens"] + 5).all()


def test_outputs_follow_a_constant_that_is_given_with_the_pin(work):
    model = "(float[n,6] x, int64[2] shape) => (float[a,b] y) { y = Reshape(x, shape) }"
    result = work.rewrite(model, "--dim", "n=2", "--const", "shape=[3,-1]", "--opset", 21)
    onnx.checker.check_model(result.model, full_check=True)
    assert shapes(result.model.graph.output) == [[3, 4]]
    assert result.fired[:3] == ["pin-shapes", "replace-tensors", "convert-opset"]


def test_minus_one_leaves_an_axis_as_it_is(work):
    model = "(float[?,3,H,W] x, float[H,1] m, float[] u) => (float[?,3,?,?] y) { y = Add(x, m) }"
    flags = ["--shape", "x=1,-1,-1,-1", "--shape", "u=-1,2", "--dim", "W=5"]
    wanted = parse("(float[1,3,H,5] x, float[H,1] m, float[?,2] u) => (float[1,3,?,5] y) {}").graph
    pinned = work.rewrite(model, *flags).model.graph
    assert (pinned.input, pinned.output) == (wanted.input, wanted.output)
    stage = "pin-shapes: {shapes: {x: [1, -1, -1, 5], u: [-1, 2]}}"
    assert work.apply_passes(stage, model).model.graph.input == wanted.input
