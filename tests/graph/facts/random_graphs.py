"""Random graphs over symbolic inputs, with what ONNX Runtime computes for each of their values.

A graph grows by steps. Each is tried in a session of its own that is told no shapes, so that what
it gives owes nothing to anybody's inference, and it is kept if it runs at enough of the sizes.
"""

import random
import re

import numpy as np
import onnxruntime as ort
from harness import parse

INPUTS = {
    "a": ("N", "M", 4),
    "b": ("N", "K", 4),
    "c": ("M",),
    "d": ("M", "N"),
    "e": (2, 3, "K"),
    "f": ("?", 1, 6),
    "g": (1, 2, 7, 10),
}
SIZES = [
    dict(zip("NMK?", sizes, strict=True))
    for sizes in [
        (2, 3, 5, 4),
        (7, 2, 4, 3),
        (4, 4, 4, 4),
        (1, 1, 1, 1),
        (1, 6, 2, 1),
        (3, 1, 3, 2),
        (2, 5, 1, 1),
        (0, 3, 2, 1),
        (2, 0, 1, 2),
        (1, 2, 0, 3),
        (3, 3, 3, 0),
        (0, 0, 2, 1),
        (4, 4, 1, 2),
    ]
]
TYPES = {"float32": "float", "int64": "int64", "int32": "int32", "bool": "bool"}
INDICES = [0, 0, 1, 1, 2, 3, 5, -1, -1, -2, -3, -7, 2**63 - 1, 1 - 2**63, 2**31 - 1]


