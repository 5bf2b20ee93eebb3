"""The flags of `rewrite` and `list`, and what the two print."""

import json
import re
import subprocess

import onnx
import pytest
from harness import PROGRAM, parse

RULES = """
    rules:
      - id: neg-neg
        why: Two negations
          cancel.
        match: Neg(Neg(x))
        rewrite: x
      - {id: abs-abs, match: Abs(Abs(x)), rewrite: Abs(x)}
      - {id: relu-relu, match: Relu(Relu(x)), rewrite: Relu(x), enabled: false}
"""
MODEL = """
    (float[2] x) => (float[2] y) {
      a = Neg(x)  b = Neg(a)  c = Abs(b)  d = Abs(c)  e = Relu(d)  y = Relu(e)
    }
"""
LEVELS = ["exact", "rounding", "finite", "lossy"]
LEVELLED_RULES = """
    rules:
      - {id: exact, match: Neg(Neg(x)), rewrite: x}
      - {id: rounding, match: Reciprocal(Reciprocal(x)), rewrite: x, fidelity: rounding}
      - {id: finite, match: 'Add(x, Sub(z, z))', rewrite: x, fidelity: finite}
      - {id: lossy, match: Round(x), rewrite: x, fidelity: lossy}
"""
LEVELLED_MODEL = """
    (float[2] x) => (float[2] y) {
      a = Neg(x)  b = Neg(a)  c = Reciprocal(b)  d = Reciprocal(c)
      e = Sub(x, x)  f = Add(d, e)  g = Round(f)  y = Abs(g)
    }
"""


def rewrite(work, *flags, **options):
    rules = ["--target", "none", "--rules", work.write("rules.yaml", RULES)]
    run = work.run("rewrite", work.save(MODEL), *rules, *flags, **options)
    assert run.returncode == 0, run.stderr
    return run


def listed(work, *arguments):
    run = work.run("list", *arguments, "--json")
    assert (run.returncode, run.stderr) == (0, "")
    return {entry["id"]: entry for entry in json.loads(run.stdout)}


def size(work, name):
    return (work.folder / name).stat().st_size


def test_the_target_is_default_unless_another_is_named(work):
    model = "(float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }"
    result = work.rewrite(model)
    assert (result.audit["target"], result.ops) == ("default", ["Neg"])
    result.assert_faithful()
    assert work.rewrite(model, "--target", "default").model == result.model
    assert work.rewrite(model, "--target", "none").model == result.original


def test_an_edit_to_a_rule_file_takes_effect_on_the_next_run(work):
    assert work.apply(RULES, MODEL).ops == ["Abs", "Relu", "Relu"]
    result = work.apply(RULES.replace("enabled: false", "enabled: true"), MODEL)
    assert result.ops == ["Abs", "Relu"]
    result.assert_faithful()


def test_rules_may_be_given_several_times_and_as_a_folder(work):
    work.write("mine/neg.yaml", "rules: [{id: neg, match: Neg(Neg(x)), rewrite: x}]")
    work.write("mine/deep/abs.yml", "rules: [{id: abs, match: Abs(Abs(x)), rewrite: Abs(x)}]")
    work.write("mine/notes.txt", "Not rules.")
    work.write("mine/.#neg.yaml", "An editor's lock.")
    work.write("relu.yaml", "rules: [{id: relu, match: Relu(Relu(x)), rewrite: Relu(x)}]")
    flags = ["--rules", "mine", "--rules", "relu.yaml", "--rules", "./mine/neg.yaml"]
    result = work.rewrite(MODEL, "--target", "none", *flags)
    assert (result.fired, result.ops) == (["neg", "abs", "relu"], ["Abs", "Relu"])
    result.assert_faithful()


def test_hidden_folders_in_a_folder_of_rules_are_passed_over(work):
    work.write("mine/neg.yaml", "rules: [{id: neg, match: Neg(Neg(x)), rewrite: x}]")
    work.write("mine/.github/workflows/ci.yml", "on: push")
    assert work.rewrite(MODEL, "--target", "none", "--rules", "mine").fired == ["neg"]


