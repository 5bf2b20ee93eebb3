#include "graph/io/save.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "graph/io/encode.h"
#include "graph/io/model_files.h"
#include "graph/io/placement.h"
#include "graph/io/shared_data.h"
#include "graph/io/text_format.h"
#include "graph/platform/staged_file.h"
#include "graph/support/numbered_files.h"

namespace regraft::ir {
namespace {

namespace fs = std::filesystem;

using Moves = Placement::Moves;

/// A model, split between its own file and its data file.
struct Layout {
  struct Placed {
    const Tensor* tensor;
    std::uint64_t offset;
  };
  wire::Message model;
  std::vector<Placed> data;
  std::uint64_t data_size = 0;
  Moves moves = Moves::AsLoaded;
};

Layout split(const Model& model, const std::string& data_name, Moves moves) {
  const Placement placement(model, moves);
  Layout layout{.moves = moves};
  layout.model = encode_model(model, [&](const Tensor& tensor) -> std::optional<ExternalRange> {
    if (!placement.is_external(tensor)) return std::nullopt;
    const std::uint64_t length = external_size(tensor);
    const std::uint64_t offset = aligned_offset(layout.data_size, length);
    layout.data.push_back({&tensor, offset});
    layout.data_size = offset + length;
    return ExternalRange{data_name, offset, length};
  });
  return layout;
}

Layout lay_out(const Model& model, const FileForm& form,
               std::uint64_t largest_file = kLargestModelFile) {
  const Moves asked = form.external_data == true ? Moves::Weights : Moves::Nothing;
  Layout layout = split(model, form.data_name, form.external_data ? asked : Moves::AsLoaded);
  if (layout.model.size() <= largest_file) return layout;
  if (layout.moves == Moves::Nothing) {
    throw Error(
        model.source,
        "with its weights the model passes protobuf's limit of 2 GiB, so it needs a data file");
  }
  return split(model, form.data_name, Moves::All);
}

FileForm form_at(const fs::path& path, std::optional<bool> external_data) {
  if (is_text_format(path) && external_data == true)
    throw Error(path, "ONNX's text syntax has no external data; give it a name that ends in .onnx");
  return {is_text_format(path), data_files_for(path).at(0).filename().string(), external_data};
}

bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  return std::ranges::any_of(files, [&](const fs::path& file) { return same_file(path, file); });
}

/// Shows `take` the data file in order, a tensor or a gap at a time, until it returns false.
bool for_each_piece(const Layout& layout, absl::FunctionRef<bool(const Bytes&)> take) {
  std::uint64_t end = 0;
  for (const auto& [tensor, offset] : layout.data) {
    const Bytes raw = tensor->raw();
    if (!take(Bytes(std::string(offset - end, '\0'))) || !take(raw)) return false;
    end = offset + raw.size();
  }
  return true;
}

bool holds_data(const fs::path& path, const Layout& layout) {
  const std::shared_ptr<File> file = File::open(path);
  if (file->size() != layout.data_size) return false;
  const Bytes whole = File::contents(file);
  std::uint64_t offset = 0;
  return for_each_piece(layout, [&](const Bytes& piece) {
    bool is_same = true;
    piece.stream([&](std::string_view part) {
      is_same = is_same && whole.read(offset, part.size()) == part;
      offset += part.size();
    });
    return is_same;
  });
}

/// The data file of the model that is being replaced stays, since a copy of that may still need it.
std::vector<Diagnostic> mention_old_data(const Model& model, const fs::path& path,
                                         const fs::path& data_file) {
  const std::vector<fs::path> old = data_files_of(path);
  if (old.size() != 1 || same_file(old[0], data_file) ||
      (!same_file(path, model.source) && is_among(old[0], model.source_data))) {
    return {};
  }
  return {{.severity = Severity::Warning,
           .message = fmt::format("its data is now in '{}'; delete '{}' if no other model needs it",
                                  data_file.filename().string(), old[0].filename().string()),
           .file = path.string()}};
}

Saved save_text(const Model& model, const fs::path& path, const FileForm& form, StagedFile& file,
                const std::function<void(const FileForm&)>& on_form) {
  const PrintedModel printed = print_text_model(encode_model(model), path);
  Saved saved{.form = form, .size = printed.text.size()};
  if (on_form) on_form(saved.form);
  file.write(printed.text);
  file.commit();
  if (printed.lost_annotations) {
    saved.warnings.push_back(
        {.severity = Severity::Warning,
         .message = "ONNX's text syntax has no place for the doc strings and metadata inside the "
                    "graph, so they are left out",
         .file = path.string()});
  }
  return saved;
}

}  // namespace

