"""Target files, and where a user's own rules go among a target's."""

import json
import re

import pytest

MODEL = """
    (float[2] x) => (float[2] y) {
      a = Neg(x)  b = Neg(a)  c = Abs(b)  d = Abs(c)  e = Relu(d)  y = Relu(e)
    }
"""
NEGATION = "(float[2] x) => (float[2] y) { y = Neg(x) }"
IDENTITY = "(float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }"


def rule(name, match, rewrite, **more):
    return {"id": name, "match": match, "rewrite": rewrite, **more}


def write_rules(work, path, *rules):
    return work.write(path, json.dumps({"rules": rules}))


NEG = rule("neg", "Neg(Neg(x))", "x")
ABS = rule("abs", "Abs(Abs(x))", "Abs(x)")
RELU = rule("relu", "Relu(Relu(x))", "Relu(x)")
NEG_TO_MUL = rule("neg-to-mul", "Neg(x)", "Mul(x, -1)")
NEG_TO_SUB = rule("neg-to-sub", "Neg(x)", "Sub(0, x)")
MUL_TO_NEG = rule("mul-to-neg", "Mul(x, -1)", "Neg(x)")


@pytest.fixture(autouse=True)
def library(work):
    """A rule file for each op of MODEL, and a target that runs that file alone."""
    for each in (NEG, ABS, RELU):
        name = each["id"]
        write_rules(work, f"rules/{name}.yaml", each)
        work.write(f"{name}.yaml", f"stages: [{{name: {name}s, rules: [rules/{name}.yaml]}}]")


def run_target(work, text, *flags, model=MODEL, path="target.yaml"):
    result = work.rewrite(model, "--target", work.write(path, text), *flags)
    result.assert_faithful()
    return result


def staged(result):
    return [f"{firing['stage']}:{firing['rule']}" for firing in result.audit["firings"]]


def errors(work, text, *flags):
    target = work.write("target.yaml", text)
    run = work.run("rewrite", work.save(MODEL), "-o", "out.onnx", "--target", target, *flags)
    assert (run.returncode, run.stdout) == (2, "")
    assert not (work.folder / "out.onnx").exists()
    return [line for line in run.stderr.splitlines() if not re.match(r" *\d* \|", line)]


def test_stages_run_in_order(work):
    text = """
        version: 1
        target: acme-npu
        why: It shows the order.
        stages:
          - name: late-ops
            rules: [rules/relu.yaml]
          - name: early-ops
            rules: [rules/abs.yaml, rules/neg.yaml]
    """
    result = run_target(work, text)
    assert staged(result) == ["late-ops:relu", "early-ops:neg", "early-ops:abs"]
    assert (result.audit["target"], result.ops) == ("acme-npu", ["Abs", "Relu"])


def test_a_target_without_a_name_takes_that_of_its_file(work):
    assert run_target(work, "extends: default", path="npu/v2.yaml").audit["target"] == "v2"


def test_a_stage_runs_until_nothing_in_it_fires(work):
    write_rules(work, "both.yaml", rule("sub", "Sub(0, x)", "Neg(x)"), NEG)
    model = """
        (float[2] x) => (float[2] y) <float zero = {0}> {
          a = Sub(zero, x)  dead = Abs(a)  b = Neg(a)  y = Relu(b)
        }
    """
    text = "stages: [{name: all, rules: [both.yaml], passes: [prune]}]"
    result = run_target(work, text, model=model)
    assert (result.fired, result.ops) == (["sub", "prune", "neg"], ["Relu"])


def test_rules_that_undo_each_other_may_stand_in_separate_stages(work):
    write_rules(work, "lower.yaml", NEG_TO_MUL)
    write_rules(work, "raise.yaml", MUL_TO_NEG)
    text = "stages: [{name: down, rules: [lower.yaml]}, {name: up, rules: [raise.yaml]}]"
    result = run_target(work, text, model=NEGATION)
    assert (staged(result), result.ops) == (["down:neg-to-mul", "up:mul-to-neg"], ["Neg"])


def test_extended_stages_run_first_and_included_ones_in_their_place(work):
    text = """
        stages:
          - include: relu.yaml
          - {name: own, rules: [rules/neg.yaml]}
        extends: abs.yaml
    """
    assert staged(run_target(work, text)) == ["abss:abs", "relus:relu", "own:neg"]


@pytest.mark.parametrize("text", ["extends: default", "stages: [{include: default}]"])
def test_a_built_in_target_can_be_extended_or_included(work, text):
    result = run_target(work, text, model=IDENTITY)
    assert result.ops == ["Neg"]
    assert result.audit["firings"] == work.rewrite(IDENTITY).audit["firings"]


