"""Prints the catalogue: ./dev python tools/catalogue.py > docs/reference/catalogue.md"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import Template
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


def load(path: Path) -> Any:
    return yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)


def as_list(items: Any) -> list[Any]:
    return items if isinstance(items, list) else [items]


def definitions(file: Any) -> dict[str, Any]:
    """The classes of ops and the named patterns that a file sees."""
    seen: dict[str, Any] = {}
    for used in as_list(file.get("use", [])):
        seen |= definitions(load(ROOT / "rules" / used.removeprefix("builtin:")))
    patterns = {head.split("(")[0]: body for head, body in file.get("patterns", {}).items()}
    return {**seen, **patterns, **file.get("ops", {})}


def makers(pattern: str, value: str, defined: dict[str, Any]) -> Iterator[str]:
    """The ops that may make the named value of a pattern, or else its root."""
    count = 1
    while count:  # Only the outermost calls matter.
        pattern, count = re.subn(r"\([^()]*\)", "@", pattern)
    lines = re.split(r"[;\n]", pattern.strip())
    named = [line for line in lines if value and re.search(rf"\b{value}\b.*=", line)]
    for head in re.findall(r"(\w+)\??@", (named or lines)[-1]):
        yield from members(head, defined)


def members(name: str, defined: dict[str, Any]) -> Iterator[str]:
    match defined.get(name):
        case None:
            yield name
        case {"trait": trait}:
            yield f"any `{trait}` op"
        case {"match": str(pattern)} | str(pattern):
            yield from makers(pattern, "", defined)
        case names:
            for member in names:
                yield from members(member, defined)


def removed_ops(rule: dict[str, Any], defined: dict[str, Any]) -> set[str]:
    """Those of the node that a lowering asks `supported` about, in any row of its table."""
    asked = re.search(r"supported\(\*?(\w+)", str(rule.get("where")))
    ops: set[str] = set()
    for row in rule.get("for", [{}]):
        pattern = Template(rule["match"]).substitute(row)
        ops.update(makers(pattern, asked[1] if asked else "", defined))
    return ops


def lowerings_by_op() -> Iterator[str]:
    by_op: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(ROOT.glob("rules/lowering/*.yaml")):
        file = load(path)
        defined = definitions(file)
        for rule in file.get("rules", []):
            needs = f" ({rule['fidelity']})" if rule.get("fidelity") in ("finite", "lossy") else ""
            for op in removed_ops(rule, defined):
                by_op[op].append(f"[`{rule['id']}`](#lowering{path.stem}yaml){needs}")
    yield "## Lowerings by op\n"
    yield "[These](lowerings.md) remove the op, or one form of it, where a target refuses it.\n"
    yield "| op | lowerings |\n|---|---|"
    for op, rules in sorted(by_op.items()):
        yield f"| {op} | {', '.join(rules)} |"
    yield ""


def main() -> None:
    paths = [path for path in ROOT.glob("rules/*/*.yaml") if path.parent.name != "targets"]
    sections = (line for path in sorted(paths) for line in section(path))
    lines = [INTRODUCTION, *lowerings_by_op(), *sections]
    print("\n".join(lines), end="")


if __name__ == "__main__":
    main()
