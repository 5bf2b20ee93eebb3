// Reads the files of one target, from their text or from the precompiled image, and holds what they
// have in common: built-ins, parameters, declared ops and `supports`.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/load/precompiled.h"
#include "engine/load/rule_file.h"
#include "engine/load/target.h"
#include "engine/load/target_file.h"

namespace regraft::engine {

class FileReader {
 public:
  /// It takes the additions and the image from `target`, and lists there the files that it reads.
  /// Both references must outlive it.
  FileReader(Target& target, Diagnostics& diagnostics);
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  Parameters& parameters() { return parameters_; }
  std::shared_ptr<const Supports> supports() const { return supports_; }
  LoadContext context_of(const Location& location);

  /// Null after an error.
  std::shared_ptr<const matcher::SourceFile> read(const Location& location);
  /// Each file is read once, however many stages and files name it. It has no definitions if it
  /// cannot be read, or is precompiled.
  RuleFile& read_rules(const Location& location);
  /// Reads the file's definitions, and unless it is only included, its `supports`.
  void read_supports_of(const TargetFile& file, const Location& location, bool is_included);

  /// Adds the file to `Target::loaded`, unless it is there.
  void record(LoadedFile file);
  std::optional<std::size_t> place_of(const Location& location) const;

  /// The built-in declarations of a domain are read only now, if a user's file names one of its
  /// ops.
  std::shared_ptr<const ir::DeclaredOps> finish_declarations();
  /// Gives the target its parameters, and the data files among their values. It comes last.
  void finish_parameters();

 private:
  const Precompiled::File* find_precompiled(const Location& location) const;
  /// Does what reading the file's `use` and `parameters` would.
  Precompiled::Environment enter(const Precompiled::File& file);
  std::shared_ptr<const matcher::Definitions> load_used(const Span& reference,
                                                        const Location& from);
  /// A use of a definition is compiled to a copy of it, so these always come from the text.
  std::shared_ptr<const matcher::Definitions> definitions_of(const Location& location);

  Target& target_;
  Diagnostics& diagnostics_;
  const std::shared_ptr<Supports> supports_ = std::make_shared<Supports>();
  const std::shared_ptr<const Precompiled> precompiled_;  ///< Null if there is no image.
  const matcher::Builtins builtins_;
  matcher::Builtins users_builtins_;  ///< With the additions.
  Parameters parameters_{diagnostics_};
  Declarations declarations_{diagnostics_, target_.precompiled};
  // By the files' identities.
  std::map<std::string, RuleFile> rule_files_;
  std::map<std::string, std::size_t> places_;  ///< In `Target::loaded`.
  std::set<std::string> open_rule_files_;
};

}  // namespace regraft::engine
