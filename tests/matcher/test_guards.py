"""Guards within a rule. tests/cases/matcher has the values of single guards."""

import json
import re

import pytest
from harness import ROOT, parse


def test_every_builtin_has_a_case(work):
    cases = (ROOT / "tests/cases/matcher/builtins.txt").read_text(encoding="utf-8")
    guards = " ".join(re.findall(r"^(?:true|false|unknown): (.*)", cases, re.M))
    builtins = json.loads(work.run("list", "builtins", "--json").stdout)
    # Only a rewrite can call these, and the tests of weights and of rules at the ends do.
    rewriting = {"fold", "new_input", "new_output"}
    assert {each["id"] for each in builtins} - rewriting == set(re.findall(r"(\w+)\(", guards))


@pytest.mark.parametrize(
    ("where", "fires"),
    [
        (["x.rank == 1", "x.shape[0] == 2"], True),
        (["x.rank == 1", "x.shape[0] == 3"], False),
        ("x.rank == 2\nx.shape[0] == 2", False),
        ("(x.rank == 2 or\n x.shape[0] == 2)  # one line", True),
    ],
)
def test_each_line_of_where_must_hold(work, where, fires):
    rule = {"id": "r", "match": "Neg(x)", "where": where, "rewrite": "x * -1"}
    result = work.apply(json.dumps({"rules": [rule]}), "(float[2] x) => (float[2] y) {y = Neg(x)}")
    assert result.ops == ["Mul" if fires else "Neg"]


def test_guards_and_rewrite_share_what_let_names(work):
    rules = """
        rules:
          - id: flatten
            match: Flatten(x, axis=a)
            let:
              width: prod(x.shape[a:])
              target: [-1, width]
            where: width > 0
            rewrite: Reshape(x, shape=target)
    """
    result = work.apply(rules, "(float[N,3,4] x) => (float[N,12] y) { y = Flatten(x) }")
    assert result.constant(result.node("Reshape").input[1]).tolist() == [-1, 12]
    result.assert_faithful()


def test_a_guard_sees_the_facts_of_an_earlier_rewrite(work):
    rules = """
        rules:
          - {id: reveal, match: com.acme.Copy(x), rewrite: x}
          - {id: matrix, match: Neg(x), where: x.rank == 2, rewrite: x * -1}
    """
    graph = "(float[2,3] x) => (float[2,3] y) { p = com.acme.Copy(x)  q = Abs(p)  y = Neg(q) }"
    assert work.apply(rules, parse(graph, imports={"com.acme": 1})).ops == ["Abs", "Mul"]


def test_a_guard_that_would_take_too_long_ends_with_an_error(work):
    guard = "all(i + j + k >= 0 for i in range(999) for j in range(999) for k in range(9) if j < 0)"
    rule = {"id": "r", "match": "Neg(x)", "where": guard, "rewrite": "x * -1"}
    rules = work.write("rules.yaml", json.dumps({"rules": [rule]}))
    model = work.save("(float[2] x) => (float[2] y) { y = Neg(x) }")
    run = work.run("rewrite", model, "-o", "out.onnx", "--target", "none", "--rules", rules)
    assert run.returncode == 2
    assert "steps" in run.stderr
