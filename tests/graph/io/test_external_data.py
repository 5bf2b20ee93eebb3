"""Reading and writing weights that lie in files beside the model."""

import json
import os
import resource

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from external_data import (
    WEIGHTS,
    assert_holds,
    copy,
    entries,
    files,
    locations,
    move_out,
    save_pointing,
    save_split,
    weighted,
)
from harness import parse, run_model
from onnx import TensorProto, helper, numpy_helper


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
