"""`regraft check`, and a target's `supports` in rules and in the summary of `rewrite`."""

import json

import pytest
from harness import parse

RELU = "supports: [{match: Relu(x)}, {match: 'Add(a, b)'}]"
STATIC = "supports: [{match: Relu(x), where: static(x.shape)}]"


def run_check(work, target, model, *flags):
    return work.run("check", work.save(model), "--target", work.write("t.yaml", target), *flags)


def check(work, target, model, *flags):
    run = run_check(work, target, model, "--json", *flags)
    assert run.returncode in (0, 1), run.stderr
    answer = json.loads(run.stdout)
    assert run.returncode == (answer["unsupported"] > 0)
    assert sum(len(cause["nodes"]) for cause in answer["causes"]) == answer["unsupported"]
    return answer


def graph(nodes, outputs="float[2] y"):
    return f"(float[2] x, bool[2] m) => ({outputs}) {{ {nodes} }}"


def forecasts(answer):
    return [(" ".join(each["flags"]), each["unsupported"]) for each in answer["forecasts"]]


def test_a_model_that_runs_whole(work):
    model = graph("c = Constant<value=float {1}>()  a = Relu(x)  y = Add(a, c)")
    run = run_check(work, RELU, model)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.endswith("0 of 2 nodes unsupported; 1 partition.\n")


def test_a_target_must_say_what_it_runs(work):
    run = work.run("check", work.save(graph("y = Relu(x)")))
    assert (run.returncode, run.stdout) == (2, "")
    assert "'default' has no 'supports'" in run.stderr


def test_nodes_are_grouped_by_limit_with_their_real_values(work):
    target = """
        supports:
          - match: Relu(x)
            source: the manual
            where:
              - &rank {limit: x.rank == 4, why: Images only., confirmed: false}
              - x.dtype == float16
          - {match: Tanh(x), source: the manual, where: [*rank]}
    """
    model = """(float[2] a, float[2,2] b, float[1,1,2,2] c)
        => (float[2] p, float[2,2] q, float[1,1,2,2] r) {
        [first] p = Relu(a)  t = Tanh(b)  q = Neg(t)  r = Relu(c) }"""
    rank, lacking, dtype = check(work, target, model)["causes"]
    assert {key: rank[key] for key in ("limit", "place", "why", "source", "confirmed")} == {
        "limit": "x.rank == 4",
        "place": "t.yaml:5",
        "why": "Images only.",
        "source": "the manual",
        "confirmed": False,
    }
    assert [(node["op"], node["name"], node["found"]) for node in rank["nodes"]] == [
        ("Relu", "first", "`x.rank` is 1"),
        ("Tanh", "", "`x.rank` is 2"),
    ]
    assert (lacking["limit"], lacking["nodes"][0]["op"]) == ("", "Neg")
    assert (dtype["confirmed"], dtype["nodes"][0]["found"]) == (True, "`x.dtype` is float32")


@pytest.mark.parametrize(
    ("entries", "limit", "part", "found"),
    [
        ("{match: Softmax(x)}", "Softmax(x)", "", "`axis` is 0"),
        ("{match: 'Softmax(x, **_)', opset: '>=21'}", "opset >= 21", "", "the opset is 18"),
        ("{match: 'Softmax(x, **_)', where: fits(x)}", "fits(x)", "v.rank > 2", "`v.rank` is 2"),
        (
            "{match: Softmax(x)}, {match: 'Softmax(x, axis=a)', where: a == 1}",
            "a == 1",
            "",
            "`a` is 0",
        ),
        (
            "{match: 'Softmax(x, axis=a)', where: 'a == 0; a == 1 or x.rank == 1'}",
            "a == 1 or x.rank == 1",
            "",
            "`a` is 0; `x.rank == 1` is false: `x.rank` is 2",
        ),
        (
            "{for: [{n: 1}], match: 'Softmax(x, **_)', where: [true, x.rank == $n]}",
            "x.rank == 1",
            "",
            "`x.rank` is 2",
        ),
    ],
)
def test_the_cause_is_from_the_nearest_entry(work, entries, limit, part, found):
    target = f"functions: {{fits(v): v.rank < 9 and v.rank > 2}}\nsupports: [{entries}]"
    model = "(float[2,2] x) => (float[2,2] y) { y = Softmax<axis=0>(x) }"
    (cause,) = check(work, target, model)["causes"]
    assert (cause["limit"], cause["part"]) == (limit, part)
    assert found in cause["nodes"][0]["found"]


