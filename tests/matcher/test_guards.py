"""What guards can prove, disprove and not know."""

import json
import re

import pytest
from harness import ROOT, parse

GRAPH = """(float[2,3] x, float[N,M,4] s, float[N,1,?] t, float[?] q, float[1] d) => (float[2] y)
    <float[1] d = {1}, float c = {0.1}, int64[2,2] m = {1,2,3,4}, int64[1] zero = {0}> {
    u = com.acme.Opaque(x)
    dims = Shape(x)
    y = com.acme.Probe(x, s, t, q, d, c, m, zero, u, dims) }"""
MATCH = "com.acme.Probe(x, s, t, q, d, c, m, zero, u, dims, absent?)"
LET = {"N": "s.shape[0]", "M": "s.shape[1]", "unknown": "u.rank == 2", "twice": "N * 2"}
UNKNOWN = None


@pytest.fixture
def verdict(work):
    """One rule has the guard, and one its negation. If neither fires, it is unknown."""

    def run(guard):
        common = {"match": MATCH, "let": LET, "rewrite": "com.acme.Done()"}
        rules = [
            {"id": "holds", "where": guard, **common},
            {"id": "fails", "where": f"not ({guard})", **common},
        ]
        fired = work.apply(json.dumps({"rules": rules}), parse(GRAPH, imports={"com.acme": 1}))
        return {(): UNKNOWN, ("holds",): True, ("fails",): False}[tuple(fired.fired)]

    return run


LOGIC = {
    "unknown": UNKNOWN,
    "not unknown": UNKNOWN,
    "unknown or not unknown": UNKNOWN,
    "unknown and true": UNKNOWN,
    "unknown and false": False,
    "false and unknown": False,
    "unknown or true": True,
    "true or unknown": True,
    "false or unknown": UNKNOWN,
    "unknown == unknown": UNKNOWN,
    "true if unknown else false": UNKNOWN,
    "unknown if false else true": True,
    "1 in [u.rank, 1]": True,
    "1 not in [u.rank, 2]": UNKNOWN,
    "[u.rank, 1] == [2, 2]": False,
    "3 < 2 < u.rank": False,
    "len([i for i in [1, 2] if unknown]) == 0": UNKNOWN,
    "u.rank is none": UNKNOWN,
}

VALUES = {
    'x.dtype == float32 and x.rank == 2 and x.shape == [2, 3] and x.name == "x"': True,
    "x.dtype in [float16, int64]": False,
    "u.dtype != float32": UNKNOWN,
    "u.shape != []": UNKNOWN,
    "x.shape[2] != 7": UNKNOWN,
    "x.value != 0": UNKNOWN,
    "d.value == [1]": UNKNOWN,
    "c.value == 0.1 and c.rank == 0 and c.shape == []": True,
    "c.value > 0.1": False,
    "m.value == [[1, 2], [3, 4]] and m.value[1][0] == 3": True,
    "zero.value != 0": UNKNOWN,
    "zero.value": UNKNOWN,
    "dims.value == [2, 3]": True,
    "absent is none and x is not none": True,
    "absent.rank != 1": UNKNOWN,
    "x == x and x != s": True,
}

DIMENSIONS = {
    "N == t.shape[0]": UNKNOWN,
    "N == M": UNKNOWN,
    "N != 1": UNKNOWN,
    "N >= 0": True,
    "N > 0": UNKNOWN,
    "N == -1": False,
    "N + 1 > N": True,
    "N * M == M * N": True,
    "twice == N + N": True,
    "twice > N": UNKNOWN,
    "twice // 2 == N and twice % 2 == 0": True,
    "N // 2 * 2 == N": UNKNOWN,
    "N // N == 1": UNKNOWN,
    "N - M <= N": True,
    "N - M >= 0": UNKNOWN,
    "N * 0.5 == 0": UNKNOWN,
    "t.shape[2] == q.shape[0]": UNKNOWN,
    "q.shape == q.shape": True,
    "s.shape == t.shape": UNKNOWN,
    "s.shape == x.shape": False,
    "0 in s.shape": UNKNOWN,
}

