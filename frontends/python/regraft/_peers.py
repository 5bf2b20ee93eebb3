"""`onnxsim.simplify` and `onnxslim.slim`, with their own arguments, over `rewrite`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from regraft import _peer_names, _rules
from regraft._answers import ModelInfo
from regraft._commands import info, rewrite
from regraft._errors import Error, RegraftWarning, VerificationError
from regraft._keywords import FilePath, Model, Names, as_model
from regraft._result import Result

if TYPE_CHECKING:
    import onnx
    from numpy.typing import ArrayLike

# None stands for a model's only input.
Shapes = Mapping[Any, Sequence[int]]

_DTYPES = {"fp16": "float16", "fp32": "float32", "int32": "int32", "bool": "bool"}
# With more weights than this, a result may not fit one file.
_MOST_INSIDE = 2**31 - 2**27


def simplify(
    model: Model,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: Shapes | None = None,
    test_input_shapes: Shapes | None = None,
    skipped_optimizers: Names | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, ArrayLike] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: FilePath | None = None,
    include_subgraph: bool = False,
    unused_output: Names | None = None,
    tensor_size_threshold: str = "1.5GB",
    mutable_initializer: bool = False,
    *,
    inline_functions: bool = False,
    import_custom_schemas: bool = True,
    input_shapes: Shapes | None = None,
    target_opset_version: int | None = None,
    check_rtol: float = 1e-4,
    check_atol: float = 1e-5,
    output_path: FilePath | None = None,
    external_data_threshold: str = "100MB",
    **others: object,
) -> tuple[onnx.ModelProto, bool]:
    """Stands in for `onnxsim.simplify`. Returns the new model, and whether it passed the check.

    Any `check_n` above 0 verifies. Unless `check_rtol` or `check_atol` is changed, that is within
    regraft's own tolerance. A failed check warns of the reason, and writes no `output_path`.
    `dynamic_input_shape`, `include_subgraph` and `import_custom_schemas` are never needed.

    Raises:
        Error: For an argument that regraft cannot honour, and as `rewrite` does.
    """
    _refuse_changed("simplify", others, _peer_names.SIMPLIFY_DEFAULTS)
    if _bytes_in("tensor_size_threshold", tensor_size_threshold) < 2**30:
        raise _refusal("tensor_size_threshold", tensor_size_threshold)
    if isinstance(target_opset_version, str):
        raise _refusal("target_opset_version", target_opset_version)
    disable = _ids("skipped_optimizers", skipped_optimizers, _peer_names.OPTIMIZERS)
    disable += [_peer_names.OPTIMIZERS["fuse_bn_into_conv"]] if skip_fuse_bn else []
    disable += [] if perform_optimization else [_every_rule(), "cse"]
    disable += ["fold-constants"] if skip_constant_folding else []
    disable += ["infer-shapes"] if skip_shape_inference else []
    enable = [] if mutable_initializer else ["freeze-initializers"]
    enable += ["inline-functions"] if inline_functions else []
    keywords: dict[str, Any] = {"enable": enable, "disable": disable, "opset": target_opset_version}
    keywords["fold_all"] = not skip_constant_folding

    model = as_model(model)
    about = info(model)
    shapes = _by_input("overwrite_input_shapes", input_shapes or overwrite_input_shapes, about)
    shapes = {name: [n if n > 0 else -1 for n in shape] for name, shape in shapes.items()}
    if unused := set(_names(unused_output)):
        outputs = [output.name for output in about.outputs]
        if not unused < set(outputs):
            raise Error(f"error: unused_output has to name some, but not all, of {outputs}")
        keywords["inputs"] = [each.name for each in about.inputs if not each.has_default]
        keywords["outputs"] = [name for name in outputs if name not in unused]
    if output_path is not None:
        threshold = _bytes_in("external_data_threshold", external_data_threshold)
        keywords["external_data"] = about.weight_bytes > min(threshold, _MOST_INSIDE)
    if check_n > 0:
        tests = _by_input("test_input_shapes", test_input_shapes, about)
        keywords.update(verify=True, write_anyway=True, test_shapes=tests)
        keywords.update(feeds=input_data, custom_ops=custom_lib)
        if (check_rtol, check_atol) != (1e-4, 1e-5):
            keywords.update(rtol=check_rtol, atol=check_atol)

    result = _run(model, about, shapes, keywords)
    check = result.verification
    if check is not None and not check:
        warnings.warn(f"the check has failed: {check.reason}", RegraftWarning, stacklevel=2)
        return result.model, False
    if output_path is not None:
        result.save(output_path)
    return result.model, True


def slim(
    model: Model,
    output: FilePath | None = None,
    *,
    output_model: FilePath | None = None,
    model_check: bool = False,
    model_check_inputs: Names | None = None,
    input_shapes: Names | Shapes | None = None,
    inputs: Names | None = None,
    outputs: Names | None = None,
    dtype: str | None = None,
    no_shape_infer: bool = False,
    skip_optimizations: Names | None = None,
    skip_fusion_patterns: Names | None = None,
    save_as_external_data: bool = False,
    verbose: bool = False,
    **others: object,
) -> onnx.ModelProto | None:
    """Stands in for `onnxslim.slim`. Returns the new model, or None if it writes that to a file.

    If `model_check` fails, it warns of the reason, writes nothing, and returns None too.

    Raises:
        Error: For an argument that regraft cannot honour, and as `rewrite` does.
    """
    _refuse_changed("slim", others, _peer_names.SLIM_DEFAULTS)
    if isinstance(model, list):
        raise Error("error: regraft cannot honour a list as the model; call info() on each")
    if dtype not in (None, "fp16", "fp32"):
        raise _refusal("dtype", dtype)
    skips = (
        _peer_names.OPTIMIZATIONS | {"graph_fusion": _every_rule()} if skip_optimizations else {}
    )
    disable = _ids("skip_optimizations", skip_optimizations, skips)
    disable += _ids("skip_fusion_patterns", skip_fusion_patterns, _peer_names.FUSION_PATTERNS)
    disable += ["infer-shapes"] if no_shape_infer else []
    keywords: dict[str, Any] = {"enable": "freeze-initializers", "disable": disable}
    keywords["target"] = Path(__file__).with_name("_slim.yaml")

    model = as_model(model)
    about = info(model, tensors="" if inputs or outputs else None)
    keywords |= _interface(about, _names(inputs), _names(outputs), dtype)
    if not isinstance(input_shapes, Mapping):
        written = _pairs("input_shapes", input_shapes)
        input_shapes = {name: _sizes("input_shapes", text) for name, text in written.items()}
    if output := output or output_model:
        is_large = about.weight_bytes > _MOST_INSIDE
        keywords.update(output=output, external_data=save_as_external_data or is_large)
    if model_check:
        given = _pairs("model_check_inputs", model_check_inputs)
        feeds = {name: given.pop(name) for name in list(given) if given[name].endswith(".npy")}
        tests = {name: _sizes("model_check_inputs", text) for name, text in given.items()}
        keywords.update(verify=True, feeds=feeds, test_shapes=tests)

    try:
        result = _run(model, about, input_shapes, keywords)
    except VerificationError as error:
        reason = error.comparison.reason
        warnings.warn(f"the check has failed: {reason}", RegraftWarning, stacklevel=2)
        return None
    if verbose:
        print(result)
    return None if output else result.model


def _run(model: Model, about: ModelInfo, shapes: Shapes, keywords: dict[str, Any]) -> Result:
    """The peers also overwrite fixed sizes, which takes a run that frees them first."""
    dynamic: dict[str, dict[int, str]] = {}
    for each in about.inputs:
        sizes = zip(each.shape or (), shapes.get(each.name, ()), strict=False)
        for axis, (old, new) in enumerate(sizes):
            if isinstance(old, int) and new not in (old, -1):
                dynamic.setdefault(each.name, {})[axis] = f"axis_{axis}_from_{old}_to_{new}"
    if dynamic:
        checks = {key: keywords.get(key) for key in ("verify", "write_anyway", "custom_ops")}
        freed = rewrite(model, target="none", dynamic=dynamic, **cast(Any, checks))
        if freed.verification is not None and not freed.verification:
            return freed
        model = freed.model
    return rewrite(model, shapes=shapes, **keywords)


def _interface(
    about: ModelInfo, inputs: list[str], outputs: list[str], dtype: str | None
) -> dict[str, Any]:
    """Each of `inputs` and `outputs` is `NAME` or `NAME:TYPE`. `dtype` is for the ends too."""
    types = {each.name: each.dtype for each in about.inputs + about.outputs + (about.tensors or [])}
    old_type = {"fp16": "float32", "fp32": "float16", None: ""}[dtype]
    keywords: dict[str, Any] = {"precision": dtype and _DTYPES[dtype], "retypes": {}}
    for key, given, own in [("inputs", inputs, about.inputs), ("outputs", outputs, about.outputs)]:
        for word in given or [each.name for each in own if not each.has_default]:
            name, _, suffix = word.rpartition(":")
            if word in types or not name:
                name, suffix = word, dtype if dtype and types.get(word) == old_type else ""
            elif suffix not in _DTYPES:
                raise _refusal(key, word)
            if suffix and _DTYPES[suffix] != types.get(name):
                keywords["retypes"][name] = _DTYPES[suffix]
            if given:
                keywords.setdefault(key, []).append(name)
    return keywords


def _names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _refusal(argument: str, value: object) -> Error:
    return Error(f"error: regraft cannot honour {value!r:.200} as {argument}")


def _refuse_changed(
    function: str, given: Mapping[str, object], harmless: Mapping[str, Sequence[object]]
) -> None:
    for name, value in given.items():
        if name not in harmless:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
        if value not in harmless[name]:
            raise _refusal(name, value)


def _ids(argument: str, names: Names | None, patterns: Mapping[str, str]) -> list[str]:
    for name in _names(names):
        if name not in patterns:
            raise _refusal(argument, name)
    return [patterns[name] for name in _names(names) if patterns[name]]


def _every_rule() -> str:
    return "|".join(rule.id for rule in _rules.list("rules"))


def _by_input(argument: str, shapes: Shapes | None, about: ModelInfo) -> Shapes:
    inputs = [each.name for each in about.inputs if not each.has_default]
    if None in (shapes or {}) and len(inputs) != 1:
        raise Error(f"error: {argument} has to name one of the inputs {inputs}")
    return {inputs[0] if name is None else name: shape for name, shape in (shapes or {}).items()}


def _pairs(argument: str, words: Names | None) -> dict[str, str]:
    pairs = {}
    for word in _names(words):
        name, _, value = word.rpartition(":")
        if not name:
            raise Error(f"error: {argument} takes NAME:VALUE, not {word!r}")
        pairs[name] = value
    return pairs


def _sizes(argument: str, text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise Error(f"error: {argument} takes sizes such as 1,3,224, not {text!r}") from None


def _bytes_in(argument: str, text: str) -> float:
    size = re.fullmatch(r"(\d+(?:\.\d*)?) *([KMGT]?)B", text.strip().upper())
    if not size:
        raise Error(f"error: {argument} takes a size such as '100MB', not {text!r}")
    return float(size[1]) * 1024.0 ** ["", "K", "M", "G", "T"].index(size[2])
