"""Cast rules, proved by running boundary values through every pair and triple of element types."""

import ctypes
import functools
import itertools
import math

import ml_dtypes
import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import Workspace, attributes, parse
from onnx.reference.ops.op_cast import cast_to

OPSET, IR_VERSION = 28, 14
CODES = {
    name.lower(): code
    for name, code in onnx.TensorProto.DataType.items()
    if name != "UNDEFINED" and not name.startswith("COMPLEX")  # Cast takes no complex numbers.
}
NUMBERS = [name for name in CODES if name != "string"]
NOT_IN_THE_RUNTIME = {"float4e2m1", "float6e2m3", "float6e3m2", "float8e8m0"}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtype(name):
    return onnx.helper.tensor_dtype_to_np_dtype(CODES[name])


def is_float(name):
    return "float" in name or name == "double"


@functools.cache
def samples(name):
    """Every bit pattern of a narrow type; of a wide one, what lies around each power of two."""
    if name == "bool":
        return np.array([False, True])
    info = (ml_dtypes.finfo if is_float(name) else ml_dtypes.iinfo)(dtype(name))
    if info.bits <= 16:
        return np.arange(2**info.bits, dtype=f"u{dtype(name).itemsize}").view(dtype(name))
    if not is_float(name):
        # One past a tie of a narrower float shows rounding that is done twice.
        ties = [2**n + 2 ** (n - digits) for digits in (8, 11, 24) for n in range(digits, 64)]
        centres = [2**n for n in range(65)] + ties
        near = {sign * (c + step) for c in centres for step in (-1, 0, 1) for sign in (1, -1)}
        return np.array(sorted(n for n in near if info.min <= n <= info.max), dtype(name))
    powers = np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp))
    ties = [powers * (1 + 2.0**-digits) for digits in (1, 2, 3, 4, 8, 11)]
    centres = np.concatenate([powers, *ties, [0, info.max, np.inf, np.nan]]).astype(dtype(name))
    near = np.concatenate([centres, np.nextafter(centres, 0), np.nextafter(centres, np.inf)])
    return np.concatenate([near, -near])


def runtime_cast(values, to, **options):
    """The runtime's Python API has no arrays of the narrow types, so they travel as bytes."""
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Cast", ["x"], ["y"], to=CODES[to], **options)],
        "cast",
        inputs=[],
        outputs=[onnx.helper.make_tensor_value_info("y", CODES[to], values.shape)],
        initializer=[onnx.numpy_helper.from_array(values, "x")],
    )
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    settings = ort.SessionOptions()
    settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads = 1
    (y,) = ort.InferenceSession(model.SerializeToString(), settings).run_with_ort_values(None, {})
    if to == "string":
        return y.numpy()
    data = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
    tensor = onnx.TensorProto(data_type=CODES[to], dims=values.shape, raw_data=data)
    return onnx.numpy_helper.to_array(tensor)


def reference_cast(values, to, saturate=1):
    # ml_dtypes converts few of its types into each other. A wide type holds each of them exactly.
    if values.dtype.type.__module__ == "ml_dtypes":
        values = values.astype(np.float32 if is_float(values.dtype.name) else np.int8)
    return cast_to(values, CODES[to], saturate)


def cast_through(values, source, *targets, beside=(), **options):
    """One implementation runs a whole chain, and the chain that it is compared with."""
    cast = reference_cast if NOT_IN_THE_RUNTIME & {source, *targets, *beside} else runtime_cast
    for to in targets[:-1]:
        # To its own type the runtime copies a value; the reference would round and saturate it.
        values = values if cast is reference_cast and to == source else cast(values, to)
    return cast(values, targets[-1], **options)


def differences(a, b):
    """Where two arrays of one type differ. All NaNs are alike, and the two zeros are not."""
    if a.dtype.kind in "OU":
        return a != b
    bits = f"u{a.dtype.itemsize}"
    both_nan = np.isnan(a.astype(np.float64)) & np.isnan(b.astype(np.float64))
    return (a.view(bits) != b.view(bits)) & ~both_nan


