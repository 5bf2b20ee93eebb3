#include "verify/adapt/draft.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "graph/platform/file_system.h"
#include "graph/support/text.h"
#include "verify/adapt/description.h"

namespace regraft::adapt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeading =
    "# Written by `regraft adapt`. Until it is edited, that adds to it if it is given as "
    "--target.\n";
constexpr std::string_view kAcceptAll = "  - match: '*_ = Any(*_, **_)'\n";
constexpr std::string_view kPasses = "    passes: [fold-constants, cse, prune]\n",
                           kFoldAll = "    passes: [{fold-constants: {all: true}}, cse, prune]\n";

std::string from_folder(const std::string& path, const fs::path& folder) {
  if (folder.empty() || !fs::path(path).is_absolute()) return path;
  const std::string relative =
      real_path(path).lexically_proximate(real_path(folder)).generic_string();
  // Without a slash or a suffix, it might be taken for a target's name.
  return relative.find_first_of("./") == std::string::npos ? "./" + relative : relative;
}

std::string list_of(std::string_view indent, std::string_view key, const Draft::Items& items,
                    const auto& write) {
  std::string text = items.empty() ? "" : fmt::format("{}{}:\n", indent, key);
  for (const auto& [item, comment] : items) {
    text += fmt::format("{}  {}{}{}\n", indent, write(item), comment.empty() ? "" : "  # ",
                        printable(comment));
  }
  return text;
}

std::string as_item(const std::string& text) { return "- " + yaml_text(text); }

std::string stages_of(const Draft& draft, const fs::path& folder) {
  std::string text;
  if (!draft.conversions.empty()) {
    text += "  - name: convert\n" + list_of("    ", "passes", draft.conversions,
                                            [](const auto& pass) { return "- " + pass; });
  }
  if (!draft.rule_files.empty() || draft.folds_all) {
    text += fmt::format("  - name: {}\n", kLowerStage);
    text += list_of("    ", "rules", draft.rule_files,
                    [&](const auto& path) { return as_item(from_folder(path, folder)); });
    text += list_of("    ", "only", draft.lowerings, as_item);
    if (draft.lowerings.empty() && !draft.rule_files.empty()) text += "    except: .*\n";
    text += draft.folds_all ? kFoldAll : kPasses;
  }
  if (draft.narrows)
    text += "  - name: narrow\n    passes: [narrow-integers, fold-constants, prune]\n";
  if (draft.has_fallback) {
    text +=
        "  # For other models. The converter has not been asked about what these make.\n"
        "  - name: fallback\n    rules: builtin:lowering/*.yaml\n    unsupported_only: true\n";
    text += kPasses;
  }
  if (text.empty()) return text;
  return "\nstages:\n" + text +
         (draft.base_annotates ? "  - name: annotate\n    passes: [infer-shapes]\n" : "");
}

/// The inverse of `yaml_text`, and the comment after that.
Draft::Item read_item(std::string_view line) {
  Draft::Item item;
  if (RE2::FullMatch(line, R"('((?:[^']|'')*)'(?:  # (.*))?)", &item.text, &item.comment)) {
    item.text = absl::StrReplaceAll(item.text, {{"''", "'"}});
  } else {
    RE2::FullMatch(line, "(.*?)(?:  # (.*))?", &item.text, &item.comment);
  }
  return item;
}

/// It knows only the layout that `text` gives. A file in any other does not come out the same.
Draft read_draft(std::string_view text, const fs::path& folder) {
  Draft draft{.is_continued = true};
  const auto absolute = [&](const std::string& path) {
    std::error_code absent;
    const bool is_file =
        path.find_first_of("./") != std::string::npos && fs::exists(folder / path, absent);
    return is_file ? (folder / path).lexically_normal().generic_string() : path;
  };
  const std::map<std::string_view, Draft::Items*> lists{
      {"enable", &draft.enabled},     {"disable", &draft.disabled}, {"set", &draft.parameters},
      {"passes", &draft.conversions}, {"rules", &draft.rule_files}, {"only", &draft.lowerings}};
  std::string key, value;
  for (const std::string_view line :
       absl::StrSplit(text.substr(kHeading.size()), '\n', absl::SkipEmpty())) {
    if (key == "supports" && line.starts_with(' ')) {
      if (line.starts_with("  # ")) draft.entries.emplace_back();
      if (!draft.entries.empty()) draft.entries.back() += fmt::format("{}\n", line);
    } else if (line.starts_with("# ")) {
      draft.history.emplace_back(line.substr(2));
    } else if (RE2::FullMatch(line, R"((?:    )?(\w+): ?(.*))", &key, &value)) {
      if (key == "target") draft.name = read_item(value).text;
      if (key == "extends") draft.base = absolute(read_item(value).text);
      if (key == "fidelity") draft.fidelity = value;
    } else if (lists.contains(key) && RE2::FullMatch(line, " +(?:- )?(.*)", &value) &&
               (key == "set" || !value.starts_with("name: ")) && !value.starts_with('#')) {
      lists.at(key)->push_back(read_item(value));
    }
  }
  for (Draft::Item& file : draft.rule_files) file.text = absolute(file.text);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  draft.base_has_supports = draft.entries.empty() && !has(kAcceptAll);
  draft.base_annotates = has("  - name: annotate\n");
  draft.folds_all = has(kFoldAll);
  draft.narrows = has("  - name: narrow\n");
  draft.has_fallback = has("  - name: fallback\n");
  return draft;
}

