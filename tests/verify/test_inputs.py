"""The inputs that verifying makes up, and those that the user gives."""

import json

import numpy as np
import pytest
from harness import parse
from verifying import RELU, verify


def sizes(found, name):
    words = [word for run in found["runs"] for word in run.split(", ")]
    return {int(word.split("=")[1]) for word in words if word.startswith(f"{name}=")}


def test_an_image_leaves_the_last_feature_map_several_pixels_wide(work):
    text = """(float[1,C,H,W] x) => (float[1,1,?,?] y)
      <float[1,3,1,1] w = {1,2,3}, float[1,1,3,3] k = {1,2,3,4,5,6,7,8,9}> {
      a = Conv<strides=[4,4]>(x, w)  b = MaxPool<kernel_shape=[8,8], strides=[8,8]>(a)
      y = Conv<%s>(b, k) }"""
    plain, dilated = text % "pads=[1,1,1,1]", text % "pads=[2,2,2,2], dilations=[2,2]"
    found = verify(work, plain, plain)
    assert 224 in sizes(found, "H") and sizes(found, "C") == {3}
    assert verify(work, plain, dilated)["verdict"] == "differ"


def test_a_table_of_positions_gives_the_size_of_an_image(work):
    table = ",".join(["1"] * 81)
    text = f"""(float[1,1,H,W] x) => (float[1,?,1] y)
      <float[1,81,1] t = {{{table}}}, int64[3] rows = {{1,-1,1}}> {{
      p = AveragePool<kernel_shape=[5,5], strides=[5,5]>(x)
      r = Reshape(p, rows)  y = Add(r, t) }}"""
    assert "H=45, W=45" in verify(work, text, text)["runs"]


CACHED = """(float[B,%s,2] past, float[B,seq,2] x, int64[B,%s] mask)
  => (float[B,?,2] present, float[B,?] y) <int64[1] two = {2}> {
  present = Concat<axis=1>(past, x)  s = ReduceSum<keepdims=0>(present, two)
  m = Cast<to=1>(mask)  y = Mul(s, m) }"""


@pytest.mark.parametrize("names", [("old", '"old + seq"'), ("old", "all"), ("all", "all")])
def test_a_cache_is_empty_and_not_and_a_mask_spans_it(work, names):
    found = verify(work, CACHED % names, CACHED % names)
    assert found["verdict"] == "agree"
    assert {0, 20} <= sizes(found, names[0]) and 40 in sizes(found, "seq")


def test_axes_that_share_a_name_get_different_sizes(work):
    text = "(float[n] a, float[n] b) => (int64[1] y) { y = Shape(%s) }"
    found = verify(work, text % "a", text % "b")
    assert found["verdict"] == "differ" and "b[0]=" in found["reason"]


@pytest.mark.parametrize("column", [0, -1])
def test_a_mask_has_padding_at_either_end(work, column):
    text = "(int64[B,S] mask) => (int64[B] y) <int64 i = {%d}, int64 one = {1}> { %s }"
    first = text % (column, "y = Gather<axis=1>(mask, i)")
    second = text % (column, "c = Gather<axis=1>(mask, i)  y = Max(c, one)")
    assert verify(work, first, second)["verdict"] == "differ"


@pytest.mark.parametrize(
    ("constants", "first", "second"),
    [
        ("float c = {1234.5}", "g = Greater(x, c)", "g = GreaterOrEqual(x, c)"),
        (
            "float c = {-77}, float h = {4}",
            "a = Div(x, h)  g = Less(a, c)",
            "a = Div(x, h)  g = LessOrEqual(a, c)",
        ),
        ("float c = {200}", "a = Abs(x)  g = Less(a, c)", "g = Equal(x, x)"),
        (
            "float c = {1e-3}, float z = {0}",
            "a = Abs(x)  g = Greater(a, c)",
            "a = Abs(x)  g = Greater(a, z)",
        ),
    ],
)
def test_floats_come_at_several_scales_and_at_constants(work, constants, first, second):
    text = f"(float[4] x) => (bool[4] g) <{constants}> {{ %s }}"
    assert verify(work, text % first, text % first)["verdict"] == "agree"
    assert verify(work, text % first, text % second)["verdict"] == "differ"


def test_a_channel_is_put_at_its_mean(work):
    text = """(float[1,2,2] x) => (float[1,2,2] y)
      <float[2] g = {1,1}, float[2] b = {0,0}, float[2] m = {0.1,255}, float[2] v = {1,0},
       float[2,1] k = {0.999995,316.22775}, float[2,1] c = {-0.0999995,-80638.09}> { %s }"""
    first, second = "y = BatchNormalization(x, g, b, m, v)", "a = Mul(x, k)  y = Add(a, c)"
    assert "the model's constants" in verify(work, text % first, text % second)["reason"]


