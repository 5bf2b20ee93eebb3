"""The user's own runtime, from Python."""

from typing import get_args

import pytest
import regraft
from harness import parse
from regraft._keywords import Runtime

MODEL = parse("(float[2] x) => (float[2] y) { a = Identity(x)  y = Relu(a) }")


def test_a_runtime_is_that_of_this_python(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert regraft.verify(MODEL, MODEL, runtime="onnxruntime").runtime.outcome == "agrees"


def test_a_runner_may_be_given_as_words():
    runner = ["sh", "-c", 'grep -q Identity "$1" || { echo "it\'s gone"; false; }', "sh"]
    with pytest.raises(regraft.VerificationError) as raised:
        regraft.rewrite(MODEL, verify=True, runner=runner)
    comparison = raised.value.comparison
    assert (comparison.runtime.log, comparison.culprit.step) == ("it's gone", 1)


def test_the_annotation_has_every_runtime():
    with pytest.raises(regraft.Error) as raised:
        regraft.verify(MODEL, MODEL, runtime="something else")
    assert set(str(raised.value).split(" are ")[1].split(", ")) == set(get_args(Runtime))
