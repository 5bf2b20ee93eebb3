#include "graph/io/decode.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "graph/io/decode_tensor.h"
#include "graph/io/fields.h"
#include "graph/io/sharding.h"
#include "graph/ir/sort.h"
#include "graph/ir/wire.h"
#include "graph/platform/system.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

using wire::Field;
using wire::for_each_field;

/// A `ValueInfoProto`, split in two.
struct NamedDeclaration {
  std::string_view name;
  std::string body;
};

/// What a graph and a function's body have in common.
struct GraphParts {
  std::vector<std::string_view> nodes;
  std::vector<NamedDeclaration> inputs, outputs, value_infos;
  std::vector<std::string_view> pinned_names;
};

struct Scope {
  const Graph& graph;
  const Scope* outer;
  int depth;
  absl::flat_hash_map<std::string_view, const Value*> values;

  const Value* find(std::string_view name) const {
    const auto found = values.find(name);
    if (found != values.end()) return found->second;
    return outer ? outer->find(name) : nullptr;
  }
};

NamedDeclaration decode_declaration(const Field& value_info) {
  NamedDeclaration declaration;
  for_each_field(value_info.bytes(), [&](const Field& field) {
    if (field.number == field::value_info::kName) {
      declaration.name = field.bytes();
    } else {
      declaration.body += field.whole;
    }
  });
  return declaration;
}

OpsetImport decode_import(std::string_view message) {
  OpsetImport import;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case field::opset::kDomain: decode_text(field, import.domain, import.kept); break;
      case field::opset::kVersion: import.version = field.integer(); break;
      default: import.kept += field.whole;
    }
  });
  return import;
}

void collect_quantization_names(std::string_view message, std::vector<std::string_view>& names) {
  for_each_field(message, [&](const Field& field) {
    if (field.number == field::quantization::kTensorName) names.push_back(field.bytes());
    if (field.number == field::quantization::kParameters) {
      names.push_back(decode_entry(field.bytes()).second);
    }
  });
}

template <typename T>
std::vector<T>& list_in(Attribute& attribute) {
  auto* list = std::get_if<std::vector<T>>(&attribute.values);
  return list ? *list : attribute.values.emplace<std::vector<T>>();
}

class Decoder {
 public:
  Decoder(std::string_view bytes, const std::filesystem::path& path,
          std::shared_ptr<const File> file)
      : bytes_(bytes), is_mapped_(file != nullptr), tensors_(path, bytes, std::move(file)) {
    model_.source = path;
  }

  Model decode() && {
    std::optional<std::string_view> graph;
    std::vector<std::string_view> functions;
    for_each_field(bytes_, [&](const Field& field) {
      switch (field.number) {
        case field::model::kIrVersion: model_.ir_version = field.integer(); break;
        case field::model::kGraph:
          // Protobuf would merge them.
          if (std::exchange(graph, field.bytes())) fail("the file holds two main graphs");
          break;
        case field::model::kOpsetImport:
          model_.imports.push_back(decode_import(field.bytes()));
          break;
        case field::model::kFunction: functions.push_back(field.bytes()); break;
        case field::model::kTrainingInfo:
          model_.has_training_info = true;
          model_.kept += tensors_.with_data_inside(field.whole, Holder::Model);
          break;
        default: model_.kept += field.whole;
      }
    });
    if (!graph) fail("this is not an ONNX model, or it is cut short: it has no graph");
    if (model_.ir_version <= 0) fail("this is not an ONNX model: it has no IR version");
    if (model_.ir_version >= 3 && model_.imports.empty()) {
      fail("the model imports no opset; the file may be cut short");
    }

    // Which ops are calls must be known before any node is read.
    std::vector<std::pair<Function*, std::vector<Field>>> bodies;
    bodies.reserve(functions.size());
    for (const std::string_view message : functions) bodies.push_back(declare_function(message));
    decode_graph(*graph, model_.new_graph(nullptr, nullptr), nullptr);
    for (auto& [function, fields] : bodies) define_function(*function, fields);

    if (!functions.empty()) mark_absent_inputs();

    model_.source_size = bytes_.size();
    for (const auto& [path, file] : tensors_.data_files()) {
      model_.source_data.push_back(path);
      model_.source_size += file->size();
      const auto folder = std::filesystem::absolute(model_.source).parent_path();
      model_.source_data_files.emplace(path.lexically_relative(folder).generic_string(), file);
    }
    return std::move(model_);
  }

