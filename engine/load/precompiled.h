// The built-in files as the build compiled them. Their code is used where it lies, so loading one
// only links it to the built-in functions and to the values of parameters.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "engine/load/library.h"
#include "engine/load/parameters.h"
#include "engine/load/precompiled_records.h"
#include "engine/load/supports.h"

namespace regraft::engine {

/// It lasts as long as any code that it has linked. Threads may share it.
class Precompiled : public std::enable_shared_from_this<Precompiled> {
 public:
  using File = precompiled::File;

  /// What code is linked to. The file's parameters must be declared, and those of what it uses.
  struct Environment {
    const matcher::Builtins& builtins;
    const Parameters& parameters;
  };

  /// `image` is from `precompile_builtin_files`, and must outlive this.
  explicit Precompiled(std::string_view image);

  /// Null unless it is a built-in file.
  const File* find(const Location& location) const;

  std::shared_ptr<const matcher::SourceFile> source(const File& file) const;
  std::vector<Location> uses(const File& file) const;
  std::vector<Parameter> parameters(const File& file) const;
  /// They have no examples.
  std::vector<std::shared_ptr<const Rule>> rules(const File& file, Environment environment) const;
  std::vector<Supports::Entry> supports(const File& file, Environment environment) const;

 private:
  std::string text(matcher::Text text) const { return std::string(image_[text]); }
  std::shared_ptr<const matcher::SourceFile> source(std::uint32_t number) const;
  Span span(precompiled::Place place) const;
  matcher::Code link(const precompiled::Code& record, Environment environment) const;

  matcher::Image image_;
  const precompiled::Library& library_;
  // Only messages need these, so each is made when it is first asked for.
  mutable std::recursive_mutex mutex_;
  mutable std::vector<std::shared_ptr<const matcher::SourceFile>> sources_;
  mutable std::vector<std::shared_ptr<const matcher::Snippet>> snippets_;
};

}  // namespace regraft::engine
