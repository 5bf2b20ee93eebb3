"""The records of ONNX Runtime's ops and of ai.onnx.ml, held against the runtime."""

import re

import numpy as np
import pytest
from graph.facts.written_facts import evaluate, proved_types
from harness import make_feeds, parse, run_model

IMPORTS = {"com.microsoft": 1, "ai.onnx.ml": 3}
CONSTANTS = """float s = {0.1}, uint8 z = {1}, int32 total = {3}, int64[2] picks = {0, 2},
  int32 one = {1}, float[2] block = {0.5, 0.25}, int64[1] offset = {0}"""
SIZES = {"B": 2, "S": 3, "T": 5}
TREE = """nodes_featureids=[0], nodes_modes=["LEAF"], nodes_nodeids=[0], nodes_treeids=[0],
  nodes_values=[0.0], nodes_truenodeids=[0], nodes_falsenodeids=[0]"""

# The inputs, and the node. A result in brackets has a size that may stay unknown.
MICROSOFT = [
    ("float[B,S,4] x", "y = Gelu(x)"),
    ("float[B,S,4] x", "y = QuickGelu(x)"),
    ("float[B,S,4] x, float[4] b", "y = FastGelu(x, b)"),
    ("float[B,S,4] x, float[4] b", "y = BiasGelu(x, b)"),
    ("float[B,2,S,4] x, float[B,1,T,4] w", "y = FusedMatMul<transB=1>(x, w)"),
    ("float[S,2,4] x, float[4,2,T] w", "y = FusedMatMul<transBatchA=1, transBatchB=1>(x, w)"),
    ("float[4,2,S] x, float[2,4,T] w", "y = FusedMatMul<transBatchA=1, transA=1>(x, w)"),
    ("float[B,4] x, float[T,4] w", 'y = FusedGemm<transB=1, activation="Relu">(x, w)'),
    ("float[B,2,T,T] x, float[3,2,3,3] w", 'y = FusedConv<strides=[2,1], activation="Relu">(x, w)'),
    (
        "float[B,2,T] x, float[3,2,1] w, float[3] b, float[B,3,T] r",
        'y = FusedConv<activation="Relu">(x, w, b, r)',
    ),
    ("uint8[B,T,T,2] x", "y = NhwcMaxPool<kernel_shape=[2,3], strides=[2,1]>(x)"),
    ("float[B,S,4] x, float[B,S,4] k, float[4] g", "y, , , t = SkipLayerNormalization(x, k, g)"),
    ("float[B,S,4] x, float[S,4] k, float[4] g", "y = SkipSimplifiedLayerNormalization(x, k, g)"),
    ("float[S,4] x, float[T,4] w", "y = CDist(x, w)"),
    ("float[S,4] x", "y = ExpandDims(x, one)"),
    ("float[1,2,T,T] x, float[1,S,4,2] g", "y = GridSample(x, g)"),
    ("float[B,S] x", "y = QuantizeLinear(x, s, z)"),
    ("uint8[B,S] x", "y = DequantizeLinear(x, s, z)"),
    ("uint8[B,S,1] x, uint8[T] w", "y = QLinearAdd(x, s, z, w, s, z, s, z)"),
    ("uint8[B,S] x, uint8[B,1] w", "y = QLinearMul(x, s, z, w, s, z, s, z)"),
    ("bool[B,1] c, uint8[B,S] x, uint8[S] w", "y = QLinearWhere(c, x, s, z, w, s, z, s, z)"),
    ("uint8[B,S] x", "y = QLinearSigmoid(x, s, z, s, z)"),
    ("uint8[B,S] x", "y = QLinearLeakyRelu(x, s, z, s, z)"),
    ("uint8[B,4] x", "y = QLinearSoftmax<axis=-1, opset=13>(x, s, z, s, z)"),
    ("uint8[B,4] x, uint8[B,T] w", "y = QLinearConcat<axis=-1>(s, z, x, s, z, w, s, z)"),
    ("uint8[B,T,2] x, uint8[4,2,3] w", "y = QLinearConv<channels_last=1>(x, s, z, w, s, z, s, z)"),
    ("uint8[B,2,T] x", "y = QLinearAveragePool<kernel_shape=[2], strides=[2]>(x, s, z, s, z)"),
    ("uint8[B,S,T,2] x", "y = QLinearGlobalAveragePool<channels_last=1>(x, s, z, s, z)"),
    ("uint8[B,4] x, uint8[T,4] w", "y = QGemm<transB=1>(x, s, z, w, s, z)"),
    ("uint8[B,4] x, uint8[4,T] w, int32[T] c", "y = QGemm(x, s, z, w, s, z, c, s, z)"),
    ("int16[B,4] x, int16[4,T] w", "y = MatMulInteger16(x, w)"),
    ("uint8[B,S,4] x, uint8[4,T] w", "y = MatMulIntegerToFloat(x, w, s, s)"),
    ("float[S,4] x, uint8[4,T] w", "y = DynamicQuantizeMatMul(x, w, s)"),
    (
        "float[T,S,3] x, uint8[1,3,8] w, uint8[1,2,8] r, float[1] k, uint8[1] p",
        "y, h, c = DynamicQuantizeLSTM<hidden_size=2>(x, w, r, , , , , , k, p, k, p)",
    ),
    (
        "float[B,S,16] x, uint8[2,1,8] w",
        "y = MatMulNBits<K=16, N=2, bits=4, block_size=16>(x, w, block)",
    ),
    (
        "uint8[2,8] w, int64[B,S] x, float[2,1] k",
        "y = GatherBlockQuantized<block_size=16, bits=4>(w, x, k)",
    ),
    (
        "float[B,S,4] x, float[4,12] w, float[12] b, int32[B,S] m",
        "y = Attention<num_heads=2>(x, w, b, m)",
    ),
    (
        "float[B,S,4] x, float[4,14] w, float[14] b",
        "y = Attention<num_heads=2, qkv_hidden_sizes=[4,4,6]>(x, w, b)",
    ),
    (
        "float[1,S,4] x, float[4,12] w, float[12] b, float[2,1,2,T,2] p",
        "y, c = Attention<num_heads=2>(x, w, b, , p)",
    ),
    ("uint8[B,S,4] x, uint8[4,12] w, float[12] b", "y = QAttention<num_heads=2>(x, w, b, s, s)"),
    (
        "float[B,S,4] x, float[B,T,4] k, float[B,T,6] v",
        "y = MultiHeadAttention<num_heads=2>(x, k, v)",
    ),
    (
        "float[B,S,4] x, float[B,2,T,2] k, float[B,2,T,2] v",
        "y = MultiHeadAttention<num_heads=2>(x, k, v)",
    ),
    (
        "float[B,S,4] x, float[B,2,T,2] p",
        "y, k, v = MultiHeadAttention<num_heads=2>(x, x, x, , , , p, p)",
    ),
    (
        "float[1,S,32] x, float[1,1,T,8] p, int32[1] n",
        "y, (k), (v) = GroupQueryAttention<num_heads=2, kv_num_heads=1>(x, , , p, p, n, total)",
    ),
    (
        "float[B,S,16] x, float[B,S,8] q, float[B,1,T,8] p, int32[B] n",
        "y, (k), (v) = GroupQueryAttention<num_heads=2, kv_num_heads=1>(x, q, q, p, p, n, total)",
    ),
    ("float[B,2,S,4] x, int64[B,S] p, float[8,2] c", "y = RotaryEmbedding(x, p, c, c)"),
    ("float[B,S,8] x, float[8,2] c", "y = RotaryEmbedding(x, offset, c, c)"),
    (
        "int32[B,S] x, float[8,4] w, float[4] g, int32[B,S] m",
        "y, n, t = EmbedLayerNormalization(x, , w, w, , g, g, m)",
    ),
]
CLASSICAL = [
    ("float[B,2] x", "y = Binarizer(x)"),
    ("float[B,2] x", "y = Imputer<imputed_value_floats=[1.0]>(x)"),
    ("int64[B,2] x", 'y = Normalizer<norm="MAX">(x)'),
    ("double[B,2] x", "y = Scaler<offset=[1.0], scale=[2.0]>(x)"),
    ("int64[B,S] x", 'y = CategoryMapper<cats_int64s=[1], cats_strings=["a"]>(x)'),
    ("int64[B] x", "y = LabelEncoder<keys_int64s=[1], values_floats=[2.0]>(x)"),
    ("int64[B,S] x", "y = OneHotEncoder<cats_int64s=[0,1,2,3]>(x)"),
    ("float[B,4] x", "y = ArrayFeatureExtractor(x, picks)"),
    ("float[S,2] x, float[S,3] w", "y = FeatureVectorizer<inputdimensions=[2,3]>(x, w)"),
    (
        "float[B,2] x",
        """y, p = LinearClassifier<classlabels_ints=[0,1], coefficients=[1.0,2.0],
             intercepts=[0.0]>(x)""",
    ),
    (
        "float[B,1] x",
        """y, (p) = SVMClassifier<classlabels_strings=["a","b"], coefficients=[1.0,2.0], rho=[0.0],
             kernel_params=[1.0,0.0,1.0]>(x)""",
    ),
    ("float[B,1] x", "y = LinearRegressor<coefficients=[1.0,2.0], targets=2>(x)"),
    (
        "float[B,2] x",
        f"""y, p = TreeEnsembleClassifier<{TREE}, classlabels_int64s=[0,1,2], class_ids=[1],
              class_nodeids=[0], class_treeids=[0], class_weights=[1.0]>(x)""",
    ),
    (
        "float[B,2] x",
        f"""y = TreeEnsembleRegressor<{TREE}, n_targets=2, target_ids=[1], target_nodeids=[0],
              target_treeids=[0], target_weights=[1.0]>(x)""",
    ),
]
CASES = [
    pytest.param(inputs, node.replace(" = ", f" = {domain}", 1), id=re.search(r"= (\w+)", node)[1])
    for domain, cases in [
        ("com.microsoft.", MICROSOFT),
        ("ai.onnx.ml.", CLASSICAL),
        ("", [("float[B,S,4] x, float[4] g", "y = SimplifiedLayerNormalization(x, g)")]),
    ]
    for inputs, node in cases
]


