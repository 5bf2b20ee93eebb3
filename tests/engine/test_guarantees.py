"""What the engine promises whatever the rules say. Nested scopes are in test_scopes.py."""

import onnx
import pytest
from harness import all_nodes, parse


def rule(match, rewrite, name="test", **more):
    fields = {"why": "Test.", "match": match, "rewrite": rewrite, **more}
    lines = "".join(f"    {key}: {value}\n" for key, value in fields.items())
    return f"  - id: {name}\n{lines}"


def rules(*entries):
    return "version: 1\nrules:\n" + "".join(entries)


def block(*lines):
    return "|" + "".join(f"\n      {line}" for line in lines)


NEG_NEG = rules(rule("Neg(Neg(x))", "x"))
LOWER_NEG = rules(rule("Neg(x)", "Sub(Mul(x, 0), x)"))
MUL_BY_ONE = rules(rule("Mul(x, 1)", "x"))
TWO_NEGS = "(float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Abs(b) }"
CLUTTER = """
    (float16[N,6] x, float[3] w, bool c) => (float[N,2,3] y, float[N,6] z)
    <int64[1] flat = {-1}, int64[3] cube = {-1, 2, 3}, float unused = {1}> {
      [wide] a = Cast<to=11>(x)  [narrow] z = Cast<to=1>(a)  i = Identity(z)  dead = Exp(i)
      f = Reshape(i, flat)  r = Reshape(f, cube)  s = Shape(r)  e = Expand(w, s)  m = Mul(r, e)
      b = If(c) <then_branch = t () => (float[N,2,3] p) { j = Identity(m)  p = Neg(j) },
                 else_branch = e () => (float[N,2,3] q) { k = Abs(m)  q = Cast<to=1>(k) }>
      y = Identity(b)
    }"""


def assert_refused(result, *words):
    assert result.fired == []
    assert result.model == result.original
    (reason,) = result.reasons
    assert all(word in reason for word in words), reason


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize("field", ["domain", "overload"])
def test_a_standard_name_with_a_domain_or_an_overload_is_not_matched(work, field, position):
    model = parse(TWO_NEGS, imports={"acme": 1})
    setattr(model.graph.node[position], field, "acme")
    assert work.apply(NEG_NEG, model).model == model


def test_a_pattern_that_names_a_domain_matches_only_that_domain(work):
    text = "(float[2] x) => (float[2] y) { a = acme.Neg(x)  b = other.Neg(a)  y = Neg(b) }"
    model = parse(text, imports={"acme": 1, "other": 1})
    assert work.apply(rules(rule("acme.Neg(x)", "Abs(x)")), model).ops == ["Abs", "Neg", "Neg"]


def test_the_default_target_leaves_custom_nodes_with_standard_names(work):
    text = """(float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
      a = acme.Identity(x)  b = acme.Identity(x)  k = acme.Neg(w)  y = Sum(a, b, k)
    }"""
    model = parse(text, imports={"acme": 1})
    assert work.rewrite(model).model.graph.node == model.graph.node


@pytest.mark.parametrize("producer", ["acme.Constant<value = float {1}>()", "acme.Identity(one)"])
def test_nothing_is_known_of_what_a_custom_node_makes(work, producer):
    text = f"(float[2] x) => (float[2] y) <float one = {{1}}> {{ k = {producer}  y = Mul(x, k) }}"
    assert work.apply(MUL_BY_ONE, parse(text, imports={"acme": 1})).fired == []


@pytest.mark.parametrize("imported", [[""], ["ai.onnx"], ["", "ai.onnx"]])
def test_ai_onnx_is_the_default_domain(work, imported):
    model = parse(TWO_NEGS)
    model.graph.node[0].domain = "ai.onnx"
    del model.opset_import[:]
    model.opset_import.extend(onnx.helper.make_opsetid(domain, 18) for domain in imported)
    result = work.apply(NEG_NEG, model)
    assert result.ops == ["Abs"]
    assert result.model.opset_import == model.opset_import
    result.assert_same_outputs()


@pytest.mark.parametrize("header", ['"" : 11, "ai.onnx" : 18', '"ai.onnx" : 18, "" : 11'])
def test_where_both_spellings_are_imported_the_empty_one_counts(work, header):
    text = (
        f"<ir_version: 8, opset_import: [{header}]> g (float[2] x) => (float[2] y) {{y = Neg(x)}}"
    )
    result = work.apply(rules(rule("Neg(x)", "Squeeze(Unsqueeze(x, axes=[0]), axes=[0])")), text)
    assert [a.name for a in result.node("Squeeze").attribute] == ["axes"]


