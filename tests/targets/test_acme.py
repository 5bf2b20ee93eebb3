"""The example of a vendor's package takes a ResNet-50 from a camera's bytes to labels."""

import shutil

import numpy as np
import onnx
import pytest
import yaml
from bench import exports
from harness import ROOT, run_model
from onnx import helper, numpy_helper

ACME = ROOT / "examples/acme"
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def resnet():
    """The narrowed backbone, with a head for ten classes."""
    model = exports.load("resnet-script")
    weight = np.random.default_rng(0).normal(0, 0.1, (10, 128)).astype(np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weight, "head"))
    model.graph.node.extend(
        [
            helper.make_node("GlobalAveragePool", [model.graph.output.pop().name], ["pooled"]),
            helper.make_node("Flatten", ["pooled"], ["flat"]),
            helper.make_node("Gemm", ["flat", "head"], ["logits"], transB=1),
        ]
    )
    model.graph.output.append(helper.make_tensor_value_info("logits", 1, ["batch", 10]))
    return model


def test_a_resnet_is_all_in_the_chips_ops(work, resnet):
    result = work.rewrite(resnet, "--target", ACME / "acme.yaml", "--verify")
    assert {node.domain for node in result.model.graph.node} == {"com.acme"}
    others = dict.fromkeys(["Normalize", "MaxPool", "Mean", "Dense", "Classify"], 1)
    assert result.counts == {"Conv": 53, **others}
    onnx.checker.check_model(result.model, full_check=True)
    assert "0 of 58 nodes" in work.run("check", "out.onnx", "--target", ACME / "acme.yaml").stdout


def test_its_labels_are_the_originals_for_the_same_picture(work, resnet):
    folder = shutil.copytree(ACME, work.folder / "acme")
    chip = yaml.safe_load((folder / "chip.yaml").read_text())
    chip["declare"] = [each | {"emit": "function"} for each in chip["declare"]]
    (folder / "chip.yaml").write_text(yaml.safe_dump(chip, width=1000))
    result = work.rewrite(resnet, "--target", "acme/acme.yaml")

    frame = np.random.default_rng(1).integers(0, 256, (2, 64, 64, 3), np.uint8)
    image = ((frame / np.float32(255) - MEAN) / STD).transpose(0, 3, 1, 2)
    (logits,) = run_model(resnet, {"image": image})
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    labels, probabilities = run_model(result.model, {"frame": frame})
    np.testing.assert_array_equal(labels, np.argsort(-logits)[:, :5])
    wanted = np.take_along_axis(powers / powers.sum(axis=1, keepdims=True), labels, axis=1)
    np.testing.assert_allclose(probabilities, wanted, rtol=1e-3)
