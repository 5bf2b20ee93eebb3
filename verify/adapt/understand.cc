// From a few nodes that fail to the limit that they exceed.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "graph/ir/versions.h"
#include "verify/adapt/inquiry.h"
#include "verify/adapt/variations.h"

namespace regraft::adapt {
namespace {

using ir::DType;
using Relation = Condition::Relation;
using Sizes = std::vector<verify::Sketch::Size>;

Sizes image_sizes() { return {{1}, {3}, {8}, {8}}; }

Part relu(const Sizes& sizes, const ir::Model& like) {
  return lone_node("Relu", DType::Float32, sizes, like);
}

Sizes sizes_of_rank(std::int64_t rank) {
  Sizes sizes(rank, {2});
  if (rank > 1) sizes[0].value = 1;
  return sizes;
}

/// The last of `values` that passes, where those before it pass too. Nothing if none does.
std::optional<std::int64_t> last_passing(const std::vector<std::int64_t>& values,
                                         const std::function<bool(std::int64_t)>& passes) {
  const auto end = std::partition_point(values.begin(), values.end(), passes);
  return end == values.begin() ? std::nullopt : std::optional(end[-1]);
}

std::int64_t largest_passing(std::string_view subject, const Evidence& evidence) {
  std::int64_t largest = 0;
  for (const Description& each : evidence.passing(kAnyOp))
    largest = std::max(largest, each.find(subject)->number);
  return largest;
}

/// Whether any op has passed for which the guard holds.
bool has_passed_with(const std::string& guard, const Evidence& evidence) {
  return std::ranges::any_of(evidence.passing(kAnyOp),
                             [&](const Description& each) { return each.find(guard) != nullptr; });
}

/// `finding` is of one node.
const Limit& add_limit_on_any_op(const Finding& finding, Condition condition, Evidence& evidence) {
  return evidence.limits.emplace_back(
      describe_any(*finding.alone.nodes[0], *finding.alone.specimen), finding.alone, finding.answer,
      std::vector{std::move(condition)});
}

/// The first node of each other kind of the op.
std::vector<Example> relatives_of(const Example& example) {
  std::vector<Example> relatives;
  std::set<std::string> kinds;
  for (const ir::Node* node : example.specimen->nodes()) {
    if (node->op == example.nodes[0]->op && kinds.insert(kind_of(*node, *example.specimen)).second)
      relatives.push_back({example.specimen, {node}});
  }
  return relatives;
}

}  // namespace

std::optional<Finding> Inquiry::probe(const Part& part) {
  std::optional<Finding> finding = ask(part);
  if (!finding || finding->answer.has_failed()) return finding;
  evidence_.note_passed(finding->alone);
  return std::nullopt;
}

std::optional<Finding> Inquiry::learn_versions(const ir::Model& model, Draft& draft) {
  const std::int64_t own = model.opset("");
  const auto relu_at = [&](std::int64_t opset, std::int64_t ir_version = 0) {
    Part part = relu(image_sizes(), model);
    part.sketch.imports[""] = opset;
    part.ir_version = ir_version > 0 ? ir_version : ir::ir_version_for_opset(opset);
    return part;
  };
  const auto passes = [&](std::int64_t opset) { return !probe(relu_at(opset)); };
  std::optional<Finding> finding = probe(relu(image_sizes(), model));
  if (!finding) return std::nullopt;

  // The opsets at which converters most often end or begin.
  std::vector<std::int64_t> usual{13, 11, 9};
  if (own <= 13)
    *std::ranges::min_element(usual, {}, [&](auto n) { return std::abs(n - own); }) = 18;
  const auto good =
      finding->answer.has_timed_out ? usual.end() : std::ranges::find_if(usual, passes);
  if (good == usual.end()) return finding;

  std::vector<std::int64_t> nearer;
  const int step = own > *good ? 1 : -1;
  for (std::int64_t opset = *good + step; opset != own + step; opset += step)
    nearer.push_back(opset);
  const std::int64_t opset = last_passing(nearer, passes).value_or(*good);
  if (opset != own) {
    const std::string comment =
        fmt::format("A Relu passes at {}, and fails at {}.", opset, opset + step);
    limit_opset(draft, step < 0 ? std::optional(opset) : std::nullopt,
                step > 0 ? std::optional(opset) : std::nullopt, comment);
    const Relation beyond = step > 0 ? Relation::Above : Relation::Below;
    add_limit_on_any_op(*finding, {std::string(kOpset), beyond, "", opset}, evidence_);
  }
  const std::int64_t lowest = std::max(ir::ir_version_for_opset(opset), ir::kDefaultsSince);
  if (model.ir_version > lowest && probe(relu_at(opset, model.ir_version))) {
    add_item(draft.conversions, fmt::format("set-ir-version: {{ir_version: {}}}", lowest),
             fmt::format("A Relu passes at {}, and fails at {}.", lowest, model.ir_version));
  }
  return std::nullopt;
}

/// `steps` rise to the value that a failing node has.
const Limit* Inquiry::find_bound(std::string_view subject, const std::vector<std::int64_t>& steps,
                                 const std::function<Part(std::int64_t)>& part_at) {
  std::optional<Finding> finding = steps.empty() ? std::nullopt : probe(part_at(steps.back()));
  if (!finding) return nullptr;
  last_passing({steps.begin(), steps.end() - 1}, [&](std::int64_t step) {
    std::optional<Finding> smaller = probe(part_at(step));
    if (smaller) finding = smaller;
    return !smaller;
  });
  const Condition above{std::string(subject), Relation::Above, "",
                        largest_passing(subject, evidence_)};
  return &add_limit_on_any_op(*finding, above, evidence_);
}

const Limit* Inquiry::find_property(const std::string& guard, const Part& part) {
  if (has_passed_with(guard, evidence_)) return nullptr;
  const std::optional<Finding> finding = probe(part);
  if (!finding) return nullptr;
  return &add_limit_on_any_op(*finding, {guard, Relation::Is, guard}, evidence_);
}

/// It takes an op that has every type, and that passes for floats.
const Limit* Inquiry::find_dtype(DType dtype, const ir::Model& like) {
  const std::string guard = has_dtype(dtype);
  if (has_passed_with(guard, evidence_)) return nullptr;
  for (const std::string_view op : {"Transpose", "Identity"}) {
    const auto part_of = [&](DType type) {
      Part part = lone_node(op, type, image_sizes(), like);
      if (op == "Transpose") {
        part.sketch.nodes[0].attributes = {
            ir::make_attribute<std::int64_t>("perm", ir::AttributeType::Ints, {0, 1, 3, 2})};
      }
      return part;
    };
    if (!part_of(dtype).feeds.at("x") || !probe(part_of(dtype))) return nullptr;
    if (!probe(part_of(DType::Float32))) return find_property(guard, part_of(dtype));
  }
  return nullptr;
}

/// Gives a plain op each property of the node's tensors that nothing has passed with.
const Limit* Inquiry::find_limit_on_any_op(const Finding& finding) {
  const ir::Node& node = *finding.place.nodes[0];
  Specimen& specimen = *finding.place.specimen;
  const ir::Model& model = specimen.model();
  const Description any = describe_any(node, specimen);
  const std::vector<ir::Type> types = computed_types(node, specimen.facts());
  const Limit* limit = nullptr;

  for (const auto& [guard, axis] : {std::pair(kHasOpenSize, 0), {kHasOpenInnerSize, 2}}) {
    Sizes sizes = image_sizes();
    sizes[axis].symbol = "size";
    if (!limit && any.find(guard)) limit = find_property(std::string(guard), relu(sizes, model));
  }

  std::vector<std::int64_t> ranks;
  for (auto rank = largest_passing(kHighestRank, evidence_); rank < any.find(kHighestRank)->number;)
    ranks.push_back(++rank);
  if (!limit)
    limit = find_bound(kHighestRank, ranks,
                       [&](auto rank) { return relu(sizes_of_rank(rank), model); });

  for (const ir::Type& type : types) {
    if (!limit && type.dtype != DType::Unknown) limit = find_dtype(type.dtype, model);
    if (!limit && type.shape && type.shape->size() < image_sizes().size()) {
      limit = find_property(has_rank(type.shape->size()),
                            relu(sizes_of_rank(std::ssize(*type.shape)), model));
    }
  }

  constexpr std::int64_t kLargestTried = 1 << 24;
  const std::int64_t size = any.find(kLargestSize)->number,
                     taken = largest_passing(kLargestSize, evidence_);
  std::vector<std::int64_t> sizes;
  for (std::int64_t power = 1; power < size; power *= 2) {
    if (power > taken) sizes.push_back(power);
  }
  if (size > taken) sizes.push_back(size);
  if (limit || size > kLargestTried) return limit;
  return find_bound(kLargestSize, sizes,
                    [&](auto each) { return relu({{1}, {each}, {1}, {1}}, model); });
}

std::optional<bool> Inquiry::test(Limit& limit, const Example& example) {
  const std::optional<Part> part = example.specimen->cut(example.nodes);
  const std::optional<Example> alone = part ? Specimen::of(*part, context_) : std::nullopt;
  // Where there is nothing to compare with, wrong results would pass.
  if (!alone ||
      (alone->specimen->run().outputs.empty() && !limit.example().specimen->run().outputs.empty()))
    return std::nullopt;
  const Answer answer = converter_.ask(*alone->specimen, "a variation of " + limit.summary());
  if (!answer.has_failed()) {
    evidence_.note_passed(example);
    return false;
  }
  const Description description = describe(example);
  evidence_.note_failed(description);
  if (limit.absorb(description, evidence_.passing(limit.structure())))
    limit.offer_smallest(*alone, answer);
  return true;
}

/// First it tries to refute the limit, by what is covered and is the least like all that has
/// failed. Then it halves the gap between a bound and the nearest that has failed.
void Inquiry::refine(Limit& limit, std::vector<Example> pool) {
  constexpr int kMostCalls = 5, kEnoughFailures = 2, kMostHalvings = 3;
  std::vector<std::pair<Example, Description>> open;
  for (Example& example : pool) {
    Description description = describe(example);
    const Limit* other = example.nodes.size() == 1
                             ? evidence_.limit_on(*example.nodes[0], example.specimen)
                             : nullptr;
    if (!other || other == &limit) open.emplace_back(std::move(example), std::move(description));
  }
  const auto is_open = [&](const auto& each) {
    return limit.covers(each.second) && !evidence_.is_known(each.second.kind);
  };

  for (int calls = 0, failures = 0; calls < kMostCalls && failures < kEnoughFailures;) {
    const auto novelty = [&](const auto& each) {
      return is_open(each) ? limit.novelty_of(each.second) : 0;
    };
    const auto best = std::ranges::max_element(open, {}, novelty);
    if (best == open.end() || novelty(*best) == 0) break;
    if (const std::optional<bool> has_failed = test(limit, best->first)) {
      ++calls;
      failures += *has_failed ? 1 : 0;
    }
    open.erase(best);
  }

  for (int calls = 0; calls < kMostHalvings;) {
    const auto bounded =
        std::ranges::find(limit.conditions(), Relation::Above, &Condition::relation);
    if (bounded == limit.conditions().end()) break;
    std::int64_t nearest = INT64_MAX;
    for (const Description& each : limit.failing())
      nearest = std::min(nearest, each.find(bounded->subject)->number);
    std::map<std::int64_t, std::size_t> between;
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (is_open(open[i]) && open[i].second.find(bounded->subject)->number < nearest)
        between.emplace(open[i].second.find(bounded->subject)->number, i);
    }
    if (between.empty()) break;
    const auto middle = open.begin() + std::next(between.begin(), between.size() / 2)->second;
    calls += test(limit, middle->first) ? 1 : 0;
    open.erase(middle);
  }
}

