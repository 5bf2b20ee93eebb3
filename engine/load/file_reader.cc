#include "engine/load/file_reader.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <utility>
#include <vector>

namespace regraft::engine {

FileReader::FileReader(Target& target, Diagnostics& diagnostics)
    : target_(target),
      diagnostics_(diagnostics),
      precompiled_(target.precompiled.empty() ? nullptr
                                              : std::make_shared<Precompiled>(target.precompiled)),
      builtins_(matcher::standard_builtins(
          [supports = supports_](const ir::Node& node, analysis::Facts& facts) {
            return supports->accepts(node, facts);
          })),
      users_builtins_(target.additions.functions) {
  users_builtins_.insert(builtins_.begin(), builtins_.end());
}

std::shared_ptr<const matcher::SourceFile> FileReader::read(const Location& location) {
  try {
    if (!location.is_builtin && !location.text) target_.files.push_back(location.path);
    std::shared_ptr<const matcher::SourceFile> file = location.read();
    if (!location.is_builtin)
      target_.names_float16 |= RE2::PartialMatch(file->text, R"(\bb?float16)");
    return file;
  } catch (const Error& error) {
    diagnostics_.add(error.diagnostics().front());
    return nullptr;
  }
}

void FileReader::record(LoadedFile file) {
  Location& location = file.location;
  if (!places_.try_emplace(location.identity(), target_.loaded.size()).second) return;
  if (!location.is_builtin && !location.text)
    location.path = std::filesystem::absolute(location.path);
  target_.loaded.push_back(std::move(file));
}

std::optional<std::size_t> FileReader::place_of(const Location& location) const {
  const auto found = places_.find(location.identity());
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

LoadContext FileReader::context_of(const Location& location) {
  return {location.is_builtin ? builtins_ : users_builtins_,
          parameters_,
          declarations_,
          diagnostics_,
          [this, location](const Span& reference) { return load_used(reference, location); },
          location.is_builtin,
          find_precompiled(location) != nullptr};
}

std::shared_ptr<const ir::DeclaredOps> FileReader::finish_declarations() {
  for (const std::string& domain : declarations_.undeclared_domains()) {
    for (const Location& file : find_rule_files(fmt::format("builtin:domains/{}.yaml", domain)))
      read_rules(file);
  }
  return declarations_.finish();
}

const Precompiled::File* FileReader::find_precompiled(const Location& location) const {
  return precompiled_ ? precompiled_->find(location) : nullptr;
}

Precompiled::Environment FileReader::enter(const Precompiled::File& file) {
  for (const Location& used : precompiled_->uses(file)) read_rules(used);
  for (Parameter& each : precompiled_->parameters(file)) parameters_.declare(std::move(each));
  return {builtins_, parameters_};
}

RuleFile& FileReader::read_rules(const Location& location) {
  const auto [entry, is_new] = rule_files_.try_emplace(location.identity());
  if (!is_new) return entry->second;
  if (const auto* file = find_precompiled(location); file && !file->is_target) {
    entry->second.rules = precompiled_->rules(*file, enter(*file));
    record({LoadedFile::Kind::Rules, location});
    if (file->declares) definitions_of(location);
    return entry->second;
  }
  const auto source = read(location);
  if (!source) return entry->second;
  open_rule_files_.insert(entry->first);
  std::optional<RuleFile> file =
      read_rule_file(source, context_of(location), /*may_be_target=*/!location.is_named);
  open_rule_files_.erase(entry->first);
  if (!file) return entry->second;
  record({LoadedFile::Kind::Rules, location, source});
  return entry->second = std::move(*file);
}

std::shared_ptr<const matcher::Definitions> FileReader::load_used(const Span& reference,
                                                                  const Location& from) {
  constexpr std::size_t kDeepestUse = 100;
  std::vector<Location> files = find_rule_files(reference.text(), from.path.parent_path());
  if (files.empty()) {
    diagnostics_.error(reference, no_rule_files(reference.text(), from.path.parent_path()));
  } else if (files.size() > 1) {
    diagnostics_.error(reference, "this names several files; give 'use' a list of single files");
  } else if (open_rule_files_.contains(files[0].identity())) {
    diagnostics_.error(reference, fmt::format("'{}' uses itself", reference.text()));
  } else if (open_rule_files_.size() > kDeepestUse) {
    diagnostics_.error(reference, fmt::format("files are used more than {} deep", kDeepestUse));
  } else {
    files[0].is_named = true;
    return definitions_of(files[0]);
  }
  return nullptr;
}

std::shared_ptr<const matcher::Definitions> FileReader::definitions_of(const Location& location) {
  RuleFile& file = read_rules(location);
  const Precompiled::File* built = find_precompiled(location);
  if (built && !built->is_target && !file.definitions)
    file.definitions =
        read_rule_file(precompiled_->source(*built), context_of(location))->definitions;
  return file.definitions;
}

void FileReader::read_supports_of(const TargetFile& file, const Location& location,
                                  bool is_included) {
  if (const std::optional<bool> allows = file.fields["adapters"].boolean(); allows && !is_included)
    supports_->allow_adapters(*allows);
  if (const Precompiled::File* built = find_precompiled(location)) {
    const Precompiled::Environment environment = enter(*built);
    if (built->declares) read_definitions(file.fields, context_of(location));
    if (!is_included) supports_->add(precompiled_->supports(*built, environment));
  } else if (const auto definitions = read_definitions(file.fields, context_of(location))) {
    if (!is_included) supports_->add(read_supports(file.fields["supports"], *definitions));
  }
}

void FileReader::finish_parameters() {
  target_.parameters = std::move(parameters_).finish();
  for (const auto& [name, parameter] : target_.parameters) {
    if (parameter.file.empty()) continue;
    target_.files.push_back(parameter.file);
    target_.loaded.push_back({.kind = LoadedFile::Kind::Data,
                              .location = {std::filesystem::absolute(parameter.file)},
                              .parameter = name,
                              .data = File::contents(File::open(parameter.file))});
  }
}

}  // namespace regraft::engine
