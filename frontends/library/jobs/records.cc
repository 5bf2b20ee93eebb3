#include "frontends/library/jobs/records.h"

namespace regraft::frontend {

std::vector<GroupedMiss> flatten(const Misses& misses) {
  std::vector<GroupedMiss> all;
  for (std::size_t group = 0; group < misses.size(); ++group) {
    for (const Miss& miss : misses[group]) all.push_back({miss, group});
  }
  return all;
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::optional<std::vector<std::optional<TensorInfo::Size>>> known_sizes(const TensorInfo& tensor) {
  if (!tensor.shape) return std::nullopt;
  std::vector<std::optional<TensorInfo::Size>> sizes;
  for (const TensorInfo::Size& size : *tensor.shape)
    sizes.push_back(size == TensorInfo::Size(std::string()) ? std::nullopt : std::optional(size));
  return sizes;
}

std::uint64_t total_weight_bytes(const ModelInfo& model) {
  std::uint64_t total = 0;
  for (const auto& [type, bytes] : model.weight_bytes_by_type) total += bytes;
  return total;
}

}  // namespace regraft::frontend
