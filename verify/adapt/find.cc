// From a model that fails to the few nodes that do.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "graph/support/text.h"
#include "verify/adapt/inquiry.h"

namespace regraft::adapt {
namespace {

bool mentions(const std::string& message, const std::string& name) {
  // Short names are words and numbers of any message.
  return name.size() > 2 && message.find(name) != std::string::npos &&
         RE2::PartialMatch(message, fmt::format(R"((^|[^\w/]){}($|[^\w/]))", RE2::QuoteMeta(name)));
}

/// Those that the message names, or else those whose ops it does.
Nodes hinted_at(const std::string& message, const Nodes& nodes) {
  Nodes by_name, by_op;
  for (const ir::Node* node : nodes) {
    if (mentions(message, node->name) ||
        (node->output(0) && mentions(message, node->output(0)->name)))
      by_name.push_back(node);
    if (mentions(message, node->op->type)) by_op.push_back(node);
  }
  return by_name.empty() ? by_op : by_name;
}

/// Some converters hand out only floats. That says nothing of a node whose integers are an output
/// only because the model was cut there.
bool has_only_retyped(const Answer& answer, Specimen& specimen) {
  const Tensors& expected = specimen.run().outputs;
  for (std::size_t i = 0; i < std::min(answer.outputs.size(), expected.size()); ++i) {
    if (!answer.outputs[i].agrees && ir::is_float(expected[i]->dtype)) return false;
  }
  return answer.outcome == Answer::Outcome::Differs &&
         RE2::PartialMatch(answer.reason, R"(is float32\[.*\] instead of u?int)");
}

/// Those that are the fewest steps from any of `centre` come first.
Nodes by_distance(const Nodes& centre, const Nodes& nodes) {
  std::set<const ir::Node*> left(nodes.begin(), nodes.end());
  Nodes order = centre;
  const auto reach = [&](const ir::Node* node) {
    if (left.erase(node) > 0) order.push_back(node);
  };
  const auto reach_readers = [&](const ir::Value& value) {
    Nodes readers;
    for (const ir::Use& use : value.uses) {
      if (left.contains(use.node)) readers.push_back(use.node);
    }
    std::ranges::sort(readers, {}, &ir::Node::order);
    std::ranges::for_each(readers, reach);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t i = 0; i < order.size(); ++i) {
    const ir::Node& node = *order[i];
    ir::for_each_dependency(node, [&](const ir::Value& value) { reach(value.producer); });
    for (const ir::Value* output : node.outputs) {
      if (output) reach_readers(*output);
    }
    ir::for_each_dependency(node, reach_readers);
  }
  std::ranges::for_each(nodes, reach);
  return {order.begin() + std::ssize(centre), order.end()};
}

}  // namespace

std::optional<Finding> Inquiry::ask(const std::optional<Part>& part) {
  std::optional<Example> alone = part ? Specimen::of(*part, context_) : std::nullopt;
  if (!alone || alone->specimen->is_invalid()) return std::nullopt;
  const Nodes& nodes = alone->nodes;
  Answer answer =
      converter_.ask(*alone->specimen,
                     nodes.size() == 1 ? nodes[0]->op->full_name() : counted(nodes.size(), "node"));
  if (has_only_retyped(answer, *alone->specimen)) answer = {Answer::Outcome::Accepts};
  return Finding{*alone, *alone, std::move(answer)};
}

std::optional<Finding> Inquiry::try_apart(const std::shared_ptr<Specimen>& specimen,
                                          const Nodes& nodes) {
  std::optional<Finding> finding = ask(specimen->cut(nodes, Specimen::Cut::Apart));
  if (!finding) return std::nullopt;
  finding->place = {specimen, nodes};
  if (finding->answer.has_failed()) return finding;
  evidence_.note_each_passed(specimen, specimen->with_carried(nodes));
  return std::nullopt;
}

std::optional<Finding> Inquiry::try_together(const std::shared_ptr<Specimen>& specimen,
                                             Nodes nodes) {
  std::ranges::sort(nodes, {}, &ir::Node::order);
  std::optional<Finding> finding = ask(specimen->cut(nodes));
  if (!finding || !finding->answer.has_failed()) return std::nullopt;
  finding->place = {specimen, std::move(nodes)};
  return finding;
}

/// The first node of each kind.
Nodes Inquiry::suspects_among(const std::shared_ptr<Specimen>& specimen, const Nodes& nodes) {
  Nodes suspects;
  std::set<std::string> kinds;
  std::set<const ir::Node*> holding_refused;
  for (const ir::Node* node : nodes) {
    const std::string kind = kind_of(*node, *specimen);
    if (evidence_.has_passed(kind)) continue;
    if (holding_refused.contains(node) || evidence_.limit_on(*node, specimen)) {
      holding_refused.insert(node->graph->owner);
    } else if (kinds.insert(kind).second) {
      suspects.push_back(node);
    }
  }
  // One that cannot be asked about would spoil the question about all the others.
  specimen->fetch_inputs_of(suspects);
  std::erase_if(suspects, [&](const ir::Node* node) {
    const std::optional<Part> part = specimen->cut({node});
    if (!part || !node->graph->owner) return !part;
    const std::optional<Example> alone = Specimen::of(*part, context_);
    return !alone || alone->specimen->is_invalid();
  });
  return suspects;
}

std::optional<Finding> Inquiry::first_failing(const std::shared_ptr<Specimen>& specimen,
                                              const Nodes& suspects) {
  // Something from `first` to `last` is expected to fail.
  for (auto first = suspects.begin(), last = suspects.end(); first != suspects.end();) {
    const auto middle = first + std::max<std::ptrdiff_t>((last - first) / 2, 1);
    std::optional<Finding> finding = try_apart(specimen, {first, middle});
    if (finding && middle - first == 1) return finding;
    (finding ? last : first) = middle;
    if (first == last) last = suspects.end();
  }
  return std::nullopt;
}

/// A node that passes without what it carries has not failed by itself.
Finding Inquiry::blame(Finding finding) {
  const auto& [specimen, nodes] = finding.place;
  Nodes carried = specimen->with_carried(nodes);
  std::erase(carried, nodes[0]);
  carried = suspects_among(specimen, carried);
  if (carried.empty()) return finding;
  const std::optional<Finding> bare = ask(specimen->cut(nodes, Specimen::Cut::Bare));
  if (bare && bare->answer.has_failed()) return finding;
  return first_failing(specimen, carried).value_or(finding);
}

std::optional<Finding> Inquiry::find_node(const std::shared_ptr<Specimen>& specimen,
                                          const std::string& message) {
  constexpr std::size_t kMostFalseHints = 2;
  // Some converters cannot give sizes as outputs, so those nodes are tried along with their
  // readers.
  Nodes nodes = specimen->nodes();
  std::erase_if(nodes, [&](const ir::Node* node) { return specimen->only_serves(*node); });
  const Nodes likely = false_hints_ < kMostFalseHints
                           ? suspects_among(specimen, hinted_at(message, nodes))
                           : Nodes();
  std::optional<Finding> finding;
  if (!likely.empty() && try_apart(specimen, likely)) finding = first_failing(specimen, likely);
  if (!likely.empty() && !finding) ++false_hints_;
  if (!finding) finding = first_failing(specimen, suspects_among(specimen, nodes));
  return finding ? std::optional(blame(std::move(*finding))) : std::nullopt;
}

bool Inquiry::fails_together(const std::shared_ptr<Specimen>& specimen) {
  if (specimen->is_invalid() || !converter_.ask(*specimen, "a fix").has_failed()) return false;
  Nodes nodes = specimen->nodes();
  std::erase_if(nodes, [&](const ir::Node* node) { return specimen->only_serves(*node); });
  nodes = suspects_among(specimen, nodes);
  return nodes.empty() || !try_apart(specimen, nodes);
}

/// The last node of the shortest prefix that fails is needed. The nodes before it are then put in
/// the order of their distance from the needed ones, and the same is done again.
std::optional<Finding> Inquiry::find_neighbours(const std::shared_ptr<Specimen>& specimen,
                                                Nodes nodes) {
  Nodes needed;
  const auto try_prefix = [&](std::size_t count) {
    Nodes prefix = needed;
    prefix.insert(prefix.end(), nodes.begin(), nodes.begin() + count);
    return try_together(specimen, std::move(prefix));
  };
  std::optional<Finding> finding = try_prefix(nodes.size());
  while (finding && !nodes.empty() && needed.size() < kMostNeighbours) {
    // A prefix of `high` nodes fails, and those of fewer than `low` pass.
    std::size_t low = needed.empty() ? 1 : 0, high = nodes.size();
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      const std::size_t count = needed.empty() ? middle : std::min(2 * low, middle);
      // Single nodes are known to pass.
      const std::size_t tried = needed.size() == 1 && count == 0 && high > 1 ? 1 : count;
      if (std::optional<Finding> smaller = try_prefix(tried)) {
        finding = std::move(smaller);
        high = tried;
      } else {
        low = tried + 1;
      }
    }
    if (high == 0) break;
    needed.push_back(nodes[high - 1]);
    nodes.resize(high - 1);
    nodes = by_distance(needed, nodes);
  }
  return finding;
}

}  // namespace regraft::adapt
