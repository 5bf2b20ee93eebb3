#include "graph/platform/signals.h"

#include <fstream>

#include "graph/platform/file_system.h"

namespace regraft {

void Sweeper::serve(const Host& host) {
  host.wait_until_gone();
  remove_tree(host.argument);
}

Sweeper::Sweeper(const std::filesystem::path& path)
    : path_(std::filesystem::absolute(path)), child_(kRole, path_.string()) {}

Sweeper::~Sweeper() { remove_tree(path_); }

TemporaryFolder::TemporaryFolder()
    : path_(temporary_in(std::filesystem::absolute(std::filesystem::temp_directory_path()))),
      sweeper_(path_) {
  if (!create_private_folder(path_)) throw_system_error(path_, "cannot make a temporary folder");
}

void write_scratch_file(const std::filesystem::path& path, std::string_view start,
                        const Bytes& rest) {
  std::ofstream file(path, std::ios::binary);
  file << start;
  rest.stream([&](std::string_view piece) { file << piece; });
  if (!file.flush()) throw_system_error(path, "cannot write it");
}

}  // namespace regraft
