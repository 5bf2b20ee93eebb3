"""--runner, --runtime and --custom-ops."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, ROOT, parse, wait_for

MODEL = "(float[2,3] x) => (float[2,3] y) { a = Neg(x)  b = Neg(a)  c = Relu(b)  y = Abs(c) }"
# The steps are 1, 2 and 3, in this order.
RULES = """
    rules:
      - {id: no-neg, match: "Neg(Neg(x))", rewrite: x}
      - id: as-max
        match: Relu(x)
        where: x.dtype == float32
        rewrite: Max(x, 0)
        examples:
          - given: "(float[3] x) => (float[3] y) { y = Relu(x) }"
            becomes: Max(x, 0)
      - {id: no-abs, match: "Abs(Max(x, 0))", rewrite: "Max(x, 0)"}"""
WITH_RULES = ["--target", "none", "--rules", "rules.yaml"]


def script(work, body):
    """A runner in the shell, which starts sooner than Python."""
    path = work.folder / work.write("my runner.sh", f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return "'./my runner.sh'"


def rewrite(work, *flags, model=MODEL, **options):
    work.write("rules.yaml", RULES)
    return work.run(
        "rewrite", work.save(model), "-o", "out.onnx", *WITH_RULES, "--verify", *flags, **options
    )


def verdict(work, *flags, **options):
    run = rewrite(work, "--json", *flags, **options)
    found = json.loads(run.stdout)["verification"]
    assert run.returncode == (found["verdict"] != "agree")
    assert (work.folder / "out.onnx").exists() == (found["verdict"] == "agree")
    return found


def refusing(op, how="exit 3"):
    return f'if grep -q {op} "$1"; then echo "no {op} here" >&2; {how}; fi'


def test_a_runner_without_outputs_has_only_accepted_the_model(work):
    assert "only accepted by the runner" in rewrite(work, "--runner", "true").stdout
    assert verdict(work, "--runner", "true")["runtime"]["outcome"] == "accepts"


@pytest.mark.parametrize(
    ("how", "cause"), [("exit 3", "exit code 3"), ("kill -SEGV $$", "Segmentation fault")]
)
def test_a_refusal_names_the_firing(work, how, cause):
    runner = script(work, refusing("Max", how))
    found = verdict(work, "--runner", runner)
    assert (found["verdict"], found["runtime"]["log"]) == ("differ", "no Max here")
    assert cause in found["reason"]
    assert (found["culprit"]["step"], found["culprit"]["rule"]) == (2, "as-max")
    assert "--disable as-max" in rewrite(work, "--runner", runner).stdout


def test_the_search_goes_across_changes_of_interface(work):
    model = MODEL.replace("[2,3]", "[N,3]")
    flags = "--dim", "N=2", "--rename", "x=z", "--retype", "y=float64"
    found = verdict(work, "--runner", script(work, refusing("Max")), *flags, model=model)
    assert found["culprit"]["rule"] == "as-max"
    found = verdict(work, "--runner", script(work, refusing("Cast")), *flags, model=model)
    assert found["culprit"]["source"] == "--retype"


def test_no_rule_is_blamed_if_the_original_fails_too(work):
    found = verdict(work, "--runner", "false")
    assert (found["verdict"], found["runtime"]["fails_on_original"]) == ("not verified", True)
    assert "culprit" not in found
    assert "fails on the original too" in rewrite(work, "--runner", "false").stdout


def test_a_result_may_work_where_the_original_does_not(work):
    assert verdict(work, "--runner", script(work, refusing("Relu")))["verdict"] == "agree"


SAME = "(float[2,3] x) => (float[2,3] y) { a = Neg(x)  y = Neg(a) }"
COPY = "cp input_0.npy output_0.npy"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("sed -i 's/(2, 3)/(3, 2)/' output_0.npy", "is float32[3, 2] instead of float32[2, 3]"),
        ("sed -i 's/False/True/; s/}/} /' output_0.npy", "output 'y' is "),
        ("echo > output_0.npy", "its output_0.npy cannot be read"),
        ("cp input_0.npy output_1.npy", "it wrote 2 outputs instead of 1"),
    ],
)
def test_wrong_outputs_name_the_firing(work, fault, reason):
    runner = script(work, f'{COPY}\ngrep -q Neg "$1" || {{ {fault}; }}')
    found = verdict(work, "--runner", runner, model=SAME)
    assert (found["runtime"]["outcome"], found["culprit"]["rule"]) == ("differs", "no-neg")
    assert reason in found["reason"]


def test_the_runner_judges_an_op_that_only_it_has(work):
    rules = """
        rules:
          - {id: acme, match: "Neg(Neg(x))", rewrite: com.acme.Same(x), imports: {com.acme: 1}}"""
    command = ["rewrite", work.save(SAME), "--dry-run", "--target", "none", "--verify"]
    command += ["--rules", work.write("acme.yaml", rules), "--runner"]
    assert work.run(*command, script(work, COPY)).returncode == 0
    assert work.run(*command, "true").returncode == 1


def test_the_command_gets_its_words_and_nothing_from_the_model(work):
    log = work.folder / "log"
    runner = script(work, f'printf "%s\\n" "$PWD" "$@" * > {shlex.quote(str(log))}')
    model = parse("(float[2] x, bool b) => (float[2] y) { y = Where(b, x, x) }")
    model.graph.input[1].name = model.graph.node[0].input[0] = "../$(b)"
    rewrite(work, "--runner", runner + r""" '$HOME;' "a \"b" c\ * '' rules.yaml""", model=model)
    here, *words, path, folder, first, second = log.read_text().splitlines()
    assert words == ["$HOME;", 'a "b', "c *", "", str(work.folder / "rules.yaml")]
    assert (Path(path).name, first, second) == ("model.onnx", "input_0.npy", "input_1.npy")
    assert here == folder and not Path(folder).exists() and not Path(path).parent.exists()


def has_ended(file):
    try:
        return ") Z " in Path(f"/proc/{int(file.read_text())}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_runner_ends_at_its_time_limit_and_with_regraft(work):
    file = work.folder / "id"
    hang = f"sleep 600 & echo $! > id; mv id {shlex.quote(str(file))}; wait"
    runner = script(work, refusing("Max", hang))
    work.save("(float[2] x) => (float[2] y) { y = Max(x, x) }", "max.onnx")
    work.save("(float[2] x) => (float[2] y) { y = Min(x, x) }", "min.onnx")
    command = ["verify", "min.onnx", "max.onnx", "--runner", runner]
    run = work.run(*command, "--time-limit", 1)
    assert run.returncode == 1 and "passed the time limit of 1 s" in run.stdout
    wait_for(lambda: has_ended(file))

    file.unlink()
    with subprocess.Popen([PROGRAM, *command], cwd=work.folder) as host:
        wait_for(file.exists)
        host.send_signal(signal.SIGKILL)
    wait_for(lambda: has_ended(file))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runner", "no-such-converter"], "no such program on the PATH"),
        (["--runner", "./rules.yaml"], "not an executable file"),
        (["--runner", "true 'a"], "lacks a closing '"),
        (["--runner", " "], "is empty"),
        (["--runner", "true", "--runtime", "tract"], "only one of"),
        (["--runtime", "openvin"], "did you mean 'openvino'?"),
        (["--custom-ops", "rules.yaml"], "rules.yaml"),
    ],
)
def test_bad_usage(work, flags, message):
    run = rewrite(work, *flags)
    assert run.returncode == 2 and message in run.stderr


def test_a_random_model_can_only_be_accepted(work):
    model = "(float[2,3] x) => (float[2,3] y) { y = RandomNormalLike(x) }"
    found = verdict(work, "--runner", script(work, COPY), model=model)
    assert (found["verdict"], found["runtime"]["outcome"]) == ("agree", "accepts")


def test_what_no_npy_file_holds_is_not_verified(work):
    model = "(bfloat16[2] x) => (float[2] y) { y = Cast<to=1>(x) }"
    found = verdict(work, "--runner", "true", model=model)
    assert (found["verdict"], found["runtime"]["outcome"]) == ("not verified", "not run")


ONE_RUN = "(float[2,3] x, int64 k) => (float[3,2] y, int64 n) { y = Transpose(x)  n = Neg(k) }"


def test_onnxruntime_in_the_users_python(work):
    found = verdict(work, "--runtime", "onnxruntime", model=ONE_RUN)["runtime"]
    assert found["name"].startswith("ONNX Runtime 1.") and found["outcome"] == "agrees"


def test_an_output_may_be_in_fortran_order(work):
    model = "(float[2,3,4] x) => (float[4,3,2] y) { y = Transpose(x) }"
    work.write("t.py", "import numpy\nnumpy.save('output_0', numpy.load('input_0.npy').T)")
    assert verdict(work, "--runner", "python3 t.py", model=model)["runtime"]["outcome"] == "agrees"


def test_a_missing_runtime_gets_its_pip_line_and_cannot_report_its_use(work):
    work.write("mock/openvino_telemetry.py", "raise SystemExit('reported')")
    work.write("mock/openvino.py", "import openvino_telemetry")
    environment = os.environ | {"PYTHONPATH": str(work.folder / "mock")}
    run = rewrite(work, "--runtime", "openvino", env=environment)
    assert run.returncode == 2 and "pip install openvino" in run.stderr


def test_rules_are_tested_there(work):
    command = ["test", work.write("rules.yaml", RULES), "--only", "as-max", "--json"]
    run = work.run(*command, "--fuzz", 20, "--runner", script(work, refusing("Max")))
    example, fuzzed = json.loads(run.stdout)[0]["failures"]
    assert run.returncode == 1 and "Relu" in fuzzed["graph"]
    assert "no Max here" in example["reason"] and "no Max here" in fuzzed["reason"]
    for runner, warning in [("true", "only accepted"), ("false", "on the original too")]:
        run = work.run(*command, "--runner", runner)
        assert run.returncode == 0 and warning in json.loads(run.stdout)[0]["warnings"][0]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    prefix = Path(subprocess.check_output([ROOT / "dev", "prefix"], text=True).strip())
    path = tmp_path_factory.mktemp("ops") / "twice.so"
    source = Path(__file__).with_name("twice.c")
    include = f"-I{prefix}/include/onnxruntime/core/session"
    subprocess.run(
        [prefix / "bin/gcc", "-w", "-shared", "-fPIC", include, source, "-o", path], check=True
    )
    return path


def test_custom_ops(work, library):
    text = "(float[N] x) => (float[N] y) {{ y = {} }}"
    work.save(parse(text.format("com.acme.Twice(x)"), imports={"com.acme": 1}), "custom.onnx")
    work.save(text.format("Add(x, x)"), "right.onnx")
    work.save(text.format("Mul(x, x)"), "wrong.onnx")
    assert "Not verified" in work.run("verify", "custom.onnx", "right.onnx").stdout
    flags = "--custom-ops", os.path.relpath(library, work.folder)
    assert "models differ" in work.run("verify", "custom.onnx", "wrong.onnx", *flags).stdout
    flags += "--runtime", "onnxruntime"
    assert work.run("verify", "right.onnx", "custom.onnx", *flags).returncode == 0


def test_custom_ops_in_a_rules_example(work, library):
    rules = """
        rules:
          - id: twice
            imports: {com.acme: 1}
            match: Mul(x, x)
            rewrite: com.acme.Twice(x)
            examples:
              - given: "(float[3] x) => (float[3] y) { y = Mul(x, x) }"
                becomes: com.acme.Twice(x)"""
    assert work.run("test", work.write("twice.yaml", rules)).returncode == 0
    assert work.run("test", "twice.yaml", "--custom-ops", library).returncode == 1
