#include "engine/yaml/yaml_tree.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <sstream>

#include "graph/support/file_kind.h"

namespace regraft::engine {
namespace {

using namespace std::string_view_literals;
using Kind = YamlNode::Kind;
using NodeRef = std::shared_ptr<const YamlNode>;
using Source = std::shared_ptr<const matcher::SourceFile>;

constexpr std::size_t kDeepestYaml = 100;
/// Keys, values and items, with aliases written out.
constexpr std::size_t kMostYamlNodes = 500'000;

/// Ways in which a good rule is bad YAML, by what the line looks like.
struct Trap {
  const char* line;
  std::string_view advice;
};
constexpr auto kTraps = std::to_array<Trap>({
    {R"(^ *\t)", "; YAML is indented with spaces, never tabs"},
    {R"(\x{A0})", "; the line has a no-break space, where YAML needs a plain one"},
    {R"(^```)", "; leave out the ``` lines of Markdown"},
    {R"([“”‘’])", "; write straight quotes"},
    {R"(^\s*(- +)*(\w+: +|- +)([*\[{&!%@`"']|[>|][^\s#+\-0-9]))",
     "; put the text in quotes, since YAML gives its first character a meaning"},
    {R"(: .*: )", "; put the text in quotes, or write its ':' with no space after it"},
});

struct Problem {
  YAML::Mark mark;
  std::string message;
};

/// The entries of `map`, and then those of the maps under its `<<` key that it does not have.
void merge_entries(YamlNode& map) {
  std::vector<NodeRef> sources;
  std::vector<NodeRef> entries;
  std::set<std::string_view> keys;
  const auto is_map = [](const NodeRef& node) { return node->kind == Kind::Map; };
  for (std::size_t i = 0; i < map.children.size(); i += 2) {
    const NodeRef& value = map.children[i + 1];
    const auto maps = value->kind == Kind::List ? std::span(value->children) : std::span(&value, 1);
    if (map.children[i]->text == "<<" && std::ranges::all_of(maps, is_map)) {
      sources.insert(sources.end(), maps.begin(), maps.end());
    } else {
      keys.insert(map.children[i]->text);
      entries.insert(entries.end(), {map.children[i], value});
    }
  }
  for (const NodeRef& source : sources) {
    for (std::size_t i = 0; i < source->children.size(); i += 2) {
      if (keys.insert(source->children[i]->text).second)
        entries.insert(entries.end(), {source->children[i], source->children[i + 1]});
    }
  }
  map.children = std::move(entries);
}

/// Throws a `Problem` as soon as the file passes a limit.
class TreeBuilder final : public YAML::EventHandler {
 public:
  NodeRef root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would give empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw Problem{mark, "this is not valid YAML: nothing can start with this character"};
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(mark, anchor, {});
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    open(mark, anchor,
         {.kind = Kind::Text, .is_plain = tag == "?", .has_tag = tag.size() > 1, .text = text});
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw Problem{mark, "this alias is inside what it names"};
    grow(mark, found->second.size);
    if (!open_.empty()) open_.back().node.children.push_back(found->second.node);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(mark, anchor,
         {.kind = Kind::List,
          .is_in_brackets = style == YAML::EmitterStyle::Flow,
          .has_tag = tag.size() > 1});
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, {.kind = Kind::Map, .has_tag = tag.size() > 1});
  }

  void OnMapEnd() override {
    YamlNode& map = open_.back().node;
    if (std::ranges::count(map.children, "<<", &YamlNode::text) > 0) merge_entries(map);
    close();
  }

 private:
  struct Size {
    std::size_t nodes = 0, bytes = 0;
  };
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    Size before;
  };
  struct Anchored {
    NodeRef node;
    Size size;
  };

  void grow(const YAML::Mark& mark, Size more) {
    size_ = {size_.nodes + more.nodes, size_.bytes + more.bytes};
    if (size_.nodes <= kMostYamlNodes && size_.bytes <= kLargestYamlFile) return;
    throw Problem{mark, fmt::format("with any aliases written out, the file has more than {} "
                                    "values or {} MiB of text",
                                    kMostYamlNodes, kLargestYamlFile >> 20U)};
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, YamlNode node) {
    if (open_.empty() && root_ && node.kind != Kind::Null)
      throw Problem{mark, "a second YAML document starts here; a file holds one"};
    if (open_.size() == kDeepestYaml)
      throw Problem{mark, fmt::format("the YAML is nested more than {} deep", kDeepestYaml)};
    const Size before = size_;
    grow(mark, {1, node.text.size()});
    node.line = std::max(mark.line, 0);
    node.column = std::max(mark.column, 0);
    open_.push_back({std::move(node), anchor, before});
  }

  void close() {
    auto [contents, anchor, before] = std::move(open_.back());
    open_.pop_back();
    NodeRef node = std::make_shared<YamlNode>(std::move(contents));
    if (anchor != YAML::NullAnchor)
      anchored_[anchor] = {node, {size_.nodes - before.nodes, size_.bytes - before.bytes}};
    if (!open_.empty()) {
      open_.back().node.children.push_back(std::move(node));
    } else if (node->kind != Kind::Null) {
      root_ = std::move(node);
    }
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchored_;
  Size size_;
  int document_start_ = -1;
  NodeRef root_;
};

