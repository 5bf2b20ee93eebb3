// Lets ONNX Runtime run the declared ops that it has no kernel for: each such node becomes a call
// of a local function with its meaning. Where there is a kernel, of the runtime's own or from
// `--custom-ops`, that runs, since it is what users will get.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/execute/worker.h"
#include "graph/facts/facts.h"
#include "graph/io/function_body.h"
#include "verify/models/exported.h"

namespace regraft::verify {

class Meanings {
 public:
  /// The domain of the functions, at version 1.
  static constexpr const char* kDomain = "regraft.meaning";

  /// It takes no attributes. Nodes that mean the same share one.
  struct StandIn {
    std::string name;
    ir::FunctionBody body;
    std::shared_ptr<const std::string> encoded;
  };

  explicit Meanings(analysis::Worker& worker) : worker_(worker) {}

  /// Null if the node is to be run as it is. It lasts as long as this does.
  const StandIn* stand_in(const ir::Node& node, analysis::Facts& facts);
  void substitute(ir::Model& model);

  /// The model with its stand-ins.
  Exported exported(const ir::Model& model, std::string name, Form form = Form::Any);
  /// The same in memory.
  analysis::EncodedModel encoded(const ir::Model& model, std::string name = "the model");
  /// What ONNX's checker has against the model, which one of those has made `runnable`.
  std::string check(const ir::Model& model, const analysis::EncodedModel& runnable);

  /// For each op whose meaning was needed and could not be run, why.
  std::vector<std::string> obstacles() const;
  /// For a verdict: those, and which ops their meanings have stood in for.
  std::vector<std::string> notes() const;

 private:
  bool lacks_kernel(const ir::Node& node, const analysis::Facts& facts);
  /// Nothing if no node has a meaning.
  std::optional<ir::Model> substituted(const ir::Model& model);

  analysis::Worker& worker_;
  std::map<std::pair<std::string, std::vector<ir::DType>>, bool> lacks_kernel_;
  std::map<std::string, StandIn> by_body_;
  std::set<std::string> ops_;
  std::map<std::string, std::string> obstacles_;  ///< By op.
};

}  // namespace regraft::verify
