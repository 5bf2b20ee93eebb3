"""The program of the archive, in a folder whose name has spaces and accents."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import PROGRAM, ROOT, make_feeds, parse, run_model

T5 = ROOT / "examples/t5-encoder.onnx"
NATIVE = ROOT / "build/bin/regraft"
MODEL = "(float[2,3] x) => (float[2,3] y) { a = Identity(x)  y = Relu(a) }"
ENDLESS = """
    (float[1] x) => (float[1] y) <bool go = {1}> {
      y = Loop("", go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
        d = Identity(c)  w = Neg(v) }> }"""


def succeeds(run):
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def names_in(folder):
    """Once a child process has had the time to sweep."""
    for _ in range(100):
        if not list(folder.rglob(".regraft-*")):
            break
        time.sleep(0.1)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def assert_is_t5(path):
    onnx.checker.check_model(path, full_check=True)
    original, model = onnx.load(T5), onnx.load(path)
    assert len(model.graph.node) < len(original.graph.node) / 2
    feeds = make_feeds(original, given={"attention_mask": np.ones((3, 3))})
    np.testing.assert_allclose(run_model(model, feeds)[0], run_model(original, feeds)[0], atol=1e-5)


def save_with_data(folder, name):
    onnx.save(onnx.load(T5), folder / name, save_as_external_data=True, location="poids é.bin")


@pytest.mark.parametrize("target", ["default", "onnxruntime", "ncnn", "coreml"])
def test_it_makes_the_same_firings_as_this_machines_build(work, target):
    flags = ["--target", target, "--dim", "batch=1", "--dim", "seq=8"]
    result = work.rewrite(onnx.load(T5), *flags)
    native = [NATIVE, "rewrite", "in.onnx", "native.onnx", "--audit", "native.json", *flags]
    subprocess.run(native, cwd=work.folder, check=True, capture_output=True)
    assert (
        result.audit["firings"] == json.loads((work.folder / "native.json").read_text())["firings"]
    )
    assert result.model.graph.node == onnx.load(work.folder / "native.onnx").graph.node


def test_it_verifies_a_right_rewrite_and_names_a_wrong_one(work):
    assert "Verified: the models agree" in succeeds(work.run("rewrite", T5, "é à.onnx", "--verify"))
    assert_is_t5(work.folder / "é à.onnx")
    work.write("mes règles/à moi.yaml", "rules: [{id: wrong, match: Relu(x), rewrite: Abs(x)}]")
    run = work.run(
        "rewrite", work.save(MODEL), "out.onnx", "--verify", "--rules", "mes règles/*.yaml"
    )
    assert run.returncode == 1 and "wrong" in run.stdout + run.stderr
    assert not (work.folder / "out.onnx").exists()


def test_it_rewrites_in_place(work):
    shutil.copy(T5, work.folder / "é.onnx")
    succeeds(work.run("rewrite", "é.onnx", "é.onnx"))
    assert_is_t5(work.folder / "é.onnx")
    assert names_in(work.folder) == ["é.onnx"]


@pytest.mark.parametrize("output", ["à.onnx", "é.onnx"])
def test_it_reads_and_writes_external_data(work, output):
    save_with_data(work.folder, "é.onnx")
    assert "Verified" in succeeds(work.run("rewrite", "é.onnx", output, "--verify"))
    assert_is_t5(work.folder / output)
    assert (work.folder / output).stat().st_size < T5.stat().st_size / 2


@pytest.mark.parametrize("location", ["../secret", "..\\secret", "/secret", "Z:secret"])
def test_external_data_stays_in_the_models_folder(work, location):
    (work.folder.parent / "secret").write_bytes(bytes(12))
    model = parse("(float[3] x) => (float[3] y) { y = Add(x, w) }")
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[3], data_location=1)
    weight.external_data.add(key="location", value=location)
    (work.folder / "in.onnx").write_bytes(model.SerializeToString())
    run = work.run("rewrite", "in.onnx", "out.onnx")
    assert run.returncode == 2 and "keeps its data in" in run.stderr


def test_it_rewrites_a_folder_and_replaces_the_result(work):
    (work.folder / "export/côté").mkdir(parents=True)
    save_with_data(work.folder / "export/côté", "model.onnx")
    work.write("export/config.json", "{}")
    for _ in range(2):
        summary = json.loads(succeeds(work.run("rewrite", "export", "résultat", "--json")))
    assert list(summary["models"]) == ["côté/model.onnx"] and summary["copied"] == ["config.json"]
    assert_is_t5(work.folder / "résultat/côté/model.onnx")
    assert names_in(work.folder / "résultat") == names_in(work.folder / "export")
    assert sorted(path.name for path in work.folder.iterdir()) == ["export", "résultat"]


def test_a_model_passes_through_pipes_byte_for_byte(work):
    piped = subprocess.run(
        [PROGRAM, "rewrite", "-", "-"], input=T5.read_bytes(), capture_output=True, check=True
    )
    succeeds(work.run("rewrite", T5, "out.onnx"))
    assert piped.stdout == (work.folder / "out.onnx").read_bytes()


def test_its_audit_is_replayed_on_this_machine(work):
    work.write("règles/sous/a.yaml", "rules: [{id: as-max, match: Relu(x), rewrite: 'Max(x, 0)'}]")
    work.write("règles/t.yaml", "stages: [{name: ours, rules: [sous]}]")
    assert work.rewrite(MODEL, "--target", "règles/t.yaml").fired == ["as-max"]
    assert "\\\\" not in (work.folder / "audit.json").read_text()
    replay = [NATIVE, "replay", "audit.json", "in.onnx", "--dry-run"]
    succeeds(subprocess.run(replay, cwd=work.folder, capture_output=True, text=True))


def test_an_endless_model_meets_the_time_limit(work):
    run = work.run("verify", work.save(parse(ENDLESS, opset=21)), "in.onnx", "--time-limit", "5")
    assert run.returncode == 2 and "passed the time limit of 5 s" in run.stderr


def test_a_runner_gets_its_words_and_is_heard(work, python):
    work.write("my runner.py", "import sys; sys.exit('no: ' + ascii(sys.argv[1:3]))")
    runner = f"""'{python}' 'my runner.py' 'é "b"' 'c\\'"""
    run = work.run("rewrite", work.save(MODEL), "out.onnx", "--verify", "--runner", runner)
    assert "no: " + ascii(['é "b"', "c\\"]) in run.stdout + run.stderr


def test_a_missing_file_is_named_as_it_was_typed(work):
    run = work.run("info", "pas là.onnx")
    assert run.returncode == 2 and run.stderr.startswith(
        "pas là.onnx: error: cannot open it: No such"
    )


def test_it_has_the_licences():
    (licences,) = Path(PROGRAM).parent.glob("*/*/share/regraft/licences")
    names = "regraft abseil cli11 fmtlib gcc mbedtls onnx onnxruntime protobuf re2 yaml-cpp zlib"
    assert [name for name in names.split() if not list(licences.glob(f"{name}/*"))] == []
