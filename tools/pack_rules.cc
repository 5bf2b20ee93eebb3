// A step of the build: writes the source file that defines `packed_builtin_files`.
//
// usage: pack-rules OUTPUT

#include <absl/strings/escaping.h>
#include <fmt/os.h>

#include <cstdio>
#include <exception>

#include "engine/yaml/yaml_pack.h"

int main(int argc, char** argv) try {
  using regraft::matcher::SourceFile;
  if (argc != 2) return 2;
  regraft::matcher::Diagnostics diagnostics;
  std::string entries;
  for (const auto& [path, text] : regraft::engine::builtin_files()) {
    const auto file = std::make_shared<SourceFile>(std::string(path), std::string(text));
    if (const auto tree = regraft::engine::parse_yaml(file, diagnostics))
      entries += fmt::format("    \"{}\"sv,\n", absl::CEscape(regraft::engine::pack(*tree)));
  }
  std::move(diagnostics).finish();
  fmt::output_file(argv[1]).print(R"(#include "engine/yaml/yaml_pack.h"

std::span<const std::string_view> regraft::engine::packed_builtin_files() {{
  using namespace std::string_view_literals;
  static constexpr std::string_view kTrees[] = {{
{}  }};
  return kTrees;
}}
)",
                                  entries);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
