// Reads a saved audit back.
#pragma once

#include <string>
#include <vector>

#include "regraft/audit_query.h"
#include "regraft/options.h"

namespace regraft::report {

using Node = AuditExcerpt::Node;
using Firing = AuditExcerpt::Firing;
using Refusal = AuditExcerpt::Refusal;

struct AuditFile {
  std::string target;
  std::string run;  ///< In JSON: the fields that say what was run, on what, and with what result.
  std::vector<Firing> firings;  ///< Their steps count up from 1.
  std::vector<Refusal> refusals;
  std::vector<Node> kept;
};

/// Throws an `Error` that names the line or the field at fault. Unknown fields are let be.
AuditFile read_audit(const Source& source);

}  // namespace regraft::report
