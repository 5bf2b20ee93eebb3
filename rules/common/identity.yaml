version: 1

rules:
  - id: identity
    why: It changes nothing.
    match: Identity(x)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }
        becomes: Neg(x)
      - why: The Neg takes over the output's name.
        given: (float[2] x) => (float[2] y) { n = Neg(x)  y = Identity(n) }
        becomes: y = Neg(x)
      - why: An input and an output each keep their name, so a node has to join them.
        given: (float[2] x) => (float[2] y) { y = Identity(x) }
        unchanged: true
