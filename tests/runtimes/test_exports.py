"""Which of our exports work in each runtime, and whether `regraft check` says so."""

import onnx
import pytest
from bench import exports
from runtimes.real import RUNTIMES, check, pin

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


def trials():
    for pair in [(name, export) for name in RUNTIMES for export in MODELS]:
        yield pytest.param(*pair, marks=[pytest.mark.sample] if pair in SAMPLE else [])


@pytest.mark.parametrize(("name", "export"), list(trials()))
def test_an_export_works_after_its_rewrite(work, folder, name, export):
    runtime, path = RUNTIMES[name], folder / f"{export}.onnx"
    original, runs = onnx.load(path), runtime.runs_of(path)
    if runtime.is_pinned:
        pin(original, runs[0][0])
    models = [original, work.rewrite(original, *runtime.flags).model]
    before, after = (runtime.run_all(model, runs) for model in models)
    answers = [check(work, runtime, model) for model in models]

    assert after.works, after.log
    assert answers[1].accepts, answers[1].text
    assert before.works or not answers[0].accepts, before.log
