// Follows a pattern as the matcher would, but on positions in place of values. Each choice that the
// matcher could make, of an alternative or of the order of two inputs, starts another path. What
// has no fixed position, such as a run or a line found through users, is left to the matcher.

#include "matcher/lower/paths.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "graph/ops/operands.h"
#include "matcher/compile/constant_value.h"
#include "matcher/lower/early_guard.h"

namespace regraft::matcher {
namespace {

using Asking = code::Question::Kind;

/// Choices multiply. Past this many paths, the tests only say what all the options have in common.
constexpr std::size_t kMostPaths = 24;

struct Path {
  std::vector<std::pair<Asking, code::Test>> tests;
  Whereabouts names;
};
using Paths = std::vector<Path>;

bool is_commutative(const OpName& op) {
  return op.domain.empty() && ops::info_of(op.type).traits.has_any(ops::kCommutative);
}

bool is_plain_name(const Pattern& pattern) {
  const auto* name = std::get_if<Binding>(&pattern.form);
  return name && !name->definition;
}

/// Adds the ops that may make what fits the pattern. False if something else may fit too.
bool add_makers(const Pattern& pattern, const Whereabouts& names, std::vector<OpName>& ops) {
  const auto add = [&](const Pattern& inner) { return add_makers(inner, names, ops); };
  constexpr std::size_t kMostOps = 1000;
  if (pattern.may_be_absent || pattern.is_run || ops.size() > kMostOps) return false;
  if (const auto* node = std::get_if<NodePattern>(&pattern.form)) {
    ops.insert(ops.end(), node->ops.begin(), node->ops.end());
    return !node->is_constant() && (!node->may_be_missing || add(node->inputs.front()));
  }
  if (const auto* either = std::get_if<Alternatives>(&pattern.form))
    return std::ranges::all_of(either->options, add);
  if (const auto* use = std::get_if<Expansion>(&pattern.form)) return add(use->body->root);
  const auto* name = std::get_if<Binding>(&pattern.form);
  return name && name->definition && !names.contains(name->slot) && add(*name->definition);
}

/// Notes that the matcher may bind the names in a part of a pattern to anything.
class Leaver {
 public:
  explicit Leaver(Path& path) : names_(path.names) {}

  void leave(const Pattern& pattern) {
    std::visit([&](const auto& form) { leave(form); }, pattern.form);
  }
  void leave(std::span<const Pattern> patterns) {
    for (const Pattern& pattern : patterns) leave(pattern);
  }
  void leave_later_lines(const Block& block) {
    for (const Search& line : block.searches) leave(line.pattern);
    for (const Gathering& line : block.gatherings) {
      leave(line.search.pattern);
      leave(line.names);
      names_.try_emplace(line.result);
    }
  }

 private:
  static void leave(const Wildcard& /*wildcard*/) {}
  static void leave(const Literal& /*literal*/) {}
  void leave(const Binding& name) {
    if (names_.try_emplace(name.slot).second && name.definition) leave(*name.definition);
  }
  void leave(const ListPattern& list) { leave(list.items); }
  void leave(const Alternatives& either) { leave(either.options); }
  void leave(const NodePattern& node) {
    for (const auto* parts : {&node.outputs, &node.inputs, &node.keyword_values}) leave(*parts);
    if (node.rest) leave(*node.rest);
  }
  void leave(const Expansion& use) {
    if (bodies_.insert(use.body.get()).second) {
      leave(use.body->root);
      leave_later_lines(*use.body);
    }
    leave(use.arguments);
  }
  void leave(const Each& run) {
    leave(*run.item);
    leave(run.names);
  }
  void leave(const EndPattern& end) {
    if (end.definition) leave(*end.definition);
  }
  void leave(const Collection& collected) {
    for (const auto& [item, list] : collected.lists) names_.try_emplace(list);
  }

