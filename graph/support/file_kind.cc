#include "graph/support/file_kind.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

namespace regraft {
namespace {

constexpr std::string_view kExport = "export the model to ONNX first";
constexpr std::string_view kExportFromTorch = "export the model with torch.onnx.export first";
constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kUseSource = "pass the .onnx file that it was made from";

struct Signature {
  const char* start;  ///< A regular expression over bytes.
  FileKind kind;
};

// The first that fits counts.
constexpr auto kSignatures = std::to_array<Signature>({
    {R"(version https://git-lfs)", {"a Git LFS pointer", "fetch the file with 'git lfs pull'"}},
    {R"(/annex/objects/|[./]*\.git/annex/)",
     {"a git-annex pointer", "fetch the file with 'git annex get'"}},
    {R"((?i)(\xEF\xBB\xBF)?\s*(<\?xml[^>]*>\s*|<!--.*-->\s*)*<(!doctype html|html|head|body)\b)",
     {"an HTML page", "download the file itself, not the page that shows it"}},
    {R"(\s*<\?xml)", {"an XML file", ""}},
    {R"(PK\x03\x04.{26}[ -~]*/data\.pkl)", {"a PyTorch checkpoint", kExportFromTorch}},
    {R"(\x80[\x02-\x05](\x95.{8})?\x8A\x0A\x6C\xFC\x9C\x46)",
     {"a PyTorch checkpoint", kExportFromTorch}},
    {R"(\x80[\x02-\x05])", {"a Python pickle, such as a PyTorch checkpoint", kExport}},
    {R"(.{4}\x00{4}\{\s*["}])", {"a safetensors checkpoint", kExport}},
    {R"(.{4}ORTM)", {"an .ort file, ONNX Runtime's own format", kUseSource}},
    {R"([fp]trt)", {"a TensorRT engine", kUseSource}},
    {R"(.{4}TFL3)", {"a TensorFlow Lite model", kExport}},
    {R"(GGUF)", {"a GGUF model", kExport}},
    {R"(\x89HDF)", {"an HDF5 file, such as a Keras model", kExport}},
    {R"(\x93NUMPY)", {"a NumPy array", ""}},
    {R"(PK(\x03\x04|\x05\x06))", {"a zip archive", kUnpack}},
    {R"(\x1F\x8B\x08)", {"a gzip archive", kUnpack}},
    {R"(\xFD7zXZ|BZh\d|\x28\xB5\x2F\xFD|7z\xBC\xAF)", {"a compressed archive", kUnpack}},
    {R"(.{257}ustar)", {"a tar archive", kUnpack}},
    {R"(\{\\rtf)", {"a rich text document", "save it as plain text"}},
});

}  // namespace

std::string FileKind::instead_of(std::string_view wanted) const {
  return fmt::format("this is {}, not {}{}{}", name, wanted, advice.empty() ? "" : "; ", advice);
}

bool starts_like(std::string_view contents, const char* pattern) {
  constexpr std::size_t kTellingBytes = 4096;
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  std::string_view start = contents.substr(0, kTellingBytes);
  return RE2::Consume(&start, RE2(pattern, options));
}

std::optional<FileKind> guess_file_kind(std::string_view contents) {
  for (const Signature& signature : kSignatures) {
    if (starts_like(contents, signature.start)) return signature.kind;
  }
  return std::nullopt;
}

}  // namespace regraft
