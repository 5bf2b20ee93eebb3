// Products of matrices.

#include <fmt/format.h>

#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include "graph/ops/families/family.h"

namespace regraft::ops::matmul {
namespace {

// MatMul and Gemm.

bool may_be_equal(Dim a, Dim b) { return a == b || !a.is_constant() || !b.is_constant(); }

bool infer_mat_mul(const PlainNode& n) {
  const std::span<const Dim> a = n.shape(0);
  const std::span<const Dim> b = n.shape(1);
  if (a.size() < 2 || b.size() < 2 || !may_be_equal(a.back(), b[b.size() - 2])) return false;
  auto shape = broadcast_shapes(std::array{a.first(a.size() - 2), b.first(b.size() - 2)});
  if (shape) shape->insert(shape->end(), {a[a.size() - 2], b.back()});
  return n.set_shape(std::move(shape));
}

bool infer_gemm(const PlainNode& n) {
  const std::int64_t turns_a = n.node.integer("transA", 0);
  const std::int64_t turns_b = n.node.integer("transB", 0);
  if (n.rank(0) != 2 || n.rank(1) != 2 || turns_a < 0 || turns_a > 1 || turns_b < 0 || turns_b > 1)
    return false;
  return may_be_equal(n.shape(0)[1 - turns_a], n.shape(1)[turns_b]) &&
         n.set_shape(Shape{n.shape(0)[turns_a], n.shape(1)[1 - turns_b]});
}

void mat_mul_shape(const Transfer& t) {
  const Shape* a = t.shape(0);
  const Shape* b = t.shape(1);
  if (!a || !b || a->size() < 2 || b->size() < 2) return;
  Shape shape = t.dims.broadcast(Shape(a->begin(), a->end() - 2), Shape(b->begin(), b->end() - 2));
  shape.insert(shape.end(), {(*a)[a->size() - 2], b->back()});
  t.set_shape(std::move(shape));
}

void inner_sizes_agree(const Transfer& t, Constraints& constraints) {
  if (!t.shape(0) || !t.shape(1) || t.shape(0)->empty() || t.shape(1)->empty()) return;
  const std::span<const Dim> a = *t.shape(0);
  const std::span<const Dim> b = *t.shape(1);
  const bool turns_a = a.size() >= 2 && t.node.integer("transA", 0) != 0;
  const bool turns_b = b.size() == 1 || t.node.integer("transB", 0) != 0;
  constraints.require_equal(turns_a ? a[a.size() - 2] : a.back(),
                            turns_b ? b.back() : b[b.size() - 2]);
  if (a.size() > 2 && b.size() > 2)
    require_broadcast(a.first(a.size() - 2), b.first(b.size() - 2), constraints);
}

AxisRole mat_mul_axis(const Axis& a) {
  const std::size_t other = 1 - a.index;
  if (a.index > 1 || a.rank_of(other) == 0) return {};
  const auto inner = [&](std::size_t index) {
    return a.rank_of(index) - std::min(a.rank_of(index), index + 1);
  };
  if (a.axis == inner(a.index)) return {Mixed, {}, {{other, inner(other)}}};
  if (a.rank_of(other) == 1) return {Apart, {std::min(a.axis, a.rank() - 2)}};
  const std::size_t result = std::max(a.rank(), a.rank_of(other)) - a.from_back();
  return {Apart, {result}, a.from_back() > 2 ? a.broadcast_partners(2) : Partners()};
}

AxisRole gemm_axis(const Axis& a) {
  if (a.index < 2) return product_axis<1, 2>(a);
  if (a.rank_of(0) != 2 || a.rank() > 2) return {};
  const std::size_t result = 2 - a.from_back();
  const bool is_transposed = a.node.integer(result == 0 ? "transA" : "transB", 0) != 0;
  return {Apart, {result}, {{result, is_transposed ? 1 - result : result}}};
}

/// Before opset 11, C is required.
void gemm_addend(Conversion& c) {
  if (!c.goes_up() && !c.node.input(2)) c.set("C", std::int64_t{0});
}

/// From opset 29, A may have any rank.
void gemm_of_matrix(Conversion& c) {
  c.require(c.goes_up() || c.rank(0) == 2, "Gemm of what may not be a matrix");
}

/// ONNX's function needs the rank. Under `transA`, the runtime itself refuses any but a matrix.
std::string define_gemm(const NodeFacts& n) {
  if (n.rank(0)) return {};
  constexpr std::string_view kGemm = R"(Gemm<alpha: float = @alpha, beta: float = @beta,
                                             transA: int = @transA, transB: int = @transB>)";
  if (n.node.integer("transA", 0) != 0) return fmt::format("Y = {}(A, B, C)", kGemm);
  return fmt::format(
      R"(lead = Shape<end = -1>(A)  last = Shape<{}>(B)  shape = Concat<axis = 0>(lead, last)
         rows = Flatten<axis = -1>(A)  {}
         product = {}(rows, B{})  Y = Reshape<allowzero = 1>(product, shape))",
      n.node.integer("transB", 0) != 0 ? "end = 1" : "start = 1",
      n.node.input(2) ? "whole = Expand(C, shape)  bias = Flatten<axis = -1>(whole)" : "", kGemm,
      n.node.input(2) ? ", bias" : "");
}

