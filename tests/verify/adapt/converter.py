"""A made-up converter: converter.py LIMIT... MODEL FOLDER

Each limit is a Python expression that is true of a node `n` that it refuses. It may start with
`crash:`, `hang:`, `say TEXT:` or `wrong:`. With the last, every model is run, and those nodes give
their results plus 1. Each model's hash is added to the file $CALLS.

It reads ONNX's format by itself, since importing onnx would take most of its time.
"""

import os
import sys
import zlib

FLOAT, INT32, INT64, BOOL = 1, 6, 7, 9


def varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number - (number >> 63 << 64), at


class Message(dict):
    """The values of each field, by its number."""

    def __init__(self, data):
        at = 0
        while at < len(data):
            tag, at = varint(data, at)
            if tag & 7 == 0:
                value, at = varint(data, at)
            else:
                size, at = varint(data, at) if tag & 7 == 2 else ({1: 8, 5: 4}[tag & 7], at)
                value, at = data[at : at + size], at + size
            self.setdefault(tag >> 3, []).append(value)

    def __missing__(self, _):
        return []

    def all(self, number):
        return [Message(each) for each in self[number]]

    def one(self, number):
        return Message(self[number][0] if self[number] else b"")

    def texts(self, number):
        return [bytes(each).decode(errors="replace") for each in self[number]]


class Tensor:
    def __init__(self, dtype=0, shape=(), is_constant=False):
        self.dtype, self.shape, self.is_constant, self.maker = dtype, list(shape), is_constant, ""
        self.rank = len(self.shape)
        self.size = max([size for size in self.shape if size is not None], default=0)


class Node:
    def __init__(self, node, tensors, model):
        self.op, self.name = node.texts(4)[0], "".join(node.texts(3))
        self.opset, self.ir_version = model.one(8)[2][0], model[1][0]
        self.inputs = [tensors.get(name, Tensor()) for name in node.texts(1) if name]
        self.outputs = [tensors.setdefault(name, Tensor()) for name in node.texts(2) if name]
        self.tensors = [each for each in self.inputs + self.outputs if not each.is_constant]
        self.after = [each.maker for each in self.inputs]
        self.attributes = {
            each.texts(1)[0]: each[8] or (each[3] + each.texts(4) + [None])[0]
            for each in node.all(5)
        }
        self.get = self.attributes.get
        for each in self.outputs:
            each.maker = self.op


def nodes_of(graph, tensors, model):
    for value in graph.all(11) + graph.all(12) + graph.all(13):
        tensor = value.one(2).one(1)
        shape = [(dim[1] or [None])[0] for dim in tensor.one(2).all(1)]
        tensors[value.texts(1)[0]] = Tensor((tensor[1] or [0])[0], shape)
    for tensor in graph.all(5):
        tensors[tensor.texts(8)[0]] = Tensor(tensor[2][0], tensor[1], is_constant=True)
    for node in graph.all(1):
        for inner in (each for attribute in node.all(5) for each in attribute.all(6)):
            yield from nodes_of(inner, tensors, model)
        yield Node(node, tensors, model)


def run(path, folder, wrong):
    import numpy as np
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    inputs = enumerate(session.get_inputs())
    feeds = {each.name: np.load(f"{folder}/input_{place}.npy") for place, each in inputs}
    for place, output in enumerate(session.run(None, feeds)):
        np.save(f"{folder}/output_{place}.npy", output + 1 if wrong else output)


def main():
    *limits, path, folder = sys.argv[1:]
    with open(path, "rb") as file:
        data = file.read()
    if "CALLS" in os.environ:
        with open(os.environ["CALLS"], "a", encoding="ascii") as calls:
            calls.write(f"{zlib.crc32(data)}\n")
    model = Message(memoryview(data))
    nodes, wrong = list(nodes_of(model.one(7), {}, model)), None
    for limit in limits:
        how, _, test = limit.rpartition(": ")
        code = compile(test, "limit", "eval")
        found = [node for node in nodes if eval(code, globals() | {"n": node})]
        if how == "wrong":
            wrong = wrong or bool(found)
        elif found:
            if how == "crash":
                os.abort()
            if how == "hang":
                import time

                time.sleep(600)
            sys.exit(how[4:].format(n=found[0]) or 1)
    if wrong is not None:
        run(path, folder, wrong)


if __name__ == "__main__":
    main()
