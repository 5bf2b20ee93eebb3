"""Weights that lie in files beside the model."""

import json
import os
import resource

import numpy as np
import onnx
import pytest
from harness import parse, run_model
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = np.arange(600, dtype=np.float32)


def weighted(scale=1):
    model = parse("(float[600] x) => (float[600] y) { i = Identity(x)  y = Sum(i, a, b) }")
    for name, weights in {"a": WEIGHTS * scale, "b": WEIGHTS + scale}.items():
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    return model


def save_split(work, model, name="in.onnx", location="weights.bin", **options):
    path = work.folder / name
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, **options)
    return name


def move_out(tensor, **entries):
    """Returns the bytes that the tensor no longer holds."""
    data = tensor.raw_data
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return data


def save_pointing(work, name="in.onnx", **entries):
    """A model whose tensor 'a' has these entries as its external data."""
    model = weighted()
    move_out(model.graph.initializer[0], **entries)
    (work.folder / name).parent.mkdir(exist_ok=True)
    (work.folder / name).write_bytes(model.SerializeToString())
    return name


def copy(work, source, destination, *flags):
    run = work.run("rewrite", source, "-o", destination, "--target", "none", *flags)
    assert run.returncode == 0, run.stderr
    return run


def files(work):
    paths = [path for path in work.folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(work.folder)): path.read_bytes() for path in paths}


def entries(work, name):
    model = onnx.load(work.folder / name, load_external_data=False)
    return [{e.key: e.value for e in tensor.external_data} for tensor in model.graph.initializer]


def locations(work, name):
    return [entry.get("location") for entry in entries(work, name)]


def assert_holds(work, name, model):
    onnx.checker.check_model(work.folder / name, full_check=True)
    feeds = {"x": WEIGHTS}
    found = run_model(onnx.load(work.folder / name), feeds)
    np.testing.assert_array_equal(found, run_model(model, feeds), strict=True)


def assert_refused(work, source, *problems):
    before = files(work)
    run = work.run("rewrite", source, "-o", "out.onnx")
    assert run.returncode == 2
    assert len(run.stderr.splitlines()) == 1
    for problem in (f"{source}: error: tensor 'a'", *problems):
        assert problem in run.stderr
    assert files(work) == before


def test_data_is_written_beside_the_output_and_the_input_is_left_alone(work):
    save_split(work, weighted(), "from/in.onnx")
    (work.folder / "to").mkdir()
    before = files(work)
    run = work.run("rewrite", "from/in.onnx", "-o", "to/out.onnx")
    assert (run.returncode, run.stderr) == (0, "")
    assert "to/out.onnx and to/out.onnx.data" in run.stdout
    assert files(work).keys() - before.keys() == {"to/out.onnx", "to/out.onnx.data"}
    assert files(work).items() >= before.items()
    assert locations(work, "to/out.onnx") == ["out.onnx.data"] * 2
    assert_holds(work, "to/out.onnx", weighted())


def test_a_model_without_external_data_gets_none(work):
    copy(work, work.save(weighted()), "out.onnx")
    assert files(work).keys() == {"in.onnx", "out.onnx"}


def test_embedded_tensors_stay_embedded_beside_external_ones(work):
    (work.folder / "a.bin").write_bytes(WEIGHTS.tobytes())
    copy(work, save_pointing(work, location="a.bin"), "out.onnx")
    assert locations(work, "out.onnx") == ["out.onnx.data", None]
    assert_holds(work, "out.onnx", weighted())


def test_the_summary_counts_the_bytes_of_both_files(work):
    summary = json.loads(copy(work, save_split(work, weighted()), "out.onnx", "--json").stdout)
    sizes = {name: len(contents) for name, contents in files(work).items()}
    assert summary["data_file"] == "out.onnx.data"
    assert summary["bytes"] == {
        "before": sizes["in.onnx"] + sizes["weights.bin"],
        "after": sizes["out.onnx"] + sizes["out.onnx.data"],
    }


def test_a_dry_run_writes_no_data(work):
    copy(work, save_split(work, weighted()), "out.onnx", "--dry-run")
    assert files(work).keys() == {"in.onnx", "weights.bin"}


def test_the_same_input_gives_the_same_two_files(work):
    save_split(work, weighted())
    for folder in ("one", "two"):
        (work.folder / folder).mkdir()
        copy(work, "in.onnx", f"{folder}/out.onnx")
    written = files(work)
    for name in ("out.onnx", "out.onnx.data"):
        assert written[f"one/{name}"] == written[f"two/{name}"]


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


