#include "graph/io/npy.h"

#include <fmt/format.h>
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
  if (is_fortran != "False")
    throw Error(path, "the array is in Fortran order; save numpy.ascontiguousarray of it");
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
  return make_tensor(known->second, std::move(dims), Bytes(file, offset, file->size() - offset));
}

}  // namespace regraft::ir
