"""The JSON Schemas accept what the program reads and writes, and refuse what it refuses."""

import json
import re

import pytest
import yaml
from harness import ROOT, parse
from jsonschema import Draft202012Validator

SCHEMAS = {path.stem: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")}
OUR_FILES = sorted([*ROOT.glob("rules/**/*.yaml"), *ROOT.glob("examples/**/*.yaml")])
NEG = "id: a, match: Neg(x), rewrite: x"


def problems(kind, document):
    return [error.message for error in Draft202012Validator(SCHEMAS[kind]).iter_errors(document)]


def load(work, kind, text):
    flags = ["--target"] if kind == "target" else ["--target", "none", "--rules"]
    return work.run("list", "rules", *flags, work.write("file.yaml", text))


def rule(keys):
    return "rules", f"rules: [{{{NEG}, {keys}}}]"


def entry(keys):
    return "target", f"supports: [{{match: Neg(x), {keys}}}]"


def stage(keys):
    return "target", f"stages: [{{{keys}}}]"


@pytest.mark.parametrize("kind", ["rules", "target", "audit"])
def test_the_schema_is_one(kind):
    Draft202012Validator.check_schema(SCHEMAS[kind])


@pytest.mark.parametrize("path", OUR_FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_our_files_validate(path):
    document = yaml.safe_load(path.read_text())
    assert problems("target" if "target" in document else "rules", document) == []


def test_the_example_points_editors_at_its_schema():
    path = ROOT / "examples/first-rule.yaml"
    schema = re.match(r"# yaml-language-server: \$schema=(.+)", path.read_text())[1]
    assert (path.parent / schema).resolve() == ROOT / "schemas/rules.json"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("rules", "rules:"),
        ("rules", f"rules: {{{NEG}}}"),
        ("rules", "rules: [{id: 7, match: Neg(x), rewrite: 0}]"),
        ("rules", "rules: [{id: a, match: Shape(x), rewrite: [1, 2]}]"),
        ("rules", "{version: 1, ops: {A: Neg, B: [A, com.acme.Op]}, rules: []}"),
        ("rules", "{patterns: {f(v): Neg(v), g(v): {match: f(v), where: const(v)}}, rules: []}"),
        ("rules", "{use: 'builtin:definitions.yaml', functions: {f(v): v.rank, g(): [1]}}"),
        rule("where: const(x)"),
        rule("where: [const(x), true]"),
        rule("where: , let: , imports: , examples: "),
        rule("let: {n: 2, s: [n, -1], r: x.rank}"),
        rule("shared: true, enabled: false, priority: -3, fidelity: lossy"),
        rule("fidelity: lossy, tolerance: 0.02"),
        rule("shared: []"),
        rule("opset: 13"),
        rule("opset: '>=11, <18'"),
        rule("imports: {com.acme: 2}"),
        rule("examples: {given: g, unchanged: true, opset: 9, why: w}"),
        rule("examples: [{given: g, becomes: x, unchanged: false}]"),
        ("rules", "parameters: {p: {type: string, default: a, choices: [a, b], why: w}}"),
        rule("for: [{a: 1, b: [1, 2]}, {a: x}]"),
        ("target", "{parameters: {p: {type: version, default: 1.5}}, set: {p: 2}}"),
        ("target", "{ops: {A: {trait: unary, except: Neg}}, supports: {match: A(x)}}"),
        ("target", "{ops: {A: Neg}, functions: {f(v): v.rank}, supports: {match: A(x)}}"),
        entry("where: [const(x), {limit: x.rank == 4, why: w, source: s, confirmed: false}]"),
        entry("where: {limit: const(x)}, opset: '>=13', let: {r: x.rank}, for: {a: 1}"),
        stage("name: s, rules: 'builtin:common/cast.yaml', except: cast-.*"),
        ("target", "extends: default"),
        ("target", "{target: a.b-c, why: w, fidelity: finite, enable: a, disable: [b], stages: }"),
        stage("name: s"),
        stage("include: default"),
        stage("name: s, rules: 'builtin:common/cast.yaml', passes: prune"),
        stage("name: s, passes: [prune, {prune: }, {prune: {}}]"),
    ],
)
def test_both_accept(work, kind, text):
    run = load(work, kind, text)
    assert run.returncode == 0, run.stderr
    assert problems(kind, yaml.safe_load(text)) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("rules", "version: 1"),
        ("rules", "{version: 2, rules: []}"),
        ("rules", "{stages: [], rules: []}"),
        ("rules", "rules: [{match: Neg(x), rewrite: x}]"),
        ("rules", "rules: [{id: a, rewrite: x}]"),
        ("rules", "rules: [{id: a, match: Neg(x)}]"),
        ("rules", "rules: [{id: a b, match: Neg(x), rewrite: x}]"),
        ("rules", "{ops: {lower: [Neg]}, rules: []}"),
        ("rules", "{ops: {A: {trait: odd}}, rules: []}"),
        ("rules", "{ops: {A: {except: Neg}}, rules: []}"),
        ("rules", "{ops: {Empty: []}, rules: []}"),
        ("rules", "{patterns: {square: Neg(v)}, rules: []}"),
        ("rules", "{patterns: {f(v): {where: const(v)}}, rules: []}"),
        ("rules", "functions: {square: v * v}"),
        ("rules", "use: builtin:definitions.yaml"),
        rule("were: const(x)"),
        rule("where: {a: b}"),
        rule("let: [a]"),
        rule("fidelity: close"),
        rule("fidelity: lossy, tolerance: 0"),
        rule("priority: high"),
        rule("enabled: maybe"),
        rule("shared: x"),
        rule("opset: 13+"),
        rule("imports: {com.acme: 0}"),
        rule("imports: {ai.onnx: 13}"),
        rule("examples: [{given: g}]"),
        rule("examples: [{becomes: x}]"),
        rule("examples: [{given: g, unchanged: false}]"),
        rule("examples: [{given: g, becomes: x, unchanged: true}]"),
        ("rules", "parameters: {p: {type: float, default: 1}}"),
        ("rules", "parameters: {p: {type: bool}}"),
        rule("for: []"),
        rule("for: [a]"),
        entry("where: [{why: w}]"),
        entry("confirmed: perhaps"),
        entry("rewrite: x"),
        ("target", "supports: [{why: w}]"),
        ("target", "rules: []"),
        ("target", "target: a b"),
        ("target", "extends: [default]"),
        ("target", "fidelity: close"),
        stage("passes: [prune]"),
        stage("name: s, include: default"),
        stage("name: s, passes: [prunes]"),
        stage("name: s, passes: [{prune: {depth: 1}}]"),
        stage("name: s, passes: [{}]"),
    ],
)
def test_both_refuse(work, kind, text):
    assert load(work, kind, text).returncode == 2
    assert problems(kind, yaml.safe_load(text))


