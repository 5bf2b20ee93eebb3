// Every built-in rule has its reason and examples, and does what those say.

#include "verify/rules/examples.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/load/loader.h"
#include "engine/load/target.h"

namespace regraft::verify {
namespace {

class BuiltinRule : public testing::TestWithParam<RuleRef> {};

TEST_P(BuiltinRule, DoesWhatItsExamplesSay) {
  static const WorkerRef worker = std::make_shared<analysis::Worker>();
  const RuleTest test = run_examples(GetParam(), worker);
  for (const auto& [source, reason, graph] : test.failures)
    ADD_FAILURE() << source << ": " << reason << "\n" << graph;
  EXPECT_EQ(test.warnings, std::vector<std::string>());
}

TEST_P(BuiltinRule, HasItsReasonAndExamplesOfBothKinds) {
  const auto fires = [](const engine::Example& example) { return example.becomes.has_value(); };
  EXPECT_FALSE(GetParam()->why.empty());
  EXPECT_TRUE(std::ranges::any_of(GetParam()->examples, fires));
  EXPECT_FALSE(std::ranges::all_of(GetParam()->examples, fires));
}

INSTANTIATE_TEST_SUITE_P(
    Library, BuiltinRule,
    testing::ValuesIn(engine::load_target("none", {.rules = {"builtin:*"}}).rules),
    [](const auto& rule) {
      std::string name = rule.param->author.id;
      std::ranges::replace(name, '-', '_');
      return name;
    });

}  // namespace
}  // namespace regraft::verify
