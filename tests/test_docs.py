"""What the README and the manual show is what the program does.

Every `yaml` block is a whole rule or target file. One that starts with a comment such as
`# acme/neg.yaml` is saved under that name, so that the page's other blocks can refer to it.
"""

import json
import re
import shlex
import subprocess
import sys

import onnx
import pytest
import yaml
from harness import NEEDS_PACKAGE, ROOT, parse
from jsonschema import validate

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def blocks(page, language="yaml"):
    return [text for tag, text in FENCED.findall(read(page)) if tag == language]


def prose(page):
    return FENCED.sub("", read(page))


def section(page, heading):
    return prose(page).split(f"\n## {heading}\n")[1].split("\n#")[0]


@each_page
def test_yaml_blocks_load_and_validate(work, page):
    files = {}
    for index, text in enumerate(blocks(page)):
        named = re.match(r"# (\S+\.yaml)\n", text)
        files[work.write(named[1] if named else f"block-{index}.yaml", text)] = yaml.safe_load(text)
    for name, document in files.items():
        kind = "rules" if "rules" in document else "target"
        run = work.run("list", "rules", f"--{kind}", name, "--fidelity", "lossy")
        assert (run.returncode, run.stderr) == (0, "")
        validate(document, json.loads(read(f"schemas/{kind}.json")))


def test_the_readmes_rule_fires_on_the_example(work):
    assert blocks("README.md") == [read("examples/first-rule.yaml")]
    (work.folder / "examples").symlink_to(ROOT / "examples")
    commands = re.findall(r"^    \./dev run (.*)", read("README.md"), re.MULTILINE)
    for command in commands:
        run = work.run(*shlex.split(command))
        assert (run.returncode, run.stderr) == (0, "")
    shown = blocks("README.md", "text")[0].splitlines()
    printed = [line.split() for line in run.stdout.splitlines()]
    assert [line for line in shown if "..." not in line and line.split() not in printed] == []
    assert "Pow" not in {node.op_type for node in onnx.load(work.folder / "out.onnx").graph.node}


def test_the_readmes_rule_keeps_the_results(work):
    result = work.apply(blocks("README.md")[0], onnx.load(ROOT / "examples/t5-encoder.onnx"))
    result.assert_faithful(tolerance=1e-5)


# For each rule of the manual, a model, and the ops that the rule leaves of it.
MANUAL_CASES = {
    "add-neg": ("(float[2] x, float[2] w) => (float[2] y) { n = Neg(w)  y = Add(n, x) }", "Sub"),
    "two-transposes": (
        "(float[2,3,4] x) => (float[4,2,3] y) { t = Transpose<perm=[1,0,2]>(x)  y = Transpose(t) }",
        "Transpose",
    ),
    "conv-batchnorm": (
        """(float[1,1,4] x) => (float[1,2,4] y)
           <float[2,1,1] w = {2, 3}, float[2] a = {1, 2}, float[2] b = {3, 4}> {
             c = Conv(x, w)  y = BatchNormalization(c, a, b, b, a) }""",
        "Conv",
    ),
    "split-then-concat": (
        """(float[2,4] x) => (float[2,4] y) {
             a, b = Split<axis=1, num_outputs=2>(x)  y = Concat<axis=-1>(a, b) }""",
        "Identity",
    ),
    "reuse-sigmoid": (
        "(float[2] x) => (float[2] s, float[2] y) { s = Sigmoid(x)  n = Neg(x)  y = Sigmoid(n) }",
        "Sigmoid Sub",
    ),
    "sibling-matmuls": (
        """(float[3,1] x) => (float[3,1] a, float[3,2] b, float[3,1] c)
           <float[1,1] u = {1}, float[1,2] v = {2, 3}, float[1,1] w = {4}> {
             a = MatMul(x, u)  b = MatMul(x, v)  c = MatMul(x, w) }""",
        "MatMul Split",
    ),
    "round-twice": (
        "(float[9] x) => (float[9] y) { a = Ceil(x)  b = Floor(a)  y = Floor(b) }",
        "Ceil Floor",
    ),
    "root-of-square": ("(float[2] x) => (float[2] y) { s = Mul(x, x)  y = Sqrt(s) }", "Abs"),
    "sum-over-ones": (
        "(float[N,1] x) => (float[N,1] y) <int64[1] a = {-1}> { y = ReduceSum(x, a) }",
        "Identity",
    ),
    "encoder-silu-to-plugin": (
        '(float[2] x) => (float[2] y) { s = Sigmoid(x)  ["/encoder/act"] y = Mul(s, x) }',
        "Silu",
    ),
    "concat-of-negs": (
        """(float[1] a, float[2] b) => (float[3] y) {
             m = Neg(a)  n = Neg(b)  y = Concat<axis=0>(m, n) }""",
        "Concat Neg",
    ),
    "halve-into-weights": (
        """(float[3,1] x) => (float[3,2] y) <float[1,2] w = {2, 4}, float two = {2}> {
             p = MatMul(x, w)  y = Div(p, two) }""",
        "MatMul",
    ),
    "unroll-cumsum": (
        "(float[3,2] x) => (float[3,2] y) <int64 a = {0}> { y = CumSum(x, a) }",
        "Split Add Add Concat",
    ),
    "mirror-comparison": (
        """(float[9] a, float[9] b) => (bool[9] y) {
             m = Neg(a)  n = Neg(b)  y = LessOrEqual(m, n) }""",
        "GreaterOrEqual",
    ),
    "neg-neg": ("(float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Relu(b) }", "Relu"),
}
MANUAL_RULES = {
    rule["id"]: text
    for text in blocks("docs/reference/rules.md")
    for rule in yaml.safe_load(text)["rules"]
}


