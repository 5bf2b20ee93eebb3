rules:
  - id: div-as-mul
    match: Div(x, d)
    where: [is_float(x.dtype), is_power_of_two(d)]
    rewrite: Mul(x, Reciprocal(d))
