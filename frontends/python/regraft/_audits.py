"""The commands that read audits: `audit`, `replay` and `diff`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from regraft import _core
from regraft._answers import AuditExcerpt, Diff, ReplayResult
from regraft._json import from_json
from regraft._keywords import FilePath, Model, Source, listed, plain_model, plain_path
from regraft._result import Audit


def audit(
    audit: Audit | FilePath, *, rule: str | None = None, node: str | None = None
) -> AuditExcerpt:
    """Summarizes an audit by rule, or picks the firings of a `rule` or the history of a `node`.

    Each is an RE2 pattern that matches whole names, or a name as it is.
    """
    return from_json(AuditExcerpt, _core.ask("audit", audit=_source(audit), rule=rule, node=node))


def replay(
    audit: Audit | FilePath,
    model: Model,
    output: FilePath | None = None,
    *,
    files: FilePath | Sequence[FilePath] = (),
) -> ReplayResult:
    """Repeats the run of an audit, and writes `output` only if the result is the same.

    It does not raise if it differs. `files` are more folders in which to look for the run's rule,
    target and data files.
    """
    folders: list[FilePath] = listed(files)
    keywords: dict[str, object] = {"files": [plain_path(each) for each in folders]}
    if output is not None:
        keywords["output"] = plain_path(output)
    answer = _core.ask("replay", audit=_source(audit), model=plain_model(model), **keywords)
    return from_json(ReplayResult, answer)


def diff(first: Model | Audit, second: Model | Audit) -> Diff:
    """Compares two models by structure, whatever their inner names, or two audits by rule."""
    if isinstance(first, Audit) or isinstance(second, Audit) or _names_audit(first, second):
        answer = _core.ask("diff_audits", first=_source(first), second=_source(second))
    else:
        answer = _core.ask("diff", first=plain_model(first), second=plain_model(second))
    return from_json(Diff, answer)


def _names_audit(*given: Model) -> bool:
    paths = [plain_path(each) for each in given if isinstance(each, str | os.PathLike)]
    return any(_core.ask("is_audit", path=path) for path in paths if os.path.isfile(path))


def _source(audit: Audit | Model) -> Source:
    if isinstance(audit, Audit):
        return b"<audit>", audit._run.audit_json(b".").encode()
    if isinstance(audit, str | os.PathLike):
        return plain_path(audit), None
    raise TypeError(f"an audit is a path or a regraft.Audit, not {type(audit).__name__}")
