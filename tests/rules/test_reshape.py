"""A Reshape that changes nothing goes, and a chain of them becomes its last."""

import math
import random

import numpy as np
import pytest
from harness import attributes, parse, run_model


def simplify(work, model):
    return work.apply_builtin("common/reshape.yaml", model)


def braced(values):
    return "{" + ", ".join(map(str, values)) + "}"


def constant(name, values):
    return f"{name} = Constant<value = int64[{len(values)}] {braced(values)}>()"


def chain(shape, *targets, allowzero=(), **header):
    """Reshapes of x, then a Neg. `allowzero` lists the positions of those that have it."""
    nodes = [
        f"{constant(f's{i}', target)}  r{i} = Reshape{'<allowzero=1>' * (i in allowzero)}"
        f"({f'r{i - 1}' if i else 'x'}, s{i})"
        for i, target in enumerate(targets)
    ]
    y = f"float[{','.join('?' * len(targets[-1]))}]" if targets[-1] else "float"
    body = f"{' '.join(nodes)}  y = Neg(r{len(targets) - 1})"
    return parse(f"(float[{shape}] x) => ({y} y) {{ {body} }}", **header)


@pytest.mark.parametrize(
    ("shape", "target"),
    [
        ("2,3", [2, 3]),
        ("2,3", [-1, 3]),
        ("2,3", [0, 0]),
        ("N,3", [-1, 3]),
        ("N,3", [0, 3]),
        ("N,M", [0, -1]),
        ("?,?", [0, 0]),
        ("0,3", [0, 3]),
        ("N", [-1]),
    ],
)
def test_a_reshape_to_the_same_shape_goes(work, shape, target):
    result = simplify(work, chain(shape, target))
    assert result.ops == ["Neg"]
    result.assert_faithful(dims={"M": 5})


@pytest.mark.parametrize(
    ("shape", "target", "dims"),
    [
        ("2,3", [3, 2], {}),
        ("2,3", [1, 2, 3], {}),
        ("1", [], {}),
        ("N,3", [3, -1], {"N": 2}),
        ("N,M", [-1, 3], {"N": 3, "M": 2}),
        ("?,?", [2, 8], {"": 4}),
        ("0,3", [0, 5], {}),
    ],
)
def test_a_reshape_that_may_change_the_shape_stays(work, shape, target, dims):
    result = simplify(work, chain(shape, target))
    assert result.ops == ["Reshape", "Neg"]
    result.assert_faithful(dims)


def test_under_allowzero_a_zero_is_a_size(work):
    result = simplify(work, chain("3,0", [0, 0], allowzero=[0]))
    assert result.ops == ["Reshape", "Neg"]
    result.assert_faithful()


@pytest.mark.parametrize(("like", "ops"), [("x", ["Neg"]), ("w", ["Shape", "Reshape", "Neg"])])
def test_a_computed_target_changes_nothing_only_if_it_is_the_own_shape(work, like, ops):
    result = simplify(
        work,
        f"""(float[N,M] x, float[M,N] w) => (float[?,?] y) {{
          s = Shape({like})  r = Reshape(x, s)  y = Neg(r)
        }}""",
    )
    assert result.ops == ops
    result.assert_faithful(dims={"N": 2})


def test_a_computed_zero_copies_a_size_of_an_empty_tensor(work):
    # Where M is 0, the first Reshape copies N in its place, and the second does not.
    result = simplify(
        work,
        """(float[N,M,K] x, float[M,N,K] w) => (float[?,?,?] y) {
          there = Shape(w)  r = Reshape(x, there)  n = Neg(r)
          y = Reshape<allowzero=1>(n, there)
        }""",
    )
    result.assert_faithful(dims={"N": 2, "M": 0, "K": 0})


