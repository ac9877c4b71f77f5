#pragma once

#include "nbnxm/plan/box_watch.h"
#include "nbnxm/plan/thermometer.h"

#include <optional>

namespace quadrille {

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

    /// For frames that are only evaluated.
    void searchAtEveryStep(const Box& box);

    /// Before a search in a box that may not be the input's.
    void followBox(const Box& box, std::int64_t step);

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

    const RunInput& input_;
    DeviceTraits device_;
    int rankCount_;
    Thermometer thermometer_;
    SeenMotion seen_;
    ListPlan plan_;
    double inputTemperature_; ///< K
    std::optional<BoxWatch> boxWatch_;
    std::string note_;
    bool hasNoted_ = false;
    std::optional<std::int64_t> firstCoarseStep_;
};

} // namespace quadrille
