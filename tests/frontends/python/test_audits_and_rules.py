"""`test`, `list`, `audit`, `replay` and `diff`, pickles, and targets that pip has installed."""

import dataclasses
import hashlib
import json
import os
import pickle
import subprocess
import sys

import onnx
import pytest
import regraft
from harness import ROOT, parse

T5 = ROOT / "examples/t5-encoder.onnx"
MODEL = "(float[2] x) => (float[2] y) { [neg] n = Neg(x)  y = Abs(n) }"
RULES = """
rules:
  - {id: neg, match: Neg(x), rewrite: 0 - x}
  - {id: wrong, match: Relu(x), rewrite: Abs(x)}
"""


def command(work, *arguments):
    return json.loads(work.run(*arguments, "--json").stdout)


@pytest.mark.parametrize("what", ["rules", "parameters", "passes", "targets", "builtins"])
def test_list_gives_what_the_command_prints(work, what):
    listed = map(dataclasses.asdict, regraft.list(what, target="dla"))
    present = [{key: value for key, value in each.items() if value is not None} for each in listed]
    assert present == command(work, "list", what, "--target", "dla")


def test_test_finds_a_counterexample():
    tests = regraft.test(RULES, fuzz=20, only="wrong")
    assert not tests and [rule.status for rule in tests.rules] == ["failed"]
    assert "Relu" in tests.rules[0].failures[0].graph
    assert regraft.test(RULES) and not regraft.test(RULES, strict=True)
    assert pickle.loads(pickle.dumps(tests)) == tests


def test_audit_and_diff_take_a_result_or_a_file(work):
    result = regraft.rewrite(parse(MODEL), rules=RULES, audit=work.folder / "a.json")
    excerpt = regraft.audit(result.audit, node="neg")
    assert excerpt == regraft.audit(work.folder / "a.json", node="neg")
    assert excerpt.firings == command(work, "audit", "a.json", "--node", "neg")["firings"]
    assert excerpt.run["never_fired"] == result.never_fired == ["wrong"]
    assert excerpt and not regraft.audit(result.audit, rule="other")
    assert regraft.diff(result.audit, work.folder / "a.json")
    assert [node.op for node in regraft.diff(parse(MODEL), result.model).removed] == ["Neg"]


def test_a_proto_has_the_hash_of_its_file_and_is_replayed(work):
    result = regraft.rewrite(onnx.load(T5), rules=RULES)
    audit = json.loads(result.audit.to_json())
    assert audit["input"]["hash"] == hashlib.sha256(T5.read_bytes()).hexdigest()
    assert regraft.replay(result.audit, T5, work.folder / "again.onnx")
    assert (work.folder / "again.onnx").read_bytes() == result.to_bytes()
    assert "not the input" in regraft.replay(result.audit, parse(MODEL)).differences[0]


def test_an_unmet_expectation_raises(work):
    with pytest.raises(regraft.ExpectationError, match="but fired 1 time"):
        regraft.rewrite(parse(MODEL), work.folder / "out.onnx", rules=RULES, expect={"neg": 2})
    assert list(work.folder.iterdir()) == []


def test_a_result_comes_out_of_a_pickle_whole(work):
    rules = work.folder / work.write("rules.yaml", RULES)
    result = regraft.rewrite(parse(MODEL), rules=rules, verify=True)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert (copy.model, str(copy)) == (result.model, str(result))
    assert (copy.verification, copy.audit.firings) == (result.verification, result.audit.firings)
    assert pickle.loads(pickle.dumps(result.audit)).to_json() == result.audit.to_json()
    for name, each in [("a", result), ("b", copy)]:
        each.save(work.folder / f"{name}.onnx")
        each.audit.save(work.folder / f"{name}.json")
        each.audit.save_report(work.folder / f"{name}.html")
    for suffix in ("onnx", "json", "html"):
        assert len({path.read_bytes() for path in work.folder.glob(f"?.{suffix}")}) == 1
    for write, path in [(copy.save, rules), (copy.audit.save, work.folder / "a.onnx")]:
        with pytest.raises(regraft.OutputError, match="would replace"):
            write(path)


def test_an_installed_target_is_found_and_none_of_its_code_runs(work, monkeypatch):
    entries = "[regraft.targets]\nnpu = vendor.targets\nbroken = nowhere\n"
    work.write("site/vendor-1.dist-info/METADATA", "Name: vendor\nVersion: 1\n")
    work.write("site/vendor-1.dist-info/entry_points.txt", entries)
    for package in ("vendor", "vendor/targets"):
        work.write(f"site/{package}/__init__.py", "raise SystemExit('it has run')")
    work.write("site/vendor/targets/npu.yaml", "{release: '3', stages: {name: s, rules: r.yaml}}")
    work.write("site/vendor/targets/r.yaml", RULES)
    monkeypatch.syspath_prepend(work.folder / "site")
    assert regraft.list("targets")[-1] == regraft.Description("npu", "", "3")
    mine = work.folder / work.write("mine.yaml", "extends: npu")
    assert regraft.rewrite(parse(MODEL), target=mine).ops["Neg"].after == 0

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        line = [sys.executable, "-m", "regraft", *arguments]
        return subprocess.check_output(line, cwd=work.folder, env=environment, text=True)

    assert "npu 3" in run("list", "targets")
    run("rewrite", work.save(MODEL), "-o", "out.onnx", "--target=npu", "--audit", "a.json")
    assert "site" not in (work.folder / "a.json").read_text()
    assert "is the same" in run("replay", "a.json", "in.onnx", "-o", "again.onnx")
