#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// A Box, for kernels. Each w holds the inverse of the vector's own height: 1/a.x, 1/b.y, 1/c.z.
STRUCT(PeriodicBox)
{
    Float4 a, b, c;
};

/// x moved by whole box vectors.
FUNCTION Float3 translate(PeriodicBox box, Float3 x, Float3 images)
{
    return x + images.z * xyz(box.c) + images.y * xyz(box.b) + images.x * xyz(box.a);
}

/// How much of each box vector it takes to make x.
FUNCTION Float3 fractionsOfBox(PeriodicBox box, Float3 x)
{
    const float c = x.z * box.c.w;
    const float b = (x.y - c * box.c.y) * box.b.w;
    return makeFloat3((x.x - c * box.c.x - b * box.b.x) * box.a.w, b, c);
}

/// The whole numbers of box vectors that bring x into the brick [0, a.x) x [0, b.y) x [0, c.z).
FUNCTION Float3 imagesIntoBrick(PeriodicBox box, Float3 x)
{
    const float c = -floor(x.z * box.c.w);
    const float b = -floor((x.y + c * box.c.y) * box.b.w);
    const float a = -floor((x.x + c * box.c.x + b * box.b.x) * box.a.w);
    return makeFloat3(a, b, c);
}

/// The shortest image of `to - from`, provided that one is shorter than half of every height.
FUNCTION Float3 separation(PeriodicBox box, Float3 from, Float3 to)
{
    Float3 d = to - from;
    d -= rint(d.z * box.c.w) * xyz(box.c);
    d -= rint(d.y * box.b.w) * xyz(box.b);
    return d - rint(d.x * box.a.w) * xyz(box.a);
}

END_KERNELS
