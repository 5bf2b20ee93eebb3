# yaml-language-server: $schema=../schemas/rules.json
rules:
  - id: square-as-mul
    why: Our accelerator has no Pow.
    fidelity: rounding
    match: Pow(x, 2)
    rewrite: Mul(x, x)
