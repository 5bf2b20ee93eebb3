// `regraft search`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands.h"
#include "misses.h"
#include "progress.h"
#include "regraft/explain.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct SearchFlags {
  std::filesystem::path model;
  Query query;
  RewriteOptions interface;
  bool all = false;
  bool json = false;
};

void print_as_json(const SearchResult& result) {
  Json matches = Json::array();
  for (const Match& match : result.matches) {
    Json bindings = Json::object();
    for (const Match::Binding& binding : match.bindings) {
      bindings[binding.name] = {
          {"value", binding.value}, {"type", binding.type}, {"constant", binding.is_constant}};
    }
    matches.push_back({{"root", to_json(match.root)},
                       {"bindings", std::move(bindings)},
                       {"outside_use", match.outside_use}});
  }
  print_json({{"matches", std::move(matches)}, {"misses", to_json(result.misses)}});
}

void print_matches(const std::vector<Match>& matches) {
  for (const Match& match : matches) {
    print_line(describe(match.root));
    Table table;
    for (const Match::Binding& binding : match.bindings) {
      table.push_back({"  " + binding.name, binding.value,
                       binding.type + (binding.is_constant ? ", constant" : "")});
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

bool run(const SearchFlags& flags) {
  Model model = load_with_progress(flags.model);
  print_diagnostics(rewrite(model, Target::load("none"), flags.interface).warnings());
  const SearchResult result =
      with_progress("searching", [&] { return search(model, flags.query); });
  print_diagnostics(result.warnings);
  if (flags.json) {
    print_as_json(result);
  } else if (!result.matches.empty()) {
    print_matches(result.matches);
  } else if (result.misses.empty()) {
    print_line(fmt::format("No match: the pattern's root is {}, and the model has no such node.",
                           fmt::join(result.root_ops, " or ")));
  } else {
    fmt::print("No match.\n");
    print_misses(result.misses, 1, flags.all);
  }
  return !result.matches.empty();
}

void declare(Flags& flags, SearchFlags& given) {
  add_model(flags, given.model);
  flags.text({"PATTERN", "", "As in a rule's 'match'; ';' separates lines"}, given.query.pattern);
  flags.list({"--where", "GUARD", "Keep the matches for which this is provably true"},
             given.query.where);
  flags.list({"--use", "FILE", "A rule file whose definitions the pattern may name"},
             given.query.use);
  add_interface_flags(flags, given.interface);
  flags.toggle("--all", "If nothing matches, show every miss", given.all);
  flags.toggle("--json", "Print the matches as JSON", given.json);
}

}  // namespace

Command search_command() {
  return make_command("search", "Show where a pattern occurs in a model",
                      "model.onnx 'Add(MatMul(x, w), b)' --where 'const(w, b)'", declare, run);
}

}  // namespace regraft::cli
