# yaml-language-server: $schema=../../../schemas/rules.json
use: ../chip.yaml

parameters:
  mean:
    type: list
    default: [0.485, 0.456, 0.406]
    why: What training subtracted from red, green and blue, on a scale of 0 to 1.
  std:
    type: list
    default: [0.229, 0.224, 0.225]
    why: What it then divided each by.
  labels:
    type: integer
    default: 5
    why: How many of the likeliest classes to give.

rules:
  - id: acme.camera
    why: The camera gives bytes, with the channels last.
    match: x = input(0)
    where: is_image(x) and not provable(x.shape[1] != 3)
    rewrite: |
      frame = new_input("frame", uint8, [x.shape[0], x.shape[2], x.shape[3], 3])
      scale = [1 / (255 * s) for s in std]
      shift = [-m / s for m, s in zip(mean, std)]
      x = channels_first(Cast(frame, to=x.dtype) * scale + shift)
    examples:
      - given: (float[1,3,2,2] x) => (float[1,3,2,2] y) { y = Relu(x) }
        becomes: Relu(from_chip(Cast(frame, to=float32) * _ + _))
      - why: A grey image is not from this camera.
        given: (float[1,1,2,2] x) => (float[1,1,2,2] y) { y = Relu(x) }
        unchanged: true

  - id: acme.labels
    why: Callers want the likeliest classes, and not all the scores.
    match: scores = output(0)
    where: is_real(scores) and scores.rank == 2 and static(scores.shape[1])
    rewrite: |
      probabilities, best = TopK(Softmax(scores, axis=1), k=min(labels, scores.shape[1]), axis=1)
      new_output("labels", best)
      new_output("probabilities", probabilities)
    examples:
      - given: (float[1,8] x) => (float[1,8] y) { y = Relu(x) }
        becomes: probabilities, labels = TopK(Softmax(Relu(x), **_), k=5, **_)
      - given: (float[8] x) => (float[8] y) { y = Relu(x) }
        unchanged: true

  - id: acme.features
    why: A backbone's features leave the chip with the channels last.
    match: y = output(_)
    where: is_image(y)
    rewrite: y = channels_last(y)
    examples:
      - given: (float[1,2,3,4] x) => (float[1,2,3,4] y) { y = Relu(x) }
        becomes: Transpose(Relu(x), perm=[0, 2, 3, 1])
      - given: (float[8] x) => (float[8] y) { y = Relu(x) }
        unchanged: true
