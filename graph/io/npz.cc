// A `.npz` file is a ZIP archive of `.npy` files, stored or deflated.

#include <fmt/format.h>
#include <zlib.h>

#include <cstdint>
#include <cstring>

#include "graph/io/npy.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

class Archive {
 public:
  explicit Archive(const Source& source) : path_(source.path), bytes_(read_file(source)) {}

  std::map<std::string, TensorRef> arrays() const {
    const std::size_t end = bytes_.rfind("PK\x05\x06");
    if (end == std::string::npos) refuse();
    std::map<std::string, TensorRef> arrays;
    std::size_t entry = number<std::uint32_t>(end + 16);
    for (int left = number<std::uint16_t>(end + 10); left > 0; --left) {
      if (part(entry, 4) != "PK\x01\x02") refuse();
      constexpr std::string_view kSuffix = ".npy";
      const std::string_view name = part(entry + 46, number<std::uint16_t>(entry + 28));
      if (!name.ends_with(kSuffix)) refuse();
      const std::string member = fmt::format("{}:{}", path_.string(), printable(name));
      arrays.emplace(name.substr(0, name.size() - kSuffix.size()),
                     load_npy(Source::in_memory(member, contents(entry))));
      entry +=
          46 + name.size() + number<std::uint16_t>(entry + 30) + number<std::uint16_t>(entry + 32);
    }
    return arrays;
  }

 private:
  /// Of the member that has this entry in the central directory.
  std::string contents(std::size_t entry) const {
    const std::size_t header = number<std::uint32_t>(entry + 42);
    const std::string_view packed =
        part(header + 30 + number<std::uint16_t>(header + 26) + number<std::uint16_t>(header + 28),
             number<std::uint32_t>(entry + 20));
    if (number<std::uint16_t>(entry + 10) == 0) return std::string(packed);
    // Deflating shrinks nothing more than this, so a small file cannot ask for much memory.
    constexpr std::uint64_t kMostShrinking = 1032;
    const auto size = number<std::uint32_t>(entry + 24);
    if (size > kMostShrinking * packed.size()) refuse();
    std::string result(size, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = reinterpret_cast<Bytef*>(result.data()),
                    .avail_out = size};
    const bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                          inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(result.data()), size);
    if (!is_whole || checksum != number<std::uint32_t>(entry + 16)) refuse();
    return result;
  }

  std::string_view part(std::size_t offset, std::size_t size) const {
    if (offset + size > bytes_.size()) refuse();
    return std::string_view(bytes_).substr(offset, size);
  }

  template <typename Integer>
  Integer number(std::size_t offset) const {
    Integer value = 0;
    const std::string_view bytes = part(offset, sizeof(value));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  [[noreturn]] void refuse() const {
    throw Error(path_, "it is not a .npz file of less than 2 GiB; write it with numpy.savez");
  }

  std::filesystem::path path_;
  std::string bytes_;
};

}  // namespace

std::map<std::string, TensorRef> load_npz(const Source& source) { return Archive(source).arrays(); }

}  // namespace regraft::ir
