"""On random graphs, every fact agrees with ONNX Runtime, and every rewrite with the original."""

import collections
import functools
import random

import numpy as np
import onnx
import pytest
from graph.facts.random_graphs import INPUTS, TYPES, RandomGraph, listed, open_session
from graph.facts.written_facts import agrees, shapes_in
from harness import interface, parse

SEEDS = range(24)
# Lets a shape show negative elements too.
OFFSET = 1000
TRUST = "--trust-dim-names"
# Where all is known of an op's inputs, the least share of its results of which the same is known.
LEAST_KNOWN = collections.defaultdict(
    lambda: 0.75,
    {("shape", "If"): 0.05, ("shape", "Loop"): 0.1, ("elements", "Loop"): 0}
    | {("elements", op): 0.5 for op in ("Div", "Mod", "Equal", "Greater", "Less")}
    | {("elements", "LessOrEqual"): 0.2, ("elements", "all ops"): 0.65, ("shape", "all ops"): 0.85},
)

random_graph = functools.cache(RandomGraph)


def with_probes(graph):
    """The elements of each integer tensor, as a shape. This model is never run."""
    lines = [
        "flat = Constant<value = int64[1] {-1}>()",
        f"offset = Constant<value = int64 {{{OFFSET}}}>()",
        "y = Identity(c)",
    ]
    lines += [
        f"{name}_wide = Cast<to=7>({name})  {name}_flat = Reshape({name}_wide, flat)"
        f"  {name}_moved = Add({name}_flat, offset)  {name}_probe = ConstantOfShape({name}_moved)"
        for name, value in graph.values.items()
        if value.dtype != np.float32
    ]
    return parse(graph.text(["float[M] y"], "\n".join(lines)), graph.opset)


def with_outputs(graph):
    """Leaves most inner values to the rules, which must keep whatever is an output."""
    model = parse(graph.text([]), graph.opset)
    read = {name for node in model.graph.node for name in node.input}
    outputs, lines = [], []
    for index, (name, value) in enumerate(graph.values.items()):
        if name in INPUTS or (name in read and index % 7):
            continue
        if all(run[name].ndim == value.ndim for _, run in graph.runs):
            shape = f"[{listed('?' * value.ndim)}]" if value.ndim else ""
            outputs.append(f"{TYPES[value.dtype.name]}{shape} {name}")
        else:
            outputs.append(f"int64[?] {name}_shape")
            lines.append(f"{name}_shape = Shape({name})")
    return parse(graph.text(outputs, "\n".join(lines)), graph.opset)


def with_false_declarations(graph, chance):
    """Every open axis has one name, some values pass through a call, and all sizes are stale."""
    model = with_outputs(graph)
    for value in [*model.graph.input, *model.graph.output]:
        for dim in value.type.tensor_type.shape.dim:
            if not dim.HasField("dim_value"):
                dim.dim_param = "n"
    model.opset_import.add(domain="local", version=1)
    header = f'<domain: "local", opset_import: ["" : {graph.opset}]>'
    model.functions.append(onnx.parser.parse_function(header + "Same (x) => (y) {y = Identity(x)}"))

    nodes, called = [], {}
    for node in model.graph.node:
        node.input[:] = [called.get(name, name) for name in node.input]
        nodes.append(node)
        name = node.output[0]
        value = graph.values.get(name)
        if value is None or any(run[name].ndim != value.ndim for _, run in graph.runs):
            continue
        if value.dtype == np.float32 and chance.random() < 0.3:
            called[name] = f"called_{name}"
            nodes.append(onnx.helper.make_node("Same", [name], [called[name]], domain="local"))
        stale = [chance.choice([1, 1, 2, "n", size]) for size in value.shape]
        dtype = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        entry = onnx.helper.make_tensor_value_info(called.get(name, name), dtype, stale)
        if all(entry.name != output.name for output in model.graph.output):
            model.graph.value_info.append(entry)
    model.graph.CopyFrom(
        onnx.helper.make_graph(
            nodes, "stale", model.graph.input, model.graph.output, value_info=model.graph.value_info
        )
    )
    return model


