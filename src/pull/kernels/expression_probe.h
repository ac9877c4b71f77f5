#pragma once

#include "pull/kernels/expression.h"

BEGIN_KERNELS

/// Lets a test run an expression on any device. Each point has `variableCount` entries of `values` and of
/// `gradients`, and `length` of `scratch`.
KERNEL void probeExpression(Items items, GLOBAL const Operation* tape, int length, GLOBAL const float* values,
                            int variableCount, float time, float factor, GLOBAL Float2* scratch,
                            GLOBAL float* results, GLOBAL float* gradients)
{
    FOR_EACH_ITEM (point) {
        const int firstVariable = point * variableCount, firstEntry = point * length;
        results[point] = evaluateExpression(tape, length, values + firstVariable, time, scratch + firstEntry);
        addExpressionGradient(tape, length, factor, scratch + firstEntry, gradients + firstVariable);
    }
}

END_KERNELS
