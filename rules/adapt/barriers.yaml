# For a converter that takes two ops, and fails where one reads the other. A node that changes
# nothing parts them. `regraft adapt` tries these after all other lowerings.
version: 1

ops:
  Reader: {trait: any, except: [Constant, Identity, If, Loop, Scan, SequenceMap]}

patterns:
  times_one(): _ * 1

functions:
  is_direct(x): x is not none and not const(x) and made_by(x) not in [none, "Identity"]
  is_direct_float(x): is_direct(x) and is_float(x.dtype) and x is not times_one()

rules:
  - id: product-between
    why: The node reads its computed floats times 1. Most converters keep that, and remove an Identity.
    priority: -9
    once: true
    match: y = Reader(*xs, **attrs)
    where:
      - not supported(y) and y is not times_one()
      - any(is_direct_float(x) and not supported(x) for x in xs)
    rewrite: Reader(*[x * 1 if is_direct_float(x) and not supported(x) else x for x in xs], **attrs)
    examples:
      - given: (float[2] x) => (float[2] y) { a = Neg(x)  y = Add(a, x) }
        becomes: Add(Neg(x) * 1, x)
      - given: (int64[2] x) => (int64[2] y) { a = Neg(x)  y = Add(a, x) }
        unchanged: true

  - id: identity-between
    why: The node reads copies of its computed operands.
    priority: -9
    match: y = Reader(*xs, **attrs)
    where: not supported(y) and any(is_direct(x) and not supported(x) for x in xs)
    rewrite: Reader(*[Identity(x) if is_direct(x) and not supported(x) else x for x in xs], **attrs)
    examples:
      - given: (float[2] x) => (float[2] y) { a = Neg(x)  y = Add(a, x) }
        becomes: Add(Identity(Neg(x)), x)
      - given: (int64[2] x) => (int64[2] y) { a = Neg(x)  y = Abs(a) }
        becomes: Abs(Identity(Neg(x)))
      - given: (float[2] x) => (float[2] y) { y = Neg(x) }
        unchanged: true
