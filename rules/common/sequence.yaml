# Sequences whose items are known, as exporters make of Python's lists. Few runtimes have them.
version: 1
use: builtin:definitions.yaml

patterns:
  # A reader that can do without the sequence once its items are known.
  takes_items(sequence): >
    SequenceInsert(sequence, _, _?) | SequenceErase(sequence, _?)
    | ConcatFromSequence(sequence, **_) | mapped(sequence)
  mapped(sequence): "y, *_ = SequenceMap(*_, sequence, *_, **_); y"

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
      # A reader in a subgraph.
      - match: SequenceAt(SequenceConstruct(*items), place)
        where: -len(items) <= number(place) < len(items)
        rewrite: items[number(place)]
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
        or (made_by(start) == "SequenceConstruct" and (use_count(start) == 1 or are_few(items)))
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

  - id: sequence-insert
    why: The sequence can be made with the new item in its place.
    match: SequenceInsert(start, item, place)
    let:
      items: chain_inputs(start)
      at: number(place)
    where:
      - made_by(start) in ["SequenceEmpty", "SequenceConstruct"]
      - are_few(items) and -len(items) <= at <= len(items)
    rewrite: SequenceConstruct(*items[:at], item, *items[at:])
    examples:
      - given: |
          (float[2] a, float[2] b, float[2] c) => (float[6] y) <int64 i = {-1}> {
            two = SequenceConstruct(a, b)
            three = SequenceInsert(two, c, i)
            y = ConcatFromSequence<axis=0>(three)
          }
        becomes: SequenceConstruct(a, c, b)
      - given: |
          (float[2] a, float[2] b, int64 i) => (float[4] y) {
            one = SequenceConstruct(a)
            two = SequenceInsert(one, b, i)
            y = ConcatFromSequence<axis=0>(two)
          }
        unchanged: true

  - id: sequence-erase
    why: The sequence can be made without that item.
    match: SequenceErase(SequenceConstruct(*items), place?)
    let:
      at: number(place) if place else -1
      rest: "[item for i, item in enumerate(items) if i != at % len(items)]"
    where: are_few(items) and static(at) and -len(items) <= at < len(items)
    rewrite: SequenceConstruct(*rest) if len(rest) > 0 else SequenceEmpty(dtype=items[0].dtype)
    shared: true
    examples:
      - given: |
          (float[2] a, float[2] b, float[2] c) => (float[4] y) <int64 i = {-2}> {
            three = SequenceConstruct(a, b, c)
            two = SequenceErase(three, i)
            y = ConcatFromSequence<axis=0>(two)
          }
        becomes: SequenceConstruct(a, c)
      - given: |
          (float[2] a, float[2] b) => (float[2] y) {
            one = SequenceConstruct(a)
            nothing = SequenceErase(one)
            other = SequenceInsert(nothing, b)
            y = ConcatFromSequence<axis=0>(other)
          }
        becomes: SequenceEmpty(dtype=float32)
      - given: |
          (float[2] a, float[2] b, int64 i) => (float[2] y) {
            two = SequenceConstruct(a, b)
            one = SequenceErase(two, i)
            y = ConcatFromSequence<axis=0>(one)
          }
        unchanged: true

  - id: sequence-concat
    why: The items can be joined without a sequence.
    match: ConcatFromSequence(SequenceConstruct(*items), axis=a, new_axis=stacks)
    rewrite: Concat(*[Unsqueeze(item, axes=[a]) if stacks else item for item in items], axis=a)
    shared: true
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
    why: It is known how many pieces there are, and the readers need no sequence.
    match: |
      sequence = SplitToSequence(x, split?, axis=a, keepdims=keeps)
      reads = users(sequence, SequenceAt(sequence, places))
      others = users(sequence, takes_items(sequence))
      sequence
    let:
      total: x.shape[a]
      step: split.value if split else 1
      sizes: >
        split.value if split and split.rank == 1
        else [min(step, total - start) for start in range(0, total, step)]
    where:
      - len(reads) + len(others) > 0
      - const(split) and (are_few(sizes) or len(sizes) <= len(reads)) and min(sizes) > 0
      # ONNX ignores `keepdims` beside a `split`. But this is how PyTorch writes `unbind`, and ONNX
      # Runtime does as PyTorch means.
      - keeps == 1 or split is none or (split.rank == 0 and step == 1)
      - all(-len(sizes) <= number(place) < len(sizes) for place in places)
    rewrite: |
      *parts = Split(x, axis=a, split=sizes)
      items = [part if keeps else Squeeze(part, axes=[a]) for part in parts]
      reads = [items[number(place)] for place in places]
      SequenceConstruct(*items) if len(others) > 0 else sequence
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
          (float[2,3] x) => (float[3,2] y) {
            s = SplitToSequence<keepdims=0>(x)
            y = ConcatFromSequence<axis=1, new_axis=1>(s)
          }
        becomes: SequenceConstruct(Squeeze(_, axes=[0]), Squeeze(_, axes=[0]))
      - given: |
          (float[N] x) => (float[1] y) <int64 i = {0}> {
            s = SplitToSequence(x)
            y = SequenceAt(s, i)
          }
        unchanged: true
