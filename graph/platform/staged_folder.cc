#include "graph/platform/staged_folder.h"

#include <system_error>
#include <utility>

#include "graph/platform/file_system.h"
#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

StagedFolder::StagedFolder(fs::path destination, const fs::path& like)
    : destination_(std::move(destination)),
      path_(temporary_in(folder_of(destination_))),
      sweeper_(path_) {
  add_folder({}, like);
}

void StagedFolder::add_folder(const fs::path& relative, const fs::path& like) const {
  const fs::path folder = path_ / relative;
  std::error_code failure;
  fs::create_directory(folder, failure);
  check(failure, relative);
  copy_access(like, folder);
  // Otherwise it could be neither filled nor swept. Some file systems have no permissions.
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, failure);
}

void StagedFolder::add_link(const fs::path& relative, const fs::path& target) const {
  std::error_code failure;
  fs::create_symlink(target, path_ / relative, failure);
  check(failure, relative);
}

void StagedFolder::commit() {
  const HeldSignals held;
  std::error_code failure, ignored;
  if (!fs::exists(destination_, ignored)) {
    fs::rename(path_, destination_, failure);
    return check(failure);
  }
  // The old folder is swept only once the new one is in its place.
  const fs::path aside = temporary_in(folder_of(destination_));
  fs::rename(destination_, aside, failure);
  if (failure) {
    throw Error(destination_,
                "cannot replace it: " + failure.message() + "; name a new folder inside it");
  }
  fs::rename(path_, destination_, failure);
  fs::rename(aside, failure ? destination_ : path_, ignored);
  check(failure);
}

void StagedFolder::check(const std::error_code& failure, const fs::path& relative) const {
  if (!failure) return;
  throw Error(relative.empty() ? destination_ : destination_ / relative,
              "cannot write it: " + failure.message());
}

}  // namespace regraft
