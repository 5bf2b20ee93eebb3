#include "engine/load/precompiled.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace regraft::engine {

Precompiled::Precompiled(std::string_view image)
    : image_(image),
      library_(image_.root<precompiled::Library>()),
      sources_(library_.sources.size),
      snippets_(library_.snippets.size) {}

const Precompiled::File* Precompiled::find(const Location& location) const {
  if (!location.is_builtin) return nullptr;
  return &*std::ranges::find(image_[library_.files], location.path.string(), [&](const File& file) {
    return image_[image_[library_.sources][file.source].name];
  });
}

std::shared_ptr<const matcher::SourceFile> Precompiled::source(const File& file) const {
  return source(file.source);
}

std::shared_ptr<const matcher::SourceFile> Precompiled::source(std::uint32_t number) const {
  const std::scoped_lock lock(mutex_);
  if (sources_[number]) return sources_[number];
  const auto& [name, own_text, is_builtin] = image_[library_.sources][number];
  return sources_[number] = is_builtin
                                ? Location{image_[name], /*is_builtin=*/true}.read()
                                : std::make_shared<matcher::SourceFile>(text(name), text(own_text));
}

Span Precompiled::span(precompiled::Place place) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const matcher::Snippet>& made = snippets_[place.snippet - 1];
  if (!made) {
    const precompiled::Snippet& record = image_[library_.snippets][place.snippet - 1];
    matcher::Snippet snippet{source(record.source), text(record.text), record.line, record.column};
    for (const precompiled::Snippet::Piece& piece : image_[record.pieces])
      snippet.pieces.push_back({piece.begin, span(piece.text), span(piece.place)});
    made = std::make_shared<matcher::Snippet>(std::move(snippet));
  }
  return {made, place.begin, place.end};
}

std::vector<Location> Precompiled::uses(const File& file) const {
  std::vector<Location> used;
  for (const matcher::Text path : image_[file.uses])
    used.push_back({image_[path], /*is_builtin=*/true});
  return used;
}

std::vector<Parameter> Precompiled::parameters(const File& file) const {
  std::vector<Parameter> parameters;
  for (const precompiled::Parameter& record : image_[file.parameters]) {
    parameters.push_back({.type = text(record.type),
                          .why = text(record.why),
                          .name = span(record.name),
                          .default_text = text(record.default_text)});
    for (const matcher::Text choice : image_[record.choices])
      parameters.back().choices.push_back(text(choice));
  }
  return parameters;
}

matcher::Code Precompiled::link(const precompiled::Code& record, Environment environment) const {
  const auto links = std::make_shared<matcher::Code::Links>();
  const matcher::Code code(image_[record.image], links);
  links->builtins.reserve(code->builtins.size);
  for (const matcher::Text name : code[code->builtins])
    links->builtins.push_back(environment.builtins.find(code[name])->second);
  for (const matcher::Text name : code[code->parameters])
    links->parameters.push_back(environment.parameters.declared(code[name]).value);
  links->snippet = [self = shared_from_this(), all = image_[record.snippets]](std::uint32_t own) {
    return self->span({all[own - 1]}).snippet;
  };
  return code;
}

std::vector<std::shared_ptr<const Rule>> Precompiled::rules(const File& file,
                                                            Environment environment) const {
  std::vector<std::shared_ptr<const Rule>> rules;
  for (const precompiled::Rule& record : image_[file.rules]) {
    Rule rule{
        .author = {text(record.id), text(record.source), static_cast<Fidelity>(record.fidelity),
                   record.fires_once, Author::Kind::BuiltinRule},
        .id_span = span(record.id_place),
        .why = text(record.why),
        .priority = record.priority,
        .is_enabled = record.is_enabled,
        .opsets = record.opsets};
    if (record.has_tolerance) rule.tolerance = std::bit_cast<double>(record.tolerance);
    for (const auto& [domain, version] : image_[record.imports])
      rule.imports.emplace(image_[domain], version);
    for (const precompiled::Code& program : image_[record.programs])
      rule.programs.push_back(link(program, environment));
    rules.push_back(std::make_shared<Rule>(std::move(rule)));
  }
  return rules;
}

std::vector<Supports::Entry> Precompiled::supports(const File& file,
                                                   Environment environment) const {
  std::vector<Supports::Entry> entries;
  for (const precompiled::Entry& record : image_[file.supports]) {
    std::vector<Citation> citations;
    for (const auto& [why, source, confirmed] : image_[record.citations])
      citations.push_back({text(why), text(source), confirmed != 0});
    entries.push_back({link(record.program, environment),
                       record.opsets,
                       citations.front(),
                       {citations.begin() + 1, citations.end()}});
  }
  return entries;
}

}  // namespace regraft::engine
