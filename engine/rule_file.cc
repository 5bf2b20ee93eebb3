#include "engine/rule_file.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "engine/yaml.h"
#include "ir/schema.h"
#include "matcher/compile.h"

namespace regraft::engine {
namespace {

using matcher::Definitions;

/// `13`, `>=13`, `>=11, <18`.
OpsetRange read_opset_range(const Yaml& yaml) {
  OpsetRange range;
  const std::optional<std::string> text = yaml.string();
  if (!text) return range;
  const RE2 bound(R"(\s*(<=|>=|==|<|>|)\s*(\d{1,6})\s*(?:,|$))");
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

std::optional<matcher::PatternText> read_pattern(const Yaml::Fields& fields) {
  const std::optional<Span> match = fields.required("match").text();
  matcher::PatternText text{.where = fields["where"].texts()};
  for (const auto& [name, value] : fields["let"].entries()) {
    text.lets.emplace_back(name, value.expression().value_or(Span::of_text("", "none")));
  }
  if (!match) return std::nullopt;
  text.match = *match;
  return text;
}

void read_definitions(const Yaml::Fields& file, Definitions& definitions) {
  for (const auto& [name, members] : file["ops"].entries())
    definitions.add_class(name, members.texts());
  for (const auto& [head, body] : file["patterns"].entries()) {
    std::optional<matcher::PatternText> text;
    if (body.is_map()) {
      text = read_pattern(body.fields("a named pattern", {"match", "let", "where"}));
    } else if (const std::optional<Span> match = body.text()) {
      text = {.match = *match};
    }
    if (text) definitions.add_pattern(head, std::move(*text));
  }
  for (const auto& [head, body] : file["functions"].entries())
    definitions.add_function(head, body.expression().value_or(Span::of_text("", "none")));
  definitions.check();
}

Example read_example(const Yaml& yaml, const Definitions& definitions) {
  const Yaml::Fields fields =
      yaml.fields("an example", {"given", "becomes", "unchanged", "opset", "why"});
  Example example{.given = fields.required("given").text().value_or(Span()),
                  .opset = fields["opset"].integer()};
  fields["why"].text();
  if (yaml.is_map() &&
      static_cast<bool>(fields["becomes"]) == fields["unchanged"].boolean().value_or(false)) {
    yaml.error("an example needs either 'becomes: PATTERN' or 'unchanged: true'");
  }
  if (std::optional<Span> becomes = fields["becomes"].text()) {
    // An output that is only an input under another name needs a node to carry that name.
    if (RE2::FullMatch(becomes->text(), R"([A-Za-z_]\w*)")) {
      becomes =
          Span::of_text(becomes->snippet->file->name, fmt::format("Identity({})", becomes->text()));
    }
    example.becomes = compile({.pattern = {.match = *becomes}}, definitions);
  }
  return example;
}

std::map<std::string, std::int64_t> read_imports(const Yaml& yaml, Diagnostics& diagnostics) {
  std::map<std::string, std::int64_t> imports;
  for (const auto& [domain, version] : yaml.entries()) {
    const std::int64_t number = version.integer().value_or(1);
    if (number < 1) version.error("a version is at least 1");
    if (ir::canonical_domain(domain.text()).empty()) {
      diagnostics.error(domain,
                        "a rule never changes the model's own opset; to need one, write 'opset:'");
    }
    imports.emplace(domain.text(), number);
  }
  return imports;
}

std::optional<Rule> read_rule(const Yaml& yaml, const Definitions& definitions) {
  const Yaml::Fields fields =
      yaml.fields("a rule", {"id", "why", "match", "let", "where", "rewrite", "shared", "fidelity",
                             "priority", "enabled", "opset", "imports", "examples"});
  const std::optional<std::string> id = fields.required("id").id();
  Rule rule{.author = {.id = id.value_or(""),
                       .fidelity = fields["fidelity"].fidelity().value_or(Fidelity::Exact)},
            .why = fields["why"].string().value_or(""),
            .priority = fields["priority"].integer().value_or(0),
            .is_enabled = fields["enabled"].boolean().value_or(true),
            .opsets = read_opset_range(fields["opset"]),
            .imports = read_imports(fields["imports"], definitions.diagnostics())};

  const Yaml shared = fields["shared"];
  matcher::RuleText text{.rewrite = fields.required("rewrite").expression(),
                         .shares_all = !shared.is_list() && shared.boolean().value_or(false),
                         .shared = shared.is_list() ? shared.texts() : std::vector<Span>()};
  if (std::optional<matcher::PatternText> pattern = read_pattern(fields)) {
    text.pattern = std::move(*pattern);
    rule.program = compile(text, definitions).value_or(matcher::Program());
  }
  for (const Yaml& example : fields["examples"].items())
    rule.examples.push_back(read_example(example, definitions));

  if (!id) return std::nullopt;
  rule.id_span = fields["id"].span();
  rule.author.source = source_of(rule.id_span);
  return rule;
}

}  // namespace

std::optional<RuleFile> read_rule_file(std::shared_ptr<const matcher::SourceFile> source,
                                       const matcher::Builtins& builtins,
                                       const FindDefinitions& find_definitions,
                                       Diagnostics& diagnostics, bool may_be_target) {
  const Yaml yaml = Yaml::load(std::move(source), diagnostics);
  if (!check_format_version(yaml)) return std::nullopt;
  if (yaml.has("stages") || yaml.has("target") || yaml.has("extends")) {
    if (!may_be_target)
      yaml.error("this is a target file, where a rule file is expected; pass it with --target");
    return std::nullopt;
  }
  const Yaml::Fields fields =
      yaml.fields("a rule file", {"rules", "version", "use", "ops", "patterns", "functions"});
  const auto definitions = std::make_shared<Definitions>(builtins, diagnostics);
  for (const Span& reference : fields["use"].texts()) {
    auto used = find_definitions(reference);
    // Without its names, every rule would be a mistake.
    if (!used) return RuleFile{.definitions = definitions};
    definitions->use(std::move(used));
  }
  read_definitions(fields, *definitions);
  RuleFile file{.definitions = definitions};
  const bool defines = fields["ops"] || fields["patterns"] || fields["functions"];
  for (const Yaml& item : (defines ? fields["rules"] : fields.required("rules")).items()) {
    if (std::optional<Rule> rule = read_rule(item, *definitions))
      file.rules.push_back(std::make_shared<Rule>(std::move(*rule)));
  }
  return file;
}

}  // namespace regraft::engine
