# Gives feature maps with the channels last, as images and masks usually are.
version: 1

parameters:
  channels_last_outputs:
    type: string
    default: .*
    why: An RE2 pattern for the whole names of the outputs to transpose, among those of rank 4 or 5.

rules:
  - id: channels-last-output
    why: The output keeps its name, and its second axis becomes the last.
    match: y = output(_)
    where: y.rank in [4, 5] and matches(y.name, channels_last_outputs)
    rewrite: Transpose(y, perm=[0, *range(2, y.rank), 1])
    examples:
      - given: (float[N,2,3,4] x) => (float[N,2,3,4] a, float[N,2,3,4] b) { a = Relu(x)  b = Neg(a) }
        becomes: |
          output("a", Transpose(Relu(x), perm=[0, 2, 3, 1]))
          output("b", Transpose(Neg(Relu(x)), perm=[0, 2, 3, 1]))
      - given: (float[N,2,3,4] x) => (float[N,2,3,4] a) { a = Relu(x) }
        set: {channels_last_outputs: mask.*}
        unchanged: true
      - given: (float[N,2] x) => (float[N,2] y) { y = Relu(x) }
        unchanged: true
