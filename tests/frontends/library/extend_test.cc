#include "regraft/extend.h"
#include "graph/platform/process.h"

#include <gtest/gtest.h>

#include <fstream>

#include "regraft/audit_query.h"
#include "regraft/check.h"
#include "regraft/compare.h"
#include "text_model.h"

namespace regraft {
namespace {

using Ops = std::map<std::string, std::size_t>;

constexpr const char* kSub = "(float[N,3] a, float[N,3] b) => (float[N,3] y) { y = Sub(a, b) }";

class ExtendTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Target target_of(const std::string& yaml, const Extensions& extensions,
                   const TargetOptions& options = {}) {
    std::ofstream(path_) << yaml;
    return Target::load(path_, options, extensions);
  }

  Target target_of(decltype(CustomPass::run) run) {
    return target_of("stages: [{name: s, passes: [mine]}]",
                     {.passes = {{.id = "mine", .run = run}}});
  }

  /// Why the only edit of a pass is refused at the node that makes `y`.
  std::string refusal_of(const std::string& graph, const std::function<void(Edit&, Node)>& build) {
    Model model = model_of(graph);
    const std::string before = model.to_bytes();
    const Audit audit = rewrite(model, target_of([&](Graph& each, const Keywords&) {
                                  each.for_each_node([&](Node node) {
                                    if (node.outputs()[0].name() != "y") return;
                                    EXPECT_FALSE(each.edit([&](Edit& edit) { build(edit, node); }));
                                  });
                                }));
    EXPECT_EQ(model.to_bytes(), before);
    return query_audit(audit).refusals.at(0).reason;
  }

  std::string path_ = testing::TempDir() + "regraft-" + std::to_string(process_id()) + ".yaml";
};

void sub_as_add(Graph& graph, const Keywords& /*options*/) {
  graph.for_each_node([&](Node node) {
    if (node.op() != "Sub") return;
    graph.edit([&](Edit& edit) {
      const Tensor negated = edit.add("Mul", {node.inputs()[1], -1});
      edit.replace(node.outputs()[0], edit.add("Add", {node.inputs()[0], negated}));
    });
  });
}

/// That runs ONNX's full checker too.
void expect_faithful(const Model& model, const Audit& audit) {
  const Comparison comparison = verify_rewrite(model, audit);
  EXPECT_EQ(comparison.verdict, Comparison::Verdict::Agree) << comparison.reason;
}

TEST_F(ExtendTest, APassEditsSubgraphsAndIsAudited) {
  Model model = model_of(R"((bool c, float[3] a, float[3] b) => (float[3] y) {
    d = Sub(a, b)
    y = If(c) <then_branch = t () => (float[3] r) { r = Sub(d, a) },
               else_branch = e () => (float[3] r) { r = Neg(d) }> })");
  const Audit audit = rewrite(model, target_of(sub_as_add));
  EXPECT_EQ(model.statistics().ops, (Ops{{"Add", 2}, {"If", 1}, {"Mul", 2}, {"Neg", 1}}));
  EXPECT_EQ(audit.summary().at("mine").fired, 2);
  expect_faithful(model, audit);
}

TEST_F(ExtendTest, APassIsSwitchedAndLimitedAsARuleIs) {
  const Extensions extensions{
      .passes = {{.id = "mine", .fidelity = Fidelity::Lossy, .run = sub_as_add}}};
  const auto fires = [&](const TargetOptions& options) {
    Model model = model_of(kSub);
    const Target target = target_of("stages: [{name: s, passes: [mine]}]", extensions, options);
    return !rewrite(model, target).summary().empty();
  };
  EXPECT_FALSE(fires({}));
  EXPECT_TRUE(fires({.fidelity = Fidelity::Lossy}));
  EXPECT_FALSE(fires({.switches = {{"mine", false}}, .fidelity = Fidelity::Lossy}));
}

TEST_F(ExtendTest, APassGetsItsOptionsAndNoOthers) {
  Keywords seen;
  const Extensions extensions{
      .passes = {{.id = "mine",
                  .options = {"count", "scale", "names", "left_out"},
                  .run = [&](Graph&, const Keywords& options) { seen = options; }}}};
  Model model = model_of(kSub);
  rewrite(model,
          target_of("stages: [{name: s, passes: [mine: {count: 3, scale: 0.5, names: [a, '7']}]}]",
                    extensions));
  EXPECT_EQ(seen.at("count").integer(), 3);
  EXPECT_EQ(seen.at("scale").number(), 0.5);
  EXPECT_EQ(seen.at("names").list()->at(1).text(), "7");
  EXPECT_FALSE(seen.contains("left_out"));
  EXPECT_THROW(target_of("stages: [{name: s, passes: [mine: {cuont: 3}]}]", extensions), RuleError);
  EXPECT_THROW(target_of("stages: [{name: s, passes: [mine]}]", {}), RuleError);
}

