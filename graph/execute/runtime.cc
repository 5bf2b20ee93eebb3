#include "graph/execute/runtime.h"

#include <absl/base/no_destructor.h>
#include <core/session/onnxruntime_cxx_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "graph/execute/older_opset.h"
#include "graph/io/encode.h"
#include "graph/io/save.h"
#include "graph/platform/signals.h"
#include "graph/platform/system.h"
#include "regraft/error.h"

namespace regraft::analysis {
namespace {

/// The runtime reports its use to its makers, and only this stops its first report. It is also done
/// as regraft is loaded, when no thread of ours can be reading the environment.
[[gnu::constructor]] void disable_telemetry() {
  set_environment_variable("ORT_DISABLE_TELEMETRY", "1");
}

const OrtApiBase& open_library() {
  disable_telemetry();
  void* entry = load_symbol(REGRAFT_RUNTIME, "OrtGetApiBase");
  return *reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
}

/// Must come before any other use of `Ort`. It is never destroyed, since the runtime's own statics
/// may go first.
const Ort::Env& environment() {
  static const absl::NoDestructor<Ort::Env> kEnvironment([] {
    const OrtApi* api = open_library().GetApi(ORT_API_VERSION);
    if (!api) throw Error(REGRAFT_RUNTIME, "this ONNX Runtime is older than regraft needs");
    Ort::InitApi(api);
    return Ort::Env(ORT_LOGGING_LEVEL_FATAL, "regraft");
  }());
  return *kEnvironment;
}

/// The runtime numbers element types as ONNX does up to this one, and then in its own order.
constexpr ir::DType kLastNumberedAlike = ir::DType::Float4E2M1;
constexpr std::array kLaterDTypes{ir::DType::UInt2, ir::DType::Int2, ir::DType::Float8E8M0};
constexpr int kFirstLaterNumber = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2;
static_assert(static_cast<int>(kLastNumberedAlike) + 1 == kFirstLaterNumber);

ir::DType from_runtime(ONNXTensorElementDataType type) {
  const auto dtype = static_cast<ir::DType>(type);
  if (dtype > ir::DType::Unknown && dtype <= kLastNumberedAlike) return dtype;
  const auto place = static_cast<std::size_t>(type - kFirstLaterNumber);
  if (place >= kLaterDTypes.size())
    throw RuntimeError("an output has an element type that regraft cannot read");
  return kLaterDTypes[place];
}

Ort::Value allocate(ir::DType dtype, const std::vector<std::int64_t>& dims) {
  const auto* later = std::ranges::find(kLaterDTypes, dtype);
  if (dtype <= kLastNumberedAlike || later != kLaterDTypes.end()) {
    const auto type = static_cast<ONNXTensorElementDataType>(
        dtype <= kLastNumberedAlike ? static_cast<int>(dtype)
                                    : kFirstLaterNumber + (later - kLaterDTypes.begin()));
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), dims.data(),
                                                dims.size(), type);
    // A system's own runtime may be an older one, which makes a later type of another size.
    if (dtype <= kLastNumberedAlike || value.GetTensorTypeAndShapeInfo().GetElementType() == type)
      return value;
  }
  throw RuntimeError(fmt::format("it takes no tensor of type {}", ir::info(dtype).name));
}

Ort::Value to_runtime(const ir::Tensor& tensor) {
  Ort::Value value = allocate(tensor.dtype, tensor.dims);
  for (std::size_t i = 0; i < tensor.strings.size(); ++i) {
    const std::string& text = tensor.strings[i];
    text.copy(value.GetResizedStringTensorElementBuffer(i, text.size()), text.size());
  }
  auto* destination = static_cast<char*>(value.GetTensorMutableRawData());
  tensor.raw().stream(
      [&](std::string_view piece) { destination += piece.copy(destination, piece.size()); });
  return value;
}

Ort::Value to_runtime(const RuntimeValue& value) {
  if (value.tensor) return to_runtime(*value.tensor);
  std::vector<Ort::Value> items;
  for (const RuntimeValue& item : value.items) items.push_back(to_runtime(item));
  return value.kind == RuntimeValue::Kind::Map ? Ort::Value::CreateMap(items[0], items[1])
                                               : Ort::Value::CreateSequence(items);
}

