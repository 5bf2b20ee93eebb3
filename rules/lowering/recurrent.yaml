# Recurrent layers of a fixed length, unrolled into 1x1 Convs. Inside, a tensor is
# [1, features, time, batch].
version: 1
use: builtin:lowering/convolution.yaml

functions:
  # Each step magnifies the rounding errors of the one before by r.
  is_unrollable(x, w, r, b, lengths): >
    is_usual_float(x) and const(w, r, b, lengths) and is_modest(r)
    and static(x.shape[0]) and 0 < x.shape[0] <= 512
    and not provable(prod(x.shape) == 0) and (x.shape[1] > 0 or from_inputs(x.shape[1]))
    and (lengths is none or all(length == x.shape[0] for length in lengths.value))
  # Neither ONNX's checker nor its inference looks at the weights.
  are_weights(x, w, r, gates, direction): >
    w.shape[:2] == r.shape[:2] == [2 if direction == "bidirectional" else 1, gates * r.shape[2]]
    and w.shape[2] == x.shape[2]
  features_first(x): Transpose(Unsqueeze(x, axes=[0]), perm=[0, 3, 1, 2])
  kernel(w, side): Unsqueeze(Gather(w, side), axes=[2, 3])
  # The bias of the input, or with `half` 1 that of the state.
  bias(b, side, half): b and Gather(Reshape(Gather(b, side), shape=[2, -1]), half)
  # What the input adds to the gates at each time. One Conv does it for all.
  inputs(x, w, b, side): |
    *steps = Split(Conv(x, kernel(w, side), bias(b, side, 0)), axis=2, split=[1] * x.shape[2])
    steps
  first_state(given, r, side): >
    filled([1, r.shape[2], 1, 1], 0, r.dtype) if given is none
    else features_first(given) if r.shape[0] == 1
    else Slice(features_first(given), starts=[side], ends=[side + 1], axes=[2])
  runs_backward(direction, side): direction == "reverse" or side == 1
  in_order(items, backward): reversed(items) if backward else items

  # The states as [1, states, size, batch], and as the layer's outputs.
  # Few targets take an axis of any length, so many states are turned one by one.
  stacked(states, size): >
    Reshape(Concat(*states, axis=1), shape=[1, len(states), size, -1]) if len(states) * size <= 8192
    else Concat(*[Transpose(state, perm=[0, 2, 1, 3]) for state in states], axis=1)
  last_states(states, size): Squeeze(Transpose(stacked(states, size), perm=[0, 1, 3, 2]), axes=[0])
  # Exporters put the two directions side by side, with a Transpose that the second form cancels.
  all_states(sides, y): |
    count, ways, batch, size = y.shape
    states = stacked([side[t] for t in range(count) for side in sides], size)
    paired = Transpose(Reshape(states, shape=[1, count, ways * size, -1]), perm=[0, 1, 3, 2])
    (Reshape(Transpose(states, perm=[0, 1, 3, 2]), shape=[count, ways, -1, size])
     if ways == 1 or is_output(y)
     else Transpose(Reshape(paired, shape=[count, -1, ways, size]), perm=[0, 2, 1, 3]))

  lstm(steps, r, b, first_h, first_c): |
    h, c, states = [first_h, first_c, []]
    for step in steps:
      i, o, f, g = Split(step + Conv(h, r, b), axis=1)
      c = Sigmoid(f) * c + Sigmoid(i) * Tanh(g)
      h = Sigmoid(o) * Tanh(c)
      states = states + [h]
    [states, c]

  # The reset gate applies after the state's weights, or before them.
  gru(steps, r, b, first_h, resets_after): |
    size = r.shape[1]
    r_gates, r_new = Split(r, axis=0, split=[2 * size, size])
    b_gates = b and Slice(b, starts=[0], ends=[2 * size])
    b_new = b and Slice(b, starts=[2 * size], ends=[3 * size])
    h, states = [first_h, []]
    for step in steps:
      x_gates, x_new = Split(step, axis=1, split=[2 * size, size])
      keep, reset = Split(Sigmoid(x_gates + Conv(h, r_gates, b_gates)), axis=1)
      new = Tanh(x_new + (reset * Conv(h, r_new, b_new) if resets_after
                          else Conv(reset * h, r_new, b_new)))
      h = new + keep * (h - new)
      states = states + [h]
    states

