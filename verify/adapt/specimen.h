// A model with inputs to run it on, and the parts that can be cut out of it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"
#include "verify/models/context.h"
#include "verify/rules/sketch.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::adapt {

using Nodes = std::vector<const ir::Node*>;
using Tensors = std::vector<ir::TensorRef>;

/// Some nodes of a model as plain data, which can be varied. Its values have names of their own.
struct Part {
  verify::Sketch sketch;
  /// For each input that is no constant.
  std::map<std::string, ir::TensorRef> feeds;
  /// The places in the sketch of the nodes that were asked for. The others only serve those.
  std::vector<std::size_t> chosen;
  /// What the whole model knows of each result, for where the part alone does not show it.
  std::map<std::string, std::string> declarations;
  std::int64_t ir_version = 0;
  bool has_value_info = false;
};

class Specimen;

/// Some nodes, in the model's order.
struct Example {
  std::shared_ptr<Specimen> specimen;
  Nodes nodes;
};

class Specimen {
 public:
  /// `feeds` are for the inputs that have no default, in order. Those that are missing are made up.
  Specimen(ir::Model model, Tensors feeds, verify::Context& context);

  /// The part as a model, with its chosen nodes. Nothing if it is not valid.
  static std::optional<Example> of(const Part& part, verify::Context& context);

  const ir::Model& model() const { return model_; }
  analysis::Facts& facts() { return facts_; }
  verify::Context& context() const { return context_; }
  /// All but the Constants, each after those in its subgraphs.
  const Nodes& nodes() const { return nodes_; }

  /// Whether a part that reads the value gets the nodes that compute it. Converters work out sizes
  /// and constants as they load a model, and would refuse them as inputs. Nor could they
  /// tell how a dimension such as `batch*seq` relates to others.
  bool is_carried(const ir::Value& value) const { return is_carried_[value.id]; }
  /// Whether it computes only sizes or constants.
  bool only_serves(const ir::Node& node) const { return only_serves_[node.id]; }
  /// These nodes, and those that compute what they carry, in order.
  Nodes with_carried(const Nodes& nodes) const;
  /// From now on, what these nodes make is an input of a part, whatever it holds.
  void stop_carrying_at(const Nodes& nodes);

  enum class Cut : std::uint8_t {
    Together,
    Apart,  ///< Each node gets inputs of its own.
    Bare,   ///< Together, and nothing is carried.
  };
  /// Its feeds are what the values hold when the model runs, or are made up if that cannot be had.
  /// Nothing if a type is not known, or no `.npy` file can hold it.
  std::optional<Part> cut(const Nodes& nodes, Cut how = Cut::Together);
  /// Gets in one run what later cuts of these nodes will need.
  void fetch_inputs_of(const Nodes& nodes);

  void feed(Tensors feeds);
  /// The feeds, with the built-in runtime's outputs. It has none if the model is random, or if that
  /// runtime cannot run it.
  const verify::ExpectedRun& run();
  /// Whether the built-in runtime has refused what it has the kernels for.
  bool is_invalid();

 private:
  class Cutter;

  void carry_sizes();
  void carry_derived_dims();
  bool fits_a_file(const ir::Value& value) const;
  ir::TensorRef contents_of(const ir::Value& value);
  ir::TensorRef make_up(const ir::Value& value);
  analysis::Session::Feeds named_feeds();

  ir::Model model_;
  analysis::Facts facts_;
  verify::Context& context_;
  Nodes nodes_;
  std::vector<std::size_t> places_;  ///< In `nodes_`, by id.
  std::vector<bool> is_carried_, only_serves_;
  std::set<ir::Dim> input_dims_;
  /// Null for a value that no run has given.
  std::map<const ir::Value*, ir::TensorRef> contents_;
  std::map<ir::Dim, std::int64_t> sizes_;  ///< Of the inputs' open dimensions.
  std::optional<verify::ExpectedRun> run_;
  bool is_invalid_ = false;
};

/// The inputs of the main graph that a runner is given.
std::vector<const ir::Value*> fed_inputs(const ir::Model& model);

}  // namespace regraft::adapt
