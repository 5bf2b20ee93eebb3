"""Prints how much work the default target is on each export, and fails if the total has grown.

usage: work.py PROGRAM

The counts are the same on every computer, so they show a regression where a time would only hint.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from exports import unpack

# About half as much again as it is. Raise one only for rules that are worth their cost.
MOST = {
    "visits": 85_000,
    "questions": 440_000,
    "attempts": 115_000,
    "steps": 8_200_000,
    "inferences": 105_000,
    "firings": 21_000,
}


def work_on(program: str, model: Path) -> Counter[str]:
    command = [program, "rewrite", str(model), "--dry-run", "--timings", "--json"]
    summary = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return sum((Counter(stage["work"]) for stage in summary["timings"]["stages"]), Counter())


def main(program: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        unpack(Path(folder))
        rows = {model.stem: work_on(program, model) for model in sorted(Path(folder).iterdir())}
    total: Counter[str] = sum(rows.values(), Counter())
    print(" " * 20 + "".join(f"{name:>12}" for name in MOST))
    for label, counts in (rows | {"total": total, "at most": Counter(MOST)}).items():
        print(f"{label:20}" + "".join(f"{counts[name]:12,}" for name in MOST))
    grown = [name for name, most in MOST.items() if total[name] > most]
    return f"too much work: {', '.join(grown)}" if grown else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
