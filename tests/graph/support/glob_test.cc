#include "graph/support/glob.h"

#include <gtest/gtest.h>

#include <string>

namespace regraft {
namespace {

TEST(Glob, MatchesNamesAsAShellDoes) {
  for (const char* pattern :
       {"a1.yaml", "*", "*.y*ml", "a?.yaml", "[a-c][!2]*", "[]a]*", "*a*l*", "\\a1.yaml"})
    EXPECT_TRUE(name_matches("a1.yaml", pattern)) << pattern;
  for (const char* pattern : {"", "a1", "*.yml", "a??.yaml", "[b-c]*", "a[^1]*", "[a*", "\\*"})
    EXPECT_FALSE(name_matches("a1.yaml", pattern)) << pattern;
  EXPECT_FALSE(name_matches(".a.yaml", "*.yaml"));
  EXPECT_TRUE(name_matches(".a.yaml", ".*.yaml"));
  EXPECT_FALSE(name_matches(std::string(200, 'a'), "*a*a*a*a*a*a*a*a*a*a*a*a*b"));
}

TEST(Glob, MatchesAPathOrItsFolder) {
  for (const char* pattern : {"common", "c*", "common/*.yaml", "*/cast.yaml"})
    EXPECT_TRUE(path_matches("common/cast.yaml", pattern)) << pattern;
  for (const char* pattern : {"comm", "*.yaml", "common?cast.yaml", "common[!a]cast.yaml"})
    EXPECT_FALSE(path_matches("common/cast.yaml", pattern)) << pattern;
}

}  // namespace
}  // namespace regraft
