// What lies behind the public classes.
#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <typeinfo>
#include <vector>

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "graph/execute/worker.h"
#include "graph/ir/model.h"
#include "graph/platform/staged_file.h"
#include "regraft/regraft.h"

namespace regraft {

struct Model::State {
  ir::Model model;
  /// The rule and target files that it was rewritten by.
  std::vector<std::filesystem::path> inputs;
  std::size_t rewrite_count = 0;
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

struct Audit::State {
  engine::Audit audit;
  /// What the run read, and an audit must therefore not replace.
  std::vector<std::filesystem::path> inputs;
  std::string model_name;
  // What it takes to repeat the run.
  Target target;
  RewriteOptions options;
  std::weak_ptr<const File> model_file;

  const engine::Audit& detailed() const;
  /// Writes the files under temporary names, for the caller to commit. None may be among those of
  /// `model`, unless that is empty.
  std::list<StagedFile> stage(const AuditPaths& paths, const std::filesystem::path& model) const;
};

/// The one friend of the public classes.
struct Access {
  template <typename Public>
  static auto& state(const Public& object) {
    return *object.state_;
  }
  template <typename Public, typename... Fields>
  static Public make(Fields&&... fields) {
    return Public(std::make_unique<typename Public::State>(std::forward<Fields>(fields)...));
  }
};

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
