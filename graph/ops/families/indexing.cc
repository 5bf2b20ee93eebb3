// Ops that pick or place elements by indices, or find indices.

#include <fmt/format.h>

#include "graph/ops/families/family.h"

namespace regraft::ops::indexing {
namespace {

bool infer_gather(const PlainNode& n) {
  const std::optional<std::size_t> axis = n.axis(0);
  if (!axis) return false;
  Shape shape = n.shape(0);
  shape.insert(shape.erase(shape.begin() + *axis), n.shape(1).begin(), n.shape(1).end());
  return n.set_shape(std::move(shape));
}

Folded fold_gather(const Fold& f) {
  const std::size_t axis = *f.axis(0);
  const std::int64_t choices = f.tensor(0).dims[axis];
  const std::size_t slice = ir::raw_size(f.dtype(0), StridedView::of(f.tensor(0)).strides[axis]);
  const ir::Elements indices(f.tensor(1));
  const std::string data = f.tensor(0).raw().read();
  std::string taken;
  for (std::size_t start = 0; start < data.size(); start += choices * slice) {
    for (std::int64_t i = 0; i < indices.size(); ++i) {
      const auto place = normalize_axis(std::get<std::int64_t>(indices[i]), choices);
      if (!place) return {};
      taken.append(data, start + (*place * slice), slice);
    }
  }
  return {Bytes(std::move(taken))};
}

void gather_contents(const Transfer& t) {
  if (!t.is_tracked_vector(0) || !t.contents(1)) return;
  DimList taken;
  for (const Dim index : *t.contents(1)) {
    const auto place = normalize_axis(index, t.contents(0)->size());
    if (!place) return;
    taken.push_back((*t.contents(0))[*place]);
  }
  t.set_contents(std::move(taken));
}

AxisRole gather_axis(const Axis& a) {
  const std::size_t along = a.its_axis(0);
  if (a.index == 1) return {Apart, {along + a.axis}};
  if (a.axis != along) return {Apart, {a.axis < along ? a.axis : a.axis + a.rank_of(1) - 1}};
  const auto is_suspect = [&](Dim index) { return may_come_from_size(index, a.size); };
  const bool is_baked = a.contents(1) ? std::ranges::any_of(*a.contents(1), is_suspect)
                                      : a.input(1)->constant != nullptr;
  return is_baked ? AxisRole() : AxisRole{Mixed};
}

AxisRole gather_elements_axis(const Axis& a) {
  if (a.axis != a.its_axis(0)) return {Apart, {a.axis}, a.same_axis_of({0, 1})};
  return a.index == 1 ? same_axis(a) : AxisRole{a.input(1)->constant ? Fixed : Mixed};
}

AxisRole gather_nd_axis(const Axis& a) {
  if (a.index > 1 || a.rank_of(1) == 0 || !a.shape(1)->back().is_constant()) return {};
  const auto shared = static_cast<std::size_t>(a.node.integer("batch_dims", 0));
  if (a.axis < shared) return {Apart, {a.axis}, a.same_axis_of({0, 1})};
  if (a.index == 1) return a.from_back() > 1 ? same_axis(a) : AxisRole();
  const std::size_t indexed = shared + a.shape(1)->back().value();
  if (a.axis >= indexed) return {Apart, {a.axis - indexed + a.rank_of(1) - 1}};
  return {a.input(1)->constant ? Fixed : Mixed};
}

std::string check_batch_dims(const ir::Node& node, KnownInputs /*inputs*/) {
  return check_at_least(node, "batch_dims", 0);
}

Datum sample_indices(const Sample& s) {
  const auto one = [&] { return s.dice.between(-s.size_on_axis(), s.size_on_axis() - 1); };
  return s.dice.chance(0.4) ? Datum(one()) : Datum::list_of(several(any_size(s.dice), one));
}

AxisRole scatter_elements_axis(const Axis& a) {
  return a.axis == a.its_axis(0) ? AxisRole()
                                 : AxisRole{Apart, {a.axis}, a.same_axis_of({0, 1, 2})};
}

/// The updates have the axes of the indices, and then those of the data that are not indexed.
void updates_fit(const Transfer& t, Constraints& constraints) {
  const Shape* data = t.shape(0);
  const Shape* indices = t.shape(1);
  const Shape* updates = t.shape(2);
  if (!data || !indices || !updates || indices->empty() || !indices->back().is_constant()) return;
  const std::int64_t indexed = indices->back().value();
  if (indexed > std::ssize(*data)) return;
  Shape wanted(indices->begin(), indices->end() - 1);
  wanted.insert(wanted.end(), data->begin() + indexed, data->end());
  if (wanted.size() != updates->size()) return;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis)
    constraints.require_equal((*updates)[axis], wanted[axis]);
}

bool has_reduction(const ir::Node& node) {
  return node.attribute("reduction") && node.text("reduction") != "none";
}

/// For int32 indices.
std::string define_gather_nd(const NodeFacts& /*node*/) {
  return R"(places = Cast<to = 7>(indices)
            output = GatherND<batch_dims: int = @batch_dims>(data, places))";
}

