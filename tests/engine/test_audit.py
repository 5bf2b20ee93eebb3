"""The audit: what fired, where and on what, and what was refused."""

import hashlib
import json
from collections import Counter

import onnx
import pytest
from harness import ROOT, all_nodes, parse

RULES = """
    rules:
      - id: neg-neg
        match: Neg(Neg(x))
        rewrite: x
      - id: halve
        fidelity: rounding
        match: Div(x, 2)
        rewrite: Mul(x, 0.5)
      - id: neg-to-mul
        match: Neg(x)
        rewrite: Mul(x, -1)
        enabled: false
      - id: mul-to-sub
        match: Mul(x, -1)
        rewrite: Sub(0, x)
"""
NESTED = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    test (bool c, float[2] x) => (float[2] y) {
      a = Neg(x)  b = Neg(a)
      f = local.F(b)
      [outer] y = If(c) <
        then_branch = yes () => (float[2] p) {
          [inner] p = If(c) <
            then_branch = one () => (float[2] r) { r = Abs(f) },
            else_branch = two () => (float[2] s) { m = Neg(f)  n = Neg(m)  s = Relu(n) }>
        },
        else_branch = no () => (float[2] q) { u = Neg(f)  v = Neg(u)  q = Relu(v) }>
    }
    <domain: "local", opset_import: ["" : 18]>
    F (t) => (z) { g = Neg(t)  h = Neg(g)  z = Abs(h) }
