// The commands, once their flags are parsed. Bad input throws `regraft::Error`.
#pragma once

#include <filesystem>
#include <string>

#include "regraft/audit_query.h"
#include "regraft/options.h"

namespace regraft::cli {

struct TargetFlags {
  std::string target = "default";
  TargetOptions options;
};

struct RewriteFlags {
  std::filesystem::path model, output, audit, report;
  TargetFlags target;
  RewriteOptions options;
  bool dry_run = false;
  bool json = false;
};
void run_rewrite(RewriteFlags flags);

struct AuditFlags {
  std::filesystem::path file;
  AuditQuery query;
  bool json = false;
};
/// False if nothing matches.
bool run_audit(const AuditFlags& flags);

struct ListFlags {
  std::string what;  ///< `rules`, `passes` or `targets`.
  TargetFlags target;
  bool json = false;
};
void run_list(const ListFlags& flags);

}  // namespace regraft::cli
