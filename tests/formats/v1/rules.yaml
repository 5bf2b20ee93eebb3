# A rule file of format version 1, with every key. Every release must open it as it is.
version: 1
use: builtin:definitions.yaml

parameters:
  firmware: {type: version, default: "1.4", why: The oldest firmware that is to run the model.}
  chip: {type: string, default: small, choices: [small, large]}
  max_rows: {type: integer, default: 4}
  divisor: {type: number, default: 2}
  unrolls: {type: bool, default: true}

ops:
  Rounding: [Floor, Ceil]

patterns:
  square(v): Pow(v, 2) | Mul(v, v)
  float_root(v):
    match: Sqrt(v)
    let: {kind: v.dtype}
    where: is_float(kind)

functions:
  is_matrix(w): scalable(w) and w.rank == 2
  divided(w): w / divisor

rules:
  - id: acme.round-twice
    why: A whole number stays as it is.
    match: Rounding(Rounding(x))
    rewrite: Rounding(x)
    shared: true
    priority: 2
    opset: ">=13, <30"
    examples:
      - given: (float[2] x) => (float[2] y) { a = Ceil(x)  y = Ceil(a) }
        becomes: Ceil(x)
        opset: 13
      - why: These are two ops.
        given: (float[2] x) => (float[2] y) { a = Ceil(x)  y = Floor(a) }
        unchanged: true

  - id: acme.root-of-square
    fidelity: lossy
    enabled: false
    match: float_root(square(x))
    rewrite: Abs(x)
    examples:
      - given: (float[2] x) => (float[2] y) { s = Mul(x, x)  y = Sqrt(s) }
        becomes: Abs(x)

  - id: acme.divide-weights
    fidelity: rounding
    match: |
      p = MatMul(x, w)
      y = Div(p, d)
    where:
      - is_matrix(w) and const(d)
      - d.value == divisor and firmware < "2.0" and chip == "small"
    shared: [p]
    rewrite: y = MatMul(x, divided(w))
    examples:
      - set: {divisor: 4}
        given: |
          (float[3,1] x) => (float[3,2] y) <float[1,2] w = {2, 4}, float four = {4}> {
            p = MatMul(x, w)  y = Div(p, four)
          }
        becomes: MatMul(x, _)

  - id: acme.unroll
    fidelity: rounding
    for: [{Op: CumSum, sign: +}]
    match: $Op(x, axis=0)
    let: {rows: "x.shape[0]"}
    where: unrolls and 1 <= rows <= max_rows
    rewrite: |
      *parts = Split(x, axis=0, split=[1] * rows)
      sums = [parts[0]]
      for part in parts[1:]:
        sums = sums + [sums[-1] $sign part]
      Concat(*sums, axis=0)
    examples:
      - given: (float[3,2] x) => (float[3,2] y) <int64 a = {0}> { y = CumSum(x, a) }
        becomes: Concat(_, _, _, axis=0)

  - id: acme.silu
    once: true
    match: y = Mul(x, Sigmoid(x))
    where: not supported(y) and matches(y.name, "gate.*")
    rewrite: y = com.acme.Silu(x)
    imports: {com.acme: 1}

  - id: acme.refused
    why: It would change the shape, so that the audit has a refusal.
    match: Relu(x)
    rewrite: ReduceSum(x)
