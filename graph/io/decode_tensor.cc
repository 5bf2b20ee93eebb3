#include "graph/io/decode_tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/fields.h"
#include "graph/platform/file_system.h"
#include "graph/platform/system.h"
#include "graph/support/file_kind.h"
#include "graph/support/number.h"
#include "graph/support/paths.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

namespace fs = std::filesystem;

/// Shapes, axes and scalars are read at once, since inference will want them.
constexpr std::uint64_t kLargestLoadedPayload = 1024;

bool is_payload(int number) {
  using enum Encoding;
  return std::ranges::any_of(
      std::array{Floats, Int32s, Int64s, Raw, Doubles, UInt64s},
      [&](Encoding encoding) { return static_cast<int>(encoding) == number; });
}

/// Whether `payload` is exactly `count` varints. It has to be read, but not decoded.
bool holds_varints(const Bytes& payload, std::uint64_t count) {
  const auto is_last_byte = [](unsigned char byte) { return byte < 0x80; };
  std::uint64_t found = 0;
  bool is_whole = true;
  payload.stream([&](std::string_view piece) {
    found += std::ranges::count_if(piece, is_last_byte);
    is_whole = piece.empty() || is_last_byte(piece.back());
  });
  return is_whole && found == count;
}

/// A field of one kind of message that leads to tensors.
struct Nesting {
  Holder outer;
  int field;
  Holder inner;
};
constexpr auto kNestings = std::to_array<Nesting>({
    {Holder::Model, field::model::kTrainingInfo, Holder::Training},
    {Holder::Training, field::training::kInitialization, Holder::Graph},
    {Holder::Training, field::training::kAlgorithm, Holder::Graph},
    {Holder::Graph, field::graph::kNode, Holder::Node},
    {Holder::Graph, field::graph::kInitializer, Holder::Tensor},
    {Holder::Graph, field::graph::kSparseInitializer, Holder::SparseTensor},
    {Holder::Node, field::node::kAttribute, Holder::Attribute},
    {Holder::Attribute, field::attribute::kTensor, Holder::Tensor},
    {Holder::Attribute, field::attribute::kTensors, Holder::Tensor},
    {Holder::Attribute, field::attribute::kGraph, Holder::Graph},
    {Holder::Attribute, field::attribute::kGraphs, Holder::Graph},
    {Holder::Attribute, field::attribute::kSparseTensor, Holder::SparseTensor},
    {Holder::Attribute, field::attribute::kSparseTensors, Holder::SparseTensor},
    {Holder::SparseTensor, field::sparse_tensor::kValues, Holder::Tensor},
    {Holder::SparseTensor, field::sparse_tensor::kIndices, Holder::Tensor},
});

/// What a data file that is too short may be instead, as the end of a message.
std::string stand_in_hint(const std::shared_ptr<const File>& file) {
  const auto kind = guess_file_kind(File::contents(file).read(0, kLargestLoadedPayload));
  return kind ? ": " + kind->instead_of("the data") : "";
}

}  // namespace

std::pair<std::string_view, std::string_view> decode_entry(std::string_view message) {
  std::pair<std::string_view, std::string_view> entry;
  wire::for_each_field(message, [&](const wire::Field& field) {
    if (field.number == field::entry::kKey) entry.first = field.bytes();
    if (field.number == field::entry::kValue) entry.second = field.bytes();
  });
  return entry;
}

void decode_text(const wire::Field& field, std::string& text, std::string& kept) {
  text = field.bytes();
  if (text.empty()) kept += field.whole;
}

