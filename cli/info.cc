// `regraft info`

#include "regraft/info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "commands.h"
#include "output.h"
#include "progress.h"

namespace regraft::cli {
namespace {

using Tensors = std::vector<TensorInfo>;

struct InfoFlags {
  std::filesystem::path model;
  std::optional<std::string> tensors;
  bool json = false;
};

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json to_json(const TensorInfo::Size& size) {
  const auto* number = std::get_if<std::int64_t>(&size);
  return number ? Json(*number) : text_or_null(std::get<std::string>(size));
}

Json to_json(const Tensors& tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) {
    Json shape = tensor.shape ? Json::array() : Json();
    for (const TensorInfo::Size& size : tensor.shape.value_or(std::vector<TensorInfo::Size>()))
      shape.push_back(to_json(size));
    list.push_back({{"name", tensor.name},
                    {"type", tensor.type},
                    {"dtype", text_or_null(tensor.dtype)},
                    {"shape", std::move(shape)},
                    {"has_default", tensor.has_default},
                    {"op", text_or_null(tensor.op)},
                    {"scope", tensor.scope}});
  }
  return list;
}

std::uint64_t total_weight_bytes(const ModelInfo& model) {
  const auto bytes = std::views::values(model.weight_bytes);
  return std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
}

void print_as_json(const ModelInfo& model, const std::optional<Tensors>& tensors,
                   const InfoFlags& flags) {
  Json json{{"model", flags.model.string()},
            {"ir_version", model.ir_version},
            {"opsets", model.opsets},
            {"inputs", to_json(model.inputs)},
            {"outputs", to_json(model.outputs)},
            {"nodes", model.statistics.nodes},
            {"ops", model.statistics.ops},
            {"weight_bytes", total_weight_bytes(model)},
            {"weight_bytes_by_type", model.weight_bytes}};
  if (tensors) json["tensors"] = to_json(*tensors);
  print_json(json);
}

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
  add_counts(table, "bytes of weights", total_weight_bytes(model), model.weight_bytes);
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

bool run(const InfoFlags& flags) {
  const Model model = load_with_progress(flags.model);
  std::optional<Tensors> tensors;
  if (flags.tensors) tensors = find_tensors(model, *flags.tensors);
  if (flags.json) {
    print_as_json(info(model), tensors, flags);
  } else {
    print_model(info(model), flags);
    if (tensors) print_tensors(*tensors, *flags.tensors);
  }
  return !tensors || !tensors->empty();
}

void declare(Flags& flags, InfoFlags& given) {
  add_model(flags, given.model);
  flags.value({"--tensors", "REGEX", "Also list the inner tensors that have this in their name"},
              given.tensors, parse_text);
  flags.toggle("--json", "Print it as JSON", given.json);
}

}  // namespace

Command info_command() {
  return make_command("info", "Show a model's inputs, outputs, ops and weights",
                      "model.onnx --tensors 'layer.0/.*Softmax'", declare, run);
}

}  // namespace regraft::cli