@pytest.mark.parametrize(
    ("shape", "targets"),
    [
        ("2,3,4", [[6, 4], [4, 6]]),
        ("2,3,4", [[-1], [2, -1], [0, 2, -1], [8, 3]]),
        ("N,3,4", [[0, 12], [-1, 6]]),
        ("N,3,4", [[0, 12], [0, 6, 2]]),
        ("N,3,4", [[-1, 12], [-1, 0, 1]]),
        ("2,3,4", [[6, 4], [0, 2, 2]]),
        ("24", [[2, 3, 4], [0, 0, 2, 2]]),
        ("1,1", [[1], []]),
        ("0,4", [[-1, 2], [-1, 8]]),
    ],
)
def test_a_chain_becomes_one_reshape(work, shape, targets):
    result = simplify(work, chain(shape, *targets))
    assert result.ops == ["Reshape", "Neg"]
    assert result.node("Reshape").input[0] == "x"
    for size in (0, 1, 5):
        result.assert_faithful(dims={"N": size})


def test_a_chain_that_returns_to_its_start_vanishes(work):
    result = simplify(work, chain("N,3,4", [-1, 4], [-1, 12], [-1, 3, 4]))
    assert result.ops == ["Neg"]
    result.assert_faithful()


@pytest.mark.parametrize(
    ("shape", "targets", "allowzero"),
    [
        ("N,3,4", [[-1, 4], [0, 2, 2]], []),
        ("N,M", [[-1, 1], [0, 1, 1]], []),
        ("4,0", [[-1, 2], [0, 7]], []),
        ("4,0", [[0, 2], [0, 7]], [0]),
        ("4,N", [[-1, 2], [0, 1, 2]], []),
    ],
)
def test_a_zero_goes_on_copying_from_the_inner_shape(work, shape, targets, allowzero):
    result = simplify(work, chain(shape, *targets, allowzero=allowzero))
    for size in (0, 1, 5):
        result.assert_faithful(dims={"N": size})


def test_the_last_reshape_keeps_allowzero(work):
    result = simplify(work, chain("4,0", [-1, 2], [0, 7], allowzero=[1]))
    assert attributes(result.node("Reshape")) == {"allowzero": 1}
    result.assert_faithful()


@pytest.mark.parametrize(("allowzero", "fed"), [(0, [0, 2, 2]), (1, [4, 3, 2])])
def test_a_fed_target_may_hold_a_zero_that_copies(work, allowzero, fed):
    result = simplify(
        work,
        f"""(float[2,3,4] x, int64[3] s) => (float[?,?,?] y) {{
          f = Flatten<axis=2>(x)  y = Reshape<allowzero={allowzero}>(f, s)
        }}""",
    )
    assert result.ops == (["Reshape"] if allowzero else ["Flatten", "Reshape"])
    result.assert_faithful(feeds={"s": fed})


@pytest.mark.parametrize(
    ("inner", "opset"),
    [
        ("Flatten<axis=2>(x)", 9),
        ("Squeeze<axes=[1]>(x)", 11),
        ("Unsqueeze<axes=[0]>(x)", 11),
        ("Squeeze(x)", 13),
        ("Squeeze(x, one)", 13),
        ("Unsqueeze(x, one)", 21),
    ],
)
def test_other_ops_that_only_reshape_join_a_chain(work, inner, opset):
    text = f"""(float[2,1,6] x) => (float[3,4] y) <int64[1] one = {{1}}, int64[2] s = {{3, -1}}> {{
      r = {inner}  y = Reshape(r, s)
    }}"""
    result = simplify(work, parse(text, opset))
    assert result.ops == ["Reshape"]
    result.assert_faithful()


@pytest.mark.parametrize("last", [[4, 6], [0, 2, 2]])
@pytest.mark.parametrize(("opset", "ir_version"), [(7, 3), (9, 4), (13, 7), (14, 7)])
def test_a_chain_collapses_before_allowzero_existed(work, opset, ir_version, last):
    text = f"""(float[2,3,4] x, int64[2] a = {{6, 4}}, int64[{len(last)}] b = {braced(last)})
      => (float[{",".join("?" * len(last))}] y) {{ r = Reshape(x, a)  y = Reshape(r, b) }}"""
    model = parse(text, opset, ir_version)
    if ir_version >= 4:
        del model.graph.input[1:]
    result = simplify(work, model)
    assert result.ops == ["Reshape"]
    assert attributes(result.node("Reshape")).get("allowzero", 0) == 0
    result.assert_faithful()


