#include "graph/platform/signals.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "graph/platform/bytes.h"
#include "regraft/error.h"

namespace regraft {

HeldSignals::HeldSignals() {
  sigset_t all{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before_);
}

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void Sweeper::serve(const Host& host) {
  host.wait_until_gone();
  std::error_code ignored;
  std::filesystem::remove_all(host.argument, ignored);
}

Sweeper::Sweeper(const std::filesystem::path& path)
    : path_(std::filesystem::absolute(path)), child_(kRole, path_) {}

Sweeper::~Sweeper() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

TemporaryFolder::TemporaryFolder() {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "regraft-XXXXXX";
  const HeldSignals held;
  if (!::mkdtemp(name.data())) throw_system_error(name, "cannot make a temporary folder");
  path_ = name;
  try {
    sweeper_.emplace(path_);
  } catch (const Error&) {
    ::rmdir(name.c_str());
    throw;
  }
}

void write_scratch_file(const std::filesystem::path& path, std::string_view start,
                        const Bytes& rest) {
  std::ofstream file(path, std::ios::binary);
  file << start;
  rest.stream([&](std::string_view piece) { file << piece; });
  if (!file.flush()) throw_system_error(path, "cannot write it");
}

}  // namespace regraft
