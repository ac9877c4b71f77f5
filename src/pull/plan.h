#pragma once

#include "core/parcel.h"
#include "core/run_input.h"
#include "pull/kernels/expression.h"
#include "pull/kernels/layout.h"

namespace quadrille {

/// The options of the pull code as its kernels take them. It is the same on all ranks.
struct PullPlan {
    std::vector<GroupPlan> groups;
    int firstCylinder = 0;       ///< among those
    std::vector<Member> members; ///< group after group, with their numbers in the whole system
    std::vector<int> uses;       ///< see GroupPlan
    std::vector<CoordinatePlan> coordinates;
    std::vector<Operation> tape; ///< of all the transformations

    [[nodiscard]] int groupCount() const { return static_cast<int>(groups.size()); }
    [[nodiscard]] int coordinateCount() const { return static_cast<int>(coordinates.size()); }
};

/// The input must not be an outline. Throws InputError for groups and expressions that can't be computed.
PullPlan planPulling(const RunInput& input);

void carryFields(Parcel& parcel, PullPlan& plan);

} // namespace quadrille
