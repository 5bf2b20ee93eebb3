// The ops that the files of one target declare.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/ir/declared_op.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

enum class Side : std::uint8_t { Pattern, Rewrite };

struct OpCall {
  Expr expr;
  std::vector<OpName> ops;  ///< Several for a class.
  std::size_t output_count;
  Side side;
};

struct Signatures {
  /// Null if no file that has been read declares it.
  const ir::DeclaredOp* find(const OpName& op) const {
    const auto found = declared->find({op.domain, op.type});
    return found == declared->end() ? nullptr : found->second.get();
  }

  const std::shared_ptr<ir::DeclaredOps> declared = std::make_shared<ir::DeclaredOps>();
  /// A later file may yet declare their ops.
  std::vector<OpCall> unchecked_calls;
};

}  // namespace regraft::matcher
