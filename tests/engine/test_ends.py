"""Rules that match, add and replace a model's inputs and outputs."""

import json

import numpy as np
import onnx
import pytest
from harness import parse, run_model

NETWORK = """(float[N,3,H,W] image) => (float[N,3] logits) <int64[2] space = {2, 3}> {
    t = Tanh(image)  logits = ReduceMean<keepdims=0>(t, space) }"""
PAIR = """(float[N,2] a, float[N,2] b) => (float[N,2] p, float[N,2] q) {
    t = Add(a, b)  p = Relu(t)  q = Neg(p) }"""
A, B = np.array([[1, -2], [3, 0]], np.float32), np.array([[0.5, 1], [-4, 2]], np.float32)
P = np.maximum(A + B, 0)
CAMERA = """
    rules:
      - id: acme.camera
        match: x = input("image")
        rewrite: |
          frame = new_input("frame", uint8, [x.shape[0], x.shape[2], x.shape[3], 3])
          x = Transpose(Cast(frame, to=float32), perm=[0, 3, 1, 2]) / 255
      - id: acme.top-class
        match: y = output("logits")
        rewrite: new_output("label", ArgMax(y, axis=1, keepdims=0))
    """


def rule(match, rewrite, **more):
    return json.dumps({"rules": [{"id": "r", "match": match, "rewrite": rewrite, **more}]})


def ports(values):
    return [onnx.helper.printable_value_info(value)[1:] for value in values]


def outputs_of(result, **feeds):
    onnx.checker.check_model(result.model, full_check=True)
    names = [output.name for output in result.model.graph.output]
    return dict(zip(names, run_model(result.model, feeds), strict=True))


def test_a_model_takes_bytes_and_gives_labels(work):
    result = work.rewrite(NETWORK, "--rules", work.write("camera.yaml", CAMERA))
    assert ports(result.model.graph.input) == ["frame[UINT8, NxHxWx3]"]
    assert ports(result.model.graph.output) == ["label[INT64, N]"]
    assert [id for id in result.fired if "acme" in id] == ["acme.camera", "acme.top-class"]
    assert result.audit["firings"][0]["bindings"] == {"x": "image", "new inputs": ["frame"]}
    assert "'acme.camera' replaces input 'image' with 'frame' uint8[N, H, W, 3]." in result.stdout
    assert "'acme.top-class' replaces output 'logits' with 'label' int64[N]." in result.stdout
    frame = np.random.default_rng(0).integers(0, 256, (9, 2, 2, 3), np.uint8)
    wanted = np.tanh(frame / 255).mean((1, 2)).argmax(1)
    np.testing.assert_array_equal(outputs_of(result, frame=frame)["label"], wanted)


@pytest.mark.parametrize(
    ("match", "rewrite", "wanted"),
    [
        ("y = output(0)", "y * 2", {"p": 2 * P, "q": -P}),
        ("y = output(_)", "y + 1", {"p": P + 1, "q": 1 - P}),
        ("y = output(-1)", 'new_output("r", y)', {"p": P, "r": -P}),
        ("y = output(0)", 'y = new_output("r", y * 2)', {"r": 2 * P, "q": -P}),
        ("y = output(0)", 'new_output("t", y * 2)', {"t": 2 * P, "q": -P}),
        ("y = output(0)", 'new_output("r", -y); new_output("p", y)', {"r": -P, "p": P, "q": -P}),
        ("y = output(0)", 'new_output("r", y); new_output("p", y)', {"r": P, "p": P, "q": -P}),
        ("y = output(0)", 'new_output("n", y.shape)', {"n": [2, 2], "q": -P}),
        ('output("z") | output("q", Neg(v))', "v * 3", {"p": P, "q": 3 * P}),
        (
            "u = output(0); v = output(1)",
            'new_output("p", v); new_output("q", u)',
            {"p": -P, "q": P},
        ),
        ("u = output(0); v = output(1)", 'new_output("r", u - v)', {"r": 2 * P}),
        ("y = Add(_, _)", 'new_output("sum", y)', {"p": P, "q": -P, "sum": A + B}),
        ("x = input(1)", 'new_output("r", x * output(0))', {"p": P, "q": -P, "r": B * P}),
        ("x = input(_)", "x * 2", {"p": 2 * P, "q": -2 * P}),
        ("y = Neg(v)", 'y = v * 2; new_output("r", y)', {"p": P, "q": 2 * P, "r": 2 * P}),
    ],
)
def test_the_outputs_are_as_the_rule_says_after_two_stages(work, match, rewrite, wanted):
    result = work.rewrite(PAIR, "--rules", work.write("r.yaml", rule(match, rewrite)))
    found = outputs_of(result, a=A, b=B)
    assert (list(found), result.stderr) == (list(wanted), "")
    for name, value in wanted.items():
        np.testing.assert_array_equal(found[name], value)


