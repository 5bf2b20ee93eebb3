// The matcher alone: no YAML, no engine and no edits.

#include "matcher/run/match.h"

#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "graph/io/decode.h"
#include "graph/io/text_format.h"
#include "matcher/compile/compile.h"
#include "matcher/lower/lower.h"

namespace regraft::matcher {
namespace {

class Matcher : public testing::Test {
 protected:
  using Matches = std::vector<std::string>;

  std::optional<Program> compiled(const std::string& pattern, const std::string& guard = "true") {
    return compile({.pattern = {.match = Span::of_text("match", pattern),
                                .where = {Span::of_text("where", guard)}}},
                   definitions);
  }

  /// The bindings of each match that is offered, at every node. Only the `accepted`th is accepted.
  static Matches offered(const Program& program, const std::string& nodes,
                         std::size_t accepted = 0) {
    const std::string text = R"(<ir_version: 10, opset_import: ["" : 18]>
        g (float[2,3] a, float[3] b, float[N] c) => (y) {)" +
                             nodes + "}";
    const ir::Model model = ir::decode_model(ir::parse_text_model(text, "test"), "test");
    analysis::Facts facts(model, analysis::Basis::Declarations);
    const Code code = lower(program);
    Matches matches;
    const auto record = [&](const Frame& frame) {
      std::vector<std::string> bindings;
      for (const auto& [name, slot] : program.names) {
        if (frame[slot]) bindings.push_back(name + "=" + frame[slot]->value()->name);
      }
      matches.push_back(absl::StrJoin(bindings, " "));
      return matches.size() == accepted;
    };
    model.for_each_node([&](const ir::Node& node) { find_match(code, node, facts, record); });
    return matches;
  }

  std::vector<Diagnostic> errors() {
    try {
      std::move(diagnostics).finish();
    } catch (const Error& error) {
      return error.diagnostics();
    }
    return {};
  }

  Builtins builtins = standard_builtins([](const ir::Node&, analysis::Facts&) { return true; });
  Diagnostics diagnostics;
  Definitions definitions{builtins, diagnostics};
};

TEST_F(Matcher, OffersTheWrittenOrderOfACommutativeOpFirst) {
  EXPECT_EQ(offered(compiled("Add(x, z)").value(), "y = Add(a, b)"),
            (Matches{"x=a z=b", "x=b z=a"}));
  EXPECT_EQ(offered(compiled("Sub(x, z)").value(), "y = Sub(a, b)"), Matches{"x=a z=b"});
}

TEST_F(Matcher, StopsAtTheMatchThatIsAccepted) {
  EXPECT_EQ(offered(compiled("Add(x, z)").value(), "y = Add(a, b)", 1), Matches{"x=a z=b"});
}

TEST_F(Matcher, ForgetsTheBindingsOfAnAlternativeWhenItBacktracks) {
  EXPECT_EQ(offered(compiled("Neg(Relu(x) | z)").value(), "p = Relu(a)  y = Neg(p)"),
            (Matches{"x=a", "z=p"}));
}

TEST_F(Matcher, OffersOnlyMatchesWhoseGuardIsProved) {
  const Program program = compiled("Add(x, z)", "x.shape[-1] == 3").value();
  EXPECT_EQ(offered(program, "y = Add(b, a)"), (Matches{"x=b z=a", "x=a z=b"}));
  EXPECT_EQ(offered(program, "y = Add(c, c)"), Matches{});
}

TEST_F(Matcher, RefusesAnInnerNodeThatHasAUserOutsideTheMatch) {
  const RuleText rule{.pattern = {.match = Span::of_text("match", "Neg(Relu(x))")},
                      .rewrite = Span::of_text("rewrite", "x")};
  const Program program = compile(rule, definitions).value();
  EXPECT_EQ(offered(program, "p = Relu(a)  y = Neg(p)"), Matches{"x=a"});
  EXPECT_EQ(offered(program, "p = Relu(a)  q = Neg(p)  y = Add(p, q)"), Matches{});
}

TEST_F(Matcher, KnowsTheOpsAtWhichToTryAPattern) {
  EXPECT_EQ(compiled("Neg(Relu(x))").value().root_ops.size(), 1U);
  EXPECT_EQ(compiled("Neg(x) | Abs(x)").value().root_ops.size(), 2U);
  EXPECT_GT(compiled("Neg(Abs(Relu(x)))").value().depth, compiled("Neg(x)").value().depth);
}

TEST_F(Matcher, ReportsEveryMistakeAtOnce) {
  EXPECT_FALSE(compiled("Sub(Rleu(x), Ngg(z))"));
  const std::vector<Diagnostic> found = errors();
  ASSERT_EQ(found.size(), 2U);
  EXPECT_NE(found[0].message.find("Rleu"), std::string::npos);
  EXPECT_NE(found[1].message.find("Ngg"), std::string::npos);
}

}  // namespace
}  // namespace regraft::matcher