def test_flags_may_come_before_the_model(work):
    rules = work.write("rules.yaml", RULES)
    flags = ["--output=out.onnx", "--target=none", "--disable", "abs-abs", "--rules", rules]
    run = work.run("rewrite", *flags, work.save(MODEL))
    assert run.returncode == 0 and "neg-neg" in run.stdout


@pytest.mark.parametrize(
    ("flags", "fired"),
    [
        ("--enable relu-relu", ["neg-neg", "abs-abs", "relu-relu"]),
        ("--disable neg-neg", ["abs-abs"]),
        ("--disable neg-.* --disable abs-.*", []),
        ("--disable neg-neg|abs-abs --enable relu.*", ["relu-relu"]),
        ("--enable .* --disable abs-abs", ["neg-neg", "relu-relu"]),
        ("--disable .* --enable abs-abs", ["abs-abs"]),
    ],
)
def test_enable_and_disable_choose_the_rules_and_the_later_flag_wins(work, flags, fired):
    result = work.apply(RULES, MODEL, *flags.split())
    assert (result.fired, result.stderr) == (fired, "")
    result.assert_faithful()


def test_a_pattern_that_matches_no_whole_id_does_nothing_and_gets_a_warning(work):
    result = work.apply(RULES, MODEL, "--disable", "neg-ne")
    assert result.fired == ["neg-neg", "abs-abs"]
    assert result.stderr.startswith("warning: 'neg-ne' matches the whole id of no rule or pass")
    assert result.stderr.endswith("did you mean 'neg-neg'?\n")


def test_a_pattern_may_start_and_end_with_a_bracket(work):
    assert work.apply(RULES, MODEL, "--disable", "[m-n]eg-ne[f-g]").fired == ["abs-abs"]


def test_a_pass_can_be_disabled(work):
    model = "(float[2] x) => (float[2] y) { dead = Abs(x)  y = Neg(x) }"
    assert work.apply_passes("prune", model).ops == ["Neg"]
    assert work.apply_passes("prune", model, "--disable", "prune").ops == ["Abs", "Neg"]


@pytest.mark.parametrize("level", LEVELS)
def test_fidelity_admits_the_rules_up_to_its_level(work, level):
    result = work.apply(LEVELLED_RULES, LEVELLED_MODEL, "--fidelity", level)
    assert result.fired == LEVELS[: LEVELS.index(level) + 1]
    result.assert_faithful(feeds={"x": [3, -7]}, tolerance=1e-6)


def test_enabling_a_rule_beyond_the_fidelity_gets_one_warning_that_names_the_flag(work):
    rules = work.write("rules.yaml", LEVELLED_RULES)
    result = work.rewrite(LEVELLED_MODEL, "--rules", rules, "--enable", "lossy")
    assert "lossy" not in result.fired
    assert result.stderr.count("add --fidelity lossy") == 1


@pytest.mark.parametrize("count", range(5))
def test_stop_after_leaves_a_faithful_model_with_the_first_firings(work, count):
    whole = work.apply(RULES, MODEL, "--enable", ".*")
    result = work.apply(RULES, MODEL, "--enable", ".*", "--stop-after", count)
    assert len(whole.fired) == 3
    assert result.audit["firings"] == whole.audit["firings"][:count]
    result.assert_faithful()


def test_stop_after_counts_the_firings_of_passes_in_decimal(work):
    dead = " ".join(f"dead{index} = Abs(x)" for index in range(12))
    model = f"(float[2] x) => (float[2] y) {{ {dead}  y = Neg(x) }}"
    assert work.apply_passes("prune", model, "--stop-after", "010").counts["Abs"] == 2


@pytest.mark.parametrize("output", [[], ["-o", "out.onnx"]], ids=["alone", "with an output"])
def test_a_dry_run_writes_the_audit_and_no_model(work, output):
    run = rewrite(work, "--dry-run", "--audit", "dry.json", *output)
    assert "dry run" in run.stdout and "neg-neg" in run.stdout
    assert {path.name for path in work.folder.iterdir()} == {"in.onnx", "rules.yaml", "dry.json"}
    assert json.loads((work.folder / "dry.json").read_text()) == work.apply(RULES, MODEL).audit


