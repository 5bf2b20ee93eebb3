#include "regraft/audit_query.h"

#include "regraft/regraft.h"
#include "report/audit_file.h"
#include "report/query.h"

namespace regraft {

AuditExcerpt query_audit(const std::filesystem::path& path, const AuditQuery& query) {
  return report::answer(report::read_audit(path), query);
}

AuditExcerpt query_audit(const Audit& audit, const AuditQuery& query) {
  return report::answer(report::read_audit(Source::in_memory({}, audit.to_json())), query);
}

}  // namespace regraft
