#include "graph/ir/schema.h"

#include <gtest/gtest.h>

namespace regraft::ir {
namespace {

TEST(Schema, FindsTheVersionInForce) {
  EXPECT_EQ(Schema::find("", "Reshape", 12).value().since(), 5);
  EXPECT_EQ(Schema::find("", "Reshape", 13).value().since(), 13);
  EXPECT_EQ(Schema::find("", "Reshape", 15), Schema::find("", "Reshape", 14));
  EXPECT_EQ(Schema::find("ai.onnx.ml", "LabelEncoder", 3).value().since(), 2);
}

TEST(Schema, FindsNoOpThatAnOpsetLacks) {
  EXPECT_FALSE(Schema::find("", "Gelu", 19));
  EXPECT_FALSE(Schema::find("", "Upsample", 10));
  EXPECT_FALSE(Schema::find("", "A", 18));
  EXPECT_FALSE(Schema::find("", "Zoo", 18));
  EXPECT_FALSE(Schema::find("com.acme", "Relu", 1));
}

}  // namespace
}  // namespace regraft::ir
