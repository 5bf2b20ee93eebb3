# Shifting and packing bits, as arithmetic on int64.
version: 1
use: builtin:lowering/steps.yaml

functions:
  powers_of(radix, count): "[radix ** i for i in range(count)]"

  # How many bits a group of codes takes.
  group_width(radix, group): len([power for power in powers_of(2, 63) if power < radix ** group])
  # These work along the last axis. The first puts an axis there, or back.
  turned(x, axis): x if axis == x.rank - 1 else Transpose(x, perm=swapping_last(axis, x.rank))
  cut_or_padded(x, size): >
    x if x.shape[-1] == size else Pad(x, [0] * (2 * x.rank - 1) + [size - x.shape[-1]])
  # Each number becomes so many digits, the lowest first.
  as_digits(x, radix, count): >
    x if count == 1
    else Reshape(Mod(Unsqueeze(x, axes=[x.rank]) / powers_of(radix, count), radix),
                 shape=[0] * (x.rank - 1) + [x.shape[-1] * count])
  # And back, to `total` numbers.
  as_numbers(x, radix, count, total): |
    digits = cut_or_padded(x, total * count)
    (digits if count == 1
     else MatMul(Reshape(digits, shape=[0] * (x.rank - 1) + [total, count]), powers_of(radix, count)))

rules:
  - id: bit-shift-as-arithmetic
    why: A shift multiplies or divides by a power of two, here in two halves that fit an int64.
    opset: ">=28"
    match: y = BitShift(x, shift, direction=direction)
    let:
      wide: uint64 if x.dtype == uint64 else int64
    where: not supported(y)
    rewrite: |
      given = as_type(shift, int64)
      count = Where(Or(Less(given, 0), Greater(given, bits_of(x.dtype))), 64, given)
      half = count / 2
      result = as_type(x, wide)
      for part in [half, count - half]:
        power = Gather(tensor(powers_of(2, 33), wide), part)
        result = result * power if direction == "LEFT" else (result - Mod(result, power)) / power
      as_type(result, x.dtype)
    examples:
      - given: |
          (int8[5] x) => (int8[5] y) <int8[5] n = {-1, 0, 3, 7, 8}> {
            y = BitShift<direction="RIGHT">(x, n)
          }
        becomes: Cast((_ - Mod(_, _)) / _, to=int8)
      - given: (int64[9] x, int64[9] n) => (int64[9] y) { y = BitShift<direction="LEFT">(x, n) }
        becomes: x * Gather(_, _) * Gather(_, _)
      - given: (int64[9] x) => (int64[9] y) { y = BitwiseNot(x) }
        unchanged: true

  - id: pack-as-arithmetic
    why: The codes are the digits of a group's number, whose bits are the digits of the words.
    opset: ">=29"
    match: y = Pack(x, axis=a, bits=bits, radix=base, group_size=size, output_type=_)
    let:
      radix: base or 2 ** bits
      group: size or 1
    where: not supported(y) and static(x.shape[a]) and x.shape[a] > 0
    rewrite: |
      codes = Cast(turned(x, a), to=int64)
      groups = as_numbers(codes, radix, group, (x.shape[a] + group - 1) // group)
      stream = as_digits(groups, 2, group_width(radix, group))
      turned(Cast(as_numbers(stream, 2, bits_of(y.dtype), y.shape[a]), to=y.dtype), a)
    examples:
      - given: |
          (uint8[7,N] x) => (uint8[2,N] y) <uint8 three = {3}> {
            codes = Mod(x, three)  y = Pack<axis=0, radix=3, group_size=5>(codes)
          }
        becomes: Transpose(Cast(MatMul(_, _), to=uint8))
      - given: (uint8[N] x) => (uint8[?] y) { y = Pack<bits=8>(x) }
        unchanged: true

  - id: unpack-as-arithmetic
    why: The bits of the words are the digits of each group's number, whose digits are the codes.
    opset: ">=29"
    match: y = Unpack(x, count, axis=a, bits=bits, radix=base, group_size=size)
    let:
      radix: base or 2 ** bits
      group: size or 1
      width: group_width(radix, group)
    where: not supported(y) and static(x.shape[a]) and x.shape[a] * bits_of(x.dtype) >= width
    rewrite: |
      stream = as_digits(Cast(turned(x, a), to=int64), 2, bits_of(x.dtype))
      groups = as_numbers(stream, 2, width, stream.shape[-1] // width)
      codes = Slice(as_digits(groups, radix, group), [0], Max(count, [0]), [x.rank - 1])
      turned(Cast(codes, to=uint8), a)
    examples:
      - given: (uint8[N,2] x) => (uint8[N,5] y) <int64 n = {5}> { y = Unpack<bits=3>(x, n) }
        becomes: Cast(Slice(MatMul(_, [1, 2, 4]), *_), to=uint8)
      - given: (uint8[N] x, int64 n) => (uint8[?] y) { y = Unpack<bits=3>(x, n) }
        unchanged: true
