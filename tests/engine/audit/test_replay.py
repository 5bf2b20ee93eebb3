"""What an audit says of its run, and `regraft replay`."""

import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest
from harness import ROOT, parse, regraft

MODEL = """
    (float[N,4] x, float[4] b) => (float[N,4] y) { a = Add(x, b)  n = Neg(a)  y = Softmax(n) }
"""
TEMPERATURE = """
    parameters: {temperature: {type: number, default: 1}}
    rules: [{id: heat, once: true, match: 'Softmax(x)', rewrite: 'Softmax(x / temperature)'}]
"""
FLAGS = ["--target", "npu/npu.yaml", "--rules", "mine/heat.yaml", "--set", "temperature=2"]
FLAGS += ["--const", "b=mine/b.npy", "--dim", "N=3", "--disable", "cse", "--opset", "17"]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_audit(work):
    return json.loads((work.folder / "audit.json").read_text())


@pytest.fixture
def project(work):
    work.write("npu/base.yaml", "{extends: default, release: '7'}")
    work.write("npu/npu.yaml", "{extends: base.yaml, release: '2.10', stages: {name: s, rules: r}}")
    work.write("npu/r/neg.yaml", "rules: [{id: neg, match: Neg(x), rewrite: 0 - x}]")
    work.write("mine/heat.yaml", TEMPERATURE)
    np.save(work.folder / "mine/b.npy", np.arange(4, dtype=np.float32))
    work.rewrite(MODEL, *FLAGS)
    return work


def replay(work, *flags, output="again.onnx"):
    run = work.run("replay", "audit.json", "in.onnx", "-o", output, *flags)
    assert (work.folder / output).exists() == (run.returncode == 0), run.stdout + run.stderr
    return run


def test_the_audit_has_the_files_with_their_hashes_and_the_options(project):
    audit, folder = read_audit(project), project.folder
    assert (audit["target"], audit["release"]) == ("npu", "2.10")
    assert audit["input"] == {"hash": sha256(folder / "in.onnx")}
    assert audit["output"] == {"hash": sha256(folder / "out.onnx")}
    files = {file["path"]: file["hash"] for file in audit["target_files"] + audit["rule_files"]}
    for path, real in [("base.yaml", "npu"), ("r/neg.yaml", "npu"), ("heat.yaml", "mine")]:
        assert files[path] == sha256(folder / real / path)
    assert files["targets/default.yaml"] == sha256(ROOT / "rules/targets/default.yaml")
    assert any(path.startswith("lowering/") for path in files)
    assert audit["parameters"]["temperature"] == "2"
    assert audit["options"]["switches"] == [{"ids": "cse", "enabled": False}]
    assert audit["options"]["arrays"]["b"]["hash"] == sha256(folder / "mine/b.npy")


def test_the_audit_is_the_same_from_another_folder_and_has_no_absolute_path(project):
    folder = project.folder
    flags = [f"{folder}/{flag}" if flag.endswith(".yaml") else flag for flag in FLAGS]
    flags[flags.index("b=mine/b.npy")] = "b=b.npy"
    flags += ["--audit", "../other.json", "--report", "report.html", "--dry-run"]
    assert regraft("rewrite", folder / "in.onnx", *flags, cwd=folder / "mine").returncode == 0
    assert (folder / "other.json").read_bytes() == (folder / "audit.json").read_bytes()
    for path in ("other.json", "mine/report.html"):
        assert folder.name not in (folder / path).read_text()


def test_a_replay_gives_the_same_bytes_after_the_folder_has_moved(project, tmp_path_factory):
    moved = shutil.move(project.folder, tmp_path_factory.mktemp("far") / "moved")
    run = regraft("replay", "moved/audit.json", "moved/in.onnx", "-o", "a.onnx", cwd=moved.parent)
    assert run.returncode == 0, run.stdout
    assert (moved.parent / "a.onnx").read_bytes() == (moved / "out.onnx").read_bytes()


@pytest.mark.parametrize(
    "name", ["npu/npu.yaml", "npu/base.yaml", "npu/r/neg.yaml", "mine/heat.yaml", "mine/b.npy"]
)
def test_a_replay_names_the_file_that_differs_or_is_missing(project, name):
    path = project.folder / name
    path.write_bytes(path.read_bytes() + b"\n")
    run = replay(project)
    assert run.returncode == 1 and f"{name}' differs" in run.stdout
    path.unlink()
    run = replay(project)
    assert run.returncode == 1 and (path.name in run.stdout or "at 'r'" in run.stdout)


def test_a_replay_names_a_new_file_and_another_input(project):
    project.write("npu/r/more.yaml", "rules: []")
    assert "more.yaml' is loaded, and the run did not have it" in replay(project).stdout
    project.save(MODEL.replace("Add", "Mul"))
    assert "'in.onnx' is not the input of the run" in replay(project).stdout


def test_files_that_have_moved_are_found_in_the_given_folders(project):
    (project.folder / "mine").rename(project.folder / "yours")
    assert "'heat.yaml' is missing; give its folder with --files" in replay(project).stdout
    assert replay(project, "--files", "yours").returncode == 0


