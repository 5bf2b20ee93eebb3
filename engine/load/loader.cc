#include "engine/load/loader.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/edit/editor.h"
#include "engine/load/file_reader.h"
#include "engine/load/library.h"
#include "engine/load/target_file.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"
#include "matcher/compile/compile.h"

namespace regraft::engine {
namespace {

using RuleRef = std::shared_ptr<const Rule>;

/// With those of the targets that are extended or included. Each stage has a copy of each switch.
constexpr std::size_t kMostStages = 500, kMostSwitches = 5000;

/// A pattern of `enable` or `disable`, from a target file or from a flag.
struct CompiledSwitch {
  std::shared_ptr<const RE2> pattern;
  bool turns_on;
  std::optional<Span> span;
};

/// A stage before anything is switched off.
struct DraftStage {
  Stage stage;
  /// Of those that match an id, the last decides.
  std::vector<CompiledSwitch> switches;
};

struct DraftTarget {
  std::string name;
  std::string why;
  std::string release;
  std::optional<Fidelity> fidelity;
  std::vector<DraftStage> stages;
};

bool is_switched_on(const std::string& id, bool by_default,
                    const std::vector<CompiledSwitch>& switches) {
  for (const CompiledSwitch& each : switches) {
    if (RE2::FullMatch(id, *each.pattern)) by_default = each.turns_on;
  }
  return by_default;
}

bool is_or_reads_unsupported(const ir::Node& node, const Supports& supports,
                             analysis::Facts& facts) {
  return !supports.accepts(node, facts) ||
         std::ranges::any_of(node.inputs, [&](const ir::Value* input) {
           return input && input->producer && !facts.of(*input).constant &&
                  !supports.accepts(*input->producer, facts);
         });
}

class Loader {
 public:
  Loader(Additions additions, std::string_view precompiled)
      : target_{.additions = std::move(additions), .precompiled = precompiled} {}

  Target load(std::string_view reference, const TargetOptions& options) && {
    for (const auto& [name, value] : options.parameters)
      files_.parameters().set_by_flag(name, value);
    for (const auto& [id, count] : options.expect)
      target_.expectations.add_flag(id, count, diagnostics_);
    target_.options = options;
    DraftTarget draft;
    if (const auto location = find_target(reference, {}, options.installed_targets)) {
      target_.is_found_by_name = location->is_builtin || location->path != reference;
      draft = load_target_file(*location, /*is_included=*/false);
    } else {
      diagnostics_.add({.message = no_target(reference, {}, options.installed_targets)});
    }
    add_user_rules(options.rules, draft.stages);
    target_.declared_ops = files_.finish_declarations();
    std::vector<CompiledSwitch> flags;
    for (const Switch& each : options.switches)
      add_switch(each.ids, each.enabled, std::nullopt, flags);

    target_.name = std::move(draft.name);
    target_.why = std::move(draft.why);
    target_.release = std::move(draft.release);
    target_.limit = options.fidelity.value_or(draft.fidelity.value_or(Fidelity::Rounding));
    for (DraftStage& stage : draft.stages) {
      stage.switches.insert(stage.switches.end(), flags.begin(), flags.end());
      target_.stages.push_back(finish(std::move(stage), target_.limit));
    }
    files_.finish_parameters();
    if (!files_.supports()->empty()) target_.supports = files_.supports();
    target_.reference = reference;
    if (diagnostics_.error_count() == 0) check_named_ids();
    target_.warnings = std::move(diagnostics_).finish();
    return std::move(target_);
  }

 private:
  void report(const std::optional<Span>& span, std::string message, Severity severity) {
    diagnostics_.add(span ? locate(*span, std::move(message), severity)
                          : Diagnostic{severity, std::move(message)});
  }

  void add_switch(std::string_view pattern, bool turns_on, std::optional<Span> span,
                  std::vector<CompiledSwitch>& switches) {
    if (span && all_switches_.size() >= kMostSwitches) {
      throw Error({locate(
          *span, fmt::format("the target has more than {} patterns of ids", kMostSwitches))});
    }
    try {
      switches.push_back({compile_regex(pattern), turns_on, span});
    } catch (const Error& error) {
      return report(span, error.diagnostics().front().message, Severity::Error);
    }
    all_switches_.push_back(switches.back());
  }

  const std::vector<RuleRef>& load_rule_file(const Location& location) {
    const std::vector<RuleRef>& rules = files_.read_rules(location).rules;
    for (const RuleRef& rule : rules)
      claim_id(rule, location.is_builtin ? builtin_rules_ : user_rules_);
    return rules;
  }

  void claim_id(const RuleRef& rule, std::map<std::string, RuleRef>& owners) {
    const std::string& id = rule->author.id;
    if (const auto [owner, is_new] = owners.emplace(id, rule); owner->second != rule) {
      diagnostics_.error(rule->id_span,
                         fmt::format("the id '{}' is repeated: the rule at {} has it too", id,
                                     owner->second->author.source));
    } else if (std::ranges::count(users_passes_, id, &Pass::id) > 0) {
      diagnostics_.error(rule->id_span, fmt::format("the id '{}' is that of a pass", id));
    }
  }

