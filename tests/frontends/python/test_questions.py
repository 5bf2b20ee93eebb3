"""`info`, `check`, `search`, `explain` and `verify` answer as their commands do with `--json`."""

import dataclasses
import json
import math

import pytest
import regraft
from harness import ROOT, parse
from regraft._messages import with_keywords

MODEL = ROOT / "examples/acme/model.onnxtxt"
ACME = ROOT / "examples/acme/acme.yaml"
T5 = ROOT / "examples/t5-encoder.onnx"


def advice_with_keywords(record):
    return record | {"advice": with_keywords(record["advice"])} if "advice" in record else record


@pytest.mark.parametrize(
    ("ask", "arguments"),
    [
        (lambda: regraft.info(T5, tensors="Softmax"), ["info", T5, "--tensors", "Softmax"]),
        (lambda: regraft.check(MODEL, ACME), ["check", MODEL, "--target", ACME]),
        (
            lambda: regraft.check(T5.read_bytes(), target="dla", dims={"batch": 1}),
            ["check", T5, "--target", "dla", "--dim", "batch=1"],
        ),
        (
            lambda: regraft.search(T5, "Pow(x, n)", where="const(n)"),
            ["search", T5, "Pow(x, n)", "--where", "const(n)"],
        ),
        (lambda: regraft.search(T5, "Pow(x, 3)"), ["search", T5, "Pow(x, 3)"]),
        (lambda: regraft.explain(T5, "add-zero"), ["explain", T5, "add-zero"]),
    ],
)
def test_the_fields_are_those_of_json(work, ask, arguments):
    run = work.run(*arguments, "--json")
    printed = json.loads(run.stdout, object_hook=advice_with_keywords)
    printed.pop("model", None)
    answer = ask()
    assert dataclasses.asdict(answer) == printed
    assert bool(answer) == (run.returncode == 0)


def test_a_comparison_is_false_if_the_models_differ():
    def model(op):
        return parse(f"(float[N] x) => (float[N] y) {{ y = {op}(x) }}")

    same = regraft.verify(model("Abs"), model("Abs"), dims={"N": 7})
    assert same
    assert set(same.runs) == {"N=7"}
    other = regraft.verify(model("Abs"), model("Sqrt"))
    assert not other
    assert (other.verdict, other.outputs[0].largest_error) == ("differ", math.inf)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="'dim'"):
        regraft.check(MODEL, ACME, dim={"batch": 1})
    with pytest.raises(TypeError, match="'rules'"):
        regraft.search(MODEL, "Relu(x)", rules="mine.yaml")


def test_declared_ops_are_listed_and_verified():
    rules = "declare: [{op: com.acme.Flip(x), means: -x, why: Negates.}]"
    (op,) = regraft.list("ops", rules=rules)
    assert (op.id, op.why, op.gives) == ("com.acme.Flip", "Negates.", "meaning")
    graph = "(float[3] x) => (float[3] y) {{ y = {}(x) }}"
    plain, own = (parse(graph.format(name), imports={"com.acme": 1}) for name in ("Neg", op.id))
    assert not regraft.verify(plain, own)
    assert regraft.verify(plain, own, rules=rules)
