"""Models whose weights lie in files beside them."""

import numpy as np
import onnx
from harness import parse, run_model
from onnx import TensorProto, numpy_helper

WEIGHTS = np.arange(600, dtype=np.float32)


def weighted(scale=1):
    model = parse("(float[600] x) => (float[600] y) { i = Identity(x)  y = Sum(i, a, b) }")
    for name, weights in {"a": WEIGHTS * scale, "b": WEIGHTS + scale}.items():
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    return model


def save_split(work, model, name="in.onnx", location="weights.bin", **options):
    path = work.folder / name
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, **options)
    return name


def move_out(tensor, **entries):
    """Returns the bytes that the tensor no longer holds."""
    data = tensor.raw_data
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return data


def save_pointing(work, name="in.onnx", **entries):
    """A model whose tensor 'a' has these entries as its external data."""
    model = weighted()
    move_out(model.graph.initializer[0], **entries)
    (work.folder / name).parent.mkdir(exist_ok=True)
    (work.folder / name).write_bytes(model.SerializeToString())
    return name


def copy(work, source, destination, *flags):
    run = work.run("rewrite", source, "-o", destination, "--target", "none", *flags)
    assert run.returncode == 0, run.stderr
    return run


def files(work):
    paths = [path for path in work.folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(work.folder)): path.read_bytes() for path in paths}


def entries(work, name):
    model = onnx.load(work.folder / name, load_external_data=False)
    return [{e.key: e.value for e in tensor.external_data} for tensor in model.graph.initializer]


def locations(work, name):
    return [entry.get("location") for entry in entries(work, name)]


def assert_holds(work, name, model):
    onnx.checker.check_model(work.folder / name, full_check=True)
    feeds = {"x": WEIGHTS}
    found = run_model(onnx.load(work.folder / name), feeds)
    np.testing.assert_array_equal(found, run_model(model, feeds), strict=True)
