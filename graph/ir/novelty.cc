#include "graph/ir/novelty.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "graph/ir/schema.h"

namespace regraft::ir {

std::vector<std::string> novelties(const Model& model) {
  std::vector<std::string> warnings;
  if (model.ir_version > onnx::IR_VERSION) {
    warnings.push_back(fmt::format(
        "IR version {} is newer than {}, the newest that regraft knows, so the fields that it "
        "adds are copied without being read",
        model.ir_version, static_cast<int>(onnx::IR_VERSION)));
  }
  std::set<std::string_view> domains;
  for (const OpsetImport& import : model.imports) domains.insert(canonical_domain(import.domain));
  for (const std::string_view domain : domains) {
    const std::int64_t newest = Schema::newest_opset(domain);
    if (newest == 0 || model.opset(domain) <= newest) continue;
    warnings.push_back(fmt::format(
        "opset {}{}{} is newer than {}, the newest that regraft knows, so its ops are opaque",
        model.opset(domain), domain.empty() ? "" : " of ", domain, newest));
  }
  return warnings;
}

}  // namespace regraft::ir