rules:
  - id: lstm-unrolled
    why: At a fixed length, each step can have nodes of its own.
    fidelity: rounding
    match: |
      y?, last_h?, last_c? = LSTM(x, w, r, b?, lengths?, h?, c?, direction=direction,
                                  activations=names, hidden_size=_)
    where:
      - not supported(y, last_h, last_c) and is_unrollable(x, w, r, b, lengths)
      - are_weights(x, w, r, 4, direction)
      - names is none or names == ["Sigmoid", "Tanh", "Tanh"] * w.shape[0]
    rewrite: |
      features = features_first(x)
      sides, hs, cs = [[], [], []]
      for side in range(w.shape[0]):
        backward = runs_backward(direction, side)
        states, cell = lstm(in_order(inputs(features, w, b, side), backward), kernel(r, side),
                            bias(b, side, 1), first_state(h, r, side), first_state(c, r, side))
        sides, hs, cs = [sides + [in_order(states, backward)], hs + states[-1:], cs + [cell]]
      size = r.shape[2]
      y, last_h, last_c = [y and all_states(sides, y), last_states(hs, size), last_states(cs, size)]
    examples:
      - given: |
          (float[3,2,1] x, float[2,2,1] h) => (float[3,2,2,1] y, float[2,2,1] last, float[2,2,1] c)
          <float[2,4,1] w = {0.1, 0.2, 0.3, 0.4, -0.5, 0.6, -0.7, 0.8},
           float[2,4,1] r = {0.9, -0.8, 0.7, 0.6, 0.5, -0.4, 0.3, 0.2}> {
            y, last, c = LSTM<hidden_size=1, direction="bidirectional">(x, w, r, , , h, h)
          }
        becomes: y = Reshape(Transpose(Reshape(Concat(*_, axis=1), _), **_), _)
      - why: Only the last state is an output.
        given: |
          (float[3,N,1] x) => (float[1,N,1] h)
          <float[1,4,1] w = {0.1, 0.2, 0.3, 0.4}, float[1,8] b = {1, 2, 3, 4, -4, -3, -2, -1}> {
            "", h = LSTM<hidden_size=1, direction="reverse">(x, w, w, b)
          }
        becomes: h = Squeeze(_, axes=[0])
      - why: The second sequence ends early.
        given: |
          (float[3,2,1] x) => (float[3,1,2,1] y)
          <float[1,4,1] w = {1, 2, 3, 4}, int32[2] n = {3, 2}> {
            y = LSTM<hidden_size=1>(x, w, w, , n)
          }
        unchanged: true
      - why: It has peepholes.
        given: |
          (float[3,2,1] x) => (float[3,1,2,1] y)
          <float[1,4,1] w = {1, 2, 3, 4}, float[1,3] p = {1, 2, 3}> {
            y = LSTM<hidden_size=1>(x, w, w, , , , , p)
          }
        unchanged: true
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,4,1] w = {1, 2, 3, 4}> {
            y = LSTM<hidden_size=1, clip=0.5>(x, w, w)
          }
        unchanged: true
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,4,1] w = {1, 2, 3, 4}> {
            y = LSTM<hidden_size=1, input_forget=1>(x, w, w)
          }
        unchanged: true
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,4,1] w = {1, 2, 3, 4}> {
            y = LSTM<hidden_size=1, activations=["Sigmoid", "Relu", "Tanh"]>(x, w, w)
          }
        unchanged: true
      - given: |
          (float[3,2,1] x) => (float[3,2,1,1] y) <float[1,4,1] w = {1, 2, 3, 4}> {
            y = LSTM<hidden_size=1, layout=1>(x, w, w)
          }
        unchanged: true

  - id: gru-unrolled
    why: At a fixed length, each step can have nodes of its own.
    fidelity: rounding
    match: |
      y?, last_h? = GRU(x, w, r, b?, lengths?, h?, direction=direction, activations=names,
                        linear_before_reset=resets_after, hidden_size=_)
    where:
      - not supported(y, last_h) and is_unrollable(x, w, r, b, lengths)
      - are_weights(x, w, r, 3, direction)
      - names is none or names == ["Sigmoid", "Tanh"] * w.shape[0]
    rewrite: |
      features = features_first(x)
      sides, hs = [[], []]
      for side in range(w.shape[0]):
        backward = runs_backward(direction, side)
        states = gru(in_order(inputs(features, w, b, side), backward), kernel(r, side),
                     bias(b, side, 1), first_state(h, r, side), resets_after != 0)
        sides, hs = [sides + [in_order(states, backward)], hs + states[-1:]]
      y, last_h = [y and all_states(sides, y), last_states(hs, r.shape[2])]
    examples:
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y)
          <float[1,3,1] w = {0.1, 0.2, 0.3}, float[1,6] b = {1, 2, -3, -2, -1, 1}> {
            y = GRU<hidden_size=1>(x, w, w, b)
          }
        becomes: y = Reshape(Transpose(Reshape(Concat(*_, axis=1), _), **_), _)
      - given: |
          (float[3,2,1] x, float[1,2,1] h) => (float[1,2,1] last)
          <float[1,3,1] w = {0.1, 0.2, 0.3}, float[1,6] b = {1, 2, -3, -2, -1, 1}> {
            "", last = GRU<hidden_size=1, linear_before_reset=1>(x, w, w, b, , h)
          }
        becomes: last = Squeeze(_, axes=[0])
      - given: |
          (float[T,2,1] x) => (float[T,1,2,1] y) <float[1,3,1] w = {0.1, 0.2, 0.3}> {
            y = GRU<hidden_size=1>(x, w, w)
          }
        unchanged: true

  - id: rnn-unrolled
    why: At a fixed length, each step can have nodes of its own.
    fidelity: rounding
    match: |
      y?, last_h? = RNN(x, w, r, b?, lengths?, h?, direction=direction, activations=names,
                        hidden_size=_)
    where:
      - not supported(y, last_h) and is_unrollable(x, w, r, b, lengths)
      - are_weights(x, w, r, 1, direction) and all(name in ["Tanh", "Relu"] for name in names)
      # No gate holds an error back.
      - is_trained(r) or largest_magnitude(r) ** x.shape[0] <= 256
    rewrite: |
      features = features_first(x)
      sides, hs = [[], []]
      for side in range(w.shape[0]):
        backward = runs_backward(direction, side)
        state, states = [first_state(h, r, side), []]
        for step in in_order(inputs(features, w, b, side), backward):
          total = step + Conv(state, kernel(r, side), bias(b, side, 1))
          state = Tanh(total) if names[side] == "Tanh" else Relu(total)
          states = states + [state]
        sides, hs = [sides + [in_order(states, backward)], hs + [state]]
      y, last_h = [y and all_states(sides, y), last_states(hs, r.shape[2])]
    examples:
      - given: |
          (float[3,2,1] x) => (float[3,2,2,1] y, float[2,2,1] h)
          <float[2,1,1] w = {0.5, -1}, float[2,1,1] r = {0.3, 0.7}> {
            y, h = RNN<hidden_size=1, direction="bidirectional", activations=["Tanh", "Relu"]>(x, w, r)
          }
        becomes: Relu(_ + Conv(Relu(_), _))
      - given: |
          (float[N,2,1] x) => (float[N,1,2,1] y) <float[1,1,1] w = {0.5}> {
            y = RNN<hidden_size=1>(x, w, w)
          }
        unchanged: true
      - given: |
          (float[9,1,1] x) => (float[9,1,1,1] y) <float[1,1,1] w = {-6}> {
            y = RNN<hidden_size=1>(x, w, w)
          }
        unchanged: true
