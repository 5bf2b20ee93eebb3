// Do two models agree? And if a rewrite broke one, which firing did?
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/options.h"
#include "regraft/runtimes.h"

namespace [[gnu::visibility("default")]] regraft {

class Audit;
class Model;
class Target;
struct Comparison;

/// Whatever is left open is made up from how the model uses its inputs.
struct CompareOptions {
  /// For each of these inputs, an array in the `.npy` format.
  std::map<std::string, Source> feeds{};
  /// Sizes for named dimensions of the inputs, and whole shapes for inputs.
  std::map<std::string, std::int64_t> dims{};
  std::map<std::string, std::vector<std::int64_t>> shapes{};

  /// A float may be off by `atol + rtol * abs(expected)`. If one is given, the other is 0.
  std::optional<double> atol{}, rtol{};
  /// Without those, this and the element type set the tolerance.
  Fidelity fidelity = Fidelity::Rounding;

  /// The seconds of processor time that one check, load or run of a model may take. By default 60,
  /// and 10 more for each MiB of the model and its inputs, up to an hour more.
  std::optional<double> time_limit{};
  /// Called on the comparing thread, twenty times a second, while it waits for a model. It may
  /// throw to end the comparison.
  std::function<void()> on_wait{};

  /// Where the second model has to work too. `time_limit` is then also for each call of it, by the
  /// clock, and is 600 by default.
  RuntimeOptions runtime{};
  /// Each is a `.npz` file with arrays by the inputs' names, or a folder of samples.
  std::vector<Source> samples{};
  /// The seconds that the comparison may take, and its MiB of memory. If they do not suffice, the
  /// models are not verified. Without them it aims at 30 s, and at three times the model's size
  /// plus 1 GiB, and takes more only for the runs that a verdict needs.
  std::optional<double> time_budget{}, memory_budget{};
  /// Called on the comparing thread with what it does next, such as "running the original".
  std::function<void(std::string_view)> on_progress{};
  /// Called if the models differ, before the search for the culprit and its example.
  std::function<void(const Comparison&)> on_difference{};
};

struct Comparison {
  enum class Verdict : std::uint8_t {
    Agree,
    Differ,
    NotVerified,  ///< No difference was seen, but not all could be compared.
  };

  /// In the run that comes nearest to the tolerance, or furthest beyond it.
  struct Output {
    std::string name;
    double largest_error = 0;  ///< Infinite where a shape, a NaN or an infinity differs.
    double allowed = 0;        ///< At the element that has that error.
    bool agrees = true;
    /// The signal-to-noise ratio in dB, the lowest of all runs. Infinite if there is no error.
    double snr = std::numeric_limits<double>::infinity();
  };

  /// The first firing after which the model was no longer right.
  struct Culprit {
    std::size_t step = 0;  ///< As in the audit.
    std::string rule;
    std::string source;  ///< `file:line`
    std::vector<std::string> nodes;
    /// Those nodes as a small model in ONNX's text syntax; empty if they cannot be cut out.
    std::string example;
    bool example_fails = false;  ///< Whether the rule alone is wrong on it too.
    std::string remedy;          ///< The flag that avoids the firing; empty if there is none.
  };

  /// What the user's runtime makes of the second model.
  struct Runtime {
    enum class Outcome : std::uint8_t {
      Agrees,
      Accepts,  ///< It wrote no outputs.
      Refuses,
      Differs,
      NotRun,
    };

    std::string name;
    Outcome outcome = Outcome::Agrees;
    bool fails_on_original = false;   ///< As well as on the second model.
    std::vector<std::string> runs{};  ///< The sizes of those in which it agrees.
    std::vector<Output> outputs{};
    std::string log{};  ///< The last lines that it printed, if it refuses.
  };

  Verdict verdict = Verdict::Agree;
  std::string reason;             ///< Empty if they agree.
  std::vector<std::string> runs;  ///< The sizes of each: `batch=2, seq=3`.
  std::vector<Output> outputs;
  std::vector<std::string> notes;
  std::optional<Runtime> runtime;  ///< If one is named, and the built-in one finds no difference.

  // Only from `verify_rewrite`.
  std::optional<Culprit> culprit;
  /// How many firings there were, and of how many the regions were run and compared.
  std::optional<std::size_t> firings, exercised;
  /// The rules whose changes of the inputs and outputs are taken on trust.
  std::vector<std::string> trusted;
};

/// Runs ONNX's full checker, compares the interfaces, and runs both models in ONNX Runtime, all
/// in a worker process. Throws `Error` if that crashes, or passes a limit.
Comparison compare(const Model& original, const Model& other, const CompareOptions& options = {});
/// The same, and an op that the target declares is run by its meaning, if the runtime lacks it.
Comparison compare(const Model& original, const Model& other, const Target& target,
                   const CompareOptions& options = {});

/// The same for a model that was rewritten once, with this audit, against the model as it was
/// loaded. Each firing's region is compared too, within the tolerance of that firing. Changes that
/// were asked for are allowed for.
Comparison verify_rewrite(const Model& rewritten, const Audit& audit,
                          const CompareOptions& options = {});

}  // namespace regraft
