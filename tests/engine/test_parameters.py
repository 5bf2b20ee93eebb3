"""Parameters of targets and rule files, and the values that they are given."""

import json

import pytest

NEG = "(float[2] x) => (float[2] y) { y = Neg(x) }"


def rules(parameter, guard, rewrite="x * -1", **more):
    rule = {"id": "r", "match": "Neg(x)", "where": guard, "rewrite": rewrite, **more}
    return json.dumps({"parameters": {"p": parameter}, "rules": [rule]})


def listed(work, *flags):
    return work.run("list", "parameters", "--json", *flags)


@pytest.mark.parametrize(
    ("kind", "default", "guard", "value"),
    [
        ("bool", "false", "p", "true"),
        ("integer", "3", "x.rank > p", "-1"),
        ("number", "1", "p < 0.5", "1e-3"),
        ("string", "orin", 'p == "thor"', "thor"),
        ("version", "1.9", 'p >= "1.20"', "1.20.1"),
        ("version", "2.0.1", 'p in ["1", "2"]', "2.0"),
        ("dtype", "uint8", "x.dtype == p", "float32"),
        ("list", [0], "p == [0.485, -1, 1e-3]", "[0.485,-1,1e-3]"),
        ("list", [], 'p[1] == "a=b" and x.name in p', "[x, a=b]"),
        ("map", {}, 'p[x.name]["max"] > 1', '{"x":{"max":2}}'),
        ("map", {"x": 1}, "x.name not in p", "{y: 1}"),
    ],
)
def test_a_guard_reads_the_value_in_force(work, kind, default, guard, value):
    text = rules({"type": kind, "default": default}, guard)
    assert work.apply(text, NEG).ops == ["Neg"]
    result = work.apply(text, NEG, "--set", f"p={value}")
    assert result.ops == ["Mul"]
    result.assert_faithful()


def test_a_rewrite_and_a_used_function_read_it(work):
    shared = "{parameters: {p: {type: number, default: 2}}, functions: {scaled(v): v * -p}}"
    text = f"""
        use: {work.write("shared.yaml", shared)}
        rules: [{{id: r, match: Neg(x), rewrite: scaled(x) / p}}]
    """
    result = work.apply(text, NEG, "--set", "p=4")
    assert result.constant(result.node("Div").input[1]) == 4
    result.assert_faithful()


@pytest.mark.parametrize(
    ("target", "flags", "value"),
    [
        ("stages: [{include: base.yaml}]", [], "1"),
        ("extends: base.yaml", [], "2"),
        ("{extends: base.yaml, set: {p: 3}}", [], "3"),
        ("{extends: base.yaml, set: {p: 3}}", ["--set", "p=4"], "4"),
    ],
)
def test_the_outermost_value_wins(work, target, flags, value):
    work.write("r.yaml", rules({"type": "integer", "default": 1}, "p > 0"))
    work.write("base.yaml", "{stages: [{name: s, rules: r.yaml}], set: {p: 2}}")
    run = listed(work, "--target", work.write("t.yaml", target), *flags)
    assert [(each["id"], each["value"]) for each in json.loads(run.stdout)] == [("p", value)]


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("{}", ["--set", "p=vendor/scales.json"]),
        ("{p: scales.json}", []),
        ("{p: {x: -1.0}}", []),
        ("{p: absent.json}", ["--set", "p={x: -1}"]),
    ],
)
def test_a_map_comes_from_a_json_file_or_is_written_out(work, target, flags):
    work.write("vendor/scales.json", '{"x": -1.0, "other": 2}')
    work.write("vendor/r.yaml", rules({"type": "map", "default": {}}, "true", "x * p[x.name]"))
    work.write("vendor/t.yaml", f"{{stages: [{{name: s, rules: r.yaml}}], set: {target}}}")
    result = work.rewrite(NEG, "--target", "vendor/t.yaml", *flags)
    assert result.ops == ["Mul"]
    result.assert_faithful()


def test_the_listed_value_can_be_set_again(work):
    written = """{"a, b": ["1", 1, 1.0, inf, 'say "x"', null, true], c: {}}"""
    guard = """p["a, b"] == ["1", 1, 1, inf, 'say "x"', none, true] and len(p["c"]) == 0"""
    work.write("r.yaml", rules({"type": "map", "default": {}}, guard))
    work.write("t.yaml", f"stages: [{{name: s, rules: r.yaml}}]\nset: {{p: {written}}}")
    (value,) = [each["value"] for each in json.loads(listed(work, "--target", "t.yaml").stdout)]
    assert "1, 1.0," in value
    assert work.rewrite(NEG, "--rules", "r.yaml", "--set", f"p={value}").ops == ["Mul"]


