#include "engine/audit/hash.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace regraft::engine {

std::string sha256(const Bytes& bytes) {
  const auto require = [](int status) {
    if (status != 1) throw std::runtime_error("OpenSSL cannot compute SHA-256");
  };
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  require(EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr));
  bytes.stream([&](std::string_view part) {
    require(EVP_DigestUpdate(context.get(), part.data(), part.size()));
  });
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace regraft::engine
