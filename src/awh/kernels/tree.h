// The umbrella at a point has the weight exp(bias - umbrella energy), given the present values. The energy is
// a sum over the axes, so the weights of all points in reach are added as a tree: the root has a branch for
// each index in the first axis's window, each of those has one for each index in the second's, and so on. A
// launch does one level, so no thread has more than one window to go through.
#pragma once

#include "awh/kernels/axis.h"
#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

enum { mostAwhAxes = 4 };

/// The bias of a point that is not to be sampled.
#define LOG_OF_NO_WEIGHT (-1e30F)

/// The umbrellas under one node.
STRUCT(AwhBranch)
{
    float logWeight;               ///< of them all, without the energies along the axes above the node
    float deviations[mostAwhAxes]; ///< their weighted means, from the node's own axis on
};

STRUCT(AwhTree)
{
    int axisCount;
    GLOBAL const AwhAxis* axes;
    GLOBAL const float* values;       ///< of all pull coordinates
    GLOBAL const float* biases;       ///< by point, in kT
    GLOBAL const AwhBranch* branches; ///< by node; the root is node 0
};

FUNCTION int childOfNode(int node, int n)
{
    return awhWindow * node + 1 + n;
}

/// The nth index that is in reach along an axis.
FUNCTION int indexInReach(AwhTree tree, int level, int n)
{
    const AwhAxis axis = tree.axes[level];
    return indexInWindow(axis, nearestOnAxis(axis, tree.values[axis.coordinate]), n);
}

/// The point that the way down to a node leads to, with an index of zero along the other axes; or
/// `noAwhPoint`.
FUNCTION int pointOfNode(AwhTree tree, int level, int node)
{
    int point = 0;
    for (; level > 0; --level, node = (node - 1) / awhWindow) {
        const int index = indexInReach(tree, level - 1, (node - 1) % awhWindow);
        if (index == noAwhPoint) return noAwhPoint;
        point += index * tree.axes[level - 1].stride;
    }
    return point;
}

/// The children of a node.
STRUCT(AwhFan)
{
    float shares[awhWindow]; ///< of the weight
    float deviations[awhWindow];
    float logWeight;
};

FUNCTION AwhFan fanOfNode(AwhTree tree, int level, int node)
{
    const AwhAxis axis = tree.axes[level];
    const float value = tree.values[axis.coordinate];
    const int centre = nearestOnAxis(axis, value), row = pointOfNode(tree, level, node);
    const int isLast = level == tree.axisCount - 1;
    AwhFan fan;
    float greatest = LOG_OF_NO_WEIGHT, sum = 0;
    UNROLL
    for (int n = 0; n < awhWindow; ++n) {
        const int index = indexInWindow(axis, centre, n);
        // The loads have no condition, so that a GPU waits for them all at once.
        const float ofPoint = tree.biases[isLast ? max(row, 0) + max(index, 0) : 0];
        const float ofBranch = tree.branches[isLast ? 0 : childOfNode(node, n)].logWeight;
        const float below = min(row, index) == noAwhPoint ? LOG_OF_NO_WEIGHT : isLast ? ofPoint : ofBranch;
        fan.deviations[n] = deviationOnAxis(axis, value, index);
        fan.shares[n] = below - umbrellaEnergy(axis, fan.deviations[n]);
        greatest = max(greatest, fan.shares[n]);
    }
    // Relative to the greatest, as a bias may be hundreds of kT.
    UNROLL
    for (int n = 0; n < awhWindow; ++n) {
        fan.shares[n] = exponential(fan.shares[n] - greatest);
        sum += fan.shares[n];
    }
    const float inverseSum = 1 / sum;
    UNROLL
    for (int n = 0; n < awhWindow; ++n)
        fan.shares[n] *= inverseSum;
    fan.logWeight = greatest + logarithm(sum);
    return fan;
}

FUNCTION AwhBranch branchOfNode(AwhTree tree, int level, int node)
{
    const AwhFan fan = fanOfNode(tree, level, node);
    AwhBranch branch = {fan.logWeight, {0, 0, 0, 0}};
    UNROLL
    for (int n = 0; n < awhWindow; ++n)
        branch.deviations[0] += fan.shares[n] * fan.deviations[n];
    if (level == tree.axisCount - 1) return branch;
    UNROLL
    for (int n = 0; n < awhWindow; ++n) {
        UNROLL
        for (int a = 1; a < mostAwhAxes; ++a)
            branch.deviations[a] += fan.shares[n] * tree.branches[childOfNode(node, n)].deviations[a - 1];
    }
    return branch;
}

/// The point at which the running sum of the weights passes the fraction `draw` of them all.
FUNCTION int drawPoint(AwhTree tree, float draw)
{
    int node = 0;
    for (int level = 0; level < tree.axisCount; ++level) {
        const AwhFan fan = fanOfNode(tree, level, node);
        int chosen = 0;
        float left = draw;
        UNROLL
        for (int n = 0; n < awhWindow; ++n) {
            if (left >= 0 && fan.shares[n] > 0) {
                chosen = n;
                draw = left / fan.shares[n];
            }
            left -= fan.shares[n];
        }
        node = childOfNode(node, chosen);
    }
    return pointOfNode(tree, tree.axisCount, node);
}

/// One umbrella by itself, without its bias.
FUNCTION AwhBranch umbrellaAt(AwhTree tree, int point)
{
    AwhBranch umbrella = {0, {0, 0, 0, 0}};
    UNROLL
    for (int a = 0; a < mostAwhAxes; ++a) {
        if (a >= tree.axisCount) continue;
        const AwhAxis axis = tree.axes[a];
        umbrella.deviations[a] =
            deviationOnAxis(axis, tree.values[axis.coordinate], point / axis.stride % axis.count);
        umbrella.logWeight -= umbrellaEnergy(axis, umbrella.deviations[a]);
    }
    return umbrella;
}

END_KERNELS
