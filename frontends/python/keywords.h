// From the keywords of a Python call, as `_keywords.py` has prepared them, to the API's options.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "regraft/jobs.h"

namespace regraft::python {

// Each needs the GIL. It reads the keywords that concern it, if they are there and not None, and
// raises `TypeError` for one of the wrong type.

/// Throws what Ctrl-C would have raised by now. It takes the GIL itself.
void feel_signals();

std::string target_name(const nanobind::dict& keywords);
TargetOptions target_options(const nanobind::dict& keywords);
RewriteOptions rewrite_options(const nanobind::dict& keywords);
CompareOptions compare_options(const nanobind::dict& keywords);
RewriteJob rewrite_job(const nanobind::dict& keywords);

}  // namespace regraft::python
