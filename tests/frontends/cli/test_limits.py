"""Past a limit of the manual the program stops and names it, within little time and memory."""

import json

import onnx
import pytest
from harness import capped, parse

NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"
WIDE = f"(float[1] x) => (float[60] y) {{ y = Concat<axis=0>({', '.join(['x'] * 60)}) }}"


def rewrite(work, model, *flags):
    return work.run("rewrite", model, "-o", "out.onnx", *flags, preexec_fn=capped)


def refusal(work, rules, model=NEG):
    work.write("my.yaml", rules)
    run = rewrite(work, work.save(model), "--target", "none", "--rules", "my.yaml")
    assert run.returncode == 2, run.stderr
    assert run.stderr.startswith("my.yaml:") and len(run.stderr) < 1 << 20
    assert not (work.folder / "out.onnx").exists()
    return run.stderr


def rule(**keys):
    return json.dumps({"rules": [{"id": "r", "match": "Neg(x)", "rewrite": "x", **keys}]})


def laughs(first):
    lines = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(30)]
    return "\n".join([f"a0: &a0 {first}", *lines])


FILES = {
    "size": ("rules: []\n" + "#" * (4 << 20), "at most 4 MiB"),
    "aliases": (laughs("[]"), "more than 500000 values"),
    "aliases of text": (laughs("x" * 100_000), "or 4 MiB of text"),
    "alias in itself": ("rules: &all [*all]", "inside what it names"),
    "lists": ("rules: " + "[" * 100_000, "nested more than 100 deep"),
    "blocks": ("- " * 100_000 + "x", "nested more than 100 deep"),
    "errors": ("rules:\n" + "- {id: a, match: Ngg(x)}\n" * 5000, "stopping after 100 errors"),
    "words": (rule(rewrite="a = x\n" * 20_000), "more than 50000 tokens"),
    "brackets": (rule(where="(" * 9000 + "1" + ")" * 9000), "nested more than 100 deep"),
    "signs": (rule(where="-" * 9000 + "1"), "nested more than 100 deep"),
    "sums": (rule(where="1" + " + 1" * 9000), "nested more than 100 deep"),
    "patterns": (
        "patterns:\n  p0(v): Neg(v)\n"
        + "".join(f"  p{i + 1}(v): Add(p{i}(v), p{i}(v))\n" for i in range(20)),
        "more than 2000 parts",
    ),
    "depth of functions": (
        "functions:\n  f0(v): v\n"
        + "".join(f"  f{i + 1}(v): {'-' * 90}f{i}(v)\n" for i in range(9)),
        "nested more than 500 deep",
    ),
    "depth of lets": (
        rule(let={"a0": "1", **{f"a{i + 1}": f"-a{i}" for i in range(600)}}, where="a600 > 0"),
        "nested more than 500 deep",
    ),
    "parts": (
        f"functions:\n  f(v): len([{'v, ' * 9000}])\nrules:\n"
        + "".join(
            f"- {{id: r{i}, match: Neg(x), where: f(1) > 0, rewrite: x}}\n" for i in range(200)
        ),
        "more than 1000000 parts",
    ),
    "rows": (rule(**{"for": [{"a": 1}] * 1001}), "from 1 to 1000 rows"),
    "cells": (
        rule(**{"for": [{"a": f"'{'a' * 100_000}'"}], "where": "len([" + "$a, " * 20_000 + "])"}),
        "more than 1000000 parts",
    ),
    "loops": (rule(rewrite="for i in [1]: " * 200 + "a = x"), "nested more than 100 deep"),
    "functions": (
        "functions:\n  f0(v): v\n"
        + "".join(f"  f{i + 1}(v): f{i}(v) + f{i}(v)\n" for i in range(20)),
        "more than 1000",
    ),
}


@pytest.mark.parametrize("case", FILES)
def test_a_rule_file_past_a_limit_is_refused(work, case):
    text, limit = FILES[case]
    assert limit in refusal(work, text)


