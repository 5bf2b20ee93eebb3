#include "matcher/run/decision_tree.h"

#include <algorithm>

#include "matcher/run/questions.h"

namespace regraft::matcher {

class DecisionTree::Merger {
 public:
  Merger(DecisionTree& tree, const ir::Op& root) : tree_(tree), root_(key_of(root)) {}

  void add(const Code& code, Index program, std::span<const code::Test> path) {
    const auto asks_root_op = [&](const code::Test& test) {
      const code::Question& question = code[test.question];
      return question.kind == code::Question::Kind::Op && !question.position;
    };
    const auto rules_out = [&](const code::Test& test) {
      return asks_root_op(test) && std::ranges::count(code[test.answers], root_) == 0;
    };
    if (std::ranges::any_of(path, rules_out)) return;
    Index branch = 0;
    for (const code::Test& test : path) {
      if (!asks_root_op(test)) branch = follow(switch_on(code, test, branch), code[test.answers]);
    }
    tree_.branches_[branch].programs.push_back(program);
  }

 private:
  Index switch_on(const Code& code, const code::Test& test, Index branch) {
    const code::Question& asked = code[test.question];
    const auto [question, is_new] = questions_.try_emplace(asked.identity, tree_.questions_.size());
    if (is_new) tree_.questions_.push_back({&code, &asked});
    const auto [entry, is_first] =
        switches_.try_emplace({branch, question->second}, tree_.switches_.size());
    if (is_first) {
      tree_.switches_.push_back({question->second});
      tree_.branches_[branch].switches.push_back(entry->second);
    }
    return entry->second;
  }

  Index follow(Index from, std::span<const Key> answers) {
    Key all = 0;
    for (const Key answer : answers) all = mix(all, answer);
    const auto [entry, is_new] = branches_.try_emplace({from, all}, tree_.branches_.size());
    if (!is_new) return entry->second;
    tree_.branches_.emplace_back();
    for (const Key answer : answers) tree_.switches_[from].edges.push_back({answer, entry->second});
    return entry->second;
  }

  DecisionTree& tree_;
  Key root_;
  absl::flat_hash_map<Key, Index> questions_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> switches_;  ///< By branch and question.
  absl::flat_hash_map<std::pair<Index, Key>, Index> branches_;    ///< By switch and answers.
};

DecisionTree::DecisionTree(std::span<const Code* const> programs, const ir::Op& root) {
  Merger merger(*this, root);
  for (Index program = 0; program < programs.size(); ++program) {
    const Code& code = *programs[program];
    for (const Range<code::Test> path : code[code->paths]) merger.add(code, program, code[path]);
  }
  for (Switch& each : switches_) {
    std::ranges::sort(each.edges);
    each.edges.erase(std::ranges::unique(each.edges).begin(), each.edges.end());
  }
}

std::span<const std::uint32_t> DecisionTree::candidates(const ir::Node& root, Machine& machine) {
  ++visit_;
  found_.clear();
  walk(branches_.front(), root, machine);
  std::ranges::sort(found_);
  found_.erase(std::ranges::unique(found_).begin(), found_.end());
  return found_;
}

void DecisionTree::walk(const Branch& branch, const ir::Node& root, Machine& machine) {
  for (const Index program : branch.programs) found_.push_back(program);
  for (const Index index : branch.switches) {
    const Switch& each = switches_[index];
    Question& question = questions_[each.question];
    if (std::exchange(question.visit, visit_) != visit_)
      question.answer = ask(*question.code, *question.asked, root, machine);
    if (question.answer) {
      const auto edges = std::ranges::equal_range(each.edges, *question.answer, {}, &Edge::answer);
      for (const Edge& edge : edges) walk(branches_[edge.branch], root, machine);
      continue;
    }
    std::vector<Index> all;
    for (const Edge& edge : each.edges) all.push_back(edge.branch);
    std::ranges::sort(all);
    for (const Index next : std::ranges::subrange(all.begin(), std::ranges::unique(all).begin()))
      walk(branches_[next], root, machine);
  }
}

}  // namespace regraft::matcher