@functools.cache
def loses_nothing(source, target):
    """Compared as Python's numbers, among which an integer and a float compare exactly."""
    if source == target or "string" in (source, target):
        return source == target

    def numbers(values, name):
        return (values.astype(np.float64) if is_float(name) else values).tolist()

    before = numbers(samples(source), source)
    after = numbers(cast_through(samples(source), source, target), target)
    return all(
        (a == b and math.copysign(1, a) == math.copysign(1, b)) or (a != a and b != b)
        for a, b in zip(before, after, strict=True)
    )


def model_of(chains):
    """Each chain of types reads the input named after its first, and makes an output."""
    inputs = ", ".join(f"{name}[N] x_{name}" for name in dict.fromkeys(c[0] for c in chains))
    outputs = ", ".join(f"{chain[-1]}[N] y_{'_'.join(chain)}" for chain in chains)
    nodes = {
        f"y_{'_'.join(chain[: n + 1])} = Cast<to={CODES[chain[n]]}>"
        f"({'x' if n == 1 else 'y'}_{'_'.join(chain[:n])})": None
        for chain in chains
        for n in range(1, len(chain))
    }
    return parse(f"({inputs}) => ({outputs}) {{ {' '.join(nodes)} }}", OPSET, IR_VERSION)


@pytest.fixture(scope="module")
def collapsed(tmp_path_factory):
    """The triples of types whose chain becomes its last Cast alone."""
    chains = list(itertools.product(CODES, repeat=3))
    work = Workspace(tmp_path_factory.mktemp("chains"))
    result = work.apply_builtin("common/cast.yaml", model_of(chains), "--disable", "cast-noop")
    result.assert_valid()
    producers = {node.output[0]: node for node in result.model.graph.node}
    last = {chain: producers[f"y_{'_'.join(chain)}"] for chain in chains}
    for (source, _, to), node in last.items():
        is_round_trip = node.op_type == "Identity" and source == to
        assert is_round_trip or attributes(node) == {"to": CODES[to]}
    return {chain for chain, node in last.items() if node.input[0] == f"x_{chain[0]}"}


def test_lossless_holds_for_exactly_the_pairs_that_lose_nothing(work):
    rules = """
        version: 1
        rules:
          - id: mark
            why: Shows what lossless says.
            match: Cast(x, to=t)
            where: lossless(x.dtype, t)
            rewrite: com.test.Lossless(x)
            imports: {com.test: 1}
        """
    pairs = list(itertools.product(CODES, repeat=2))
    nodes = work.apply(rules, model_of(pairs)).model.graph.node
    marked = {tuple(node.output[0].split("_")[1:]) for node in nodes if node.op_type == "Lossless"}
    assert marked == {pair for pair in pairs if loses_nothing(*pair)}


def test_chains_collapse_for_exactly_the_pairs_that_lose_nothing(collapsed):
    pairs = {pair for pair in itertools.product(CODES, repeat=2) if loses_nothing(*pair)}
    assert {chain[:2] for chain in collapsed} == pairs
    assert {(*pair, "double") for pair in pairs} <= collapsed


def is_defined(values, source, last):
    """ONNX leaves open what a float becomes in an integer type that it does not fit."""
    if not is_float(source) or "int" not in last:
        return np.full(values.shape, True)
    info, whole = ml_dtypes.iinfo(dtype(last)), np.trunc(values.astype(np.float64))
    return (whole >= info.min) & (whole < float(info.max + 1))


@pytest.mark.parametrize("source", NUMBERS)
def test_every_collapsed_chain_gives_the_same_results(collapsed, source):
    changed = {}
    for _, mid, last in sorted(chain for chain in collapsed if chain[0] == source):
        values = samples(source)[is_defined(samples(source), source, last)]
        for options in [{}, {"saturate": 0}] if last.startswith("float8") else [{}]:
            before = cast_through(values, source, mid, last, **options)
            after = cast_through(values, source, last, beside=[mid], **options)
            for i in np.flatnonzero(differences(before, after))[:1]:
                changed[(mid, last, *options)] = f"{values[i]} gave {before[i]}, now {after[i]}"
    assert changed == {}


