#include "nbnxm/halo/migration_rule.h"

namespace quadrille {
namespace {

/// The steps in which a migration takes a fiftieth of the time. Both grow with a rank's atoms, so their
/// number does not count.
int leastIntervalFor(const RunInput& input, bool onGpu)
{
    // In ns: the host's time for the tables of an atom and of a bonded term, and an atom's time in a step.
    constexpr double perAtom = 60, perTerm = 150, share = 0.02;
    const double perStep = onGpu ? 0.75 : 300;
    double termCount = 0;
    for (const InteractionList& list : input.topology.interactions)
        termCount += list.kind == Interaction::Settle ? 0 : list.size();
    return static_cast<int>((perAtom + perTerm * termCount / std::max(input.topology.atomCount(), 1)) /
                            (share * perStep));
}

} // namespace

MigrationRule::MigrationRule(const RunInput& input, GridShape shape, bool onGpu)
    : leastInterval_(leastIntervalFor(input, onGpu)),
      thinnestDomain_(std::numeric_limits<double>::infinity()), lastStep_(input.settings.firstStep)
{
    for (int axis = 0; axis < 3; ++axis)
        if (shape[axis] > 1)
            thinnestDomain_ = std::min(thinnestDomain_, input.start.box.heights()[axis] / shape[axis]);
}

void MigrationRule::observe(double stray, double radius, bool isUneven)
{
    if (!firstStray_) firstStray_ = stray;
    spread_ = stray - *firstStray_;
    radius_ = radius;
    isUneven_ = isUneven;
}

bool MigrationRule::isDue(std::int64_t step) const
{
    if (!firstStray_) return false;
    // In a flow or a gas, waiting would cost more than it saves.
    if (spread_ > std::min(1.5 * radius_, thinnestDomain_ / 3)) return true;
    constexpr int balancingInterval = 1000; // steps
    const std::int64_t age = step - lastStep_;
    return age >= leastInterval_ && (spread_ > 0.4 * radius_ || (isUneven_ && age >= balancingInterval));
}

void MigrationRule::note(std::int64_t step)
{
    lastStep_ = step;
    ++count_;
    firstStray_.reset();
}

} // namespace quadrille
