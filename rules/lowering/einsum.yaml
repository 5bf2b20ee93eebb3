# Einsum of one or two operands, for a target that lacks it, from ReduceSum, Transpose and MatMul.
# A label that one operand has twice, as in a diagonal, is left alone.
version: 1
use: builtin:definitions.yaml

functions:
  letters(text): '[letter for letter in split(text, "") if letter not in ["", " "]]'
  # The axes under an ellipsis are labelled with digits, from the last, so that they line up.
  digits(count): reversed(split("0123456789", "")[:count])
  labels(term, rank): |
    all_of = letters(term)
    dots = index(all_of + ["."], ".")
    all_of[:dots] + digits(rank - len(all_of) + 3) + all_of[dots + 3:] if "." in term else all_of
  operand_labels(equation, place, x): labels(split(split(equation, "->")[0], ",")[place], x.rank)
  # With no arrow, the result has the ellipsis and then the letters that occur once, in order.
  result_labels(equation, given, rank): |
    alphabet = split("abcdefghijklmnopqrstuvwxyz", "")
    once = [letter for letter in alphabet if len(among(given, [letter])) == 1]
    (labels(split(equation, "->")[1], rank) if "->" in equation
     else digits(rank - len(once)) + once)
  # Runtimes differ on where the capitals go in that order.
  is_clear(equation): '"->" in equation or matches(equation, "[^A-Z]*")'

  among(items, others): "[item for item in items if item in others]"
  not_among(items, others): "[item for item in items if item not in others]"
  name_each_axis_once(names, x): >
    len(names) == x.rank and all(index(names, name) == axis for axis, name in enumerate(names))
  sizes(x, names, wanted): "[x.shape[index(names, name)] for name in wanted]"

  permuted(x, names, wanted): >
    x if names == wanted else Transpose(x, perm=[index(names, name) for name in wanted])
  # The wanted axes in that order, and the sum over all others.
  arranged(x, names, wanted): |
    axes = [index(names, name) for name in not_among(names, wanted)]
    permuted(ReduceSum(x, axes=axes, keepdims=0) if len(axes) > 0 else x,
             among(names, wanted), wanted)
  as_shape(x, shape): x if provable(x.shape == shape) else Reshape(x, shape=shape)

rules:
  - id: einsum-as-transpose
    why: An Einsum of one operand only sums over axes, and reorders the others.
    fidelity: rounding
    match: y = Einsum(x, equation=equation)
    let:
      names: operand_labels(equation, 0, x)
      result: result_labels(equation, names, y.rank)
    where:
      - not supported(y) and is_float(x.dtype) and is_clear(equation)
      - name_each_axis_once(names, x) and name_each_axis_once(result, y)
    rewrite: arranged(x, names, result)
    examples:
      - given: (float[2,3,4] x) => (float[3,2] y) { y = Einsum<equation="ijk->ji">(x) }
        becomes: Transpose(ReduceSum(x, axes=[2], keepdims=0), perm=[1, 0])
      - given: (float[2,3,4] x) => (float[2,4,3] y) { y = Einsum<equation="aji">(x) }
        becomes: Transpose(x, perm=[0, 2, 1])
      - given: (float[3,3] x) => (float[3] y) { y = Einsum<equation="ii->i">(x) }
        unchanged: true

  - id: einsum-as-batched-matmul
    why: Each label is a batch axis of a MatMul, or part of its rows, its columns or its sum.
    fidelity: rounding
    match: y = Einsum(a, b, equation=equation)
    let:
      left: operand_labels(equation, 0, a)
      right: operand_labels(equation, 1, b)
      result: result_labels(equation, left + right, y.rank)
      batch: among(among(result, left), right)
      rows: not_among(result, right)
      columns: not_among(result, left)
      summed: not_among(among(left, right), result)
      front: sizes(a, left, batch)
      depth: prod(sizes(a, left, summed))
    where:
      - not supported(y) and is_float(a.dtype) and is_clear(equation)
      - name_each_axis_once(left, a) and name_each_axis_once(right, b)
      - name_each_axis_once(result, y) and not provable(prod(y.shape) == 0)
      # An Einsum would broadcast a size of 1.
      - sizes(a, left, batch + summed) == sizes(b, right, batch + summed)
    rewrite: |
      first = as_shape(arranged(a, left, batch + rows + summed),
                       front + [prod(sizes(a, left, rows)), depth])
      second = as_shape(arranged(b, right, batch + summed + columns),
                        front + [depth, prod(sizes(b, right, columns))])
      product = as_shape(MatMul(first, second),
                         front + sizes(a, left, rows) + sizes(b, right, columns))
      permuted(product, batch + rows + columns, result)
    examples:
      - given: |
          (float[B,3,2,4] q, float[B,5,2,4] k) => (float[B,2,3,5] y) {
            y = Einsum<equation="bqhd,bkhd->bhqk">(q, k)
          }
        becomes: MatMul(Transpose(q, perm=[0, 2, 1, 3]), Transpose(k, perm=[0, 2, 3, 1]))
      - given: |
          (float[2,3,4,5] a, float[5,2,4] b) => (float[2,3,2] y) {
            y = Einsum<equation="abij, jki">(a, b)
          }
        becomes: Reshape(MatMul(Reshape(a, [6, 20]), Reshape(Transpose(b, **_), _)), _)
      - given: |
          (float[2,1] a, float[3,4] b) => (float[2,4] y) { y = Einsum<equation="ij,jk->ik">(a, b) }
        unchanged: true
