// The points along one dimension of an AWH bias. Each is the centre of an umbrella.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Points lie about one width of an umbrella apart, so a value feels only those in a window around it.
enum { awhWindow = 11, noAwhPoint = -1 };

/// A value may lie so many spacings beyond the ends.
enum { awhMargin = 10 };

STRUCT(AwhAxis)
{
    float origin, spacing;
    float period;    ///< 0 if it has none
    float stiffness; ///< the umbrellas' force constant, over kT
    int count;
    int countInPeriod; ///< more than `count` if the points leave a gap; 0 without a period
    int stride;        ///< between points, in an array of the whole grid
    int coordinate;    ///< of the pull code
};

/// The value less that of a point, in the nearest image.
FUNCTION float deviationOnAxis(AwhAxis axis, float value, int index)
{
    const float deviation = (value - axis.origin) - (float)index * axis.spacing;
    const float inversePeriod = axis.period > 0 ? 1 / axis.period : 0;
    return deviation - axis.period * rint(deviation * inversePeriod);
}

/// The index of the nearest point if the points had no end.
FUNCTION int placeOnAxis(AwhAxis axis, float value)
{
    const int place = roundToInt(fmin(fmax(deviationOnAxis(axis, value, 0) / axis.spacing, -1e9F), 1e9F));
    return place < 0 ? place + axis.countInPeriod : place;
}

FUNCTION int isOnAxis(AwhAxis axis, int index)
{
    return index >= 0 && index < axis.count;
}

FUNCTION int nearestOnAxis(AwhAxis axis, float value)
{
    const int place = placeOnAxis(axis, value), last = axis.count - 1;
    return axis.period > 0 && axis.countInPeriod - place < place - last ? 0 : min(max(place, 0), last);
}

FUNCTION int isFarOffAxis(AwhAxis axis, float value)
{
    return axis.period == 0 && (deviationOnAxis(axis, value, -awhMargin) < 0 ||
                                deviationOnAxis(axis, value, axis.count - 1 + awhMargin) > 0);
}

/// The nth index in the window around `centre`, or `noAwhPoint`. As in GROMACS, a window is no wider than its
/// axis.
FUNCTION int indexInWindow(AwhAxis axis, int centre, int n)
{
    const int width = min(axis.count, (int)awhWindow), unwrapped = centre - width / 2 + n;
    const int index = unwrapped < 0                     ? unwrapped + axis.countInPeriod
                      : unwrapped >= axis.countInPeriod ? unwrapped - axis.countInPeriod
                                                        : unwrapped;
    return n < width && isOnAxis(axis, index) ? index : noAwhPoint;
}

/// In kT.
FUNCTION float umbrellaEnergy(AwhAxis axis, float deviation)
{
    return 0.5F * axis.stiffness * deviation * deviation;
}

END_KERNELS
