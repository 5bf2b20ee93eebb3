// The flags that passes declare. They change a model on purpose, before the target's stages.

#include <ranges>

#include "engine/passes/option.h"
#include "frontends/cli/flags.h"
#include "graph/support/number.h"

namespace regraft::cli {
namespace {

namespace option = engine::option;

/// Adds one argument of a flag to its option's value, and says whether the argument is good.
struct ArgumentParser {
  const Flag& flag;
  const std::string& argument;

  bool assign(auto& values, auto parse) const {
    return Flags::assign(flag.name, values, parse)(argument);
  }

  bool operator()(option::Custom& /*value*/) const { return false; }
  bool operator()(bool& /*value*/) const { return false; }
  bool operator()(option::Count& count) const { return (count = parse_size(argument)).has_value(); }
  bool operator()(option::Text& text) const { return (text = argument).has_value(); }
  bool operator()(option::TextMap& texts) const { return assign(texts, parse_text); }
  bool operator()(option::Sizes& sizes) const { return assign(sizes, parse_size); }
  bool operator()(option::Shapes& shapes) const { return assign(shapes, parse_shape); }

  bool operator()(Constants& constants) const {
    return argument.ends_with(".npy") ? assign(constants.arrays, parse_text)
                                      : assign(constants.json, parse_text);
  }

  bool operator()(option::Texts& texts) const {
    if (!flag.form.ends_with(",...")) return !texts.emplace_back(argument).empty();
    for (const auto& text : std::views::split(argument, ',')) {
      if (texts.emplace_back(text.begin(), text.end()).empty()) return false;
    }
    return true;
  }

  bool operator()(option::Axes& axes) const {
    const std::size_t equals = argument.rfind('=');
    const std::size_t colon = argument.rfind(':', equals);
    if (equals == std::string::npos || colon == std::string::npos) return false;
    const auto axis = parse_number<std::int64_t>(argument.substr(colon + 1, equals - colon - 1));
    if (!axis) return false;
    const std::string name = argument.substr(equals + 1);
    if (axes[argument.substr(0, colon)].emplace(*axis, name).first->second != name)
      Flags::refuse_two_values(flag.name, argument.substr(0, equals));
    return true;
  }
};

void add_pass_flag(Flags& flags, const engine::Option& declared, RewriteOptions& options) {
  const Flag flag{std::string(declared.flag), std::string(declared.form),
                  std::string(declared.help.substr(0, declared.help.rfind('.')))};
  if (std::holds_alternative<bool>(declared.initial)) {
    flags.toggle(flag.name, flag.help, [&declared, &options] { declared.set(options, true); });
  } else {
    flags.each(flag, [flag, &declared, &options](const std::string& argument) {
      OptionValue value = declared.get(options);
      const bool is_good = std::visit(ArgumentParser{flag, argument}, value);
      declared.set(options, std::move(value));
      return is_good;
    });
  }
  if (!declared.needs.empty()) flags.needs(flag.name, std::string(declared.needs));
}

}  // namespace

void add_interface_flags(Flags& flags, RewriteOptions& options) {
  for (const engine::Option* declared : engine::flag_options())
    add_pass_flag(flags, *declared, options);
  flags.toggle("--trust-dim-names", "Take axes of the inputs to be equal if their names are",
               options.trust_dim_names);
}

}  // namespace regraft::cli
