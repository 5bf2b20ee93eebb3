// A step of the build: writes the source file that defines `precompiled_files`.
//
// usage: precompile OUTPUT

#include "engine/load/precompile.h"

#include <absl/strings/escaping.h>
#include <fmt/os.h>

#include <cstdio>
#include <exception>

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const std::string image = regraft::engine::precompile_builtin_files();
  fmt::output_file(argv[1]).print(R"(#include "frontends/library/precompiled_files.h"

std::string_view regraft::precompiled_files() {{
  alignas(8) static constexpr char kImage[] = "{}";
  return {{kImage, sizeof kImage - 1}};
}}
)",
                                  absl::CEscape(image));
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
