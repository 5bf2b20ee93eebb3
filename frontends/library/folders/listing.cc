#include "frontends/library/folders/listing.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "graph/io/model_files.h"
#include "graph/platform/file_system.h"
#include "graph/support/paths.h"

namespace regraft::frontend {
namespace {

namespace fs = std::filesystem;

using Kind = Listing::Kind;

class Lister {
 public:
  Lister(const fs::path& folder, const fs::path& output)
      : folder_(folder), root_(real_path(folder)), output_(output) {}

  Listing list() && {
    walk_folder(folder_, [&](const fs::path& path) { return add(path); });
    if (data_.empty()) throw ModelError(folder_, "the folder holds no .onnx or .onnxtxt file");
    for (const fs::path& link : links_) add_link(link);
    add_other_readers();
    for (const auto& [model, files] : data_) listing_.models[model].path = data_file_for(model);
    for (auto& [model, file] : listing_.models) {
      const auto shares = [&path = file.path](const auto& each) {
        return each.second.path == path;
      };
      file.is_shared = std::ranges::count_if(listing_.models, shares) > 1;
    }
    for (const auto& [file, count] : readers_) listing_.entries[file] = Kind::Data;
    return std::move(listing_);
  }

 private:
  /// Returns whether it is a folder to enter.
  bool add(const fs::path& path) {
    const fs::path name = path.filename();
    std::error_code absent;
    const fs::file_status status = fs::status(folder_ / path, absent);
    // macOS puts a file's attributes in `._NAME` when it packs an archive.
    const bool is_model = ir::is_named_like_model(name) && !name.string().starts_with("._") &&
                          !fs::is_directory(status);
    if (root_ / path == output_) return false;
    if (name == ".git" || name == ".hg" || name == ".svn") {
      warn(path, "it is not copied, since a repository has the old models, and may have passwords");
    } else if (is_model) {
      add_model(path, data_of(path));
    } else if (is_link(folder_ / path)) {
      links_.push_back(path);
    } else if (fs::is_directory(status) || fs::is_regular_file(status)) {
      listing_.entries[path] = fs::is_directory(status) ? Kind::Folder : Kind::Other;
      return fs::is_directory(status);
    } else {
      warn(path, "it is not copied, since it is not a regular file");
    }
    return false;
  }

  std::set<fs::path> data_of(const fs::path& model) const {
    std::set<fs::path> files;
    for (const fs::path& file : ir::data_files_of(folder_ / model))
      files.insert(file.lexically_relative(fs::absolute(folder_)).lexically_normal());
    return files;
  }

  void add_model(const fs::path& path, std::set<fs::path> data) {
    listing_.entries[path] = Kind::Model;
    stores_.insert(real_path(folder_ / path).parent_path());
    for (const fs::path& file : data) ++readers_[file];
    data_[path] = std::move(data);
  }

  /// A link may lead to any private file, so only what lies with the models is copied.
  void add_link(const fs::path& path) {
    std::error_code absent;
    const fs::path real = real_path(folder_ / path);
    const bool is_ours = is_inside(real, root_);
    if (fs::is_regular_file(real, absent) &&
        (is_ours || stores_.contains(real.parent_path()) || readers_.contains(path))) {
      listing_.entries[path] = Kind::Other;
      return;
    }
    const fs::path written = fs::read_symlink(folder_ / path, absent);
    const fs::path target = real_path((root_ / path).parent_path() / written);
    const bool stays_inside = is_inside(target, root_);
    listing_.entries[path] = Kind::Link;
    listing_.link_targets[path] =
        written.is_absolute() && !stays_inside
            ? written
            : target.lexically_relative(((stays_inside ? root_ : output_) / path).parent_path());
    if (!stays_inside)
      warn(path, "this link leads out of the folder, so it stays a link, and is not followed");
  }

  /// A copy of a model such as `model.onnx.orig` would read wrong weights from the new data file.
  void add_other_readers() {
    std::erase_if(readers_, [&](const auto& file) { return !is_other(file.first); });
    if (readers_.empty()) return;
    for (const auto& [path, kind] : listing_.entries) {
      if (kind != Kind::Other || readers_.contains(path)) continue;
      std::set<fs::path> files = data_of(path);
      std::erase_if(files, [&](const fs::path& file) { return !is_other(file); });
      if (std::ranges::any_of(files, [&](const auto& file) { return readers_.contains(file); }))
        add_model(path, std::move(files));
    }
  }

  bool is_other(const fs::path& path) const {
    const auto entry = listing_.entries.find(path);
    return entry != listing_.entries.end() && entry->second == Kind::Other;
  }

  /// Loaders look for a name such as `model.onnx_data`, so a data file keeps its name. Of several,
  /// one that is shared or is named after the model takes the others in.
  fs::path data_file_for(const fs::path& model) const {
    const std::set<fs::path>& files = data_.at(model);
    for (const fs::path& file : files) {
      if (!readers_.contains(file)) continue;
      if (files.size() == 1 || readers_.at(file) > 1 ||
          file.filename().string().starts_with(model.filename().string())) {
        return file;
      }
    }
    const NumberedFiles names = ir::data_files_for(model);
    int number = 0;
    while (listing_.entries.contains(names.at(number))) ++number;
    return names.at(number);
  }

  void warn(const fs::path& path, std::string message) {
    listing_.warnings.push_back({.severity = Severity::Warning,
                                 .message = std::move(message),
                                 .file = (folder_ / path).string()});
  }

  const fs::path folder_, root_, output_;
  Listing listing_;
  std::vector<fs::path> links_;
  /// The folders that the models really lie in, such as `blobs` in Hugging Face's cache.
  std::set<fs::path> stores_;
  std::map<fs::path, std::set<fs::path>> data_;  ///< By model.
  std::map<fs::path, int> readers_;              ///< How many models have each data file.
};

}  // namespace

void walk_folder(const fs::path& folder, absl::FunctionRef<bool(const fs::path&)> visit) {
  for (std::vector<fs::path> left(1); !left.empty();) {
    const fs::path parent = std::move(left.back());
    left.pop_back();
    std::error_code failure;
    const std::set<fs::path> entries(fs::directory_iterator(folder / parent, failure), {});
    if (failure) throw Error(folder / parent, "cannot read it: " + failure.message());
    for (const fs::path& entry : entries) {
      if (const fs::path path = parent / entry.filename(); visit(path)) left.push_back(path);
    }
  }
}

Listing list_folder(const fs::path& folder, const fs::path& output) {
  return Lister(folder, output).list();
}

}  // namespace regraft::frontend
