#include "graph/io/load.h"

#include "graph/io/decode.h"
#include "graph/io/text_format.h"
#include "graph/support/file_kind.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

/// What a file that could not be read really is; empty if it seems to be what its name says.
std::string mistaken_identity(std::string_view bytes, bool is_named_text) {
  constexpr std::string_view kModel = "an ONNX model";
  if (const std::optional<FileKind> kind = guess_file_kind(bytes)) return kind->instead_of(kModel);
  if (starts_like(bytes, R"(\s*\{\s*")")) return FileKind{"a JSON file"}.instead_of(kModel);
  if (starts_like(bytes, R"(((#[^\n]*|---)?\r?\n)*(version|rules|target|stages|extends):)")) {
    return FileKind{"a rule or target file", "pass it with --rules or --target"}.instead_of(kModel);
  }
  if (starts_like(bytes, R"(\s*ir_version *:)")) {
    return "this is a model in protobuf's text format; save it as a binary .onnx file";
  }
  if (!is_named_text && starts_like(bytes, R"((\xEF\xBB\xBF)?(\s|#[^\n]*\n)*<\s*ir_version)")) {
    return "this is a model in ONNX's text syntax; give it a name that ends in .onnxtxt";
  }
  if (is_named_text && starts_like(bytes, R"(\x08[\x01-\x1F])")) {
    return "this is a binary model; give it a name that ends in .onnx";
  }
  if (starts_like(bytes, R"(\xFF\xFE.\x00|\xFE\xFF\x00)")) {
    return is_named_text ? "this is UTF-16; save it as UTF-8"
                         : FileKind{"text in UTF-16"}.instead_of(kModel);
  }
  return {};
}

Model read_model(std::string_view bytes, const std::filesystem::path& path,
                 const std::shared_ptr<const File>& file) {
  if (bytes.empty() || !is_text_format(path)) return decode_model(bytes, path, file);
  const std::string binary = parse_text_model(bytes, path);
  Model model = decode_model(binary, path);
  model.source_size = model.source_size - binary.size() + bytes.size();
  return model;
}

Model load_file(const std::filesystem::path& path, const std::shared_ptr<const File>& file) {
  Model model;
  file->map([&](std::string_view bytes) {
    try {
      model = read_model(bytes, path, file);
    } catch (const Error&) {
      std::string identity = mistaken_identity(bytes, is_text_format(path));
      if (identity.empty()) throw;
      throw Error(path, std::move(identity));
    }
  });
  model.source_file = file;
  return model;
}

}  // namespace

Model load_model(const std::filesystem::path& path) { return load_file(path, File::open(path)); }

Model load_model_bytes(std::string_view bytes) { return load_file({}, File::in_memory({}, bytes)); }

Model load_model_pieces(std::vector<Bytes> pieces) {
  return load_file({}, File::of_pieces(std::move(pieces)));
}

Model reload_model(const Model& model) {
  Model original = load_file(model.source, model.source_file);
  original.declare(model.declared_ops());
  return original;
}

}  // namespace regraft::ir
