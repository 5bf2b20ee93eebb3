"""The calls of onnxsim and onnxslim, what PyTorch exports, and folders."""

import pickle
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import regraft
from harness import make_feeds, parse, run_model
from regraft import _peer_names, simplify, slim


@pytest.fixture
def model():
    made = parse(
        """(float[N,32] x, float[32] b) => (float[N,32] y, float[N,32] z) {
             i = Identity(x)  m = MatMul(i, w)  n = Abs(b)  y = Add(m, n)  z = Relu(x) }"""
    )
    weights = {"w": np.eye(32, dtype="f4") * 2, "b": np.ones(32, "f4")}
    made.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    return made


def ops(model):
    return " ".join(node.op_type for node in model.graph.node)


def ends(model):
    values = [*model.graph.input, *model.graph.output]
    return " ".join(map(onnx.helper.printable_value_info, values))


def test_both_simplify_and_freeze_a_copy(model, tmp_path):
    before = model.SerializeToString()
    onnx.save(model, tmp_path / "copy.onnx")
    onnx.save(onnx.load(tmp_path / "copy.onnx"), tmp_path / "m.onnx", save_as_external_data=True)
    simple, ok = simplify(model, 3)
    assert ok is True and model.SerializeToString() == before
    from_path = slim(str(tmp_path / "m.onnx"))
    for path in tmp_path.iterdir():
        path.unlink()  # As Optimum does before it saves.
    for result in (simple, slim(model, model_check=True), from_path):
        onnx.checker.check_model(result, full_check=True)
        assert (ops(result), [each.name for each in result.graph.input]) == ("Gemm Relu", ["x"])
        feeds = make_feeds(model)
        np.testing.assert_allclose(run_model(result, feeds), run_model(model, feeds), atol=1e-6)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"perform_optimization": False}, "Identity MatMul Add Relu"),
        ({"skipped_optimizers": ["fuse_matmul_add_bias_into_gemm"]}, "MatMul Add Relu"),
        ({"skip_constant_folding": True}, "Abs Gemm Relu"),
        ({"mutable_initializer": True}, "Abs Gemm Relu"),
        ({"unused_output": ["z"]}, "Gemm"),
        ({"include_subgraph": True, "providers": None, "skip_fuse_bn": True}, "Gemm Relu"),
    ],
)
def test_the_arguments_of_simplify(model, keywords, expected):
    assert ops(simplify(model, **keywords)[0]) == expected


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"input_shapes": ["x:2,32"]}, "%x[FLOAT, 2x32] %y[FLOAT, 2x32] %z[FLOAT, 2x32]"),
        ({"dtype": "fp16"}, "%x[FLOAT16, Nx32] %y[FLOAT16, Nx32] %z[FLOAT16, Nx32]"),
        ({"inputs": ["m"], "outputs": ["y:fp16"]}, "%m[FLOAT, Nx32] %y[FLOAT16, Nx32]"),
    ],
)
def test_the_arguments_of_slim(model, keywords, expected):
    assert ends(slim(model, **keywords)) == expected


def test_model_optimizers_call_leaves_no_gemm(model):
    assert ops(slim(model, skip_fusion_patterns=["FusionGemm"])) == "MatMul Add Relu"


def test_each_name_of_a_peer_stands_for_rules_of_ours(model):
    simplify(model, skipped_optimizers=list(_peer_names.OPTIMIZERS))
    skips = [*_peer_names.OPTIMIZATIONS, "graph_fusion"]
    slim(model, skip_optimizations=skips, skip_fusion_patterns=list(_peer_names.FUSION_PATTERNS))


def test_a_fixed_size_is_overwritten():
    fixed = parse("(float[1,2,3] x) => (float[1,6] y) <int64[2] s = {1, 6}> { y = Reshape(x, s) }")
    result, ok = simplify(fixed, 1, overwrite_input_shapes={None: [4, 2, 3]})
    assert ok and ends(result) == "%x[FLOAT, 4x2x3] %y[FLOAT, 4x6]"


