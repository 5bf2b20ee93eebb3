"""Rewrites ONNX models by rules that live in YAML files.

    result = regraft.rewrite("model.onnx", dims={"batch": 1}, verify=True)
    result.save("out.onnx")

Each function does what the command of its name does. It takes a model as a path, as bytes or as an
`onnx.ModelProto`, leaves that unchanged unless told `inplace=True`, and releases the GIL.
"""

from regraft import _core
from regraft._answers import (
    AuditExcerpt,
    AuditNode,
    Binding,
    BuiltinDescription,
    Cause,
    Change,
    CheckResult,
    Comparison,
    Culprit,
    Description,
    Diff,
    DiffNode,
    Explanation,
    Forecast,
    Fuzzing,
    History,
    Match,
    Miss,
    ModelInfo,
    OpDescription,
    OutputComparison,
    ParameterDescription,
    ReplayResult,
    Root,
    RuleDescription,
    RuleDiff,
    RuleFailure,
    RulePart,
    RuleTally,
    RuleTest,
    RuleTests,
    RuntimeComparison,
    SearchResult,
    StageTime,
    TensorInfo,
    Timings,
    UnsupportedNode,
)
from regraft._audits import audit, diff, replay
from regraft._commands import check, explain, info, rewrite, search, verify
from regraft._errors import (
    Diagnostic,
    Error,
    ExpectationError,
    ModelError,
    OutputError,
    RegraftWarning,
    RewriteError,
    RuleError,
    VerificationError,
)
from regraft._peers import simplify, slim
from regraft._result import Audit, Result, Tally
from regraft._rules import list as list
from regraft._rules import test

__version__: str = _core.version

# Without `list`, so that importing * leaves Python's own alone.
__all__ = [
    "Audit",
    "AuditExcerpt",
    "AuditNode",
    "Binding",
    "BuiltinDescription",
    "Cause",
    "Change",
    "CheckResult",
    "Comparison",
    "Culprit",
    "Description",
    "Diagnostic",
    "Diff",
    "DiffNode",
    "Error",
    "ExpectationError",
    "Explanation",
    "Forecast",
    "Fuzzing",
    "History",
    "Match",
    "Miss",
    "ModelError",
    "ModelInfo",
    "OpDescription",
    "OutputComparison",
    "OutputError",
    "ParameterDescription",
    "RegraftWarning",
    "ReplayResult",
    "Result",
    "RewriteError",
    "Root",
    "RuleDescription",
    "RuleDiff",
    "RuleError",
    "RuleFailure",
    "RulePart",
    "RuleTally",
    "RuleTest",
    "RuleTests",
    "RuntimeComparison",
    "SearchResult",
    "StageTime",
    "Tally",
    "TensorInfo",
    "Timings",
    "UnsupportedNode",
    "VerificationError",
    "audit",
    "check",
    "diff",
    "explain",
    "info",
    "replay",
    "rewrite",
    "search",
    "simplify",
    "slim",
    "test",
    "verify",
]
