#include "regraft/audit_query.h"

#include "engine/audit/audit_file.h"
#include "engine/audit/query.h"
#include "regraft/regraft.h"

namespace regraft {

AuditExcerpt query_audit(const std::filesystem::path& path, const AuditQuery& query) {
  return report::answer(report::read_audit(path), query);
}

AuditExcerpt query_audit(const Audit& audit, const AuditQuery& query) {
  return report::answer(report::read_audit(Source::in_memory({}, audit.to_json())), query);
}

}  // namespace regraft
