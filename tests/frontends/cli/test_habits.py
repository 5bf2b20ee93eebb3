"""What every command does alike."""

import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from harness import PROGRAM, ROOT

T5 = ROOT / "examples/t5-encoder.onnx"
COMMANDS = {
    "rewrite": [T5, "-o", "out.onnx", "--disable", "matches-nothing"],
    "check": [T5, "--target", "dla"],
    "adapt": [ROOT / "examples/acme/model.onnxtxt", "--dry-run", "--runner", "true"],
    "verify": [T5, T5],
    "test": ["--only", "cast-noop"],
    "audit": [ROOT / "tests/formats/v1/audit.json"],
    "replay": ["audit.json", T5, "--dry-run"],
    "diff": [T5, T5],
    "search": [T5, "Pow(x, 3)"],
    "explain": [T5, "add-zero"],
    "info": [T5],
    "list": ["targets"],
}


def test_those_are_all_the_commands(work):
    listing = work.run("--help").stdout.lower().split("subcommands:")[1]
    assert set(re.findall(r"^  (\w+)  ", listing, re.MULTILINE)) == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_an_example_and_can_be_quiet_or_speak_json(work, command):
    assert f"Example: regraft {command} " in work.run(command, "--help").stdout
    if command == "replay":
        work.run("rewrite", T5, "--target", "none", "--dry-run", "--audit", "audit.json")
    plain, quiet, as_json = (
        work.run(command, *COMMANDS[command], *flags)
        for flags in ([], ["-q"], ["--json", "--quiet"])
    )
    assert plain.stdout
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (plain.returncode, "", "")
    assert (as_json.returncode, as_json.stderr) == (plain.returncode, "")
    assert json.loads(as_json.stdout)


def test_quiet_still_says_why_no_model_is_written(work):
    assert "cannot open it" in work.run("rewrite", "missing.onnx", "--dry-run", "--quiet").stderr
    rules = work.write("wrong.yaml", "rules: [{id: wrong, match: Relu(x), rewrite: Abs(x)}]")
    run = work.run("rewrite", T5, "-o", "out.onnx", "--rules", rules, "--verify", "--quiet")
    assert (run.returncode, run.stdout) == (1, "")
    assert "of 'wrong'" in run.stderr


def test_the_version_names_the_libraries(work):
    number = r"\d+\.\d+\.\d+"
    form = rf"regraft {number} \(ONNX {number}, ONNX Runtime {number}\)\n"
    assert re.fullmatch(form, work.run("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (["rewirte"], "rewrite"),
        (["info", T5, "--tensor", "x"], "--tensors"),
        (["list", "rule"], "rules"),
        (["check", T5, "--target", "corml"], "coreml"),
        (["explain", T5, "cast-nop"], "cast-noop"),
        (["rewrite", T5, "--dry-run", "--shape", "input_id=1,4"], "input_ids"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(work, arguments, meant):
    run = work.run(*arguments)
    assert run.returncode == 2
    assert f"did you mean '{meant}'?" in run.stderr


@pytest.mark.parametrize(
    ("variables", "label"),
    [
        ({}, b"\x1b[1;31merror:\x1b[0m"),
        ({"NO_COLOR": ""}, b"\x1b[1;31merror:\x1b[0m"),
        ({"NO_COLOR": "1"}, b"error:"),
        ({"TERM": "dumb"}, b"error:"),
    ],
)
def test_colour_is_for_terminals_that_want_it(work, variables, label):
    assert "\x1b" not in work.run("info", "missing.onnx").stderr
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment = inherited | {"TERM": "xterm"} | variables
    subprocess.run(
        [PROGRAM, "info", "missing.onnx"], stderr=theirs, env=environment, cwd=work.folder
    )
    assert os.read(ours, 1000).startswith(b"missing.onnx: " + label + b" cannot open it")
    os.close(ours)
    os.close(theirs)


def test_a_constant_can_come_from_a_file(work):
    np.save(work.folder / "w.npy", np.array([1, 2.5]))
    model = "(float[2] x, float[2] w) => (float[2] y) { y = Mul(x, w) }"
    from_file = work.rewrite(model, "--const", "w=w.npy").model
    assert from_file == work.rewrite(model, "--const", "w=[1,2.5]").model
    assert [value.name for value in from_file.graph.input] == ["x"]