OPERATORS = {
    "1 + 2 * 3 - 4 - 1 == 2 and (1 + 2) * 3 == 9": True,
    "-2 ** 2 == -4 and 2 ** 3 ** 2 == 512 and 2 ** -1 == 0.5": True,
    "7 / 2 == 3.5 and 7 // 2 == 3 and 7.5 // 2 == 3": True,
    "-7 // 2 == -4 and -7 % 2 == 1 and 7 % -2 == -1 and 7 // -2 == -4": True,
    "1 // 0 == 0": UNKNOWN,
    "1 / 0 > 0": UNKNOWN,
    "9223372036854775807 + 1 < 0": UNKNOWN,
    "9007199254740993 == 9007199254740992.0": False,
    "-9223372036854775807 - 1 < 0": True,
    "1 < 2 <= 2 != 3 >= 3 > 0": True,
    "not 1 == 2 and (true or false and false)": True,
    "(1 if false else 2 if true else 3) == 2": True,
    "(absent or 5) == 5": True,
    "[1] + [2] * 2 + 2 * [3] == [1, 2, 2, 3, 3] and [1] * -1 == []": True,
    "[0, *x.shape][-1] == 3": True,
    "range(5)[1:-1] == [1, 2, 3] and range(5)[::-2] == [4, 2, 0]": True,
    "range(3)[-9:9] == [0, 1, 2] and range(3)[2:1] == []": True,
    """"a" + 'b' == "ab" and "b" in "abc" """: True,
    "[i * i for i in range(5) if i % 2 == 0] == [0, 4, 16]": True,
    "[j for row in m.value for j in row] == [1, 2, 3, 4]": True,
    "[i * j for i, j in m.value] == [2, 12]": True,
    "[x for x in x.shape] == x.shape": True,
    "[twice for N in [1]] == [N * 2]": True,
}

BUILTINS = {
    "abs(-2) == 2 and abs(-0.5) == 0.5 and abs(3) == 3": True,
    "abs(N - M) == N - M": UNKNOWN,
    "all([]) and all(i > 1 for i in x.shape)": True,
    "all([unknown, false])": False,
    "all([unknown, true])": UNKNOWN,
    "all(m.value)": UNKNOWN,
    "any([])": False,
    "any([unknown, true])": True,
    "any(i == 1 for i in u.shape)": UNKNOWN,
    "broadcast(x, [5, 1, 1], c, absent) == [5, 2, 3]": True,
    "broadcast(s, [N, 1, 1]) == s.shape": True,
    "broadcast([N], [M]) == [N]": UNKNOWN,
    "broadcast([N], [3]) == [N]": UNKNOWN,
    "broadcast([2], [3]) == [2] or broadcast([2], [3]) == [3]": UNKNOWN,
    "broadcast(x, u) == x.shape": UNKNOWN,
    "chain_inputs(dims) == [x]": True,
    "chain_inputs(x) == []": UNKNOWN,
    "cumsum([1, 2, N]) == [1, 3, N + 3] and cumsum([]) == []": True,
    "const(c, m, absent) and const([c, m])": True,
    "const(c, x)": False,
    "const(d)": False,
    "elements(m) == [1, 2, 3, 4] and elements(c) == [0.1]": True,
    "elements(x) == []": UNKNOWN,
    "enumerate(x.shape) == [[0, 2], [1, 3]]": True,
    "index([5, 6, 6], 6) == 1": True,
    "index([5], 6) < 0": UNKNOWN,
    "index(s.shape, 4) == 2": UNKNOWN,
    "is_float(x.dtype) and is_float(bfloat16) and is_float(float8e5m2)": True,
    "is_float(int32) or is_float(string)": False,
    "is_integer(m.dtype) and is_integer(uint4) and not is_integer(bool)": True,
    "is_integer(u.dtype)": UNKNOWN,
    "len(s.shape) == 3 and len([]) == 0": True,
    "lossless(float16, float32) and lossless(uint8, int16)": True,
    "lossless(int32, float32) or lossless(int8, uint64)": False,
    r'matches("a.1", "a\.\d+")': True,
    'matches("abc", "b")': False,
    "max(x.shape) == 3 and max(1, 2.5, 2) == 2.5 and max(N, N + 1) == N + 1": True,
    "max(s.shape) >= 4": True,
    "max(s.shape) == 4": UNKNOWN,
    "max([]) == 0": UNKNOWN,
    "min(x.shape) == 2 and min(3, -1) == -1": True,
    "min(u.rank, 1) == 1": UNKNOWN,
    "prod(s.shape) == 4 * N * M and prod([]) == 1": True,
    "provable(unknown) or provable(false)": False,
    "provable(N == N)": True,
    "range(2) == [0, 1] and range(1, 3) == [1, 2] and range(3, 0, -2) == [3, 1]": True,
    "range(N) == []": UNKNOWN,
    "range(0, 3, 0) == []": UNKNOWN,
    "from_inputs(s.shape, N * M + 1, 3)": True,
    "from_inputs(u.shape)": False,
    "from_shapes(s.shape, 3) and not from_shapes(u.shape)": True,
    "opset_requested()": False,
    "reshape_target(s, [N, M, 2, 2]) == [0, 0, 2, 2]": True,
    "reshape_target(s, [M, N, 4]) == none": True,
    "is_input(x) and not is_input(m) and not is_output(x)": True,
    "is_thresholded(absent) or is_sensitive(absent)": False,
    "is_trained(x) or is_trained(m) or is_trained(absent)": False,
    "largest_magnitude(tensor([0, -3, 0.5], float16)) == 3": True,
    "largest_magnitude(absent) == 0": True,
    "smallest_magnitude(tensor([0, -3, -0.5], float64)) == 0.5": True,
    "smallest_magnitude(tensor(0, float32)) == inf": True,
    "largest_magnitude(x) >= 0": UNKNOWN,
    "made_by(x) == none": True,
    'split("a,,b", ",") == ["a", "", "b"] and split("ab", "") == ["a", "b"]': True,
    "use_count(x) == 3 and use_count(s) == 1 and use_count(absent) == 0": True,
    "reversed(s.shape) == [4, M, N]": True,
    "sorted([3, -1, 2.5]) == [-1, 2.5, 3]": True,
    "sorted([N, 1]) == [1, N]": UNKNOWN,
    "static(x.shape, s.shape[2])": True,
    "static(s.shape) or static(u.shape) or static(q.shape)": False,
    "supported(x, c, absent) and not supported([x, u])": True,
    "sum(x.shape) == 5 and sum([]) == 0 and sum([N, N]) == twice": True,
    "tensor([[1, 2], [3, 4]], int64) == m and tensor(1, float16).dtype == float16": True,
    "tensor(300, uint8).value == 44": UNKNOWN,
    "zip(x.shape, [5, 6]) == [[2, 5], [3, 6]]": True,
    "len(zip(x.shape, [5])) == 1": UNKNOWN,
}


