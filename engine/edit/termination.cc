#include "engine/edit/termination.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/edit/editor.h"
#include "regraft/error.h"

namespace regraft::engine {
namespace {

// Beyond the model's own size, along which a rule may rightly move one node step by step.
constexpr std::int64_t kSpareGenerations = 200;
constexpr std::int64_t kSpareSize = 500'000, kGrowthFactor = 20;

}  // namespace

TerminationCheck::TerminationCheck(const ir::Model& model) : model_name_(model.source.string()) {
  std::int64_t size = 0;
  model.for_each_node([&](const ir::Node& node) { size += 1 + std::ssize(node.inputs); });
  firings_.push_back({nullptr, 0, 0, size});
  most_generations_ = size + kSpareGenerations;
  largest_size_ = (kGrowthFactor * size) + kSpareSize;
}

void TerminationCheck::fired(const Author& author, const Outcome& outcome, Editor& editor) {
  std::optional<std::uint32_t> parent;
  for (const auto* nodes : {&outcome.removed, &outcome.superseded}) {
    for (const ir::Node* node : *nodes) {
      if (!parent || firings_[origin(*node)].generation < firings_[*parent].generation)
        parent = origin(*node);
    }
  }
  const Firing firing{
      .author = &author,
      .parent = parent.value_or(0),
      .generation = firings_[parent.value_or(0)].generation + (outcome.growth < 0 ? 0 : 1),
      .size = firings_.back().size + outcome.growth};
  for (const ir::Node* node : outcome.added) {
    origins_.resize(std::max<std::size_t>(origins_.size(), node->id + 1));
    origins_[node->id] = firings_.size();
  }
  firings_.push_back(firing);
  if (firing.generation <= most_generations_ && firing.size <= largest_size_) return;
  editor.warn(stop_culprits());
  // The other rules go on from here, and are not to be blamed.
  most_generations_ = std::max(most_generations_, firing.generation + kSpareGenerations);
  largest_size_ = std::max(largest_size_, firing.size + kSpareSize);
}

std::string TerminationCheck::stop_culprits() {
  // Whatever fired during the last generations takes part.
  constexpr int kGenerations = 50;
  std::size_t first = firings_.size() - 1;
  for (int i = 0; i < kGenerations && firings_[first].parent != 0; ++i)
    first = firings_[first].parent;
  std::map<std::string, std::string> sources;
  const std::size_t stopped_before = stopped_.size();
  bool has_users_rule = false;
  for (const Firing& firing : std::span(firings_).subspan(first)) {
    sources.emplace(firing.author->id, firing.author->source);
    if (firing.author->kind == Author::Kind::BuiltinRule) stopped_.insert(firing.author);
    has_users_rule = has_users_rule || firing.author->kind == Author::Kind::Rule;
  }

  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const auto& [id, source] : sources) names.push_back(fmt::format("'{}' ({})", id, source));
  const bool is_one = names.size() == 1;
  const bool grows = firings_.back().size - firings_[first].size >= kGenerations / 2;
  const std::string_view cycles =
      is_one ? "keeps matching its own result" : "keep undoing each other";
  const std::string cause =
      fmt::format("{} {} {}", is_one ? "rule" : "rules", fmt::join(names, " and "),
                  grows ? fmt::format("{} growing the graph", is_one ? "keeps" : "keep") : cycles);
  if (!has_users_rule && stopped_.size() > stopped_before)
    return fmt::format("{}, and {} switched off for the rest of the run", cause,
                       is_one ? "is" : "are");
  throw Error(
      model_name_,
      fmt::format("the rewrite would never end: {}; add a guard{}, or switch {} off with --disable",
                  cause, is_one ? " or 'once: true'" : "", is_one ? "it" : "one"));
}

}  // namespace regraft::engine
