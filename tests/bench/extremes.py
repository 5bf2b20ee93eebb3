"""The parts of speed.py that run only on request: the slower peers, and extreme models."""

import json
import statistics
from collections.abc import Iterator

from bench import Bench, Figure, report
from processes import MIB, fastest, run


def peers(bench: Bench) -> Iterator[Figure]:
    ratios: dict[str, list[float]] = {"onnxsim": [], "onnxslim": [], "onnxscript": []}
    for name, model in bench.chosen(bench.exports).items():
        (ours,) = fastest(bench.rewrite(model), rounds=5)
        theirs = {peer: run(bench.peer(peer, model), bench.options.timeout) for peer in ratios}
        report(name, regraft=ours, **theirs)
        for peer, each in theirs.items():
            ratios[peer] += [] if each.failure else [each.seconds / ours.seconds]
    for peer, finished in ratios.items():
        if finished:
            mean = statistics.geometric_mean(finished)
            work = f"{len(finished)} narrowed exports, our process against {peer}'s"
            goal = "20 times as fast in the geometric mean"
            yield Figure(work, goal, f"{mean:.1f} times", mean >= 20)


def growth(bench: Bench) -> Iterator[Figure]:
    """Each model invites work for every pair of its parts."""
    kinds = (
        "users concat nested scaled picked peeked rows summed mixed twins appended listed unbound"
    )
    for kind in kinds.split():
        with bench.large(kind, 3_000) as small, bench.large(kind, 30_000) as large:
            smaller, larger = fastest(bench.rewrite(small), bench.rewrite(large), rounds=3)
        report(kind, smaller=smaller, larger=larger)
        factor = larger.seconds / smaller.seconds
        work = f"`{kind}` from 3,000 to 30,000 parts"
        yield Figure(work, "12 times the time", f"{factor:.1f} times", factor <= 12)


def heavy(bench: Bench) -> Iterator[Figure]:
    with bench.large("external", 4096) as model:
        ours, copy = bench.beside_copy(model)
    report("external", regraft=ours, copy=copy)
    ratio = ours.seconds / copy.seconds
    yield Figure(
        "4 GiB of external data",
        "1.5 synced copies, in 128 MiB",
        f"{ratio:.2f} copies, in {ours.peak / MIB:.0f} MiB",
        ratio <= 1.5 and ours.peak <= 128 * MIB,
    )
    with bench.large("transposed", 4096) as model:
        ours = bench.afresh(bench.rewrite(model, "--json"))
    report("transposed", regraft=ours)
    left = json.loads(ours.output)["ops"].get("Transpose", {"after": "all"})["after"]
    yield Figure(
        "The same, with a Transpose to fold into each weight of 16 MiB",
        "4 times the largest tensor, plus 128 MiB",
        f"{ours.peak / MIB:.0f} MiB, {left} left",
        ours.peak <= (4 * 16 + 128) * MIB and left == 0,
    )