TEST_F(ExtendTest, APassReadsWhatIsKnown) {
  Model model =
      model_of(R"((float[N,3] x) => (float[N,1] y) <int64[1] axes = {-1}, float top = {6}> {
    c = Clip(x, , top)  y = ReduceSum(c, axes) })");
  std::size_t visits = 0;
  rewrite(model, target_of([&](Graph& graph, const Keywords&) {
            graph.for_each_node([&](Node node) {
              if (node.op() != "ReduceSum") return;
              ++visits;
              EXPECT_EQ(graph.opset(), 18);
              EXPECT_EQ(node.attribute("axes")->list()->at(0).integer(), 1);
              EXPECT_EQ(node.attribute("keepdims")->integer(), 1);
              EXPECT_EQ(node.inputs()[1].integers(), std::vector<std::int64_t>{-1});
              const Tensor clipped = node.inputs()[0];
              EXPECT_EQ(clipped.dtype(), "float32");
              EXPECT_EQ(clipped.shape(),
                        (std::vector<std::optional<std::int64_t>>{std::nullopt, 3}));
              EXPECT_EQ(clipped.users(), std::vector{node});
              EXPECT_FALSE(clipped.numbers() || clipped.is_output());
              EXPECT_TRUE(node.outputs()[0].is_output());
              const std::vector<Tensor> operands = clipped.producer()->inputs();
              EXPECT_FALSE(operands[0].producer() || operands[1]);
              EXPECT_THROW(operands[1].dtype(), Error);
              EXPECT_EQ(operands[2].numbers(), std::vector{6.0});
            });
          }));
  EXPECT_EQ(visits, 1);
}

TEST_F(ExtendTest, AnEditThatWouldBreakTheModelIsRefused) {
  const auto replacing = [&](const std::function<Tensor(Edit&, Node)>& make) {
    return refusal_of(
        kSub, [&](Edit& edit, Node node) { edit.replace(node.outputs()[0], make(edit, node)); });
  };
  EXPECT_EQ(
      replacing([](Edit& edit, Node node) { return edit.add("ReduceSum", {node.inputs()[0]}); }),
      "'y' would change from float32[broadcast(N, b.shape[0]), 3] to float32[1, 1]");
  EXPECT_EQ(replacing([](Edit& edit, Node node) { return edit.add("Rellu", {node.inputs()[0]}); }),
            "opset 18 has no Rellu");
  EXPECT_EQ(
      replacing([](Edit& edit, Node) { return edit.constant("float32", {2}, std::array{1.0}); }),
      "a constant of float32[2] cannot be made of 1 number");
  EXPECT_EQ(replacing([](Edit&, Node node) { return node.outputs()[0]; }),
            "it would change nothing");
}

TEST_F(ExtendTest, ATensorThatIsGoneOrOutOfScopeCannotBeRead) {
  Model model = model_of(R"((bool c, float[3] a) => (float[3] y, float[3] late) {
    n = Neg(a)  m = Neg(n)
    y = If(c) <then_branch = t () => (float[3] r) { r = Abs(m) },
               else_branch = e () => (float[3] r) { r = Abs(m) }>
    late = Relu(y) })");
  std::map<std::string, Tensor> met;
  const Audit audit = rewrite(model, target_of([&](Graph& graph, const Keywords&) {
                                graph.for_each_node([&](Node node) {
                                  const Tensor result = node.outputs()[0];
                                  met.insert_or_assign(result.name(), result);
                                  const auto read = [&](Tensor other) {
                                    graph.edit([&](Edit& edit) { edit.replace(result, other); });
                                  };
                                  if (result.name() == "m")
                                    read(met.at("n").producer()->inputs()[0]);
                                  if (result.name() == "late") read(met.at("n"));
                                  if (result.name() == "r") read(met.at("late"));
                                });
                              }));
  const AuditExcerpt excerpt = query_audit(audit);
  EXPECT_EQ(excerpt.firings.size(), 1);
  EXPECT_EQ(excerpt.refusals.at(0).reason, "'n' has been removed");
  EXPECT_EQ(excerpt.refusals.at(1).reason,
            "'late' belongs to another graph, and this one does not read it");
  expect_faithful(model, audit);
}

TEST_F(ExtendTest, APassThatNeverEndsIsAnError) {
  Model model = model_of(kSub);
  const Target target = target_of([](Graph& graph, const Keywords&) {
    graph.for_each_node([&](Node node) {
      graph.edit([&](Edit& edit) {
        edit.replace(node.outputs()[0], edit.add("Sub", {node.inputs()[0], node.inputs()[1]}));
      });
    });
  });
  EXPECT_THROW(rewrite(model, target), RewriteError);
}

