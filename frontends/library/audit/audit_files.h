// Writes an audit and its report.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/io/save.h"
#include "graph/platform/staged_file.h"
#include "regraft/regraft.h"

namespace regraft {

/// With the fields of `run`, which is from `RunRecord`, or is an empty object.
std::string audit_json(const Audit& audit, const nlohmann::ordered_json& run);
std::string report_html(const Audit& audit);

/// Throws `Error` if the audit or the report, which `what` says, would replace one of `inputs`, or
/// a model.
void check_record_path(const std::filesystem::path& path, std::string_view what,
                       const std::vector<std::filesystem::path>& inputs);

/// They appear only when they are committed.
class AuditFiles {
 public:
  /// Neither may be among the files of `model`, unless that is empty. `audit` must outlive this.
  AuditFiles(const Audit& audit, AuditPaths paths, const std::filesystem::path& model = {});

  /// `form` is that of the model, if it is being saved too.
  void write(const std::optional<ir::FileForm>& form = {});
  void commit();

 private:
  const Audit& audit_;
  AuditPaths paths_;
  std::optional<StagedFile> json_, report_;
};

}  // namespace regraft
