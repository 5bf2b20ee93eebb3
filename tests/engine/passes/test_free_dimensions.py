"""--dynamic frees a dimension that was exported fixed."""

import numpy as np
import onnx
import pytest
from harness import ROOT, make_feeds, parse, run_model
from surgery import operate, ports, refusal, stage

CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, int64[2] row = {1, 6},
  int64[2] rows = {2, 3},
  int64[3] open = {1, -1, 2}, int64[3] same = {1, 2, 3}, int64[3] turned = {2, 1, 3},
  int64[4] image = {1, 1, 2, 3}, int64[4] larger = {1, 1, 4, 6}, int64 first = {0},
  float[1,1,3] token = {7, 8, 9}, float[1,2,3] grid = {1, 2, 3, 4, 5, 6},
  float[1,1,1] state = {0.5}, float[1,1,3] w = {0.1, 0.2, 0.3}, float[1,1,1] r = {0.4},
  int64 three = {3}, int64[2] back = {1, 2}"""


def graph(result, body, given="float[1,2,3] x"):
    return f"({given}) => (float[{result}] y) <{CONSTANTS}> {{ {body} }}"


def assert_batch_is_its_entries(fixed, freed, batched, axis=0):
    pool = make_feeds(freed, {"batch": 3})
    runs = [
        run_model(fixed, {k: v[i : i + 1] if k in batched else v for k, v in pool.items()})[0]
        for i in range(3)
    ]
    found = run_model(freed, pool)[0]
    np.testing.assert_allclose(found, np.concatenate(runs, axis), atol=1e-5, strict=True)


BATCHES = {
    "reshape": ("1,6", "y = Reshape(x, row)", "batch,6"),
    "reshape with -1": ("1,3,2", "y = Reshape(x, open)", "batch,3,2"),
    "into rows": ("2,3", "y = Reshape(x, rows)", "2*batch,3"),
    "and back": (
        "1,2,3",
        "a = Reshape(x, rows)  b = Softmax(a)  y = Reshape(b, same)",
        "batch,2,3",
    ),
    "expand": ("1,2,3", "a = ReduceMax<axes=[1]>(x)  y = Expand(a, same)", "batch,2,3"),
    "class token": ("1,3,3", "y = Concat<axis=1>(token, x)", "batch,3,3"),
    "broadcast": ("1,2,3", "y = Add(x, grid)", "batch,2,3"),
    "resize": ("1,1,4,6", "a = Reshape(x, image)  y = Resize(a, , , larger)", "batch,1,4,6"),
    "initial state": (
        "1,1,1",
        """a = Transpose<perm=[1,0,2]>(x)  all, h = RNN<hidden_size=1>(a, w, r, , , state)
           y = Transpose<perm=[1,0,2]>(h)""",
        "batch,1,1",
    ),
    "transposes written as reshapes": (
        "1,2",
        """a = Reshape(x, turned)  all = RNN<hidden_size=1>(a, w, r)  y = Reshape(all, back)""",
        "batch,2",
    ),
    "interleaved": (
        "1,6",
        "a = Transpose<perm=[1,0,2]>(x)  y = Reshape(a, row)",
        "batch,6",
    ),
    "size as a number": (
        "1,2,3",
        "s = Shape(x)  n = Gather(s, first)  f = Cast<to=1>(n)  y = Div(x, f)",
        "batch,2,3",
    ),
    "branches": (
        "1,6",
        """m = ReduceMax<keepdims=0>(grid)  c = Cast<to=9>(m)
           y = If(c) <then_branch = t () => (float[1,6] a) { a = Reshape(x, row) },
                      else_branch = e () => (float[1,6] b) { b = Flatten(x) }>""",
        "batch,6",
    ),
    "loop": (
        "1,2,3",
        """y = Loop(three, , x) <
           body = b (int64 i, bool c, float[1,2,3] v) => (bool d, float[1,2,3] u) {
             d = Identity(c)  a = Reshape(v, row)  s = Softmax(a)  u = Reshape(s, same) }>""",
        "batch,2,3",
    ),
}


@pytest.mark.parametrize("case", BATCHES)
@pytest.mark.parametrize("target", ["none", "default"])
def test_a_batch_of_three_equals_three_runs_of_one(work, case, target):
    fixed, body, freed = BATCHES[case]
    model = parse(graph(fixed, body), opset=17)
    result = operate(work, model, "--dynamic", "x:0=batch", target=target)
    assert ports(result.model) == f"x: float[batch,2,3] -> y: float[{freed}]"
    assert result.fired.count("free-dimensions") == 1
    assert "batch=3, against 3 runs of the original" in result.stdout
    assert_batch_is_its_entries(model, result.model, {"x"})


@pytest.mark.parametrize(
    ("result", "body", "problem"),
    [
        ("2,3", "[n] y = Squeeze(x, zero)", "Squeeze node 'n'"),
        ("2,3", "[n] y = Gather(x, first)", "Gather node 'n'"),
        ("1,1,1", "[n] y = ReduceSum(x)", "ReduceSum node 'n', the entries of the batch would act"),
        ("1,2,3", "[n] y = Softmax<axis=0>(x)", "Softmax node 'n'"),
        ("2,2,3", "[n] y = Concat<axis=0>(x, x)", "Concat node 'n'"),
        ("1,2,3", "[n] y = acme.Op(x)", "acme.Op node 'n', nothing is known"),
        ("1,1", "a = Flatten(x)  b = Transpose(a)  [n] y = MatMul(a, b)", "MatMul node 'n'"),
        ("3", "s = Shape(x)  c = Cast<to=1>(s)  [n] y = acme.Op(x, c)", "node 'n'"),
    ],
)
def test_what_cannot_be_shown_right_is_refused_by_its_node(work, result, body, problem):
    model = parse(graph(result, body), imports={"acme": 1})
    assert problem in refusal(work, model, "--dynamic", "x:0=batch")


def test_an_input_that_stays_fixed_is_shared_with_a_warning(work):
    model = graph("1,2,3", "y = Mul(x, m)", "float[1,2,3] x, float[1,2,3] m")
    result = operate(work, model, "--dynamic", "x:0=batch")
    assert "add --dynamic m:0=batch" in result.stderr
    assert_batch_is_its_entries(result.original, result.model, {"x"})
    both = operate(work, model, "--dynamic", "x:0=batch", "--dynamic", "m:0=batch")
    assert both.stderr == ""
    assert_batch_is_its_entries(both.original, both.model, {"x", "m"})


def test_the_name_may_be_one_that_another_input_has(work):
    model = "(float[1,2] x, float[batch,2] m) => (float[batch,2] y) { y = Add(x, m) }"
    result = operate(work, model, "--dynamic", "x:0=batch")
    assert ports(result.model) == "x: float[batch,2], m: float[batch,2] -> y: float[batch,2]"


def test_another_dimension_keeps_the_meaning_of_the_nodes(work):
    text = """(float[1,{0},6] x) => (float[1,{0},2,3] y) <int64[4] s = {{1, {0}, 2, 3}}> {{
      a = Softmax<axis=1>(x)  y = Reshape(a, s) }}"""
    result = operate(work, text.format(5), "--dynamic", "x:1=seq")
    assert ports(result.model) == "x: float[1,seq,6] -> y: float[1,seq,2,3]"
    assert "the original takes only seq=5, so no other size is compared" in result.stdout
    feeds = make_feeds(result.model, {"seq": 7})
    wanted = run_model(parse(text.format(7)), feeds)
    np.testing.assert_array_equal(run_model(result.model, feeds), wanted)


def test_a_table_of_the_old_size_is_refused(work):
    model = graph("1,2,3", "[n] y = Add(x, grid)")
    assert "at Add node 'n', axis 1 of 'x' has to match" in refusal(
        work, model, "--dynamic=x:1=seq"
    )


def test_every_bad_request_is_reported(work):
    model = "(float[1,N] image) => (float[1,N] y) { y = Neg(image) }"
    flags = ["imgae:0=batch", "image:2=a", "image:1=b", "image:0=?"]
    error = refusal(work, model, *(f"--dynamic={flag}" for flag in flags))
    for problem in ["did you mean 'image'?", "no such axis", "free already", "no name for a"]:
        assert problem in error
    assert "INPUT:AXIS=NAME" in refusal(work, model, "--dynamic", "image=batch")


def test_a_target_file_does_what_the_flag_does(work):
    model = graph("1,6", "y = Reshape(x, row)")
    in_file = operate(work, model, target=stage(work, "{free-dimensions: {axes: {x: {0: batch}}}}"))
    assert in_file.model == operate(work, model, "--dynamic", "x:0=batch").model


def test_a_real_model_gets_its_batch_back(work):
    fixed = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"), "--dim", "batch=1").model
    flags = ["--dynamic", "input_ids:0=batch", "--dynamic", "attention_mask:0=batch"]
    freed = operate(work, fixed, *flags).model
    assert_batch_is_its_entries(fixed, freed, {"input_ids", "attention_mask"})


IMAGES = {
    "an earlier size": (
        "c = Conv<strides=[2,2]>(x, w)  u = Resize(c, , , s)  y = Add(u, x)",
        8,
        7,
        9,
    ),
    "a multiple": ("y = Resize(x, , , s)", 16, 14, 18),
    "a fraction": ("y = Resize(x, , , s)", 4, 3, 4),
    "of a global pool": ("g = GlobalMaxPool(x)  u = Resize(g, , , s)  y = Add(u, x)", 8, 7, 9),
}
FREE_IMAGE = ["--dynamic", "x:2=H", "--dynamic", "x:3=W"]


def resizing(body, given, wanted):
    return parse(
        """(float[1,1,{},{}] x) => (float[1,1,{},{}] y)
        <float[1,1,1,1] w = {{2}}, int64[4] s = {{1, 1, {}, {}}}> {{ {} }}""".format(
            *given, *wanted, *wanted, body
        )
    )


@pytest.mark.parametrize("case", IMAGES)
def test_height_and_width_are_freed_through_a_resize_to_sizes(work, case):
    body, size, *at_7_by_9 = IMAGES[case]
    result = operate(work, resizing(body, [8, 8], [size, size]), *FREE_IMAGE)
    assert ("now keeps that ratio" in result.stderr) == (size != 8)
    feeds = make_feeds(result.model, {"H": 7, "W": 9})
    wanted = run_model(resizing(body, [7, 9], at_7_by_9), feeds)
    np.testing.assert_array_equal(run_model(result.model, feeds), wanted)


def test_a_size_that_has_nothing_to_do_with_the_freed_one_is_refused(work):
    model = resizing("y = Resize(x, , , s)", [8, 8], [5, 5])
    assert "is given a fixed size" in refusal(work, model, *FREE_IMAGE)


def test_an_element_picked_from_the_free_axis_does_not_keep_its_old_value(work):
    model = parse("""(float[8,1] x) => (float[8,7] y)
        <int64 zero = {0}, int64 one = {1}, int64[1] back = {-1}, int64[1] eight = {8}> {
          s = Shape(x)  n = Gather(s, zero)  r = Range(zero, n, one)  last = Gather(r, back)
          t = Concat<axis=0>(eight, last)  y = Expand(x, t) }""")
    freed = operate(work, model, "--dynamic", "x:0=seq").model
    assert run_model(freed, make_feeds(freed, {"seq": 5}))[0].shape == (5, 4)
