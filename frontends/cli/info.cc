// `regraft info`

#include "regraft/info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/cli/commands.h"

namespace regraft::cli {
namespace {

using Tensors = std::vector<TensorInfo>;

struct InfoFlags {
  std::filesystem::path model;
  std::optional<std::string> tensors;
};

/// Under a heading with their total, the largest first.
template <typename Count>
void add_counts(Table& table, std::string heading, Count total,
                const std::map<std::string, Count>& counts) {
  std::vector<std::pair<std::string, Count>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, Count>::second);
  table.push_back({std::move(heading), std::to_string(total)});
  for (const auto& [name, count] : sorted) table.push_back({"  " + name, std::to_string(count)});
}

void print_model(const ModelInfo& model, const InfoFlags& flags) {
  std::vector<std::string> opsets;
  for (const auto& [domain, version] : model.opsets) {
    opsets.push_back(domain == "ai.onnx" ? fmt::format("opset {}", version)
                                         : fmt::format("{} {}", domain, version));
  }
  print_line(fmt::format("{}: IR version {}, {}", flags.model.string(), model.ir_version,
                         fmt::join(opsets, ", ")));
  print_line("");
  Table table;
  for (const TensorInfo& input : model.inputs)
    table.push_back({"input", input.name, input.type, input.has_default ? "has a default" : ""});
  for (const TensorInfo& output : model.outputs)
    table.push_back({"output", output.name, output.type, ""});
  print_table(table, "<<<<");
  print_line("");
  table.clear();
  add_counts(table, "bytes of weights", frontend::total_weight_bytes(model),
             model.weight_bytes_by_type);
  add_counts(table, "nodes", model.statistics.nodes, model.statistics.ops);
  print_table(table, "<>");
}

void print_tensors(const Tensors& tensors, const std::string& pattern) {
  print_line("");
  if (tensors.empty()) return print_line(fmt::format("No inner tensor matches '{}'.", pattern));
  Table table{{"tensor", "type", "made by", ""}};
  for (const TensorInfo& tensor : tensors) {
    table.push_back({tensor.name, tensor.type, tensor.op.empty() ? "initializer" : tensor.op,
                     tensor.scope == "main" ? "" : "in " + tensor.scope});
  }
  print_table(table, "<<<<");
}

bool run_info(const InfoFlags& flags, Console& console) {
  const Model model = console.load_model(flags.model);
  std::optional<Tensors> tensors;
  if (flags.tensors) tensors = find_tensors(model, *flags.tensors);
  const auto print_text = [&] {
    print_model(info(model), flags);
    if (tensors) print_tensors(*tensors, *flags.tensors);
  };
  console.answer(
      [&] { return frontend::to_json(frontend::InfoResult{flags.model, info(model), tensors}); },
      print_text);
  return !tensors || !tensors->empty();
}

void declare_info(Flags& flags, InfoFlags& given) {
  add_model(flags, given.model);
  flags.value({"--tensors", "REGEX", "Also list the inner tensors that have this in their name"},
              given.tensors, parse_text);
}

}  // namespace

Command info_command() {
  return make_command("info", "Show a model's inputs, outputs, ops and weights",
                      "model.onnx --tensors 'layer.0/.*Softmax'", declare_info, run_info);
}

}  // namespace regraft::cli