def keys_taken(run):
    """What the program offers in place of a key that is like none of its own."""
    if "takes no options" in run.stderr:
        return set()
    return set(re.search(r"unknown key 'zzzzzz' .*; it takes (.*)", run.stderr)[1].split(", "))


@pytest.mark.parametrize(
    ("definition", "kind", "text"),
    [
        (None, "rules", "zzzzzz: 1"),
        ("rule", *rule("zzzzzz: 1")),
        ("example", *rule("examples: [{zzzzzz: 1}]")),
        ("namedPattern", "rules", "patterns: {f(v): {zzzzzz: 1}}"),
        (None, "target", "zzzzzz: 1"),
        ("stage", *stage("zzzzzz: 1")),
        ("parameter", "rules", "parameters: {p: {zzzzzz: 1}}"),
        ("entry", *entry("zzzzzz: 1")),
        ("limit", *entry("where: [{zzzzzz: 1}]")),
    ],
)
def test_the_keys_are_the_programs(work, definition, kind, text):
    schema = SCHEMAS[kind]["$defs"][definition] if definition else SCHEMAS[kind]
    assert set(schema["properties"]) == keys_taken(load(work, kind, text))
    assert all("description" in key for key in schema["properties"].values())


@pytest.mark.parametrize("part", ["properties", "$defs"])
def test_what_both_kinds_of_file_have_is_alike(part):
    """Each schema stands alone, so that it can be used with no others at hand."""
    rules, target = SCHEMAS["rules"][part], SCHEMAS["target"][part]
    shared = rules.keys() & target.keys()
    assert shared
    assert [key for key in shared if rules[key] != target[key]] == []