  DraftTarget load_referenced_target(const Span& reference, const Location& from,
                                     bool is_included) {
    const InstalledTargets& installed = target_.options.installed_targets;
    const auto location = find_target(reference.text(), from.path.parent_path(), installed);
    constexpr std::size_t kMostTargets = 1000;
    if (!location) {
      diagnostics_.error(reference,
                         no_target(reference.text(), from.path.parent_path(), installed));
    } else if (open_targets_.contains(location->identity())) {
      diagnostics_.error(reference,
                         fmt::format("target '{}' extends or includes itself", reference.text()));
    } else if (++target_count_ > kMostTargets) {
      if (target_count_ == kMostTargets + 1)
        diagnostics_.error(
            reference, fmt::format("more than {} targets are extended or included", kMostTargets));
    } else {
      return load_target_file(*location, is_included);
    }
    return {};
  }

  /// In the order of the patterns.
  void keep_only(const std::vector<Span>& patterns, std::vector<RuleRef>& rules) {
    std::vector<CompiledSwitch> only;
    for (const Span& pattern : patterns)
      add_switch(pattern.text(), /*turns_on=*/true, pattern, only);
    std::vector<RuleRef> kept;
    for (const CompiledSwitch& each : only) {
      std::ranges::copy_if(rules, std::back_inserter(kept), [&](const RuleRef& rule) {
        return RE2::FullMatch(rule->author.id, *each.pattern);
      });
    }
    for (const RuleRef& rule : std::exchange(rules, std::move(kept)))
      excepted_ids_.insert(rule->author.id);
  }

  DraftStage load_stage(TargetFile::Stage written, const Location& from) {
    DraftStage draft{{.name = std::move(written.name), .passes = std::move(written.passes)}, {}};
    for (const Span& reference : written.rules) {
      const std::vector<Location> files =
          find_rule_files(reference.text(), from.path.parent_path());

      if (files.empty())
        diagnostics_.error(reference, no_rule_files(reference.text(), from.path.parent_path()));
      for (const Location& file : files)
        std::ranges::copy(load_rule_file(file), std::back_inserter(draft.stage.rules));
    }
    if (written.is_unsupported_only) {
      draft.stage.is_for = [supports = files_.supports()](const ir::Node& node, Editor& editor) {
        return is_or_reads_unsupported(node, *supports, editor.facts());
      };
    }
    if (!written.only.empty()) keep_only(written.only, draft.stage.rules);
    std::vector<CompiledSwitch> except;
    for (const Span& pattern : written.except)
      add_switch(pattern.text(), /*turns_on=*/false, pattern, except);
    std::erase_if(draft.stage.rules, [&](const RuleRef& rule) {
      if (is_switched_on(rule->author.id, /*by_default=*/true, except)) return false;
      excepted_ids_.insert(rule->author.id);
      return true;
    });
    return draft;
  }

  /// Of an included target, and of what that extends, `set`, `expect` and `supports` do not count.
  DraftTarget load_target_file(const Location& location, bool is_included) {
    const auto source = files_.read(location);
    if (!source) return {};
    TargetFile file = read_target_file(
        source, location.is_builtin ? builtin_passes() : users_passes_, diagnostics_);
    open_targets_.insert(location.identity());
    files_.record({LoadedFile::Kind::Target, location, source, file.release});
    if (!is_included) files_.parameters().set(file.fields["set"]);
    if (!is_included) target_.expectations.add(file.fields["expect"]);
    DraftTarget target =
        file.extends ? load_referenced_target(*file.extends, location, is_included) : DraftTarget();
    files_.read_supports_of(file, location, is_included);
    for (TargetFile::Stage& stage : file.stages) {
      if (stage.include) {
        std::ranges::move(
            load_referenced_target(*stage.include, location, /*is_included=*/true).stages,
            std::back_inserter(target.stages));
      } else {
        target.stages.push_back(load_stage(std::move(stage), location));
      }
    }
    open_targets_.erase(location.identity());
    if (target.stages.size() > kMostStages)
      throw Error(location.path, fmt::format("the target has more than {} stages", kMostStages));

    std::vector<CompiledSwitch> switches;
    for (const Span& pattern : file.enable)
      add_switch(pattern.text(), /*turns_on=*/true, pattern, switches);
    for (const Span& pattern : file.disable)
      add_switch(pattern.text(), /*turns_on=*/false, pattern, switches);
    for (DraftStage& stage : target.stages)
      stage.switches.insert(stage.switches.end(), switches.begin(), switches.end());
    return {std::move(file.name), std::move(file.why), std::move(file.release),
            file.fidelity ? file.fidelity : target.fidelity, std::move(target.stages)};
  }

