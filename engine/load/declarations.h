// Reads `declare`. What any file declares holds for the whole target, since the model has only one
// op of a name.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/declared/op_declaration.h"
#include "engine/yaml/yaml.h"
#include "matcher/compile/compile_body.h"
#include "matcher/compile/signatures.h"

namespace regraft::engine {

class Declarations {
 public:
  /// An op whose signature is read, and whose `means` or `makes` is yet to be compiled.
  struct Pending {
    std::shared_ptr<OpDeclaration> op;
    matcher::BodyText body;
  };

  /// `precompiled` is as in `Target`.
  explicit Declarations(Diagnostics& diagnostics, std::string_view precompiled = {})
      : diagnostics_(diagnostics), precompiled_(precompiled) {}

  /// Comes before the file's patterns and functions, which may name the ops.
  std::vector<Pending> read(const Yaml& items, bool is_builtin);
  /// Comes after them, since a meaning may call the functions.
  void compile(std::vector<Pending> pending, const matcher::Definitions& definitions);

  /// The domains of the ops that users' files have named, and that were not declared by then.
  std::set<std::string> undeclared_domains() const;
  /// Reports the mistakes that show only when all files are read. Null if nothing is declared.
  std::shared_ptr<const ir::DeclaredOps> finish();

  matcher::Signatures signatures;

 private:
  void report_recursion() const;

  Diagnostics& diagnostics_;
  std::string_view precompiled_;
};

}  // namespace regraft::engine
