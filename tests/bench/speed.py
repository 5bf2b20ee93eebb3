"""Measures regraft's time and memory beside its peers', and prints Markdown tables.

Each figure is of a whole process, with the default target, and each goal is a ratio within this
one run. The large models need 17 GiB of disk under TMPDIR. The exit code is 1 if a goal is missed.

usage: ./dev bench [PART...]
"""

import argparse
import itertools
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from processes import MIB, Run, fastest, run
from run_peer import PEERS

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Figure:
    work: str
    goal: str
    measured: str
    is_met: bool


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace
    scratch: Path

    def rewrite(self, model: Path, *flags: object) -> list[object]:
        return [self.options.regraft, "rewrite", model, "-o", self.scratch / "out.onnx", *flags]

    def beside_peers(self, model: Path, ours: Run, peers: list[str]) -> dict[str, Run]:
        """Runs each once, and prints the model's row."""
        runs = {}
        for peer in peers:
            command = [sys.executable, HERE / "run_peer.py", peer, model, self.scratch / "out.onnx"]
            runs[peer] = run(command, self.options.timeout)
        print_row(model.stem, ours, *(runs.get(peer, "") for peer in PEERS))
        return runs

    @contextmanager
    def large(self, script: Path, kind: str, size: int) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            model = Path(folder) / f"{kind} {size}.onnx"
            fastest([sys.executable, script, kind, size, model], rounds=1)
            os.sync()
            yield model

    @property
    def make_large(self) -> Path:
        return Path(self.options.shared) / "tools/make_large.py"


def shared_models(bench: Bench) -> Iterator[Figure]:
    ratios: dict[str, list[float]] = {peer: [] for peer in PEERS}
    for model in sorted(bench.options.shared.glob("models/*.onnx")):
        (ours,) = fastest(bench.rewrite(model), rounds=5)
        theirs = bench.beside_peers(model, ours, list(PEERS))
        finished = {peer: each for peer, each in theirs.items() if not each.failure}
        for peer, each in finished.items():
            ratios[peer].append(each.seconds / ours.seconds)
        if model.stem == "llama-script":
            call, peer = min(
                (float(each.output.split()[-1]), peer) for peer, each in finished.items()
            )
            yield Figure(
                "`llama-script`",
                "10 times as fast as the fastest peer's call alone",
                f"{call / ours.seconds:.1f} times: {ours.seconds:.3f} s, and {peer} {call:.2f} s",
                call / ours.seconds >= 10,
            )
    for peer in ("onnxslim", "onnxsim"):
        mean = statistics.geometric_mean(ratios[peer])
        goal = f"20 times as fast as {peer} in the geometric mean"
        yield Figure("all shared models", goal, f"{mean:.1f} times", mean >= 20)
    mean = statistics.geometric_mean(ratios["ort-basic"])
    goal = "ahead of ort-basic in the geometric mean"
    yield Figure("all shared models", goal, f"{mean:.1f} times", mean > 1)
    least = min(min(each) for each in ratios.values())
    yield Figure(
        "all shared models", "ahead of every peer on each", f"at least {least:.1f} times", least > 1
    )


def growth(
    bench: Bench, script: Path, kind: str, sizes: list[int], peers: list[str]
) -> tuple[Figure, list[Run]]:
    runs = []
    for size in sizes:
        with bench.large(script, kind, size) as model:
            runs += fastest(bench.rewrite(model), rounds=3)
            theirs = bench.beside_peers(model, runs[-1], peers)
        # A peer that cannot do one size is spared the next.
        peers = [peer for peer, each in theirs.items() if not each.failure]
    factors = [larger.seconds / smaller.seconds for smaller, larger in itertools.pairwise(runs)]
    work = f"`{kind}` at {', '.join(f'{size:,}' for size in sizes)}"
    measured = " and ".join(f"{factor:.1f}" for factor in factors) + " times"
    return Figure(
        work, "ten times the size in 12 times the time", measured, max(factors) <= 12
    ), runs


def deep_models(bench: Bench) -> Iterator[Figure]:
    sizes = [10_000, 100_000, 1_000_000]
    figure, runs = growth(bench, bench.make_large, "deep", sizes, list(PEERS))
    yield figure
    idle = fastest([bench.options.regraft, "list", "rules"], rounds=1)[0].peak
    costs = [(each.peak - idle) / size for each, size in zip(runs, sizes, strict=True)]
    measured = (
        ", ".join(f"{cost:,.0f}" for cost in costs) + f" bytes, over {idle / MIB:.0f} MiB to start"
    )
    yield Figure(figure.work, "2 KiB of memory a node", measured, max(costs) <= 2048)


def wide_models(bench: Bench) -> Iterator[Figure]:
    with bench.large(bench.make_large, "wide", 1000) as model:
        bench.beside_peers(model, fastest(bench.rewrite(model), rounds=3)[0], list(PEERS))
    for kind in ("users", "concat"):
        yield growth(bench, HERE / "make_extreme.py", kind, [10_000, 100_000], peers=[])[0]


