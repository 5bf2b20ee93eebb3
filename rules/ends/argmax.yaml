# Gives the best class in the place of the scores.
version: 1
use: builtin:ends/scores.yaml

parameters:
  argmax_of: {type: string, default: "", why: "The output that has the scores; by default, the first."}

rules:
  - id: argmax-output
    why: The new output `label` has the index of the largest score, and no axis of classes.
    match: y = output(argmax_of or 0)
    rewrite: |
      assert is_float(y.dtype)
      new_output("label", ArgMax(y, axis=axis_of_classes(y), keepdims=0))
      keep_on_request(y)
    examples:
      - given: (float[N,4] x) => (float[N,4] y) { y = Relu(x) }
        becomes: output("label", ArgMax(Relu(x), axis=1, keepdims=0))
      - why: A label for each pixel.
        given: (float[N,4,2,2] x) => (float[N,4,2,2] a, float[N,4,2,2] y) { a = Neg(x)  y = Relu(x) }
        set: {argmax_of: y, class_axis: 1, keep_scores: true}
        becomes: output(1, ArgMax(output(2), axis=1, keepdims=0))
      - given: (float[N,4] x) => (float[N,4] y) { y = Relu(x) }
        set: {class_axis: 2}
        unchanged: true