@pytest.mark.parametrize("rule", MANUAL_RULES)
def test_the_manuals_rules_do_what_they_say(work, rule):
    model, ops = MANUAL_CASES[rule]
    result = work.apply(MANUAL_RULES[rule], model, "--fidelity", "lossy")
    assert (result.fired, result.ops) == ([rule], ops.split())
    result.assert_valid()
    if not any(node.domain for node in result.model.graph.node):
        result.assert_same_outputs(tolerance=1e-5)


def test_the_sample_audit_is_real(work):
    model = parse(
        "(float[2] x, float[2] w) => (float[2] y) { [neg] n = Neg(w)  [add] y = Add(x, n) }"
    )
    rules = work.write("mine.yaml", MANUAL_RULES["add-neg"])
    audit = work.rewrite(model, "--target", "none", "--rules", rules).audit
    audit = json.loads(re.sub("[0-9a-f]{64}", "...", json.dumps(audit))) | {"regraft": "..."}
    assert audit == json.loads(blocks("docs/reference/audit.md", "json")[0])
    command, _, answer = blocks("docs/reference/audit.md", "console")[0].partition("\n")
    assert work.run(*shlex.split(command.removeprefix("$ regraft"))).stdout == answer


def test_the_table_of_builtins_is_the_programs(work):
    builtins = json.loads(work.run("list", "builtins", "--json").stdout)
    shown = section("docs/reference/rules.md", "Built-ins")
    table = re.findall(r"^\| `(.*?)` \| (.*) \|$", shown, re.M)
    assert table == [(each["signature"], each["why"]) for each in builtins]
    printed = work.run("list", "builtins").stdout.splitlines()
    assert [tuple(re.split(r"  +", line)) for line in printed] == table


def follow(work, monkeypatch, page):
    """Saves files and runs commands in order. A `text` block is from the command before it."""
    (work.folder / "examples").symlink_to(ROOT / "examples")
    step = r"^```(\w+)\n(.*?)^```$|^    regraft ([^\n]*)|^    export ([^\n]*)"
    steps = re.findall(step, read(f"docs/guide/{page}.md").replace("\\\n", ""), re.M | re.S)
    runs = []
    for language, text, command, export in steps:
        if language == "yaml":
            work.write(text.split()[1], text)
        elif export:
            monkeypatch.setenv(*export.replace("$PWD", str(work.folder)).split("="))
        elif command:
            runs.append(work.run(*shlex.split(command)))
        elif language == "text":
            for excerpt in text.split("...\n"):
                assert " ".join(excerpt.split()) in " ".join(runs[-1].stdout.split())
    return runs


