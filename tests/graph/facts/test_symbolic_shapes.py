"""What inference knows of sizes: all that is provable, and nothing else."""

import itertools

import numpy as np
import pytest
from graph.facts.written_facts import agrees, evaluate, shapes_in
from harness import parse, run_model

CONSTANTS = """
    int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] minus = {-1},
    int64[1] limit = {64}, int64[1] far = {9223372036854775807}, int64 first = {0}, int64 step = {1}
"""


def infer(work, inputs, body, **header):
    model = parse(f"({inputs}) => () <{CONSTANTS}> {{ {body} }}", **header)
    result = work.apply_passes("infer-shapes: {min_max: true}", model, "--trust-dim-names")
    return shapes_in(result.model.graph)


def assert_means(shape, wanted):
    """However the sizes are spelled."""
    assert len(shape) == len(wanted), shape
    for values in itertools.product([1, 2, 7, 100], repeat=3):
        sizes = dict(zip("BSP", values, strict=True))
        assert [evaluate(s, sizes) for s in shape] == [evaluate(s, sizes) for s in wanted], shape


def test_sizes_are_expressions_over_the_symbols_of_the_inputs(work):
    shapes = infer(
        work,
        "float[B,S,4] x, float[B,P,4] past",
        """
        flat = Flatten<axis=2>(x)
        joined = Concat<axis=1>(past, x)
        halved = Slice(x, zero, far, one, two)
        rest = Slice(x, one, far, one)
        pads = Concat<axis=0>(one, two)
        padded = Pad(x, pads, "", one)
        repeats = Concat<axis=0>(two, one, two)
        tiled = Tile(x, repeats)
        left, right = Split<axis=0, num_outputs=2>(tiled)
        turned = Transpose<perm=[0,2,1]>(past)
        scores = MatMul(x, turned)
        """,
    )
    assert_means(shapes["flat"], ["B*S", 4])
    assert_means(shapes["joined"], ["B", "S+P", 4])
    assert_means(shapes["halved"], ["B", "(S+1)//2", 4])
    assert_means(shapes["rest"], ["B", "S-1", 4])
    assert_means(shapes["padded"], ["B", "S+3", 4])
    assert_means(shapes["tiled"], ["2*B", "S", 8])
    assert shapes["left"] == shapes["right"] == ["B", "S", 8]
    assert shapes["scores"] == ["B", "S", "P"]


CONTENTS = {
    "Identity(s)": ["B", "S", 4],
    "Shape<start=-2>(x)": ["S", 4],
    "Unsqueeze(count, zero)": ["4*B*S"],
    "Gather(s, minus)": [4],
    "Slice(s, one, far)": ["S", 4],
    "Slice(s, minus, zero, zero, minus)": [4, "S"],
    "Concat<axis=0>(n, two, b)": ["S", 2, "B"],
    "Reshape(scalar, one)": ["S"],
    "Cast<to=7>(narrow)": ["B", "S", 4],
    "Range(scalar, beyond, step)": ["S"],
    "ConstantOfShape<value = int64[1] {5}>(two)": [5, 5],
    "Expand(n, two)": ["S", "S"],
    "ReduceProd(s)": ["4*B*S"],
    "Where(is_minus, one, s)": ["B", "S", 4],
    "Add(s, n)": ["B+S", "2*S", "S+4"],
    "Sub(sum, b)": ["S"],
    "Mul(n, b)": ["B*S"],
    "Div(n, two)": ["S//2"],
    "Mod(n, two)": ["S%2"],
    "Min(n, limit)": ["min(S, 64)"],
    "Max(n, sum)": ["B+S"],
}


def test_the_elements_of_small_integer_tensors_are_followed(work):
    start = """
        s = Shape(x)  b = Gather(s, zero)  n = Gather(s, one)  count = Size(x)
        scalar = Squeeze(n, zero)  beyond = Add(scalar, step)  sum = Add(b, n)
        narrow = Cast<to=6>(s)  is_minus = Equal(s, minus)
    """
    probes = [f"v{i} = {call}  p{i} = ConstantOfShape(v{i})" for i, call in enumerate(CONTENTS)]
    shapes = infer(work, "float[B,S,4] x", "\n".join([start, *probes]))
    for i, wanted in enumerate(CONTENTS.values()):
        assert_means(shapes[f"p{i}"], wanted)


