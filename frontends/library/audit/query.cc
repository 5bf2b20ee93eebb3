#include "engine/audit/query.h"

#include "engine/audit/audit_file.h"
#include "frontends/library/jobs/json.h"
#include "regraft/audit_query.h"

namespace regraft {

AuditExcerpt query_audit(const Source& audit, const AuditQuery& query) {
  return report::answer(report::read_audit(audit), query);
}

AuditExcerpt query_audit(const Audit& audit, const AuditQuery& query) {
  return query_audit(Source::in_memory({}, audit.to_json()), query);
}

std::string AuditExcerpt::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

}  // namespace regraft
