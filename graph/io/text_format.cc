#include "graph/io/text_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <sstream>
#include <vector>

#include "graph/ir/tensor.h"
#include "graph/ir/wire.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// ONNX's parser, which also reports where it stopped.
class Parser : public onnx::OnnxParser {
 public:
  using OnnxParser::OnnxParser;
  std::size_t offset() const { return pos_; }
};

Diagnostic locate(std::string_view text, std::size_t offset, const std::filesystem::path& path,
                  std::string message) {
  offset = std::min(offset, text.find_last_not_of(" \t\r\n") + 1);
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  const std::string_view line =
      text.substr(line_start, text.find_first_of("\r\n", offset) - line_start);
  constexpr std::size_t kLongestShownLine = 300;
  return {.message = std::move(message),
          .file = path.string(),
          .line = static_cast<int>(std::ranges::count(before, '\n')) + 1,
          .column = static_cast<int>(count_characters(before.substr(line_start))) + 1,
          .length = 1,
          .source_line = std::string(line.size() <= kLongestShownLine ? line : "")};
}

/// The shortest text that reads back as `value`, and as a float.
template <typename Real>
std::string format_real(Real value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

template <typename Stored, typename Typed>
std::vector<std::string> format_all(const onnx::TensorProto& tensor, const Typed& typed) {
  std::vector<Stored> values(typed.begin(), typed.end());
  if (!tensor.raw_data().empty()) {
    values.resize(tensor.raw_data().size() / sizeof(Stored));
    std::memcpy(values.data(), tensor.raw_data().data(), values.size() * sizeof(Stored));
  }
  std::vector<std::string> words;
  for (const Stored value : values) {
    if constexpr (std::is_floating_point_v<Stored>) {
      words.push_back(format_real(value));
    } else {
      words.push_back(std::to_string(value));
    }
  }
  return words;
}

/// Raw data packs them, but the typed field has a number for each.
std::vector<std::string> format_six_bit_codes(const onnx::TensorProto& tensor) {
  const Elements elements(*make_tensor(static_cast<DType>(tensor.data_type()),
                                       {tensor.dims().begin(), tensor.dims().end()},
                                       Bytes(tensor.raw_data())));
  std::vector<std::string> words;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const auto code = encode_float(static_cast<DType>(tensor.data_type()), to_double(elements[i]));
    words.push_back(std::to_string(code.value_or(0)));
  }
  return words;
}

/// The numbers of the tensor's typed field, which is what the parser reads.
std::vector<std::string> format_elements(const onnx::TensorProto& tensor) {
  const auto dtype = static_cast<DType>(tensor.data_type());
  if (info(dtype).bits == 6 && !tensor.raw_data().empty()) return format_six_bit_codes(tensor);
  switch (typed_encoding(dtype)) {
    case Encoding::Floats: return format_all<float>(tensor, tensor.float_data());
    case Encoding::Doubles: return format_all<double>(tensor, tensor.double_data());
    case Encoding::Int64s: return format_all<std::int64_t>(tensor, tensor.int64_data());
    default: break;
  }
  switch (dtype) {
    case DType::UInt64: return format_all<std::uint64_t>(tensor, tensor.uint64_data());
    case DType::UInt32: return format_all<std::uint32_t>(tensor, tensor.uint64_data());
    case DType::Int32: return format_all<std::int32_t>(tensor, tensor.int32_data());
    case DType::Int16: return format_all<std::int16_t>(tensor, tensor.int32_data());
    case DType::Int8: return format_all<std::int8_t>(tensor, tensor.int32_data());
    default:
      return info(dtype).bits == 16 ? format_all<std::uint16_t>(tensor, tensor.int32_data())
                                    : format_all<std::uint8_t>(tensor, tensor.int32_data());
  }
}

/// ONNX's printer drops the elements of packed and complex types. So it is given each tensor
/// as external data, and what it prints for that is then exchanged for the exact elements.
class Printer {
 public:
  explicit Printer(std::filesystem::path path) : path_(std::move(path)) {}