/// For int32 indices, and for a mean, which is rounded down for integers.
std::string define_scatter(const NodeFacts& n) {
  if (n.node.text("reduction") != "mean") {
    return fmt::format(
        R"(places = Cast<to = 7>(indices)
           output = {}<axis: int = @axis, reduction: string = @reduction>(data, places, updates))",
        n.node.op->type);
  }
  const ir::DType dtype = n.input(0) ? n.input(0)->type.dtype : ir::DType::Unknown;
  const bool is_float = ir::is_float(dtype);
  if (!is_float && (!ir::is_integer(dtype) || dtype == ir::DType::UInt64)) return {};
  return fmt::format(
      R"(places = Cast<to = 7>(indices)  old = Cast<to = {1}>(data)  new = Cast<to = {1}>(updates)
         total = {0}<axis: int = @axis, reduction = "add">(old, places, new)
         unit = Constant<value_int = 1>()  one = Cast<to = {1}>(unit)
         old_shape = Shape(old)  olds = Expand(one, old_shape)
         new_shape = Shape(new)  news = Expand(one, new_shape)
         count = {0}<axis: int = @axis, reduction = "add">(olds, places, news)
         {2}  output = CastLike(mean, data))",
      n.node.op->type, static_cast<int>(is_float ? ir::DType::Float64 : ir::DType::Int64),
      is_float ? "mean = Div(total, count)"
               : "rest = Mod(total, count)  even = Sub(total, rest)  mean = Div(even, count)");
}

constexpr std::initializer_list<Mode> kReductions{
    {"reduction", "max", 18}, {"reduction", "min", 18}, {"reduction", "mean", 29}};

std::string check_depth(const ir::Node& /*node*/, KnownInputs inputs) {
  const Shape* depth = known_shape(inputs, 1);
  return depth && std::ranges::count(*depth, Dim(0)) > 0 ? "its depth is empty" : "";
}

AxisRole one_hot_axis(const Axis& a) {
  const auto added = normalize_axis(a.node.integer("axis", -1), a.rank() + 1);
  return added ? AxisRole{Apart, {a.axis + (*added <= a.axis ? 1 : 0)}} : AxisRole();
}

template <std::size_t Input>
void no_negative_indices(Conversion& c) {
  const ir::TensorRef tensor = c.required(Input).tensor();
  const Datum indices = tensor ? analysis::elements_of(*tensor) : Datum();
  c.require(!indices.list() ||
                std::ranges::none_of(*indices.list(),
                                     [](const Datum& index) { return index.number() < 0; }),
            "negative indices in " + c.node.op->type);
}

AxisRole top_k_axis(const Axis& a) {
  return a.axis == a.its_axis(-1) ? AxisRole{Mixed} : same_axis(a);
}

Bounds top_k_bounds(const Bounding& b) {
  return b.output == 0 ? b[0] : Bounds{0, b.size(b.node.integer("axis", -1)).high};
}

/// Of a scalar, ONNX infers no row, and the runtime gives one.
void nonzero_disputed(const Transfer& t) {
  if (t.rank(0) == 0) forget_sizes(t);
}

Bounds nonzero_bounds(const Bounding& b) {
  if (!b.rank(0)) return {};
  Bounds places{0, 0};
  for (const Dim axis : first_axes(*b.rank(0))) places = hull(places, b.size(axis));
  return places;
}

Datum sample_k(const Sample& s) {
  const Datum one = std::int64_t{1};
  return s.schema.attribute("k") ? one : Datum::List{one};
}

constexpr OpInfo kOps[] = {
    {.type = "Gather",
     .traits = kMovesElements | kSeveralDataInputs | kSafeOnEmpty | kChecksOperands,
     .operands = {{.name = "indices", .roles = kIndices, .sample = sample_indices}},
     .infer = infer_gather,
     .contents = gather_contents,
     .axis_role = gather_axis,
     .fold = fold_gather,
     .changes = {{11, no_negative_indices<1>, OpsetChange::Kind::Limit}}},
    {.type = "GatherElements",
     .traits = kMovesElements | kSeveralDataInputs,
     .operands = {{.name = "indices", .roles = kIndices, .sample = sample_indices}},
     .axis_role = gather_elements_axis},
    {.type = "GatherND",
     .traits = kMovesElements | kSeveralDataInputs,
     .operands = {{.name = "indices", .roles = kCoordinates, .sample = sample_indices}},
     .malformed = check_batch_dims,
     .axis_role = gather_nd_axis,
     .definition = define_gather_nd},
    {.type = "Scatter", .successor = {"ScatterElements", 11}},
    {.type = "ScatterElements",
     .traits = kContinuous | kSeveralDataInputs,
     .operands = {{"indices", kIndices}},
     .axis_role = scatter_elements_axis,
     .lacks_float16_kernel = has_reduction,
     .modes = kReductions,
     .definition = define_scatter},
    {.type = "ScatterND",
     .traits = kContinuous,
     .operands = {{"indices", kCoordinates}},
     .precondition = updates_fit,
     .lacks_float16_kernel = has_reduction,
     .modes = kReductions,
     .definition = define_scatter},
    {"TensorScatter"},
    {"Compress", kMovesElements | kSizedByData, {{"condition", kSelection}}},
    {.type = "OneHot",
     .traits = kSizedByData | kMayInflate,
     .operands = {{"axis", kResultAxes}},
     .malformed = check_depth,
     .axis_role = one_hot_axis,
     .changes = {{11, no_negative_indices<0>, OpsetChange::Kind::Limit}}},
    {.type = "TopK",
     .operands =
         {{.name = "K", .roles = kCount | kVectorOfOne, .attribute = "k", .sample = sample_k}},
     .bounds = top_k_bounds,
     .axis_role = top_k_axis},
    {.type = "NonZero",
     .traits = kSizedByData,
     .operands = {{"X", kSelection}},
     .disputed = nonzero_disputed,
     .bounds = nonzero_bounds},
    {"NonMaxSuppression", kSizedByData, {{"score_threshold", kThreshold}}},
    {"Unique", kSizedByData},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::indexing
