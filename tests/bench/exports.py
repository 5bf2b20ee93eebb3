"""The narrowed exports in models/, which are stored without their random weights.

usage: exports.py unpack FOLDER     writes them there, with new weights
       exports.py add MODEL.onnx... stores more, which must be our own exports
"""

import lzma
import math
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

STORE = Path(__file__).parent / "models"
SEED_BYTES = 4


def float_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    tensors = list(graph.initializer)
    for attribute in (each for node in graph.node for each in node.attribute):
        tensors.append(attribute.t)
        yield from float_tensors(attribute.g) if attribute.HasField("g") else ()
    for tensor in tensors:
        if tensor.data_type == tensor.FLOAT and math.prod(tensor.dims) >= 16:
            yield tensor


def add(path: Path) -> None:
    """A seed stands in for each weight, so equal ones stay equal. Masks and the like are kept."""
    model = onnx.load(path)
    for tensor in float_tensors(model.graph):
        values = np.frombuffer(tensor.raw_data, np.float32)
        if len(np.unique(values)) > 0.9 * len(values) > 0 and values.min() < 0:
            tensor.raw_data = zlib.crc32(tensor.raw_data).to_bytes(SEED_BYTES, "little")
    (STORE / f"{path.name}.xz").write_bytes(lzma.compress(model.SerializeToString()))


def load(name: str) -> onnx.ModelProto:
    packed = (STORE / f"{name}.onnx.xz").read_bytes()
    model = onnx.load_model_from_string(lzma.decompress(packed))
    for tensor in float_tensors(model.graph):
        if len(tensor.raw_data) == SEED_BYTES:
            random = np.random.default_rng(int.from_bytes(tensor.raw_data, "little"))
            tensor.raw_data = random.normal(0, 0.1, tensor.dims).astype(np.float32).tobytes()
    return model


def unpack(folder: Path) -> None:
    for path in STORE.glob("*.onnx.xz"):
        onnx.save(load(path.name.removesuffix(".onnx.xz")), folder / path.stem)


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        {"add": add, "unpack": unpack}[sys.argv[1]](Path(argument))