def test_sizes_come_from_the_numbers_that_sizes_meet(work):
    text = """(float[1,N] x) => (int64[2] y) <int64 w = {%d}> { s = Shape(x)  y = Min(s, w) }"""
    assert "N=1001" in verify(work, text % 1000, text % 2000)["reason"]


BRANCH = """(float[N] x, %s) => (float[N] y) <%s> { %s
  y = If(c) <then_branch = t () => (float[N] a) { a = Sin(x) },
             else_branch = e () => (float[N] b) { b = Neg(x) }> }"""
CONDITIONS = {
    "boolean": ("bool[1] c", "float unused = {0}", ""),
    "two booleans": ("bool p, bool q", "float unused = {0}", "n = Not(q)  c = And(p, n)"),
    "mode": ("int64 rate", "int64 k = {16000}", "c = Equal(rate, k)"),
    "size": ("float unused", "int64 k = {777}", "n = Size(x)  c = Equal(n, k)"),
    "data": ("float unused", "float k = {5000}", "m = ReduceMin<keepdims=0>(x)  c = Greater(m, k)"),
}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("op", ["Sin", "Neg"])
def test_every_branch_is_taken(work, condition, op):
    text = BRANCH % CONDITIONS[condition]
    assert verify(work, text, text.replace(op, "Sigmoid"))["verdict"] == "differ"


def test_a_changed_branch_that_is_never_taken_is_not_verified(work):
    text = BRANCH % ("float u", "float k = {2}", "s = Sin(u)  c = Greater(s, k)")
    assert verify(work, text, text)["verdict"] == "agree"
    found = verify(work, text, text.replace("a = Sin", "a = Cos"))
    assert found["verdict"] == "not verified" and "then_branch" in found["reason"]
    text = text.replace("a = Sin(x)", "a = Mul(x, k)")
    assert verify(work, text, text.replace("{2}", "{3}"))["verdict"] == "not verified"


@pytest.mark.parametrize("op", ["RandomNormalLike", "RandomUniformLike", "Bernoulli"])
def test_random_nodes_get_the_same_noise_and_each_its_own(work, op):
    text = (
        f"(float[N,8] x) => (float[N,8] y) {{ p = Sigmoid(x)  a = {op}(p)  b = %s  y = Sub(a, b) }}"
    )
    assert verify(work, text % f"{op}(p)", text % f"{op}(p)")["verdict"] == "agree"
    assert verify(work, text % f"{op}(p)", text % "Identity(a)")["verdict"] == "differ"


@pytest.mark.parametrize(
    "text",
    [
        "(float[N] x) => (seq(float[N]) y) { a = %s(x)  y = SequenceConstruct(x, a) }",
        "(float[N] x) => (optional(float[N]) y) { a = %s(x)  y = Optional(a) }",
        "(seq(float[N]) s) => (float[?] y) { x = ConcatFromSequence<axis=0>(s)  y = %s(x) }",
        "(optional(float[N]) o) => (float[N] y) { x = OptionalGetElement(o)  y = %s(x) }",
        """(float[N,2] x) => (seq(map(int64, float)) y) {
          a = %s(x)  y = ai.onnx.ml.ZipMap<classlabels_int64s=[4,7]>(a) }""",
        """(map(int64, float) m) => (float[1,4] y) {
          x = ai.onnx.ml.DictVectorizer<int64_vocabulary=[0,1,2,3]>(m)  y = %s(x) }""",
    ],
)
def test_sequences_maps_and_optionals_are_fed_and_compared(work, text):
    first, second = (parse(text % op, imports={"ai.onnx.ml": 3}) for op in ("Tanh", "Neg"))
    assert verify(work, first, first)["verdict"] == "agree"
    assert verify(work, first, second)["verdict"] == "differ"


def test_flags_choose_sizes_and_values(work):
    assert set(verify(work, RELU, RELU, "--dim", "N=7")["runs"]) == {"N=7"}
    assert set(verify(work, RELU, RELU, "--shape", "x=5,3")["runs"]) == {"N=5"}
    np.save(work.folder / "x.npy", np.ones((6, 3), np.float32))
    found = verify(work, RELU, RELU.replace("Relu", "Abs"), "--input", "x=x.npy")
    assert (found["verdict"], found["runs"]) == ("agree", ["N=6"])


@pytest.mark.parametrize("flags", [("--test-dim", "N=7"), ("--test-shape", "x=7,3")])
def test_sizes_for_testing_do_not_pin_the_result(work, flags):
    result = work.rewrite(RELU, "--verify", "--json", *flags)
    result.assert_valid()
    assert set(json.loads(result.stdout)["verification"]["runs"]) == {"N=7"}


