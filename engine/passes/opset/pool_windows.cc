#include "engine/passes/opset/pool_windows.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "engine/passes/surgery.h"

namespace regraft::engine {
namespace {

/// How a pool moves along one axis.
struct PoolAxis {
  std::int64_t kernel, dilation, stride, front, back;
  ir::Dim size;

  std::int64_t reach() const { return ((kernel - 1) * dilation) + 1; }

  /// The padding at the back with which rounding down gives the same windows, at any size.
  std::int64_t widest_back() const { return std::min(back + stride, reach()) - 1; }

  /// How many windows fit with this padding at the back. The size must be constant.
  std::int64_t windows(std::int64_t padding) const {
    return (size.value() + front + padding - reach() + stride) / stride;
  }

  bool may_drop() const {
    const std::int64_t rounded_up = back + stride - 1;
    return size.is_constant() ? windows(rounded_up) != windows(widest_back())
                              : rounded_up != widest_back();
  }

  /// As `widest_back`, but as near to the pool's own padding as a known size allows.
  std::int64_t exact_back() const {
    if (!size.is_constant()) return widest_back();
    const std::int64_t count = windows(widest_back());
    return std::max(back, ((count - 1) * stride) + reach() - size.value() - front);
  }
};

std::vector<PoolAxis> pool_axes(const ir::Node& node, analysis::Facts& facts) {
  const auto entry = [&](std::string_view name, std::size_t index, std::int64_t lowest) {
    constexpr std::int64_t kHighest = std::int64_t{1} << 30U;  // Products must not overflow.
    const ir::Attribute* list = node.attribute(name);
    return list && index < list->all<std::int64_t>().size()
               ? std::clamp(list->all<std::int64_t>()[index], lowest, kHighest)
               : lowest;
  };
  const ir::Attribute* kernel = node.attribute("kernel_shape");
  const std::size_t count = kernel && node.input(0) ? kernel->all<std::int64_t>().size() : 0;
  std::vector<PoolAxis> axes;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<ir::Shape>& shape = facts.of(*node.inputs[0]).type.shape;
    axes.push_back({entry("kernel_shape", i, 1), entry("dilations", i, 1), entry("strides", i, 1),
                    entry("pads", i, 0), entry("pads", count + i, 0),
                    shape && shape->size() == count + 2 ? (*shape)[i + 2] : ir::Dim()});
  }
  return axes;
}

bool pads_to_same_size(const ir::Node& node) {
  const ir::Attribute* mode = node.attribute("auto_pad");
  return mode && mode->single<std::string>().starts_with("SAME");
}

}  // namespace

bool may_drop_last_window(const ir::Node& node, analysis::Facts& facts) {
  const ir::Attribute* rounds_up = node.attribute("ceil_mode");
  if (!rounds_up || !node.op->type.ends_with("Pool") || !node.op->domain.empty()) return false;
  if (rounds_up->reference.empty() && rounds_up->single<std::int64_t>() == 0) return false;
  if (node.depends_on_caller()) return true;
  return std::ranges::any_of(pool_axes(node, facts), [&](const PoolAxis& axis) {
    // Such padding makes the windows fit exactly, unless it would have to be negative.
    return pads_to_same_size(node) ? axis.reach() < axis.stride : axis.may_drop();
  });
}

void pad_instead_of_rounding_up(Conversion& c) {
  const std::vector<PoolAxis> axes = pool_axes(c.node, c.edit.facts());
  const bool counts_padding = c.node.integer("count_include_pad", 0) != 0;
  const auto is_exact = [&](const PoolAxis& axis) {
    // The runtime leaves dilation out of SAME padding, and takes no padding as wide as the kernel.
    if (pads_to_same_size(c.node)) return axis.dilation == 1;
    return axis.exact_back() < axis.kernel && (!counts_padding || axis.exact_back() == axis.back);
  };
  if (!std::ranges::all_of(axes, is_exact)) {
    // From opset 22 on, the node as it stands means what the runtime has always made of it.
    if (c.goes_up()) return;
    c.require(false,
              c.node.op->type + " whose ceil_mode leaves out a last window, as this one's may");
  }
  c.set("ceil_mode", matcher::None());
  if (pads_to_same_size(c.node)) return;
  std::vector<std::int64_t> pads;
  for (const PoolAxis& axis : axes) pads.push_back(axis.front);
  for (const PoolAxis& axis : axes) pads.push_back(axis.exact_back());
  c.set("auto_pad", matcher::None());
  c.set("pads", matcher::Datum::list_of(pads));
}

void drop_inferred_sizes(Editor& editor, const Author& author) {
  editor.walk_graphs([&](const ir::Graph& graph) {
    std::vector<ir::Declaration> kept = graph.value_infos;
    std::erase_if(kept, [](const ir::Declaration& entry) {
      return !entry.value || !entry.value->graph || !entry.value->producer ||
             !entry.value->producer->is_opaque();
    });
    apply_checked(editor, author, graph, [&](Edit& edit) { edit.annotate(std::move(kept)); });
  });
}

}  // namespace regraft::engine
