#include "forces/potential_energy.h"

#include <algorithm>

namespace quadrille {

void PotentialEnergy::add(TermPlace place, const std::string& name, double value, const char* unit)
{
    auto term = std::ranges::find(terms_, name, &EnergyTerm::name);
    if (term == terms_.end()) {
        const auto next = std::ranges::upper_bound(places_, place);
        term = terms_.insert(terms_.begin() + (next - places_.begin()), {name});
        places_.insert(next, place);
        if (unit != nullptr) term->unit = unit;
    }
    term->value += value;
}

void PotentialEnergy::addShortRange(GroupPairEnergy whole, std::span<const GroupPairEnergy> byGroup)
{
    add(TermPlace::LennardJones, "LJ (SR)", whole.lennardJones);
    add(TermPlace::Coulomb, "Coulomb (SR)", whole.coulomb);
    for (size_t pair = 0; pair < std::min(byGroup.size(), shortRange.size()); ++pair)
        shortRange[pair] += byGroup[pair];
}

double PotentialEnergy::operator[](std::string_view name) const
{
    const auto term = std::ranges::find(terms_, name, &EnergyTerm::name);
    return term != terms_.end() ? term->value : 0;
}

double PotentialEnergy::total() const
{
    const std::string unit = EnergyTerm().unit;
    double sum = 0;
    for (const EnergyTerm& term : terms_)
        if (term.unit == unit) sum += term.value;
    return sum;
}

CARRY_FIELDS(EnergyTerm, name, value, unit)

void carryFields(Parcel& parcel, PotentialEnergy& energy)
{
    auto& [virial, pressureTerms, shortRange, pairs14, dipole, alchemy, linearSlopes, terms, places] = energy;
    assert(!alchemy);
    parcel(virial, pressureTerms, shortRange, pairs14, dipole, terms, places);
}

} // namespace quadrille
