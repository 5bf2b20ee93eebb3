# What softmax.yaml, argmax.yaml and top-k.yaml share.
version: 1

parameters:
  class_axis: {type: integer, default: -1, why: The axis of the scores along which the classes lie.}
  keep_scores: {type: bool, default: false, why: "Whether the scores stay an output, after the new ones."}

functions:
  axis_of_classes(y): |
    assert -y.rank <= class_axis < y.rank
    class_axis % y.rank
  keep_on_request(y): new_output(y.name, y) if keep_scores else none
