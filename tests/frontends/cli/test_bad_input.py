"""Bad input gets one clear message and exit code 2, and changes no file."""

import gzip
import io
import os
import pickle
import random
import resource
import subprocess
import zipfile

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from harness import PROGRAM, ROOT, parse
from onnx import TensorProto, numpy_helper

GOOD = "(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { i = Identity(x)  y = Add(i, w) }"
LONG_NAME = pytest.param("n" * 300, id="long name")
ESCAPES = "\x1b[2J\x07\r\n\x7f\x9b\u202e\u2066\u200f\u2028"
ESCAPED = r"\x1b[2J\x07\x0d\x0a\x7f\xc2\x9b\xe2\x80\xae\xe2\x81\xa6\xe2\x80\x8f\xe2\x80\xa8"


def files(work):
    return {path: path.read_bytes() for path in work.folder.rglob("*") if path.is_file()}


def refusal(work, source="in.onnx", output="out.onnx", audit="audit.json", **options):
    """The one line that the run prints."""
    work.write("out.onnx", "an earlier output")
    work.write("audit.json", "an earlier audit")
    before = files(work)
    run = work.run("rewrite", source, "-o", output, "--audit", audit, **options)
    assert (run.returncode, run.stdout) == (2, ""), run.stderr
    assert files(work) == before
    (message,) = run.stderr.splitlines()
    return message


def refusal_of_bytes(work, contents, name="in.onnx"):
    (work.folder / name).write_bytes(contents)
    message = refusal(work, name)
    assert message.startswith(f"{name}: error: ")
    return message


def refusal_of_model(work, model):
    return refusal_of_bytes(
        work, (parse(model) if isinstance(model, str) else model).SerializeToString()
    )


def test_a_missing_file_is_refused(work):
    assert refusal(work) == "in.onnx: error: cannot open it: No such file or directory"


@pytest.mark.parametrize("name", ["in.onnx", "in.onnxtxt"])
def test_an_empty_file_is_refused(work, name):
    assert refusal_of_bytes(work, b"", name).endswith("the file is empty")


def test_a_folder_without_models_is_refused(work):
    (work.folder / "in.onnx").mkdir()
    assert refusal(work) == "in.onnx: error: the folder holds no .onnx or .onnxtxt file"


def test_a_pipe_is_refused_without_waiting_for_a_writer(work):
    os.mkfifo(work.folder / "in.onnx")
    assert refusal(work) == "in.onnx: error: this is not a regular file"


NOT_MODELS = {
    "prose": b"Hello, world!\n",
    "zeros": bytes(4096),
    "ones": b"\xff" * 4096,
    "tensor": numpy_helper.from_array(np.ones(3), "t").SerializeToString(),
    "graph": parse(GOOD).graph.SerializeToString(),
    "endless field": b"\x08\x0a\x3a" + b"\xff" * 9 + b"\x01",
}


@pytest.mark.parametrize("kind", NOT_MODELS)
def test_a_file_of_another_kind_is_refused(work, kind):
    assert "not an ONNX model" in refusal_of_bytes(work, NOT_MODELS[kind])


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(name, b"contents")
    return archive.getvalue()


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
WEB_PAGE = b"\n<!DOCTYPE html>\n<html><body style='margin: 0'>404</body></html>\n"
TENSORS = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'
MISTAKEN = {
    "a Git LFS pointer, not an ONNX model; fetch the file with 'git lfs pull'": LFS_POINTER,
    "an HTML page": WEB_PAGE,
    "a JSON file": b'{\n  "model_type": "t5"}',
    "a zip archive": zipped("model.onnx"),
    "a gzip archive": gzip.compress(parse(GOOD).SerializeToString()),
    "a PyTorch checkpoint": zipped("model/data.pkl"),
    "a PyTorch checkpoint, not": pickle.dumps(0x1950A86A20F9469CFC6C, 2),  # The older format.
    "a Python pickle": pickle.dumps({"weight": [1.0]}),
    "a safetensors checkpoint": len(TENSORS).to_bytes(8, "little") + TENSORS + bytes(4),
    "a rule or target file": b"# Mine.\n\nrules: []\n",
    "a model in protobuf's text format": str(parse(GOOD)).encode(),
}


@pytest.mark.parametrize("name", ["in.onnx", "in.onnxtxt"])
@pytest.mark.parametrize("kind", MISTAKEN)
def test_a_file_that_is_passed_by_mistake_is_recognized(work, kind, name):
    assert f"error: this is {kind}" in refusal_of_bytes(work, MISTAKEN[kind], name)


