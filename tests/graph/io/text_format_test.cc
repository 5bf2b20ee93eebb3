#include "graph/io/text_format.h"

#include <gtest/gtest.h>

#include <clocale>
#include <cstdlib>
#include <filesystem>

#include "graph/platform/isolated.h"

namespace regraft::ir {
namespace {

TEST(TextFormat, NumbersAreReadAlikeInAHostWithDecimalCommas) {
  const auto parse = [] {
    return parse_text_model(
        R"(<ir_version: 10, opset_import: ["" : 18]> g () => (float y) <float y = {1.5}> {})", "m");
  };
  const std::string plain = parse();
  const std::filesystem::path locale = testing::TempDir() + "regraft_DE";
  const std::vector<std::string> reports = run_isolated([&](Report report) {
    const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + locale.string() + "'";
    ::setenv("LOCPATH", locale.parent_path().c_str(), 1);
    // NOLINTNEXTLINE(bugprone-command-processor)
    if (std::system(command.c_str()) != 0 || !std::setlocale(LC_ALL, "regraft_DE"))
      return report("no locale");
    report(parse() == plain ? "the same" : "another model");
    report(std::localeconv()->decimal_point);
  });
  std::filesystem::remove_all(locale);
  if (reports == std::vector<std::string>{"no locale"})
    GTEST_SKIP() << "the sources of locales are not installed";
  EXPECT_EQ(reports, (std::vector<std::string>{"the same", ","}));
}

}  // namespace
}  // namespace regraft::ir
