#include "verify/inputs/given.h"

#include <set>

#include "graph/io/npy.h"
#include "regraft/error.h"

namespace regraft::verify {
namespace {

namespace fs = std::filesystem;

void add_samples(const Source& source, std::span<const std::string> inputs,
                 std::vector<GivenSample>& samples) {
  std::error_code problem;
  if (source.contents || !fs::is_directory(source.path, problem)) {
    GivenSample& sample = samples.emplace_back();
    if (source.path.extension() == ".npy") {
      const std::string name = inputs.size() == 1 ? inputs[0] : source.path.stem().string();
      sample[name] = {ir::load_npy(source), source.path};
      return;
    }
    for (auto& [name, tensor] : ir::load_npz(source)) sample[name] = {tensor, source.path};
    return;
  }
  const std::set<fs::path> entries(fs::directory_iterator(source.path, problem), {});
  if (problem) throw Error(source.path, "cannot read it: " + problem.message());
  GivenSample named;
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (entry.extension() == ".npy" && inputs.size() != 1) {
      named[entry.stem().string()] = {ir::load_npy(entry), entry};
    } else if (entry.extension() == ".npy" || entry.extension() == ".npz" ||
               fs::is_directory(entry, problem)) {
      add_samples(entry, inputs, samples);
    }
  }
  if (!named.empty()) samples.push_back(std::move(named));
}

}  // namespace

std::vector<GivenSample> given_samples(const CompareOptions& options,
                                       std::span<const std::string> inputs) {
  std::vector<GivenSample> samples;
  for (const Source& source : options.samples) {
    const std::size_t before = samples.size();
    add_samples(source, inputs, samples);
    if (samples.size() == before) throw Error(source.path, "it holds no .npz or .npy file");
  }
  if (samples.empty()) samples.emplace_back();
  for (const auto& [name, source] : options.feeds) {
    const GivenArray array{ir::load_npy(source), source.path};
    for (GivenSample& sample : samples) sample[name] = array;
  }
  return samples;
}

}  // namespace regraft::verify
