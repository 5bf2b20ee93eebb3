"""Whole layers with seeded weights, for the tests of the rule library and of the targets."""

import re

import numpy as np
import onnx
import pytest
from harness import make_feeds, parse, run_model


def build(inputs, body, opset=17, **constants):
    """A model whose outputs are the names that start with y, declared as they turn out.

    A tuple is the shape of seeded weights; any other constant is given by its values.
    """
    names = re.findall(r"\by\w*(?=[\w, ]* = )", body)
    model, random = parse(f"({inputs}) => () {{ {body} }}", opset), np.random.default_rng(0)
    for name, given in constants.items():
        values = random.normal(0, 0.4, given) if isinstance(given, tuple) else np.array(given)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    is_static = not re.search(r"[\[,][A-Z]", inputs)
    for output, array in zip(model.graph.output, run_model(model, make_feeds(model)), strict=True):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        shape = array.shape if is_static else [None] * array.ndim
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(dtype, shape))
    return model


def each(cases):
    return pytest.mark.parametrize("model", cases.values(), ids=cases.keys())


def with_weights(text, opset, dtype=np.float32, **shapes):
    """The model with seeded, positive weights of these shapes."""
    model, random = parse(text, opset), np.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.uniform(0.05, 0.4, shape).astype(dtype)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model


def rotation(x):
    return f"""
        {x}0 = Slice({x}, zero, two, last)  {x}1 = Slice({x}, two, end, last)
        {x}n = Neg({x}1)  {x}t = Concat<axis=-1>({x}n, {x}0)
        {x}c = Mul({x}, cos)  {x}s = Mul({x}t, sin)  {x}r = Add({x}c, {x}s)"""


def heads(x):
    return f"""
        {x}m = MatMul(x, w{x})  {x}b = Add({x}m, b{x})
        {x}h = Reshape({x}b, split)  {x} = Transpose<perm=[0,2,1,3]>({x}h)"""


def repeat(x):
    return f"{x}u = Unsqueeze({x}, two)  {x}e = Expand({x}u, twice)  {x}g = Reshape({x}e, grouped)"


def attention(between, q, k, v, kv_size):
    text = f"""(float[B,5,16] x, float[B,1,1,5] mask, float[5,2] angles) => (float[B,5,16] y)
        <int64[4] split = {{0, 0, -1, 4}}, int64[3] joined = {{0, 0, 16}}, float root = {{2}},
         int64[1] zero = {{0}}, int64[1] two = {{2}}, int64[1] end = {{99}}, int64[1] last = {{-1}},
         int64[5] twice = {{1, 2, 2, 5, 4}}, int64[4] grouped = {{0, 4, 5, 4}}> {{
        {heads("q")} {heads("k")} {heads("v")} {between}
        keys = Transpose<perm=[0,1,3,2]>({k})
        product = MatMul({q}, keys)  scores = Div(product, root)  logits = Add(scores, mask)
        weights = Softmax<axis=-1>(logits)  mixed = MatMul(weights, {v})
        back = Transpose<perm=[0,2,1,3]>(mixed)  y = Reshape(back, joined) }}"""
    sizes = {"q": 16, "k": kv_size, "v": kv_size}
    weights = {f"w{x}": (16, n) for x, n in sizes.items()} | {f"b{x}": n for x, n in sizes.items()}
    return with_weights(text, 17, **weights)


PLAIN = attention("", "q", "k", "v", 16)
TABLES = "both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)"
ROTARY = attention(
    f"{TABLES} {rotation('q')} {rotation('k')} {repeat('kr')} {repeat('v')}", "qr", "krg", "vg", 8
)
