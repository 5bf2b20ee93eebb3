"""What the tests of the passes that change a model on request have in common."""

import numpy as np
import onnx
from harness import make_feeds, parse, run_model

BRANCHES = """(float[N,2] x, bool c) => (float[N,2] y) {
  h = Relu(x)
  [choose] y = If(c) <
    then_branch = t () => (float[N,2] a) { inner = Neg(h)  a = Sub(x, inner) },
    else_branch = e () => (float[N,2] b) { b = Mul(h, h) }>
}"""


def build(opset, inputs, body, ir_version=10):
    """`body` may begin with initializers. Values named y or z are outputs, with open sizes."""
    weights, nodes = body.split(">", 1) if body.startswith("<") else ("", body)
    model = parse(f"({inputs}) => () {weights and weights + '>'} {{ {nodes} }}", opset, ir_version)
    names = [name for node in model.graph.node for name in node.output if name in ("y", "z")]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for output, array in zip(model.graph.output, run_model(model, make_feeds(model)), strict=True):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(dtype, [None] * array.ndim))
    return model


def operate(work, model, *flags, target="none"):
    """The result has to pass regraft's own comparison, and ONNX's full checker."""
    result = work.rewrite(model, "--target", target, "--verify", *flags)
    onnx.checker.check_model(result.model, full_check=True)
    return result


def stage(work, *passes):
    """A target file with these passes."""
    return work.write("stage.yaml", f"stages: [{{name: s, passes: [{', '.join(passes)}]}}]")


def refusal(work, model, *flags):
    run = work.run("rewrite", work.save(model), "-o", "refused.onnx", *flags)
    assert run.returncode == 2, run.stdout + run.stderr
    assert not (work.folder / "refused.onnx").exists()
    return run.stderr


def ports(model):
    """`x: float[N,2] -> y: float[N,2]`"""

    def spell(value):
        tensor = value.type.tensor_type
        sizes = [d.dim_param or str(d.dim_value or "?") for d in tensor.shape.dim]
        dtype = onnx.TensorProto.DataType.Name(tensor.elem_type).lower()
        return f"{value.name}: {dtype}[{','.join(sizes)}]"

    return " -> ".join(", ".join(map(spell, v)) for v in (model.graph.input, model.graph.output))


def tensors_of(model, feeds):
    """The inputs, and what each node of the main graph makes of them."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    del opened.graph.output[:]
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return {**feeds, **dict(zip(names, run_model(opened, feeds), strict=True))}


def assert_makes_the_originals_tensors(result, origins=None, **given):
    """`origins` has the old name of each input and output that was renamed."""
    known = tensors_of(result.original, make_feeds(result.original, given=given))
    known |= {new: known[old] for new, old in (origins or {}).items()}
    graph = result.model.graph
    found = run_model(result.model, {v.name: known[v.name] for v in graph.input if v.name in known})
    for value, got in zip(graph.output, found, strict=True):
        np.testing.assert_array_equal(got, known[value.name], strict=True)
