"""`regraft rewrite DIR -o DIR2`"""

import hashlib
import json
import os
import shutil

import numpy as np
import onnx
import pytest
from harness import make_feeds, parse, run_model
from onnx import numpy_helper

WEIGHT = np.random.default_rng(0).normal(size=(32, 32)).astype(np.float32)
WRONG = "rules: [{id: wrong, match: Tanh(x), rewrite: Sigmoid(x)}]"


def model(op="Relu", x="x", dim="batch", weight=WEIGHT):
    made = parse(
        f"(float[{dim},32] {x}) => (float[{dim},32] y) "
        f"{{ i = Identity({x})  m = MatMul(i, w)  y = {op}(m) }}"
    )
    made.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    return made


def save(path, made, data=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(made, path, save_as_external_data=bool(data), location=data)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def assert_rewritten(before, after):
    original, result = onnx.load(before), onnx.load(after)
    onnx.checker.check_model(result, full_check=True)
    assert "Identity" not in [node.op_type for node in result.graph.node]
    feeds = make_feeds(original)
    np.testing.assert_array_equal(run_model(result, feeds), run_model(original, feeds))


def succeed(work, *arguments):
    run = work.run("rewrite", *arguments)
    assert run.returncode == 0, run.stderr
    return run


def refuse(work, *arguments, code=2):
    before = contents(work.folder)
    run = work.run("rewrite", *arguments)
    assert run.returncode == code, run.stderr
    assert contents(work.folder) == before
    return run


@pytest.fixture
def export(work):
    folder = work.folder / "in"
    save(folder / "encoder.onnx", model(), "encoder.onnx_data")
    save(folder / "text/decoder.onnx", model("Tanh", "h", "seq"))
    (folder / "empty").mkdir()
    for name in ("config.json", ".gitattributes", "text/vocab é.txt", "._encoder.onnx"):
        work.write(f"in/{name}", name)
    return folder


def test_each_model_is_rewritten_and_the_rest_is_copied(work, export):
    before = contents(export)
    summary = json.loads(succeed(work, "in/", "out/", "--json", "--verify").stdout)
    after = contents(work.folder / "out")
    assert contents(export) == before and after.keys() == before.keys()
    assert list(summary["models"]) == ["encoder.onnx", "text/decoder.onnx"]
    for name, each in summary["models"].items():
        assert_rewritten(export / name, work.folder / "out" / name)
        assert (each["output"], each["verification"]["verdict"]) == (f"out/{name}", "agree")
    assert len(summary["copied"]) == 4
    assert all(after[name] == before[name] for name in summary["copied"])
    assert summary["nodes"] == {"before": 6, "after": 4}
    assert summary["summary"]["identity-noop"]["fired"] == 2
    written = [*summary["models"], "encoder.onnx_data"]
    assert summary["bytes"]["after"] == sum(len(after[name]) for name in written)


def test_a_dry_run_gives_one_summary_and_writes_nothing(work, export):
    printed = refuse(work, "in", "out", "--dry-run", code=0).stdout
    assert printed.count("rule or pass") == 1
    assert ["text/decoder.onnx", "3", "2"] in [line.split()[:3] for line in printed.splitlines()]


def test_shared_data_stays_shared(work):
    folder = work.folder / "in"
    save(folder / "a.onnx", model(), "weights.bin")
    save(folder / "b.onnx", model(weight=np.vstack([WEIGHT[:31], -WEIGHT[31:]])), "weights.bin")
    shutil.copy(folder / "b.onnx", folder / "c.onnx")
    shutil.copy(folder / "b.onnx", folder / "b.onnx.orig")
    succeed(work, "in", "out")
    assert contents(work.folder / "out").keys() == contents(folder).keys()
    assert (work.folder / "out/weights.bin").stat().st_size == 2 * WEIGHT.nbytes
    for name in ("a.onnx", "b.onnx", "c.onnx", "b.onnx.orig"):
        assert_rewritten(folder / name, work.folder / "out" / name)


def test_weights_move_in_and_out_and_no_old_data_stays(work, export):
    succeed(work, "in", "inside", "--no-external-data")
    assert list((work.folder / "inside").rglob("*data")) == []
    work.write("inside/encoder.onnx.data", "something else")
    save(work.folder / "inside/small.onnxtxt", model(weight=np.eye(32, dtype="f4")))
    shutil.copy(work.folder / "inside/encoder.onnx", work.folder / "inside/LOUD.ONNX")
    succeed(work, "inside", "out", "--external-data")
    found = contents(work.folder / "out")
    assert found["encoder.onnx.data"] == b"something else"
    assert found["encoder.onnx.1.data"] == found["LOUD.ONNX.data"] == WEIGHT.tobytes()
    assert_rewritten(export / "encoder.onnx", work.folder / "out/encoder.onnx")


def test_a_snapshot_of_hugging_faces_cache_becomes_real_files(work, export):
    blobs, snapshot = work.folder / "blobs", work.folder / "snapshots/abc"
    blobs.mkdir()
    for number, path in enumerate(path for path in export.rglob("*") if path.is_file()):
        link = snapshot / path.relative_to(export)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(shutil.copy(path, blobs / str(number)), link.parent))
    assert succeed(work, snapshot, "out").stderr == ""
    shutil.rmtree(blobs)
    assert (work.folder / "out/config.json").read_text() == "config.json"
    assert_rewritten(export / "encoder.onnx", work.folder / "out/encoder.onnx")


