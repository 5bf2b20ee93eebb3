# Sequences whose items are known, as exporters make of Python's lists. Few runtimes have them.
version: 1
use: builtin:definitions.yaml

rules:
  - id: sequence-at
    why: The item is already known.
    for:
      # All the readers at once, so that a long list is gone through once.
      - match: |
          sequence = SequenceConstruct(*items)
          ys = users(sequence, SequenceAt(sequence, places),
                     -len(items) <= number(places) < len(items))
          sequence
        where: len(ys) > 0
        rewrite: |
          ys = [items[number(place)] for place in places]
          sequence
      - match: SequenceAt(SequenceInsert(_, last), place)
        where: number(place) == -1
        rewrite: last
    match: $match
    where: $where
    rewrite: $rewrite
    shared: true
    examples:
      - given: |
          (float[2] a, float[2] b) => (float[2] y) <int64 i = {-1}> {
            s = SequenceConstruct(a, b)
            item = SequenceAt(s, i)
            y = Neg(item)
          }
        becomes: Neg(b)
      - given: |
          (float[N] a, float[1] b) => (float[1] y) <int64 i = {-1}> {
            rows = SplitToSequence(a)
            s = SequenceInsert(rows, b)
            item = SequenceAt(s, i)
            y = Neg(item)
          }
        becomes: Neg(b)
      - given: |
          (float[2] a, float[2] b, int64 i) => (float[2] y) {
            s = SequenceConstruct(a, b)
            y = SequenceAt(s, i)
          }
        unchanged: true

  - id: sequence-length
    why: The items can be counted now.
    match: SequenceLength(SequenceConstruct(*items))
    rewrite: len(items)
    shared: true
    examples:
      - given: |
          (float[2] a, int64 n) => (int64 y) {
            s = SequenceConstruct(a, a)
            count = SequenceLength(s)
            y = Add(n, count)
          }
        becomes: n + 2
      - given: (float[N] a) => (int64 y) { s = SplitToSequence(a)  y = SequenceLength(s) }
        unchanged: true

  - id: sequence-append
    why: The sequence can be made with the last item in it.
    match: |
      y = SequenceInsert(_, _)
      appends = users(y, SequenceInsert(y, _))
      reads_of_last = users(y, SequenceAt(y, -1))
      y
    let:
      links: chain_inputs(y)
      start: links[0]
      items: chain_inputs(start)
    where:
      # A list that still grows is copied only for a reader that needs it, and while it is short.
      - len(appends) == 0 or (use_count(y) > 1 + len(reads_of_last) and are_few(items))
      - made_by(start) == "SequenceEmpty"
        or (made_by(start) == "SequenceConstruct" and use_count(start) == 1)
    rewrite: SequenceConstruct(*items, *links[1:])
    examples:
      - given: |
          (float[2] a, float[2] b) => (float[4] y) {
            nothing = SequenceEmpty()
            one = SequenceInsert(nothing, a)
            two = SequenceInsert(one, b)
            y = ConcatFromSequence<axis=0>(two)
          }
        becomes: SequenceConstruct(a, b)
      - given: |
          (float[2] a, float[2] b) => (float[4] y) {
            one = SequenceConstruct(a)
            two = SequenceInsert(one, b)
            y = ConcatFromSequence<axis=0>(two)
          }
        becomes: SequenceConstruct(a, b)
      - given: |
          (float[2] a, float[2] b) => (float[4] y) <int64 first = {0}> {
            one = SequenceConstruct(a)
            two = SequenceInsert(one, b, first)
            y = ConcatFromSequence<axis=0>(two)
          }
        unchanged: true

  - id: sequence-concat
    why: The items can be joined without a sequence.
    match: ConcatFromSequence(SequenceConstruct(*items), axis=a, new_axis=stacks)
    rewrite: Concat(*[Unsqueeze(item, axes=[a]) if stacks else item for item in items], axis=a)
    examples:
      - given: |
          (float[3] a, float[3] b) => (float[3,2] y) {
            s = SequenceConstruct(a, b)
            y = ConcatFromSequence<axis=-1, new_axis=1>(s)
          }
        becomes: Concat(Unsqueeze(a, axes=[1]), Unsqueeze(b, axes=[1]), axis=1)
      - given: |
          (float[N] a) => (float[N] y) { s = SplitToSequence(a)  y = ConcatFromSequence<axis=0>(s) }
        unchanged: true

  - id: split-to-sequence
    why: It is known how many pieces there are, and which each reader takes.
    match: |
      sequence = SplitToSequence(x, split?, axis=a, keepdims=keeps)
      ys = users(sequence, SequenceAt(sequence, places))
    let:
      total: x.shape[a]
      step: split.value if split else 1
      sizes: >
        split.value if split and split.rank == 1
        else [min(step, total - start) for start in range(0, total, step)]
    where:
      - const(split) and (are_few(sizes) or len(sizes) <= len(ys)) and min(sizes) > 0
      - keeps == 1 or split is none
      - all(-len(sizes) <= number(place) < len(sizes) for place in places)
    rewrite: |
      *parts = Split(x, axis=a, split=sizes)
      taken = [parts[number(place)] for place in places]
      ys = [part if keeps else Squeeze(part, axes=[a]) for part in taken]
    examples:
      - given: |
          (float[5] x) => (float[1] last, float[2] first) <int64 two = {2}, int64 zero = {0}> {
            s = SplitToSequence(x, two)
            last = SequenceAt(s, two)
            first = SequenceAt(s, zero)
          }
        becomes: first, _, last = Split(x, [2, 2, 1])
      - given: |
          (float[2,3] x) => (float[3] y) <int64 one = {1}> {
            s = SplitToSequence<keepdims=0>(x)
            y = SequenceAt(s, one)
          }
        becomes: y = Squeeze(_, axes=[0])
      - given: |
          (float[N] x) => (float[1] y) <int64 i = {0}> {
            s = SplitToSequence(x)
            y = SequenceAt(s, i)
          }
        unchanged: true