def test_the_interface_and_the_metadata_stay(work):
    model = parse(
        """<ir_version: 9, opset_import: ["" : 17, "unused" : 3], producer_name: "me",
            model_version: 7, doc_string: "about", metadata_props: ["key" : "value"]>
        graph (float[3] idle, float[batch,?] x) => (float[rows,?] z, float[?,?] y) {
          y = Neg(x)  z = Neg(y)
        }"""
    )
    for value in [*model.graph.input, *model.graph.output]:
        value.doc_string = f"about {value.name}"
        value.type.denotation = "TENSOR"
    result = work.apply(LOWER_NEG, model)
    assert result.fired == ["test", "test"]
    result.assert_faithful()
    for each in (result.model, model):
        for field in ("node", "initializer", "value_info"):
            each.graph.ClearField(field)
    assert result.model == model


def test_untouched_nodes_keep_their_names_attributes_and_order(work):
    model = parse(
        """(float[2] x) => (float[2] y) {
          [z] c = Elu<alpha=1.0>(x)  b = Tanh(x)  [old] n = Neg(x)  [z] a = Selu(x)
          [a] y = Sum(a, n, b, c)
        }"""
    )
    model.graph.node[0].doc_string = "kept"
    result = work.apply(LOWER_NEG, model)
    assert result.ops == ["Elu", "Tanh", "Mul", "Sub", "Selu", "Sum"]
    untouched = [node for node in result.model.graph.node if node.op_type not in ("Mul", "Sub")]
    assert untouched == [node for node in model.graph.node if node.op_type != "Neg"]
    assert result.node("Sub").name == "old"


def test_a_node_moves_up_only_where_a_dependency_forces_it(work):
    merge = rule(
        block("p = Add(x, a)", "q = Sub(x, b)"),
        block("p, q = Split(Concat(Add(x, a), Add(x, Neg(b)), axis=0), num_outputs=2)"),
        where="x.name == 'x'",
    )
    result = work.apply(
        rules(merge),
        """(float[2] x, float[2] w) => (float[2] y) {
          p = Add(x, w)  early = Relu(p)  other = Tanh(w)  b = Exp(w)  q = Sub(x, b)
          y = Sum(early, other, q)
        }""",
    )
    old = [op for op in result.ops if op in ("Relu", "Tanh", "Exp", "Sum")]
    assert old == ["Exp", "Relu", "Tanh", "Sum"]
    result.assert_faithful()


def test_an_initializer_that_is_an_input_is_no_constant(work):
    result = work.apply(MUL_BY_ONE, "(float[2] x, float k = {1}) => (float[2] y) { y = Mul(x, k) }")
    assert result.model == result.original


def test_the_default_target_lets_callers_override_defaults(work):
    result = work.rewrite(
        """(float[2,3] x, int64[2] s = {2, 3}, float k = {1}) => (float[?,?] y) {
          r = Reshape(x, s)  n = Neg(k)  y = Mul(r, n)
        }"""
    )
    result.assert_faithful()
    result.assert_same_outputs(feeds={"s": [3, 2], "k": 5})


