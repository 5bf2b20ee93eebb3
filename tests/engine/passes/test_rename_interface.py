"""--rename gives inputs, outputs and dimensions other names."""

import pytest
from harness import all_nodes
from surgery import BRANCHES, assert_makes_the_originals_tensors, operate, ports, refusal, stage

PAIR = """(float[N,M] left, float[N,M] right) => (float[N,M] y, float["N*M"] flat)
  <int64[1] all = {-1}, float[N,M] gap> {
  gap = Sub(left, right)  y = Relu(gap)  flat = Reshape(gap, all)
}"""


def rename(work, model, *pairs):
    return operate(work, model, *(word for pair in pairs for word in ("--rename", pair)))


def test_inputs_and_outputs_are_renamed(work):
    result = rename(work, PAIR, "left=a", "y=out")
    assert [v.name for v in [*result.model.graph.input, *result.model.graph.output]] == [
        *("a", "right", "out", "flat")
    ]
    assert "'left' is now called 'a'." in result.stdout
    assert result.audit["firings"][0]["bindings"] == {"left": "a", "y": "out"}
    assert_makes_the_originals_tensors(result, {"a": "left", "out": "y"})


def test_two_names_are_swapped(work):
    result = rename(work, PAIR, "left=right", "right=left", "N=M", "M=N")
    assert ports(result.model).startswith("right: float[M,N], left: float[M,N] ->")
    assert_makes_the_originals_tensors(result, {"left": "right", "right": "left"})


def test_a_dimension_is_renamed_in_expressions_notes_and_subgraphs(work):
    result = rename(work, PAIR, "N=batch")
    assert ports(result.model).endswith("y: float[batch,M], flat: float[batch*M]")
    assert 'dim_param: "N"' not in str(result.model)
    assert 'dim_param: "N"' not in str(rename(work, BRANCHES, "N=batch").model)


@pytest.mark.parametrize("name", ["image", "h", "inner", "a"])
def test_captures_follow_and_inner_namesakes_make_way(work, name):
    result = rename(work, BRANCHES, f"x={name}")
    assert name not in {output for node in all_nodes(result.model) for output in node.output}
    assert_makes_the_originals_tensors(result, {name: "x"}, c=True)


def test_every_bad_request_is_reported(work):
    flags = ["left=right", "lefft=a", "gap=b", "N=M", "flat=y"]
    error = refusal(work, PAIR, *(f"--rename={pair}" for pair in flags))
    assert "cannot rename 'left' to 'right': another input or output" in error
    assert "cannot rename 'flat' to 'y'" in error
    assert "cannot rename 'N' to 'M': another dimension" in error
    assert "did you mean 'left'?" in error
    assert "it is an inner tensor" in error


def test_a_target_file_does_what_the_flags_do(work):
    target = stage(work, "{rename-interface: {left: a, N: batch}}")
    assert operate(work, PAIR, target=target).model == rename(work, PAIR, "left=a", "N=batch").model