  Whereabouts& names_;
  absl::flat_hash_set<const Block*> bodies_;
};

class PathFinder {
 public:
  PathFinder(ImageWriter& out, LowerExpr lower) : out_(out), lower_(lower) {}

  Range<Range<code::Test>> run(const Program& program) {
    Paths paths = follow(program.block, {}, Path());
    for (Path& path : paths) {
      for (const Expr& guard : program.guards) require(guard, path);
      std::ranges::stable_sort(path.tests, {}, [](const auto& test) { return test.first; });
      // The tree is walked by recursion, and any of a path's tests may be left out.
      constexpr std::size_t kMostTests = 64;
      path.tests.resize(std::min(path.tests.size(), kMostTests));
    }
    return out_.add_each(paths, [&](const Path& path) {
      return out_.add_each(path.tests, [](const auto& test) { return test.second; });
    });
  }

 private:
  static Paths only(Path path) {
    Paths paths;
    paths.push_back(std::move(path));
    return paths;
  }

  static void append(Paths& paths, Paths more) {
    std::ranges::move(more, std::back_inserter(paths));
  }

  /// Carries each path on.
  static Paths each(Paths paths, absl::FunctionRef<Paths(Path)> step) {
    Paths next;
    for (Path& path : paths) append(next, step(std::move(path)));
    return next;
  }

  bool may_add_paths(std::size_t count) {
    if (path_count_ + count > kMostPaths) return false;
    path_count_ += count;
    return true;
  }

  Position step(const Position& from, std::uint32_t input, std::string_view keyword = {}) {
    const Key identity = mix(mix(from.identity, input), keyword);
    Ref<code::Position>& ref = positions_[identity];
    if (!ref) ref = out_.add(code::Position{from.ref, input, out_.add_text(keyword)});
    return {ref, identity};
  }

  void add_test(Path& path, code::Question question, std::span<const Key> answers,
                absl::FunctionRef<void(code::Question&)> complete) {
    question.identity = mix(question.identity, static_cast<std::uint64_t>(question.kind));
    // Two guards of one rule may ask the same, and then either will do for both.
    Ref<code::Question>& ref = questions_[question.identity];
    if (!ref) {
      complete(question);
      ref = out_.add(question);
    }
    path.tests.emplace_back(question.kind, code::Test{ref, out_.add_all(answers)});
  }

  static std::vector<Key> keys_of(std::span<const OpName> ops) {
    std::vector<Key> keys;
    for (const OpName& op : ops) keys.push_back(key_of(op));
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    return keys;
  }

  void require_at(Asking kind, const Position& at, std::span<const Key> answers, Path& path) {
    add_test(path, {at.identity, kind, at.ref}, answers, [](code::Question& /*question*/) {});
  }

  void require_some_input(const Pattern& input, const Position& at, Path& path) {
    std::vector<OpName> ops;
    if (!add_makers(input, path.names, ops)) return;
    const std::vector<Key> keys = keys_of(ops);
    Key identity = at.identity;
    for (const Key key : keys) identity = mix(identity, key);
    add_test(path, {identity, Asking::SomeInput, at.ref}, std::array{Key{1}},
             [&](code::Question& question) { question.ops = out_.add_all<Key>(keys); });
  }

  /// The keys of what `e` may be in `e == 2` or `e in [2, 3]`; empty for any other guard.
  std::vector<Key> cases_of(const Expr& guard) {
    if (guard.kind != Expr::Kind::Comparison || guard.operators.size() != 1) return {};
    const Operator op = guard.operators[0];
    const auto wanted = op == Operator::Equal || op == Operator::In
                            ? constant_value(guard.operands[1])
                            : std::nullopt;
    if (!wanted) return {};
    const View value = arena_.view_of(*wanted);
    std::vector<Key> keys;
    for (const View each : op == Operator::In ? value.items() : View::List(&value, 1))
      keys.push_back(*key_of(each));
    return keys;
  }

