// Small services of the operating system.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace regraft {

/// Loads a shared library for good, and finds a symbol in it. A bare name is one of the libraries
/// that regraft comes with. Throws `Error` if either is missing.
void* load_symbol(const std::filesystem::path& library, const char* symbol);

std::optional<std::string> environment_variable(const char* name);
/// Unless it has that value already, no other thread may be reading the environment.
void set_environment_variable(const char* name, const char* value);

/// In bytes, with swap space where the system tells it.
std::uint64_t total_memory();

/// Gives back the pages of the start of a mapped file. They are read again if they are touched.
void release_pages(std::string_view mapped);

/// In columns. Nothing unless standard error is a terminal that knows escape sequences.
std::optional<int> terminal_width();

/// Changes settings of the whole process, so it is for the command only, and not for the library.
void configure_process();

/// The arguments of `main`, in UTF-8 where the system knows them as text.
std::vector<std::string> command_line(std::span<char* const> arguments);

}  // namespace regraft