TensorRef TensorDecoder::decode(std::string_view message) {
  auto tensor = std::make_shared<Tensor>();
  std::vector<wire::Field> payloads;
  Location location;
  wire::for_each_field(message, [&](const wire::Field& field) {
    using namespace field::tensor;
    if (is_payload(field.number)) return payloads.push_back(field);
    switch (field.number) {
      case kDims: field.append_to(tensor->dims); break;
      case kDataType: tensor->dtype = static_cast<DType>(field.integer()); break;
      case kStrings: tensor->strings.emplace_back(field.bytes()); break;
      case kName: decode_text(field, tensor->name, tensor->kept); break;
      case kExternalData: location.insert(decode_entry(field.bytes())); break;
      case kDataLocation:
        tensor->external = field.integer() == 1;
        if (tensor->external) break;
        [[fallthrough]];
      default: tensor->kept += field.whole;
    }
  });
  if (!element_count(tensor->dims)) {
    fail(*tensor, fmt::format("has the impossible shape {}", tensor->dims));
  }

  // Where a file fills in several fields, runtimes read `raw_data`.
  for (const wire::Field& field : payloads) {
    if (tensor->encoding != Encoding::Raw) tensor->encoding = static_cast<Encoding>(field.number);
  }
  std::erase_if(payloads, [&](const auto& field) {
    return field.number != static_cast<int>(tensor->encoding);
  });
  if (tensor->external) {
    tensor->encoding = Encoding::Raw;
    tensor->payload = external(*tensor, std::move(location));
  } else if (payloads.size() == 1 || tensor->encoding == Encoding::Raw) {
    tensor->payload = embedded(payloads.back().contents);
  } else {
    std::string packed;
    for (const wire::Field& field : payloads) packed += field.contents;
    tensor->payload = Bytes(std::move(packed));
  }
  check_size(*tensor);
  return tensor;
}

SparseTensorRef TensorDecoder::decode_sparse(std::string_view message) {
  auto tensor = std::make_shared<SparseTensor>();
  wire::for_each_field(message, [&](const wire::Field& field) {
    switch (field.number) {
      case field::sparse_tensor::kValues: tensor->values = decode(field.bytes()); break;
      case field::sparse_tensor::kIndices: tensor->indices = decode(field.bytes()); break;
      case field::sparse_tensor::kDims: field.append_to(tensor->dims); break;
      default: tensor->kept += field.whole;
    }
  });
  if (!tensor->values) throw Error(model_, "a sparse tensor has no values");
  if (!element_count(tensor->dims))
    fail(*tensor->values, fmt::format("has the impossible shape {}", tensor->dims));
  return tensor;
}

std::string TensorDecoder::with_data_inside(std::string_view message, Holder holder, int depth) {
  if (holder == Holder::Tensor) {
    const TensorRef tensor = decode(message);
    return tensor->external ? encode_tensor(*tensor) : std::string(message);
  }
  if (holder == Holder::Graph && depth++ > kDeepestSubgraph)
    throw Error(model_, fmt::format("subgraphs are nested more than {} deep", kDeepestSubgraph));
  std::string result;
  wire::for_each_field(message, [&](const wire::Field& field) {
    const auto* nesting = std::ranges::find_if(kNestings, [&](const Nesting& row) {
      return row.outer == holder && row.field == field.number;
    });
    if (nesting == kNestings.end()) {
      result += field.whole;
      return;
    }
    wire::Message rewritten;
    rewritten.bytes(field.number, with_data_inside(field.bytes(), nesting->inner, depth));
    result += std::move(rewritten).flatten();
  });
  return result;
}

Bytes TensorDecoder::embedded(std::string_view contents) const {
  const auto offset = static_cast<std::uint64_t>(contents.data() - bytes_.data());
  if (const Bytes* piece = file_ ? file_->piece_at(offset) : nullptr) return *piece;
  if (!file_ || contents.size() <= kLargestLoadedPayload) return Bytes(std::string(contents));
  // A look at a weight's head maps up to 2 MiB of the file. Those pages can be mapped again.
  constexpr std::size_t kBig = 1U << 20U;
  if (contents.size() >= kBig) release_pages(bytes_.substr(0, offset));
  return {file_, offset, contents.size()};
}

