// The target file that is being learnt.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/load/target.h"

namespace regraft::adapt {

struct Draft {
  /// An item of a list, and the reason for it.
  struct Item {
    std::string text, comment;

    bool operator==(const Item&) const = default;
  };
  using Items = std::vector<Item>;

  /// What `target` is, with the options that it was loaded with. If its file was written from a
  /// draft, and has not been edited since, this is that draft.
  static Draft of(const engine::Target& target, const RewriteOptions& options);

  /// Paths are written as from `folder`, unless that is empty.
  std::string text(const std::filesystem::path& folder = {}) const;

  bool operator==(const Draft&) const = default;

  std::string name;
  std::string base;  ///< A target's name, or an absolute path.
  bool is_continued = false;
  std::vector<std::string> history;  ///< A sentence for each model.
  std::string fidelity;
  Items enabled, disabled, parameters;
  std::vector<std::string> entries;  ///< Of `supports`, in YAML.
  bool base_has_supports = false, base_annotates = false;
  Items conversions;  ///< The passes that set the opset and the IR version.
  Items rule_files, lowerings;
  bool folds_all = false, narrows = false;
  /// Whether other lowerings are tried at what is still unsupported in the end.
  bool has_fallback = false;
};

/// The name of the stage that has the lowerings.
constexpr std::string_view kLowerStage = "lower";

bool has_item(const Draft::Items& items, std::string_view text);
/// False if the list has the text already.
bool add_item(Draft::Items& items, std::string text, std::string comment = {});
/// Puts this `limit-opset` in the place of any other.
void limit_opset(Draft& draft, std::optional<std::int64_t> oldest,
                 std::optional<std::int64_t> newest, std::string comment);

/// As a scalar of YAML, on one line.
std::string yaml_text(std::string_view text);

}  // namespace regraft::adapt
