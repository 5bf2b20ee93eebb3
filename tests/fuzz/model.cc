// Fuzzes the model reader. Any bytes give an `Error` or a model; all of that model's tensors can be
// read; and what is written of it reads back as the same.

#include <cstdint>
#include <stdexcept>

#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/text_format.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

void read_elements(const TensorRef& tensor) {
  if (!tensor || !Elements::readable(tensor->dtype)) return;
  const Elements elements(*tensor);
  for (std::int64_t i = 0; i < elements.size(); ++i) static_cast<void>(elements[i]);
}

void read_tensors(const Model& model) {
  model.for_each_graph([](const Graph& graph) {
    for (const Value* value : graph.initializers) read_elements(value->initializer);
  });
  model.for_each_node([](const Node& node) {
    for (const Attribute& attribute : node.attributes) {
      for (const TensorRef& tensor : attribute.all<TensorRef>()) read_elements(tensor);
    }
  });
}

void try_model(std::string_view bytes) {
  Model model;
  try {
    model = bytes.starts_with('<') ? decode_model(parse_text_model(bytes, "m.onnxtxt"), "m.onnxtxt")
                                   : decode_model(bytes, "m.onnx");
    read_tensors(model);
  } catch (const Error&) {
    return;
  }
  const std::string written = encode_model(model);
  if (encode_model(decode_model(written, "m.onnx")) != written)
    throw std::logic_error("the written model reads back as another");
}

}  // namespace
}  // namespace regraft::ir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  regraft::ir::try_model({reinterpret_cast<const char*>(data), size});
  return 0;
}
