"""Tells whether a simplified model can stand in for its original."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from running import Case, make_inputs, open_session, required_inputs

FLOAT16_TOLERANCE = 2e-3

# Large inputs reach the bounds of clamps. Small ones do not saturate a trained network.
SPREADS = (3, 1)


def is_valid(model: onnx.ModelProto) -> bool:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def interface(model: onnx.ModelProto) -> list[object]:
    """What a caller depends on. The outputs' declared shapes are left out: tools refine them."""

    def fixed_sizes(value: onnx.ValueInfoProto) -> list[int]:
        return [max(dim.dim_value, 0) for dim in value.type.tensor_type.shape.dim]

    return [
        [(v.name, v.type.tensor_type.elem_type, fixed_sizes(v)) for v in required_inputs(model)],
        [(v.name, v.type.tensor_type.elem_type) for v in model.graph.output],
    ]


def agree(want: NDArray[Any], got: NDArray[Any], tolerance: float) -> bool:
    if (want.shape, want.dtype) != (got.shape, got.dtype):
        return False
    if want.dtype.kind != "f":
        return np.array_equal(want, got)
    if want.dtype == np.float16:
        tolerance = max(tolerance, FLOAT16_TOLERANCE)
    largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    return np.allclose(got, want, rtol=0, atol=tolerance * largest, equal_nan=True)


def fault(case: Case, result: onnx.ModelProto) -> str | None:
    """The first way in which `result` fails the case's model, in a word or two, or None."""
    if not is_valid(result) and is_valid(case.model):
        return "invalid"
    if interface(result) != interface(case.model):
        return "other interface"
    runs = [make_inputs(case, dims, spread) for dims in case.dims for spread in SPREADS]

    def outputs(model: onnx.ModelProto) -> list[NDArray[Any]]:
        session = open_session(model, optimized=False)
        return [output for inputs in runs for output in session.run(None, inputs)]

    wanted = outputs(case.model)
    try:
        pairs = zip(wanted, outputs(result), strict=True)
    except Exception:  # ONNX Runtime's errors share no base class.
        return "does not run"
    return None if all(agree(want, got, case.tolerance) for want, got in pairs) else "wrong"
