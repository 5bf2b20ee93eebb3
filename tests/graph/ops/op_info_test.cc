#include "graph/ops/op_info.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "graph/ir/model.h"

namespace regraft::ops {
namespace {

TEST(OpInfoTest, EveryOpOfOnnxHasOneRecord) {
  for (const std::string& type : ir::Schema::op_types("")) {
    EXPECT_EQ(std::ranges::count(all_ops(), type, &OpInfo::type), 1)
        << type << " needs one record in graph/ops/families/";
    EXPECT_EQ(info_of(type).type, type);
  }
}

TEST(OpInfoTest, RecordsNameOnlyOperandsThatTheOpHas) {
  for (const OpInfo* op : all_ops()) {
    const auto has_operand = [&](std::string_view name) {
      return std::ranges::any_of(ir::Schema::history("", op->type), [&](const ir::Schema& schema) {
        return schema.attribute(name) || schema.input_named(name);
      });
    };
    for (const Operand& operand : op->operands) {
      EXPECT_TRUE(has_operand(operand.name)) << op->type << " " << operand.name;
      EXPECT_TRUE(operand.attribute.empty() || has_operand(operand.attribute)) << op->type;
    }
    for (const Mode& mode : op->modes) EXPECT_TRUE(has_operand(mode.attribute)) << op->type;
  }
}

TEST(OpInfoTest, TraitsAgreeWithOneAnother) {
  const auto implies = [](Traits any, Traits one_of) {
    for (const OpInfo* op : all_ops())
      EXPECT_TRUE(!op->traits.has_any(any) || op->traits.has_any(one_of)) << op->type;
  };
  implies(kCommutative, kBroadcasting);
  implies(kReshaping, kMovesElements);
  implies(kLinearLayer | kRecurrent, kProduct);
  implies(kStep, kUnary | kBroadcasting);
  implies(kCheckUnderflow, kCheckOverflow);
}

TEST(OpInfoTest, OnlyOnnxsOwnOpsHaveRecords) {
  ir::Model model;
  model.new_function("", "Neg", "");
  EXPECT_EQ(info_of(model.intern_op("", "Relu", "", 13)).type, "Relu");
  EXPECT_EQ(info_of(model.intern_op("com.acme", "Relu", "", 1)).type, "");
  EXPECT_EQ(info_of(model.intern_op("", "Neg", "", 13)).type, "");
  EXPECT_EQ(info_of(model.intern_op("", "Relu", "", ir::Schema::newest_opset("") + 1)).type, "");
}

}  // namespace
}  // namespace regraft::ops
