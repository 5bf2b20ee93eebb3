// Runs every `.txt` file under this folder, in this process. README.md has the format.

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "graph/io/decode.h"
#include "graph/io/text_format.h"
#include "regraft/compare.h"
#include "regraft/explain.h"
#include "regraft/regraft.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// A line `key: value`, with the indented lines below it.
struct Field {
  int line = 0;
  std::string key, value;
};

std::vector<Field> read_fields(const fs::path& path) {
  std::vector<Field> fields;
  std::ifstream file(path);
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with("  ") && !fields.empty()) {
      fields.back().value += "\n" + line.substr(2);
      continue;
    }
    const std::size_t colon = line.find(':');
    const std::string value = colon == std::string::npos ? "" : line.substr(colon + 1);
    fields.push_back(
        {number, line.substr(0, colon), std::string(absl::StripAsciiWhitespace(value))});
  }
  return fields;
}

/// The settings so far in a file, and the checks that read them.
class Case {
 public:
  /// Returns false if the field is no setting.
  bool set(const Field& field) {
    const auto found = settings_.find(field.key);
    if (found != settings_.end()) found->second = field.value;
    return found != settings_.end();
  }

  void check(const Field& field) const {
    const auto& [line, key, value] = field;
    if (key == "ops") return check_ops(value);
    if (key == "becomes") return check_becomes(value);
    if (key == "binds") return check_bindings(value);
    ASSERT_TRUE(key == "true" || key == "false" || key == "unknown") << "no such key: " << key;
    EXPECT_EQ(evaluate(value), key) << value;
  }

 private:
  Model model() const {
    const std::string text =
        fmt::format(R"(<ir_version: 10, opset_import: ["" : {}, "com.acme" : 1, "test" : 1]> g {})",
                    settings_.at("opset"), settings_.at("model"));
    return Model::from_bytes(ir::parse_text_model(text, "model"));
  }

  /// The result must pass ONNX's full checker, and keep the interface and the outputs.
  Model rewritten() const {
    TargetOptions options;
    if (const std::string& rules = settings_.at("rules"); !rules.empty())
      options.rules = {Source::in_memory("rules.yaml", rules)};
    Model result = model();
    const Audit audit = rewrite(result, Target::load(settings_.at("target"), options));
    const Comparison comparison = verify_rewrite(result, audit);
    EXPECT_TRUE(comparison.verdict == Comparison::Verdict::Agree) << comparison.reason;
    return result;
  }

  void check_ops(const std::string& expected) const {
    std::vector<std::string> ops;
    ir::decode_model(rewritten().to_bytes(), "result").for_each_node([&](const ir::Node& node) {
      if (!node.is("Constant")) ops.push_back(node.op->full_name());
    });
    EXPECT_EQ(absl::StrJoin(ops, " "), expected);
  }

  void check_becomes(const std::string& pattern) const {
    const Model result = rewritten();
    EXPECT_FALSE(search(result, {.pattern = pattern}).matches.empty())
        << "the result is\n"
        << ir::print_text_model(result.to_bytes(), "result").text;
  }

  /// The firings of rules that put a marker in the place of `match`, each given as an id and a
  /// guard.
  json firings(const std::map<std::string, std::string>& guards) const {
    std::string rules = settings_.at("definitions") + "\nrules:\n";
    for (const auto& [id, guard] : guards) {
      rules +=
          fmt::format("- {{id: {}, match: {}, let: {}, where: {}, rewrite: test.Found()}}\n", id,
                      json(settings_.at("match")).dump(), settings_.at("let"), json(guard).dump());
    }
    Model result = model();
    const Target target = Target::load("none", {.rules = {Source::in_memory("case.yaml", rules)}});
    const json audit = json::parse(rewrite(result, target).to_json());
    EXPECT_TRUE(audit.at("refusals").empty()) << audit.at("refusals").dump();
    EXPECT_LE(audit.at("firings").size(), 1U);
    return audit.at("firings");
  }

  void check_bindings(const std::string& expected) const {
    const json fired = firings({{"find", "true"}});
    ASSERT_EQ(fired.empty(), expected == "no match") << fired.dump();
    if (fired.empty()) return;
    const json wanted = json::parse(expected);
    for (const auto& each : wanted.items()) {
      const json& found = fired[0].at("bindings").at(each.key());
      EXPECT_TRUE(found == each.value()) << each.key() << " is " << found.dump();
    }
  }

  /// One rule has the guard, and one its negation. If neither fires, it is unknown.
  std::string evaluate(const std::string& guard) const {
    const json fired = firings({{"holds", guard}, {"fails", "not (" + guard + ")"}});
    if (fired.empty()) return "unknown";
    return fired[0].at("rule") == "holds" ? "true" : "false";
  }

  std::map<std::string, std::string> settings_{
      {"model", ""}, {"opset", "18"}, {"target", "default"}, {"rules", ""},
      {"match", ""}, {"let", "{}"},   {"definitions", ""}};
};

std::vector<std::string> case_files() {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(REGRAFT_CASES)) {
    const fs::path& path = entry.path();
    if (path.extension() == ".txt")
      names.push_back(path.lexically_relative(REGRAFT_CASES).generic_string());
  }
  std::ranges::sort(names);
  return names;
}

class CaseFile : public testing::TestWithParam<std::string> {};

TEST_P(CaseFile, Holds) {
  const fs::path path = fs::path(REGRAFT_CASES) / GetParam();
  Case current;
  bool ends_in_check = false;
  for (const Field& field : read_fields(path)) {
    const testing::ScopedTrace trace(path.string().c_str(), field.line, field.key);
    ends_in_check = !current.set(field);
    try {
      if (ends_in_check) current.check(field);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_TRUE(ends_in_check) << path << " does not end in a check";
}

INSTANTIATE_TEST_SUITE_P(Cases, CaseFile, testing::ValuesIn(case_files()), [](const auto& file) {
  std::string name = fs::path(file.param).replace_extension().string();
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
});

}  // namespace
}  // namespace regraft
