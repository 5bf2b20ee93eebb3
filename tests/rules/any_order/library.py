"""The rules of rules/common, and targets that hold some of them in a random order."""

import json
import re
from dataclasses import dataclass

import yaml
from harness import ROOT

PASSES = ["fold-constants", "share-shapes", "cse", "prune", "infer-shapes"]
# These fix what only a runtime accepts before the passes make the checker see it. So every stage
# has them, and they take no part in the random order.
FIXES = "respell.yaml"


@dataclass(eq=False)
class Rule:
    text: dict
    file: str
    definitions: dict
    """All that its file holds besides rules."""

    @property
    def id(self):
        return self.text["id"]

    @property
    def example_opset(self):
        """21, or the nearest in the rule's range."""
        opset = 21
        for sign, number in re.findall(r"([<>=]*) *(\d+)", str(self.text.get("opset", ""))):
            bound = int(number) + {"<": -1, ">": 1}.get(sign, 0)
            opset = {"<": min, ">": max}.get(sign[:1], lambda _, only: only)(opset, bound)
        return opset

    def undoes(self, other):
        """A rule that ships disabled names in its `why` the rules that it undoes."""
        is_disabled = not self.text.get("enabled", True)
        return is_disabled and other.id in re.findall(r"[\w-]+", self.text["why"])


def read_rules():
    for path in sorted((ROOT / "rules/common").glob("*.yaml")):
        definitions = yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
        for text in definitions.pop("rules", []):
            if text.get("fidelity", "exact") in ("exact", "rounding"):
                yield Rule(text, path.name, definitions)


# Results are judged by ONNX Runtime alone, which lacks later ops. The fuzzer tries their rules.
RULES = [rule for rule in read_rules() if rule.example_opset <= 24]


def spread_over_stages(rng, rules):
    stages = [[] for _ in range(rng.choice([1, 1, 2, 3]))]
    for rule in rules:
        rivals = {other for other in rules if rule.undoes(other) or other.undoes(rule)}
        if all(rivals.intersection(stage) for stage in stages):
            stages.insert(rng.randint(0, len(stages)), [])
        rng.choice([stage for stage in stages if not rivals.intersection(stage)]).append(rule)
    return stages


def write_random_target(rng, work, wanted):
    """Writes a target with the `wanted` rules and a random share of the others, and names it."""
    share = rng.choice([0.2, 0.5, 0.8, 1])
    rules = [rule for rule in RULES if rule in wanted or rng.random() < share]
    rules = [rule for rule in rules if rule.file != FIXES]
    rng.shuffle(rules)
    stages = []
    for number, members in enumerate(spread_over_stages(rng, rules)):
        files = {}
        for rule in members:
            file = files.setdefault(f"{number}-{rule.file}", {**rule.definitions, "rules": []})
            text = {key: value for key, value in rule.text.items() if key != "examples"}
            file["rules"].append(text | {"enabled": True, "priority": rng.randrange(1000)})
        names = [work.write(name, json.dumps(file, indent=1)) for name, file in files.items()]
        names.append(f"builtin:common/{FIXES}")
        passes = rng.sample(PASSES, rng.randint(0, len(PASSES)))
        stages.append({"name": f"stage-{number}", "rules": names, "passes": passes})
    settings = {"fuse_ops": True, "keep_idioms": rng.random() < 0.5}
    target = {"use": "builtin:definitions.yaml", "set": settings, "stages": stages}
    return work.write("random.yaml", json.dumps(target, indent=1))
