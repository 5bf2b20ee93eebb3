#include <gtest/gtest.h>

#include <future>

#include "regraft/regraft.h"

namespace regraft {
namespace {

constexpr const char* kModel = "examples/t5-encoder.onnx";

TEST(Api, OneTargetRewritesSeparateModelsOnSeparateThreads) {
  const Target target = Target::load("default");
  const auto run = [&] {
    Model model = Model::load(kModel);
    const std::size_t before = model.statistics().nodes;
    const Audit audit = rewrite(model, target);
    EXPECT_LT(model.statistics().nodes, before);
    return audit.to_json();
  };
  std::future<std::string> other = std::async(std::launch::async, run);
  EXPECT_EQ(run(), other.get());
}

TEST(Api, AnErrorCarriesItsPlace) {
  try {
    Model::load("missing.onnx");
    FAIL();
  } catch (const Error& error) {
    ASSERT_EQ(error.diagnostics().size(), 1);
    EXPECT_EQ(error.diagnostics()[0].file, "missing.onnx");
  }
}

TEST(Api, AnAuditWithOnlyCountsIsNotPassedOffAsComplete) {
  Model model = Model::load(kModel);
  const Audit audit = rewrite(model, Target::load("default"), {.detailed_audit = false});
  EXPECT_FALSE(audit.summary().empty());
  EXPECT_THROW(audit.to_json(), Error);
}

}  // namespace
}  // namespace regraft
