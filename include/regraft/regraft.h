// regraft's C++ API.
//
//   regraft::Model model = regraft::Model::load("in.onnx");
//   const regraft::Audit audit = regraft::rewrite(model, regraft::Target::load("default"));
//   model.save("out.onnx");
//
// Bad input throws `regraft::Error` or a kind of it. Threads may share whatever is const, and each
// may rewrite a model of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/error.h"
#include "regraft/options.h"

namespace [[gnu::visibility("default")]] regraft {

class Audit;
class Target;
struct CompareOptions;
struct Extensions;

std::string_view version();
/// Of the ONNX library whose schemas and checker are used.
std::string_view onnx_version();
/// Of the ONNX Runtime that folds and verifies, which this loads.
std::string_view onnxruntime_version();

struct Statistics {
  /// In subgraphs and local functions too, and with Constant nodes.
  std::size_t nodes = 0;
  std::map<std::string, std::size_t> ops;
};

struct SavedFiles {
  std::uint64_t bytes = 0;          ///< With the external data.
  std::filesystem::path data_file;  ///< Empty if there is no external data.
  std::vector<Diagnostic> warnings;
};

/// Where the record of a run goes. An empty path asks for no such file.
struct AuditPaths {
  std::filesystem::path json{};    ///< In the format of `schemas/audit.json`.
  std::filesystem::path report{};  ///< A page of HTML, with times if the audit has `timings`.
};

/// An ONNX model. Its big tensors stay in the files that it was loaded from, and reading one throws
/// if anything but `save` has overwritten its file since.
class Model {
 public:
  /// A path that ends in `.onnxtxt` is in ONNX's text syntax, here and in `save`. Throws
  /// `ModelError`.
  static Model load(const std::filesystem::path& path);
  /// From a copy of a serialized `ModelProto` without external data. Throws `ModelError`.
  static Model from_bytes(std::string_view bytes);

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Another model, which is as this one was when it was loaded.
  Model original() const;

  /// A serialized `ModelProto` with every tensor inside. Throws `OutputError` at 2 GiB.
  std::string to_bytes() const;
  /// Whether `save` puts the weights in a data file, or inside the model. By default, those go to
  /// a data file that came from one, and all do above 2 GiB.
  void set_external_data(std::optional<bool> is_external);
  /// The model appears whole or not at all, and may take the place of its own source. Throws
  /// `OutputError`.
  SavedFiles save(const std::filesystem::path& path) const;
  /// Also writes the audit. If one file cannot be written, none is.
  SavedFiles save(const std::filesystem::path& path, const Audit& audit,
                  const AuditPaths& audit_paths) const;

  Statistics statistics() const;
  /// Of the files that it was loaded from.
  std::uint64_t loaded_bytes() const;
  /// Of the files that `save` would write.
  std::uint64_t saved_bytes(const std::filesystem::path& path) const;

 private:
  struct State;
  explicit Model(std::shared_ptr<State> state);
  friend struct Access;

  std::shared_ptr<State> state_;
};

/// A rule, a pass, a target, a parameter or a built-in function, for listing.
struct Description {
  std::string id;
  std::string why;
  std::string release{};  ///< Of a target that states one.
};

struct RuleDescription : Description {
  std::string source;  ///< `file:line`
  Fidelity fidelity = Fidelity::Exact;
  bool enabled = true;  ///< Whether the target runs it.
};

struct ParameterDescription : Description {
  std::string type;                  ///< As its file declares it, such as `integer` or `list`.
  std::vector<std::string> choices;  ///< Empty if any value of the type will do.
  std::string value;                 ///< The one in force.
};

/// An op that one of a target's files declares. Its `id` is its name, with its domain.
struct OpDescription : Description {
  std::string signature;  ///< `com.acme.Leaky(x, slope=0.5)`
  std::string gives;      ///< `meaning`, `shapes`, or `signature` if it has neither.
  std::string source;     ///< `file:line`
};

struct BuiltinDescription : Description {
  std::string signature;  ///< `range(start, stop?, step?)`
};

/// The stages of rules and passes that a rewrite goes through. It is immutable, and cheap to copy.
class Target {
 public:
  /// A target file, or by its name a target that is built in, in `REGRAFT_PATH` or installed.
  /// Throws one `RuleError` with every mistake in every file.
  static Target load(std::string_view name_or_path, const TargetOptions& options = {});
  /// The same, and its files may name the passes and guards of `regraft/extend.h`.
  static Target load(std::string_view name_or_path, const TargetOptions& options,
                     const Extensions& extensions);

  const std::string& name() const;
  /// Empty unless its file states one.
  const std::string& release() const;
  std::vector<RuleDescription> rules() const;
  std::vector<ParameterDescription> parameters() const;
  std::vector<OpDescription> ops() const;
  const std::vector<Diagnostic>& warnings() const;

 private:
  struct State;
  explicit Target(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  friend struct Access;

  std::shared_ptr<const State> state_;
};

/// What a rewrite did.
class Audit {
 public:
  struct Tally {
    std::size_t fired = 0;
    std::size_t refused = 0;
  };

  struct StageTime {
    std::string name;
    double seconds = 0;  ///< More than the sum below: inference is no rule's or pass's.
    /// By the id of each rule and pass. A rule's time includes its matches that failed.
    std::map<std::string, double> seconds_by_id;
    /// Counts that are the same in every run, such as `attempts` and `inferences`.
    std::map<std::string, std::size_t> work{};
  };

  /// By the id of each rule and pass that fired or was refused.
  std::map<std::string, Tally> summary() const;
  /// A sentence for each change that callers of the model will notice.
  const std::vector<std::string>& interface_changes() const;
  /// A sentence for each thing that the run has left undone, and a flag would do.
  const std::vector<std::string>& notes() const;
  const std::vector<Diagnostic>& warnings() const;
  /// The ids of the rules that are switched on, are not built in, and did not fire.
  std::vector<std::string> never_fired() const;
  /// In the order in which the stages ran. Empty unless `RewriteOptions::timings` was set.
  std::vector<StageTime> timings() const;

  /// In the format of `schemas/audit.json`. Needs `RewriteOptions::detailed_audit`.
  ///
  /// The hashes of the input and the output are computed now, from the model as it was last saved.
  /// They are null if it is gone or rewritten again. With the `folder` that the JSON is meant for,
  /// it also says where the user's files are from there.
  std::string to_json(const std::filesystem::path& folder = {}) const;
  /// Needs the same. If one file cannot be written, none is.
  void save(const AuditPaths& paths) const;

 private:
  struct State;
  explicit Audit(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  friend struct Access;

  std::shared_ptr<const State> state_;
};

/// Rewrites the model in memory. After a `RewriteError`, it may be partly rewritten. Throws
/// `ExpectationError` if a rule fires another number of times than the target expects.
Audit rewrite(Model& model, const Target& target, const RewriteOptions& options = {});
/// The same. A conversion to float16 measures ranges on these inputs, and not on made-up ones.
Audit rewrite(Model& model, const Target& target, const RewriteOptions& options,
              const CompareOptions& samples);

/// The built-in ones, and then those that are in `REGRAFT_PATH` or installed.
std::vector<Description> targets(const InstalledTargets& installed = {});
/// The built-in ones.
std::vector<Description> passes();
/// The functions that guards and rewrites can call, in the order of their names.
std::vector<BuiltinDescription> builtins();

}  // namespace regraft
