"""The rule files of `ends/`, against NumPy."""

import json
from collections import Counter

import numpy as np
import onnx
import pytest
from harness import parse, run_model
from layers import with_weights

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def process(work, files, model, **settings):
    flags = [flag for name in files.split() for flag in ("--rules", f"builtin:ends/{name}.yaml")]
    for name, value in settings.items():
        flags += ["--set", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    result = work.rewrite(model, *flags)
    assert result.stderr == ""
    onnx.checker.check_model(result.model, full_check=True)
    return result


def passing(opset=18, **shapes):
    """A model whose outputs are its inputs, which are floats unless they are called a mask."""
    types = {n: f"{'int64' if 'mask' in n else 'float'}[{shape}]" for n, shape in shapes.items()}
    inputs = ", ".join(f"{type} {name}" for name, type in types.items())
    outputs = ", ".join(f"{type} {name}_out" for name, type in types.items())
    nodes = " ".join(f"{name}_out = Identity({name})" for name in types)
    return parse(f"({inputs}) => ({outputs}) {{ {nodes} }}", opset=opset)


def noise(*shape):
    return np.random.default_rng(0).normal(0, 1, shape).astype(np.float32)


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize(
    ("attributes", "left"),
    [("strides=[2,2]", []), ("pads=[1,0,1,0]", ["Sub"]), ('auto_pad="SAME_UPPER"', ["Sub"])],
)
def test_an_image_is_normalized_by_its_first_conv_as_far_as_padding_lets_it(
    work, order, attributes, left
):
    text = f"(float[N,3,H,W] x) => (float[N,8,?,?] y) {{ y = Conv<{attributes}>(x, w, b) }}"
    model = with_weights(text, 18, w=(8, 3, 3, 3), b=8)
    result = process(work, "image", model, mean=MEAN, std=STD, order=order)
    assert Counter(result.ops) == Counter(["Transpose", "Cast", "Conv", *left])
    frame = np.random.default_rng(0).integers(0, 256, (2, 6, 7, 3), np.uint8)
    image = ((frame[..., ::-1] if order == "bgr" else frame) / 255 - MEAN) / STD
    (wanted,) = run_model(model, {"x": image.transpose(0, 3, 1, 2).astype(np.float32)})
    np.testing.assert_allclose(run_model(result.model, {"frame": frame})[0], wanted, atol=1e-4)


def test_a_model_with_its_channels_last_gets_bytes_in_its_own_order(work):
    mean = [104, 117, 123]
    result = process(work, "image", passing(x="N,5,6,3"), mean=mean, scale=1, model_order="bgr")
    frame = np.random.default_rng(0).integers(0, 256, (2, 5, 6, 3), np.uint8)
    (found,) = run_model(result.model, {"frame": frame})
    np.testing.assert_array_equal(found, frame[..., ::-1].astype(np.float32) - mean)


def test_each_feature_map_gets_its_channels_last_once(work):
    result = process(work, "channels-last", passing(a="N,2,3,4", b="N,2", c="N,2,3,4,5"))
    a, b, c = noise(1, 2, 3, 4), noise(1, 2), noise(1, 2, 3, 4, 5)
    wanted = [np.moveaxis(a, 1, -1), b, np.moveaxis(c, 1, -1)]
    np.testing.assert_equal(run_model(result.model, {"a": a, "b": b, "c": c}), wanted)


@pytest.mark.parametrize("opset", [9, 18])
@pytest.mark.parametrize("axis", [-1, 1])
def test_scores_become_the_best_probabilities_and_their_labels(work, opset, axis):
    result = process(work, "softmax top-k", passing(opset, x="N,7,6"), k=3, class_axis=axis)
    x = noise(2, 7, 6)
    scores, labels = run_model(result.model, {"x": x})
    np.testing.assert_array_equal(labels, np.argsort(-x, axis).take(range(3), axis))
    np.testing.assert_allclose(scores, np.take_along_axis(softmax(x, axis), labels, axis), 1e-5)


def test_a_label_comes_with_the_scores_on_request(work):
    result = process(work, "argmax", passing(x="N,7,6"), class_axis=1, keep_scores=True)
    x = noise(2, 7, 6)
    np.testing.assert_equal(run_model(result.model, {"x": x}), [x.argmax(1), x])


def corners_of(boxes):
    center, size = boxes[..., :2], boxes[..., 2:4]
    return np.concatenate([center - size / 2, center + size / 2], -1)


def overlap(a, b):
    shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared)


