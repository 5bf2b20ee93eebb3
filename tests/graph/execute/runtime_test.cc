#include "graph/execute/runtime.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "graph/platform/system.h"

namespace regraft::analysis {
namespace {

TEST(Runtime, IsOpenedWithItsTelemetryOff) {
  set_environment_variable("ORT_DISABLE_TELEMETRY", "0");
  runtime_version();  // It opens the library, and does not start it.
  EXPECT_STREQ(std::getenv("ORT_DISABLE_TELEMETRY"), "1");
}

}  // namespace
}  // namespace regraft::analysis
