#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <future>
#include <thread>

#include "graph/platform/bytes.h"
#include "graph/platform/signals.h"
#include "regraft/audit_query.h"
#include "regraft/check.h"
#include "regraft/compare.h"
#include "regraft/diff.h"
#include "regraft/jobs.h"
#include "regraft/regraft.h"
#include "text_model.h"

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

struct Silent final : TestListener {
  void warn(const std::vector<Diagnostic>& /*warnings*/) override {}
};

TEST(Api, RulesAreTestedAndTheirRunIsReplayed) {
  const TargetOptions options{.rules = {"examples/first-rule.yaml"}};
  Silent listener;
  const Tested tested = run_job(TestJob{.target_options = options}, listener);
  EXPECT_TRUE(tested.has_passed);
  EXPECT_EQ(tested.rules.at(0).rule.id, "square-as-mul");

  Model model = Model::load(kModel);
  const Audit audit = rewrite(model, Target::load("none", options));
  const ReplayJob job{.audit = Source::in_memory("audit.json", audit.to_json("."))};
  Model again = model.original();
  EXPECT_EQ(diff(again, model).added.size(), 13);
  EXPECT_EQ(run_job(job, again, listener).differences, std::vector<std::string>());
  EXPECT_TRUE(diff(again, model).is_empty());

  // The first audit no longer describes the model.
  rewrite(model, Target::load("none"));
  EXPECT_NE(audit.to_json().find(R"("output": null)"), std::string::npos);
}

TEST(Api, AnErrorCarriesItsPlace) {
  try {
    Model::load("missing.onnx");
    FAIL();
  } catch (const ModelError& error) {
    ASSERT_EQ(error.diagnostics().size(), 1);
    EXPECT_EQ(error.diagnostics()[0].file, "missing.onnx");
  }
}

TEST(Api, RulesInMemoryAreLocatedByTheirName) {
  try {
    Target::load(
        "none",
        {.rules = {Source::in_memory("mine", "rules:\n- {id: a, match: Rellu(x), rewrite: x}")}});
    FAIL();
  } catch (const RuleError& error) {
    const Diagnostic& first = error.diagnostics().at(0);
    EXPECT_EQ(std::tuple(first.file, first.line, first.column), std::tuple("mine", 2, 18));
  }
}

TEST(Api, TheKindOfAnErrorSaysWhatFailed) {
  const Target none = Target::load("none");
  Model model = Model::load(kModel);
  EXPECT_THROW(Model::from_bytes(""), ModelError);
  EXPECT_THROW(Model::from_bytes("not a model"), ModelError);
  EXPECT_THROW(Target::load("missing"), RuleError);
  EXPECT_THROW(search(model, {.pattern = "Relu("}), RuleError);
  EXPECT_THROW(rewrite(model, none, {.dims = {{"missing", 1}}}), RewriteError);
  EXPECT_THROW(rewrite(model, none, {.dims = {{"batch", -1}}}), RewriteError);
  EXPECT_THROW(model.save("missing/out.onnx"), OutputError);
}

TEST(Api, BytesGiveWhatTheFileDoes) {
  const Target target = Target::load("default");
  Model from_file = Model::load(kModel);
  Model from_bytes = Model::from_bytes(read_file(kModel));
  const std::string before = from_bytes.to_bytes();
  EXPECT_EQ(rewrite(from_file, target).to_json(), rewrite(from_bytes, target).to_json());
  EXPECT_EQ(from_file.to_bytes(), from_bytes.to_bytes());
  EXPECT_NE(from_bytes.to_bytes(), before);
  EXPECT_EQ(from_bytes.original().to_bytes(), before);
}

TEST(Api, AWrongRuleIsFoundWithoutAnyFile) {
  const Source rules =
      Source::in_memory("mine", "rules: [{id: wrong, match: Abs(x), rewrite: Relu(x)}]");
  Model model = model_of("(float[9] x) => (float[9] y) { a = Abs(x) y = Neg(a) }");
  const Audit audit = rewrite(model, Target::load("none", {.rules = {rules}}));
  EXPECT_EQ(verify_rewrite(model, audit).culprit.value().rule, "wrong");
  EXPECT_EQ(query_audit(audit, {.rule = "wrong"}).firings.at(0).added.at(0).op, "Relu");
}

