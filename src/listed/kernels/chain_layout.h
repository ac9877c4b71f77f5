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
    int firstAtom;   ///< where its rows of atoms begin, and those of slots; a row of sites follows, if any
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
    harmonicAngleForm,
    cosineAngleForm,
    harmonicEndsForm,
    cosinePowersForm,
    fourierSeriesForm,
    harmonicDihedralForm,
    lennardJonesEndsForm,
    coulombEndsForm,
};

/// Fourier series are padded to one of these orders, for which kernels have unrolled code.
enum { lowFourierOrder = 3, highFourierOrder = 6 };

/// site_geometry.h gives the parameters of each.
enum SiteForm { linearSiteForm, site2fdForm, site3fdForm, site3fadForm, site3outForm, site4fdnForm };

/// In the Totals of bonded terms and of sites. Energies follow the virial.
enum { chainVirialSlot = 0 };

END_KERNELS
