"""The parts of speed.py that run by default, a row of its table each."""

import itertools
import json
import statistics
from collections.abc import Iterator

from bench import Bench, Figure, report
from processes import MIB, fastest


def times_as_fast_as_runtime(bench: Bench, name: str) -> float:
    model = bench.exports[name]
    ours, theirs = fastest(bench.rewrite(model), bench.peer("ort-basic", model), rounds=5)
    report(name, regraft=ours, onnxruntime=theirs)
    return theirs.seconds / ours.seconds


def exports(bench: Bench) -> Iterator[Figure]:
    ratios = {name: times_as_fast_as_runtime(bench, name) for name in bench.chosen(bench.exports)}
    if not ratios:
        return
    mean = statistics.geometric_mean(ratios.values())
    least, name = min((ratio, name) for name, ratio in ratios.items())
    yield Figure(
        f"{len(ratios)} narrowed exports, our process against ONNX Runtime's at its basic level",
        "6 times as fast in the geometric mean, and 4 on each",
        f"{mean:.1f} times, and at least {least:.1f} (`{name}`)",
        mean >= 6 and least >= 4,
    )


def llama(bench: Bench) -> Iterator[Figure]:
    ratio = times_as_fast_as_runtime(bench, "llama-script")
    yield Figure("`llama-script`, the same", "6 times as fast", f"{ratio:.1f} times", ratio >= 6)


def files(bench: Bench) -> Iterator[Figure]:
    copies, peaks = {}, []
    for name, model in bench.real.items():
        ours, copy = bench.beside_copy(model)
        report(name, regraft=ours, copy=copy)
        copies[name] = max(ours.seconds - 0.05, 0) / copy.seconds
        peaks.append(ours.peak)
    if not copies:
        return
    most, name = max((each, name) for name, each in copies.items())
    yield Figure(
        f"{len(copies)} full-size models, file to file",
        "1.5 synced copies plus 50 ms, in 128 MiB",
        f"{statistics.median(copies.values()):.1f} copies plus 50 ms in the median, and at most "
        f"{most:.1f} (`{name}`), in {max(peaks) / MIB:.0f} MiB",
        most <= 1.5 and max(peaks) <= 128 * MIB,
    )


def python(bench: Bench) -> Iterator[Figure]:
    ratios, extras = {}, {}
    for name, model in bench.real.items():
        ours, inplace, theirs = (
            bench.on_proto(tool, model) for tool in ("regraft", "inplace", "onnxsim")
        )
        report(name, regraft=ours, inplace=inplace, onnxsim=theirs)
        if ours.failure:
            raise RuntimeError(f"regraft.rewrite of {model}: {ours.failure}")
        extras[name] = ours.peak / model.stat().st_size
        if not theirs.failure:
            ratios[name] = theirs.seconds / ours.seconds
    if not ratios:
        return
    least, slowest = min((ratio, name) for name, ratio in ratios.items())
    most, largest = max((extra, name) for name, extra in extras.items())
    yield Figure(
        "The same, `regraft.rewrite(proto).model` against `onnxsim.simplify(proto)`",
        "4 times as fast, with at most 1.3 times the model in extra memory",
        f"{statistics.geometric_mean(ratios.values()):.1f} times in the geometric mean, and at "
        f"least {least:.1f} (`{slowest}`); {statistics.median(extras.values()):.2f} times the "
        f"model in the median, and at most {most:.2f} (`{largest}`)",
        least >= 4 and most <= 1.3,
    )


def deep(bench: Bench) -> Iterator[Figure]:
    nodes = bench.options.nodes
    with bench.large("deep", nodes // 10) as small, bench.large("deep", nodes) as large:
        smaller, larger = fastest(bench.rewrite(small), bench.rewrite(large), rounds=2)
    report("deep", smaller=smaller, larger=larger)
    factor = larger.seconds / smaller.seconds
    cost = (larger.peak - smaller.peak) / (nodes - nodes // 10)
    yield Figure(
        f"`deep` from {nodes // 10:,} to {nodes:,} nodes",
        "12 times the time, at 600 bytes a node",
        f"{factor:.1f} times, at {cost:,.0f} bytes",
        factor <= 12 and cost <= 600,
    )


# Each starts at an op of the Llama, and fails at another depth: on an op, a constant or a guard.
IDLE_RULES = [
    {"match": "{op}(Acos(x), {n})"},
    {"match": "{op}(Softsign(Add(x, {n})), y)"},
    {"match": "{op}(x, {n})"},
    {"match": "{op}(Mul(x, {n}), y)"},
    {"match": "{op}(x, y)", "where": "x.rank == 3 and x.shape[2] == {n}"},
]


def rules(bench: Bench) -> Iterator[Figure]:
    kinds = itertools.cycle(itertools.product(["Add", "Mul", "Div", "MatMul", "Pow"], IDLE_RULES))
    idle = [
        {"id": f"idle-{n}", "rewrite": "x"}
        | {key: text.format(op=op, n=100_000 + n) for key, text in rule.items()}
        for n, (op, rule) in zip(range(1000), kinds, strict=False)
    ]
    file = bench.scratch / "idle.yaml"
    lines = (
        f"  {'-' if i == 0 else ' '} {key}: {text}\n"
        for rule in idle
        for i, (key, text) in enumerate(rule.items())
    )
    file.write_text("version: 1\nrules:\n" + "".join(lines))
    plain = bench.rewrite(bench.exports["llama-script"], "--json")
    without, with_ = fastest(plain, [*plain, "--rules", file], rounds=9)
    if json.loads(without.output)["summary"] != json.loads(with_.output)["summary"]:
        raise RuntimeError("an idle rule has fired")
    report("llama-script", plain=without, idle=with_)
    more = with_.seconds / without.seconds - 1
    yield Figure(
        "1,000 more rules for ops that `llama-script` has, none of which fires",
        "at most 25% more time",
        f"{more:.0%} more, with reading their file",
        more <= 0.25,
    )
