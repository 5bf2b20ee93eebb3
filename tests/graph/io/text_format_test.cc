#include "graph/io/text_format.h"

#include <gtest/gtest.h>

#include <clocale>
#include <cstdlib>
#include <filesystem>

namespace regraft::ir {
namespace {

#ifdef __GLIBC__
TEST(TextFormat, NumbersAreReadAlikeInAHostWithDecimalCommas) {
  const auto parse = [] {
    return parse_text_model(
        R"(<ir_version: 10, opset_import: ["" : 18]> g () => (float y) <float y = {1.5}> {})", "m");
  };
  const std::string plain = parse();
  const std::filesystem::path locale = testing::TempDir() + "regraft_DE";
  const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + locale.string() + "'";
  // NOLINTNEXTLINE(bugprone-command-processor)
  const bool is_made = std::system(command.c_str()) == 0;
  ::setenv("LOCPATH", locale.parent_path().c_str(), 1);
  const bool is_set = is_made && std::setlocale(LC_ALL, "regraft_DE");
  ::unsetenv("LOCPATH");
  std::filesystem::remove_all(locale);
  if (!is_set) GTEST_SKIP() << "the sources of locales are not installed";
  EXPECT_EQ(parse(), plain);
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  static_cast<void>(std::setlocale(LC_ALL, "C"));
}
#endif

}  // namespace
}  // namespace regraft::ir
