"""A `ModelProto` on its way to `_core` and back, without its weights being serialized or parsed.

`frontends/python/weights.h` is the other half.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto

from regraft import _core

# For a smaller tensor, copying costs less than keeping track.
_FEWEST_ELEMENTS = 4096
_DELIMITED = 2


def pieces_of(message: Any) -> list[bytes | _core.Weight]:
    """The serialized message in pieces, with a reference in place of each big `raw_data`."""
    if not _holds_weights(message) or len(UnknownFieldSet(message)) > 0:
        return [message.SerializeToString()]
    pieces: list[bytes | _core.Weight] = []
    for field, value in message.ListFields():
        if field.type not in (field.TYPE_MESSAGE, field.TYPE_STRING, field.TYPE_BYTES):
            pieces.append(type(message)(**{field.name: value}).SerializeToString())
            continue
        tag = _varint(field.number << 3 | _DELIMITED)
        items: Any = [value] if isinstance(value, str | bytes | Message) else value
        for item in items:
            if field.type == field.TYPE_MESSAGE:
                contents = pieces_of(item)
            elif field.name == "raw_data" and len(item) >= _FEWEST_ELEMENTS:
                contents = [_core.Weight.of(message, item)]
            else:
                contents = [item.encode() if isinstance(item, str) else item]
            pieces += [tag + _varint(sum(map(len, contents))), *contents]
    return pieces


def joined(pieces: list[bytes | _core.Weight]) -> list[bytes | _core.Weight]:
    """With one piece for all that lies between two weights."""
    result: list[bytes | _core.Weight] = []
    for kind, group in itertools.groupby(pieces, type):
        alike: list[Any] = list(group)
        result += [b"".join(alike)] if kind is bytes else alike
    return result


def build(run: _core.Run, *, shares: bool) -> ModelProto:
    """The result. If it `shares` its weights with the run, that outlives changes to its source."""
    model, detached = _without_weights(run)
    for tensor, weight in detached:
        _fill(tensor, weight, shares=shares)
    return model


def build_in_place(run: _core.Run, model: ModelProto) -> None:
    """Turns the model that the run has read into the result, or raises and leaves it as it was.

    An initializer of the main graph that still has its bytes is not copied.
    """
    result, detached = _without_weights(run)
    initializers = model.graph.initializer
    old = list(initializers)
    unclaimed = {id(tensor) for tensor in old}
    wanted = list(result.graph.initializer)
    # For each initializer of the result, the one of `model` that has its bytes.
    homes: dict[int, TensorProto | None] = dict.fromkeys(map(id, wanted))
    try:
        for tensor, weight in detached:
            if id(tensor) not in homes:
                _fill(tensor, weight, shares=False)
            elif weight.source is not None and id(source := weight.source.tensor) in unclaimed:
                unclaimed.remove(id(source))
                homes[id(tensor)] = source
            else:
                homes[id(tensor)] = home = initializers.add()
                _fill(home, weight, shares=False)
        fields = [(homes[id(each)], each.SerializeToString()) for each in wanted]
        new = [(initializers.add() if home is None else home, rest) for home, rest in fields]
        places = {id(home): place for place, (home, _) in enumerate(new)}
        result.graph.ClearField("initializer")
        others = result.SerializeToString()
    except BaseException:
        del initializers[len(old) :]
        raise

    def commit() -> None:
        initializers.sort(key=lambda tensor: places.get(id(tensor), len(places)))
        del initializers[len(places) :]
        model.DiscardUnknownFields()
        for home, rest in new:
            _replace_all_but(home, "raw_data", rest)
        _replace_all_but(model.graph, "initializer", b"")
        _replace_all_but(model, "graph", others)

    try:
        commit()
    except BaseException:  # Ctrl-C. Doing it twice is the same as doing it once.
        commit()
        raise


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _holds_weights(message: Any) -> bool:
    kind = type(message)
    if kind is NodeProto:
        return any(map(_holds_weights, message.attribute))
    if kind is AttributeProto:
        if message.type == AttributeProto.TENSOR:
            return _holds_weights(message.t)
        return message.type == AttributeProto.GRAPH and _holds_weights(message.g)
    if kind is TensorProto:
        count: int = math.prod(message.dims)
        return count >= _FEWEST_ELEMENTS and bool(message.HasField("raw_data"))
    if kind is GraphProto:
        return any(map(_holds_weights, itertools.chain(message.initializer, message.node)))
    return kind is ModelProto and _holds_weights(message.graph)


def _without_weights(run: _core.Run) -> tuple[ModelProto, list[tuple[TensorProto, _core.Detached]]]:
    """The result, and its tensors that lack their bytes, the biggest first.

    A weight may be in memory twice for a moment, which in this order does not raise the peak.
    """
    serialized, weights = run.detach_weights()
    model = ModelProto.FromString(serialized)
    detached: list[tuple[TensorProto, _core.Detached]] = []
    for tensor in itertools.chain(model.graph.initializer, _tensors(model.graph, *model.functions)):
        if len(detached) == len(weights):
            break
        if tensor.external_data:
            detached.append((tensor, weights[int(tensor.external_data[0].value[1:])]))
            tensor.ClearField("external_data")
    return model, sorted(detached, key=lambda pair: -pair[1].size)


def _tensors(*messages: Any) -> Iterator[TensorProto]:
    for message in messages:
        if isinstance(message, TensorProto):
            yield message
            continue
        for field, value in message.ListFields():
            if field.type == field.TYPE_MESSAGE:
                yield from _tensors(*([value] if isinstance(value, Message) else value))


def _fill(tensor: TensorProto, weight: _core.Detached, *, shares: bool) -> None:
    if weight.source is None:
        tensor.raw_data = data = weight.read()
        if shares:
            weight.share(_core.Weight.of(tensor, data))
        return
    # Going through `raw_data` would copy it twice.
    rest = tensor.SerializeToString()
    tensor.CopyFrom(weight.source.tensor)
    _replace_all_but(tensor, "raw_data", rest)
    if shares:
        weight.share(dataclasses.replace(weight.source, tensor=tensor))


def _replace_all_but(message: Any, kept: str, serialized: bytes) -> None:
    for field in message.DESCRIPTOR.fields:
        if field.name != kept:
            message.ClearField(field.name)
    message.MergeFromString(serialized)
