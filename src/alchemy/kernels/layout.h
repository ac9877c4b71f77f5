// How the perturbed pairs and terms lie in a device's memory.
#pragma once

#include "gpu_utils/kernels/totals.h"
#include "listed/kernels/asymmetry.h"
#include "nbnxm/kernels/pair_constants.h"

BEGIN_KERNELS

enum { packSize = 8 };

/// An excluded pair has only what a mesh or a reaction field leaves of its potential. A 1-4 pair has the bare
/// potential, at any distance.
enum { interactingPack, excludedPack, pair14Pack };

/// Pairs of one kind that have an atom in common. The first index of a parameter is the state, A or B.
STRUCT(PairPack)
{
    int atom, kind, size, unused;
    int partners[packSize];    ///< past `size`, the atom itself, with parameters of zero
    float qq[2][packSize];     ///< kJ/mol nm
    float c6[2][packSize];     ///< 6 C6
    float c12[2][packSize];    ///< 12 C12
    float meshC6[2][packSize]; ///< under LJ-PME
};

/// What a term's energy is a function of.
enum { distanceCoordinate, squaredDistanceCoordinate, angleCoordinate, cosineCoordinate, dihedralCoordinate };

/// kernels/perturbed_terms.h gives the parameters of each. A term may also have a RareForm.
enum { wellForm, periodicForm, cosinePowersTermForm, tetherForm };
enum { termParameterCount = 9 };

/// A bonded term or restraint whose parameters go linearly from A to B.
STRUCT(PerturbedTerm)
{
    int atoms[4];
    int atomCount, coordinate, form;
    int isRestraint; ///< and so follows restraint-lambdas
    int energySlot;
    float inA[termParameterCount], change[termParameterCount];
};

STRUCT(SoftCoreConstants)
{
    float coulombAlpha, vdwAlpha;     ///< Beutler's, or else Gapsys's scales: of the first, in nm/e^2
    float defaultSigma6, leastSigma6; ///< nm^6
    float inverseCoulombFactor;       ///< from a pair's qq to its charges
    float coulombCutoff;              ///< nm
    int isSquared;                    ///< sc-power is 2
};

/// The choices that select a compiled kernel.
STRUCT(PerturbedForm)
{
    int isGapsys, ljEnding, coulombTerms, dispersionTerms, splitTerms;
    int hasSlopes; ///< the other states give dH/dl as well as H
};

STRUCT(PerturbedTask)
{
    PairConstants constants;
    SoftCoreConstants softCore;
    PerturbedForm form;
    float coulombBeta, dispersionBeta; ///< 1/nm, of the Ewald splits
    int termCount;
    int fixedPackCount, packRoom; ///< the packs of 1-4 pairs come first, and those of the search follow
    int groupCount;               ///< of energy groups
    int atomCount, perturbedCount;
    int wantVirial, wantEnergies;
};

/// Where a core is hard, the energy of a state that has no weight may be huge, and so may dV/dl. Such a total
/// has a slot for each tier, whose unit is 2^24 times that of the one before.
#define TIER_COUNT 4

/// The slots of the Totals. The excess is the energy under a polynomial split, less that under the input's.
/// Each pair of energy groups then has Coulomb and LJ, and the same of 1-4 pairs. Those of the terms follow,
/// and then the tiers of each state's energy, and of any slopes.
enum {
    perturbedVirialSlot,
    perturbedExcessSlot = symmetricTensorSlots,
    perturbedAsymmetrySlot,
    byBondedSlot = perturbedAsymmetrySlot + (int)asymmetrySlots,
    byRestraintSlot,
    byCoulombSlot,
    byVdwSlot = byCoulombSlot + TIER_COUNT,
    firstGroupSlot = byVdwSlot + TIER_COUNT,
    slotsOfGroupPair = 4
};

END_KERNELS
