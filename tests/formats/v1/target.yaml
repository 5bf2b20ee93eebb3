# A target file of format version 1, with every key. Every release must open it as it is.
version: 1
target: acme-v1
why: A made-up chip.
extends: none
fidelity: lossy
enable: [acme.root-of-square]
disable: cast-chain
use: rules.yaml
parameters:
  max_width: {type: integer, default: 16}
set: {firmware: "1.5"}
ops:
  Simple: [Abs, Ceil, Relu]
patterns:
  simple(v): Simple(v)
functions:
  fits(v): v.shape[-1] <= max_width

stages:
  - name: lower
    rules: [rules.yaml, "builtin:common/cast.yaml"]
    except: castlike-as-cast
    passes:
      - fold-constants: {max_growth: 0, lift_constants: true, merge_initializers: true, inline_ifs: true}
      - cse: {size_limit: 100}
      - prune
  - include: none

supports:
  - match: simple(x)
    why: These have a unit of their own.
    source: Acme manual, section 1
    let: {rank: x.rank}
    where:
      - &rank rank == 2
      - {limit: fits(x), why: A row has to fit a register., source: a forum, confirmed: false}
  - for: [{op: "MatMul(x, _)"}, {op: "Add(x, _)"}, {op: "Concat(*_, **_)"}]
    match: $op
    opset: ">=13"
    confirmed: true
