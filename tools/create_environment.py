"""Installs an environment file with py-rattler, for machines that have no conda tool.

usage: create_environment.py ENVIRONMENT.yml PREFIX
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import yaml


async def create(file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(file.read_text(encoding="utf-8"))
    channels = [channel for channel in environment["channels"] if channel != "nodefaults"]
    # rattler reads "any version, this build" only in the spelling with spaces.
    specs = [spec.replace("=*=", " * ") for spec in environment["dependencies"]]
    system = rattler.VirtualPackage.detect()
    platform = rattler.Platform(os.environ.get("CONDA_SUBDIR", str(rattler.Platform.current())))
    platforms = [platform, rattler.Platform("noarch")]
    packages = await rattler.solve(channels, specs, platforms=platforms, virtual_packages=system)
    await rattler.install(packages, prefix, platform=platform, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
