"""The dla-cleanup target changes no result of a random graph."""

import random

import pytest
from harness import parse
from targets.test_dla_promotion import TARGET, assert_unique_names

OPAQUE = """
<domain: "local", opset_import: ["" : {opset}]>
Relu (a) => (b) {{ b = Softmax<axis=0>(a) }}"""


def declared(name, shape):
    return f"float[{','.join(map(str, shape))}] {name}" if shape else f"float {name}"


def broadcast(left, right):
    """None where the shapes may not fit."""
    rank = max(len(left), len(right))
    pairs = list(zip(*([1] * (rank - len(s)) + s for s in (left, right)), strict=True))
    if all(a == b or 1 in (a, b) for a, b in pairs):
        return [b if a == 1 else a for a, b in pairs]
    return None


class RandomGraph:
    """Each kind of node is a method that gives a call and its shape, or None if it does not fit."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([12, 17])
        self.sizes = [1, 1, 2, 3] + (["N", "M"] if seed % 2 else [])
        self.shapes, self.lines, self.read = {}, [], set()

    def text(self):
        pick = self.random.choice
        for index in range(3):
            self.shapes[f"x{index}"] = [pick(self.sizes) for _ in range(pick([1, 2, 2, 3, 3, 4]))]
        inputs = [declared(*item) for item in self.shapes.items()]
        kinds = [self.unary, self.binary] * 4 + [self.squeeze, self.unsqueeze] * 3
        kinds += [self.reshape, self.reshape, self.sensitive, self.opaque, self.branch, self.loop]
        while len(self.shapes) < 17:
            source = pick(list(self.shapes))
            if made := pick(kinds)(source, self.shapes[source]):
                name = f"v{len(self.shapes)}"
                self.lines.append(f"{name} = {made[0]}")
                self.shapes[name] = made[1]
                self.read.add(source)
        outputs = [
            declared(name, shape)
            for name, shape in list(self.shapes.items())[3:]
            if name not in self.read or self.random.random() < 0.15
        ]
        body = "\n".join(self.lines)
        graph = f"({', '.join(inputs)}, bool c) => ({', '.join(outputs)}) {{\n{body}\n}}"
        return graph + OPAQUE.format(opset=self.opset)

    def integers(self, values):
        name = f"k{len(self.lines)}"
        tensor = f"int64[{len(values)}] {{{', '.join(map(str, values))}}}"
        self.lines.append(f"{name} = Constant<value = {tensor}>()")
        return name

    def with_axes(self, op, source, axes, rank):
        axes = [axis - self.random.choice([0, rank]) for axis in axes]
        if self.opset < 13:
            return f"{op}<axes={axes}>({source})"
        return f"{op}({source}, {self.integers(axes)})"

    def unary(self, source, shape):
        return f"{self.random.choice(['Neg', 'Abs', 'Relu', 'Floor', 'Identity'])}({source})", shape

    def binary(self, source, shape):
        other = self.random.choice(
            [name for name, own in self.shapes.items() if broadcast(shape, own) is not None]
        )
        self.read.add(other)
        op = self.random.choice(["Add", "Sub", "Mul", "Max"])
        return f"{op}({source}, {other})", broadcast(shape, self.shapes[other])

    def squeeze(self, source, shape):
        units = [axis for axis, size in enumerate(shape) if size == 1]
        if not units:
            return None
        axes = self.random.sample(units, self.random.randint(1, len(units)))
        left = [size for axis, size in enumerate(shape) if axis not in axes]
        if axes == units and all(isinstance(size, int) for size in shape):
            return f"Squeeze({source})", left
        return self.with_axes("Squeeze", source, axes, len(shape)), left

    def unsqueeze(self, source, shape):
        count = self.random.randint(1, 2)
        rank = len(shape) + count
        if rank > 5:
            return None
        axes = self.random.choice([list(range(count)), self.random.sample(range(rank), count)])
        sizes = iter(shape)
        longer = [1 if axis in axes else next(sizes) for axis in range(rank)]
        return self.with_axes("Unsqueeze", source, axes, rank), longer

    def reshape(self, source, shape):
        sizes = [size for size in shape if size != 1] + [1] * self.random.randint(0, 1)
        self.random.shuffle(sizes)
        target = [size if isinstance(size, int) else -1 for size in sizes]
        for axis, (old, new) in enumerate(zip(shape, sizes, strict=False)):
            if old == new and self.random.random() < 0.7:
                target[axis] = 0
        if not target or target.count(-1) > 1:
            return None
        return f"Reshape({source}, {self.integers(target)})", sizes

    def sensitive(self, source, shape):
        calls = [(f"Transpose({source})", shape[::-1]), (f"Softmax<axis=0>({source})", shape)]
        return self.random.choice(calls) if shape else None

    def opaque(self, source, shape):
        return (f"local.Relu({source})", shape) if shape else None

    def branch(self, source, shape):
        if not shape:
            return None
        n = len(self.lines)
        then = f"t () => ({declared(f'p{n}', shape)}) {{ p{n} = Softmax<axis=0>({source}) }}"
        other = f"f () => ({declared(f'q{n}', shape)}) {{ q{n} = Neg({source}) }}"
        return f"If<then_branch = {then}, else_branch = {other}>(c)", shape

    def loop(self, source, shape):
        n = len(self.lines)
        self.lines.append(f"n{n} = Constant<value = int64 {{2}}>()")
        inputs = f"int64 i{n}, bool go{n}, {declared(f'a{n}', shape)}"
        nodes = f"on{n} = Identity(go{n})  b{n} = Add(a{n}, {source})"
        body = f"b ({inputs}) => (bool on{n}, {declared(f'b{n}', shape)}) {{ {nodes} }}"
        return f"Loop<body = {body}>(n{n}, c, {source})", shape


@pytest.mark.parametrize("seed", range(50))
def test_a_random_graph_keeps_its_results(work, seed):
    graph = RandomGraph(seed)
    result = work.rewrite(parse(graph.text(), graph.opset, imports={"local": 1}), *TARGET)
    assert_unique_names(result.model)
    result.assert_faithful(dims={"N": 4, "M": 5}, feeds={"c": True})
    result.assert_same_outputs(dims={"N": 1, "M": 2}, feeds={"c": False})
