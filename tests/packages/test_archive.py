"""The archive, and the C++ library that it holds."""

import re
import shutil

import onnx
import pytest
from harness import ROOT

T5 = ROOT / "examples/t5-encoder.onnx"
EXAMPLE = ROOT / "examples/cpp"


def test_the_archive_has_all_that_it_needs(unpacked, assert_self_contained):
    assert_self_contained(unpacked)


def test_the_runtime_is_the_pinned_one(shell, unpacked):
    version = re.search(r"==(\S+)", (ROOT / "tools/runtime.txt").read_text())[1]
    assert f"ONNX Runtime {version})" in shell("env", "-i", unpacked / "bin/regraft", "--version")


def test_the_program_runs_with_no_environment_and_through_a_link(shell, unpacked, tmp_path):
    (tmp_path / "regraft").symlink_to(unpacked / "bin/regraft")
    output = tmp_path / "out.onnx"
    printed = shell("env", "-i", tmp_path / "regraft", "rewrite", T5, "-o", output, "--verify")
    assert "Verified: the models agree" in printed
    assert len(onnx.load(output).graph.node) < len(onnx.load(T5).graph.node)


def test_the_library_exports_the_public_api_alone(shell, unpacked):
    listing = shell(
        "nm", "--dynamic", "--defined-only", "--demangle", unpacked / "lib/libregraft.so"
    )
    symbols = [line.split(maxsplit=2)[2] for line in listing.splitlines()]
    inner = tuple(
        f"regraft::{name}::" for name in ["ir", "analysis", "matcher", "engine", "verify", "report"]
    )
    assert [name for name in symbols if "regraft::" not in name or name.startswith(inner)] == []
    assert "regraft::version()" in symbols


def test_the_manuals_line_builds_a_program_without_cmake(shell, unpacked, tmp_path):
    line = re.search(
        r"^    g\+\+ (?:.*\\\n)*.*", (ROOT / "docs/reference/cpp.md").read_text(), re.M
    )[0]
    shutil.copy(EXAMPLE / "rewrite.cc", tmp_path)
    shell("env", "-C", tmp_path, f"DIR={unpacked}", "sh", "-c", line)
    assert "fold-constants" in shell("env", "-i", tmp_path / "a.out", T5, tmp_path / "out.onnx")


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_the_example_project_builds_with_the_systems_compiler(shell, unpacked, tmp_path, way):
    commit = shell("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    options = {
        "find_package": [f"-DCMAKE_PREFIX_PATH={unpacked}"],
        "FetchContent": [f"-DREGRAFT_GIT_URL={ROOT.as_uri()}", f"-DREGRAFT_GIT_TAG={commit}"],
    }
    cmake = shell(ROOT / "dev", "prefix").strip() + "/bin/cmake"
    shell(
        cmake,
        "-S",
        EXAMPLE,
        "-B",
        tmp_path,
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
        *options[way],
    )
    shell(cmake, "--build", tmp_path, "--parallel", "2")
    output = tmp_path / "out.onnx"
    assert "fold-constants" in shell("env", "-i", tmp_path / "rewrite", T5, output)
    onnx.checker.check_model(output, full_check=True)
    files = EXAMPLE / "model.onnxtxt", EXAMPLE / "target.yaml", output
    assert (
        shell("env", "-i", tmp_path / "extend", *files) == "acme.narrow-concats 2\ndiv-as-mul 1\n"
    )
    assert [node.op_type for node in onnx.load(output).graph.node] == [
        "Mul",
        "Div",
        *["Concat"] * 3,
    ]
