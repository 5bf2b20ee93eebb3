#include "regraft/info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "engine/edit/ports.h"
#include "frontends/library/state.h"
#include "graph/support/regex.h"

namespace regraft {
namespace {

std::string as_text(const TensorInfo::Size& size) {
  if (const auto* number = std::get_if<std::int64_t>(&size)) return std::to_string(*number);
  return std::get<std::string>(size).empty() ? "?" : std::get<std::string>(size);
}

std::vector<TensorInfo::Size> sizes_of(const ir::Shape& shape, ir::NameOfSymbol name_of) {
  std::vector<TensorInfo::Size> sizes;
  for (const ir::Dim dim : shape) {
    sizes.push_back(dim.is_constant() ? TensorInfo::Size(dim.value())
                                      : (dim.is_symbol() ? name_of(dim) : ""));
  }
  return sizes;
}

std::string as_text(const ir::Type& type, ir::NameOfSymbol name_of) {
  using enum ir::Type::Kind;
  const std::string_view dtype = ir::info(type.dtype).name;
  switch (type.kind) {
    case Unknown: return "unknown";
    case Sequence: return fmt::format("seq({})", as_text(*type.element, name_of));
    case Optional: return fmt::format("optional({})", as_text(*type.element, name_of));
    case Map: return fmt::format("map({}, {})", dtype, as_text(*type.element, name_of));
    default: break;
  }
  if (!type.shape) return fmt::format("{}[...]", dtype);
  std::vector<std::string> words;
  for (const TensorInfo::Size& size : sizes_of(*type.shape, name_of))
    words.push_back(as_text(size));
  return fmt::format("{}[{}]", dtype, fmt::join(words, ", "));
}

TensorInfo describe(const ir::Value& value, const ir::Type& type, ir::NameOfSymbol name_of) {
  const bool has_dtype = !type.element && type.dtype != ir::DType::Unknown;
  return {.name = value.name,
          .type = as_text(type, name_of),
          .dtype = std::string(has_dtype ? ir::info(type.dtype).name : ""),
          .shape = type.shape ? std::optional(sizes_of(*type.shape, name_of)) : std::nullopt,
          .has_default = value.is_input && value.has_initializer(),
          .op = value.producer ? value.producer->op->full_name() : "",
          .scope = ir::scope_name(*value.graph)};
}

TensorInfo describe(const ir::Declaration& declaration) {
  std::vector<std::string> names;
  const ir::Type type = ir::declared_type(declaration.body, names);
  return describe(*declaration.value, type, [&](ir::Dim dim) { return names[dim.id()]; });
}

std::map<std::string, std::uint64_t> count_weight_bytes(const ir::Model& model) {
  std::map<std::string, std::uint64_t> bytes;
  const auto add = [&](const ir::TensorRef& tensor) {
    if (!tensor) return;
    std::uint64_t& total = bytes[std::string(ir::info(tensor->dtype).name)];
    total += ir::raw_size(tensor->dtype, tensor->size());
    for (const std::string& text : tensor->strings) total += text.size();
  };
  const auto add_sparse = [&](const ir::SparseTensorRef& sparse) {
    if (!sparse) return;
    add(sparse->values);
    add(sparse->indices);
  };
  model.for_each_graph([&](const ir::Graph& graph) {
    for (const ir::Value* value : graph.initializers) {
      add(value->initializer);
      add_sparse(value->sparse_initializer);
    }
  });
  model.for_each_node([&](const ir::Node& node) {
    for (const ir::Attribute& attribute : node.attributes) {
      std::ranges::for_each(attribute.all<ir::TensorRef>(), add);
      std::ranges::for_each(attribute.all<ir::SparseTensorRef>(), add_sparse);
    }
  });
  return bytes;
}

}  // namespace

ModelInfo info(const Model& model) {
  const ir::Model& inner = Access::state(model).model;
  ModelInfo result{.ir_version = inner.ir_version,
                   .statistics = model.statistics(),
                   .weight_bytes_by_type = count_weight_bytes(inner)};
  for (const ir::OpsetImport& import : inner.imports) {
    const std::string_view domain = ir::canonical_domain(import.domain);
    result.opsets[std::string(domain.empty() ? "ai.onnx" : domain)] = inner.opset(domain);
  }
  for (const ir::Declaration& input : engine::inputs_of(inner))
    result.inputs.push_back(describe(input));
  for (const ir::Declaration& output : engine::outputs_of(inner))
    result.outputs.push_back(describe(output));
  return result;
}

std::vector<TensorInfo> find_tensors(const Model& model, const std::string& pattern) {
  const std::unique_ptr<RE2> regex = compile_regex(pattern);
  const ir::Model& inner = Access::state(model).model;
  analysis::Facts facts(inner, analysis::Basis::Declarations);
  std::vector<TensorInfo> found;
  const auto consider = [&](const ir::Value* value) {
    if (!value || !value->graph || !RE2::PartialMatch(value->name, *regex)) return;
    found.push_back(describe(*value, facts.of(*value).type,
                             [&](ir::Dim dim) { return facts.dims().name_of(dim); }));
    found.back().has_default = found.back().has_default && !inner.is_fixed(*value);
  };
  inner.for_each_graph([&](const ir::Graph& graph) {
    if (graph.function) return;
    std::ranges::for_each(graph.initializers, consider);
    for (const ir::Node& node : graph) std::ranges::for_each(node.outputs, consider);
  });
  return found;
}

}  // namespace regraft