def assert_detections(found, corners, scores, first_class=0):
    rows = []
    for image, label in np.ndindex(len(scores), scores.shape[2]):
        kept = []
        for i in np.argsort(-scores[image, :, label]):
            box, score = corners[image, i], scores[image, i, label]
            if score > 0.25 and all(overlap(box, other) <= 0.45 for other in kept):
                kept.append(box)
                rows.append([*box, score, label + first_class, image])
    assert 0 < len(rows) < (scores > 0.25).sum()
    np.testing.assert_allclose(np.column_stack(found), rows, atol=1e-5)


def test_the_candidates_of_yolo_become_detections(work):
    x = np.random.default_rng(0).uniform(0.2, 1, (2, 30, 8)).astype(np.float32)
    model = process(work, "boxes", passing(x="N,8,30")).model
    assert_detections(run_model(model, {"x": x.transpose(0, 2, 1)}), corners_of(x), x[..., 4:])
    nothing = run_model(model, {"x": np.zeros((1, 8, 30), np.float32)})
    assert [each.shape for each in nothing] == [(0, 4), (0,), (0,), (0,)]
    model = process(work, "boxes", passing(11, x="N,30,8"), box_layout="yolov5").model
    assert_detections(run_model(model, {"x": x}), corners_of(x), x[..., 5:] * x[..., 4:5])


def test_offsets_from_anchors_become_detections(work):
    anchors = np.random.default_rng(1).uniform(0.3, 0.7, (30, 4))
    settings = {"box_layout": "separate", "box_format": "offsets", "background_class": "first"}
    settings |= {"anchors": work.write("anchors.json", json.dumps(anchors.tolist()))}
    settings |= {"score_activation": "softmax", "boxes_output": "b_out", "scores_output": "s_out"}
    model = process(work, "boxes", passing(s="N,30,3", b="N,30,4"), **settings).model
    s, b = noise(2, 30, 3), noise(2, 30, 4)
    center = anchors[:, :2] + b[..., :2] * 0.1 * anchors[:, 2:]
    corners = corners_of(np.concatenate([center, anchors[:, 2:] * np.exp(b[..., 2:] * 0.2)], -1))
    assert_detections(run_model(model, {"s": s, "b": b}), corners, softmax(s, 2)[..., 1:], 1)


@pytest.mark.parametrize(
    ("shapes", "side", "wanted"),
    [
        ({"attention_mask": "B,S"}, "right", [[1, 1, 1], [1, 0, 0]]),
        ({"attention_mask": "B,4"}, "left", [[0, 1, 1, 1], [0, 0, 0, 1]]),
        (
            {"attention_mask": "B,T", "past_key_0": "B,1,P,1"},
            "left",
            [[0, 0, 1, 1, 1], [0] * 4 + [1]],
        ),
    ],
)
def test_lengths_become_the_mask(work, shapes, side, wanted):
    result = process(work, "lengths", passing(11, x="B,S", **shapes), padding_side=side)
    feeds = {"x": noise(2, 3), "lengths": np.array([3, 1])}
    feeds |= {name: noise(2, 1, 2, 1) for name in shapes if "past" in name}
    assert [value.name for value in result.model.graph.input] == list(feeds)
    np.testing.assert_array_equal(run_model(result.model, feeds)[1], wanted)


@pytest.mark.parametrize(
    ("name", "words"), [("boxes", "add --opset"), ("channels-last", "nothing fits it")]
)
def test_a_file_that_does_nothing_says_so(work, name, words):
    result = work.rewrite(passing(9, x="1,6,20"), "--rules", f"builtin:ends/{name}.yaml")
    assert result.stderr.count("did not fire") == 1 and words in result.stderr
