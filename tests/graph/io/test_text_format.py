"""Models in ONNX's text syntax, in and out."""

import numpy as np
import onnx
import pytest
from harness import ROOT, attributes, parse
from onnx import TensorProto, helper, numpy_helper

HEADER = '<ir_version: 10, opset_import: ["" : 18]>'
NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"
NUMERIC_TYPES = sorted(set(TensorProto.DataType.keys()) - {"UNDEFINED", "STRING"})


def convert(work, source, destination):
    return work.run("rewrite", source, "-o", destination, "--target", "none")


def through_text(work, model):
    """What regraft reads from the text that it wrote."""
    for step in [(work.save(model), "out.onnxtxt"), ("out.onnxtxt", "back.onnx")]:
        run = convert(work, *step)
        assert run.returncode == 0, run.stderr
    return onnx.load(work.folder / "back.onnx")


def contents(tensor):
    array = numpy_helper.to_array(tensor)
    return tensor.name, tensor.data_type, array.shape, array.tobytes()


def hard_values(dtype):
    """Limits, numbers that need every digit, and for narrow types every bit pattern."""
    if dtype.kind == "c":
        return hard_values(np.finfo(dtype).dtype)[:12].view(dtype)
    if dtype in (np.float32, np.float64):
        limits = np.finfo(dtype)
        special = [-0.0, np.inf, -np.inf, np.nan, limits.max, limits.min, limits.smallest_subnormal]
        return np.array([*special, 1 / 3, 1 + limits.eps, 1e-7, 1e20, 16777216], dtype)
    if dtype.kind in "iu":
        return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 1], dtype)
    if dtype.itemsize == 2:
        return np.arange(0, 2**16, 255, np.uint16).view(dtype)
    bits = {"bool": 1, "int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}
    bits |= {"float6_e2m3fn": 6, "float6_e3m2fn": 6}
    return (np.arange(257) % 2 ** bits.get(dtype.name, 8)).astype(np.uint8).view(dtype)


def test_a_text_model_is_read_as_onnx_reads_it(work):
    text = f"# A comment.\n{HEADER}\ng (float[N] x) => (float[N] y) {{ y = Elu<alpha=0.1>(x) }}\n"
    assert convert(work, work.write("in.onnxtxt", text), "out.onnx").returncode == 0
    assert onnx.load(work.folder / "out.onnx") == onnx.parser.parse_model(text)


def test_onnx_reads_the_text_that_is_written(work):
    model = parse("(float[N] x) => (float[N] y) <float[1] w = {0.1}> { [sum] y = Add(x, w) }")
    assert convert(work, work.save(model), "out.onnxtxt").returncode == 0
    assert onnx.parser.parse_model((work.folder / "out.onnxtxt").read_text()) == model


def test_a_text_model_is_rewritten_in_place(work):
    graph = "g (float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }"
    path = work.write("model.onnxtxt", f"{HEADER}\n{graph}")
    assert work.run("rewrite", path, "-o", path).returncode == 0
    result = onnx.parser.parse_model((work.folder / path).read_text())
    assert [node.op_type for node in result.graph.node] == ["Neg"]


def test_a_real_export_keeps_its_weights_and_nodes(work):
    model = onnx.load(ROOT / "examples/t5-encoder.onnx")
    back = through_text(work, model)
    assert list(map(contents, back.graph.initializer)) == list(
        map(contents, model.graph.initializer)
    )
    for found, wanted in zip(back.graph.node, model.graph.node, strict=True):
        assert (found.name, found.input, found.output) == (wanted.name, wanted.input, wanted.output)
    assert (back.graph.input, back.graph.output) == (model.graph.input, model.graph.output)


@pytest.mark.parametrize("name", NUMERIC_TYPES)
def test_every_element_type_keeps_its_exact_values(work, name):
    values = hard_values(helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name)))
    model = parse(NEG)
    tensors = {"all": values, "scalar": values[1:2].reshape(()), "empty": values[:0].reshape(0, 2)}
    for label, array in tensors.items():
        model.graph.initializer.append(numpy_helper.from_array(array, label))
    back = through_text(work, model)
    assert list(map(contents, back.graph.initializer)) == list(
        map(contents, model.graph.initializer)
    )