def test_lists_maps_and_json_files_of_parameters_are_recorded(work):
    rules = """
        parameters:
          own: {type: list, default: own.json}
          given: {type: map, default: {k: 1}}
          written: {type: list, default: [1]}
        rules: [{id: r, match: Neg(x), rewrite: 'x * (own[0] + given["k"] + written[0])'}]
    """
    work.write("r/own.json", "[2]")
    given = work.folder / work.write("tables/given.json", '{"k": 3}')
    flags = ["--set", f"given={given}", "--set", "written=[4]", "--target", "none"]
    audit = work.rewrite(MODEL, "--rules", work.write("r/r.yaml", rules), *flags).audit
    assert audit["parameters"] == {"own": "own.json", "given": "given.json", "written": "[4]"}
    assert audit["data_files"][0]["hash"] == sha256(given)
    assert work.folder.name not in json.dumps(audit) and replay(work).returncode == 0
    for name, text in [("r/own.json", "[5]"), ("tables/given.json", '{"k": 5}')]:
        work.write(name, text)
        assert f"{name}' differs" in replay(work, output="other.onnx").stdout


def spoil(work, change):
    audit = read_audit(work)
    change(audit)
    (work.folder / "audit.json").write_text(json.dumps(audit))


def test_another_release_counts_only_if_the_result_differs(project):
    spoil(project, lambda audit: audit.update(regraft="0.0.7"))
    run = replay(project)
    assert run.returncode == 0 and "The run was of regraft 0.0.7" in run.stdout
    spoil(project, lambda audit: audit["options"]["parameters"].update(temperature="9"))
    run = replay(project, output="other.onnx")
    assert run.returncode == 1 and "The result differs" in run.stdout and "0.0.7" in run.stdout


@pytest.mark.parametrize("key", ["runner", "custom_ops", "output", "audit", "report"])
def test_an_audit_cannot_ask_for_a_command_a_library_or_a_file(project, key):
    before = set(project.folder.iterdir())
    spoil(project, lambda audit: audit["options"].update({key: "touch planted"}))
    assert f"no option '{key}'" in replay(project).stdout
    assert set(project.folder.iterdir()) == before


def test_bad_audits_and_outputs_are_errors(project):
    for output in ("audit.json", "mine/heat.yaml"):
        run = project.run("replay", "audit.json", "in.onnx", "-o", output)
        assert run.returncode == 2 and "would replace a file that the run reads" in run.stderr
    spoil(project, lambda audit: audit["options"].update(dims={"N": "three"}))
    run = replay(project)
    assert run.returncode == 2 and "options.dims.N should be an integer" in run.stderr
    shutil.copy(ROOT / "tests/formats/v1/audit.json", project.folder)
    run = replay(project)
    assert run.returncode == 2 and "did not record its options" in run.stderr


def test_hashes_cover_external_data(work):
    model, folder = parse("(float[512] x) => (float[512] y) { y = Add(x, w) }"), work.folder
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(512, np.float32), "w"))
    onnx.save(model, folder / "in.onnx", save_as_external_data=True, location="weights")
    work.write("out.onnx.data", "taken")
    assert work.run("rewrite", "in.onnx", "-o", "out.onnx", "--audit", "audit.json").returncode == 0
    audit = read_audit(work)
    assert audit["input"]["data"] == [{"path": "weights", "hash": sha256(folder / "weights")}]
    data = {"path": "out.onnx.1.data", "hash": sha256(folder / "out.onnx.1.data")}
    assert audit["output"] == {"hash": sha256(folder / "out.onnx"), "data": [data]}
    assert "data file was called 'out.onnx.1.data'" in replay(work).stdout
    assert sha256(folder / "again.onnx.data") == data["hash"]
    (folder / "weights").write_bytes(bytes(2048))
    assert "data 'weights' differs" in replay(work, output="other.onnx").stdout


def test_the_input_has_its_own_hash_when_the_output_replaces_it(work):
    work.write("m.onnxtxt", onnx.printer.to_text(parse(MODEL)))
    before = sha256(work.folder / "m.onnxtxt")
    work.run("rewrite", "m.onnxtxt", "-o", "m.onnxtxt", "--dim", "N=1", "--audit", "audit.json")
    audit = read_audit(work)
    assert audit["input"]["hash"] == before
    assert audit["output"] == {"hash": sha256(work.folder / "m.onnxtxt"), "text": True}


def test_a_replay_of_float16_needs_no_samples(work):
    model = "(float[4] x) => (float[4] y) { a = Add(x, x)  b = Relu(a)  y = Add(b, x) }"
    np.save(work.folder / "x.npy", np.full(4, 60000, np.float32))
    made_up = work.rewrite(model, "--precision", "float16").model
    assert work.rewrite(model, "--precision", "float16", "--input", "x=x.npy").model != made_up
    (work.folder / "x.npy").unlink()
    assert replay(work).returncode == 0
    assert sha256(work.folder / "again.onnx") == sha256(work.folder / "out.onnx")


def test_the_verdict_is_recorded(work):
    assert work.rewrite(MODEL).audit["verification"] is None
    assert work.rewrite(MODEL, "--verify").audit["verification"]["verdict"] == "agree"
    wrong = work.write("wrong.yaml", "rules: [{id: wrong, match: Neg(x), rewrite: Abs(x)}]")
    flags = ["--rules", wrong, "--verify", "--atol", "0.001", "--audit", "audit.json"]
    assert work.run("rewrite", "in.onnx", "--dry-run", *flags).returncode == 1
    wanted = {"verdict": "differ", "atol": 0.001, "culprit": {"step": 1, "rule": "wrong"}}
    assert read_audit(work)["verification"].items() >= wanted.items()
    assert "The recorded run failed verifying." in replay(work).stdout
