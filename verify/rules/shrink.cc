#include "verify/rules/shrink.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "verify/rules/alterations.h"
#include "verify/rules/examples.h"

namespace regraft::verify {
namespace {

/// Takes a change to make on a copy, and says whether that was kept.
using Offer = absl::FunctionRef<bool(absl::FunctionRef<void(Sketch&)>)>;

// Each of these offers its changes until one is kept, and says whether one was.

bool drop_outputs(const Sketch& sketch, Offer offer) {
  for (std::ptrdiff_t i = 0; sketch.outputs.size() > 1 && i < std::ssize(sketch.outputs); ++i) {
    if (offer([&](Sketch& copy) { copy.outputs.erase(copy.outputs.begin() + i); })) return true;
  }
  return false;
}

/// A node's results become inputs.
bool drop_nodes(const Sketch& sketch, Offer offer) {
  const ir::Model model = sketch.draft();
  analysis::Facts facts(model, analysis::Basis::Declarations);
  std::vector<const ir::Node*> nodes;
  for (const ir::Node& node : model.main_graph()) nodes.push_back(&node);
  return std::ranges::any_of(nodes, [&](const ir::Node* dropped) {
    std::vector<const ir::Node*> others = nodes;
    std::erase(others, dropped);
    const std::optional<Sketch> rest = Sketch::cut_out(others, sketch.outputs, model, facts);
    return rest && offer([&](Sketch& copy) { copy = *rest; });
  });
}

bool drop_attributes(const Sketch& sketch, Offer offer) {
  for (std::size_t n = 0; n < sketch.nodes.size(); ++n) {
    for (std::ptrdiff_t i = 0; i < std::ssize(sketch.nodes[n].attributes); ++i) {
      const auto drop = [&](Sketch& copy) {
        copy.nodes[n].attributes.erase(copy.nodes[n].attributes.begin() + i);
      };
      if (offer(drop)) return true;
    }
  }
  return false;
}

bool lower_sizes(const Sketch& sketch, Offer offer) {
  std::set<std::int64_t, std::greater<>> sizes;
  for (const Sketch::Input& input : sketch.inputs) {
    for (const Sketch::Size& size : input.shape) sizes.insert(size.value);
  }
  for (const std::int64_t size : sizes) {
    for (const std::int64_t less :
         std::set<std::int64_t>{1, 2, size / 2, size - (size / 8), size - 1}) {
      if (0 < less && less < size && offer([&](Sketch& copy) { resize(copy, size, less); }))
        return true;
    }
  }
  return false;
}

bool simplify_inputs(const Sketch& sketch, Offer offer) {
  for (std::size_t i = 0; i < sketch.inputs.size(); ++i) {
    const Sketch::Input& input = sketch.inputs[i];
    if (is_structural(input)) continue;
    if (input.constant && offer([&](Sketch& copy) { copy.inputs[i].constant = nullptr; }))
      return true;
    if (input.dtype != ir::DType::Float32 &&
        offer([&](Sketch& copy) { retype(copy, input.dtype, ir::DType::Float32); }))
      return true;
    for (std::ptrdiff_t axis = 0; axis < std::ssize(input.shape); ++axis) {
      const auto with_shape = [&](const std::vector<Sketch::Size>& shape) {
        return offer([&](Sketch& copy) { reshape(copy.inputs[i], input.dtype, shape); });
      };
      std::vector<Sketch::Size> shape = input.shape;
      shape[axis].symbol.clear();
      if (!input.shape[axis].symbol.empty() && with_shape(shape)) return true;
      if (std::exchange(shape[axis].value, 1) != 1 && with_shape(shape)) return true;
      shape.erase(shape.begin() + axis);
      if (with_shape(shape)) return true;
    }
  }
  return false;
}

bool use_the_usual_opset(const Sketch& sketch, Offer offer) {
  return sketch.imports.at("") != kExampleOpset &&
         offer([](Sketch& copy) { copy.imports[""] = kExampleOpset; });
}

bool shorten_names(const Sketch& /*sketch*/, Offer offer) {
  return offer([](Sketch& copy) {
    std::map<std::string, std::string> names{{"", ""}};
    std::map<char, int> counts;
    const auto rename = [&](std::string& name, char kind) {
      if (!names.contains(name)) names[name] = kind + std::to_string(++counts[kind]);
      name = names[name];
    };
    for (Sketch::Input& input : copy.inputs) rename(input.name, input.constant ? 'c' : 'x');
    for (Sketch::Node& node : copy.nodes) {
      for (std::string& name : node.inputs) rename(name, 't');
      for (std::string& name : node.outputs) rename(name, 't');
    }
    for (std::string& name : copy.outputs) rename(name, 't');
    for (Sketch::Input& result : copy.opaque_results) rename(result.name, 't');
  });
}

constexpr std::array kSimplifications{drop_outputs,    drop_nodes,      lower_sizes,
                                      drop_attributes, simplify_inputs, use_the_usual_opset,
                                      shorten_names};

}  // namespace

Counterexample shrink(Counterexample found, const Referee& referee) {
  // A large graph counts as several trials.
  constexpr double kMostTrials = 1000, kElementsInATrial = 20'000;
  double trials = 0;
  for (bool has_shrunk = true; has_shrunk;) {
    const Sketch current = found.sketch;
    const double cost = 1 + (infer(current).value_or(Inferred()).size / kElementsInATrial);
    const auto offer = [&](absl::FunctionRef<void(Sketch&)> change) {
      trials += cost;
      if (trials > kMostTrials) return false;
      Sketch copy = current;
      change(copy);
      copy.prune();
      if (copy.encoded() == current.encoded()) return false;
      Finding finding = referee.judge(copy, found.seed);
      if (finding.kind != Finding::Kind::Wrong) return false;
      found = {std::move(copy), std::move(finding.reason), found.seed};
      return true;
    };
    has_shrunk = std::ranges::any_of(kSimplifications,
                                     [&](auto simplify) { return simplify(current, offer); });
  }
  return found;
}

}  // namespace regraft::verify
