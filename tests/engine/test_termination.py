"""A run that would never end is an error that names its rules; one that is only long is not."""

import re

import pytest


def rules(**rewrites):
    """A rule file from `id="pattern -> rewrite"`."""
    entries = [
        f"  - id: {name}\n    why: Test.\n    match: {match}\n    rewrite: {rewrite}\n"
        for name, text in rewrites.items()
        for match, rewrite in [text.split(" -> ")]
    ]
    return "version: 1\nrules:\n" + "".join(entries)


def chain(ops):
    names = ["x", *(f"v{i}" for i in range(1, len(ops))), "y"]
    nodes = "\n".join(f"{names[i + 1]} = {op}({names[i]})" for i, op in enumerate(ops))
    return f"(float[2] x) => (float[2] y) {{ {nodes} }}"


def run(work, rule_file, model, *flags):
    return work.run(
        *("rewrite", work.save(model), "-o", "out.onnx", "--target", "none"),
        *("--rules", work.write("rules.yaml", rule_file), *flags),
    )


def blamed(work, rule_file, model):
    """The ids in the message of a run that must stop, and write nothing."""
    stopped = run(work, rule_file, model, "--audit", "audit.json")
    assert stopped.returncode == 2, stopped.stderr
    assert "never end" in stopped.stderr
    assert sorted(path.name for path in work.folder.iterdir()) == ["in.onnx", "rules.yaml"]
    return set(re.findall(r"'([\w-]+)' \(rules\.yaml:\d+\)", stopped.stderr))


ENDLESS = {
    "one rule remakes its match": {"again": "Relu(x) -> Relu(x)"},
    "two rules undo each other": {"there": "Relu(x) -> Abs(x)", "back": "Abs(x) -> Relu(x)"},
    "three rules go round": {
        "first": "Relu(x) -> Abs(x)",
        "second": "Abs(x) -> Exp(x)",
        "third": "Exp(x) -> Relu(x)",
    },
    "one rule splits what another fuses": {
        "split": "Relu(x) -> Abs(Exp(x))",
        "fuse": "Abs(Exp(x)) -> Relu(x)",
    },
    "a cycle makes new constants": {
        "lower": "Relu(x) -> Max(x, 0)",
        "lift": "Max(x, 0) -> Relu(x)",
    },
    "growth before the match": {"grow": "Relu(x) -> Relu(Abs(x))"},
    "growth after the match": {"grow": "Relu(x) -> Abs(Relu(x))"},
    "doubling in a row": {"double": "Relu(x) -> Relu(Relu(x))"},
    "doubling side by side": {"double": "Relu(x) -> Max(Relu(x), Relu(x))"},
    "two rules feed each other": {
        "ping": "Relu(x) -> Abs(Exp(x))",
        "pong": "Abs(x) -> Relu(Exp(x))",
    },
}


@pytest.mark.parametrize("case", ENDLESS)
def test_an_endless_run_names_its_rules_and_writes_nothing(work, case):
    assert blamed(work, rules(**ENDLESS[case]), chain(["Relu"])) == set(ENDLESS[case])


@pytest.mark.parametrize("case", ENDLESS)
def test_rules_that_fired_elsewhere_are_not_blamed(work, case):
    rule_file = rules(early="Sin(x) -> Cos(x)", late="Tan(x) -> Tanh(x)", **ENDLESS[case])
    assert blamed(work, rule_file, chain(["Sin", "Relu", "Tan"])) == set(ENDLESS[case])


def test_a_rule_that_only_led_into_a_cycle_is_not_blamed(work):
    rule_file = rules(entry="Sin(x) -> Relu(x)", **ENDLESS["two rules undo each other"])
    assert blamed(work, rule_file, chain(["Sin"])) == {"there", "back"}


def test_a_rule_that_swaps_operands_for_ever_is_stopped(work):
    model = "(float[2] a, float[2] b) => (float[2] y) { y = Add(a, b) }"
    assert blamed(work, rules(swap="Add(a, b) -> Add(b, a)"), model) == {"swap"}


def test_a_node_that_gains_inputs_for_ever_is_stopped(work):
    model = "(float[2] x) => (float[2] y) { y = Max(x, x) }"
    assert blamed(work, rules(widen="Max(*xs) -> Max(*xs, *xs)"), model) == {"widen"}


def test_a_cycle_inside_a_subgraph_is_stopped(work):
    model = """
        (bool c, float[2] x) => (float[2] y) {
          y = If(c) <then_branch = t () => (float[2] a) { a = Relu(x) },
                     else_branch = e () => (float[2] b) { b = Neg(x) }>
        }"""
    rule_file = rules(**ENDLESS["two rules undo each other"])
    assert blamed(work, rule_file, model) == {"there", "back"}


def test_a_cycle_at_every_node_of_a_big_model_is_stopped(work):
    rule_file = rules(**ENDLESS["two rules undo each other"])
    assert blamed(work, rule_file, chain(["Relu"] * 2000)) == {"there", "back"}