def model_of(inputs, node):
    results, call = node.split(" = ", 1)
    outputs = ", ".join(re.findall(r"\w+", results))
    body = f"{re.sub('[()]', '', results)} = {call}"
    return parse(f"({inputs}) => ({outputs}) <{CONSTANTS}> {{ {body} }}", imports=IMPORTS)


def feeds_for(model):
    """The lengths of a GroupQueryAttention have to agree with `total`."""
    feeds = make_feeds(model, SIZES)
    return feeds | {"n": np.full_like(feeds["n"], 2)} if "n" in feeds else feeds


@pytest.mark.parametrize(("inputs", "node"), CASES)
def test_a_record_gives_the_types_that_the_runtime_makes(work, inputs, node):
    model = model_of(inputs, node)
    names = [output.name for output in model.graph.output]
    types = proved_types(work, model, names)
    feeds = feeds_for(model)
    for name, value in zip(names, run_model(model, feeds), strict=True):
        dtype, shape = types[name]
        assert dtype == value.dtype.name.replace("object", "string")
        for size, wanted in zip(shape, value.shape, strict=True):
            allowed = (wanted, None) if f"({name})" in node.split(" = ")[0] else (wanted,)
            assert evaluate(size, SIZES | feeds) in allowed, (name, shape, value.shape)


