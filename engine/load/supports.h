// What a target can run: the `supports` of its file.
#pragma once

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
    matcher::Program program;
    OpsetRange opsets;  ///< Of the op's own domain.
    Citation citation;
    /// The guards, each with its own citation or else the entry's.
    std::vector<std::pair<Span, Citation>> limits;
  };

  /// Adds a file's entries.
  void read(const Yaml& entries, const matcher::Definitions& definitions);

  bool empty() const { return by_op_.empty(); }
  std::span<const Entry> entries_for(const ir::Op& op) const;
  bool accepts(const ir::Node& node, analysis::Facts& facts) const;

 private:
  void read_entry(const Yaml& yaml, const matcher::Definitions& definitions);

  std::map<matcher::OpName, std::vector<Entry>> by_op_;
};

}  // namespace regraft::engine
