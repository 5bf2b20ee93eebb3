#include "graph/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "graph/support/number.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

struct NumpyType {
  DType dtype;
  std::string_view description;  ///< As `numpy.save` writes it.
  std::string_view spellings;  ///< An RE2 pattern for what `numpy.dtype` takes, without the order.
};

constexpr auto kNumpyTypes = std::to_array<NumpyType>({
    {DType::Bool, "|b1", R"(b1|\?|bool)"},
    {DType::Int8, "|i1", "i1|b|int8"},
    {DType::Int16, "<i2", "i2|h|int16"},
    {DType::Int32, "<i4", "i4|i|int32"},
    {DType::Int64, "<i8", "i8|q|int64"},
    {DType::UInt8, "|u1", "u1|B|uint8"},
    {DType::UInt16, "<u2", "u2|H|uint16"},
    {DType::UInt32, "<u4", "u4|I|uint32"},
    {DType::UInt64, "<u8", "u8|Q|uint64"},
    {DType::Float16, "<f2", "f2|e|float16"},
    {DType::Float32, "<f4", "f4|f|float32"},
    {DType::Float64, "<f8", "f8|d|float64"},
    {DType::Complex64, "<c8", "c8|F|complex64"},
    {DType::Complex128, "<c16", "c16|D|complex128"},
});

struct NpyHeader {
  std::string description;
  bool is_fortran = false;
  std::vector<std::int64_t> dims;
  std::uint64_t size = 0;  ///< Where the elements start.
};

std::optional<std::vector<std::int64_t>> parse_tuple(std::string_view text) {
  std::vector<std::int64_t> dims;
  if (!RE2::Consume(&text, R"(\(\s*)")) return std::nullopt;
  // Python 2 wrote `3L`.
  for (std::int64_t size = 0; RE2::Consume(&text, R"((\d+)L?\s*(?:,\s*|\)$))", &size);)
    dims.push_back(size);
  return text.empty() || text == ")" ? std::optional(dims) : std::nullopt;
}

/// It is a dictionary in Python's syntax, which other writers than NumPy order and space otherwise.
std::optional<NpyHeader> read_header(const Bytes& file) {
  constexpr std::uint64_t kLongest = 1U << 16U;
  const std::string start = file.read(0, kLongest);
  if (start.size() < 12 || !start.starts_with("\x93NUMPY") || start[6] < 1 || start[6] > 3)
    return std::nullopt;
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  const std::uint64_t size = 8 + length_bytes + length;
  if (size > start.size()) return std::nullopt;

  std::string_view text = std::string_view(start).substr(8 + length_bytes, length);
  const RE2 entry(R"(\s*['"](\w+)['"]\s*:\s*('[^']*'|"[^"]*"|\([^)]*\)|\[.*\]|\w+)\s*,?)",
                  RE2::Latin1);
  std::map<std::string, std::string> fields;
  if (!RE2::Consume(&text, R"(\s*\{)")) return std::nullopt;
  for (std::string key, value; RE2::Consume(&text, entry, &key, &value);) fields[key] = value;
  const auto dims = parse_tuple(fields["shape"]);
  const std::string &type = fields["descr"], &order = fields["fortran_order"];
  if (!RE2::FullMatch(text, R"(\s*\}\s*)") || fields.size() != 3 || !dims || type.size() < 2 ||
      (order != "True" && order != "False")) {
    return std::nullopt;
  }
  return NpyHeader{type.substr(1, type.size() - 2), order == "True", *dims, size};
}

/// How a file holds each element.
struct ElementFormat {
  DType dtype = DType::String;
  std::uint64_t width = 0;
  std::uint64_t unit = 1;  ///< The bytes of one number or character.
  bool is_big_endian = false;
};

