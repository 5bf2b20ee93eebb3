// From the keywords of a Python call, as `_keywords.py` has prepared them, to the API's options.
#pragma once

#include <string>

#include "frontends/python/call.h"
#include "regraft/adapt.h"
#include "regraft/jobs.h"

namespace regraft::python {

// Each reads the keywords that concern it, if they are there, and may throw `WrongType`.

std::string target_name(const Call& call);
TargetOptions target_options(const Call& call);
RewriteOptions rewrite_options(const Call& call);
CompareOptions compare_options(const Call& call);
RewriteJob rewrite_job(const Call& call);
AdaptJob adapt_job(const Call& call);
TestJob test_job(const Call& call);
ReplayJob replay_job(const Call& call);

}  // namespace regraft::python