def long_models(bench: Bench) -> Iterator[Figure]:
    """Each invites work for every pair of its parts."""
    for script, kinds in (
        (bench.make_large, "one-hot appended listed unbound"),
        (HERE / "make_extreme.py", "nested scaled picked peeked rows summed mixed"),
    ):
        for kind in kinds.split():
            yield growth(bench, script, kind, [3_000, 30_000], peers=[])[0]


def heavy_models(bench: Bench) -> Iterator[Figure]:
    # With their weights in memory, the peers would need some 60 GiB for the second.
    for kind, size, peers in (("heavy", 1024, list(PEERS)), ("external", 8192, [])):
        with bench.large(bench.make_large, kind, size) as model:
            # Both write into an empty folder, which is cleared outside their time.
            copy = [
                "sh",
                "-c",
                'cp --reflink=never "$0"/* "$1" && sync "$1"/*',
                model.parent,
                bench.scratch,
            ]
            rounds = []
            for _ in range(3):
                rounds.append([run_afresh(bench, each) for each in (bench.rewrite(model), copy)])
            ours, copied = (
                min(runs, key=lambda each: each.seconds) for runs in zip(*rounds, strict=True)
            )
            bench.beside_peers(model, ours, peers)
        ratio = ours.seconds / copied.seconds
        yield Figure(
            f"`{kind} {size}`",
            "1.5 times a synced `cp`, and 128 MiB",
            f"{ratio:.2f} times, {ours.peak / MIB:.0f} MiB",
            ratio <= 1.5 and ours.peak <= 128 * MIB,
        )


def run_afresh(bench: Bench, command: list[object]) -> Run:
    (result,) = fastest(command, rounds=1)
    for file in bench.scratch.glob("*.onnx*"):
        file.unlink()
    os.sync()
    return result


def folded_weights(bench: Bench) -> Iterator[Figure]:
    with bench.large(HERE / "make_extreme.py", "transposed", 4096) as model:
        ours = run_afresh(bench, bench.rewrite(model, "--json"))
        bench.beside_peers(model, ours, peers=[])
    left = json.loads(ours.output)["ops"].get("Transpose", {"after": "all"})["after"]
    yield Figure(
        "folding a Transpose into every 16 MiB weight of 4 GiB",
        "4 times the largest tensor, plus 128 MiB",
        f"{ours.peak / MIB:.0f} MiB, {left} left",
        ours.peak <= (4 * 16 + 128) * MIB and left == 0,
    )


def idle_rules(bench: Bench) -> Iterator[Figure]:
    ops = itertools.cycle(["Acos", "Asin", "Atan", "Cosh", "Sinh", "Softsign", "Tan", "Det"])
    rules = [
        {"id": f"idle-{i}", "match": f"{op}(Add(x, {i}))", "rewrite": f"{op}(x)"}
        for i, op in zip(range(1000), ops, strict=False)
    ]
    file = bench.scratch / "idle.yaml"
    file.write_text(json.dumps({"version": 1, "rules": rules}))
    plain = bench.rewrite(bench.options.shared / "models/llama-script.onnx", "--timings", "--json")

    def in_stages(*flags: object) -> float:
        timings = json.loads(fastest([*plain, *flags], rounds=1)[0].output)["timings"]
        return float(sum(stage["seconds"] for stage in timings["stages"]))

    without, with_ = map(
        min, zip(*((in_stages(), in_stages("--rules", file)) for _ in range(15)), strict=True)
    )
    yield Figure(
        "1,000 more rules, for ops that `llama-script` lacks",
        "10% more time in the stages",
        f"{with_ / without - 1:+.1%}",
        with_ / without <= 1.1,
    )


PARTS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "shared": shared_models,
    "deep": deep_models,
    "wide": wide_models,
    "long": long_models,
    "heavy": heavy_models,
    "folding": folded_weights,
    "rules": idle_rules,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all if none"
    )
    parser.add_argument(
        "--shared",
        type=Path,
        default=HERE / "../../../shared",
        metavar="DIR",
        help="holds models/*.onnx and tools/make_large.py",
    )
    parser.add_argument("--regraft", default=HERE / "../../build/bin/regraft", metavar="PATH")
    parser.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="of a peer's run"
    )
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'")
    if not (options.shared / "tools/make_large.py").exists():
        parser.error(f"{options.shared} has no tools/make_large.py; give the folder with --shared")

    print_row("model", "regraft", *PEERS)
    print_row("---", *["---:"] * (len(PEERS) + 1))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        figures = [figure for part in options.parts or PARTS for figure in PARTS[part](bench)]
    print()
    print_row("work", "goal", "measured")
    print_row(*["---"] * 3)
    for figure in figures:
        print_row(
            figure.work, figure.goal, figure.measured + ("" if figure.is_met else " (**missed**)")
        )
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
