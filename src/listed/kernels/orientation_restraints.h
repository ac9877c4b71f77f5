// Hess and Scheek, J. Magn. Reson. 164, 19 (2003). docs/restraints.md gives the formulas.
#pragma once

#include "listed/kernels/nmr_links.h"
#include "listed/kernels/small_matrices.h"

BEGIN_KERNELS

/// A symmetric tensor without a trace has the elements xx, xy, xz, yy and yz.
enum { orderElements = 5 };

STRUCT(Observation)
{
    int experiment, power;
    float scale, value, weight; ///< the first is c
};

STRUCT(OrderTensor)
{
    Float4 turn;            ///< from the box's frame to the tensor's
    float s[orderElements]; ///< two thirds of S
    float unused[3];
};

FUNCTION Float3 orderTimes(const OrderTensor* order, Float3 r)
{
    const float* s = order->s;
    return makeFloat3(s[0] * r.x + s[1] * r.y + s[2] * r.z, s[1] * r.x + s[3] * r.y + s[4] * r.z,
                      s[2] * r.x + s[4] * r.y - (s[0] + s[3]) * r.z);
}

/// 3c/r^(alpha + 2): the value of a restraint is this times r s r.
FUNCTION float strengthAt(Observation observation, Float3 r)
{
    const float inverse = 1 / sqrt(dot(r, r));
    float strength = 3 * observation.scale;
    for (int n = 0; n < observation.power + 2; ++n)
        strength *= inverse;
    return strength;
}

/// Each item fits the order tensor of one experiment to its restraints' averaged orientations, by least
/// squares. The frame is that of the `fitCount` links after those of the pairs.
KERNEL void fitOrderTensors(Items items, NmrTask task, int fitCount,
                            GLOBAL const Observation* RESTRICT observations,
                            GLOBAL const Float4* RESTRICT links, GLOBAL const Float4* RESTRICT levers,
                            GLOBAL float* history, GLOBAL OrderTensor* RESTRICT orders,
                            GLOBAL const Status* RESTRICT status)
{
    FOR_EACH_ITEM (experiment) {
        const Averages averages = averagesNow(task, history, status, experiment);
        OrderTensor order = {bestRotation(links + task.pairCount, levers, fitCount), {0}, {0}};
        float matrix[orderElements * orderElements] = {0}, right[orderElements] = {0};
        for (int pair = 0; pair < task.pairCount; ++pair) {
            const Observation observation = observations[pair];
            if (observation.experiment != experiment) continue;
            const Float3 r = rotated(order.turn, xyz(links[pair])), scaled = strengthAt(observation, r) * r;
            float d[orderElements] = {scaled.x * r.x - scaled.z * r.z, 2 * scaled.x * r.y, 2 * scaled.x * r.z,
                                      scaled.y * r.y - scaled.z * r.z, 2 * scaled.y * r.z};
            for (int i = 0, place = pair * orderElements; i < orderElements && task.averageCount > 0;
                 ++i, ++place) {
                averages.next[place] = task.decay * averages.past[place] + (1 - task.decay) * d[i];
                d[i] = averages.next[place] / averages.filled;
            }
            UNROLL
            for (int i = 0; i < orderElements; ++i) {
                right[i] += observation.weight * observation.value * d[i];
                UNROLL
                for (int j = 0; j < orderElements; ++j)
                    matrix[i * orderElements + j] += observation.weight * (d[i] * d[j]);
            }
        }

        // As in GROMACS, a direction that the restraints hardly determine is left at zero.
        float vectors[orderElements * orderElements], least = 0;
        for (int k = 0; k < orderElements * orderElements; k += orderElements + 1)
            least += 1e-6F / (float)orderElements * fabs(matrix[k]);
        diagonalise(matrix, vectors, orderElements);
        for (int k = 0, row = 0; k < orderElements; ++k, row += orderElements) {
            float part = 0;
            for (int i = 0; i < orderElements; ++i)
                part += vectors[row + i] * right[i];
            for (int i = 0; i < orderElements && fabs(matrix[row + k]) > least; ++i)
                order.s[i] += part / matrix[row + k] * vectors[row + i];
        }
        orders[experiment] = order;
    }
}

/// `presents` and `means` get the value of each restraint. The weighted squares of the deviations are summed
/// times `squareScale`.
KERNEL void restrainOrientations(Items items, NmrTask task, float squareScale,
                                 GLOBAL const Observation* RESTRICT observations,
                                 GLOBAL const Float4* RESTRICT links,
                                 GLOBAL const OrderTensor* RESTRICT orders, GLOBAL float* history,
                                 GLOBAL float* RESTRICT presents, GLOBAL float* RESTRICT means,
                                 GLOBAL Float4* RESTRICT onLinks, GLOBAL Int64* RESTRICT totals,
                                 GLOBAL const Status* RESTRICT status)
{
    FOR_EACH_ITEM (pair) {
        const Observation observation = observations[pair];
        const OrderTensor order = orders[observation.experiment];
        const Averages averages = averagesNow(task, history, status, pair);
        const Float3 r = rotated(order.turn, xyz(links[pair])),
                     image = strengthAt(observation, r) * orderTimes(&order, r);
        const float present = dot(r, image);
        float mean = task.averageCount > 0 ? 0 : present;
        for (int i = 0; i < orderElements && task.averageCount > 0; ++i)
            mean += order.s[i] * averages.next[pair * orderElements + i] / averages.filled;
        means[pair] = mean;
        presents[pair] = present;

        // The force follows the geometric mean of the averaged deviation and the present one.
        const float deviation = mean - observation.value,
                    k = task.forceConstant * averages.filled * observation.weight;
        const float size = sqrt(max(deviation * (present - observation.value), 0.0F));
        const Float3 gradient = 2.0F * image - ((float)(observation.power + 2) * present / dot(r, r)) * r;
        onLinks[pair] = withW(
            rotated(withW(xyz(order.turn), -order.turn.w), (deviation < 0 ? k * size : -k * size) * gradient),
            0);
        if (!task.wantsEnergies) continue;
        addToTotal(totals, nmrEnergySlot, 0.5F * k * deviation * deviation);
        addToTotal(totals, nmrDeviationSlot, squareScale * observation.weight * deviation * deviation);
    }
}

END_KERNELS