 private:
  [[noreturn]] void fail(std::string problem) const {
    throw Error(model_.source, std::move(problem));
  }

  std::pair<Function*, std::vector<Field>> declare_function(std::string_view message) {
    Function header;
    std::vector<Field> rest;
    for_each_field(message, [&](const Field& field) {
      using namespace field::function;
      switch (field.number) {
        case kName: decode_text(field, header.name, header.kept); break;
        case kDomain: decode_text(field, header.domain, header.kept); break;
        case kOverload: decode_text(field, header.overload, header.kept); break;
        case kOpsetImport: header.imports.push_back(decode_import(field.bytes())); break;
        case kInput:
        case kOutput:
        case kNode:
        case kDefault:
        case kValueInfo: rest.push_back(field); break;
        default: header.kept += field.whole;
      }
    });
    if (!function_names_.emplace(canonical_domain(header.domain), header.name, header.overload)
             .second) {
      fail(fmt::format("function '{}' is defined twice", header.full_name()));
    }
    Function& function = model_.new_function(header.domain, header.name, header.overload);
    function = std::move(header);
    return {&function, std::move(rest)};
  }

  void define_function(Function& function, std::span<const Field> fields) {
    function.body = &model_.new_graph(nullptr, &function);
    Scope scope{*function.body, nullptr, 0, {}};
    GraphParts parts;
    for (const Field& field : fields) {
      using namespace field::function;
      switch (field.number) {
        case kInput: parts.inputs.push_back({field.bytes()}); break;
        case kOutput: parts.outputs.push_back({field.bytes()}); break;
        case kNode: parts.nodes.push_back(field.bytes()); break;
        case kValueInfo: parts.value_infos.push_back(decode_declaration(field)); break;
        default: function.defaults.push_back(decode_attribute(field.bytes(), nullptr, scope));
      }
    }
    build(std::move(parts), scope);
  }

  /// A call may leave an input out, or pass on one that was left out of its own function.
  void mark_absent_inputs() {
    std::vector<const Value*> absent;
    const auto mark = [&](const Node& call, std::size_t index) {
      if (!call.op || !call.op->function || index >= call.op->function->body->inputs.size()) return;
      const Value& input = *call.op->function->body->inputs[index].value;
      if (!std::exchange(model_.edit(input).may_be_absent, true)) absent.push_back(&input);
    };
    model_.for_each_node([&](const Node& call) {
      for (std::size_t i = 0; call.op->function && i < call.op->function->body->inputs.size();
           ++i) {
        if (!call.input(i)) mark(call, i);
      }
    });
    while (!absent.empty()) {
      const Value& input = *absent.back();
      absent.pop_back();
      for (const Use& use : input.uses) mark(*use.node, use.input);
    }
  }

  void decode_graph(std::string_view message, const Graph& graph, const Scope* outer) {
    Scope scope{graph, outer, outer ? outer->depth + 1 : 0, {}};
    if (scope.depth > kDeepestSubgraph) {
      fail(fmt::format("subgraphs are nested more than {} deep", kDeepestSubgraph));
    }
    GraphParts parts;
    std::string& kept = model_.edit(graph).kept;
    for_each_field(message, [&](const Field& field) {
      using namespace field::graph;
      switch (field.number) {
        case kNode: parts.nodes.push_back(field.bytes()); break;
        case kInput: parts.inputs.push_back(decode_declaration(field)); break;
        case kOutput: parts.outputs.push_back(decode_declaration(field)); break;
        case kValueInfo: parts.value_infos.push_back(decode_declaration(field)); break;
        case kInitializer: {
          const TensorRef tensor = tensors_.decode(field.bytes());
          define_initializer(tensor->name, scope).initializer = tensor;
          break;
        }
        case kSparseInitializer: {
          const SparseTensorRef tensor = tensors_.decode_sparse(field.bytes());
          define_initializer(tensor->values->name, scope).sparse_initializer = tensor;
          break;
        }
        case kQuantization:
          collect_quantization_names(field.bytes(), parts.pinned_names);
          [[fallthrough]];
        default: kept += field.whole;
      }
    });
    build(std::move(parts), scope);
  }

