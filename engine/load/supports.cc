#include "engine/load/supports.h"

#include <algorithm>

#include "engine/load/file_parts.h"
#include "engine/load/table.h"
#include "matcher/compile/compile.h"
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

}  // namespace

void Supports::read(const Yaml& entries, const matcher::Definitions& definitions) {
  for (const Yaml& entry : entries.items()) read_entry(entry, definitions);
}

void Supports::read_entry(const Yaml& yaml, const matcher::Definitions& definitions) {
  const Yaml::Fields fields =
      yaml.fields("an entry of 'supports'",
                  {"match", "for", "let", "where", "opset", "why", "source", "confirmed"});
  const OpsetRange opsets = read_opset_range(fields["opset"]);
  const WrittenCitation citation = WrittenCitation().overridden_by(fields);
  const auto limits = read_limits(fields["where"], citation);
  const std::optional<matcher::PatternText> pattern = read_pattern(fields, {});
  if (!pattern) return;
  for (const Row& row : read_table(fields["for"], definitions)) {
    const std::size_t errors_before = definitions.diagnostics().error_count();
    Entry entry{.opsets = opsets, .citation = citation.in(row)};
    matcher::RuleText text{.pattern = row.fill(*pattern), .defines_support = true};
    for (const auto& [guard, own] : limits) {
      text.pattern.where.push_back(row.fill(guard));
      entry.limits.emplace_back(text.pattern.where.back(), own.in(row));
    }
    if (definitions.diagnostics().error_count() > errors_before) continue;
    entry.program = compile(text, definitions).value_or(matcher::Program());
    for (const matcher::OpName& op : entry.program.root_ops) by_op_[op].push_back(entry);
  }
}

std::span<const Supports::Entry> Supports::entries_for(const ir::Op& op) const {
  const auto found = by_op_.find({op.domain, op.type});
  return found == by_op_.end() ? std::span<const Entry>() : found->second;
}

bool Supports::accepts(const ir::Node& node, analysis::Facts& facts) const {
  return std::ranges::any_of(entries_for(*node.op), [&](const Entry& entry) {
    return entry.opsets.contains(node.op->opset) &&
           find_match(entry.program, node, facts, [](const matcher::Frame&) { return true; });
  });
}

}  // namespace regraft::engine
