"""What needs no other runtime of the targets for them. tests/runtimes/ has the rest."""

import pytest
from harness import parse
from layers import ROTARY

# An older release, and a model that it gets wrong.
OLDER = {
    "iree": (
        "3.5",
        "(float[2,2] x) => (float[2,2] y) <float[2] w = {2, 3}> { y = LayerNormalization(x, w) }",
    ),
    "mnn": ("3.0", "(float[N,M] x) => (int64[1] y) { y = Shape<start=1>(x) }"),
    "openvino": (
        "2025.0",
        "(float[5] x) => (float[3] y, float[2] z) { y, z = Split<num_outputs=2>(x) }",
    ),
    "tract": ("0.22", "(float[4] x) => (float[4] y) { y = Mish(x) }"),
}


@pytest.mark.parametrize("target", OLDER)
def test_an_older_release_needs_more_lowered(work, target):
    release, text = OLDER[target]
    newest, older = ["--target", target], ["--target", target, "--set", f"{target}={release}"]
    assert work.run("check", work.save(text), *newest).returncode == 0
    assert work.run("check", "in.onnx", *older).returncode == 1
    result = work.rewrite(text, *older)
    assert work.run("check", "out.onnx", *older).returncode == 0
    result.assert_same_outputs(tolerance=1e-5)


@pytest.mark.parametrize(
    ("target", "opset"), {"iree": 17, "mnn": 13, "openvino": 13, "tract": 15}.items()
)
def test_an_old_model_gets_an_opset_that_suits(work, target, opset):
    model = parse("(float[2,3,4] x) => (float[2,3,4] y) { y = Softmax(x) }", 9, 4)
    result = work.rewrite(model, "--target", target)
    assert result.model.opset_import[0].version == opset
    result.assert_faithful(tolerance=1e-6)


def test_openvino_keeps_the_rotations_and_repeats_no_heads(work):
    result = work.rewrite(ROTARY, "--target", "openvino")
    assert [result.counts[op] for op in ("Neg", "Expand")] == [2, 0]
    assert result.fired.count("grouped-heads-as-rows") == 2
    result.assert_faithful({"B": 2}, tolerance=1e-4)
