"""--retype changes the element types of inputs and outputs."""

import numpy as np
import pytest
from harness import parse, run_model
from surgery import BRANCHES, operate, ports, refusal, stage

LOOKUP = """(int64[N] ids) => (float[N] y, int64[N] twice) <float[4] table = {1.5, 2.5, 3.5, 4.5}> {
  y = Gather(table, ids)  twice = Add(ids, ids)
}"""


def test_an_input_and_an_output_get_a_cast(work):
    result = operate(work, LOOKUP, "--retype", "ids=int32", "--retype", "y=float16")
    assert ports(result.model) == "ids: int32[N] -> y: float16[N], twice: int64[N]"
    assert result.ops == ["Cast", "Gather", "Add", "Cast"]
    assert "Input 'ids' is now int32[N]." in result.stdout
    y, twice = run_model(result.model, {"ids": np.int32([3, 0])})
    assert (y.tolist(), twice.tolist()) == ([4.5, 1.5], [6, 0])


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        ("y = Gather(table, ids)", "Gather"),
        ("y = Cast<to=1>(ids)", "Cast"),
        ("i = Cast<to=6>(ids)  y = Gather(table, i)", "Gather"),
    ],
)
def test_the_rules_absorb_the_cast(work, body, ops):
    model = f"(int64[N] ids) => (float[N] y) <float[4] table = {{1, 2, 3, 4}}> {{ {body} }}"
    assert operate(work, model, "--retype", "ids=int32", target="default").ops == ops.split()


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64", "bool"])
def test_subgraphs_read_the_old_type(work, dtype):
    result = operate(work, BRANCHES, "--retype", f"x={dtype}")
    x, c = np.array([[1, 0]]), np.array(False)
    wanted = run_model(result.original, {"x": x.astype("float32"), "c": c})
    np.testing.assert_array_equal(run_model(result.model, {"x": x.astype(dtype), "c": c}), wanted)


def test_an_output_that_nodes_read_keeps_its_type_for_them(work):
    model = "(float16[9] x) => (float16[9] h, float16[9] y) { h = Exp(x)  y = Neg(h) }"
    result = operate(work, model, "--retype", "h=float32")
    assert ports(result.model) == "x: float16[9] -> h: float[9], y: float16[9]"


def test_the_present_type_changes_nothing(work):
    assert operate(work, LOOKUP, "--retype", "ids=int64").fired == []


def test_every_bad_request_is_reported(work):
    error = refusal(work, LOOKUP, "--retype=idz=int32", "--retype=y=flaot16", "--retype=twice=int4")
    assert "did you mean 'ids'?" in error and "did you mean 'float16'?" in error
    assert "cannot retype 'twice': the new Cast is not valid at opset 18" in error
    with_default = parse("(float[1] x = {1}) => (float[1] y) { y = Neg(x) }")
    assert "it has a default" in refusal(work, with_default, "--retype", "x=float16")


def test_a_target_file_does_what_the_flag_does(work):
    in_file = operate(work, LOOKUP, target=stage(work, "{retype-interface: {ids: int32}}"))
    assert in_file.model == operate(work, LOOKUP, "--retype", "ids=int32").model
