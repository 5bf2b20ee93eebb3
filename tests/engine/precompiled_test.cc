// The built-in files as the build embedded them, against the same files compiled from their text.

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "engine/load/loader.h"
#include "frontends/library/precompiled_files.h"

namespace regraft::engine {
namespace {

std::string where_written(const matcher::Code& code, matcher::code::Place place) {
  const Diagnostic found = locate(code.span(place), "");
  return found.file + ":" + std::to_string(found.line) + ":" + std::to_string(found.column);
}

void expect_same(const matcher::Code& embedded, const matcher::Code& compiled) {
  ASSERT_TRUE(embedded.bytes() == compiled.bytes());
  for (const matcher::code::Expr& guard : compiled[compiled->guards])
    EXPECT_EQ(where_written(embedded, guard.place), where_written(compiled, guard.place));
}

TEST(Precompiled, IsWhatTheLoaderMakesOfTheText) {
  const Target embedded = load_target("coreml", {}, {}, precompiled_files());
  const Target compiled = load_target("coreml", {});
  ASSERT_EQ(embedded.rules.size(), compiled.rules.size());
  for (std::size_t i = 0; i < compiled.rules.size(); ++i) {
    const Rule& ours = *embedded.rules[i];
    const Rule& theirs = *compiled.rules[i];
    SCOPED_TRACE(theirs.author.id);
    const auto fields = [](const Rule& rule) {
      return std::tie(rule.author.id, rule.author.source, rule.author.fidelity,
                      rule.author.fires_once, rule.why, rule.tolerance, rule.priority,
                      rule.is_enabled, rule.opsets.first, rule.opsets.last, rule.imports);
    };
    EXPECT_TRUE(fields(ours) == fields(theirs));
    ASSERT_EQ(ours.programs.size(), theirs.programs.size());
    for (std::size_t row = 0; row < theirs.programs.size(); ++row)
      expect_same(ours.programs[row], theirs.programs[row]);
  }
  const auto file_names = [](const Target& target) {
    std::vector<std::string> names;
    for (const LoadedFile& file : target.loaded) names.push_back(file.location.path.string());
    return names;
  };
  EXPECT_EQ(file_names(embedded), file_names(compiled));
}

}  // namespace
}  // namespace regraft::engine
