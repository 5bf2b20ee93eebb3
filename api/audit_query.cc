#include "regraft/audit_query.h"

#include "report/audit_file.h"
#include "report/query.h"

namespace regraft {

AuditExcerpt query_audit(const std::filesystem::path& path, const AuditQuery& query) {
  return report::answer(report::read_audit(path), query);
}

}  // namespace regraft
