"""The output without `-o`, standard input and output, and the flags for external data."""

import json
import subprocess

import onnx
import pytest
from harness import PROGRAM, ROOT

T5 = ROOT / "examples/t5-encoder.onnx"
MODEL = "(float[2] x) => (float[2] y) { i = Identity(x)  y = Tanh(i) }"


def pipe(work, *arguments, given=b""):
    return subprocess.run([PROGRAM, *arguments], cwd=work.folder, input=given, capture_output=True)


def ops(serialized):
    return [node.op_type for node in onnx.load_from_string(serialized).graph.node]


@pytest.mark.parametrize("output", ["out.onnx", "in.onnx", "plain"])
def test_the_output_may_be_the_second_word(work, output):
    assert work.run("rewrite", work.save(MODEL), output).returncode == 0
    assert ops((work.folder / output).read_bytes()) == ["Tanh"]


def test_a_stray_word_replaces_nothing_but_a_model(work):
    rules = [work.write(name, "rules: []") for name in ("a.yaml", "b.yaml")]
    run = work.run("rewrite", work.save(MODEL), "--rules", *rules)
    assert run.returncode == 2 and "put -o before it" in run.stderr
    assert (work.folder / "b.yaml").read_text() == "rules: []"


def test_a_model_goes_through_a_pipe_and_the_summary_to_standard_error(work):
    given = (work.folder / work.save(MODEL)).read_bytes()
    run = pipe(work, "rewrite", "-", "-", "--json", "--verify", "--audit", "a.json", given=given)
    assert ops(run.stdout) == ["Tanh"]
    assert json.loads(run.stderr)["output"] == "-"
    assert pipe(work, "replay", "a.json", "-", "-o", "-", given=given).stdout == run.stdout
    assert json.loads(pipe(work, "info", "-", "--json", given=given).stdout)["nodes"] == 2
    assert not (work.folder / "-").exists()


def test_an_audit_and_rules_go_through_pipes(work):
    rules = b"rules: [{id: wrong, match: Tanh(x), rewrite: Sigmoid(x)}]"
    command = "rewrite", work.save(MODEL), "--rules", "-"
    audit = pipe(work, *command, "--dry-run", "--audit", "-", given=rules).stdout
    assert b"wrong" in pipe(work, "audit", "-", given=audit).stdout
    unverified = pipe(work, *command, "-o", "-", "--verify", given=rules)
    assert (unverified.returncode, unverified.stdout) == (1, b"")


@pytest.mark.parametrize(
    ("arguments", "given", "message"),
    [
        ("- out.onnx", b"", "standard input: error: there is nothing to read"),
        ("- out.onnx", b"\xff" * 9, "standard input: error:"),
        ("in.onnx - --audit -", b"", "only one of"),
        ("in.onnx - --external-data", b"", "needs a file"),
        ("in.onnx out.onnxtxt --external-data", b"", "has no external data"),
        ("in.onnx out.onnx --external-data --no-external-data", b"", "excludes"),
    ],
)
def test_what_cannot_be_done_is_refused(work, arguments, given, message):
    work.save(MODEL)
    run = pipe(work, "rewrite", *arguments.split(), given=given)
    assert (run.returncode, run.stdout) == (2, b"") and message in run.stderr.decode()


def test_weights_move_to_a_data_file_and_back(work):
    copy = "rewrite", "--target", "none"
    work.run(*copy, T5, "split.onnx", "--external-data")
    assert (work.folder / "split.onnx").stat().st_size < T5.stat().st_size / 2
    onnx.checker.check_model(work.folder / "split.onnx", full_check=True)
    work.run(*copy, "split.onnx", "whole.onnx", "--no-external-data")
    assert (work.folder / "whole.onnx").read_bytes() == T5.read_bytes()
    assert pipe(work, *copy, "split.onnx", "-").stdout == T5.read_bytes()
