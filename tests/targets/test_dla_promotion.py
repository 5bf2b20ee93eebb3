"""The dla-cleanup target: which values reach rank 4, and how the outputs get their rank back."""

import onnx
import pytest
from harness import all_nodes, attributes, parse

TARGET = ("--target", "dla-cleanup")
IMPORTS = {"local": 1, "com.microsoft": 1}


def spell(result):
    """Each output as one expression, with the axes and shapes of the ops that change rank."""
    makers = {name: node for node in result.model.graph.node for name in node.output}
    constants = {tensor.name for tensor in result.model.graph.initializer}
    constants -= {value.name for value in result.model.graph.input}
    constants |= {name for name, node in makers.items() if node.op_type == "Constant"}

    def expression(name):
        if name in constants or name not in makers:
            return name
        node = makers[name]
        operands = [expression(operand) for operand in node.input]
        if node.op_type in ("Squeeze", "Unsqueeze", "Reshape") and not node.domain:
            if "axes" in attributes(node):
                operands.append(str(attributes(node)["axes"]))
            elif operands[-1] in constants:
                operands[-1] = str(result.constant(operands[-1]).tolist())
        return f"{node.domain + '.' if node.domain else ''}{node.op_type}({', '.join(operands)})"

    return "; ".join(expression(output.name) for output in result.model.graph.output)


def assert_unique_names(model):
    nodes = [node.name for node in model.graph.node if node.name]
    values = [name for node in model.graph.node for name in node.output if name]
    values += {value.name for value in [*model.graph.input, *model.graph.initializer]}
    assert len(set(nodes)) == len(nodes)
    assert len(set(values)) == len(values)


def function(name, inputs="a", body="b = Softmax<axis=0>(a)", domain="local"):
    header = f'<domain: "{domain}", opset_import: ["" : 18]>'
    return f"\n{header}\n{name} ({inputs}) => (b) {{ {body} }}"


def cases(table):
    return pytest.mark.parametrize(("model", "expected"), table.values(), ids=table)


@pytest.mark.parametrize("opset", [12, 17])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ("5", [0, 1, 2]),
        ("2,3", [0, 1]),
        ("2,3,4", [0]),
        ("1", [0, 1, 2]),
        ("1,3,1", [0]),
        ("N,M", [0, 1]),
        ("?,?,?", [0]),
    ],
)
def test_an_output_loses_exactly_the_axes_that_its_input_gained(work, opset, shape, axes):
    text = f"(float[{shape}] x) => (float[{shape}] y) {{ e = Exp(x)  y = Neg(e) }}"
    result = work.rewrite(parse(text, opset), *TARGET)
    assert spell(result) == f"Squeeze(Neg(Exp(Unsqueeze(x, {axes}))), {axes})"
    for adapter in (result.node("Unsqueeze"), result.node("Squeeze")):
        assert (len(adapter.input), len(adapter.attribute)) == ((1, 1) if opset < 13 else (2, 0))
    result.assert_faithful()


@pytest.mark.parametrize("opset", [12, 17])
@pytest.mark.parametrize(("shape", "axes"), [("5", [0, 1, 2]), ("1,3", [0, 1]), ("2,1,4", [0])])
def test_an_output_without_a_shape_gets_its_inferred_rank_and_stays_bare(work, opset, shape, axes):
    model = parse(f"(float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}", opset)
    declared = model.graph.output[0].SerializeToString()
    model.graph.output[0].type.tensor_type.ClearField("shape")
    result = work.rewrite(model, *TARGET)
    assert spell(result) == f"Squeeze(Relu(Unsqueeze(x, {axes})), {axes})"
    assert result.model.graph.output == model.graph.output
    result.assert_same_outputs()
    # The checker refuses any output without a shape.
    result.model.graph.output[0].ParseFromString(declared)
    onnx.checker.check_model(result.model, full_check=True)