def test_an_inner_value_that_is_an_output_stays(work):
    result = simplify(
        work,
        """(float[2,6] x) => (float[12] r, float[3,4] y) <int64[1] a = {-1}, int64[2] b = {3, 4}> {
          r = Reshape(x, a)  y = Reshape(r, b)
        }""",
    )
    assert [node.input[0] for node in result.model.graph.node] == ["x", "x"]
    result.assert_faithful()


def test_an_inner_value_that_is_captured_stays(work):
    result = simplify(
        work,
        """(bool c, float[2,6] x) => (float[3,4] y, float[12] z)
           <int64[1] a = {-1}, int64[2] b = {3, 4}> {
          r = Reshape(x, a)  y = Reshape(r, b)
          z = If(c) <then_branch = t () => (float[12] p) { p = Neg(r) },
                     else_branch = e () => (float[12] q) { q = Abs(r) }>
        }""",
    )
    assert [node.input[0] for node in result.model.graph.node] == ["x", "x", "c"]
    result.assert_faithful(feeds={"c": True})


def test_a_needless_reshape_between_an_input_and_an_output_leaves_both_names(work):
    text = "(float[2,3] x) => (float[2,3] y) <int64[2] s = {2, 3}> { y = Reshape(x, s) }"
    result = simplify(work, text)
    assert result.ops == ["Identity"]
    result.assert_faithful()


def random_target(generator, shape):
    """A target for `shape` at N = 7, and the shape that it gives."""
    factors = [p for p in (2, 3, 7) for k in (1, 2, 3) if math.prod(shape) % p**k == 0]
    sizes = [1] * generator.randint(1, 4)
    for factor in factors:
        sizes[generator.randrange(len(sizes))] *= factor
    kept = generator.randint(0, len(shape) - 1)
    if generator.random() < 0.5:
        sizes = [*shape[:kept], math.prod(shape[kept:]), *[1] * generator.randint(0, 1)]
    target = [
        0 if shape[i : i + 1] == [size] and generator.random() < 0.7 else size
        for i, size in enumerate(sizes)
    ]
    return [-1 if size and size % 7 == 0 else size for size in target], sizes


def reshaped(shape, targets):
    """None where a -1 stands beside a size of 0, which ONNX gives no meaning."""
    for target in targets:
        sizes = [shape[i] if size == 0 else size for i, size in enumerate(target)]
        if -1 in sizes and 0 in sizes:
            return None
        shape = np.empty(shape).reshape(sizes).shape
    return shape


@pytest.mark.parametrize("size", [0, 1, 5])
def test_random_chains_keep_their_results(work, size):
    generator, inputs, outputs, nodes, feeds = random.Random(size), [], [], [], {}
    while len(feeds) < 300:
        start = generator.sample([7, 2, 3, 4, 1], generator.randint(2, 4))
        shape, targets = start, []
        for _ in range(generator.randint(1, 4)):
            target, shape = random_target(generator, shape)
            targets.append(target)
        fed = [size if n == 7 else n for n in start]
        if reshaped(fed, targets) is None:
            continue
        name = f"x{len(feeds)}"
        feeds[name] = np.arange(math.prod(fed), dtype=np.float32).reshape(fed)
        inputs.append(f"float{str(start).replace('7', 'N')} {name}")
        for target in targets:
            nodes += [constant(f"{name}s", target), f"{name}r = Reshape({name}, {name}s)"]
            name += "r"
        outputs.append(f"float[{','.join('?' * len(shape))}] {name}")
    text = f"({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}"
    result = simplify(work, text)
    assert result.counts["Reshape"] < 0.6 * len(nodes) / 2
    result.assert_valid()
    wanted, found = run_model(result.original, feeds), run_model(result.model, feeds)
    for output, want, got in zip(outputs, wanted, found, strict=True):
        np.testing.assert_array_equal(got, want, err_msg=output, strict=True)
