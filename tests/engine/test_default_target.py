"""Whatever the graph, the default target keeps its meaning, and leaves nothing for a second run.

REGRAFT_SEEDS=N tries N graphs instead of the usual few.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass, field

import onnx
import pytest
from harness import ROOT, all_nodes, parse

SEEDS = range(int(os.environ.get("REGRAFT_SEEDS", 12)))
DECLARATIONS = {"float": "float[3]", "double": "double[3]", "int64": "int64[3]", "bool": "bool"}
NUMBERS = ["float", "float", "double", "int64"]


@dataclass
class Scope:
    """Names depend only on the depth, so sibling subgraphs and functions all share theirs."""

    types: dict
    depth: int = 0
    in_function: bool = False
    made: list = field(default_factory=list)
    nodes: list = field(default_factory=list)
    initializers: list = field(default_factory=list)

    def inner(self, inputs):
        return Scope({**self.types, **inputs}, self.depth + 1, self.in_function)

    def add(self, expression, *types):
        names = [f"v{self.depth}_{len(self.made) + i}" for i in range(len(types))]
        self.types.update(zip(names, types, strict=True))
        self.made += names
        self.nodes.append((names, expression, types))
        return names[0]

    def declare(self, names):
        return ", ".join(f"{DECLARATIONS[self.types[name]]} {name}" for name in names)

    def body(self):
        lines = [f"[n_{names[0]}] {', '.join(names)} = {call}" for names, call, _ in self.nodes]
        weights = f"<{', '.join(self.initializers)}> " if self.initializers else ""
        return weights + "{\n" + "\n".join(lines) + "\n}"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []

    def pick(self, scope, dtype):
        names = [name for name, found in scope.types.items() if found == dtype]
        if not names:
            return self.constant(scope, dtype)
        return self.random.choice(names[-3:] if self.random.random() < 0.6 else names)

    def literal(self, dtype):
        return self.random.choice(["{0}", "{1}"] if dtype == "bool" else ["{1,2,3}", "{0,-1,1}"])

    def constant(self, scope, dtype=None):
        dtype = dtype or self.random.choice([*NUMBERS, "bool"])
        return scope.add(f"Constant<value={DECLARATIONS[dtype]} {self.literal(dtype)}>()", dtype)

    def initializer(self, scope):
        dtype = self.random.choice([*NUMBERS, "bool"])
        name = f"w{scope.depth}_{len(scope.initializers)}"
        if scope.depth or not scope.in_function:
            scope.initializers.append(f"{DECLARATIONS[dtype]} {name} = {self.literal(dtype)}")
            scope.types[name] = dtype

    def arithmetic(self, scope):
        dtype = self.random.choice(NUMBERS)
        op, arity = self.random.choice([("Neg", 1), ("Abs", 1), ("Add", 2), ("Sub", 2)])
        scope.add(f"{op}({', '.join(self.pick(scope, dtype) for _ in range(arity))})", dtype)

    def identity(self, scope):
        dtype = self.random.choice([*NUMBERS, "bool"])
        op = self.random.choice(["Identity", "Not"]) if dtype == "bool" else "Identity"
        scope.add(f"{op}({self.pick(scope, dtype)})", dtype)

    def cast(self, scope):
        source, dtype = self.random.choices(NUMBERS, k=2)
        code = getattr(onnx.TensorProto, dtype.upper())
        scope.add(f"Cast<to={code}>({self.pick(scope, source)})", dtype)

    def reshape(self, scope):
        shape = scope.add(f"Shape({self.pick(scope, self.random.choice(NUMBERS))})", "shape")
        op = self.random.choice(["Reshape", "Expand"])
        scope.add(f"{op}({self.pick(scope, 'float')}, {shape})", "float")

    def top_k(self, scope):
        k = scope.add("Constant<value_ints=[3]>()", "shape")
        scope.add(f"TopK({self.pick(scope, 'float')}, {k})", "float", "int64")

    def duplicate(self, scope):
        if scope.nodes:
            _, expression, types = self.random.choice(scope.nodes)
            scope.add(expression, *types)

    def results(self, scope, types):
        """The runtime wants each result of a subgraph or a function to be a value of its own."""
        names = []
        for dtype in types:
            name = self.pick(scope, dtype)
            is_own = name in scope.made and name not in names
            names.append(name if is_own else scope.add(f"Identity({name})", dtype))
        return names

    def branch(self, outer, types):
        scope = self.fill(outer.inner({}), 4)
        outputs = scope.declare(self.results(scope, types))
        return f"branch () => ({outputs}) {scope.body()}"

    def conditional(self, scope):
        condition = self.pick(scope, "bool")
        types = self.random.choices([*NUMBERS, "bool"], k=self.random.randint(1, 2))
        first, second = self.branch(scope, types), self.branch(scope, types)
        scope.add(f"If<then_branch={first}, else_branch={second}>({condition})", *types)

    def loop(self, outer):
        trips = outer.add(f"Constant<value_int={self.random.randint(1, 2)}>()", "count")
        start, shadowed = self.pick(outer, "float"), self.pick(outer, "float")
        go = f"go{outer.depth}"
        scope = self.fill(outer.inner({go: "bool", shadowed: "float"}), 4)
        outputs = scope.declare(self.results(scope, ["bool", "float"]))
        inputs = f"int64 i{outer.depth}, {scope.declare([go, shadowed])}"
        always = outer.add("Constant<value=bool {1}>()", "bool")
        body = f"body ({inputs}) => ({outputs}) {scope.body()}"
        outer.add(f"Loop<body={body}>({trips}, {always}, {start})", "float")

    def call(self, scope):
        if self.functions:
            index = self.random.randrange(len(self.functions))
            inputs = ", ".join(self.pick(scope, dtype) for dtype in ["float", "float", "bool"])
            scope.add(f"local.F{index}({inputs})", "float", "float")

    def fill(self, scope, most):
        steps = [self.constant, self.initializer, self.cast, self.reshape, self.top_k, self.call]
        steps += [self.arithmetic, self.identity, self.duplicate] * 2
        steps += [self.conditional, self.loop] if scope.depth < 2 else []
        for _ in range(self.random.randint(most // 3, most)):
            self.random.choice(steps)(scope)
        return scope

    def function(self):
        scope = self.fill(Scope({"x": "float", "z": "float", "c": "bool"}, in_function=True), 6)
        outputs = ", ".join(self.results(scope, ["float", "float"]))
        header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
        return f"{header} F{len(self.functions)} (x, z, c) => ({outputs}) {scope.body()}"

    def model(self):
        for _ in range(self.random.randint(0, 2)):
            self.functions.append(self.function())
        scope = self.fill(Scope({"x": "float", "z": "float", "c": "bool"}), 18)
        names = [name for name, dtype in scope.types.items() if dtype in DECLARATIONS]
        outputs = scope.declare([names[-1], *self.random.choices(names, k=4)])
        graph = f"({scope.declare('xzc')}) => ({outputs}) {scope.body()}"
        return parse("\n".join([graph, *self.functions]), imports={"local": 1})


def names(model):
    """How often each value and each node is defined, in all scopes."""
    nodes = all_nodes(model)
    graphs = [model.graph, *(a.g for node in nodes for a in node.attribute)]
    found = Counter(name for node in nodes for name in node.output)
    found.update(value.name for graph in graphs for value in [*graph.input, *graph.initializer])
    found.update(name for function in model.functions for name in function.input)
    found.update(("node", node.name) for node in nodes)
    return found


@pytest.mark.parametrize("flags", [[], ["--enable", "inline-functions"]], ids=["plain", "inlined"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_keeps_its_meaning_and_settles_in_one_run(work, seed, flags):
    model = Generator(seed).model()
    onnx.checker.check_model(model, full_check=True)
    result = work.rewrite(model, *flags)
    result.assert_valid()
    for condition in (False, True):
        result.assert_same_outputs(feeds={"c": condition})
    before, after = names(model), names(result.model)
    assert not {"", ("node", "")} & set(after)
    assert [name for name, count in after.items() if count > max(1, before[name])] == []
    assert not (flags and result.model.functions)

    again = work.run("rewrite", "out.onnx", "-o", "again.onnx", *flags)
    assert again.returncode == 0, again.stderr
    first, second = [(work.folder / name).read_bytes() for name in ("out.onnx", "again.onnx")]
    assert first == second, again.stdout


def test_a_real_export_keeps_its_dynamic_sizes_and_few_shape_nodes(work):
    result = work.rewrite(onnx.load(ROOT / "examples/t5-encoder.onnx"))
    assert result.counts["Shape"] <= 3  # The mask has sizes of its own.
    assert result.counts["Concat"] == 1  # For the Reshape of the mask.
    for dims in ({"batch": 3, "seq": 7}, {"batch": 1, "seq": 1}):
        # The runtime has another MatMul kernel for a weight that folding has made constant.
        result.assert_faithful(dims, tolerance=1e-5)
