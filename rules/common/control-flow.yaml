# Loops of known length, and optionals whose element is known. Many backends have neither.
version: 1
use: builtin:definitions.yaml

parameters:
  unroll_budget:
    type: integer
    default: 1024
    why: How many copies of its body's nodes one unrolled loop may have.

functions:
  is_affordable(trips, body): trips * node_count(body) <= unroll_budget
  is_tensor(x): provable(x.dtype == x.dtype)
  # Item i of an attribute that is all zeros if it is left out.
  entry(items, i): 0 if items is none else items[i]
  in_direction(items, is_reversed): reversed(items) if is_reversed else items
  stacked(items, axis): Concat(*[Unsqueeze(item, axes=[axis]) for item in items], axis=axis)

rules:
  - id: unroll-loop
    why: It is known when the loop ends, so its iterations can be written out.
    match: |
      *ys = Loop(count?, go?, *starts, body=body)
    let:
      most: number(count) if count else unroll_budget + 1
      carried: len(starts)
      never_starts: provable(trip_count(ys[0]) == 0)
    where:
      - never_starts or (static(most) and (go is none or static(number(go))))
      - not provable(not is_affordable(trip_count(ys[0]), body))
      # With no iteration, runtimes make the shape of a scan output up.
      - len(ys) == carried or not (never_starts or most <= 0)
    rewrite: |
      goes_on = true
      state = starts
      scanned = []
      while not never_starts and len(scanned) < most and (len(scanned) == 0 or number(goes_on)):
        assert is_affordable(len(scanned) + 1, body)
        results = body(len(scanned), goes_on, *state)
        goes_on = results[0]
        state = results[1:1 + carried]
        scanned = scanned + [results[1 + carried:]]
      # With no condition among the inputs, ONNX ignores the body's, and ONNX Runtime does not.
      assert go is not none or len(scanned) >= most
      ys = state + [stacked([row[i] for row in scanned], 0) for i in range(len(ys) - carried)]
    examples:
      - given: |
          (float[2] x) => (float[2] y, float[2,2] steps) <int64 n = {2}, bool go = {1}> {
            y, steps = Loop(n, go, x) <body = b (int64 i, bool c, float[2] s)
                                              => (bool on, float[2] t, float[2] step) {
              on = Identity(c)
              t = Sin(s)
              step = Neg(s)
            }>
          }
        becomes: y = Sin(Sin(x))
      - why: A counter ends it.
        given: |
          (float[2] x) => (float[2] y) <bool go = {1}, int64 last = {1}> {
            y = Loop("", go, x) <body = b (int64 i, bool c, float[2] s) => (bool on, float[2] t) {
              on = Less(i, last)
              t = Sin(s)
            }>
          }
        becomes: y = Sin(Sin(x))
      - why: The data may end it.
        given: |
          (float x) => (float y) <int64 n = {3}, bool go = {1}> {
            y = Loop(n, go, x) <body = b (int64 i, bool c, float s) => (bool on, float t) {
              t = Sin(s)
              on = Less(t, s)
            }>
          }
        unchanged: true
      - why: It is over the budget.
        given: |
          (float[2] x) => (float[2] y) <int64 n = {1025}, bool go = {1}> {
            y = Loop(n, go, x) <body = b (int64 i, bool c, float[2] s) => (bool on, float[2] t) {
              on = Identity(c)
              t = Sin(s)
            }>
          }
        unchanged: true

  - id: unroll-scan
    why: The scanned axis has a known length, so the iterations can be written out.
    opset: ">=9"
    match: |
      *ys = Scan(*xs, body=body, num_scan_inputs=count,
                 scan_input_axes=axes_in, scan_input_directions=back_in,
                 scan_output_axes=axes_out, scan_output_directions=back_out)
    let:
      trips: trip_count(ys[0])
      carried: len(xs) - count
    where: static(trips) and trips > 0 and is_affordable(trips, body)
    rewrite: |
      state = xs[:carried]
      scanned = []
      for step in range(trips):
        rows = [Gather(x, tensor(trips - 1 - step if entry(back_in, i) else step, int64),
                       axis=entry(axes_in, i)) for i, x in enumerate(xs[carried:])]
        results = body(*state, *rows)
        state = results[:carried]
        scanned = scanned + [results[carried:]]
      ys = state + [stacked(in_direction([row[i] for row in scanned], entry(back_out, i)),
                            entry(axes_out, i)) for i in range(len(ys) - carried)]
    examples:
      - given: |
          (float[3] a, float[3,2] x) => (float[3] y, float[3,2] sums) {
            y, sums = Scan(a, x) <num_scan_inputs = 1, scan_input_axes = [-1],
                                  scan_input_directions = [1], scan_output_axes = [1],
                                  scan_output_directions = [1],
                                  body = b (float[3] s, float[3] row) => (float[3] t, float[3] u) {
              t = Sub(s, row)
              u = Neg(t)
            }>
          }
        becomes: y = a - Gather(x, 1, axis=1) - Gather(x, 0, axis=1)
      - given: |
          (float[3] a, float[N,3] x) => (float[3] y) {
            y = Scan(a, x) <num_scan_inputs = 1,
                            body = b (float[3] s, float[3] row) => (float[3] t) { t = Sub(s, row) }>
          }
        unchanged: true

  - id: unroll-sequence-map
    why: The items are known, so the body can be written out for each.
    match: |
      *ys = SequenceMap(SequenceConstruct(*items), *others, body=body)
    let:
      # Any other input is a sequence that goes along, or a tensor that every item gets.
      columns: >
        [items] + [chain_inputs(other) if made_by(other) == "SequenceConstruct"
                   else [other] * len(items) for other in others]
    where:
      - is_affordable(len(items), body) and all(len(column) == len(items) for column in columns)
      - all(made_by(other) == "SequenceConstruct" or is_tensor(other) for other in others)
    rewrite: |
      rows = [body(*row) for row in zip(*columns)]
      ys = [SequenceConstruct(*column) for column in zip(*rows)]
    shared: true
    examples:
      - given: |
          (float[2] a, float[3] b, float k) => (float[5] y) {
            s = SequenceConstruct(a, b)
            r = SequenceMap(s, s, k) <body = g (float[N] u, float[N] v, float w) => (float[N] z) {
              p = Mul(u, v)
              z = Sub(p, w)
            }>
            y = ConcatFromSequence<axis=0>(r)
          }
        becomes: SequenceConstruct(a * a - k, b * b - k)
      - given: |
          (float[N] a) => (float[N] y) {
            s = SplitToSequence(a)
            r = SequenceMap(s) <body = g (float[1] u) => (float[1] z) { z = Neg(u) }>
            y = ConcatFromSequence<axis=0>(r)
          }
        unchanged: true

  - id: optional-element
    why: The element is already known.
    for:
      - {optional: "Optional(x, **_)", guard: "true"}
      - {optional: x, guard: is_tensor(x) or made_by(x) == "SequenceConstruct"}
    match: OptionalGetElement($optional)
    where: $guard
    rewrite: x
    shared: true
    examples:
      - given: |
          (float[2] x) => (float[2] y) { o = Optional(x)  v = OptionalGetElement(o)  y = Neg(v) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[2] y) { v = OptionalGetElement(x)  y = Neg(v) }
        becomes: Neg(x)
      - given: (optional(float[2]) x) => (float[2] y) { y = OptionalGetElement(x) }
        unchanged: true
