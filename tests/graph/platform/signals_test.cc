#include "graph/platform/signals.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <thread>

namespace regraft {
namespace {

namespace fs = std::filesystem;

fs::path new_folder() {
  const fs::path folder = fs::path(testing::TempDir()) / ("swept-" + std::to_string(::getpid()));
  fs::create_directories(folder / "inner");
  return folder;
}

TEST(Sweeper, RemovesItsFolderWhenItGoesEvenIfALaterOneLives) {
  const fs::path folder = new_folder();
  std::optional<Sweeper> first(folder / "inner");
  const Sweeper second(folder);
  EXPECT_TRUE(fs::exists(folder / "inner"));
  first.reset();
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST(Sweeper, RemovesItsFolderAfterAKill) {
  const fs::path folder = new_folder();
  const auto die = [&] {
    const Sweeper sweeper(folder);
    static_cast<void>(std::raise(SIGKILL));
  };
  EXPECT_EXIT(die(), testing::KilledBySignal(SIGKILL), "");
  for (int tries = 0; tries < 3000 && fs::exists(folder); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(fs::exists(folder));
}

}  // namespace
}  // namespace regraft
