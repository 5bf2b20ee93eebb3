#include "graph/io/save.h"
#include "graph/platform/process.h"

#include <gtest/gtest.h>

#include "graph/io/encode.h"
#include "graph/io/load.h"

namespace regraft::ir {
namespace {

namespace fs = std::filesystem;

class SaveTest : public testing::Test {
 protected:
  SaveTest() { fs::create_directories(folder_); }
  ~SaveTest() override { fs::remove_all(folder_); }

  const fs::path folder_ =
      fs::path(testing::TempDir()) / ("regraft-save-" + std::to_string(process_id()));
  const fs::path path_ = folder_ / "out.onnx";
  const Model model_ = load_model("examples/t5-encoder.onnx");
};

TEST_F(SaveTest, AModelWithinTheLimitStaysInOneFile) {
  const Saved saved = save_model(model_, path_, model_.source_size);
  EXPECT_TRUE(saved.data_file.empty());
  EXPECT_EQ(read_file(path_), read_file(model_.source));
}

TEST_F(SaveTest, AModelPastTheLimitMovesItsWeightsToExternalData) {
  const Saved saved = save_model(model_, path_, model_.source_size - 1);
  EXPECT_EQ(saved.data_file, folder_ / "out.onnx.data");
  EXPECT_EQ(saved.size, fs::file_size(path_) + fs::file_size(saved.data_file));
  EXPECT_LT(fs::file_size(path_), model_.source_size / 2);
  EXPECT_EQ(encode_model(load_model(path_)), encode_model(model_));
}

TEST_F(SaveTest, AModelPastTheLimitIsAnErrorIfItsWeightsHaveToStayInside) {
  EXPECT_THROW(save_model(model_, path_, model_.source_size - 1, /*external_data=*/false), Error);
  EXPECT_TRUE(fs::is_empty(folder_));
}

TEST_F(SaveTest, AModelPastTheLimitWithoutItsWeightsIsAnErrorAndLeavesNothing) {
  EXPECT_THROW(save_model(model_, path_, 1000), Error);
  EXPECT_TRUE(fs::is_empty(folder_));
}

}  // namespace
}  // namespace regraft::ir
