// What lies behind the public classes.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "graph/execute/worker.h"
#include "graph/io/save.h"
#include "graph/ir/model.h"
#include "regraft/regraft.h"

namespace regraft {

namespace verify {
class SampledRanges;
}

/// What a const object remembers, while threads may share it.
template <typename Value>
class Guarded {
 public:
  Value get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  void set(Value value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
  }

 private:
  mutable std::mutex mutex_;
  Value value_{};
};

struct Model::State {
  ir::Model model;
  /// The rule and target files that it was rewritten by.
  std::vector<std::filesystem::path> inputs;
  std::size_t rewrite_count = 0;
  /// How it was last saved, for the hash in its audit, and where its weights are asked to go.
  mutable Guarded<ir::FileForm> form{};
};

struct Target::State {
  engine::Target target;

  /// Only tests need the built-in rules' examples, so the target is loaded again for them, once.
  const engine::Target& with_examples() const;
  mutable std::once_flag reloading{};
  mutable engine::Target reloaded{};
  /// Tests of its rules share one process, for whichever thread holds the mutex.
  mutable std::mutex worker_in_use{};
  std::shared_ptr<analysis::Worker> worker = std::make_shared<analysis::Worker>();
};

/// The one friend of the public classes.
struct Access {
  using ModelState = Model::State;

  static std::weak_ptr<const ModelState> watch(const Model& model) { return model.state_; }
  template <typename Public>
  static auto& state(const Public& object) {
    return *object.state_;
  }
  template <typename Public, typename... Fields>
  static Public make(Fields&&... fields) {
    return Public(std::make_shared<typename Public::State>(std::forward<Fields>(fields)...));
  }
};

struct Audit::State {
  engine::Audit audit;
  /// What the run read, and an audit must therefore not replace.
  std::vector<std::filesystem::path> inputs;
  std::string model_name;
  // What it takes to repeat the run.
  Target target;
  RewriteOptions options;
  std::shared_ptr<const verify::SampledRanges> ranges;
  // Hashing waits until the audit is written, so these are only kept in reach.
  std::weak_ptr<const Access::ModelState> model;
  std::size_t rewrite_count;            ///< Of the model, after this run.
  std::map<std::string, Bytes> arrays;  ///< Those of `RewriteOptions::constant_arrays`.
  /// In JSON; empty until the result is verified.
  mutable Guarded<std::string> verification{};

  const engine::Audit& detailed() const;
};

/// What `rewrite` does, with the ranges for float16 from this source.
Audit rewrite_with(Model& model, const Target& target, const RewriteOptions& options,
                   const std::shared_ptr<verify::SampledRanges>& ranges);

/// Throws `Error` for a size, a tolerance or a limit that cannot be.
void check_compare_options(const CompareOptions& options);

/// Throws `Error` if `path` is one of `inputs`. `what` is to be written there.
void refuse_to_replace(const std::filesystem::path& path,
                       const std::vector<std::filesystem::path>& inputs, std::string_view what);

/// The folders below throw a plain `Error`, since its kind depends on what the caller was doing.
template <typename Kind>
auto failing_as(const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;
    throw Kind(error.diagnostics());
  }
}

}  // namespace regraft
