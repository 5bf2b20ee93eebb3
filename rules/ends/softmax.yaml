# Gives probabilities in the place of logits.
version: 1
use: [builtin:definitions.yaml, builtin:ends/scores.yaml]

parameters:
  softmax_of: {type: string, default: "", why: "The output that has the logits; by default, the first."}

patterns:
  retyped(x): Cast?(Identity?(Cast?(x, **_)), **_)
  probabilities(): retyped(drawn_from(retyped(Softmax(_, **_))))

rules:
  - id: softmax-output
    why: The new output `probabilities` adds up to 1 along the classes.
    opset: ">=13"
    match: y = output(softmax_of or 0)
    rewrite: |
      assert y is not probabilities()
      new_output("probabilities", Softmax(y, axis=axis_of_classes(y)))
      keep_on_request(y)
    examples:
      - given: (float[N,4] x) => (float[N,4] y) { y = Relu(x) }
        becomes: output("probabilities", Softmax(Relu(x), axis=1))
      - given: (float[N,4,2,2] x) => (float[N,4,2,2] y) { y = Relu(x) }
        set: {class_axis: 1, keep_scores: true}
        becomes: output(0, Softmax(output("y"), axis=1))
      - why: These are probabilities already.
        given: (float[N,4] x) => (float16[N,4] y) { s = Softmax(x)  i = Identity(s)  y = Cast<to=10>(i) }
        unchanged: true

  - id: softmax-output-of-old-opsets
    why: The same where a Softmax covers all the axes from its own on.
    opset: "<13"
    match: y = output(softmax_of or 0)
    rewrite: |
      assert y is not probabilities()
      axis = axis_of_classes(y)
      last = y.rank - 1
      perm = range(axis) + range(axis + 1, y.rank) + [axis]
      result = Softmax(y if axis == last else Transpose(y, perm=perm), axis=last)
      new_output("probabilities", result if axis == last else Transpose(result, perm=inverse(perm)))
      keep_on_request(y)
    examples:
      - given: (float[N,2,4] x) => (float[N,2,4] y) { y = Relu(x) }
        becomes: output("probabilities", Softmax(Relu(x), axis=2))
      - given: (float[N,4,2,2] x) => (float[N,4,2,2] y) { y = Relu(x) }
        set: {class_axis: 1}
        becomes: output(0, Transpose(Softmax(Transpose(_, perm=[0, 2, 3, 1]), axis=3), perm=[0, 3, 1, 2]))
      - given: (float[N,4] x) => (float[N,4] y) { y = Softmax(x) }
        unchanged: true
