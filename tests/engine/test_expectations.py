"""Rules that fire less than was meant: `--expect`, those that never fire, and those undone."""

import json

import pytest

MODEL = "(float[2] x) => (float[2] y) { a = Neg(x)  b = Relu(a)  y = Neg(b) }"
RULES = """
    rules:
      - {id: neg, match: Neg(x), rewrite: 0 - x}
      - {id: idle, match: Tanh(x), rewrite: x}
      - {id: disabled, enabled: false, match: Cos(x), rewrite: x}
"""


def rewrite(work, target, *flags):
    work.write("rules.yaml", RULES)
    work.write("base.yaml", "stages: {name: s, rules: rules.yaml}\n" + target)
    flags = ["--target", work.write("t.yaml", "extends: base.yaml"), "--audit", "a.json", *flags]
    run = work.run("rewrite", work.save(MODEL), "-o", "out.onnx", *flags)
    written = [(work.folder / name).exists() for name in ("out.onnx", "a.json")]
    assert written == [run.returncode == 0] * 2
    return run


@pytest.mark.parametrize(
    ("target", "flags", "code", "words"),
    [
        ("", "--expect neg=2 --expect idle=0 --expect convert-opset<=1", 0, ""),
        ("", "--expect neg>=2", 0, ""),
        ("", "--expect neg=3", 1, "'neg' is expected to fire 3 times, but fired 2 times"),
        ("", "--expect neg<=1", 1, "at most 1"),
        ("expect: {idle: '>=1'}", "", 1, "base.yaml:2:10: error: 'idle' is expected to fire at"),
        ("expect: {neg: 5}", "--expect neg=2", 0, ""),
        ("expect: {neg: 2}", "--stop-after 1", 0, ""),
        ("", "--expect negg=2", 2, "did you mean 'neg'?"),
        ("expect: {neg: some}", "", 2, "expected a count"),
        ("", "--expect neg=-1", 2, "expected a count"),
        ("", "--expect neg", 2, "--expect takes ID=N"),
    ],
)
def test_an_expectation_decides_whether_anything_is_written(work, target, flags, code, words):
    run = rewrite(work, target, *flags.split())
    assert run.returncode == code and words in run.stderr


def test_the_summary_names_the_users_rules_that_never_fired(work):
    assert "Never fired: idle.\n" in rewrite(work, "extends: default").stdout
    assert json.loads(rewrite(work, "", "--json").stdout)["never_fired"] == ["idle"]


COLUMN = "Slice(w, starts=[i], ends=[i + 1], axes=[1])"
SPLIT = f"Concat(*[MatMul(x, {COLUMN}) for i in range(3)], axis=1)"
LAYER = """
    (float[3,1] x) => (float[3,3] y) <float[1,3] w = {2, 3, 4}> { m = MatMul(x, w)  y = Tanh(m) }
"""


@pytest.mark.parametrize(
    ("rule", "is_undone"),
    [
        (f"match: 'MatMul(x, w)', where: 'w.shape[1] == 3', rewrite: '{SPLIT}'", True),
        ("once: true, match: Tanh(x), rewrite: Identity(Tanh(x))", True),
        ("once: true, match: 'MatMul(x, w)', rewrite: 'MatMul(x, w) * 2'", False),
        ("match: Tanh(x), rewrite: Identity(Softsign(x))", False),
    ],
)
def test_a_later_stage_that_undoes_a_rule_is_warned_of(work, rule, is_undone):
    work.write("mine.yaml", f"rules: [{{id: mine, {rule}}}]")
    target = work.write("t.yaml", "stages: [{name: lower, rules: mine.yaml}, {include: default}]")
    result = work.rewrite(LAYER, "--target", target)
    assert result.fired[0] == "mine" and len(result.fired) > 2
    assert (work.run("diff", "in.onnx", "out.onnx").returncode == 0) == is_undone
    assert ("mine.yaml:1:14: warning: the later stage" in result.stderr) == is_undone


def test_a_rule_that_runs_again_at_the_end_is_not_undone(work):
    rule = f"{{id: mine, match: 'MatMul(x, w)', where: 'w.shape[1] == 3', rewrite: '{SPLIT}'}}"
    result = work.rewrite(LAYER, "--rules", work.write("mine.yaml", f"rules: [{rule}]"))
    assert (result.fired.count("mine"), result.stderr) == (2, "")
