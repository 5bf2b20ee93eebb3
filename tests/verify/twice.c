// A library of one custom op for ONNX Runtime: com.acme.Twice doubles a vector of floats.

#include <onnxruntime_c_api.h>

static const OrtApi* api;

static void compute(void* kernel, OrtKernelContext* context) {
  const OrtValue* input;
  OrtValue* output;
  size_t bytes;
  float *x, *y;
  api->KernelContext_GetInput(context, 0, &input);
  api->GetTensorSizeInBytes(input, &bytes);
  const int64_t count = bytes / sizeof(float);
  api->KernelContext_GetOutput(context, 0, &count, 1, &output);
  api->GetTensorMutableData((OrtValue*)input, (void**)&x);
  api->GetTensorMutableData(output, (void**)&y);
  for (int64_t i = 0; i < count; ++i) y[i] = 2 * x[i];
}

static void* create(const OrtCustomOp* op, const OrtApi* same, const OrtKernelInfo* info) {
  return NULL;
}
static void destroy(void* kernel) {}
static const char* name(const OrtCustomOp* op) { return "Twice"; }
static const char* provider(const OrtCustomOp* op) { return NULL; }
static size_t one(const OrtCustomOp* op) { return 1; }
static ONNXTensorElementDataType type(const OrtCustomOp* op, size_t index) {
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}
static OrtCustomOpInputOutputCharacteristic required(const OrtCustomOp* op, size_t index) {
  return INPUT_OUTPUT_REQUIRED;
}

static const OrtCustomOp twice = {
    .version = 8,  // Later ones need more functions.
    .CreateKernel = create,
    .KernelCompute = compute,
    .KernelDestroy = destroy,
    .GetName = name,
    .GetExecutionProviderType = provider,
    .GetInputTypeCount = one,
    .GetInputType = type,
    .GetOutputTypeCount = one,
    .GetOutputType = type,
    .GetInputCharacteristic = required,
    .GetOutputCharacteristic = required,
};

OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  api = base->GetApi(ORT_API_VERSION);
  OrtCustomOpDomain* domain;
  api->CreateCustomOpDomain("com.acme", &domain);
  api->CustomOpDomain_Add(domain, &twice);
  return api->AddCustomOpDomain(options, domain);
}
