"""Work grows with a model's size, not with its square, and no built-in rule ends a run."""

from collections import Counter

import onnx
import pytest
from harness import capped


def each(text, count, between=" "):
    return between.join(text.format(i=i, next=i + 1) for i in range(count))


def growing(first, link, last, count=200):
    """`link` adds `t{i}` to `v{i}`."""
    steps = each("t{next} = Tanh(t{i})  " + link, count)
    return f"""(float[2] t0) => (float[?] y) <int64 first = {{0}}, int64 end = {{-1}}> {{
        v0 = {first}  {steps}  y = {last}(v{count}) }}"""


def test_a_growing_concat_is_merged_in_one_firing(work):
    result = work.rewrite(growing("Neg(t0)", "v{next} = Concat<axis=-1>(v{i}, t{next})", "Neg"))
    assert (result.fired.count("concat-chain"), result.counts["Concat"]) == (1, 1)
    result.assert_faithful()


APPEND_SUM = "s{i} = Add(p{i}, t{next})  v{next} = SequenceInsert(v{i}, s{i})"
LINKS = {
    "unread": ("v{next} = SequenceInsert(v{i}, t{next})", 1),
    "last": ("p{i} = SequenceAt(v{i}, end)  " + APPEND_SUM, 1),
    "first": ("p{i} = SequenceAt(v{i}, first)  " + APPEND_SUM, 200),
}


@pytest.mark.parametrize("case", LINKS)
def test_a_growing_list_is_copied_only_for_readers_that_need_it(work, case):
    link, most_copies = LINKS[case]
    result = work.rewrite(growing("SequenceConstruct(t0)", link, "ConcatFromSequence<axis=0>"))
    assert result.fired.count("sequence-append") <= most_copies
    assert [op for op in result.counts if "Sequence" in op] == []
    result.assert_faithful()


def test_an_item_that_is_inserted_at_the_front_keeps_its_place(work):
    result = work.rewrite("""(float[1] a, float[1] b, float[1] c) => (float[4] y) <int64 i = {0}> {
        s = SequenceConstruct(a)  t = SequenceInsert(s, b)  u = SequenceInsert(t, c, i)
        v = SequenceInsert(u, b)  y = ConcatFromSequence<axis=0>(v) }""")
    assert [list(result.node("Concat").input), result.ops] == [["c", "a", "b", "b"], ["Concat"]]
    result.assert_faithful()


def test_all_the_items_of_a_list_are_read_in_one_firing(work):
    result = work.rewrite(f"""(float[2] t0) => (float[?] y)
        <{each("int64 i{i} = {{{i}}}", 200, ",")}> {{
        {each("t{next} = Tanh(t{i})", 200)}  list = SequenceConstruct({each("t{next}", 200, ",")})
        {each("p{i} = SequenceAt(list, i{i})", 200)}
        y = Concat<axis=0>({each("p{i}", 200, ",")}) }}""")
    assert result.fired.count("sequence-at") == 1
    assert result.counts == {"Tanh": 200, "Concat": 1}
    result.assert_faithful()


def ops_after(work, text):
    """Quadratic work would pass the cap on processor time many times over."""
    run = work.run("rewrite", work.save(text), "-o", "out.onnx", preexec_fn=capped)
    assert run.returncode == 0, run.stderr
    return Counter(node.op_type for node in onnx.load(work.folder / "out.onnx").graph.node)


def test_each_part_of_a_wide_split_is_worked_on(work):
    count = 15_000
    steps = "q{i} = Squeeze(p{i}, a)  r{i} = Tanh(q{i})  s{i} = Unsqueeze(r{i}, a)"
    text = f"""(float[{count},2] x) => (float[?,2] y) <int64[1] a = {{0}}> {{
        {each("p{i}", count, ",")} = Split<num_outputs={count}>(x)  {each(steps, count)}
        y = Concat<axis=0>({each("s{i}", count, ",")}) }}"""
    assert ops_after(work, text) == {"Split": 1, "Tanh": count, "Concat": 1}


def test_a_concat_of_many_concats_along_another_axis_stays(work):
    count = 15_000
    text = f"""(float[1,1] t0) => (float[?,2] y) {{
        {each("t{next} = Tanh(t{i})  c{i} = Concat<axis=1>(t{i}, t{next})", count)}
        y = Concat<axis=0>({each("c{i}", count, ",")})  }}"""
    assert ops_after(work, text) == {"Tanh": count, "Concat": count + 1}


def test_a_builtin_rule_that_passes_the_limit_on_steps_does_not_fire(work):
    text = f"""(float x) => (float[?] y) {{ list = SequenceConstruct({each("x", 200_000, ",")})
        y = ConcatFromSequence<axis=0, new_axis=1>(list) }}"""
    assert ops_after(work, text) == {"SequenceConstruct": 1, "ConcatFromSequence": 1}


def test_builtin_rules_that_undo_each_other_are_switched_off(work):
    text = """(float[2,3,1] x) => (float[2,3,2] y) <float[1,2] w = {2, 4}, float[2] b = {1, 2}> {
        p = MatMul(x, w)  y = Add(p, b) }"""
    result = work.apply_builtin("common/gemm.yaml", text, "--enable", "matmul-add-as-flat-gemm")
    assert "keep undoing each other, and are switched off" in result.stderr
    result.assert_faithful()


def test_the_shapes_of_the_links_of_a_chain_do_not_each_walk_to_its_start(work):
    link = "s{i} = Shape(t{i})  f{i} = Expand(one, s{i})  m{i} = Mul(t{i}, f{i})"
    link += "  t{next} = Tanh(m{i})"
    result = work.rewrite(f"""(float[N] t0) => (float[N] y) <float one = {{1}}> {{
        {each(link, 100)}  y = Neg(t100) }}""")
    assert result.fired.count("shape-of-elementwise") <= 200
    assert result.counts == {"Tanh": 100, "Neg": 1}
    result.assert_faithful()
