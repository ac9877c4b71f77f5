// A topology's nonbonded parameters, in the form that kernels use.
#pragma once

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
};

int ljEndingOf(VdwModifier modifier);

PairConstants pairConstants(const NonbondedSettings& settings);

/// The factor of q q / r, in kJ/mol nm/e^2.
double coulombFactor(const NonbondedSettings& settings);

struct PairModel {
    PairModel(const Topology& topology, const NonbondedSettings& settings);

    /// Takes on the topology's charges, and says whether that has made more atoms active. `variant` stays.
    bool setCharges(const Topology& topology);

    PairVariant variant;
    PairConstants constants;
    float narrowing;             ///< see NonbondedSettings
    double selfEnergy = 0;       ///< of each charge as an excluded pair with itself, kJ/mol
    double ljSelfEnergy = 0;     ///< likewise, under LJ-PME
    double selfEnergyExcess = 0; ///< what a polynomial split adds to the first of those
    double selfEnergyOfUnitCharge = 0, selfExcessOfUnitCharge = 0;
    double chargeScale = 0; ///< the square root of `coulombFactor`

    /// The atoms that have LJ, or have ever had a charge. No others are put in clusters.
    std::vector<int> activeAtoms;

    // By atom.
    std::vector<bool> isActive;
    std::vector<float> charges; ///< times `chargeScale`
    std::vector<int> types;     ///< among those in use; type 0 is all that have no LJ

    // By type.
    std::vector<double> ljSelfEnergies;
    /// What `combineLj` takes: for the pair, or else for the mesh. With neither, x is the type itself.
    std::vector<Float2> ljOfType;
    std::vector<Float2> ljTable; ///< 6 C6 and 12 C12, for each two types
};

} // namespace quadrille
