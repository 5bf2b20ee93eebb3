// What only a pass can ask of the editor. Rules try the rest, from the command line.

#include "engine/edit/editor.h"

#include <gtest/gtest.h>

#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/text_format.h"
#include "graph/ops/inference.h"

namespace regraft::engine {
namespace {

class EditorTest : public testing::Test {
 protected:
  const ir::Node& node(std::string_view type) const {
    const ir::Node* found = nullptr;
    model_.for_each_node(
        [&](const ir::Node& each) { found = !found && each.is(type) ? &each : found; });
    return *found;
  }

  void expect_refusal(Editor::Build build) {
    const std::size_t uses = node("Relu").outputs[0]->uses.size();
    EXPECT_FALSE(editor_.apply(author_, model_.main_graph(), build));
    EXPECT_EQ(ir::encode_model(model_), original_);
    EXPECT_EQ(node("Relu").outputs[0]->uses.size(), uses);
    EXPECT_EQ(audit_.firing_count(), 0);
  }

  ir::Model model_ = ir::decode_model(ir::parse_text_model(R"(
    <ir_version: 10, opset_import: ["" : 21]>
    test (float[2] x, bool c) => (float[2] y) {
      r = Relu(x)
      y = If(c) <then_branch = outer () => (float[2] a) {
                   a = If(c) <then_branch = yes () => (float[2] n) { n = Neg(r) },
                              else_branch = no () => (float[2] e) { e = Exp(r) }>
                 },
                 else_branch = other () => (float[2] b) { b = Abs(r) }>
    })",
                                                           "test"),
                                      "test");
  const std::string original_ = ir::encode_model(model_);
  const Author author_{"test", "test"};
  Audit audit_{"test", {}, /*is_detailed=*/true};
  Editor editor_{model_, audit_};
};

TEST_F(EditorTest, ANodeThatIsStillUsedIsNotRemoved) {
  expect_refusal([&](Edit& edit) { edit.remove(node("Relu")); });
}

TEST_F(EditorTest, AValueOfAnotherGraphIsNotReplaced) {
  expect_refusal(
      [&](Edit& edit) { edit.replace(*node("Neg").outputs[0], *node("Relu").outputs[0]); });
}

TEST_F(EditorTest, ACycleThroughACaptureIsRefused) {
  expect_refusal(
      [&](Edit& edit) { edit.replace(*node("Relu").outputs[0], *node("If").outputs[0]); });
}

TEST_F(EditorTest, ARefusedCopyOfASubgraphLetsGoOfWhatItCaptured) {
  expect_refusal([&](Edit& edit) {
    edit.add_copy(*node("If").attribute("then_branch")->single<const ir::Graph*>());
    throw Refusal("on purpose");
  });
}

TEST_F(EditorTest, ARehearsalChangesNothing) {
  const auto swap = [&](Edit& edit) {
    const ir::Node& relu = node("Relu");
    edit.replace_outputs(relu, edit.add_node(edit.op("", "Tanh"), relu.inputs).outputs);
  };
  EXPECT_EQ(editor_.dry_run(model_.main_graph(), swap), "");
  EXPECT_EQ(ir::encode_model(model_), original_);

  EXPECT_TRUE(editor_.apply(author_, model_.main_graph(), swap));
  EXPECT_EQ(node("Neg").inputs[0]->producer, &node("Tanh"));
  EXPECT_EQ(ir::check_model(ir::encode_model(model_)), "");
}

}  // namespace
}  // namespace regraft::engine