@pytest.mark.parametrize(
    ("nodes", "partitions"),
    [
        ("y = Neg(x)", 0),
        ("a = Neg(x)  b = Relu(a)  y = Neg(b)", 1),
        ("a = Relu(x)  b = Neg(a)  y = Relu(b)", 2),
        ("a = Relu(x)  b = Neg(x)  y = Add(a, b)", 1),
        ("a = Relu(x)  b = Neg(a)  y = Add(a, b)", 2),
        ("a = Relu(x)  b = Neg(a)  c = Relu(x)  d = Neg(c)  y = Add(b, d)", 2),
        ("a = Relu(x)  b = Neg(a)  c = Relu(b)  d = Neg(c)  y = Add(a, d)", 3),
    ],
)
def test_partitions_are_the_fewest_without_a_cycle(work, nodes, partitions):
    assert check(work, RELU, graph(nodes))["partitions"] == partitions


@pytest.mark.parametrize(
    ("nodes", "outputs", "adapters", "unsupported"),
    [
        ("a = Flatten(x)  b = Relu(a)  y = Squeeze(b)", "float[2] y", "a y", 0),
        ("a = Flatten(x)  b = Squeeze(a)  y = Relu(b)", "float[2] y", "a b", 0),
        ("a = Relu(x)  b = Flatten(a)  y = Squeeze(b)", "float[2] y", "b y", 0),
        ("a = Relu(x)  b = Squeeze(a)  y = Relu(b)", "float[2] y", "", 1),
        ("a = Relu(x)  y = Squeeze(a)  z = Relu(y)", "float[2] y, float[2] z", "", 1),
        ("a = Cast<to=1>(x)  y = Relu(a)", "float[2] y", "", 1),
        ("a = Relu(x)  y = Cast<to=9>(a)", "bool[2] y", "y", 0),
        ("a = Cast<to=1>(m)  y = Relu(a)", "float[2] y", "a", 0),
        ("a = Cast<to=9>(x)  b = Cast<to=1>(a)  y = Relu(b)", "float[2] y", "", 2),
        ("y = Squeeze(x)", "float[2] y", "", 1),
    ],
)
def test_adapters_are_shown_apart(work, nodes, outputs, adapters, unsupported):
    answer = check(work, RELU, graph(nodes, outputs))
    assert [node["output"] for node in answer["adapter_nodes"]] == adapters.split()
    assert (answer["adapters"], answer["unsupported"]) == (len(adapters.split()), unsupported)


@pytest.mark.parametrize(
    ("entry", "inner", "scopes", "partitions"),
    [
        ("{match: 'If(c, **_)'}", "Relu", [], 1),
        ("{match: 'If(c, **_)'}", "Neg", ["main/branch.else_branch"], 3),
        ("{match: Tanh(x)}", "Relu", ["main"], 4),
    ],
)
def test_subgraphs_are_judged(work, entry, inner, scopes, partitions):
    model = f"""(float[2] x, bool c) => (float[2] y) {{
        a = Relu(x)
        [branch] b = If<then_branch = t () => (float[2] p) {{ p = Relu(a) }},
                        else_branch = e () => (float[2] q) {{ q = {inner}(a) }}>(c)
        y = Relu(b) }}"""
    answer = check(work, f"supports: [{{match: Relu(x)}}, {entry}]", model)
    assert [node["scope"] for cause in answer["causes"] for node in cause["nodes"]] == scopes
    assert answer["partitions"] == partitions


def test_other_domains_and_local_functions(work):
    model = parse(
        """(float[2] x) => (float[2] y) {
          a = com.acme.Silu(x)  b = com.acme.Relu(a)  y = local.F(b) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) { q = Neg(p) }""",
        imports={"com.acme": 1, "local": 1},
    )
    answer = check(work, "supports: [{match: Relu(x)}, {match: com.acme.Silu(x)}]", model)
    custom, call = answer["causes"]
    assert (custom["nodes"][0]["op"], call["nodes"][0]["op"]) == ("com.acme.Relu", "local.F")
    assert "--enable inline-functions" in call["advice"]
    named = "supports: [{match: com.acme.Silu(x) | com.acme.Relu(x) | local.F(x)}]"
    assert check(work, named, model)["unsupported"] == 0


@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        ("batch,3", "--dim batch=1"),
        ("batch,seq,seq", "--dim batch=1 --dim seq=64"),
        ("?,3", "--shape x=1,3"),
    ],
)
def test_the_flags_that_pin_the_inputs_are_named_and_work(work, shape, flags):
    model = f"(float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}"
    assert forecasts(check(work, STATIC, model)) == [("", 1), (flags, 0)]
    assert check(work, STATIC, model, *flags.split())["unsupported"] == 0


