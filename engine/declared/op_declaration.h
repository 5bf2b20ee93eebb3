// An item of `declare`, compiled. It is immutable once its target is loaded, and belongs to no
// model.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/declared_op.h"
#include "matcher/lower/code.h"

namespace regraft::engine {

class OpDeclaration final : public ir::DeclaredOp {
 public:
  using DeclaredOp::DeclaredOp;

  /// Every declared op is one of these.
  static const OpDeclaration& of(const ir::DeclaredOp& op) {
    return static_cast<const OpDeclaration&>(op);
  }

  std::vector<ir::Type> infer(const ir::Node& node, analysis::Facts& facts,
                              std::string& error) const override;

  /// `com.acme.Leaky`
  std::string name() const;
  /// The parameters of `code`, bound to `inputs` and to the node's attributes or their defaults.
  matcher::Frame bind(const ir::Node& node, const ir::Values& inputs, analysis::Facts& facts) const;

  matcher::Span text;  ///< Of the signature.
  std::string why;
  /// With a meaning, it computes each output. Otherwise it computes an element type and a shape for
  /// each, if there is any.
  std::optional<matcher::Code> code;
  /// The ops that the meaning makes, and where.
  std::vector<std::pair<matcher::OpName, matcher::Span>> made_ops;
  /// As in `Target`, for the rules that write a meaning at an older opset.
  std::string_view precompiled;
};

}  // namespace regraft::engine