def test_the_shape_of_a_default_is_not_the_shape_of_its_input(work):
    model = parse("(float[1] k = {1}) => (float[?] y) { y = Neg(k) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "N"
    assert work.apply(rules(rule("Neg(x)", "x", where="x.shape == [1]")), model).fired == []


def test_before_ir_4_an_initializer_is_a_constant_though_it_is_an_input(work):
    text = "(float[2] x, float k = {1}) => (float[2] y) { m = Mul(x, k)  y = Abs(m) }"
    result = work.apply(MUL_BY_ONE, parse(text, opset=8, ir_version=3))
    assert result.ops == ["Abs"]
    result.assert_faithful()


@pytest.mark.parametrize("opset", [7, 9])
def test_before_ir_4_new_constants_are_valid_too(work, opset):
    text = "(float[2] x) => (float[2] y) { y = Neg(x) }"
    lower = rules(rule("Neg(x)", "Reshape(Mul(x, -1), shape=[2])"))
    result = work.apply(lower, parse(text, opset, ir_version=3))
    assert result.ops == ["Mul", "Reshape"]
    result.assert_faithful()


def test_a_shared_constant_is_not_edited_in_place(work):
    result = work.apply(
        rules(rule("Sub(x, k)", "Add(x, Neg(k))", where="const(k)")),
        """(float[2] x) => (float[2] y, float[2] z) <float[2] k = {1, 2}> {
          y = Sub(x, k)  z = Mul(x, k)
        }""",
    )
    assert result.ops == ["Add", "Mul"]
    assert list(result.constant("k")) == [1, 2]
    result.assert_faithful()


def test_an_output_that_becomes_a_constant_keeps_its_name(work):
    text = "() => (float[2] y) <float[2] k = {1, 2}> { y = Neg(k) }"
    result = work.apply(LOWER_NEG, text)
    assert result.fired == ["test"]
    result.assert_faithful()


def test_new_names_avoid_the_very_names_that_they_would_have_had(work):
    def names(model):
        values = [name for node in model.graph.node for name in node.output]
        values += [tensor.name for tensor in model.graph.initializer]
        return values, [node.name for node in model.graph.node]

    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }")
    values, nodes = names(work.apply(LOWER_NEG, model).model)
    assert all(values + nodes)
    for value, node in zip(sorted(set(values) - {"y"}), nodes, strict=True):
        model.graph.node.append(onnx.helper.make_node("Abs", ["x"], [value], name=node))
    result = work.apply(LOWER_NEG, model)
    for each in names(result.model):
        assert all(each)
        assert len(set(each)) == len(each)
    result.assert_faithful()


@pytest.mark.parametrize(
    ("declared", "guard"),
    [("float[7] r", "x.shape == [7]"), ("int64[N] r", "x.dtype == int64")],
)
def test_stale_value_info_is_not_believed(work, declared, guard):
    text = f"(float[N] x) => (float[N] y) <{declared}> {{ r = Relu(x)  y = Neg(r) }}"
    assert work.apply(rules(rule("Neg(x)", "x", where=guard)), text).fired == []


def test_the_declared_shape_of_an_output_is_not_believed_either(work):
    text = "(float[N] x) => (float[7] r, float[N] y) { r = Relu(x)  y = Neg(r) }"
    assert work.apply(rules(rule("Neg(x)", "x", where="x.shape == [7]")), text).fired == []


@pytest.mark.parametrize(
    ("declared", "guard", "fired"),
    [
        ("<float[7] r>", "x.rank == 1", ["test"]),
        ("<float[7] r>", "x.shape == [7]", []),
        ("", "x.rank == 1", []),
    ],
)
def test_value_info_is_believed_for_the_rank_of_an_opaque_node(work, declared, guard, fired):
    text = f"(float[N] x) => (float[?] y) {declared} {{ r = acme.Op(x)  t = Tanh(r)  y = Neg(t) }}"
    guarded = rules(rule("Neg(x)", "Mul(x, -1)", where=guard))
    assert work.apply(guarded, parse(text, imports={"acme": 1})).fired == fired


def test_what_a_firing_reveals_reaches_guards_far_downstream(work):
    rule_file = rules(
        rule("Neg(x)", "Mul(x, -1)", name="guarded", where="x.shape == [2]"),
        rule("acme.Op(x)", "Relu(x)", name="reveal"),
    )
    steps = "  ".join(f"v{i + 1} = Tanh(v{i})" for i in range(20))
    text = f"(float[2] x) => (float[?] y) {{ v0 = acme.Op(x)  {steps}  y = Neg(v20) }}"
    result = work.apply(rule_file, parse(text, imports={"acme": 1}))
    assert result.fired == ["reveal", "guarded"]
    result.assert_valid()