def assert_computes(model, graph):
    session = open_session(model)
    names = [output.name for output in model.graph.output]
    for sizes, values in graph.runs:
        found = session.run(None, {name: values[name] for name in INPUTS})
        for name, got in zip(names, found, strict=True):
            want = values[name] if name in values else np.array(values[name[:-6]].shape, np.int64)
            np.testing.assert_array_equal(got, want, f"{name} at {sizes}", strict=True)


def assert_facts_agree(result, graph):
    shapes = shapes_in(result.model.graph)
    types = {
        value.name: value.type.tensor_type.elem_type for value in result.model.graph.value_info
    }

    assert "cannot run" not in result.stderr
    assert any(isinstance(size, str) for shape in shapes.values() for size in shape or [])
    for sizes, values in graph.runs:
        for name, value in values.items():
            if name in INPUTS:
                continue
            assert types[name] == onnx.helper.np_dtype_to_tensor_dtype(value.dtype), name
            assert agrees(shapes[name], value.shape, sizes), (
                name,
                shapes[name],
                value.shape,
                sizes,
            )
            probe = shapes.get(f"{name}_probe")
            moved = value.astype(np.int64).ravel() + OFFSET
            assert agrees(probe, moved, sizes), (name, probe, moved, sizes)


def known_facts(result, graph):
    """Yields each kind of fact, an op, and whether the fact is known of one of its results."""
    shapes = shapes_in(result.model.graph)

    def is_known(name):
        return shapes.get(name) is not None and None not in shapes[name]

    def facts(name):
        if name in INPUTS:
            return {"shape": "?" not in INPUTS[name]}  # A size with no name cannot be written.
        if name not in graph.values:
            return {}
        if graph.values[name].dtype == np.float32:
            return {"shape": is_known(name)}
        return {"shape": is_known(name), "elements": is_known(f"{name}_probe")}

    for node in result.model.graph.node:
        for kind, known in (each for name in node.output for each in facts(name).items()):
            yield kind, "all ops", known
            if all(all(facts(name).values()) for name in node.input):
                yield kind, node.op_type, known


def test_every_fact_agrees_with_the_runtime_and_few_are_unknown(work):
    known = collections.defaultdict(list)
    for seed in SEEDS:
        print("seed", seed)
        graph = random_graph(seed)
        result = work.apply_passes("infer-shapes: {min_max: true}", with_probes(graph), TRUST)
        assert_facts_agree(result, graph)
        for kind, op, is_known in known_facts(result, graph):
            known[kind, op].append(is_known)
    assert known.keys() >= LEAST_KNOWN.keys()
    shares = {key: np.mean(each) for key, each in known.items()}
    assert {key: share for key, share in shares.items() if share < LEAST_KNOWN[key]} == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_default_target_is_faithful_and_settles(work, seed):
    graph, flags = random_graph(seed), [TRUST] * (seed % 2)
    result = work.rewrite(with_outputs(graph), *flags)
    result.assert_valid()
    assert_computes(result.model, graph)

    again = work.rewrite(result.model, *flags)
    assert again.fired == []
    assert again.model.SerializeToString() == result.model.SerializeToString()


@pytest.mark.parametrize("seed", SEEDS)
def test_false_names_and_stale_declarations_change_no_result(work, seed):
    graph = random_graph(seed + len(SEEDS), fewest_sizes=3)
    model = with_false_declarations(graph, random.Random(seed))
    assert any(len(set(sizes.values())) > 1 for sizes, _ in graph.runs)

    result = work.rewrite(model)
    assert interface(result.model) == interface(model)
    # A call's entry stays as the file has it, and would mislead the runtime as it did before.
    kept = [v for v in result.model.graph.value_info if not v.name.startswith("called")]
    del result.model.graph.value_info[:]
    result.model.graph.value_info.extend(kept)
    assert_computes(result.model, graph)


def test_the_graphs_have_every_kind_of_step_and_are_empty_at_times():
    graphs = [random_graph(seed) for seed in SEEDS]
    ops = {node.op_type for graph in graphs for node in parse(graph.text([])).graph.node}
    assert ops >= {"Slice", "Reshape", "Range", "Pad", "Split", "Expand", "Tile", "Where", "Mod"}
    assert ops >= {"MaxPool", "Resize", "If", "Loop", "Scan", "MatMul"}
    assert all(any(0 in sizes.values() for sizes, _ in graph.runs) for graph in graphs[:8])
