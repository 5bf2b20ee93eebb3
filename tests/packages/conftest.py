"""These tests install what `./dev package` has made, as users would, outside the checkout."""

import os
import platform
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
    return newest(f"*linux*_{platform.machine()}.whl")


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    with tarfile.open(newest(f"regraft-*-linux-{platform.machine()}.tar.gz")) as archive:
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
        licensed = "regraft cli11 fmt libabseil libprotobuf libre2-11 libzlib mbedtls nlohmann_json"
        for package in [*licensed.split(), "onnx", "yaml-cpp"]:
            assert list(licences.glob(f"{package}/*")), package
        assert (licences / "onnxruntime/ThirdPartyNotices.txt").exists()
        assert "Yibo Cai" in (licences / "utf8_range/LICENSE").read_text()
        assert list(licences.glob("gcc/**/RUNTIME.LIBRARY.EXCEPTION"))
        assert "GNU GENERAL PUBLIC LICENSE" in (licences / "gcc/COPYING3").read_text()

    return check
