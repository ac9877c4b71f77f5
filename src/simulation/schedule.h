// What each step of a run has to do. It follows from the step's number alone.
#pragma once

#include "context/report.h"
#include "dynamics/integrator.h"
#include "forces/provider.h"
#include "nbnxm/plan/list_plan.h"

namespace quadrille {

DueOutputs outputsAt(const RunSettings& settings, std::int64_t step);

struct StepWork {
    ForceWork forces;
    IntegratorWork integrator;
    bool frame = false;
    bool checkHeat = false; ///< against the plan of the pair list

    [[nodiscard]] bool searches() const { return forces.lists == ListNeed::Search; }
    /// Whether the host has to wait for the device within the step, which rules out replaying it.
    [[nodiscard]] bool needsHost() const { return searches() || frame; }
};

class Schedule {
public:
    Schedule(const RunSettings& settings, const ListPlan& plan, const Coupling& coupling)
        : settings_(settings), plan_(plan), coupling_(coupling)
    {
    }

    [[nodiscard]] StepWork workAt(std::int64_t step) const;

    /// A run that resumes has no pair list yet.
    void resumeAt(std::int64_t step) { resumedStep_ = step; }

private:
    [[nodiscard]] bool isEarlySearch(std::int64_t step) const;

    const RunSettings& settings_;
    const ListPlan& plan_;
    const Coupling& coupling_;
    std::optional<std::int64_t> resumedStep_;
};

} // namespace quadrille
