// Where Linux has a better way than POSIX. `linux.cc` and `generic.cc` each define these, and what
// the headers above declare that the other files here do not define.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

namespace regraft::posix {

/// Two connected sockets that no child inherits. Sets `errno` if it fails.
bool connect_sockets(std::array<int, 2>& ends);

/// Sets `errno` if it fails: to `EINVAL` or `ENOSYS` if the file system has no such step.
bool rename_if_absent(const std::filesystem::path& from, const std::filesystem::path& to);

/// Whether the names in it stand for files that a process has open.
bool lists_open_files(const std::filesystem::path& folder);

void copy_access_control_list(const std::filesystem::path& from, int descriptor);

/// The bytes that count against `RLIMIT_DATA`. A sanitizer reserves terabytes.
std::uint64_t data_in_use();

/// Asks to be the first process that is killed when memory runs out.
void volunteer_for_lack_of_memory();

void tune_allocator();

}  // namespace regraft::posix
