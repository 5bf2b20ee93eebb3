"""Mistakes in a rule file are reported when it loads, each at its place."""

import re
import textwrap

import pytest

MODEL = "(float[2] x) => (float[2] y) { y = Abs(x) }"
MARK = "§"  # Stands in a test's text before each place where an error is due.
DIAGNOSTIC = re.compile(r"my\.yaml:(\d+):(\d+): error: (.*)\n *\1 \| (.*)\n *\| ( *)\^~*\n")


def load(work, text):
    (work.folder / "my.yaml").write_bytes(text.encode())
    arguments = "-o", "out.onnx", "--target", "none", "--rules", "my.yaml"
    return work.run("rewrite", work.save(MODEL), *arguments)


def assert_reports(work, marked, *advice):
    """One error at each mark and no other, with the line itself, a caret and that advice."""
    run = load(work, marked.replace(MARK, ""))
    assert (run.returncode, run.stdout) == (2, "")
    assert not (work.folder / "out.onnx").exists()
    places = [
        (number, len(line[:at].replace(MARK, "")) + 1, line.replace(MARK, ""))
        for number, line in enumerate(marked.lstrip("\ufeff").splitlines(), 1)
        for at, character in enumerate(line)
        if character == MARK
    ]
    found = DIAGNOSTIC.findall(run.stderr)
    assert [(int(n), int(c), line) for n, c, _, line, _ in found] == places, run.stderr
    assert run.stderr.count("error:") == len(places), run.stderr
    for (_, column, message, _, indent), wanted in zip(found, advice, strict=True):
        assert wanted in message
        assert len(indent) == int(column) - 1


def rule_with(lines):
    """A good rule, in which `lines` are added or take the place of those with the same keys."""
    keys = {"id": "r", "match": "Neg(x)", "rewrite": "x * -1"}
    kept = [f"{k}: {v}" for k, v in keys.items() if not re.search(f"(?m)^{k}:", lines)]
    return "rules:\n  - " + "\n    ".join(kept + lines.splitlines()) + "\n"


IN_PATTERNS = {
    "match: Transpose(Neg(x), §prem=p)": "did you mean 'perm'?",
    "match: §Tranpose(x)": "did you mean 'Transpose'?",
    "match: §relu(x)": "did you mean 'Relu'?",
    "match: §FusedWhatever(x)": "com.example.FusedWhatever",
    "match: §Add(x)": "Add(A, B)",
    "match: §Relu(x, z)": "wrong number of inputs",
    "match: a, b = §Relu(x); Add(a, b)": "at most 1 output",
    "match: Softmax(x, axis=1, §axis=2)": "twice",
    'match: Softmax(x, axis=§"last")': "expected a number",
    "match: Softmax(x, axis=§x)": "elsewhere in the pattern",
    "match: Reshape(x, shape=§Shape(z))": "by position",
    "match: Relu(§x // z)": "computes nothing",
    "match: Reshape(x, shape=§-[1])": "computes nothing",
    "match: Mul(x, §const(z))": "under 'where'",
    "match: §x": "must describe a node",
    "match: §Cast?(x, to=_)": "must always be a node",
    "match: a = §Relu(z); Neg(x)": "cannot be reached",
    "match: a = Relu(x); §a = Neg(a)": "already in use",
    "match: Neg(§users(x, Abs(x)))": "a line of its own",
    "match: Add(x §z)": "expected ',' or ')'",
    "match: Neg(§x": "the line ends",
}

IN_GUARDS = {
    "where: §z.rank == 1": "'z' is not bound",
    "where: x.§rnak == 1": "did you mean 'rank'?",
    "where: x.dtype == §flaot16": "did you mean 'float16'?",
    "where: §lossles(x.dtype, int8)": "did you mean 'lossless'?",
    "where: §lossless(x.dtype)": "lossless(from, to)",
    "where: lossless(§x, int8)": "did you mean 'x.dtype'?",
    "where: §x == 1": "did you mean 'x.value'?",
    "where: §x.shape == 2": "cannot compare",
    "where: §x.shape > 2": "expected a number",
    "where: §x.rank": "true or false",
    "where: §Relu(x) == x": "only a rewrite",
    "where: §x = 1": "'=='",
    "where: x.rank §= 1": "'=='",
    "where: x.rank > 1 §&& x.rank < 4": "write 'and'",
    'where: matches(x.name, §"(")': "regular expression",
    "where: x is §x": "'=='",
    "where: x.rank is §2": "'=='",
    "where: x is §Rleu(_)": "did you mean 'Relu'?",
    "where: x is Abs(z) and §z.rank == 1": "'z' is not bound",
    "let: {§x: 1}": "already bound",
    "let:\n  a, b: §x.rank": "expected a list",
    "let:\n  a, §a: x.shape": "already bound",
    "let:\n  a, *b, §*c: x.shape": "only one name",
    "where: x.node.§nam == 1": "a node has no 'nam'; did you mean 'name'?",
    "where: x.node.metadata[§x] == 1": "did you mean 'x.name'?",
    "where: §fold(x) == x": "only a rewrite can fold",
}

