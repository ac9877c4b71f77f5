#pragma once

#include "gpu_utils/kernels/periodic_box.h"

BEGIN_KERNELS

/// A block of the mesh, stored with z running fastest. It may reach round the edge of the mesh. Along an axis
/// that it covers whole, it starts at zero and is itself periodic.
STRUCT(MeshWindow)
{
    Int4 mesh, origin, size;
};

/// On several ranks a window changes at searches, so a GPU's kernels read it from a buffer.
#ifdef HAS_OWN_WINDOW
#define WINDOW(whole, own) (*(own))
#else
#define WINDOW(whole, own) (whole)
#endif

/// For an index that is less than one period too high.
FUNCTION int wrapped(int index, int period)
{
    return index < period ? index : index - period;
}

/// The vector whose products with the box vectors a, b and c are those of `h`.
FUNCTION Float3 reciprocalVector(PeriodicBox box, Float3 h)
{
    const float x = h.x * box.a.w;
    const float y = (h.y - box.b.x * x) * box.b.w;
    return makeFloat3(x, y, (h.z - box.c.x * x - box.c.y * y) * box.c.w);
}

END_KERNELS
