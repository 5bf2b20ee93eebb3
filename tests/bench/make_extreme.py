"""Writes the large models of speed.py.

usage: make_extreme.py KIND SIZE OUT.onnx

Each kind is a function here. SIZE counts nodes, parts, or the MiB of weights in OUT.onnx.data.
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

WIDTH = 2048


def model_of(nodes: list[NodeProto], weights: list[TensorProto], width: int) -> ModelProto:
    """From `x` to the last node's output."""
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", width])
    y = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [None, width])
    graph = helper.make_graph(nodes, "extreme", [x], [y], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def users(count: int, _: Path) -> ModelProto:
    """The readers differ, so that none is merged, and what they read is replaced under them."""
    nodes = [helper.make_node("Tanh", ["x"], ["t"]), helper.make_node("Identity", ["t"], ["v"])]
    weights, total = [], "x"
    for i in range(count):
        weights.append(numpy_helper.from_array(np.full(4, i + 2, np.float32), f"w{i}"))
        nodes.append(helper.make_node("Mul", ["v", f"w{i}"], [f"m{i}"]))
        nodes.append(helper.make_node("Add", [total, f"m{i}"], [total := f"s{i}"]))
    return model_of(nodes, weights, 4)


def concat(count: int, _: Path) -> ModelProto:
    """Each of its inputs is replaced."""
    nodes, last = [], "x"
    for i in range(count):
        nodes.append(helper.make_node("Tanh", [last], [last := f"t{i}"]))
        nodes.append(helper.make_node("Identity", [last], [f"v{i}"]))
    nodes.append(helper.make_node("Concat", [f"v{i}" for i in range(count)], ["y"], axis=0))
    return model_of(nodes, [], 4)


def external(mib: int, out: Path, op: str = "Identity") -> ModelProto:
    """Layers with weights of 16 MiB, each of which goes through `op`."""
    random, nodes, weights, last = np.random.default_rng(0), [], [], "x"
    data = out.with_name(out.name + ".data")
    with data.open("wb") as file:
        for i in range(mib // 16):
            place = {"location": data.name, "offset": file.tell(), "length": 4 * WIDTH**2}
            file.write(random.random((WIDTH, WIDTH), np.float32).tobytes())
            weight = TensorProto(name=f"w{i}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH])
            weight.data_location = TensorProto.EXTERNAL
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            nodes.append(helper.make_node(op, [f"w{i}"], [f"t{i}"]))
            nodes.append(helper.make_node("MatMul", [last, f"t{i}"], [f"m{i}"]))
            nodes.append(helper.make_node("Tanh", [f"m{i}"], [last := f"y{i}"]))
    return model_of(nodes, weights, WIDTH)


def transposed(mib: int, out: Path) -> ModelProto:
    return external(mib, out, "Transpose")


def index(value: int | list[int], name: str) -> TensorProto:
    return numpy_helper.from_array(np.array(value, np.int64), name)


def series(count: int) -> list[NodeProto]:
    """Makes `t0` and so on, which all differ."""
    names = ["x", *(f"t{i}" for i in range(count))]
    return [helper.make_node("Tanh", [a], [b]) for a, b in itertools.pairwise(names)]


def joined(stem: str, count: int) -> NodeProto:
    return helper.make_node("Concat", [f"{stem}{i}" for i in range(count)], ["y"], axis=0)


def nested(count: int, _: Path) -> ModelProto:
    """A Concat of Concats, of which every other one is along its axis."""
    nodes = series(count)
    for i in range(count):
        operands = [f"t{i}", "x"] if i % 2 == 0 else [f"a{i}", f"b{i}"]
        if i % 2 == 1:
            nodes.append(helper.make_node("Split", [f"t{i}"], operands[::-1], axis=1))
        nodes.append(helper.make_node("Concat", operands, [f"c{i}"], axis=i % 2))
    return model_of([*nodes, joined("c", count)], [], 4)


def scaled(count: int, _: Path) -> ModelProto:
    """Each part of a Split has a factor of its own."""
    nodes = [helper.make_node("Split", ["x"], [f"p{i}" for i in range(count)], axis=0)]
    nodes += [helper.make_node("Mul", [f"p{i}", f"w{i}"], [f"m{i}"]) for i in range(count)]
    weights = [numpy_helper.from_array(np.array(i + 2, np.float32), f"w{i}") for i in range(count)]
    return model_of([*nodes, joined("m", count)], weights, 4)


def picked(count: int, _: Path) -> ModelProto:
    """Each item of a list is read."""
    nodes = series(count)
    nodes.append(helper.make_node("SequenceConstruct", [f"t{i}" for i in range(count)], ["list"]))
    nodes += [helper.make_node("SequenceAt", ["list", f"i{i}"], [f"p{i}"]) for i in range(count)]
    places = [index(count - 1 - i, f"i{i}") for i in range(count)]
    return model_of([*nodes, joined("p", count)], places, 4)


def peeked(count: int, _: Path) -> ModelProto:
    """Each item of a list is made of the one before."""
    nodes = [helper.make_node("SequenceConstruct", ["x"], ["s0"])]
    for i in range(count):
        nodes.append(helper.make_node("SequenceAt", [f"s{i}", "last"], [f"p{i}"]))
        nodes.append(helper.make_node("Tanh", [f"p{i}"], [f"t{i}"]))
        nodes.append(helper.make_node("SequenceInsert", [f"s{i}", f"t{i}"], [f"s{i + 1}"]))
    nodes.append(helper.make_node("ConcatFromSequence", [f"s{count}"], ["y"], axis=0))
    return model_of(nodes, [index(-1, "last")], 4)


def rows(count: int, _: Path) -> ModelProto:
    """A Slice for each row of the input, of a Concat and of a table, as in an unrolled loop."""
    nodes = [*series(count), joined("t", count)]
    for i in range(count):
        for source in ("x", "y", "table"):
            operands = [source, f"b{i}", f"b{i + 1}"]
            nodes.append(helper.make_node("Slice", operands, [f"{source}{i}"]))
        nodes.append(helper.make_node("Sum", [f"x{i}", f"y{i}", f"table{i}"], [f"s{i}"]))
    nodes.append(helper.make_node("Concat", [f"s{i}" for i in range(count)], ["z"], axis=0))
    table = np.arange(4 * count, dtype=np.float32).reshape(count, 4)
    bounds = [index([i], f"b{i}") for i in range(count + 1)]
    return model_of(nodes, [numpy_helper.from_array(table, "table"), *bounds], 4)


def summed(count: int, _: Path) -> ModelProto:
    """A Max of Transposes, which cannot move past it for the sake of one more input."""
    nodes = series(count)
    nodes += [helper.make_node("Transpose", [f"t{i}"], [f"p{i}"]) for i in range(count)]
    nodes.append(helper.make_node("ReduceMax", ["x"], ["most"]))
    nodes.append(helper.make_node("Max", [*(f"p{i}" for i in range(count)), "most"], ["m"]))
    return model_of([*nodes, helper.make_node("Transpose", ["m"], ["y"])], [], 4)


def mixed(count: int, _: Path) -> ModelProto:
    """One value is the left side of many products, none of them with a weight."""
    nodes = [*series(count), helper.make_node("Transpose", ["x"], ["left"])]
    nodes += [helper.make_node("MatMul", ["left", f"t{i}"], [f"m{i}"]) for i in range(count)]
    return model_of([*nodes, joined("m", count)], [], 4)


def twins(count: int, _: Path) -> ModelProto:
    """Weights that agree at both ends."""
    nodes, weights, last = [], [], "x"
    for i in range(count):
        values = np.zeros(1024, np.float32)
        values[512] = i + 1
        weights.append(numpy_helper.from_array(values, f"w{i}"))
        nodes.append(helper.make_node("PRelu", [last, f"w{i}"], [last := f"v{i}"]))
    return model_of(nodes, weights, 1024)


def appended(count: int, _: Path) -> ModelProto:
    """A Concat that grows by one part at a time."""
    nodes, last = series(count), "x"
    for i in range(count):
        nodes.append(helper.make_node("Concat", [last, f"t{i}"], [last := f"c{i}"], axis=0))
    return model_of(nodes, [], 4)


def listed(count: int, _: Path) -> ModelProto:
    """A sequence that does."""
    nodes = [*series(count), helper.make_node("SequenceEmpty", [], [last := "s"])]
    for i in range(count):
        nodes.append(helper.make_node("SequenceInsert", [last, f"t{i}"], [last := f"s{i}"]))
    return model_of([*nodes, helper.make_node("ConcatFromSequence", [last], ["y"], axis=0)], [], 4)


def unbound(count: int, _: Path) -> ModelProto:
    """Each part of a Split loses its axis, is worked on, and gets it back."""
    nodes = [helper.make_node("Split", ["x"], [f"p{i}" for i in range(count)], axis=0)]
    for i in range(count):
        nodes.append(helper.make_node("Squeeze", [f"p{i}", "axes"], [f"q{i}"]))
        nodes.append(helper.make_node("Tanh", [f"q{i}"], [f"t{i}"]))
        nodes.append(helper.make_node("Unsqueeze", [f"t{i}", "axes"], [f"u{i}"]))
    return model_of([*nodes, joined("u", count)], [index([0], "axes")], 4)


def deep(count: int, _: Path) -> ModelProto:
    """A chain of blocks of seven nodes, of which five can go."""
    block = [
        helper.make_node("MatMul", ["", ""], [""]),
        helper.make_node("Cast", [""], [""], to=TensorProto.DOUBLE),
        helper.make_node("Cast", [""], [""], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["", "halves"], [""]),
        helper.make_node("Reshape", ["", "whole"], [""]),
        helper.make_node("Identity", [""], [""]),
        helper.make_node("Tanh", [""], [""]),
    ]
    blocks = count // len(block)
    model = model_of(block * blocks, [index([-1, 2, 2], "halves"), index([-1, 4], "whole")], 4)
    graph, last = model.graph, "x"
    for i, node in enumerate(graph.node):
        node.name, node.input[0] = f"n{i}", last
        node.output[0] = last = f"v{i}"
    graph.output[0].name = last
    for i, values in enumerate(np.random.default_rng(0).normal(size=(blocks, 16)).astype("f")):
        graph.node[i * len(block)].input[1] = name = f"w{i}"
        graph.initializer.add(
            name=name, data_type=TensorProto.FLOAT, dims=[4, 4], raw_data=values.tobytes()
        )
    return model


MAKERS: dict[str, Callable[[int, Path], ModelProto]] = {
    maker.__name__: maker
    for makers in (
        (deep, external, transposed),
        (users, concat, nested, scaled, picked, peeked, rows, summed, mixed),
        (twins, appended, listed, unbound),
    )
    for maker in makers
}

if __name__ == "__main__":
    kind, size, path = sys.argv[1:]
    Path(path).write_bytes(MAKERS[kind](int(size), Path(path)).SerializeToString())
