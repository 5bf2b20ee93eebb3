// Picks from an audit what a query asks for.
#pragma once

#include "regraft/audit_query.h"
#include "report/audit_file.h"

namespace regraft::report {

/// Throws `Error` for a pattern that is neither a regular expression nor one of the audit's names.
AuditExcerpt answer(const AuditFile& audit, const AuditQuery& query);

}  // namespace regraft::report
