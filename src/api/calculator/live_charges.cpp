#include "api/calculator/live_charges.h"

namespace quadrille::api {

LiveCharges::LiveCharges(Context& context)
    : context_(context), potentials_(context.device, context.input.topology.atomCount())
{
    adopt();
}

void LiveCharges::adopt()
{
    const Topology& share = context_.domain.topology();
    const double bound = context_.input.settings.nonbonded.chargeBound;
    std::vector<float> charges(share.atomCount());
    std::vector<int> numbers(share.atomCount());
    plannedSquares_ = plannedFourths_ = 0;
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        charges[atom] = static_cast<float>(share.atoms[atom].charge);
        numbers[atom] = share.globalNumber(atom);
        const double size = bound > 0 ? charges[atom] * int{chargeSteps} / bound : 0;
        plannedSquares_ += size * size;
        plannedFourths_ += size * size * size * size;
    }
    if (charges.size() != charges_.size()) charges_.reset(charges.size());
    charges_.write(charges);
    numbers_.store(numbers);
}

void LiveCharges::load(Transfer& transfer, bool measures)
{
    if (measures) moments_.zero();
    transfer.loadCharges(context_.input.settings.nonbonded.chargeBound, charges_,
                         measures ? &moments_.buffer() : nullptr, context_.particles);
}

/// Fewer charges than were planned for need a finer mesh, and smaller ones a finer scale of its sums.
bool LiveCharges::suitPlan(const Readings& readings) const
{
    const TotalValues moments = readings.of(moments_, {});
    const double squares = moments[chargeSquaresSlot], fourths = moments[chargeFourthsSlot];
    if (fourths == 0 || plannedFourths_ == 0) return false;
    const double squaredSize = (fourths / squares) / (plannedFourths_ / plannedSquares_);
    const double count = squares / plannedSquares_ / squaredSize;
    return squaredSize > 1.0 / 16 && count > 0.75 && count < 2;
}

void LiveCharges::sumPotentials()
{
    potentials_.zero();
    context_.forces.addPotentials(context_.particles, {charges_, numbers_, potentials_});
}

} // namespace quadrille::api