def test_a_json_file_is_not_overwritten(work):
    work.write("t.json", "{}")
    work.write("r.yaml", rules({"type": "map", "default": "t.json"}, "true"))
    run = work.run(
        "rewrite", work.save(NEG), "-o", "o.onnx", "--rules", "r.yaml", "--audit", "t.json"
    )
    assert (run.returncode, (work.folder / "t.json").read_text()) == (2, "{}")


LIST = "parameters: {l: {type: list, default: [0]}}\n"
MAP = "parameters: {m: {type: map, default: {}}}\n"
CHIP = "parameters: {chip: {type: string, default: a, choices: [a, b]}}\n"
VERSION = "parameters: {v: {type: version, default: 1.2}}\n"


@pytest.mark.parametrize(
    ("target", "setting", "message"),
    [
        (CHIP, "chp=a", "--set chp=a: the target has no parameter 'chp'; did you mean 'chip'?"),
        (CHIP, "chip=c", "--set chip=c: expected one of a, b"),
        (CHIP + "set: {chip: [a]}", None, "expected text"),
        (LIST, "l=1,2", "--set l=1,2: expected a list, such as [1, 2]"),
        (LIST, "l=[1,a]", "expected a list of numbers"),
        (LIST, "l=[1,2", "--set l=[1,2: "),
        (LIST + "set: {l: {a: 1}}", None, "t.yaml:2:10: error: expected a list"),
        (MAP, "m={a:1}", "needs a space"),
        (MAP, "m=absent.json", "--set m=absent.json: cannot"),
        (MAP + "set: {m: bad.json}", None, "bad.json: it is not JSON: parse error at line 2"),
        (MAP + "set: {m: ../t.json}", None, "outside this file's folder"),
        (VERSION, "v=1.x", "expected a version"),
        (CHIP + "set: {chip: c}", None, "t.yaml:2:13: error: expected one of a, b"),
        (CHIP + "set: {other: c}", None, "t.yaml:2:7: error: the target has no parameter"),
        ("parameters: {p: {type: integer, default: 1.5}}", None, "expected a whole number"),
        ("parameters: {float: {type: bool, default: true}}", None, "not a reserved word"),
        (VERSION + "supports: {match: Neg(x), where: v > 1.20}", None, "a version, in quotes"),
        (CHIP + "use: other.yaml", None, "'chip' is declared differently at other.yaml:1"),
    ],
)
def test_a_mistake_is_an_error(work, target, setting, message):
    work.write("other.yaml", "parameters: {chip: {type: string, default: b}}")
    work.write("bad.json", '{"a":\n]')
    flags = ["--set", setting] if setting else []
    run = listed(work, "--target", work.write("t.yaml", target), *flags)
    assert (run.returncode, run.stderr.count("error:")) == (2, 1), run.stderr
    assert message in run.stderr


@pytest.mark.parametrize(("rewrite", "code"), [("x * -1", 0), ("x * -1 if x.rank == 1 else x", 1)])
def test_examples_and_fuzzing_run_under_an_examples_values(work, rewrite, code):
    examples = [
        {"given": NEG, "unchanged": True},
        {"given": NEG, "set": {"p": True}, "becomes": "Mul(x, -1)"},
    ]
    text = rules({"type": "bool", "default": False}, "p", rewrite, examples=examples)
    assert work.run("test", work.write("r.yaml", text)).returncode == 0
    run = work.run("test", "r.yaml", "--fuzz", "20")
    assert (run.returncode, "counterexample:" in run.stdout) == (code, code == 1), run.stdout


@pytest.mark.parametrize(
    ("size", "body", "flags", "fires"),
    [
        ("2", "Abs(x)", (), True),
        ("N", "Abs(x)", (), False),
        ("N", "Abs(x)", ("--opset", "18"), True),
        ("N", "Abs(x)", ("--opset", "19"), True),
        ("N", "Abs(x)", ("--set", "fuse_ops=true"), True),
        ("0", "Abs(x)", ("--opset", "18"), False),
        ("2", "Unique(x)", ("--opset", "18"), False),
        ("N", "Tile(x, rounded)", ("--opset", "18"), True),
        ("1", "Resize(x, , x)", ("--opset", "18"), False),
        ("N", "Slice(x, start, found)", ("--opset", "18"), False),
    ],
)
def test_an_op_that_refuses_empty_tensors_waits_for_a_request(work, size, body, flags, fires):
    text = """
        use: builtin:definitions.yaml
        rules: [{id: r, match: Neg(x), where: may_fuse(x.shape), rewrite: x * -1}]
    """
    model = f"""(float[{size}] x, int64[1] found) => (float[?] y)
        <int64[1] start = {{0}}> {{
        size = Shape(x)  real = Cast<to=1>(size)  root = Sqrt(real)  rounded = Cast<to=7>(root)
        a = {body}  y = Neg(a) }}"""
    assert ("r" in work.apply(text, model, *flags).fired) == fires