def test_tensors_in_typed_fields_come_back(work):
    model = parse("""
        (float[2] x) => (float[2] y)
        <float[2] a = {0.1, -3e30}, double b = {0.1}, int8[2] c = {-128, 127}, bool[2] d = {1, 0},
         uint64 e = {18446744073709551615}, float16[1] f = {15361}, int4[3] g = {241, 7}>
        { y = Neg(x) }
    """)
    assert through_text(work, model) == model


def test_strings_keep_their_contents(work):
    strings = [b"", b'say "hi"', b"back\\slash", b"two\nlines", "ünï".encode(), b"# {1, 2}"]
    model = parse(NEG, imports={"acme": 1})
    model.graph.initializer.append(helper.make_tensor("s", TensorProto.STRING, [6], strings))
    model.graph.initializer.append(helper.make_tensor("none", TensorProto.STRING, [0], []))
    model.graph.node.append(
        helper.make_node("F", [], ["f"], domain="acme", a=strings[1], b=strings)
    )
    back = through_text(work, model)
    assert back.graph.initializer == model.graph.initializer
    assert attributes(back.graph.node[1]) == attributes(model.graph.node[1])


def test_attributes_keep_their_types_and_exact_values(work):
    floats = hard_values(np.dtype(np.float32)).tolist()
    singles = {f"f{index}": value for index, value in enumerate([*floats, 1.0])}
    node = helper.make_node("F", ["x"], ["y"], domain="acme", all=floats, i=-(2**63), **singles)
    node.attribute.add(name="empty", type=onnx.AttributeProto.INTS)
    node.attribute.append(helper.make_attribute("type", helper.make_tensor_type_proto(1, [2])))
    model = parse(NEG, imports={"acme": 1})
    model.graph.node[0].CopyFrom(node)
    assert str(through_text(work, model).graph.node[0].attribute) == str(node.attribute)


@pytest.mark.parametrize(
    "name", ["/layer.0/Add:0", "12", "two words", 'a "b" \\c', "ünï", "float", "inf", "a\nb", "#"]
)
def test_odd_names_come_back(work, name):
    text = (
        "(float[N] x) => (float[N] y) <float[1] w = {1}, float[N] t> { t = Neg(x) y = Add(t, w) }"
    )
    model = parse(text)
    graph = model.graph
    graph.name = graph.node[0].name = graph.input[0].name = graph.node[0].input[0] = name
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    graph.initializer[0].name = graph.node[1].input[1] = name + "w"
    graph.value_info[0].name = graph.node[0].output[0] = graph.node[1].input[0] = name + "t"
    assert through_text(work, model) == model


COMING_BACK = {
    "subgraphs": """
        (bool c, float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
          k = Constant<value = float[2] {3, 4}>()
          y = If(c) <
            then_branch = yes () => (float[2] p) <float[2] v = {5, 6}> { p = Sum(k, v, w) },
            else_branch = no () => (float[2] q) { q = Constant<value = float[2] {7, 8}>() }>
        }
    """,
    "functions": """
        <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        test (float[2] x) => (float[2] y) { a = local.F<slope = 0.1>(x)  y = local.F:other(a) }
        <domain: "local", opset_import: ["" : 18]>
        F <slope> (v) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }
        <domain: "local", overload: "other", opset_import: ["" : 18]>
        F (v) => (r) { k = Constant<value = float {0.3}>()  r = Mul(v, k) }
    """,
    "model metadata": """
        <ir_version: 10, opset_import: ["" : 18], producer_name: "p", producer_version: "1",
         domain: "d", model_version: 3, doc_string: "say \\"hi\\"", metadata_props: ["k" : "v"]>
        test (float[2] x) => (float[2] y) { y = Neg(x) }
    """,
    "containers": """
        (seq(map(int64, float[2])) s, optional(float[N]) x) => (bool y) {
          y = OptionalHasElement(x)
        }
    """,
    "unknown dimensions": "(float[-1, ?, N] x) => (float[] y) { y = Neg(x) }",
    "output with no type": "(float[2] x) => (y) { y = Neg(x) }",
    "omitted operands": """
        (float[2] x, float m) => (float[2] y) { c = Clip(x, "", m)  y, "" = Dropout(c, "") }
    """,
    "default for an input": "(float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }",
}


@pytest.mark.parametrize("case", COMING_BACK)
def test_what_the_syntax_can_say_comes_back(work, case):
    model = parse(COMING_BACK[case])
    assert through_text(work, model) == model