  /// `name` must outlive the scope.
  Value& define(std::string_view name, Scope& scope) {
    Value& value = model_.new_value();
    if (!scope.values.emplace(name, &value).second) {
      fail(fmt::format("value '{}' is defined twice", name));
    }
    value.graph = &scope.graph;
    model_.value_names.add(name);
    model_.set_name(value, std::string(name), scope.graph);
    return value;
  }

  /// Of two with one name, runtimes read the last.
  Value& define_initializer(std::string_view name, Scope& scope) {
    if (const auto earlier = scope.values.extract(name))
      model_.remove_initializer(*earlier.mapped());
    Value& value = define(name, scope);
    model_.add_initializer(scope.graph, value);
    return value;
  }

  /// Defines every value before it resolves any name, since the nodes may come in any order.
  void build(GraphParts parts, Scope& scope) {
    Graph& graph = model_.edit(scope.graph);
    for (NamedDeclaration& input : parts.inputs) {
      const auto found = scope.values.find(input.name);
      const bool has_default = found != scope.values.end() && !found->second->is_input;
      Value& value = has_default ? model_.edit(*found->second) : define(input.name, scope);
      value.is_input = true;
      graph.inputs.push_back({&value, std::move(input.body)});
    }
    scope.values.reserve(scope.values.size() + parts.nodes.size());
    std::vector<const Node*> nodes;
    nodes.reserve(parts.nodes.size());
    for (const std::string_view message : parts.nodes)
      nodes.push_back(&declare_node(message, scope));
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      // The pages of a long graph need not all be in memory beside its nodes.
      constexpr std::size_t kNodesAtOnce = 1U << 14U;
      if (is_mapped_ && nodes.size() > kNodesAtOnce && i % kNodesAtOnce == 0) release_pages(bytes_);
      connect_node(parts.nodes[i], *nodes[i], scope);
    }
    sort(nodes, graph);