LONG_TEXT = {"t0": '"aaaa"', **{f"t{i + 1}": f"t{i} + t{i}" for i in range(17)}}
NESTED_LIST = {"n0": "[0]", **{f"n{i + 1}": f"[n{i}, n{i}]" for i in range(60)}}
EVALUATIONS = {
    "reading a long list": rule(
        let={"long": "range(1000000)"}, where="all(-i not in long for i in long[1:])"
    ),
    "lists that share their parts": rule(let=NESTED_LIST, where="n60 == n60"),
    "a list that a loop nests": rule(
        rewrite=f"a = []\nfor _ in range(2000): a = {'[' * 20}a{']' * 20}\nx"
    ),
    "copies of a text": rule(let=LONG_TEXT, where="len([t17 for i in range(1000000)]) > 0"),
    "regular expressions": rule(where='all(matches("a", "a") for i in range(1000000))'),
    "nodes": rule(rewrite="Sum(*[com.acme.Op(x) for i in range(999999)])", imports={"com.acme": 1}),
}


@pytest.mark.parametrize("case", EVALUATIONS)
def test_an_evaluation_of_too_many_steps_is_refused(work, case):
    assert "more than 20000000 steps to evaluate" in refusal(work, EVALUATIONS[case])


@pytest.mark.parametrize("value", ["[t17] * 1000000", "[[0] * 1000000] * 1000000"])
def test_a_repetition_that_is_too_long_is_unknown(work, value):
    work.write("my.yaml", rule(let=LONG_TEXT, where=f"len({value}) > 0"))
    run = rewrite(work, work.save(NEG), "--target", "none", "--rules", "my.yaml", "--json")
    assert (run.returncode, json.loads(run.stdout)["summary"]) == (0, {})


RUNS = "Concat(" + "*_, " * 12 + "Abs(_), *_, axis=_)"
BACKTRACKING = {
    "runs": rule(match=f"y = {RUNS}", rewrite="0"),
    "guards of every way": rule(
        match="Concat(*_, x, *_, _, *_, axis=_)", where="len([0] * 1000000) == 0"
    ),
}


@pytest.mark.parametrize("case", BACKTRACKING)
def test_a_pattern_that_backtracks_too_much_is_refused(work, case):
    assert "more than 50000000 steps to match" in refusal(work, BACKTRACKING[case], WIDE)


def test_a_rewrite_that_computes_too_much_is_refused(work):
    lines = ["c = tensor([1.0] * 9, float32)", *["c = Concat(c, Neg(c), axis=0)"] * 40, "x + c"]
    assert "computes more than 256 MiB" in refusal(work, rule(rewrite="\n".join(lines)))


def test_a_target_cannot_lift_the_limit_on_folding(work):
    target = "stages: [{name: a, passes: [{fold-constants: {max_growth: 1000000000000}}]}]"
    run = rewrite(work, work.save(NEG), "--target", work.write("my.yaml", target))
    assert run.returncode == 2 and "at most 1073741824" in run.stderr


def field(number, contents):
    """In protobuf's wire format, since its own classes refuse to nest deeply."""
    length, size = b"", len(contents)
    while size >= 128:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + contents


def save_graph(work, graph):
    header = onnx.ModelProto(ir_version=10, opset_import=[{"version": 18}]).SerializeToString()
    (work.folder / "in.onnx").write_bytes(header + field(7, graph))
    return "in.onnx"


@pytest.mark.parametrize("depth", [100, 101, 5000])
def test_subgraphs_may_be_nested_100_deep(work, depth):
    graph, attribute = b"", onnx.AttributeProto(name="body", type="GRAPH").SerializeToString()
    for _ in range(depth):
        graph = field(1, field(4, b"Loop") + field(5, attribute + field(6, graph)))
    run = rewrite(work, save_graph(work, graph))
    assert run.returncode == (0 if depth == 100 else 2)
    assert ("subgraphs are nested more than 100 deep" in run.stderr) == (depth > 100)


def test_a_type_of_any_depth_is_carried_along(work):
    nested = b""
    for _ in range(5000):
        nested = field(4, field(1, nested))
    declared = field(1, b"x") + field(2, nested)
    assert (
        rewrite(work, save_graph(work, field(11, declared) + field(12, declared))).returncode == 0
    )
    assert (work.folder / "out.onnx").read_bytes().count(nested) == 2