const Limit& Inquiry::understand(const Finding& finding) {
  const bool is_single = finding.place.nodes.size() == 1;
  const Description description = describe(finding.place);
  evidence_.note_failed(description);
  if (const Limit* limit = is_single ? find_limit_on_any_op(finding) : nullptr) return *limit;

  for (Limit& limit : evidence_.limits) {
    if (limit.absorb(description, evidence_.passing(description.structure))) return limit;
  }
  Limit& limit = evidence_.limits.emplace_back(description, finding.alone, finding.answer);
  limit.generalize(evidence_.passing(description.structure));
  std::vector<Example> pool = variations_of(finding.alone);
  if (is_single) std::ranges::move(relatives_of(finding.place), std::back_inserter(pool));
  refine(limit, std::move(pool));
  limit.generalize(evidence_.passing(description.structure));
  return limit;
}

bool Inquiry::is_for_value_info(const Finding& finding) {
  std::optional<Part> part = finding.place.specimen->cut(finding.place.nodes);
  if (!part || !std::exchange(part->has_value_info, false)) return false;
  const std::optional<Finding> without = ask(part);
  return without && !without->answer.has_failed();
}

void Inquiry::strip(Limit& limit) {
  const Example& smallest = limit.smallest();
  if (smallest.specimen->with_carried(smallest.nodes).size() == smallest.nodes.size()) return;
  const std::optional<Finding> bare =
      ask(smallest.specimen->cut(smallest.nodes, Specimen::Cut::Bare));
  if (bare && bare->answer.has_failed()) limit.offer_smallest(bare->alone, bare->answer);
}

}  // namespace regraft::adapt
