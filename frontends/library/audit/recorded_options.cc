#include "frontends/library/audit/recorded_options.h"

#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/passes/option.h"
#include "graph/support/fidelity.h"
#include "graph/support/number.h"

namespace regraft {
namespace {

using report::Field;

/// A struct, so that its overloads can call each other in any order.
struct OptionWriter {
  using Json = nlohmann::ordered_json;

  Json operator()(const auto& value) const { return value; }
  Json operator()(std::monostate /*value*/) const { return nullptr; }
  Json operator()(Fidelity fidelity) const { return to_string(fidelity); }
  Json operator()(const Switch& each) const {
    return {{"ids", each.ids}, {"enabled", each.enabled}};
  }
  Json operator()(const Constants& constants) const { return constants.json; }

  template <typename Item>
  Json operator()(const std::optional<Item>& value) const {
    return value ? (*this)(*value) : Json();
  }
  template <typename Item>
  Json operator()(const std::vector<Item>& items) const {
    Json json = Json::array();
    for (const Item& item : items) json.push_back((*this)(item));
    return json;
  }
  template <typename Key, typename Item>
  Json operator()(const std::map<Key, Item>& items) const {
    Json json = Json::object();
    for (const auto& [key, item] : items) json[name_of(key)] = (*this)(item);
    return json;
  }

  static std::string name_of(const std::string& key) { return key; }
  static std::string name_of(std::int64_t axis) { return std::to_string(axis); }
};

struct OptionReader {
  const Field& field;

  void operator()(std::monostate& /*value*/) const {}
  void operator()(bool& value) const { value = field.boolean(); }
  void operator()(std::int64_t& value) const { value = field.integer(); }
  void operator()(std::size_t& value) const { value = field.number(); }
  void operator()(std::string& value) const { value = field.text(); }
  void operator()(Switch& each) const { each = {field["ids"].text(), field["enabled"].boolean()}; }
  void operator()(Constants& constants) const { (*this)(constants.json); }
  void operator()(Fidelity& fidelity) const {
    const std::optional<Fidelity> level = parse_fidelity(field.text());
    field.expect(level.has_value(), "be a level of fidelity");
    fidelity = *level;
  }

  template <typename Item>
  void operator()(std::optional<Item>& value) const {
    (*this)(value.emplace());
  }
  template <typename Item>
  void operator()(std::vector<Item>& items) const {
    for (const Field& item : field.list()) OptionReader{item}(items.emplace_back());
  }
  template <typename Item>
  void operator()(std::map<std::string, Item>& items) const {
    for (const auto& [key, item] : field.entries()) OptionReader{item}(items[key]);
  }
  void operator()(std::map<std::int64_t, std::string>& axes) const {
    for (const auto& [key, name] : field.entries()) {
      const auto axis = parse_number<std::int64_t>(key);
      field.expect(axis.has_value(), "have the numbers of axes as its keys");
      axes[*axis] = name.text();
    }
  }
};

/// Those that no pass declares, by their keys.
void for_each_own_option(auto& target, auto& run, const auto& visit) {
  visit("switches", target.switches);
  visit("fidelity", target.fidelity);
  visit("parameters", target.parameters);
  visit("expect", target.expect);
  visit("trust_dim_names", run.trust_dim_names);
  visit("stop_after", run.stop_after);
  visit("provenance", run.provenance);
}

}  // namespace

nlohmann::ordered_json describe_options(const TargetOptions& target, const RewriteOptions& run) {
  nlohmann::ordered_json options{{"target", nullptr}};
  const auto add = [&](const std::string& key, const auto& value) {
    nlohmann::ordered_json json = OptionWriter()(value);
    if (!json.empty() && json != OptionWriter()(false)) options[key] = std::move(json);
  };
  for_each_own_option(target, run, add);
  for (const engine::Option* declared : engine::flag_options()) {
    std::visit([&](const auto& value) { add(std::string(declared->keyword), value); },
               declared->get(run));
  }
  return options;
}

void read_options(const Field& options, TargetOptions& target, RewriteOptions& run) {
  std::set<std::string> known{"target", "rules", "arrays"};
  const auto read = [&](const std::string& key, auto& value) {
    known.insert(key);
    if (options.has(key)) OptionReader{options[key]}(value);
  };
  for_each_own_option(target, run, read);
  for (const engine::Option* declared : engine::flag_options()) {
    OptionValue value = declared->get(run);
    std::visit([&](auto& each) { read(std::string(declared->keyword), each); }, value);
    declared->set(run, std::move(value));
  }
  for (const auto& [key, value] : options.entries()) {
    if (!known.contains(key)) throw RewriteError("", "this regraft has no option '" + key + "'");
  }
}

nlohmann::ordered_json describe_ranges(const RangesByStep& by_step) {
  auto list = nlohmann::ordered_json::array();
  for (const auto& [step, ranges] : by_step) {
    auto peaks = nlohmann::ordered_json::array();
    for (const auto& [id, each] : std::map(ranges.by_value.begin(), ranges.by_value.end()))
      peaks.push_back({id, each.lowest, each.highest});
    list.push_back({{"after_step", step}, {"runs", ranges.runs}, {"peaks", std::move(peaks)}});
  }
  return list;
}

RangesByStep read_ranges(const Field& ranges) {
  // JSON has null for infinity.
  const auto peak = [](const Field& field) {
    return field.json().is_null() ? std::numeric_limits<double>::infinity() : field.real();
  };
  RangesByStep by_step;
  for (const Field& entry : ranges.list()) {
    engine::Ranges& each = by_step[entry["after_step"].number()];
    each.runs = entry["runs"].number();
    if (each.runs == 0) each.obstacle = "the recorded run could not measure them";
    for (const Field& peaks : entry["peaks"].list()) {
      const std::vector<Field> parts = peaks.list();
      peaks.expect(parts.size() == 3, "have three numbers");
      each.by_value[parts[0].number()] = {peak(parts[1]), peak(parts[2])};
    }
  }
  return by_step;
}

}  // namespace regraft
