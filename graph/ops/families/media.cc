// Ops on signals, text and encoded images.

#include "graph/ops/families/family.h"

namespace regraft::ops::media {
namespace {

/// The default of a DFT's axis changed when it became an input.
void keep_axis(Conversion& c) {
  if (!c.node.input(2)) c.set("axis", c.operand("axis"));
}

constexpr OpInfo kOps[] = {
    {.type = "DFT",
     .traits = kContinuous | kWidening,
     .operands = {{.name = "axis", .default_value = always<-2>}},
     .changes = {{20, keep_axis}}},
    // ONNX and the runtime differ on what `onesided` defaults to.
    {.type = "STFT", .traits = kContinuous | kWidening, .disputed = forget_sizes},
    {"BlackmanWindow"},
    {"HammingWindow"},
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
