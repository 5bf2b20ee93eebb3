"""With `--target none`, a model comes back equal."""

import numpy as np
import onnx
import pytest
from harness import ROOT, all_nodes, parse, run_model
from onnx import TensorProto, helper, numpy_helper

NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"
CLUTTERED = "(float[2] x) => (float[2] y) { i = Identity(x)  dead = Abs(x)  y = Neg(i) }"
NESTED = """
    (bool c, int64 n, float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
      y = Loop(n, c, x) <body = body (int64 i, bool go, float[2] a) => (bool again, float[2] b)
                                     <float[2] k = {3, 4}, float[2] t> {
        again = Identity(go)
        t = Mul(a, k)
        b = If(c) <then_branch = yes () => (float[2] p) { p = Add(t, w) },
                   else_branch = no () => (float[2] q) { q = Sub(t, x) }>
      }>
    }
"""
WITH_FUNCTIONS = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    test (float[2] x) => (float[2] y) <float[2] w = {1, 2}, float[2] a> {
      a = local.Leak<slope = 0.5>(x)
      b = local.Leak:twice(a)
      y = Add(b, w)
    }
    <domain: "local", opset_import: ["" : 18]>
    Leak <slope> (v) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }
    <domain: "local", overload: "twice", opset_import: ["" : 18, "local" : 1]>
    Leak <slope: float = 0.25, unused: ints = [1, 2]> (v) => (r) <float[2] once> {
      once = local.Leak<slope: float = @slope>(v)
      r = local.Leak<slope: float = @slope>(once)
    }
