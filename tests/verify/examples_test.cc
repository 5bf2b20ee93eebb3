// Runs every example of every built-in rule, and shows that a wrong rule would not get through.

#include "verify/examples.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/rule_file.h"
#include "engine/target.h"

namespace regraft::verify {
namespace {

using RuleRef = std::shared_ptr<const engine::Rule>;

class BuiltinRule : public testing::TestWithParam<RuleRef> {};

TEST_P(BuiltinRule, DoesWhatItsExamplesSay) {
  for (const engine::Example& example : GetParam()->examples) {
    EXPECT_EQ(run_example(GetParam(), example), "") << example.given.text();
  }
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

std::string run_on_relu(const std::string& match, const std::string& rewrite,
                        const std::string& expectation) {
  const std::string text =
      "rules:\n- id: test\n  match: " + match + "\n  rewrite: " + rewrite +
      "\n  examples:\n  - given: (float[8] x, float[8] w) => (float[8] y) { y = Relu(x) }\n    " +
      expectation;
  matcher::Diagnostics diagnostics;
  const RuleRef rule =
      engine::read_rule_file(std::make_shared<matcher::SourceFile>("test.yaml", text),
                             matcher::standard_builtins(), {}, diagnostics)
          .value()
          .rules.at(0);
  std::move(diagnostics).finish();
  return run_example(rule, rule->examples[0]);
}

TEST(Example, PassesOnlyIfAllThatItSaysIsSo) {
  EXPECT_EQ(run_on_relu("Relu(x)", "Max(x, 0)", "becomes: Max(x, 0)"), "");
  EXPECT_EQ(run_on_relu("Relu(x)", "Max(x, 0)", "unchanged: true"), "the rule fires, and must not");
  EXPECT_EQ(run_on_relu("Tanh(x)", "x", "becomes: x"), "the rule does not fire");
  EXPECT_TRUE(run_on_relu("Relu(x)", "Max(x, 0)", "becomes: Max(w, 0)")
                  .starts_with("the result does not match"));
  EXPECT_TRUE(run_on_relu("Relu(x)", "Abs(x)", "becomes: Abs(x)").starts_with("output 'y' has"));
}

}  // namespace
}  // namespace regraft::verify
