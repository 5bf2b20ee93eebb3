"""What `rewrite` returns."""

from __future__ import annotations

import builtins
import functools
import json
from typing import TYPE_CHECKING, Any, TypedDict

from regraft import _core
from regraft._answers import Change, Comparison, Timings
from regraft._json import from_json
from regraft._keywords import FilePath, plain_path
from regraft._messages import with_keywords
from regraft._stored import FolderRun, StoredAudit, StoredRun

if TYPE_CHECKING:
    import onnx


class Tally(TypedDict):
    """How often a rule or a pass fired, and how often a firing was refused."""

    fired: int
    refused: int


class Audit:
    """What a rewrite did. Its parts are plain dictionaries, as `schemas/audit.json` has them."""

    summary: dict[str, Tally]
    """By the id of each rule and pass that fired or was refused."""

    def __init__(self, run: _core.Run | StoredAudit | FolderRun, summary: dict[str, Tally]) -> None:
        self._run = run
        self.summary = summary

    @property
    def firings(self) -> list[dict[str, Any]]:
        """Each firing in order, with its rule, its bindings and the nodes removed and added."""
        return self._entries["firings"]

    @property
    def refusals(self) -> list[dict[str, Any]]:
        """Each firing that was refused, with the reason."""
        return self._entries["refusals"]

    def to_json(self) -> str:
        """The whole audit. Unlike `save`, it does not say in which folders the files are."""
        return self._run.audit_json(b"")

    def save(self, path: FilePath) -> None:
        """Writes it as JSON, for `regraft audit` to read."""
        self._run.save_audit(plain_path(path), b"")

    def save_report(self, path: FilePath) -> None:
        """Writes a page of HTML that shows the run."""
        self._run.save_audit(b"", plain_path(path))

    def __reduce__(self) -> tuple[object, ...]:
        run = self._run
        return Audit, (run if isinstance(run, FolderRun) else StoredAudit.of(run), self.summary)

    @functools.cached_property
    def _entries(self) -> dict[str, list[dict[str, Any]]]:
        audit = json.loads(self._run.changes_json())
        return {key: audit[key] for key in ("firings", "refusals")}


class Result:
    """A rewritten model. Printing it gives the command's summary.

    Big weights stay in the files that the model was read from until they are asked for. If
    something else than regraft has overwritten those meanwhile, that raises an error. A pickle
    holds what `to_bytes` gives.
    """

    audit: Audit
    nodes: Change
    bytes: Change
    """Of the files, with external data."""
    ops: dict[str, Change]
    """The ops whose count has changed."""
    unsupported: Change | None
    """These three are as `check` counts them, for a target that says what it supports."""
    adapters: Change | None
    partitions: Change | None
    interface_changes: list[str]
    """A sentence for each change that callers of the model will notice."""
    notes: list[str]
    """A sentence for each thing that the run has left undone, and a keyword would do."""
    never_fired: list[str]
    """The ids of your own rules that were switched on, and did not fire."""
    verification: Comparison | None
    timings: Timings | None
    models: dict[str, Result]
    """For a folder, whose counts are sums, those of each model by its path from there."""

    def __init__(
        self,
        run: _core.Run | StoredRun | FolderRun,
        source: onnx.ModelProto | None = None,
        *,
        inplace: bool = False,
    ) -> None:
        summary = json.loads(run.summary_json())
        self._run = run
        self.audit = Audit(run, summary["summary"])
        self.nodes = from_json(Change, summary["nodes"])
        self.bytes = from_json(Change, summary["bytes"])
        self.ops = from_json(dict[str, Change], summary["ops"])
        self.unsupported = from_json(Change, summary.get("unsupported"))
        self.adapters = from_json(Change, summary.get("adapters"))
        self.partitions = from_json(Change, summary.get("partitions"))
        self.interface_changes = summary["interface_changes"]
        self.notes = [with_keywords(note) for note in summary["notes"]]
        self.never_fired = summary["never_fired"]
        self.verification = from_json(Comparison, summary.get("verification"))
        self.timings = from_json(Timings, summary.get("timings"))
        self.models = {
            name: Result(FolderRun(json.dumps(each), name))
            for name, each in summary.get("models", {}).items()
        }
        self._model = None
        if source is None or not isinstance(run, _core.Run):
            return
        from regraft import _protos

        # The caller may change the source at any time, so its weights are copied now.
        if inplace:
            _protos.build_in_place(run, source)
        self._model = source if inplace else _protos.build(run, shares=True)

    @functools.cached_property
    def model(self) -> onnx.ModelProto:
        """The new model, with every weight inside. `save` does not see its edits."""
        import onnx

        from regraft import _protos

        if not isinstance(self._run, _core.Run):
            stored: onnx.ModelProto = onnx.ModelProto.FromString(self._run.to_bytes())
            return stored
        return _protos.build(self._run, shares=False) if self._model is None else self._model

    def to_bytes(self) -> builtins.bytes:
        """The serialized model. Raises `OutputError` at 2 GiB; `save` has no limit."""
        return self._run.to_bytes()

    def save(self, path: FilePath) -> None:
        """Writes the model whole or not at all, with external data if it had any or needs it."""
        self._run.save(plain_path(path))

    def __reduce__(self) -> tuple[object, ...]:
        run = self._run
        return Result, (run if isinstance(run, FolderRun) else StoredRun.whole(run),)

    def __str__(self) -> str:
        return with_keywords(self._run.summary_text()).rstrip("\n")

    def __repr__(self) -> str:
        return f"<regraft.Result: {self.nodes.before} -> {self.nodes.after} nodes>"
