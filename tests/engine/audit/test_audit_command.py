"""`regraft audit`: the summary, the filters, and the history of a node."""

import json
import re

import onnx
import pytest
from harness import ROOT, all_nodes, parse

RULES = """
    rules:
      - {id: neg-neg, match: Neg(Neg(x)), rewrite: x}
      - {id: add-neg, match: 'Add(a, Neg(b))', rewrite: 'Sub(a, b)'}
      - {id: abs-sub, match: 'Abs(Sub(a, b))', rewrite: 'Max(a, b) - Min(a, b)'}
      - {id: bad, match: Relu(x), rewrite: Shape(x)}
"""
MODEL = """
    (float[2] x, float[2] w) => (float[2] y) {
      [one] p = Neg(x)  [two] q = Neg(p)
      [neg] n = Neg(w)  [add] s = Add(q, n)  [abs] d = Abs(s)
      [relu] r = Relu(d)  y = Tanh(r)
    }
"""


@pytest.fixture
def ask(work):
    work.apply(RULES, MODEL)
    return lambda *flags: work.run("audit", "audit.json", *flags)


def answer(work, *flags):
    run = work.run("audit", "audit.json", "--json", *flags)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


def labels(nodes):
    return [(node["op"], node["name"]) for node in nodes]


def test_the_summary_is_by_rule(work, ask):
    audit = json.loads((work.folder / "audit.json").read_text())
    assert ask().stdout.splitlines() == [
        "Target none: 7 -> 5 nodes, 3 firings, 1 refusal.",
        "",
        f"regraft      {audit['regraft']}",
        f"input        {audit['input']['hash']}",
        f"output       {audit['output']['hash']}",
        "verdict      none",
        "never fired  bad",
        "",
        "rule or pass  fired  refused  nodes removed  added  source",
        "abs-sub           1        0              2      3  rules.yaml:4",
        "add-neg           1        0              2      1  rules.yaml:3",
        "neg-neg           1        0              2      0  rules.yaml:2",
        "bad               0        1              0      0  rules.yaml:5",
        "",
        "Add --rule ID to see a rule's firings, or --node NAME to trace a node.",
    ]


def test_an_audit_in_which_nothing_fired_is_no_miss(work):
    work.rewrite(MODEL, "--target", "none")
    run = work.run("audit", "audit.json")
    assert run.returncode == 0 and "rule or pass" not in run.stdout
    assert run.stdout.startswith("Target none: 7 -> 7 nodes, 0 firings, 0 refusals.\n")


def test_a_rules_firings_and_refusals_are_listed(ask):
    lines = ask("--rule", "neg-.*|bad").stdout.splitlines()
    assert lines[:5] == [
        "step 1: neg-neg (rules.yaml:2)",
        "  - Neg 'one'",
        "  - Neg 'two'",
        "  'q' is replaced by 'x'",
        "refused: bad (rules.yaml:5)",
    ]
    assert lines[5].startswith("  at Relu 'relu': 'r' would change")
    assert not any("add-neg" in line for line in lines)


def test_json_has_the_selected_entries_as_the_file_does(work):
    audit = work.apply(RULES, MODEL).audit
    found = answer(work, "--rule", "add-neg|bad")
    assert (found["firings"], found["refusals"]) == ([audit["firings"][1]], audit["refusals"])
    assert [*found["summary"]] == ["add-neg", "bad"]


def test_a_node_of_the_output_has_its_chain_and_its_origins(work):
    name = work.apply(RULES, MODEL).node("Max").name
    (history,) = answer(work, "--node", name)["histories"]
    assert (history["in_input"], history["in_output"], history["steps"]) == (False, True, [2, 3])
    assert labels(history["origins"]) == [("Neg", "neg"), ("Add", "add"), ("Abs", "abs")]


def test_a_node_of_the_input_is_followed_to_the_output(work):
    result = work.apply(RULES, MODEL)
    (history,) = answer(work, "--node", "neg")["histories"]
    assert (history["in_input"], history["in_output"], history["steps"]) == (True, False, [2, 3])
    assert labels(history["heirs"]) == [(op, result.node(op).name) for op in ["Max", "Min", "Sub"]]


def test_a_node_that_was_dropped_says_what_is_read_instead(ask):
    assert ask("--node", "two").stdout.splitlines()[:3] == [
        "Neg 'two' is in the input.",
        "  step 1  neg-neg  rules.yaml:2  2 Neg -> 'x'",
        "  It is gone, and no new node takes its place.",
    ]


def test_an_untouched_node_is_told_from_a_misspelled_one(ask):
    kept, typo = ask("--node", "relu"), ask("--node", "rleu")
    assert (kept.returncode, typo.returncode) == (0, 1)
    assert "Relu 'relu' is in the input and the output." in kept.stdout
    assert re.search(r"refused +bad +rules.yaml:5 +'r' would change", kept.stdout)
    assert typo.stdout.endswith("matches 'rleu'; did you mean 'relu'?\n")


@pytest.mark.parametrize("name", ["y", "Tanh#6", "Tanh#.*"])
def test_a_nameless_node_goes_by_its_output_and_its_id(ask, name):
    assert ask("--node", name).stdout.startswith("Tanh#6 (makes 'y') is in the input and the")


