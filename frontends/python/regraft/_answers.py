"""The results of the commands. Their fields are those that `--json` prints.

`tools/generate.py` writes the classes, from `frontends/library/jobs/records.h`.
"""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Change:
    """A count, before a rewrite and after it."""

    before: int
    after: int


@dataclass(frozen=True)
class StageTime:
    """The seconds that a stage took, and its rules and passes, and counts of its work."""

    name: str
    seconds: float
    seconds_by_id: dict[str, float]
    work: dict[str, int]


@dataclass(frozen=True)
class Timings:
    """The seconds of each step, such as `read`, and the stages of the step `rewrite`."""

    steps: dict[str, float]
    stages: list[StageTime]


@dataclass(frozen=True)
class OutputComparison:
    """An output's worst error, what is allowed there, and its lowest SNR in dB."""

    name: str
    largest_error: float
    allowed: float
    agrees: bool
    snr: float


@dataclass(frozen=True)
class Culprit:
    """The first firing that broke the model. `example` has its nodes in ONNX's text syntax."""

    step: int
    rule: str
    source: str
    nodes: list[str]
    example: str | None = None


@dataclass(frozen=True)
class RuntimeComparison:
    """What your own runtime makes of the new model. `runs` are those in which it agrees."""

    name: str
    outcome: Literal["agrees", "accepts", "refuses", "differs", "not run"]
    fails_on_original: bool
    runs: list[str]
    outputs: list[OutputComparison]
    log: str | None


@dataclass(frozen=True)
class Comparison:
    """The result of running two models. It is true if they agree."""

    verdict: Literal["agree", "differ", "not verified"]
    reason: str | None
    runs: list[str]
    outputs: list[OutputComparison]
    notes: list[str]
    culprit: Culprit | None = None
    runtime: RuntimeComparison | None = None
    firings: int | None = None
    exercised: int | None = None
    trusted: list[str] | None = None

    def __bool__(self) -> bool:
        return self.verdict == "agree"


@dataclass(frozen=True)
class TensorInfo:
    """A tensor. Each size is a number, a name or expression, or None if nothing is known."""

    name: str
    type: str
    dtype: str | None
    shape: list[int | str | None] | None
    has_default: bool
    op: str | None
    scope: str


@dataclass(frozen=True)
class ModelInfo:
    """What a model takes and gives, and what it is made of."""

    ir_version: int
    opsets: dict[str, int]
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    nodes: int
    ops: dict[str, int]
    weight_bytes: int
    weight_bytes_by_type: dict[str, int]
    tensors: list[TensorInfo] | None = None


@dataclass(frozen=True)
class Root:
    """A node: its op, its name, its first output's name, and the graph that it is in."""

    op: str
    name: str
    output: str
    scope: str


@dataclass(frozen=True)
class UnsupportedNode(Root):
    """A node that a target cannot run, with the values that are beyond the limit."""

    found: str


@dataclass(frozen=True)
class Cause:
    """A limit of a target, and the nodes that are beyond it. No limit means no entry for the op."""

    limit: str
    part: str
    place: str
    why: str
    source: str
    confirmed: bool
    advice: str
    nodes: list[UnsupportedNode]


@dataclass(frozen=True)
class Forecast:
    """What `regraft rewrite` would leave, with these flags added."""

    flags: list[str]
    nodes: int
    unsupported: int
    adapters: int
    partitions: int


@dataclass(frozen=True)
class CheckResult:
    """Which nodes a target cannot run. It is true if there are none."""

    target: str
    nodes: int
    unsupported: int
    adapters: int
    partitions: int
    causes: list[Cause]
    adapter_nodes: list[Root]
    forecasts: list[Forecast]

    def __bool__(self) -> bool:
        return self.unsupported == 0


@dataclass(frozen=True)
class Binding:
    """What a name of a pattern stands for: a tensor's name, or an operand as a rule writes it."""

    value: str
    type: str
    constant: bool


@dataclass(frozen=True)
class Match:
    """An occurrence of a pattern. `outside_use` says why a rule would need `shared` there."""

    root: Root
    bindings: dict[str, Binding]
    outside_use: str


@dataclass(frozen=True)
class RulePart:
    """A part of a rule as it is written, and its `file:line`."""

    source: str
    text: str


@dataclass(frozen=True)
class Miss:
    """Why a pattern did not match at one node. The misses of a group failed in the same way."""

    root: Root
    group: int
    path: list[RulePart]
    reason: str
    details: list[str]
    advice: str


@dataclass(frozen=True)
class SearchResult:
    """The matches, or if there are none, the misses, nearest first. It is true if there are any."""

    matches: list[Match]
    misses: list[Miss]

    def __bool__(self) -> bool:
        return bool(self.matches)


