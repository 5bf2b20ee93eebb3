"""What a new release of ONNX or ONNX Runtime brings has to be looked at. These ask for it by name.

`OpInfoTest` asks for the record of each new op.
"""

import re
from collections import defaultdict
from pathlib import Path

import onnx
from harness import parse
from onnx import TensorProto, helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

REVIEWED = Path(__file__).with_name("reviewed_versions.txt")
NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def test_every_version_of_every_op_is_reviewed():
    reviewed = defaultdict(list)
    for line in REVIEWED.read_text().splitlines():
        if not line.startswith("#"):
            name, *versions = line.split()
            reviewed[name] = list(map(int, versions))
    new = [
        f"{schema.name} {schema.since_version}"
        for schema in onnx.defs.get_all_schemas_with_history()
        if not schema.domain and schema.since_version not in reviewed[schema.name]
    ]
    assert not new, f"{', '.join(sorted(new))}: do as {REVIEWED.name} says"


def test_every_element_type_has_a_name_and_an_ir_version(work):
    model = parse(NEG, ir_version=onnx.IR_VERSION)
    types = {name: number for name, number in TensorProto.DataType.items() if number}
    for name, number in types.items():
        model.graph.input.append(helper.make_tensor_value_info(name, number, [1]))
    shown = work.run("info", work.save(model)).stdout
    unknown = [name for name in types if not re.search(rf"\b{name}\b\W+(?!unknown)\w+\[1\]", shown)]
    assert not unknown, f"{', '.join(unknown)}: add each to graph/ir/dtype.cc"
    run = work.run("rewrite", "in.onnx", "out.onnx", "--ir-version", onnx.IR_VERSION)
    assert run.returncode == 0, f"bring graph/ir/versions.cc up to date: {run.stderr}"


def test_each_opset_gets_the_ir_version_that_it_came_with(work):
    newest = onnx.defs.onnx_opset_version()
    for opset in range(newest - 3, newest + 1):
        work.rewrite(NEG, "--target", "none", "--opset", opset).assert_valid()


def test_the_runtimes_newest_opset_is_known(work):
    known = max(each.since_version for each in get_all_operator_schema() if not each.domain)
    for opset in range(known, onnx.defs.onnx_opset_version() + 1):
        warning = work.rewrite(NEG, "--target", "none", "--opset", opset).stderr
        assert ("will not load" in warning) == (opset > known), "see graph/execute/older_opset.h"
