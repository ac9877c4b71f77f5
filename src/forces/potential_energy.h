#pragma once

#include "core/energies.h"
#include "core/parcel.h"

#include <span>

namespace quadrille {

/// Where a term stands in an energy file. Those of one place stand in the order of their naming.
enum class TermPlace {
    Bonded,
    LennardJones,
    DispersionCorrection,
    Coulomb,
    Mesh,
    PositionRestraint,
    NmrRestraint,
    Restraint,
    Bias
};

/// What all the forces of a whole system give, besides the forces. Energies are in kJ/mol.
class PotentialEnergy {
public:
    /// Adds to the term of this name, which begins at zero. One with a `unit` of its own is no part of the
    /// total.
    void add(TermPlace place, const std::string& name, double value = 0, const char* unit = nullptr);
    /// To "LJ (SR)" and "Coulomb (SR)". `byGroup` may be empty.
    void addShortRange(GroupPairEnergy whole, std::span<const GroupPairEnergy> byGroup = {});
    /// To "Coul. recip.", which holds all of the Coulomb energy that "Coulomb (SR)" does not.
    void addCoulombMesh(double value) { add(TermPlace::Mesh, "Coul. recip.", value); }

    [[nodiscard]] const std::vector<EnergyTerm>& terms() const { return terms_; }
    /// Zero if there is no such term.
    [[nodiscard]] double operator[](std::string_view name) const;
    [[nodiscard]] GroupPairEnergy wholeShortRange() const
    {
        return {(*this)["Coulomb (SR)"], (*this)["LJ (SR)"]};
    }
    [[nodiscard]] double total() const;

    Tensor virial;                           ///< -1/2 the sum of r (x) F
    std::vector<EnergyTerm> pressureTerms;   ///< parts of the pressure that have a name, such as "Pres. DC"
    std::vector<GroupPairEnergy> shortRange; ///< by pair of energy groups
    std::vector<GroupPairEnergy> pairs14;    ///< likewise; empty without 1-4 pairs
    std::vector<EnergyTerm> dipole;          ///< "Mu-X" to "Mu-Z", if the energy depends on them

    /// In a free-energy run. Providers find its lambdas set, and add to the rest. A term that is linear in a
    /// lambda adds only to `linearSlopes` instead.
    std::optional<LambdaEnergies> alchemy;
    ByLambda<double> linearSlopes;

    friend void carryFields(Parcel& parcel, PotentialEnergy& energy);

private:
    std::vector<EnergyTerm> terms_;
    std::vector<TermPlace> places_;
};

} // namespace quadrille
