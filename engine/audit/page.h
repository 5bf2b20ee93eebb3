// The report: one HTML file that holds its style, its scripts and the audit.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "engine/yaml/builtin_files.h"

namespace regraft::report {

/// Gives `write` the page, piece by piece. The audit must be a detailed one, of a run of `target`.
/// `run` is for `Audit::write_json`.
void write_page(std::string_view model_name, const engine::Target& target,
                const engine::Audit& audit, const nlohmann::ordered_json& run,
                absl::FunctionRef<void(std::string_view)> write);

/// The files of `report/page/`, built into the program.
std::span<const engine::BuiltinFile> page_files();

}  // namespace regraft::report
