#include "graph/execute/worker.h"

#include <gtest/gtest.h>

#include "graph/execute/runtime.h"
#include "graph/io/text_format.h"

namespace regraft::analysis {
namespace {

EncodedModel encoded(const std::string& graph) {
  return {.bytes =
              ir::parse_text_model(R"(<ir_version: 10, opset_import: ["" : 21]> g )" + graph, "m")};
}

ir::TensorRef count_of(std::int64_t count) {
  return ir::make_tensor(ir::DType::Int64, {1}, std::vector<ir::Number>{count});
}

const char* const kFill = "(int64[1] n) => (float[?] y) { y = ConstantOfShape(n) }";

TEST(Worker, GivesWhatThisProcessGives) {
  const EncodedModel model = encoded(R"((int64[1] n, string[2] s) => (float[?] y, string[?] t) {
    y = ConstantOfShape<value = float[1] {1.5}>(n) t = Concat<axis = 0>(s, s) })");
  Worker worker;
  // From an empty tensor to one that is larger than any buffer on the way.
  for (const std::int64_t count : {0, 3, 1'000'000}) {
    const Session::Feeds feeds{{"n", count_of(count)},
                               {"s", ir::make_tensor({2}, std::vector<std::string>{"", "text"})}};
    const auto here = LocalRunner().load(model)->run(feeds);
    const auto there = worker.load(model)->run(feeds);
    ASSERT_EQ(there.size(), 2);
    EXPECT_TRUE(ir::identical(*here[0], *there[0]) && ir::identical(*here[1], *there[1]));
  }
}

TEST(Worker, KeepsToItsMemoryAndGoesOnAfterARefusal) {
  Worker worker({.bytes = 256U << 20U}, {});
  const auto session = worker.load(encoded(kFill));
  EXPECT_THROW(session->run({{"n", count_of(100'000'000)}}), std::runtime_error);
  EXPECT_THROW(worker.load({.bytes = "no model"}), RuntimeError);
  EXPECT_EQ(worker.load(encoded(kFill))->run({{"n", count_of(2)}})[0]->size(), 2);
}

TEST(Worker, StartsAnotherProcessAfterACrash) {
  Worker worker;
  const auto lost = worker.load(encoded(kFill));
  const EncodedModel crashing = encoded(R"((int64[1] n) => (int64[1] y) <int64[1] minus = {-1}> {
    y = Div(n, minus) })");
  EXPECT_THROW(worker.load(crashing)->run({{"n", count_of(INT64_MIN)}}), Aborted);
  EXPECT_THROW(lost->run({{"n", count_of(2)}}), Aborted);
  EXPECT_EQ(worker.load(encoded(kFill))->run({{"n", count_of(2)}})[0]->size(), 2);
}

}  // namespace
}  // namespace regraft::analysis
