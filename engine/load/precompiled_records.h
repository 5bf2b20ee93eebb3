// The image of the built-in files, which `precompile.cc` writes and `precompiled.cc` reads.
#pragma once

#include <cstdint>

#include "engine/edit/rule.h"
#include "matcher/lower/code.h"

namespace regraft::engine::precompiled {

using matcher::Range;
using matcher::Text;
/// Its snippet is numbered among those of all the files.
using matcher::code::Place;

struct Source {
  Text name;
  Text text;  ///< Unless it is a built-in file.
  std::uint32_t is_builtin;
};

struct Snippet {
  struct Piece {
    std::uint32_t begin;
    Place text, place;
  };
  std::uint32_t source;
  Text text;
  std::int32_t line, column;
  Range<Piece> pieces;
};

struct Code {
  Text image;
  Range<std::uint32_t> snippets;  ///< The numbers here of those that the code has.
};

struct Parameter {
  Place name;
  Text type, why, default_text;
  Range<Text> choices;
};

struct Rule {
  struct Import {
    Text domain;
    std::int64_t version;
  };
  Text id, source, why;
  Place id_place;
  std::uint8_t fidelity;
  bool fires_once, is_enabled, has_tolerance;
  std::uint64_t tolerance;  ///< The bits of a double.
  std::int64_t priority;
  OpsetRange opsets;
  Range<Import> imports;
  Range<Code> programs;
};

struct Citation {
  Text why, source;
  std::uint32_t confirmed;
};

struct Entry {
  Code program;
  OpsetRange opsets;
  Range<Citation> citations;  ///< The entry's own, and then those of its guards.
  std::uint64_t is_refusal = 0;
};

struct File {
  std::uint32_t source;
  std::uint32_t is_target;
  std::uint32_t declares;  ///< Its ops are then read from its text.
  Range<Text> uses;
  Range<Parameter> parameters;
  Range<Rule> rules;
  Range<Entry> supports;
};

struct Library {
  Range<File> files;
  Range<Source> sources;
  Range<Snippet> snippets;
};

}  // namespace regraft::engine::precompiled
