"""`regraft diff`, of models and of audits."""

import json
import shutil

import onnx
import pytest
from harness import ROOT, parse

MODEL = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    test (float[N,2] x, bool c) => (float[N,2] y, float[N,2] z) <float[2] w = {1, 2}> {
      a = Neg(x)  b = Elu<alpha=0.5>(x)  s = Sub(a, b)  m = Mul(s, w)  r = Relu(m)  t = Tanh(r)
      y = local.F(t)
      z = If(c) <then_branch = yes () => (float[N,2] p) { p = Abs(t) },
                 else_branch = no () => (float[N,2] q) { q = Sign(t) }>
    }
    <domain: "local", opset_import: ["" : 18]>
    F (u) => (v) { v = Exp(u) }
"""


def diff(work, first, second):
    run = work.run("diff", first, second, "--json")
    answer = json.loads(run.stdout)
    assert run.returncode == work.run("diff", second, first).returncode == 1 - answer["same"]
    return answer


def test_inner_names_order_storage_and_metadata_do_not_count(work):
    model = onnx.load(ROOT / "examples/t5-encoder.onnx")
    work.save(model, "a.onnx")
    graph = model.graph
    outer = {value.name for value in [*graph.input, *graph.output]}
    for node in graph.node:
        node.name, node.doc_string = "", "new"
        for names in (node.input, node.output):
            names[:] = [name if name in outer or not name else name[::-1] + "_" for name in names]
    for tensor in graph.initializer:
        tensor.name = tensor.name[::-1] + "_"
    graph.node.reverse()
    del graph.value_info[:]
    onnx.save(model, work.folder / "b.onnx", save_as_external_data=True)
    assert diff(work, "a.onnx", "b.onnx")["same"]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added", "line"),
    [
        ("alpha=0.5", "alpha=0.25", "Elu", "Elu", ""),
        ("{1, 2}", "{1, 3}", "Mul", "Mul", ""),
        ("Sub(a, b)", "Sub(b, a)", "Sub", "Sub", ""),
        ("r = Relu(m)", "n = Neg(m)  r = Relu(n)", "", "Neg", ""),
        ("r = Relu(m)  t = Tanh(r)", "r = Tanh(m)  t = Relu(r)", "Relu", "Tanh", ""),
        ("a = Neg(x)", "a = Neg(x)  twin = Neg(x)", "", "Neg", ""),
        ("Sign(t)", "Cos(t)", "Sign If", "Cos If", ""),
        ("Exp(u)", "Log(u)", "Exp", "Log", ""),
        ("ir_version: 10", "ir_version: 9", "", "", "IR version: 10 -> 9"),
        ("[N,2] x", "[1,2] x", "", "", "input 0: 'x' float32[N, 2] -> 'x' float32[1, 2]"),
        ("{1, 2}>", "{1, 2}, float k = {3}>", "", "", "only the second has the initializer 'k'"),
    ],
)
def test_a_change_is_listed_without_the_nodes_that_follow_it(work, old, new, removed, added, line):
    answer = diff(work, work.save(MODEL, "a.onnx"), work.save(MODEL.replace(old, new), "b.onnx"))
    found = [" ".join(node["op"] for node in answer[side]) for side in ("removed", "added")]
    assert [*found, "".join(answer["differences"])] == [removed, added, line]


def test_outputs_that_have_changed_places_differ(work):
    text = "(float[2] x) => (float[2] y, float[2] z) {{ {} = Neg(x)  {} = Abs(x) }}"
    models = [work.save(parse(text.format(*names)), f"{names}.onnx") for names in ("yz", "zy")]
    assert diff(work, *models)["differences"] == ["output 'y' differs", "output 'z' differs"]


def test_audits_differ_by_rule_and_by_what_was_asked_for(work):
    rules = """
        parameters: {k: {type: number, default: 2}}
        rules: [{id: scale, match: Neg(x), rewrite: x * k}, {id: cut, match: Relu(x), rewrite: x}]
    """
    for name, flags in [("a", []), ("b", []), ("c", ["--set", "k=9"]), ("d", ["--disable", "cut"])]:
        work.apply(rules, MODEL, *flags)
        shutil.move(work.folder / "audit.json", work.folder / name)
    assert diff(work, "a", "b")["same"]
    answer = diff(work, "a", "c")
    assert [line.split(":")[0] for line in answer["differences"]] == ["output", "parameter 'k'"]
    rules = diff(work, "a", "d")["rules"]
    assert (list(rules), rules["cut"]["fired"]) == (["cut"], {"before": 1, "after": 0})

    old = ROOT / "tests/formats/v1/audit.json"
    assert diff(work, old, old)["same"] and "acme.silu" in diff(work, old, "a")["rules"]
    run = work.run("diff", "a", "in.onnx")
    assert run.returncode == 2 and "in.onnx" in run.stderr and "not an audit" in run.stderr


def test_two_random_nodes_that_look_alike_are_told_apart(work):
    noise = "(float[2] x) => (float[2] y) { a = RandomUniformLike(x)  b = RandomUniformLike(x) "
    for name, last in {"a.onnx": "y = Sub(a, b) }", "b.onnx": "y = Sub(a, a) }"}.items():
        work.save(noise + last, name)
    assert [work.run("diff", "a.onnx", name).returncode for name in ("a.onnx", "b.onnx")] == [0, 1]
