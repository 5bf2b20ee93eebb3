// Few of a library's rules come near to firing in one run, so the rest need not be compiled whole.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "graph/facts/facts.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

/// Threads may share one.
class LazyProgram {
 public:
  explicit LazyProgram(Program whole) : LazyProgram(std::move(whole), nullptr) {}
  /// `pattern` is the program without its guards and its rewrite. `compile` is called at most once.
  LazyProgram(Program pattern, std::function<Program()> compile)
      : state_(std::make_shared<State>(std::move(pattern), std::move(compile))) {}

  /// It has the block, the root's ops and the depth of the whole.
  const Program& pattern() const { return state_->pattern; }
  const Program& whole() const;
  /// False only if the whole does not match at this root. It compiles nothing.
  bool may_match(const ir::Node& root, analysis::Facts& facts) const;

 private:
  struct State {
    Program pattern;
    std::function<Program()> compile;
    std::once_flag compiling{};
    std::optional<Program> whole{};
    std::atomic<bool> is_compiled = false;
  };

  std::shared_ptr<State> state_;
};

}  // namespace regraft::matcher
