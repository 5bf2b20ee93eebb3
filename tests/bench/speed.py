"""Measures regraft's time and memory beside its peers', and prints a Markdown table.

Each goal is a ratio within this one run, with the default target. Each model's own figures go to
standard error. The exit code is 1 if a goal is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import decoding
import extremes
import goals
from bench import HERE, Bench

ROWS = (goals.exports, goals.llama, goals.files, goals.python, goals.deep, goals.rules)
NAMED_ONLY = (extremes.peers, extremes.growth, extremes.heavy, decoding.decoding)
PARTS = {part.__name__: part for part in (*ROWS, *NAMED_ONLY)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; the first six if none")
    add("--only", default="", metavar="REGEX", help="the exports and full-size models to run")
    add("--models", type=Path, action="append", default=[], metavar="DIR", help="more exports")
    add("--nodes", type=int, default=1_000_000, help="of the larger `deep`")
    add("--cache", type=Path, required=True, metavar="DIR", help="holds the full-size models")
    add("--regraft", default=HERE / "../../build/bin/regraft", metavar="PATH")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="of a peer's run")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        parts = [PARTS[name] for name in options.parts] or ROWS
        figures = [figure for part in parts for figure in part(bench)]
    print("| work | goal | measured |\n|---|---|---|")
    for each in figures:
        print(
            f"| {each.work} | {each.goal} | {each.measured}{'' if each.is_met else ' (missed)'} |"
        )
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
