"""The counts of work under `--timings`: what cannot match, or has not changed, costs little."""

import json
from collections import Counter

import pytest


def chain(length, first="Relu"):
    nodes = " ".join(f"v{i + 1} = {'Mul' if i % 2 else 'Add'}(v{i}, w)" for i in range(length))
    return f"""(float[2, 3] x, float[3] w) => (float[2, 3] y) {{
        v0 = {first}(x)  {nodes}  y = Tanh(v{length}) }}"""


def work_of(work, model, rules, *flags):
    file = work.write("mine.yaml", json.dumps({"rules": rules}))
    flags = [work.save(model), "--dry-run", "--rules", file, "--timings", "--json", *flags]
    stages = json.loads(work.run("rewrite", *flags).stdout)["timings"]["stages"]
    return sum((Counter(stage["work"]) for stage in stages), Counter())


@pytest.mark.parametrize(
    "idle",
    [
        {"match": "Add(x, {n})"},
        {"match": "Add(Mul(x, {n}), y)"},
        {"match": "Mul(com.acme.Op{n}(x), y)"},
        {"match": "Add(x, y)", "where": "x.rank == 2 and x.shape[1] == {n}"},
        {"match": "Add(a, b)", "where": "a.shape in [[{n}], [2, {n}]]"},
    ],
    ids=str,
)
def test_rules_that_differ_in_a_constant_share_their_questions(work, idle):
    def of_rules(count):
        rules = [
            {"id": f"idle-{n}", "rewrite": "0"} | {k: v.format(n=n) for k, v in idle.items()}
            for n in range(100, 100 + count)
        ]
        return work_of(work, chain(10), rules, "--target", "none")

    many = of_rules(50)
    assert many == of_rules(1)
    assert many["questions"] > 0 and many["attempts"] == 0


def test_a_later_round_costs_only_what_has_changed(work):
    rules = [
        {"id": "fires", "match": "Abs(x)", "rewrite": "Relu(x)"},
        {"id": "idle", "match": "Add(x, 0) | Mul(x, 1)", "rewrite": "x"},
    ]
    quiet, busy = (
        work_of(work, chain(200, first), rules, "--target", "none") for first in ("Relu", "Abs")
    )
    assert (quiet["firings"], busy["firings"]) == (0, 1)
    assert quiet["visits"] == 200 and busy["visits"] < 210
    assert quiet["inferences"] < busy["inferences"] < quiet["inferences"] + 10