@dataclass(frozen=True)
class Explanation:
    """How often a rule fired, and why it did not elsewhere."""

    rule: str
    source: str
    enabled: bool
    fired: int
    summary: str
    advice: str
    misses: list[Miss]


@dataclass(frozen=True)
class RuleFailure:
    """An example that fails, or a counterexample, which has no `source`."""

    source: str | None
    reason: str
    graph: str | None


@dataclass(frozen=True)
class Fuzzing:
    """Of the graphs that were made up, how many a rule rewrote."""

    tried: int
    fired: int
    unchecked: int


@dataclass(frozen=True)
class RuleTest:
    """How one rule has done on its examples, and on graphs that were made up."""

    id: str
    source: str
    status: Literal["passed", "failed", "untested"]
    examples: int
    failures: list[RuleFailure]
    warnings: list[str]
    fuzz: Fuzzing | None


@dataclass(frozen=True)
class RuleTests:
    """How each rule has done. It is true if they have passed."""

    rules: list[RuleTest]
    passed: bool

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Description:
    """A pass, or a target, which may have a `release`."""

    id: str
    why: str
    release: str | None = None


@dataclass(frozen=True)
class RuleDescription:
    """A rule, and whether the target runs it."""

    id: str
    why: str
    source: str
    fidelity: Literal["exact", "rounding", "finite", "lossy"]
    enabled: bool


@dataclass(frozen=True)
class ParameterDescription:
    """A parameter, with the value in force."""

    id: str
    why: str
    type: str
    choices: list[str]
    value: str


@dataclass(frozen=True)
class OpDescription:
    """An op that a rule or target file declares."""

    id: str
    why: str
    signature: str
    gives: str
    source: str


@dataclass(frozen=True)
class BuiltinDescription:
    """A function that guards and rewrites can call."""

    id: str
    why: str
    signature: str


@dataclass(frozen=True)
class RuleTally:
    """A rule's firings and refusals, and the nodes that it removed and added."""

    fired: int
    refused: int
    removed: int
    added: int
    source: str


@dataclass(frozen=True)
class AuditNode:
    """A node of a run. Its `id` is unique within the run."""

    id: int
    op: str
    name: str


@dataclass(frozen=True)
class History:
    """The nodes of the input that a node came from, and those that it became."""

    node: AuditNode
    in_input: bool
    in_output: bool
    steps: list[int]
    origins: list[AuditNode]
    heirs: list[AuditNode]
    heir_initializers: list[str]


@dataclass(frozen=True)
class AuditExcerpt:
    """The part of an audit that was asked for. It is true if there is one."""

    target: str
    nodes: Change
    summary: dict[str, RuleTally]
    run: dict[str, Any]
    histories: list[History] | None = None
    firings: list[dict[str, Any]] | None = None
    refusals: list[dict[str, Any]] | None = None
    miss: str | None = None

    def __bool__(self) -> bool:
        return self.miss is None


@dataclass(frozen=True)
class ReplayResult:
    """What was not as recorded. It is true if the result is the same."""

    same: bool
    output: str | None
    data_file: str | None
    differences: list[str]
    notes: list[str]

    def __bool__(self) -> bool:
        return self.same


@dataclass(frozen=True)
class DiffNode(Root):
    """A node that only one of two models has, with its operands and attributes."""

    text: str


@dataclass(frozen=True)
class RuleDiff:
    """A rule in two audits. If its counts are equal, it fired with other nodes."""

    fired: Change
    refused: Change


@dataclass(frozen=True)
class Diff:
    """How two models or two audits differ. It is true if they are the same."""

    same: bool
    differences: list[str]
    removed: list[DiffNode]
    added: list[DiffNode]
    rules: dict[str, RuleDiff]

    def __bool__(self) -> bool:
        return self.same


@dataclass(frozen=True)
class Limit:
    """Something that a converter refuses, or gets wrong."""

    what: str
    evidence: str


@dataclass(frozen=True)
class Obstacle:
    """What nothing has fixed. `rule` is the skeleton of a rule file for it."""

    what: str
    nodes: list[str]
    reason: str
    log: str | None
    rule: str | None
    model_file: str | None
    rule_file: str | None


@dataclass(frozen=True)
class Advice:
    """Flags of the command that may help, as a list of words."""

    why: str
    flags: list[str]


@dataclass(frozen=True)
class Findings:
    """What was learnt of a converter. It is true if that takes a verified model."""

    outcome: Literal["taken", "not fixed", "refuses relu", "out of calls", "not verified"]
    converter: str
    calls: int
    recalled: int
    limits: list[Limit]
    fixes: list[str]
    obstacles: list[Obstacle]
    advice: list[Advice]
    target: str | None
    target_file: str | None
    answers_file: str | None

    def __bool__(self) -> bool:
        return self.outcome == "taken"
