// An audit's `options` and `ranges`, both ways: all that a replay needs besides files.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>

#include "engine/audit/field.h"
#include "engine/passes/precision/ranges.h"
#include "regraft/options.h"

namespace regraft {

/// An audit's fields, by `LoadedFile::Kind`.
constexpr std::array kFileLists{"target_files", "rule_files", "data_files"};

using RangesByStep = std::map<std::size_t, engine::Ranges>;

// These leave `target`, `rules` and `arrays` to their callers, since they name files.

nlohmann::ordered_json describe_options(const TargetOptions& target, const RewriteOptions& run);
/// Throws `Error` for an option that this release lacks.
void read_options(const report::Field& options, TargetOptions& target, RewriteOptions& run);

nlohmann::ordered_json describe_ranges(const RangesByStep& by_step);
RangesByStep read_ranges(const report::Field& ranges);

}  // namespace regraft
