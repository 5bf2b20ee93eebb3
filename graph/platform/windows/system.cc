#include "graph/platform/system.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <io.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "graph/platform/process.h"
#include "graph/platform/signals.h"
#include "graph/platform/windows/api.h"
#include "regraft/error.h"

// It needs windows.h first.
#include <shellapi.h>

namespace regraft {
namespace {

/// How many `HeldSignals` live. Ctrl-C comes on a thread of its own, so the count is the process's.
std::atomic<int>& signal_holders() {
  static std::atomic<int> count;
  return count;
}

BOOL WINAPI wait_for_holders(DWORD /*event*/) {
  while (signal_holders() > 0) ::Sleep(1);
  return FALSE;  // The host's own handlers come next.
}

}  // namespace

void* load_symbol(const std::filesystem::path& library, const char* symbol) {
  // By its name alone, Windows would load its own, older ONNX Runtime.
  const std::filesystem::path path = (program_path().parent_path() / library).make_preferred();
  HMODULE module = ::LoadLibraryExW(path.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  FARPROC address = module ? ::GetProcAddress(module, symbol) : nullptr;
  if (address) return reinterpret_cast<void*>(address);
  const DWORD cause = ::GetLastError();
  std::error_code absent;
  throw Error("", fmt::format("cannot load a library: {}: {}", path.string(),
                              cause == ERROR_MOD_NOT_FOUND && exists(path, absent)
                                  ? "one that it needs is missing, such as the Visual C++ runtime"
                                  : std::system_category().message(static_cast<int>(cause))));
}

std::optional<std::string> environment_variable(const char* name) {
  const wchar_t* value = ::_wgetenv(std::filesystem::path(name).c_str());
  return value ? std::optional(windows::to_utf8(value)) : std::nullopt;
}

void set_environment_variable(const char* name, const char* value) {
  if (environment_variable(name) != value) ::_putenv_s(name, value);
}

std::uint64_t total_memory() {
  MEMORYSTATUSEX machine{.dwLength = sizeof(MEMORYSTATUSEX)};
  ::GlobalMemoryStatusEx(&machine);
  return machine.ullTotalPageFile;
}

// For pages that are not locked, this is the documented way out of the working set.
void release_pages(std::string_view mapped) {
  ::VirtualUnlock(const_cast<char*>(mapped.data()), mapped.size());
}

std::optional<int> terminal_width() {
  HANDLE errors = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleMode(errors, &mode) == FALSE ||
      ::SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) == FALSE ||
      ::GetConsoleScreenBufferInfo(errors, &screen) == FALSE) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// What we print is then the same bytes on every system.
void configure_process() {
  for (std::FILE* stream : {stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
}

// Those of `main` have lost what the user's code page lacks.
std::vector<std::string> command_line(std::span<char* const> /*arguments*/) {
  int count = 0;
  wchar_t** wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (const wchar_t* word : std::span(wide, count)) words.push_back(windows::to_utf8(word));
  ::LocalFree(static_cast<void*>(wide));
  return words;
}

HeldSignals::HeldSignals() : release_([]() noexcept { --signal_holders(); }) {
  [[maybe_unused]] static const BOOL kIsAdded = ::SetConsoleCtrlHandler(wait_for_holders, TRUE);
  ++signal_holders();
}

}  // namespace regraft