/// Each row of the input has its own row of indices.
AxisRole grouped_axis(const Axis& a) {
  if (a.axis != 0 || (a.index != 0 && a.index != 2)) return {};
  return {Apart, {0}, a.same_axis_of({0, 2})};
}

Sizes sample_right_factor(const Sample& s) {
  const Sizes& left = s.shape();
  Sizes shape{size_at(left, s.integer("transA", 0) != 0 ? 0 : -1), any_size(s.dice)};
  if (s.integer("transB", 0) != 0) std::swap(shape[0], shape[1]);
  if (left.size() > 2 && s.dice.chance(0.4))
    shape.insert(shape.begin(), left.begin(), left.end() - 2);
  return shape;
}

Sizes sample_addend(const Sample& s) {
  return narrower({size_at(s.shape(), s.integer("transA", 0)),
                   size_at(s.shapes.back(), 1 - s.integer("transB", 0))},
                  s.dice);
}

// Einsum.

bool has_uneven_ellipses(const ir::Node& einsum, KnownInputs inputs, std::size_t /*index*/) {
  const std::string_view equation = einsum.text("equation");
  std::string_view terms = equation.substr(0, equation.find('-'));
  std::set<std::ptrdiff_t> ranks;
  for (const ir::KnownInput& input : inputs) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    if (term.find('.') == std::string_view::npos || !input.type || !input.type->shape) continue;
    ranks.insert(std::ssize(*input.type->shape) -
                 std::ranges::count_if(term, [](unsigned char c) { return std::isalpha(c) != 0; }));
  }
  return ranks.size() > 1;
}

/// ONNX takes a label's size from the first operand that has it, where it may be a 1 that
/// broadcasts.
void einsum_disputed(const Transfer& t) {
  if (!t.outputs[0].type.shape) return;
  for (Dim& dim : *t.outputs[0].type.shape) dim = dim.is_constant() && dim != 1 ? dim : Dim();
}

/// An equation that states its result, with one `.` for each ellipsis.
struct Equation {
  std::vector<std::string> terms;
  std::string result;
};

std::optional<Equation> equation_of(const ir::Node& einsum) {
  std::string text(einsum.text("equation"));
  std::erase(text, ' ');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == '.' && b == '.'; }).begin(),
             text.end());
  const std::size_t arrow = text.find("->");
  if (arrow == std::string::npos) return std::nullopt;
  Equation equation{.result = text.substr(arrow + 2)};
  for (const auto& term : std::views::split(std::string_view(text.data(), arrow), ','))
    equation.terms.emplace_back(term.begin(), term.end());
  return equation.terms.size() == einsum.inputs.size() ? std::optional(equation) : std::nullopt;
}

