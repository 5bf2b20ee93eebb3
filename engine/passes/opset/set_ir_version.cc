// Sets the IR version, unless the model uses something that this version lacks.

#include <fmt/format.h>

#include <set>

#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/io/fields.h"
#include "graph/ir/versions.h"
#include "graph/ir/wire.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::kDefaultsSince;

bool has_field(std::string_view kept, int number) {
  bool found = false;
  ir::wire::for_each_field(kept, [&](const auto& field) { found |= field.number == number; });
  return found;
}

/// Finds what the version lacks, as `onnx.proto` tells its history. Metadata is not among that:
/// older readers pass over it.
class Survey {
 public:
  Survey(Editor& editor, std::int64_t version)
      : model_(editor.model()), facts_(editor.facts()), version_(version), errors_(model_) {}

  void run() && {
    for (const ir::Function& function : model_.functions()) {
      if (function.body) check(function);
    }
    model_.for_each_graph([&](const ir::Graph& graph) { check(graph); });
    errors_.raise();
  }

 private:
  /// Each feature is named once.
  void needs(std::int64_t since, std::string_view feature, std::string_view user,
             std::string_view way_out = "") {
    if (since <= version_ || !named_.emplace(feature).second) return;
    errors_.add(fmt::format("IR version {} lacks {}, which {} uses; {}take {} or more", version_,
                            feature, user, way_out, since));
  }

  void check(const ir::Function& function) {
    const std::string user = fmt::format("function '{}'", function.full_name());
    constexpr std::string_view kInline = "--enable inline-functions in an earlier run, or ";
    needs(8, "local functions", user, kInline);
    if (!function.defaults.empty()) needs(9, "defaults of attributes", user, kInline);
    if (!function.overload.empty()) needs(10, "overloads", user, kInline);
  }

  void check(const ir::Graph& graph) {
    if (has_field(graph.kept, ir::field::graph::kQuantization))
      needs(5, "quantization annotations", "the graph");
    for (const auto& [value, body] : graph.inputs) {
      if (value->graph) check(facts_.declared(body), *value);
    }
    for (const ir::Value* value : graph.initializers) {
      if (value->graph) check_initializer(*value);
    }
    for (const ir::Node& node : graph) check(node);
  }

  void check_initializer(const ir::Value& value) {
    const std::string user = fmt::format("'{}'", value.name);
    check(facts_.of(value).type, value);
    if (value.sparse_initializer) needs(6, "sparse tensors", user);
    if (value.graph->owner) needs(kDefaultsSince, "initializers in subgraphs", user);
    if (!model_.is_fixed(value)) {
      needs(kDefaultsSince, "defaults of inputs", user,
            "--enable freeze-initializers in an earlier run, or ");
    }
  }

  void check(const ir::Node& node) {
    if (!node.op->overload.empty()) needs(10, "overloads", ir::describe(node));
    if (has_field(node.kept, ir::field::node::kDeviceConfiguration))
      needs(11, "device configurations", ir::describe(node));
    for (const ir::Attribute& attribute : node.attributes) {
      using enum ir::AttributeType;
      if (attribute.type == SparseTensor || attribute.type == SparseTensors)
        needs(6, "sparse tensors", ir::describe(node));
      if (attribute.type == Type || attribute.type == Types)
        needs(8, "types as attributes", ir::describe(node));
      for (const ir::TensorRef& tensor : attribute.all<ir::TensorRef>())
        check(tensor->dtype, ir::describe(node));
    }
    for (const ir::Value* output : node.outputs) {
      if (output) check(facts_.of(*output).type, *output);
    }
  }

  void check(const ir::Type& type, const ir::Value& value) {
    const std::string user = fmt::format("'{}'", value.name);
    using enum ir::Type::Kind;
    if (type.kind == Optional) needs(8, "optional types", user);
    if (type.kind == SparseTensor) needs(8, "sparse tensor types", user);
    check(type.dtype, user);
    if (type.element) check(*type.element, value);
  }

  void check(DType dtype, std::string_view user) {
    const std::int64_t since = ir::ir_version_for(dtype);
    if (since > version_)
      needs(since, fmt::format("the element type {}", ir::info(dtype).name), user);
  }

  const ir::Model& model_;
  analysis::Facts& facts_;
  std::int64_t version_;
  std::set<std::string, std::less<>> named_;
  ErrorList errors_;
};

void set_version(std::int64_t version, Editor& editor, const Author& author) {
  const ir::Model& model = editor.model();
  const std::int64_t old = model.ir_version;
  Survey(editor, version).run();
  if (const std::int64_t newest = ir::newest_opset_of(version); model.opset("") > newest) {
    editor.warn(fmt::format(
        "a runtime whose newest IR version is {0} knows opsets up to {1}, and the model has {2}; "
        "add --opset {1}",
        version, newest, model.opset("")));
  }
  if (version == old) return;
  apply_checked(editor, author, model.main_graph(), [&](Edit& edit) {
    edit.change_ir_version(version);
    edit.bind("from", old);
    edit.bind("to", version);
  });
}

RunPass configure_set_ir_version(const Arguments& arguments) {
  const std::int64_t version =
      arguments.get<option::Count>("ir_version").value_or(ir::kOldestIrVersion);
  if (version < ir::kOldestIrVersion || version > ir::newest_ir_version()) {
    arguments.reject("ir_version",
                     fmt::format("cannot set IR version {}: regraft knows {} to {}", version,
                                 ir::kOldestIrVersion, ir::newest_ir_version()));
  }
  return std::bind_front(set_version, version);
}

}  // namespace

Pass set_ir_version_pass() {
  return {.id = "set-ir-version",
          .why = "Sets the IR version, unless the model uses something that this version lacks.",
          .options = {{.name = "ir_version",
                       .initial = option::Count(),
                       .help = "The IR version to set, for an older runtime.",
                       .is_required = true,
                       .schema = R"({"minimum": 3})",
                       .flag = "--ir-version",
                       .form = "N",
                       .keyword = "ir_version",
                       .field = field_at(&RewriteOptions::ir_version)}},
          .configure = configure_set_ir_version,
          .runs_once = true,
          .order = 90,
          // The target's stages may bring in something that the version lacks.
          .follow_ups = {{kTargetOrder + 90, configure_set_ir_version}}};
}

}  // namespace regraft::engine
