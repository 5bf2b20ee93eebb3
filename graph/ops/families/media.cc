// Ops on signals, text and encoded images.

#include "graph/ops/families/family.h"

namespace regraft::ops::media {
namespace {

/// The default of a DFT's axis changed when it became an input.
void keep_axis(Conversion& c) {
  if (!c.node.input(2)) c.set("axis", c.operand("axis"));
}

/// Before opset 29 a Hamming window has fixed coefficients, which are not the later defaults.
template <int FortySixths>
Datum old_coefficient(const NodeFacts& /*node*/) {
  return Real{static_cast<float>(FortySixths / 46.0), ir::DType::Float32};
}

void keep_coefficients(Conversion& c) {
  for (const char* name : {"alpha", "beta"}) c.set(name, c.operand(name));
}

void stft_shape(const Transfer& t) {
  const auto scalar = [&](std::size_t input) {
    return t.input(input) ? t.input(input)->element() : Dim();
  };
  if (t.rank(0) < 2) return forget_sizes(t);
  const Dim length = t.rank(2) == 1 ? t.shape(2)->front() : scalar(3);
  const Dim step = t.dims.bounds(scalar(1)).low > 0 ? scalar(1) : Dim();
  const Dim later_frames = t.dims.floor_divide(t.dims.subtract((*t.shape(0))[1], length), step);
  Dim bins =
      t.node.integer("onesided", 1) == 0 ? length : t.dims.add(t.dims.floor_divide(length, 2), 1);
  // Releases of ONNX differ on what `onesided` defaults to.
  if (!t.node.attribute("onesided")) bins = Dim();
  t.agree_on(DimList{t.shape(0)->front(), t.dims.max(t.dims.add(later_frames, 1), 0), bins, 2});
}

AxisRole stft_axis(const Axis& a) {
  return a.axis > 1 ? AxisRole() : AxisRole{a.axis == 0 ? Apart : Resized, {a.axis}};
}

constexpr OpInfo kOps[] = {
    {.type = "DFT",
     .traits = kContinuous | kWidening,
     .operands = {{.name = "axis", .default_value = always<-2>}},
     .changes = {{20, keep_axis}}},
    {.type = "STFT",
     .traits = kContinuous | kWidening,
     .shape = stft_shape,
     .axis_role = stft_axis},
    {"BlackmanWindow"},
    {.type = "HammingWindow",
     .operands = {{.name = "alpha", .default_value = old_coefficient<25>},
                  {.name = "beta", .default_value = old_coefficient<21>}},
     .changes = {{29, keep_coefficients}}},
    {"HannWindow"},
    {"MelWeightMatrix"},
    {"RegexFullMatch"},
    {"StringNormalizer", kSizedByData},
    {"StringSplit", kSizedByData},
    {"TfIdfVectorizer"},
    {"ImageDecoder", kSizedByData},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::media