def test_a_dry_run_foretells_the_summary(work):
    dry = json.loads(rewrite(work, "-o", "out.onnx", "--json", "--dry-run").stdout)
    real = json.loads(rewrite(work, "-o", "out.onnx", "--json").stdout)
    assert dry == {**real, "output": None}


def test_a_dry_run_foretells_the_size_of_a_text_model(work):
    dry = json.loads(rewrite(work, "-o", "out.onnxtxt", "--json", "--dry-run").stdout)
    rewrite(work, "-o", "out.onnxtxt")
    assert dry["bytes"]["after"] == size(work, "out.onnxtxt")


def test_the_summary_has_sizes_changed_ops_and_firings(work):
    run = rewrite(work, "-o", "out.onnx")
    assert run.stderr == ""
    assert [" ".join(line.split()) for line in run.stdout.splitlines() if line] == [
        "in.onnx -> out.onnx, target none",
        "before after",
        f"bytes {size(work, 'in.onnx')} {size(work, 'out.onnx')}",
        "nodes 6 3",
        "Abs 2 1",
        "Neg 2 0",
        "rule or pass fired",
        "abs-abs 1",
        "neg-neg 1",
    ]


def test_the_summary_says_when_nothing_fired(work):
    assert rewrite(work, "--dry-run", "--disable", ".*").stdout.endswith("Nothing fired.\n")


def test_the_summary_counts_refusals_and_says_where_the_reasons_are(work):
    rules = work.write("bad.yaml", "rules: [{id: bad, match: Relu(x), rewrite: Shape(x)}]")
    run = rewrite(work, "--dry-run", "--rules", rules)
    assert re.search(r"^bad +0 +2$", run.stdout, re.MULTILINE)
    assert "--audit" in run.stdout


def test_json_is_all_that_goes_to_standard_output(work):
    run = rewrite(work, "-o", "out.onnx", "--json", "--disable", "unheard-of")
    assert "warning" in run.stderr
    assert json.loads(run.stdout) == {
        "model": "in.onnx",
        "output": "out.onnx",
        "data_file": None,
        "target": "none",
        "nodes": {"before": 6, "after": 3},
        "bytes": {"before": size(work, "in.onnx"), "after": size(work, "out.onnx")},
        "ops": {"Abs": {"before": 2, "after": 1}, "Neg": {"before": 2, "after": 0}},
        "summary": {"abs-abs": {"fired": 1, "refused": 0}, "neg-neg": {"fired": 1, "refused": 0}},
        "interface_changes": [],
        "notes": [],
        "never_fired": [],
    }


def test_a_result_that_cannot_be_printed_is_an_error():
    with open("/dev/full", "w") as full:
        command = [PROGRAM, "list", "targets", "--json"]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=120)
    assert run.returncode == 2 and "error: " in run.stderr


def test_an_empty_path_for_the_audit_is_a_usage_error(work):
    run = work.run("rewrite", work.save(MODEL), "-o", "out.onnx", "--audit", "")
    assert run.returncode == 2 and "--audit" in run.stderr


def test_a_model_that_is_rewritten_in_place_keeps_its_permissions(work):
    path = work.folder / work.save(MODEL)
    path.chmod(0o640)
    rewrite(work, "-o", "in.onnx")
    assert [node.op_type for node in onnx.load(path).graph.node] == ["Abs", "Relu", "Relu"]
    assert path.stat().st_mode & 0o777 == 0o640


def test_the_program_needs_no_environment_and_no_files_of_its_own(work):
    model = parse("(float[2] x) => (float[2] y) { c = Cast<to=1>(x)  y = Neg(c) }")
    run = work.run("rewrite", work.save(model, "my model.onnx"), "-o", "résultat.onnx", env={})
    assert (run.returncode, run.stderr) == (0, "")
    assert [node.op_type for node in onnx.load(work.folder / "résultat.onnx").graph.node] == ["Neg"]


