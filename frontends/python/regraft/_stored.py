"""What a pickle holds of a run, and what is left of a folder's.

Each class has the methods of `_core.Run` that its user calls.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from regraft import _core
from regraft._errors import Error


@dataclass(frozen=True)
class StoredAudit:
    json: str
    report: str
    inputs: list[Path]
    """The rule and target files, which nothing may be written over."""

    @staticmethod
    def of(run: _core.Run | StoredAudit) -> StoredAudit:
        if isinstance(run, StoredAudit):
            return StoredAudit(run.json, run.report, run.inputs)
        inputs = [path.absolute() for path in run.target_files()]
        return StoredAudit(run.audit_json(""), run.report_html(), inputs)

    def audit_json(self, _folder: str, /) -> str:
        return self.json

    def changes_json(self) -> str:
        return self.json

    def save_audit(self, json: str, report: str, /) -> None:
        if json:
            _core.save_record(self.json, json, "audit", self.inputs)
        if report:
            _core.save_record(self.report, report, "report", self.inputs)


@dataclass(frozen=True)
class StoredRun(StoredAudit):
    model: bytes
    summary: str
    text: str

    @staticmethod
    def whole(run: _core.Run | StoredRun) -> StoredRun:
        audit = StoredAudit.of(run)
        summaries = run.summary_json(), run.summary_text()
        return StoredRun(audit.json, audit.report, audit.inputs, run.to_bytes(), *summaries)

    def summary_json(self) -> str:
        return self.summary

    def summary_text(self) -> str:
        return self.text

    def to_bytes(self) -> bytes:
        return self.model

    def save(self, path: str, /) -> None:
        _core.save_model_bytes(self.model, path, self.inputs)


@dataclass(frozen=True)
class FolderRun:
    """The models of a folder may not fit the memory together, so only summaries are kept."""

    summary: str
    text: str

    def summary_json(self) -> str:
        return self.summary

    def summary_text(self) -> str:
        return self.text

    def refuse(self, *_arguments: object) -> NoReturn:
        raise Error("error: a folder's models and audits are only in the files that were written")

    audit_json = changes_json = save_audit = to_bytes = save = refuse
