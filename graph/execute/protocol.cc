#include "graph/execute/protocol.h"

namespace regraft::analysis::protocol {

void put(Channel& channel, const std::string& text) {
  put(channel, text.size());
  channel.write(text);
}

void get(Channel& channel, std::string& text) {
  text.resize(receive<std::size_t>(channel));
  channel.read(text);
}

void put(Channel& channel, const ir::TensorRef& tensor) {
  put(channel, tensor->dtype);
  put(channel, tensor->dims);
  if (tensor->dtype == ir::DType::String) return put(channel, tensor->strings);
  const Bytes raw = tensor->raw();
  put(channel, static_cast<std::size_t>(raw.size()));
  raw.stream([&](std::string_view piece) { channel.write(piece); });
}

void get(Channel& channel, ir::TensorRef& tensor) {
  const auto dtype = receive<ir::DType>(channel);
  auto dims = receive<std::vector<std::int64_t>>(channel);
  tensor = dtype == ir::DType::String
               ? ir::make_tensor(std::move(dims), receive<std::vector<std::string>>(channel))
               : ir::make_tensor(dtype, std::move(dims), Bytes(receive<std::string>(channel)));
}

void put(Channel& channel, const RuntimeValue& value) {
  put(channel, value.kind);
  value.tensor ? put(channel, value.tensor) : put(channel, value.items);
}

void get(Channel& channel, RuntimeValue& value) {
  get(channel, value.kind);
  value.kind == RuntimeValue::Kind::Tensor ? get(channel, value.tensor) : get(channel, value.items);
}

void put(Channel& channel, const Session::Inputs::value_type& input) {
  put(channel, input.first);
  put(channel, input.second);
}

void get(Channel& channel, Session::Inputs::value_type& input) {
  get(channel, input.first);
  get(channel, input.second);
}

void put(Channel& channel, const EncodedModel& model) {
  put(channel, model.bytes);
  put(channel, model.file.string());
}

void get(Channel& channel, EncodedModel& model) {
  get(channel, model.bytes);
  model.file = receive<std::string>(channel);
}

}  // namespace regraft::analysis::protocol
