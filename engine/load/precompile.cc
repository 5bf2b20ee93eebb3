#include "engine/load/precompile.h"

#include <bit>
#include <map>
#include <utility>

#include "engine/load/library.h"
#include "engine/load/precompiled_records.h"
#include "engine/load/rule_file.h"
#include "engine/load/supports.h"
#include "engine/load/target_file.h"

namespace regraft::engine {
namespace {

/// Reads built-in files that have their parameters in common.
class BuiltinReader {
 public:
  explicit BuiltinReader(Diagnostics& diagnostics)
      : parameters_(diagnostics),
        declarations_(diagnostics),
        context_{builtins_,
                 parameters_,
                 declarations_,
                 diagnostics,
                 [this](const Span& used) { return read(find_used(used)).definitions; },
                 /*is_builtin=*/true} {}

  static Location find_used(const Span& reference) {
    const std::vector<Location> files = find_rule_files(reference.text());
    if (files.size() == 1 && files[0].is_builtin) return files[0];
    throw Error({locate(reference, "a built-in file can only use one other built-in file")});
  }

  const RuleFile& read(const Location& location) {
    const auto [entry, is_new] = files_.try_emplace(location.path.string());
    if (is_new) entry->second = read_rule_file(location.read(), context_).value_or(RuleFile());
    return entry->second;
  }

  const LoadContext& context() const { return context_; }

 private:
  const matcher::Builtins builtins_ = matcher::standard_builtins(nullptr);
  Parameters parameters_;
  Declarations declarations_;
  LoadContext context_;
  std::map<std::string, RuleFile> files_;
};

class LibraryWriter {
 public:
  void add_file(const Location& location, BuiltinReader& shared) {
    Diagnostics& diagnostics = shared.context().diagnostics;
    const auto source = location.read();
    const Yaml yaml = Yaml::load(source, diagnostics);
    precompiled::File file{.source = add(*source),
                           .is_target = is_target_file(yaml) ? 1U : 0U,
                           .declares = yaml.has("declare") ? 1U : 0U};
    // Two targets may declare one name in two ways.
    BuiltinReader own(diagnostics);
    const LoadContext& context = (file.is_target ? own : shared).context();
    if (file.is_target) {
      const TargetFile target = read_target_file(source, builtin_passes(), diagnostics);
      if (const auto definitions = read_definitions(target.fields, context))
        file.supports = add_all(read_supports(target.fields["supports"], *definitions));
    } else {
      file.rules =
          out_.add_each(shared.read(location).rules, [&](const auto& rule) { return add(*rule); });
    }
    if (diagnostics.error_count() > 0) return;
    for (const auto& [key, value] : yaml.entries()) {
      if (key.text() == "use") {
        file.uses = out_.add_each(value.texts(), [&](const Span& used) {
          return add(BuiltinReader::find_used(used).path.string());
        });
      } else if (key.text() == "parameters") {
        file.parameters = out_.add_each(value.entries(), [&](const auto& entry) {
          return add(entry.first, context.parameters.declared(entry.first.text()));
        });
      }
    }
    files_.push_back(file);
  }

  std::string finish() && {
    const precompiled::Library library{out_.add_all<precompiled::File>(files_),
                                       out_.add_all<precompiled::Source>(sources_),
                                       out_.add_all<precompiled::Snippet>(snippets_)};
    return std::move(out_).finish(library);
  }

 private:
  matcher::Text add(const std::string& text) { return out_.add_text(text); }

  std::uint32_t add(const matcher::SourceFile& source) {
    const std::vector<Location> namesake = find_rule_files("builtin:" + source.name);
    const bool is_builtin = namesake.size() == 1 && namesake[0].read()->text == source.text;
    const std::string text = is_builtin ? "" : source.text;
    const auto [entry, is_new] = source_numbers_.try_emplace({source.name, text}, sources_.size());
    if (is_new) sources_.push_back({add(source.name), add(text), is_builtin ? 1U : 0U});
    return entry->second;
  }

