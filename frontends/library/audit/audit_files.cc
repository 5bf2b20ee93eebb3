#include "frontends/library/audit/audit_files.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "engine/audit/page.h"
#include "frontends/library/audit/run_record.h"
#include "frontends/library/state.h"
#include "graph/io/model_files.h"

namespace regraft {
namespace {

/// A report is passed around, and is never replayed, so it does not say where files are.
void write_report(const Audit& audit, const RunRecord& record,
                  absl::FunctionRef<void(std::string_view)> write) {
  const auto& run = Access::state(audit);
  report::write_page(run.model_name, Access::state(run.target).target, run.detailed(),
                     record.to_json(), write);
}

}  // namespace

std::string audit_json(const Audit& audit, const nlohmann::ordered_json& run) {
  std::string json;
  Access::state(audit).detailed().write_json(run, [&](std::string_view piece) { json += piece; });
  return json;
}

std::string report_html(const Audit& audit) {
  std::string html;
  write_report(audit, RunRecord(audit), [&](std::string_view piece) { html += piece; });
  return html;
}

void check_record_path(const std::filesystem::path& path, std::string_view what,
                       const std::vector<std::filesystem::path>& inputs) {
  refuse_to_replace(path, inputs, what);
  if (!ir::may_be_part_of_model(path)) return;
  throw Error(path, fmt::format("the {} would replace what may be a model or its data; give it "
                                "another path",
                                what));
}

AuditFiles::AuditFiles(const Audit& audit, AuditPaths paths, const std::filesystem::path& model)
    : audit_(audit), paths_(std::move(paths)) {
  const auto open = [&](const std::filesystem::path& path, std::string_view what,
                        std::optional<StagedFile>& file) {
    if (path.empty()) return;
    const std::vector<std::filesystem::path>& inputs = Access::state(audit).inputs;
    refuse_to_replace(path, inputs, what);
    if (!model.empty() && ir::may_write(model, path)) {
      throw Error(
          path,
          fmt::format("the {} would replace the rewritten model; give it another path", what));
    }
    check_record_path(path, what, inputs);
    file.emplace(path);
  };
  open(paths_.json, "audit", json_);
  if (json_ && !paths_.report.empty() && same_file(paths_.json, paths_.report))
    throw Error(paths_.report, "the report would replace the audit; give it another path");
  open(paths_.report, "report", report_);
}

void AuditFiles::write(const std::optional<ir::FileForm>& form) {
  if (!json_ && !report_) return;
  const RunRecord record(audit_, form);
  if (json_) {
    Access::state(audit_).detailed().write_json(
        record.to_json(folder_of(paths_.json)),
        [&](std::string_view piece) { json_->write(piece); });
    json_->finish();
  }
  if (report_) {
    write_report(audit_, record, [&](std::string_view piece) { report_->write(piece); });
    report_->finish();
  }
}

void AuditFiles::commit() {
  if (json_) json_->commit();
  if (report_) report_->commit();
}

}  // namespace regraft