def test_list_rules_shows_what_the_flags_would_run(work):
    flags = ["--target", "none", "--rules", work.write("rules.yaml", RULES), "--disable", "abs.*"]
    assert [line.split() for line in work.run("list", "rules", *flags).stdout.splitlines()] == [
        ["neg-neg", "on", "exact", "rules.yaml:2", "Two", "negations", "cancel."],
        ["abs-abs", "off", "exact", "rules.yaml:7"],
        ["relu-relu", "off", "exact", "rules.yaml:8"],
    ]
    assert listed(work, "rules", *flags)["neg-neg"] == {
        "id": "neg-neg",
        "why": "Two negations cancel.",
        "source": "rules.yaml:2",
        "fidelity": "exact",
        "enabled": True,
    }


@pytest.mark.parametrize(
    ("what", "known"),
    [("rules", {"cast-chain"}), ("passes", {"prune"}), ("targets", {"default", "none"})],
)
def test_all_that_is_built_in_is_listed_with_a_reason(work, what, known):
    entries = listed(work, what)
    assert entries.keys() >= known
    assert all(entry["why"] for entry in entries.values())
    assert [line.split()[0] for line in work.run("list", what).stdout.splitlines()] == [*entries]


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [("--help", "rewrite"), ("rewrite --help", "--stop-after"), ("--version", "regraft ")],
)
def test_help_and_the_version_go_to_standard_output(work, arguments, shown):
    run = work.run(*arguments.split())
    assert (run.returncode, run.stderr) == (0, "")
    assert shown in run.stdout


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("", "regraft --help"),
        ("rewirte in.onnx", "did you mean 'rewrite'?"),
        ("rewrite", "MODEL"),
        ("rewrite in.onnx", "-o FILE"),
        ("replay a.json in.onnx out.onnx", "unexpected 'out.onnx'; the output goes after -o"),
        ("rewrite in.onnx a.onnx -o b.onnx", "unexpected 'a.onnx'; -o gives the output already"),
        ("in.onnx out.onnx", "the commands are rewrite, adapt, check"),
        ("version", "did you mean '--version'?"),
        ("--json info in.onnx", "put it after the command"),
        ("rewrite in.onnx -o", "--output"),
        ("rewrite in.onnx -o out.onnx -o other.onnx", "--output"),
        ("rewrite in.onnx -o out.onnx --dryrun", "did you mean '--dry-run'?"),
        ("rewrite in.onnx -o out.onnx --target defualt", "did you mean 'default'?"),
        ("rewrite in.onnx -o out.onnx --target gone.yaml", "default, "),
        ("rewrite in.onnx -o out.onnx --target rules.yaml", "pass it with --rules"),
        ("rewrite in.onnx -o out.onnx --rules rule.yaml", "did you mean 'rules.yaml'?"),
        ("rewrite in.onnx -o out.onnx --rules empty", "no rule file at 'empty'"),
        ("rewrite in.onnx -o out.onnx --rules builtin:common/cats.yaml", "common/cast.yaml'?"),
        ("rewrite in.onnx -o out.onnx --disable *-chain", "write '.*'"),
        ("rewrite in.onnx -o out.onnx --enable (", "not a regular expression"),
        ("rewrite in.onnx -o out.onnx --fidelity close", "rounding"),
        ("rewrite in.onnx -o out.onnx --stop-after -1", "whole number"),
        ("rewrite in.onnx -o out.onnx --stop-after 1.5", "whole number"),
        ("rewrite in.onnx -o out.onnx list", "unexpected 'list'"),
        ("list", "WHAT"),
        ("list nodes", "passes"),
    ],
)
def test_a_usage_error_says_what_to_do_and_writes_nothing(work, arguments, problem):
    work.save(MODEL)
    work.write("rules.yaml", RULES)
    (work.folder / "empty").mkdir()
    run = work.run(*arguments.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.count("error: ") == 1 and problem in run.stderr
    assert not (work.folder / "out.onnx").exists()
