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
    bool repartitions = false; ///< the host plans the lists first, and may share out the atoms anew
    bool stops = false;        ///< for a report
    bool checkHeat = false;    ///< against the plan of the pair list
    bool looksFirst = false; ///< the host makes sure that no list has gone stale, and then replays the search
    bool checkLeans = false; ///< the host folds a box that shears, if it must

    [[nodiscard]] bool searches() const { return forces.lists == ListNeed::Search; }
    /// Whether the host has to wait for the device within the step, which rules out replaying it.
    [[nodiscard]] bool needsHost() const { return (searches() && !forces.keepsRoom) || frame || checkLeans; }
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

    /// One more search, which does without the host.
    void searchAt(std::int64_t step) { searchedStep_ = step; }

    /// The lists lacked room at this step, and are to be sized. If it `isLikelyAgain`, the host takes part in
    /// every search for a while, since each such fault wastes the steps that the device had been given.
    void makeRoomAt(std::int64_t step, bool isLikelyAgain)
    {
        constexpr int waitsOfCaution = 10;
        crampedStep_ = step;
        if (isLikelyAgain) cautiousUntil_ = step + std::int64_t{waitsOfCaution} * plan_.waitInterval;
    }

    /// From now on, most searches do without the host. If it `passesAverages`, a step whose energies only
    /// enter the averages is no stop.
    void runAhead(bool passesAverages)
    {
        runsAhead_ = true;
        passesAverages_ = passesAverages;
    }

    /// The host takes part in the search of each multiple of this, from this step on to the next multiple at
    /// least.
    [[nodiscard]] int waitIntervalAt(std::int64_t step) const;

private:
    [[nodiscard]] bool isEarlySearch(std::int64_t step) const;

    const RunSettings& settings_;
    const ListPlan& plan_;
    const Coupling& coupling_;
    std::optional<std::int64_t> resumedStep_, searchedStep_, crampedStep_, cautiousUntil_;
    bool runsAhead_ = false, passesAverages_ = false;
};

} // namespace quadrille
