// The commands, once their flags are parsed. Bad input throws `regraft::Error`, and false means
// that the answer is no.
#pragma once

#include <filesystem>
#include <string>

#include "regraft/audit_query.h"
#include "regraft/compare.h"
#include "regraft/explain.h"
#include "regraft/options.h"
#include "regraft/rule_tests.h"

namespace regraft::cli {

struct TargetFlags {
  std::string target = "default";
  TargetOptions options;
};

struct RewriteFlags {
  std::filesystem::path model, output, audit, report;
  TargetFlags target;
  RewriteOptions options;
  bool verify = false;
  CompareOptions compare;
  bool dry_run = false;
  bool json = false;
};
bool run_rewrite(RewriteFlags flags);

struct VerifyFlags {
  std::filesystem::path original, other;
  CompareOptions options;
  std::optional<Fidelity> fidelity;
  bool json = false;
};
bool run_verify(VerifyFlags flags);

struct TestFlags {
  std::vector<std::filesystem::path> files;
  std::string only = ".*";
  std::optional<std::int64_t> fuzz, seed;
  bool json = false;
};
bool run_test(const TestFlags& flags);

struct AuditFlags {
  std::filesystem::path file;
  AuditQuery query;
  bool json = false;
};
bool run_audit(const AuditFlags& flags);

struct SearchFlags {
  std::filesystem::path model;
  Query query;
  RewriteOptions interface;
  bool all = false;
  bool json = false;
};
/// False if nothing matches.
bool run_search(const SearchFlags& flags);

struct ExplainFlags {
  std::filesystem::path model;
  Question question;
  TargetFlags target;
  RewriteOptions options;
  bool all = false;
  bool json = false;
};
void run_explain(const ExplainFlags& flags);

struct ListFlags {
  std::string what;  ///< `rules`, `passes` or `targets`.
  TargetFlags target;
  bool json = false;
};
void run_list(const ListFlags& flags);

}  // namespace regraft::cli
