"""The package as a guest in someone's process."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import regraft
from harness import ROOT, parse

T5 = ROOT / "examples/t5-encoder.onnx"
SMALL = parse("(float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }")


@pytest.mark.parametrize(
    ("kind", "model", "keywords", "flags"),
    [
        (regraft.ModelError, "missing.onnx", {}, []),
        (regraft.RuleError, T5, {"target": "dlaa"}, ["--target", "dlaa"]),
        (regraft.RuleError, T5, {"rules": "bad.yaml"}, ["--rules", "bad.yaml"]),
        (regraft.RewriteError, T5, {"dims": {"bach": 1}}, ["--dim", "bach=1"]),
        (regraft.OutputError, T5, {"audit": "no/a.json"}, ["--audit", "no/a.json"]),
    ],
)
def test_an_exception_has_the_commands_message(work, monkeypatch, kind, model, keywords, flags):
    monkeypatch.chdir(work.folder)
    work.write("bad.yaml", "rules: [{id: a, match: Rellu(x), rewrite: x}]")
    with pytest.raises(kind) as raised:
        regraft.rewrite(model, **keywords)
    assert f"{raised.value}\n" == work.run("rewrite", model, "--dry-run", *flags).stderr


def test_an_exception_has_its_place_in_another_process_too():
    with pytest.raises(regraft.RuleError) as raised:
        regraft.rewrite(T5, rules="rules:\n- {id: a, match: Rellu(x), rewrite: x}")
    (place,) = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (place.file, place.line, place.column) == ("<rules 1>", 2, 18)


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        (TypeError, {"dims": {"batch": "1"}}),
        (TypeError, {"dims": {"batch": 1.5}}),
        (TypeError, {"shapes": [1, 2]}),
        (TypeError, {"shapes": {"input_ids": [None, 3]}}),
        (TypeError, {"rules": {"rules": []}}),
        (TypeError, {"constants": {"input_ids": None}}),
        (regraft.Error, {"output": ""}),
        (regraft.Error, {"audit": "a\0b"}),
        (TypeError, {"stop_after": -1}),
        (TypeError, {"opset": 2**63}),
        (TypeError, {"renames": {1: "one"}}),
        (TypeError, {"renames": {"input_ids": "\udcff"}}),
        (TypeError, {"target": "default\0.yaml"}),
        (regraft.RewriteError, {"dims": {"batch": -1}}),
        (regraft.RewriteError, {"opset": -1}),
        (regraft.Error, {"fidelity": "high"}),
        (regraft.Error, {"verify": True, "atol": float("nan")}),
    ],
)
def test_a_bad_value_is_refused(kind, keywords):
    with pytest.raises(kind):
        regraft.rewrite(T5, **keywords)


def test_what_is_no_model_is_refused():
    with pytest.raises(TypeError, match="not int"):
        regraft.rewrite(3)


def test_a_warning_points_at_the_caller_and_can_stop_the_run(work):
    with pytest.warns(regraft.RegraftWarning, match="did you mean 'cse'") as seen:
        regraft.rewrite(T5, disable="csee")
    assert seen[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(regraft.RegraftWarning):
        regraft.rewrite(T5, work.folder / "out.onnx", disable="csee")
    assert not (work.folder / "out.onnx").exists()


def test_threads_get_the_same_result():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: regraft.rewrite(T5, verify=True).to_bytes(), range(8))
        assert set(results) == {regraft.rewrite(T5).to_bytes()}


@pytest.fixture
def only_yielding():
    """Another thread then runs only where this one lets go of the GIL by itself."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


def meanwhile(action):
    """Rewrites, and has another thread do `action` as soon as that can get the GIL."""
    model, may_start = T5.read_bytes(), threading.Event()
    thread = threading.Thread(target=lambda: (may_start.wait(), action()))
    thread.start()
    may_start.set()
    return regraft.rewrite(model, verify=True)


@pytest.mark.usefixtures("only_yielding")
def test_the_gil_is_released():
    ran = []
    meanwhile(lambda: ran.append(True))
    assert ran


@pytest.fixture
def heeding_ctrl_c():
    """A job that a shell starts in the background ignores the signal."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.mark.usefixtures("only_yielding", "heeding_ctrl_c")
def test_ctrl_c_ends_a_rewrite():
    with pytest.raises(KeyboardInterrupt):
        meanwhile(lambda: os.kill(os.getpid(), signal.SIGINT))


def test_ctrl_c_at_the_first_bytecode_of_a_callback_is_not_lost(tmp_path):
    is_in_library = False

    def interrupt(frame, event, _argument):
        nonlocal is_in_library
        if event == "call" and frame.f_code.co_name == "_serve":
            if is_in_library:
                raise KeyboardInterrupt
            is_in_library = True

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            regraft.rewrite(SMALL, tmp_path / "out.onnx")
    finally:
        sys.setprofile(None)
    assert not list(tmp_path.iterdir())


def test_what_a_callback_raises_comes_out():
    def progress(sentence):
        raise StopIteration(sentence, regraft.info(SMALL))

    with pytest.raises(StopIteration, match="Neg"):
        regraft.adapt(SMALL, runner=[ROOT / "examples/picky.sh", "Neg"], progress=progress)


def test_a_result_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        run = weakref.ref(regraft.rewrite(SMALL)._run)
        assert run() is None
    finally:
        gc.enable()


def test_a_result_can_be_saved_at_exit(work):
    script = "import atexit, regraft, sys; results = []\n"
    script += "atexit.register(lambda: results[0].save('out.onnx'))\n"
    script += "results.append(regraft.rewrite(sys.argv[1]))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    line = [sys.executable, "-c", script, work.save(SMALL)]
    run = subprocess.run(line, cwd=work.folder, env=environment, capture_output=True, check=True)
    assert not run.stderr and regraft.info(work.folder / "out.onnx").nodes == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_a_file_name_need_not_be_utf_8(tmp_path):
    model, rules = (tmp_path / os.fsdecode(name) for name in (b"\xe9.onnx", b"\xe9.yaml"))
    rules.write_text("rules: [{id: neg, match: Neg(x), rewrite: 0 - x}]")
    regraft.rewrite(SMALL, model)
    result = pickle.loads(pickle.dumps(regraft.rewrite(model, rules=rules)))
    assert "Sub" in result.ops
    with pytest.raises(regraft.OutputError, match="would replace"):
        result.save(rules)
