"""Drives the program, and judges what it writes with ONNX's checker and ONNX Runtime alone."""

import json
import os
import resource
import subprocess
import textwrap
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime as ort
import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("REGRAFT_PROGRAM", ROOT / "build/bin/regraft"))
IS_SANITIZED = "REGRAFT_SANITIZED" in os.environ
SLOWNESS = 20 if IS_SANITIZED else 1
NEEDS_PACKAGE = pytest.mark.skipif(IS_SANITIZED, reason="the Python package is not sanitized")


def capped():
    """A `preexec_fn` that leaves the program 15 s of processor time and 1.5 GiB of memory."""
    resource.setrlimit(resource.RLIMIT_CPU, (15 * SLOWNESS,) * 2)
    if not IS_SANITIZED:  # AddressSanitizer reserves terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 29,) * 2)


def regraft(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120 * SLOWNESS, **options
    )


def wait_for(condition):
    """Gives up well before the worker's own time limit of a minute."""
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def parse(text, opset=18, ir_version=10, imports=None):
    """A model in ONNX's text syntax, whose header and graph name may be left out."""
    text = textwrap.dedent(text).strip()
    if text.startswith("("):
        text = "test " + text
    if not text.startswith("<"):
        versions = {"": opset, **(imports or {})}
        listed = ", ".join(f'"{domain}" : {version}' for domain, version in versions.items())
        text = f"<ir_version: {ir_version}, opset_import: [{listed}]>\n{text}"
    return onnx.parser.parse_model(text)


def all_nodes(model):
    """In subgraphs and functions too."""
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    for node in nodes:
        nodes += [inner for a in node.attribute for g in [a.g, *a.graphs] for inner in g.node]
    return nodes


def attributes(node):
    return {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}


def run_model(model, feeds, optimized=False):
    options = ort.SessionOptions()
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def make_feeds(model, dims=None, given=None):
    """Seeded inputs. A symbol that `dims` does not name is 3."""
    random, feeds = np.random.default_rng(0), {}
    defaults = {tensor.name for tensor in model.graph.initializer}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        if value.name in (given or {}):
            feeds[value.name] = np.array(given[value.name], dtype)
        elif value.name not in defaults:
            shape = [
                d.dim_value if d.HasField("dim_value") else (dims or {}).get(d.dim_param, 3)
                for d in tensor.shape.dim
            ]
            is_whole = dtype.kind in "iub"
            drawn = random.integers(0, 2, shape) if is_whole else random.normal(0, 2, shape)
            feeds[value.name] = np.asarray(drawn).astype(dtype)
    return feeds


def interface(model):
    """Before IR version 4, initializers had to be listed as inputs, and are no interface."""
    weights = {tensor.name for tensor in model.graph.initializer if model.ir_version < 4}
    return [v for v in model.graph.input if v.name not in weights], list(model.graph.output)


@dataclass
class Result:
    original: onnx.ModelProto
    model: onnx.ModelProto
    audit: dict
    stdout: str
    stderr: str

    @property
    def ops(self):
        """The main graph's ops in order, without Constant."""
        return [node.op_type for node in self.model.graph.node if node.op_type != "Constant"]

    @property
    def counts(self):
        """Of every op but Constant, in subgraphs and functions too."""
        return Counter(node.op_type for node in all_nodes(self.model) if node.op_type != "Constant")

    @property
    def fired(self):
        return [firing["rule"] for firing in self.audit["firings"]]

    @property
    def reasons(self):
        return [refusal["reason"] for refusal in self.audit["refusals"]]

    def node(self, op_type):
        (found,) = [node for node in all_nodes(self.model) if node.op_type == op_type]
        return found

    def constant(self, name):
        tensors = {tensor.name: tensor for tensor in self.model.graph.initializer}
        for node in all_nodes(self.model):
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                tensors[node.output[0]] = node.attribute[0].t
        return onnx.numpy_helper.to_array(tensors[name])

    def assert_valid(self):
        """The full checker passes, and the interface is as it was."""
        onnx.checker.check_model(self.model, full_check=True)
        assert interface(self.model) == interface(self.original)
        wanted = self.original.ir_version
        if {"convert-opset", "limit-opset"} & set(self.fired):
            own = [each for each in self.model.opset_import if each.domain in ("", "ai.onnx")]
            wanted = max(wanted, onnx.helper.find_min_ir_version_for(own))
        assert self.model.ir_version == wanted

    def assert_same_outputs(self, dims=None, feeds=None, tolerance=0):
        inputs = make_feeds(self.original, dims, feeds)
        wanted, found = run_model(self.original, inputs), run_model(self.model, inputs)
        for want, got in zip(wanted, found, strict=True):
            if tolerance:
                np.testing.assert_allclose(got, want, tolerance, tolerance, strict=True)
            else:
                np.testing.assert_array_equal(got, want, strict=True)

    def assert_faithful(self, dims=None, feeds=None, tolerance=0):
        self.assert_valid()
        self.assert_same_outputs(dims, feeds, tolerance)