    for (NamedDeclaration& output : parts.outputs) {
      const Value* value = scope.find(output.name);
      if (!value)
        fail(fmt::format("output '{}' is not defined by any node, input or initializer",
                         output.name));
      model_.add_input(*graph.results, value);
      graph.output_declarations.push_back(std::move(output.body));
    }
    for (const std::string_view name : parts.pinned_names)
      model_.add_input(*graph.pins, scope.find(name));
    Scope strays{graph, &scope, scope.depth, {}};
    for (NamedDeclaration& entry : parts.value_infos) {
      const Value* value = strays.find(entry.name);
      // An entry that names nothing gets a value of its own, which only holds the name.
      if (!value) value = &define(entry.name, strays);
      if (value->graph == &graph && !value->value_info) {
        model_.set_value_info(*value, std::move(entry.body));
      } else {
        graph.value_infos.push_back({value, std::move(entry.body)});
      }
    }
  }

  const Node& declare_node(std::string_view message, Scope& scope) {
    std::string_view domain;
    std::string_view type;
    std::string overload;
    std::string kept;
    Node parts;
    for_each_field(message, [&](const Field& field) {
      using namespace field::node;
      switch (field.number) {
        case kInput:
        case kAttribute: break;
        case kOutput:
          parts.outputs.push_back(field.bytes().empty() ? nullptr : &define(field.bytes(), scope));
          break;
        case kName: decode_text(field, parts.name, kept); break;
        case kDeviceConfiguration: kept += with_sharding_by_position(field.whole, message); break;
        case kOpType: type = field.bytes(); break;
        case kOverload: decode_text(field, overload, kept); break;
        case kDomain:
          domain = canonical_domain(field.bytes());
          if (!domain.empty()) break;
          [[fallthrough]];
        default: kept += field.whole;
      }
    });
    if (type.empty()) fail(fmt::format("node '{}' has no op type", parts.name));
    Node& node = model_.new_node(
        model_.intern_op(domain, type, overload, model_.opset(domain, scope.graph.function)));
    node.name = std::move(parts.name);
    node.outputs = std::move(parts.outputs);
    node.kept = kept;
    for (const Value* output : node.outputs) {
      if (output) model_.edit(*output).producer = &node;
    }
    if (!node.name.empty()) model_.node_names.add(node.name);
    model_.insert_after(*scope.graph.results->previous, node);
    return node;
  }

  void connect_node(std::string_view message, const Node& node, const Scope& scope) {
    for_each_field(message, [&](const Field& field) {
      if (field.number == field::node::kInput) {
        const Value* input = field.bytes().empty() ? nullptr : scope.find(field.bytes());
        if (!input && !field.bytes().empty()) {
          fail(fmt::format("{} reads '{}', which is not defined by any node, input or initializer",
                           describe(node), field.bytes()));
        }
        model_.add_input(node, input);
      } else if (field.number == field::node::kAttribute) {
        Attribute attribute = decode_attribute(field.bytes(), &node, scope);
        model_.edit(node).attributes.push_back(std::move(attribute));
      }
    });
  }

  Attribute decode_attribute(std::string_view message, const Node* owner, const Scope& scope) {
    Attribute attribute;
    std::string kept;
    for_each_field(message, [&](const Field& field) {
      using namespace field::attribute;
      switch (field.number) {
        case kName: decode_text(field, attribute.name, kept); break;
        case kType: attribute.type = static_cast<AttributeType>(field.integer()); break;
        case kFloat:
        case kFloats: field.append_to(list_in<float>(attribute)); break;
        case kInt:
        case kInts: field.append_to(list_in<std::int64_t>(attribute)); break;
        case kString:
        case kStrings: list_in<std::string>(attribute).emplace_back(field.bytes()); break;
        case kTensor:
        case kTensors:
          list_in<TensorRef>(attribute).push_back(tensors_.decode(field.bytes()));
          break;
        case kSparseTensor:
        case kSparseTensors:
          list_in<SparseTensorRef>(attribute).push_back(tensors_.decode_sparse(field.bytes()));
          break;
        case kGraph:
        case kGraphs: {
          const Graph& graph = model_.new_graph(owner, scope.graph.function);
          list_in<const Graph*>(attribute).push_back(&graph);
          decode_graph(field.bytes(), graph, &scope);
          break;
        }
        case kReference: attribute.reference = field.bytes(); [[fallthrough]];
        default: kept += field.whole;
      }
    });
    attribute.kept = kept;
    if (attribute.type == AttributeType::Undefined && attribute.values.index() != 0) {
      fail(fmt::format("attribute '{}' has no type", attribute.name));
    }
    return attribute;
  }

  void sort(std::span<const Node* const> nodes, const Graph& graph) {
    const auto producer = [&](const Value& value) {
      return value.graph == &graph ? value.producer : nullptr;
    };
    bool is_sorted = true;
    for (const Node* node : nodes) {
      for_each_dependency(*node, [&](const Value& value) {
        if (producer(value) && value.producer->order >= node->order) is_sorted = false;
      });
    }
    if (is_sorted) return;
    const Ordering ordering = order_by_dependency(nodes, producer);
    if (ordering.on_cycle) {
      fail(fmt::format("the graph has a cycle: {} depends on its own result",
                       describe(*ordering.on_cycle)));
    }
    const Node* previous = graph.results;
    for (const Node* node : ordering.nodes)
      model_.insert_after(*std::exchange(previous, node), *node);
  }

  std::string_view bytes_;
  bool is_mapped_;
  TensorDecoder tensors_;
  Model model_;
  std::set<std::tuple<std::string, std::string, std::string>> function_names_;
};

}  // namespace

Model decode_model(std::string_view bytes, const std::filesystem::path& path,
                   std::shared_ptr<const File> file) {
  if (bytes.empty()) throw Error(path, "the file is empty");
  try {
    return Decoder(bytes, path, std::move(file)).decode();
  } catch (const wire::Malformed& malformed) {
    throw Error(path, fmt::format("this is not an ONNX model, or it is cut short: {} at byte {}",
                                  malformed.what(), malformed.where - bytes.data()));
  }
}

}  // namespace regraft::ir
