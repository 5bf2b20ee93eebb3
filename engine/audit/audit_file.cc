#include "engine/audit/audit_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <tuple>

#include "engine/audit/audit.h"
#include "engine/audit/field.h"
#include "graph/platform/bytes.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAdvice = "'regraft rewrite --audit FILE.json' writes one";

constexpr auto kFieldsOfChanges =
    std::to_array<std::string_view>({"summary", "firings", "refusals", "kept"});

Json parse(const Source& source) {
  const std::filesystem::path& path = source.path;
  const std::string text = read_file(source);
  // Copying a value recurses. So a first reading, which keeps nothing, looks at the depth.
  const auto check_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    constexpr int kDeepest = 5000;
    if (depth <= kDeepest) return false;
    throw Error(path,
                fmt::format("this is not an audit: it is nested more than {} deep", kDeepest));
  };
  try {
    std::ignore = Json::parse(text, check_depth);
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view good = std::string_view(text).substr(0, error.byte - 1);
    const std::string_view cause = good.size() == text.size() ? "is cut short" : "is not JSON";
    throw Error(std::vector<Diagnostic>{
        {.message = fmt::format("this is not an audit: it {}; {}", cause, kAdvice),
         .file = path.string(),
         .line = static_cast<int>(std::ranges::count(good, '\n')) + 1,
         .column = static_cast<int>(count_characters(good.substr(good.rfind('\n') + 1))) + 1}});
  } catch (const Json::out_of_range&) {
    refuse_audit(path, "a number is too large");
  }
}

Node read_node(const Field& node) {
  return {node["id"].number(), node["op"].text(), node["name"].text(),
          node["outputs"].list(&Field::text)};
}

AuditExcerpt::Replacement read_replacement(const Field& replacement) {
  return {replacement["old"].text(), replacement["new"].text()};
}

AuditExcerpt::Attempt read_attempt(const Field& entry) {
  return {entry["rule"].text(), entry["source"].text(), entry["scope"].text(), entry.json().dump()};
}

Firing read_firing(const Field& entry, std::size_t step) {
  entry["step"].expect(entry["step"].number() == step, fmt::format("be {}", step));
  return {read_attempt(entry),
          step,
          entry["removed"].list(read_node),
          entry["added"].list(read_node),
          entry.list_at("replaced", read_replacement),
          entry.list_at("removed_initializers", &Field::text),
          entry.list_at("added_initializers", &Field::text)};
}

Refusal read_refusal(const Field& entry) {
  return {read_attempt(entry),
          entry.has("node") ? std::optional(read_node(entry["node"])) : std::nullopt,
          entry["reason"].text()};
}

}  // namespace

void refuse_audit(const std::filesystem::path& file, std::string_view reason) {
  throw Error(file, fmt::format("this is not an audit: {}; {}", reason, kAdvice));
}

AuditFile read_audit(const Source& source) {
  const std::filesystem::path& path = source.path;
  constexpr std::size_t kVersion = engine::Audit::kFormatVersion;
  const Json json = parse(source);
  const Field audit(json, path);
  const std::size_t version = audit["version"].number();
  if (version > kVersion) {
    throw Error(path, fmt::format("the audit is of version {}, and this regraft reads version {}; "
                                  "use the regraft that wrote it",
                                  version, kVersion));
  }
  audit["version"].expect(version == kVersion, fmt::format("be {}", kVersion));
  Json run = Json::object();
  for (const auto& [key, field] : audit.entries()) {
    if (std::ranges::count(kFieldsOfChanges, key) == 0) run[key] = field.json();
  }
  std::size_t step = 0;
  return {audit["target"].text(), run.dump(),
          audit["firings"].list([&](const Field& entry) { return read_firing(entry, ++step); }),
          audit["refusals"].list(read_refusal), audit["kept"].list(read_node)};
}

}  // namespace regraft::report
