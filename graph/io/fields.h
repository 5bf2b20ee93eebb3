// The numbers, from onnx.proto, of the fields that regraft interprets.
#pragma once

namespace regraft::ir::field {

namespace model {
constexpr int kIrVersion = 1, kGraph = 7, kOpsetImport = 8, kMetadata = 14, kTrainingInfo = 20,
              kFunction = 25;
}
namespace training {
constexpr int kInitialization = 1, kAlgorithm = 2;
}
namespace opset {
constexpr int kDomain = 1, kVersion = 2;
}
namespace function {
constexpr int kName = 1, kInput = 4, kOutput = 5, kAttribute = 6, kNode = 7, kOpsetImport = 9,
              kDomain = 10, kDefault = 11, kValueInfo = 12, kOverload = 13;
}
namespace graph {
constexpr int kNode = 1, kName = 2, kInitializer = 5, kInput = 11, kOutput = 12, kValueInfo = 13,
              kQuantization = 14, kSparseInitializer = 15;
}
namespace node {
constexpr int kInput = 1, kOutput = 2, kName = 3, kOpType = 4, kAttribute = 5, kDocString = 6,
              kDomain = 7, kOverload = 8, kMetadata = 9, kDeviceConfiguration = 10;
}
namespace device_configuration {
constexpr int kShardingSpec = 2;
}
namespace sharding_spec {
constexpr int kTensorName = 1;
}
namespace attribute {
constexpr int kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6, kFloats = 7,
              kInts = 8, kStrings = 9, kTensors = 10, kGraphs = 11, kType = 20, kReference = 21,
              kSparseTensor = 22, kSparseTensors = 23;
}
/// Those that hold numbers are `Encoding`'s.
namespace tensor {
constexpr int kDims = 1, kDataType = 2, kStrings = 6, kName = 8, kExternalData = 13,
              kDataLocation = 14;
}
namespace sparse_tensor {
constexpr int kValues = 1, kIndices = 2, kDims = 3;
}
namespace value_info {
constexpr int kName = 1;
}
namespace quantization {
constexpr int kTensorName = 1, kParameters = 2;
}
namespace entry {
constexpr int kKey = 1, kValue = 2;
}

}  // namespace regraft::ir::field
