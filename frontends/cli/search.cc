// `regraft search`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/cli/commands.h"
#include "frontends/cli/misses.h"
#include "regraft/explain.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct SearchFlags {
  std::filesystem::path model;
  Query query;
  RewriteOptions interface;
  bool all = false;
};

void print_matches(const std::vector<Match>& matches) {
  for (const Match& match : matches) {
    print_line(describe(match.root));
    Table table;
    for (const Match::Binding& binding : match.bindings) {
      table.push_back({"  " + binding.name, binding.value,
                       binding.type + (binding.constant ? ", constant" : "")});
    }
    print_table(table, "<<<");
    if (!match.outside_use.empty()) print_line("  shared: " + match.outside_use);
    fmt::print("\n");
  }
  fmt::print("{} {}.", matches.size(), matches.size() == 1 ? "match" : "matches");
  const auto shared =
      std::ranges::count_if(matches, [](const Match& match) { return !match.outside_use.empty(); });
  if (shared > 0) {
    fmt::print(" In {}, an inner node has other users, so a rule would need `shared: true`.",
               shared);
  }
  fmt::print("\n");
}

void print_found(const SearchResult& result, bool all) {
  if (!result.matches.empty()) return print_matches(result.matches);
  if (result.misses.empty()) {
    return print_line(
        fmt::format("No match: the pattern's root is {}, and the model has no such node.",
                    fmt::join(result.root_ops, " or ")));
  }
  fmt::print("No match.\n");
  print_misses(result.misses, 1, all);
}

bool run_search(const SearchFlags& flags, Console& console) {
  Model model = console.load_model(flags.model);
  console.warn(apply_requests(model, flags.interface));
  const SearchResult result =
      console.with_progress("searching", [&] { return search(model, flags.query); });
  console.warn(result.warnings);
  console.answer([&] { return frontend::to_json(result); },
                 [&] { print_found(result, flags.all); });
  return !result.matches.empty();
}

void declare_search(Flags& flags, SearchFlags& given) {
  add_model(flags, given.model);
  flags.text({"PATTERN", "", "As in a rule's 'match'; ';' separates lines"}, given.query.pattern);
  flags.list({"--where", "GUARD", "Keep the matches for which this is provably true"},
             given.query.where);
  flags.list({"--use", "FILE", "A rule file whose definitions the pattern may name"},
             given.query.use);
  add_interface_flags(flags, given.interface);
  flags.toggle("--all", "If nothing matches, show every miss", given.all);
}

}  // namespace

Command search_command() {
  return make_command("search", "Show where a pattern occurs in a model",
                      "model.onnx 'Add(MatMul(x, w), b)' --where 'const(w, b)'", declare_search,
                      run_search);
}

}  // namespace regraft::cli