def test_the_passes_and_their_options_are_the_programs(work):
    definitions = SCHEMAS["target"]["$defs"]
    options = definitions["passWithOptions"]["properties"]
    ids = [each["id"] for each in json.loads(work.run("list", "passes", "--json").stdout)]
    assert sorted(definitions["passId"]["enum"]) == sorted(options) == sorted(ids)
    for name in ids:
        run = load(work, *stage(f"name: s, passes: [{{{name}: {{zzzzzz: 1}}}}]"))
        if isinstance(options[name].get("additionalProperties"), dict):
            assert run.returncode == 0, name  # Its keys are the user's own names.
        else:
            assert set(options[name].get("properties", [])) == keys_taken(run), name


def closed(schema):
    """The audit's schema is open to the fields of later releases, but must name all of ours."""
    if not isinstance(schema, dict):
        return schema
    parts = {key: closed(part) for key, part in schema.items()}
    is_record = schema.get("type") == "object" and "properties" in schema
    return parts | {"additionalProperties": False} if is_record else parts


def test_the_audit_of_a_real_model_validates(work):
    examples = ROOT / "examples"
    flags = ["--rules", examples / "first-rule.yaml", "--dry-run", "--audit", "audit.json"]
    flags += ["--shape", "input_ids=1,4", "--const", "attention_mask=1", "--opset", "21"]
    run = work.run("rewrite", examples / "t5-encoder.onnx", *flags)
    assert run.returncode == 0, run.stderr
    audit = json.loads((work.folder / "audit.json").read_text())
    assert audit["firings"]
    assert problems("audit", audit) == []
    assert list(Draft202012Validator(closed(SCHEMAS["audit"])).iter_errors(audit)) == []


@pytest.fixture
def full_audit(work):
    """An audit that has every field."""
    rules = """
        rules:
          - {id: fires, match: 'Mul(x, 2)', rewrite: x / 0.5}
          - {id: refused, match: Relu(x), rewrite: Shape(x)}
    """
    model = parse(
        """
        (float[2] x) => (float[2] y) <float two = {2}> { m = Mul(x, two)  y = Relu(m) }
        <domain: "local", opset_import: ["" : 18]>
        unused (a) => (b) { b = Neg(a) }
        """,
        imports={"local": 1},
    )
    return work.apply_passes("prune", model, "--rules", work.write("rules.yaml", rules)).audit


def test_the_audits_fields_are_the_programs(full_audit):
    assert problems("audit", full_audit) == []
    for definition, entries in [("firing", "firings"), ("refusal", "refusals")]:
        written = {key for entry in full_audit[entries] for key in entry}
        assert written == set(SCHEMAS["audit"]["$defs"][definition]["properties"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda audit: audit.pop("refusals"),
        lambda audit: audit.update(version=2),
        lambda audit: audit["rule_files"][0].update(hash="abc"),
        lambda audit: audit["firings"][0].update(step=0),
        lambda audit: audit["firings"][0].update(rule=1),
        lambda audit: audit["firings"][0]["removed"][0].pop("id"),
        lambda audit: audit["refusals"][0].pop("reason"),
    ],
)
def test_a_spoiled_audit_does_not_validate(full_audit, spoil):
    spoil(full_audit)
    assert problems("audit", full_audit)