  PrintedModel print(onnx::ModelProto& model) {
    if (model.training_info_size() > 0) refuse("training information");
    lost_annotations_ = model.configuration_size() > 0;
    prepare(*model.mutable_graph());
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      if (function.attribute_proto_size() > 0) refuse("the default attributes of a function");
      note_annotations(function);
      lost_annotations_ |= function.value_info_size() > 0;
      for (onnx::NodeProto& node : *function.mutable_node()) prepare(node);
    }
    std::ostringstream stream;
    onnx::operator<<(stream, model);
    return {fill_in(stream.view()) + "\n", lost_annotations_};
  }

 private:
  // A name or a string that holds this has its quotes escaped.
  static constexpr std::string_view kPlaceholder = "[\"\x01\": \"\"]";

  [[noreturn]] void refuse(std::string_view what) const {
    throw Error(path_, fmt::format("ONNX's text syntax cannot hold {}; write a .onnx file", what));
  }

  template <typename Proto>
  void note_annotations(const Proto& proto) {
    lost_annotations_ |= !proto.doc_string().empty() || proto.metadata_props_size() > 0;
  }

  // These go in the printer's order.
  void prepare(onnx::GraphProto& graph) {
    if (graph.sparse_initializer_size() > 0) refuse("a sparse initializer");
    note_annotations(graph);
    lost_annotations_ |= graph.quantization_annotation_size() > 0;
    for (const auto* declarations : {&graph.input(), &graph.output(), &graph.value_info()}) {
      for (const onnx::ValueInfoProto& declaration : *declarations) note_annotations(declaration);
    }
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) prepare(tensor);
    for (onnx::NodeProto& node : *graph.mutable_node()) prepare(node);
  }

  void prepare(onnx::NodeProto& node) {
    note_annotations(node);
    if (node.name().empty()) node.clear_name();
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_sparse_tensor() || attribute.sparse_tensors_size() > 0)
        refuse("a sparse tensor");
      if (attribute.has_t()) prepare(*attribute.mutable_t());
      for (onnx::TensorProto& tensor : *attribute.mutable_tensors()) prepare(tensor);
      if (attribute.has_g()) prepare(*attribute.mutable_g());
      for (onnx::GraphProto& graph : *attribute.mutable_graphs()) prepare(graph);
    }
  }

  void prepare(onnx::TensorProto& tensor) {
    note_annotations(tensor);
    if (!onnx::TensorProto::DataType_IsValid(tensor.data_type()))
      refuse("an element type that is newer than regraft's ONNX");
    if (tensor.string_data_size() > 0) return;
    elements_.push_back(fmt::format("{{{}}}", fmt::join(format_elements(tensor), ", ")));
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    tensor.add_external_data()->set_key("\x01");
  }

  std::string fill_in(std::string_view printed) const {
    std::string text;
    for (const std::string& elements : elements_) {
      const std::size_t at = printed.find(kPlaceholder);
      if (at == std::string_view::npos) refuse("one of the model's tensors");
      text += printed.substr(0, at);
      text += text.ends_with(' ') ? elements : " " + elements;
      printed.remove_prefix(at + kPlaceholder.size());
    }
    return text.append(printed);
  }

  std::filesystem::path path_;
  std::vector<std::string> elements_;
  bool lost_annotations_ = false;
};

}  // namespace

bool is_text_format(const std::filesystem::path& path) { return path.extension() == ".onnxtxt"; }

std::string parse_text_model(std::string_view text, const std::filesystem::path& path) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // ONNX's parser would stop there as if the text had ended.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos)
    throw Error({locate(text, nul, path, "not valid ONNX text: it has a NUL byte")});
  const std::string terminated(text);
  Parser parser(terminated.c_str());
  onnx::ModelProto model;
  if (const onnx::Common::Status status = parser.Parse(model); !status.IsOK()) {
    // The last line is the cause; the others give the place.
    const std::string cause = status.ErrorMessage().substr(status.ErrorMessage().rfind('\n') + 1);
    throw Error({locate(text, parser.offset(), path, "not valid ONNX text: " + cause)});
  }
  if (!model.has_ir_version()) {
    throw Error(path,
                R"(the model needs a header such as <ir_version: 10, opset_import: ["" : 21]>)");
  }
  return model.SerializeAsString();
}

PrintedModel print_text_model(std::string_view encoded, const std::filesystem::path& path) {
  onnx::ModelProto model;
  if (!wire::parse(encoded, model))
    throw Error(path, "the model is too large, or nested too deep, for text; write a .onnx file");
  PrintedModel printed = Printer(path).print(model);
  try {
    static_cast<void>(parse_text_model(printed.text, path));
  } catch (const Error& error) {
    throw Error(path,
                fmt::format("ONNX's parser could not read this model back ({}); write a .onnx file",
                            error.diagnostics().front().message));
  }
  return printed;
}

}  // namespace regraft::ir
