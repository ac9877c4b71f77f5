// What the force loops can't add to a patch's 32-bit sums.
#include "nbnxm/simd/hot_loops.h"

namespace quadrille::simd {
namespace {

void addWholeForce(const Patch& patch, const ForceTask& task, UInt place, FixedForce force)
{
    // A filler or an unused slot can only have got its NaN from an atom, which has one too.
    if (place < blockSize * placesPerAtom) return;
    const UInt entry = patch.entryAt(place);
    const int atom = task.clusters.atomInSlot.handle()[slotOf(entry)];
    if (atom < 0) return;
    if (!task.sums.addLarge(slotOf(entry), force)) raiseFault(task.status, forceFault, atom);
    if (task.outputs == PairOutputs::ShiftForces) addShiftForce(task.totals, shiftOf(entry), force);
}

} // namespace

void addLargeForces(const Patch& patch, const ForceTask& task, UInt lanes, const UInt* places,
                    const ForceLanes& forces)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        addWholeForce(patch, task, places[lane],
                      toFixedForce({forces.x[lane], forces.y[lane], forces.z[lane]}));
    }
}

void addLargePairs(const Patch& patch, const ForceTask& task, UInt iPlace, UInt lanes, const UInt* places,
                   const ForceLanes& forces)
{
    addLargeForces(patch, task, lanes, places, forces);
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        addWholeForce(patch, task, iPlace, toFixedForce({-forces.x[lane], -forces.y[lane], -forces.z[lane]}));
    }
}

void addLargeSums(const Patch& patch, const ForceTask& task, UInt lanes, const UInt* places,
                  const ForceLanes& sums)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        addWholeForce(patch, task, places[lane],
                      {std::bit_cast<int>(sums.x[lane]), std::bit_cast<int>(sums.y[lane]),
                       std::bit_cast<int>(sums.z[lane])});
    }
}

} // namespace quadrille::simd