def test_one_target_may_be_included_twice(work):
    write_rules(work, "sub.yaml", rule("sub", "Sub(0, x)", "Neg(x)"))
    model = """
        (float[2] x) => (float[2] y) <float zero = {0}> {
          a = Neg(x)  b = Neg(a)  c = Sub(zero, b)  d = Neg(c)  y = Relu(d)
        }
    """
    text = "stages: [{include: neg.yaml}, {name: own, rules: [sub.yaml]}, {include: neg.yaml}]"
    assert staged(run_target(work, text, model=model)) == ["negs:neg", "own:sub", "negs:neg"]


def test_paths_are_relative_to_the_file_that_names_them(work):
    write_rules(work, "v[1]/rules/own.yaml", ABS)
    text = "{extends: ../neg.yaml, stages: [{name: own, rules: [rules/*.yaml]}]}"
    assert staged(run_target(work, text, path="v[1]/target.yaml")) == ["negs:neg", "own:abs"]


@pytest.mark.parametrize(
    ("reference", "fired"),
    [
        ("rules/*.yaml", ["neg", "abs", "relu"]),
        ("rules", ["neg", "abs", "relu"]),
        ("r*/???.yaml", ["neg", "abs"]),
        ("rules/[nr]*", ["neg", "relu"]),
    ],
)
def test_a_glob_or_a_folder_names_several_rule_files(work, reference, fired):
    assert run_target(work, f"stages: [{{name: all, rules: ['{reference}']}}]").fired == fired


def test_a_target_may_lie_among_its_rules(work):
    result = run_target(work, "stages: [{name: all, rules: ['*.yaml']}]", path="rules/target.yaml")
    assert result.fired == ["neg", "abs", "relu"]


def test_a_glob_passes_over_the_other_targets_of_its_folder(work):
    work.write("rules/small.yaml", "stages: [{name: some, rules: [neg.yaml]}]")
    result = run_target(work, "stages: [{name: all, rules: ['*.yaml']}]", path="rules/big.yaml")
    assert result.fired == ["neg", "abs", "relu"]


@pytest.mark.parametrize("path", ["common/noop.yaml", "common/no*.yaml", "common", "common/"])
def test_builtin_names_our_own_rule_files(work, path):
    text = f"stages: [{{name: ours, rules: ['builtin:{path}']}}]"
    assert staged(run_target(work, text, model=IDENTITY)) == ["ours:identity-noop"]


def test_a_target_disables_inherited_and_included_rules_and_a_flag_overrides_it(work):
    text = """
        extends: neg.yaml
        disable: [n.g, abs]
        stages: [{include: abs.yaml}, {include: relu.yaml}]
    """
    assert run_target(work, text).fired == ["relu"]
    assert run_target(work, text, "--enable", "abs").fired == ["abs", "relu"]


def test_a_target_enables_what_waits_or_what_its_base_disabled(work):
    write_rules(work, "rules/abs.yaml", {**ABS, "enabled": False})
    work.write("base.yaml", "{disable: [neg], stages: [{name: all, rules: [rules]}]}")
    text = "{extends: base.yaml, enable: [neg, abs]}"
    assert run_target(work, "extends: base.yaml").fired == ["relu"]
    assert run_target(work, text).fired == ["neg", "abs", "relu"]
    assert run_target(work, text, "--disable", "abs").fired == ["neg", "relu"]


def test_what_an_included_target_disables_stays_on_in_other_stages(work):
    work.write("part.yaml", "{disable: [neg], stages: [{name: part, rules: [rules]}]}")
    result = run_target(work, "stages: [{include: part.yaml}, {include: neg.yaml}]")
    assert staged(result) == ["part:abs", "part:relu", "negs:neg"]


def test_a_pattern_that_matches_no_id_gets_a_warning_with_its_place(work):
    result = run_target(work, "extends: neg.yaml\ndisable: [ngs.*]")
    assert result.fired == ["neg"]
    assert result.stderr.startswith("target.yaml:2:11: warning: 'ngs.*' matches")


@pytest.mark.parametrize(
    ("text", "flags", "fired"),
    [
        ("extends: all.yaml", [], ["neg", "abs"]),
        ("{extends: all.yaml, fidelity: exact}", [], ["neg"]),
        ("extends: loose.yaml", [], ["neg", "abs", "relu"]),
        ("{extends: loose.yaml, fidelity: finite}", [], ["neg", "abs"]),
        ("stages: [{include: loose.yaml}]", [], ["neg", "abs"]),
        ("extends: loose.yaml", ["--fidelity", "exact"], ["neg"]),
        ("{extends: all.yaml, fidelity: exact}", ["--fidelity", "lossy"], ["neg", "abs", "relu"]),
    ],
)
def test_fidelity_comes_from_the_flag_then_the_target_then_its_base(work, text, flags, fired):
    write_rules(work, "rules/abs.yaml", {**ABS, "fidelity": "rounding"})
    write_rules(work, "rules/relu.yaml", {**RELU, "fidelity": "lossy"})
    work.write("all.yaml", "stages: [{name: all, rules: [rules]}]")
    work.write("loose.yaml", "{extends: all.yaml, fidelity: lossy}")
    assert run_target(work, text, *flags).fired == fired


