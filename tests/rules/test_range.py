import onnx
import pytest

# The checker looks at the rank of a Range's bounds only once all three are constants.
BOXED_LIMIT = """
    (float[3] x) => (float[3] y) <float zero = {0}, float step = {0.4}, float[1] half = {0.5}> {
      limit = Add(half, half)
      steps = Range(zero, limit, step)
      y = Add(x, steps)
    }
"""


@pytest.mark.parametrize("target", ["default", "dla-cleanup"])
def test_folding_a_bound_that_is_a_vector_of_one_leaves_a_valid_model(work, target):
    result = work.rewrite(BOXED_LIMIT, "--target", target)
    onnx.checker.check_model(result.original, full_check=True)
    assert "range-of-scalars" in result.fired
    result.assert_faithful()
