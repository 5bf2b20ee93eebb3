// What a rewrite changed, as its user is told.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/timings.h"
#include "regraft/compare.h"
#include "regraft/regraft.h"

namespace regraft::frontend {

struct Summary {
  /// Before and after.
  using Counts = std::array<std::uint64_t, 2>;

  /// Each is empty if there is no such file.
  std::filesystem::path model, output, data_file;
  bool dry_run = false;
  std::string target;
  Counts nodes{}, bytes{};
  std::map<std::string, Counts> changed_ops;
  std::vector<std::pair<std::string, Counts>> coverage;  ///< Of a target with `supports`.
  std::map<std::string, Audit::Tally> rules;
  bool has_detailed_audit = false;
  std::vector<std::string> interface_changes;
  std::optional<Comparison> comparison;
  std::optional<Timings> timings;

  bool has_failed() const {
    return comparison && comparison->verdict != Comparison::Verdict::Agree;
  }
};

Json to_json(const Summary& summary);
std::string to_text(const Summary& summary);

}  // namespace regraft::frontend
