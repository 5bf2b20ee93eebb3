// Where ONNX's inference and ONNX Runtime disagree, the fact is unknown.

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/facts/transfer.h"
#include "graph/ops/op_traits.h"

namespace regraft::analysis {
namespace {

void forget_sizes_from(const Transfer& t, std::size_t first_axis) {
  for (Fact& output : t.outputs) {
    if (!output.type.shape) continue;
    for (std::size_t axis = first_axis; axis < output.type.shape->size(); ++axis)
      (*output.type.shape)[axis] = Dim();
  }
}

void forget_sizes(const Transfer& t) { forget_sizes_from(t, 0); }
void forget_rank(const Transfer& t) { t.outputs[0].type.shape.reset(); }

/// Whether an input is a constant of whole numbers, on which float arithmetic is exact.
bool is_whole(const Fact* input) {
  if (!input || !input->constant || !ir::Elements::readable(input->type.dtype) ||
      input->constant->size() > kMostTrackedElements) {
    return false;
  }
  const ir::Elements elements(*input->constant);
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double value = ir::to_double(elements[i]);
    if (std::trunc(value) != value || std::abs(value) > 0x1p24) return false;
  }
  return true;
}

/// They differ on a last window that `ceil_mode` adds, and the runtime leaves dilation out of SAME
/// padding.
void pool(const Transfer& t) {
  const bool is_dilated = t.node.attribute("dilations") && pads_itself(t.node);
  if (is_dilated || t.node.integer("ceil_mode", 0) != 0) forget_sizes_from(t, 2);
}

bool any_input_size(const Transfer& t, bool (*holds)(Dim)) {
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    if (t.shape(i) && std::ranges::any_of(*t.shape(i), holds)) return true;
  }
  return false;
}

/// Some of ONNX's inference functions, such as Attention's, compute with a symbol as if it were 0.
void forget_made_up_zeros(const Transfer& t) {
  for (Fact& output : t.outputs) {
    if (!output.type.shape || std::ranges::count(*output.type.shape, Dim(0)) == 0) continue;
    if (any_input_size(t, [](Dim dim) { return dim.is_symbol(); }) &&
        !any_input_size(t, [](Dim dim) { return dim == 0; })) {
      std::ranges::replace(*output.type.shape, Dim(0), Dim());
    }
  }
}

/// It also adds such a 0 to the length of the past.
void attention(const Transfer& t) {
  if (!t.input(4) || !any_input_size(t, [](Dim dim) { return dim.is_symbol(); })) return;
  for (Fact& output : t.outputs.subspan(1)) output.type.shape.reset();
}

/// They split SAME padding differently, and ONNX ignores `output_padding` under it.
void conv_transpose(const Transfer& t) {
  if (pads_itself(t.node)) forget_sizes_from(t, 2);
}

/// ONNX makes 10 * 0.7 a 6 and the runtime a 7, and they round an aspect ratio differently.
void distrust_resize(const Transfer& t) {
  const auto scales = t.node.op->schema->input_named("scales");
  const auto sizes = t.node.op->schema->input_named("sizes");
  const ir::Attribute* policy = t.node.attribute("keep_aspect_ratio_policy");
  const ir::Attribute* mode = t.node.attribute("coordinate_transformation_mode");
  const bool is_exact = sizes && t.input(*sizes)
                            ? !policy || policy->single<std::string>() == "stretch"
                            : scales && is_whole(t.input(*scales)) &&
                                  !(mode && mode->single<std::string>() == "tf_crop_and_resize");
  if (!is_exact) forget_sizes(t);
}

/// Before opset 11 ONNX passes over a negative axis, which the runtime counts from the back.
void unsqueeze(const Transfer& t) {
  const Transfer::List axes = t.operand("axes");
  const auto is_negative = [](Dim axis) { return axis.is_constant() && axis.value() < 0; };
  if (t.node.op->opset < 11 && axes && std::ranges::any_of(*axes, is_negative)) forget_rank(t);
}

/// Also, empty axes squeeze nothing by ONNX, and every unit dimension in the runtime.
void squeeze(const Transfer& t) {
  unsqueeze(t);
  const Transfer::List axes = t.operand("axes", std::vector<Dim>{0});
  if (!axes || axes->empty()) forget_rank(t);
}

/// They round the count of a fractional range at different precisions.
void distrust_range(const Transfer& t) {
  if (!is_whole(t.input(0)) || !is_whole(t.input(1)) || !is_whole(t.input(2))) forget_sizes(t);
}

/// ONNX takes a label's size from the first operand that has it, where it may be a 1 that
/// broadcasts.
void einsum(const Transfer& t) {
  if (!t.outputs[0].type.shape) return;
  for (Dim& dim : *t.outputs[0].type.shape) dim = dim.is_constant() && dim != 1 ? dim : Dim();
}

constexpr auto kDisputed = std::to_array<TransferRule>({
    {"Attention", attention},
    {"AveragePool", pool},
    {"ConvTranspose", conv_transpose},
    {"Einsum", einsum},
    {"LpPool", pool},
    {"MaxPool", pool},
    {"MaxUnpool", forget_sizes},  // The runtime may follow `output_shape`; ONNX does not read it.
    {"Range", distrust_range},
    {"Resize", distrust_resize},
    {"STFT", forget_sizes},   // They differ on what `onesided` defaults to.
    {"Slice", forget_sizes},  // The runtime reads an end of INT_MAX as "to the end" in reverse too.
    {"Squeeze", squeeze},
    {"Unsqueeze", unsqueeze},
    {"Upsample", distrust_resize},
});

}  // namespace

void drop_disputed(const Transfer& transfer) {
  forget_made_up_zeros(transfer);
  dispatch(kDisputed, transfer);
}

}  // namespace regraft::analysis
