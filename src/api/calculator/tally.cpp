#include "api/calculator/tally.h"

namespace quadrille::api {
namespace {

std::vector<TallyTerm> tallyTermsOf(const ForceSet& forces)
{
    constexpr std::array<std::array<int, 2>, symmetricTensorSlots> components{
        {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
    std::vector<TallyTerm> terms;
    for (const auto& [virial, slots] : forces.energySlots()) {
        const Int64* totals = virial.totals->buffer().handle();
        for (const int slot : slots)
            terms.push_back({totals, slot, -1, -1, 1});
        for (int n = 0; n < symmetricTensorSlots && virial.halves != 0; ++n)
            terms.push_back(
                {totals, virial.firstSlot + n, components[n][0], components[n][1], 0.5 * virial.halves});
    }
    return terms;
}

} // namespace

CallTotals totalsOf(const PotentialEnergy& energy, const Cell& cell)
{
    const Tensor virial = cell.toCaller(energy.virial);
    CallTotals totals{energy.total()};
    for (int n = 0; n < 9; ++n)
        totals[1 + n] = virial[n / 3][n % 3];
    return totals;
}

Tally::Tally(Device& device, ForceSet& forces)
    : forces_(forces), program_(device, "api/kernels/caller_arrays.h"), terms_(device, tallyTermsOf(forces))
{
}

void Tally::sum(Particles& particles)
{
    program_.launch(NAMED(sumTallyTerms), static_cast<int>(terms_.size()), terms_, particles.status);
}

void Tally::describe(const Cell& cell, ResultSources& sources) const
{
    sources.termCount = static_cast<int>(terms_.size());
    sources.terms = terms_.handle();
    std::ranges::copy(totalsOf(forces_.energyBeyondSums(cell.box), cell), sources.beyondTerms);
}

} // namespace quadrille::api
