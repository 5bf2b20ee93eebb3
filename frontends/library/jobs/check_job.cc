#include "frontends/library/jobs/jobs.h"

namespace regraft::frontend {
namespace {

Json coverage_to_json(const Coverage& coverage) {
  return {{"nodes", coverage.nodes},
          {"unsupported", coverage.unsupported},
          {"adapters", coverage.adapters},
          {"partitions", coverage.partitions}};
}

Json cause_to_json(const Cause& cause) {
  Json nodes = Json::array();
  for (const Cause::Node& node : cause.nodes) {
    nodes.push_back(to_json(node.root));
    nodes.back()["found"] = node.found;
  }
  return {{"limit", cause.limit},   {"part", cause.part},       {"place", cause.place},
          {"why", cause.why},       {"source", cause.source},   {"confirmed", cause.confirmed},
          {"advice", cause.advice}, {"nodes", std::move(nodes)}};
}

}  // namespace

std::vector<Diagnostic> apply_requests(Model& model, RewriteOptions options) {
  options.detailed_audit = false;
  return rewrite(model, Target::load("none"), options).warnings();
}

Checked run_check(std::filesystem::path path, Model model, const Target& target,
                  const RewriteOptions& requests, Listener& listener) {
  Checked checked{std::move(path), target.name()};
  listener.warn(apply_requests(model, requests));
  listener.take(Listener::Step::Checking, [&] {
    checked.result = check(model, target);
    if (checked.result.coverage.unsupported == 0) return;
    model = model.original();
    checked.forecasts = forecast(model, target, requests);
  });
  return checked;
}

Json to_json(const Checked& checked) {
  Json json{{"model", text_or_null(checked.model)}, {"target", checked.target}};
  json.update(coverage_to_json(checked.result.coverage));
  json["causes"] = json["adapter_nodes"] = json["forecasts"] = Json::array();
  for (const Cause& cause : checked.result.causes) json["causes"].push_back(cause_to_json(cause));
  for (const Root& root : checked.result.adapter_nodes)
    json["adapter_nodes"].push_back(to_json(root));
  for (const Forecast& each : checked.forecasts) {
    json["forecasts"].push_back({{"flags", each.flags}});
    json["forecasts"].back().update(coverage_to_json(each.coverage));
  }
  return json;
}

}  // namespace regraft::frontend