Saved save_model(const Model& model, const fs::path& path, std::uint64_t largest_file,
                 std::optional<bool> external_data,
                 const std::function<void(const FileForm&)>& on_form) {
  if (const auto owner =
          is_among(path, model.source_data) ? model.source : model_with_data_in(path))
    throw Error(path, fmt::format("cannot write it: it holds the data of '{}'", owner->string()));
  if (std::error_code absent; path.extension() == ".data" && fs::exists(path, absent))
    throw Error(path, "cannot write it: it may hold the data of a model; choose another name");
  StagedFile file(path);
  Saved saved{.form = form_at(path, external_data)};
  if (saved.form.is_text) return save_text(model, path, saved.form, file, on_form);

  const NumberedFiles data_files = data_files_for(path);
  Layout layout = lay_out(model, saved.form, largest_file);
  bool needs_new_data = false;
  if (!layout.data.empty()) {
    const std::optional<fs::path> same =
        data_files.find([&](const fs::path& other) { return holds_data(other, layout); });
    needs_new_data = !same;
    saved.data_file = same ? *same : data_files.first_free();
    saved.form.data_name = saved.data_file.filename().string();
    saved.warnings = mention_old_data(model, path, saved.data_file);
    if (saved.data_file != data_files.at(0))
      layout = split(model, saved.form.data_name, layout.moves);
  }
  if (layout.model.size() > largest_file) {
    throw Error(path, "the model passes protobuf's limit of 2 GiB even without its weights");
  }
  if (on_form) on_form(saved.form);
  saved.size = layout.model.size() + layout.data_size;
  for (Bytes& piece : std::move(layout.model).pieces()) file.write(std::move(piece));
  file.finish();
  if (!needs_new_data) {
    file.commit();
    return saved;
  }
  StagedFile data(saved.data_file, /*like=*/path);
  for_each_piece(layout, [&](const Bytes& piece) {
    data.write(piece);
    return true;
  });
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

ModelFiles files_to_save(const Model& model, const FileForm& form) {
  if (form.is_text) return {Bytes(print_text_model(encode_model(model), {}).text)};
  Layout layout = lay_out(model, form);
  ModelFiles files{Bytes::join(std::move(layout.model).pieces())};
  std::vector<Bytes> pieces;
  for_each_piece(layout, [&](const Bytes& piece) {
    pieces.push_back(piece);
    return true;
  });
  if (!pieces.empty()) files.data[form.data_name] = Bytes::join(std::move(pieces));
  return files;
}

Bytes encode_sharing(const Model& model, const FileForm& form, SharedData& data) {
  const Placement placement(model, lay_out(model, form).moves);
  const auto place = [&](const Tensor& tensor) -> std::optional<ExternalRange> {
    if (!placement.is_external(tensor)) return std::nullopt;
    const Bytes raw = tensor.raw();
    return ExternalRange{form.data_name, data.offset_of(raw), raw.size()};
  };
  return Bytes::join(encode_model(model, place).pieces());
}

ModelFiles source_files(const Model& model) {
  ModelFiles files{File::contents(model.source_file)};
  for (const auto& [name, file] : model.source_data_files) files.data[name] = File::contents(file);
  return files;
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
  return same_file(path, other) || data_files_for(path).includes(other);
}

std::uint64_t saved_size(const Model& model, const fs::path& path,
                         std::optional<bool> external_data) {
  const FileForm form = form_at(path, external_data);
  if (form.is_text) return print_text_model(encode_model(model), path).text.size();
  Layout layout = lay_out(model, form);
  return layout.model.size() + layout.data_size;
}

}  // namespace regraft::ir
