"""Fitting a model to a converter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from regraft import _core
from regraft._answers import Findings
from regraft._json import from_json
from regraft._keywords import (
    AdaptOptions,
    FilePath,
    Model,
    Runtime,
    plain_keywords,
    plain_model,
    refuse_others,
)
from regraft._messages import with_keywords
from regraft._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Adaptation(Findings):
    """The findings, and the model if there is one. Printing it gives the command's report."""

    result: Result | None
    report: str = field(repr=False)

    def __str__(self) -> str:
        return self.report


def adapt(
    model: Model,
    output: FilePath | None = None,
    *,
    runner: FilePath | Sequence[FilePath] | None = None,
    runtime: Runtime | None = None,
    target: FilePath = "default",
    save_target: FilePath | None = None,
    answers: FilePath | None = None,
    max_calls: int | None = None,
    progress: Callable[[str], object] | None = None,
    **options: Unpack[AdaptOptions],
) -> Adaptation:
    """Finds out what a converter refuses, fixes that, and writes its target.

    The answer is true if the converter takes a verified model. It does not raise if there is none.

    Args:
        model: A path, a serialized model, or an `onnx.ModelProto`.
        output: Where to write the result. The files that show a failure go beside it.
        runner: The converter's command line, or its words.
        runtime: In place of that, a runtime of this Python.
        target: The target to start from.
        save_target: Where to write the target that is learnt.
        answers: Where to keep the converter's answers; by default beside `output`.
        max_calls: How often the converter may be called; 500 by default.
        progress: Is called with a sentence for each limit and each fix, as they are found.
        options: The keywords of `rewrite`. Its `rules` are tried as lowerings.
    """
    keywords = dict(locals())
    refuse_others(keywords.pop("options"), AdaptOptions)
    del keywords["progress"]
    plain = plain_model(keywords.pop("model"))
    run = _core.Run(progress)
    answer = run.json("adapt", model=plain, **plain_keywords(keywords | options))
    return Adaptation(
        **vars(from_json(Findings, answer["findings"])),
        result=Result(run) if answer["has_run"] else None,
        report=with_keywords(answer["report"]).rstrip("\n"),
    )