def assert_audit_is_complete(result):
    """The input's nodes, less all removed, plus all added, are the output's nodes."""

    def label(node):
        name = (
            f"{node.domain}.{node.op_type}" if node.domain not in ("", "ai.onnx") else node.op_type
        )
        return name + (f":{node.overload}" if node.overload else ""), node.name

    nodes = Counter(map(label, all_nodes(result.original)))
    for firing in result.audit["firings"]:
        nodes.subtract((node["op"], node["name"]) for node in firing["removed"])
        assert min(nodes.values(), default=0) >= 0, (
            f"step {firing['step']} removes what is not there"
        )
        nodes.update((node["op"], node["name"]) for node in firing["added"])
    assert +nodes == Counter(map(label, all_nodes(result.model)))
    assert Counter((node["op"], node["name"]) for node in result.audit["kept"]) <= nodes


def sole_bindings(result):
    """What the one firing bound, or None if nothing fired. Nothing may have been refused."""
    assert result.reasons == []
    (firing,) = result.audit["firings"] or [{"bindings": None}]
    return firing["bindings"]


def assert_binds(found, expected):
    assert (found is None) == (expected is None), found
    assert {name: found[name] for name in expected or {}} == (expected or {})


class Workspace:
    """A folder in which the program runs."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    def save(self, model, name="in.onnx"):
        onnx.save(parse(model) if isinstance(model, str) else model, self.folder / name)
        return name

    def run(self, *arguments, **options):
        return regraft(*arguments, cwd=self.folder, **options)

    def rewrite(self, model, *flags):
        """`model` is text or a ModelProto. The run must succeed, with a complete audit."""
        model = parse(model) if isinstance(model, str) else model
        run = self.run(
            "rewrite", self.save(model), "-o", "out.onnx", "--audit", "audit.json", *flags
        )
        assert run.returncode == 0, run.stderr
        audit = json.loads((self.folder / "audit.json").read_text(encoding="utf-8"))
        result = Result(model, onnx.load(self.folder / "out.onnx"), audit, run.stdout, run.stderr)
        assert_audit_is_complete(result)
        return result

    def apply(self, rules, model, *flags):
        """Rewrites with nothing but the rule file whose text is `rules`."""
        return self.rewrite(
            model, "--target", "none", "--rules", self.write("rules.yaml", rules), *flags
        )

    def apply_builtin(self, path, model, *flags):
        """Rewrites with nothing but one of our rule files, such as `common/cast.yaml`."""
        return self.rewrite(model, "--target", "none", "--rules", f"builtin:{path}", *flags)

    def apply_passes(self, passes, model, *flags):
        """Rewrites with nothing but a stage of passes, written as the inside of a YAML list."""
        target = self.write("passes.yaml", f"stages: [{{name: test, passes: [{passes}]}}]")
        return self.rewrite(model, "--target", target, *flags)
