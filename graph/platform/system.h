// Small services of the operating system.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace regraft {

/// Loads a shared library for good, and finds a symbol in it. Throws `Error` if either is missing.
void* load_symbol(const char* library, const char* symbol);

/// Sets a variable of the environment. Unless it has that value already, no other thread may be
/// reading the environment.
void set_variable(const char* name, const char* value);

/// In bytes, with swap space.
std::uint64_t total_memory();

bool is_readable(const std::filesystem::path& path);

/// Whether a file's name matches a pattern of the shell, where no wildcard matches a leading dot.
bool name_matches(const std::string& name, const std::string& pattern);
/// Whether a path, or a folder that it is in, matches a pattern of the shell.
bool path_matches(const std::string& path, const std::string& pattern);

/// Gives back the pages of the start of a mapped file. They are read again if they are touched.
void release_pages(std::string_view mapped);

/// In columns. Nothing if standard error is not a terminal.
std::optional<int> terminal_width();

/// Changes settings of the whole process, so it is for the command only, and not for the library.
void configure_process();

}  // namespace regraft