def test_external_data_is_written_into_the_text(work):
    model = parse(NEG)
    weights = np.arange(1000, dtype=np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    onnx.save(model, work.folder / "in.onnx", save_as_external_data=True, location="weights")
    assert convert(work, "in.onnx", "out.onnxtxt").returncode == 0
    result = onnx.parser.parse_model((work.folder / "out.onnxtxt").read_text())
    np.testing.assert_array_equal(numpy_helper.to_array(result.graph.initializer[0]), weights)


def test_lost_doc_strings_get_a_warning(work):
    model = parse(NEG)
    assert convert(work, work.save(model), "out.onnxtxt").stderr == ""
    model.graph.node[0].doc_string = "Negates."
    run = convert(work, work.save(model), "out.onnxtxt")
    assert run.returncode == 0
    assert run.stderr.startswith("out.onnxtxt: warning:") and "doc strings" in run.stderr


def add_sparse_initializer(model):
    values = numpy_helper.from_array(np.ones(1, np.float32), "w")
    indices = numpy_helper.from_array(np.zeros(1, np.int64))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))


def add_function_with_a_default(model):
    function = '<domain: "local", opset_import: ["" : 18]> F <k: int = 1> (v) => (r) { r = Neg(v) }'
    model.functions.append(onnx.parser.parse_function(function))


def add_training_information(model):
    model.training_info.add().algorithm.name = "step"


def add_string_with_a_nul(model):
    model.graph.initializer.add(name="s", data_type=TensorProto.STRING, string_data=[b"a\0b"])


def add_unknown_element_type(model):
    model.graph.initializer.add(name="w", data_type=99, dims=[1], raw_data=b"a")


@pytest.mark.parametrize(
    "spoil",
    [
        add_sparse_initializer,
        add_function_with_a_default,
        add_training_information,
        add_string_with_a_nul,
        add_unknown_element_type,
    ],
)
def test_what_the_syntax_cannot_say_is_refused_and_not_dropped(work, spoil):
    model = parse(NEG)
    spoil(model)
    run = convert(work, work.save(model), "out.onnxtxt")
    assert run.returncode == 2
    assert run.stderr.startswith("out.onnxtxt: error:") and "write a .onnx file" in run.stderr
    assert [path.name for path in work.folder.iterdir()] == ["in.onnx"]


@pytest.mark.parametrize(
    ("line", "column"),
    [
        ("  y = Neg(x]", 12),
        ("  y Neg(x)", 5),
        ('  "ü" Neg(x)', 7),
        ("  y = Elu<alpha 1.0>(x)", 17),
    ],
)
def test_a_syntax_error_is_shown_in_its_line(work, line, column):
    work.write("in.onnxtxt", f"{HEADER}\ng (float[2] x) => (float[2] y) {{\n{line}\n}}\n")
    run = convert(work, "in.onnxtxt", "out.onnx")
    message, excerpt, marker = run.stderr.splitlines()
    assert run.returncode == 2
    assert message.startswith(f"in.onnxtxt:3:{column}: error: not valid ONNX text")
    assert excerpt == f"    3 | {line}"
    assert marker == "      | " + " " * (column - 1) + "^"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"g {NEG}", "needs a header"),
        (f"{HEADER} g {NEG[:-1]}", "not valid ONNX text"),
        (f"{HEADER} g {NEG} trailing", "not valid ONNX text"),
        (f"{HEADER} g {NEG}\0 trailing", "not valid ONNX text"),
        (f"{HEADER} g () => (int64 w) <int64 w = {{{10**30}}}> {{}}", "out of range"),
        (f"{HEADER} g () => (float[3] w) <float[3] w = {{1, 2}}> {{}}", "tensor 'w'"),
        (f"{HEADER} g () => (float y) {{ y = Neg(x) }}", "'x', which is not defined"),
        (f"{HEADER} g ({'seq(' * 50000}float{')' * 50000} x) => () {{}}", "error"),
    ],
    ids=["header", "cut", "trailing", "nul", "range", "count", "undefined", "deep"],
)
def test_bad_text_is_refused(work, text, problem):
    run = convert(work, work.write("in.onnxtxt", text), "out.onnx")
    assert run.returncode == 2
    assert run.stderr.startswith("in.onnxtxt:") and problem in run.stderr
    assert not (work.folder / "out.onnx").exists()
