"""The library's messages name flags. Python's users get the keywords of the same meaning."""

import json
import re

from regraft import _library

# For each flag of a pass, its keyword and the kind of its value.
PASS_FLAGS: dict[str, tuple[str, str]] = {
    option["flag"]: (option["keyword"], option["kind"])
    for each in _library.Session().json("declared_passes")
    for option in each["options"]
    if option["flag"]
}
_FLAGS = PASS_FLAGS | {
    "--answers": ("answers", "text"),
    "--at": ("at", "text"),
    "--atol": ("atol", "count"),
    "--audit": ("audit", "text"),
    "--disable": ("disable", "text"),
    "--enable": ("enable", "text"),
    "--expect": ("expect", "text_map"),
    "--external-data": ("external_data", "bool"),
    "--fidelity": ("fidelity", "text"),
    "--files": ("files", "text"),
    "--input": ("feeds", "text_map"),
    "--max-calls": ("max_calls", "count"),
    "--rtol": ("rtol", "count"),
    "--rules": ("rules", "text"),
    "--runner": ("runner", "text"),
    "--runtime": ("runtime", "text"),
    "--set": ("parameters", "text_map"),
    "--target": ("target", "text"),
    "--test-dim": ("test_dims", "sizes"),
    "--test-shape": ("test_shapes", "shapes"),
    "--time-budget": ("time_budget", "count"),
    "--trust-dim-names": ("trust_dim_names", "bool"),
    "--verify": ("verify", "bool"),
    "--write-anyway": ("write_anyway", "bool"),
}

# What is in quotes is a name or a whole command, and stays. The word after a flag is its argument,
# unless that is "or" or "and".
_QUOTE_OR_FLAG = re.compile(
    r"(?<!\w)'[^'\n]*'"
    r"|(?<![^\s(])(?P<flag>--[\w-]+)(?: (?!(?:or|and) )(?P<argument>\S*(?:\.\.\.|[^\s,.;:)])))?"
)


def with_keywords(message: str) -> str:
    """`add --dim batch=1` becomes `add dims={"batch": 1}`."""
    return _QUOTE_OR_FLAG.sub(_as_keyword, message)


def _as_keyword(match: re.Match[str]) -> str:
    if match["flag"] not in _FLAGS:
        return match[0]
    keyword, kind = _FLAGS[match["flag"]]
    if kind == "bool":
        return match[0].replace(match["flag"], f"{keyword}=True", 1)
    return f"{keyword}={_as_value(kind, match['argument']) if match['argument'] else '...'}"


def _as_value(kind: str, argument: str) -> str:
    name, _, value = argument.rpartition("=")
    if kind == "count":
        return argument
    if kind in ("text", "texts") or not name:
        return json.dumps(argument)
    if kind == "axes":
        name, _, axis = name.rpartition(":")
        value = f"{{{axis}: {json.dumps(value)}}}"
    elif kind == "shapes":
        value = f"[{value.replace(',', ', ')}]"
    elif kind == "text_map":
        value = json.dumps(value)
    return f"{{{json.dumps(name)}: {value}}}"
