#include "verify/runtimes/user_runtime.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <utility>

#include "graph/io/save.h"
#include "graph/support/text.h"

namespace regraft::verify {
namespace {

using Ending = CommandResult::Ending;

struct KnownRuntime {
  std::string_view name;
  bool keeps_ranks;  ///< If not, its tensors may gain or lose axes of size 1.
};
constexpr auto kKnownRuntimes = std::to_array<KnownRuntime>({
    {"onnxruntime", true},
    {"openvino", true},
    {"opencv", false},
    {"mnn", false},
    {"ncnn", false},
    {"tract", true},
    {"iree", true},
});

/// Converters take minutes.
constexpr double kRunnerSeconds = 600;

std::string last_lines(std::string_view output) {
  constexpr std::size_t kMostLines = 10, kLongestLine = 400;
  std::vector<std::string> lines;
  for (const auto& piece : std::views::split(output, '\n')) {
    const std::string_view line(piece.begin(), piece.end());
    if (const std::size_t end = line.find_last_not_of(" \t\r"); end != std::string_view::npos)
      lines.push_back(printable(line.substr(0, std::min(end + 1, kLongestLine))));
  }
  const std::span kept = std::span(lines).last(std::min(lines.size(), kMostLines));
  return fmt::to_string(fmt::join(kept, "\n"));
}

/// With the expected shape, if the two differ only in axes of size 1.
ir::TensorRef with_rank_of(const ir::Tensor& expected, const ir::TensorRef& found) {
  const auto squeezed = [](std::vector<std::int64_t> dims) {
    std::erase(dims, 1);
    return dims;
  };
  if (squeezed(expected.dims) != squeezed(found->dims)) return found;
  return ir::make_tensor(found->dtype, expected.dims, found->raw());
}

}  // namespace

std::vector<std::string> known_runtimes() {
  std::vector<std::string> names;
  for (const KnownRuntime& each : kKnownRuntimes) names.emplace_back(each.name);
  return names;
}

std::optional<UserRuntime> UserRuntime::named_in(Context& context) {
  const RuntimeOptions& options = context.options().runtime;
  if (options.name.empty() && options.runner.empty()) return std::nullopt;
  return std::make_optional<UserRuntime>(context);
}

UserRuntime::UserRuntime(Context& context)
    : context_(context),
      runner_(context.options().runtime.name.empty()
                  ? analysis::command_words(context.options().runtime.runner)
                  : install_driver(context.options()),
              context.options().time_limit.value_or(kRunnerSeconds), context.options().on_wait) {}

/// Returns the driver's command, once that has found its runtime.
std::vector<std::string> UserRuntime::install_driver(const CompareOptions& options) {
  const auto& [name, runner, python, custom_ops] = options.runtime;
  if (!runner.empty()) throw Error("", "give only one of --runner and --runtime");
  const auto* known = std::ranges::find(kKnownRuntimes, name, &KnownRuntime::name);
  if (known == kKnownRuntimes.end()) {
    throw Error("", fmt::format("there is no runtime '{}'{}", name,
                                suggest(name, "runtimes", known_runtimes())));
  }
  keeps_ranks_ = known->keeps_ranks;

  context_.begin("starting " + name);
  const std::filesystem::path folder = driver_folder_.emplace().path();
  const auto& [file, text] = driver_files().front();
  write_scratch_file(folder / file, text);
  std::vector<std::string> words{find_program(python).string(), (folder / file).string(), name};
  const CommandResult found =
      analysis::CommandRunner(words, kRunnerSeconds, options.on_wait).call({}, folder);
  const std::filesystem::path answer = folder / "answer.txt";
  if (!std::filesystem::exists(answer)) {
    throw Error(words[0], fmt::format("it fails to import {} ({}): {}", name, found.cause,
                                      last_lines(found.output)));
  }
  if (found.ending != Ending::Succeeded) throw Error(words[0], read_file(answer));
  name_ = read_file(answer);
  for (const std::filesystem::path& library : custom_ops)
    words.push_back(std::filesystem::absolute(library).string());
  return words;
}

Attempt UserRuntime::attempt(const ir::Model& model, const ExpectedRun& run,
                             const Tolerance& tolerance) {
  using enum Attempt::Outcome;
  // A file for each call, since converters write beside their input, or over it.
  const TemporaryFolder folder;
  const analysis::EncodedModel saved{.file = folder.path() / "model.onnx"};
  ir::save_model(model, saved.file);
  std::vector<ir::TensorRef> found;
  try {
    found = runner_.load(saved)->run(run.feeds);
  } catch (const analysis::CommandFailure& failure) {
    const auto& [ending, cause, output] = failure.result;
    return {Refuses, cause, last_lines(output), ending == Ending::TimedOut};
  } catch (const analysis::RuntimeError& error) {
    return {Differs, error.what()};
  }
  (found.empty() ? has_accepted_ : has_written_) = true;
  if (found.empty() || run.outputs.empty()) return {Accepts};
  if (found.size() != run.outputs.size()) {
    return {Differs, fmt::format("it wrote {} instead of {}", counted(found.size(), "output"),
                                 run.outputs.size())};
  }

  Attempt attempt;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const ir::Tensor& expected = *run.outputs[i];
    const Deviation deviation =
        measure(expected, keeps_ranks_ ? *found[i] : *with_rank_of(expected, found[i]), tolerance);
    const std::string& name = model.main_graph().results->inputs[i]->name;
    attempt.outputs.push_back(
        {name, deviation.error, deviation.allowed, deviation.fault.empty(), deviation.snr});
    if (deviation.fault.empty() || attempt.has_failed()) continue;
    attempt.outcome = Differs;
    attempt.reason = fmt::format("output '{}' {}", name, deviation.fault);
  }
  return attempt;
}

}  // namespace regraft::verify
