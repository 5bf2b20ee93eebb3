"""These tests run another platform's packages under its emulator: see `./dev test --platform`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAM, Workspace

# What starts a program of that platform.
EMULATE = PROGRAM.with_name("emulate")


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "mes modèles 模型"
    folder.mkdir()
    return Workspace(folder)


@pytest.fixture(scope="session")
def python():
    """That platform's own."""
    prefix = Path(os.environ["REGRAFT_PLATFORM_PYTHON"])
    return next(path for path in [prefix / "python.exe", prefix / "bin/python"] if path.exists())


@pytest.fixture(scope="session")
def with_wheel(python, tmp_path_factory):
    """Runs that Python, with the wheel and what it needs."""
    wheel = Path(os.environ["REGRAFT_PLATFORM_WHEEL"])
    packages = tmp_path_factory.mktemp("packages") / "site été"
    tag = wheel.stem.rpartition("-")[2]
    # pip takes a wheel for an older C library only if it is named.
    tags = {tag, tag.replace("_2_28", "2014")}
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--only-binary=:all:",
        "--target",
        packages,
    ]
    subprocess.run([*install, *(f"--platform={each}" for each in tags), wheel], check=True)

    def run(*arguments, cwd):
        environment = os.environ | {"PYTHONPATH": str(packages), "PYTHONIOENCODING": "utf-8"}
        # NumPy needs more of the C library than Wine 8 has, and Python brings Microsoft's.
        environment["WINEDLLOVERRIDES"] = "ucrtbase=n,b"
        # The wheel takes libgcc_s from the system, and the emulator's has only the C library.
        environment["LD_LIBRARY_PATH"] = str(python.parents[1] / "lib")
        command = [EMULATE, python, *arguments]
        done = subprocess.run(
            command,
            cwd=cwd,
            env=environment,
            input="",
            capture_output=True,
            errors="replace",
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    yield run
    shutil.rmtree(packages)
