// What the file of a family of ops is written with. Each has a namespace of its own, and defines
// `kFamily` there.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "graph/ops/axis_role.h"
#include "graph/ops/bounding.h"
#include "graph/ops/comparison.h"
#include "graph/ops/conversion.h"
#include "graph/ops/fold.h"
#include "graph/ops/malformed.h"
#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "graph/ops/sample.h"
#include "graph/ops/transfer.h"
#include "graph/ops/windows.h"
#include "graph/sizes/constraints.h"
#include "graph/values/convert.h"

namespace regraft::ops {

using ir::Shape;
using enum AxisRole::Kind;
using Family = std::span<const OpInfo>;

// clang-format off
namespace attention { extern const Family kFamily; }
namespace broadcasting { extern const Family kFamily; }
namespace control_flow { extern const Family kFamily; }
namespace convolution { extern const Family kFamily; }
namespace generators { extern const Family kFamily; }
namespace indexing { extern const Family kFamily; }
namespace layout { extern const Family kFamily; }
namespace matmul { extern const Family kFamily; }
namespace media { extern const Family kFamily; }
namespace normalization { extern const Family kFamily; }
namespace pooling { extern const Family kFamily; }
namespace quantization { extern const Family kFamily; }
namespace recurrent { extern const Family kFamily; }
namespace reduce { extern const Family kFamily; }
namespace reshape { extern const Family kFamily; }
namespace resize { extern const Family kFamily; }
namespace slice_and_pad { extern const Family kFamily; }
namespace unary { extern const Family kFamily; }
// clang-format on

constexpr std::array kFamilies{
    &attention::kFamily,     &broadcasting::kFamily,  &control_flow::kFamily,
    &convolution::kFamily,   &generators::kFamily,    &indexing::kFamily,
    &layout::kFamily,        &matmul::kFamily,        &media::kFamily,
    &normalization::kFamily, &pooling::kFamily,       &quantization::kFamily,
    &recurrent::kFamily,     &reduce::kFamily,        &reshape::kFamily,
    &resize::kFamily,        &slice_and_pad::kFamily, &unary::kFamily};

}  // namespace regraft::ops
