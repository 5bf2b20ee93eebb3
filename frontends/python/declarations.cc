#include "frontends/python/declarations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/passes/pass.h"
#include "frontends/library/jobs/json.h"

namespace regraft::python {
namespace {

using frontend::Json;

/// For each type of `OptionValue`.
constexpr std::array kKinds{"custom",   "bool",  "count",  "text", "texts",
                            "text_map", "sizes", "shapes", "axes", "constants"};
static_assert(kKinds.size() == std::variant_size_v<OptionValue>);

Json default_of(const OptionValue& initial) {
  if (const auto* boolean = std::get_if<bool>(&initial)) return *boolean;
  if (const auto* count = std::get_if<engine::option::Count>(&initial))
    return frontend::to_json(*count);
  const auto* text = std::get_if<engine::option::Text>(&initial);
  return text ? frontend::to_json(*text) : Json();
}

/// Takes the fields of one record from `list_fields`, and writes its class.
class Dataclass {
 public:
  /// The annotation for a type. The classes that it needs are added to `classes`, each after those
  /// that it uses.
  template <typename Type>
  static std::string annotation(const Type& /*sample*/, std::vector<std::string>& classes) {
    if constexpr (std::is_same_v<Type, bool>) {
      return "bool";
    } else if constexpr (std::is_arithmetic_v<Type>) {
      return std::is_integral_v<Type> ? "int" : "float";
    } else if constexpr (std::is_same_v<Type, std::string>) {
      return "str";
    } else if constexpr (std::is_same_v<Type, TensorInfo::Size>) {
      return "int | str";
    } else if constexpr (std::is_same_v<Type, frontend::Verbatim>) {
      return "dict[str, Any]";
    } else if constexpr (frontend::Optional<Type>) {
      return annotation(typename Type::value_type(), classes) + " | None";
    } else if constexpr (frontend::Dictionary<Type>) {
      return "dict[str, " + annotation(typename Type::value_type().second, classes) + "]";
    } else if constexpr (frontend::List<Type>) {
      return "list[" + annotation(typename Type::value_type(), classes) + "]";
    } else {
      Dataclass record(classes);
      frontend::list_fields(record, Type());
      const std::string source = fmt::format("@dataclass(frozen=True)\nclass {}{}:\n{}",
                                             record.name_, record.base_, record.body_);
      if (std::ranges::count(classes, source) == 0) classes.push_back(source);
      return record.name_;
    }
  }

  void is(std::string_view name, std::string_view doc) {
    name_ = name;
    body_ = fmt::format("    \"\"\"{}\"\"\"\n\n", doc);
  }
  void extends(const auto& base) { base_ = "(" + annotation(base, classes_) + ")"; }
  void field(std::string_view name, const auto& value) { add(name, annotation(value, classes_)); }
  void choice(std::string_view name, const std::vector<std::string>& words, std::size_t /*index*/) {
    add(name, fmt::format(R"(Literal["{}"])", fmt::join(words, R"(", ")")));
  }
  void if_present(std::string_view name, const auto& value) {
    add(name, annotation(value, classes_) + " = None");
  }
  void only_in_json(std::string_view /*name*/, const auto& /*value*/) {}
  void is_true_if(std::string_view expression) {
    body_ += fmt::format("\n    def __bool__(self) -> bool:\n        return {}\n", expression);
  }

 private:
  explicit Dataclass(std::vector<std::string>& classes) : classes_(classes) {}

  void add(std::string_view name, std::string_view type) {
    body_ += fmt::format("    {}: {}\n", name, type);
  }

  std::vector<std::string>& classes_;
  std::string name_, base_, body_;
};

template <typename... Results>
std::string dataclasses_of() {
  std::vector<std::string> classes;
  (Dataclass::annotation(Results(), classes), ...);
  return fmt::to_string(fmt::join(classes, "\n\n"));
}

}  // namespace

std::string declared_passes() {
  Json passes = Json::array();
  for (const engine::Pass& pass : engine::builtin_passes()) {
    Json options = Json::array();
    for (const engine::Option& each : pass.options) {
      options.push_back(
          {{"name", each.name},
           {"kind", kKinds[each.initial.index()]},
           {"default", default_of(each.initial)},
           {"help", each.help},
           {"required", each.is_required},
           {"schema", each.schema.empty() ? Json::object() : Json::parse(each.schema)},
           {"flag", each.flag},
           {"form", each.form},
           {"keyword", each.keyword}});
    }
    passes.push_back({{"id", pass.id},
                      {"why", pass.why},
                      {"order", pass.order},
                      {"options", std::move(options)}});
  }
  return passes.dump();
}

std::string declared_results() {
  return dataclasses_of<Summary::Change, Timings, Comparison, frontend::InfoResult, Checked,
                        SearchResult, frontend::ExplainResult, Tested, Description, RuleDescription,
                        ParameterDescription, OpDescription, BuiltinDescription, AuditExcerpt,
                        Replayed, Diff, Adapted>();
}

}  // namespace regraft::python
