# yaml-language-server: $schema=../../schemas/rules.json
# What the target file and the rules both need to know.
parameters:
  firmware:
    type: version
    default: "1.4"
    why: The oldest firmware that is to run the model.

functions:
  is_image(v): v.dtype in [float16, float32] and v.rank == 4 and static(v.shape)