def test_the_runtimes_own_format_is_recognized(work):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(work.folder / "in.ort")
    ort.InferenceSession(parse(GOOD).SerializeToString(), options)
    assert "this is an .ort file" in refusal(work, "in.ort")


def test_a_model_under_the_name_of_the_other_syntax_is_recognized(work):
    binary, text = parse(GOOD).SerializeToString(), onnx.printer.to_text(parse(GOOD))
    assert refusal_of_bytes(work, binary, "in.onnxtxt").endswith("a name that ends in .onnx")
    assert refusal_of_bytes(work, text.encode()).endswith("a name that ends in .onnxtxt")
    assert "UTF-16" in refusal_of_bytes(work, text.encode("utf-16"), "in.onnxtxt")


def test_a_text_model_may_have_a_bom_and_crlf(work):
    text = "\ufeff" + onnx.printer.to_text(parse(GOOD)).replace("\n", "\r\n")
    (work.folder / "in.onnxtxt").write_bytes(text.encode())
    assert work.run("rewrite", "in.onnxtxt", "-o", "out.onnx", "--target", "none").returncode == 0
    assert onnx.load(work.folder / "out.onnx").graph.node == parse(GOOD).graph.node


@pytest.mark.parametrize("flag", ["--rules", "--target"])
@pytest.mark.parametrize(
    ("contents", "kind"),
    [
        (LFS_POINTER, "a Git LFS pointer"),
        (WEB_PAGE, "an HTML page"),
        (parse(GOOD).SerializeToString(), "an ONNX model"),
    ],
    ids=["pointer", "page", "model"],
)
def test_a_file_that_is_passed_as_rules_by_mistake_is_recognized(work, flag, contents, kind):
    (work.folder / "my.yaml").write_bytes(contents)
    run = work.run("list", "rules", flag, "my.yaml")
    assert run.returncode == 2
    assert run.stderr.startswith(f"my.yaml: error: this is {kind}, not a rule or target file")


def test_two_models_in_one_file_are_refused(work):
    assert "two main graphs" in refusal_of_bytes(work, parse(GOOD).SerializeToString() * 2)


@pytest.mark.parametrize("target", ["default", "none"])
@pytest.mark.parametrize(
    ("versions", "warning"),
    [
        ({"ir_version": 99}, "IR version 99 is newer than"),
        ({"opset": 99}, "opset 99 is newer than"),
        ({"imports": {"ai.onnx.ml": 99}}, "opset 99 of ai.onnx.ml is newer than"),
    ],
)
def test_a_newer_model_passes_through_with_a_warning(work, target, versions, warning):
    model = parse("(float[2] x) => (float[2] y) { y = Future<knob = 1>(x) }", **versions)
    model.graph.node[0].MergeFromString(b"\xfa\x7f\x03new")  # Field 2047.
    result = work.rewrite(model, "--target", target)
    assert result.model.SerializeToString() == model.SerializeToString()
    assert f"in.onnx: warning: {warning}" in result.stderr


def test_a_small_model_is_refused_wherever_it_is_cut(work):
    encoded = parse("(float x) => (float y) { y = Neg(x) }").SerializeToString()
    for length in range(1, len(encoded)):
        assert "cut short" in refusal_of_bytes(work, encoded[:length]), length


def test_a_real_export_is_refused_wherever_it_is_cut(work):
    encoded = (ROOT / "examples/t5-encoder.onnx").read_bytes()
    for length in [*range(7, len(encoded), len(encoded) // 8), len(encoded) - 1]:
        assert "cut short" in refusal_of_bytes(work, encoded[:length]), length


def test_damaged_bytes_never_crash_the_program(work):
    encoded, choose = parse(GOOD).SerializeToString(), random.Random(0)
    for _ in range(40):
        damaged = bytearray(encoded)
        damaged[choose.randrange(len(damaged))] = choose.randrange(256)
        (work.folder / "in.onnx").write_bytes(damaged)
        run = work.run("rewrite", "in.onnx", "--dry-run")
        assert run.returncode in (0, 2), (damaged, run.stderr)
        assert run.returncode == 0 or run.stderr.startswith("in.onnx: error: "), damaged


BRANCHES = (
    "If(c) <then_branch = t () => (float p) {{ {} }}, else_branch = e () => (float q) {{ {} }}>"
)


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ("y = Neg(y)", "cycle: the Neg node that makes 'y'"),
        ("[one] a = Neg(b)  [two] b = Abs(a)  y = Relu(b)", "cycle: Neg node 'one'"),
        ("y = Neg(x)  a = Abs(a)", "cycle: the Abs node that makes 'a'"),
        ("y = " + BRANCHES.format("p = Neg(y)", "q = Neg(x)"), "cycle"),
        ("y = " + BRANCHES.format("p = Neg(p)", "q = Neg(x)"), "cycle"),
        ("[sum] y = Add(x, ghost)", "Add node 'sum' reads 'ghost', which is not defined"),
        ("z = Neg(x)", "output 'y' is not defined"),
        ("y = " + BRANCHES.format("p = Neg(x)", "q = Neg(p)"), "reads 'p', which is not defined"),
        ("y = Neg(p)  z = " + BRANCHES.format("p = Neg(x)", "q = Neg(x)"), "reads 'p'"),
        ("y = Neg(x)  y = Abs(x)", "'y' is defined twice"),
        ("x = Neg(c)  y = Abs(x)", "'x' is defined twice"),
    ],
)
def test_a_broken_graph_is_refused_with_the_name_at_fault(work, nodes, problem):
    assert problem in refusal_of_model(work, f"(bool c, float x) => (float y) {{ {nodes} }}")


