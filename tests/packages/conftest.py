"""These tests install what `./dev package` has made, as users would, outside the checkout."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import ROOT


def newest(pattern):
    return max((ROOT / "dist").glob(pattern), key=os.path.getmtime)


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """Runs a command with nothing of ours on any path, and returns what it printed."""
    folder = tmp_path_factory.mktemp("elsewhere")
    paths = os.environ["PATH"].split(os.pathsep)
    outside = [path for path in paths if not path.startswith(os.environ["REGRAFT_CACHE"])]
    environment = os.environ | {"PATH": os.pathsep.join(outside), "PYTHONPATH": ""}

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def wheel():
    return newest("*.whl")


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    with tarfile.open(newest("regraft-*-linux-*.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    return top


@pytest.fixture(scope="session")
def assert_self_contained(shell):
    """Of the folder that has bin/, lib/ and share/."""

    def check(top: Path):
        binaries = [top / "bin/regraft", *top.rglob("*.so*")]
        system = re.compile(r"/(lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d|ld-linux.*)$")
        for binary in binaries:
            loaded = re.findall(r"=> (.*?)(?: \(0x|$)", shell("env", "-i", "ldd", binary), re.M)
            foreign = [path for path in loaded if not Path(path).resolve().is_relative_to(top)]
            assert [path for path in foreign if not system.search(path)] == []
            versions = re.findall(rb"GLIBC_2\.(\d+)", binary.read_bytes())
            assert max(map(int, versions), default=0) <= 28, binary
        for name in ("rules/definitions.yaml", "rules/targets/dla.yaml", "schemas/audit.json"):
            assert (top / "share/regraft" / name).read_bytes() == (ROOT / name).read_bytes()
        licences = top / "share/regraft/licences"
        licensed = "regraft cli11 fmt libabseil libonnx libprotobuf libre2 libstdcxx nlohmann_json"
        for package in [*licensed.split(), "onnxruntime", "openssl", "yaml-cpp"]:
            assert list(licences.glob(f"{package}*/*")), package
        assert list(licences.glob("onnxruntime-*/ThirdPartyNotices.txt"))
        exceptions = list(licences.rglob("RUNTIME.LIBRARY.EXCEPTION"))
        assert exceptions
        for exception in exceptions:
            package = licences / exception.relative_to(licences).parts[0]
            assert "GNU GENERAL PUBLIC LICENSE" in (package / "COPYING3").read_text()

    return check