  void require(const Expr& guard, Path& path) {
    if (guard.kind == Expr::Kind::Binary && guard.operators[0] == Operator::And) {
      for (const Expr& operand : guard.operands) require(operand, path);
      return;
    }
    std::vector<Key> answers = cases_of(guard);
    const Asking kind = answers.empty() ? Asking::Holds : Asking::Value;
    const Expr& asked = answers.empty() ? guard : guard.operands[0];
    const std::optional<EarlyGuard> early = as_early_guard(asked, path.names);
    if (!early) return;
    if (answers.empty()) answers = {1};
    add_test(path, {early->identity, kind}, answers, [&](code::Question& question) {
      question.bindings = out_.add_all<code::Question::Binding>(early->bindings);
      question.expr = {out_.add(lower_(asked)).offset, 1};
    });
    // Guards keep their order, in which an author puts the cheap ones first.
    path.tests.back().first = Asking::Holds;
  }

  Paths follow(const Block& block, const Position& at, Path start) {
    Paths paths = follow(block.root, at, std::move(start));
    for (Path& path : paths) {
      Leaver(path).leave_later_lines(block);
      for (const Expr& guard : block.guards) require(guard, path);
    }
    return paths;
  }

  Paths follow(const Pattern& pattern, const Position& at, Path path) {
    if (at.may_be_absent && !is_plain_name(pattern)) return leave(pattern, std::move(path));
    return std::visit([&](const auto& form) { return follow(form, pattern, at, std::move(path)); },
                      pattern.form);
  }

  static Paths leave(const Pattern& pattern, Path path) {
    Leaver(path).leave(pattern);
    return only(std::move(path));
  }

  /// For a choice that gets no paths of its own.
  Paths summarize(const Pattern& pattern, const Position& at, Path path) {
    if (std::vector<OpName> ops; add_makers(pattern, path.names, ops))
      require_at(Asking::Op, at, keys_of(ops), path);
    return leave(pattern, std::move(path));
  }

  /// A wildcard, a list or a run of patterns.
  static Paths follow(const auto& /*form*/, const Pattern& pattern, const Position& /*at*/,
                      Path path) {
    return leave(pattern, std::move(path));
  }

  Paths follow(const Binding& name, const Pattern& /*pattern*/, const Position& at, Path path) {
    if (!path.names.try_emplace(name.slot, at).second || !name.definition)
      return only(std::move(path));
    return follow(*name.definition, at, std::move(path));
  }

  Paths follow(const Literal& literal, const Pattern& /*pattern*/, const Position& at, Path path) {
    if (!literal.is_approximate)
      require_at(Asking::Literal, at, std::array{*key_of(arena_.view_of(literal.value))}, path);
    return only(std::move(path));
  }

  Paths follow(const Alternatives& either, const Pattern& pattern, const Position& at, Path path) {
    if (!may_add_paths(either.options.size() - 1)) return summarize(pattern, at, std::move(path));
    Paths paths;
    for (const Pattern& option : either.options) append(paths, follow(option, at, path));
    return paths;
  }

  Paths follow(const Expansion& use, const Pattern& /*pattern*/, const Position& at, Path start) {
    Paths paths = follow(*use.body, at, std::move(start));
    for (std::size_t i = 0; i < use.arguments.size(); ++i) {
      paths = each(std::move(paths), [&](Path path) {
        const auto parameter = path.names.find(use.parameters[i]);
        if (parameter == path.names.end()) return only(std::move(path));
        const std::optional<Position> bound = parameter->second;
        return bound ? follow(use.arguments[i], *bound, std::move(path))
                     : leave(use.arguments[i], std::move(path));
      });
    }
    return paths;
  }

  Paths follow(const NodePattern& node, const Pattern& pattern, const Position& at, Path path) {
    if (node.is_constant()) return leave(pattern, std::move(path));
    if (!node.may_be_missing) return follow_node(node, at, std::move(path));
    if (!may_add_paths(1)) return summarize(pattern, at, std::move(path));
    Paths paths = follow_node(node, at, path);
    append(paths, follow(node.inputs.front(), at, std::move(path)));
    return paths;
  }

