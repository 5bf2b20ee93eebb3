#include "frontends/library/audit/run_record.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>
#include <vector>

#include "engine/audit/file_names.h"
#include "engine/audit/hash.h"
#include "frontends/library/audit/recorded_options.h"
#include "frontends/library/jobs/json.h"
#include "frontends/library/state.h"
#include "graph/platform/background.h"
#include "verify/ranges/measure.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

using engine::LoadedFile;
using frontend::Json;

/// Null if a file has been overwritten since the run read it, which only a caller of the library
/// has time for.
Json unless_overwritten(const auto& describe) try { return describe(); } catch (const Error&) {
  return nullptr;
}

Json hash_or_null(const Bytes& bytes) {
  return unless_overwritten([&] { return Json(engine::sha256(bytes)); });
}

void add_location(Json& entry, const fs::path& folder, const fs::path& file) {
  if (folder.empty()) return;
  const std::string location = engine::path_from(folder, file);
  if (location != entry["path"].get<std::string>()) entry["location"] = location;
}

Json describe_file(const LoadedFile& file, const std::string& name) {
  Json entry{{"path", name}, {"hash", hash_or_null(file.contents())}};
  if (!file.release.empty()) entry["release"] = file.release;
  if (file.location.is_builtin) entry["builtin"] = true;
  if (file.location.text) entry["text"] = *file.location.text;
  return entry;
}

Json describe_array(const Source& source, const Bytes& bytes, const fs::path& folder) {
  constexpr std::size_t kLargestHeld = 1U << 20U;
  Json entry{{"path", source.path.filename()}, {"hash", hash_or_null(bytes)}};
  if (!source.contents) {
    add_location(entry, folder, source.path);
  } else if (source.contents->size() <= kLargestHeld) {
    entry["base64"] = absl::Base64Escape(*source.contents);
  }
  return entry;
}

/// Fills the lists of files, and puts their names where options and parameters have their paths.
void add_files(Json& run, const engine::Target& target, const engine::Audit& audit,
               const fs::path& folder) {
  const std::vector<std::string> names = engine::audit_names(target.loaded);
  std::set<std::string> other_builtins = audit.builtin_files();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const LoadedFile& file = target.loaded[i];
    Json entry = describe_file(file, names[i]);
    bool is_given =
        i == 0 ? !target.is_found_by_name : std::ranges::count(target.given_rules, i) > 0;
    if (file.kind == LoadedFile::Kind::Data) {
      entry["parameter"] = file.parameter;
      run["parameters"][file.parameter] = names[i];
      is_given = target.options.parameters.contains(file.parameter);
      if (is_given) run["options"]["parameters"][file.parameter] = names[i];
    }
    if (file.location.is_builtin) {
      other_builtins.erase(names[i]);
    } else if (is_given && !file.location.text) {
      add_location(entry, folder, file.location.path);
    }
    run[kFileLists[static_cast<std::size_t>(file.kind)]].push_back(std::move(entry));
  }
  for (const std::string& name : other_builtins) {
    const LoadedFile file{LoadedFile::Kind::Rules, {name, /*is_builtin=*/true}};
    run["rule_files"].push_back(describe_file(file, name));
  }
  run["options"]["target"] = target.is_found_by_name ? target.reference : names[0];
  for (const std::size_t i : target.given_rules)
    run["options"]["rules"].push_back((target.loaded[i].location.is_builtin ? "builtin:" : "") +
                                      names[i]);
}

}  // namespace

RunRecord::RunRecord(const Audit& audit, const std::optional<ir::FileForm>& form) : audit_(audit) {
  const auto& run = Access::state(audit);
  run.detailed();
  const auto state = run.model.lock();
  if (!state) return;
  // The hashes take most of a big model's run, so they are made side by side.
  std::future<Json> input = in_background([&] {
    if (run.rewrite_count != 1) return Json();
    return unless_overwritten([&] { return describe_files(ir::source_files(state->model)); });
  });
  const ir::FileForm saved = form.value_or(state->form.get());
  if (run.rewrite_count == state->rewrite_count) {
    output_ =
        unless_overwritten([&] { return describe_files(ir::files_to_save(state->model, saved)); });
  }
  input_ = input.get();
  if (output_.is_null()) return;
  if (saved.is_text) output_["text"] = true;
  if (saved.external_data) output_["external_data"] = *saved.external_data;
}

Json RunRecord::to_json(const fs::path& folder) const {
  const auto& state = Access::state(audit_);
  const engine::Target& target = Access::state(state.target).target;
  const std::string verification = state.verification.get();
  Json run{{"regraft", version()},
           {"target", target.name},
           {"release", frontend::text_or_null(target.release)},
           {"input", input_},
           {"output", output_},
           {"verification", verification.empty() ? Json() : Json::parse(verification)},
           {"options", describe_options(target.options, state.options)},
           {"parameters", Json::object()}};
  for (const auto& [name, parameter] : target.parameters) run["parameters"][name] = parameter.text;
  for (const auto& [tensor, source] : state.options.constant_arrays)
    run["options"]["arrays"][tensor] = describe_array(source, state.arrays.at(tensor), folder);
  for (const char* list : kFileLists) run[list] = Json::array();
  add_files(run, target, state.audit, folder);
  run["ranges"] = describe_ranges(state.ranges->by_step());
  run["never_fired"] = audit_.never_fired();
  return run;
}

Json describe_files(const ir::ModelFiles& files) {
  Json json{{"hash", engine::sha256(files.model)}};
  for (const auto& [name, bytes] : files.data)
    json["data"].push_back({{"path", name}, {"hash", engine::sha256(bytes)}});
  return json;
}

std::string describe_verification(const Comparison& comparison, const CompareOptions& options) {
  // Sentences and a runner's command are left out, since they may have paths in them.
  const Json whole = frontend::to_json(comparison);
  Json json = Json::object();
  for (const char* key : {"verdict", "runs", "outputs", "firings", "exercised", "trusted"}) {
    if (whole.contains(key)) json[key] = whole[key];
  }
  if (options.atol) json["atol"] = frontend::to_json(options.atol);
  if (options.rtol) json["rtol"] = frontend::to_json(options.rtol);
  if (const auto& culprit = comparison.culprit)
    json["culprit"] = {{"step", culprit->step}, {"rule", culprit->rule}};
  if (comparison.runtime) {
    json["runtime"] = {{"name", frontend::text_or_null(options.runtime.name)},
                       {"outcome", whole["runtime"]["outcome"]}};
  }
  return frontend::to_text(json);
}

}  // namespace regraft
