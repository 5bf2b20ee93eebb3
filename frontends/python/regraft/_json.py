"""From the JSON that `_core` returns to the dataclasses of `_answers.py`."""

import dataclasses
import functools
import types
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from regraft._messages import with_keywords

Answer = TypeVar("Answer")

# The fields that hold sentences, which may name flags.
_MESSAGES = {"advice", "details", "differences", "notes", "reason", "summary"}


def from_json(kind: type[Answer], value: object) -> Answer:
    return cast(Answer, _convert(kind, value))


_field_types = functools.cache(get_type_hints)


def _convert(kind: Any, value: Any, field: str = "") -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if value is None or kind is Any:
        return value
    if origin is types.UnionType:
        return _convert(parts[0], value, field)
    if origin is list:
        return [_convert(parts[0], item, field) for item in value]
    if origin is dict:
        return {key: _convert(parts[1], item) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = _field_types(kind)
        return kind(
            **{key: _convert(fields[key], value[key], key) for key in fields if key in value}
        )
    if field in _MESSAGES:
        return with_keywords(value)
    return float(value) if kind is float else value  # JSON has infinity as "inf".
