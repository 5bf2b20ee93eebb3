"""usage: seeds.py model|rules

Writes a fuzz target's first inputs to corpus/, and its dictionary to words.txt. They are made from
the built-in rules, their examples and the manual, so they keep up with the language.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
RULES = ROOT / "rules"
DEFINITIONS = "parameters", "ops", "patterns", "functions"
HEADER = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]> example '
NESTED = """
    (bool c, int64 n, float[N,2] x, seq(map(int64, float[2])) s) => (float[N,2] y) {
      y = Loop(n, c, x) <body = body (int64 i, bool go, float[N,2] a) => (bool go, float[N,2] b) {
        b = If(c) <then_branch = yes () => (float[N,2] p) { p = local.Leak<slope = 0.5>(a) },
                   else_branch = no () => (float[N,2] q) { q = Sub(a, x) }>
      }>
    }
    <domain: "local", opset_import: ["" : 18]>
    Leak <slope: float = 0.25> (v) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }
"""


def documents() -> list[dict[str, Any]]:
    return [yaml.safe_load(path.read_bytes()) for path in sorted(RULES.rglob("*.yaml"))]


def tensors() -> Iterator[TensorProto]:
    for dtype in set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED, TensorProto.STRING}:
        values = np.ones(3, helper.tensor_dtype_to_np_dtype(dtype))
        yield numpy_helper.from_array(values, "w")
        yield helper.make_tensor("w", dtype, [3], values)
    yield TensorProto(name="w", data_type=TensorProto.STRING, dims=[1], string_data=[b"text"])
    Path("weights.bin").write_bytes(bytes(2000))
    external = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[300])
    external.data_location = TensorProto.EXTERNAL
    for key, value in {"location": "weights.bin", "offset": "64", "length": "1200"}.items():
        external.external_data.add(key=key, value=value)
    yield external


def models() -> Iterator[bytes]:
    rules = [rule for document in documents() for rule in document.get("rules", [])]
    given = [example["given"] for rule in rules for example in rule.get("examples", [])[:1]]
    for index, graph in enumerate([NESTED, *(text for text in given if text.startswith("("))]):
        yield onnx.parser.parse_model(HEADER + graph).SerializeToString()
        if index % 20 == 0:
            yield (HEADER + graph).encode()
    indices = numpy_helper.from_array(np.arange(3), "i")
    for tensor in tensors():
        model = onnx.parser.parse_model(HEADER + "() => (float w) {}")
        model.graph.initializer.append(tensor)
        yield model.SerializeToString()
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(indices, indices, [2, 3]))
    model.graph.quantization_annotation.add(tensor_name="w")
    yield model.SerializeToString()


def alone(rule: dict[str, Any], sources: list[dict[str, Any]]) -> dict[str, Any]:
    """A file with one rule, its first example, and the definitions that it needs."""
    file: dict[str, Any] = {
        "rules": [{**rule, "why": "", "examples": rule.get("examples", [])[:1]}]
    }
    words: set[str] = set()
    while words != (words := set(re.findall(r"\w+", str(file)))):
        for key in DEFINITIONS:
            known = [entry for source in sources for entry in source.get(key, {}).items()]
            if needed := {head: body for head, body in known if head.split("(")[0] in words}:
                file[key] = needed
    return file


def rule_files() -> Iterator[bytes]:
    shared = yaml.safe_load((RULES / "definitions.yaml").read_bytes())
    for document in documents():
        files = [alone(rule, [shared, document]) for rule in document.get("rules", [])]
        for file in files or [document]:
            yield yaml.safe_dump(file, width=1000).encode()
    for page in sorted((ROOT / "docs").rglob("*.md")):
        yield from re.findall(rb"^```yaml\n(.*?)^```", page.read_bytes(), re.MULTILINE | re.DOTALL)


def main() -> None:
    seeds = list({"model": models, "rules": rule_files}[sys.argv[1]]())
    Path("corpus").mkdir(exist_ok=True)
    for index, seed in enumerate(seeds):
        Path(f"corpus/seed-{index}").write_bytes(seed)
    words = {word.decode() for seed in seeds for word in re.findall(rb"[A-Za-z_]{2,20}\(?", seed)}
    words |= {"9223372036854775807", "1e308", "&a ", "*a", "<<: ", "**", " for i in ", "[::-1]"}
    Path("words.txt").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()
