"""Reads the tables in limits/, whose format is in the README beside this file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from harness import make_feeds, parse, run_model

FOLDER = Path(__file__).with_name("limits")
EXPECTATIONS = ("lowered", "refused", "doubted", "missed", "skipped")


@dataclass
class Case:
    place: str
    text: str
    opset: int
    # For each runtime, "works" or one of EXPECTATIONS.
    expected: dict[str, str] = field(default_factory=dict)
    sample: list[str] = field(default_factory=list)  # The runtimes in which CI runs it.

    def build(self):
        """The model, its inputs, and its outputs in ONNX Runtime."""
        inputs, body = re.fullmatch(r"(\(.*?\))\s*([<{].*)", self.text, re.DOTALL).groups()
        ir_version = onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", self.opset)])
        model = parse(f"{inputs} => () {body}", self.opset, max(ir_version, 7))
        given = take_given_values(model.graph)
        make_weights(model.graph)
        feeds = make_feeds(model, given=given)
        return model, feeds, declare_outputs(model, feeds)


def take_given_values(graph):
    names = {value.name for value in graph.input}
    given = [tensor for tensor in graph.initializer if tensor.name in names]
    for tensor in given:
        graph.initializer.remove(tensor)
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in given}


def make_weights(graph):
    random = np.random.default_rng(1)
    for value in [value for value in graph.input if value.name[0].isupper()]:
        tensor = value.type.tensor_type
        shape = [dim.dim_value for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        drawn = random.normal(0, 0.5, shape) if dtype.kind == "f" else random.integers(0, 9, shape)
        graph.initializer.append(onnx.numpy_helper.from_array(drawn.astype(dtype), value.name))
        graph.input.remove(value)


def declare_outputs(model, feeds):
    """They are the values whose names start with `y`. Returns what they hold."""
    names = [name for node in model.graph.node for name in node.output if name.startswith("y")]
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph.value_info
    shapes = {value.name: value.type.tensor_type.shape.dim for value in inferred}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    arrays = run_model(model, feeds)
    for output, array in zip(model.graph.output, arrays, strict=True):
        sizes = [dim.dim_value or None for dim in shapes.get(output.name, [])]
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        output.type.CopyFrom(
            onnx.helper.make_tensor_type_proto(dtype, sizes or [None] * array.ndim)
        )
    return arrays


def read_table(path):
    cases, runtimes, opset = [], [], 18
    text = path.read_text(encoding="utf-8")
    for line in re.finditer(r"^([^#\s][^:\n]*):?(.*(?:\n  .*)*)", text, re.MULTILINE):
        key, value = line[1], line[2].strip()
        place = f"{path.name}:{len(text[: line.start()].splitlines()) + 1}"
        if key == "runtimes":
            runtimes = value.split()
        elif key == "opset":
            opset = int(value)
        elif key == "model":
            cases.append(Case(place, value, opset, dict.fromkeys(runtimes, "works")))
        elif key == "sample":
            cases[-1].sample = value.split()
        else:
            assert key in EXPECTATIONS and set(value.split()) <= set(runtimes), (
                f"{place}: {line[0]}"
            )
            cases[-1].expected |= dict.fromkeys(value.split(), key)
    return cases


def read_tables():
    return [case for path in sorted(FOLDER.glob("*.txt")) for case in read_table(path)]
