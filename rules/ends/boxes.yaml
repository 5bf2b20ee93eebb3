# Gives a detector's few detections in the place of all its candidates.
version: 1

parameters:
  box_layout:
    type: string
    default: yolov8
    choices: [yolov8, yolov5, separate]
    why: >
      One output [batch, 4 + classes, candidates]; one [batch, candidates, 5 + classes] with an objectness;
      or two, [batch, candidates, 4] and [batch, candidates, classes].
  boxes_output: {type: string, default: "", why: "The output that has the boxes; by default, the first."}
  scores_output: {type: string, default: "", why: "The output that has separate scores; by default, the second."}
  box_format:
    type: string
    default: center
    choices: [center, corners, offsets]
    why: A box is x, y, width and height; or its two corners; or offsets from its anchor, as in SSD.
  anchors: {type: list, default: [], why: "For offsets, the [x, y, width, height] of each candidate's anchor."}
  variances: {type: list, default: [0.1, 0.2], why: What the offsets of the center and of the size are multiplied by.}
  score_activation:
    type: string
    default: identity
    choices: [identity, sigmoid, softmax]
    why: What turns the model's scores into probabilities.
  background_class: {type: string, default: absent, choices: [absent, first, last], why: A class that is no object.}
  score_threshold: {type: number, default: 0.25, why: A detection has a higher score than this.}
  iou_threshold: {type: number, default: 0.45, why: "Of two boxes of one class that overlap by more, the better stays."}
  max_boxes: {type: integer, default: 100, why: The most detections of one class in one image.}

functions:
  columns(t, start, end): Slice(t, starts=[start], ends=[end], axes=[2])
  in_float32(t): t if t.dtype == float32 else Cast(t, to=float32)
  flipped(t): Transpose(t, perm=[0, 2, 1])
  activated(scores): >
    Sigmoid(scores) if score_activation == "sigmoid"
    else Softmax(scores, axis=2) if score_activation == "softmax" else scores

  around(center, size): |
    half = size / 2
    Concat(center - half, center + half, axis=2)
  decoded(offsets): |
    assert len(anchors) > 0 and not provable(len(anchors) != offsets.shape[1])
    assert len(variances) == 2
    table = Reshape(tensor(anchors, float32), shape=[1, len(anchors), 4])
    sizes = columns(table, 2, 4)
    center = columns(offsets, 0, 2) * (sizes * variances[0]) + columns(table, 0, 2)
    around(center, Exp(columns(offsets, 2, 4) * variances[1]) * sizes)
  as_corners(raw): >
    decoded(raw) if box_format == "offsets"
    else around(columns(raw, 0, 2), columns(raw, 2, 4)) if box_format == "center" else raw

  # `raw` is [batch, candidates, 4], and `probabilities` [batch, candidates, classes].
  add_detections(raw, probabilities): |
    assert 0 <= iou_threshold <= 1 and max_boxes >= 1
    first = 1 if background_class == "first" else 0
    end = -1 if background_class == "last" else 2 ** 31
    scores = flipped(probabilities if background_class == "absent" else columns(probabilities, first, end))
    corners = as_corners(raw)
    chosen = NonMaxSuppression(corners, scores, [max_boxes], [iou_threshold], [score_threshold])
    new_output("boxes", GatherND(corners, Gather(chosen, [0, 2], axis=1)))
    new_output("scores", GatherND(scores, chosen))
    labels = Gather(chosen, 1, axis=1)
    new_output("labels", labels + 1 if first == 1 else labels)
    new_output("images", Gather(chosen, 0, axis=1))

rules:
  - id: boxes-from-one-output
    why: >
      The new outputs `boxes`, `scores`, `labels` and `images` have a row for each detection that
      NonMaxSuppression leaves: its corners, its score, its class, and its place in the batch.
    opset: ">=11"
    match: y = output(0 if box_layout == "separate" else boxes_output or 0)
    where: box_layout != "separate"
    rewrite: |
      assert y.rank == 3
      rows = flipped(in_float32(y)) if box_layout == "yolov8" else in_float32(y)
      start = 4 if box_layout == "yolov8" else 5
      assert not provable(rows.shape[2] <= start)
      classes = activated(columns(rows, start, 2 ** 31))
      assert start == 4 or score_activation != "softmax"
      add_detections(columns(rows, 0, 4), classes if start == 4 else classes * activated(columns(rows, 4, 5)))
    examples:
      - given: (float[N,6,20] x) => (float[N,6,20] y) { y = Abs(x) }
        becomes: output("scores", GatherND(s, NonMaxSuppression(Concat(*_, axis=2), s, [100], _, [0.25])))
      - given: (float[1,20,7] x) => (float[1,20,7] y) { y = Abs(x) }
        set: {box_layout: yolov5}
        becomes: NonMaxSuppression(_, Transpose(Slice(*_) * Slice(*_), **_), *_)
      - why: There is no room for a class.
        given: (float[N,4,20] x) => (float[N,4,20] y) { y = Abs(x) }
        unchanged: true

  - id: boxes-from-two-outputs
    why: The same where the boxes and the scores are separate outputs.
    opset: ">=11"
    match: |
      raw = output(boxes_output or 0)
      logits = output(scores_output or (1 if box_layout == "separate" else 0))
    where: box_layout == "separate"
    rewrite: |
      assert raw != logits
      assert raw.rank == 3 and logits.rank == 3
      assert not provable(raw.shape[2] != 4 or raw.shape[1] != logits.shape[1])
      add_detections(in_float32(raw), activated(in_float32(logits)))
    examples:
      - given: (float[N,2,4] a, float[N,2,3] b) => (float[N,2,4] y, float[N,2,3] z) { y = Neg(a)  z = Neg(b) }
        set:
          box_layout: separate
          box_format: offsets
          anchors: [[0.25, 0.25, 0.5, 0.5], [0.75, 0.75, 0.5, 0.5]]
          score_activation: softmax
          background_class: first
        becomes: output("labels", Gather(NonMaxSuppression(*_), 1, axis=1) + 1)
      - why: The outputs are the other way round.
        given: (float[N,2,4] a, float[N,2,3] b) => (float[N,2,3] z, float[N,2,4] y) { y = Neg(a)  z = Neg(b) }
        set: {box_layout: separate}
        unchanged: true
