"""The targets that pip has installed."""

from pathlib import Path


def installed_targets() -> list[Path]:
    """For each entry point `NAME = PACKAGE` of the group `regraft.targets`, that `NAME.yaml`."""
    # These take longer to import than a small model takes to rewrite.
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    files = []
    for entry in entry_points(group="regraft.targets"):
        # Looking for a package inside another would import the outer one, and so run its code.
        outermost, *inner = entry.value.strip().split(".")
        spec = find_spec(outermost) if outermost.isidentifier() else None
        folders = (spec and spec.submodule_search_locations) or []
        files += [Path(folder, *inner, f"{entry.name}.yaml").absolute() for folder in folders]
    return [file for file in files if file.is_file()]
