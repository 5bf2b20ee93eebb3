"""`declare`: signatures, what is known behind a declared op, and `emit: function`."""

import json

import numpy as np
import onnx
import pytest
import yaml
from harness import attributes, make_feeds, parse, run_model
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

ACME = {"com.acme": 1}
LEAKY = {"op": "com.acme.Leaky(x, slope=0.5)", "means": "Max(x, x * slope)"}
ADD_NORM = {
    "op": "y, total? = com.acme.AddNorm(x, skip, scale, epsilon=1e-5)",
    "means": "total = x + skip\ny = LayerNormalization(total, scale, epsilon=epsilon)",
}
RELU = "(float[N,4] x) => (float[N,4] y) { y = Relu(x) }"


def file(declare, match=None, rewrite=None, **keys):
    rules = [{"id": "mine", "match": match, "rewrite": rewrite, **keys}] if match else []
    return yaml.safe_dump({"declare": declare, "rules": rules}, width=1000)


def load(work, *texts):
    names = [work.write(f"{index}.yaml", text) for index, text in enumerate(texts)]
    return work.run("list", "ops", "--target", "none", *(f"--rules={name}" for name in names))


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        ([{"op": "x + 1"}], "expected an op with its inputs"),
        ([{"op": "Relu(x)"}], "ONNX defines Relu"),
        ([{"op": "a.F(x, x=1)"}], "'x' is declared twice"),
        ([{"op": "a.F(k=1, x)"}], "inputs must come before attributes"),
        ([{"op": "a.F(*xs, y)"}], "'*xs' must be the last"),
        ([{"op": "a.F(x, k=none)"}], "expected a default, or a type"),
        ([{"op": "a.F(x)", "means": "Neg(z)"}], "'z' is not bound by the declaration"),
        ([{"op": "a.F(x)", "means": "x.rank"}], "expected a tensor, but this is a number"),
        ([{"op": "y, z = a.F(x)", "means": "y = Neg(x)"}], "no line defines the output 'z'"),
        ([{"op": "y, z = a.F(x)", "makes": [{}]}], "the op has 2 outputs, and this has 1 item"),
        ([{"op": "a.F(x)", "makes": [{"shape": "x.rank"}]}], "expected a list of numbers"),
        ([{"op": "a.F(x)", "makes": [{"shape": "Neg(x)"}]}], "only a rewrite can make nodes"),
        ([{"op": "a.F(x)", "means": "x", "makes": [{}]}], "keep one of the two"),
        ([{"op": "a.F(x)", "emit": "function"}], "only an op with 'means'"),
        ([{"op": "F(x)", "means": "x", "emit": "function"}], "no function in its own domain"),
        ([{"op": "a.F(x)", "means": "a.F(x)"}], "the meaning of a.F needs itself"),
        (
            [{"op": "a.F(x)", "means": "a.G(x)"}, {"op": "a.G(x)", "means": "-a.F(x)"}],
            "the meaning of a.F needs itself",
        ),
        ([{"op": f"a.F{i}(x)", "means": f"a.F{i + 1}(x)"} for i in range(40)], "nested 32 deep"),
        ([{"op": "a.F(x)"}, {"op": "a.F(x)"}], "a.F is already declared, at 0.yaml:2"),
    ],
)
def test_a_bad_declaration_is_located(work, declare, words):
    run = load(work, file(declare))
    assert (run.returncode, run.stderr[:7]) == (2, "0.yaml:")
    assert words in run.stderr


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [
        ("a.F(x, x, x, axis=0)", "wrong number of inputs: F is given 3 inputs, but it is F(x, b?)"),
        ("a.F(x)", "F needs 'axis'"),
        ("a.F(x, axis=0, slpoe=1)", "F has no attribute 'slpoe'; did you mean 'slope'?"),
        ("a.F(x, axis=0.5)", "'axis' of F is of type int"),
        ("a.F(x, axis=0, slope='steep')", "'slope' of F is of type float"),
        ("y, z = a.F(x, axis=0)\ny", "F has at most 1 output"),
        ("com.microsoft.Gleu(x, nonsense=3)", "no declared op 'Gleu'; did you mean 'Gelu'?"),
        ("com.microsoft.Gelu(x, nonsense=3)", "Gelu has no attribute 'nonsense'"),
    ],
)
def test_a_bad_call_is_located_though_a_later_file_declares_the_op(work, rewrite, words):
    run = load(
        work, file([], "Relu(x)", rewrite), file([{"op": "a.F(x, b?, axis=int, slope=0.5)"}])
    )
    assert (run.returncode, run.stderr[:7]) == (2, "0.yaml:")
    assert words in run.stderr