PROMOTED = {
    "inputs of different ranks": (
        "(float[3] x, float[2,3] z) => (float[2,3] y) { y = Sub(x, z) }",
        "Squeeze(Sub(Unsqueeze(x, [0, 1, 2]), Unsqueeze(z, [0, 1])), [0, 1])",
    ),
    "a scalar input stays": (
        "(float x, float[2,3] z) => (float[2,3] y) { y = Mul(x, z) }",
        "Squeeze(Mul(x, Unsqueeze(z, [0, 1])), [0, 1])",
    ),
    "broadcasting to rank 4 ends the restriction": (
        """(float[2,3] x, float[2,2,2,3] w) => (float[3,2,2,2] y) {
            e = Exp(x)  a = Add(e, w)  y = Transpose(a) }""",
        "Transpose(Add(Exp(Unsqueeze(x, [0, 1])), w))",
    ),
    "one branch only": (
        """(float[2,3] x) => (float[2,3] y, float[3,2] z) {
            y = Relu(x)  e = Exp(x)  z = Transpose(e) }""",
        "Squeeze(Relu(Unsqueeze(x, [0, 1])), [0, 1]); Transpose(Exp(x))",
    ),
    "the slope of PRelu": (
        "(float[2,3] x, float[3] slope) => (float[2,3] y) { y = PRelu(x, slope) }",
        "Squeeze(PRelu(Unsqueeze(x, [0, 1]), slope), [0, 1])",
    ),
    "the bounds of Clip": (
        """(float[2,3] x, float[1] low) => (float[2,3] y) <float high = {9}> {
            y = Clip(x, low, high) }""",
        "Squeeze(Clip(Unsqueeze(x, [0, 1]), low, high), [0, 1])",
    ),
    "the inputs of Gather": (
        """(float[2,3] x, int32[4] i) => (float[4,3] y, float[2,3] z) {
            c = Cast<to=7>(i)  y = Gather(x, c)  z = Neg(x) }""",
        "Gather(x, Cast(i)); Squeeze(Neg(Unsqueeze(x, [0, 1])), [0, 1])",
    ),
    "an Unsqueeze that prepends too few axes": (
        "(float[3] x) => (float[1,3] y) <int64[1] a = {0}> { u = Unsqueeze(x, a)  y = Neg(u) }",
        "Squeeze(Neg(Unsqueeze(x, [0, 1, 2])), [0, 1])",
    ),
    "an Unsqueeze that appends": (
        "(float[3] x) => (float[3,1] y) <int64[1] a = {-1}> { u = Unsqueeze(x, a)  y = Neg(u) }",
        "Squeeze(Neg(Reshape(x, [1, 1, 3, 1])), [0, 1])",
    ),
    "an Unsqueeze whose shape no constant says": (
        """(float[N,M] x) => (float[N,1,M] y) <int64[1] a = {-2}> {
            u = Unsqueeze(x, a)  y = Neg(u) }""",
        "Squeeze(Neg(Unsqueeze(x, [0, 2])), [0])",
    ),
}


@cases(PROMOTED)
def test_promotion_follows_elementwise_ops(work, model, expected):
    result = work.rewrite(model, *TARGET)
    assert spell(result) == expected
    result.assert_faithful()


SHARED = {
    "three readers": """(float[2,3] x) => (float[2,3] y, float[2,3] z) {
        y = Add(x, x)  z = Neg(x) }""",
    "interleaved regions": """(float[2,3] w, float[2,3] x) => (float[2,3] y, float[2,3] z) {
        e = Exp(w)  z = Neg(x)  y = Add(e, x) }""",
    "an adapter after the other reader": """
        (float[2,3] x) => (float[2,3] y, float[3,2,1,1] z) <int64[2] a = {0, 1}> {
        y = Neg(x)  u = Unsqueeze(x, a)  z = Transpose(u) }""",
    "two adapters": """(float[2,3] x) => (float[1,1,2,3] y)
        <int64[2] a = {0, 1}, int64[2] b = {-3, -4}> {
        u = Unsqueeze(x, a)  v = Unsqueeze(x, b)  y = Mul(u, v) }""",
}


@pytest.mark.parametrize("model", SHARED.values(), ids=SHARED)
def test_an_input_has_one_unsqueeze(work, model):
    result = work.rewrite(model, *TARGET)
    assert [node.op_type for node in result.model.graph.node if "x" in node.input] == ["Unsqueeze"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("reader", "output"),
    [
        ("Transpose(e)", "float[3,2]"),
        ("Softmax<axis=0>(e)", "float[2,3]"),
        ("Concat<axis=1>(e, e)", "float[2,6]"),
        ("MatMul(e, w)", "float[2]"),
        ("ReduceSum(e)", "float[1,1]"),
        ("Flatten(e)", "float[2,3]"),
        ("Trilu(e)", "float[2,3]"),
    ],
)
def test_a_reader_that_depends_on_rank_keeps_it_behind_elementwise_ops(work, reader, output):
    text = f"(float[2,3] x, float[3] w) => ({output} y) {{ n = Neg(x)  e = Exp(n)  y = {reader} }}"
    result = work.rewrite(text, *TARGET)
    assert result.model.graph.node == result.original.graph.node
    result.assert_faithful()


