"""Writes the models of speed.py that make_large.py lacks.

usage: make_extreme.py users COUNT OUT.onnx     one value that so many nodes read
       make_extreme.py concat COUNT OUT.onnx    a Concat of so many inputs
       make_extreme.py transposed MIB OUT.onnx  a Transpose of each 16 MiB weight, in OUT.onnx.data
"""

import sys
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


def transposed(mib: int, out: Path) -> ModelProto:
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
            nodes.append(helper.make_node("Transpose", [f"w{i}"], [f"t{i}"]))
            nodes.append(helper.make_node("MatMul", [last, f"t{i}"], [f"m{i}"]))
            nodes.append(helper.make_node("Tanh", [f"m{i}"], [last := f"y{i}"]))
    return model_of(nodes, weights, WIDTH)


MAKERS = {"users": users, "concat": concat, "transposed": transposed}

if __name__ == "__main__":
    kind, size, path = sys.argv[1:]
    Path(path).write_bytes(MAKERS[kind](int(size), Path(path)).SerializeToString())