IN_REWRITES = {
    "rewrite: Abs(§z)": "'z' is not bound",
    "rewrite: Abs(§_)": "'_' binds nothing",
    "rewrite: §Cast(x)": "needs 'to'",
    "rewrite: §x.dtype": "expected a tensor",
    "rewrite: §keep(x * 2)": "one call of an op",
    "rewrite: Abs(§x.node)": "this is a node",
    "rewrite: §x = Abs(x)": "cannot be defined again",
    "rewrite: Add(x, §x?)": "pattern only",
    "match: y = Neg(x)\nrewrite: z = §Abs(x)": "must define the root",
    'rewrite: "§*ys = Abs(x); ys[0]"': "how many outputs",
    "match: Sum(*xs)\nrewrite: Max(§xs)": "did you mean '*xs'?",
}

IN_ENVELOPES = {
    "§wehre: x.rank == 1": "did you mean 'where'?",
    "why: a\n§why: b": "twice",
    "id: §my rule": "letters, digits",
    "fidelity: §exakt": "did you mean 'exact'?",
    "tolerance: §0.1": "'fidelity: lossy'",
    "fidelity: lossy\ntolerance: §2%": "a number above 0",
    "priority: §high": "whole number",
    "enabled: §maybe": "true or false",
    "opset: §newest": '">=13"',
    "shared: [§x]": "not the result of a line",
    "imports: {com.acme: §0}": "at least 1",
    "examples:\n  - §given: x": "'unchanged: true'",
    "examples:\n  - given: x\n    becomes: §Mull(x, _)": "did you mean 'Mul'?",
}

IN_SCALARS = {
    "rewrite: 'Abs(§z)'": "plain quotes",
    """where: 'x.name == ''a'' and §z.rank == 1'""": "doubled quotes",
    r'where: "x.name == \"z\" and §z.rank == 1"': "escapes",
    'where: x.name == "é→" and §z.rank == 1': "wide characters",
    "where: x.rank == 1 and\n  §z.rank == 1": "plain on two lines",
    "rewrite: |  # z\n  a = Abs(x)  # z\n\n  Add(a, §z)": "block",
    "where: >-\n  x.rank == 1 and\n  §z.rank == 1": "folded",
    "where: [x.rank == 1, §z.rank == 1]": "flow list",
    "where: &zed §z.rank == 1": "anchor",
}

TRAPS = {
    "where: [§lossless(x.dtype, int8)]": "comma",
    "where: §!const(x)": "'not'",
    "where: x.shape[1§: 2] == [1]": "quotes",
    "where:\n  - §x.shape[1: 2] == [1]": "quotes",
    "where: [1] §== x.shape": "quotes",
    "opset: >§=13": "quotes",
    "match: §*ys = Split(x)": "quotes",
    "why: Note§: this is prose": "quotes",
}

IN_FILES = {
    "version: §2\nrules: []\n": "version 1",
    "§rule: []\n": "did you mean 'rules'?",
    "rules:\n  - §id: r\n    match: Neg(x)\n": "needs 'rewrite'",
    "ops:\n  Unary: [Relu, §Ngg]\nrules: []\n": "did you mean 'Neg'?",
    "ops:\n  Flip: {trait: §unery}\nrules: []\n": "did you mean 'unary'?",
    "ops:\n  Flip: {trait: unary, except: §Ngg}\nrules: []\n": "did you mean 'Neg'?",
    "ops:\n  §Relu: [Neg]\nrules: []\n": "is an op",
    "patterns:\n  loop(v): Neg(§loop(v))\nrules: []\n": "uses itself",
    "patterns:\n  one(v, §w): Neg(v)\nrules: []\n": "does not bind",
    "patterns:\n  square(v): Mul(v, v)\n" + rule_with("match: §sqare(x)"): "'square'?",
    "ops:\n  Unary: [Relu]\n" + rule_with("rewrite: §Unary(x)"): "does not use it",
    rule_with("") + "  - {id: §r, match: Abs(x), rewrite: x}\n": "my.yaml:2",
    "functions:\n  f(v): §f(v)\n": "calls itself",
    "functions:\n  f(v): v + §w\n": "'w' is not bound",
    "functions:\n  f(v): §r = v\n": "has no name",
    "functions:\n  f(v): §Neg(v); v\n": "'name = ...'",
    "functions:\n  f(v): v\n" + rule_with("rewrite: §f(x, x)"): "it is f(v)",
    "functions:\n  f(v): §Neg(v)\n" + rule_with("where: f(x) == x"): "only a rewrite",
    "functions:\n  half(v): v / 2\n" + rule_with("rewrite: §hlaf(x)"): "'half'?",
    "use: §builtin:definition.yaml\nrules: []\n": "'builtin:definitions.yaml'?",
    "use: §builtin:common\nrules: []\n": "several files",
    "use: §my.yaml\nrules: []\n": "uses itself",
    "§stages: []\n": "--target",
}


