// From the keywords of a Python call, as `_keywords.py` has prepared them, to the API's options.
#pragma once

#include <nanobind/nanobind.h>

#include <filesystem>
#include <string>
#include <vector>

#include "regraft/adapt.h"
#include "regraft/jobs.h"

namespace regraft::python {

// Each needs the GIL. It reads the keywords that concern it, if they are there and not None, and
// raises `TypeError` for one of the wrong type.

/// Throws what Ctrl-C would have raised by now. It takes the GIL itself.
void feel_signals();

/// What pip has installed. It takes the GIL itself.
std::vector<std::filesystem::path> installed_targets();

std::string target_name(const nanobind::dict& keywords);
TargetOptions target_options(const nanobind::dict& keywords);
RewriteOptions rewrite_options(const nanobind::dict& keywords);
CompareOptions compare_options(const nanobind::dict& keywords);
RewriteJob rewrite_job(const nanobind::dict& keywords);
AdaptJob adapt_job(const nanobind::dict& keywords);
TestJob test_job(const nanobind::dict& keywords);
ReplayJob replay_job(const nanobind::dict& keywords);

/// From a path, and the contents if they are in memory.
Source given_source(nanobind::handle pair);

}  // namespace regraft::python
