"""What bad input raises, and what doubtful input warns with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from regraft._answers import Comparison
from regraft._messages import with_keywords


@dataclass(frozen=True)
class Diagnostic:
    """One problem, and where it is. Lines and columns count from 1."""

    severity: Literal["error", "warning"]
    message: str
    file: str | None
    line: int | None
    column: int | None


class Error(Exception):
    """The input or the usage is bad. Its text is the command's, with keywords for flags."""

    diagnostics: Sequence[Diagnostic] = ()

    @classmethod
    def _of(cls, text: str, problems: Sequence[dict[str, Any]]) -> "Error":
        for each in problems:
            message, each["message"] = each["message"], with_keywords(each["message"])
            text = text.replace(message, each["message"])
        error = cls(text)
        error.diagnostics = [Diagnostic(**each) for each in problems]
        return error


class ModelError(Error):
    """A model cannot be read."""


class RuleError(Error):
    """A rule file, a target file or a pattern has mistakes, or is not there."""


class RewriteError(Error):
    """A request does not fit the model, or the rules never come to an end on it."""


class ExpectationError(RewriteError):
    """A rule or a pass has fired another number of times than is expected."""


class OutputError(Error):
    """A file cannot be written."""


class VerificationError(Error):
    """`rewrite(verify=True)` could not confirm that the result computes what the model did."""

    comparison: Comparison


class RegraftWarning(UserWarning):
    """What the command would print as a warning."""
