"""Which of our exports work in each runtime, and whether `regraft check` says so."""

import numpy as np
import onnx
import pytest
from bench import exports
from harness import make_feeds, run_model
from runtimes.real import RUNTIMES, Outcome, check, pin

# Those with a cache of keys and values need inputs that fit one another.
MODELS = sorted(
    path.name.removesuffix(".onnx.xz")
    for exporter in ("script", "dynamo")
    for path in exports.STORE.glob(f"*-{exporter}.onnx.xz")
)
SAMPLE = {(name, "bert-script") for name in ("ncnn", "opencv4", "tract")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports")
    exports.unpack(path)
    return path


def inputs_for(model, **sizes):
    feeds = make_feeds(model, sizes)
    if "attention_mask" in feeds:
        feeds["attention_mask"] = np.ones_like(feeds["attention_mask"])
        feeds["attention_mask"][0, -2:] = 0
    return feeds


def trials():
    for pair in [(name, export) for name in RUNTIMES for export in MODELS]:
        yield pytest.param(*pair, marks=[pytest.mark.sample] if pair in SAMPLE else [])


@pytest.mark.parametrize(("name", "export"), list(trials()))
def test_an_export_works_after_its_rewrite(work, folder, record_property, name, export):
    runtime, original = RUNTIMES[name], onnx.load(folder / f"{export}.onnx")
    samples = [inputs_for(original, batch=1, seq=7), inputs_for(original, batch=3, seq=9)]
    runs = [(feeds, run_model(original, feeds)) for feeds in samples]
    if runtime.is_pinned:
        del runs[1:]
        pin(original, samples[0])

    def outcome_of(model):
        outcomes = (runtime.run(model, *run) for run in runs)
        return next((each for each in outcomes if not each.works), Outcome("works"))

    models = [original, work.rewrite(original, *runtime.flags).model]
    before, after = outcomes = [outcome_of(model) for model in models]
    answers = [check(work, runtime, model) for model in models]
    agreeing = sum(
        each.works == answer.accepts for each, answer in zip(outcomes, answers, strict=True)
    )
    record_property("row", (name, before.works, after.works, agreeing))

    assert after.works, after.log
    assert answers[1].accepts, answers[1].text
    assert before.works or not answers[0].accepts, before.log
