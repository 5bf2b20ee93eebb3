// How a command declares its flags. CLI11 stays behind this header, since it is slow to compile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/compare.h"
#include "regraft/options.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}

namespace regraft::cli {

/// What the help says of a flag. A `name` without dashes is a positional argument, which is
/// required.
struct Flag {
  std::string name;
  std::string form;  ///< What its argument looks like, such as `FILE`.
  std::string help;
};

/// The variables that are given here are set when the command line is parsed.
class Flags {
 public:
  /// Gets an argument as it was typed, and says whether it is good.
  using Take = std::function<bool(const std::string&)>;

  explicit Flags(CLI::App& command) : command_(command) {}

  void toggle(const std::string& name, const std::string& help, bool& value);
  void toggle(const std::string& name, const std::string& help, std::function<void()> set);
  void text(const Flag& flag, std::string& value);
  void path(const Flag& flag, std::filesystem::path& value);
  void choice(const Flag& flag, const std::vector<std::string>& choices, std::string& value);
  /// A positional argument that may be left out.
  void optional_path(const Flag& flag, std::filesystem::path& value);
  /// Positional arguments, of which there may be none.
  void paths(const Flag& flag, std::vector<std::filesystem::path>& values);
  /// A flag that may be repeated. Its arguments go to `take` in order.
  void each(const Flag& flag, Take take);
  void needs(const std::string& name, const std::string& other);
  void excludes(const std::string& name, const std::string& other);

  /// A flag whose last argument counts.
  template <typename Value>
  void last(const Flag& flag, Value& value) {
    each(flag, [&value](const std::string& argument) {
      value = argument;
      return true;
    });
  }

  template <typename Value>
  void list(const Flag& flag, std::vector<Value>& values) {
    each(flag, [&values](const std::string& argument) {
      values.emplace_back(argument);
      return true;
    });
  }

  template <typename Value, typename Parse>
  void value(const Flag& flag, std::optional<Value>& value, Parse parse) {
    each(flag, [&value, parse](const std::string& argument) {
      return (value = parse(argument)).has_value();
    });
  }

  /// A repeatable `--flag NAME=VALUE`.
  template <typename Value, typename Parse>
  void assignments(const Flag& flag, std::map<std::string, Value>& values, Parse parse) {
    each(flag, assign(flag.name, values, parse));
  }

  template <typename Value, typename Parse>
  static Take assign(std::string flag, std::map<std::string, Value>& values, Parse parse) {
    return [&values, flag = std::move(flag), parse](const std::string& argument) {
      const std::size_t equals = argument.rfind('=');
      if (equals == std::string::npos || equals == 0) return false;
      const std::optional<Value> value = parse(argument.substr(equals + 1));
      if (!value) return false;
      const auto [entry, is_new] = values.emplace(argument.substr(0, equals), *value);
      if (entry->second != *value) refuse_two_values(flag, entry->first);
      return true;
    };
  }

  [[noreturn]] static void refuse_two_values(std::string_view flag, std::string_view name);

 private:
  CLI::App& command_;
};

std::optional<std::string> parse_text(const std::string& text);
std::optional<double> parse_amount(std::string_view text);
std::optional<std::int64_t> parse_size(std::string_view text);
std::optional<std::vector<std::int64_t>> parse_shape(const std::string& text);

// Flags that several commands share.

struct TargetFlags {
  std::string target = "default";
  TargetOptions options;
};

/// Throws `Error` if there is neither.
void require_output(const std::filesystem::path& output, bool dry_run);

void add_model(Flags& flags, std::filesystem::path& model);
void add_target_flags(Flags& flags, TargetFlags& target);
void add_fidelity_flag(Flags& flags, const std::string& help, std::optional<Fidelity>& fidelity);
/// Unless the command `pins` a model by `--dim` and `--shape`, those choose the sizes to run at.
void add_compare_flags(Flags& flags, CompareOptions& options, bool pins);
void add_runtime_flags(Flags& flags, RuntimeOptions& options);
void add_interface_flags(Flags& flags, RewriteOptions& options);

}  // namespace regraft::cli
