#include "engine/load/declarations.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "engine/load/signature.h"
#include "graph/support/text.h"
#include "matcher/compile/check_call.h"
#include "matcher/lower/lower.h"
#include "matcher/syntax/parser.h"

namespace regraft::engine {
namespace {

using matcher::BodyText;
using matcher::Statement;

/// No text can spell it, so it hides no name of the user's.
matcher::Expr private_name(std::size_t number, const Span& place) {
  return {.kind = matcher::Expr::Kind::Name, .span = place, .name = fmt::format("#{}", number)};
}

/// Without names in the signature, the outputs are those of the last line.
BodyText read_meaning(const Yaml& yaml, std::vector<matcher::Expr> outputs) {
  BodyText body{.effects = matcher::Effects::MakesNodes};
  const std::optional<Span> text = yaml.expression();
  auto lines =
      text ? parse_statements(*text, yaml.diagnostics(), matcher::Loops::Allowed) : std::nullopt;
  if (!lines) return body;
  body.lines = std::move(*lines);
  Statement& last = body.lines.back();
  if (last.kind != matcher::LineKind::Plain) {
    if (outputs.empty())
      yaml.diagnostics().error(last.value.span, "the last line must be the result");
  } else if (last.targets.empty()) {
    const bool is_list = last.value.kind == matcher::Expr::Kind::List;
    std::size_t count = outputs.size();
    if (count == 0) count = is_list ? std::max<std::size_t>(last.value.operands.size(), 1) : 1;
    while (last.targets.size() < count)
      last.targets.push_back(private_name(last.targets.size(), last.value.span));
    outputs = last.targets;
  } else if (outputs.empty()) {
    for (const matcher::Expr& target : last.targets) {
      if (!target.is_wildcard()) outputs.push_back(target_name(target));
    }
    if (outputs.empty()) yaml.diagnostics().error(last.targets[0].span, "this defines no output");
  }
  for (matcher::Expr& output : outputs)
    body.results.push_back({std::move(output), matcher::kTensor});
  return body;
}

/// Two results for each output: its element type and its shape.
BodyText read_output_types(const Yaml& yaml) {
  BodyText body;
  const auto add = [&](const Yaml& field, matcher::StaticType type) {
    const std::optional<Span> text = field.expression();
    matcher::Expr value = (text ? parse_expression(*text, yaml.diagnostics()) : std::nullopt)
                              .value_or(matcher::Expr());
    body.results.push_back({private_name(body.results.size(), value.span), type});
    body.lines.push_back({{body.results.back().name}, std::move(value)});
  };
  for (const Yaml& item : yaml.items()) {
    const Yaml::Fields fields = item.fields("an item of 'makes'", {"dtype", "shape"});
    add(fields["dtype"], matcher::kDType);
    add(fields["shape"], matcher::kNumber.list());
  }
  if (body.results.empty()) yaml.error("expected an item for each output");
  return body;
}

void read_options(const Yaml::Fields& fields, OpDeclaration& op) {
  op.why = fields["why"].string().value_or("");
  op.version = fields["version"].integer();
  if (op.version && op.signature.domain.empty()) {
    fields["version"].error("an op of the default domain is declared for every opset");
  } else if (op.version && *op.version < 1) {
    fields["version"].error("a version is at least 1");
  }
  const std::optional<std::string> emit = fields["emit"].string();
  op.emits_function = emit == "function";
  if (emit && !op.emits_function && emit != "node") {
    fields["emit"].error("expected 'function' or 'node'");
  } else if (op.emits_function && !op.has_meaning) {
    fields["emit"].error("only an op with 'means' can be written as a function");
  } else if (op.emits_function && op.signature.domain.empty()) {
    fields["emit"].error(
        fmt::format("ONNX takes no function in its own domain; give the op one, "
                    "as in com.example.{}",
                    op.signature.type));
  }
}

std::optional<Declarations::Pending> read_declaration(const Yaml& yaml) {
  const Yaml::Fields fields =
      yaml.fields("a declaration", {"op", "why", "means", "makes", "emit", "version"});
  const std::optional<Span> text = fields.required("op").text();
  std::optional<WrittenSignature> written =
      text ? read_signature(*text, yaml.diagnostics()) : std::nullopt;
  if (!written) return std::nullopt;

  const Yaml means = fields["means"], makes = fields["makes"];
  if (means && makes) makes.error("'means' gives the shapes already; keep one of the two");
  BodyText body;
  if (means || makes)
    body = means ? read_meaning(means, written->outputs) : read_output_types(makes);
  body.parameters = std::move(written->parameters);
  const std::size_t count = body.results.size() / (means ? 1 : 2);
  std::vector<ir::Signature::Port>& outputs = written->signature.outputs;
  if (outputs.empty()) {
    outputs.push_back({"1"});
    while (outputs.size() < count)
      outputs.push_back({std::to_string(outputs.size() + 1), ir::Schema::Arity::Optional});
  } else if (count > 0 && outputs.back().arity == ir::Schema::Arity::Variadic) {
    yaml.diagnostics().error(written->outputs.back().span,
                             "'means' and 'makes' need a name for each output");
  } else if (count > 0 && count != outputs.size()) {
    makes.error(fmt::format("the op has {}, and this has {}", counted(outputs.size(), "output"),
                            counted(count, "item")));
  }

  auto op = std::make_shared<OpDeclaration>(std::move(written->signature));
  op->text = *text;
  op->gives_types = means || makes;
  op->has_meaning = static_cast<bool>(means);
  read_options(fields, *op);
  return Declarations::Pending{std::move(op), std::move(body)};
}

/// Files that each stand alone may have copies of one declaration, and a file may be read twice.
bool is_copy(const OpDeclaration& a, const OpDeclaration& b) {
  const auto bytes = [](const OpDeclaration& op) { return op.code ? op.code->bytes() : ""; };
  const matcher::Snippet &one = *a.text.snippet, &other = *b.text.snippet;
  return (one.file != other.file || one.line == other.line) && one.text == other.text &&
         bytes(a) == bytes(b) && a.version == b.version && a.emits_function == b.emits_function;
}

}  // namespace

std::vector<Declarations::Pending> Declarations::read(const Yaml& items, bool is_builtin) {
  std::vector<Pending> pending;
  for (const Yaml& item : items.items()) {
    std::optional<Pending> each = read_declaration(item);
    if (!each) continue;
    each->op->is_builtin = is_builtin;
    each->op->precompiled = precompiled_;
    auto& known = (*signatures.declared)[{each->op->signature.domain, each->op->signature.type}];
    // A user's declaration takes the place of a built-in one.
    if (!known || (known->is_builtin && !is_builtin)) known = each->op;
    pending.push_back(std::move(*each));
  }
  return pending;
}

void Declarations::compile(std::vector<Pending> pending, const matcher::Definitions& definitions) {
  for (auto& [op, body] : pending) {
    if (!body.results.empty()) {
      std::optional<matcher::CompiledBody> compiled = compile_body(std::move(body), definitions);
      if (!compiled) continue;
      op->code = lower(std::move(compiled->program));
      op->made_ops = std::move(compiled->made_ops);
    }
    const auto& first =
        OpDeclaration::of(*signatures.find({op->signature.domain, op->signature.type}));
    if (first.is_builtin == op->is_builtin && !is_copy(first, *op)) {
      diagnostics_.error(op->text, fmt::format("{} is already declared, at {}", op->name(),
                                               source_of(first.text)));
    }
  }
}

std::set<std::string> Declarations::undeclared_domains() const {
  std::set<std::string> domains;
  for (const matcher::OpCall& call : signatures.unchecked_calls) {
    for (const matcher::OpName& op : call.ops) {
      if (!op.domain.empty() && !signatures.find(op)) domains.insert(op.domain);
    }
  }
  return domains;
}

void Declarations::report_recursion() const {
  constexpr int kDeepestMeaning = 32;
  // How many meanings each op has inside one another; 0 while that is being found.
  std::map<const OpDeclaration*, int> depths;
  const auto visit = [&](const auto& self, const OpDeclaration& op, int above) -> int {
    if (const auto [entry, is_new] = depths.try_emplace(&op, 0); !is_new) return entry->second;
    int depth = 1;
    for (const auto& [made, place] : op.made_ops) {
      const ir::DeclaredOp* found = signatures.find(made);
      if (!found) continue;
      const OpDeclaration& inner = OpDeclaration::of(*found);
      const int below = above < kDeepestMeaning ? self(self, inner, above + 1) : 1;
      if (below == 0) {
        diagnostics_.error(place, fmt::format("the meaning of {} needs itself", inner.name()));
      } else if (above + below == kDeepestMeaning || above == kDeepestMeaning) {
        diagnostics_.error(place, fmt::format("meanings are nested {} deep", kDeepestMeaning));
      }
      depth = std::max(depth, below + 1);
    }
    return depths[&op] = depth;
  };
  for (const auto& [name, op] : *signatures.declared) visit(visit, OpDeclaration::of(*op), 0);
}

std::shared_ptr<const ir::DeclaredOps> Declarations::finish() {
  for (const matcher::OpCall& call : std::exchange(signatures.unchecked_calls, {}))
    check_late_call(call, signatures, diagnostics_);
  report_recursion();
  return signatures.declared->empty() ? nullptr : signatures.declared;
}

}  // namespace regraft::engine
