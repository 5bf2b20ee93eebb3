"""What the parts of speed.py share."""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from make_real import largest_files
from processes import Run, fastest, run

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Figure:
    work: str
    goal: str
    measured: str
    is_met: bool


def report(name: str, **cells: object) -> None:
    """One model's measurements, which are not part of the table."""
    print(f"{name}:", "; ".join(f"{key} {cell}" for key, cell in cells.items()), file=sys.stderr)


@dataclass
class Bench:
    options: argparse.Namespace
    scratch: Path

    def rewrite(self, model: Path, *flags: object) -> list[object]:
        return [self.options.regraft, "rewrite", model, "-o", self.scratch / "out.onnx", *flags]

    def peer(self, name: str, model: Path) -> list[object]:
        return [sys.executable, HERE / "run_peer.py", name, model, self.scratch / "out.onnx"]

    def chosen(self, models: dict[str, Path]) -> dict[str, Path]:
        found = {name: path for name, path in models.items() if re.search(self.options.only, name)}
        return dict(sorted(found.items()))

    @cached_property
    def exports(self) -> dict[str, Path]:
        folder = self.scratch / "exports"
        folder.mkdir()
        fastest([sys.executable, HERE / "exports.py", "unpack", folder], rounds=1)
        folders = [folder, *self.options.models]
        return {path.stem: path for each in folders for path in each.glob("*.onnx")}

    @cached_property
    def real(self) -> dict[str, Path]:
        return self.chosen(largest_files(self.options.cache / "real"))

    @contextmanager
    def large(self, kind: str, size: int) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            model = Path(folder) / "large.onnx"
            fastest([sys.executable, HERE / "make_extreme.py", kind, size, model], rounds=1)
            os.sync()
            yield model

    def afresh(self, command: list[object]) -> Run:
        """Runs it once, and clears what it wrote outside its time."""
        (result,) = fastest(command, rounds=1)
        for file in self.scratch.glob("*.onnx*"):
            file.unlink()
        os.sync()
        return result

    def beside_copy(self, model: Path) -> tuple[Run, Run]:
        """The fastest rewrite, and the fastest synced copy of the model's files."""
        script = 'cp --reflink=never "$0"* "$1" && sync "$1"/*.onnx*'
        commands: list[list[object]] = [
            self.rewrite(model),
            ["sh", "-c", script, model, self.scratch],
        ]
        rounds = [[self.afresh(each) for each in commands] for _ in range(3)]
        ours, copy = (
            min(runs, key=lambda each: each.seconds) for runs in zip(*rounds, strict=True)
        )
        return ours, copy

    def on_proto(self, tool: str, model: Path) -> Run:
        """The time and the extra memory of the call alone."""
        whole = run([sys.executable, HERE / "run_on_proto.py", tool, model], self.options.timeout)
        if whole.failure:
            return whole
        seconds, extra = whole.output.split()[-2:]
        return Run(float(seconds), int(extra), "")