def test_the_message_tells_growth_from_a_cycle(work):
    def message(case):
        return run(work, rules(**ENDLESS[case]), chain(["Relu"])).stderr

    assert "undoing each other" in message("one rule splits what another fuses")
    assert "growing the graph" in message("growth before the match")
    assert "growing the graph" in message("doubling side by side")


def test_an_endless_run_leaves_an_existing_output_as_it_was(work):
    work.write("out.onnx", "earlier")
    assert run(work, rules(again="Relu(x) -> Relu(x)"), chain(["Relu"])).returncode == 2
    assert (work.folder / "out.onnx").read_text() == "earlier"


def test_disabling_one_rule_of_a_cycle_lets_the_run_end(work):
    rule_file = rules(**ENDLESS["two rules undo each other"])
    assert work.apply(rule_file, chain(["Relu"]), "--disable", "back").ops == ["Abs"]


def test_stop_after_shows_the_first_steps_of_a_cycle(work):
    rule_file = rules(**ENDLESS["two rules undo each other"])
    result = work.apply(rule_file, chain(["Relu"]), "--stop-after", 3)
    assert result.fired == ["there", "back", "there"]
    result.assert_valid()


def test_opposite_rules_in_different_stages_are_no_cycle(work):
    work.write("lower.yaml", rules(lower="Relu(x) -> Max(x, 0)"))
    work.write("lift.yaml", rules(lift="Max(x, 0) -> Relu(x)"))
    stages = "stages: [{name: a, rules: [lower.yaml]}, {name: b, rules: [lift.yaml]}]"
    result = work.rewrite(chain(["Relu"]), "--target", work.write("target.yaml", stages))
    assert result.fired == ["lower", "lift"]
    result.assert_faithful()


def test_an_output_that_is_no_longer_used_is_not_replaced_again(work):
    rule_file = """
        version: 1
        rules:
          - id: second-half
            why: The Split stays for its first output, and so goes on matching.
            match: a, b = Split(x, **_)
            rewrite: |
              a = a
              b = Slice(x, starts=[2], ends=[4])
        """
    model = """(float[4] x) => (float[2] a, float[2] y) {
      a, b = Split<num_outputs=2>(x)  y = Neg(b)
    }"""
    result = work.apply(rule_file, model, "--stop-after", 10)
    assert result.fired == ["second-half"]
    result.assert_faithful()


def test_a_chain_of_thousands_collapses(work):
    result = work.apply(rules(once="Relu(Relu(x)) -> Relu(x)"), chain(["Relu"] * 5000))
    assert result.ops == ["Relu"]
    assert len(result.fired) == 4999
    result.assert_valid()


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("Tanh(Neg(x)) -> Neg(Tanh(x))", ["Neg"] + ["Tanh"] * 1000, ["Tanh"] * 1000 + ["Neg"]),
        ("Neg(Tanh(x)) -> Tanh(Neg(x))", ["Tanh"] * 1000 + ["Neg"], ["Neg"] + ["Tanh"] * 1000),
    ],
    ids=["down", "up"],
)
def test_one_node_is_pushed_along_a_long_chain(work, rule, before, after):
    result = work.apply(rules(push=rule), chain(before))
    assert result.ops == after
    result.assert_faithful(tolerance=1e-6)


def test_many_nodes_are_pushed_past_many_others(work):
    result = work.apply(
        rules(push="Tanh(Neg(x)) -> Neg(Tanh(x))"), chain(["Neg"] * 60 + ["Tanh"] * 60)
    )
    assert result.ops == ["Tanh"] * 60 + ["Neg"] * 60
    result.assert_faithful(tolerance=1e-6)


def test_every_node_may_be_lowered_in_several_growing_steps(work):
    rule_file = rules(
        relu="Relu(x) -> Div(Add(x, Abs(x)), 2)",
        absolute="Abs(x) -> Max(x, Neg(x))",
        negate="Neg(x) -> Mul(x, -1)",
    )
    result = work.apply(rule_file, chain(["Relu"] * 300))
    assert result.counts == {"Div": 300, "Add": 300, "Max": 300, "Mul": 300}
    result.assert_faithful()


def test_a_wide_node_is_taken_apart_one_input_at_a_time(work):
    model = f"(float[2] x) => (float[2] y) {{ y = Max({', '.join(['x'] * 400)}) }}"
    result = work.apply(rules(pair="Max(a, b, c, *more) -> Max(Max(a, b), c, *more)"), model)
    assert result.counts == {"Max": 399}
    result.assert_faithful()


def test_a_guard_may_end_a_recursion_that_outgrows_the_model(work):
    rule_file = """
        version: 1
        rules:
          - id: unroll
            why: One factor at a time.
            match: Pow(x, n)
            where: n.value > 1
            rewrite: Mul(Pow(x, n.value - 1), x)
        """
    model = "(float[2] x) => (float[2] y) <float n = {64}> { y = Pow(x, n) }"
    result = work.apply(rule_file, model)
    assert result.counts == {"Pow": 1, "Mul": 63}
    result.assert_faithful(feeds={"x": [1.01, -0.9]}, tolerance=1e-4)
