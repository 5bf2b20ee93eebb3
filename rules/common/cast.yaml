# Changes of element type.
version: 1

rules:
  - id: cast-noop
    why: The value has that element type already.
    match: Cast(x, to=t, **_)
    where: x.dtype == t
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) { c = Cast<to=1>(x)  y = Neg(c) }
        becomes: Neg(x)
      - given: (float[2] x) => (double[2] y) { c = Cast<to=11>(x)  y = Neg(c) }
        unchanged: true

  - id: cast-chain
    why: A Cast that loses nothing adds nothing to the Cast after it.
    match: Cast(Cast(x, to=mid, **_), to=last, **rest)
    where:
      - lossless(x.dtype, mid)
      # The text of a number depends on the type that it is printed from.
      - last != string
      # This round trip saturates infinity, and a Cast to the same type does not.
      - not (last == x.dtype == float8e5m2)
      # ONNX Runtime takes the -0 of these types for true.
      - not (last == bool and x.dtype in [float8e4m3fn, float8e5m2, float4e2m1])
      # ONNX's reference rounds an integer to float32 on its way to this type, and a double not.
      - last != float8e8m0 or lossless(x.dtype, float32)
      # An integer that is out of range wraps around; what a float does is not defined.
      - not (is_integer(x.dtype) and is_float(mid) and is_integer(last)) or lossless(x.dtype, last)
    rewrite: x if x.dtype == last else Cast(x, to=last, **rest)
    shared: true
    examples:
      - given: (float16[2] x) => (int32[2] y) { m = Cast<to=1>(x)  y = Cast<to=6>(m) }
        becomes: Cast(x, to=int32)
      - why: The last Cast keeps its attributes.
        given: |
          (float16[2] x) => (float8e4m3fn[2] y) {
            m = Cast<to=1>(x)
            y = Cast<to=17, saturate=0>(m)
          }
        becomes: Cast(x, to=float8e4m3fn, saturate=0)
      - given: (float[2] x) => (float[2] y) { m = Cast<to=6>(x)  y = Cast<to=1>(m) }
        unchanged: true
      - given: (int32[2] x) => (string[2] y) { m = Cast<to=11>(x)  y = Cast<to=8>(m) }
        unchanged: true
      - given: (float8e5m2[2] x) => (float8e5m2[2] y) { m = Cast<to=1>(x)  y = Cast<to=19>(m) }
        unchanged: true
      - given: (float8e4m3fn[2] x) => (bool[2] y) { m = Cast<to=1>(x)  y = Cast<to=9>(m) }
        unchanged: true
      - given: (int8[2] x) => (uint64[2] y) { m = Cast<to=1>(x)  y = Cast<to=13>(m) }
        unchanged: true

  - id: castlike-as-cast
    why: The other tensor's element type is known, so it need not be read.
    match: CastLike(x, like, **attrs)
    where: like.dtype != none
    rewrite: Cast(x, to=like.dtype, **attrs)
    examples:
      - given: (float[2] x, int32[5] like) => (int32[2] y) { y = CastLike(x, like) }
        becomes: Cast(x, to=int32)
      - why: A function's callers choose the type.
        given: |
          <ir_version: 10, opset_import: ["" : 21, "local" : 1]>
          main (float[2] x, int32[5] like) => (int32[2] y) { y = local.Convert(x, like) }
          <domain: "local", opset_import: ["" : 21]>
          Convert (a, b) => (c) { c = CastLike(a, b) }
        unchanged: true

  - id: gather-narrow-indices
    why: Gather takes int32 indices as they are.
    match: Gather(x, Cast(indices, to=int64, **_), **attrs)
    where: indices.dtype == int32
    rewrite: Gather(x, indices, **attrs)
    shared: true
    examples:
      - given: (float[4] x, int32[2] i) => (float[2] y) { w = Cast<to=7>(i)  y = Gather(x, w) }
        becomes: Gather(x, i)
      - given: (float[4] x, uint8[2] i) => (float[2] y) { w = Cast<to=7>(i)  y = Gather(x, w) }
        unchanged: true

  - id: cast-of-fill
    why: One element can be cast now, in place of all of them later.
    match: Cast(ConstantOfShape(shape, value=fill), to=t)
    where: t in [float16, float32, float64, int8, int16, int32, int64, uint8, bool]
    rewrite: ConstantOfShape(shape, value=Cast(fill, to=t))
    examples:
      - given: |
          (float[N] x) => (int32[N] y) {
            s = Shape(x)
            f = ConstantOfShape<value=float[1] {2.7}>(s)
            y = Cast<to=6>(f)
          }
        becomes: y = ConstantOfShape(_, value=2)
      - given: |
          (float[N] x) => (string[N] y) { s = Shape(x)  f = ConstantOfShape(s)  y = Cast<to=8>(f) }
        unchanged: true

  - id: softmax-without-upcast
    why: >
      Two Casts go. Enable it for a runtime whose float16 Softmax adds up in float32; in any other
      the sum loses digits.
    enabled: false
    fidelity: rounding
    match: Cast(Softmax(Cast(x, to=float32), **attrs), to=float16)
    where: x.dtype == float16
    rewrite: Softmax(x, **attrs)
    examples:
      - given: |
          (float16[4] x) => (float16[4] y) { w = Cast<to=1>(x)  s = Softmax(w)  y = Cast<to=10>(s) }
        becomes: Softmax(x)
      - given: |
          (int32[4] x) => (float16[4] y) { w = Cast<to=1>(x)  s = Softmax(w)  y = Cast<to=10>(s) }
        unchanged: true
