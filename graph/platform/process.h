// Child processes. A library may not fork its host, whose other threads hold locks, so a child is
// the `regraft` program, spawned with a hidden flag.
#pragma once

#include <absl/functional/any_invocable.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/platform/channel.h"

namespace regraft {

/// The `regraft` program, which is `../bin/regraft` from the folder of `this_binary()`. The program
/// itself may have any name, and so defines this function anew.
std::filesystem::path program_path();
/// The program or the shared library that has this code.
std::filesystem::path this_binary();
/// A path that starts this process's program again.
std::filesystem::path running_program();

int process_id();
/// For lists of processes, where the system has such a name.
void name_process(const std::string& name);

/// Whether this process is a fork of the one that loaded regraft. If so, other libraries' locks may
/// be held by threads that it does not have.
bool is_forked();

/// The host's side of a child. The child is killed when this goes, with all that it has started.
/// It notices if the host dies.
class ChildProcess {
 public:
  /// Throws `Error` if the program is not there. `on_wait` is as for a `Channel`.
  explicit ChildProcess(const std::string& role, const std::string& argument = {},
                        std::function<void()> on_wait = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(); }

  Channel& channel() { return *channel_; }
  /// False in a fork of the host too, which must leave the child alone.
  bool is_running();
  void stop();

  // Once it has ended:

  bool ran_out_of_time() const;
  std::optional<int> exit_code() const;
  /// Such as "Segmentation fault" or "exit code 1".
  std::string cause_of_death() const;

 private:
  /// Gives our end of its standard input. It has no output: a crash's last words are not for the
  /// user. It ends with its host, and not by Ctrl-C or the signals that ask the host to end.
  /// Gives none, and sets `errno`, if the program does not start.
  Handle spawn(const std::filesystem::path& program, const std::vector<std::string>& arguments);
  void reap(bool waits);

  std::intptr_t process_ = 0;  ///< Its id or its handle, and 0 once it has ended.
  std::optional<int> status_;  ///< Nothing if the host's own code has taken it.
  std::optional<Channel> channel_;
};

/// The child's side.
struct Host {
  /// Nothing unless these are the arguments of a program that a `ChildProcess` has started.
  static std::optional<Host> from(std::span<const std::string> arguments);

  static Channel connect() { return Channel(Handle::standard_input()); }
  void wait_until_gone() const;

  int id = 0;
  std::string role, argument;
};

/// While it lives, the process is killed after this much processor time, and cannot allocate more
/// than this many further bytes. For a child only.
class ResourceLimits {
 public:
  ResourceLimits(double seconds, std::uint64_t bytes);
  ResourceLimits(const ResourceLimits&) = delete;
  ResourceLimits& operator=(const ResourceLimits&) = delete;
  ~ResourceLimits() { lift_(); }

 private:
  absl::AnyInvocable<void() noexcept> lift_;
};

/// This process then leaves no core dump, and is the first to be killed when memory runs out.
void make_expendable();

}  // namespace regraft