@pytest.mark.parametrize(("guard", "expected"), LOGIC.items())
def test_logic_has_three_values(verdict, guard, expected):
    assert verdict(guard) is expected


@pytest.mark.parametrize(("guard", "expected"), VALUES.items())
def test_a_value_tells_what_is_known_of_it(verdict, guard, expected):
    assert verdict(guard) is expected


@pytest.mark.parametrize(("guard", "expected"), DIMENSIONS.items())
def test_a_claim_on_symbols_must_hold_for_every_size(verdict, guard, expected):
    assert verdict(guard) is expected


@pytest.mark.parametrize(("guard", "expected"), OPERATORS.items())
def test_operators_read_as_in_python(verdict, guard, expected):
    assert verdict(guard) is expected


@pytest.mark.parametrize(("guard", "expected"), BUILTINS.items())
def test_a_builtin_does_what_its_table_says(verdict, guard, expected):
    assert verdict(guard) is expected


def test_every_builtin_has_a_case():
    source = (ROOT / "matcher/builtins/builtins.cc").read_text(encoding="utf-8")
    assert set(re.findall(r'\{"(\w+)\(', source)) == set(re.findall(r"(\w+)\(", str(BUILTINS)))


@pytest.mark.parametrize(
    ("where", "fires"),
    [
        (["x.rank == 1", "x.shape[0] == 2"], True),
        (["x.rank == 1", "x.shape[0] == 3"], False),
        ("x.rank == 2\nx.shape[0] == 2", False),
        ("(x.rank == 2 or\n x.shape[0] == 2)  # one line", True),
    ],
)
def test_each_line_of_where_must_hold(work, where, fires):
    rule = {"id": "r", "match": "Neg(x)", "where": where, "rewrite": "x * -1"}
    result = work.apply(json.dumps({"rules": [rule]}), "(float[2] x) => (float[2] y) {y = Neg(x)}")
    assert result.ops == ["Mul" if fires else "Neg"]


def test_guards_and_rewrite_share_what_let_names(work):
    rules = """
        rules:
          - id: flatten
            match: Flatten(x, axis=a)
            let:
              width: prod(x.shape[a:])
              target: [-1, width]
            where: width > 0
            rewrite: Reshape(x, shape=target)
    """
    result = work.apply(rules, "(float[N,3,4] x) => (float[N,12] y) { y = Flatten(x) }")
    assert result.constant(result.node("Reshape").input[1]).tolist() == [-1, 12]
    result.assert_faithful()


def test_a_guard_sees_the_facts_of_an_earlier_rewrite(work):
    rules = """
        rules:
          - {id: reveal, match: com.acme.Copy(x), rewrite: x}
          - {id: matrix, match: Neg(x), where: x.rank == 2, rewrite: x * -1}
    """
    graph = "(float[2,3] x) => (float[2,3] y) { p = com.acme.Copy(x)  q = Abs(p)  y = Neg(q) }"
    assert work.apply(rules, parse(graph, imports={"com.acme": 1})).ops == ["Abs", "Mul"]


def test_a_guard_that_would_take_too_long_ends_with_an_error(work):
    guard = "all(i + j + k >= 0 for i in range(999) for j in range(999) for k in range(9) if j < 0)"
    rule = {"id": "r", "match": "Neg(x)", "where": guard, "rewrite": "x * -1"}
    rules = work.write("rules.yaml", json.dumps({"rules": [rule]}))
    model = work.save("(float[2] x) => (float[2] y) { y = Neg(x) }")
    run = work.run("rewrite", model, "-o", "out.onnx", "--target", "none", "--rules", rules)
    assert run.returncode == 2
    assert "steps" in run.stderr


@pytest.mark.parametrize(("name", "expected"), [("c", True), ("d", False), ("x", False)])
def test_an_initializer_is_a_constant_in_a_test_too(verdict, name, expected):
    assert verdict(f"{name} is Constant(value=_)") is expected
