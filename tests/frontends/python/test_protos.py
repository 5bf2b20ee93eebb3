"""The weights of a ModelProto are read where they lie, and no later edit gets into a result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import regraft
from harness import parse
from onnx.numpy_helper import from_array
from regraft import _protos

WRONG = "rules: [{id: wrong, match: Tanh(x), rewrite: Abs(x)}]"


def weight(name, *shape):
    random = np.random.default_rng(list(name.encode()))
    return from_array(random.normal(0, 0.1, shape).astype(np.float32), name)


def make_model():
    """Its weights stay, change their shape, are scaled and joined, or go; two are in nodes."""
    model = parse("""
        (float[2,200] x, bool c) => (float[2,200] y) <int64[2] square = {200, 200}> {
          a = MatMul(x, stays)  b = Tanh(a)
          r = Reshape(flat, square)  d = MatMul(b, r)  e = Tanh(d)
          s = Mul(left, row)  j = Concat<axis=1>(s, right)  f = MatMul(e, j)  g = Tanh(f)
          k = Constant<value=float[1] {0}>()  h = MatMul(g, k)
          y = If(c)<then_branch = a () => (float[2,200] p) { p = MatMul(h, inner) },
                    else_branch = b () => (float[2,200] q) { q = Neg(h) }>
        }
    """)
    shapes = {"unused": (99, 99), "right": (200, 60), "flat": (40000,), "stays": (200, 200)}
    shapes |= {"left": (200, 140), "row": (140,)}
    model.graph.initializer.extend(weight(name, *shape) for name, shape in shapes.items())
    model.graph.initializer[4].data_location = onnx.TensorProto.DEFAULT
    model.graph.initializer[4].doc_string = "kept"
    model.graph.node[-3].attribute[0].t.CopyFrom(weight("k", 200, 200))
    model.graph.node[-1].attribute[0].g.initializer.append(weight("inner", 200, 200))
    return model


def spoil(model):
    for tensor in model.graph.initializer:
        data = bytearray(tensor.raw_data or b"0")
        data[len(data) // 2] ^= 1
        tensor.raw_data = bytes(data)


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("target", ["default", "none"])
@pytest.mark.parametrize("holder", [None, "graph", "tensor"])
def test_a_proto_gives_what_its_bytes_give(target, inplace, holder):
    model = make_model()
    if holder:  # A field of a newer ONNX.
        message = model.graph if holder == "graph" else model.graph.initializer[4]
        message.MergeFromString(b"\xf8\x07\x01")
    before = model.SerializeToString()
    expected = regraft.rewrite(before, target=target)
    result = regraft.rewrite(model, target=target, inplace=inplace)
    assert result.model.SerializeToString() == result.to_bytes() == expected.to_bytes()
    assert expected.model == result.model and result.bytes == expected.bytes
    assert (result.model is model) if inplace else (model.SerializeToString() == before)


def test_no_weight_is_serialized_or_parsed():
    model = make_model()
    assert sum(len(each) for each in _protos.pieces_of(model) if isinstance(each, bytes)) < 2000
    result = regraft.rewrite(model, verify=True)
    assert "Concat" in result.ops and len(result._run.detach_weights()[0]) < 2000


def test_in_place_a_weight_stays_where_it_is():
    model = make_model()
    flat, stays = model.graph.initializer[3:5]
    regraft.rewrite(model, inplace=True)
    assert flat.dims == [200, 200]
    assert {id(flat), id(stays)} <= {id(each) for each in list(model.graph.initializer)}


@pytest.mark.parametrize("edited", ["source", "result"])
def test_editing_the_source_or_the_result_does_not_change_what_is_saved(tmp_path, edited):
    model = make_model()
    expected = regraft.rewrite(model.SerializeToString()).to_bytes()
    result = regraft.rewrite(model)
    spoil(model if edited == "source" else result.model)
    result.save(tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").read_bytes() == result.to_bytes() == expected
    assert (result.model.SerializeToString() == expected) == (edited == "source")


def test_editing_the_only_copy_of_a_weight_is_an_error(tmp_path):
    model = make_model()
    result = regraft.rewrite(model, inplace=True)
    spoil(model)
    with pytest.raises(regraft.OutputError, match="was changed while it was in use"):
        result.save(tmp_path / "out.onnx")
    assert not list(tmp_path.iterdir())


def test_in_place_a_failure_or_a_dry_run_leaves_the_model_as_it_was(monkeypatch):
    model = make_model()
    before = model.SerializeToString()
    with pytest.raises(regraft.VerificationError):
        regraft.rewrite(model, rules=WRONG, verify=True, inplace=True)
    assert regraft.rewrite(model, inplace=True, dry_run=True).model is not model

    fill = _protos._fill

    def fill_and_fail(tensor, *arguments, **keywords):
        fill(tensor, *arguments, **keywords)
        if len(model.graph.initializer) > len(make_model().graph.initializer):
            raise MemoryError

    monkeypatch.setattr(_protos, "_fill", fill_and_fail)
    with pytest.raises(MemoryError):
        regraft.rewrite(model, inplace=True)
    assert model.SerializeToString() == before
    with pytest.raises(TypeError, match="takes a ModelProto, not bytes"):
        regraft.rewrite(before, inplace=True)


def test_a_weight_of_the_wrong_size_is_refused():
    model = make_model()
    model.graph.initializer[4].raw_data = bytes(9000)
    with pytest.raises(regraft.ModelError, match=r"'stays' is float32\[200, 200\], but holds 9000"):
        regraft.rewrite(model)


def test_threads_can_save_one_result_whose_weights_are_borrowed(tmp_path):
    """It is big enough for the writer's second thread."""
    model = parse("(float[1,1024] x) => (float[1,1024] y) { a = MatMul(x, v)  y = MatMul(a, w) }")
    model.graph.initializer.extend(weight(name, 1024, 1024) for name in "vw")
    result = regraft.rewrite(model, target="none", inplace=True)
    paths = [tmp_path / f"{i}.onnx" for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(result.save, paths))
    assert {path.read_bytes() for path in paths} == {model.SerializeToString()}
