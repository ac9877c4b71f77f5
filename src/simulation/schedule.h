// What each step of a run has to do. It follows from the step's number alone.
#pragma once

#include "dynamics/integrator.h"
#include "simulation/simulation.h"

namespace quadrille {

struct StepWork {
    bool wrap = false, search = false, prune = false;
    bool energies = false; ///< and the virial: for a report, or for the barostat
    bool report = false;   ///< of those energies
    bool frame = false;
    bool keepSites = false; ///< virtual sites stay where they are
    bool checkHeat = false; ///< against the plan of the pair list
    IntegratorWork integrator;

    /// Whether the host has to wait for the device within the step, which rules out replaying it.
    [[nodiscard]] bool needsHost() const { return search || frame; }
};

class Schedule {
public:
    Schedule(const RunSettings& settings, const ListPlan& plan, const Integrator& integrator)
        : settings_(settings), plan_(plan), integrator_(integrator)
    {
    }

    [[nodiscard]] DueOutputs outputsAt(std::int64_t step) const;
    [[nodiscard]] StepWork workAt(std::int64_t step) const;
    [[nodiscard]] std::int64_t lastStep() const;

    /// A run that resumes has no pair list yet.
    void resumeAt(std::int64_t step) { resumedStep_ = step; }

private:
    [[nodiscard]] bool isEarlySearch(std::int64_t step) const;

    const RunSettings& settings_;
    const ListPlan& plan_;
    const Integrator& integrator_;
    std::optional<std::int64_t> resumedStep_;
};

} // namespace quadrille
