# Any Einsum, one pair of operands at a time. `einsum.yaml` makes fewer nodes of the common ones.
version: 1
use: ["builtin:lowering/einsum.yaml", "builtin:lowering/steps.yaml"]

functions:
  once_each(names): "[name for axis, name in enumerate(names) if index(names, name) == axis]"
  # With one axis for each label: where it has two, its diagonal.
  diagonal(x, names): |
    again = [axis for axis, name in enumerate(names) if index(names, name) < axis]
    kept = x
    for axis in again:
      first = index(names, names[axis])
      kept = Where(Equal(places_along(x, axis), places_along(x, first)), kept, 0)
    ReduceSum(kept, axes=again, keepdims=0) if len(again) > 0 else x
  # With an axis for each of the wanted labels, of size 1 where it lacks that label.
  aligned(x, names, wanted): >
    unsqueezed(permuted(x, names, among(wanted, names)),
               [axis for axis, name in enumerate(wanted) if name not in names])
  # The product of a and b, summed over the last label that they share and that is not needed. Each
  # other label is an axis of the batch, or the rows or the columns. Also the result's labels.
  contracted(a, left, b, right, needed): |
    depth = (["#depth"] + not_among(among(left, right), needed))[-1]
    rows = (["#rows"] + not_among(left, right))[-1]
    columns = (["#columns"] + not_among(right, left))[-1]
    batch = not_among(once_each(left + right), [depth, rows, columns])
    first = aligned(a, left, batch + [rows, depth])
    second = aligned(b, right, batch + [depth, columns])
    # An Einsum would broadcast a size of 1, and a MatMul does not.
    fits = provable(first.shape[-1] == second.shape[-2])
    [MatMul(first if fits else Expand(first, Gather(Shape(second), [-2])),
            second if fits else Expand(second, Concat(Gather(Shape(first), [-1]), [1], axis=0))),
     batch + [rows, columns]]

rules:
  - id: einsum-by-pairs
    why: A MatMul sums over one label and broadcasts the others, and a ReduceSum does the rest.
    fidelity: rounding
    opset: ">=12"
    priority: -1
    match: y = Einsum(*xs, equation=equation)
    let:
      given: "[operand_labels(equation, place, x) for place, x in enumerate(xs)]"
      result: result_labels(equation, [name for names in given for name in names], y.rank)
    where:
      - not supported(y) and is_clear(equation) and name_each_axis_once(result, y)
      - is_float(y.dtype) or y.dtype == int64
      - all(len(names) == x.rank for names, x in zip(given, xs))
    rewrite: |
      total = diagonal(xs[0], given[0])
      names = once_each(given[0])
      for place in range(1, len(xs)):
        needed = result + [name for later in given[place + 1:] for name in later]
        product, its_names = contracted(total, names, diagonal(xs[place], given[place]),
                                        once_each(given[place]), needed)
        names = among(its_names, needed)
        total = arranged(product, its_names, names)
      arranged(total, names, result)
    examples:
      - given: (float[3,3] x) => (float[3] y) { y = Einsum<equation="ii->i">(x) }
        becomes: ReduceSum(Where(_, x, 0), axes=[1], keepdims=0)
      - given: |
          (float[N,2] a, float[2,3] b, float[3,M] c) => (float[N,M] y) {
            y = Einsum<equation="ij,jk,kl->il">(a, b, c)
          }
        becomes: MatMul(MatMul(a, b), c)
      - given: (float[2,3] x) => (float[3,2] y) { y = Einsum<equation="aB">(x) }
        unchanged: true
