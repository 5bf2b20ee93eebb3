#include "graph/ir/schema_table.h"

#include <onnx/defs/operator_sets.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>
#include <utility>

namespace regraft::ir {
namespace {

struct Version {
  std::string_view type;
  std::int64_t since;
  onnx::OpSchema (*make)();

  constexpr std::pair<std::string_view, std::int64_t> key() const { return {type, since}; }
};

#define REGRAFT_SCHEMA(type, since) \
  {#type, since, onnx::GetOpSchema<onnx::ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(Onnx, since, type)>},

/// CMake lists them from ONNX's header.
constexpr auto kVersions = std::to_array<Version>({
#include "standard_schemas.inc"
});
static_assert(std::ranges::is_sorted(kVersions, {}, &Version::key));

const onnx::OpSchema& made_once(std::size_t index) {
  struct Slot {
    std::once_flag once;
    std::unique_ptr<onnx::OpSchema> schema;
  };
  static std::array<Slot, kVersions.size()> slots;
  Slot& slot = slots[index];
  std::call_once(slot.once, [&] {
    slot.schema = std::make_unique<onnx::OpSchema>(kVersions[index].make());
    slot.schema->Finalize();
  });
  return *slot.schema;
}

}  // namespace

const onnx::OpSchema* standard_schema(std::string_view type, std::int64_t opset) {
  const auto* after =
      std::ranges::upper_bound(kVersions, std::pair(type, opset), {}, &Version::key);
  if (after == kVersions.begin() || std::prev(after)->type != type) return nullptr;
  return &made_once(std::prev(after) - kVersions.begin());
}

std::vector<std::string> standard_op_types() {
  std::vector<std::string> types;
  for (const Version& version : kVersions) {
    if (types.empty() || types.back() != version.type) types.emplace_back(version.type);
  }
  return types;
}

std::size_t opcode_of(std::string_view type) {
  const auto* first = std::ranges::lower_bound(kVersions, type, {}, &Version::type);
  return first != kVersions.end() && first->type == type ? first - kVersions.begin() + 1 : 0;
}

std::size_t opcode_count() { return kVersions.size() + 1; }

}  // namespace regraft::ir
