#include "engine/audit/audit_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <tuple>

#include "engine/audit/audit.h"
#include "graph/platform/bytes.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAdvice = "'regraft rewrite --audit FILE.json' writes one";

/// A part of the file that knows its place, such as `firings[3].removed`, for errors.
class Field {
 public:
  Field(const Json& json, const std::filesystem::path& file, std::string place = {})
      : json_(json), file_(file), place_(std::move(place)) {}

  bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }

  Field operator[](const char* key) const {
    expect(json_.is_object(), "be an object");
    if (!json_.contains(key)) expect(false, fmt::format("have the field '{}'", key));
    return {json_[key], file_, place_.empty() ? key : place_ + "." + key};
  }

  std::size_t number() const {
    expect(json_.is_number_unsigned(), "be a whole number");
    return json_.get<std::size_t>();
  }

  std::string text() const {
    expect(json_.is_string(), "be a string");
    return json_.get<std::string>();
  }

  template <typename Read>
  auto list(Read read) const {
    expect(json_.is_array(), "be an array");
    std::vector<std::invoke_result_t<Read, Field>> items;
    for (const Json& item : json_) {
      const Field field(item, file_, fmt::format("{}[{}]", place_, items.size()));
      items.push_back(std::invoke(read, field));
    }
    return items;
  }

  std::string dump() const { return json_.dump(); }

  void expect(bool holds, std::string_view what) const {
    if (holds) return;
    throw Error(file_, fmt::format("this is not an audit: {} should {}; {}",
                                   place_.empty() ? "it" : place_, what, kAdvice));
  }

 private:
  const Json& json_;
  const std::filesystem::path& file_;
  std::string place_;
};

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
         .file = path,
         .line = static_cast<int>(std::ranges::count(good, '\n')) + 1,
         .column = static_cast<int>(count_characters(good.substr(good.rfind('\n') + 1))) + 1}});
  } catch (const Json::out_of_range&) {
    throw Error(path, fmt::format("this is not an audit: a number is too large; {}", kAdvice));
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
  return {entry["rule"].text(), entry["source"].text(), entry["scope"].text(), entry.dump()};
}

Firing read_firing(const Field& entry, std::size_t step) {
  entry["step"].expect(entry["step"].number() == step, fmt::format("be {}", step));
  const auto list_if_any = [&](const char* key, auto read) {
    return entry.has(key) ? entry[key].list(read) : decltype(entry.list(read))();
  };
  return {read_attempt(entry),
          step,
          entry["removed"].list(read_node),
          entry["added"].list(read_node),
          list_if_any("replaced", read_replacement),
          list_if_any("removed_initializers", &Field::text),
          list_if_any("added_initializers", &Field::text)};
}

Refusal read_refusal(const Field& entry) {
  return {read_attempt(entry),
          entry.has("node") ? std::optional(read_node(entry["node"])) : std::nullopt,
          entry["reason"].text()};
}

}  // namespace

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
  std::size_t step = 0;
  return {audit["target"].text(),
          audit["firings"].list([&](const Field& entry) { return read_firing(entry, ++step); }),
          audit["refusals"].list(read_refusal), audit["kept"].list(read_node)};
}

}  // namespace regraft::report
