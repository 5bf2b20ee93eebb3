// Writes the result of rewriting a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "frontends/library/folders/listing.h"
#include "graph/io/shared_data.h"
#include "graph/platform/staged_folder.h"
#include "regraft/jobs.h"

namespace regraft::frontend {

/// Empty if the job names no output.
std::filesystem::path canonical_output(const RewriteJob& job);

/// Until `commit`, only audits and reports that go elsewhere appear. Paths are from the folder.
class FolderWriter {
 public:
  /// Throws `Error` if the output is there already, and has something that would be lost. Without
  /// an output, or in a dry run, it writes only audits and reports.
  FolderWriter(const RewriteJob& job, const Listing& listing, const Target& target);

  /// A shared data file counts in the size only by what this model adds.
  SavedFiles write_model(const std::filesystem::path& path, const Model& model);
  void write_audit(const std::filesystem::path& path, const Audit& audit) const;
  /// Copies all that is no model, and returns the files among it.
  std::vector<std::filesystem::path> copy_the_rest(JobListener& listener) const;
  void commit();

 private:
  void refuse_to_lose(const Target& target) const;
  void refuse_other_files() const;
  AuditPaths records_of(const std::filesystem::path& model) const;
  /// The file whose owner and permissions this one gets.
  std::filesystem::path like(const std::filesystem::path& path,
                             const std::filesystem::path& model = {}) const;
  void write_file(const std::filesystem::path& path, const Bytes& bytes,
                  const std::filesystem::path& model = {}) const;

  const RewriteJob& job_;
  const Listing& listing_;
  std::filesystem::path output_;
  std::optional<StagedFolder> staged_;
  std::map<std::filesystem::path, ir::SharedData> shared_;
};

}  // namespace regraft::frontend
