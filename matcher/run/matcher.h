// The matcher's inside. Every method takes a continuation, `then`, which is the rest of the match.
// It calls that once for each way in which its own part fits, stops at the first true, and undoes
// its bindings on return.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>
#include <vector>

#include "matcher/run/listener.h"
#include "matcher/run/machine.h"
#include "matcher/run/match.h"

namespace regraft::matcher {

class Matcher {
 public:
  /// Only nodes that are in reach of `graph` match.
  Matcher(const ir::Graph* graph, Machine& machine, MatchListener* listener);

  bool run(const ir::Node& root, Accept accept);
  bool run(const ir::Value& end, Accept accept);
  bool run(const code::Pattern& pattern, View subject);

 private:
  using Then = absl::FunctionRef<bool()>;
  using Pattern = code::Pattern;
  using Patterns = std::span<const Pattern>;
  /// The operand that a pattern is matched to, or to a part of.
  struct Operand {
    const ir::Node& node;
    std::string_view keyword;
    View value;
  };
  struct Pairing;

  // match.cc: one pattern.
  /// The checks of a match as a whole.
  bool conclude(Accept accept);
  bool match(const Pattern& pattern, View subject, Then then, const Operand* operand = nullptr);
  bool dispatch(const Pattern& pattern, View subject, Then then, const Operand* operand);
  bool bind(Slot slot, View value, Then then);
  bool match_name(const Pattern& name, View subject, Then then);
  bool match_literal(const Pattern& literal, View subject, Then then, const Operand* operand);
  bool match_list(const Pattern& list, View subject, Then then, const Operand* operand);
  bool match_arguments(const Pattern& expansion, std::size_t index, Then then);
  bool match_node(const Pattern& pattern, View subject, Then then);
  bool match_constant(const code::NodePattern& pattern, const ir::Value& value, Then then);
  bool match_outputs(const Pattern& pattern, const ir::Node& node, Then then);
  bool match_inputs(const Pattern& pattern, const ir::Node& node, Then then);
  bool match_unordered(Pairing& pairing, std::size_t next, Then then);
  bool match_sequence(Patterns patterns, View::List items, Then then,
                      const Operand* operand = nullptr);
  bool match_keywords(const code::NodePattern& pattern, const ir::Node& node, std::size_t index,
                      Then then);
  bool match_rest(const code::NodePattern& pattern, const ir::Node& node, Then then);
  bool can_afford(const ir::Node& node) const;
  std::size_t allowance_for(View::List operands) const;
  bool numbers_keep_shapes(std::size_t first_node);

  // match_lines.cc: the lines that are found through users, and what is matched many times.
  class Collector;
  bool match_block(const code::Block& block, View subject, Then then);
  bool match_later_lines(const code::Block& block, std::size_t line, Then then);
  bool match_each(const Pattern& run, View items, Then then);
  bool find(const code::Search& line, Then then);
  bool find(const code::Gathering& line, Then then);
  bool gather_for_items(const code::Gathering& line, Then then);
  bool fits_user(const code::Gathering& line, View user, Then then);
  bool is_first_user(const code::Gathering& line);

  // match_ends.cc
  bool match_end(const Pattern& pattern, View subject, Then then);
  bool find_among_ends(const code::Search& line, Then then);

  const ir::Graph* graph_;
  const ir::Node* root_ = nullptr;  ///< Of a rule's pattern, unless that is an end.
  Machine& machine_;
  const Code& code_;
  analysis::Facts& facts_;
  MatchListener* listener_;
  Matched matched_;
};

}  // namespace regraft::matcher