def test_repeated_runs_do_not_pile_up_data_files(work):
    save_split(work, weighted())
    for _ in range(4):
        copy(work, "in.onnx", "out.onnx")
        assert_holds(work, "out.onnx", weighted())
    assert len([name for name in files(work) if name.endswith(".data")]) <= 2


def test_a_model_is_rewritten_in_place_without_touching_the_data_that_it_had(work):
    save_split(work, weighted(), location="in.onnx.data")
    for fresh in ["in.onnx.1.data", "in.onnx.data"]:
        (needed,) = set(locations(work, "in.onnx"))
        before = files(work)[needed]
        assert work.run("rewrite", "in.onnx", "-o", "in.onnx").returncode == 0
        assert locations(work, "in.onnx") == [fresh] * 2
        assert files(work)[needed] == before
        assert_holds(work, "in.onnx", weighted())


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


def test_more_files_than_may_be_open_at_once_become_one(work):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    names = [f"w{index}" for index in range(100)]
    model = parse(f"(float[600] x) => (float[600] y) {{ y = Sum(x, {', '.join(names)}) }}")
    for index, name in enumerate(names):
        model.graph.initializer.append(numpy_helper.from_array(WEIGHTS + index, name))
    save_split(work, model, location=None, all_tensors_to_one_file=False)
    flags = ["-o", "out.onnx", "--target", "none"]
    assert work.run("rewrite", "in.onnx", *flags, preexec_fn=limit_descriptors).returncode == 0
    assert locations(work, "out.onnx") == ["out.onnx.data"] * 100
    assert_holds(work, "out.onnx", onnx.load(work.folder / "in.onnx"))


def test_tensors_in_attributes_subgraphs_and_functions_are_carried_over(work):
    model = parse("""
        <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        test (float[600] x) => (float[600] y) <bool c = {1}> {
          k = Constant<value = float {0}>()
          f = local.F(x)
          y = If(c) <then_branch = yes () => (float[600] p) <float w = {0}> { p = Sum(f, k, w) },
                     else_branch = no () => (float[600] q) { q = Neg(x) }>
        }
        <domain: "local", opset_import: ["" : 18]>
        F (v) => (r) { k = Constant<value = float {0}>()  r = Mul(v, k) }
    """)
    tensors = [
        model.graph.node[0].attribute[0].t,
        model.graph.node[2].attribute[0].g.initializer[0],
        model.functions[0].node[0].attribute[0].t,
    ]
    for index, tensor in enumerate(tensors):
        tensor.CopyFrom(numpy_helper.from_array(WEIGHTS + index, tensor.name))
    save_split(work, model, convert_attribute=True)
    original = onnx.load(work.folder / "in.onnx")
    copy(work, "in.onnx", "out.onnx")
    (work.folder / "weights.bin").unlink()
    assert len(files(work)["out.onnx"]) < WEIGHTS.nbytes
    assert onnx.load(work.folder / "out.onnx") == original


def test_the_values_of_a_sparse_initializer_are_carried_over(work):
    values = numpy_helper.from_array(WEIGHTS, "s")
    (work.folder / "s.bin").write_bytes(move_out(values, location="s.bin"))
    indices = numpy_helper.from_array(np.arange(600))
    model = weighted()
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [600]))
    copy(work, work.save(model), "out.onnx")
    assert files(work)["out.onnx.data"] == WEIGHTS.tobytes()


def test_small_empty_and_packed_tensors_are_carried_over(work):
    int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
    model = weighted()
    for name, array in {
        "p": np.array([1, -2, 3], int4),
        "e": np.zeros(0),
        "s": np.ones(()),
    }.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    copy(work, save_split(work, model, size_threshold=0), "out.onnx")
    assert onnx.load(work.folder / "out.onnx") == onnx.load(work.folder / "in.onnx")


def test_a_big_tensor_starts_on_a_page(work):
    model = weighted()
    model.graph.initializer.append(numpy_helper.from_array(np.arange(300_000), "big"))
    copy(work, save_split(work, model), "out.onnx")
    assert int(entries(work, "out.onnx")[2]["offset"]) % 4096 == 0
    assert onnx.load(work.folder / "out.onnx") == onnx.load(work.folder / "in.onnx")