Bytes TensorDecoder::external(const Tensor& tensor, Location location) {
  const auto number = [&](std::string_view key, std::uint64_t otherwise) {
    const std::string_view text = location[key];
    if (text.empty()) return otherwise;
    const auto value = parse_number<std::uint64_t>(text);
    if (!value) fail(tensor, fmt::format("has '{}' as the {} of its external data", text, key));
    return *value;
  };
  const std::shared_ptr<const File> file = data_file(tensor, location["location"]);
  const std::uint64_t offset = number("offset", 0);
  std::uint64_t length = number("length", 0);
  if (length == 0) {
    const bool is_sized = info(tensor.dtype).bits > 0;
    length = is_sized ? raw_size(tensor.dtype, tensor.size()) : file->size() - offset;
  }
  if (offset > file->size() || length > file->size() - offset) {
    fail(tensor, fmt::format("needs {} bytes at offset {} of '{}', which has only {}{}", length,
                             offset, location["location"], file->size(), stand_in_hint(file)));
  }
  const Bytes range(file, offset, length);
  return length <= kLargestLoadedPayload ? Bytes(range.read()) : range;
}

std::shared_ptr<const File> TensorDecoder::data_file(const Tensor& tensor,
                                                     const fs::path& relative) {
  const auto refuse = [&](std::string_view reason) {
    fail(tensor, fmt::format("keeps its data in '{}': {}", relative.string(), reason));
  };
  if (model_.empty()) refuse("a model in memory has no folder, so give the model's path instead");
  const fs::path path = fs::absolute(model_).parent_path() / relative;
  std::shared_ptr<const File>& file = data_files_[path];
  if (file) return file;
  if (relative.empty() || relative.has_root_path() ||
      *relative.lexically_normal().begin() == ".." ||
      relative.string().find('\0') != std::string::npos) {
    refuse("that is not a file in the model's folder");
  }
  std::error_code failure;
  if (!fs::exists(fs::status(path, failure))) refuse("cannot open it: " + failure.message());
  const fs::path real = real_path(path);
  // In a cache such as Hugging Face's, the model and its data are both links into one store.
  if (!is_inside(real, real_path(folder_of(model_))) &&
      !is_inside(real, real_path(model_).parent_path())) {
    refuse("that is a link which leads out of the model's folder");
  }
  try {
    file = File::refer(real);
  } catch (const Error& error) {
    refuse(error.diagnostics().front().message);
  }
  return file;
}

void TensorDecoder::check_size(const Tensor& tensor) const {
  const int bits = info(tensor.dtype).bits;
  if (bits == 0 && tensor.dtype != DType::String) return;
  const auto misfit = [&](std::string_view held) {
    fail(tensor, fmt::format("is {}{}, but holds {}", info(tensor.dtype).name, tensor.dims, held));
  };
  if (tensor.dtype == DType::String) {
    if (std::ssize(tensor.strings) != tensor.size())
      misfit(fmt::format("{} strings", tensor.strings.size()));
    if (tensor.payload.size() > 0) misfit("elements of another type");
    return;
  }
  if (!tensor.strings.empty()) misfit("elements of another type");
  const bool is_raw = tensor.encoding == Encoding::Raw || tensor.encoding == Encoding::Absent;
  if (!is_raw && tensor.encoding != typed_encoding(tensor.dtype))
    misfit("elements of another type");
  if (is_raw || tensor.encoding == Encoding::Floats || tensor.encoding == Encoding::Doubles) {
    if (tensor.payload.size() != raw_size(tensor.dtype, tensor.size())) {
      misfit(fmt::format("{} bytes", tensor.payload.size()));
    }
    return;
  }
  // Each varint holds one element, or one byte of elements if they fill a byte evenly.
  const std::uint64_t count = 8 % bits == 0 ? raw_size(tensor.dtype, tensor.size()) : tensor.size();
  if (!holds_varints(tensor.payload, count)) misfit("another number of elements");
}

void TensorDecoder::fail(const Tensor& tensor, std::string_view problem) const {
  throw Error(model_, tensor.name.empty() ? fmt::format("a tensor {}", problem)
                                          : fmt::format("tensor '{}' {}", tensor.name, problem));
}

}  // namespace regraft::ir
