#include "graph/ir/model.h"

#include <gtest/gtest.h>

#include <random>

namespace regraft::ir {
namespace {

/// A graph of Sum nodes, built and changed at random through the primitives.
class ModelTest : public testing::Test {
 protected:
  const Node& insert_after(const Node& previous, const Values& inputs = {}) {
    Node& node = model_.new_node(model_.intern_op("", "Sum", "", 13));
    node.inputs.assign(inputs.begin(), inputs.end());
    node.outputs = {&model_.new_value()};
    model_.insert_after(previous, node);
    return node;
  }

  void expect_rising_order() const {
    for (const Node& node : graph_) ASSERT_LT(node.order, node.next->order);
  }

  Model model_;
  const Graph& graph_ = model_.new_graph(nullptr, nullptr);
  std::mt19937 random_{1};
};

TEST_F(ModelTest, OrderLabelsRiseAfterManyInsertionsAtOnePlace) {
  const Node& first = insert_after(*graph_.results);
  for (int i = 0; i < 5000; ++i) insert_after(first);
  expect_rising_order();
  for (int i = 0; i < 5000; ++i) insert_after(*graph_.results);
  expect_rising_order();
}

TEST_F(ModelTest, UseListsAgreeWithInputsAfterRandomChanges) {
  std::vector<const Node*> sources(5);
  for (const Node*& source : sources) source = &insert_after(*graph_.results);
  const auto any_value = [&] { return sources[random_() % sources.size()]->outputs[0]; };
  std::vector<const Node*> users;
  for (int step = 0; step < 2000; ++step) {
    users.push_back(&insert_after(*graph_.results->previous, {any_value(), nullptr, any_value()}));
    const Value* old = any_value();
    if (const Value* other = any_value(); other != old && random_() % 50 == 0)
      model_.replace_uses(*old, *other);
    if (random_() % 2 == 0) continue;
    std::swap(users[random_() % users.size()], users.back());
    model_.remove(*users.back());
    users.pop_back();
  }
  std::size_t use_count = 0;
  for (const Node* source : sources) {
    for (const Use& use : source->outputs[0]->uses) {
      ++use_count;
      ASSERT_EQ(use.node->input(use.input), source->outputs[0]);
    }
  }
  EXPECT_EQ(use_count, 2 * users.size());
}

TEST(Names, AFreshNameWasNeverInUse) {
  Names names;
  names.add("a");
  names.add("a_2");
  EXPECT_EQ(names.fresh("a"), "a_3");
  EXPECT_EQ(names.fresh("a"), "a_4");
  EXPECT_EQ(names.fresh("b"), "b");
  EXPECT_EQ(names.fresh("b"), "b_2");
}

}  // namespace
}  // namespace regraft::ir
