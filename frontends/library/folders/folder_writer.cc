#include "frontends/library/folders/folder_writer.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "frontends/library/state.h"
#include "graph/io/text_format.h"
#include "graph/platform/file_system.h"
#include "graph/support/paths.h"

namespace regraft::frontend {
namespace {

namespace fs = std::filesystem;

fs::path canonical_path(const fs::path& path) {
  const fs::path real = real_path(path);
  if (real.empty()) throw_system_error(path, "cannot write it");
  return real.has_filename() ? real : real.parent_path();
}

}  // namespace

fs::path canonical_output(const RewriteJob& job) {
  return job.output.empty() ? fs::path() : canonical_path(job.output);
}

FolderWriter::FolderWriter(const RewriteJob& job, const Listing& listing, const Target& target)
    : job_(job), listing_(listing), output_(canonical_output(job)) {
  std::error_code absent;
  for (const fs::path& folder : {job.audit_paths.json, job.audit_paths.report}) {
    if (fs::is_directory(folder, absent)) continue;
    if (fs::exists(folder, absent) || folder.extension() == ".json" ||
        folder.extension() == ".html") {
      throw Error(folder, "each model gets an audit or a report of its own, so name a folder");
    }
  }
  if (job.dry_run || output_.empty()) return;
  if (fs::exists(output_, absent)) refuse_to_lose(target);
  staged_.emplace(output_, like({}));
  for (const auto& [path, kind] : listing.entries) {
    if (kind == Listing::Kind::Folder) staged_->add_folder(path, like(path));
  }
}

void FolderWriter::refuse_to_lose(const Target& target) const {
  std::error_code absent;
  if (!fs::is_directory(output_, absent))
    throw Error(job_.output, "cannot write it: this is a file, and the input is a folder");
  if (is_inside(fs::current_path(absent), output_))
    throw Error(job_.output, "cannot replace it from inside; run regraft in another folder");
  if (!same_file(job_.model, output_)) {
    std::vector<fs::path> inputs = Access::state(target).target.files;
    inputs.push_back(job_.model);
    for (const fs::path& input : inputs) {
      if (!is_inside(canonical_path(input), output_)) continue;
      throw Error(job_.output, fmt::format("cannot replace it: it holds '{}', which the run reads",
                                           input.string()));
    }
  }
  refuse_other_files();
}

/// So a run can be repeated, or done in place, and still deletes no file that it does not replace.
void FolderWriter::refuse_other_files() const {
  std::error_code absent;
  if (!fs::exists(output_, absent)) return;
  std::set<fs::path> replaced;
  for (const auto& [path, kind] : listing_.entries) {
    if (kind != Listing::Kind::Folder) replaced.insert(output_ / path);
  }
  for (const auto& [model, data] : listing_.models) {
    const AuditPaths records = records_of(model);
    replaced.insert({output_ / data.path, records.json, records.report});
  }
  walk_folder(output_, [&](const fs::path& path) {
    if (!is_link(output_ / path) && fs::is_directory(output_ / path, absent)) return true;
    if (replaced.contains(output_ / path)) return false;
    throw Error(job_.output, fmt::format("cannot replace it: '{}' would be lost; name a new folder",
                                         path.string()));
  });
}

AuditPaths FolderWriter::records_of(const fs::path& model) const {
  const auto in = [&](const fs::path& folder, const char* suffix) {
    return folder.empty() ? folder : (canonical_path(folder) / model).concat(suffix);
  };
  return {in(job_.audit_paths.json, ".audit.json"), in(job_.audit_paths.report, ".report.html")};
}

fs::path FolderWriter::like(const fs::path& path, const fs::path& model) const {
  std::error_code absent;
  if (fs::exists(output_ / path, absent)) return output_ / path;
  return model.empty() || listing_.entries.contains(path) ? job_.model / path : like(model);
}

void FolderWriter::write_file(const fs::path& path, const Bytes& bytes,
                              const fs::path& model) const {
  StagedFile file(staged_->path() / path, like(path, model));
  file.write(bytes);
  file.commit();
}

SavedFiles FolderWriter::write_model(const fs::path& path, const Model& model) {
  if (!staged_) return {.bytes = model.saved_bytes(path)};
  if (ir::is_text_format(path)) {
    write_file(path, {});  // Saving keeps the permissions of what it replaces.
    SavedFiles saved = model.save(staged_->path() / path);
    for (Diagnostic& warning : saved.warnings) warning.file = (job_.output / path).string();
    return saved;
  }
  const auto& state = Access::state(model);
  const Listing::DataFile& data = listing_.models.at(path);
  ir::FileForm form = state.form.get();
  form.data_name = ("." / data.path).lexically_relative("." / path.parent_path()).generic_string();
  state.form.set(form);

  ir::ModelFiles files = ir::files_to_save(state.model, form);
  SavedFiles saved{.data_file = files.data.empty() ? fs::path() : job_.output / data.path};
  if (!files.data.empty() && data.is_shared) {
    ir::SharedData& shared =
        shared_.try_emplace(data.path, staged_->path() / data.path, like(data.path)).first->second;
    const std::uint64_t before = shared.size();
    files.model = ir::encode_sharing(state.model, form, shared);
    saved.bytes = shared.size() - before;
  } else if (!files.data.empty()) {
    write_file(data.path, files.data.begin()->second, path);
    saved.bytes = files.data.begin()->second.size();
  }
  write_file(path, files.model);
  saved.bytes += files.model.size();
  return saved;
}

void FolderWriter::write_audit(const fs::path& path, const Audit& audit) const {
  AuditPaths paths = records_of(path);
  for (fs::path* file : {&paths.json, &paths.report}) {
    if (file->empty()) continue;
    if (staged_ && is_inside(*file, output_))
      *file = staged_->path() / file->lexically_relative(output_);
    std::error_code failure;
    fs::create_directories(file->parent_path(), failure);
    if (failure) throw Error(file->parent_path(), "cannot write it: " + failure.message());
  }
  audit.save(paths);
}

std::vector<fs::path> FolderWriter::copy_the_rest(JobListener& listener) const {
  std::vector<fs::path> copied;
  for (const auto& entry : listing_.entries) {
    const fs::path& path = entry.first;
    const bool is_link = entry.second == Listing::Kind::Link;
    if (!is_link && entry.second != Listing::Kind::Other) continue;
    // An audit of this run takes the place of that of an earlier one.
    if (std::error_code absent; staged_ && fs::exists(staged_->path() / path, absent)) continue;
    copied.push_back(path);
    if (!staged_) continue;
    listener.take(JobListener::Step::Writing, [&] {
      if (is_link) return staged_->add_link(path, listing_.link_targets.at(path));
      write_file(path, File::contents(File::open(job_.model / path)));
    });
  }
  return copied;
}

void FolderWriter::commit() {
  if (!staged_) return;
  for (auto& [path, data] : shared_) data.commit();
  refuse_other_files();  // Again, since the run has taken time.
  staged_->commit();
}

}  // namespace regraft::frontend
