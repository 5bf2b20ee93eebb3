"""The metadata and the sharding specs of nodes, across firings."""

import pytest
from harness import parse

MODEL = "(float[2] x) => (float[2] y) { i = Identity(x)  a = Abs(i)  n = Neg(a)  y = Relu(n) }"
RULES = "rules: [{id: mine, match: Relu(Neg(x)), rewrite: 'Max(Neg(x), Sub(x, x))'}]"


def metadata(message):
    return {entry.key: entry.value for entry in message.metadata_props}


@pytest.fixture
def model():
    model = parse(MODEL, ir_version=11)
    for node in model.graph.node:
        node.metadata_props.add(key="layer", value=node.op_type)
        node.metadata_props.add(key=f"only {node.op_type}", value="")
    return model


def test_new_nodes_get_the_metadata_of_those_that_they_replace(work, model):
    model.graph.node[3].metadata_props.add(key="regraft.rule", value="earlier")
    result = work.apply(RULES, model)
    result.assert_faithful()
    for op, layer in [("Max", "Relu"), ("Sub", "Relu"), ("Neg", "Neg")]:
        assert metadata(result.node(op)) == {"layer": layer, "only Relu": "", "only Neg": ""}
    assert result.node("Abs") == model.graph.node[1]
    assert metadata(result.model) == {}


def test_on_request_the_model_and_new_nodes_say_which_rule_made_them(work, model):
    model.metadata_props.add(key="regraft.rules", value="earlier=1")
    result = work.apply(RULES, model, "--provenance", "--verify")
    result.assert_faithful()
    made_by = {node.op_type: metadata(node).get("regraft.rule") for node in result.model.graph.node}
    assert made_by == {"Identity": None, "Abs": None, "Neg": "mine", "Sub": "mine", "Max": "mine"}
    assert metadata(result.model) == {
        "regraft.version": result.audit["regraft"],
        "regraft.target": "none",
        "regraft.rules": "mine=1",
    }


def shard(model, index):
    model.configuration.add(name="pair", num_devices=2)
    node = model.graph.node[index]
    configuration = node.device_configurations.add(configuration_id="pair")
    for name in [*node.input, *node.output]:
        configuration.sharding_spec.add(tensor_name=name, device=[0, 1])
    return model


@pytest.mark.parametrize("flags", [[], ["--rename", "x=image"], ["--precision", "float16"]])
def test_sharding_specs_follow_their_values(work, model, flags):
    result = work.rewrite(shard(model, 1), *flags)
    node = result.node("Abs")
    (configuration,) = node.device_configurations
    assert node.input != ["i"] and result.stderr == ""
    assert [spec.tensor_name for spec in configuration.sharding_spec] == [*node.input, *node.output]
    assert configuration.sharding_spec[0].device == [0, 1]


def test_sharding_specs_go_with_their_node_and_a_warning(work, model):
    result = work.apply(RULES, shard(model, 2))
    result.assert_faithful()
    assert not any(node.device_configurations for node in result.model.graph.node)
    assert "the sharding specs of 1 node are dropped, first where 'mine' removed" in result.stderr
