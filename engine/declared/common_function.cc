#include "engine/declared/common_function.h"

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "graph/io/encode.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

using ir::Attribute;
using ir::FunctionBody;
using Formal = ir::Signature::Attribute;

/// Whatever it is called. Empty if it is absent.
std::string encoded_value(std::span<const Attribute> attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  if (found == attributes.end()) return {};
  return ir::encode_attribute({.type = found->type, .values = found->values});
}

/// Null unless it is a Constant.
ir::TensorRef tensor_in(const FunctionBody::Node& node) {
  const bool is_constant = node.domain.empty() && node.type == "Constant";
  return is_constant ? node.attributes.front().single<ir::TensorRef>() : nullptr;
}

class Merger {
 public:
  explicit Merger(std::span<const WrittenCall> calls)
      : calls_(calls),
        first_(calls.front().body),
        formals_(calls.front().node->op->declared->signature.attributes),
        merged_{first_.inputs, first_.outputs} {
    for (const Formal& formal : formals_) merged_.attributes.push_back(formal.name);
  }

  std::optional<FunctionBody> merge() && {
    const auto is_alike = [&](const WrittenCall& call) {
      const auto is_same_op = [](const FunctionBody::Node& a, const FunctionBody::Node& b) {
        return a.domain == b.domain && a.type == b.type && a.opset == b.opset &&
               a.outputs == b.outputs;
      };
      return call.body.inputs == first_.inputs && call.body.outputs == first_.outputs &&
             std::ranges::equal(call.body.nodes, first_.nodes, is_same_op);
    };
    if (!for_all(is_alike)) return std::nullopt;
    for (std::size_t place = 0; place < first_.nodes.size(); ++place) {
      if (take_constant_from_call(place)) continue;
      FunctionBody::Node& node = merged_.nodes.emplace_back(first_.nodes[place]);
      if (!merge_inputs(place, node) || !merge_attributes(place, node)) return std::nullopt;
    }
    return std::move(merged_);
  }

 private:
  bool for_all(absl::FunctionRef<bool(const WrittenCall&)> holds) const {
    return std::ranges::all_of(calls_, holds);
  }

  /// A number that the meaning has used as a tensor.
  bool take_constant_from_call(std::size_t place) {
    constexpr std::int64_t kPlainConstantsSince = 12;
    const FunctionBody::Node& node = first_.nodes[place];
    const ir::TensorRef tensor = tensor_in(node);
    if (!tensor || node.opset < kPlainConstantsSince) return false;
    const auto formal = std::ranges::find_if(formals_, [&](const Formal& each) {
      return for_all([&](const WrittenCall& call) {
        const auto given = std::ranges::find(call.attributes, each.name, &Attribute::name);
        if (given == call.attributes.end()) return false;
        const ir::TensorRef own = tensor_in(call.body.nodes[place]);
        const ir::TensorRef cast =
            analysis::to_tensor(analysis::from_attribute(*given), tensor->dtype);
        return own && cast && ir::identical(*own, *cast);
      });
    });
    if (formal == formals_.end()) return false;

    const std::string uncast = node.outputs[0] + "." + formal->name;
    const std::string value = "value_" + std::string(ir::attribute_type_name(formal->type));
    const Attribute to = ir::dtype_attribute("to", tensor->dtype);
    merged_.nodes.push_back({"",
                             "Constant",
                             node.opset,
                             {},
                             {uncast},
                             {ir::reference_to(formal->name, value, formal->type)}});
    merged_.nodes.push_back({"", "Cast", node.opset, {uncast}, node.outputs, {to}});
    return true;
  }

  bool merge_inputs(std::size_t place, FunctionBody::Node& node) const {
    for (const WrittenCall& call : calls_) {
      const std::vector<std::string>& own = call.body.nodes[place].inputs;
      node.inputs.resize(std::max(node.inputs.size(), own.size()));
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (node.inputs[i].empty()) node.inputs[i] = own[i];
      }
    }
    return for_all([&](const WrittenCall& call) {
      std::vector<std::string> bound = node.inputs, own = call.body.nodes[place].inputs;
      for (std::size_t i = 0; i < first_.inputs.size(); ++i) {
        if (!call.node->input(i)) std::ranges::replace(bound, first_.inputs[i], "");
      }
      own.resize(bound.size());
      return own == bound;
    });
  }

  bool merge_attributes(std::size_t place, FunctionBody::Node& node) const {
    std::set<std::string> names;
    for (const WrittenCall& call : calls_) {
      for (const Attribute& each : call.body.nodes[place].attributes) names.insert(each.name);
    }
    for (const std::string& name : names) {
      const auto own = [&](const WrittenCall& call) {
        return encoded_value(call.body.nodes[place].attributes, name);
      };
      // Where all calls agree, an equal attribute of another name may be chance.
      const bool is_fixed =
          for_all([&](const WrittenCall& call) { return own(call) == own(calls_.front()); });
      const Formal* source = nullptr;
      for (const Formal& formal : formals_) {
        const auto gives_it = [&](const WrittenCall& call) {
          return own(call) == encoded_value(call.attributes, formal.name);
        };
        if ((formal.name == name || (!is_fixed && !source)) && for_all(gives_it)) source = &formal;
      }
      if (!source && !is_fixed) return false;
      if (!source) continue;
      std::erase_if(node.attributes, [&](const Attribute& each) { return each.name == name; });
      node.attributes.push_back(ir::reference_to(source->name, name, source->type));
    }
    return true;
  }

  std::span<const WrittenCall> calls_;
  const FunctionBody& first_;
  const std::vector<Formal>& formals_;
  FunctionBody merged_;
};

}  // namespace

std::optional<FunctionBody> common_function(std::span<const WrittenCall> calls) {
  return Merger(calls).merge();
}

}  // namespace regraft::engine
