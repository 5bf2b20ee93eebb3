"""A rule that says `once: true` leaves its own results alone."""

import numpy as np
from harness import run_model
from surgery import BRANCHES

DOUBLE = "rules: [{id: double, once: true, match: 'MatMul(x, w)', rewrite: 'MatMul(x, w) * 2'}]"
LAYERS = """(float[1,1] x) => (float[1,1] y) <float[1,1] u = {3}, float[1,1] v = {5}> {
  h = MatMul(x, u)  y = MatMul(h, v)
}"""
ONE = {"x": np.float32([[1]])}


def test_it_fires_once_at_each_match(work):
    result = work.apply(DOUBLE, LAYERS)
    assert (result.fired, result.reasons) == (["double", "double"], [])
    result.assert_valid()
    assert run_model(result.model, ONE) == [60]


def test_what_other_rules_make_of_its_results_is_its_own_too(work):
    result = work.rewrite(LAYERS, "--rules", work.write("rules.yaml", DOUBLE))
    assert result.fired.count("double") == 2 and "Mul" not in result.ops
    assert run_model(result.model, ONE) == [60]


def test_an_inner_node_is_changed_once_whichever_root_reaches_it(work):
    rules = """
        rules:
          - id: double
            once: true
            match: |
              h = MatMul(x, w)
              Relu(h)
            shared: true
            rewrite: h = MatMul(x, w * 2)
    """
    model = """(float[1,1] x) => (float[1,1] a, float[1,1] b) <float[1,1] u = {3}> {
      h = MatMul(x, u)  a = Relu(h)  b = Relu(h) }"""
    assert run_model(work.apply(rules, model).model, ONE) == [6, 6]


def test_a_result_that_is_merged_into_an_older_twin_stays_its_own(work):
    rules = "rules: [{id: a, once: true, match: Exp(Neg(x)), rewrite: Exp(Neg(x)) * 2}]"
    model = """(float[1,1] x) => (float[1,1] a, float[1,1] b) <float low = {-1}> {
      m = Mul(x, low)  e = Exp(m)  a = Relu(e)  n = Neg(x)  b = Exp(n) }"""
    result = work.rewrite(model, "--rules", work.write("rules.yaml", rules))
    np.testing.assert_allclose(run_model(result.model, ONE)[1], 2 / np.e, rtol=1e-6)


def test_it_works_in_subgraphs(work):
    result = work.apply(
        "rules: [{id: a, once: true, match: Neg(x), rewrite: Abs(Neg(x))}]", BRANCHES
    )
    assert (result.counts["Neg"], result.counts["Abs"]) == (1, 1)
    result.assert_valid()


def test_the_error_of_an_endless_rule_suggests_it(work):
    rules = work.write("rules.yaml", DOUBLE.replace("once: true, ", ""))
    run = work.run("rewrite", work.save(LAYERS), "--dry-run", "--target", "none", "--rules", rules)
    assert run.returncode == 2 and "once: true" in run.stderr


def test_explain_counts_its_firings(work):
    rules = work.write("rules.yaml", DOUBLE)
    run = work.run("explain", work.save(LAYERS), "double", "--target", "none", "--rules", rules)
    assert "fired 2 times" in run.stdout