void einsum_shape(const Transfer& t) {
  const std::optional<Equation> equation = equation_of(t.node);
  if (!equation) return;
  std::map<char, Shape> sizes;
  for (std::size_t i = 0; i < equation->terms.size(); ++i) {
    if (!t.shape(i)) return;
    const std::string& term = equation->terms[i];
    std::span<const Dim> rest = *t.shape(i);
    for (const char label : term) {
      const std::size_t count = label == '.' ? t.shape(i)->size() + 1 - term.size() : 1;
      if (count > rest.size()) return;
      sizes[label] = t.dims.broadcast(sizes[label], Shape(rest.begin(), rest.begin() + count));
      rest = rest.subspan(count);
    }
  }
  Shape shape;
  for (const char label : equation->result)
    std::ranges::copy(sizes[label], std::back_inserter(shape));
  if (t.outputs[0].rank() == std::ssize(shape)) t.set_shape(std::move(shape));
}

AxisRole einsum_axis(const Axis& a) {
  const std::optional<Equation> equation = equation_of(a.node);
  if (!equation || a.node.text("equation").find('.') != std::string::npos) return {};
  const auto& [terms, result] = *equation;
  if (terms[a.index].size() != a.rank()) return {};
  const char label = terms[a.index][a.axis];
  const std::size_t kept = result.find(label);
  AxisRole role = kept == std::string::npos ? AxisRole{Mixed} : AxisRole{Apart, {kept}};
  for (std::size_t other = 0; other < terms.size(); ++other) {
    if (std::ranges::count(terms[other], label) > 1) return {};
    if (const std::size_t axis = terms[other].find(label);
        other != a.index && axis < a.rank_of(other))
      role.partners.push_back({other, axis});
  }
  return role;
}

constexpr OpInfo kOps[] = {
    {.type = "MatMul",
     .traits = kProduct | kLinearLayer | kSeveralDataInputs | kCheckOverflow | kCheckUnderflow |
               kWrapsIntegers | kChecksOperands,
     .infer = infer_mat_mul,
     .shape = mat_mul_shape,
     .precondition = inner_sizes_agree,
     .axis_role = mat_mul_axis,
     .sample_inputs = {.lowest_rank = 2, .later = sample_right_factor}},
    {.type = "Gemm",
     .traits = kProduct | kLinearLayer | kSeveralDataInputs | kWrapsIntegers,
     .operands = {{.name = "C", .sample_shape = sample_addend}},
     .first_parameter = 2,
     .infer = infer_gemm,
     .precondition = inner_sizes_agree,
     .axis_role = gemm_axis,
     .changes = {{11, gemm_addend, OpsetChange::Kind::Form},
                 {29, gemm_of_matrix, OpsetChange::Kind::Limit}},
     .definition = define_gemm,
     .sample_inputs = {.lowest_rank = 2, .highest_rank = 2, .later = sample_right_factor}},
    {.type = "GroupedMatMul",
     .traits = kContinuous | kSums | kSeveralDataInputs,
     .operands = {{.name = "group_indices", .roles = kIndices, .table = 1}},
     .axis_role = grouped_axis},
    {.type = "Einsum",
     .traits = kProduct | kSeveralDataInputs,
     .misread = has_uneven_ellipses,
     .disputed = einsum_disputed,
     .shape = einsum_shape,
     .axis_role = einsum_axis},
    {.type = "MatMulInteger",
     .traits = kSeveralDataInputs,
     .first_parameter = 2,
     .axis_role = product_axis<1>,
     .sample_inputs = {.lowest_rank = 2, .later = sample_right_factor}},
    {.type = "QLinearMatMul",
     .traits = kKeepsPrecision | kSeveralDataInputs,
     .axis_role = product_axis<3>,
     .sample_inputs = {2, 4}},
    {"Det", kWidening},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::matmul
