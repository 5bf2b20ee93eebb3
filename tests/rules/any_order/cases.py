"""Turns a model that may be anything into a case: a valid model, and inputs on which it runs."""

import random
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

RUNS = 4


class Unfit(Exception):
    """A random choice gave no valid model, and another should be tried."""


@dataclass
class Case:
    model: onnx.ModelProto
    feeds: list[dict | None]
    """The inputs of each run, or None where the model fails on them."""
    parts: tuple["Case", ...] = ()


def open_session(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The runtime plans the reuse of buffers by ONNX's inference, even where it disagrees with it.
    options.enable_mem_reuse = False
    return ort.InferenceSession(model.SerializeToString(), options)


def size_of(symbol, run):
    """Symbols mostly differ in the first run, are 1 in the second, and then are 1 by turns."""
    number = sum(symbol.encode())
    return [2 + number % 4, 1, 1 if number % 2 else 4, 3 if number % 2 else 1][run]


def draw(numbers, dims, dtype, run):
    """Large values reach the bounds of clamps, and small ones do not saturate a Softmax."""
    shape = [size_of(d, run) if isinstance(d, str) else d for d in dims]
    if dtype.kind == "b":
        return np.asarray(numbers.random(shape) < 0.6)
    if dtype.kind in "iu":
        # Only the smallest are likely to do as indices.
        low, high = [(-7, 8), (0, 2), (0, 4), (1, 6)][run]
        return np.asarray(numbers.integers(low, high, shape)).astype(dtype)
    return np.asarray(numbers.normal(0, [3, 1, 1, 3][run], shape)).astype(dtype)


def draw_inputs(model, numbers, run):
    feeds, defaults = {}, {tensor.name for tensor in model.graph.initializer}
    for value in model.graph.input:
        # An initializer that is also an input is overridden in the last run.
        if value.name in defaults and run < RUNS - 1:
            continue
        if not value.type.HasField("tensor_type"):
            raise Unfit
        tensor = value.type.tensor_type
        dims = [
            d.dim_value if d.HasField("dim_value") else d.dim_param or "?" * (axis + 1)
            for axis, d in enumerate(tensor.shape.dim)
        ]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feeds[value.name] = draw(numbers, dims, dtype, run)
    return feeds


def common_shape(arrays):
    """With None for each size that varies."""
    if len({array.ndim for array in arrays}) != 1:
        raise Unfit
    shapes = [array.shape for array in arrays]
    return [s[0] if len(set(s)) == 1 else None for s in zip(*shapes, strict=True)]


def declare(name, result, shape=None):
    """A declaration that fits a tensor or a sequence which the runtime gave."""
    if isinstance(result, np.ndarray):
        code = helper.np_dtype_to_tensor_dtype(result.dtype)
        return helper.make_tensor_value_info(name, code, shape)
    if not result:
        raise Unfit
    code = helper.np_dtype_to_tensor_dtype(result[0].dtype)
    return helper.make_tensor_sequence_value_info(name, code, None)


def every_value(model, feeds):
    """What each value of the main graph holds in one run, by name."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    names = [name for node in model.graph.node for name in node.output if name]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return constants | feeds | dict(zip(names, open_session(probe).run(None, feeds), strict=True))


def joins_alike(node, shapes, result):
    axis = node.attribute[0].i
    return all(np.array_equal(np.delete(shape, axis), np.delete(result, axis)) for shape in shapes)


def has_bias_per_channel(_, shapes, result):
    return all(bias == result[1:2] for bias in shapes[2:])


# What ONNX demands of a node's shapes, its checker may not see, and the runtime lets pass.
DEMANDS = {
    "Concat": joins_alike,
    "Conv": has_bias_per_channel,
    "ConvTranspose": has_bias_per_channel,
    "PRelu": lambda _, shapes, result: shapes[0] == result,
}


def meets_demands(model, feeds):
    nodes = [node for node in model.graph.node if node.op_type in DEMANDS]
    values = every_value(model, feeds) if nodes else {}
    return all(
        DEMANDS[node.op_type](
            node, [values[name].shape for name in node.input if name], values[node.output[0]].shape
        )
        for node in nodes
    )


def make_case(model, rng: random.Random):
    """Declares the outputs anew, and keeps the runs that succeed. Raises Unfit if none does."""
    numbers = np.random.default_rng(rng.getrandbits(32))
    for output in model.graph.output:
        output.ClearField("type")
    del model.graph.value_info[:]
    feeds, results = [], []
    try:  # Neither ONNX Runtime's errors nor ONNX's share a base class.
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        session = open_session(model)
        for run in range(RUNS):
            inputs = draw_inputs(model, numbers, run)
            try:
                results.append(session.run(None, inputs))
            except Exception:
                inputs = None
            feeds.append(inputs)
        if not results or not all(meets_demands(model, f) for f in feeds if f is not None):
            raise Unfit
        # A random op, or a BatchNormalization that trains, gives other results each time.
        again = session.run(None, next(inputs for inputs in feeds if inputs is not None))
        np.testing.assert_equal(again, results[0])
        for output, found in zip(model.graph.output, zip(*results, strict=True), strict=True):
            shape = [None] * len(common_shape(found)) if hasattr(found[0], "shape") else None
            output.CopyFrom(declare(output.name, found[0], shape))
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        raise Unfit from error
    return Case(model, feeds)


def prefix_captures(graph, names, prefix):
    """`add_prefix` passes over the initializers that subgraphs capture."""
    for body in (each.g for node in graph.node for each in node.attribute if each.HasField("g")):
        for node in body.node:
            node.input[:] = [prefix + name if name in names else name for name in node.input]
        prefix_captures(body, names, prefix)


def side_by_side(cases):
    """One case that holds several of one opset, which spares starts of the program."""
    model, feeds = onnx.ModelProto(), [{} for _ in range(RUNS)]
    for number, case in enumerate(cases):
        prefix = f"g{number}_"
        part = onnx.compose.add_prefix(case.model, prefix)
        prefix_captures(part.graph, {each.name for each in case.model.graph.initializer}, prefix)
        for value in part.graph.input:
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_param:
                    dim.dim_param = prefix + dim.dim_param
        if number:
            part.ClearField("opset_import")
        model.MergeFrom(part)
        spare = next(inputs for inputs in case.feeds if inputs is not None)
        for merged, inputs in zip(feeds, case.feeds, strict=True):
            merged.update({prefix + name: array for name, array in (inputs or spare).items()})
    return Case(model, feeds, tuple(cases))
