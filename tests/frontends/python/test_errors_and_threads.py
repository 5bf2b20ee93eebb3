"""The package as a guest in someone's process."""

import os
import pickle
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import regraft
from harness import ROOT

T5 = ROOT / "examples/t5-encoder.onnx"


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
