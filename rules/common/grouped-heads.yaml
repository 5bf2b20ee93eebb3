# Grouped heads of attention, for a target that has no op for them. To repeat the keys and the values
# is to copy the whole cache at each step of decoding.
version: 1
use: builtin:definitions.yaml

functions:
  # Each of the shared heads times the rows of all the heads of x that it serves.
  grouped_product(x, shared): |
    heads, rows = [x.shape[1], Gather(Shape(x), [2])]
    groups = Reshape(x, Concat([0, shared.shape[1]], rows * (heads // shared.shape[1]), [0], axis=0))
    Reshape(MatMul(groups, shared), Concat([0, heads], rows, [0], axis=0))

rules:
  - id: grouped-heads-as-rows
    why: The heads that share their keys or values can be more rows of one product.
    fidelity: rounding
    enabled: false
    priority: 1
    opset: ">=13"
    match: |
      all_heads = repeated(single, wide)
      scaled = Mul?(all_heads, factor)
      turned = Transpose?(scaled, perm=[0, 1, 3, 2])
      y = MatMul(x, turned)
    where:
      - x.rank == all_heads.rank == 4 and single.shape[2] == 1 and wide.shape[2] > 1
      - x.shape[1] == all_heads.shape[1] and is_float(x.dtype)
      - factor is none or (is_scalar(factor, x) and is_wide(x) and is_moderate(factor))
    rewrite: |
      heads = Squeeze(single, axes=[2])
      grouped_product(x * factor if factor else x,
                      heads if turned == scaled else Transpose(heads, perm=[0, 1, 3, 2]))
    examples:
      - given: |
          (float[N,4,S,2] q, float[N,2,3,2] k) => (float[N,4,S,3] y)
          <int64[1] a = {2}, int64[5] e = {1, 2, 2, 3, 2}, int64[4] s = {0, 4, 3, 2}, float c = {0.5}> {
            u = Unsqueeze(k, a)  w = Expand(u, e)  r = Reshape(w, s)  m = Mul(r, c)
            t = Transpose<perm=[0,1,3,2]>(m)  y = MatMul(q, t)
          }
        becomes: Reshape(MatMul(Reshape(q * 0.5, _), Transpose(_, **_)), _)
      - given: |
          (float[N,4,S,3] p, float[N,2,3,2] v) => (float[N,4,S,2] y)
          <int64[1] a = {2}, int64[5] e = {1, 2, 2, 3, 2}, int64[4] s = {0, 4, 3, 2}> {
            u = Unsqueeze(v, a)  w = Expand(u, e)  r = Reshape(w, s)  y = MatMul(p, r)
          }
        becomes: Reshape(MatMul(Reshape(p, _), Squeeze(_, _)), _)
      - why: One head of queries is broadcast.
        given: |
          (float[N,1,S,3] p, float[N,2,3,2] v) => (float[N,4,S,2] y)
          <int64[1] a = {2}, int64[5] e = {1, 2, 2, 3, 2}, int64[4] s = {0, 4, 3, 2}> {
            u = Unsqueeze(v, a)  w = Expand(u, e)  r = Reshape(w, s)  y = MatMul(p, r)
          }
        unchanged: true
