// The fields of an audit that say what was run, on what, and with what result.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "graph/io/save.h"
#include "regraft/compare.h"
#include "regraft/regraft.h"

namespace regraft {

class RunRecord {
 public:
  /// Hashes the models. Without a `form`, the result is taken as it was last saved. `audit` must
  /// outlive this.
  explicit RunRecord(const Audit& audit, const std::optional<ir::FileForm>& form = {});

  /// With a `folder`, it says where the files that the user gave are from there.
  nlohmann::ordered_json to_json(const std::filesystem::path& folder = {}) const;

 private:
  const Audit& audit_;
  nlohmann::ordered_json input_, output_;
};

/// An audit's `input` or `output`.
nlohmann::ordered_json describe_files(const ir::ModelFiles& files);

/// An audit's `verification`, in JSON.
std::string describe_verification(const Comparison& comparison, const CompareOptions& options);

}  // namespace regraft
