"""The runner behind `--runtime NAME`. It is built into regraft, and runs in the user's Python.

usage: driver.py NAME                            writes its release, or its lack, to answer.txt
       driver.py NAME [LIBRARY...] MODEL FOLDER  runs the model, as any runner does

The libraries have custom ops for ONNX Runtime. FOLDER is the current one, and is ours to write in.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, NamedTuple  # noqa: UP035

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]


@dataclass
class Job:
    model: Path
    inputs: dict[str, Array]  # In the model's order.
    outputs: list[str]
    custom_ops: list[str]


def in_32_bits(array: Array) -> Array:
    """For a runtime that has only float32 and int32."""
    return array.astype("float32" if array.dtype.kind == "f" else "int32")


def run_onnxruntime(job: Job) -> list[Array]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    for library in job.custom_ops:
        options.register_custom_ops_library(library)
    session = onnxruntime.InferenceSession(str(job.model), options, ["CPUExecutionProvider"])
    return list(session.run(job.outputs, job.inputs))


def run_openvino(job: Job) -> list[Array]:
    import openvino

    # It would choose bfloat16 or float16 on a processor that has them.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}
    model = openvino.Core().compile_model(str(job.model), "CPU", settings)
    # It drops the inputs that nothing reads.
    known = {name for port in model.inputs for name in port.get_names()}
    results = model({name: array for name, array in job.inputs.items() if name in known})
    return [results[place] for place in range(len(job.outputs))]


def is_opencv_4() -> bool:
    import cv2

    return bool(cv2.__version__.startswith("4."))


def run_opencv(job: Job) -> list[Array]:
    import cv2

    network = cv2.dnn.readNetFromONNX(str(job.model))
    for name, array in job.inputs.items():
        blob = array.astype("float32") if is_opencv_4() else array
        # Otherwise the last of three axes is taken for the channels of an image.
        network.setInput(cv2.Mat(blob, wrap_channels=False) if blob.ndim == 3 else blob, name)
    return list(network.forward(job.outputs))


def run_mnn(job: Job) -> list[Array]:
    import _tools  # The converter itself. Its wrapper in MNN.tools reports its use.
    import MNN
    import numpy as np

    _tools.mnnconvert(["", "-f", "ONNX", "--modelFile", str(job.model), "--MNNModel", "model.mnn"])
    if not Path("model.mnn").exists():
        sys.exit("MNN's converter wrote no model")
    manager = MNN.nn.create_runtime_manager(({"backend": "CPU", "precision": "high"},))
    module = MNN.nn.load_module_from_file(
        "model.mnn", list(job.inputs), job.outputs, runtime_manager=manager
    )
    plain, types = MNN.expr.NCHW, {"f": MNN.expr.float, "i": MNN.expr.int}
    arrays = [in_32_bits(array) for array in job.inputs.values()]
    results = module.forward(
        [
            MNN.expr.const(array, list(array.shape), plain, types[array.dtype.kind])
            for array in arrays
        ]
    )
    # What `read` gives is a view, which does not keep its owner alive.
    owners = [MNN.expr.convert(result, plain) for result in results]
    return [np.array(owner.read()) for owner in owners]


def pnnx_program() -> Path:
    """The package is not imported, since it needs PyTorch and its program does not."""
    package = importlib.util.find_spec("pnnx")
    if package is None or package.origin is None:
        raise ImportError("No module named 'pnnx'")
    return Path(package.origin).parent / "pnnx"


def run_ncnn(job: Job) -> list[Array]:
    import ncnn
    import numpy as np

    shapes = [
        f"[{','.join(map(str, array.shape))}]{array.dtype.kind}{8 * array.itemsize}"
        for array in job.inputs.values()
    ]
    converter = [str(pnnx_program()), job.model.name, "fp16=0", f"inputshape={','.join(shapes)}"]
    if code := subprocess.call(converter):
        sys.exit(f"pnnx failed with status {code}")
    # ncnn has no axis for the batch. Which one pnnx has taken away shows only in its sample code.
    sample = Path(f"{job.model.stem}_ncnn.py").read_text(encoding="utf-8")
    batch_axes = dict(re.findall(r"(\w+)\.numpy\(.*?batch_index=(\d+)", sample))

    network = ncnn.Net()
    for option in dir(network.opt):
        if re.fullmatch(r"use_(fp|bf)16_\w+", option):
            setattr(network.opt, option, False)
    stem = f"{job.model.stem}.ncnn"
    if network.load_param(f"{stem}.param") != 0 or network.load_model(f"{stem}.bin") != 0:
        sys.exit("ncnn cannot load what pnnx has made")
    results = []
    with network.create_extractor() as extractor:
        for place, array in enumerate(job.inputs.values()):
            narrow = in_32_bits(array)
            blob = ncnn.Mat(narrow, batch_index=int(batch_axes[f"in{place}"]))
            extractor.input(f"in{place}", blob.clone())
        for place in range(len(job.outputs)):
            code, blob = extractor.extract(f"out{place}")
            if code != 0:
                sys.exit(f"ncnn failed with status {code}")
            results.append(np.array(blob.numpy(batch_index=int(batch_axes[f"out{place}"]))))
    return results


def run_tract(job: Job) -> list[Array]:
    import tract

    plan = tract.onnx().load(str(job.model)).into_model().into_runnable()
    return [result.to_numpy() for result in plan.run(list(job.inputs.values()))]


def run_iree(job: Job) -> list[Array]:
    import iree.compiler
    import iree.runtime
    import numpy as np
    from iree.compiler.tools.import_onnx import __main__ as importer

    importer.main(importer.parse_arguments([str(job.model), "-o", "model.mlir"]))
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false"]
    code = iree.compiler.compile_file("model.mlir", target_backends=["llvm-cpu"], extra_args=flags)
    module = iree.runtime.load_vm_flatbuffer(code, driver="local-sync")
    results = module["main"](*job.inputs.values())
    return [np.array(each.to_host()) for each in (results if len(job.outputs) > 1 else [results])]


class Runtime(NamedTuple):
    title: str
    module: str
    packages: str
    run: Callable[[Job], list[Array]]
    needs_fixed_sizes: Callable[[], bool] = lambda: False
    # Raises ImportError if one of its other packages is missing.
    find_the_rest: Callable[[], object] = lambda: None


RUNTIMES = {
    "onnxruntime": Runtime("ONNX Runtime", "onnxruntime", "onnxruntime", run_onnxruntime),
    "openvino": Runtime("OpenVINO", "openvino", "openvino", run_openvino),
    "opencv": Runtime("OpenCV", "cv2", "opencv-python-headless", run_opencv, is_opencv_4),
    "mnn": Runtime("MNN", "MNN", "mnn", run_mnn),
    "ncnn": Runtime("ncnn", "ncnn", "ncnn pnnx", run_ncnn, lambda: True, pnnx_program),
    "tract": Runtime("tract", "tract", "tract", run_tract),
    "iree": Runtime(
        "IREE",
        "iree.compiler.version",
        "iree-base-compiler iree-base-runtime",
        run_iree,
        lambda: True,
        lambda: importlib.import_module("iree.runtime"),
    ),
}


def disable_telemetry() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # pnnx has ONNX Runtime inside too.
    # An entry of None makes an import fail, and both runtimes work without these.
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = modules["MNN.tools"] = None


def describe(runtime: Runtime) -> None:
    """The answer goes to a file, since runtimes print as they are imported."""
    answer = Path("answer.txt")
    try:
        module = importlib.import_module(runtime.module)
        runtime.find_the_rest()
        importlib.import_module("onnx")
    except ImportError as error:
        cause = str(error).strip().partition("\n")[0]
        advice = f"install it there with: pip install {runtime.packages} onnx"
        answer.write_text(f"this Python cannot run {runtime.title} ({cause}); {advice}", "utf-8")
        sys.exit(1)
    versions = [getattr(module, name, "") for name in ("__version__", "version", "VERSION")]
    found = re.search(r"\d[\d.]+", " ".join(str(v() if callable(v) else v) for v in versions))
    release = f" {found[0]}" if found else ""
    fixed = " at fixed sizes" if runtime.needs_fixed_sizes() else ""
    answer.write_text(runtime.title + release + fixed, "utf-8")


def with_fixed_sizes(path: Path, model: Any, inputs: dict[str, Array]) -> Path:
    """A copy of the model in the current folder, for these inputs alone."""
    for value in model.graph.input:
        sizes = inputs[value.name].shape if value.name in inputs else ()
        for dim, size in zip(value.type.tensor_type.shape.dim, sizes):  # noqa: B905
            dim.dim_value = size
    model.graph.name = "main"  # IREE names its function after it.
    for data in path.parent.glob("*.data"):
        os.link(data, data.name)
    copy = Path("fixed.onnx").absolute()
    copy.write_bytes(model.SerializeToString())
    return copy


def as_declared(array: Array, value: Any) -> Array:
    """Some runtimes have few element types. The declared one comes back if no value changes."""
    import numpy as np
    import onnx

    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    restored = array.astype(dtype)
    return restored if dtype.kind == "f" or np.array_equal(restored, array) else array


def run(runtime: Runtime, custom_ops: list[str], path: Path, folder: Path) -> None:
    import numpy as np
    import onnx

    model = onnx.load(str(path), load_external_data=False)
    graph = model.graph
    defaults = {tensor.name for tensor in graph.initializer}
    defaults |= {tensor.values.name for tensor in graph.sparse_initializer}
    names = [value.name for value in graph.input if value.name not in defaults]
    inputs = {name: np.load(folder / f"input_{place}.npy") for place, name in enumerate(names)}
    if runtime.needs_fixed_sizes():
        path = with_fixed_sizes(path, model, inputs)
    results = runtime.run(Job(path, inputs, [value.name for value in graph.output], custom_ops))
    if len(results) != len(graph.output):
        sys.exit(f"{runtime.title} gave {len(results)} of {len(graph.output)} outputs")
    for place, value in enumerate(graph.output):
        np.save(folder / f"output_{place}.npy", as_declared(results[place], value))


def main() -> None:
    disable_telemetry()
    name, *paths = sys.argv[1:]
    if not paths:
        return describe(RUNTIMES[name])
    try:
        run(RUNTIMES[name], paths[:-2], Path(paths[-2]), Path(paths[-1]))
    except Exception as error:  # The runtime's words matter, and our traceback does not.
        sys.exit(f"{type(error).__name__}: {error}".strip())


if __name__ == "__main__":
    main()
