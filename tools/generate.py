"""Writes what follows from the C++ declarations of passes and results: ./dev generate

That is the passes in `schemas/target.json`, Python's keywords and dataclasses, and the manual's
tables of options and flags.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from regraft import _core

Json: TypeAlias = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "frontends/python/regraft"
MANUAL = ROOT / "docs/reference"
PASSES: list[Json] = _core.ask("declared_passes")
FLAGS = [
    option | {"pass": each["id"]}
    for each in sorted(PASSES, key=lambda each: each["order"])
    for option in each["options"]
    if option["flag"]
]


class Kind(NamedTuple):
    """A type of option, in JSON Schema and in Python."""

    schema: Json
    annotation: str
    default: str = "None"


def map_of(values: Json) -> Json:
    return {"type": ["object", "null"], "additionalProperties": values}


COUNT = {"type": "integer", "minimum": 0}
TEXT = {"$ref": "#/$defs/text"}
KINDS = {
    "custom": Kind({}, "object"),
    "bool": Kind({"type": "boolean"}, "bool", "False"),
    "count": Kind(COUNT, "int | None"),
    "text": Kind({"type": "string"}, "str | None"),
    "texts": Kind({"anyOf": [{"type": ["array", "null"], "items": TEXT}, TEXT]}, "Names", "()"),
    "text_map": Kind(map_of(TEXT), "Mapping[str, str] | None"),
    "sizes": Kind(map_of(COUNT), "Mapping[str, int] | None"),
    "shapes": Kind(
        map_of({"type": "array", "items": COUNT | {"minimum": -1}}),
        "Mapping[str, Sequence[int]] | None",
    ),
    "axes": Kind(map_of(map_of(TEXT)), "Mapping[str, Mapping[int, str]] | None"),
    "constants": Kind(
        map_of({"$ref": "#/$defs/constant"}), "Mapping[str, ArrayLike | FilePath] | None"
    ),
}


def option_schema(option: Json) -> Json:
    default = {} if option["default"] is None else {"default": option["default"]}
    kind = KINDS[option["kind"]].schema
    return {"description": option["help"], **kind, **option["schema"], **default}


def pass_schema(declared: Json) -> Json:
    options = {option["name"]: option_schema(option) for option in declared["options"]}
    if not options:
        return {"description": declared["why"], "$ref": "#/$defs/noOptions"}
    if "" in options:
        return options[""]
    required = [option["name"] for option in declared["options"] if option["required"]]
    return {
        "description": declared["why"],
        "type": "object" if required else ["object", "null"],
        "properties": options,
        "additionalProperties": False,
        **({"required": required} if required else {}),
    }


def target_schema(text: str) -> str:
    schema = json.loads(text)
    schema["$defs"]["passId"]["enum"] = [each["id"] for each in PASSES]
    schema["$defs"]["passWithOptions"]["properties"] = {p["id"]: pass_schema(p) for p in PASSES}
    return json.dumps(schema, indent=2) + "\n"


def replace_between(text: str, before: str, after: str, lines: Iterable[str]) -> str:
    """Replaces what lies between the first line that matches `before` and the next `after`."""
    found = re.search(rf"^{before}.*\n((?:.*\n)*?){after}", text, re.MULTILINE)
    if not found:
        raise ValueError(f"no lines between {before!r} and {after!r}")
    return text[: found.start(1)] + "".join(f"{line}\n" for line in lines) + text[found.end(1) :]


def typed(option: Json) -> str:
    choices = option["schema"].get("enum")
    annotation = (
        f"Literal{json.dumps(choices)} | None" if choices else KINDS[option["kind"]].annotation
    )
    return f"    {option['keyword']}: {annotation}"


def keywords(text: str) -> str:
    return replace_between(text, "    # From here", "    trust_dim_names", map(typed, FLAGS))


def commands(text: str) -> str:
    parameters = (f"{typed(each)} = {KINDS[each['kind']].default}," for each in FLAGS)
    text = replace_between(text, "    # From here", "    trust_dim_names", parameters)
    helps = (f"        {each['keyword']}: {each['help']}" for each in FLAGS)
    return replace_between(text, "        fidelity: ", "        trust_dim_names", helps)


def answers(text: str) -> str:
    return text[: text.index("@dataclass(")] + _core.Session().text("declared_results")


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def code(value: object) -> str:
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def option_tables(text: str) -> str:
    """Fills the table of options under the heading of each pass that has one."""
    for declared in PASSES:
        heading = f"## `{declared['id']}`\n"
        section = re.search(rf"^{heading}(?:(?!## ).*\n)*?\| option \|", text, re.MULTILINE)
        if not section:
            continue
        rows = (
            row(code(o["name"]), "required" if o["required"] else code(o["default"]), o["help"])
            for o in declared["options"]
        )
        start = section.start()
        text = text[:start] + replace_between(text[start:], r"\|---", "$", rows)
    return text


def surgery(text: str) -> str:
    def link(name: str) -> str:
        page = "" if f"## `{name}`" in text else "passes.md"
        return f"[`{name}`]({page}#{name})"

    rows = (
        row(
            code(f"{each['flag']} {each['form']}".strip()),
            code(each["keyword"]),
            link(each["pass"]),
            each["help"],
        )
        for each in FLAGS
    )
    return option_tables(replace_between(text, r"\| flag \| keyword .*\n\|---", "$", rows))


def outdated() -> dict[Path, str]:
    """The new text of each file that is not current."""
    writers = {
        ROOT / "schemas/target.json": target_schema,
        PACKAGE / "_answers.py": answers,
        PACKAGE / "_commands.py": commands,
        PACKAGE / "_keywords.py": keywords,
        MANUAL / "passes.md": option_tables,
        MANUAL / "surgery.md": surgery,
    }
    old = {path: path.read_text(encoding="utf-8") for path in writers}
    new = {path: write(old[path]) for path, write in writers.items()}
    return {path: text for path, text in new.items() if text != old[path]}


if __name__ == "__main__":
    for path, text in outdated().items():
        path.write_text(text, encoding="utf-8")
        print(path.relative_to(ROOT))