TEST_F(ExtendTest, APassCanMakeACustomOp) {
  Model model = model_of(kSub);
  rewrite(model, target_of([](Graph& graph, const Keywords&) {
            graph.for_each_node([&](Node node) {
              if (node.op() != "Sub") return;
              graph.edit([&](Edit& edit) {
                edit.import_domain("com.acme", 1);
                edit.replace(node.outputs()[0],
                             edit.add("com.acme.Diff", {node.inputs()[0]}, {{"mode", "fast"}}));
              });
            });
          }));
  EXPECT_EQ(model.statistics().ops, (Ops{{"com.acme.Diff", 1}}));
}

TEST_F(ExtendTest, AGuardThatIsUnknownPassesNeitherWay) {
  const Extensions extensions{
      .guards = {{.name = "is_odd", .holds = [](std::span<const Operand> arguments) {
                    return arguments[0].integer().value() % 2 == 1;
                  }}}};
  const auto fires = [&](const std::string& guard) {
    const Source rules = Source::in_memory(
        "mine",
        "rules: [{id: r, match: 'Sub(a, b)', rewrite: 'a + Neg(b)', where: '" + guard + "'}]");
    Model model = model_of(kSub);
    const Audit audit = rewrite(model, Target::load("none", {.rules = {rules}}, extensions));
    expect_faithful(model, audit);
    return model.statistics().ops == Ops{{"Add", 1}, {"Neg", 1}};
  };
  EXPECT_TRUE(fires("is_odd(a.shape[1])"));
  EXPECT_FALSE(fires("is_odd(a.rank)"));
  EXPECT_FALSE(fires("is_odd(a.shape[0])"));
  EXPECT_FALSE(fires("not is_odd(a.shape[0])"));
  EXPECT_THROW(fires("is_odd(1, 2)"), RuleError);
}

TEST_F(ExtendTest, BuiltInFilesKeepTheirOwnNames) {
  std::size_t calls = 0;
  const auto count = [&](auto&&...) { return ++calls == 0; };
  const Extensions extensions{.passes = {{.id = "prune", .run = count}},
                              .guards = {{.name = "const", .holds = count}}};
  Model plain = Model::load("examples/t5-encoder.onnx");
  Model extended = plain.original();
  rewrite(plain, Target::load("default"));
  rewrite(extended, Target::load("default", {}, extensions));
  EXPECT_EQ(plain.to_bytes(), extended.to_bytes());
  EXPECT_EQ(calls, 0);
  rewrite(extended, target_of("stages: [{name: s, passes: [prune]}]", extensions));
  EXPECT_EQ(calls, 1);
}

TEST_F(ExtendTest, AGuardWithTheNameOfABuiltInIsNotTakenForIt) {
  const auto always = [](auto&&...) { return true; };
  const Extensions extensions{
      .guards = {{.name = "const", .holds = always}, {.name = "fold", .holds = always}}};
  // `is_known` calls the built-in `const`.
  for (const std::string guard :
       {"const(a) and not is_known(a)", "not is_known(a) and const(a)", "fold(a)"}) {
    const Source rules =
        Source::in_memory("mine",
                          "use: builtin:importers.yaml\n"
                          "rules: [{id: r, match: 'Sub(a, b)', rewrite: 'a + Neg(b)', where: '" +
                              guard + "'}]");
    Model model = model_of(kSub);
    rewrite(model, Target::load("none", {.rules = {rules}}, extensions));
    EXPECT_EQ(model.statistics().ops, (Ops{{"Add", 1}, {"Neg", 1}})) << guard;
  }
}

TEST_F(ExtendTest, AGuardCanSayWhatATargetSupports) {
  const Extensions extensions{
      .guards = {{.name = "is_named", .arity = 2, .holds = [](std::span<const Operand> arguments) {
                    return arguments[0].tensor()->name() == arguments[1].text();
                  }}}};
  const auto unsupported = [&](const std::string& name) {
    const std::string entry = "{match: 'Sub(a, b)', where: 'is_named(a, \"" + name + "\")'}";
    return check(model_of(kSub), target_of("supports: [" + entry + "]", extensions))
        .coverage.unsupported;
  };
  EXPECT_EQ(unsupported("a"), 0);
  EXPECT_EQ(unsupported("b"), 1);
}

TEST_F(ExtendTest, ABadRegistrationIsAnError) {
  const CustomPass pass{.id = "mine", .run = sub_as_add};
  EXPECT_THROW(Target::load("none", {}, {.passes = {pass, pass}}), RuleError);
  EXPECT_THROW(Target::load("none", {}, {.passes = {{.id = "my pass", .run = sub_as_add}}}),
               RuleError);
  EXPECT_THROW(Target::load("none", {}, {.guards = {{.name = "idle"}}}), RuleError);
}

}  // namespace
}  // namespace regraft
