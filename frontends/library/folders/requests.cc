#include "frontends/library/folders/requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "engine/passes/named_tensors.h"
#include "frontends/library/state.h"
#include "graph/io/text_format.h"
#include "graph/ir/declaration.h"
#include "graph/support/text.h"
#include "verify/inputs/given.h"

namespace regraft::frontend {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

void add_dimensions(std::string_view declaration, Names& names) {
  ir::pin_dimensions(declaration, [&](std::size_t /*axis*/, std::string_view name) {
    if (!name.empty()) names.emplace(name);
    return std::optional<std::int64_t>();
  });
}

const std::string& name_in(const std::string& name) { return name; }
const std::string& name_in(const auto& entry) { return entry.first; }

class Narrower {
 public:
  /// In the order in which the flags are applied, since one may name what another has made.
  void narrow(RewriteJob& job, const ir::Model& model) {
    RewriteOptions& options = job.options;
    const ir::Graph& graph = model.main_graph();
    Names inputs, dimensions;
    for (const ir::Declaration& input : graph.inputs) {
      inputs.insert(input.value->name);
      add_dimensions(input.body, dimensions);
    }
    keep(options.dims, "dimension", dimensions);

    const engine::NamedTensors tensors(model);
    const auto is_tensor = [&](const std::string& name) { return tensors.find(name) != nullptr; };
    keep_if(options.constants, "tensor", is_tensor);
    keep_if(options.constant_arrays, "tensor", is_tensor);
    keep_if(options.inputs, "tensor", is_tensor);
    keep_if(options.outputs, "tensor", is_tensor);
    inputs.insert(options.inputs.begin(), options.inputs.end());
    keep(options.shapes, "input", inputs);
    keep(options.dynamic, "input", inputs);
    for (const auto& [input, axes] : options.dynamic) {
      for (const auto& [axis, name] : axes) dimensions.insert(name);
    }

    Names ends = inputs;
    ends.insert(options.outputs.begin(), options.outputs.end());
    for (const ir::Value* output : graph.results->inputs) ends.insert(output->name);
    keep(options.retypes, "input or output", ends);
    ends.insert(dimensions.begin(), dimensions.end());
    for (const std::string& body : graph.output_declarations) add_dimensions(body, ends);
    keep(options.renames, "input, output or dimension", ends);

    for (const auto& [old, name] : options.renames) {
      for (Names* names : {&inputs, &dimensions}) {
        if (names->contains(old)) names->insert(name);
      }
    }
    keep(job.compare.dims, "dimension", dimensions);
    keep(job.compare.shapes, "input", inputs);
    keep(job.compare.feeds, "input", inputs);
    keep_samples(job.compare.samples, inputs);
  }

  void refuse_unused(const fs::path& folder) {
    std::vector<Diagnostic> errors;
    for (const auto& [request, is_used] : requests_) {
      if (is_used) continue;
      const auto& [kind, name] = request;
      const std::vector known(known_[kind].begin(), known_[kind].end());
      errors.push_back({.message = fmt::format("no model has the {} '{}'{}", kind, name,
                                               did_you_mean(name, known)),
                        .file = folder.string()});
    }
    if (!errors.empty()) throw RewriteError(std::move(errors));
  }

 private:
  /// Returns `fits`.
  bool note(const std::string& kind, const std::string& name, bool fits) {
    requests_[{kind, name}] |= fits;
    return fits;
  }

  void keep_if(auto& entries, const std::string& kind, const auto& fits) {
    std::erase_if(entries, [&](const auto& entry) {
      return !note(kind, name_in(entry), fits(name_in(entry)));
    });
  }

  void keep(auto& entries, const std::string& kind, const Names& names) {
    known_[kind].insert(names.begin(), names.end());
    keep_if(entries, kind, [&](const std::string& name) { return names.contains(name); });
  }

  void keep_samples(std::vector<Source>& sources, const Names& inputs) {
    const std::vector names(inputs.begin(), inputs.end());
    const auto fits = [&](const verify::GivenSample& sample) {
      return std::ranges::includes(inputs, std::views::keys(sample));
    };
    std::erase_if(sources, [&](const Source& source) {
      return !note("inputs of", source.path.string(),
                   std::ranges::all_of(verify::given_samples({.samples = {source}}, names), fits));
    });
  }

  /// By kind and name, whether a model has it.
  std::map<std::pair<std::string, std::string>, bool> requests_;
  std::map<std::string, Names> known_;  ///< By kind.
};

}  // namespace

std::map<fs::path, RewriteJob> jobs_by_model(const RewriteJob& job,
                                             const std::vector<fs::path>& models) {
  Narrower narrower;
  std::map<fs::path, RewriteJob> jobs;
  for (const fs::path& path : models) {
    RewriteJob& own = jobs[path] = job;
    own.model /= path;
    if (ir::is_text_format(path)) own.external_data.reset();
    narrower.narrow(own, Access::state(Model::load(own.model)).model);
  }
  narrower.refuse_unused(job.model);
  return jobs;
}

}  // namespace regraft::frontend