def test_nothing_from_outside_or_from_a_repository_is_copied(work, export):
    work.write("private/key", "secret")
    work.write("in/.git/config", "secret")
    links = {"key": "../private/key", "more": "../private", "loop": ".", "broken": "nowhere"}
    for name, target in links.items():
        (export / name).symlink_to(target)
    os.mkfifo(export / "pipe")
    (work.folder / "deep").mkdir()
    warnings = succeed(work, "in", "deep/out").stderr.splitlines()
    assert {line.split(":")[0] for line in warnings} == {"in/.git", "in/key", "in/more", "in/pipe"}
    out = work.folder / "deep/out"
    assert {name: os.readlink(out / name) for name in links} == links | {
        "key": "../../private/key",
        "more": "../../private",
    }
    assert not (out / ".git").exists()


def test_permissions_are_kept(work, export):
    modes = {".": 0o750, "text": 0o700, "config.json": 0o600, "encoder.onnx_data": 0o640}
    modes["text/decoder.onnx"] = 0o600
    for name, mode in modes.items():
        (export / name).chmod(mode)
    succeed(work, "in", "out", "--external-data")
    modes["text/decoder.onnx.data"] = 0o600
    assert {name: (work.folder / "out" / name).stat().st_mode & 0o777 for name in modes} == modes


@pytest.mark.parametrize("output", ["out", "in", "in/slim"])
def test_a_run_can_be_repeated_or_done_in_place(work, export, output):
    original = shutil.copytree(export, work.folder / "original")
    for _ in range(2):
        succeed(work, "in", output)
        assert contents(work.folder / output).keys() == contents(original).keys()
    assert_rewritten(original / "encoder.onnx", work.folder / output / "encoder.onnx")
    assert list(work.folder.rglob(".regraft-*")) == []


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("out", "'text/notes.txt' would be lost"),
        ("out/text/notes.txt", "this is a file"),
        ("in/empty/a/b", "No such file or directory"),
        (".", "cannot replace it"),
        ("-", "cannot go to standard output"),
    ],
)
def test_an_output_that_would_lose_a_file_is_refused(work, export, output, message):
    work.write("out/text/notes.txt", "mine")
    assert message in refuse(work, "in", "-o", output).stderr


def test_one_bad_model_leaves_the_old_output(work, export):
    succeed(work, "in", "out")
    work.write("in/text/z.onnx", "no model")
    assert refuse(work, "in", "out").stderr.startswith("in/text/z.onnx: error:")


def test_a_model_that_is_not_verified_is_named_and_no_folder_appears(work, export):
    flags = "in", "out", "--rules", work.write("wrong.yaml", WRONG), "--verify"
    run = work.run("rewrite", *flags, "--audit", "audits")
    assert (run.returncode, run.stdout.splitlines()[0]) == (1, "in/text/decoder.onnx:")
    assert sorted(os.listdir(work.folder)) == ["audits", "in", "out.wrong.onnxtxt", "wrong.yaml"]
    run = work.run("rewrite", *flags, "--write-anyway", "--json")
    verdicts = [
        each["verification"]["verdict"] for each in json.loads(run.stdout)["models"].values()
    ]
    assert (run.returncode, verdicts) == (1, ["agree", "differ"])
    assert contents(work.folder / "out").keys() == contents(export).keys()


def test_a_flag_goes_to_the_models_that_have_its_name(work, export):
    np.savez(work.folder / "sample.npz", x=WEIGHT[:2])
    flags = "--dim", "batch=2", "--rename", "h=hidden", "--verify", "--test-dim", "seq=5"
    succeed(work, "in", "out", *flags, "--input", "sample.npz")
    inputs = [
        onnx.helper.printable_value_info(onnx.load(work.folder / "out" / name).graph.input[0])
        for name in ("encoder.onnx", "text/decoder.onnx")
    ]
    assert inputs == ["%x[FLOAT, 2x32]", "%hidden[FLOAT, seqx32]"]
    message = "in: error: no model has the dimension 'bacth'; did you mean 'batch'?\n"
    assert refuse(work, "in", "new", "--dim", "bacth=2").stderr == message


def test_firings_are_expected_of_the_whole_folder(work, export):
    assert "fired 2 times" in refuse(work, "in", "out", "--expect=identity-noop=1", code=1).stderr
    succeed(work, "in", "out", "--expect=identity-noop=2")


@pytest.mark.parametrize("audits", ["audits", "out", "out/audits"])
def test_each_model_gets_an_audit_that_replays(work, export, audits):
    succeed(work, "in", "out", "--audit", audits, "--report", audits, "--external-data")
    audit = work.folder / audits / "text/decoder.onnx.audit.json"
    written = (work.folder / "out/text/decoder.onnx").read_bytes()
    assert json.loads(audit.read_text())["output"]["hash"] == hashlib.sha256(written).hexdigest()
    assert work.run("replay", audit, "in/text/decoder.onnx", "-o", "decoder.onnx").returncode == 0
    assert (work.folder / "decoder.onnx").read_bytes() == written
    assert (work.folder / audits / "encoder.onnx.report.html").exists()
    assert "name a folder" in refuse(work, "in", "new", "--audit", "audit.json").stderr
