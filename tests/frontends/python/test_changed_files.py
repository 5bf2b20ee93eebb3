"""A result reads its large weights late, and must never take another model's for them."""

import numpy as np
import onnx
import pytest
import regraft
from harness import parse


def save(path, fill, **options):
    model = parse("(float[1,512] x) => (float[1,512] y) { i = Identity(x)  y = MatMul(i, w) }")
    weights = np.full((512, 512), fill, np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    path.with_suffix(".data").unlink(missing_ok=True)
    onnx.save(model, path, location=path.with_suffix(".data").name, **options)


@pytest.mark.parametrize("external", [False, True])
def test_a_source_that_is_overwritten_with_as_many_bytes_is_an_error(tmp_path, external):
    save(tmp_path / "in.onnx", 1, save_as_external_data=external)
    result = regraft.rewrite(tmp_path / "in.onnx", verify=True)
    save(tmp_path / "in.onnx", 2, save_as_external_data=external)
    for use in (result.to_bytes, lambda: result.save(tmp_path / "out.onnx")):
        with pytest.raises(regraft.Error, match=r"in\.(onnx|data).*changed while it was in use"):
            use()
    assert not list(tmp_path.glob("out*"))


@pytest.mark.filterwarnings("ignore:.*its data is now in")
@pytest.mark.parametrize("external", [False, True])
def test_a_result_outlives_saving_over_its_source(tmp_path, external):
    save(tmp_path / "in.onnx", 1, save_as_external_data=external)
    result = regraft.rewrite(tmp_path / "in.onnx")
    result.save(tmp_path / "in.onnx")
    assert (onnx.numpy_helper.to_array(result.model.graph.initializer[0]) == 1).all()


def test_an_audit_or_a_report_does_not_replace_a_result_that_was_saved(tmp_path):
    save(tmp_path / "in.onnx", 1, save_as_external_data=True)
    result = regraft.rewrite(tmp_path / "in.onnx")
    result.save(tmp_path / "out.onnx")
    for write in (result.audit.save, result.audit.save_report):
        for name in ("out.onnx", "out.onnx.data"):
            with pytest.raises(regraft.OutputError, match="would replace"):
                write(tmp_path / name)
    onnx.checker.check_model(tmp_path / "out.onnx")
