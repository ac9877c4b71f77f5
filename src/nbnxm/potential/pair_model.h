// A topology's nonbonded parameters, in the form that kernels use.
#pragma once

#include "core/parcel.h"
#include "core/settings.h"
#include "core/topology.h"
#include "nbnxm/kernels/pair_constants.h"

namespace quadrille {

/// The choices that select a compiled kernel.
struct PairVariant {
    bool hasCharges = true;
    bool twinCutoffs = false; ///< only with charges; if false, `ljCutoff2` serves both terms
    int ljEnding = ljCutOff;
    int ljRule = ljGeometric;
    int coulombTerms = 0, dispersionTerms = 0; ///< of each SmoothPart; the second goes with `ljTabulated`
    int splitTerms = 0;                        ///< of the SplitPart
    int typeCount = 1;
    bool alwaysChecks = false;

    /// Whether the kernel looks for charges within LEAST_DISTANCE. On a reproducible device that is free.
    [[nodiscard]] bool checksDistances(bool withEnergies) const
    {
        return hasCharges && (withEnergies || alwaysChecks);
    }
};

int ljEndingOf(VdwModifier modifier);

PairConstants pairConstants(const NonbondedSettings& settings);

/// The factor of q q / r, in kJ/mol nm/e^2.
double coulombFactor(const NonbondedSettings& settings);

struct PairModel {
    PairModel() = default;
    PairModel(const Topology& topology, const NonbondedSettings& settings);

    /// Takes on the topology's charges, and says whether that has made more atoms active. `variant` stays.
    bool setCharges(const Topology& topology);

    // What the arrays by atom hold, for any rank, even one that lacks them.
    [[nodiscard]] float chargeOf(const Atom& atom) const
    {
        return static_cast<float>(chargeScale * atom.charge);
    }
    [[nodiscard]] int typeOf(const Atom& atom) const { return ownTypes[atom.type]; }
    [[nodiscard]] bool hasBeenActive(int number, const Atom& atom) const
    {
        return isActive.empty() ? typeOf(atom) != 0 || chargeOf(atom) != 0 || atom.isPerturbed()
                                : isActive[number];
    }

    PairVariant variant;
    PairConstants constants{};
    float narrowing = 0;         ///< see NonbondedSettings
    double selfEnergy = 0;       ///< of each charge as an excluded pair with itself, kJ/mol
    double ljSelfEnergy = 0;     ///< likewise, under LJ-PME
    double selfEnergyExcess = 0; ///< what a polynomial split adds to the first of those
    double selfEnergyOfUnitCharge = 0, selfExcessOfUnitCharge = 0;
    double chargeScale = 0; ///< the square root of `coulombFactor`

    /// The atoms that have LJ, have ever had a charge, or are perturbed. No others are put in clusters. The
    /// last have no pair forces here, but the mesh takes its atoms from the clusters, and lists watch their
    /// moves.
    std::vector<int> activeAtoms;
    int activeCount = 0;

    // By atom.
    std::vector<bool> isActive;
    std::vector<float> charges; ///< times `chargeScale`
    std::vector<int> types;     ///< among those in use; type 0 is all that have no LJ

    std::vector<int> ownTypes; ///< for each type of the topology, the one in use here

    // By type.
    std::vector<double> ljSelfEnergies;
    /// What `combineLj` takes: for the pair, or else for the mesh. With neither, x is the type itself.
    std::vector<Float2> ljOfType;
    std::vector<Float2> ljTable; ///< 6 C6 and 12 C12, for each two types
};

/// It leaves behind `activeAtoms` and the arrays by atom, which are of the whole system.
void carryFields(Parcel& parcel, PairModel& model);

} // namespace quadrille
