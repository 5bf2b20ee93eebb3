#include "engine/load/rule_file.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "engine/load/table.h"
#include "engine/load/target_file.h"
#include "engine/yaml/yaml.h"
#include "graph/ir/schema.h"
#include "graph/support/number.h"
#include "matcher/compile/compile.h"
#include "matcher/lower/lower.h"

namespace regraft::engine {
namespace {

using matcher::Definitions;

/// Nothing after a mistake.
std::optional<matcher::Code> compile_to_code(const matcher::RuleText& text,
                                             const Definitions& definitions) {
  std::optional<matcher::Program> program = compile(text, definitions);
  return program ? std::optional(lower(std::move(*program))) : std::nullopt;
}

std::vector<matcher::Code> compile_rows(const matcher::RuleText& written, std::span<const Row> rows,
                                        const Definitions& definitions) {
  std::vector<matcher::Code> programs;
  for (const Row& row : rows) {
    const std::size_t errors_before = definitions.diagnostics().error_count();
    matcher::RuleText text = written;
    text.pattern = row.fill(written.pattern);
    if (written.rewrite) text.rewrite = row.fill(*written.rewrite);
    if (definitions.diagnostics().error_count() > errors_before) continue;
    if (auto program = compile_to_code(text, definitions)) programs.push_back(std::move(*program));
  }
  return programs;
}

matcher::Settings read_settings(const Yaml& yaml, const Parameters& parameters) {
  matcher::Settings settings;
  for (const auto& [name, value] : yaml.entries()) {
    if (auto datum = parameters.read(name, value)) settings.emplace(name.text(), std::move(*datum));
  }
  return settings;
}

Example read_example(const Yaml& yaml, const Definitions& definitions,
                     const Parameters& parameters) {
  const Yaml::Fields fields =
      yaml.fields("an example", {"given", "becomes", "unchanged", "opset", "set", "why"});
  Example example{.given = fields.required("given").text().value_or(Span()),
                  .opset = fields["opset"].integer(),
                  .settings = read_settings(fields["set"], parameters)};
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
    example.becomes = compile_to_code({.pattern = {.match = *becomes}}, definitions);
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

std::optional<double> read_tolerance(const Yaml& yaml, Fidelity fidelity) {
  const std::optional<std::string> text = yaml.string();
  if (!text) return std::nullopt;
  const std::optional<double> tolerance = parse_number<double>(*text);
  if (!tolerance || !std::isfinite(*tolerance) || *tolerance <= 0) {
    yaml.error("a tolerance is a number above 0, such as 0.02 for an error of 2%");
  } else if (fidelity != Fidelity::Lossy) {
    yaml.error("only a rule with 'fidelity: lossy' has a tolerance");
  }
  return tolerance;
}

std::optional<Rule> read_rule(const Yaml& yaml, const Definitions& definitions,
                              const LoadContext& context) {
  const Yaml::Fields fields = yaml.fields(
      "a rule", {"id", "why", "for", "match", "let", "where", "rewrite", "shared", "fidelity",
                 "tolerance", "priority", "enabled", "once", "opset", "imports", "examples"});
  const std::optional<std::string> id = fields.required("id").id();
  const Fidelity fidelity = fields["fidelity"].fidelity().value_or(Fidelity::Exact);
  Rule rule{.author = {.id = id.value_or(""),
                       .fidelity = fidelity,
                       .fires_once = fields["once"].boolean().value_or(false),
                       .kind = context.is_builtin ? Author::Kind::BuiltinRule : Author::Kind::Rule},
            .why = fields["why"].string().value_or(""),
            .tolerance = read_tolerance(fields["tolerance"], fidelity),
            .priority = fields["priority"].integer().value_or(0),
            .is_enabled = fields["enabled"].boolean().value_or(true),
            .opsets = read_opset_range(fields["opset"]),
            .imports = read_imports(fields["imports"], context.diagnostics),
            .declared_ops = context.declarations.signatures.declared};

  const Yaml shared = fields["shared"];
  matcher::RuleText text{.rewrite = fields.required("rewrite").expression(),
                         .shares_all = !shared.is_list() && shared.boolean().value_or(false),
                         .shared = shared.is_list() ? shared.texts() : std::vector<Span>(),
                         .is_builtin = context.is_builtin};
  const std::vector<Row> rows = read_table(fields["for"], definitions);
  for (const Yaml& example : fields["examples"].items())
    rule.examples.push_back(read_example(example, definitions, context.parameters));
  if (auto pattern = read_pattern(fields, fields["where"].texts())) {
    text.pattern = std::move(*pattern);
    rule.programs = compile_rows(text, rows, definitions);
    for (Example& example : rule.examples) {
      text.settings = example.settings;
      if (!text.settings.empty()) example.programs = compile_rows(text, rows, definitions);
    }
  }

  if (!id) return std::nullopt;
  rule.id_span = fields["id"].span();
  rule.author.source = source_of(rule.id_span);
  return rule;
}

}  // namespace

std::optional<RuleFile> read_rule_file(std::shared_ptr<const matcher::SourceFile> source,
                                       const LoadContext& context, bool may_be_target) {
  const Yaml yaml = Yaml::load(std::move(source), context.diagnostics);
  if (!check_format_version(yaml)) return std::nullopt;
  if (is_target_file(yaml)) {
    if (!may_be_target)
      yaml.error("this is a target file, where a rule file is expected; pass it with --target");
    return std::nullopt;
  }
  const Yaml::Fields fields = yaml.fields(
      "a rule file",
      {"rules", "version", "use", "parameters", "declare", "ops", "patterns", "functions"});
  const auto definitions = read_definitions(fields, context);
  RuleFile file{.definitions = definitions};
  if (!definitions || context.is_precompiled) return file;
  const bool defines = fields["parameters"] || fields["declare"] || fields["ops"] ||
                       fields["patterns"] || fields["functions"];
  for (const Yaml& item : (defines ? fields["rules"] : fields.required("rules")).items()) {
    if (std::optional<Rule> rule = read_rule(item, *definitions, context))
      file.rules.push_back(std::make_shared<Rule>(std::move(*rule)));
  }
  return file;
}

}  // namespace regraft::engine
