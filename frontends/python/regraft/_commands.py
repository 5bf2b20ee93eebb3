"""The commands, as functions."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, cast

from regraft import _core
from regraft._answers import CheckResult, Comparison, Explanation, ModelInfo, SearchResult
from regraft._errors import Error, VerificationError
from regraft._json import from_json
from regraft._keywords import (
    Fidelity,
    FilePath,
    Model,
    Names,
    ParameterValue,
    Requests,
    Runtime,
    Samples,
    TargetOptions,
    as_model,
    listed,
    plain_keywords,
    plain_model,
    refuse_others,
)
from regraft._messages import with_keywords
from regraft._result import Result
from regraft._stored import FolderRun

if TYPE_CHECKING:
    import onnx
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def rewrite(
    model: Model,
    output: FilePath | None = None,
    *,
    target: FilePath = "default",
    rules: FilePath | Sequence[FilePath] = (),
    enable: Names = (),
    disable: Names = (),
    parameters: Mapping[str, ParameterValue] | None = None,
    fidelity: Fidelity | None = None,
    # From here to `trust_dim_names`, `tools/generate.py` writes the keywords and their help.
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    constants: Mapping[str, ArrayLike | FilePath] | None = None,
    inputs: Names = (),
    outputs: Names = (),
    dynamic: Mapping[str, Mapping[int, str]] | None = None,
    opset: int | None = None,
    retypes: Mapping[str, str] | None = None,
    renames: Mapping[str, str] | None = None,
    ir_version: int | None = None,
    fold_all: bool = False,
    precision: Literal["float16", "bfloat16", "float32"] | None = None,
    keep_float32: Names = (),
    trust_dim_names: bool = False,
    audit: FilePath | None = None,
    report: FilePath | None = None,
    expect: Mapping[str, int | str] | None = None,
    provenance: bool = False,
    stop_after: int | None = None,
    verify: bool = False,
    feeds: Mapping[str, ArrayLike | FilePath] | None = None,
    samples: Samples | None = None,
    test_dims: Mapping[str, int] | None = None,
    test_shapes: Mapping[str, Sequence[int]] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    time_limit: float | None = None,
    time_budget: float | None = None,
    memory_budget: float | None = None,
    write_anyway: bool = False,
    runtime: Runtime | None = None,
    runner: FilePath | Sequence[FilePath] | None = None,
    custom_ops: FilePath | Sequence[FilePath] | None = None,
    external_data: bool | None = None,
    dry_run: bool = False,
    timings: bool = False,
    inplace: bool = False,
) -> Result:
    """Rewrites a copy of the model by a target's rules and your own.

    Args:
        model: A path, a serialized model, an `onnx.ModelProto`, or what `torch.onnx.export`
            returns. Only `inplace` changes it. For a folder, `output`, `audit` and `report` are
            folders too, and the result has only counts and verdicts.
        output: Where to write the result. Without it, no model is written.
        target: A target's name or file; "none" does nothing.
        rules: Your own rules, run before and after the target's: files, folders, or YAML text. A
            string counts as text if it has a line break or ": ", or starts with "{".
        enable: RE2 patterns. Switches on the rules and passes whose whole id matches.
        disable: Switches them off, even if `enable` matches too.
        parameters: Values for the target's parameters. A list or a map may be a `.json` file.
        fidelity: How far results may change, in place of the target's own limit.
        dims: Sizes for named dimensions of the inputs.
        shapes: Shapes for inputs, where -1 leaves an axis as it is.
        constants: For a tensor, the constant that replaces it: a number, nested lists or an array.
        inputs: The tensors that become the inputs, in order.
        outputs: The tensors that become the outputs, in order.
        dynamic: For an input, the fixed axes to free, each with the name of its new dimension.
        opset: The opset to convert the model to.
        retypes: For an input or an output, its new element type, such as int32.
        renames: For an input, an output or a named dimension, its new name.
        ir_version: The IR version to set, for an older runtime.
        fold_all: Fold constants however much the model grows, up to 1 GiB a node.
        precision: The type to convert weights and arithmetic to.
        keep_float32: RE2 patterns for the whole op or name of nodes that stay float32.
        trust_dim_names: Takes open axes of the inputs to be equal if their names are.
        audit: Where to write every firing and refusal, as JSON.
        report: Where to write a page of HTML that shows the run.
        expect: For the id of a rule or a pass, how often it has to fire: 12, ">=1" or "<=3".
        provenance: Says in the metadata which rules made the model and each new node.
        stop_after: Ends the run after this many firings.
        verify: Runs both models before anything is written.
        feeds: With `verify` or `precision`, an array or a .npy file for an input.
        samples: Likewise, arrays by name, a .npz file or a folder of samples, or a list of those.
        test_dims: Likewise, sizes to run at. Unlike `dims`, they do not change the model.
        test_shapes: The same for whole shapes.
        atol: With `verify`, how much error to allow.
        rtol: With `verify`, how much error to allow for each unit of a value.
        time_limit: With `verify`, the seconds of processor time for one run of a model.
        time_budget: With `verify`, the seconds that it may take.
        memory_budget: With `verify`, the MiB of memory that it may take.
        write_anyway: With `verify`, writes and returns the result even if it is not verified.
        runtime: With `verify`, a runtime of this Python in which the result has to work too.
        runner: With `verify`, a command line, or its words, that stands for any other runtime.
        custom_ops: With `verify`, libraries of custom ops for ONNX Runtime.
        external_data: Whether saving puts the weights in a data file. By default, if they were.
        dry_run: Does everything but write `output`.
        timings: Measures the time by stage, pass and rule, for `Result.timings`.
        inplace: Turns the `onnx.ModelProto` itself into the result, which saves copying its
            weights. After an error or a dry run, it is as it was.

    Raises:
        VerificationError: With `verify`, if the models differ or cannot be run.
        ExpectationError: If a rule fires another number of times than is expected.
        Error: Or another kind of it, if the input is bad.
    """
    keywords = dict(locals())
    needing_verify = ["atol", "rtol", "time_limit", "time_budget", "memory_budget"]
    needing_verify += ["runtime", "runner", "custom_ops"]
    if not precision:
        needing_verify += ["feeds", "samples", "test_dims", "test_shapes"]
    for name in needing_verify:
        if keywords[name] is not None and not verify:
            raise Error(f"error: {name} requires verify=True")
    source = as_model(keywords.pop("model"))
    plain = plain_model(source)
    is_proto = isinstance(plain, list) and not isinstance(source, bytes | bytearray | memoryview)
    proto = cast("onnx.ModelProto", source) if is_proto else None
    if keywords.pop("inplace") and proto is not model:
        raise TypeError(f"inplace=True takes a ModelProto, not {type(model).__name__}")
    run: _core.Run | FolderRun
    if isinstance(plain, bytes) and os.path.isdir(plain):
        if output is None and not dry_run:
            raise Error("error: a folder needs an output, or dry_run=True")
        answer = _core.ask("rewrite_folder", model=plain, **plain_keywords(keywords))
        run, failure = FolderRun(answer["summary"], answer["text"]), answer["failure"]
    else:
        run = _core.Run()
        failure = run.json("rewrite", model=plain, **plain_keywords(keywords))
    if failure is None:
        return Result(run, proto, inplace=inplace and not dry_run)
    text = failure["text"]
    failed = json.loads(run.summary_json())
    if "models" in failed:
        *_, failed = failed["models"].values()
        text = f"{failed['model']}:\n{text}"
    comparison = failed["verification"]
    if "culprit" in comparison:
        comparison["culprit"]["example"] = failure["example"] or None
    error = VerificationError(with_keywords(text).rstrip("\n"))
    error.comparison = from_json(Comparison, comparison)
    raise error


def check(model: Model, target: FilePath, **options: Unpack[TargetOptions]) -> CheckResult:
    """Says which nodes a target cannot run and why, and what `rewrite` would leave of them.

    `options` are the keywords of `rewrite` from `rules` to `trust_dim_names`.
    """
    refuse_others(options, TargetOptions)
    keywords = plain_keywords({"target": target, **options})
    return from_json(CheckResult, _core.ask("check", model=plain_model(model), **keywords))


def explain(
    model: Model,
    rule: str,
    *,
    at: str | None = None,
    target: FilePath = "default",
    **options: Unpack[TargetOptions],
) -> Explanation:
    """Says why a rule does not fire: anywhere, or `at` the node that has this name or output.

    `options` are the keywords of `rewrite` from `rules` to `trust_dim_names`.
    """
    refuse_others(options, TargetOptions)
    keywords = plain_keywords({"target": target, **options})
    answer = _core.ask("explain", model=plain_model(model), rule=rule, at=at or "", **keywords)
    return from_json(Explanation, answer)


def search(
    model: Model,
    pattern: str,
    *,
    where: Names = (),
    use: FilePath | Sequence[FilePath] = (),
    **options: Unpack[Requests],
) -> SearchResult:
    """Finds where a pattern, written as in a rule's `match`, occurs.

    `where` are guards that must be provably true, and `use` are rule files whose definitions may be
    named. `options` are the keywords of `rewrite` from `dims` to `trust_dim_names`.
    """
    refuse_others(options, Requests)
    guards: list[str] = listed(where)
    files: list[FilePath] = listed(use)
    keywords = plain_keywords(options)
    keywords.update(pattern=pattern, where=guards, use=[os.fsencode(each) for each in files])
    return from_json(SearchResult, _core.ask("search", model=plain_model(model), **keywords))


def info(model: Model, *, tensors: str | None = None) -> ModelInfo:
    """Gives a model's inputs, outputs, ops and sizes.

    With `tensors`, an RE2 pattern, it also lists the inner tensors in whose name that is found.
    """
    return from_json(ModelInfo, _core.ask("info", model=plain_model(model), tensors=tensors))


def verify(
    original: Model,
    other: Model,
    *,
    target: FilePath = "none",
    rules: FilePath | Sequence[FilePath] = (),
    parameters: Mapping[str, ParameterValue] | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    feeds: Mapping[str, ArrayLike | FilePath] | None = None,
    samples: Samples | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    time_limit: float | None = None,
    time_budget: float | None = None,
    memory_budget: float | None = None,
    fidelity: Fidelity = "rounding",
    runtime: Runtime | None = None,
    runner: FilePath | Sequence[FilePath] | None = None,
    custom_ops: FilePath | Sequence[FilePath] | None = None,
) -> Comparison:
    """Checks and runs two models, and says whether they agree. It does not raise if they differ.

    `dims` and `shapes` are the sizes to run at. A float may err by `atol + rtol * abs(expected)`.
    Without those, `fidelity` and the element type set the tolerance. The ops that `target` and
    `rules` declare are run by their meanings. The other keywords are those of `rewrite`.
    Passing `time_limit`, or a crash of the runtime, raises `Error`.
    """
    keywords = dict(locals())
    keywords.update(test_dims=keywords.pop("dims"), test_shapes=keywords.pop("shapes"))
    models = {name: plain_model(keywords.pop(name)) for name in ("original", "other")}
    return from_json(Comparison, _core.ask("verify", **models, **plain_keywords(keywords)))
