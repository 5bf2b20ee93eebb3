"""What `is_thresholded` and `is_sensitive` find behind a value."""

import numpy as np
import onnx
import pytest
from harness import parse

RULES = """
rules:
  - {id: step, match: y = Softsign(x), where: is_thresholded(y), rewrite: Tanh(x), priority: 1}
  - {id: pole, match: y = Softsign(x), where: is_sensitive(y), rewrite: Tanh(x)}
"""


def branch(body):
    return f"""If<then_branch = g () => (float[4,8] p) {{ {body} }},
                  else_branch = h () => (float[4,8] q) {{ q = Neg(x) }}>(c)"""


def chain(length):
    steps = " ".join(f"n{i + 1} = Neg(n{i})" for i in range(length))
    return f"n0 = Neg(v) {steps} y = Neg(n{length})"


BEHIND = {
    "output": ("y = Neg(v)", None),
    "short-chain": (chain(200), None),
    "long-chain": (chain(300), "step"),
    "shape": ("s = Shape(v)  y = Cast<to=1>(s)", None),
    "nan-guard": ("n = IsNaN(v)  y = Where(n, x, v)", None),
    "infinity": ("n = Equal(v, lowest)  y = Where(n, x, v)", None),
    "comparison": ("n = Equal(v, eps)  y = Where(n, x, v)", "step"),
    "reduction": ("r = ReduceMax(v)  y = Ceil(r)", "step"),
    "softmax": ("r = Softmax(v)  n = ArgMax(r)  y = Cast<to=1>(n)", "step"),
    "top-k": ("y, n = TopK(v, one)", "step"),
    "non-zero": ("n = NonZero(v)  y = Cast<to=1>(n)", "step"),
    "quantization": ("n, y, z = DynamicQuantizeLinear(v)", "step"),
    "float8": ("n = Cast<to=17>(v)  y = Cast<to=1>(n)", "step"),
    "clip-bound": ("r = ReduceMax<keepdims=0>(v)  n = Clip(x, r)  y = Floor(n)", "step"),
    "custom-op": ("y = acme.Thing(v)", "step"),
    "captured": ("y = " + branch("p = Floor(v)"), "step"),
    "branch-result": ("r = " + branch("p = Neg(v)") + " y = Floor(r)", "step"),
    "harmless-branch": ("y = " + branch("p = Neg(v)"), None),
    "next-iteration": (
        """y = Loop<body = g (int64 i, bool a, float[4,8] p) => (bool b, float[4,8] q) {
             b = Identity(a)  f = Floor(p)  q = Add(f, v) }>(one, c, x)""",
        "step",
    ),
    "box-filter": ("r = MatMul(v, box)  y = Floor(r)", "step"),
    "trained-weights": ("r = MatMul(v, trained)  y = Floor(r)", None),
    "norm": ("r = LayerNormalization(v, x)  y = Floor(r)", None),
    "written-out-norm": ("e = Add(x, eps)  s = Sqrt(e)  r = Div(v, s)  y = Floor(r)", None),
    "dividend": ("y = Div(v, x)", None),
    "divisor": ("y = Div(x, v)", "pole"),
    "square": ("y = Pow(v, one)", None),
    "root": ("y = Pow(v, eps)", "pole"),
    "large-factor": ("y = Div(v, eps)", "pole"),
}


@pytest.mark.parametrize(("body", "found"), BEHIND.values(), ids=BEHIND)
def test_the_search(work, body, found):
    text = f"""(float[4,8] x, bool c) => (float[?,?] y)
        <int64[1] one = {{1}}, float eps = {{1e-5}}, float lowest = {{-inf}}> {{
        v = Softsign(x)  {body} }}"""
    model = parse(text, 19, imports={"acme": 1})
    weights = np.array([np.full((8, 8), 1 / 9), np.random.default_rng(0).normal(size=(8, 8))], "f")
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights, ["box", "trained"]))
    assert work.apply(RULES, model).fired == ([found] if found else [])
