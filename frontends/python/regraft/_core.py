"""The library's side of a command: its errors, its warnings, its run and that run's weights."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regraft import _errors, _library
from regraft._installed import installed_targets
from regraft._messages import with_keywords

if TYPE_CHECKING:
    from onnx import TensorProto


def ask(command: str, /, **arguments: object) -> Any:
    """Runs a command that answers in JSON, and leaves nothing behind."""
    return Session().json(command, **arguments)


@dataclass(frozen=True)
class Weight:
    """The `raw_data` of a tensor, which stays where it is, and enough to know it again."""

    tensor: TensorProto
    size: int
    hash: int
    head: bytes
    tail: bytes

    @staticmethod
    def of(tensor: TensorProto, data: bytes) -> Weight:
        """`data` is what the tensor holds now."""
        return Weight(tensor, len(data), _library.hash_of(data), data[:2048], data[-2048:])

    def __len__(self) -> int:
        return self.size


class Session(_library.Session):
    def __init__(self, progress: Callable[[str], object] | None = None) -> None:
        super().__init__()
        self._progress = progress
        # The library knows a weight by its place here, and reads the copies until it releases them.
        self._weights: list[Weight] = []
        self._copies: dict[int, bytes] = {}

    def _plain(self, value: Any, lent: list[bytes]) -> object:
        if not isinstance(value, Weight):
            return super()._plain(value, lent)
        self._weights.append(value)
        fingerprint = {name: getattr(value, name) for name in ("size", "hash", "head", "tail")}
        plain = {name: self._plain(each, lent) for name, each in fingerprint.items()}
        return plain | {"id": len(self._weights) - 1}

    def _reply(self, kind: str, data: bytes) -> bytes | None:
        match kind:
            case "warning":
                _warn(data.decode(errors="replace"))
            case "progress" if self._progress is not None:
                self._progress(data.decode())
            case "installed_targets":
                return b"\0".join(map(os.fsencode, installed_targets()))
            case "borrow":
                self._copies[int(data)] = self._weights[int(data)].tensor.raw_data
                return self._copies[int(data)]
            case "release":
                del self._copies[int(data)]
        return None

    def _exception(self, error: Mapping[str, Any], arguments: Mapping[str, object]) -> Exception:
        if "diagnostics" not in error:
            return super()._exception(error, arguments)
        kind: type[_errors.Error] = getattr(_errors, error["kind"])
        return kind._of(error["text"], error["diagnostics"])


def _warn(printed: str) -> None:
    """The warning points at the line that has called the package."""
    message, newline, source = printed.partition("\n")
    level = 1
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__package__") != __package__:
            break
        level += 1
    text = with_keywords(message) + newline + source
    warnings.warn(text, _errors.RegraftWarning, stacklevel=level)


class Run(Session):
    """A session in which `rewrite` or `adapt` leaves its model and its audit."""

    def summary_json(self) -> str:
        return self.text("summary_json")

    def summary_text(self) -> str:
        return self.text("summary_text")

    def audit_json(self, folder: bytes, /) -> str:
        return self.text("audit_json", folder=folder)

    def changes_json(self) -> str:
        return self.text("changes_json")

    def report_html(self) -> str:
        return self.text("report_html")

    def target_files(self) -> list[Path]:
        return [Path(os.fsdecode(name)) for name in self.call("target_files").split(b"\0")[:-1]]

    def to_bytes(self) -> bytes:
        return self.call("to_bytes")

    def save(self, path: bytes, /) -> None:
        self.call("save", path=path)

    def save_audit(self, json: bytes, report: bytes, /) -> None:
        self.call("save_audit", json=json, report=report)

    def detach_weights(self) -> tuple[bytes, list[Detached]]:
        """The model without its big tensors, and those, as `weights.h` says."""
        serialized, detached = self.call("detach_weights"), []
        for place, each in enumerate(self.json("list_detached")):
            source = None if each["source"] is None else self._weights[each["source"]]
            detached.append(Detached(self, place, each["size"], source))
        return serialized, detached


@dataclass(frozen=True)
class Detached:
    """A tensor of a result, whose `raw_data` Python has to fill in."""

    run: Run
    place: int
    size: int
    source: Weight | None
    """The caller's weight that has these bytes."""

    def read(self) -> bytes:
        # Protobuf takes no buffer but `bytes`, and going through another would cost a copy.
        data = bytes(self.size)
        self.run.call("read_detached", place=self.place, into=data)
        return data

    def share(self, copy: Weight) -> None:
        """Makes the run take the bytes from `copy`, and from where they were if that is changed."""
        self.run.call("share_detached", place=self.place, copy=copy)
