#pragma once

#include "nbnxm/plan/list_plan.h"
#include "nbnxm/plan/thermometer.h"

#include <optional>

namespace quadrille {

/// Throws SimulationError if a barostat has made the box of this step too small for the cut-off.
void checkBoxHolds(const Box& box, double cutoff, std::int64_t step);

/// Keeps the plan of the pair list true to what the atoms and the box really do. Once they outrun it, the
/// lists miss no pair until the motion is thermal and steady again. See docs/pair-list.md.
///
/// Only step numbers and the state decide, so a run that is repeated or resumed makes the same plans. All
/// ranks make each call together, and a search must follow one that may change the plan.
class ListPlanner {
public:
    /// The arguments must outlive it.
    ListPlanner(const RunInput& input, const Domain& domain, const Buffer<Float4>& velocities);

    [[nodiscard]] const ListPlan& plan() const { return plan_; }

    /// Takes on the domain's new atoms.
    void adopt() { thermometer_.adopt(); }

    /// Raises `staleListFault` if the atoms are too hot for the plan. It does not wait.
    void checkHeat(Particles& particles) { thermometer_.check(particles, plan_.temperature); }

    /// Before a search in a box that may not be the input's. The plan outlasts the fluctuations of an
    /// equilibrium.
    void followBox(const Box& box, std::int64_t step);

    /// Whether the outer radius is fitted to the moves that the watch has seen. Checkpoints don't hold those,
    /// so it takes a reproducible device, whose results do not depend on the lists.
    [[nodiscard]] bool followsMoves() const { return device_.reproducible && plan_.searchInterval > 1; }
    /// If so, last of all before each search that the host plans, with the share of the lists' leeway that
    /// was used since the last.
    void followMoves(double usedLeeway, const Box& box, std::int64_t step);

    /// After a `staleListFault` in this step, which is to be run again.
    void noteStaleList(std::int64_t step);

    /// At every thousandth step: goes back to a cheaper plan if the atoms allow it.
    void review(std::int64_t step);

    [[nodiscard]] const SeenMotion& seen() const { return seen_; }
    void resume(const SeenMotion& seen, std::int64_t step);

    /// A paragraph for the log, once, when the atoms have first outrun the plan. Otherwise it is empty.
    [[nodiscard]] std::string takeNote() { return std::exchange(note_, {}); }

    /// The first step whose forces may have lacked so much that the run could blow up, if there is one.
    [[nodiscard]] std::optional<std::int64_t> firstCoarseStep() const { return firstCoarseStep_; }

private:
    void replan(std::int64_t step);
    void replanFor(Thermometer::Reading reading, std::int64_t step);
    [[nodiscard]] Thermometer::Reading read() const { return thermometer_.read(inputTemperature_); }
    /// Whether lists that miss no pair have lately gone stale too often.
    bool countStaleList(std::int64_t step);

    /// The plan for `plannedBox_` and `seen_`.
    [[nodiscard]] ListPlan planAnew() const;

    const RunInput& input_;
    Communicator ranks_;
    DeviceTraits device_;
    Workers workers_;
    Thermometer thermometer_;
    SeenMotion seen_;
    ListPlan plan_;
    double inputTemperature_;    ///< K
    ListPlan unwidened_ = plan_; ///< by a box that is collapsing
    Box plannedBox_ = input_.start.box, lastBox_ = plannedBox_;
    std::int64_t lastStep_ = input_.settings.firstStep; ///< that had `lastBox_`
    double shrinkPerStep_ = 0; ///< relative, of the side that shrank most on the way there
    double neededBuffer_ = 0;  ///< nm: a running mean over this plan's outer lists, or zero at first
    double lastBuffer_ = 0;    ///< nm, of the list that was made at `searchedStep_`
    std::int64_t searchedStep_ = 0;
    std::string note_;
    bool hasNoted_ = false;
    std::optional<std::int64_t> firstCoarseStep_;
};

} // namespace quadrille
