// How ChainBatches lies in a device's memory.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

enum {
    longestChain = 4, ///< atoms
    batchSize = 32,   ///< chains; every row of atoms, slots or parameters has this many entries
};

/// Chains that have equally many atoms and terms of the same forms, so that they share every branch.
STRUCT(Batch)
{
    short size;      ///< the rest of each row repeats its last chain
    short atomCount; ///< in each chain
    int firstAtom;   ///< where its rows of atoms begin, and those of slots; any sites or fifth atoms follow
    int firstTerm, endTerm;
};

/// One term of each chain in a batch.
STRUCT(BatchTerm)
{
    int form;           ///< a BondedForm or a SiteForm
    int parameterCount; ///< rows
    int firstParameter;
    int energySlot;
};

/// bonded_potentials.h gives the parameters of each.
enum BondedForm {
    harmonicBondForm,
    quarticBondForm,
    restraintBondForm,
    harmonicAngleForm,
    cosineAngleForm,
    restrictedAngleForm,
    harmonicEndsForm,
    cosinePowersForm,
    fourierSeriesForm,
    harmonicDihedralForm,
    lennardJonesEndsForm,
    coulombEndsForm,
    correctionMapForm, ///< see correction_maps.h
    harmonicWellForm,  ///< see position_restraints.h, for this and the next
    flatBottomedWellForm,
};

/// rare_potentials.h gives the parameters of each. A GPU's kernels have these only if HAS_RARE_FORMS is set.
enum RareForm {
    morseBondForm = flatBottomedWellForm + 1,
    polynomialBondForm,
    feneBondForm,
    tabulatedBondForm,
    polynomialAngleForm,
    tabulatedAngleForm,
    restrictedDihedralForm,
    tabulatedDihedralForm,
    bendingTorsionForm,
    linearAngleForm,
    bondBondForm,
    bondAngleForm,
    angleRestraintForm,
    angleToZForm,
};
/// From the second of these on, a term depends on which end of its chain comes first.
enum { firstRareForm = morseBondForm, firstDirectedForm = linearAngleForm, rareParameterCount = 6 };

/// The parameters of a position restraint that come before those of its well.
enum { restraintPlaceRows = 6 };

/// Fourier series are padded to one of these orders, for which kernels have unrolled code.
enum { lowFourierOrder = 3, highFourierOrder = 6 };

/// site_geometry.h gives the parameters of each.
enum SiteForm {
    linearSiteForm,
    site2fdForm,
    site3fdForm,
    site3fadForm,
    site3outForm,
    site4fdForm,
    site4fdnForm
};
enum { meanSiteForm = site4fdnForm + 1 }; ///< not for chains: see mean_sites.h

/// In the Totals of bonded terms and of sites. Energies follow the virial.
enum { chainVirialSlot = 0 };

END_KERNELS
