"""The build lists ONNX's schemas from its header. This holds the list against ONNX's registry."""

import onnx.defs


def test_every_op_of_the_registry_is_known_to_rules(work):
    ops = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if schema.domain == "" and not schema.deprecated
    }
    assert len(ops) > 190
    known = work.write("known.yaml", f"ops: {{Every: [{', '.join(sorted(ops))}]}}")
    assert work.run("list", "rules", "--target", "none", "--rules", known).returncode == 0

    unknown = work.write("unknown.yaml", "ops: {Every: [Relu, Rela]}")
    assert "Rela" in work.run("list", "rules", "--target", "none", "--rules", unknown).stderr
