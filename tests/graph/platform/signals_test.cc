#include "graph/platform/signals.h"
#include "graph/platform/process.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

namespace regraft {
namespace {

namespace fs = std::filesystem;

fs::path new_folder(const std::string& name) {
  const fs::path folder = fs::path(testing::TempDir()) / ("swept-" + name);
  fs::create_directories(folder / "inner");
  return folder;
}

TEST(Sweeper, RemovesItsFolderWhenItGoesEvenIfALaterOneLives) {
  const fs::path folder = new_folder(std::to_string(process_id()));
  std::optional<Sweeper> first(folder / "inner");
  const Sweeper second(folder);
  EXPECT_TRUE(fs::exists(folder / "inner"));
  first.reset();
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST(Sweeper, RemovesItsFolderAfterTheProcessEndsWithoutUnwinding) {
  const fs::path folder = new_folder("left");
  const auto die = [&] {
    const Sweeper sweeper(folder);
    std::_Exit(1);
  };
  EXPECT_EXIT(die(), testing::ExitedWithCode(1), "");
  for (int tries = 0; tries < 3000 && fs::exists(folder); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(fs::exists(folder));
}

}  // namespace
}  // namespace regraft
