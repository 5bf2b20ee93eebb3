"""Weights that lie in files beside the model."""

import json
import os
import resource

import numpy as np
import onnx
import onnxruntime as ort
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


def test_what_inference_reads_comes_inside_the_model(work):
    parts = [f"p{index}" for index in range(200)]
    model = parse(
        f"""(float[600] x, bool c) => (float[2,300] y, float[3] z, float[3] w) {{
          s = Sum(x, a, b)
          y = Reshape(s, shape)
          z = local.Third(s, sizes)
          w = If(c) <then_branch = t () => (float[3] p1) {{ {", ".join(parts)} = Split(s, sizes) }},
                     else_branch = e () => (float[3] q) {{ q = Neg(z) }}>
        }}
        <domain: "local", opset_import: ["" : 18]>
        Third (v, n) => (p2) {{ {", ".join(parts)} = Split(v, n) }}""",
        imports={"local": 1},
    )
    model.graph.initializer.extend(weighted().graph.initializer)
    for name, array in {"shape": [2, 300], "sizes": [3] * 200}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.array(array), name))
    feeds = {"x": WEIGHTS, "c": np.array(True)}
    wanted = run_model(model, feeds)
    copy(work, save_split(work, model, size_threshold=0), "out.onnx")
    assert locations(work, "out.onnx") == ["out.onnx.data", "out.onnx.data", None, None]
    onnx.checker.check_model(work.folder / "out.onnx", full_check=True)
    found = ort.InferenceSession(work.folder / "out.onnx").run(None, feeds)
    for got, want in zip(found, wanted, strict=True):
        np.testing.assert_array_equal(got, want)


def test_a_tensor_that_a_kernel_reads_from_its_attribute_comes_inside(work):
    model = weighted()
    keys = numpy_helper.from_array(WEIGHTS)
    model.graph.node.append(helper.make_node("Lookup", ["x"], ["z"], domain="acme", keys=keys))
    copy(work, save_split(work, model, convert_attribute=True), "out.onnx")
    written = onnx.load(work.folder / "out.onnx", load_external_data=False)
    assert written.graph.node[-1].attribute[0].t.raw_data == WEIGHTS.tobytes()


def test_the_data_of_training_information_comes_inside(work):
    model = weighted()
    algorithm = model.training_info.add().algorithm
    algorithm.initializer.append(numpy_helper.from_array(WEIGHTS, "momentum"))
    algorithm.node.append(helper.make_node("Constant", [], ["k"], value=algorithm.initializer[0]))
    wanted = model.SerializeToString()
    for tensor in (algorithm.initializer[0], algorithm.node[0].attribute[0].t):
        (work.folder / "t.bin").write_bytes(move_out(tensor, location="t.bin"))
    copy(work, work.save(model), "out.onnx")
    assert files(work)["out.onnx"] == wanted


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


def test_the_values_of_a_sparse_initializer_come_inside(work):
    values = numpy_helper.from_array(WEIGHTS, "s")
    (work.folder / "s.bin").write_bytes(move_out(values, location="s.bin"))
    indices = numpy_helper.from_array(np.arange(600))
    model = weighted()
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [600]))
    copy(work, work.save(model), "out.onnx")
    written = onnx.load(work.folder / "out.onnx")
    assert written.graph.sparse_initializer[0].values.raw_data == WEIGHTS.tobytes()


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
    assert locations(work, "out.onnx")[2:] == [None] * 3
    found, wanted = (onnx.load(work.folder / name) for name in ("out.onnx", "in.onnx"))
    for tensor in (*found.graph.initializer, *wanted.graph.initializer):
        tensor.ClearField("data_location")
    assert found == wanted


def test_each_tensor_starts_on_a_page_and_a_big_one_where_windows_can_map_it(work):
    model = weighted()
    for name, size in {"odd": 131.0, "other": 137.0, "big": 300_000.0}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.arange(size), name))
    copy(work, save_split(work, model), "out.onnx")
    offsets = [int(entry["offset"]) for entry in entries(work, "out.onnx") if entry]
    assert offsets[-1] == 65536 and {offset % 4096 for offset in offsets} == {0}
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
