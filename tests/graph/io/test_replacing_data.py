"""No run overwrites the data that a model needs."""

import os
import resource

import onnx
import pytest
from external_data import (
    WEIGHTS,
    assert_holds,
    copy,
    files,
    locations,
    save_pointing,
    save_split,
    weighted,
)


def test_the_data_of_a_replaced_model_is_not_overwritten(work):
    save_split(work, weighted(5), "out.onnx", "out.onnx.data")
    (work.folder / "old.onnx").write_bytes(files(work)["out.onnx"])
    run = copy(work, save_split(work, weighted()), "out.onnx")
    assert locations(work, "out.onnx") == ["out.onnx.1.data"] * 2
    assert "delete 'out.onnx.data'" in run.stderr
    assert_holds(work, "out.onnx", weighted())
    assert_holds(work, "old.onnx", weighted(5))


def test_data_that_the_input_needs_is_not_overwritten(work):
    run = copy(work, save_split(work, weighted(), location="out.onnx.data"), "out.onnx")
    assert locations(work, "out.onnx") == ["out.onnx.1.data"] * 2
    assert "delete" not in run.stderr
    assert_holds(work, "in.onnx", weighted())
    assert_holds(work, "out.onnx", weighted())


def test_an_input_that_bears_the_name_of_the_data_is_not_overwritten(work):
    save_split(work, weighted())
    (work.folder / "in.onnx").rename(work.folder / "out.onnx.data")
    before = files(work)
    copy(work, "out.onnx.data", "out.onnx")
    assert files(work).items() >= before.items()
    assert_holds(work, "out.onnx", weighted())


def test_data_beside_an_unreadable_output_is_not_overwritten(work):
    work.write("out.onnx", "not a model")
    work.write("out.onnx.data", "precious")
    copy(work, save_split(work, weighted()), "out.onnx")
    assert files(work)["out.onnx.data"] == b"precious"
    assert_holds(work, "out.onnx", weighted())


def data_files(work):
    return {name for name in files(work) if name.endswith(".data")}


def test_repeated_runs_do_not_pile_up_copies_of_the_same_data(work):
    for scale in (1, 1, 2, 1, 2):
        (work.folder / "weights.bin").unlink(missing_ok=True)
        copy(work, save_split(work, weighted(scale)), "out.onnx")
        assert_holds(work, "out.onnx", weighted(scale))
    assert data_files(work) == {"out.onnx.data", "out.onnx.1.data"}
    (work.folder / "out.onnx.data").unlink()
    assert copy(work, "in.onnx", "out.onnx").stderr == ""
    assert data_files(work) == {"out.onnx.1.data"}


def test_rewriting_in_place_again_and_again_keeps_the_weights_of_every_version(work):
    save_split(work, weighted(), location="in.onnx.data")
    versions = {}
    for name, flags in {"first": ["--const", "a=1"], "second": ["--const", "b=2"]}.items():
        (work.folder / f"{name}.onnx").write_bytes(files(work)["in.onnx"])
        versions[f"{name}.onnx"] = onnx.load(work.folder / "in.onnx")
        copy(work, "in.onnx", "in.onnx", *flags)
    assert len(data_files(work)) == 3
    for name, model in versions.items():
        assert onnx.load(work.folder / name) == model


def test_a_result_that_was_renamed_keeps_its_data_when_its_name_is_used_again(work):
    copy(work, save_split(work, weighted(5), "five.onnx", "five.bin"), "out.onnx")
    (work.folder / "out.onnx").rename(work.folder / "kept.onnx")
    copy(work, save_split(work, weighted()), "out.onnx")
    assert_holds(work, "kept.onnx", weighted(5))
    assert_holds(work, "out.onnx", weighted())


@pytest.mark.parametrize("kind", ["link", "hard link", "broken link", "pipe", "folder"])
def test_only_a_plain_file_is_used_again_and_nothing_else_is_replaced(work, kind):
    copy(work, save_split(work, weighted()), "same.onnx")
    same, taken = work.folder / "same.onnx.data", work.folder / "out.onnx.data"
    {
        "link": lambda: taken.symlink_to(same.name),
        "hard link": lambda: taken.hardlink_to(same),
        "broken link": lambda: taken.symlink_to("gone"),
        "pipe": lambda: os.mkfifo(taken),
        "folder": taken.mkdir,
    }[kind]()
    inode = taken.lstat().st_ino
    copy(work, "in.onnx", "out.onnx")
    assert taken.lstat().st_ino == inode
    assert locations(work, "out.onnx") == ["out.onnx.1.data"] * 2
    assert_holds(work, "out.onnx", weighted())


@pytest.mark.parametrize("name", ["out..onnx", "#out.onnx"])
def test_the_data_gets_a_name_that_onnx_takes(work, name):
    copy(work, save_split(work, weighted()), name)
    assert_holds(work, name, weighted())


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_the_model_keeps_its_owner_and_permissions_and_new_data_gets_them(work, mode):
    model = work.folder / save_split(work, weighted())
    model.chmod(mode)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(model, *owner)
    copy(work, "in.onnx", "in.onnx")
    for name in ("in.onnx", "in.onnx.data"):
        status = (work.folder / name).stat()
        assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (mode, *owner)


@pytest.mark.parametrize("flag", ["-o", "--audit", "--report"])
@pytest.mark.parametrize("data", [WEIGHTS.tobytes(), b"text" * 600], ids=["binary", "text"])
def test_the_data_of_another_model_is_never_replaced(work, flag, data):
    (work.folder / "theirs").write_bytes(data)
    save_pointing(work, "other.onnx", location="theirs")
    source = work.save(weighted())
    before = files(work)
    run = work.run("rewrite", source, flag, "theirs", *([] if flag == "-o" else ["--dry-run"]))
    assert run.returncode == 2 and run.stderr.startswith("theirs: error:")
    assert files(work) == before


def test_a_full_disk_leaves_a_model_that_is_rewritten_in_place_as_it_was(work):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    save_split(work, weighted(), location="in.onnx.data")
    before = files(work)
    run = work.run("rewrite", "in.onnx", "-o", "in.onnx", preexec_fn=limit_files)
    assert run.returncode == 2 and "cannot write it" in run.stderr
    assert files(work) == before


@pytest.mark.parametrize(
    "flags",
    [
        ["-o", "weights.bin"],
        ["-o", "out.onnx", "--audit", "weights.bin"],
        ["-o", "out.onnx", "--audit", "out.onnx.data"],
    ],
)
def test_neither_the_output_nor_the_audit_may_replace_data(work, flags):
    save_split(work, weighted())
    before = files(work)
    run = work.run("rewrite", "in.onnx", *flags)
    assert run.returncode == 2 and run.stderr.startswith(f"{flags[-1]}: error:")
    assert files(work) == before


def test_the_audit_may_not_replace_data_under_a_fresh_name(work):
    save_split(work, weighted(), location="in.onnx.data")
    before = files(work)
    run = work.run("rewrite", "in.onnx", "-o", "in.onnx", "--audit", "in.onnx.1.data")
    assert run.returncode == 2 and run.stderr.startswith("in.onnx.1.data: error:")
    assert files(work) == before
