#include "engine/load/file_parts.h"

#include <re2/re2.h>

#include <algorithm>

namespace regraft::engine {

OpsetRange read_opset_range(const Yaml& yaml) {
  OpsetRange range;
  const std::optional<std::string> text = yaml.string();
  if (!text) return range;
  static const RE2 bound(R"(\s*(<=|>=|==|<|>|)\s*(\d{1,6})\s*(?:,|$))");
  std::string_view rest = *text;
  std::string relation;
  for (std::int64_t opset = 0; RE2::Consume(&rest, bound, &relation, &opset);) {
    if (!relation.starts_with('<'))
      range.first = std::max(range.first, relation == ">" ? opset + 1 : opset);
    if (!relation.starts_with('>'))
      range.last = std::min(range.last, relation == "<" ? opset - 1 : opset);
  }
  if (!rest.empty() || text->empty()) {
    yaml.error(R"(expected opsets in quotes, such as ">=13" or ">=11, <18")");
  } else if (range.first > range.last) {
    yaml.error("no opset is in this range");
  }
  return range;
}

std::optional<matcher::PatternText> read_pattern(const Yaml::Fields& fields,
                                                 std::vector<Span> where) {
  const std::optional<Span> match = fields.required("match").text();
  matcher::PatternText text{.where = std::move(where)};
  for (const auto& [name, value] : fields["let"].entries()) {
    text.lets.emplace_back(name, value.expression().value_or(Span::of_text("", "none")));
  }
  if (!match) return std::nullopt;
  text.match = *match;
  return text;
}

std::shared_ptr<matcher::Definitions> read_definitions(const Yaml::Fields& file,
                                                       const LoadContext& context) {
  auto definitions = std::make_shared<matcher::Definitions>(context.builtins, context.diagnostics);
  for (const Span& reference : file["use"].texts()) {
    auto used = context.find_definitions(reference);
    if (!used) return nullptr;
    definitions->use(std::move(used));
  }
  for (const auto& [name, parameter] : file["parameters"].entries())
    definitions->add_parameter(std::string(name.text()),
                               context.parameters.declare(name, parameter));
  definitions->use(context.declarations.signatures, context.is_builtin);
  auto declared = context.declarations.read(file["declare"], context.is_builtin);
  for (const auto& [name, members] : file["ops"].entries()) {
    if (!members.is_map()) {
      definitions->add_class(name, members.texts());
      continue;
    }
    const Yaml::Fields fields = members.fields("a class of ops", {"trait", "except"});
    if (const std::optional<Span> trait = fields.required("trait").text())
      definitions->add_class(name, *trait, fields["except"].texts());
  }
  for (const auto& [head, body] : file["patterns"].entries()) {
    std::optional<matcher::PatternText> text;
    if (body.is_map()) {
      const Yaml::Fields fields = body.fields("a named pattern", {"match", "let", "where"});
      text = read_pattern(fields, fields["where"].texts());
    } else if (const std::optional<Span> match = body.text()) {
      text = {.match = *match};
    }
    if (text) definitions->add_pattern(head, std::move(*text));
  }
  for (const auto& [head, body] : file["functions"].entries())
    definitions->add_function(head, body.expression().value_or(Span::of_text("", "none")));
  if (!context.is_precompiled) definitions->check();
  context.declarations.compile(std::move(declared), *definitions);
  return definitions;
}

}  // namespace regraft::engine