def test_two_files_may_have_copies_but_not_differ(work):
    run = load(work, file([LEAKY]), file([LEAKY]))
    assert run.stdout.split() == ["meaning", "0.yaml:3", "com.acme.Leaky(x,", "slope=0.5)"]
    run = load(work, file([LEAKY]), file([LEAKY | {"means": "Min(x, x * slope)"}]))
    assert "1.yaml:3:7: error: com.acme.Leaky is already declared, at 0.yaml:3" in run.stderr


def test_an_undeclared_op_stays_opaque_and_a_near_name_is_warned_of(work):
    result = work.apply(file([LEAKY], "Relu(x)", "com.acme.Leeky(x, k=1)", imports=ACME), RELU)
    assert attributes(result.node("Leeky")) == {"k": 1}
    assert "warning: com.acme has no declared op 'Leeky'; did you mean 'Leaky'?" in result.stderr


def test_the_built_in_signatures_are_the_runtimes(work):
    work.write("use.yaml", "{use: 'builtin:domains/com.microsoft.yaml', rules: []}")
    listed = json.loads(work.run("list", "ops", "--rules", "use.yaml", "--json").stdout)
    signatures = {each["id"]: each["signature"] for each in listed}
    for schema in get_all_operator_schema():
        for name, attribute in (
            schema.attributes.items() if schema.domain == "com.microsoft" else ()
        ):
            assert (
                f"{name}={attribute.type.name.lower()}"
                in signatures[f"com.microsoft.{schema.name}"]
            )


def test_a_new_node_of_unknown_element_type_gets_no_value_info(work):
    model = """<ir_version: 8, opset_import: ["" : 17, "com.acme" : 1]>
        g (float[4] x) => (float[4] y) { a = com.acme.Opaque(x)  e = Erf(a)  y = Neg(e) }"""
    rules = work.write("gelu.yaml", file([], "Erf(x)", "com.microsoft.Gelu(x)"))
    assert work.run("rewrite", work.save(model), "-o", "out.onnx", "--rules", rules).returncode == 0
    graph = onnx.load(work.folder / "out.onnx").graph
    assert graph.node[1].op_type == "Gelu" and list(graph.value_info) == []


def test_a_whole_number_for_a_float_attribute_is_a_float(work):
    silu = "(float[4] x) => (float[4] y) { s = Sigmoid(x)  y = Mul(x, s) }"
    result = work.apply(file([], "x * Sigmoid(x)", "com.microsoft.QuickGelu(x, alpha=1)"), silu)
    assert result.node("QuickGelu").attribute[0].type == onnx.AttributeProto.FLOAT
    result.assert_faithful(tolerance=1e-6)


def test_a_target_declares_for_its_stages_and_a_pattern_reads_defaults(work):
    work.write("r.yaml", file([], "Halve(x)", "x * 0.5"))
    declare = [{"op": "Halve(x, by=2, pads=[1])", "means": "x / by"}]
    stages = [{"name": "s", "rules": "r.yaml"}]
    work.write("t.yaml", yaml.safe_dump({"declare": declare, "stages": stages}))
    model = """(float[2] x) => (float[2] y) {
        a = Halve(x)  b = Halve<by=2, pads=[1]>(a)  y = Halve<by=3>(b) }"""
    result = work.rewrite(model, "--target", "t.yaml", "--opset", "20", "--verify")
    assert result.ops == ["Mul", "Mul", "Halve"]


