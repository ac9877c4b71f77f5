#include "gpu_utils/totals.h"

#include "core/errors.h"
#include "gpu_utils/kernels/totals.h"

namespace quadrille {

Tensor TotalValues::tensor(int firstSlot) const
{
    const auto t = std::span(values).subspan(firstSlot, symmetricTensorSlots);
    return {{Vec3{t[0], t[3], t[4]}, Vec3{t[3], t[1], t[5]}, Vec3{t[4], t[5], t[2]}}};
}

Totals::Totals(Device& device, int slotCount, std::string what)
    : slotCount_(slotCount), what_(std::move(what)), stripes_(device, totalIndex(slotCount, totalStripes))
{
}

TotalValues Totals::read() const
{
    const std::vector<Int64> stripes = stripes_.read();
    bool inRange = stripes[0] == 0;
    TotalValues totals;
    for (int slot = 0; slot < slotCount_; ++slot) {
        // A stripe that has wrapped around has most likely landed in the outer half of its range.
        constexpr Int64 largestStripe = Int64{1} << 62;
        __extension__ __int128 sum = 0;
        for (int stripe = 0; stripe < totalStripes; ++stripe) {
            const Int64 part = stripes[totalIndex(slot, stripe)];
            inRange = inRange && -largestStripe < part && part < largestStripe;
            sum += part;
        }
        totals.values.push_back(static_cast<double>(sum) / TOTAL_SCALE);
    }
    if (!inRange)
        throw SimulationError(
            "A term of {} is too large or not a number: atoms overlap, or the system has blown up.", what_);
    return totals;
}

} // namespace quadrille
