"""Measures `regraft test --fuzz`: how many small mistakes in the built-in rules does it find?

    ./dev python tests/bench/mutants.py [--count N] [--results FILE]

A mutant is a rule with one change. Many changes leave a rule right: survivors.yaml lists those
that have been read, and they do not count. Any other survivor is printed, and counts as a miss.
"""

import argparse
import copy
import hashlib
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[2]
SURVIVORS = Path(__file__).with_name("survivors.yaml")

Edit = tuple[int, int, str]  # From where to where, and the new text.

# A guard that gets stricter leaves its rule right, so comparisons only get looser.
LOOSER = {" < ": [" <= "], " > ": [" >= "], " == ": [" <= ", " >= "]}
LOOSER |= {" <= ": [" <= 1 + "], " >= ": [" >= -1 + "]}
OPPOSITE = {" + ": [" - "], " - ": [" + "], " * ": [" / "], " / ": [" * "]}
OPPOSITE |= {"min(": ["max("], "max(": ["min("]}
COMMUTATIVE = {"Add", "Mul", "And", "Or", "Xor", "Equal", "Max", "Min", "Sum", "max", "min"}


def pieces(text: str, separator: str, start: int = 0) -> list[tuple[int, int]]:
    """The spans between the separators that are in no bracket, up to a bracket that closes."""
    spans, depth, end = [], 0, len(text)
    for place in range(start, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if depth < 0:
            end = place
            break
        if depth == 0 and text.startswith(separator, place):
            spans.append((start, place))
            start = place + len(separator)
    return [*spans, (start, end)]


def replacements(text: str, table: dict[str, list[str]]) -> Iterator[Edit]:
    for old, news in table.items():
        for found in re.finditer(re.escape(old), text):
            yield from ((*found.span(), new) for new in news)


def dropped_guards(text: str) -> Iterator[Edit]:
    return ((start, end, "true") for start, end in pieces(text, " and "))


def off_by_one(text: str) -> Iterator[Edit]:
    for found in re.finditer(r"(?<![\w.\"])(?<!e-)-?\d+(?![\w.\"])", text):
        yield from ((*found.span(), str(int(found[0]) + step)) for step in (1, -1))


def swapped_operands(text: str) -> Iterator[Edit]:
    for found in re.finditer(r"(?<![\w.])(\w+)( [-/] )(\w+)(?![\w.(\[])", text):
        yield *found.span(), found[3] + found[2] + found[1]
    for call in re.finditer(r"(\w+)\(", text):
        spans = [(a, b) for a, b in pieces(text, ",", call.end()) if "=" not in text[a:b]]
        if len(spans) > 1 and call[1] not in COMMUTATIVE:
            (a, b), (c, d) = spans[-2:]
            yield a, d, text[c:d] + text[b:c] + text[a:b]


def dropped_keywords(text: str) -> Iterator[Edit]:
    for call in re.finditer(r"[A-Z]\w*\(", text):
        for start, end in pieces(text, ",", call.end())[1:]:
            if re.match(r"\s*(\*\*|\w+=)", text[start:end]):
                yield start - 1, end, ""


def edits(key: str, text: str) -> Iterator[Edit]:
    yield from off_by_one(text)
    if key == "where":
        yield from dropped_guards(text)
        yield from replacements(text, LOOSER)
    elif key != "match":
        yield from swapped_operands(text)
        yield from dropped_keywords(text)
        yield from replacements(text, OPPOSITE)


@dataclass(frozen=True)
class Mutant:
    file: dict[str, Any]  # With this rule alone.
    change: str

    @property
    def name(self) -> str:
        digest = hashlib.sha256(self.change.encode()).hexdigest()
        return f"{self.file['rules'][0]['id']}/{digest[:6]}"


def mutants_of(rule: dict[str, Any], file: dict[str, Any]) -> Iterator[Mutant]:
    for key in ("match", "let", "where", "rewrite"):
        part = rule.get(key, [])
        texts = part if isinstance(part, dict | list) else [part]
        for index, text in texts.items() if isinstance(texts, dict) else enumerate(texts):
            for start, end, new in edits(key, text) if isinstance(text, str) else ():
                changed = copy.copy(texts)
                changed[index] = text[:start] + new + text[end:]
                mutant = rule | {key: changed if texts is part else changed[0]}
                marked = f"{key}: {text[:start]}{{{text[start:end]} => {new}}}{text[end:]}"
                yield Mutant(file | {"rules": [mutant]}, " ".join(marked.split()))


def all_mutants() -> list[Mutant]:
    """In an order that a new rule does not disturb."""
    files = [yaml.safe_load(path.read_text("utf-8")) for path in ROOT.glob("rules/*/*.yaml")]
    mutants = {
        mutant.name: mutant
        for file in files
        for rule in file.get("rules", [])
        for mutant in mutants_of(rule, file)
    }
    return sorted(mutants.values(), key=lambda each: hashlib.sha256(each.name.encode()).digest())


def outcome(mutant: Mutant, program: Path, fuzz: int) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump(mutant.file, file)
        file.flush()
        for killer, flags in ("examples", []), ("fuzzer", ["--fuzz", str(fuzz)]):
            command = [str(program), "test", file.name, *flags]
            code = subprocess.run(command, capture_output=True, check=False).returncode
            if code != 0:
                return {1: killer, 2: "invalid"}.get(code, "crashed")
    return "survived"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=700)
    parser.add_argument("--fuzz", type=int, default=500)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/regraft")
    parser.add_argument(
        "--results",
        type=Path,
        default=ROOT / "build/mutants.json",
        help="of earlier runs; only their misses are run again",
    )
    args = parser.parse_args()
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    harmless = {
        name: kind
        for kind, names in yaml.safe_load(SURVIVORS.read_text()).items()
        for name in names
    }
    counts: Counter[str] = Counter()
    for mutant in all_mutants()[: args.count]:
        name = mutant.name
        if name not in harmless and results.get(name, "survived") in ("survived", "crashed"):
            results[name] = outcome(mutant, args.program, args.fuzz)
            args.results.write_text(json.dumps(results, indent=0))
        result = harmless.get(name) or results[name]
        counts[result] += 1
        if result in ("survived", "crashed"):
            print(result, name, mutant.change, flush=True)
    killed = counts["examples"] + counts["fuzzer"]
    wrong = killed + counts["survived"] + counts["crashed"]
    print(", ".join(f"{kind}: {count}" for kind, count in counts.most_common()))
    print(f"Killed {killed} of the {wrong} that are not harmless: {killed / wrong:.1%}")


if __name__ == "__main__":
    main()
