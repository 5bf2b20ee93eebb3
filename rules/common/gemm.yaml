# Products of matrices: what a Gemm can take in, and where a MatMul needs no Reshapes.
version: 1
use: builtin:definitions.yaml

functions:
  has_gemm(x): is_wide(x) or x.dtype == float16
  are_plain_matrices(a, b): a.rank == 2 and b.rank == 2 and has_gemm(a) and not is_quantized(b)
  # A Gemm adds its partial sums to the bias, so a large one would round each of them.
  is_bias(c, product): within(c, product) and not provable(largest_magnitude(c) > 256)
  flipped(flag): 0 if flag else 1
  are_distinct(items): all(index(items, item) == i for i, item in enumerate(items))
  letters(term): '[letter for letter in split(term, "") if letter != " "]'

rules:
  - id: matmul-add-as-gemm
    why: A Gemm can add the bias.
    fidelity: rounding
    match: |
      product = MatMul(a, b)
      product + c | Sum(product, c)
    where: are_plain_matrices(a, b) and is_bias(c, product)
    rewrite: Gemm(a, b, c)
    examples:
      - given: |
          (float[N,3] a, float[3,2] b, float[2] c) => (float[N,2] y) {
            p = MatMul(a, b)
            y = Add(c, p)
          }
        becomes: Gemm(a, b, c)
      - why: N may be 1, and a Gemm's bias cannot widen its result.
        given: |
          (float[N,3] a, float[3,2] b, float[4,2] c) => (float[4,2] y) {
            p = MatMul(a, b)
            y = Add(p, c)
          }
        unchanged: true

  - id: transposed-matmul-as-gemm
    why: A Gemm can read either matrix transposed.
    fidelity: rounding
    opset: ">=11"
    match: MatMul(Transpose(a, perm=[1, 0]) | left, Transpose(b, perm=[1, 0]) | right)
    where:
      - are_plain_matrices(a or left, b or right)
      # A constant is better transposed once and for all, unless others read it too.
      - any(v is not none and not (const(v) and use_count(v) == 1) for v in [a, b])
    rewrite: Gemm(a or left, b or right, transA=1 if a else 0, transB=1 if b else 0)
    examples:
      - given: (float[2,3] a, float[4,3] b) => (float[2,4] y) { t = Transpose(b)  y = MatMul(a, t) }
        becomes: Gemm(a, b, transB=1)
      - given: |
          (float[5,2,3] a, float[4,3] b) => (float[5,2,4] y) { t = Transpose(b)  y = MatMul(a, t) }
        unchanged: true

  - id: transpose-into-gemm
    why: A Gemm can read either matrix transposed.
    fidelity: rounding
    match: |
      Gemm(Transpose(a, perm=[1, 0]) | left, Transpose(b, perm=[1, 0]) | right, c?,
           transA=ta, transB=tb, **attrs)
    where: (a or b) is not none
    rewrite: |
      Gemm(a or left, b or right, c, transA=flipped(ta) if a else ta,
           transB=flipped(tb) if b else tb, **attrs)
    shared: true
    examples:
      - given: |
          (float[2,3] a, float[3,4] b) => (float[2,4] y) {
            t = Transpose(b)
            y = Gemm<transB=1>(a, t)
          }
        becomes: Gemm(a, b)
      - given: |
          (float[2,2] a, float[2,2] b) => (float[2,2] y) {
            t = Transpose<perm=[0,1]>(a)
            y = Gemm(t, b)
          }
        unchanged: true

  - id: gemm-transposed
    why: The transpose of a product is the product of the transposes, in the other order.
    fidelity: rounding
    match: Transpose(Gemm(a, b, transA=ta, transB=tb, **attrs), perm=[1, 0])
    where: not is_quantized(b)
    rewrite: Gemm(b, a, transA=flipped(tb), transB=flipped(ta), **attrs)
    examples:
      - given: |
          (float[2,3] a, float[4,3] b) => (float[4,2] y) {
            g = Gemm<transB=1>(a, b)
            y = Transpose(g)
          }
        becomes: Gemm(b, a, transB=1)
      - given: |
          (float[2,3] a, float[3,2] b, float[2] c) => (float[2,2] y) {
            g = Gemm(a, b, c)
            y = Transpose(g)
          }
        unchanged: true

  - id: gemm-add
    why: A Gemm without a bias can take one.
    fidelity: rounding
    match: |
      product = Gemm(a, b, beta=_, **attrs)
      product + c | Sum(product, c)
    where: is_bias(c, product) and not is_quantized(b)
    rewrite: Gemm(a, b, c, **attrs)
    examples:
      - given: |
          (float[2,3] a, float[3,2] b, float[2] c) => (float[2,2] y) {
            g = Gemm<alpha=2.0, beta=3.0>(a, b)
            y = Sum(g, c)
          }
        becomes: Gemm(a, b, c, alpha=2)
      - given: |
          (float[2,3] a, float[3,2] b, float[1,1,2] c) => (float[1,2,2] y) {
            g = Gemm(a, b)
            y = Add(g, c)
          }
        unchanged: true

  - id: gemm-zero-bias
    why: It adds nothing.
    fidelity: rounding
    opset: ">=11"
    match: Gemm(a, b, c, **attrs)
    where: c is zeros()
    rewrite: Gemm(a, b, **attrs)
    examples:
      - given: |
          (float[2,3] a, float[3,2] b) => (float[2,2] y) <float[2] c = {0, 0}> { y = Gemm(a, b, c) }
        becomes: Gemm(a, b)
      - opset: 9
        given: |
          (float[2,3] a, float[3,2] b) => (float[2,2] y) <float[2] c = {0, 0}> { y = Gemm(a, b, c) }
        unchanged: true

  - id: gemm-between-reshapes
    why: The rows are flattened only because a Gemm needs a matrix, and a MatMul does not.
    fidelity: rounding
    match: |
      product = Gemm(reshaped(x), w, c?, transB=tb)
      y = Reshaping(product, *_, **_)
    where:
      - y.shape == x.shape[:-1] + product.shape[1:] and x.shape[-1] == w.shape[1 if tb else 0]
      - product.rank == 2 and (c is none or c.rank <= 1)
      - (tb == 0 or foldable(w)) and not is_quantized(w)
    rewrite: |
      rows = MatMul(x, Transpose(w, perm=[1, 0]) if tb else w)
      rows + c if c else rows
    examples:
      - given: |
          (float[N,4,2] x, float[1] c) => (float[N,4,1] y)
          <float[1,2] w = {1, 2}, int64[3] s = {-1, 4, 1}> {
            f = Flatten<axis=2>(x)
            g = Gemm<transB=1>(f, w, c)
            y = Reshape(g, s)
          }
        becomes: MatMul(x, [[1], [2]]) + c
      - given: |
          (float[N,4,2] x, float[2,1] w, float[1] c) => (float[N,4,1] y) <int64[3] s = {-1, 4, 1}> {
            f = Flatten<axis=2>(x)
            g = Gemm<beta=2.0>(f, w, c)
            y = Reshape(g, s)
          }
        unchanged: true

  - id: matmul-add-as-flat-gemm
    why: >
      For a runtime whose Gemm is much faster than its MatMul. It adds a node, and undoes
      gemm-between-reshapes, which must be off.
    enabled: false
    fidelity: rounding
    match: y = MatMul(x, w) + c
    where:
      - x.rank > 2 and w.rank == 2 and has_gemm(x) and not is_quantized(w)
      - c.shape == w.shape[1:]
      - static(w.shape) and min(w.shape) > 0 and len([n for n in y.shape if not static(n)]) <= 1
      - not provable(prod(y.shape) == 0)
    rewrite: Reshape(Gemm(Reshape(x, shape=[-1, w.shape[0]]), w, c), shape=y.shape)
    examples:
      - given: |
          (float[N,4,3] x, float[3,2] w, float[2] c) => (float[N,4,2] y) {
            p = MatMul(x, w)
            y = Add(p, c)
          }
        becomes: Reshape(Gemm(Reshape(x, [-1, 3]), w, c), [-1, 4, 2])
      - given: |
          (float[N,4,3] x, float[3,2] w, float[4,2] c) => (float[N,4,2] y) {
            p = MatMul(x, w)
            y = Add(p, c)
          }
        unchanged: true
      - why: In the last Reshape, the 0 would copy another size.
        given: |
          (float[1,0,1] x, float[1,1] w, float[1] c) => (float[1,0,1] y) {
            p = MatMul(x, w)  y = Add(p, c)
          }
        unchanged: true

  - id: matmul-between-reshapes
    why: The Reshapes only regroup the axes that a MatMul goes through one by one.
    fidelity: rounding
    match: |
      left = reshaped(a)
      right = reshaped(b) | w
      y = Reshaping(MatMul(left, right), *_, **_)
    let:
      is_by_rows: w.rank == 2 and left.shape[-1] == a.shape[-1]
      is_by_batches: >
        a.shape[-2:] == left.shape[-2:] and b.shape[-2:] == right.shape[-2:]
        and a.shape[:-2] == b.shape[:-2] and left.shape[:-2] == right.shape[:-2]
        and min(a.rank, b.rank, left.rank, right.rank) >= 2
    where: (is_by_rows or is_by_batches) and y.shape == a.shape[:-1] + right.shape[-1:]
    rewrite: MatMul(a, b or w)
    shared: [left, right]
    examples:
      - given: |
          (float[2,3,1,4] a, float[2,3,4,2] b) => (float[2,3,1,2] y)
          <int64[3] l = {6, 1, 4}, int64[3] r = {6, 4, 2}, int64[4] s = {2, 3, 1, 2}> {
            left = Reshape(a, l)
            right = Reshape(b, r)
            p = MatMul(left, right)
            y = Reshape(p, s)
          }
        becomes: y = MatMul(a, b)
      - given: |
          (float[2,4] a, float[2,2] w) => (float[2,4] y)
          <int64[2] l = {4, 2}, int64[2] s = {2, 4}> {
            left = Reshape(a, l)
            p = MatMul(left, w)
            y = Reshape(p, s)
          }
        unchanged: true

  - id: einsum-as-matmul
    why: The equation is a product of matrices, for which every runtime has a fast kernel.
    fidelity: rounding
    match: Einsum(a, b, equation=equation)
    let:
      sides: split(equation, "->")
      left: letters(split(sides[0], ",")[0])
      right: letters(split(sides[0], ",")[1])
      result: letters(sides[1])
      # The order in which a MatMul wants the axes of b.
      wanted: (left[:-2] if len(right) > 2 else []) + [left[-1], result[-1]]
      perm: "[index(right, letter) for letter in wanted]"
    where:
      - has_gemm(a) and "." not in equation and len(left) >= 2
      - result[:-1] == left[:-1] and are_distinct(left + result[-1:])
      - sorted(perm) == range(len(right)) and (perm == sorted(perm) or foldable(b))
      # An Einsum would broadcast a size of 1 here.
      - a.shape[-1] == b.shape[perm[-2]]
    rewrite: MatMul(a, b if perm == sorted(perm) else Transpose(b, perm=perm))
    examples:
      - given: |
          (float[2,3,4] a, float[2,4,5] b) => (float[2,3,5] y) {
            y = Einsum<equation="bij, bjk->bik">(a, b)
          }
        becomes: MatMul(a, b)
      - given: |
          (float[2,3,2] a) => (float[2,3,1] y) <float[1,2] w = {1, 2}> {
            y = Einsum<equation="bij,kj->bik">(a, w)
          }
        becomes: MatMul(a, [[1], [2]])
      - given: |
          (float[3,3] a, float[3,3] b) => (float[3,3] y) { y = Einsum<equation="ij,jk->ki">(a, b) }
        unchanged: true
