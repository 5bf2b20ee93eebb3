#include "graph/execute/command_runner.h"

#include <fmt/format.h>

#include <optional>
#include <thread>
#include <utility>

#include "graph/execute/protocol.h"
#include "graph/io/npy.h"
#include "graph/platform/signals.h"

namespace regraft::analysis {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == 0 && std::string_view(" \t\n").find(letter) != std::string_view::npos) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const bool escapes =
        letter == '\\' && fs::path::preferred_separator != '\\' && i + 1 < line.size() &&
        (quote == 0 || (quote == '"' && (line[i + 1] == '"' || line[i + 1] == '\\')));
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += escapes ? line[++i] : letter;
    }
  }
  if (quote != 0) throw Error("", fmt::format("the runner's command lacks a closing {}", quote));
  return words;
}

ir::TensorRef read_output(const fs::path& path) try {
  ir::TensorRef tensor = ir::load_npy(path);
  if (tensor->dtype == ir::DType::String) return tensor;
  return ir::make_tensor(tensor->dtype, tensor->dims, Bytes(tensor->raw().read()));
} catch (const Error& error) {
  throw RuntimeError(fmt::format("its {} cannot be read: {}", path.filename().string(),
                                 error.diagnostics().front().message));
}

class CommandSession final : public Session {
 public:
  CommandSession(const CommandRunner& runner, const EncodedModel& model) : runner_(runner) {
    if (!model.file.empty()) {
      model_ = fs::absolute(model.file);
      return;
    }
    model_ = home_.emplace().path() / "model.onnx";
    write_scratch_file(model_, model.bytes);
  }

  std::vector<RuntimeValue> run_values(const Inputs& inputs) override {
    const TemporaryFolder temporary;
    const fs::path& folder = temporary.path();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ir::TensorRef& tensor = inputs[i].second.tensor;
      const std::optional<std::string> header = tensor ? ir::npy_header(*tensor) : std::nullopt;
      if (!header)
        throw RuntimeError(fmt::format("a .npy file cannot hold input '{}'", inputs[i].first));
      write_scratch_file(folder / fmt::format("input_{}.npy", i), *header, tensor->raw());
    }
    CommandResult result = runner_.call({model_.string(), folder.string()}, folder);
    if (result.ending != CommandResult::Ending::Succeeded) throw CommandFailure(std::move(result));

    std::vector<RuntimeValue> outputs;
    const auto next = [&] { return folder / fmt::format("output_{}.npy", outputs.size()); };
    for (std::error_code ignored; fs::exists(next(), ignored);)
      outputs.emplace_back(read_output(next()));
    return outputs;
  }

 private:
  const CommandRunner& runner_;
  std::optional<TemporaryFolder> home_;
  fs::path model_;
};

}  // namespace

std::vector<std::string> command_words(std::string_view line) {
  std::vector<std::string> words = split_words(line);
  if (words.empty() || line.find('\0') != std::string_view::npos)
    throw Error("", "the runner's command is empty, or has a NUL character");
  words[0] = find_program(words[0]).string();
  for (std::string& word : words) {
    std::error_code ignored;
    if (word.find_first_of("./\\") != std::string::npos && fs::exists(word, ignored))
      word = fs::absolute(word).string();
  }
  return words;
}

void CommandRunner::serve(const Host& host) {
  make_expendable();
  std::thread([host] {
    host.wait_until_gone();
    kill_own_group();
  }).detach();
  try {
    Channel channel = Host::connect();
    const auto words = protocol::receive<std::vector<std::string>>(channel);
    const auto folder = protocol::receive<std::string>(channel);
    const CommandResult result = run_in_group(words, folder, protocol::receive<double>(channel));
    protocol::send(channel, result.ending, result.cause, result.output);
  } catch (const Disconnected&) {  // NOLINT(bugprone-empty-catch): no one is left to tell.
  }
  kill_own_group();
}

std::unique_ptr<Session> CommandRunner::load(const EncodedModel& model) {
  return std::make_unique<CommandSession>(*this, model);
}

CommandResult CommandRunner::call(const std::vector<std::string>& arguments,
                                  const fs::path& folder) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), arguments.begin(), arguments.end());
  ChildProcess child(kRole, {}, on_wait_);
  CommandResult result;
  try {
    protocol::send(child.channel(), words, folder.string(), seconds_);
    protocol::get(child.channel(), result.ending);
    protocol::get(child.channel(), result.cause);
    protocol::get(child.channel(), result.output);
  } catch (const Disconnected&) {
    child.stop();
    return {CommandResult::Ending::Failed, child.cause_of_death()};
  }
  if (result.ending == CommandResult::Ending::NotStarted)
    throw Error(words[0], "cannot start it: " + result.cause);
  return result;
}

}  // namespace regraft::analysis
