"""Rule and target files as people save them: the same result, or a message with the cause."""

import json
import os
import re
import subprocess

import pytest

MODEL = "(float[2] x) => (float[2] y) { a = Neg(x)  y = Abs(a) }"
RULES = """\
# Größe
rules:
  - id: scale
    why: “Négation” is a product.
    match: Neg(x)
    opset: ">=13"
    where:
      - x.name != "é"
    rewrite: |
      x * -1.5
"""
TARGET = "target: mine\nstages:\n  - name: only\n    rules: [my.yaml]\n"


def rewrite(work, contents, name="my.yaml", flags=("--target", "none", "--rules"), **options):
    (work.folder / name).parent.mkdir(exist_ok=True)
    (work.folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return work.run("rewrite", work.save(MODEL), "-o", "out.onnx", *flags, name, **options)


def assert_as_clean(work, run):
    assert (run.returncode, run.stderr) == (0, "")
    found = (work.folder / "out.onnx").read_bytes()
    assert rewrite(work, RULES, "clean.yaml").returncode == 0
    assert found == (work.folder / "out.onnx").read_bytes()
    assert b"Mul" in found


def crlf(text):
    return text.replace("\n", "\r\n")


SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": crlf,
    "UTF-16": lambda text: crlf(text).encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 with no BOM": lambda text: text.encode("utf-16-le"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "document markers": lambda text: f"%YAML 1.2\n---\n{text}...\n---\n",
    "no last line break": str.rstrip,
    "tabs after keys": lambda text: text.replace(": ", ":\t"),
}


@pytest.mark.parametrize("way", SAVINGS)
def test_a_file_means_the_same_however_it_is_saved(work, way):
    assert_as_clean(work, rewrite(work, SAVINGS[way](RULES)))
    assert_as_clean(work, rewrite(work, SAVINGS[way](TARGET), "target.yaml", ["--target"]))


@pytest.mark.parametrize("way", SAVINGS)
def test_a_quote_that_is_never_closed_does_not_swallow_a_guard(work, way):
    text = 'rules:\n- id: a\n  match: Neg(x)\n  rewrite: x\n  why: "Open\n  where: x.rank == 7\n'
    run = rewrite(work, SAVINGS[way](text))
    assert run.returncode == 2 and "a quote is still open" in run.stderr


def test_a_mistake_in_utf16_has_its_line(work):
    run = rewrite(work, crlf(RULES.replace("Neg(x)", "Ngg(x)")).encode("utf-16"))
    assert re.fullmatch(r"my\.yaml:5:12: error: .*'Neg'\?\n", run.stderr)


def test_text_that_is_not_utf8_still_gives_json(work):
    (work.folder / "my.yaml").write_bytes(RULES.encode("cp1252"))
    run = work.run("list", "rules", "--target", "none", "--rules", "my.yaml", "--json")
    assert "is a product" in str(json.loads(run.stdout))


def test_paths_may_have_spaces_accents_and_brackets(work):
    assert_as_clean(work, rewrite(work, RULES, "mes règles [1]/é 1.yml"))
    for reference in "é 1.yml", "'*.yml'", ".":
        target = TARGET.replace("my.yaml", reference)
        assert_as_clean(work, rewrite(work, target, "mes règles [1]/ma cible.yml", ["--target"]))


def test_a_folder_has_its_files_whatever_the_case_of_their_endings(work):
    work.write("folder/MY.YAML", RULES)
    assert work.rewrite(MODEL, "--target", "none", "--rules", "folder").fired == ["scale"]


def test_the_locale_is_not_read(work):
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", work.folder / "de_DE"]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("the sources of locales are not installed")
    german = {**os.environ, "LOCPATH": str(work.folder), "LC_ALL": "de_DE"}
    assert_as_clean(work, rewrite(work, RULES, env=german))


def test_anchors_and_merge_keys_are_written_out(work):
    text = """
        rules:
          - &base
            id: never
            match: Neg(x)
            where: &unnamed x.name != "é"
            rewrite: x
            enabled: false
          - {<<: *base, id: scale, where: [*unnamed], rewrite: x * -1.5, enabled: yes}
    """
    assert_as_clean(work, rewrite(work, text))


@pytest.mark.parametrize("name", ["y", "no", "1e3", "1.10", "0x1F", "on"])
def test_a_name_is_never_a_truth_or_a_number(work, name):
    work.write("my.yaml", RULES.replace("scale", name))
    target = work.write("target.yaml", TARGET.replace("mine", name).replace("only", name))
    audit = work.rewrite(MODEL, "--target", target).audit
    assert [audit["target"], *map(audit["firings"][0].get, ["rule", "stage"])] == [name] * 3


def test_a_value_may_be_called_y_or_no(work):
    keys = "let: {no: 1}, where: no > 0, shared: [y], rewrite: Abs(n)"
    rule = f"{{id: a, match: y = Neg(n); Abs(y), {keys}}}"
    assert work.apply(f"rules: [{rule}]", MODEL).ops == ["Abs"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\n    ", "\n\t", "never tabs"),
        ('">=13"', "“>=13”", "straight quotes"),
        ('"é"', "“é”", "straight quotes"),
        ("Neg(x)", "\u2018Neg(x)\u2019", "straight quotes"),
        ("scale", "“scale”", "straight quotes"),
        ("\n  ", "\n\xa0 ", "no-break space"),
        ("match: ", "match:\xa0", "no-break space"),
        ("x * -1.5", "x\xa0* -1.5", "no-break space"),
        ("-1.5", "\u22121.5", "write '-'"),
        ("-1.5", "-1,5", "found ','"),
        ("\n", "\r", "carriage return"),
        ("# Größe", "```yaml", "Markdown"),
        ("# Größe", ",", "nothing can start with this character"),
        ("# Größe", "version: 1\n---", "a second YAML document"),
        ('opset: ">=13"', "shared: y", "expected true or false"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(work, old, new, cause):
    run = rewrite(work, RULES.replace(old, new))
    assert run.returncode == 2
    assert cause in run.stderr.splitlines()[0]
