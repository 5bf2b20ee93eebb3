# The DLA's Resize takes whole scales, and knows only some of the ways to say the same sampling.
version: 1
use: builtin:lowering/convolution.yaml

rules:
  - id: dla-resize-by-scales
    why: Whole multiples of the sizes are scales, at which PyTorch's half pixels are the usual ones.
    match: |
      y = Resize(x, scales=given, sizes=sizes, mode=mode, nearest_mode=rounding,
                 coordinate_transformation_mode=way, cubic_coeff_a=_)
    let:
      scales: "[after // before for before, after in zip(x.shape[2:], y.shape[2:])]"
    where:
      - is_image(x) and mode != "cubic"
      - way in ["asymmetric", "half_pixel", "pytorch_half_pixel"]
      - sizes is not none or way == "pytorch_half_pixel"
      - static(scales) and min(scales) >= 1 and (given is none or given == [1, 1] + scales)
      - y.shape == x.shape[:2] + [size * scale for size, scale in zip(x.shape[2:], scales)]
    rewrite: |
      Resize(x, scales=[1, 1] + scales, mode=mode, nearest_mode=rounding,
             coordinate_transformation_mode="asymmetric" if way == "asymmetric" else "half_pixel")
    examples:
      - given: |
          (float[1,2,2,3] x) => (float[1,2,4,9] y) <int64[4] s = {1, 2, 4, 9}> {
            y = Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(x, , , s)
          }
        becomes: Resize(x, scales=[1, 1, 2, 3], mode="linear")
      - given: |
          (float[1,2,2,3] x) => (float[1,2,4,7] y) <int64[4] s = {1, 2, 4, 7}> {
            y = Resize(x, , , s)
          }
        unchanged: true
