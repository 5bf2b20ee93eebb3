"""Regrouped arithmetic changes results by no more than rounding, whatever the constants."""

import numpy as np
import onnx
import pytest
from harness import parse, run_model

RANDOM = np.random.default_rng(0)
MIX = [[0.5, -0.3], [0.2, 0.7]]
KERNEL = [[[0.5], [0.7]]]
ROWS = [[0.5, 1], [-2, 1]]
IMAGE = [[[0.5, -1], [255, 255]]]
NEARLY_CONSTANT = [[[0.5, -1, 2], [255.001, 255.002, 254.997]]]
WHOLE = np.arange(400.0).reshape(1, 1, -1)


def case(body, x, opset=18, **constants):
    """The rank of the result is that of x."""
    x = np.array(x, np.float32)
    open_sizes = ",".join("?" * x.ndim)
    model = parse(f"(float{list(x.shape)} x) => (float[{open_sizes}] y) {{ {body} }}", opset)
    for name, values in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(values, "f"), name))
    return model, x


def statistics(mean, variance):
    return {"g": [1, 1], "z": [0, 0], "m": mean, "v": variance}


STANDARDIZED = "a = Sub(x, m)  b = Div(a, s)"
NORMALIZED = "y = BatchNormalization(a, g, z, m, v)"
FLAT = 1000 + RANDOM.normal(0, 0.01, (1, 2, 6))

MAGNIFYING = {
    "constant-feature": case(
        f"{STANDARDIZED}  y = Gemm(b, w, c)", ROWS, m=[0.3, 1], s=[1.5, 1e-8], w=MIX, c=[0.1, 0.2]
    ),
    "constant-feature-and-small-weights": case(
        f"{STANDARDIZED}  y = Gemm(b, w, c)",
        ROWS,
        m=[0.3, 1],
        s=[1.5, 1e-5],
        w=np.multiply(MIX, 1e-4),
        c=[1e-5, 1e-5],
    ),
    "constant-channel": case(
        f"{STANDARDIZED}  y = Conv(b, w)", IMAGE, m=[[0.1], [255]], s=[[1], [1e-3]], w=KERNEL
    ),
    "mean-before-large-weights": case(
        "a = Sub(x, m)  y = Gemm(a, w, c)", ROWS, m=[0.3, 1], w=[[1, 2], [7e7, 3e7]], c=[0.1, 0.2]
    ),
    "large-factor-after-the-layer": case(
        "a = Sub(x, m)  b = Gemm(a, w, c)  y = Mul(b, k)",
        [[0.3, 1.1]],
        m=[0.3, 1.1],
        w=MIX,
        c=[1e-7, 1e-7],
        k=1e7,
    ),
    "batchnorm-before-conv": case(
        "a = BatchNormalization(x, g, z, m, v)  y = Conv(a, w)",
        IMAGE,
        w=KERNEL,
        **statistics([0.1, 255], [1, 0]),
    ),
    "batchnorm-after-conv": case(
        f"a = Conv(x, w)  {NORMALIZED}",
        NEARLY_CONSTANT,
        w=[[[1], [0]], [[0], [0.7]]],
        **statistics([0.1, 178.5], [1, 0]),
    ),
    "batchnorm-after-gemm": case(
        f"a = Gemm(x, w)  {NORMALIZED}",
        np.transpose(NEARLY_CONSTANT[0]),
        w=[[1, 0], [0, 0.7]],
        **statistics([0.1, 178.5], [1, 0]),
    ),
    "factor-after-bias": case(
        "a = Gemm(x, w, c)  y = Div(a, s)",
        [[0.5, 3.0000002], [1, 2.9999995]],
        w=[[1, 0], [0, 0.75]],
        c=[0, -2.25],
        s=[1, 7e-8],
    ),
    "bias-between-layers": case(
        "a = Conv(x, u, c)  y = Conv(a, w)",
        NEARLY_CONSTANT,
        u=np.eye(2)[..., None],
        c=[0, -255],
        w=[[[1], [77.7]]],
    ),
    "epsilon": case("e = Elu(x)  a = Add(e, p)  b = Add(a, q)  y = Log(b)", [-20, 1], p=1, q=1e-8),
    "one-epsilon-of-several": case(
        "a = Add(x, p)  b = Add(a, q)  y = Log(b)", [-1, -1], p=1, q=[0.5, 1e-8]
    ),
    "epsilon-after-bias": case(
        "a = Conv(x, w, p)  y = Add(a, q)", [[[-1]]], w=[[[1]]], p=[1], q=1e-8
    ),
    "epsilon-after-norm": case(
        "a = LayerNormalization<epsilon=0.0>(x, p, p)  b = Add(a, q)  y = Log(b)",
        [[-1, 1]],
        p=[1, 1],
        q=1e-8,
    ),
    "terms-that-cancel": case("a = Add(x, p)  y = Sub(a, p)", [1e-4, 3e-4], p=10),
    "one-factor-underflows": case("a = Mul(x, p)  y = Mul(a, p)", [1e-20, 1e30], p=[1, 1e-25]),
    "count-of-a-box-filter": case(
        "a = Conv(x, w)  b = Div(a, n)  y = Floor(b)", WHOLE, w=[[[1]]], n=41
    ),
    "factor-before-a-box-filter": case(
        "a = Div(x, n)  b = Conv(a, w)  y = Floor(b)", WHOLE, w=[[[41]]], n=41
    ),
    "negative-zero": case("a = Add(x, z)  y = Reciprocal(a)", [-0.0, 1], z=0),
    "flat-layer-norm": case(
        """m = ReduceMean<axes=[-1]>(x)  d = Sub(x, m)  p = Mul(d, d)  v = ReduceMean<axes=[-1]>(p)
           s = Add(v, e)  r = Sqrt(s)  y = Div(d, r)""",
        FLAT,
        opset=17,
        e=1e-5,
    ),
    "flat-group-norm": case(
        """t = Constant<value_ints=[0, 1, -1]>()  r = Reshape(x, t)
           n = InstanceNormalization(r, g, z)  s = Shape(x)  y = Reshape(n, s)""",
        FLAT,
        opset=21,
        g=[1],
        z=[0],
    ),
}

