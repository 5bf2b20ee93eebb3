// Names in the file system, where `std::filesystem` falls short. MinGW's knows no links.
#pragma once

#include <filesystem>
#include <string_view>

namespace regraft {

/// What `PATH` has between its folders.
constexpr char kPathListSeparator = std::filesystem::path::preferred_separator == '/' ? ':' : ';';

/// Throws an `Error` that names `file`, what was tried, and the cause in `errno`.
[[noreturn]] void throw_system_error(const std::filesystem::path& file, std::string_view action);

/// The absolute path, with the links resolved as far as it exists. If they cannot be, it is empty,
/// and `errno` is set.
std::filesystem::path real_path(const std::filesystem::path& path);

/// Whether two paths are one file, or would be if it existed.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// The folder that has the path's last part, which may be the current one.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// A hidden name in that folder, which nothing has.
std::filesystem::path temporary_in(const std::filesystem::path& folder);

bool is_link(const std::filesystem::path& path);
bool is_readable(const std::filesystem::path& path);
/// Sets `errno` if it is not.
bool is_writable(const std::filesystem::path& path);

/// Whether the path stands for a file that a process has open, as /dev/stdout does. That may be a
/// regular file, and yet the name is not ours to replace.
bool names_open_file(const std::filesystem::path& path);

// Each of these three sets `errno` if it fails.

/// Only its owner can enter it.
bool create_private_folder(const std::filesystem::path& path);
/// Whoever has the old file open can go on reading it.
bool rename_replacing(const std::filesystem::path& from, const std::filesystem::path& to);
bool rename_without_replacing(const std::filesystem::path& from, const std::filesystem::path& to);

/// Removes a file, or a folder with all that it holds, as far as it can. It follows no link.
void remove_tree(const std::filesystem::path& path);

/// Gives the folder `to` the owner and permissions of `from`, as far as we are allowed to.
void copy_access(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace regraft
