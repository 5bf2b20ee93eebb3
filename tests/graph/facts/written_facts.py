"""Reads back what `infer-shapes` wrote, and works its expressions out."""

import copy
import json
import re

FUNCTIONS = {
    "or_else": lambda a, b: a or b,
    "floor_div": lambda a, b: a // b,
    "min": min,
    "max": max,
    "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1),
}


def shapes_in(graph):
    """By value: a list of numbers, expressions and None for what is open; None for an open rank."""
    return {
        value.name: [
            d.dim_value if d.HasField("dim_value") else d.dim_param or None
            for d in value.type.tensor_type.shape.dim
        ]
        if value.type.tensor_type.HasField("shape")
        else None
        for value in graph.value_info
    }


def proved_types(work, model, names):
    """By name, the element type and the shape as guards see them, where `search` shows them."""
    shown = copy.deepcopy(model)
    for name in names:
        shown.graph.node.add(op_type="Identity", input=[name], output=[f"{name}_shown"])
        shown.graph.output.add(name=f"{name}_shown")
    run = work.run("search", work.save(shown), "Identity(x)", "--json")
    assert run.returncode == 0, run.stderr
    bound = [match["bindings"]["x"] for match in json.loads(run.stdout)["matches"]]
    return {each["value"]: read_type(each["type"]) for each in bound}


def read_type(text):
    dtype, _, listed = text.removesuffix("]").partition("[")
    if listed == "..." or not text.endswith("]"):
        return dtype, None
    sizes, depth = [""], 0
    for letter in re.sub(r"\bor\(", "or_else(", listed):
        depth += (letter == "(") - (letter == ")")
        if letter == "," and depth == 0:
            sizes.append("")
        else:
            sizes[-1] += letter.strip()
    return dtype, [int(s) if s.isdigit() else None if "?" in s else s for s in sizes if s]


def evaluate(size, sizes):
    return eval(size, {"__builtins__": FUNCTIONS}, sizes) if isinstance(size, str) else size


def agrees(shape, actual, sizes):
    return shape is None or (
        len(shape) == len(actual)
        and all(evaluate(s, sizes) in (None, a) for s, a in zip(shape, actual, strict=True))
    )