@pytest.mark.parametrize(
    ("guard", "fidelity", "expected"),
    [
        ("true", "exact", [("", 0)]),
        ("true", "lossy", [("", 1), ("--fidelity lossy", 0)]),
        ("static(x.shape)", "finite", [("", 1), ("--dim n=1 --fidelity finite", 0)]),
        ("false", "lossy", [("", 1)]),
    ],
)
def test_only_flags_that_help_are_named(work, guard, fidelity, expected):
    rule = f"id: r, match: Softplus(x), where: {guard}, rewrite: Relu(x), fidelity: {fidelity}"
    work.write("r.yaml", f"rules: [{{{rule}}}]")
    target = RELU + "\nstages: [{name: s, rules: r.yaml}]"
    model = "(float[n] x) => (float[n] y) { y = Softplus(x) }"
    assert forecasts(check(work, target, model)) == expected


def test_sizes_that_the_model_cannot_have_are_not_suggested(work):
    model = "(float[n] x, float[3] w) => (float y) { a = Relu(x)  y = MatMul(a, w) }"
    answer = check(work, STATIC.replace("[", "[{match: 'MatMul(a, b)'}, "), model)
    assert forecasts(answer) == [("", 1)]
    assert "--dim n=SIZE" in answer["causes"][0]["advice"]


@pytest.mark.parametrize(("guard", "found"), [("p", "`p` is false"), ("n > 1", "`n` is 1")])
def test_a_parameter_that_decides_is_named(work, guard, found):
    target = f"""
        parameters: {{p: {{type: bool, default: false}}, n: {{type: integer, default: 1}}}}
        supports: {{match: Relu(x), where: {guard}}}
    """
    (cause,) = check(work, target, graph("y = Relu(x)"))["causes"]
    assert cause["nodes"][0]["found"] == found
    assert f"--set {guard[0]}=VALUE" in cause["advice"]


def test_a_long_list_is_cut_short_and_names_stay_text(work):
    model = parse(graph("a = Neg(x)  b = Neg(a)  c = Neg(b)  y = Neg(c)"))
    model.graph.node[0].name = "\x1b[2J"
    short, whole = (run_check(work, RELU, model, *flags).stdout for flags in ([], ["--all"]))
    assert "\\x1b[2j" in short.lower()
    assert ("and 1 more" in short, "'y'" in short, "'y'" in whole) == (True, False, True)


def test_entries_are_inherited_by_extends_and_not_by_include(work):
    work.write("base.yaml", "supports: [{match: Neg(x)}]")
    model = graph("a = Neg(x)  y = Relu(a)")
    assert check(work, RELU + "\nextends: base.yaml", model)["unsupported"] == 0
    assert check(work, RELU + "\nstages: [{include: base.yaml}]", model)["unsupported"] == 1


def test_a_lowering_fires_only_where_needed_and_the_summary_counts(work):
    rule = "id: r, match: y = Neg(x), where: not supported(y), rewrite: y = x * -1"
    work.write("r.yaml", f"rules: [{{{rule}}}]")
    target = """
        stages: [{name: s, rules: r.yaml}]
        supports: [{match: Neg(x), where: x.rank == 1}, {match: "Mul(a, b)"}]
    """
    model = """(float[2] x, float[2,2] w) => (float[2,2] y) {
        a = Neg(x)  b = Mul(a, w)  c = Neg(b)  y = Mul(c, c) }"""
    result = work.rewrite(model, "--target", work.write("t.yaml", target), "--json")
    result.assert_faithful()
    assert result.ops == ["Neg", "Mul", "Mul", "Mul"]
    summary = json.loads(result.stdout)
    assert summary["unsupported"] == {"before": 1, "after": 0}
    assert summary["partitions"] == {"before": 2, "after": 1}
    assert "partitions" not in work.rewrite(model).stdout


def test_an_entry_cannot_ask_what_is_supported(work):
    target = "functions: {f(v): supported(v)}\nsupports: [{match: Neg(x), where: f(x)}]"
    run = run_check(work, target, graph("y = Neg(x)"))
    assert run.returncode == 2
    assert "t.yaml:1:19: error: an entry of 'supports'" in run.stderr


def test_a_target_may_count_adapters_as_unsupported(work):
    model = graph("r = Relu(x)  y = Identity(r)")
    answers = [check(work, f"adapters: {flag}\n{RELU}", model) for flag in ("true", "false")]
    assert [(each["adapters"], each["unsupported"]) for each in answers] == [(1, 0), (0, 1)]
