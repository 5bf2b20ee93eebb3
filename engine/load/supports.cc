#include "engine/load/supports.h"

#include <algorithm>

#include "engine/load/file_parts.h"
#include "engine/load/table.h"
#include "matcher/compile/compile.h"
#include "matcher/lower/lower.h"
#include "matcher/run/match.h"

namespace regraft::engine {
namespace {

/// A citation before its row has filled it in.
struct WrittenCitation {
  std::optional<Span> why, source;
  bool confirmed = true;

  WrittenCitation overridden_by(const Yaml::Fields& fields) const {
    return {fields["why"] ? fields["why"].text() : why,
            fields["source"] ? fields["source"].text() : source,
            fields["confirmed"].boolean().value_or(confirmed)};
  }

  Citation in(const Row& row) const {
    const auto fill = [&](const std::optional<Span>& text) {
      return text ? row.fill_prose(*text) : std::string();
    };
    return {fill(why), fill(source), confirmed};
  }
};

/// An item of `where` is a guard, or a map with a guard in `limit` and a citation of its own.
std::vector<std::pair<Span, WrittenCitation>> read_limits(const Yaml& where,
                                                          const WrittenCitation& entry) {
  std::vector<std::pair<Span, WrittenCitation>> limits;
  if (std::ranges::none_of(where.items(), &Yaml::is_map)) {
    for (const Span& guard : where.texts()) limits.emplace_back(guard, entry);
    return limits;
  }
  for (const Yaml& item : where.items()) {
    const Yaml::Fields fields =
        item.is_map() ? item.fields("a limit", {"limit", "why", "source", "confirmed"})
                      : Yaml::Fields();
    if (const auto guard = (item.is_map() ? fields.required("limit") : item).text())
      limits.emplace_back(*guard, entry.overridden_by(fields));
  }
  return limits;
}

void read_entry(const Yaml& yaml, const matcher::Definitions& definitions,
                std::vector<Supports::Entry>& entries) {
  const Yaml::Fields fields = yaml.fields(
      "an entry of 'supports'",
      {"match", "for", "let", "where", "opset", "why", "source", "confirmed", "refused"});
  const bool is_refusal = fields["refused"].boolean().value_or(false);
  const OpsetRange opsets = read_opset_range(fields["opset"]);
  const WrittenCitation citation = WrittenCitation().overridden_by(fields);
  const auto limits = read_limits(fields["where"], citation);
  const std::optional<matcher::PatternText> pattern = read_pattern(fields, {});
  if (!pattern) return;
  for (const Row& row : read_table(fields["for"], definitions)) {
    const std::size_t errors_before = definitions.diagnostics().error_count();
    const Citation general = citation.in(row);
    matcher::RuleText text{.pattern = row.fill(*pattern), .defines_support = true};
    std::map<const matcher::Snippet*, Citation> by_text;
    for (const auto& [guard, own] : limits)
      by_text.emplace(text.pattern.where.emplace_back(row.fill(guard)).snippet.get(), own.in(row));
    if (definitions.diagnostics().error_count() > errors_before) continue;
    std::optional<matcher::Program> program = compile(text, definitions);
    if (!program) continue;
    // One text may have several guards.
    std::vector<Citation> of_guards;
    for (const matcher::Expr& guard : program->guards)
      of_guards.push_back(by_text.at(guard.span.snippet.get()));
    entries.push_back(
        {lower(std::move(*program)), opsets, general, std::move(of_guards), is_refusal});
  }
}

bool fits_entry(const Supports::Entry& entry, const ir::Node& node, analysis::Facts& facts) {
  return entry.opsets.contains(node.op->opset) && has_match(entry.program, node, facts);
}

}  // namespace

std::vector<Supports::Entry> read_supports(const Yaml& entries,
                                           const matcher::Definitions& definitions) {
  std::vector<Supports::Entry> read;
  for (const Yaml& entry : entries.items()) read_entry(entry, definitions, read);
  return read;
}

void Supports::add(std::vector<Entry> entries) {
  for (Entry& each : entries) {
    const Entry& entry = entries_.emplace_back(std::move(each));
    const matcher::Code& program = entry.program;
    for (const matcher::code::OpName& op : program[program->root_ops])
      (entry.is_refusal ? refusals_by_op_ : by_op_)[program.name_of(op)].push_back(&entry);
  }
}

std::span<const Supports::Entry* const> Supports::entries_for(const ir::Op& op) const {
  const auto found = by_op_.find({op.domain, op.type});
  return found == by_op_.end() ? std::span<const Entry* const>() : found->second;
}

const Supports::Entry* Supports::refusal_of(const ir::Node& node, analysis::Facts& facts) const {
  const auto found = refusals_by_op_.find({node.op->domain, node.op->type});
  if (found == refusals_by_op_.end()) return nullptr;
  for (const Entry* entry : found->second) {
    if (fits_entry(*entry, node, facts)) return entry;
  }
  return nullptr;
}

bool Supports::accepts(const ir::Node& node, analysis::Facts& facts) const {
  if (empty() || refusal_of(node, facts)) return false;
  return by_op_.empty() || std::ranges::any_of(entries_for(*node.op), [&](const Entry* entry) {
           return fits_entry(*entry, node, facts);
         });
}

}  // namespace regraft::engine