std::optional<Draft> continued_draft(const engine::LoadedFile& file) {
  if (file.location.is_builtin || !file.source->text.starts_with(kHeading)) return std::nullopt;
  const fs::path folder = file.location.path.parent_path();
  Draft draft = read_draft(file.source->text, folder);
  return draft.text(folder) == file.source->text ? std::optional(std::move(draft)) : std::nullopt;
}

/// In a file every `disable` wins, and on the command line the last flag.
void add_switches(const engine::Target& target, Draft& draft) {
  const std::vector<Switch>& switches = target.options.switches;
  std::vector<std::string> ids;
  for (const auto& rule : target.rules) ids.push_back(rule->author.id);
  for (const engine::Pass& pass : target.known_passes()) ids.push_back(pass.id);
  for (const auto& [pattern, is_enabled] : switches) {
    if (!is_enabled) {
      add_item(draft.disabled, pattern);
      continue;
    }
    add_item(draft.enabled, pattern);
    const RE2 enabling(pattern);
    for (const Draft::Item& earlier : std::exchange(draft.disabled, {})) {
      const RE2 disabling(earlier.text);
      const auto is_off = [&](const std::string& id) { return RE2::FullMatch(id, disabling); };
      const auto is_on = [&](const std::string& id) { return RE2::FullMatch(id, enabling); };
      if (std::ranges::none_of(ids, [&](const auto& id) { return is_off(id) && is_on(id); })) {
        draft.disabled.push_back(earlier);
        continue;
      }
      for (const std::string& id : ids) {
        if (is_off(id) && !is_on(id)) add_item(draft.disabled, id);
      }
    }
  }
}

}  // namespace

Draft Draft::of(const engine::Target& target, const RewriteOptions& options) {
  const engine::LoadedFile& file = target.loaded.front();
  Draft draft = continued_draft(file).value_or(Draft{
      .base = target.is_found_by_name ? target.reference : file.location.path.generic_string(),
      .base_has_supports = target.supports != nullptr});
  draft.base_annotates = std::ranges::any_of(target.stages, [](const engine::Stage& stage) {
    return std::ranges::any_of(stage.passes, [](const engine::ConfiguredPass& pass) {
      return pass.author.id == engine::infer_shapes_pass().id;
    });
  });
  draft.has_fallback = false;
  if (target.options.fidelity) draft.fidelity = to_string(*target.options.fidelity);
  add_switches(target, draft);
  for (const auto& [name, value] : target.options.parameters) {
    // A target file can name only the JSON files in its own folder.
    if (!target.parameters.at(name).file.empty()) continue;
    std::erase_if(draft.parameters,
                  [&](const Item& item) { return item.text.starts_with(name + ":"); });
    add_item(draft.parameters, fmt::format("{}: {}", name, yaml_text(value)));
  }
  if (options.opset) limit_opset(draft, options.opset, options.opset, "As --opset has asked.");
  return draft;
}

std::string Draft::text(const fs::path& folder) const {
  std::string text(kHeading);
  for (const std::string& sentence : history) text += fmt::format("# {}\n", printable(sentence));
  text += fmt::format("version: 1\ntarget: {}\nextends: {}\n", yaml_text(name),
                      yaml_text(from_folder(base, folder)));
  if (!fidelity.empty()) text += fmt::format("fidelity: {}\n", fidelity);
  text += list_of("", "enable", enabled, as_item) + list_of("", "disable", disabled, as_item) +
          list_of("", "set", parameters, std::identity());

  const std::string supports = entries.empty() && !base_has_supports
                                   ? std::string(kAcceptAll)
                                   : fmt::to_string(fmt::join(entries, ""));
  text += "adapters: false\n";
  if (supports.find(fmt::format("= {}(", kAnyOp)) != std::string::npos)
    text += fmt::format("ops: {{{}: {{trait: any}}}}\n", kAnyOp);
  if (!supports.empty()) text += "\nsupports:\n" + supports;
  return text + stages_of(*this, folder);
}

bool has_item(const Draft::Items& items, std::string_view text) {
  return std::ranges::count(items, text, &Draft::Item::text) > 0;
}

bool add_item(Draft::Items& items, std::string text, std::string comment) {
  if (has_item(items, text)) return false;
  items.push_back({std::move(text), std::move(comment)});
  return true;
}

void limit_opset(Draft& draft, std::optional<std::int64_t> oldest,
                 std::optional<std::int64_t> newest, std::string comment) {
  std::vector<std::string> options;
  if (oldest) options.push_back(fmt::format("oldest: {}", *oldest));
  if (newest) options.push_back(fmt::format("newest: {}", *newest));
  std::erase_if(draft.conversions,
                [](const Draft::Item& pass) { return pass.text.starts_with("limit-opset"); });
  draft.conversions.insert(
      draft.conversions.begin(),
      {fmt::format("limit-opset: {{{}}}", fmt::join(options, ", ")), std::move(comment)});
}

std::string yaml_text(std::string_view text) {
  const std::string line = printable(text);
  const bool is_plain =
      RE2::FullMatch(line, R"([A-Za-z]([\w./*(),=<>!?$;"\[\] -]|:\w)*[\w)\]"])") &&
      !RE2::FullMatch(line, "(?i)true|false|null|yes|no|on|off");
  return is_plain ? line : fmt::format("'{}'", absl::StrReplaceAll(line, {{"'", "''"}}));
}

}  // namespace regraft::adapt
