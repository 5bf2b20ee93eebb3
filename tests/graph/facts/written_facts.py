"""Reads back what `infer-shapes` wrote, and works its expressions out."""

FUNCTIONS = {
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


def evaluate(size, sizes):
    return eval(size, {"__builtins__": FUNCTIONS}, sizes) if isinstance(size, str) else size


def agrees(shape, actual, sizes):
    return shape is None or (
        len(shape) == len(actual)
        and all(evaluate(s, sizes) in (None, a) for s, a in zip(shape, actual, strict=True))
    )
