#include "graph/facts/determinism.h"

#include <array>
#include <string_view>

namespace regraft::analysis {
namespace {

constexpr auto kRandom =
    std::to_array<std::string_view>({"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike",
                                     "RandomUniform", "RandomUniformLike"});

}  // namespace

bool is_deterministic(const ir::Node& node, const Facts& facts) {
  if (node.is_opaque() || node.has_subgraphs() || node.is_one_of(kRandom)) return false;
  const ir::Value* training = node.is("Dropout") ? node.input(2) : nullptr;
  return !training || facts.of(*training).integers() == std::vector<std::int64_t>{0};
}

}  // namespace regraft::analysis
