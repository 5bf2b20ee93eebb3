#include "graph/platform/posix/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

// NOLINTNEXTLINE(*): POSIX has no header declare it.
extern char** environ;

namespace regraft::posix {

std::optional<pid_t> spawn(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments, const Start& start) {
  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const std::optional<int> given = stream == STDIN_FILENO ? start.input : start.output)
      ::posix_spawn_file_actions_adddup2(&files, *given, stream);
    else
      ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }

  sigset_t all{}, blocked{};
  sigfillset(&all);
  sigemptyset(&blocked);
  for (const int signal : start.blocked_signals) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setsigmask(&attributes, &blocked);
  constexpr short kSignals = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
  constexpr short kSession = kSignals | POSIX_SPAWN_SETSID;
  ::posix_spawnattr_setflags(&attributes, start.leads_session ? kSession : kSignals);

  std::vector<char*> words;
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_t child = 0;
  const int failure =
      ::posix_spawn(&child, program.c_str(), &files, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  errno = failure;
  return failure == 0 ? std::optional(child) : std::nullopt;
}

}  // namespace regraft::posix
