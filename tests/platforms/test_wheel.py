"""The wheel, in that platform's Python."""

import shutil

import onnx
from harness import ROOT

T5 = ROOT / "examples/t5-encoder.onnx"
SCRIPT = """
import numpy, onnx, regraft
result = regraft.rewrite("é à.onnx", verify=True)
result.save("résultat.onnx")
print(result.verification.verdict)

# A weight this big crosses without a copy.
model = onnx.parser.parse_model('''<ir_version: 10, opset_import: ["" : 18]>
    g (float[1,512] x) => (float[1,1024] y) { t = Transpose(w)  y = MatMul(x, t) }''')
weight = numpy.arange(1 << 19, dtype="float32").reshape(1024, 512)
model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
simple, is_checked = regraft.simplify(model)
(folded,) = simple.graph.initializer
print(is_checked, (onnx.numpy_helper.to_array(folded) == weight.T).all())

try:
    regraft.rewrite("pas là.onnx")
except regraft.ModelError as error:
    print(error.diagnostics[0].file)
"""


def test_the_package_rewrites_files_and_protos(work, with_wheel):
    shutil.copy(T5, work.folder / "é à.onnx")
    printed = with_wheel(work.write("script.py", SCRIPT), cwd=work.folder)
    assert printed.splitlines() == ["agree", "True True", "pas là.onnx"]
    assert len(onnx.load(work.folder / "résultat.onnx").graph.node) < 250


def test_the_package_runs_the_command(work, with_wheel):
    arguments = ["-m", "regraft", "rewrite", T5, "é à.onnx", "--verify"]
    assert "Verified" in with_wheel(*arguments, cwd=work.folder)
    assert (work.folder / "é à.onnx").exists()