"""


def without_ids(nodes):
    return [(node["op"], node["name"]) for node in nodes]


def wiring(nodes):
    return [(node["outputs"], node["op"], node["inputs"]) for node in nodes]


def assert_ids_are_consistent(audit):
    """An id stands for one node, which is added at most once and then removed at most once."""
    labels, removed = {}, set()
    for firing in audit["firings"]:
        for node in firing["removed"]:
            assert node["id"] not in removed
            assert labels.setdefault(node["id"], without_ids([node])) == without_ids([node])
            removed.add(node["id"])
        for node in firing["added"]:
            assert node["id"] not in labels
            labels[node["id"]] = without_ids([node])
    assert not {node["id"] for node in audit["kept"]} & labels.keys()


def test_a_firing_has_the_documented_fields(work):
    model = """
        (float16[2] input) => (int32[2] y) { [c1] m = Cast<to=1>(input)  [c2] y = Cast<to=6>(m) }
    """
    text = "{target: casts, stages: [{name: simplify, rules: ['builtin:common/cast.yaml']}]}"
    result = work.rewrite(model, "--target", work.write("target.yaml", text))
    result.assert_faithful()
    audit = result.audit
    assert [*audit] == [*json.loads((ROOT / "schemas/audit.json").read_text())["properties"]]
    assert (audit["version"], audit["target"], audit["refusals"]) == (1, "casts", [])
    assert [file["path"] for file in audit["rule_files"]] == ["common/cast.yaml"]
    assert audit["summary"] == {"cast-chain": {"fired": 1, "refused": 0}}
    (firing,) = audit["firings"]
    wanted = {"step": 1, "rule": "cast-chain", "stage": "simplify", "scope": "main"}
    assert firing.items() >= {**wanted, "fidelity": "exact"}.items()
    assert firing["source"].startswith("common/cast.yaml:")
    assert firing["bindings"].items() >= {"x": "input", "mid": "float32"}.items()
    assert without_ids(firing["removed"]) == [("Cast", "c1"), ("Cast", "c2")]
    assert without_ids(firing["added"]) == [("Cast", "c2")]
    assert firing["added"][0]["attributes"] == {"to": 6}
    assert_ids_are_consistent(audit)


def test_a_run_that_does_nothing_has_an_empty_audit(work):
    result = work.rewrite(NESTED, "--target", "none")
    assert len(result.audit.pop("kept")) == len(all_nodes(result.original))
    assert result.audit["input"] == result.audit["output"]
    assert (
        result.audit.items()
        >= {
            "version": 1,
            "target": "none",
            "rule_files": [],
            "summary": {},
            "firings": [],
            "refusals": [],
        }.items()
    )


def test_each_rule_file_is_listed_once_with_the_sha256_of_its_bytes(work):
    work.write("target.yaml", "stages: [{name: again, rules: [rules.yaml]}]")
    rules = work.write("rules.yaml", RULES)
    audit = work.rewrite(NESTED, "--target", "target.yaml", "--rules", rules).audit
    digest = hashlib.sha256((work.folder / rules).read_bytes()).hexdigest()
    assert audit["rule_files"] == [{"path": "rules.yaml", "hash": digest}]


def test_a_firing_names_the_line_and_the_fidelity_of_its_rule(work):
    result = work.apply(RULES, "(float[2] x) => (float[2] y) <float k = {2}> { y = Div(x, k) }")
    result.assert_faithful()
    (firing,) = result.audit["firings"]
    assert (firing["source"], firing["fidelity"]) == ("rules.yaml:5", "rounding")
    assert firing["removed_initializers"] == ["k"]
    assert firing["added_initializers"] == [
        tensor.name for tensor in result.model.graph.initializer
    ]


@pytest.mark.parametrize(
    ("match", "node", "bindings"),
    [
        ("Transpose(x, perm=p)", "Transpose<perm=[0]>(v)", {"x": "v", "p": [0]}),
        ("Elu(x, alpha=a)", "Elu<alpha=0.1>(v)", {"x": "v", "a": 0.1}),
        ("Elu(x, alpha=a)", "Elu<alpha=inf>(v)", {"x": "v", "a": "inf"}),
        ("Gelu(x, approximate=how)", "Gelu(v)", {"x": "v", "how": "none"}),
        ("Clip(x, low?)", "Clip(v)", {"x": "v", "low": None}),
        ("Sum(x, *others)", "Sum(v, v, v)", {"x": "v", "others": ["v", "v"]}),
        ("Softmax(x, **rest)", "Softmax<axis=0>(v)", {"x": "v", "rest": {"axis": 0}}),
    ],
)
def test_bindings_are_plain_json(work, match, node, bindings):
    rules = f"rules: [{{id: any, match: '{match}', rewrite: Abs(x)}}]"
    model = parse(f"(float[2] v) => (float[2] y) {{ y = {node} }}", opset=20)
    assert work.apply(rules, model).audit["firings"][0]["bindings"] == bindings


def test_a_bound_constant_does_not_fill_the_audit(work):
    rules = """
        rules:
          - id: subtract
            match: Add(x, w)
            let: {values: w.value}
            where: len(values) > 1
            rewrite: Sub(x, Neg(w))
    """
    weights = ", ".join(map(str, range(20000)))
    header = f"(float[20000] x) => (float[20000] y) <float[20000] w = {{{weights}}}>"
    result = work.apply(rules, f"{header} {{ y = Add(x, w) }}")
    result.assert_faithful()
    assert result.fired == ["subtract"]
    assert (work.folder / "audit.json").stat().st_size < 10_000


def test_a_node_that_one_firing_adds_keeps_its_id_when_the_next_removes_it(work):
    model = "(float[2] x) => (float[2] y) { y = Neg(x) }"
    result = work.apply(RULES, model, "--enable", "neg-to-mul")
    result.assert_faithful()
    first, second = result.audit["firings"]
    assert (first["step"], second["step"]) == (1, 2)
    assert first["added"] == second["removed"]
    assert_ids_are_consistent(result.audit)


def test_nodes_are_wired_as_they_were_when_the_firing_came(work):
    model = """
        (float[2] x) => (float[2] y) <float k = {2}> {
          a = Neg(x)  b = Neg(a)  d = Div(b, k)  y = Clip(d, , k)
        }
    """
    audit = work.apply(RULES, model).audit
    first, second = audit["firings"]
    assert wiring(first["removed"]) == [(["a"], "Neg", ["x"]), (["b"], "Neg", ["a"])]
    assert first["replaced"] == [{"old": "b", "new": "x"}]
    assert wiring(second["removed"]) == [(["d"], "Div", ["x", "k"])]
    assert wiring(second["added"]) == [(["d"], "Mul", ["x", *second["added_initializers"]])]
    assert second["replaced"] == [{"old": "d", "new": "d"}]
    assert wiring(audit["kept"]) == [(["y"], "Clip", ["d", "", "k"])]


def test_a_value_that_takes_an_outputs_name_is_recorded_by_its_own(work):
    model = "(float[2] x) => (float[2] y) { t = Abs(x)  a = Neg(t)  y = Neg(a) }"
    result = work.apply(RULES, model)
    (firing,) = result.audit["firings"]
    assert result.node("Abs").output == ["y"]
    assert wiring(firing["removed"]) == [(["a"], "Neg", ["t"]), (["y"], "Neg", ["a"])]
    assert firing["replaced"] == [{"old": "y", "new": "t"}]


def test_constant_nodes_are_recorded(work):
    text = """
        (float[2] x) => (float[2] y) {
          [two] k = Constant<value = float {2}>()
          [div] y = Div(x, k)
        }
    """
    result = work.apply(RULES, parse(text, opset=8, ir_version=3))
    result.assert_faithful()
    (firing,) = result.audit["firings"]
    assert without_ids(firing["removed"]) == [("Constant", "two"), ("Div", "div")]
    assert without_ids(firing["added"]) == [(n.op_type, n.name) for n in result.model.graph.node]


def test_a_shared_node_that_stays_is_not_recorded_as_removed(work):
    model = """
        (float[2] x) => (float[2] y, float[2] i) { [one] i = Neg(x)  [two] j = Neg(i)  y = Abs(j) }
    """
    result = work.apply("rules: [{id: neg, match: Neg(Neg(x)), rewrite: x, shared: true}]", model)
    result.assert_faithful()
    assert without_ids(result.audit["firings"][0]["removed"]) == [("Neg", "two")]


def test_the_scope_is_the_path_to_the_subgraph_or_the_name_of_the_function(work):
    result = work.apply(RULES, NESTED)
    result.assert_faithful(feeds={"c": False})
    assert sorted(firing["scope"] for firing in result.audit["firings"]) == [
        "local.F",
        "main",
        "main/outer.else_branch",
        "main/outer.then_branch/inner.else_branch",
    ]
    assert_ids_are_consistent(result.audit)


def test_the_subgraphs_of_nameless_nodes_have_distinct_scopes(work):
    branch = "g () => (float[2] p) { a = Neg(x)  b = Neg(a)  p = Abs(b) }"
    choice = f"If(c) <then_branch = {branch}, else_branch = {branch}>"
    model = f"(bool c, float[2] x) => (float[2] y, float[2] z) {{ y = {choice}  z = {choice} }}"
    result = work.apply(RULES, model)
    result.assert_faithful()
    assert len({firing["scope"] for firing in result.audit["firings"]}) == 4


def test_a_pass_records_the_nodes_of_the_subgraphs_and_functions_that_it_removes(work):
    model = parse(NESTED)
    model.graph.output[0].name = "b"
    result = work.apply_passes("prune", model)
    result.assert_faithful()
    firings = result.audit["firings"]
    removed = Counter(node["op"] for firing in firings for node in firing["removed"])
    assert removed == {"If": 2, "local.F": 1, "Neg": 6, "Abs": 2, "Relu": 2}
    assert {(f["rule"], f["stage"], f["source"]) for f in firings} == {
        ("prune", "test", "passes.yaml:1")
    }
    assert firings[-1]["removed_functions"] == ["local.F"]
    assert_ids_are_consistent(result.audit)


def test_a_pruned_initializer_is_recorded(work):
    model = "(float[2] x) => (float[2] y) <float unused = {1}> { y = Neg(x) }"
    (firing,) = work.apply_passes("prune", model).audit["firings"]
    assert (firing["removed"], firing["removed_initializers"]) == ([], ["unused"])


@pytest.mark.parametrize(
    ("rewrite", "words"),
    [
        ("Cast(x, to=int64)", ["'y' would change", "float32", "int64"]),
        ("Concat(x, x, axis=0)", ["'y' would change", "[2]", "[4]"]),
        ("Not(x)", ["Not", "float"]),
        ("Gelu(x)", ["Gelu", "18"]),
    ],
)
def test_a_refusal_says_where_and_why_and_changes_nothing(work, rewrite, words):
    rules = f"rules: [{{id: bad, match: Neg(x), rewrite: '{rewrite}'}}]"
    result = work.apply(rules, "(float[2] v) => (float[2] y) { [neg] y = Neg(v) }")
    assert result.model == result.original
    assert (result.fired, result.audit["summary"]) == ([], {"bad": {"fired": 0, "refused": 1}})
    (refusal,) = result.audit["refusals"]
    wanted = {"rule": "bad", "source": "rules.yaml:1", "scope": "main", "after_step": 0}
    assert refusal.items() >= {**wanted, "bindings": {"x": "v"}}.items()
    assert without_ids([refusal["node"]]) == [("Neg", "neg")]
    assert [word for word in words if word not in refusal["reason"]] == []


def test_a_refusal_is_recorded_once_for_each_node_however_often_it_is_tried(work):
    work.write("bad.yaml", "rules: [{id: bad, match: Abs(x), rewrite: Shape(x)}]")
    work.write("rules.yaml", RULES)
    work.write("target.yaml", "stages: [{name: again, rules: [bad.yaml, rules.yaml]}]")
    model = "(float[2] x) => (float[2] y) { p = Abs(x)  a = Neg(p)  b = Neg(a)  y = Abs(b) }"
    audit = work.rewrite(model, "--target", "target.yaml", "--rules", "bad.yaml").audit
    assert audit["summary"]["bad"] == {"fired": 0, "refused": 2}
    assert len({refusal["node"]["id"] for refusal in audit["refusals"]}) == 2


def test_odd_names_make_valid_json(work):
    model = parse("(float[2] x) => (float[2] y) { a = Neg(x)  [BYTE] b = Neg(a)  y = Abs(b) }")
    name = model.graph.node[0].name = 'a "b"\\\n\x00\x1b ü'
    (work.folder / "in.onnx").write_bytes(model.SerializeToString().replace(b"BYTE", b"ab\xffc"))
    flags = [
        "--target",
        "none",
        "--rules",
        work.write("rules.yaml", RULES),
        "--audit",
        "audit.json",
    ]
    assert work.run("rewrite", "in.onnx", "--dry-run", *flags).returncode == 0
    (firing,) = json.loads((work.folder / "audit.json").read_text(encoding="utf-8"))["firings"]
    assert [node["name"] for node in firing["removed"]] == [name, "ab\ufffdc"]


def test_the_audit_of_a_real_export_adds_up(work):
    result = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"))
    audit = result.audit
    assert len(all_nodes(result.model)) < len(all_nodes(result.original))
    assert [firing["step"] for firing in audit["firings"]] == [*range(1, len(result.fired) + 1)]
    fired, refused = Counter(result.fired), Counter(each["rule"] for each in audit["refusals"])
    assert audit["summary"] == {
        rule: {"fired": fired[rule], "refused": refused[rule]} for rule in fired + refused
    }
    assert_ids_are_consistent(audit)


def test_a_run_gives_the_same_bytes_each_time_and_the_same_model_without_an_audit(work):
    def run(name, *flags):
        source = ROOT / "examples/t5-encoder.onnx"
        done = work.run("rewrite", source, "-o", name, "--json", *flags)
        assert done.returncode == 0
        return (work.folder / name).read_bytes(), json.loads(done.stdout)["summary"]

    first = run("one.onnx", "--audit", "one.json")
    assert first == run("two.onnx", "--audit", "two.json") == run("three.onnx")
    audit = (work.folder / "one.json").read_bytes()
    assert audit == (work.folder / "two.json").read_bytes()
    assert json.loads(audit)["summary"] == first[1]