@pytest.mark.parametrize(
    ("page", "exit_codes"),
    [
        ("tutorial", [0, 0, 0, 1, 0, 0, 0]),
        ("shipping-a-target", [1, 0, 0, 0, 0, 0]),
        ("adapting", [1, 0, 1, 0, 0, 1]),
        ("migrating", [0, 0]),
        ("your-own-ops", [0, 0, 0, 0]),
    ],
)
def test_a_guide_goes_as_it_says(work, monkeypatch, page, exit_codes):
    assert [run.returncode for run in follow(work, monkeypatch, page)] == exit_codes


@pytest.mark.parametrize("page", ["recipes", "pre-and-post-processing"])
def test_the_recipes_go_as_they_say(work, monkeypatch, page):
    runs = follow(work, monkeypatch, page)
    assert {(run.returncode, run.stderr) for run in runs} == {(0, "")}


def test_the_calibration_table_is_applied_where_it_has_a_range(work):
    page = "docs/guide/quantized-models.md"
    model = """(float[3,2] x) => (float[3,2] y) <float[2,2] w = {0.1, 0.7, -0.3, 0.2}> {
        a = MatMul(x, w)  hidden = Relu(a)  other = MatMul(hidden, w)  y = MatMul(other, w) }"""
    table = work.write("ranges.json", blocks(page, "json")[0])
    result = work.apply(blocks(page)[0], model, "--set", f"ranges={table}", "--fidelity", "lossy")
    assert result.counts == {"MatMul": 3, "Relu": 1, "QuantizeLinear": 2, "DequantizeLinear": 4}
    result.assert_faithful(feeds={"x": [[-1.5, 2], [0.3, 1], [2.25, -1]]}, tolerance=0.02)


def test_the_examples_of_weights_pass(work):
    run = work.run("test", ROOT / "examples/weights.yaml")
    assert (run.returncode, run.stderr) == (0, ""), run.stdout


def test_the_sample_check_is_real(work):
    (work.folder / "examples").symlink_to(ROOT / "examples")
    command, _, answer = blocks("docs/reference/supports.md", "console")[0].partition("\n")
    assert work.run(*shlex.split(command.removeprefix("$ regraft"))).stdout == answer


@NEEDS_PACKAGE
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_of_a_page_runs(work, page):
    (work.folder / "examples").symlink_to(ROOT / "examples")
    script = "\n".join(blocks(page, "python"))
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=work.folder, check=True)


def test_the_cpp_of_the_manual_is_from_the_example_project():
    sources = read("examples/cpp/rewrite.cc") + read("examples/cpp/extend.cc")
    assert [block in sources for block in blocks("docs/reference/cpp.md", "cpp")] == [True] * 3


def test_the_flags_for_newcomers_are_ours(work):
    rows = re.findall(r"^\|.*\|(.*)\|$", section("docs/guide/migrating.md", "Flags"), re.M)
    shown = set(re.findall(r"--\w[\w-]+", " ".join(rows)))
    assert len(shown) > 10
    assert shown <= set(re.findall(r"--[\w-]+", work.run("rewrite", "--help").stdout))
    for switch in re.findall(r"`(--(?:en|dis)able (?!ID)[^`]*)`", " ".join(rows)):
        run = work.run("list", "rules", *shlex.split(switch))
        assert (run.returncode, run.stderr) == (0, "")


@each_page
def test_the_sources_that_a_page_names_exist(page):
    paths = re.findall(r"`(\w+/[\w/]+\.(?:cc|h|py|cmake))`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] in ([], ["tools/make_large.py"])


def test_the_catalogue_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "tools/catalogue.py"], text=True)
    assert made == read("docs/reference/catalogue.md"), (
        "run the command at the top of tools/catalogue.py"
    )


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\([^)]*\)", "]", prose(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