@pytest.mark.parametrize(
    ("declaration", "node", "types"),
    [
        (LEAKY, "a = com.acme.Leaky(x)", "float32[N, 4]"),
        (ADD_NORM, "y, a = com.acme.AddNorm(x, x, s)", "float32[N, 4]"),
        (
            {"op": "com.acme.F(*xs, to=int)", "means": "Cast(Concat(*xs, axis=0), to=to)"},
            "a = com.acme.F<to=7>(x, x)",
            "int64[2*N, 4]",
        ),
        (
            {"op": "com.acme.F(x)", "means": "[-x, ArgMax(x, axis=1)]"},
            "y, a = com.acme.F(x)",
            "int64[N, 1]",
        ),
        (
            {
                "op": "com.acme.F(x, count=100)",
                "makes": [{"dtype": "float16", "shape": "[x.shape[0], count, 6]"}],
            },
            "a = com.acme.F(x)",
            "float16[N, 100, 6]",
        ),
    ],
)
def test_types_are_known_behind_a_node_of_the_model(work, declaration, node, types):
    text = f"(float[N,4] x, float[4] s) => (int64 z) {{ {node}  z = Size(a) }}"
    model = work.save(parse(text, imports=ACME))
    run = work.run("search", model, "Size(a)", "--use", work.write("d.yaml", file([declaration])))
    assert types in run.stdout


def test_a_node_that_breaks_its_declaration_is_warned_of(work):
    text = "(float[4] x) => (float[4] y) { y = com.acme.Leaky<slope=1>(x) }"
    result = work.rewrite(parse(text, imports=ACME), "--rules", work.write("d.yaml", file([LEAKY])))
    assert "its attribute 'slope' is of type int, and is declared as float" in result.stderr


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"means": "Transpose(x)"}, "'y' would change from float32[N, 4] to float32[4, N]"),
        ({"makes": {"dtype": "int8"}}, "'y' would change from float32[N, 4] to int8[N, 4]"),
        ({"means": "Transpose(x, perm=[0, 2, 1])"}, "in its meaning, the new Transpose is not"),
        ({"means": "assert x.rank == 4\nx"}, "in its meaning, x.rank == 4 is false"),
    ],
)
def test_a_firing_is_held_against_the_declaration(work, keys, reason):
    result = work.apply(file([{"op": "com.acme.F(x)", **keys}], "Relu(x)", "com.acme.F(x)"), RELU)
    assert result.ops == ["Relu"]
    assert reason in result.reasons[0]


def test_a_number_takes_the_type_that_the_meaning_needs(work):
    declare = [{"op": "com.acme.F(x, low, shape)", "means": "Reshape(Max(x, low), shape)"}]
    rules = file(declare, "Relu(x)", "com.acme.F(x, 0, [-1, 4])")
    result = work.apply(rules, RELU.replace("float", "float16"))
    assert [result.constant(name).dtype for name in result.node("F").input[1:]] == ["f2", "i8"]


def test_rest_keeps_its_meaning_where_defaults_differ(work):
    declare = [{"op": "com.acme.Swap(x, perm=[0, 1])", "means": "Transpose(x, perm=perm)"}]
    model = "(float[3,3] x) => (float[3,3] y) { y = Transpose(x) }"
    result = work.apply(file(declare, "Transpose(x, **r)", "com.acme.Swap(x, **r)"), model)
    assert attributes(result.node("Swap")) == {"perm": [1, 0]}


def test_check_sees_behind_declared_ops(work):
    supports = [
        {"match": match, "where": "x.rank == 2"} for match in ("com.acme.Leaky(x)", "Neg(x)")
    ]
    text = "(float[N,4] x) => (float[N,4] y) { a = com.acme.Leaky(x)  y = Neg(a) }"
    model = work.save(parse(text, imports=ACME))
    for declare, count in [([], 1), ([LEAKY], 0)]:
        target = work.write("t.yaml", yaml.safe_dump({"declare": declare, "supports": supports}))
        assert (
            f"{count} of 2 nodes unsupported" in work.run("check", model, "--target", target).stdout
        )