def test_constants_are_folded_however_large():
    text = "(float[1] x) => (float[400,400] y) <int64[2] s = {400, 400}> "
    big = parse(text + "{ c = ConstantOfShape(s)  e = EyeLike(c)  y = Add(x, e) }")
    assert ops(regraft.rewrite(big).model) != ops(slim(big)) == ops(simplify(big)[0]) == "Add"


def test_slim_stores_a_tied_weight_once():
    text = (
        "(int64[2] i) => (float[2,400] y) { g = Gather(w, i)  t = Transpose(w)  y = MatMul(g,t) }"
    )
    tied = parse(text)
    weight = np.random.default_rng(0).random((400, 400), "f4")
    tied.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    assert slim(tied).ByteSize() < 1.1 * weight.nbytes


def test_files_are_written(model, tmp_path):
    assert slim(model, tmp_path / "a.onnx", save_as_external_data=True) is None
    assert slim(tmp_path / "a.onnx", output_model=tmp_path / "b.onnx") is None
    simplify(model, output_path=tmp_path / "c.onnx", external_data_threshold="1KB")
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["a.onnx", "a.onnx.data", "b.onnx", "c.onnx", "c.onnx.data"]


def test_a_failed_check_is_a_false_result(tmp_path):
    opaque = parse("(float[2] x) => (float[2] y) { y = acme.Op(x) }", imports={"acme": 1})
    with pytest.warns(regraft.RegraftWarning, match="the check has failed"):
        assert simplify(opaque, 1, output_path=tmp_path / "out.onnx")[1] is False
    with pytest.warns(regraft.RegraftWarning, match="the check has failed"):
        assert slim(opaque, tmp_path / "out.onnx", model_check=True) is None
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        (simplify, "custom_rewriter", print),
        (simplify, "initializers_as_constants", False),
        (simplify, "skipped_optimizers", ["eliminate_shape_op"]),
        (simplify, "tensor_size_threshold", "1KB"),
        (simplify, "target_opset_version", "latest"),
        (simplify, "unused_output", ["nothing"]),
        (simplify, "unheard_of", 1),
        (slim, "dtype", "int8"),
        (slim, "inspect", True),
        (slim, "input_shapes", ["x:a"]),
        (slim, "size_threshold", 10),
        (slim, "skip_optimizations", ["weight_tying"]),
    ],
)
def test_what_cannot_be_honoured_is_named(model, function, name, value):
    with pytest.raises(TypeError if name == "unheard_of" else regraft.Error, match=name):
        function(model, **{name: value})


def test_an_exported_program_is_a_model(model):
    program = SimpleNamespace(model_proto=model)
    assert regraft.rewrite(program).model == regraft.rewrite(model).model
    assert ops(slim(program)) == "Gemm Relu"
    with pytest.raises(TypeError, match="inplace"):
        regraft.rewrite(program, inplace=True)


def test_a_folder_gives_counts_and_verdicts(model, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.onnx", "b.onnx"):
        onnx.save(model, tmp_path / "in" / name)
    wrong = "rules: [{id: wrong, match: Relu(x), rewrite: Abs(x)}]"
    with pytest.raises(regraft.VerificationError, match=r"a\.onnx") as raised:
        regraft.rewrite(tmp_path / "in", tmp_path / "out", rules=wrong, verify=True)
    assert raised.value.comparison.culprit.rule == "wrong" and not (tmp_path / "out").exists()
    result = regraft.rewrite(tmp_path / "in", tmp_path / "out", verify=True, external_data=True)
    result = pickle.loads(pickle.dumps(result))
    assert result.nodes.after == 2 * len(onnx.load(tmp_path / "out/b.onnx").graph.node) < 10
    assert result.models["b.onnx"].verification and (tmp_path / "out/b.onnx.data").exists()
    with pytest.raises(regraft.Error, match="only in the files"):
        result.to_bytes()
