"""What users have stored and written against format version 1 keeps working.

No file of `v1/` may ever change, except that a release adds its new names to `names.yaml`.
"""

import json
import re

import onnx
import pytest
import yaml
from harness import ROOT
from jsonschema import validate

V1 = ROOT / "tests/formats/v1"
AUDIT = json.loads((V1 / "audit.json").read_text())
NAMES = yaml.safe_load((V1 / "names.yaml").read_text())


def answer(work, *arguments):
    run = work.run(*arguments, "--json")
    assert run.stderr == ""
    return json.loads(run.stdout)


def ids(work, *arguments):
    return {each["id"] for each in answer(work, "list", *arguments)}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("rules.yaml", "rules"),
        ("target.yaml", "target"),
        ("passes.yaml", "target"),
        ("audit.json", "audit"),
    ],
)
def test_the_schemas_take_the_files(name, kind):
    schema = json.loads((ROOT / f"schemas/{kind}.json").read_text())
    validate(yaml.safe_load((V1 / name).read_text()), schema)


def test_the_rules_pass_their_examples(work):
    tests = answer(work, "test", V1 / "rules.yaml")
    assert [(test["status"], test["examples"]) for test in tests[:4]] == [
        ("passed", count) for count in (2, 1, 1, 1)
    ]


def test_the_target_does_what_the_audit_recorded(work):
    flags = ["--target", V1 / "target.yaml"]
    summary = answer(work, "rewrite", V1 / "model.onnxtxt", "-o", "out.onnx", *flags)
    assert summary["summary"] == AUDIT["summary"]
    onnx.checker.check_model(work.folder / "out.onnx", full_check=True)
    causes = answer(work, "check", "out.onnx", *flags)["causes"]
    assert sorted(cause["nodes"][0]["op"] for cause in causes) == ["Split", "com.acme.Silu"]


def test_the_passes_take_their_options(work):
    assert ids(work, "rules", "--target", V1 / "passes.yaml") == set()


def test_the_audit_opens_whole(work):
    read = answer(work, "audit", V1 / "audit.json", "--rule", ".*")
    assert (read["firings"], read["refusals"]) == (AUDIT["firings"], AUDIT["refusals"])
    history = answer(work, "audit", V1 / "audit.json", "--node", "halve")["histories"][0]
    assert [heir["op"] for heir in history["heirs"]] == ["MatMul"]


@pytest.mark.parametrize("command", NAMES["flags"])
def test_the_flags_stay(work, command):
    flags = set(re.findall(r"--?[\w-]+", work.run(command, "--help").stdout))
    assert set(NAMES["flags"][command].split()) <= flags


@pytest.mark.parametrize("target", NAMES["parameters"])
def test_the_targets_stay_with_their_parameters(work, target):
    assert set(NAMES["parameters"][target].split()) <= ids(work, "parameters", "--target", target)


@pytest.mark.parametrize("file", NAMES["rules"])
def test_the_rule_files_stay_with_their_ids(work, file):
    target = work.write("t.yaml", f"stages: [{{name: s, rules: 'builtin:{file}'}}]")
    assert set(NAMES["rules"][file].split()) <= ids(work, "rules", "--target", target)


def test_the_builtins_and_the_shared_definitions_stay(work):
    builtins = json.loads(work.run("list", "builtins", "--json").stdout)
    assert set(NAMES["builtins"]) <= {each["signature"] for each in builtins}
    shared = yaml.safe_load((ROOT / "rules/definitions.yaml").read_text())
    assert set(NAMES["definitions"]) <= {*shared["ops"], *shared["patterns"], *shared["functions"]}


def test_ids_with_a_dot_are_left_to_users(work):
    target = work.write("t.yaml", "stages: [{name: s, rules: 'builtin:*/*.yaml'}]")
    ours = ids(work, "rules", "--target", target) | ids(work, "passes")
    assert len(ours) > 250
    assert [name for name in ours if "." in name] == []
