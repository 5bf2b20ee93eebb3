#include "graph/platform/handle.h"

#include <absl/cleanup/cleanup.h>
#include <aclapi.h>
#include <io.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "graph/platform/windows/api.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

/// A call takes a count of 32 bits.
DWORD at_most_one_call(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1U << 30U));
}

OVERLAPPED position(std::uint64_t offset) {
  OVERLAPPED at{};
  at.Offset = static_cast<DWORD>(offset);
  at.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  return at;
}

std::uint64_t joined(DWORD high, DWORD low) { return (std::uint64_t{high} << 32U) | low; }

Handle copy_of_stream(DWORD stream) {
  return windows::duplicate(::GetStdHandle(stream), /*is_inheritable=*/false);
}

}  // namespace

Handle::~Handle() {
  if (*this) ::CloseHandle(windows::native(*this));
}

Handle Handle::open(const fs::path& path) {
  return windows::open_shared(path, GENERIC_READ, OPEN_EXISTING, 0);
}

Handle Handle::create(const fs::path& path) {
  return windows::open_shared(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, 0);
}

// The folder for temporary files is the user's own.
Handle Handle::create_temporary(const fs::path& path) {
  return windows::open_shared(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

Handle Handle::create_in_memory() { return {}; }

Handle Handle::create_unnamed(const fs::path& /*folder*/) { return {}; }

Handle Handle::standard_input() { return copy_of_stream(STD_INPUT_HANDLE); }

Handle Handle::take_standard_output() {
  Handle output = copy_of_stream(STD_OUTPUT_HANDLE);
  return output && ::_dup2(::_fileno(stderr), ::_fileno(stdout)) == 0 ? std::move(output)
                                                                      : Handle();
}

bool Handle::is_terminal() const {
  DWORD mode = 0;
  return ::GetConsoleMode(windows::native(*this), &mode) != FALSE;
}

std::optional<Handle::Status> Handle::status() const {
  BY_HANDLE_FILE_INFORMATION file{};
  if (!windows::succeeded(::GetFileInformationByHandle(windows::native(*this), &file)))
    return std::nullopt;
  // Its times are in steps of 100 ns since 1601, which nanoseconds hold only from a later start.
  constexpr std::int64_t kStepsUntil1970 = 116'444'736'000'000'000;
  const auto steps = static_cast<std::int64_t>(
      joined(file.ftLastWriteTime.dwHighDateTime, file.ftLastWriteTime.dwLowDateTime));
  return Status{joined(file.nFileSizeHigh, file.nFileSizeLow),
                std::chrono::nanoseconds((steps - kStepsUntil1970) * 100),
                {file.dwVolumeSerialNumber, joined(file.nFileIndexHigh, file.nFileIndexLow)}};
}

std::optional<std::size_t> Handle::read(std::span<char> into,
                                        std::optional<std::uint64_t> offset) const {
  OVERLAPPED at = position(offset.value_or(0));
  DWORD count = 0;
  if (windows::succeeded(::ReadFile(windows::native(*this), into.data(),
                                    at_most_one_call(into.size()), &count,
                                    offset ? &at : nullptr))) {
    return count;
  }
  const DWORD cause = ::GetLastError();
  return cause == ERROR_HANDLE_EOF || cause == ERROR_BROKEN_PIPE ? std::optional<std::size_t>(0)
                                                                 : std::nullopt;
}

bool Handle::write(std::string_view bytes, std::optional<std::uint64_t> offset) const {
  for (std::size_t done = 0; done < bytes.size();) {
    OVERLAPPED at = position(offset.value_or(0) + done);
    DWORD count = 0;
    if (!windows::succeeded(::WriteFile(windows::native(*this), &bytes[done],
                                        at_most_one_call(bytes.size() - done), &count,
                                        offset ? &at : nullptr))) {
      return false;
    }
    done += count;
  }
  return true;
}

bool Handle::resize(std::uint64_t size) const {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  return windows::succeeded(
      ::SetFileInformationByHandle(windows::native(*this), FileEndOfFileInfo, &end, sizeof end));
}

bool Handle::map(std::uint64_t size, absl::FunctionRef<void(std::string_view)> reader) const {
  const Handle mapping = windows::opened(
      ::CreateFileMappingW(windows::native(*this), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (!mapping) return false;
  const void* start = ::MapViewOfFile(windows::native(mapping), FILE_MAP_READ, 0, 0, size);
  if (!start) return windows::succeeded(FALSE);
  const absl::Cleanup unmap = [&] { ::UnmapViewOfFile(start); };
  reader({static_cast<const char*>(start), size});
  return true;
}

bool Handle::sync() const { return windows::succeeded(::FlushFileBuffers(windows::native(*this))); }

// NOLINTBEGIN(readability-convert-member-functions-to-static): on Linux they need the handle.
void Handle::start_sync(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}

bool Handle::link(const fs::path& /*path*/) const {
  errno = ENOSYS;
  return false;
}
// NOLINTEND(readability-convert-member-functions-to-static)

void Handle::copy_access(const fs::path& like) const {
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR security = nullptr;
  if (::GetNamedSecurityInfoW(like.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                              nullptr, &list, nullptr, &security) != ERROR_SUCCESS) {
    return;
  }
  const absl::Cleanup release = [&] { ::LocalFree(security); };
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  ::GetSecurityDescriptorControl(security, &control, &revision);
  const SECURITY_INFORMATION inheritance = (control & SE_DACL_PROTECTED) != 0
                                               ? PROTECTED_DACL_SECURITY_INFORMATION
                                               : UNPROTECTED_DACL_SECURITY_INFORMATION;
  const Handle file = windows::opened(::ReOpenFile(
      windows::native(*this), READ_CONTROL | WRITE_DAC,
      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, FILE_FLAG_BACKUP_SEMANTICS));
  if (!file) return;
  ::SetSecurityInfo(windows::native(file), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inheritance,
                    nullptr, nullptr, list, nullptr);
}

}  // namespace regraft
