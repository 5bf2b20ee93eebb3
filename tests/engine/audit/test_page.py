"""The report in a browser.

To renew the manual's picture, run these tests with REGRAFT_SCREENSHOT=docs/reference/report.png.
"""

import os
import time
from collections import Counter
from pathlib import Path

import onnx
import pytest
from browser import PROGRAM, Browser
from harness import ROOT, all_nodes, parse

RULES = """
    rules:
      - {id: neg-neg, why: Two negations cancel., match: Neg(Neg(x)), rewrite: x}
      - {id: add-neg, why: It is a subtraction., match: 'Add(a, Neg(b))', rewrite: 'Sub(a, b)'}
      - {id: bad, why: It is wrong., match: Relu(x), rewrite: Shape(x)}
      - {id: idle, match: Tanh(x), where: x is Abs(_), rewrite: x}
"""
MODEL = """
    (float[2] x, float[2] w) => (float[2] y) {
      [one] p = Neg(x)  [two] q = Neg(p)  [relu] r = Relu(q)
      [neg] n = Neg(w)  [add] s = Add(r, n)  y = Tanh(s)
    }
"""
REPORT = ["--report", "report.html"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not PROGRAM:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not installed: apt-get install chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(work, browser):
    work.apply(RULES, MODEL, *REPORT)
    browser.open(work.folder / "report.html")
    return browser


def listed(page):
    return page.texts("article .rule")


def edges(page, figure):
    """As they are drawn: the labels of the boxes that each edge touches."""
    boxes = page.each(
        f"{figure} g", "[it.lastChild.textContent, it.getBoundingClientRect().toJSON()]"
    )
    ends = page.each(
        f"{figure} path",
        "[0, it.getTotalLength()].map((at) => DOMPoint.fromPoint(it.getPointAtLength(at))"
        ".matrixTransform(it.getScreenCTM()).toJSON())",
    )

    def box_at(point, side):
        (label,) = [
            label
            for label, box in boxes
            if box["left"] <= point["x"] <= box["right"] and abs(box[side] - point["y"]) < 2
        ]
        return label

    return sorted(f"{box_at(start, 'bottom')} {box_at(end, 'top')}" for start, end in ends)


def test_a_real_export_is_charted_and_asks_for_nothing(work, browser):
    source = ROOT / "examples/t5-encoder.onnx"
    assert work.run("rewrite", source, "-o", "out.onnx", *REPORT).returncode == 0
    browser.open(work.folder / "report.html", height=912)
    before, after = (
        Counter(node.op_type for node in all_nodes(onnx.load(path)))
        for path in [source, work.folder / "out.onnx"]
    )
    rows = browser.rows("#ops")
    assert sorted(rows) == sorted(
        [op, "", f"{before[op]}", f"{after[op]}"] for op in before + after
    )
    widths = browser.each(".bar", "it.getBoundingClientRect().width")
    counts = [int(count) for row in rows for count in row[2:]]
    assert widths == pytest.approx([count * widths[0] / counts[0] for count in counts], abs=0.1)
    assert f"{before.total()} → {after.total()} nodes" in browser.texts("#totals")[0]

    browser.enter("#search", "block.0 fuse")
    Path(os.environ.get("REGRAFT_SCREENSHOT", work.folder / "report.png")).write_bytes(
        browser.screenshot()
    )
    browser.enter("#search", "")
    while browser.each("#next", "it.disabled") == [False]:
        browser.click("#next")
    requests = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
    assert (requests, browser.problems()) == ([(work.folder / "report.html").as_uri()], [])


def test_rules_have_their_counts_time_and_reasons(page):
    rows = page.rows("#rules")
    assert all(float(row.pop(3)) >= 0 for row in rows)
    assert rows == [
        ["add-neg", "1", "", "It is a subtraction."],
        ["neg-neg", "1", "", "Two negations cancel."],
        ["bad", "0", "1", "It is wrong."],
    ]
    assert page.rows("#idle")[0][0] == "1 more tried"


def test_a_firing_is_drawn_before_and_after(page):
    page.enter("#rule", "add-neg")
    assert edges(page, "figure.before") == ["Add s", "Neg Add", "r Add", "w Neg"]
    assert edges(page, "figure.after") == ["Sub s", "r Sub", "w Sub"]
    page.enter("#rule", "neg-neg")
    assert edges(page, "figure.after") == ["x q"]
    page.click("summary")
    assert page.texts("dd") == ["Neg 'one'", "Neg 'two'", 'x = "x"']


def test_a_refusal_is_listed_in_its_place_with_its_reason(page):
    assert listed(page) == ["neg-neg", "bad", "add-neg"]
    assert edges(page, ".refusal figure") == ["Relu r", "x Relu"]
    assert page.texts(".reason")[0].startswith("'r' would change")


@pytest.mark.parametrize(
    ("control", "text", "rules"),
    [
        ("#search", "SUB", ["add-neg"]),
        ("#search", "neg two", ["neg-neg"]),
        ("#search", "would change", ["bad"]),
        ("#search", "step:2", ["add-neg"]),
        ("#search", "nowhere", []),
        ("#kind", "refusal", ["bad"]),
    ],
)
def test_the_list_is_searched(page, control, text, rules):
    page.enter(control, text)
    assert listed(page) == rules


def test_a_click_on_a_rule_lists_its_firings(page):
    page.enter("#search", "nowhere")
    page.click("#rules tr:first-child button")
    assert listed(page) == ["add-neg"]


def test_a_run_that_does_nothing_has_a_report(work, browser):
    work.rewrite(MODEL, "--target", "none", *REPORT)
    browser.open(work.folder / "report.html")
    assert browser.texts("#totals, #range") == [
        "target none · 6 → 6 nodes · 0 firings · 0 refusals",
        "none",
    ]


def test_names_are_text(work, browser):
    name = "</script><!--<b id=markup>&amp;{{style.css}}\x1b\u202e"
    model = parse(MODEL, imports={name: 1})
    model.graph.node[0].name = model.graph.node[2].output[0] = model.graph.node[4].input[0] = name
    model.graph.node[5].domain = name
    rules = work.write("rules.yaml", RULES.replace("It is wrong.", "<b id=markup>"))
    source = work.save(model, "<b id=markup>.onnx")
    work.run("rewrite", source, "--dry-run", "--target", "none", "--rules", rules, *REPORT)
    browser.open(work.folder / "report.html")
    browser.click("article:first-child summary")
    shown = name.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")
    assert browser.texts("#markup") == []
    assert browser.texts("h1") == [source]
    assert browser.texts("dd")[0] == f"Neg '{shown}'"
    assert f"{shown}.Tanh" in browser.texts("#ops th")
    assert shown in browser.texts("svg title")
    assert shown in browser.texts(".reason")[0]


@pytest.mark.parametrize("width", [1280, 420])
def test_long_names_leave_the_counts_in_sight(work, browser, width):
    name = "com.acme" + ".accelerator" * 12
    model = parse(MODEL, imports={name: 1})
    model.graph.node[5].domain = name
    work.apply(RULES.replace("add-neg", name), model, *REPORT)
    browser.open(work.folder / "report.html", width=width)
    assert browser.each(".scrolls, html", "it.scrollWidth - it.clientWidth") == [0, 0, 0]
    assert browser.texts("#never-fired") == ["Never fired: bad, idle"]


def test_a_huge_firing_is_drawn_in_part_and_listed_whole(work, browser):
    chain = " ".join(f"v{i + 1} = Abs(v{i})" for i in range(2000))
    model = f"(float[2] v0) => (float[2] y) {{ {chain} y = Sub(v2000, v2000) }}"
    work.apply("rules: [{id: cut, match: 'Sub(x, x)', rewrite: '[0.0, 0.0]'}]", model, *REPORT)
    browser.open(work.folder / "report.html")
    assert len(browser.texts("figure.before .node")) == 16
    assert browser.texts("figcaption") == ["only a part: 2,001 nodes in all"]
    browser.click("summary")
    assert len(browser.texts("dd")) > 2001


def test_it_stays_usable_with_ten_thousand_firings(work, browser):
    count = 10_000
    pairs = (f"n{i} = Neg(w)  [sum_{i}_] v{i + 1} = Add(v{i}, n{i})" for i in range(count))
    model = f"(float[2] v0, float[2] w) => (float[2] v{count}) {{ {' '.join(pairs)} }}"
    work.apply(RULES, model, *REPORT)

    def seconds(action, *arguments):
        start = time.monotonic()
        action(*arguments)
        return time.monotonic() - start

    # Far more than it needs, for a machine that is busy with other tests.
    assert seconds(browser.open, work.folder / "report.html") < 15
    assert browser.texts("#range") == ["1–24 of 10,000"]  # noqa: RUF001
    assert browser.evaluate("document.querySelectorAll('*').length") < 3000
    assert seconds(browser.click, "#next") < 3
    assert browser.texts(".step")[0] == "step 25"
    assert seconds(browser.enter, "#search", "sum_9999_") < 3
    assert browser.texts(".step") == ["step 10000"]
