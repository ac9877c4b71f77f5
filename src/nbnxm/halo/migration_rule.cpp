#include "nbnxm/halo/migration_rule.h"

#include <limits>

namespace quadrille {
namespace {

double costOfMigration(const Domain& domain, bool onGpu)
{
    // In ns, on one Zen 5 core and an H200: the tables of an atom and of an interaction, the GPU's buffers
    // and graphs, and a unit of work.
    constexpr double perAtom = 100, perInteraction = 120, onDevice = 12e6;
    const Communicator& ranks = domain.ranks();
    const double perWork = onGpu ? 4e-4 * ranks.ranksOnCard() : 0.3;

    const Topology& share = domain.topology();
    double own = perAtom * share.atomCount();
    for (const InteractionList& list : share.interactions)
        own += list.kind == Interaction::Settle ? 0 : perInteraction * list.size();
    return (ranks.maximumOf(own) + (onGpu ? onDevice : 0)) / perWork;
}

} // namespace

MigrationRule::MigrationRule(const RunInput& input, const Domain& domain, bool onGpu)
    : cost_(costOfMigration(domain, onGpu)), thinnestDomain_(std::numeric_limits<double>::infinity()),
      lastStep_(input.settings.firstStep)
{
    const GridShape shape = domain.grid().shape();
    for (int axis = 0; axis < 3; ++axis)
        if (shape[axis] > 1)
            thinnestDomain_ = std::min(thinnestDomain_, input.start.box.heights()[axis] / shape[axis]);
}

void MigrationRule::observe(const Sighting& sighting)
{
    latest_ = sighting;
    if (!firstStray_) firstStray_ = sighting.stray;
}

bool MigrationRule::isDue(std::int64_t step) const
{
    if (!firstStray_) return false;
    const double spread = latest_.stray - *firstStray_;
    // In a flow or a gas, waiting would cost more than it saves.
    if (spread > std::min(1.5 * latest_.radius, thinnestDomain_ / 3)) return true;

    constexpr double mostShare = 0.02;      // of the run's time
    constexpr int balancingInterval = 1000; // steps
    const auto age = static_cast<double>(step - lastStep_);
    return cost_ <= mostShare * age * latest_.work &&
           (spread > 0.4 * latest_.radius || (latest_.isUneven && age >= balancingInterval));
}

void MigrationRule::note(std::int64_t step)
{
    lastStep_ = step;
    ++count_;
    firstStray_.reset();
}

} // namespace quadrille
