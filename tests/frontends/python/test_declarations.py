"""What follows from the declarations of passes and results."""

import runpy

import pytest
import regraft
from harness import ROOT, parse
from regraft._messages import with_keywords


def test_the_generated_files_are_current():
    outdated = runpy.run_path(str(ROOT / "tools/generate.py"))["outdated"]()
    assert list(outdated) == [], "run ./dev generate"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("add --dim batch=SIZE", 'add dims={"batch": SIZE}'),
        ("a shape: --shape x=SIZE,...", 'a shape: shapes={"x": [SIZE, ...]}'),
        ("add --dynamic a:b:0=n", 'add dynamic={"a:b": {0: "n"}}'),
        ("add --enable a-b, or --opset 17.", 'add enable="a-b", or opset=17.'),
        ("pin it with --dim or --shape", "pin it with dims=... or shapes=..."),
        ("Without --verify, it is written", "Without verify=True, it is written"),
        ("the target's '--opset' and 'regraft rewrite --audit FILE'", None),
        ("a--dim and --unknown stay", None),
    ],
)
def test_a_flag_becomes_its_keyword(message, expected):
    assert with_keywords(message) == (expected or message)


def test_errors_warnings_and_advice_name_keywords():
    model = parse("(float[?] x) => (float[?] y) { y = Neg(x) }")
    with pytest.raises(regraft.RewriteError, match=r"with shapes=\.\.\.$") as raised:
        regraft.rewrite(model, dims={"N": 1})
    assert raised.value.diagnostics[0].message in str(raised.value)
    with pytest.warns(regraft.RegraftWarning, match="add opset=14$"):
        regraft.rewrite(model, ir_version=7)
    assert 'enable="add-zero"' in regraft.explain(model, "add-zero", disable="add-zero").advice
