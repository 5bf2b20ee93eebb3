#include "ir/save.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "ir/encode.h"
#include "ir/load.h"
#include "ir/text_format.h"
#include "support/staged_file.h"

namespace regraft::ir {
namespace {

namespace fs = std::filesystem;

/// Smaller tensors may be shapes or axes, which runtimes want to find inside the model.
constexpr std::uint64_t kSmallestMovedTensor = 1024;
/// Runtimes map a big tensor straight from the file if it starts on a page.
constexpr std::uint64_t kPage = 4096, kSmallestPagedTensor = 16 * kPage, kAlignment = 64;

/// A model, split between its own file and its data file.
struct Layout {
  struct Placed {
    const Tensor* tensor;
    std::uint64_t offset;
  };
  wire::Message model;
  std::vector<Placed> data;
  std::uint64_t data_size = 0;
};

/// `data_name` is asked for only if there is data.
Layout split(const Model& model, absl::FunctionRef<std::string()> data_name, bool move_all) {
  Layout layout;
  layout.model = encode_model(model, [&](const Tensor& tensor) -> std::optional<ExternalRange> {
    const bool is_raw = tensor.encoding == Encoding::Raw;
    const std::uint64_t length =
        is_raw ? tensor.payload.size() : raw_size(tensor.dtype, tensor.size());
    const bool follows_source = tensor.is_computed && !model.source_data.empty();
    const bool moves = (move_all || follows_source) && length >= kSmallestMovedTensor;
    if (!tensor.external && !moves) return std::nullopt;
    const std::uint64_t alignment = length >= kSmallestPagedTensor ? kPage : kAlignment;
    const std::uint64_t offset = (layout.data_size + alignment - 1) / alignment * alignment;
    layout.data.push_back({&tensor, offset});
    layout.data_size = offset + length;
    return ExternalRange{data_name(), offset, length};
  });
  return layout;
}

Layout lay_out(const Model& model, absl::FunctionRef<std::string()> data_name,
               std::uint64_t largest_file) {
  Layout layout = split(model, data_name, /*move_all=*/false);
  if (layout.model.size() <= largest_file) return layout;
  return split(model, data_name, /*move_all=*/true);
}

bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  return std::ranges::any_of(files, [&](const fs::path& file) { return same_file(path, file); });
}

/// The data files that the model now at `path` needs. If it cannot be read, nothing is known.
std::optional<std::vector<fs::path>> data_needed_by(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(path, absent)) return std::vector<fs::path>();
  try {
    return load_model(path).source_data;
  } catch (const Error&) {
    return std::nullopt;
  }
}

fs::path choose_data_file(const Model& model, const fs::path& path,
                          std::vector<Diagnostic>& warnings) {
  const std::optional<std::vector<fs::path>> needed = data_needed_by(path);
  fs::path candidate = path.string() + ".data";
  std::error_code absent;
  for (int suffix = 1; fs::exists(candidate, absent); ++suffix) {
    if (needed && !is_among(candidate, *needed) && !is_among(candidate, model.source_data) &&
        !same_file(candidate, model.source)) {
      break;
    }
    candidate = fmt::format("{}.{}.data", path.string(), suffix);
  }
  // The old data file stays, since a copy of the old model may still refer to it.
  if (needed && needed->size() == 1 &&
      (same_file(path, model.source) || !is_among(needed->front(), model.source_data))) {
    warnings.push_back(
        {.severity = Severity::Warning,
         .message = fmt::format("its data is now in '{}'; delete '{}' if no other model needs it",
                                candidate.filename().string(), needed->front().filename().string()),
         .file = path});
  }
  return candidate;
}

void write_data(const Layout& layout, StagedFile& file) {
  std::uint64_t written = 0;
  for (const auto& [tensor, offset] : layout.data) {
    const Bytes raw = tensor->raw();
    file.write(std::string(offset - written, '\0'));
    file.write(raw);
    written = offset + raw.size();
  }
}

Saved save_text(const Model& model, const fs::path& path, StagedFile& file) {
  const PrintedModel printed = print_text_model(encode_model(model), path);
  file.write(printed.text);
  file.commit();
  Saved saved{.size = printed.text.size()};
  if (printed.lost_annotations) {
    saved.warnings.push_back(
        {.severity = Severity::Warning,
         .message = "ONNX's text syntax has no place for the doc strings and metadata inside the "
                    "graph, so they are left out",
         .file = path});
  }
  return saved;
}

}  // namespace

Saved save_model(const Model& model, const fs::path& path, std::uint64_t largest_file) {
  if (is_among(path, model.source_data)) {
    throw Error(path,
                fmt::format("cannot write it: it holds the data of '{}'", model.source.string()));
  }
  StagedFile file(path);
  if (is_text_format(path)) return save_text(model, path, file);

  Saved saved;
  const auto data_name = [&] {
    if (saved.data_file.empty()) saved.data_file = choose_data_file(model, path, saved.warnings);
    return saved.data_file.filename().string();
  };
  Layout layout = lay_out(model, data_name, largest_file);
  if (layout.model.size() > largest_file) {
    throw Error(path, "the model passes protobuf's limit of 2 GiB even without its weights");
  }
  saved.size = layout.model.size() + layout.data_size;
  for (const Bytes& piece : std::move(layout.model).pieces()) file.write(piece);
  file.finish();
  if (layout.data.empty()) {
    file.commit();
    return saved;
  }
  StagedFile data(saved.data_file);
  write_data(layout, data);
  data.finish();
  // Neither Ctrl-C nor a failure may leave data without its model.
  const HeldSignals held;
  data.commit();
  try {
    file.commit();
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove(saved.data_file, ignored);
    throw;
  }
  return saved;
}

std::string save_model_bytes(const Model& model) {
  wire::Message whole = encode_model(model, [](const Tensor&) { return std::nullopt; });
  if (whole.size() > kLargestModelFile) {
    throw Error(model.source,
                "with its weights the model passes protobuf's limit of 2 GiB; save it to a file");
  }
  return std::move(whole).flatten();
}

bool may_write(const fs::path& path, const fs::path& other) {
  if (other.extension() != ".data") return same_file(path, other);
  const fs::path stem = fs::path(other).replace_extension();
  return same_file(path, other) || same_file(path, stem) ||
         same_file(path, fs::path(stem).replace_extension());
}

std::uint64_t saved_size(const Model& model, const fs::path& path) {
  if (is_text_format(path)) return print_text_model(encode_model(model), path).text.size();
  const auto data_name = [&] { return path.filename().string() + ".data"; };
  Layout layout = lay_out(model, data_name, kLargestModelFile);
  return layout.model.size() + layout.data_size;
}

}  // namespace regraft::ir