def open_session(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The runtime plans the reuse of buffers by ONNX's inference, even where it disagrees with it.
    options.enable_mem_reuse = False
    return ort.InferenceSession(model.SerializeToString(), options)


def listed(items):
    return ", ".join(map(str, items))


class RandomGraph:
    """`runs` holds, for each choice of sizes at which the graph runs, those and every value."""

    def __init__(self, seed, steps=40, fewest_sizes=7):
        self.fewest_sizes = fewest_sizes
        self.random = random.Random(seed)
        self.opset = self.random.choice([13, 15, 18, 18, 22])
        self.lines, self.count = [], 0
        numbers = np.random.default_rng(seed)
        self.runs = []
        for sizes in SIZES:
            shapes = {name: [sizes.get(d, d) for d in dims] for name, dims in INPUTS.items()}
            values = {n: numbers.integers(-3, 4, s).astype("float32") for n, s in shapes.items()}
            self.runs.append((sizes, values))
        for _ in range(steps):
            self.draft, self.made = [], []
            self.random.choice(STEPS)(self)
            self.keep_if_it_runs()

    @property
    def values(self):
        return self.runs[0][1]

    def text(self, outputs, more=""):
        inputs = listed(f"float[{listed(dims)}] {name}" for name, dims in INPUTS.items())
        return f"({inputs}) => ({listed(outputs)}) {{\n" + "\n".join([*self.lines, more]) + "\n}"

    def keep_if_it_runs(self):
        body = "\n".join(self.draft)
        read = [name for name in self.values if re.search(rf"\b{name}\b", body)]
        inputs = listed(f"{TYPES[self.values[name].dtype.name]}[] {name}" for name in read)
        model = parse(f"({inputs}) => ({listed(self.made)}) {{ {body} }}", self.opset)
        try:
            session = open_session(model)
        except Exception:
            return
        runs = []
        for sizes, values in self.runs:
            try:
                results = session.run(None, {name: values[name] for name in read})
            except Exception:
                continue
            if any(result.size > 20_000 or result.ndim > 5 for result in results):
                return
            known = values | dict(zip(self.made, results, strict=True))
            # ONNX forbids a 0 beside a -1 there, and the runtime makes up a size.
            targets = re.findall(r"Reshape<allowzero ?= ?1>\(\w+, (\w+)\)", body)
            if not any({0, -1} <= set(known[name].tolist()) for name in targets):
                runs.append((sizes, known))
        if len(runs) == len(self.runs) or (len(runs) >= self.fewest_sizes and self.chance(0.3)):
            self.runs = runs
            self.lines += self.draft

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def node(self, op, *inputs, outputs=1):
        names = [self.name() for _ in range(outputs)]
        self.draft.append(f"{listed(names)} = {op}({listed(inputs)})")
        self.made += names
        return names[0]

    def constant(self, values, dtype="int64"):
        name = self.name()
        tensor = (
            f"[{len(values)}] {{{listed(values)}}}" if type(values) is list else f" {{{values}}}"
        )
        self.draft.append(f"{name} = Constant<value = {dtype}{tensor}>()")
        return name

    def tensor(self):
        """A float tensor, its rank, and one of its axes."""
        names = [n for n, v in self.values.items() if v.dtype == np.float32 and v.ndim > 0]
        name = self.random.choice(names[-5:] if self.chance(0.4) else names)
        rank = self.values[name].ndim
        return name, rank, self.random.randrange(-rank, rank)

    def size_of(self, tensor, axis):
        return self.node("Gather", self.node("Shape", tensor), self.constant([axis]))

    def size(self, *constants):
        """A vector of one integer: one of `constants`, an earlier result, or a tensor's size."""
        if constants and self.chance(0.55):
            return self.constant([self.one_of(*constants)])
        earlier = [
            name
            for name, value in self.values.items()
            if value.dtype == np.int64
            and all(run[name].shape == (1,) and abs(run[name][0]) < 50 for _, run in self.runs)
        ]
        if earlier and self.chance(0.6):
            return self.random.choice(earlier[-8:])
        tensor, _, axis = self.tensor()
        return self.size_of(tensor, axis)

    def join(self, pieces):
        return self.node("Concat<axis=0>", *pieces)

    def scalar(self, vector):
        return self.node("Squeeze", vector, self.constant([0]))


def arithmetic(g):
    size = g.size()
    for _ in range(g.one_of(1, 2, 3)):
        op = g.one_of("Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Mod<fmod=1>", "Neg", "Abs")
        if op in ("Neg", "Abs"):
            size = g.node(op, size)
        elif op.startswith(("Div", "Mod")):
            # Dividing by zero kills some versions of the runtime.
            positive = g.node("Max", g.size(2, 3, 4), g.constant([1]))
            size = g.node(op, size, g.constant([-2]) if g.chance(0.2) else positive)
        else:
            size = g.node(op, *g.random.sample([size, g.size(-2, -1, 0, 1, 2, 3)], 2))


def logic(g):
    def compare():
        op = g.one_of("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")
        return g.node(op, g.size(), g.size(-1, 0, 1, 3))

    truth = compare() if g.chance(0.8) else g.node("Cast<to=9>", g.size())
    truth = g.node(g.one_of("And", "Or", "Xor"), truth, compare()) if g.chance(0.4) else truth
    truth = g.node("Not", truth) if g.chance(0.3) else truth
    g.node("Where", truth, g.size(1), g.size(2))


def shape_vector(g):
    x, _, _ = g.tensor()
    window = f"<start={g.one_of(0, 1, -1, -9)}, end={g.one_of(1, 2, -1, 9)}>"
    shape = g.node("Shape" + window * (g.opset >= 15 and g.chance(0.4)), x)
    bounds = [g.constant([g.one_of(*INDICES)]) for _ in range(2)]
    shape = g.node(
        "Slice", shape, *bounds, g.constant([0]), g.constant([g.one_of(1, 1, 2, -1, -2)])
    )
    g.node("ReduceProd", g.node("Cast<to=7>", g.node("Cast<to=6>", shape)))
    g.node("Unsqueeze", g.node("Size", x), g.constant([0]))


def slice_(g):
    x, _, axis = g.tensor()
    step = g.constant([g.one_of(1, 1, 1, 2, 3, -1, -1, -2)])
    y = g.node("Slice", x, g.size(*INDICES), g.size(*INDICES), g.constant([axis]), step)
    if g.chance(0.3):
        g.node("Add", x, y)


def reshape(g):
    x, rank, _ = g.tensor()
    entries = [g.size_of(x, axis) for axis in range(rank)]
    if g.chance(0.4):
        g.random.shuffle(entries)
    if rank > 1 and g.chance(0.5):
        at = g.random.randrange(rank - 1)
        entries[at : at + 2] = [g.node("Mul", *entries[at : at + 2])]
    if g.chance(0.3):
        entries[-1:] = [g.node("Div", entries[-1], g.constant([2])), g.constant([2])]
    if g.chance(0.3):
        entries.insert(g.random.randrange(len(entries) + 1), g.constant([1]))
    for _ in range(g.one_of(0, 1, 1, 2)):
        entries[g.random.randrange(len(entries))] = g.size(0, -1, -1)
    op = "Reshape<allowzero=1>" if g.opset >= 14 and g.chance(0.25) else "Reshape"
    y = g.node(op, x, g.join(entries))
    if g.chance(0.4):
        g.node("Reshape", y, g.constant(g.one_of([0, -1], [-1], [0, 0, -1], [-1, 0], [0, 1, -1])))


def regroup(g):
    x, rank, axis = g.tensor()
    g.one_of(
        lambda: g.node(f"Flatten<axis={axis}>", x),
        lambda: g.node("Unsqueeze", x, g.constant([axis])),
        lambda: g.node("Squeeze", x, g.constant([axis])),
        lambda: g.node(f"Transpose<perm=[{listed(g.random.sample(range(rank), rank))}]>", x),
        lambda: g.node("Tile", x, g.join([g.size(1, 1, 2) for _ in range(rank)])),
    )()


def range_(g):
    step = g.constant(g.one_of(1, 1, 2, 3, -1, -2))
    g.node("Cast<to=1>", g.node("Range", g.scalar(g.size(0, 1, -2)), g.scalar(g.size(0, 4)), step))


def pad(g):
    x, rank, axis = g.tensor()
    pads = [g.constant([0])] * (2 * rank)
    pads[axis % rank], pads[rank + axis % rank] = g.size(0, 1, 2), g.size(0, 1, 3)
    g.node("Pad", x, g.join(pads))


def split(g):
    x, _, axis = g.tensor()
    if g.chance(0.5):
        first = g.size(0, 1, 2)
        sizes = g.join([first, g.node("Sub", g.size_of(x, axis), first)])
        g.node(f"Split<axis={axis}>", x, sizes, outputs=2)
    else:
        count = g.one_of(2, 3)
        g.node(f"Split<axis={axis}{f', num_outputs={count}' * (g.opset >= 18)}>", x, outputs=count)


def concat(g):
    x, _, axis = g.tensor()

    # The runtime lets an empty input have any shape, which the specification does not.
    def fits(other):
        return all(
            run[x].ndim == run[other].ndim >= max(-axis, axis + 1)
            and np.array_equal(np.delete(run[x].shape, axis), np.delete(run[other].shape, axis))
            for _, run in g.runs
        )

    others = [name for name, value in g.values.items() if value.dtype == np.float32 and fits(name)]
    g.node(f"Concat<axis={axis}>", x, g.one_of(x, *others))


def expand(g):
    target = g.join([g.size(1, 1, 2) for _ in range(g.one_of(1, 2, 3))])
    if g.chance(0.3):
        g.node("ConstantOfShape", target)
    else:
        g.node("Expand", g.tensor()[0], target)


def broadcast(g):
    g.node(g.one_of("Add", "Sub", "Max", "Sum"), g.tensor()[0], g.tensor()[0])


def mat_mul(g):
    g.node("MatMul", g.tensor()[0], g.tensor()[0])


def pool(g):
    op = g.one_of("MaxPool", "AveragePool", "LpPool")
    padding = g.one_of("pads=[1,0,1,1]", 'auto_pad="SAME_UPPER"', 'auto_pad="VALID"')
    strides = f"strides=[{g.one_of(1, 2, 3)},{g.one_of(2, 3, 4)}]"
    x = g.one_of("g", g.node("Unsqueeze", "a", g.constant([1])))
    y = g.node(f"{op}<kernel_shape=[2,2], {strides}, {padding}, ceil_mode={g.one_of(0, 1)}>", x)
    g.node("Shape", y)
    g.made.remove(y)


def resize(g):
    scales = g.constant([1.0, 1.0, g.one_of(1.0, 2.0, 0.5), g.one_of(0.7, 3.0, 1.3)], "float")
    y = g.node("Resize", "g", '""', scales)
    g.node("Shape", y)
    g.made.remove(y)


def change(g, x, result):
    """What a subgraph does to `x`. It has to be valid even where it never runs."""
    return f"{result} = " + g.one_of(
        f"Neg({x})",
        f"Identity({x})",
        f"Transpose({x})",
        f"Concat<axis=0>({x}, {x})",
        f"Add({x}, {g.one_of('c', x)})",
        f"Slice({x}, {g.constant([1])}, {g.constant([99])})",
        f"Neg({g.tensor()[0]})",
    )


def if_(g):
    x, yes, no = g.tensor()[0], g.name(), g.name()
    g.node(
        f"If<then_branch = yes () => (float[] {yes}) {{ {change(g, x, yes)} }},"
        f" else_branch = no () => (float[] {no}) {{ {change(g, x, no)} }}>",
        g.node("Less", g.size(), g.size(0, 2, 3)),
    )


def loop(g):
    i, go, again, x, y, size = (g.name() for _ in range(6))
    count = g.scalar(g.node("Min", g.size(0, 1, 2), g.constant([3])))
    g.node(
        f"Loop<body = body (int64 {i}, bool {go}, float[] {x})"
        f" => (bool {again}, float[] {y}, int64[] {size})"
        f" {{ {again} = Identity({go})  {change(g, x, y)}  {size} = Size({x}) }}>",
        count,
        '""',
        g.tensor()[0],
        outputs=2,
    )


def scan(g):
    x, row, y, out = (g.name() for _ in range(4))
    state, rank, _ = g.tensor()
    # The runtime's Scan crashes when it has to transpose an empty tensor, and it needs ranks.
    scanned, axis = g.one_of(("e", 0), ("g", 1), ("g", 2), ("g", -1))
    stacked = g.one_of(0, 1, -1) if scanned == "g" else 0
    carried, sliced = (f"float[{listed('?' * n)}]" for n in (rank, len(INPUTS[scanned]) - 1))
    step = g.one_of(f"Neg({row})", f"Transpose({row})", f"Concat<axis=0>({row}, {row})")
    g.node(
        f"Scan<num_scan_inputs=1, scan_input_axes=[{axis}], scan_output_axes=[{stacked}],"
        f" body = body ({carried} {x}, {sliced} {row}) => ({carried} {y}, {sliced} {out})"
        f" {{ {y} = Neg({x})  {out} = {step} }}>",
        state,
        scanned,
        outputs=2,
    )


STEPS = [
    *[arithmetic, slice_, reshape] * 4,
    *[logic, shape_vector, regroup, broadcast, expand, mat_mul] * 2,
    *[range_, pad, split, concat, pool, resize, if_, loop, scan],
]