def test_samples_come_as_archives_and_folders(work):
    text = "(float[N] a, int64[M] b) => (float[N] y, int64[M] z) { y = %s(a)  z = Neg(b) }"

    def sample(count, value=1):
        return {"a": np.full(count, value, np.float32), "b": np.arange(2)}

    folder = work.folder / "n=3"
    (folder / "3").mkdir(parents=True)
    np.savez(folder / "1.npz", **sample(1))
    np.savez_compressed(folder / "2.npz", **sample(2000))
    for name, array in sample(3).items():
        np.save(folder / "3" / name, array)
    models = text % "Relu", text % "Abs"
    assert verify(work, *models, "--input", "n=3/2.npz")["runs"] == ["N=2000, M=2"]
    found = verify(work, *models, "--input", "n=3")
    assert (found["verdict"], sizes(found, "N")) == ("agree", {1, 2000, 3})
    np.savez(folder / "4.npz", **sample(4, -1))
    assert "N=4" in verify(work, *models, "--input", "n=3")["reason"]


def test_each_array_is_a_sample_for_a_model_with_one_input(work):
    for count in (1, 2):
        np.save(work.folder / f"image{count}.npy", np.ones((count, 3), np.float32))
    assert verify(work, RELU, RELU, "--input", ".")["runs"] == ["N=1", "N=2"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--dim", "M=1"), "no input has a dimension 'M'"),
        (("--shape", "x=2,4"), "does not fit input 'x'"),
        (("--input", "z=double.npy"), "no input 'z'"),
        (("--input", "x=double.npy"), "double.npy: error: it holds float64"),
        (("--input", "x=a.onnx"), "not a .npy file"),
        (("--input", "x=short.npy"), "does not fit its shape"),
        (("--input", "other.npz"), "other.npz: error: the model has no input 'q'"),
        (("--input", "short.npz"), "short.npz: error: it is not a .npz file"),
        (("--input", "empty"), "empty: error: it holds no .npz or .npy file"),
        (("--input", "missing.npz"), "missing.npz: error: cannot open"),
        (("--atol", "-1"), "--atol takes"),
        (("--time-budget", "0"), "time budget cannot be 0"),
    ],
)
def test_bad_flags_are_errors(work, flags, message):
    np.save(work.folder / "double.npy", np.ones((1, 3)))
    np.savez(work.folder / "other.npz", q=np.ones(3))
    (work.folder / "empty").mkdir()
    (work.folder / "short.npy").write_bytes((work.folder / "double.npy").read_bytes()[:-1])
    (work.folder / "short.npz").write_bytes((work.folder / "other.npz").read_bytes()[:-30])
    run = work.run("verify", work.save(RELU, "a.onnx"), "a.onnx", *flags)
    assert run.returncode == 2
    assert message in run.stderr


def test_indices_reach_all_of_an_axis_of_open_size(work):
    text = "(float[N,4] x, int64[E] edge) => (float[E,4] y) { %s  y = Gather(x, i) }"
    assert (
        verify(work, text % "i = Identity(edge)", text % "i = Sub(edge, edge)")["verdict"]
        == "differ"
    )


def test_strings_are_those_that_the_model_knows(work):
    text = """(string[8] s) => (int64[8] y) {
      y = ai.onnx.ml.LabelEncoder<keys_strings=["red", "blue"], values_int64s=[%d, 2]>(s) }"""
    first, second = (parse(text % code, imports={"ai.onnx.ml": 3}) for code in (1, 5))
    assert verify(work, first, second)["verdict"] == "differ"


@pytest.mark.parametrize(("name", "usual"), [("position_ids", "0,1,2"), ("lengths", "3,2,1")])
def test_positions_and_lengths_vary(work, name, usual):
    text = f"(int64[3] {name}) => (int64[3] y) <int64[3] c = {{{usual}}}> {{ y = Identity(%s) }}"
    assert verify(work, text % name, text % "c")["verdict"] == "differ"


def test_a_sample_that_the_original_fails_on_is_named(work):
    text = "(int64[1] i) => (float[1] y) <float[2] t = {1, 2}> { y = Gather(t, i) }"
    for index in (1, 9):
        np.save(work.folder / f"{index}.npy", np.array([index]))
    found = verify(work, text, text, "--input", ".")
    assert found["verdict"] == "not verified" and "9.npy" in found["reason"]


def test_a_sample_may_have_an_input_that_is_made_constant(work):
    np.savez(work.folder / "s.npz", x=np.ones(2, np.float32), k=np.ones(1, np.float32))
    model = "(float[2] x, float[1] k) => (float[2] y) { y = Mul(x, k) }"
    assert (
        "Verified" in work.rewrite(model, "--const", "k=1", "--verify", "--input", "s.npz").stdout
    )