"""
NUMERIC_TYPES = sorted(set(TensorProto.DataType.keys()) - {"UNDEFINED", "STRING"})


def copy(work, model):
    return work.rewrite(model, "--target", "none").model


def assert_comes_back(work, model):
    model = parse(model) if isinstance(model, str) else model
    # As bytes, since NaN is not equal to itself.
    assert copy(work, model).SerializeToString() == model.SerializeToString()


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from messages_in(inner)


def sparse(name):
    values = numpy_helper.from_array(np.array([5, 7], np.float32), name)
    indices = numpy_helper.from_array(np.array([1, 4], np.int64), "indices")
    return helper.make_sparse_tensor(values, indices, [2, 3])


def test_a_real_export_comes_back_byte_for_byte(work):
    source = ROOT / "examples/t5-encoder.onnx"
    assert work.run("rewrite", source, "-o", "out.onnx", "--target", "none").returncode == 0
    assert (work.folder / "out.onnx").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("ir_version", range(3, onnx.IR_VERSION + 2))
def test_every_ir_version_comes_back(work, ir_version):
    text = "(float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }"
    assert_comes_back(work, parse(text, opset=8, ir_version=ir_version))


@pytest.mark.parametrize("opset", range(7, onnx.defs.onnx_opset_version() + 2))
def test_every_opset_comes_back(work, opset):
    assert_comes_back(work, parse(CLUTTERED, opset=opset))


@pytest.mark.parametrize("opset", [1, 6])
def test_an_older_opset_passes_through_the_default_target_with_a_warning(work, opset):
    result = work.rewrite(parse(CLUTTERED, opset=opset, ir_version=3))
    assert result.model == result.original
    assert "warning" in result.stderr and "older than 7" in result.stderr


def test_training_information_passes_through_the_default_target_with_a_warning(work):
    model = parse(CLUTTERED)
    algorithm = parse("() => (float[2] z) { z = Add(i, dead) }").graph
    model.training_info.add().algorithm.CopyFrom(algorithm)
    result = work.rewrite(model)
    assert result.model == model
    assert "training information" in result.stderr


def test_nested_subgraphs_that_capture_values_come_back(work):
    assert_comes_back(work, NESTED)


def test_functions_come_back_with_their_overloads_and_defaults(work):
    assert_comes_back(work, WITH_FUNCTIONS)


def test_sparse_initializers_and_attributes_come_back(work):
    model = parse("(float[2, 3] x) => (float[2, 3] y) { y = Sum(x, w, c) }")
    model.graph.sparse_initializer.append(sparse("w"))
    model.graph.node.insert(0, helper.make_node("Constant", [], ["c"], sparse_value=sparse("")))
    assert_comes_back(work, model)


@pytest.mark.parametrize(
    "declared",
    [
        "seq(float[N, 2])",
        "map(int64, float[2])",
        "seq(map(string, double))",
        "optional(seq(int32[]))",
        "sparse_tensor(float[2, 3])",
    ],
)
def test_types_other_than_tensors_come_back(work, declared):
    text = f"({declared} x) => ({declared} y) <{declared} t> {{ t = acme.F(x)  y = acme.F(t) }}"
    assert_comes_back(work, parse(text, imports={"acme": 1}))


@pytest.mark.parametrize("name", NUMERIC_TYPES)
def test_every_element_type_comes_back_in_raw_and_typed_fields(work, name):
    element_type = getattr(TensorProto, name)
    dtype = helper.tensor_dtype_to_np_dtype(element_type)
    model = parse(NEG)
    # Odd counts leave packed types a part of a byte, and big tensors stay on disk.
    for shape in [(), (0, 2), (3,), (3, 1667)]:
        values = np.random.default_rng(0).integers(-100, 100, shape).astype(dtype)
        model.graph.initializer.append(numpy_helper.from_array(values, f"raw{shape}"))
        model.graph.initializer.append(
            helper.make_tensor(f"typed{shape}", element_type, shape, values.flatten())
        )
    assert_comes_back(work, model)


def test_strings_come_back_whatever_bytes_they_hold(work):
    model = parse(NEG)
    strings = [b"", b"plain", "ünï".encode(), b"\x00\xff\n", b"long" * 1000]
    model.graph.initializer.add(
        name="s", data_type=TensorProto.STRING, dims=[5], string_data=strings
    )
    assert_comes_back(work, model)


def test_an_element_type_from_a_later_release_comes_back(work):
    model = parse(NEG)
    model.graph.initializer.add(name="w", data_type=99, dims=[4], raw_data=b"abc")
    assert_comes_back(work, model)


def test_every_kind_of_attribute_comes_back(work):
    tensor = numpy_helper.from_array(np.arange(3), "t")
    graph = parse("() => (float[2] z) { z = Abs(x) }").graph
    declared = helper.make_tensor_type_proto(TensorProto.FLOAT, ["N"])
    singles = [0, -(2**63), -0.0, float("nan"), b"", b"\xff", tensor, graph, sparse("s"), declared]
    node = helper.make_node("Many", ["x"], ["y"], domain="acme")
    for index, value in enumerate(singles):
        node.attribute.append(helper.make_attribute(f"one{index}", value))
        node.attribute.append(helper.make_attribute(f"two{index}", [value, value]))
    node.attribute.add(name="empty", type=onnx.AttributeProto.INTS)
    node.attribute.add(name="unset", type=onnx.AttributeProto.INT)
    model = parse(NEG, imports={"acme": 1})
    model.graph.node[0].CopyFrom(node)
    assert_comes_back(work, model)


@pytest.mark.parametrize("text", [NESTED, WITH_FUNCTIONS], ids=["subgraphs", "functions"])
def test_doc_strings_metadata_and_denotations_come_back_everywhere(work, text):
    model = parse(text)
    model.MergeFrom(
        onnx.ModelProto(producer_name="p", producer_version="1.2", domain="d", model_version=7)
    )
    for index, message in enumerate(list(messages_in(model))):
        for field in ("doc_string", "denotation"):
            if hasattr(message, field):
                setattr(message, field, f"número {index}\n")
        if hasattr(message, "metadata_props"):
            message.metadata_props.add(key="z", value=str(index))
            message.metadata_props.add(key="a", value="")
    assert_comes_back(work, model)


@pytest.mark.parametrize("text", [NESTED, WITH_FUNCTIONS], ids=["subgraphs", "functions"])
def test_fields_from_a_later_release_come_back_everywhere(work, text):
    varint, fixed64 = b"\xa0\x06\x2a", b"\xa9\x0612345678"
    delimited, fixed32 = b"\xb2\x06\x03new", b"\xbd\x061234"
    model = parse(text)
    for message in list(messages_in(model)):
        message.MergeFromString(varint + fixed64 + delimited + fixed32)
    assert_comes_back(work, model)


def test_quantization_annotations_come_back_and_keep_what_they_name(work):
    model = parse("(float[2] x) => (float[2] y) <float scale = {0.5}> { y = Neg(x) }")
    annotation = model.graph.quantization_annotation.add(tensor_name="y")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    assert_comes_back(work, model)
    assert work.apply_passes("prune", model).model == model


def test_device_configurations_come_back(work):
    model = parse(NEG, ir_version=11)
    model.configuration.add(name="pair", num_devices=2)
    configuration = model.graph.node[0].device_configurations.add(configuration_id="pair")
    configuration.sharding_spec.add(tensor_name="x", device=[0, 1])
    assert_comes_back(work, model)


def test_unsorted_nodes_come_back_sorted(work):
    header = "(float[2] x) => (float[2] y)"
    result = copy(work, f"{header} {{ y = Add(a, b)  b = Abs(a)  a = Neg(x) }}")
    assert result == parse(f"{header} {{ a = Neg(x)  b = Abs(a)  y = Add(a, b) }}")


def test_a_value_that_a_subgraph_captures_is_sorted_before_its_owner(work):
    model = parse("""
        (bool c, float[2] x) => (float[2] y) {
          y = If(c) <then_branch = yes () => (float[2] p) { p = Abs(m)  m = Relu(late) },
                     else_branch = no () => (float[2] q) { q = Abs(x) }>
          late = Neg(x)
        }
    """)
    result = copy(work, model)
    assert [node.op_type for node in all_nodes(result)] == ["Neg", "If", "Relu", "Abs", "Abs"]
    onnx.checker.check_model(result, full_check=True)


FROWNED_UPON = {
    "output with no shape": "(float[2] x) => (float[] y) { y = Neg(x) }",
    "output with no type": "(float[2] x) => (y) { y = Neg(x) }",
    "unknown dimensions": "(float[-1, ?, N] x) => (float[-1, ?, N] y) { y = Neg(x) }",
    "op with no schema": "(float[2] x) => (float[2] y) { y = SimplifiedLayerNormalization(x, x) }",
    "repeated output": "(float[2] x) => (float[2] y, float[2] y) { y = Neg(x) }",
    "input as output": "(float[2] x) => (float[2] x) {}",
    "initializer as output": "() => (float[2] w) <float[2] w = {1, 2}> {}",
    "omitted operands": """
        (float[2] x, float m) => (float[2] y) { c = Clip(x, "", m)  y, "" = Dropout(c, "") }
    """,
    "stale value_info": "(float[2] x) => (float[2] y) <int8[7] gone, float[2] x> { y = Neg(x) }",
}


@pytest.mark.parametrize("case", FROWNED_UPON)
def test_what_runtimes_accept_comes_back_and_survives_the_default_target(work, case):
    assert_comes_back(work, FROWNED_UPON[case])
    result = work.rewrite(FROWNED_UPON[case])
    assert result.model.graph.input == result.original.graph.input
    assert result.model.graph.output == result.original.graph.output
    result.assert_same_outputs(feeds={"x": [[[1]]]} if "dimensions" in case else None)


def test_a_repeated_initializer_keeps_the_value_that_the_runtime_reads(work):
    model = parse("() => (float y) <float w = {1}, float w = {2}> { y = Neg(w) }")
    assert run_model(copy(work, model), {}) == run_model(model, {})


def test_nameless_nodes_stay_nameless(work):
    model = parse(CLUTTERED)
    model.graph.node[0].name = ""
    assert [node.HasField("name") for node in copy(work, model).graph.node] == [True, False, False]


def test_a_subgraph_may_reuse_a_name_of_its_sibling_or_its_owner(work):
    text = """
        (bool c, float[2] x) => (float[2] y) {
          y = If(c) <then_branch = yes () => (float[2] y) { t = Abs(x)  y = Neg(t) },
                     else_branch = no () => (float[2] y) { t = Neg(x)  y = Abs(t) }>
        }
    """
    assert_comes_back(work, text)


@pytest.mark.parametrize("imports", ['"ai.onnx" : 18', '"" : 18', '"ai.onnx" : 13, "" : 18'])
def test_ai_onnx_comes_back_as_it_was_spelled(work, imports):
    header = f"<ir_version: 10, opset_import: [{imports}]>"
    graph = "test (float[2] x) => (float[2] y) { a = ai.onnx.Neg(x)  y = Abs(a) }"
    assert_comes_back(work, f"{header} {graph}")


def test_a_model_with_no_standard_opset_comes_back(work):
    header = '<ir_version: 8, opset_import: ["ai.onnx.ml" : 3]>'
    graph = "test (float[1, 2] x) => (float[1, 2] y) { y = ai.onnx.ml.Binarizer(x) }"
    assert_comes_back(work, f"{header} {graph}")


def test_names_that_are_not_utf8_come_back(work):
    encoded = parse("(float[2] x) => (float[2] y) { [NAME] NAME = Neg(x)  y = Abs(NAME) }")
    encoded = encoded.SerializeToString().replace(b"NAME", b"\xff\x00\xc3(")
    (work.folder / "in.onnx").write_bytes(encoded)
    assert work.run("rewrite", "in.onnx", "-o", "out.onnx", "--target", "none").returncode == 0
    assert (work.folder / "out.onnx").read_bytes() == encoded
