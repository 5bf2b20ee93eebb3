"""`--report` as a file: when it is written, and what it may not replace."""

import json
import re

import pytest

MODEL = "(float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Abs(b) }"
RULES = "rules: [{id: mine, match: Neg(Neg(x)), rewrite: x}]"


def rewrite(work, *flags):
    return work.run("rewrite", work.save(MODEL), "--rules", work.write("r.yaml", RULES), *flags)


def files(work):
    return {path.name: path.read_bytes() for path in work.folder.iterdir()}


def embedded(page, name):
    return json.loads(re.search(f'<script id="{name}".*?>(.*?)</script>', page.decode(), re.S)[1])


def test_it_holds_the_audit_and_changes_neither_that_nor_the_model(work):
    rewrite(work, "-o", "plain.onnx", "--audit", "plain.json")
    rewrite(work, "-o", "out.onnx", "--audit", "audit.json", "--report", "report.html")
    found = files(work)
    assert (found["out.onnx"], found["audit.json"]) == (found["plain.onnx"], found["plain.json"])
    assert embedded(found["report.html"], "audit") == json.loads(found["audit.json"])


def test_a_dry_run_writes_it_and_nothing_else(work):
    assert rewrite(work, "--dry-run", "--report", "report.html").returncode == 0
    assert files(work).keys() == {"in.onnx", "r.yaml", "report.html"}


def test_each_stage_takes_at_least_the_time_of_its_rules_and_passes(work):
    rewrite(work, "--dry-run", "--report", "report.html")
    stages = embedded(files(work)["report.html"], "run")["stages"]
    assert stages[0]["name"] == "user-first" and stages[0]["rules"]["mine"] > 0
    assert any("prune" in stage["rules"] for stage in stages)
    assert all(sum(stage["rules"].values()) <= stage["ms"] for stage in stages)


@pytest.mark.parametrize("mode", [["-o", "out.onnx"], ["--dry-run"]])
@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("./in.onnx", "the report would replace a file that the run reads"),
        ("r.yaml", "the report would replace a file that the run reads"),
        ("./audit.json", "the report would replace the audit"),
        ("missing/report.html", "missing/report.html"),
        ("", "--report takes FILE"),
    ],
)
def test_where_it_cannot_be_written_nothing_is(work, mode, path, words):
    rewrite(work, "--dry-run")
    work.write("audit.json", "an earlier audit")
    before = files(work)
    run = rewrite(work, *mode, "--audit", "audit.json", "--report", path)
    assert run.returncode == 2 and words in run.stderr
    assert files(work) == before


def test_it_may_not_replace_the_output(work):
    run = rewrite(work, "-o", "out.onnx", "--report", "out.onnx")
    assert run.returncode == 2 and "the report would replace the rewritten model" in run.stderr


def test_it_is_not_written_if_the_model_cannot_be(work):
    assert rewrite(work, "-o", "missing/out.onnx", "--report", "report.html").returncode == 2
    assert files(work).keys() == {"in.onnx", "r.yaml"}
