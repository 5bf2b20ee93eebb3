"""The wheel, in a clean environment and beside PyPI's packages."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from harness import ROOT

T5 = ROOT / "examples/t5-encoder.onnx"
NEIGHBOURS = ["onnxruntime", "torch==2.13.0"]
TOGETHER = """
import io, numpy
file, x = io.BytesIO(), torch.randn(1, 3, 8, 8)
layers = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4)).eval()
torch.onnx.export(layers, (x,), file, input_names=["x"], dynamo=False, do_constant_folding=False)
model = onnx.load_from_string(file.getvalue())
onnxruntime.InferenceSession(file.getvalue())
result = regraft.rewrite(model, verify=True)
onnx.checker.check_model(result.model, full_check=True)
(y,) = onnxruntime.InferenceSession(result.to_bytes()).run(None, {"x": x.numpy()})
numpy.testing.assert_allclose(y, layers(x).detach(), atol=1e-5)
try:
    regraft.rewrite(b"no model")
except regraft.ModelError:
    print([node.op_type for node in result.model.graph.node])
"""


def assert_works(shell, venv, output):
    python = venv / "bin/python"
    assert "Verified" in shell(venv / "bin/regraft", "rewrite", T5, "-o", output, "--verify")
    version = shell(python, "-c", "import regraft; print(regraft.__version__)").strip()
    assert shell(python, "-m", "regraft", "--version").startswith(f"regraft {version} (ONNX ")
    script = "import regraft, sys; print(regraft.rewrite(sys.argv[1], verify=True).nodes.after)"
    assert int(shell("env", "-i", python, "-c", script, T5)) < 250


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip_installs_it_into_a_clean_venv(shell, wheel, assert_self_contained, tmp_path, way):
    venv = tmp_path / "a venv"
    shell("python3", "-m", "venv", venv)
    shell(venv / "bin/pip", "install", wheel if way == "wheel" else f"git+{ROOT.as_uri()}")
    assert_works(shell, venv, tmp_path / "out.onnx")
    (package,) = venv.glob("lib/*/site-packages/regraft")
    assert_self_contained(package)
    assert (package / "py.typed").exists()


def test_the_wheel_is_for_every_python(wheel):
    assert "-py3-none-manylinux_2_28_" in wheel.name


def test_the_wheel_declares_the_licences_of_what_it_holds(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".dist-info/METADATA")]
        declared = re.search(r"^License-Expression: (.*)", archive.read(name).decode(), re.M)[1]
    expected = {"Apache-2.0", "BSD-3-Clause", "MIT", "MPL-2.0", "Zlib"}
    assert set(declared.split(" AND ")) > expected | {"GPL-3.0-or-later WITH GCC-exception-3.1"}


@pytest.fixture(scope="module")
def crowded(shell, wheel):
    """A Python with the wheel and its neighbours. It is kept, since they are large."""
    venv = Path(os.environ["REGRAFT_CACHE"]) / "neighbours"
    if not (venv / "bin/pip").exists():
        shell("python3", "-m", "venv", venv)
    shell(venv / "bin/pip", "install", wheel, *NEIGHBOURS)
    shell(venv / "bin/pip", "install", "--force-reinstall", "--no-deps", wheel)
    return venv / "bin/python"


def test_a_vendors_package_is_found_by_its_name(shell, crowded, tmp_path):
    shell(
        crowded, "-m", "pip", "install", "--no-deps", "--target", tmp_path, ROOT / "examples/acme"
    )
    command = ("env", f"PYTHONPATH={tmp_path}", crowded.with_name("regraft"), "rewrite")
    flags = ("--target", "acme", "--fidelity", "lossy", "--verify", "-o", tmp_path / "out.onnx")
    assert "Verified" in shell(*command, ROOT / "examples/acme/model.onnxtxt", *flags)


def rotations(names):
    """Each name comes first, and last, in both directions."""
    return [order[i:] + order[:i] for order in (names, names[::-1]) for i in range(len(names))]


@pytest.mark.parametrize(
    "order", rotations(["regraft", "onnx", "onnxruntime", "torch"]), ids="-".join
)
def test_it_works_beside_its_neighbours_in_any_order(shell, crowded, order):
    imports = "".join(f"import {name}\n" for name in order)
    # Its runtime is loaded at its first use, so that has to come before the later imports too.
    imports = imports.replace("import regraft\n", f"import regraft\nregraft.rewrite('{T5}')\n")
    assert shell(crowded, "-c", imports + TOGETHER) == "['Conv']\n"


def test_it_works_where_every_symbol_is_global(shell, crowded):
    script = "import os, sys\nsys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)\n"
    script += (
        f"import onnx, regraft\nprint(regraft.rewrite('{T5}', verify=True).verification.verdict)"
    )
    assert shell(crowded, "-c", script) == "agree\n"
