"""Sizes behind convolutions, pools and Resize, held against the runtime and ONNX's inference."""

import collections
import random

import numpy as np
import onnx
import pytest
from graph.facts.random_graphs import open_session
from graph.facts.written_facts import evaluate, proved_types
from harness import parse


def ones(name, *shape):
    values = ", ".join("1" * int(np.prod(shape)))
    return f"{name} = Constant<value = float{list(shape)} {{{values}}}>()"


def window(chance, opset):
    op = chance.choice(["Conv", "ConvTranspose", "MaxPool", "AveragePool"])
    kernel, stride = chance.randint(1, 4), chance.randint(1, 3)
    pads = f"pads={[chance.randrange(kernel), chance.randrange(kernel)]}"
    automatic = [f'auto_pad="{mode}"' for mode in ("VALID", "SAME_UPPER", "SAME_LOWER")]
    attributes = [f"strides=[{stride}]", chance.choice([pads, pads, *automatic])]
    if op != "AveragePool" or opset >= 19:
        attributes.append(f"dilations=[{chance.choice([1, 1, 1, 2])}]")
    if op == "ConvTranspose":
        attributes.append(f"output_padding=[{chance.randrange(stride)}]")
    if "Conv" in op:
        return f"{ones('w@', 1, 1, kernel)}  y@ = {op}<{', '.join(attributes)}>(x@, w@)"
    attributes += [f"kernel_shape=[{kernel}]", f"ceil_mode={chance.randint(0, 1)}"]
    return f"y@ = {op}<{', '.join(attributes)}>(x@)"


def resize(chance, opset):
    if opset >= 18 and chance.random() < 0.3:
        policy = chance.choice(["stretch", "not_larger", "not_smaller"])
        axes = chance.choice([[1, 2], [1, 2], [1, -1]])
        return f"""s@ = Constant<value = int64[2] {{2, {chance.randint(1, 9)}}}>()
            y@ = Resize<axes={axes}, keep_aspect_ratio_policy="{policy}">(x@, , , s@)"""
    scale = chance.choice([0.25, 0.5, 0.7, 1, 1.5, 2, 3])
    return f"s@ = Constant<value = float[3] {{1, 1, {scale}}}>()  y@ = Resize(x@, , s@)"


def spectrum(chance, _opset):
    sides = chance.choice(["", "<onesided=0>", "<onesided=1>"])
    return f"""t@ = Transpose<perm=[0,2,1]>(x@)  {ones("w@", chance.randint(2, 5))}
        s@ = Constant<value = int64 {{{chance.randint(1, 3)}}}>()  y@ = STFT{sides}(t@, s@, w@)"""


def results(case, opset):
    """The runtime's shape, at each length at which the node runs."""
    session = open_session(parse(f"(float[?,1,?] x) => (y) {{ {case.replace('@', '')} }}", opset))
    shapes = {}
    # Some releases crash on an empty image, or on a signal that is shorter than its window.
    for length in range(5 if "STFT" in case else 1, 11):
        try:
            shapes[length] = session.run(None, {"x": np.ones((1, 1, length), "f")})[0].shape
        except Exception:  # The runtime's errors share no base class.
            continue
    return shapes


def copies(case, opset, shapes):
    """One copy of the node for each shape, so that the constraints of one reach no other."""
    inputs = ", ".join(f"float[{shape}] x{i}" for i, shape in enumerate(shapes))
    body = "\n".join(case.replace("@", str(i)) for i in range(len(shapes)))
    return parse(f"({inputs}) => () {{ {body} }}", opset)


def check_case(work, case, opset):
    """Yields whether the open size is known, and then each fixed one on which the two agree."""
    actual = results(case, opset)
    model = copies(case, opset, ["b,1,n", *(f"1,1,{length}" for length in actual)])
    types = proved_types(work, model, [f"y{i}" for i in range(len(actual) + 1)])
    ours = {name: shape for name, (_, shape) in types.items()}
    for length, shape in actual.items():
        for size, wanted in zip(ours["y0"], shape, strict=True):
            assert evaluate(size, {"b": 1, "n": length}) in (None, wanted), (case, length)
    yield "open", None not in ours["y0"]

    theirs = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in onnx.shape_inference.infer_shapes(model).graph.value_info
    }
    for i, shape in enumerate(actual.values(), 1):
        inferred = theirs.get(f"y{i}") or shape
        for size, wanted, by_onnx in zip(ours[f"y{i}"], shape, inferred, strict=True):
            assert size is None or size == wanted == by_onnx, (case, shape)
        if list(inferred) == list(shape):
            yield "fixed", None not in ours[f"y{i}"]


@pytest.mark.parametrize(
    ("draw", "count", "least_open", "least_fixed"),
    [(window, 50, 0.8, 0.95), (resize, 15, 0.4, 0.8), (spectrum, 6, 0.3, 0.3)],
)
def test_a_size_is_known_where_both_agree(work, draw, count, least_open, least_fixed):
    chance, known = random.Random(0), collections.defaultdict(list)
    for _ in range(count):
        opset = chance.choice([17, 19, 22])
        for kind, is_known in check_case(work, draw(chance, opset), opset):
            known[kind].append(is_known)
    assert np.mean(known["open"]) >= least_open
    assert np.mean(known["fixed"]) >= least_fixed