  void add_user_rules(const std::vector<Source>& sources, std::vector<DraftStage>& stages) {
    DraftStage user{{.name = "user-first"}, {}};
    for (const auto& [path, text] : sources) {
      const std::vector<Location> files =
          text ? std::vector<Location>{{.path = path, .is_named = true, .text = text}}
               : find_rule_files(path.string());
      if (files.empty()) diagnostics_.add({.message = no_rule_files(path.string())});
      for (const Location& file : files) {
        std::ranges::copy(load_rule_file(file), std::back_inserter(user.stage.rules));
        const std::optional<std::size_t> place = files_.place_of(file);
        if (place && target_.loaded[*place].kind == LoadedFile::Kind::Rules)
          target_.given_rules.push_back(*place);
      }
    }
    asked_for_.insert(user.stage.rules.begin(), user.stage.rules.end());
    // These take a built-in rule's place instead.
    std::erase_if(user.stage.rules, [&](const RuleRef& rule) {
      const auto builtin = builtin_rules_.find(rule->author.id);
      return builtin != builtin_rules_.end() && builtin->second != rule;
    });
    if (user.stage.rules.empty()) return;
    stages.insert(stages.begin(), user);
    user.stage.name = kUserLastStage;
    if (stages.size() > 1) stages.push_back(std::move(user));
  }

  Stage finish(DraftStage draft, Fidelity limit) {
    Stage stage{.name = std::move(draft.stage.name), .is_for = std::move(draft.stage.is_for)};
    std::set<RuleRef> seen;
    for (const RuleRef& written : draft.stage.rules) {
      const auto overriding = user_rules_.find(written->author.id);
      const RuleRef& rule = overriding == user_rules_.end() ? written : overriding->second;
      if (!seen.insert(rule).second) continue;
      if (ids_.insert(rule->author.id).second) target_.rules.push_back(rule);
      if (rule->author.fidelity <= limit &&
          is_switched_on(rule->author.id, rule->is_enabled, draft.switches)) {
        stage.rules.push_back(rule);
      } else if (is_switched_on(rule->author.id, rule->is_enabled && asked_for_.contains(rule),
                                draft.switches)) {
        warn_of_fidelity("rule", rule->author);
      }
    }
    std::ranges::stable_sort(stage.rules, std::greater(),
                             [](const RuleRef& rule) { return rule->priority; });
    for (ConfiguredPass& pass : draft.stage.passes) {
      ids_.insert(pass.author.id);
      if (!is_switched_on(pass.author.id, /*by_default=*/true, draft.switches)) continue;
      // What runs once is a request, and its loss is asked for with it.
      if (pass.runs_once || pass.author.fidelity <= limit) {
        stage.passes.push_back(std::move(pass));
      } else {
        warn_of_fidelity("pass", pass.author);
      }
    }
    return stage;
  }

  void warn_of_fidelity(std::string_view kind, const Author& author) {
    report(std::nullopt,
           fmt::format("{0} '{1}' stays off, since it is {2}; add --fidelity {2}", kind, author.id,
                       to_string(author.fidelity)),
           Severity::Warning);
  }

  void check_named_ids() {
    ids_.merge(excepted_ids_);
    std::vector<std::string> ids(ids_.begin(), ids_.end());
    for (const CompiledSwitch& each : all_switches_) {
      if (std::ranges::any_of(
              ids, [&](const std::string& id) { return RE2::FullMatch(id, *each.pattern); }))
        continue;
      report(each.span,
             fmt::format("'{}' matches the whole id of no rule or pass of target '{}'{}",
                         each.pattern->pattern(), target_.name,
                         did_you_mean(each.pattern->pattern(), ids)),
             Severity::Warning);
    }
    if (target_.expectations.empty()) return;
    // A flag may ask for a pass that no stage has.
    for (const Pass& pass : users_passes_) ids.push_back(pass.id);
    target_.expectations.check_ids(ids, diagnostics_);
  }

  Diagnostics diagnostics_;
  Target target_;
  FileReader files_{target_, diagnostics_};
  const std::vector<Pass> users_passes_ = target_.known_passes();
  std::map<std::string, RuleRef> builtin_rules_, user_rules_;
  std::set<RuleRef> asked_for_;  ///< With `TargetOptions::rules`.
  std::set<std::string> ids_, excepted_ids_;
  std::set<std::string> open_targets_;
  std::size_t target_count_ = 0;
  std::vector<CompiledSwitch> all_switches_;
};

}  // namespace

Target load_target(std::string_view reference, const TargetOptions& options, Additions additions,
                   std::string_view precompiled) {
  return Loader(std::move(additions), precompiled).load(reference, options);
}

LoadedPattern load_pattern(matcher::PatternText text, const std::vector<Span>& used) {
  Diagnostics diagnostics;
  Target unused;
  FileReader files(unused, diagnostics);
  const LoadContext context = files.context_of(Location());
  matcher::Definitions definitions(context.builtins, diagnostics);
  definitions.use(context.declarations.signatures, /*is_builtin=*/false);
  for (const Span& reference : used) {
    if (auto other = context.find_definitions(reference)) definitions.use(std::move(other));
  }
  std::optional<matcher::Program> program;
  if (diagnostics.error_count() == 0) program = compile({.pattern = std::move(text)}, definitions);
  auto declared_ops = files.finish_declarations();
  std::vector<Diagnostic> warnings = std::move(diagnostics).finish();
  return {std::move(*program), std::move(warnings), std::move(declared_ops)};
}

}  // namespace regraft::engine
