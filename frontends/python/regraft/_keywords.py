"""The types of the commands' arguments, and their way into the plain forms that `_core` takes."""

from __future__ import annotations

import io
import json
import os
import shlex
import sys
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    Protocol,
    TypeAlias,
    TypedDict,
    TypeVar,
)

from regraft import _core
from regraft._errors import Error, ModelError
from regraft._messages import PASS_FLAGS

if TYPE_CHECKING:
    import onnx
    from numpy.typing import ArrayLike


class Exported(Protocol):
    """What `torch.onnx.export` returns."""

    @property
    def model_proto(self) -> onnx.ModelProto: ...


Item = TypeVar("Item")
FilePath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "FilePath | bytes | bytearray | memoryview | onnx.ModelProto | Exported"
Names: TypeAlias = str | Sequence[str]
Sample: TypeAlias = "FilePath | Mapping[str, ArrayLike]"
Samples: TypeAlias = "Sample | Sequence[Sample]"
ParameterValue: TypeAlias = "ArrayLike | FilePath | Sequence[object] | Mapping[str, object]"
Fidelity: TypeAlias = Literal["exact", "rounding", "finite", "lossy"]
Runtime: TypeAlias = Literal["onnxruntime", "openvino", "opencv", "mnn", "ncnn", "tract", "iree"]
# A path, and the contents if they are in memory.
Source: TypeAlias = tuple[bytes, bytes | None]


class Requests(TypedDict, total=False):
    """The keywords of `rewrite` that change a model on purpose."""

    # From here to `trust_dim_names`, `tools/generate.py` writes the keywords.
    dims: Mapping[str, int] | None
    shapes: Mapping[str, Sequence[int]] | None
    constants: Mapping[str, ArrayLike | FilePath] | None
    inputs: Names
    outputs: Names
    dynamic: Mapping[str, Mapping[int, str]] | None
    opset: int | None
    retypes: Mapping[str, str] | None
    renames: Mapping[str, str] | None
    ir_version: int | None
    fold_all: bool
    precision: Literal["float16", "bfloat16", "float32"] | None
    keep_float32: Names
    trust_dim_names: bool


class RuleChoices(TypedDict, total=False):
    """The keywords of `rewrite` that choose among rules."""

    enable: Names
    disable: Names
    parameters: Mapping[str, ParameterValue] | None
    fidelity: Fidelity | None


class RuleOptions(RuleChoices, total=False):
    """Those, and the rules themselves."""

    rules: FilePath | Sequence[FilePath]


class TargetOptions(Requests, RuleOptions, total=False):
    """All of these."""


class AdaptOptions(TargetOptions, total=False):
    """Those, and the other keywords of `rewrite` that `adapt` passes on."""

    audit: FilePath | None
    report: FilePath | None
    expect: Mapping[str, int | str] | None
    provenance: bool
    feeds: Mapping[str, ArrayLike | FilePath] | None
    samples: Samples | None
    test_dims: Mapping[str, int] | None
    test_shapes: Mapping[str, Sequence[int]] | None
    atol: float | None
    rtol: float | None
    time_limit: float | None
    time_budget: float | None
    memory_budget: float | None
    write_anyway: bool
    external_data: bool | None
    custom_ops: FilePath | Sequence[FilePath] | None
    dry_run: bool
    timings: bool


def plain_path(path: FilePath) -> bytes:
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise Error(f"error: {name!r} is not a valid file name")
    return os.fsencode(name)


def as_model(model: Model) -> Model:
    """An exported program becomes its `ModelProto`, which it builds anew each time."""
    return getattr(model, "model_proto", model)


def plain_model(model: Model) -> bytes | list[bytes | _core.Weight]:
    """A path, or the serialized model in pieces."""
    model = as_model(model)
    if isinstance(model, str | os.PathLike):
        return plain_path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return [bytes(model)]
    import onnx
    from google.protobuf.message import EncodeError

    from regraft._protos import joined, pieces_of

    if not isinstance(model, onnx.ModelProto):
        hint = "; torch.onnx.export returns one only with dynamo=True" if model is None else ""
        kind = type(model).__name__
        raise TypeError(f"a model is a path, bytes or a ModelProto, not {kind}{hint}")
    try:
        return joined(pieces_of(model))
    except (EncodeError, ValueError) as cause:
        advice = "if it takes 2 GiB, save it with external data and give the path"
        raise ModelError(f"error: the model cannot be serialized; {advice}") from cause


def listed(items: Item | Iterable[Item]) -> list[Item]:
    """A string or a path alone counts as a list of one."""
    if isinstance(items, bytes | Mapping):
        raise TypeError(f"expected a string or a list, not {type(items).__name__}")
    if isinstance(items, Iterable) and not isinstance(items, str):
        return list(items)
    return [items]