ir::TensorRef tensor_from_runtime(const Ort::Value& value) {
  const Ort::TensorTypeAndShapeInfo type = value.GetTensorTypeAndShapeInfo();
  const ir::DType dtype = from_runtime(type.GetElementType());
  const std::size_t count = type.GetElementCount();
  if (dtype == ir::DType::String) {
    std::vector<std::string> strings(count);
    for (std::size_t i = 0; i < count; ++i) strings[i] = value.GetStringTensorElement(i);
    return ir::make_tensor(type.GetShape(), std::move(strings));
  }
  std::string raw(ir::raw_size(dtype, static_cast<std::int64_t>(count)), '\0');
  if (!raw.empty()) std::memcpy(raw.data(), value.GetTensorRawData(), raw.size());
  // The bits after the last packed element are whatever the buffer held.
  if (const std::size_t used = count * ir::info(dtype).bits % 8; used != 0) {
    raw.back() = static_cast<char>(static_cast<unsigned char>(raw.back()) & ((1U << used) - 1));
  }
  return ir::make_tensor(dtype, type.GetShape(), Bytes(std::move(raw)));
}

RuntimeValue from_runtime(const Ort::Value& value) {
  if (!value || !value.HasValue()) return {};
  if (value.IsTensor()) return tensor_from_runtime(value);
  const ONNXType type = value.GetTypeInfo().GetONNXType();
  if (type != ONNX_TYPE_SEQUENCE && type != ONNX_TYPE_MAP)
    throw RuntimeError("an output is of a kind that regraft cannot read");
  std::vector<RuntimeValue> items(value.GetCount());
  for (int i = 0; RuntimeValue& item : items)
    item = from_runtime(value.GetValue(i++, Ort::AllocatorWithDefaultOptions()));
  using enum RuntimeValue::Kind;
  return {type == ONNX_TYPE_MAP ? Map : Sequence, std::move(items)};
}

Ort::SessionOptions plain_options(const std::vector<std::string>& custom_ops) {
  environment();
  Ort::SessionOptions options;
  for (const std::string& library : custom_ops)
    options.RegisterCustomOpsLibrary(std::filesystem::path(library).c_str());
  options.SetGraphOptimizationLevel(ORT_DISABLE_ALL)
      .SetIntraOpNumThreads(1)
      .DisableCpuMemArena()
      .DisableMemPattern()
      // A packed weight is summed in another order, so folding alone would change the results.
      .AddConfigEntry("session.disable_prepacking", "1")
      .SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  return options;
}

class LocalSession final : public Session {
 public:
  LocalSession(const Ort::SessionOptions& options, const EncodedModel& model)
      : session_(open(options, model)), outputs_(session_.GetOutputNames()) {}

  std::vector<RuntimeValue> run_values(const Inputs& given) override;

 private:
  Ort::Session open(const Ort::SessionOptions& options, const EncodedModel& model);

  std::optional<TemporaryFolder> folder_;  ///< For a file that had to be written anew.
  Ort::Session session_;
  std::vector<std::string> outputs_;
};

Ort::Session LocalSession::open(const Ort::SessionOptions& options, const EncodedModel& model) {
  if (const std::optional<ir::Model> older = at_older_opset(model)) {
    if (model.file.empty()) return open(options, {.bytes = ir::encode_model(*older)});
    const std::filesystem::path file = folder_.emplace().path() / "model.onnx";
    ir::save_model(*older, file);
    return open(options, {.file = file});
  }
  if (!model.file.empty()) return {environment(), model.file.c_str(), options};
  return {environment(), model.bytes.data(), model.bytes.size(), options};
}

std::vector<RuntimeValue> LocalSession::run_values(const Inputs& given) try {
  std::vector<const char*> input_names;
  std::vector<Ort::Value> inputs;
  for (const auto& [name, value] : given) {
    if (value.kind == RuntimeValue::Kind::None) continue;
    input_names.push_back(name.c_str());
    inputs.push_back(to_runtime(value));
  }
  std::vector<const char*> output_names;
  for (const std::string& name : outputs_) output_names.push_back(name.c_str());

  std::vector<RuntimeValue> outputs;
  for (const Ort::Value& value :
       session_.Run(Ort::RunOptions(), input_names.data(), inputs.data(), inputs.size(),
                    output_names.data(), output_names.size())) {
    outputs.push_back(from_runtime(value));
  }
  return outputs;
} catch (const Ort::Exception& error) {
  throw RuntimeError(error.what());
}

}  // namespace

std::string_view runtime_version() { return open_library().GetVersionString(); }

LocalRunner::LocalRunner(std::vector<std::string> custom_ops) : custom_ops_(std::move(custom_ops)) {
  environment();
  for (const std::string& library : custom_ops_) {
    try {
      // For good, since the runtime would unload it with each session.
      load_symbol(library, "RegisterCustomOps");
      plain_options({library});
    } catch (const Ort::Exception& error) {
      throw Error("", fmt::format("cannot register the ops of {}: {}", library, error.what()));
    }
  }
}

std::unique_ptr<Session> LocalRunner::load(const EncodedModel& model) try {
  return std::make_unique<LocalSession>(plain_options(custom_ops_), model);
} catch (const Ort::Exception& error) {
  throw RuntimeError(error.what());
}

}  // namespace regraft::analysis