  std::uint32_t add(const std::shared_ptr<const matcher::Snippet>& snippet) {
    if (snippet_numbers_.contains(snippet)) return snippet_numbers_[snippet];
    const auto piece = [&](const matcher::Piece& each) {
      return precompiled::Snippet::Piece{static_cast<std::uint32_t>(each.begin), add(each.text),
                                         add(each.place)};
    };
    const auto [source, is_new] = known_sources_.try_emplace(snippet->file);
    if (is_new) source->second = add(*snippet->file);
    const precompiled::Snippet record{source->second, add(snippet->text), snippet->line,
                                      snippet->column, out_.add_each(snippet->pieces, piece)};
    snippets_.push_back(record);
    return snippet_numbers_[snippet] = snippets_.size();
  }

  precompiled::Place add(const Span& span) {
    return {add(span.snippet), static_cast<std::uint32_t>(span.begin),
            static_cast<std::uint32_t>(span.end)};
  }

  precompiled::Code add(const matcher::Code& code) {
    std::vector<std::uint32_t> snippets;
    for (std::uint32_t own = 1; own <= code->snippet_count; ++own)
      snippets.push_back(add(code.span({own}).snippet));
    return {out_.add_all<char>(code.bytes(), matcher::Image::kAlignment),
            out_.add_all<std::uint32_t>(snippets)};
  }

  precompiled::Parameter add(const Span& name, const Parameter& parameter) {
    return {add(name), add(parameter.type), add(parameter.why), add(parameter.default_text),
            add_all(parameter.choices)};
  }

  precompiled::Rule add(const Rule& rule) {
    // All the fields are named, so that a new one cannot be forgotten here.
    const auto& [author, id_span, why, tolerance, priority, is_enabled, opsets, imports, programs,
                 examples, declared_ops] = rule;
    const auto import = [&](const auto& each) {
      return precompiled::Rule::Import{add(each.first), each.second};
    };
    return {.id = add(author.id),
            .source = add(author.source),
            .why = add(why),
            .id_place = add(id_span),
            .fidelity = static_cast<std::uint8_t>(author.fidelity),
            .fires_once = author.fires_once,
            .is_enabled = is_enabled,
            .has_tolerance = tolerance.has_value(),
            .tolerance = std::bit_cast<std::uint64_t>(tolerance.value_or(0)),
            .priority = priority,
            .opsets = opsets,
            .imports = out_.add_each(imports, import),
            .programs = add_all(programs)};
  }

  precompiled::Citation add(const Citation& citation) {
    return {add(citation.why), add(citation.source), citation.confirmed ? 1U : 0U};
  }

  precompiled::Entry add(const Supports::Entry& entry) {
    std::vector<Citation> citations = entry.limits;
    citations.insert(citations.begin(), entry.citation);
    return {add(entry.program), entry.opsets, add_all(citations), entry.is_refusal};
  }

  template <typename T>
  auto add_all(const std::vector<T>& parts) -> matcher::Range<decltype(add(parts[0]))> {
    return out_.add_each(parts, [&](const T& part) { return add(part); });
  }

  matcher::ImageWriter out_;
  std::vector<precompiled::File> files_;
  std::vector<precompiled::Source> sources_;
  std::vector<precompiled::Snippet> snippets_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> source_numbers_;
  std::map<std::shared_ptr<const matcher::SourceFile>, std::uint32_t> known_sources_;
  std::map<std::shared_ptr<const matcher::Snippet>, std::uint32_t> snippet_numbers_;
};

}  // namespace

std::string precompile_builtin_files() {
  Diagnostics diagnostics;
  BuiltinReader reader(diagnostics);
  LibraryWriter writer;
  for (const Location& file : find_rule_files("builtin:*")) writer.add_file(file, reader);
  std::move(diagnostics).finish();
  return std::move(writer).finish();
}

}  // namespace regraft::engine
