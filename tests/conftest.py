import pytest

pytest.register_assert_rewrite("harness")

from harness import Workspace  # noqa: E402


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