def test_shape_sees_the_original_rank(work):
    result = work.rewrite("(float[N,3] x) => (int64[2] y) { e = Exp(x)  y = Shape(e) }", *TARGET)
    assert spell(result) == "Shape(Exp(x))"
    result.assert_faithful()


def test_the_axes_of_an_unsqueeze_keep_their_rank(work):
    text = "(float[2,3] x, int64[1] a) => (float[?,?,?] y) { u = Unsqueeze(x, a)  y = Neg(u) }"
    result = work.rewrite(text, *TARGET)
    assert "Unsqueeze(x, a)" in spell(result)
    result.assert_faithful(feeds={"a": [1]})


def test_readers_inside_keep_the_rank_4_tensor_of_an_output(work):
    text = "(float[2,3] x) => (float[2,3] y, float[2,3] z) { y = Exp(x)  z = Neg(y) }"
    result = work.rewrite(text, *TARGET)
    inner = "Exp(Unsqueeze(x, [0, 1]))"
    assert spell(result) == f"Squeeze({inner}, [0, 1]); Squeeze(Neg({inner}), [0, 1])"
    assert result.counts["Exp"] == 1
    result.assert_faithful()


@pytest.mark.parametrize("name", ["Relu", "Reshape", "Cast", "Squeeze", "GroupQueryAttention"])
def test_a_custom_op_is_opaque_whatever_its_name(work, name):
    domain = "com.microsoft" if name == "GroupQueryAttention" else "local"
    text = f"(float[2,3] x) => (float[2,3] y) {{ e = Exp(x)  y = {domain}.{name}(e) }}"
    if domain == "local":
        text += function(name)
    result = work.rewrite(parse(text, imports=IMPORTS), *TARGET)
    assert spell(result) == f"{domain}.{name}(Exp(x))"
    result.assert_valid()
    if domain == "local":
        result.assert_same_outputs()


@pytest.mark.parametrize("call", ["Relu(x)", "Reshape(x, s)", "Cast<to=1>(x)"])
def test_an_overloaded_op_is_opaque(work, call):
    model = parse(f"""(float[2,3] x) => (float[3,2] y, float[2,3] z) <int64[2] s = {{2, 3}}> {{
        v = {call}  y = Transpose(v)  z = {call} }}""")
    for node in (model.graph.node[0], model.graph.node[2]):
        node.overload = "mine"
    result = work.rewrite(model, *TARGET)
    assert result.model.graph.node == model.graph.node
    result.assert_valid()


def branches(value, shape):
    return f"""<then_branch = t () => (float[{shape}] p) {{ p = Softmax<axis=0>({value}) }},
                else_branch = f () => (float[{shape}] q) {{ q = Neg({value}) }}>"""


CAPTURES = {
    "an input": f"""(float[2,3] x, bool c) => (float[2,3] y, float[2,3] z) {{
        y = Exp(x)  z = If{branches("x", "2,3")}(c) }}""",
    "an inner value": f"""(float[2,3] x, bool c) => (float[2,3] y, float[2,3] z) {{
        e = Exp(x)  y = Neg(e)  z = If{branches("e", "2,3")}(c) }}""",
    "an output": f"""(float[2,3] x, bool c) => (float[2,3] y, float[2,3] z) {{
        y = Exp(x)  z = If{branches("y", "2,3")}(c) }}""",
    "a Squeeze": f"""(float[2,1,3] x, bool c) => (float[2,3] y, float[2,3] z) {{
        s = Squeeze(x)  y = Neg(s)  z = If{branches("s", "2,3")}(c) }}""",
    "a needless Reshape": f"""(float[2,3] x, bool c) => (float[2,3] z) <int64[2] s = {{2, 3}}> {{
        r = Reshape(x, s)  z = If{branches("r", "2,3")}(c) }}""",
    "the middle of a chain": f"""(float[6] x, bool c) => (float[3,2] y, float[2,3] z)
        <int64[2] s = {{2, 3}}, int64[2] u = {{3, 2}}> {{
        r = Reshape(x, s)  y = Reshape(r, u)  z = If{branches("r", "2,3")}(c) }}""",
    "an initializer": """(float[2] x, bool c) => (float[2] z) <float[2] w = {1, 2}> {
        z = If<then_branch = t () => (float[2] p) { a = Add(x, w)  p = Softmax<axis=0>(a) },
               else_branch = f () => (float[2] q) { q = Sub(x, w) }>(c) }""",
    "a direct input too": """(float[2,3] x, bool c) => (float[2,3] y, float[2,3] z)
        <int64 n = {2}> {
        e = Exp(x)  y = Neg(e)
        z = Loop<body = b (int64 i, bool go, float[2,3] v) => (bool on, float[2,3] w) {
            on = Identity(go)  m = Softmax<axis=0>(e)  w = Add(v, m) }>(n, c, e) }""",
}