def test_a_new_custom_node_keeps_the_facts_of_the_value_it_replaces(work):
    plugin = rule("Relu(x)", "acme.Relu(x)", name="plugin", imports="{acme: 1}")
    guarded = rule("Neg(x)", "Mul(x, -1)", name="guarded", where="x.shape == [2]")
    text = "(float[2] x) => (float[2] y) { r = Relu(x)  y = Neg(r) }"
    assert work.apply(rules(plugin, guarded), text).fired == ["plugin", "guarded"]
    first = work.apply(rules(plugin), text)
    first.assert_valid()
    assert first.model.graph.value_info[0].type == first.model.graph.input[0].type


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [
        ("Gelu(Abs(x))", ["opset 18", "Gelu"]),
        ("Not(Abs(x))", ["Not", "not valid"]),
        ("Add(Mul(x, 2), Cast(x, to=int32))", ["Add", "not valid"]),
        ("MatMul(x, tensor([1, 2], float32))", ["MatMul", "not valid"]),
        ("Transpose(x, perm=[0, 5])", ["Transpose", "not valid"]),
        ("Cast(Mul(x, 2), to=float16)", ["'n'", "float32[N, 3]", "float16[N, 3]"]),
        ("Unsqueeze(x, axes=[0])", ["'n'", "[1, N, 3]"]),
        ("Concat(x, x, axis=1)", ["'n'", "[N, 6]"]),
        ("Concat(x, x, axis=0)", ["'n'", "would change"]),
        ("ReduceSum(x, axes=[0])", ["'n'", "[1, 3]"]),
        ("SequenceConstruct(x)", ["'n'", "seq("]),
        ("acme.Op(x)", ["imports"]),
    ],
)
def test_a_faulty_firing_is_refused_whole_and_the_audit_says_why(work, rewrite, words):
    model = "(float[N,3] x) => (float[N,3] y) { n = Neg(x)  y = Relu(n) }"
    assert_refused(work.apply(rules(rule("Neg(x)", rewrite)), model), *words)


def test_a_refused_firing_adds_no_import(work):
    faulty = rule("Neg(x)", "Gelu(acme.Op(x))", imports="{acme: 1}")
    assert_refused(work.apply(rules(faulty), "(float[2] x) => (float[2] y) { y = Neg(x) }"), "Gelu")


def test_a_rule_cannot_change_the_version_of_an_import(work):
    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }", imports={"acme": 1})
    newer = rules(rule("Neg(x)", "acme.Op(x)", imports="{acme: 2}"))
    assert_refused(work.apply(newer, model), "version 2", "version 1")


def test_a_firing_that_would_make_a_cycle_is_refused(work):
    merge = rule(
        block("p = Add(x, a)", "q = Sub(x, b)"),
        block("p, q = Split(Concat(Add(x, a), Add(x, Neg(b)), axis=0), num_outputs=2)"),
    )
    text = "(float[2] x, float[2] w) => (float[2] y) { p = Add(x, w)  b = Exp(p)  y = Sub(x, b) }"
    assert_refused(work.apply(rules(merge), text), "cycle")


def test_one_faulty_value_refuses_the_others_too(work):
    both = rule(block("p = Abs(x)", "q = Neg(x)"), block("p = Relu(x)", "q = Cast(x, to=int32)"))
    text = "(float[2] x) => (float[2] p, float[2] q) { p = Abs(x)  q = Neg(x) }"
    assert_refused(work.apply(rules(both), text), "'q'", "int32")


def test_after_a_refusal_the_next_rule_has_its_turn(work):
    text = "(float[2] x) => (float[2] y) { y = Neg(x) }"
    good = rule("Neg(x)", "Sub(Mul(x, 0), x)", name="good")
    result = work.apply(rules(rule("Neg(x)", "Cast(Mul(x, 2), to=int32)"), good), text)
    assert result.audit["summary"] == {
        "good": {"fired": 1, "refused": 0},
        "test": {"fired": 0, "refused": 1},
    }
    assert result.model == work.apply(rules(good), text).model


def test_the_model_is_faithful_after_every_single_firing(work):
    whole = work.rewrite(CLUTTER)
    assert len(whole.fired) >= 8
    for step in range(len(whole.fired) + 1):
        result = work.rewrite(CLUTTER, "--stop-after", step)
        assert result.audit["firings"] == whole.audit["firings"][:step]
        result.assert_faithful(feeds={"c": True})
        result.assert_same_outputs(feeds={"c": False})
    assert result.model == whole.model


def test_the_same_input_gives_the_same_bytes(work):
    def written():
        work.rewrite(CLUTTER, "--rules", work.write("rules.yaml", LOWER_NEG))
        return tuple((work.folder / name).read_bytes() for name in ("out.onnx", "audit.json"))

    assert len({written() for _ in range(4)}) == 1


def test_rewriting_the_result_again_changes_nothing(work):
    first = work.rewrite(CLUTTER)
    written = (work.folder / "out.onnx").read_bytes()
    assert len(all_nodes(first.model)) < len(all_nodes(first.original))
    assert work.rewrite(first.model).fired == []
    assert (work.folder / "out.onnx").read_bytes() == written


def test_a_model_may_be_rewritten_onto_itself(work):
    wanted = work.rewrite(CLUTTER).model
    assert work.run("rewrite", "in.onnx", "-o", "in.onnx").returncode == 0
    assert onnx.load(work.folder / "in.onnx") == wanted