@pytest.mark.parametrize(
    ("lines", "advice"), (IN_PATTERNS | IN_GUARDS | IN_REWRITES | IN_ENVELOPES).items()
)
def test_a_mistake_in_a_rule_is_reported_at_its_place(work, lines, advice):
    assert_reports(work, rule_with(lines), advice)


@pytest.mark.parametrize(("text", "advice"), IN_FILES.items())
def test_a_mistake_in_a_file_is_reported_at_its_place(work, text, advice):
    assert_reports(work, text, advice)


@pytest.mark.parametrize("lines", IN_SCALARS, ids=IN_SCALARS.values())
def test_the_place_is_right_in_every_style_of_scalar(work, lines):
    assert_reports(work, rule_with(lines), "'z' is not bound")


@pytest.mark.parametrize(("lines", "advice"), TRAPS.items())
def test_a_trap_of_yaml_gets_a_hint(work, lines, advice):
    assert_reports(work, rule_with(lines), advice)


def test_a_tab_gets_a_hint(work):
    run = load(work, "rules:\n  - id: r\n\tmatch: Neg(x)\n")
    assert run.returncode == 2
    assert re.search(r"my\.yaml:3:\d+: error: .*never tabs", run.stderr)


def test_a_message_underlines_the_mistake(work):
    assert load(work, rule_with("match: Transpose(Neg(x), prem=p)")).stderr.splitlines()[:3] == [
        "my.yaml:4:30: error: Transpose has no attribute 'prem'; did you mean 'perm'?",
        "    4 |     match: Transpose(Neg(x), prem=p)",
        "      |                              ^~~~",
    ]


MANY = textwrap.dedent("""\
    §verison: 1
    rules:
      - id: first
        match: |
          a = §Rleu(x)
          Transpose(a, §prem=p)
        where:
          - §z.rank == 1
          - x.rank == 1 §1
        rewrite: §Add(x)
      - id: §first
        match: Neg(x)
        rewrite: Abs(§w)
    """)


@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["bare", "BOM"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_all_mistakes_are_reported_at_once(work, start, newline):
    advice = "'version'", "'Relu'", "'perm'", "'z'", "found '1'", "inputs", "first", "'w'"
    assert_reports(work, start + MANY.replace("\n", newline), *advice)


def test_crlf_and_a_bom_give_the_same_model(work):
    text = rule_with("match: Abs(x)\nrewrite: |\n  n = -x  # the other sign\n\n  Max(x,\n    n)")
    models = []
    for variant in text, "\ufeff" + text.replace("\n", "\r\n"):
        assert load(work, variant).returncode == 0
        models.append((work.folder / "out.onnx").read_bytes())
    assert models[0] == models[1]
    assert b"Max" in models[0]


def test_a_disabled_rule_is_checked_too(work):
    assert_reports(work, rule_with("enabled: false\nrewrite: §z"), "'z' is not bound")


@pytest.mark.parametrize(
    ("match", "advice"), [("Mul(x, 0.1)", "did you mean '~0.1'?"), ("Cast(x)", "add to=_ or **_")]
)
def test_a_pattern_that_can_hardly_match_gets_a_warning(work, match, advice):
    run = load(work, rule_with(f"match: {match}"))
    assert run.returncode == 0
    assert re.search(r"my\.yaml:4:\d+: warning: .*" + re.escape(advice), run.stderr)


IN_TABLES_AND_LOOPS = {
    "for: [{Op: Neg}, {Op: §Negg}]\nmatch: $Op(x)": "did you mean 'Neg'?",
    "for: [{Op: Neg}, §{Opp: Abs}]\nmatch: $Op(x)": "this row has no 'Op'",
    "for: [{Op: Neg}, {Op: Abs}]\nmatch: $Op(x)\nwhere: §z.rank == 1": "'z'",
    "for: §[]": "from 1 to 1000 rows",
    "where: '§for i in [1]: i'": "only a rewrite or a function",
    "rewrite: |\n  for i in [1]: t = x\n  §t": "'t'",
    "rewrite: |\n  for i in §x.rank: t = x\n  x": "expected a list",
    "rewrite: |\n  for i in [1]:\n  §x": "indented under it",
    "match: y = Neg(x)\nrewrite: |\n  for i in [1]: §y = x\n  y = x": "define it after the loop",
}


@pytest.mark.parametrize("lines", IN_TABLES_AND_LOOPS)
def test_a_mistake_in_a_table_or_a_loop_is_reported_once(work, lines):
    assert_reports(work, rule_with(lines), IN_TABLES_AND_LOOPS[lines])


def test_a_guard_may_name_a_class_whose_only_op_is_a_mistake(work):
    rules = """
        ops: {Wrong: [Nope]}
        rules:
          - {id: r, match: "Neg(x)", where: "x is not Wrong(*_, **_)", rewrite: x}"""
    run = work.run("test", work.write("rules.yaml", rules))
    assert run.returncode == 2 and "unknown op 'Nope'" in run.stderr