@pytest.mark.parametrize("model", CAPTURES.values(), ids=CAPTURES)
def test_a_captured_value_stays_defined_at_its_own_rank(work, model):
    result = work.rewrite(model, *TARGET)
    result.assert_faithful(feeds={"c": True})
    result.assert_same_outputs(feeds={"c": False})
    inferred = onnx.shape_inference.infer_shapes(result.model).graph
    inner = [value for node in inferred.node for a in node.attribute for value in a.g.value_info]
    ranks = {tensor.name: len(tensor.dims) for tensor in inferred.initializer}
    for value in [*inferred.input, *inferred.value_info, *inferred.output, *inner]:
        ranks[value.name] = len(value.type.tensor_type.shape.dim)
    assert ranks[result.node("Softmax").input[0]] < 4


@pytest.mark.parametrize(
    ("imports", "as_input"),
    [
        ('"ai.onnx" : 12', False),
        ('"ai.onnx" : 13', True),
        ('"" : 13', True),
        ('"ai.onnx" : 17, "" : 12', False),
        ('"ai.onnx" : 12, "" : 17', True),
    ],
)
def test_the_default_import_decides_how_axes_are_written(work, imports, as_input):
    text = f"""<ir_version: 8, opset_import: [{imports}]>
        test (float[2,3] x) => (float[2,3] y) {{ y = Relu(x) }}"""
    result = work.rewrite(text, *TARGET)
    assert spell(result) == "Squeeze(Relu(Unsqueeze(x, [0, 1])), [0, 1])"
    assert len(result.node("Squeeze").input) == len(result.node("Unsqueeze").input) == 1 + as_input
    assert result.model.opset_import == result.original.opset_import
    if len(result.model.opset_import) == 1:
        # The checker takes no model that imports only "ai.onnx", not even the original.
        result.model.opset_import[0].domain = ""
    result.assert_faithful()


BUSY = """(float[2,3] x, float[4,1,3] w) => (float[2,3] y, float[6,2] z, float[3,4] t)
    <int64[1] a = {1}, int64[1] flat = {-1}, int64[2] s = {6, 2}> {
    e = Exp(x)  y = Neg(e)  q = Squeeze(w, a)  t = Transpose(q)
    f = Reshape(w, flat)  z = Reshape(f, s) }"""


def test_new_names_avoid_those_that_would_have_been_picked(work):
    first = work.rewrite(BUSY, *TARGET)
    assert_unique_names(first.model)
    model = parse(BUSY)
    values = {name for node in all_nodes(first.model) for name in [*node.input, *node.output]}
    values -= {name for node in model.graph.node for name in [*node.input, *node.output]}
    labels = [node.name for node in first.model.graph.node if node.name]
    assert values
    for index, value in enumerate(sorted(values)):
        label = labels[index] if index < len(labels) else ""
        model.graph.node.append(onnx.helper.make_node("Softmax", ["x"], [value], label))
        model.graph.output.append(onnx.helper.make_tensor_value_info(value, 1, [2, 3]))
    result = work.rewrite(model, *TARGET)
    assert spell(result).startswith(spell(first))
    assert_unique_names(result.model)
    result.assert_faithful()


def test_the_model_is_faithful_after_every_firing(work):
    fired = work.rewrite(BUSY, *TARGET).fired
    assert {"promote-rank", "restore-outputs"} <= set(fired)
    for steps in range(1, len(fired)):
        result = work.rewrite(BUSY, *TARGET, "--stop-after", steps)
        assert result.fired == fired[:steps]
        result.assert_faithful()


def test_a_second_run_changes_nothing(work):
    first = work.rewrite(BUSY, *TARGET)
    assert spell(work.rewrite(first.model, *TARGET)) == spell(first)


def test_the_rules_of_the_default_target_do_not_run(work):
    text = "(float[2,3] x) => (float[2,3] y) { t = Transpose(x)  y = Transpose(t) }"
    result = work.rewrite(text, *TARGET)
    assert spell(result) == "Transpose(Transpose(x))"
    result.assert_faithful()
