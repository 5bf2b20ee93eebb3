// The options of passes. Target files, flags, Python's keywords, the schema and the manual's tables
// all come from these declarations.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/yaml/yaml.h"
#include "regraft/error.h"
#include "regraft/options.h"

namespace regraft::engine {

/// The types in `OptionValue`, besides `bool` and `Constants`. No number is negative.
namespace option {
using Custom = std::monostate;  ///< The pass reads it itself, from `Arguments::written`.
using Count = std::optional<std::int64_t>;
using Text = std::optional<std::string>;
using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string>;
using Sizes = std::map<std::string, std::int64_t>;
using Shapes = std::map<std::string, std::vector<std::int64_t>>;
using Axes = std::map<std::string, std::map<std::int64_t, std::string>>;
}  // namespace option

/// A field of `RewriteOptions`.
struct OptionField {
  std::function<OptionValue(const RewriteOptions&)> get;
  std::function<void(RewriteOptions&, const OptionValue&)> set;
};

template <typename Type>
OptionField field_at(Type RewriteOptions::* member) {
  return {[member](const RewriteOptions& options) { return OptionValue(options.*member); },
          [member](RewriteOptions& options, const OptionValue& value) {
            options.*member = std::get<Type>(value);
          }};
}

struct Option {
  /// Its key in a target file. Empty for a pass's only option, which is then written without one.
  std::string name;
  OptionValue initial;  ///< Its type, and its default.
  std::string_view help;
  bool is_required = false;  ///< In a target file.
  std::string_view schema;   ///< What JSON Schema says beyond its type, as an object.

  // For an option that the command and Python have too.
  std::string_view flag;
  std::string_view form;  ///< Of the flag's argument. One that ends in `,...` is split at commas.
  std::string_view keyword;
  std::string_view needs;  ///< An earlier flag of its pass, which it requires.
  OptionField field;       ///< Without one, it is kept in `RewriteOptions::keywords`.

  /// Empty, or false, if the flag is not given.
  OptionValue get(const RewriteOptions& options) const;
  void set(RewriteOptions& options, OptionValue value) const;
  bool is_given(const RewriteOptions& options) const;
};

/// What a pass is given for its options, by a target file or by flags.
class Arguments {
 public:
  Arguments() = default;
  Arguments(std::span<const Option> options, const Yaml& written);
  /// `flags` must outlive this.
  Arguments(std::span<const Option> options, const RewriteOptions& flags);

  template <typename Type>
  const Type& get(const std::string& name) const {
    return std::get<Type>(values_.at(name));
  }
  /// Absent unless a target file gives the option.
  Yaml written(const std::string& name) const;
  /// All flags of the run, for passes that depend on each other's. Null in a target file.
  const RewriteOptions* flags() const { return flags_; }

  /// Reports a bad value: at its place in a target file, or else among `errors`.
  void reject(const std::string& name, std::string message) const;
  const std::vector<Diagnostic>& errors() const { return errors_; }

 private:
  std::map<std::string, OptionValue> values_;
  std::map<std::string, Yaml> written_;
  const RewriteOptions* flags_ = nullptr;
  mutable std::vector<Diagnostic> errors_;
};

/// Those of the built-in passes that have flags, in the order in which the passes run.
std::vector<const Option*> flag_options();

/// In a shape, it leaves its axis as it is.
constexpr std::int64_t kAnySize = -1;

/// Throws `Error` for a size that is negative, but for `kAnySize` in shapes that may be partial.
void check_sizes(const option::Sizes& dims, const option::Shapes& shapes,
                 bool may_be_partial = false);

}  // namespace regraft::engine
