#include "graph/platform/process.h"

#include <sstream>
#include <utility>

#include "graph/platform/file_system.h"

namespace regraft {
namespace {

/// The number changes with the protocol, so that a program of another release refuses to serve.
constexpr const char* kChildFlag = "--child-process-2";

}  // namespace

ChildProcess::ChildProcess(const std::string& role, const std::string& argument,
                           std::function<void()> on_wait) {
  const std::filesystem::path program = program_path();
  Handle ours = spawn(program, {real_path(program).string(), kChildFlag,
                                std::to_string(process_id()), role, argument});
  if (!ours)
    throw_system_error(program, "cannot start this program, which regraft's library needs");
  // A fork of the host may hold the child's end open, so the channel alone does not tell of a
  // crash.
  channel_.emplace(std::move(ours), [this, on_wait = std::move(on_wait)] {
    if (on_wait) on_wait();
    if (!is_running()) throw Disconnected();
  });
}

bool ChildProcess::is_running() {
  if (process_ != 0) reap(/*waits=*/false);
  return process_ != 0;
}

std::optional<Host> Host::from(std::span<const std::string> arguments) {
  if (arguments.size() != 5 || arguments[1] != kChildFlag) return std::nullopt;
  Host host{.role = arguments[3], .argument = arguments[4]};
  std::istringstream(arguments[2]) >> host.id;
  name_process("regraft-" + host.role);
  return host;
}

}  // namespace regraft
