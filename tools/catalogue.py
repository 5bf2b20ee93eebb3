"""Prints the catalogue: ./dev python tools/catalogue.py > docs/reference/catalogue.md"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
DEFAULT = yaml.safe_load((ROOT / "rules/targets/default.yaml").read_text(encoding="utf-8"))
INTRODUCTION = """\
# The rules

These are the built-in rules, generated from their files by `tools/catalogue.py`. Each file has the
patterns, the guards and the examples.
[The library](../targets/library.md) says how they work together.

A rule is `exact` unless it has another [fidelity](targets.md#fidelity). One that is `off` waits for
`--enable ID`, and one that is `finite` or `lossy` for `--fidelity`.
"""


def notes(rule: dict[str, Any]) -> Iterator[str]:
    if "fidelity" in rule:
        yield rule["fidelity"]
    if "opset" in rule:
        yield f"opset {rule['opset']}"
    if not rule.get("enabled", True):
        yield "off"
    elif any(re.fullmatch(ids, rule["id"]) for ids in DEFAULT["disable"]):
        yield "off in `default`"


def section(path: Path) -> Iterator[str]:
    text = path.read_text(encoding="utf-8")
    if not (rules := yaml.safe_load(text).get("rules")):
        return
    name = path.relative_to(ROOT / "rules")
    header = itertools.takewhile(lambda line: line.startswith("#"), text.splitlines())
    yield f"## [{name}](../../rules/{name})\n"
    if summary := "\n".join(line.removeprefix("# ") for line in header):
        yield summary + "\n"
    yield "| rule | why | notes |\n|---|---|---|"
    for rule in rules:
        why = rule["why"].strip().replace("*", r"\*").replace("|", r"\|")
        yield f"| `{rule['id']}` | {why} | {', '.join(notes(rule))} |"
    yield ""


def main() -> None:
    paths = [path for path in ROOT.glob("rules/*/*.yaml") if path.parent.name != "targets"]
    lines = [INTRODUCTION, *(line for path in sorted(paths) for line in section(path))]
    print("\n".join(lines), end="")


if __name__ == "__main__":
    main()
