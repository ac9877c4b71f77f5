#pragma once

#include "core/alchemy.h"
#include "core/vectors.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quadrille {

/// A scalar observable, under the name and unit that `gmx energy` knows it by.
struct EnergyTerm {
    std::string name;
    double value = 0;
    std::string unit = "kJ/mol";
};

/// Its value. Throws std::out_of_range if there is none.
inline double termNamed(const std::vector<EnergyTerm>& terms, std::string_view name)
{
    return terms.at(std::ranges::find(terms, name, &EnergyTerm::name) - terms.begin()).value;
}

/// The pair energies between two energy groups, in kJ/mol. Lists of them run through the groups as 0-0, 0-1,
/// ... 1-1, 1-2 and so on.
struct GroupPairEnergy {
    double coulomb = 0, lennardJones = 0;

    GroupPairEnergy& operator+=(GroupPairEnergy more)
    {
        coulomb += more.coulomb;
        lennardJones += more.lennardJones;
        return *this;
    }
};

/// The place in such a list of two groups, in either order, out of `groupCount`.
constexpr int groupPairIndex(int one, int other, int groupCount)
{
    const int low = one < other ? one : other;
    return low * groupCount - low * (low + 1) / 2 + (one + other - low);
}

constexpr int groupPairCount(int groupCount)
{
    return groupCount * (groupCount + 1) / 2;
}

/// The observables of one step. Every step of a run has the same terms.
struct Energies {
    std::int64_t step = 0;
    double time = 0;                           ///< ps
    std::vector<EnergyTerm> terms;             ///< "Bond" to "Pressure", in GROMACS's order
    std::vector<EnergyTerm> constraintTerms;   ///< "Constr. rmsd", if GROMACS has it
    std::vector<EnergyTerm> boxTerms;          ///< "Box-X", "Volume" and so on, under a barostat
    Tensor virial;                             ///< -1/2 the sum of r (x) F, in kJ/mol
    Tensor pressure;                           ///< bar
    double surfaceTension = 0;                 ///< bar nm, summed over the surfaces that lie across z
    std::vector<EnergyTerm> flowTerms;         ///< "Box-Vel-XX" and so on, and "1/Viscosity"
    std::vector<EnergyTerm> groupEnergies;     ///< "Coul-SR:Protein-SOL" and so on, by pair of groups
    std::vector<EnergyTerm> groupTemperatures; ///< "T-System" and so on
    std::vector<EnergyTerm> thermostatTerms;   ///< "Lamb-System", or "Xi-System" and "vXi-System"
    std::optional<LambdaEnergies> alchemy;
};

} // namespace quadrille