def test_a_function_cannot_read_a_value_of_the_main_graph(work):
    text = """
        <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        test (float x) => (float y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 18]>
        F (v) => (r) { r = Add(v, x) }
    """
    assert "reads 'x', which is not defined" in refusal_of_model(work, text)


def test_a_function_that_calls_itself_does_not_crash_the_program(work):
    text = """
        <ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        test (float x) => (float y) { f = local.F(x)  y = Cast<to=1>(f) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        F (v) => (r) { r = local.F(v) }
    """
    assert work.run("rewrite", work.save(text), "--dry-run").returncode in (0, 2)


def test_a_long_cycle_is_found(work):
    nodes = " ".join(f"v{index} = Neg(v{(index + 1) % 50000})" for index in range(50000))
    assert "cycle" in refusal_of_model(work, f"() => (float v0) {{ {nodes} }}")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"dims": [3], "raw_data": bytes(8)}, "is float32[3], but holds 8 bytes"),
        ({"dims": [3], "float_data": [1]}, "is float32[3], but holds 4 bytes"),
        ({"dims": [3]}, "is float32[3], but holds 0 bytes"),
        ({"dims": [1], "int64_data": [1]}, "is float32[1], but holds elements of another type"),
        ({"dims": [0], "string_data": [b"a"]}, "is float32[0], but holds elements of another type"),
        (
            {"data_type": TensorProto.STRING, "string_data": [b"a"], "raw_data": b"A" * 64},
            "is string[], but holds elements of another type",
        ),
        (
            {"data_type": TensorProto.INT64, "dims": [9000], "int64_data": range(8999)},
            "is int64[9000], but holds another number of elements",
        ),
        ({"dims": [-1]}, "has the impossible shape [-1]"),
        ({"dims": [2**40, 2**40]}, "has the impossible shape"),
    ],
)
def test_a_tensor_that_does_not_fit_its_shape_is_refused(work, fields, problem):
    model = parse(GOOD)
    model.graph.initializer.add(name="bad", **{"data_type": TensorProto.FLOAT, **fields})
    assert f"tensor 'bad' {problem}" in refusal_of_model(work, model)


def test_a_sparse_tensor_of_an_impossible_shape_is_refused(work):
    model, one = parse(GOOD), numpy_helper.from_array(np.array([1]), "bad")
    model.graph.sparse_initializer.add(values=one, indices=one, dims=[-2])
    assert "tensor 'bad' has the impossible shape [-2]" in refusal_of_model(work, model)


@pytest.mark.parametrize("flag", ["output", "audit"])
@pytest.mark.parametrize(
    "path", ["missing/file", "folder", "folder/", "in.onnx/file", "pipe", LONG_NAME]
)
def test_an_unwritable_path_leaves_the_output_and_the_audit_as_they_were(work, flag, path):
    work.save(GOOD)
    (work.folder / "folder").mkdir()
    os.mkfifo(work.folder / "pipe")
    assert refusal(work, **{flag: path}).startswith(f"{path}: error: ")


