#include "gpu_utils/totals.h"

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

TotalValues Totals::read(const Pooling& pool) const
{
    const std::vector<Int64> stripes = stripes_.read();
    std::vector<Int64> words;
    for (int slot = 0; slot < slotCount_; ++slot) {
        const auto [high, low, faults] = wideTotal(stripes.data(), slot, 0, totalStripes);
        words.insert(words.end(), {high, low, faults});
    }
    return valuesOf(std::move(words), pool);
}

TotalValues Totals::valuesOf(std::vector<Int64> words, const Pooling& pool) const
{
    if (pool) pool(words);
    TotalValues totals;
    totals.values.reserve(slotCount_);
    for (size_t n = 0; n < words.size(); n += 3) {
        if (words[n + 2] != 0) throw TotalsOverflow("A term of {} is too large or not a number.", what_);
        totals.values.push_back((static_cast<double>(words[n]) * 0x1p32 + static_cast<double>(words[n + 1])) /
                                TOTAL_SCALE);
    }
    return totals;
}

} // namespace quadrille