def test_elements_that_depend_on_the_run_stay_unknown(work):
    shapes = infer(
        work,
        "float[B,S] x",
        """
        b = Shape<end=1>(x)  n = Shape<start=1>(x)
        same = Equal(b, n)  chosen = Where(same, one, two)  either = ConstantOfShape(chosen)
        byte = Cast<to=2>(n)  wide = Cast<to=7>(byte)  wrapped = ConstantOfShape(wide)
        gap = Sub(b, n)  half = Div(gap, two)  sum = Add(half, limit)  signed = ConstantOfShape(sum)
        """,
    )
    assert shapes["either"] == shapes["wrapped"] == shapes["signed"] == [None]


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("minus", ["4*B*S"]),
        ("zero, minus", ["B", "4*S"]),
        ("zero, zero, two, minus", ["B", "S", 2, 2]),
        ("b, n, minus, two", ["B", "S", 2, 2]),
        ("minus, limit", ["B*S//16", 64]),
    ],
)
def test_zero_and_minus_one_in_a_reshape_are_resolved(work, target, wanted):
    body = f"b = Shape<end=1>(x)  n = Shape<start=1, end=2>(x)  t = Concat<axis=0>({target})"
    assert_means(infer(work, "float[B,S,4] x", body + " y = Reshape(x, t)")["y"], wanted)


def test_a_computed_entry_that_may_be_zero_is_not_taken_at_its_word(work):
    # With P = 0 the target copies B, and the model runs.
    body = "p = Shape(like)  t = Concat<axis=0>(p, minus)  y = Reshape(x, t)"
    body += " z = Reshape<allowzero=1>(x, t)"
    shapes = infer(work, "float[B,4] x, float[P] like", body)
    assert agrees(shapes["y"], [3, 4], {"B": 3, "P": 0})
    assert shapes["z"][0] == "P"


def test_either_symbol_in_a_broadcast_may_be_one(work):
    shapes = infer(
        work,
        "float[B] x, float[S] y, float[3] three, float[1] unit",
        "both = Add(x, y)  fixed = Add(x, three)  after = Neg(x)  kept = Add(x, unit)",
    )
    for b, s, size in [(1, 5, 5), (5, 1, 5), (0, 1, 0), (1, 0, 0)]:
        assert evaluate(shapes["both"][0], {"B": b, "S": s}) == size
    assert (shapes["fixed"], shapes["after"], shapes["kept"]) == ([3], ["B"], ["B"])


@pytest.mark.parametrize(
    ("name", "is_one_size"),
    [("N", True), ("?", False), ("-1", False), ('"None"', False), ("unk", False), ('"*"', False)],
)
def test_only_a_real_name_is_trusted_to_make_two_dimensions_equal(work, name, is_one_size):
    body = "a = Shape(x)  b = Shape(y)  same = Equal(a, b)  n = Where(same, one, two)"
    shapes = infer(work, f"float[{name}] x, float[{name}] y", body + " z = ConstantOfShape(n)")
    assert shapes["z"] == [1 if is_one_size else None]


def test_an_unnamed_dimension_equals_itself(work):
    body = "y = Neg(x)  a = Shape(x)  b = Shape(y)  gap = Sub(a, b)  z = ConstantOfShape(gap)"
    assert infer(work, "float[?] x", body)["z"] == [0]


def test_a_name_that_is_an_expression_stays_one_factor(work):
    shapes = infer(work, 'float["P + S"] x', "y = Concat<axis=0>(x, x)")
    assert agrees(shapes["y"], [10], {"P": 2, "S": 3})


