#include "engine/inspect/rule_watcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "matcher/explain/diagnose.h"

namespace regraft::engine {
namespace {

using State = RuleWatcher::Site::State;

/// Of the rule's programs for the root's op, the first that comes nearest to matching.
std::pair<const matcher::Code*, matcher::Ending> nearest_row(const Rule& rule, const ir::Node& root,
                                                             analysis::Facts& facts) {
  std::pair<const matcher::Code*, matcher::Ending> nearest;
  for (const matcher::Code& program : rule.programs) {
    if (!program.has_root(*root.op)) continue;
    matcher::Ending ending = nearest_match(program, root, facts);
    if (!nearest.first || ending.progress > nearest.second.progress)
      nearest = {&program, std::move(ending)};
  }
  return nearest;
}

}  // namespace

RuleWatcher::RuleWatcher(const ir::Model& model, const Target& target, const Rule& rule,
                         std::string at)
    : model_(model),
      rule_(rule),
      at_(std::move(at)),
      stages_left_(std::ranges::count_if(target.stages,
                                         [&](const Stage& stage) { return stage.has(rule); })) {}

void RuleWatcher::stage_begins(const Stage& stage, Editor& editor) {
  analysis::Facts& facts = editor.facts();
  has_run_ = true;
  is_opset_requested_ = facts.is_opset_requested;
  is_in_stage_ = stage.has(rule_);
  if (is_in_stage_) --stages_left_;
  facts.refresh_all();
  survey(facts);
}

void RuleWatcher::finish() {
  is_in_stage_ = false;
  analysis::Facts facts(model_);
  facts.is_opset_requested = is_opset_requested_;
  survey(facts);
}

void RuleWatcher::survey(analysis::Facts& facts) {
  model_.for_each_node([&](const ir::Node& node) {
    learn_names(node);
    if (has_root_op(rule_, node)) look_at(node, /*is_rules_turn=*/false, facts);
  });
}

void RuleWatcher::visiting(const ir::Node& node, Editor& editor) {
  if (!is_in_stage_ || !has_root_op(rule_, node)) return;
  look_at(node, /*is_rules_turn=*/true, editor.facts());
  current_ = &site_of(node);
}

void RuleWatcher::visiting_end(const ir::Value& end, const matcher::Code& program, Editor& editor) {
  const auto is_it = [&](const matcher::Code& own) { return &own == &program; };
  if (std::ranges::none_of(rule_.programs, is_it)) return;
  if (end.name == at_) named_ = as_root(end);
  Site*& site = by_result_[{nullptr, end.name}];
  if (!site) site = &sites_.emplace_back(Site{.is_named = end.name == at_});
  current_ = site;
  const matcher::Ending ending = nearest_match(program, end, editor.facts());
  if (site->state >= State::Refused ||
      (site->state == State::Missed && ending.progress < site->miss.progress))
    return;
  site->state = State::Missed;
  site->is_another_end = is_at_another_end(ending);
  site->miss = {as_root(end), ending.progress};
  if (ending.progress.phase != matcher::Progress::Phase::Done)
    site->miss.finding = diagnose(program, ending, editor.facts());
}

void RuleWatcher::fired(const Author& author, const Outcome& outcome, Editor& editor) {
  analysis::Facts& facts = editor.facts();
  ++step_;
  for (const ir::Node* node : outcome.added) {
    if (node->graph) learn_names(*node);
  }
  const bool is_ours = &author == &rule_.author;
  if (is_ours) {
    ++firing_count_;
    current_->state = State::Fired;
  }
  for (const auto* nodes : {&outcome.superseded, &outcome.removed}) {
    for (const ir::Node* node : *nodes) {
      const auto site = by_node_.find(node);
      if (site != by_node_.end() && is_ours) site->second->state = State::Fired;
      if (site != by_node_.end() && site->second->state == State::Unmet && !node->graph) {
        site->second->fate = fmt::format(
            "'{}' removed this node in step {}, before the rule came to it", author.id, step_);
      }
      check_spoiled(*node, author, facts);
    }
  }
  for (const ir::Node* node : outcome.touched) {
    if (!node->graph) continue;
    check_spoiled(*node, author, facts);
    // It may be a new user of a matched node.
    for (const ir::Value* input : node->inputs) {
      if (input && input->producer) check_spoiled(*input->producer, author, facts);
    }
  }
}

void RuleWatcher::refused(const Author& author, const Edit& /*edit*/, const ir::Node* /*node*/,
                          const Refusal& refusal) {
  if (&author != &rule_.author || current_->state > State::Refused) return;
  current_->state = State::Refused;
  current_->miss.finding = {"refused",
                            fmt::format("it matched, but was refused: {}", refusal.what()),
                            "change the rewrite, or add a guard that rules this case out"};
}

void RuleWatcher::learn_names(const ir::Node& node) {
  if (at_.empty() || named_) return;
  if (is_named(node)) named_ = as_root(node);
  names_.insert(node.name);
  for (const ir::Value* output : node.outputs) {
    if (output) names_.insert(output->name);
  }
}

bool RuleWatcher::is_named(const ir::Node& node) const {
  return !at_.empty() &&
         (node.name == at_ || std::ranges::any_of(node.outputs, [&](const ir::Value* output) {
            return output && output->name == at_;
          }));
}

RuleWatcher::Site& RuleWatcher::site_of(const ir::Node& node) {
  Site*& site = by_node_[&node];
  if (site) return *site;
  Root root = as_root(node);
  Site*& earlier = by_result_[{node.graph, root.output}];
  if (!earlier || root.output.empty())
    earlier = &sites_.emplace_back(Site{.miss = {std::move(root)}});
  return *(site = earlier);
}

void RuleWatcher::look_at(const ir::Node& node, bool is_rules_turn, analysis::Facts& facts) {
  Site& site = site_of(node);
  site.is_named |= is_named(node);
  if (site.state >= State::Refused) return;
  const auto [program, ending] = nearest_row(rule_, node, facts);
  site.has_named_part |=
      std::ranges::any_of(ending.nodes, [&](const ir::Node* each) { return is_named(*each); });

  if (ending.progress.phase == matcher::Progress::Phase::Done) {
    site.state = State::Fits;
    site.node = &node;
    site.is_unused = node.is_unused();
    site.opset = model_.opset("", node.graph->function);
    site.miss = {as_root(node), ending.progress};
    for (const ir::Node* matched : ending.nodes) dependents_[matched].push_back(&site);
  } else if (site.state == State::Fits && may_yet_fire()) {
    site.state = State::Spoiled;
    site.miss.finding = diagnose(*program, ending, facts);
    site.miss.finding.details.emplace_back("it matched earlier, before other firings nearby");
  } else if (site.state == State::Unmet || (site.state == State::Missed && is_rules_turn &&
                                            ending.progress >= site.miss.progress)) {
    site.state = is_rules_turn ? State::Missed : State::Unmet;
    site.fate.clear();
    site.miss = {as_root(node), ending.progress, diagnose(*program, ending, facts)};
  }
}

void RuleWatcher::check_spoiled(const ir::Node& changed, const Author& author,
                                analysis::Facts& facts) {
  const auto dependents = dependents_.find(&changed);
  if (dependents == dependents_.end() || !may_yet_fire()) return;
  for (Site* site : dependents->second) {
    if (site->state != State::Fits) continue;
    const ir::Node& root = *site->node;
    if (root.graph && rule_.matches(root, facts)) continue;
    site->state = State::Spoiled;
    matcher::Finding& finding = site->miss.finding;
    finding = {
        "spoiled by " + author.id,
        fmt::format("it matched, but '{}' ({}) {} first, in step {}", author.id, author.source,
                    root.graph ? "changed the match" : "took the node", step_),
        fmt::format("to let the rule have it, add --disable {}", author.id)};
    if (!root.graph) continue;
    const auto [program, ending] = nearest_row(rule_, root, facts);
    finding.details = {"after that, " + diagnose(*program, ending, facts).reason};
  }
}

}  // namespace regraft::engine