TEST(Api, AJobRewritesVerifiesAndSummarizes) {
  struct Warnings final : JobListener {
    std::size_t count = 0;
    void warn(const std::vector<Diagnostic>& warnings) override { count += warnings.size(); }
  } warnings;
  const std::string graph = "(float[N] x) => (float[N] y) { a = Identity(x) y = Abs(a) }";
  const RewriteJob job{.options = {.dims = {{"N", 9}}, .ir_version = 7}, .verify = true};
  Model model = model_of(graph);
  const Summary summary = run_job(job, model, Target::load("default"), warnings).summary;
  EXPECT_EQ(summary.nodes.before, 2);
  EXPECT_EQ(summary.nodes.after, 1);
  EXPECT_EQ(warnings.count, 1);  // That IR version is too old for the opset.
  EXPECT_NE(summary.to_json().find(R"("verdict": "agree")"), std::string::npos);

  const Source wrong =
      Source::in_memory("mine", "rules: [{id: wrong, match: Abs(x), rewrite: Relu(x)}]");
  model = model_of(graph);
  const Summary failed =
      run_job(job, model, Target::load("none", {.rules = {wrong}}), warnings).summary;
  EXPECT_TRUE(failed.has_failed());
  EXPECT_NE(failed.to_text().find("--disable wrong"), std::string::npos);
  EXPECT_GT(run_job(CheckJob(), model_of(graph), Target::load("dla"), warnings)
                .result.coverage.unsupported,
            0);
}

TEST(Api, AFolderIsOneJob) {
  struct Quiet final : JobListener {
    void warn(const std::vector<Diagnostic>& /*warnings*/) override {}
  } quiet;
  const TemporaryFolder scratch;
  const RewriteJob job{.model = "examples/cpp", .output = scratch.path() / "out"};
  const FolderSummary folder = run_folder_job(job, Target::load("default"), quiet);
  EXPECT_EQ(folder.failure(), nullptr);
  EXPECT_EQ(folder.models.at("model.onnxtxt").nodes.after,
            Model::load(job.output / "model.onnxtxt").statistics().nodes);
  EXPECT_EQ(read_file(job.output / "rules.yaml"), read_file(job.model / "rules.yaml"));
}

TEST(Api, OnlyAModelsOwnRewriteIsVerified) {
  const Target target = Target::load("default");
  Model model = model_of("(float[2] x) => (float[2] y) { a = Identity(x) y = Neg(a) }");
  Model other = model_of("(float[2] x) => (float[2] y) { y = Abs(x) }");
  const Audit audit = rewrite(model, target);
  EXPECT_THROW(verify_rewrite(model, rewrite(other, target)), Error);
  EXPECT_EQ(verify_rewrite(model, audit).verdict, Comparison::Verdict::Agree);
  EXPECT_THROW(verify_rewrite(model, audit, {.atol = std::nan("")}), Error);
  rewrite(model, target);
  EXPECT_THROW(verify_rewrite(model, audit), Error);
}

TEST(Api, ThreadsFoldInWorkersOfTheirOwn) {
  const Target target = Target::load("default");
  const auto fold_often = [&] {
    for (int round = 0; round < 10; ++round) {
      Model model = model_of(R"((float[3] x) => (float[3] y) <float[3] c = {1, 2, 3}> {
        s = Softmax(c) e = Exp(s) y = Mul(x, e) })");
      rewrite(model, target);
      EXPECT_EQ(model.statistics().nodes, 1);
    }
  };
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) thread = std::jthread(fold_often);
}

TEST(Api, AComparisonThatNeverEndsIsAnErrorOrIsInterrupted) {
  const Model model = model_of(R"((float[1] x) => (float[1] y) <bool go = {1}> {
    y = Loop("", go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
      d = Identity(c) w = Neg(v) }> })");
  EXPECT_THROW(compare(model, model, {.time_limit = 0.3}), Error);
  struct Interrupted {};
  const auto interrupt = [calls = 0]() mutable {
    if (++calls == 5) throw Interrupted();
  };
  EXPECT_THROW(compare(model, model, {.on_wait = interrupt}), Interrupted);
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
  EXPECT_EQ(forecast(model.original(), target, options).front().coverage.nodes,
            result.coverage.nodes);
  EXPECT_FALSE(coverage(model, Target::load("none")));
}

}  // namespace
}  // namespace regraft