def test_an_if_has_the_sizes_on_which_its_branches_agree(work):
    shapes = infer(
        work,
        "bool c, float[B,S] x",
        """
        same, longer, deeper = If(c) <
          then_branch = yes () => (float[] t1, float[9,9] t2, float[] t3) {
            t1 = Neg(x)  t2 = Abs(x)  t3 = Relu(x)
          },
          else_branch = no () => (float[] e1, float[9,9] e2, float[] e3) {
            e1 = Abs(x)  e2 = Concat<axis=1>(x, x)  e3 = Unsqueeze(x, zero)
          }>
        """,
    )
    assert (shapes["same"], shapes["longer"], shapes["deeper"]) == (["B", "S"], ["B", None], None)


def loop(count):
    return f"""
        kept, grown, late, rows = Loop({count}, "", x, x, x) <
          body = body (int64 i, bool go, float[B,S] a, float[B,S] b, float[B,S] c)
              => (bool again, float[] a2, float[] b2, float[] c2, float[] row) {{
            again = Identity(go)  a2 = Neg(a)  b2 = Concat<axis=1>(b, x)  c2 = Neg(b)  row = Abs(a)
          }}>
    """


def test_a_loop_keeps_only_the_sizes_that_every_iteration_keeps(work):
    shapes = infer(work, "float[B,S] x", loop("limit"))
    assert shapes["kept"] == ["B", "S"]
    assert shapes["grown"] == shapes["late"] == ["B", None]
    assert shapes["rows"][1:] == ["B", "S"]


def test_a_loop_that_may_not_run_gives_its_scan_outputs_no_shape(work):
    shapes = infer(work, "float[B,S] x, int64 n", loop("n"))
    assert (shapes["kept"], shapes["rows"]) == (["B", "S"], None)


def test_a_scan_puts_its_length_on_the_axis_that_it_is_told(work):
    shapes = infer(
        work,
        "float[B,4] start, float[B,S,4] x",
        """
        total, sums = Scan(start, x) <num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[-1],
          body = body (float[] so_far, float[] row) => (float[] next, float[] out) {
            next = Add(so_far, row)  out = Neg(next)
          }>
        """,
    )
    assert (shapes["total"], shapes["sums"]) == (["B", 4], ["B", 4, "S"])


def test_an_unknown_op_costs_only_its_own_facts(work):
    shapes = infer(
        work,
        "float[B,S] x",
        """
        lost = custom.Relu(x)  after = Cast<to=1>(lost)  beside = Neg(x)
        s = Shape(x)  back = Reshape<allowzero=1>(after, s)
        """,
        imports={"custom": 1},
    )
    assert "lost" not in shapes
    assert shapes["after"] is None
    assert shapes["beside"] == shapes["back"] == ["B", "S"]


@pytest.mark.parametrize(
    ("opset", "declared", "actual", "call"),
    [
        (18, "1,1,4", [1, 1, 4], "MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>(x)"),
        (22, "1,1,1", [1, 1, 1], "MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(x)"),
        (18, "10", [10], 'Resize(x, "", fraction)'),
        (18, "1,3", [1, 3], "Squeeze(x, nothing)"),
        (18, "1,3", [1, 3], 'Einsum<equation="ij,ij->ij">(x, block)'),
        (18, "3", [3], 'Einsum<equation="...j,...j->...j">(x, cube)'),
        (23, "B,S,D", [1, 2, 8], "Attention<q_num_heads=2, kv_num_heads=2>(x, x, x)"),
    ],
)
def test_nothing_is_claimed_that_the_runtime_denies(work, opset, declared, actual, call):
    body = f"""
        fraction = Constant<value = float[1] {{0.7}}>()
        nothing = Constant<value = int64[0] {{}}>()
        block = Constant<value = float[2,3] {{1, 2, 3, 4, 5, 6}}>()
        cube = Constant<value = float[1,2,3] {{1, 2, 3, 4, 5, 6}}>()
        y = {call}
    """
    shapes = infer(work, f"float[{declared}] x", body, opset=opset)
    unshaped = parse(f"(float[] x) => (y) {{ {body} }}", opset)
    (y,) = run_model(unshaped, {"x": np.ones(actual, np.float32)})
    assert agrees(shapes.get("y"), y.shape, dict(zip("BSD", actual, strict=False))), shapes["y"]
