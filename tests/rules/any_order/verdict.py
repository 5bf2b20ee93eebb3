"""Says whether a rewritten model is faithful, and tells a fault from an ill-conditioned graph.

A float may be off by a small share of its output's largest value. Beyond that, an element is at
fault unless the original is itself about as unsteady there, as it is at a Floor's step or after a
cancellation. That is measured: the original runs again with a rounding error put on each operand
and result of its arithmetic.
"""

import copy

import numpy as np
import onnx
from harness import interface
from onnx import helper
from rules.any_order.cases import declare, every_value, open_session

TOLERANCES = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-4}
# A double counts as a float, since attributes such as `epsilon` are no more precise.
ROUNDING_ERRORS = {"float16": 1e-3, "float32": 3e-7, "float64": 3e-7}
NOISY_RUNS = 24
ARITHMETIC = {
    *("Add", "Sub", "Mul", "Div", "Sum", "Mean", "Pow", "Sqrt", "Reciprocal", "Exp", "Log"),
    *("Erf", "Tanh", "Sigmoid", "HardSigmoid", "HardSwish", "Softplus", "LeakyRelu", "Gelu"),
    *("MatMul", "Gemm", "Einsum", "Conv", "ConvTranspose", "AveragePool", "GlobalAveragePool"),
    *("ReduceSum", "ReduceMean", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceSumSquare"),
    *("BatchNormalization", "InstanceNormalization", "LayerNormalization", "RMSNormalization"),
    *("GroupNormalization", "Softmax", "LogSoftmax", "Attention", "RotaryEmbedding", "Sin", "Cos"),
}


def with_rounding_errors(model, values):
    """A model with a new input for each factor that disturbs a value, and those values by input."""
    noisy, disturbed = onnx.ModelProto(), {}
    noisy.CopyFrom(model)
    graph = noisy.graph
    graph.ClearField("node")

    def disturb(source, result, array):
        factor = f"noise{len(disturbed)}"
        disturbed[factor] = array
        graph.input.append(declare(factor, array))
        graph.node.append(helper.make_node("Mul", [source, factor], [result]))

    for original in model.graph.node:
        node, result = copy.deepcopy(original), original.output[0]
        if node.op_type not in ARITHMETIC or values[result].dtype.kind != "f":
            graph.node.append(node)
            continue
        # An exponent has to stay whole.
        for at, name in enumerate(node.input[: 1 if node.op_type == "Pow" else None]):
            if name and values[name].dtype.kind == "f":
                node.input[at] = f"{result}.operand{at}"
                disturb(name, node.input[at], values[name])
        node.output[0] = f"{result}.exact"
        graph.node.append(node)
        disturb(node.output[0], result, values[result])
    return noisy, disturbed


def near_one(numbers, array):
    """Factors for an array. They spare the lowest number, with which masks swallow scores."""
    error = ROUNDING_ERRORS[array.dtype.name]
    factors = numbers.uniform(1 - error, 1 + error, array.shape)
    return np.where(abs(array) > np.finfo(array.dtype).max / 2, 1, factors).astype(array.dtype)


def tensors(model, results):
    """By name, with each item of a sequence by itself."""
    found = {}
    for output, result in zip(model.graph.output, results, strict=True):
        if isinstance(result, list):
            found |= {f"{output.name}[{at}]": item for at, item in enumerate(result)}
        else:
            found[output.name] = result
    return found


def distance(want, got):
    """For each element. It is infinite between a NaN and anything else."""
    if want.dtype.kind != "f":
        return np.where(want == got, 0, np.inf)
    with np.errstate(all="ignore"):
        gap = np.nan_to_num(np.abs(want.astype(float) - got), nan=np.inf, posinf=np.inf)
    return np.where((want == got) | (np.isnan(want) & np.isnan(got)), 0, gap)


def allowance(want):
    if want.dtype.kind != "f":
        return 0
    return TOLERANCES[want.dtype.name] * float(np.abs(want[np.isfinite(want)]).max(initial=0))


def unsteadiness(model, feeds, name, want):
    """How far rounding errors move each element of an output of the original."""
    noisy, disturbed = with_rounding_errors(model, every_value(model, feeds))
    session, numbers, gaps = open_session(noisy), np.random.default_rng(0), []
    for _ in range(NOISY_RUNS):
        noise = {factor: near_one(numbers, array) for factor, array in disturbed.items()}
        gaps.append(distance(want, tensors(model, session.run(None, feeds | noise))[name]))
    return np.max(gaps, axis=0)


def find_fault(case, rewritten):
    """The first way in which `rewritten` is unfaithful to the case, or None."""
    try:
        onnx.checker.check_model(rewritten, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return f"the checker refuses it: {error}"
    if interface(rewritten) != interface(case.model):
        return "the interface changed"
    runs = [feeds for feeds in case.feeds if feeds is not None]
    try:
        session = open_session(rewritten)
        results = [session.run(None, feeds) for feeds in runs]
    except Exception as error:  # ONNX Runtime's errors share no base class.
        return f"it does not run: {error}"
    session = open_session(case.model)
    for feeds, result in zip(runs, results, strict=True):
        wanted, found = tensors(case.model, session.run(None, feeds)), tensors(rewritten, result)
        if wanted.keys() != found.keys():
            return "a sequence has another length"
        for name, want in wanted.items():
            got = found[name]
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                return f"'{name}' is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            gap = distance(want, got)
            is_off = gap > allowance(want)
            if is_off.any():
                is_off &= gap > 4 * unsteadiness(case.model, feeds, name, want)
            if is_off.any():
                return (
                    f"'{name}' of shape {want.shape} has {got[is_off][:4]} for {want[is_off][:4]}"
                )
    return None
