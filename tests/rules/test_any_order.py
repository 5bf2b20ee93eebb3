"""Rewrites random models with the default target, and with random rules in a random order.

Each run must end, and give a valid model with the same interface and the same outputs. A seed
stands for one model, made of several independent graphs, and for one order. By default a few seeds
run. REGRAFT_SEEDS chooses others, as a count or as a range:

    REGRAFT_SEEDS=2000 ./dev python -m pytest tests/rules/test_any_order.py --numprocesses=2
    REGRAFT_SEEDS=417:418 ./dev python -m pytest tests/rules/test_any_order.py

A failure gives its seed, the firing after which the model is wrong, and the graph at fault.
"""

import bisect
import faulthandler
import functools
import json
import multiprocessing
import os
import random
import signal
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

import onnx
import pytest
from rules.any_order.library import RULES, write_random_target
from rules.any_order.sources import examples_of, mutated_examples, random_graphs
from rules.any_order.verdict import find_fault

DEFAULT_SEEDS = 24
MOST_FURTHER_SEEDS = 40
SECONDS_TO_GENERATE = 15


def chosen_seeds():
    return range(*map(int, os.environ.get("REGRAFT_SEEDS", str(DEFAULT_SEEDS)).split(":")))


def expect_crashes():
    faulthandler.disable()
    signal.alarm(SECONDS_TO_GENERATE)


def generate(source, seed):
    """In a process of its own, since some invalid models crash or hang the runtime. Then None."""
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context, expect_crashes) as pool:
        try:
            return pool.submit(source, random.Random(seed)).result()
        except BrokenProcessPool:
            return None


def rewrite(work, case, target, *flags):
    """The fault, if any, and the firings."""
    files = [work.save(case.model), "-o", "out.onnx", "--audit", "audit.json"]
    run = work.run("rewrite", *files, "--target", target, *flags)
    if run.returncode != 0:
        return f"exit code {run.returncode}: {run.stderr}", []
    audit = json.loads((work.folder / "audit.json").read_text(encoding="utf-8"))
    return find_fault(case, onnx.load(work.folder / "out.onnx")), audit["firings"]


def explain(work, case, target):
    """Narrows a fault down to one of the case's graphs, and to one firing."""
    case = next((part for part in case.parts if rewrite(work, part, target)[0]), case)
    fault, firings = rewrite(work, case, target)
    step = bisect.bisect_left(
        range(1, len(firings) + 1),
        True,
        key=lambda count: rewrite(work, case, target, "--stop-after", count)[0] is not None,
    )
    history = ", ".join(firing["rule"] for firing in firings[: step + 1])
    return f"{fault}\nwrong after the last of: {history}\n{onnx.printer.to_text(case.model)}"


def check(work, source, seed):
    """The faults of one seed, and the ids of what fired."""
    faults, fired = [], set()
    if generated := generate(source, seed):
        case, rules = generated
        for target in ["default", write_random_target(random.Random(seed), work, rules)]:
            fault, firings = rewrite(work, case, target)
            fired.update(firing["rule"] for firing in firings)
            if fault:
                faults.append(f"seed {seed}, target {target}: {explain(work, case, target)}")
    return faults, fired


def never_fired(work, source, seeds):
    """Fails if a result is wrong. Otherwise the ids of the rules that fired at no seed."""
    faults, idle = [], {rule.id for rule in RULES}
    for seed in seeds:
        found, fired = check(work, source, seed)
        faults += found
        idle -= fired
    if faults:
        pytest.fail("\n\n".join(faults), pytrace=False)
    return idle


def test_rules_are_right_in_any_order_on_random_graphs(work):
    idle = never_fired(work, random_graphs, chosen_seeds())
    if len(chosen_seeds()) >= DEFAULT_SEEDS:
        assert len(idle) <= 0.45 * len(RULES), sorted(idle)


def test_every_rule_fires_and_is_right_in_any_order_on_mutated_examples(work):
    idle = never_fired(work, mutated_examples, chosen_seeds())
    if len(chosen_seeds()) < DEFAULT_SEEDS:
        return
    # Further seeds draw only from the rules that have not fired yet.
    for seed in range(MOST_FURTHER_SEEDS):
        if idle:
            idle &= never_fired(work, functools.partial(examples_of, idle), [seed])
    assert idle == set()
