#pragma once

#include "gpu_utils/kernels/periodic_box.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// What a barostat keeps. Each vector's w is unused.
STRUCT(BarostatState)
{
    PeriodicBox shape;        ///< the box over its a.x
    PeriodicBox lastBox;      ///< from before the last move
    Float4 strain;            ///< of the last move: the relative change of length along each axis
    Float4 growth;            ///< Parrinello-Rahman's: the rate of change of a.x in x, and of c.z in z; nm/ps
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
    int kind, isSemiIsotropic, interval, bathCount;
    float period; ///< ps between acts
    float barPerPressureUnit;
    float virialTimesVolume; ///< the diagonal of the part that no kernel sums, in kJ/mol nm^3
    float padding;
};

END_KERNELS