std::optional<ElementFormat> element_format(std::string_view description) {
  const bool is_big_endian = description.starts_with('>');
  RE2::Consume(&description, "[<>=|]");
  if (description.starts_with('S') || description.starts_with('U')) {
    const std::uint64_t unit = description[0] == 'U' ? 4 : 1;
    const auto length = parse_number<std::uint32_t>(description.substr(1));
    if (!length || *length == 0) return std::nullopt;
    return ElementFormat{DType::String, *length * unit, unit, is_big_endian};
  }
  for (const NumpyType& type : kNumpyTypes) {
    if (!RE2::FullMatch(description, RE2(type.spellings))) continue;
    const std::uint64_t width = raw_size(type.dtype, 1);
    const bool is_complex = info(type.dtype).family == Family::Complex;
    return ElementFormat{type.dtype, width, is_complex ? width / 2 : width, is_big_endian};
  }
  return std::nullopt;
}

std::string in_little_endian(std::string raw, std::size_t unit) {
  for (std::size_t i = 0; i < raw.size(); i += unit) std::reverse(&raw[i], &raw[i] + unit);
  return raw;
}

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

std::string utf8_of(std::string_view utf32) {
  std::string text;
  for (std::size_t i = 0; i < utf32.size(); i += 4) {
    std::uint32_t point = 0;
    std::memcpy(&point, &utf32[i], sizeof(point));
    const unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    constexpr std::array kLeads{0x00U, 0xC0U, 0xE0U, 0xF0U};
    text += static_cast<char>(kLeads[tail] | (point >> (6 * tail)));
    for (unsigned left = tail; left-- > 0;)
      text += static_cast<char>(0x80U | ((point >> (6 * left)) & 0x3FU));
  }
  return text;
}

/// Each is padded with zeros.
std::vector<std::string> strings_of(const Bytes& raw, const ElementFormat& format) {
  std::vector<std::string> strings;
  for (std::uint64_t at = 0; at < raw.size(); at += format.width) {
    const std::string padded = raw.read(at, format.width);
    std::string& text = strings.emplace_back(format.unit == 1 ? padded : utf8_of(padded));
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return strings;
}

}  // namespace

TensorRef load_npy(const Source& source) {
  const std::filesystem::path& path = source.path;
  const std::shared_ptr<File> file = File::of(source);
  std::optional<NpyHeader> header = read_header(File::contents(file));
  if (!header) throw Error(path, "it is not a .npy file of one array; write it with numpy.save");
  const std::optional<ElementFormat> format = element_format(header->description);
  if (!format) {
    throw Error(path, fmt::format("its element type '{}' is no number, bool or string of ONNX",
                                  header->description));
  }
  // Like NumPy, we ignore what follows the array.
  const std::optional<std::int64_t> count = element_count(header->dims);
  if (!count || std::cmp_greater(*count, (file->size() - header->size) / format->width))
    throw Error(path, "its size does not fit its shape");

  Bytes raw(file, header->size, *count * format->width);
  if (format->is_big_endian) raw = Bytes(in_little_endian(raw.read(), format->unit));
  if (header->is_fortran) raw = Bytes(in_c_order(raw.read(), header->dims, format->width));
  if (format->dtype == DType::String)
    return make_tensor(std::move(header->dims), strings_of(raw, *format));
  if (format->dtype == DType::Bool) {
    std::string truths = raw.read();
    for (char& truth : truths) truth = truth == 0 ? 0 : 1;
    raw = Bytes(std::move(truths));
  }
  return make_tensor(format->dtype, std::move(header->dims), std::move(raw));
}

std::optional<std::string> npy_header(const Tensor& tensor) {
  const auto* known = std::ranges::find(kNumpyTypes, tensor.dtype, &NumpyType::dtype);
  if (known == kNumpyTypes.end()) return std::nullopt;
  constexpr std::string_view kStart("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64, kLengthBytes = 2;
  std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   known->description, fmt::join(tensor.dims, ", "),
                                   tensor.dims.size() == 1 ? "," : "");
  fields.append(kAlignment - 1 - ((kStart.size() + kLengthBytes + fields.size()) % kAlignment),
                ' ');
  fields += '\n';
  return fmt::format("{}{}{}{}", kStart, static_cast<char>(fields.size() & 0xFFU),
                     static_cast<char>(fields.size() >> 8U), fields);
}

}  // namespace regraft::ir
