# Gives the few best classes in the place of all the scores.
version: 1
use: builtin:ends/scores.yaml

parameters:
  top_k_of: {type: string, default: "", why: "The output that has the scores; by default, the first."}
  k: {type: integer, default: 5, why: How many classes to give.}

rules:
  - id: top-k-output
    why: The new outputs `top_scores` and `top_labels` have the k largest scores and their indices, best first.
    match: y = output(top_k_of or 0)
    rewrite: |
      axis = axis_of_classes(y)
      assert is_float(y.dtype)
      assert k >= 1 and not provable(k > y.shape[axis])
      best, labels = TopK(y, k=k, axis=axis)
      new_output("top_scores", best)
      new_output("top_labels", labels)
      keep_on_request(y)
    examples:
      - given: (float[N,8] x) => (float[N,8] y) { y = Relu(x) }
        becomes: best, labels = TopK(Relu(x), k=5, axis=1); output("top_labels", labels)
      - given: (float[N,8] x) => (float[N,8] y) { y = Relu(x) }
        opset: 9
        set: {k: 2}
        becomes: best, _ = TopK(Relu(x), k=2, axis=1); output("top_scores", best)
      - why: There are only four classes.
        given: (float[N,4] x) => (float[N,4] y) { y = Relu(x) }
        unchanged: true
