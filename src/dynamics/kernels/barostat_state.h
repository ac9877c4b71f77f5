#pragma once

#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// What a barostat keeps. The w of `strain` is the work of that move; the others' is unused.
STRUCT(BarostatState)
{
    PeriodicBox shape;        ///< the box over its a.x
    PeriodicBox lastBox;      ///< from before the last move
    Float4 strain;            ///< of the last move: the relative change of length along each axis
    Float4 shear;             ///< that goes with it: x gains s.x y + s.y z, and y gains s.z z
    Float4 growth;            ///< Parrinello-Rahman's, of a.x, b.y and c.z, in nm/ps; y only if anisotropic
    Float4 leanGrowth;        ///< the same of b.x, c.x and c.y
    SymmetricTensor pressure; ///< bar, as last sampled
    Int64 work;               ///< that rescaling has added, in units of 1/TOTAL_SCALE kJ/mol
};

enum { berendsenRule, cellRescaleRule, parrinelloRahmanRule };

/// What stays the same through a run.
STRUCT(BarostatRule)
{
    Float4 pressure; ///< bar, the target
    /// The strain in one act for each bar of excess pressure. For Parrinello-Rahman it is instead the gain of
    /// growth, in nm/ps, for each bar nm.
    Float4 response;
    Float4 shearPressure, shearResponse; ///< the same for the elements xy, xz and yz
    int kind, isSemiIsotropic, interval, bathCount;
    int isAnisotropic;
    int keepsShape; ///< against rounding, unless something changes it on purpose
    int hasTension; ///< the target's x and y are then the surface tension, in bar nm
    float period;   ///< ps between acts
    float barPerPressureUnit;
    float virialTimesVolume; ///< the diagonal of the part that no kernel sums, in kJ/mol nm^3
    float relaxation; ///< under a tension, how far the pressure along z counts as having reached its target
    float cellStretch;
};

END_KERNELS
