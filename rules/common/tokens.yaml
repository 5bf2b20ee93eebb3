# Images whose height and width are computed only so that they can be told apart again.
version: 1
use: builtin:definitions.yaml

ops:
  Norm: [LayerNormalization, RMSNormalization]

patterns:
  written_norm(x, power, eps, gain):
    match: |
      centred = x - ReduceMean(x, axes=[2])
      y = centred / Sqrt(ReduceMean(centred ** power, axes=[2]) + eps) * gain
    where: all(per_channel(c) for c in [power, eps, gain])

functions:
  per_channel(c): c is none or (const(c) and c.rank <= 1)
  write_norm(x, power, eps, gain): |
    centred = x - ReduceMean(x, axes=[-1])
    centred / Sqrt(ReduceMean(centred ** power, axes=[-1]) + eps) * gain
  linear(x, w, b): |
    product = x if w is none else MatMul(x, w)
    product if b is none else product + b

rules:
  - id: tokens-round-trip
    why: These ops work on each token alone, so the image need not be flattened for them.
    for:
      - norm: Norm?(tokens, gain, bias?, axis=2, **attrs)
        again: image if gain is none else Norm(image, gain, bias, axis=-1, **attrs)
      - norm: Add?(written_norm(tokens, power, eps, gain), bias)
        again: linear(write_norm(image, power, eps, gain), none, bias)
    match: |
      flat = Reshape(x, _, **_)
      tokens = Transpose?(flat, perm=there)
      hidden = Unary?(Add?(MatMul?($norm, w1), b1), *bounds, **activation)
      result = Add?(MatMul?(hidden, w2), b2)
      y = Reshape(Transpose?(result, perm=back), target, **_)
    let:
      grid: x.shape[1:-1] if there is none else x.shape[2:]
      channels: result.shape[2:]
    where:
      - y.rank == x.rank > 3 and flat.rank == 3
      - all(perm is none or perm == [0, 2, 1] for perm in [there, back])
      - tokens.shape[0] == x.shape[0] and tokens.shape[2] == x.shape[-1 if there is none else 1]
      - y.shape == x.shape[:1] + (grid + channels if back is none else channels + grid)
      - all(per_channel(c) for c in [gain, bias, b1, b2])
      # Converters know a linear layer best at a low rank, so it moves only to save computed sizes.
      - all(w is none or (w.rank == 2 and not const(target)) for w in [w1, w2])
    rewrite: |
      last = [0] + range(2, x.rank) + [1]
      image = x if there is none else Transpose(x, perm=last)
      inner = linear($again, w1, b1)
      outer = linear(inner if bounds is none else Unary(inner, *bounds, **activation), w2, b2)
      y = outer if back is none else Transpose(outer, perm=inverse(last))
    examples:
      - given: |
          (float[2,3,H,W] x, float[3,3] w) => (float[2,3,H,W] y)
          <int64[3] f = {2, 3, -1}, float[3] g = {1, 2, 3}> {
            r = Reshape(x, f)
            t = Transpose<perm=[0,2,1]>(r)
            n = LayerNormalization(t, g)
            m = MatMul(n, w)
            a = Relu(m)
            b = Transpose<perm=[0,2,1]>(a)
            s = Shape(x)
            y = Reshape<allowzero=1>(b, s)
          }
        becomes: |
          n = LayerNormalization(Transpose(x, perm=[0, 2, 3, 1]), _)
          Transpose(Relu(MatMul(n, w)), perm=[0, 3, 1, 2])
      - opset: 13
        given: |
          (float[1,2,2,3] x) => (float[1,2,2,3] y)
          <int64[3] f = {1, 4, 3}, int64[4] s = {1, 2, 2, 3}, float two = {2}, float e = {0.5}> {
            t = Reshape(x, f)
            m = ReduceMean<axes=[-1]>(t)
            c = Sub(t, m)
            p = Pow(c, two)
            v = ReduceMean<axes=[-1]>(p)
            a = Add(v, e)
            d = Sqrt(a)
            n = Div(c, d)
            g = Mul(n, two)
            y = Reshape(g, s)
          }
        becomes: y = (x - ReduceMean(x, axes=[3])) / _ * 2
      - why: This normalizes all tokens together.
        given: |
          (float[1,2,2,3] x) => (float[1,2,2,3] y)
          <int64[3] f = {1, 4, 3}, int64[4] s = {1, 2, 2, 3}, float[3] g = {1, 2, 3}> {
            t = Reshape(x, f)
            n = LayerNormalization<axis=1>(t, g)
            y = Reshape(n, s)
          }
        unchanged: true

  - id: merge-axes-before-transpose
    why: The axes stay together and are flattened afterwards, so their sizes need not be computed.
    match: |
      r = Reshape(x, s, **_)
      t = Transpose(r, perm=p)
      Reshape(t, shape=target)
    let:
      open: >
        [i for i, size in enumerate(r.shape)
         if not static(size) and not provable(size == x.shape[i])]
      merged: range(open[0], open[-1] + 1)
      place: index(p, open[0])
      front: r.shape[:open[0]]
      back: r.shape[open[-1] + 1:]
      # Beside a -1, these cannot be 0.
      copied: "[t.shape[i] for i, size in enumerate(target) if size == 0 and -1 in target]"
    where:
      - not const(s) and len(merged) > 1 and p[place:place + len(merged)] == merged
      - static(back) and 0 not in target[place:]
      - all(size > 0 or any(provable(size == each) for each in copied) for size in front + back)
    rewrite: |
      joined = Reshape(x, shape=[size if static(size) else 0 for size in front] + [-1] + back)
      perm = [i if i <= open[0] else i - len(merged) + 1 for i in p if i not in merged[1:]]
      Reshape(Transpose(joined, perm=perm), shape=target)
    examples:
      - given: |
          (float[N,6,H,W] x) => (float[N,?,3] y)
          <int64[2] anchors = {2, 3}, int64[3] f = {0, -1, 3}> {
            n = Shape<end=1>(x)
            grid = Shape<start=2>(x)
            s = Concat<axis=0>(n, anchors, grid)
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,3,4,2]>(r)
            y = Reshape(t, f)
          }
        becomes: Reshape(Transpose(Reshape(x, [0, 2, 3, -1]), perm=[0, 1, 3, 2]), [0, -1, 3])
      - why: Height and width trade places.
        given: |
          (float[N,6,H,W] x) => (float[N,?,3] y)
          <int64[2] anchors = {2, 3}, int64[3] f = {0, -1, 3}> {
            n = Shape<end=1>(x)
            grid = Shape<start=2>(x)
            s = Concat<axis=0>(n, anchors, grid)
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,4,3,2]>(r)
            y = Reshape(t, f)
          }
        unchanged: true
