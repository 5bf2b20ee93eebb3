"""`regraft search`"""

import json
import shlex

import pytest
from harness import ROOT, parse

CONV = """(float[batch,1,8] image) => (float[batch,1,4] y, float[batch,1,4] z)
          <float[1,1,2] weight = {1, 2}> {
            [conv] features = Conv<strides=[2]>(image, weight)
            [act] y = Relu(features)
            [side] z = Neg(features) }"""

SCOPES = """
    <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
    main (float[2] x, bool c) => (float[2] y) {
      [top] a = Neg(x)
      b = local.F(a)
      [branch] y = If(c) <then_branch = t () => (float[2] u) { [inner] u = Neg(b) },
                          else_branch = e () => (float[2] v) { v = Abs(b) }>
    }
    <domain: "local", opset_import: ["" : 18]>
    F (p) => (q) { [called] q = Neg(p) }"""


def search(work, model, *arguments):
    run = work.run("search", work.save(model), *arguments, "--json")
    found = json.loads(run.stdout)
    assert run.returncode == (0 if found["matches"] else 1), run.stderr
    return found


def roots(found):
    return [match["root"]["name"] for match in found["matches"]]


def test_a_match_has_its_root_and_typed_bindings(work):
    (match,) = search(work, CONV, "Conv(x, w, b?, strides=s)")["matches"]
    assert match == {
        "root": {"op": "Conv", "name": "conv", "output": "features", "scope": "main"},
        "bindings": {
            "x": {"value": "image", "type": "float32[batch, 1, 8]", "constant": False},
            "w": {"value": "weight", "type": "float32[1, 1, 2]", "constant": True},
            "b": {"value": "none", "type": "", "constant": False},
            "s": {"value": "[2]", "type": "", "constant": False},
        },
        "outside_use": "",
    }


def test_subgraphs_and_functions_are_searched(work):
    found = search(work, SCOPES, "Neg(x)")
    assert [(match["root"]["name"], match["root"]["scope"]) for match in found["matches"]] == [
        ("top", "main"),
        ("inner", "main/branch.then_branch"),
        ("called", "local.F"),
    ]
    assert "Neg node 'called' in local.F" in work.run("search", "in.onnx", "Neg(x)").stdout


def test_an_inner_node_may_have_other_users_and_is_marked(work):
    (match,) = search(work, CONV, "Relu(Conv(x, w, **_))")["matches"]
    assert match["outside_use"] == "the Conv's result 'features' is also used by Neg node 'side'"


def test_a_side_line_needs_no_shared(work):
    (match,) = search(work, CONV, "n = Neg(c); Relu(c)")["matches"]
    assert (match["bindings"]["n"]["value"], match["outside_use"]) == ("z", "")


def test_the_users_of_a_value_are_one_match(work):
    (match,) = search(work, CONV, "ys = users(c, Relu(c) | Neg(c))")["matches"]
    assert match["bindings"]["ys"]["value"] == "[y, z]"
    assert match["bindings"]["ys"]["type"] == "[float32[batch, 1, 4], float32[batch, 1, 4]]"


def test_every_guard_must_hold(work):
    assert roots(search(work, CONV, "Relu(x)", "--where", "x.rank == 3")) == ["act"]
    found = search(work, CONV, "Relu(x)", "--where", "x.rank == 3", "--where", "x.shape[2] > 4")
    assert [miss["reason"] for miss in found["misses"]] == ["the guard is false: `x.shape[2]` is 4"]


def test_sizes_can_be_pinned(work):
    query = ["Relu(x)", "--where", "x.shape[0] == 1"]
    assert "--dim batch=" in search(work, CONV, *query)["misses"][0]["advice"]
    assert roots(search(work, CONV, *query, "--dim", "batch=1")) == ["act"]


def test_builtin_definitions_and_a_users_can_be_named(work):
    assert roots(search(work, CONV, "Unary(x)", "--where", "is_wide(x)")) == ["act", "side"]
    work.write("mine.yaml", "patterns:\n  negated(v): Neg(v)\n")
    assert roots(search(work, CONV, "negated(x)", "--use", "mine.yaml")) == ["side"]


def test_without_a_match_the_nearest_miss_is_shown(work):
    run = work.run("search", work.save(CONV), "Unary(Conv(x, w))")
    assert run.returncode == 1
    assert "At Relu node 'act', and 1 more like it:" in run.stdout
    assert "`strides` is [2], and the pattern does not mention it" in run.stdout
    run = work.run("search", "in.onnx", "Erf(x)")
    assert (run.returncode, "root is Erf, and the model has no" in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Relu(Cnv(x))"], "PATTERN:1:6: error: unknown op 'Cnv'; did you mean 'Conv'?"),
        (["Relu(x"], "PATTERN:1:"),
        ([""], "PATTERN:1:"),
        (["x"], "must describe a node"),
        (["Relu(x)", "--where", "x.rnk == 1"], "--where:1:3: error: a tensor has no 'rnk'"),
        (["Relu(x)", "--use", "nothing.yaml"], "there is no rule file at 'nothing.yaml'"),
    ],
)
def test_mistakes_are_located(work, arguments, message):
    run = work.run("search", work.save(CONV), *arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_names_cannot_steer_the_terminal(work):
    model = parse(CONV)
    model.graph.node[1].name = "act\x1b[2J"
    model.graph.input[0].name = model.graph.node[0].input[0] = "image\x1b[2J"
    for pattern in ["Relu(Conv(x, w, **_))", "Relu(Conv(Neg(x), w, **_))"]:
        output = work.run("search", work.save(model), pattern).stdout
        assert "\x1b" not in output
        assert "act\\x1b[2J" in output
        assert "image\\x1b[2J" in output


def test_the_manuals_samples_are_real(work):
    work.save(CONV, "model.onnx")
    work.write(
        "mine.yaml",
        """
        rules:
          - id: drop-relu
            match: Relu(Conv(x, w))
            rewrite: Conv(x, w)
        """,
    )
    page = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    for name in ["search", "explain"]:
        command, output = page.split(f"$ regraft {name} ")[1].split("```")[0].split("\n", 1)
        assert work.run(name, *shlex.split(command)).stdout == output
