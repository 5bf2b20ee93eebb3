"""Feeds a model and runs it in ONNX Runtime.

NAME.json, if it lies beside NAME.onnx, says how to feed the model. Every key is optional:

    {"dims": [{"batch": 3}, {"batch": 1}],   the named dimensions, one run for each entry
     "shapes": {"x": [1, 3, 48, 192]},       whole shapes, for inputs with unnamed dimensions
     "feeds": {"sr": 16000},                 fixed values; a single number fills its input
     "tolerance": 1e-4}                      of an output's largest value
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray

Inputs = dict[str, NDArray[Any]]

DEFAULT_SIZE = 2
FATAL_ERRORS_ONLY = 4


@dataclass(frozen=True)
class Case:
    """A model, and how to feed it."""

    model: onnx.ModelProto
    dims: list[dict[str, int]]
    shapes: dict[str, list[int]]
    feeds: dict[str, Any]
    tolerance: float


def load_case(path: Path) -> Case:
    notes_path = path.with_suffix(".json")
    notes = json.loads(notes_path.read_text()) if notes_path.exists() else {}
    return Case(
        model=onnx.load(path),
        dims=notes.get("dims") or [{}],
        shapes=notes.get("shapes", {}),
        feeds=notes.get("feeds", {}),
        tolerance=notes.get("tolerance", 1e-4),
    )


def required_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    defaults = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in defaults]


def make_inputs(case: Case, dims: dict[str, int], spread: float = 1) -> Inputs:
    """Seeded inputs. `spread` is the standard deviation of the floats."""
    random = np.random.default_rng(0)
    inputs: Inputs = {}
    for value in required_inputs(case.model):
        tensor = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = case.shapes.get(value.name) or [
            dim.dim_value if dim.HasField("dim_value") else dims.get(dim.dim_param, DEFAULT_SIZE)
            for dim in tensor.shape.dim
        ]
        if value.name in case.feeds:
            given = case.feeds[value.name]
            data = np.full(shape, given) if np.isscalar(given) else given
        elif "mask" in value.name and dtype.kind == "i":
            data = np.ones(shape)
            data[1:, ..., (shape[-1] + 1) // 2 :] = 0  # Every row but the first ends in padding.
        elif dtype.kind in "iub":
            has_two_values = dtype.kind == "b" or value.name == "token_type_ids"
            data = random.integers(0, 2 if has_two_values else 4, shape)
        else:
            data = random.normal(0, spread, shape)
        inputs[value.name] = np.asarray(data).astype(dtype)
    return inputs


def open_session(model: onnx.ModelProto | Path, *, optimized: bool) -> ort.InferenceSession:
    """A session on one CPU thread, with all of the runtime's optimizations or with none."""
    levels = ort.GraphOptimizationLevel
    options = ort.SessionOptions()
    options.graph_optimization_level = (
        levels.ORT_ENABLE_ALL if optimized else levels.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    options.log_severity_level = FATAL_ERRORS_ONLY
    source = model if isinstance(model, Path) else model.SerializeToString()
    return ort.InferenceSession(source, options, ["CPUExecutionProvider"])
