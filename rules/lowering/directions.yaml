# Recurrent layers with less to them: one direction, every operand given, or fewer outputs.
version: 1
use: builtin:lowering/steps.yaml

functions:
  zeros_of(shape, dtype): Expand(tensor(0, dtype), shape)
  state_shape(x, r): "[r.shape[0], x.shape[1], r.shape[2]]"
  are_steps_known(x): static(x.shape[:2]) and min(x.shape[:2]) > 0
  backward(x): Gather(x, tensor(reversed(range(x.shape[0])), int64), axis=0)
  side_by_side(sides, axis): Concat(*sides, axis=axis) if len(sides) > 1 else sides[0]
  # Of all the states, those in which the directions end.
  final_states(y, direction): |
    ends = [0 if direction == "reverse" or side == 1 else y.shape[0] - 1 for side in range(y.shape[1])]
    side_by_side([Gather(rows_of(y, 1, side, side + 1), end, axis=0) for side, end in enumerate(ends)], 0)

rules:
  - id: last-state-from-all
    why: The last state is one of those that the first output lists.
    fidelity: rounding
    priority: 2
    match: y?, last = Recurrent(x, w, r, b?, none, h?, c?, direction=direction, layout=0, **attrs)
    where: not supported(last) and are_steps_known(x)
    rewrite: |
      states = Recurrent(x, w, r, b, none, h, c, direction=direction, **attrs)
      y, last = [y and states, final_states(states, direction)]
    examples:
      - given: |
          (float[3,2,1] x) => (float[2,2,1] last) <float[2,3,1] w = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6}> {
            , last = GRU<hidden_size=1, direction="bidirectional">(x, w, w)
          }
        becomes: last = Concat(Gather(_, 2), Gather(_, 0), axis=0)
      - given: |
          (float[N,2,1] x) => (float[1,2,1] last) <float[1,3,1] w = {0.1, 0.2, 0.3}> {
            , last = GRU<hidden_size=1>(x, w, w)
          }
        unchanged: true

  - id: recurrent-forward-only
    why: The other direction is a layer of its own, on the steps in reverse.
    fidelity: rounding
    priority: 1
    for:
      - {outputs: y, results: y, given: y, fresh: states, ends: "[]", all: joined}
      - outputs: y?, last?, cell
        results: y, last, cell
        given: cell
        fresh: states, own_last, own_cell
        ends: "[own_last, own_cell]"
        all: "[y and joined, last and side_by_side(ends[::2], 0), side_by_side(ends[1::2], 0)]"
    match: |
      $outputs = Recurrent(x, w, r, b?, none, h?, c?, direction=direction, activations=names, layout=0,
                           activation_alpha=none, activation_beta=none, **attrs)
    where: not supported($given) and direction != "forward" and are_steps_known(x) and const(w, r)
    rewrite: |
      sides, ends = [[], []]
      for side in range(w.shape[0]):
        is_backward = direction == "reverse" or side == 1
        own = [v and Slice(v, [side], [side + 1], [0]) for v in [w, r, b, h, c]]
        share = 0 if names is none else len(names) // w.shape[0]
        $fresh = Recurrent(backward(x) if is_backward else x, *own[:3], none, *own[3:],
                           activations=none if names is none else names[side * share:][:share], **attrs)
        sides = sides + [backward(states) if is_backward else states]
        ends = ends + $ends
      joined = side_by_side(sides, 1)
      $results = $all
    examples:
      - given: |
          (float[3,2,1] x) => (float[3,2,2,1] y) <float[2,3,1] w = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6}> {
            y = GRU<hidden_size=1, direction="bidirectional">(x, w, w)
          }
        becomes: Concat(GRU(x, _, _, **_), Gather(GRU(Gather(x, _), _, _, **_), _), axis=1)
      - given: |
          (float[3,2,1] x) => (float[3,2,2,1] y, float[2,2,1] h, float[2,2,1] c)
          <float[2,4,1] w = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8}> {
            y, h, c = LSTM<hidden_size=1, direction="bidirectional">(x, w, w)
          }
        becomes: c = Concat(_, _, axis=0)
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,3,1] w = {0.1, 0.2, 0.3}> {
            y = GRU<hidden_size=1>(x, w, w)
          }
        unchanged: true

  - id: recurrent-zeros-written-out
    why: A bias or a first state that is left out is zeros.
    fidelity: rounding
    priority: 1
    match: "*outputs = Recurrent(x, w, r, b?, none, h?, c?, layout=0, **attrs)"
    let:
      has_cell: w.shape[1] == 4 * r.shape[2]
    where:
      - not supported(*outputs) and static(state_shape(x, r), w.shape)
      - b is none or h is none or (has_cell and c is none)
    rewrite: |
      start = zeros_of(state_shape(x, r), x.dtype)
      outputs = Recurrent(x, w, r, b or zeros_of([w.shape[0], 2 * w.shape[1]], x.dtype), none,
                          h or start, (c or start) if has_cell else none, **attrs)
    examples:
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,4,1] w = {0.1, 0.2, 0.3, 0.4}> {
            y = LSTM<hidden_size=1>(x, w, w)
          }
        becomes: LSTM(x, _, _, _, none, _, _, **_)
      - given: |
          (float[3,N,1] x) => (float[3,1,N,1] y) <float[1,3,1] w = {0.1, 0.2, 0.3}> {
            y = GRU<hidden_size=1>(x, w, w)
          }
        unchanged: true