@pytest.mark.parametrize(
    ("match", "rewrite", "feeds"),
    [
        ('x = input("a")', 'new_input("c", float32, x.shape)', {"c": A, "b": B}),
        ("x = input(0)", 'new_input("t", float32, ["M", 2]) / 2', {"t": 2 * A, "b": B}),
        (
            "x = input(0)",
            'Cast(new_input("a", int8, [2, 2]), to=float32)',
            {"a": A.astype("i1"), "b": B},
        ),
        (
            "x = input(0)",
            'x - new_input("c", float32, [])',
            {"a": A + 1, "b": B, "c": np.ones((), "f")},
        ),
        ("x = input(1)", "tensor([[0.5, 1], [-4, 2]], float32)", {"a": A}),
        ("x = input(0); x + v", 'new_input("c", float32, x.shape) + v', {"c": A, "b": B}),
    ],
)
@pytest.mark.parametrize("ir_version", [3, 10])
def test_the_inputs_are_as_the_rule_says(work, match, rewrite, feeds, ir_version):
    result = work.apply(rule(match, rewrite), parse(PAIR, opset=9, ir_version=ir_version))
    weights = {tensor.name for tensor in result.model.graph.initializer}
    assert [v.name for v in result.model.graph.input if v.name not in weights] == list(feeds)
    np.testing.assert_array_equal(outputs_of(result, **feeds)["p"], P)


def test_a_new_input_keeps_the_names_of_axes_that_other_inputs_have_too(work):
    result = work.apply(rule("x = input(1)", 'new_input("c", float32, x.shape)'), PAIR)
    assert ports(result.model.graph.input) == ["a[FLOAT, Nx2]", "c[FLOAT, Nx2]"]


def test_the_matches_of_one_turn_share_a_new_input(work):
    model = "(float[2,2] a) => (float[2,2] y) { t = Neg(a)  y = Neg(t) }"
    result = work.apply(rule("Neg(x)", 'Neg(x) * new_input("k", float32, [])'), model)
    np.testing.assert_array_equal(outputs_of(result, a=A, k=np.array(3, "f"))["y"], 9 * A)


def test_a_parameter_picks_the_end(work):
    rules = json.loads(rule("y = output(which or 0)", "y * 2"))
    rules["parameters"] = {"which": {"type": "string", "default": ""}}
    result = work.apply(json.dumps(rules), PAIR, "--set", "which=q")
    np.testing.assert_array_equal(outputs_of(result, a=A, b=B)["q"], -2 * P)


def test_a_rewrite_in_a_subgraph_reads_an_input_whose_name_is_hidden_there(work):
    model = """(float[2,2] a, float[2,2] b, int64 n) => (float[2,2] y) {
        y = Loop(n, , a) <body = body (int64 i, bool c, float[2,2] b) => (bool d, float[2,2] z) {
            d = Identity(c)  z = Relu(b) }> }"""
    result = work.apply(rule("Relu(x)", 'x + input("b")'), model)
    np.testing.assert_array_equal(outputs_of(result, a=A, b=B, n=np.array(2))["y"], A + 2 * B)
    assert "Rule 'r'" not in result.stdout


def test_the_result_of_a_custom_op_keeps_its_declaration_inside(work):
    model = parse("(float[2] x) => (float[2] y) { y = com.acme.Foo(x) }", imports={"com.acme": 1})
    graph = work.apply(rule("y = output(0)", 'new_output("z", -y)'), model).model.graph
    assert ports([*graph.value_info, *graph.output]) == ["y[FLOAT, 2]", "z[FLOAT, ?]"]


