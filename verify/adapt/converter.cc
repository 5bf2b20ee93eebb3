#include "verify/adapt/converter.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "engine/audit/hash.h"
#include "graph/io/save.h"
#include "graph/platform/file_system.h"

namespace regraft::adapt {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// The first line of the file. Each further one is an answer.
constexpr std::string_view kFirstLine = R"({"regraft": "answers", "version": 1})";

/// Any other file among a command's arguments may be its log, which changes with each call.
bool is_named_like_script(const fs::path& path) {
  constexpr std::array kSuffixes{".py", ".sh", ".bat", ".cmd", ".ps1"};
  return std::ranges::count(kSuffixes, path.extension().string()) > 0;
}

/// Empty if there is no such file, or if it is so large that it must be a compiled program.
std::string hash_of_script(const fs::path& path) {
  constexpr std::uintmax_t kLargest = 1U << 20U;
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::file_size(path, absent) > kLargest) return {};
  return engine::sha256(Bytes(read_file(path)));
}

/// Answers hold for one command, as long as its scripts stay as they are. `Converter::confirm`
/// catches most other changes.
std::string identity_of(const std::string& name, const verify::Tolerance& tolerance,
                        const CompareOptions& options) {
  std::string identity =
      fmt::format("{} {} {} {} {}", name, tolerance.atol.value_or(-1), tolerance.rtol.value_or(-1),
                  tolerance.least_fraction, tolerance.assumes_finite);
  if (options.runtime.runner.empty()) return identity;
  for (bool is_first = true;
       const std::string& word : analysis::command_words(options.runtime.runner)) {
    identity += '\n' + word;
    if (std::exchange(is_first, false) || is_named_like_script(word))
      identity += hash_of_script(word);
  }
  return identity;
}

double time_limit_of(const verify::Context& context) {
  return context.options().time_limit.value_or(0);
}

}  // namespace

std::string summary_of(const Answer& answer) {
  const std::string last_line = answer.log.substr(answer.log.rfind('\n') + 1);
  return answer.reason + (last_line.empty() ? "" : ": " + last_line);
}

Converter::Converter(verify::Context& context, const verify::Tolerance& tolerance, fs::path file,
                     std::size_t most_calls)
    : context_(context),
      runtime_(context),
      tolerance_(tolerance),
      identity_(identity_of(runtime_.name(), tolerance, context.options())),
      file_(std::move(file)),
      most_calls_(most_calls) {
  if (std::error_code absent; fs::exists(file_, absent)) read_answers();
}

void Converter::read_answers() {
  const std::string text = read_file(file_);
  if (text.empty()) return;
  if (!text.starts_with(kFirstLine))
    throw Error(file_, "this is no file of answers; give --answers another path");
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    try {
      const json entry = json::parse(line);
      Answer answer{entry.at("outcome").get<Answer::Outcome>(), entry.at("reason"), entry.at("log"),
                    entry.contains("time_limit")};
      for (const bool agrees : entry.value("agreeing", std::vector<bool>()))
        answer.outputs.push_back({.agrees = agrees});
      if (!answer.has_timed_out || entry.at("time_limit") == time_limit_of(context_))
        answers_[entry.at("question")] = {answer};
    } catch (const json::exception&) {  // NOLINT(bugprone-empty-catch): the heading, or cut short.
    }
  }
}

void Converter::append(const std::string& line) const {
  if (file_.empty()) return;
  std::ofstream stream(file_, std::ios::app | std::ios::ate | std::ios::binary);
  if (stream.tellp() == 0) stream << kFirstLine;
  stream << '\n' << line << std::flush;
  if (!stream) throw_system_error(file_, "cannot write it");
}

std::string Converter::key_of(Specimen& specimen) const {
  const ir::ModelFiles files = ir::files_to_save(specimen.model(), {});
  std::vector pieces{Bytes(identity_), files.model};
  for (const auto& [name, data] : files.data) pieces.push_back(data);
  for (const auto& [name, tensor] : specimen.run().feeds) {
    pieces.emplace_back(fmt::to_string(tensor->dims));
    pieces.push_back(tensor->raw());
  }
  return engine::sha256(Bytes::join(std::move(pieces)));
}

Answer Converter::call(Specimen& specimen, const std::string& key, std::string_view about) {
  if (calls_ == most_calls_) throw OutOfCalls();
  context_.begin(fmt::format("call {}, on {}", ++calls_, about));
  Answer answer = runtime_.attempt(specimen.model(), specimen.run(), tolerance_);
  json entry{{"question", key},
             {"outcome", answer.outcome},
             {"reason", answer.reason},
             {"log", answer.log}};
  for (const Comparison::Output& output : answer.outputs)
    entry["agreeing"].push_back(output.agrees);
  if (answer.has_timed_out) entry["time_limit"] = time_limit_of(context_);
  append(entry.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace));
  answers_[key] = {answer, /*is_of_this_run=*/true, /*is_used=*/true};
  return answer;
}

Answer Converter::ask(Specimen& specimen, std::string_view about) {
  const std::string key = key_of(specimen);
  const auto kept = answers_.find(key);
  if (kept == answers_.end()) return call(specimen, key, about);
  if (!std::exchange(kept->second.is_used, true)) ++recalled_;
  return kept->second.answer;
}

bool Converter::confirm(Specimen& specimen) {
  const std::string key = key_of(specimen);
  const auto kept = answers_.find(key);
  if (kept == answers_.end() || kept->second.is_of_this_run) return true;
  const bool had_failed = kept->second.answer.has_failed();
  if (call(specimen, key, "the whole model").has_failed() == had_failed) return true;
  forget();
  return false;
}

void Converter::forget() {
  std::erase_if(answers_, [](const auto& entry) { return !entry.second.is_of_this_run; });
  recalled_ = 0;
  if (std::error_code absent; !file_.empty()) fs::remove(file_, absent);
}

}  // namespace regraft::adapt
