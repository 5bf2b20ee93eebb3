#include "graph/platform/system.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "graph/platform/posix/extensions.h"
#include "graph/platform/signals.h"
#include "regraft/error.h"

namespace regraft {

void* load_symbol(const std::filesystem::path& library, const char* symbol) {
  void* handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle ? ::dlsym(handle, symbol) : nullptr;
  if (!address) throw Error("", fmt::format("cannot load a library: {}", ::dlerror()));
  return address;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

void set_environment_variable(const char* name, const char* value) {
  if (environment_variable(name) != value) ::setenv(name, value, /*replace=*/1);
}

void release_pages(std::string_view mapped) {
  ::madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED);
}

std::optional<int> terminal_width() {
  constexpr int kUsualWidth = 80;
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

void configure_process() {
  posix::tune_allocator();
  // A limit on file size is then an error that is reported, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

std::vector<std::string> command_line(std::span<char* const> arguments) {
  return {arguments.begin(), arguments.end()};
}

HeldSignals::HeldSignals() {
  sigset_t all{}, before{};
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  release_ = [before]() noexcept { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); };
}

}  // namespace regraft
