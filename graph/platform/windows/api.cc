#include "graph/platform/windows/api.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace regraft::windows {
namespace {

/// One string, which the C library of the program splits into these words again.
std::wstring join_arguments(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& word : arguments) {
    line += line.empty() ? "\"" : " \"";
    // Backslashes escape only where a quote follows them.
    std::size_t backslashes = 0;
    for (const char letter : word) {
      if (letter == '"') line.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, '\\') += '"';
  }
  return std::filesystem::path(line).wstring();
}

Handle inheritable_copy(HANDLE handle) {
  const Handle nothing =
      handle ? Handle() : open_shared("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0);
  return duplicate(handle ? handle : native(nothing), /*is_inheritable=*/true);
}

}  // namespace

bool succeeded(BOOL result) {
  if (result != FALSE) return true;
  const DWORD code = ::GetLastError();
  const std::error_condition cause =
      std::system_category().default_error_condition(static_cast<int>(code));
  errno = cause.category() == std::generic_category() ? cause.value() : EIO;
  ::SetLastError(code);
  return false;
}

Handle opened(HANDLE handle) {
  if (!succeeded(handle && handle != native(Handle()) ? TRUE : FALSE)) return {};
  return Handle(reinterpret_cast<std::intptr_t>(handle));
}

Handle duplicate(HANDLE handle, bool is_inheritable) {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), handle, ::GetCurrentProcess(), &copy, 0,
                    is_inheritable ? TRUE : FALSE, DUPLICATE_SAME_ACCESS);
  return opened(copy);
}

Handle open_shared(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags) {
  return opened(::CreateFileW(path.c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              creation, flags, nullptr));
}

std::optional<HANDLE> spawn(const std::filesystem::path& program,
                            const std::vector<std::string>& arguments, const Start& start) {
  const Handle input = inheritable_copy(start.input), output = inheritable_copy(start.output);
  if (!input || !output) return std::nullopt;

  // Without this list, it would inherit what other threads are passing to their children too.
  std::array inherited{native(input), native(output)};
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  auto* attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  ::InitializeProcThreadAttributeList(attributes, 1, 0, &size);
  const absl::Cleanup end_list = [&] { ::DeleteProcThreadAttributeList(attributes); };
  ::UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                              static_cast<void*>(inherited.data()), sizeof inherited, nullptr,
                              nullptr);

  STARTUPINFOEXW startup{{.cb = sizeof(STARTUPINFOEXW),
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = native(input),
                          .hStdOutput = native(output),
                          .hStdError = native(output)},
                         attributes};
  std::wstring line = join_arguments(arguments);
  const DWORD console = start.has_console ? CREATE_NO_WINDOW : DETACHED_PROCESS;
  PROCESS_INFORMATION child{};
  if (!succeeded(::CreateProcessW(
          program.c_str(), line.data(), nullptr, nullptr, /*bInheritHandles=*/TRUE,
          console | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, nullptr,
          start.folder.empty() ? nullptr : start.folder.c_str(), &startup.StartupInfo, &child))) {
    return std::nullopt;
  }
  if (start.job) ::AssignProcessToJobObject(start.job, child.hProcess);
  ::ResumeThread(native(opened(child.hThread)));
  return child.hProcess;
}

std::string describe_exit(DWORD code) {
  if (code == EXCEPTION_ACCESS_VIOLATION) return "access violation";
  return is_crash(code) ? fmt::format("exception {:#x}", code) : fmt::format("exit code {}", code);
}

}  // namespace regraft::windows
