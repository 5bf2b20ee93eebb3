"""A decision tree chooses the rules to try at a node. That must never lose a match."""

import json

import pytest

MODEL = """
    (float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
      a = Abs(x)  n = Neg(a)  s = Sum(x, w, n)  y = Mul(a, s)
    }
"""


@pytest.mark.parametrize(
    ("pattern", "fires"),
    [
        ("Mul(Sum(*_), Abs(x))", True),
        ("Mul(Abs(x), Sum(*_, Neg(_)))", True),
        ("Mul(Relu(x) | Abs(x), _)", True),
        ("Mul(Relu?(Abs(x)), Sum(*_))", True),
        ("Mul(Abs?(Tanh?(x)), Sum(*_))", True),
        ("Mul(Abs(x), Sum(_, Constant(), _))", True),
        ("Mul(Abs(x), Sum(_, _, _, Relu(_)?))", True),
        ("Mul(Abs(x), Sum(*_, *Relu(none_of_them)))", True),
        ("a = Abs(x); Mul(a, Sum(_, _, Neg(a)))", True),
        ("Mul(Abs(x), Sum(*_, Relu(_)))", False),
        ("Mul(Relu(x) | Tanh(x), _)", False),
    ],
)
def test_a_rule_fires_wherever_its_pattern_fits(work, pattern, fires):
    rules = f"rules: [{{id: mine, match: '{pattern}', rewrite: Floor(x), shared: true}}]"
    result = work.apply(rules, MODEL)
    assert (result.ops == ["Floor"]) == fires
    result.assert_valid()


@pytest.mark.parametrize(
    ("pattern", "guard", "fires"),
    [
        ("Mul(s, Abs(x))", "x.rank == 1 and use_count(s) == 1", True),
        ("Mul(Abs(x), Sum(_, w, _))", "const(w) and w.shape in [[1], [2]]", True),
        ("Mul(Abs(x), Sum(_, _, _, more?))", "more is none", True),
        ("Mul(Relu(other) | Abs(x), _)", "other is none and x.dtype == float32", True),
        ("Mul(Abs(x), _)", "x.shape[0] == 2.0 and x.dtype == 1", True),
        ("Mul(Abs(x), _)", "len([0] * 100000) == 100000", True),
        ("Mul(Abs(x), _)", "x.shape[0] == 3", False),
    ],
)
def test_a_guard_that_runs_early_decides_as_it_would_at_the_end(work, pattern, guard, fires):
    rule = {"id": "mine", "match": pattern, "where": guard, "rewrite": "Floor(x)", "shared": True}
    assert (work.apply(json.dumps({"rules": [rule]}), MODEL).ops == ["Floor"]) == fires