@pytest.mark.parametrize("opening", ["seq(", ") => () { y = If<then_branch = g ("])
def test_a_text_model_that_is_nested_too_deep_is_refused(work, opening):
    text = '<ir_version: 10, opset_import: ["" : 18]> g (' + opening * 50_000
    run = rewrite(work, work.write("in.onnxtxt", text))
    assert run.returncode == 2 and "recursion depth of 100" in run.stderr


def test_inlining_does_not_nest_subgraphs_past_the_limit(work):
    imports = 'opset_import: ["" : 18, "local" : 1]'
    text = f"<ir_version: 10, {imports}> g (bool c) => (bool y) {{ y = local.F0(c) }}"
    for i in range(110):
        text += f"""<domain: "local", {imports}> F{i} (c) => (r) {{
            r = If(c) <then_branch = t () => (bool p) {{ p = local.F{i + 1}(c) }},
                       else_branch = e () => (bool q) {{ q = Not(c) }}> }}"""
    target = work.write("my.yaml", "stages: [{name: a, passes: [inline-functions]}]")
    flags = "--target", target, "--audit", "audit.json"
    assert rewrite(work, work.save(parse(text)), *flags).returncode == 0
    assert "nested more than 100 deep" in (work.folder / "audit.json").read_text()


def chain(first, link, length):
    nodes = " ".join(f"v{i + 1} = {link.format(f'v{i}')}" for i in range(length))
    return f"{first} {{ {nodes}  y = com.acme.Use(v{length}) }}"


BLOW_UPS = {
    "rank": chain("(int64[1,1] v0) => (float y)", "Gather({0}, {0})", 60),
    "rank of constants": chain("() => (float y) <int64[1,1] v0 = {0}>", "Gather({0}, {0})", 60),
    "type": chain("(float v0) => (float y)", "Optional({})", 10_000),
    "numbers": chain("() => (float y) <int64[1] v0 = {9999999999}>", "ConstantOfShape({})", 1),
    "doubling": chain("() => (float y) <float[1] v0 = {1}>", "Concat<axis=0>({0}, {0})", 70),
    "strings": chain(
        f'() => (float y) <string[1] v0 = {{"{"a" * 200_000}"}}, int64[1] n = {{150000}}>',
        "Expand({}, n)",
        1,
    ),
}


@pytest.mark.parametrize("case", BLOW_UPS)
def test_a_small_model_does_not_become_a_vast_one(work, case):
    run = rewrite(work, work.save(parse(BLOW_UPS[case], imports={"com.acme": 1})))
    assert run.returncode == 0, run.stderr
    sizes = [(work.folder / name).stat().st_size for name in ("in.onnx", "out.onnx")]
    # A constant may double until one step would add more than 256 KiB.
    assert sizes[1] < sizes[0] + 20_000 + (512 << 10 if case == "doubling" else 0)


TARGETS = {
    "stages": ("stages:\n" + "- include: default\n" * 900, "more than 500 stages"),
    "targets": ("stages:\n" + "- include: none\n" * 1001, "more than 1000 targets"),
    "switches": ("disable:\n" + "- a\n" * 5001, "more than 5000 patterns of ids"),
    "search": (f"stages: [{{name: a, rules: ['{'*/../' * 30}x']}}]", "passed 200000 files"),
}


@pytest.mark.parametrize("case", TARGETS)
def test_a_target_past_a_limit_is_refused(work, case):
    for index in range(500):
        (work.folder / str(index)).mkdir()
    text, limit = TARGETS[case]
    run = rewrite(work, work.save(NEG), "--target", work.write("my.yaml", text))
    assert run.returncode == 2 and limit in run.stderr


@pytest.mark.parametrize("reference", ["../private", "{}/private", "link", "../priv*"])
@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("--rules", "use: ['{}']"),
        ("--target", "extends: '{}'"),
        ("--target", "stages: [{{name: a, rules: ['{}']}}]"),
    ],
)
def test_outside_its_folder_a_file_reads_only_yaml_files(work, flag, text, reference):
    work.write("private", "diary: dear")
    work.write("pack/my.yaml", text.format(reference.format(work.folder)))
    (work.folder / "pack/link").symlink_to("../private")
    run = work.run("list", "rules", flag, "pack/my.yaml")
    assert run.returncode == 2 and "diary" not in run.stderr
    assert "*" in reference or "is outside this file's folder" in run.stderr