@pytest.mark.parametrize(
    "chain",
    [
        "float int32 float",
        "double int64 double",
        "int64 float int64",
        "int64 double int64",
        "int32 float int32",
        "int8 uint8 int32",
        "int32 uint64 double",
        "uint8 int8 int32",
        "double float double",
        "float16 bfloat16 float",
        "bfloat16 float16 float",
        "float8e4m3fn float8e4m3fnuz float",
        "float8e5m2 float float8e5m2",
        "int32 double string",
        "float16 string double",
        *(f"{name} bool float" for name in NUMBERS if name != "bool"),
    ],
)
def test_a_chain_that_changes_results_stays(collapsed, chain):
    source, mid, last = chain.split()
    values = samples(source)
    assert differences(
        cast_through(values, source, mid, last), cast_through(values, source, last)
    ).any()
    assert (source, mid, last) not in collapsed


def simplify(work, text, opset=OPSET, ir_version=IR_VERSION):
    return work.apply_builtin("common/cast.yaml", parse(text, opset, ir_version))


def test_a_cast_to_the_same_type_goes_for_every_type(work):
    result = work.apply_builtin("common/cast.yaml", model_of([(t, t) for t in CODES]))
    # An output needs a node, and no Identity takes the two 6-bit floats.
    assert result.counts == {"Identity": len(CODES) - 2, "Cast": 2}
    result.assert_valid()
    for name in sorted(set(NUMBERS) - NOT_IN_THE_RUNTIME):
        assert not differences(cast_through(samples(name), name, name), samples(name)).any(), name


@pytest.mark.parametrize("saturate", [0, 1])
def test_the_last_cast_keeps_saturate(work, saturate):
    result = simplify(
        work,
        f"""(float16[3] x) => (float[3] y) {{
          m = Cast<to=1, saturate={1 - saturate}>(x)
          narrow = Cast<to=17, saturate={saturate}>(m)
          y = Cast<to=1>(narrow)
        }}""",
    )
    assert result.ops == ["Cast", "Cast"]
    assert attributes(result.model.graph.node[0]).get("saturate", 1) == saturate
    result.assert_faithful(feeds={"x": [1, 1000, -np.inf]})


@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_the_last_cast_keeps_round_mode(work, mode):
    result = simplify(
        work,
        f"""(float16[3] x) => (float8e8m0[3] y) {{
          m = Cast<to=1>(x)  y = Cast<to=24, round_mode="{mode}", saturate=0>(m)
        }}""",
    )
    kept = {"round_mode": b"up"} | attributes(result.node("Cast"))
    assert kept == {"to": 24, "round_mode": mode.encode(), "saturate": 0}
    result.assert_valid()


@pytest.mark.parametrize(("opset", "ir_version"), [(7, 3), (13, 7), (19, 9), (OPSET, IR_VERSION)])
def test_a_round_trip_through_wider_types_vanishes(work, opset, ir_version):
    text = """(float16[4] x) => (float16[4] y) {
      a = Cast<to=1>(x)  b = Cast<to=11>(a)  c = Cast<to=1>(b)  d = Cast<to=10>(c)  y = Neg(d)
    }"""
    result = simplify(work, text, opset, ir_version)
    assert result.ops == ["Neg"]
    result.assert_faithful()


def test_a_first_cast_with_other_users_stays_for_them(work):
    text = "(int8[4] x) => (int32[4] m, float[4] y) { m = Cast<to=6>(x)  y = Cast<to=1>(m) }"
    result = simplify(work, text)
    assert [node.input[0] for node in result.model.graph.node] == ["x", "x"]
    result.assert_faithful()


def test_casts_of_a_value_of_unknown_type_stay(work):
    text = """(float[2] x) => (double[2] y) {
      u = com.acme.Op(x)  m = Cast<to=1>(u)  y = Cast<to=11>(m)
    }"""
    result = work.apply_builtin("common/cast.yaml", parse(text, imports={"com.acme": 1}))
    assert result.model == result.original