def test_the_runtimes_channels_last_conv_is_inferred_and_verified(work):
    rewrite = """Transpose(com.microsoft.NhwcConv(
        Transpose(x, perm=[0,2,3,1]), Transpose(w, perm=[0,2,3,1]), b, **r), perm=[0,3,1,2])"""
    rules = work.write("r.yaml", file([], "Conv(x, w, b?, **r)", rewrite, where="x.rank == 4"))
    model = """(float[N,2,H,5] x, float[2,2,3,1] w) => (float[N,2,G,3] y) {
        a = Conv<pads=[1,0,1,0]>(x, w)  y = Conv<strides=[1,2]>(a, w) }"""
    result = work.rewrite(model, "--rules", rules, "--verify")
    assert (result.counts["NhwcConv"], result.counts["Conv"]) == (2, 0)


TWO_SLOPES = """(float[N,4] x) => (float[N,4] y) {
    a = LeakyRelu<alpha=0.25>(x)  b = LeakyRelu<alpha=0.5>(a)  y = LeakyRelu<alpha=0.25>(b) }"""


@pytest.mark.parametrize(
    ("means", "ops"),
    [
        ("Max(x, x * slope)", "Leaky Leaky Leaky"),
        ("LeakyRelu(x, alpha=slope)", "Leaky Leaky Leaky"),
        ("Max(x, -x * -slope)", "Leaky Leaky_2 Leaky"),
    ],
)
def test_a_function_serves_every_node(work, means, ops):
    declare = [LEAKY | {"means": means, "emit": "function"}]
    rewrite = "com.acme.Leaky(x, slope=a if a != 0.5 else none)"
    result = work.apply(file(declare, "LeakyRelu(x, alpha=a)", rewrite), TWO_SLOPES, "--verify")
    assert result.ops == ops.split()
    assert [function.name for function in result.model.functions] == sorted(set(result.ops))
    assert ("some are renamed" in result.stderr) == ("_2" in ops)
    result.assert_faithful()


def test_a_function_takes_absent_inputs_attributes_and_outputs(work):
    declaration = {
        "op": "y, r? = com.acme.Conv(x, w, b?, pads=ints?)",
        "means": "y = Conv(x, w, b, pads=pads)\nr = Relu(y)",
        "emit": "function",
    }
    graph = "(float[1,1,5] x, float[1,1,3] w, float[1] b) => (float[1,1,3] y)"
    body = "{ a = com.acme.Conv<pads=[1,1]>(x, w)  c, y = com.acme.Conv(a, w, b) }"
    result = work.apply(file([declaration]), parse(graph + body, 13, 7, ACME))
    assert (len(result.model.functions), result.model.ir_version) == (1, 8)
    onnx.checker.check_model(result.model, full_check=True)
    plain = parse(graph + "{ a = Conv<pads=[1,1]>(x, w)  c = Conv(a, w, b)  y = Relu(c) }")
    feeds = make_feeds(plain)
    np.testing.assert_array_equal(run_model(result.model, feeds), run_model(plain, feeds))


def test_a_later_run_keeps_a_function_and_gives_it_no_new_calls(work):
    declare = [LEAKY | {"emit": "function"}]
    model = "(float[4] x) => (float[4] y) { a = Relu(x)  y = Abs(a) }"
    first = work.apply(file(declare, "Relu(x)", "com.acme.Leaky(x, slope=0)"), model)
    second = work.apply(file(declare, "Abs(x)", "com.acme.Leaky(x, slope=-1)"), first.model)
    assert second.model == first.model
    assert "may fit only the calls that it was written for" in second.reasons[0]


@pytest.mark.parametrize(
    ("opset", "flags", "words"), [(8, [], "add --opset"), (13, ["--ir-version=7"], "IR version 7")]
)
def test_a_function_that_the_model_cannot_hold_is_an_error(work, opset, flags, words):
    flat = {"op": "com.acme.Flat(x)", "means": "Reshape(x, [0, -1])", "emit": "function"}
    rules = work.write("flat.yaml", file([flat], "Flatten(x)", "com.acme.Flat(x)"))
    model = work.save(parse("(float[2,4,3] x) => (float[2,12] y) { y = Flatten(x) }", opset))
    run = work.run("rewrite", model, "-o", "refused.onnx", "--rules", rules, *flags)
    assert run.returncode == 2 and words in run.stderr
    assert not (work.folder / "refused.onnx").exists()
