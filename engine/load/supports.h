// What a target can run: the `supports` of its file.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/edit/rule.h"
#include "engine/yaml/yaml.h"
#include "graph/facts/facts.h"
#include "matcher/compile/definitions.h"

namespace regraft::engine {

/// What a target file says of a limit.
struct Citation {
  std::string why;
  std::string source;
  bool confirmed = true;
};

class Supports {
 public:
  /// One row of one entry.
  struct Entry {
    matcher::Code program;
    OpsetRange opsets;  ///< Of the op's own domain.
    Citation citation;
    /// For each guard, its own citation or else the entry's.
    std::vector<Citation> limits;
    /// It says what the target cannot run, whatever other entries accept.
    bool is_refusal = false;
  };

  Supports() = default;
  Supports(const Supports&) = delete;
  Supports& operator=(const Supports&) = delete;

  void add(std::vector<Entry> entries);
  void allow_adapters(bool allows) { allows_adapters_ = allows; }

  /// Whether the caller can stand in for a change of shape at an input or an output.
  bool allows_adapters() const { return allows_adapters_; }
  bool empty() const { return entries_.empty(); }
  /// Without the refusals.
  std::span<const Entry* const> entries_for(const ir::Op& op) const;
  /// Null if none fits the node.
  const Entry* refusal_of(const ir::Node& node, analysis::Facts& facts) const;
  /// If there are only refusals, it accepts all else.
  bool accepts(const ir::Node& node, analysis::Facts& facts) const;

 private:
  std::deque<Entry> entries_;
  std::map<matcher::OpName, std::vector<const Entry*>> by_op_, refusals_by_op_;
  bool allows_adapters_ = true;
};

/// The `supports` of a file.
std::vector<Supports::Entry> read_supports(const Yaml& entries,
                                           const matcher::Definitions& definitions);

}  // namespace regraft::engine
