// A pass's declaration is all that its flag needs.

#include "engine/passes/pass.h"

#include <gtest/gtest.h>

namespace regraft::engine {
namespace {

TEST(Pass, AFlagNeedsNoFieldOfItsOwn) {
  option::Count seen;
  const auto configure = [&](const Arguments& arguments) {
    seen = arguments.get<option::Count>("width");
    return RunPass();
  };
  const std::vector<Pass> passes{
      {.id = "pad",
       .options =
           {{.name = "width", .initial = option::Count(), .flag = "--pad", .keyword = "pad"}},
       .configure = configure,
       .follow_ups = {{kTargetOrder, configure}}}};
  RewriteOptions options;
  EXPECT_TRUE(requested_passes(options, passes).before.empty());

  passes[0].options[0].set(options, option::Count(3));
  const RequestedPasses requested = requested_passes(options, passes);
  EXPECT_EQ(seen, 3);
  EXPECT_EQ(requested.before.at(0).author.source, "--pad");
  EXPECT_EQ(requested.after.size(), 1);

  EXPECT_THROW(requested_passes({.keywords = {{"pad", true}}}, passes), Error);
  EXPECT_THROW(requested_passes({.keywords = {{"padd", option::Count(3)}}}, passes), Error);
}

}  // namespace
}  // namespace regraft::engine
