"""Builds a graph node by node, and runs each node at once, so that every shape is known."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper
from rules.any_order.cases import RUNS, Unfit, common_shape, declare, draw, open_session

MOST_ELEMENTS = 6000


@dataclass(eq=False)
class Value:
    graph: "Builder"
    name: str
    runs: list
    """What it holds in each run."""

    @property
    def dtype(self):
        return self.runs[0].dtype

    @property
    def shape(self):
        """With None for each size that is symbolic."""
        return common_shape(self.runs)

    @property
    def rank(self):
        return self.runs[0].ndim

    def __add__(self, other):
        return self.graph.Add(*self.graph.shuffled([self, other]))

    def __mul__(self, other):
        return self.graph.Mul(*self.graph.shuffled([self, other]))

    def __sub__(self, other):
        return self.graph.Sub(self, other)

    def __truediv__(self, other):
        return self.graph.Div(self, other)


def require(condition):
    if not condition:
        raise Unfit


def schema_of(op, opset):
    require(onnx.defs.has(op, opset))
    return onnx.defs.get_schema(op, opset)


def make_model(nodes, inputs, outputs, initializers, opset):
    graph = helper.make_graph(nodes, "random", inputs, outputs, initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


class Builder:
    """`g.Op(inputs, keyword=...)` adds a node, or raises Unfit if it does not run.

    Numbers and arrays become constants of the element type of the first value among the inputs. A
    keyword becomes an attribute or an input, whichever the opset has, and is left out if None.
    """

    def __init__(self, rng, opset):
        self.rng, self.opset = rng, opset
        self.numbers = np.random.default_rng(rng.getrandbits(32))
        self.nodes, self.inputs, self.initializers, self.count = [], [], [], 0

    def __getattr__(self, op):
        if not op[0].isupper():
            raise AttributeError(op)
        return lambda *inputs, **keywords: self.node(op, inputs, 1, **keywords)[0]

    def node(self, op, inputs, outputs, **keywords):
        schema, attributes = schema_of(op, self.opset), {}
        like = [v for v in inputs[op == "Where" :] if isinstance(v, Value)]
        dtype = getattr(like[0].runs[0], "dtype", None) if like else np.float32
        inputs = [
            v if v is None or isinstance(v, Value) else self.constant(v, dtype) for v in inputs
        ]
        formal = [parameter.name for parameter in schema.inputs]
        for key, operand in keywords.items():
            if operand is None:
                continue
            if key in schema.attributes:
                require(not isinstance(operand, Value) and operand != [])
                attributes[key] = operand
                continue
            require(key in formal)
            inputs += [None] * (formal.index(key) + 1 - len(inputs))
            if not isinstance(operand, Value):
                operand = self.constant(operand, dtype if type(operand) is float else np.int64)
            inputs[formal.index(key)] = operand
        names = [self.new_name("v") for _ in range(outputs)]
        node = helper.make_node(op, [v.name if v else "" for v in inputs], names, **attributes)
        results = self.run(node, list(dict.fromkeys(filter(None, inputs))))
        self.nodes.append(node)
        return [Value(self, name, runs) for name, *runs in zip(names, *results, strict=True)]

    def run(self, node, inputs):
        declared = [declare(v.name, v.runs[0]) for v in inputs]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
        try:
            session = open_session(make_model([node], declared, outputs, [], self.opset))
            results = [session.run(None, {v.name: v.runs[i] for v in inputs}) for i in range(RUNS)]
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise Unfit from error
        for array in (a for result in results for a in result if isinstance(a, np.ndarray)):
            require(0 < array.size <= MOST_ELEMENTS and array.ndim <= 6)
            # What Max, Clip and their like make of a NaN is not specified.
            require(not np.isnan(array).any())
        return results

    def new_name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def input(self, dims, dtype):
        """A string among `dims` is a symbol."""
        name, dtype = self.new_name("x"), np.dtype(dtype)
        code = helper.np_dtype_to_tensor_dtype(dtype)
        self.inputs.append(helper.make_tensor_value_info(name, code, dims))
        return Value(self, name, [draw(self.numbers, dims, dtype, run) for run in range(RUNS)])

    def constant(self, values, dtype):
        with np.errstate(all="ignore"):
            name, array = self.new_name("c"), np.asarray(values).astype(dtype)
        self.initializers.append(numpy_helper.from_array(array, name))
        return Value(self, name, [array] * RUNS)

    def weights(self, *shape):
        """Random eighths, which are short to read, and never 0."""
        require(None not in shape)
        return self.numbers.integers(1, 17, shape) * self.numbers.choice([-1, 1], shape) / 8

    def model(self, outputs):
        """Of the nodes, inputs and constants that the outputs depend on."""
        needed, nodes = {value.name for value in outputs}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.insert(0, node)
        return make_model(
            nodes,
            [value for value in self.inputs if value.name in needed],
            [onnx.ValueInfoProto(name=value.name) for value in dict.fromkeys(outputs)],
            [tensor for tensor in self.initializers if tensor.name in needed],
            self.opset,
        )

    def one_of(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability):
        return self.rng.random() < probability

    def shuffled(self, items):
        return self.rng.sample(list(items), len(items))

    def spell(self, axis, rank):
        """The axis, counted from either end."""
        return axis % rank - (rank if self.opset >= 11 and self.chance(0.4) else 0)

    def axis(self, rank):
        require(rank > 0)
        return self.spell(self.rng.randrange(rank), rank)

    def axes(self, rank):
        require(rank > 0)
        chosen = self.rng.sample(range(rank), min(rank, self.one_of(1, 1, 2, 3)))
        return [self.spell(axis, rank) for axis in chosen]

    def size(self, x, axis):
        """A vector of one size of `x`, as exporters read it."""
        if self.chance(0.5):
            return self.Gather(self.Shape(x), indices=[axis % x.rank])
        return self.Unsqueeze(self.Gather(self.Shape(x), indices=axis % x.rank), axes=[0])

    def sizes(self, *items):
        """A shape from numbers and from what `size` gives."""
        if not any(isinstance(item, Value) for item in items):
            return self.constant(items, np.int64)
        return self.Concat(*[v if isinstance(v, Value) else [v] for v in items], axis=0)

    def dims(self, x):
        """Each size of `x`, as a number or else as `size` gives it."""
        return [size or self.size(x, axis) for axis, size in enumerate(x.shape)]
