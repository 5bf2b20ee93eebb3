"""A third party's target, found by its path or through REGRAFT_PATH."""

import json
import shutil

import onnx.parser
import pytest
from harness import ROOT

ACME = ROOT / "examples/acme"
MODEL = onnx.parser.parse_model((ACME / "model.onnxtxt").read_text())


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("", "far [away]/acme/acme.yaml"),
        ("nowhere::far [away]/acme", "acme"),
        ("far [away]", "acme"),
        ("far [away]", "mine.yaml"),
    ],
)
def test_the_example_works_from_anywhere(work, monkeypatch, path, target):
    shutil.copytree(ACME, work.folder / "far [away]/acme")
    (work.folder / "acme").mkdir()
    work.write("mine.yaml", "extends: acme")
    monkeypatch.setenv("REGRAFT_PATH", path)
    result = work.rewrite(MODEL, "--target", target, "--dim", "batch=3")
    assert (result.counts["MaxPool"], result.counts["Sub"], result.counts["Gelu"]) == (3, 0, 1)
    onnx.checker.check_model(result.model, full_check=True)
    assert result.audit["target"] == ("mine" if target == "mine.yaml" else "acme")


def test_built_in_names_and_earlier_folders_win(work, monkeypatch):
    for name in ("a/none.yaml", "a/npu.yml", "b/npu.yaml", "b/gpu/gpu.yaml", "b/gpu/other.yaml"):
        work.write(name, f"{{target: {name[0]}, why: from {name}}}")
    work.write("b/rules.yaml", "rules: []")
    work.write("b/broken.yaml", "[")
    monkeypatch.setenv("REGRAFT_PATH", "a:b")
    whys = {e["id"]: e["why"] for e in json.loads(work.run("list", "targets", "--json").stdout)}
    assert {name: why for name, why in whys.items() if why.startswith("from ")} == {
        "npu": "from a/npu.yml",
        "gpu": "from b/gpu/gpu.yaml",
    }
    assert not whys.keys() & {"rules", "broken"}
    for name, found in [("none", "none"), ("npu", "a"), ("gpu", "b")]:
        assert work.rewrite(MODEL, "--target", name).audit["target"] == found
    assert "did you mean 'npu'?" in work.run("list", "rules", "--target", "npuu").stderr


def test_a_folder_is_no_target(work):
    work.write("acme/acme.yaml", "target: acme")
    run = work.run("list", "rules", "--target", "acme")
    assert run.returncode == 2
    assert "name the target file in it, 'acme/acme.yaml'" in run.stderr


def test_a_target_has_a_release(work, monkeypatch):
    work.write("npu.yaml", "{target: npu, release: '2.10', requires: '>=0.1'}")
    monkeypatch.setenv("REGRAFT_PATH", "npu.yaml")
    assert "target npu 2.10\n" in work.rewrite(MODEL, "--target", "npu").stdout
    assert "\nnpu 2.10\n" in work.run("list", "targets").stdout


@pytest.mark.parametrize("target", ["new.yaml", "mine.yaml"])
def test_the_least_regraft_is_the_only_error_of_a_target_from_the_future(work, target):
    work.write("new.yaml", "novelty: 1\nversion: 2\nrequires: 99.1")
    work.write("mine.yaml", "{extends: new.yaml, another_novelty: 1}")
    run = work.run("list", "rules", "--target", target)
    assert (run.returncode, run.stderr.count("error:")) == (2, 1)
    assert run.stderr.startswith("new.yaml:3:11: error: this target requires regraft 99.1 or later")
