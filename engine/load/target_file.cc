#include "engine/load/target_file.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "graph/support/release.h"
#include "graph/support/text.h"
#include "graph/values/version.h"

namespace regraft::engine {
namespace {

std::optional<ConfiguredPass> configure(const Span& id, const Yaml& options,
                                        std::span<const Pass> passes, Diagnostics& diagnostics) {
  const auto pass = std::ranges::find(passes, id.text(), &Pass::id);
  if (pass != passes.end()) {
    return ConfiguredPass{{pass->id, source_of(id), pass->fidelity},
                          pass->configure(Arguments(pass->options, options)),
                          pass->runs_once};
  }
  std::vector<std::string> ids;
  for (const Pass& known : passes) ids.push_back(known.id);
  diagnostics.error(
      id, fmt::format("unknown pass '{}'{}", id.text(), suggest(id.text(), "passes", ids)));
  return std::nullopt;
}

/// `prune`, or `cse: {size_limit: 100}`.
std::optional<ConfiguredPass> read_pass(const Yaml& yaml, std::span<const Pass> passes,
                                        Diagnostics& diagnostics) {
  if (!yaml.is_map()) {
    const std::optional<Span> id = yaml.text();
    return id ? configure(*id, yaml.as_empty_key(), passes, diagnostics) : std::nullopt;
  }
  const auto entries = yaml.entries();
  if (entries.size() == 1)
    return configure(entries[0].first, entries[0].second, passes, diagnostics);
  yaml.error("expected one pass, with its options indented under it or in braces");
  return std::nullopt;
}

TargetFile::Stage read_stage(const Yaml& yaml, std::span<const Pass> passes,
                             Diagnostics& diagnostics) {
  const Yaml::Fields fields = yaml.fields(
      "a stage", {"name", "rules", "only", "except", "unsupported_only", "passes", "include"});
  if (fields["include"]) {
    if (fields["name"] || fields["rules"] || fields["only"] || fields["except"] ||
        fields["unsupported_only"] || fields["passes"]) {
      yaml.error("'include' stands alone; give the rest a stage of its own");
    }
    return {.include = fields["include"].text()};
  }
  TargetFile::Stage stage{
      .name = fields.required("name").string().value_or(""),
      .rules = fields["rules"].texts(),
      .only = fields["only"].texts(),
      .except = fields["except"].texts(),
      .is_unsupported_only = fields["unsupported_only"].boolean().value_or(false)};
  for (const Yaml& item : fields["passes"].items()) {
    if (std::optional<ConfiguredPass> pass = read_pass(item, passes, diagnostics))
      stage.passes.push_back(std::move(*pass));
  }
  return stage;
}

void check_least_release(const Yaml& file) {
  if (!file.has("requires")) return;
  for (const auto& [key, value] : file.entries()) {
    const std::optional<std::string> text =
        key.text() == "requires" ? value.string() : std::nullopt;
    if (!text) continue;
    std::string number;
    RE2::FullMatch(*text, R"((?:>= *)?(.*))", &number);
    if (const auto least = analysis::Version::parse(number); !least) {
      value.error("expected the oldest release of regraft that will do, such as 0.2");
    } else if (least > analysis::Version::parse(own_release())) {
      throw Error({locate(value.span(), fmt::format("this target requires regraft {} or later, and "
                                                    "this is regraft {}; upgrade regraft",
                                                    number, own_release()))});
    }
  }
}

}  // namespace

bool is_target_file(const Yaml& file) {
  return file.has("stages") || file.has("target") || file.has("extends") || file.has("supports");
}

std::optional<TargetHeading> read_target_heading(
    std::shared_ptr<const matcher::SourceFile> source) {
  Diagnostics ignored;  // Mistakes are reported when the target is used.
  const Yaml yaml = Yaml::load(std::move(source), ignored);
  if (!is_target_file(yaml)) return std::nullopt;
  const Yaml::Fields fields = yaml.fields("a target file", {"why", "release"});
  return TargetHeading{fields["why"].string().value_or(""),
                       fields["release"].string().value_or("")};
}

TargetFile read_target_file(std::shared_ptr<const matcher::SourceFile> source,
                            std::span<const Pass> passes, Diagnostics& diagnostics) {
  const std::string stem = std::filesystem::path(source->name).stem().string();
  const Yaml yaml = Yaml::load(std::move(source), diagnostics);
  check_least_release(yaml);
  if (!check_format_version(yaml)) return {};
  if (yaml.has("rules") && !yaml.has("target") && !yaml.has("stages")) {
    yaml.error("this is a rule file, where a target file is expected; pass it with --rules");
    return {};
  }
  const Yaml::Fields fields =
      yaml.fields("a target file",
                  {"target", "version",  "why",       "extends",    "fidelity", "enable", "disable",
                   "stages", "supports", "adapters",  "parameters", "set",      "use",    "declare",
                   "ops",    "patterns", "functions", "release",    "requires", "expect"});
  TargetFile file{.name = fields["target"].id().value_or(stem),
                  .why = fields["why"].string().value_or(""),
                  .release = fields["release"].string().value_or(""),
                  .extends = fields["extends"].text(),
                  .fidelity = fields["fidelity"].fidelity(),
                  .enable = fields["enable"].texts(),
                  .disable = fields["disable"].texts(),
                  .fields = fields};
  for (const Yaml& stage : fields["stages"].items())
    file.stages.push_back(read_stage(stage, passes, diagnostics));
  return file;
}

}  // namespace regraft::engine