ORDINARY = {
    "imagenet": case(
        f"{STANDARDIZED}  y = Conv(b, w)",
        RANDOM.uniform(0, 255, (1, 3, 8)),
        m=[[123.675], [116.28], [103.53]],
        s=[[58.395], [57.12], [57.375]],
        w=RANDOM.normal(size=(8, 3, 4)),
    ),
    "dead-channel": case(
        f"a = Conv(x, w)  {NORMALIZED}",
        [[[0.5, -1], [1, 2]]],
        w=[[[1], [2]], [[0], [1e-30]]],
        **statistics([10, 1e-3], [1, 0]),
    ),
    "trained-layer-before-a-step": case(
        "a = Conv(x, w)  b = BatchNormalization(a, g, z, m, v)  y = Sign(b)",
        RANDOM.normal(size=(1, 8, 4)),
        w=RANDOM.normal(size=(2, 8, 3)),
        **statistics([0.1, 1], [1, 2]),
    ),
}


def rewrite_and_compare(work, model, x):
    result = work.rewrite(model)
    result.assert_valid()
    (want,), (got,) = run_model(model, {"x": x}), run_model(result.model, {"x": x})
    largest = np.abs(want[np.isfinite(want)]).max()
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-5 * largest)
    return result


@pytest.mark.parametrize(("model", "x"), MAGNIFYING.values(), ids=MAGNIFYING)
def test_no_error_is_magnified(work, model, x):
    rewrite_and_compare(work, model, x)


@pytest.mark.parametrize(("model", "x"), ORDINARY.values(), ids=ORDINARY)
def test_ordinary_constants_go_into_the_weights(work, model, x):
    assert set(rewrite_and_compare(work, model, x).ops) <= {"Conv", "Sign"}
