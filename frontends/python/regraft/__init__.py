"""Rewrites ONNX models by rules that live in YAML files.

    result = regraft.rewrite("model.onnx", dims={"batch": 1}, verify=True)
    result.save("out.onnx")

Each function does what the command of its name does. It takes a model as a path, as bytes or as an
`onnx.ModelProto`, leaves that unchanged unless told `inplace=True`, and releases the GIL.
"""

from regraft import _core
from regraft._answers import (
    Binding,
    Cause,
    Change,
    CheckResult,
    Comparison,
    Culprit,
    Explanation,
    Forecast,
    Match,
    Miss,
    ModelInfo,
    OutputComparison,
    Root,
    RulePart,
    RuntimeComparison,
    SearchResult,
    StageTime,
    TensorInfo,
    Timings,
    UnsupportedNode,
)
from regraft._commands import check, explain, info, rewrite, search, verify
from regraft._errors import (
    Diagnostic,
    Error,
    ModelError,
    OutputError,
    RegraftWarning,
    RewriteError,
    RuleError,
    VerificationError,
)
from regraft._result import Audit, Result, Tally

__version__: str = _core.version

__all__ = [
    "Audit",
    "Binding",
    "Cause",
    "Change",
    "CheckResult",
    "Comparison",
    "Culprit",
    "Diagnostic",
    "Error",
    "Explanation",
    "Forecast",
    "Match",
    "Miss",
    "ModelError",
    "ModelInfo",
    "OutputComparison",
    "OutputError",
    "RegraftWarning",
    "Result",
    "RewriteError",
    "Root",
    "RuleError",
    "RulePart",
    "RuntimeComparison",
    "SearchResult",
    "StageTime",
    "Tally",
    "TensorInfo",
    "Timings",
    "UnsupportedNode",
    "VerificationError",
    "check",
    "explain",
    "info",
    "rewrite",
    "search",
    "verify",
]
