"""--ir-version sets the IR version, unless the model needs a later one."""

import pytest
from harness import parse
from surgery import operate, refusal, stage

SCALE = "(float[2] x) => (float[2] y) <float two = {2}> { y = Mul(x, two) }"


def test_the_version_is_set_and_nothing_else(work):
    result = operate(work, parse(SCALE, opset=13), "--ir-version", "7")
    assert (result.model.ir_version, result.model.graph) == (7, result.original.graph)
    assert "The IR version is now 7, and was 10." in result.stdout
    assert result.stderr == ""
    target = stage(work, "{set-ir-version: {ir_version: 7}}")
    assert operate(work, result.original, target=target).model == result.model


def test_weights_stay_constants_on_either_side_of_version_4(work):
    old = operate(work, parse(SCALE, opset=8), "--ir-version", "3")
    assert [value.name for value in old.model.graph.input] == ["x", "two"]
    old.assert_same_outputs()
    new = operate(work, old.model, "--ir-version", "4")
    assert [value.name for value in new.model.graph.input] == ["x"]


def test_an_opset_that_such_a_runtime_lacks_gets_a_warning(work):
    assert operate(work, SCALE, "--ir-version", "7").stderr.count("add --opset 14") == 1


@pytest.mark.parametrize(
    ("version", "body", "lack"),
    [
        (8, "h = Cast<to=17>(x)  y = Cast<to=1>(h)", "the element type float8e4m3fn, which 'h'"),
        (7, "h = Optional(x)  y = OptionalGetElement(h)", "optional types, which 'h'"),
        (
            9,
            """y = If(c) <
                 then_branch = t () => (float[2] a) { h = Cast<to=22>(x)  a = Cast<to=1>(h) },
                 else_branch = e () => (float[2] b) { b = Neg(x) }>""",
            "the element type int4, which 'h'",
        ),
    ],
)
def test_what_the_version_lacks_is_named(work, version, body, lack):
    model = parse(f"(float[2] x, bool c) => (float[2] y) {{ {body} }}", opset=21)
    assert f"IR version {version} lacks {lack} uses" in refusal(
        work, model, "--ir-version", version
    )


def test_all_that_it_lacks_is_named(work):
    model = parse(
        """(float[2] x = {1, 2}) => (float[2] y) { y = local.f(x) }
        <domain: "local", opset_import: ["" : 18]> f (a) => (b) { b = Neg(a) }""",
        imports={"local": 1},
    )
    error = refusal(work, model, "--ir-version", "3")
    assert "local functions, which function 'local.f'" in error
    assert "defaults of inputs, which 'x'" in error


@pytest.mark.parametrize("version", [2, 99])
def test_an_unknown_version_is_refused(work, version):
    assert "regraft knows 3 to" in refusal(work, SCALE, "--ir-version", version)