/// yaml-cpp lets a quote that is never closed swallow the rest of a file, guards and all, if that
/// ends in a line break. So it is shown one more line, a comment, in the file's encoding.
std::string_view closing_line(std::string_view text) {
  const std::string_view start = text.substr(0, 4);
  const bool is_little_endian = start.starts_with("\xFF\xFE") || start.ends_with('\0');
  if (start.find('\0') == std::string_view::npos) return "\n#";
  if (start.starts_with("\0\0"sv)) return "\0\0\0\n\0\0\0#"sv;
  if (start.ends_with("\0\0"sv)) return "\n\0\0\0#\0\0\0"sv;
  return is_little_endian ? "\n\0#\0"sv : "\0\n\0#"sv;
}

/// What a file that is no YAML map really is; empty if that is not known.
std::string mistaken_identity(std::string_view text) {
  constexpr std::string_view kWanted = "a rule or target file";
  if (const std::optional<FileKind> kind = guess_file_kind(text)) return kind->instead_of(kWanted);
  if (starts_like(text, R"(\x08[\x01-\x1F]|\s*<\s*ir_version)"))
    return FileKind{"an ONNX model"}.instead_of(kWanted);
  if (starts_like(text, R"([^\n\x00]*\r[^\n\x00])"))
    return "its lines end in a carriage return alone; save it with LF or CRLF";
  return {};
}

Diagnostic diagnose(const Source& file, const Problem& problem) {
  const YAML::Mark& mark = problem.mark;
  return locate(matcher::Span::whole({file, "", std::max(mark.line, 0), std::max(mark.column, 0)}),
                problem.message);
}

Diagnostic diagnose(const Source& file, const YAML::Exception& error) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR || error.msg == YAML::ErrorMsg::DOC_IN_SCALAR)
    return diagnose(file, Problem{error.mark, "the document ends, but a quote is still open"});
  // After `key:` and a no-break space, yaml-cpp stumbles only at the next key.
  YAML::Mark above;
  above.line = std::max(error.mark.line - 1, 0);
  Diagnostic before =
      diagnose(file, Problem{above, "a no-break space follows the ':'; write a plain one"});
  if (RE2::PartialMatch(before.source_line, R"(^[ -]*\w+:\x{A0})")) return before;
  Diagnostic diagnostic =
      diagnose(file, Problem{error.mark, "this is not valid YAML: " + error.msg});
  const auto* trap = std::ranges::find_if(
      kTraps, [&](const Trap& t) { return RE2::PartialMatch(diagnostic.source_line, t.line); });
  if (trap != kTraps.end()) diagnostic.message += trap->advice;
  return diagnostic;
}

}  // namespace

NodeRef parse_yaml(const Source& file, matcher::Diagnostics& diagnostics) {
  Diagnostic failure{.message = "the file is empty", .file = file->name};
  NodeRef root;
  if (file->text.size() > kLargestYamlFile) {
    failure.message =
        fmt::format("a rule or target file may have at most {} MiB", kLargestYamlFile >> 20U);
  } else {
    try {
      std::istringstream stream(file->text + std::string(closing_line(file->text)));
      TreeBuilder builder;
      for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
      }
      root = builder.root();
    } catch (const YAML::Exception& error) {
      failure = diagnose(file, error);
    } catch (const Problem& problem) {
      failure = diagnose(file, problem);
    }
  }
  // Guessing takes time, so a file that starts as ours do is spared it.
  if (root && root->kind == Kind::Map && !root->children.empty() &&
      std::ranges::all_of(root->children[0]->text, [](char c) { return c >= 'a' && c <= 'z'; }))
    return root;
  if (std::string identity = mistaken_identity(file->text); !identity.empty()) {
    failure = {.message = std::move(identity), .file = file->name};
  } else if (root) {
    return root;
  }
  diagnostics.add(std::move(failure));
  return nullptr;
}

}  // namespace regraft::engine
