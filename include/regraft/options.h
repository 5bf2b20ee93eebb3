// What a caller can choose about a target and about a run. Every field has an initializer, so that
// compilers do not warn of those that a caller leaves out.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace [[gnu::visibility("default")]] regraft {

class RangeSource;

/// How far a rewrite may change a model's results. Each level allows those before it.
enum class Fidelity : std::uint8_t {
  Exact,
  Rounding,  ///< The same mathematics, rounded otherwise.
  Finite,    ///< Also assumes that there is no NaN or infinity.
  Lossy,
};

/// As files and flags write the levels, in their order.
constexpr std::array<std::string_view, 4> kFidelityNames{"exact", "rounding", "finite", "lossy"};

constexpr std::string_view to_string(Fidelity fidelity) {
  return kFidelityNames[static_cast<std::size_t>(fidelity)];
}

/// A file, or contents that stand in for one.
struct Source {
  template <std::convertible_to<std::filesystem::path> Path>
  Source(Path file) : path(std::move(file)) {}  // NOLINT(*-explicit-*): a path is a source.

  /// Messages and audits call it by `name`.
  static Source in_memory(std::filesystem::path name, std::string contents) {
    Source source(std::move(name));
    source.contents = std::move(contents);
    return source;
  }

  bool operator==(const Source&) const = default;

  std::filesystem::path path;
  std::optional<std::string> contents;
};

/// Turns rules and passes on or off.
struct Switch {
  std::string ids;  ///< An RE2 pattern that matches whole ids.
  bool enabled = true;
};

/// Lists more target files, each to be found by its name without the extension. It is called only
/// for a name that is not built in. The Python package gives those that pip has installed.
using InstalledTargets = std::function<std::vector<std::filesystem::path>()>;

struct TargetOptions {
  /// Rule files, or folders of them. They get a stage before the target's stages and one after,
  /// except that a rule with the id of one of the target's takes that rule's place.
  std::vector<Source> rules{};
  /// Of those that match a rule or a pass, the last decides.
  std::vector<Switch> switches{};
  /// Overrides the target's own limit.
  std::optional<Fidelity> fidelity{};
  /// Values for the target's parameters, as `--set` takes them: `2`, `[1, 2]`, `{a: 1}`, `t.json`.
  std::map<std::string, std::string> parameters{};
  /// By the id of a rule or a pass, how often it has to fire: `12`, `>=1` or `<=3`.
  std::map<std::string, std::string> expect{};
  InstalledTargets installed_targets{};
};

/// Values for tensors, as in `RewriteOptions::constants` and `constant_arrays`.
struct Constants {
  std::map<std::string, std::string> json{};
  std::map<std::string, Source> arrays{};

  bool operator==(const Constants&) const = default;
};

/// The value of an option of a built-in pass.
using OptionValue =
    std::variant<std::monostate, bool, std::optional<std::int64_t>, std::optional<std::string>,
                 std::vector<std::string>, std::map<std::string, std::string>,
                 std::map<std::string, std::int64_t>,
                 std::map<std::string, std::vector<std::int64_t>>,
                 std::map<std::string, std::map<std::int64_t, std::string>>, Constants>;

struct RewriteOptions {
  // These change the model's interface. They are applied in this order, before the target's stages,
  // except that the precision changes after those have folded and fused.

  /// Sizes for named dimensions of the inputs, and whole shapes for inputs.
  std::map<std::string, std::int64_t> dims{};
  std::map<std::string, std::vector<std::int64_t>> shapes{};
  /// For each tensor to be replaced, a number or nested arrays of numbers, in JSON.
  std::map<std::string, std::string> constants{};
  /// The same, each with an array in the `.npy` format.
  std::map<std::string, Source> constant_arrays{};
  /// The tensors that become the inputs and the outputs, in order. An empty list keeps the model's.
  std::vector<std::string> inputs{}, outputs{};
  /// For an input, the axes to be freed, each with the name of its new dimension.
  std::map<std::string, std::map<std::int64_t, std::string>> dynamic{};
  std::optional<std::int64_t> opset{};
  /// For an input or an output, its new element type, such as `int32`.
  std::map<std::string, std::string> retypes{};
  /// `float16` or `bfloat16`, but for the nodes whose whole op or name one of these RE2 patterns
  /// matches; or `float32`, for a model that has those.
  std::optional<std::string> precision{};
  std::vector<std::string> keep_float32{};
  /// For an input, an output or a named dimension, its new name. All else goes by the old names.
  std::map<std::string, std::string> renames{};
  std::optional<std::int64_t> ir_version{};

  /// Takes open axes of the inputs to be equal if they have the same name. If a caller feeds them
  /// different sizes all the same, the result may be wrong.
  bool trust_dim_names = false;

  /// Ends the run after this many firings.
  std::optional<std::size_t> stop_after{};
  /// Whether the audit describes each firing and refusal, or only counts them.
  bool detailed_audit = true;
  /// Whether to measure the time of each stage, rule and pass, for the report.
  bool timings = false;
  /// Called on the rewriting thread as each stage begins, and after every thousandth firing.
  std::function<void(std::string_view stage, std::size_t firings)> on_progress{};
  /// Called on that thread, twenty times a second, while it waits for the worker process. Either
  /// function may throw to end the run.
  std::function<void()> on_wait{};

  /// Writes into the metadata of the model, and of each new node, which rules made it.
  bool provenance = false;

  /// For the flags of passes that have no field above, by their keywords in Python.
  std::map<std::string, OptionValue> keywords{};
  /// Internal: `rewrite` sets it, so that a repeat of the run keeps the same nodes in float32.
  std::shared_ptr<RangeSource> range_source{};
};

}  // namespace regraft
