// Between our types and those of the Windows API.
#pragma once

#include <windows.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "graph/platform/handle.h"

namespace regraft::windows {

inline HANDLE native(std::intptr_t handle) {
  return reinterpret_cast<HANDLE>(handle);  // NOLINT(performance-no-int-to-ptr)
}
inline HANDLE native(const Handle& handle) { return native(handle.native()); }

/// Sets `errno` from the last error unless a call has succeeded, and gives whether it has.
bool succeeded(BOOL result);
/// The same, for a call that opens something.
Handle opened(HANDLE handle);
Handle duplicate(HANDLE handle, bool is_inheritable);

/// Opens a file or a folder in a way that keeps no one else from it.
Handle open_shared(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags);

inline std::string to_utf8(const std::wstring& text) {
  return std::filesystem::path(text).string();
}

struct Start {
  HANDLE input = nullptr, output = nullptr;  ///< Without one, NUL. Errors go to the output too.
  std::filesystem::path folder;              ///< If it is empty, ours.
  HANDLE job = nullptr;
  /// A hidden one of its own. Without it, each program that it starts in turn would open a window.
  bool has_console = false;
};

/// Starts a program that our Ctrl-C does not reach. Gives its handle, or sets `errno`.
std::optional<HANDLE> spawn(const std::filesystem::path& program,
                            const std::vector<std::string>& arguments, const Start& start);

/// Whether a process's exit code is that of an exception, such as an access violation.
inline bool is_crash(DWORD code) { return code >= ERROR_SEVERITY_WARNING; }
std::string describe_exit(DWORD code);

}  // namespace regraft::windows