  Paths follow_node(const NodePattern& node, const Position& at, Path path) {
    Leaver(path).leave(node.outputs);
    std::vector<OpName> commutative;
    std::ranges::copy_if(node.ops, std::back_inserter(commutative), is_commutative);
    std::size_t fixed = std::ranges::find_if(node.inputs, &Pattern::is_run) - node.inputs.begin();
    const bool has_run = fixed < node.inputs.size();
    const bool swaps = !commutative.empty() && !has_run && fixed == 2 && may_add_paths(1);
    if (!commutative.empty() && !swaps && node.inputs.size() > 1) fixed = 0;

    Paths swapped;
    if (swaps) swapped = follow_inputs(node, commutative, at, fixed, /*is_swapped=*/true, path);
    Paths paths = follow_inputs(node, node.ops, at, fixed, /*is_swapped=*/false, std::move(path));
    append(paths, std::move(swapped));
    for (std::size_t i = 0; i < node.keywords.size(); ++i) {
      const Pattern& value = node.keyword_values[i];
      const auto* literal = std::get_if<Literal>(&value.form);
      const bool is_followed =
          literal ? !is_normalized(literal->value, node, node.keywords[i]) : is_plain_name(value);
      paths = each(std::move(paths), [&](Path next) {
        return is_followed ? follow(value, step(at, 0, node.keywords[i]), std::move(next))
                           : leave(value, std::move(next));
      });
    }
    if (!node.rest) return paths;
    return each(std::move(paths), [&](Path next) { return leave(*node.rest, std::move(next)); });
  }

  /// The first `fixed` of the patterns have a position.
  Paths follow_inputs(const NodePattern& node, std::span<const OpName> ops, const Position& at,
                      std::size_t fixed, bool is_swapped, Path path) {
    require_at(Asking::Op, at, keys_of(ops), path);
    const std::span<const Pattern> loose = std::span(node.inputs).subspan(fixed);
    for (const Pattern& input : loose) require_some_input(input, at, path);
    Leaver(path).leave(loose);
    Paths paths = only(std::move(path));
    for (std::uint32_t i = 0; i < fixed; ++i) {
      const Pattern& input = node.inputs[i];
      Position position = step(at, is_swapped ? 1 - i : i);
      position.may_be_absent = input.may_be_absent;
      // An input that a keyword takes counts as absent, which its position does not show.
      const bool is_followed = !input.may_be_absent || node.keywords.empty();
      paths = each(std::move(paths), [&](Path next) {
        return is_followed ? follow(input, position, std::move(next))
                           : leave(input, std::move(next));
      });
    }
    return paths;
  }

  ImageWriter& out_;
  LowerExpr lower_;
  Arena arena_;
  std::size_t path_count_ = 1;
  absl::flat_hash_map<Key, Ref<code::Position>> positions_;
  absl::flat_hash_map<Key, Ref<code::Question>> questions_;
};

}  // namespace

Range<Range<code::Test>> lower_paths(const Program& program, ImageWriter& out, LowerExpr lower) {
  return PathFinder(out, lower).run(program);
}

bool is_normalized(const Datum& literal, const NodePattern& node, std::string_view keyword) {
  // Axes that count from the front and rise are in their normal form.
  bool is_normal = true;
  std::int64_t last = -1;
  for (const Datum& axis : literal.list() ? std::span(*literal.list()) : std::span(&literal, 1)) {
    is_normal = is_normal && axis.integer() > last;
    last = axis.integer().value_or(0);
  }
  return std::ranges::any_of(node.ops, [&](const OpName& op) {
    const ops::OperandInfo operand(ops::info_of(op.type), keyword);
    return operand.has(ops::kAxisBound) || (operand.has(ops::kAxes) && !is_normal);
  });
}

}  // namespace regraft::matcher
