"""Runs clang-tidy on the files that it has not passed in their present state.

usage: tidy.py CACHE_FOLDER FILE... -- CLANG_TIDY_COMMAND...

A file passes anew whenever it, a header of ours that it reaches, the checks, the build's flags or
the command changes. The command names the environments, and so the libraries' headers.
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SETTINGS = [Path(".clang-tidy"), Path("CMakeLists.txt"), Path("tools/cmake/library.cmake")]


def with_headers(source: Path) -> list[Path]:
    files = [source]
    for file in files:  # Grows as headers are found.
        for name in re.findall(r'^#include "(.+)"', file.read_text(encoding="utf-8"), re.MULTILINE):
            places = [Path(name), Path("include") / name, file.parent / name]
            files += [path for path in places if path.is_file() and path not in files]
    return files


def passes(source: Path, command: list[str], cache: Path) -> bool:
    local = [folder / ".clang-tidy" for folder in source.parents[:-1]]
    files = SETTINGS + [path for path in local if path.is_file()] + with_headers(source)
    state = [command, *((str(path), path.read_bytes()) for path in files)]
    stamp = cache / hashlib.sha256(repr(state).encode()).hexdigest()
    if stamp.exists():
        return True
    run = subprocess.run([*command, str(source)], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(arguments: list[str]) -> int:
    cut = arguments.index("--")
    cache, sources, command = Path(arguments[0]), arguments[1:cut], arguments[cut + 1 :]
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(Path(source), command, cache), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
