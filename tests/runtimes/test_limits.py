"""Each limit and each lowering of the runtimes' targets, on a small model in the real runtime."""

import pytest
from runtimes.real import RUNTIMES, check, pin
from runtimes.tables import read_tables

SECONDS = 10  # For one model, since some never finish.


def trials():
    cases = read_tables()
    for name in RUNTIMES:
        for case in [case for case in cases if case.expected.get(name, "skipped") != "skipped"]:
            marks = [pytest.mark.sample] if name in case.sample else []
            yield pytest.param(name, case, id=f"{name}-{case.place}", marks=marks)


@pytest.mark.parametrize(("name", "case"), list(trials()))
def test_the_target_knows_what_the_runtime_does(work, name, case):
    runtime, expected = RUNTIMES[name], case.expected[name]
    model, feeds, wanted = case.build()
    if runtime.is_pinned:
        pin(model, feeds)
    outcome, answer = runtime.run(model, feeds, wanted, SECONDS), check(work, runtime, model)
    assert outcome.works == (expected in ("works", "doubted")), outcome.log
    assert answer.accepts == (expected in ("works", "missed")), answer.text

    result = work.rewrite(model, *runtime.flags)
    result.assert_valid()
    result.assert_same_outputs(feeds=feeds, tolerance=1e-4)
    if (result.model.graph.node, result.model.opset_import) != (
        model.graph.node,
        model.opset_import,
    ):
        outcome = runtime.run(result.model, feeds, wanted, SECONDS)
        answer = check(work, runtime, result.model)
    assert outcome.works or (expected == "refused" and not answer.accepts), outcome.log
    if expected != "doubted":
        assert answer.accepts == (expected != "refused"), answer.text
