#include "engine/audit/page.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "engine/passes/pass.h"

namespace regraft::report {
namespace {

using Json = nlohmann::ordered_json;

std::string_view page_file(std::string_view path) {
  const auto found = std::ranges::find(page_files(), path, &engine::BuiltinFile::path);
  if (found == page_files().end())
    throw std::logic_error(fmt::format("the report's file {} is not built in", path));
  return found->text;
}

double milliseconds(engine::Timings::Clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

/// What the page shows beside the audit.
std::string describe_run(std::string_view model_name, const engine::Target& target,
                         const engine::Timings& timings) {
  Json why = Json::object();
  for (const engine::Pass& pass : target.known_passes()) why.emplace(pass.id, pass.why);
  for (const auto& rule : target.rules) why[rule->author.id] = rule->why;
  Json stages = Json::array();
  for (const engine::Timings::OfStage& stage : timings.stages()) {
    Json authors = Json::object();
    for (const auto& [id, duration] : stage.authors) authors[id] = milliseconds(duration);
    stages.push_back({{"name", stage.name}, {"ms", milliseconds(stage.total)}, {"rules", authors}});
  }
  const Json run{{"model", model_name}, {"why", why}, {"stages", stages}};
  return run.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace

void write_page(std::string_view model_name, const engine::Target& target,
                const engine::Audit& audit, const Json& run,
                absl::FunctionRef<void(std::string_view)> write) {
  // In JSON a `<` is always inside a string. Without any, no name can end its script element.
  const auto write_data = [&](std::string_view json) {
    write(absl::StrReplaceAll(json, {{"<", "\\u003c"}}));
  };
  // Each `{{NAME}}` of the template stands for a file.
  std::string_view rest = page_file("template.html");
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    write(rest.substr(0, open));
    if (name == "audit.json") {
      audit.write_json(run, write_data);
    } else if (name == "run.json") {
      write_data(describe_run(model_name, target, audit.timings()));
    } else {
      write(page_file(name));
    }
    rest.remove_prefix(close + 2);
  }
  write(rest);
}

}  // namespace regraft::report