@pytest.mark.parametrize("output", ["out.onnx", "in.onnx", "out.onnxtxt"])
def test_a_full_disk_leaves_every_file_as_it_was(work, output):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (32768, 32768))  # Room for the audit alone.

    model = parse("(double[9000] x) => (double[9000] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(9000.0), "w"))
    message = refusal(work, work.save(model), output, preexec_fn=limit_files)
    assert message == f"{output}: error: cannot write it: File too large"


@pytest.mark.parametrize("audit", ["in.onnx", "./in.onnx", "out.onnx"])
def test_the_audit_may_not_replace_a_model(work, audit):
    assert "the audit would replace" in refusal(work, work.save(GOOD), audit=audit)


@pytest.mark.parametrize("audit", ["other.onnx", "other.bin", "other.txt", "link.json"])
def test_the_audit_may_not_replace_a_model_that_the_run_does_not_read(work, audit):
    work.save(GOOD, "other.onnx")
    work.save(GOOD, "other.bin")
    work.write("other.txt", onnx.printer.to_text(parse(GOOD)))
    (work.folder / "link.json").symlink_to("other.onnx")
    assert "the audit would replace" in refusal(work, work.save(GOOD), audit=audit)


@pytest.mark.parametrize("flag", ["-o", "--audit", "--report"])
@pytest.mark.parametrize("end", ["pipe", "/proc/self/fd/1"])
def test_a_link_to_a_pipe_or_to_a_stream_that_goes_to_a_file_stays(work, flag, end):
    os.mkfifo(work.folder / "pipe")
    (work.folder / "stream").symlink_to(end)
    (work.folder / "link").symlink_to("stream")
    command = [PROGRAM, "rewrite", work.save(GOOD), flag, "link"]
    command += [] if flag == "-o" else ["--dry-run"]
    with open(work.folder / "log", "w") as log:
        run = subprocess.run(command, cwd=work.folder, stdout=log, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (2, b"link: error: this is not a regular file\n")
    assert (work.folder / "link").is_symlink()


@pytest.mark.parametrize("flag", ["-o", "--audit"])
@pytest.mark.parametrize("path", ["rules.yaml", "target.yaml"])
def test_a_rule_file_or_a_target_file_is_never_replaced(work, flag, path):
    work.write("rules.yaml", "rules: [{id: drop, match: Identity(x), rewrite: x}]")
    work.write("target.yaml", "stages: [{name: only, rules: [rules.yaml]}]")
    work.save(GOOD)
    before = files(work)
    paths = {"-o": "out.onnx", "--audit": "audit.json", flag: path}
    flags = [word for pair in paths.items() for word in pair]
    run = work.run("rewrite", "in.onnx", "--target", "target.yaml", *flags)
    assert run.returncode == 2 and run.stderr.startswith(f"{path}: error: ")
    assert files(work) == before


def test_control_characters_in_a_model_are_escaped_in_an_error(work):
    model = parse(GOOD)
    model.graph.node[1].name = model.graph.node[1].input[0] = ESCAPES
    assert f"Add node '{ESCAPED}' reads '{ESCAPED}'" in refusal_of_model(work, model)


def test_bytes_that_are_not_utf8_are_escaped_in_an_error(work):
    encoded = parse("() => (float y) { y = Neg(NAMENAMENAME) }").SerializeToString()
    # A stray byte, an overlong escape, a surrogate, and a code point beyond the last.
    name = b"\xff\xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80\xc3"
    escaped = "".join(f"\\x{byte:02x}" for byte in name)
    assert f"'{escaped}'" in refusal_of_bytes(work, encoded.replace(b"NAME" * 3, name))


def test_control_characters_in_a_path_are_escaped_in_an_error(work):
    assert refusal(work, ESCAPES).startswith(f"{ESCAPED}: error: ")


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
def test_control_characters_are_escaped_in_the_summary(work, flags):
    model = parse(GOOD, imports={"acme": 1})
    model.graph.node.append(onnx.helper.make_node(ESCAPES, ["x"], ["dead"], domain="acme"))
    work.write("passes.yaml", "stages: [{name: test, passes: [prune]}]")
    run = work.run("rewrite", work.save(model), "-o", ESCAPES, "--target", "passes.yaml", *flags)
    assert run.returncode == 0
    assert "[2J" in run.stdout and run.stdout.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "arguments",
    [
        [ESCAPES],
        ["list", ESCAPES],
        ["list", "rules", "--target", ESCAPES],
        ["list", "rules", "--disable", f"({ESCAPES}"],
        ["list", "rules", "--rules", "why.yaml"],
        ["list", "rules", "--rules", "broken.yaml"],
        ["rewrite", "in.onnxtxt", "--dry-run"],
    ],
)
def test_control_characters_in_arguments_and_quoted_lines_are_escaped(work, arguments):
    work.write("why.yaml", r'rules: [{id: a, why: "\e[2J", match: Identity(x), rewrite: x}]')
    work.write("broken.yaml", "rules: '\x1b[2J'")
    work.write("in.onnxtxt", "<\x1b[2J")
    run = work.run(*arguments)
    printed = run.stdout + run.stderr
    assert r"\x1b[2J" in printed and printed.replace("\n", "").isprintable()
