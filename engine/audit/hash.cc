#include "engine/audit/hash.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mbedtls/sha256.h>

#include <array>
#include <string_view>

namespace regraft::engine {

std::string sha256(const Bytes& bytes) {
  // These fail only for wrong arguments, and the context owns nothing.
  mbedtls_sha256_context context{};
  mbedtls_sha256_starts(&context, /*is224=*/0);
  bytes.stream([&](std::string_view part) {
    mbedtls_sha256_update(&context, reinterpret_cast<const unsigned char*>(part.data()),
                          part.size());
  });
  std::array<unsigned char, 32> digest{};
  mbedtls_sha256_finish(&context, digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace regraft::engine
