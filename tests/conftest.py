import os

import pytest

# The program, and the package in this process, then check the graph after every firing.
os.environ["REGRAFT_CHECK_INVARIANTS"] = "1"

pytest.register_assert_rewrite("harness")

from harness import Workspace  # noqa: E402


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
