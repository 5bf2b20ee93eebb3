#include "graph/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "regraft/error.h"

namespace regraft::ir {
namespace {

constexpr auto kDescriptions = std::to_array<std::pair<std::string_view, DType>>({
    {"|b1", DType::Bool},
    {"|i1", DType::Int8},
    {"<i2", DType::Int16},
    {"<i4", DType::Int32},
    {"<i8", DType::Int64},
    {"|u1", DType::UInt8},
    {"<u2", DType::UInt16},
    {"<u4", DType::UInt32},
    {"<u8", DType::UInt64},
    {"<f2", DType::Float16},
    {"<f4", DType::Float32},
    {"<f8", DType::Float64},
});

/// NumPy saves a transposed array as it lies in memory, with its first axis changing fastest.
std::string in_c_order(const std::string& raw, const std::vector<std::int64_t>& dims,
                       std::size_t width) {
  std::string ordered(raw.size(), '\0');
  for (std::size_t from = 0; from < raw.size() / width; ++from) {
    std::size_t rest = from;
    std::size_t to = 0;
    for (const std::int64_t size : dims) {
      to = (to * size) + (rest % size);
      rest /= size;
    }
    raw.copy(&ordered[to * width], width, from * width);
  }
  return ordered;
}

}  // namespace

TensorRef load_npy(const Source& source) {
  const std::filesystem::path& path = source.path;
  const std::shared_ptr<File> file = File::of(source);
  constexpr std::uint64_t kLongestHeader = 4096;
  const std::string start = Bytes(file, 0, file->size()).read(0, kLongestHeader);
  const RE2 header(R"((?s)\x93NUMPY.{4,6}\{'descr': '([^']*)', 'fortran_order': (\w+), )"
                   R"('shape': \(([\d, ]*)\),? *\} *\n)",
                   RE2::Latin1);
  std::string_view rest = start;
  std::string description;
  std::string is_fortran;
  std::string_view sizes;
  if (!RE2::Consume(&rest, header, &description, &is_fortran, &sizes))
    throw Error(path, "it is not a .npy file of one array; write it with numpy.save");
  const auto* known =
      std::ranges::find(kDescriptions, description, &std::pair<std::string_view, DType>::first);
  if (known == kDescriptions.end())
    throw Error(path, fmt::format("its element type '{}' is no plain number or bool", description));

  std::vector<std::int64_t> dims;
  for (std::int64_t size = 0; RE2::Consume(&sizes, R"((\d+),? *)", &size);) dims.push_back(size);
  const std::uint64_t offset = start.size() - rest.size();
  const std::optional<std::int64_t> count = element_count(dims);
  if (!count || !sizes.empty() || raw_size(known->second, *count) != file->size() - offset)
    throw Error(path, "its size does not fit its shape");
  Bytes raw(file, offset, file->size() - offset);
  if (is_fortran == "True") raw = Bytes(in_c_order(raw.read(), dims, raw_size(known->second, 1)));
  return make_tensor(known->second, std::move(dims), std::move(raw));
}

std::optional<std::string> npy_header(const Tensor& tensor) {
  const auto* known =
      std::ranges::find(kDescriptions, tensor.dtype, &std::pair<std::string_view, DType>::second);
  if (known == kDescriptions.end()) return std::nullopt;
  constexpr std::string_view kStart("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64, kLengthBytes = 2;
  std::string fields =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", known->first,
                  fmt::join(tensor.dims, ", "), tensor.dims.size() == 1 ? "," : "");
  fields.append(kAlignment - 1 - ((kStart.size() + kLengthBytes + fields.size()) % kAlignment),
                ' ');
  fields += '\n';
  return fmt::format("{}{}{}{}", kStart, static_cast<char>(fields.size() & 0xFFU),
                     static_cast<char>(fields.size() >> 8U), fields);
}

}  // namespace regraft::ir
