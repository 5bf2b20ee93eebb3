// Picks from an audit what a query asks for.
#pragma once

#include "engine/audit/audit_file.h"
#include "regraft/audit_query.h"

namespace regraft::report {

/// Throws `Error` for a pattern that is neither a regular expression nor one of the audit's names.
AuditExcerpt answer(const AuditFile& audit, const AuditQuery& query);

}  // namespace regraft::report
