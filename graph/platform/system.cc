#include "graph/platform/system.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "regraft/error.h"

namespace regraft {

void* load_symbol(const char* library, const char* symbol) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* address = handle ? ::dlsym(handle, symbol) : nullptr;
  if (!address) throw Error("", fmt::format("cannot load a library: {}", ::dlerror()));
  return address;
}

void set_variable(const char* name, const char* value) {
  const char* old = std::getenv(name);
  if (!old || std::string_view(old) != value) ::setenv(name, value, /*replace=*/1);
}

std::uint64_t total_memory() {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

bool is_readable(const std::filesystem::path& path) { return ::access(path.c_str(), R_OK) == 0; }

bool name_matches(const std::string& name, const std::string& pattern) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

bool path_matches(const std::string& path, const std::string& pattern) {
  return ::fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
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
  // By default, freed weights leave holes in the heap that small objects keep from being returned.
  constexpr int kSmallestMappedBlock = 4 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kSmallestMappedBlock);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kSmallestMappedBlock);
  // A limit on file size is then an error that is reported, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

}  // namespace regraft
