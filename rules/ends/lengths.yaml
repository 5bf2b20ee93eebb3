# Takes the length of each sequence in the place of a mask.
version: 1

parameters:
  mask_input: {type: string, default: attention_mask, why: "The input that has 1 for a token, and 0 for padding."}
  tokens_input: {type: string, default: "", why: "The input whose second axis the mask covers; by default, the first."}
  cache_inputs:
    type: string
    default: ""
    why: >
      An RE2 pattern for the inputs of a decoder's cache, whose last axis but one the mask covers too.
      By default, the usual names of a model with no encoder.
  lengths_name: {type: string, default: lengths, why: The name of the new input.}
  padding_side: {type: string, default: right, choices: [left, right], why: Where a short sequence is padded.}

functions:
  is_cache(v): >
    provable(v.rank >= 4)
    and matches(v.name, cache_inputs or "(?i).*(past|cache)[^.]*([.][0-9]+)?([.](key|value))?")
  # Too narrow a mask would be broadcast, with no error.
  may_be_cache(v): not provable(v.rank < 4) or matches(v.name, "(?i).*(past|cache).*")

rules:
  - id: mask-from-lengths
    why: The model makes its mask from one int64 for each sequence, which counts the cached tokens too.
    opset: ">=11"
    match: mask = input(mask_input)
    let:
      tokens: input(tokens_input or 0)
      caches: "[v for v in inputs() if is_cache(v)]"
      cached: caches[0].shape[-2] if len(caches) > 0 else 0
      is_clear: static(mask.shape[1]) or len(caches) > 0 or not any(may_be_cache(v) for v in inputs())
    rewrite: |
      assert mask.rank == 2
      assert static(mask.shape[1]) or tokens != mask
      assert is_clear or cache_inputs != ""
      width = mask.shape[1] if static(mask.shape[1]) else cached + tokens.shape[1]
      lengths = Unsqueeze(new_input(lengths_name, int64, [mask.shape[0]]), axes=[1])
      ones = tensor(1, int64)
      places = Range(0, width, ones) if padding_side == "right" else Range(width - 1, -1, -ones)
      is_token = Less(places, lengths)
      mask = is_token if mask.dtype == bool else Cast(is_token, to=mask.dtype)
    examples:
      - given: |
          (int64[B,S] ids, int64[B,S] attention_mask) => (int64[B,S] y) { y = Mul(ids, attention_mask) }
        becomes: ids * Cast(Less(Range(0, _, 1), Unsqueeze(input("lengths"), axes=[1])), to=int64)
      - given: |
          (float[B,S] x, float[B,T] attention_mask, float[B,2,P,4] "past_key_values.0.key") => (float[B,T] y) {
            y = Neg(attention_mask) }
        set: {padding_side: left}
        becomes: Neg(Cast(Less(Range(_ + _, -1, -1), _), to=float32))
      - why: This mask may be the encoder's or the decoder's.
        given: |
          (float[B,S] x, float[B,T] attention_mask, float[B,2,P,4] "past.0.decoder.key") => (float[B,T] y) {
            y = Neg(attention_mask) }
        unchanged: true
      - why: No other input says how wide the mask is.
        given: (int64[B,S] attention_mask) => (int64[B,S] y) { y = Neg(attention_mask) }
        unchanged: true