def test_user_rules_see_the_model_first_and_have_the_last_word(work):
    write_rules(work, "lower.yaml", NEG_TO_MUL)
    rules = write_rules(work, "mine.yaml", MUL_TO_NEG)
    model = "(float[2] x) => (float[2] y) <float k = {-1}> { y = Mul(x, k) }"
    text = "stages: [{name: down, rules: [lower.yaml]}]"
    result = run_target(work, text, "--rules", rules, model=model)
    assert staged(result) == ["user-first:mul-to-neg", "down:neg-to-mul", "user-last:mul-to-neg"]
    assert result.ops == ["Neg"]


def test_a_target_does_not_disable_user_rules(work):
    text = "{extends: neg.yaml, disable: ['.*']}"
    assert run_target(work, text, "--rules", "rules/abs.yaml").fired == ["abs"]


def test_a_user_rule_with_a_built_in_id_takes_the_place_of_that_rule(work):
    mine = rule("identity-noop", "Identity(x)", "x", where="x.dtype == float64")
    model = """
        (float[2] x) => (double[2] y) {
          i = Identity(x)  c = Cast<to=11>(i)  j = Identity(c)  y = Neg(j)
        }
    """
    text = "stages: [{name: ours, rules: ['builtin:common/noop.yaml']}]"
    result = run_target(work, text, "--rules", write_rules(work, "mine.yaml", mine), model=model)
    assert (staged(result), result.ops) == (["ours:identity-noop"], ["Identity", "Cast", "Neg"])
    assert result.audit["firings"][0]["source"] == "mine.yaml:1"


def test_a_user_rule_with_a_built_in_id_runs_where_the_target_lacks_that_rule(work):
    rules = write_rules(work, "mine.yaml", {**NEG, "id": "identity-noop"})
    assert run_target(work, "extends: none", "--rules", rules).fired == ["identity-noop"]


def test_a_rule_of_a_target_takes_the_place_of_the_built_in_rule_that_it_inherits(work):
    write_rules(work, "mine.yaml", {**NEG, "id": "identity-noop"})
    work.write("base.yaml", "stages: [{name: ours, rules: ['builtin:common/noop.yaml']}]")
    text = "{extends: base.yaml, stages: [{name: own, rules: [mine.yaml]}]}"
    assert run_target(work, text, model=IDENTITY).ops == ["Identity", "Neg"]


def test_an_id_that_two_files_of_the_user_share_is_an_error_that_names_both(work):
    (error,) = errors(work, "extends: neg.yaml", "--rules", write_rules(work, "mine.yaml", NEG))
    assert error.startswith("mine.yaml:1:") and "rules/neg.yaml:1" in error


def test_a_rule_may_not_take_the_id_of_a_pass(work):
    rules = write_rules(work, "mine.yaml", {**NEG, "id": "prune"})
    (error,) = errors(work, "extends: none", "--rules", rules)
    assert "'prune' is that of a pass" in error


@pytest.mark.parametrize(
    ("first", "second", "winner"), [(0, 0, "Mul"), (0, 1, "Sub"), (-1, 0, "Sub"), (10, 9, "Mul")]
)
def test_the_higher_priority_wins_and_then_the_earlier_rule(work, first, second, winner):
    write_rules(work, "z.yaml", {**NEG_TO_MUL, "priority": first})
    write_rules(work, "a.yaml", {**NEG_TO_SUB, "priority": second})
    text = "stages: [{name: all, rules: [z.yaml, a.yaml]}]"
    assert run_target(work, text, model=NEGATION).ops == [winner]


def test_the_files_of_a_glob_count_in_the_order_of_their_names(work):
    write_rules(work, "lower/b.yaml", NEG_TO_MUL)
    write_rules(work, "lower/a.yaml", NEG_TO_SUB)
    text = "stages: [{name: all, rules: [lower/*.yaml]}]"
    assert run_target(work, text, model=NEGATION).ops == ["Sub"]


