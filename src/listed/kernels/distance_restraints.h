// Torda, Scheek and van Gunsteren, Chem. Phys. Lett. 157, 289 (1989). docs/restraints.md gives the formulas.
#pragma once

#include "gpu_utils/kernels/elementary.h"
#include "listed/kernels/nmr_links.h"

BEGIN_KERNELS

STRUCT(DistanceBounds)
{
    float low, up1, up2; ///< nm
    float weight;
    int isAveraged, isMixed, isConservative;
    int firstPair, endPair;
};

FUNCTION float raisedTo(float x, float exponent)
{
    return exponential(exponent * logarithm(x));
}

/// It is negative below the lower bound.
FUNCTION float violationOf(DistanceBounds bounds, float distance)
{
    return distance > bounds.up1 ? distance - bounds.up1 : min(distance - bounds.low, 0.0F);
}

/// `distances` gets r of each pair, and `means` its average of r^-3.
KERNEL void restrainDistances(Items items, NmrTask task, GLOBAL const DistanceBounds* RESTRICT restraints,
                              GLOBAL const Float4* RESTRICT links, GLOBAL float* history,
                              GLOBAL float* RESTRICT distances, GLOBAL float* RESTRICT means,
                              GLOBAL Float4* RESTRICT onLinks, GLOBAL Int64* RESTRICT totals,
                              GLOBAL const Status* RESTRICT status)
{
    FOR_EACH_ITEM (item) {
        const DistanceBounds bounds = restraints[item];
        const Averages averages = averagesNow(task, history, status, item);
        float presentSum = 0, meanSum = 0; // of r^-6
        for (int pair = bounds.firstPair; pair < bounds.endPair; ++pair) {
            const Float3 link = xyz(links[pair]);
            const float r = sqrt(dot(link, link)), present = 1 / (r * r * r),
                        share = (1 - task.decay) / averages.filled;
            const float mean =
                task.averageCount > 0 ? (1 - share) * averages.past[pair] + share * present : present;
            if (task.averageCount > 0) averages.next[pair] = mean;
            distances[pair] = r;
            means[pair] = mean;
            presentSum += present * present;
            meanSum += mean * mean;
        }

        const float presentDistance = raisedTo(presentSum, -1.0F / 6);
        const float distance = bounds.isAveraged ? raisedTo(meanSum, -1.0F / 6) : presentDistance;
        const float excess = violationOf(bounds, distance),
                    presentExcess = violationOf(bounds, presentDistance);
        const float violation = bounds.isMixed ? sqrt(max(excess * presentExcess, 0.0F)) : excess;
        const float k = task.forceConstant * averages.filled * bounds.weight, width = bounds.up2 - bounds.up1;
        if (task.wantsEnergies && excess != 0) {
            addToTotal(totals, nmrEnergySlot, k * min(excess, width) * (excess - 0.5F * min(excess, width)));
            addToTotal(totals, nmrDeviationSlot, fabs(violation));
        }

        const float parts = bounds.isConservative ? 1 : (float)(bounds.endPair - bounds.firstPair);
        for (int pair = bounds.firstPair; pair < bounds.endPair; ++pair) {
            const float r = distances[pair];
            float share = 1; // if conservative, the derivative of the violation by r
            if (bounds.isConservative) share = distance / meanSum * raisedTo(means[pair], 7.0F / 3);
            if (bounds.isConservative && bounds.isMixed)
                share = (excess * share + presentExcess * raisedTo(presentDistance / r, 7)) / (2 * violation);
            const float tension = violation != 0 ? k * min(violation / parts, width) * share : 0;
            onLinks[pair] = withW((-tension / r) * xyz(links[pair]), 0);
        }
    }
}

END_KERNELS
