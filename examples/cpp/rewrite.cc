// usage: rewrite MODEL OUT
#include <regraft/regraft.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  regraft::Model model = regraft::Model::load(argv[1]);
  const regraft::Target target = regraft::Target::load("default");
  const regraft::Audit audit = regraft::rewrite(model, target, {.dims = {{"batch", 1}}});
  for (const auto& [id, tally] : audit.summary()) std::cout << id << ' ' << tally.fired << '\n';
  model.save(argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