@pytest.mark.parametrize(
    ("match", "rewrite", "reason"),
    [
        ('x = input("imgae")', "-x", "the model has no input 'imgae'; did you mean 'image'?"),
        ("y = output(1)", "-y", "the model has 1 output, and so none at position 1"),
        ("y = output(0)", 'y + input("mask")', "the model has no input 'mask'; the inputs are"),
        ("y = output(0)", 'new_output("image", y)', "the name 'image' is taken by another input"),
        (
            "x = input(0)",
            'x + new_input("y", float32, [])',
            "the name 'y' is taken by another output",
        ),
        ('x = input("gain")', "-x", "input 'gain' has a default"),
        ("x = input(0)", 'new_input("z", float32, [3])', "the model needs float32[2] for input"),
        ("x = input(0)", 'new_input("z", float32, ["N"])', "the model needs float32[2] for input"),
        ("x = input(0)", 'new_input("z", float32, [-1])', "axis 0 of the new input 'z' is -1"),
    ],
)
def test_a_rule_that_cannot_fire_says_why(work, match, rewrite, reason):
    model = (
        "(float gain, float[2] image) => (float[2] y) <float gain = {2}> { y = Mul(image, gain) }"
    )
    result = work.apply(rule(match, rewrite), model)
    assert f"rule 'r' (rules.yaml:1) did not fire: {reason}" in result.stderr
    assert result.fired == []
    result.assert_faithful()
    explained = work.run("explain", "in.onnx", "r", "--target", "none", "--rules", "rules.yaml")
    assert reason in explained.stdout


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"match": "x = input(image)"}, "with a name in quotes, a position, a parameter or _"),
        ({"match": "x = input(0, Neg(_))"}, "expected input(WHICH)"),
        ({"where": 'new_output("a", x) == x'}, "only a rewrite can change the interface"),
        ({"rewrite": "t = -x"}, "the rewrite must define the root"),
    ],
)
def test_a_mistake_is_found_when_the_file_loads(work, fields, message):
    text = rule(**{"match": "x = input(0)", "rewrite": "-x", **fields})
    run = work.run("list", "rules", "--rules", work.write("r.yaml", text))
    assert (run.returncode, message in run.stderr) == (2, True)


def test_explain_and_search_know_the_ends(work):
    work.write("r.yaml", rule("x = input(1)", "-x", where="x.rank == 4"))
    missed = work.run("explain", work.save(PAIR), "r", "--rules", "r.yaml").stdout
    assert "it missed 1 input" in missed
    assert "At input 'b':" in missed
    work.write("r.yaml", rule("x = input(1)", "-x"))
    assert "fired 1 time\n" in work.run(
        "explain", "in.onnx", "r", "--rules", "r.yaml"
    ).stdout.replace(".", "")
    found = json.loads(work.run("search", "in.onnx", "output(_, Neg(v))", "--json").stdout)
    assert [match["root"]["output"] for match in found["matches"]] == ["q"]


def test_the_rules_see_what_the_flags_have_made(work):
    flags = ["--dim", "N=1", "--shape", "pixels=-1,3,4,4", "--rename", "pixels=image"]
    flags += ["--outputs", "t", "--rename", "t=logits", "--precision", "float16", "--verify"]
    model = NETWORK.replace("image", "pixels").replace("logits", "mean")
    result = work.rewrite(model, "--rules", work.write("camera.yaml", CAMERA), *flags)
    assert ports(result.model.graph.input) == ["frame[UINT8, 1x4x4x3]"]
    assert ports(result.model.graph.output) == ["label[INT64, 1x4x4]"]


def test_an_input_of_another_size_leaves_no_stale_names(work):
    model = """(float[N,H] x) => (float[N,H] y) <float[N,H] a, float[N,H] b, float[N,H] c> {
        a = Sin(x)  b = Cos(a)  c = Sin(b)  y = Cos(c) }"""
    rewrite = 'Pad(Cast(new_input("f", uint8, x.shape), to=float32) / 255, [0, 1, 0, 1])'
    rules = work.write("pad.yaml", rule("x = input(0)", rewrite))
    result = work.rewrite(model, "--target", "none", "--rules", rules)
    assert ports(result.model.graph.output) == ["y[FLOAT, Nx?]"]
    assert outputs_of(result, f=np.ones((2, 3), np.uint8))["y"].shape == (2, 5)


@pytest.mark.parametrize("tapped", ["y", "Abs(y)"])
def test_a_new_output_cannot_read_what_a_later_line_defines_again(work, tapped):
    rules = rule("y = Add(a, b)", f'new_output("before", {tapped}); y = a * b')
    result = work.rewrite(PAIR, "--target", "none", "--rules", work.write("tap.yaml", rules))
    assert result.fired == [] and "a later line defines again" in result.stderr
