"""What a pickle holds of a run, and what is left of a folder's.

Each class has the methods of `_core.Run` that its user calls.
"""

from __future__ import annotations

import os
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
        return StoredAudit(run.audit_json(b""), run.report_html(), inputs)

    def audit_json(self, _folder: bytes, /) -> str:
        return self.json

    def changes_json(self) -> str:
        return self.json

    def save_audit(self, json: bytes, report: bytes, /) -> None:
        for what, path, text in [("audit", json, self.json), ("report", report, self.report)]:
            if path:
                self._write("save_stored_record", what=what, path=path, contents=text.encode())

    def _write(self, command: str, **arguments: object) -> None:
        _core.Session().call(command, inputs=list(map(os.fsencode, self.inputs)), **arguments)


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

    def save(self, path: bytes, /) -> None:
        self._write("save_stored_model", path=path, contents=self.model)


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