def refuse_others(keywords: Mapping[str, object], known: type) -> None:
    for name in keywords.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")


def plain_keywords(keywords: Mapping[str, Any]) -> dict[str, object]:
    plain = {name: value for name, value in keywords.items() if value is not None}
    for name in plain.keys() & {"enable", "disable"}:
        plain[name] = listed(plain[name])
    for name in plain.keys() & {"output", "audit", "report", "save_target", "answers"}:
        plain[name] = plain_path(plain[name])
    toggles = {"verify", "dry_run", "timings", "trust_dim_names", "write_anyway", "provenance"}
    toggles.add("external_data")
    for name in plain.keys() & toggles:
        plain[name] = bool(plain[name])
    plain["rules"] = [_rules(each, i + 1) for i, each in enumerate(listed(plain.get("rules", ())))]
    plain["parameters"] = {name: _word(value) for name, value in _items(plain, "parameters")}
    plain["expect"] = {name: str(count) for name, count in _items(plain, "expect")}
    plain["feeds"] = {name: _array(name, value) for name, value in _items(plain, "feeds")}
    plain["custom_ops"] = [plain_path(each) for each in listed(plain.get("custom_ops", ()))]
    if sys.executable:
        plain["python"] = os.fsencode(sys.executable)
    if "target" in plain:
        plain["target"] = os.fsencode(plain["target"])
    if "runner" in plain:
        plain["runner"] = _command_line(plain["runner"])
    samples = plain.get("samples", ())
    samples = [samples] if isinstance(samples, Mapping) else listed(samples)
    plain["samples"] = [_sample(each, i + 1) for i, each in enumerate(samples)]
    for name, kind in [*PASS_FLAGS.values(), ("test_shapes", "shapes")]:
        if name in plain:
            plain[name] = _pass_option(plain, name, kind)
    return plain


def _pass_option(keywords: Mapping[str, Any], name: str, kind: str) -> object:
    match kind:
        case "bool":
            return bool(keywords[name])
        case "texts":
            return listed(keywords[name])
        case "shapes":
            return {key: list(shape) for key, shape in _items(keywords, name)}
        case "constants":
            items = _items(keywords, name)
            numbers = {key: json.dumps(value) for key, value in items if _is_number(value)}
            return numbers, {key: _array(key, value) for key, value in items if key not in numbers}
    return keywords[name]


def _items(keywords: Mapping[str, Any], name: str) -> list[tuple[str, Any]]:
    value = keywords.get(name, {})
    if not isinstance(value, Mapping):
        raise TypeError(f"{name!r} is a dictionary by name, not {type(value).__name__}")
    return list(value.items())


def _rules(rules: FilePath, place: int) -> Source:
    if isinstance(rules, str) and ("\n" in rules or ": " in rules or rules.startswith("{")):
        return f"<rules {place}>".encode(), rules.encode()
    return os.fsencode(rules), None


def _command_line(runner: FilePath | Sequence[FilePath]) -> bytes:
    if isinstance(runner, os.PathLike):
        runner = [os.path.abspath(runner)]  # A `Path` drops the "./" that keeps it off the PATH.
    line = runner if isinstance(runner, str) else shlex.join(map(os.fsdecode, runner))
    if not line:
        raise Error("error: the runner's command is empty")
    return os.fsencode(line)


def _sample(sample: Sample, place: int) -> Source:
    if not isinstance(sample, Mapping):
        return plain_path(sample), None
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in sample.items():
            path, contents = _array(name, value)
            if contents is None:
                archive.write(os.fsdecode(path), f"{name}.npy")
            else:
                archive.writestr(f"{name}.npy", contents)
    return f"<sample {place}>".encode(), file.getvalue()


def _word(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(plain_path(value))
    if isinstance(value, bool | Mapping | list | tuple) or getattr(value, "ndim", 0) > 0:
        return json.dumps(value, ensure_ascii=False, default=_plain_json)
    return str(value)


def _plain_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a parameter cannot hold a {type(value).__name__}")


def _is_number(value: object) -> bool:
    """Or nested lists of them. They have no element type, and an array would give them one."""
    if isinstance(value, list | tuple):
        return all(map(_is_number, value))
    return isinstance(value, int | float)


def _array(name: str, value: ArrayLike | FilePath) -> Source:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value), None
    import numpy as np

    array = np.asarray(value, order="C")
    if array.dtype.hasobject:
        raise TypeError(f"{name!r} takes numbers or an array, not {type(value).__name__}")
    # The file format has no place for the narrow types of ml_dtypes, which float32 all holds.
    is_narrow = array.dtype.type.__module__.startswith("ml_dtypes")
    array = array.astype(np.float32 if is_narrow else array.dtype.newbyteorder("<"), copy=False)
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return f"<array {name}>".encode(), file.getvalue()
