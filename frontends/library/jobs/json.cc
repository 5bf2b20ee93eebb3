#include "frontends/library/jobs/json.h"

#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

namespace regraft::frontend {
namespace {

using Tensors = std::vector<TensorInfo>;

Json size_to_json(const TensorInfo::Size& size) {
  const auto* number = std::get_if<std::int64_t>(&size);
  return number ? Json(*number) : text_or_null(std::get<std::string>(size));
}

Json tensors_to_json(const Tensors& tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) {
    Json shape = tensor.shape ? Json::array() : Json();
    for (const TensorInfo::Size& size : tensor.shape.value_or(std::vector<TensorInfo::Size>()))
      shape.push_back(size_to_json(size));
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

Json misses_to_json(const Misses& misses) {
  Json json = Json::array();
  for (std::size_t group = 0; group < misses.size(); ++group) {
    for (const Miss& miss : misses[group]) {
      Json path = Json::array();
      for (const Miss::Part& part : miss.path)
        path.push_back({{"source", part.source}, {"text", part.text}});
      json.push_back({{"root", to_json(miss.root)},
                      {"group", group},
                      {"path", std::move(path)},
                      {"reason", miss.reason},
                      {"details", miss.details},
                      {"advice", miss.advice}});
    }
  }
  return json;
}

}  // namespace

std::string to_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json to_json(const Root& root) {
  return {{"op", root.op}, {"name", root.name}, {"output", root.output}, {"scope", root.scope}};
}

Json to_json(const Comparison& comparison) {
  constexpr std::array kVerdicts{"agree", "differ", "not verified"};
  Json json{{"verdict", kVerdicts[static_cast<std::size_t>(comparison.verdict)]},
            {"reason", text_or_null(comparison.reason)},
            {"runs", comparison.runs},
            {"outputs", Json::array()},
            {"notes", comparison.notes}};
  for (const auto& [name, error, allowed, agrees] : comparison.outputs) {
    json["outputs"].push_back({{"name", name},
                               {"largest_error", std::isinf(error) ? Json("inf") : Json(error)},
                               {"allowed", allowed},
                               {"agrees", agrees}});
  }
  if (const auto& culprit = comparison.culprit) {
    json["culprit"] = {{"step", culprit->step},
                       {"rule", culprit->rule},
                       {"source", culprit->source},
                       {"nodes", culprit->nodes}};
  }
  return json;
}

Json to_json(const SearchResult& result) {
  Json matches = Json::array();
  for (const Match& match : result.matches) {
    Json bindings = Json::object();
    for (const Match::Binding& binding : match.bindings) {
      bindings[binding.name] = {
          {"value", binding.value}, {"type", binding.type}, {"constant", binding.constant}};
    }
    matches.push_back({{"root", to_json(match.root)},
                       {"bindings", std::move(bindings)},
                       {"outside_use", match.outside_use}});
  }
  return {{"matches", std::move(matches)}, {"misses", misses_to_json(result.misses)}};
}

Json to_json(const Question& question, const Explanation& explanation) {
  return {{"rule", question.rule},
          {"source", explanation.source},
          {"enabled", explanation.enabled},
          {"fired", explanation.fired},
          {"summary", explanation.summary},
          {"advice", explanation.advice},
          {"misses", misses_to_json(explanation.misses)}};
}

Json to_json(const std::filesystem::path& path, const ModelInfo& model,
             const std::optional<Tensors>& tensors) {
  Json json{{"model", text_or_null(path)},
            {"ir_version", model.ir_version},
            {"opsets", model.opsets},
            {"inputs", tensors_to_json(model.inputs)},
            {"outputs", tensors_to_json(model.outputs)},
            {"nodes", model.statistics.nodes},
            {"ops", model.statistics.ops},
            {"weight_bytes", total_weight_bytes(model)},
            {"weight_bytes_by_type", model.weight_bytes_by_type}};
  if (tensors) json["tensors"] = tensors_to_json(*tensors);
  return json;
}

std::uint64_t total_weight_bytes(const ModelInfo& model) {
  const auto bytes = std::views::values(model.weight_bytes_by_type);
  return std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
}

}  // namespace regraft::frontend