def test_a_node_that_came_and_went_is_shown_only_for_its_own_sake(work):
    between = work.apply(RULES, MODEL).audit["firings"][1]["added"][0]
    assert between["name"] == "add"
    assert [each["node"]["op"] for each in answer(work, "--node", "add")["histories"]] == ["Add"]
    (history,) = answer(work, "--node", f"Sub#{between['id']}")["histories"]
    assert (len(history["origins"]), len(history["heirs"])) == (2, 3)


def test_a_chain_goes_through_a_folded_constant(work):
    model = """
        (float[2] x) => (float[2] y, float[2] z) <float four = {4}> {
          [root] k = Sqrt(four)  [div] y = Div(x, k)
          [exp] e = Exp(four)  z = Add(x, e)
        }
    """
    work.write("halve.yaml", "rules: [{id: halve, match: 'Div(x, 2)', rewrite: 'Mul(x, 0.5)'}]")
    stages = "stages: [{name: a, passes: [fold-constants]}, {name: b, rules: [halve.yaml]}]"
    work.rewrite(model, "--target", work.write("target.yaml", stages))
    root, exp, mul = answer(work, "--node", "root|exp|Mul#.*")["histories"]
    assert (labels(root["heirs"]), root["heir_initializers"]) == ([("Mul", "div")], [])
    assert (exp["heirs"], exp["heir_initializers"]) == ([], ["e"])
    assert labels(mul["origins"]) == [("Sqrt", "root"), ("Div", "div")]


def test_both_filters_together_keep_what_both_select(work):
    work.apply(RULES, MODEL)
    found = answer(work, "--node", "one|neg", "--rule", "abs-sub")
    assert [(each["node"]["name"], each["steps"]) for each in found["histories"]] == [("neg", [3])]
    assert [firing["step"] for firing in found["firings"]] == [3]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--rule", "neg"], "try '.*neg.*'"),
        (["--rule", "add-ngg"], "did you mean 'add-neg'?"),
        (["--node", "nowhere"], "No node of the input or the output matches 'nowhere'."),
        (["--node", "one", "--rule", "bad"], "had a part in those nodes"),
    ],
)
def test_no_match_is_the_answer_no(ask, flags, words):
    text, as_json = ask(*flags), ask(*flags, "--json")
    assert (text.returncode, as_json.returncode) == (1, 1)
    assert words in text.stdout
    assert json.loads(as_json.stdout)["firings"] == []


@pytest.mark.parametrize("flag", ["--rule", "--node"])
def test_a_bad_pattern_is_an_error(ask, flag):
    run = ask(flag, "*neg")
    assert (run.returncode, run.stdout) == (2, "")
    assert "'*neg' is not a regular expression" in run.stderr


def test_a_name_matches_itself_and_cannot_steer_the_terminal(work):
    model = parse(MODEL)
    name = model.graph.node[0].name = "a[0](\x1b[2J\n"
    work.apply(RULES, model)
    for flags in [["--node", name], ["--rule", "neg-neg"]]:
        assert r"Neg 'a[0](\x1b[2J\x0a'" in work.run("audit", "audit.json", *flags).stdout


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: "", "audit.json:1:1: error: this is not an audit: it is cut short"),
        (lambda text: text[: text.index('"firings"')], "it is cut short"),
        (lambda text: "{\n  oops", "audit.json:2:3: error: this is not an audit: it is not JSON"),
        (lambda text: f'{{"a": {"[" * 10**6}{"]" * 10**6}, "b": 1}}', "nested more than 5000 deep"),
        (lambda text: "[]", "it should be an object"),
        (lambda text: '{"target": "none"}', "it should have the field 'version'"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "is of version 2, and this"),
        (lambda text: text.replace('"version": 1', '"version": 1e999'), "a number is too large"),
        (lambda text: text.replace('"step":2', '"step":9'), "firings[1].step should be 2"),
        (lambda text: text.replace('"one"', "1"), "firings[0].removed[0].name should be a string"),
    ],
)
def test_a_file_that_is_no_audit_is_an_error_that_names_the_place(work, ask, spoil, words):
    path = work.folder / "audit.json"
    path.write_text(spoil(path.read_text()))
    run = ask()
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.startswith("audit.json:") and words in run.stderr


@pytest.mark.parametrize("path", ["in.onnx", "missing.json", "."])
def test_other_files_are_errors_too(work, ask, path):
    run = work.run("audit", path)
    assert run.returncode == 2 and run.stderr.startswith(f"{path}:")


def test_the_histories_of_a_real_export_cover_both_models_and_agree(work):
    result = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"))
    histories = answer(work, "--node", ".*")["histories"]
    for side, model in [("in_input", result.original), ("in_output", result.model)]:
        found = labels(each["node"] for each in histories if each[side])
        assert sorted(found) == sorted((node.op_type, node.name) for node in all_nodes(model))
    forward = {(h["node"]["id"], heir["id"]) for h in histories for heir in h["heirs"]}
    backward = {(origin["id"], h["node"]["id"]) for h in histories for origin in h["origins"]}
    assert forward == backward != set()


def test_layers_that_only_share_a_constant_do_not_descend_from_each_other(work):
    work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"))
    histories = answer(work, "--node", ".*/block.0/layer.0/SelfAttention/Reshape")["histories"]
    assert histories[0]["heirs"]
    assert all("/block.0/" in heir["name"] for heir in histories[0]["heirs"])
