#pragma once

#include "nbnxm/plan/list_plan.h"

namespace quadrille::cli {

/// A line on the system, and a few on its pair list.
std::string describeRun(const RunInput& input, const ListPlan& plan, const DeviceTraits& device);

} // namespace quadrille::cli
