#include <gtest/gtest.h>

#include <future>

#include "regraft/check.h"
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

TEST(Api, ARewriteLeavesWhatWasForecast) {
  const char* const path = "examples/acme/model.onnxtxt";
  const Target target = Target::load("examples/acme/acme.yaml");
  const RewriteOptions options{.dims = {{"batch", 1}}};
  Model model = Model::load(path);
  rewrite(model, target, options);
  const CheckResult result = check(model, target);
  ASSERT_EQ(result.causes.size(), 1);
  EXPECT_EQ(result.causes[0].nodes[0].root.op, "Gelu");
  EXPECT_EQ(forecast(path, target, options).front().coverage.nodes, result.coverage.nodes);
  EXPECT_FALSE(coverage(model, Target::load("none")));
}

}  // namespace
}  // namespace regraft