@pytest.mark.parametrize(("inputs", "node"), [case for case in CASES if "[B" in case.values[0]])
def test_a_freed_batch_gives_each_entry_what_it_got_alone(work, inputs, node):
    model = model_of(inputs, node)
    fixed = model_of(re.sub(r"\b[BST]\b", lambda m: str((SIZES | {"B": 1})[m[0]]), inputs), node)
    batched = re.findall(r"\[B[^]]*\] (\w+)", inputs)
    freed = work.rewrite(fixed, "--target=none", *(f"--dynamic={name}:0=B" for name in batched))
    feeds = feeds_for(model)
    together = run_model(freed.model, feeds)[0]
    alone = run_model(fixed, feeds | {name: feeds[name][1:] for name in batched})[0]
    assert len(together) == SIZES["B"]
    if alone.dtype.kind == "f":
        np.testing.assert_allclose(together[1:], alone, 1e-4, 1e-4)
    else:
        np.testing.assert_array_equal(together[1:], alone)


def test_one_scale_for_all_entries_is_no_batch(work):
    model = model_of(
        "float[1,3,4] x, uint8[4,2] w", "y = com.microsoft.DynamicQuantizeMatMul(x, w, s)"
    )
    run = work.run("rewrite", work.save(model), "-o", "out.onnx", "--dynamic", "x:0=batch")
    assert "the entries of the batch would act on each other" in run.stderr
    freed = work.rewrite(model, "--dynamic", "x:1=seq").model
    assert run_model(freed, make_feeds(freed, {"seq": 5}))[0].shape == (1, 5, 2)


def test_shapes_behind_a_vendors_op_are_folded_and_a_cut_there_has_its_type(work):
    text = """(float[2,4] x) => (float[8] y) { g = com.microsoft.Gelu(x)
      n = Size(g)  zero = Constant<value_ints=[0]>()  s = Unsqueeze(n, zero)  y = Reshape(g, s) }"""
    model = parse(text, imports=IMPORTS)
    result = work.rewrite(model)
    assert result.ops == ["Gelu", "Reshape"]
    result.assert_faithful()
    cut = work.rewrite(model, "--outputs", "g").model
    assert cut.graph.output == parse("() => (float[2,4] g) {}").graph.output


@pytest.mark.parametrize("op", ["SimplifiedLayerNormalization", "LayerNormalization"])
def test_an_op_that_the_runtime_keeps_in_the_default_domain_changes_opset(work, op):
    body = f"n = {op}<axis=-1>(x, g)  y = ReduceMean<axes=[0]>(n)"
    model = parse(f"(float[2,4] x, float[4] g) => (float[1,4] y) {{ {body} }}", opset=14)
    result = work.rewrite(model, "--opset", "21")
    assert (result.ops, result.model.opset_import[0].version) == ([op, "ReduceMean"], 21)
    result.assert_same_outputs(tolerance=1e-6)


def test_a_record_takes_a_node_that_lacks_its_inputs(work):
    ops = {
        re.search(r"= ([\w.]+)", case.values[1])[1] for case in CASES if "ml." not in case.values[1]
    }
    calls = [f"{op}({', '.join([x] * n)})" for op in sorted(ops) for x in "xv" for n in (0, 1, 9)]
    body = "\n".join(f"y{i} = {call}" for i, call in enumerate(calls))
    model = parse(f"(float x, float[2] v) => () {{ {body} }}", imports=IMPORTS)
    assert len(work.apply_passes("infer-shapes", model).ops) == len(calls)