def test_a_refused_rule_leaves_the_node_to_the_next(work):
    write_rules(work, "both.yaml", rule("bad", "Neg(x)", "Shape(x)", priority=9), NEG_TO_MUL)
    result = run_target(work, "stages: [{name: all, rules: [both.yaml]}]", model=NEGATION)
    assert (result.ops, result.audit["summary"]["bad"]) == (["Mul"], {"fired": 0, "refused": 1})


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("extends: target.yaml", "target.yaml:1:10"),
        ("stages: [{include: ./target.yaml}]", "target.yaml:1:20"),
        ("extends: other.yaml", "other.yaml:1:20"),
    ],
)
def test_targets_that_form_a_cycle_are_an_error(work, text, place):
    work.write("other.yaml", "stages: [{include: target.yaml}]")
    (error,) = errors(work, text)
    assert error.startswith(f"{place}: error: ") and "extends or includes itself" in error


def test_includes_that_double_at_every_level_are_one_error(work):
    for level in range(30):
        inner = f"{{include: level{level + 1}.yaml}}"
        work.write(f"level{level}.yaml", f"stages: [{inner}, {inner}]")
    work.write("level30.yaml", "stages: []")
    (error,) = errors(work, "extends: level0.yaml")
    assert "more than 1000 targets" in error


@pytest.mark.parametrize(
    ("text", "culprit", "problem"),
    [
        ("extend: default", "extend", "did you mean 'extends'?"),
        ("extends: defualt", "defualt", "did you mean 'default'?"),
        ("extends: ne.yaml", "ne.yaml", "did you mean 'neg.yaml'?"),
        ("{why: a, why: b}", "why: b", "given twice"),
        ("{version: 2, stages: []}", "2", "version 1"),
        ("target: my npu", "my npu", "only letters"),
        ("fidelity: exakt", "exakt", "did you mean 'exact'?"),
        ("disable: [neg, a**]", "a**", "not a regular expression"),
        ("stages: [lower]", "lower", "expected a stage"),
        ("stages: [{rules: [rules]}]", "{rules", "needs 'name'"),
        ("stages: [{name: s, passes: [convert-opset]}]", "convert", "convert-opset needs 'opset'"),
        ("stages: [{name: s, passes: [{set-ir-version: {}}]}]", "{}", "needs 'ir_version'"),
        ("stages: [{name: a, rule: [rules]}]", "rule:", "did you mean 'rules'?"),
        ("stages: [{name: a, rules: [rules/ne.yaml]}]", "rules/ne", "'rules/neg.yaml'?"),
        ("stages: [{name: a, rules: [gone/*.yaml]}]", "gone", "no rule file"),
        ("stages: [{name: a, rules: [common/cast.yaml]}]", "common", "builtin:common/cast.yaml"),
        ("stages: [{name: a, rules: [builtin:common/cst.yaml]}]", "builtin", "cast.yaml'?"),
        ("stages: [{name: a, passes: [prnue]}]", "prnue", "did you mean 'prune'?"),
        ("stages: [{name: a, passes: [prune: {deep: 1}]}]", "{deep", "takes no options"),
        ("stages: [{include: none, name: a}]", "{include", "'include' stands alone"),
        ("stages: [{include: gone}]", "gone", "neither a built-in target nor a file"),
    ],
)
def test_a_mistake_is_reported_at_its_place(work, text, culprit, problem):
    (error,) = errors(work, text)
    assert error.startswith(f"target.yaml:1:{text.index(culprit) + 1}: error: ")
    assert problem in error


def test_the_mistakes_of_all_files_are_reported_in_one_run(work):
    write_rules(work, "rules/neg.yaml", rule("neg", "Negg(x)", "x"))
    text = """
        extends: neg.yaml
        fidelity: high
        stages:
          - name: tidy
            passes: [tidy]
    """
    places = {":".join(error.split(":")[:2]) for error in errors(work, text)}
    assert places == {"target.yaml:2", "target.yaml:5", "rules/neg.yaml:1"}


def test_a_mistake_in_a_target_that_is_included_twice_is_reported_once(work):
    work.write("part.yaml", "stages: [{name: a, passes: [prnue]}]")
    (error,) = errors(work, "stages: [{include: part.yaml}, {include: part.yaml}]")
    assert error.startswith("part.yaml:1:")


def test_a_target_file_given_as_rules_says_which_flag_it_needs(work):
    (error,) = errors(work, "extends: none", "--rules", work.write("npu.yaml", "extends: default"))
    assert "pass it with --target" in error


def test_except_leaves_rules_out_of_one_stage(work):
    target = "stages: [{name: a, rules: rules, except: neg|abs}, {name: b, rules: rules/abs.yaml}]"
    result = run_target(work, target, "--enable", "neg")
    assert (staged(result), result.stderr) == (["a:relu", "b:abs"], "")