def test_the_data_of_a_pruned_initializer_is_left_out(work):
    model = weighted()
    model.graph.initializer.insert(0, numpy_helper.from_array(np.ones(9000), "unused"))
    work.write("prune.yaml", "stages: [{name: test, passes: [prune]}]")
    run = work.run("rewrite", save_split(work, model), "-o", "out.onnx", "--target", "prune.yaml")
    assert run.returncode == 0
    assert len(files(work)["out.onnx.data"]) < 3 * WEIGHTS.nbytes
    assert_holds(work, "out.onnx", weighted())


def test_a_guard_reads_external_values(work):
    rules = work.write("rules.yaml", "rules: [{id: times-one, match: 'Mul(x, 1)', rewrite: x}]")
    model = parse("(float[600] x) => (float[600] y) { m = Mul(x, ones)  y = Mul(m, almost) }")
    for name, array in {"ones": np.ones(600, np.float32), "almost": np.sign(WEIGHTS[::-1])}.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    copy(work, save_split(work, model), "out.onnx", "--rules", rules)
    assert [node.input for node in onnx.load(work.folder / "out.onnx").graph.node] == [
        ["x", "almost"]
    ]
    assert_holds(work, "out.onnx", onnx.load(work.folder / "in.onnx"))


@pytest.mark.parametrize("location", ["sub/a.bin", "./sub/a.bin", "sub/../sub/a.bin"])
def test_data_may_lie_at_an_offset_in_a_subfolder_with_no_length(work, location):
    (work.folder / "sub").mkdir()
    (work.folder / "sub/a.bin").write_bytes(b"pad" + WEIGHTS.tobytes() + b"more")
    copy(work, save_pointing(work, location=location, offset=3), "out.onnx")
    assert_holds(work, "out.onnx", weighted())


def test_a_model_and_its_data_may_both_be_links_into_one_store(work):
    save_split(work, weighted(), "store/in.onnx")
    (work.folder / "snapshot").mkdir()
    for name in ("in.onnx", "weights.bin"):
        (work.folder / "snapshot" / name).symlink_to(f"../store/{name}")
    copy(work, "snapshot/in.onnx", "out.onnx")
    assert_holds(work, "out.onnx", weighted())


def test_a_model_opens_in_a_cache_that_names_its_files_by_their_hashes(work):
    save_split(work, weighted(), "blobs/in.onnx")
    snapshot = work.folder / "snapshots/main/onnx"
    snapshot.mkdir(parents=True)
    for name, blob in {"in.onnx": "5d41", "weights.bin": "7c21"}.items():
        (work.folder / "blobs" / name).rename(work.folder / "blobs" / blob)
        (snapshot / name).symlink_to(f"../../../blobs/{blob}")
    copy(work, snapshot / "in.onnx", "out.onnx")
    assert_holds(work, "out.onnx", weighted())


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"location": "gone.bin"}, "'gone.bin': cannot open it: No such file"),
        ({"location": "."}, "folder"),
        ({}, "not a file"),
        ({"location": "a.bin\0.txt"}, "not a file"),
        ({"location": "pipe"}, "not a regular file"),
        ({"location": "loop"}, "Too many levels of symbolic links"),
        ({"location": "pointer"}, "a Git LFS pointer, not the data; fetch"),
        ({"location": "a.bin", "offset": 1}, "which has only 2400"),
        ({"location": "a.bin", "length": 2404}, "which has only 2400"),
        ({"location": "a.bin", "offset": 2**64 - 1}, "which has only 2400"),
        ({"location": "a.bin", "length": 8}, "holds 8 bytes"),
        ({"location": "a.bin", "offset": -4}, "'-4' as the offset"),
        ({"location": "a.bin", "length": "all"}, "'all' as the length"),
    ],
)
def test_missing_or_short_data_is_refused(work, fields, problem):
    (work.folder / "a.bin").write_bytes(WEIGHTS.tobytes())
    os.mkfifo(work.folder / "pipe")
    (work.folder / "loop").symlink_to("loop")
    work.write("pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 2400\n")
    work.write("out.onnx", "as it was")
    assert_refused(work, save_pointing(work, **fields), problem)


@pytest.mark.parametrize(
    "location", ["../a.bin", "sub/../../a.bin", "{}/a.bin", "link", "up/a.bin"]
)
def test_data_outside_the_folder_of_the_model_is_refused(work, location):
    (work.folder / "a.bin").write_bytes(WEIGHTS.tobytes())
    (work.folder / "model/sub").mkdir(parents=True)
    (work.folder / "model/link").symlink_to("../a.bin")
    (work.folder / "model/up").symlink_to("..")
    source = save_pointing(work, "model/in.onnx", location=location.format(work.folder))
    assert_refused(work, source, "the model's folder")
