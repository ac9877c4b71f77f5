#pragma once

#include "core/pulling.h"
#include "pull/plan.h"

namespace quadrille {

// What a kernel has noted, in words for the user. The numbers count from 0, and the groups are those of the
// plan.
std::string describeCoordinateTrouble(const Trouble& trouble, int number, const PullSettings& settings);
std::string describeGroupTrouble(const Trouble& trouble, int number, const PullPlan& plan,
                                 const PullSettings& settings);

} // namespace quadrille
