// The value and the gradient of an expression that pull/expression.h has compiled to a tape.
#pragma once

#include "gpu_utils/kernels/arctangent.h"
#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

enum OperationKind {
    constantOperation,
    variableOperation, ///< `a` is the variable's place among the values
    timeOperation,
    choiceOperation, ///< condition ? a : b
    sumOperation,
    differenceOperation,
    productOperation,
    quotientOperation,
    powerOperation,
    arctangentOperation, ///< atan2(a, b)
    lessOperation,
    lessOrEqualOperation,
    equalOperation,
    // The rest are functions of one operand, which is both `a` and `b`.
    floorOperation,
    rootOperation,
    exponentialOperation,
    logarithmOperation,
    sineOperation,
    cosineOperation,
    tanhOperation,
};

/// One entry of a tape. Its operands are the results of earlier entries, and the last result is the
/// expression's.
STRUCT(Operation)
{
    int kind; ///< an OperationKind
    int a, b, condition;
    float number; ///< of a constant
};

    // The elementary functions take their arguments on trust. These versions check them, as an expression may
    // give them anything.

#define NOT_A_NUMBER floatOfBits(0x7FC00000U)
#define ENDLESS floatOfBits(0x7F800000U)

FUNCTION float checkedExponential(float x)
{
    return x > 88 ? ENDLESS : exponential(x);
}

FUNCTION float checkedLogarithm(float x)
{
    if (x < 0) return NOT_A_NUMBER;
    if (x < 0x1p-126F) return -ENDLESS;
    return x < ENDLESS ? logarithm(x) : x;
}

/// The cosine and the sine.
FUNCTION Float2 checkedPointOnCircle(float radians)
{
    // Beyond this, floats are too far apart to say where on the circle a point is.
    if (!(fabs(radians) <= 1e6F)) return makeFloat2(NOT_A_NUMBER, NOT_A_NUMBER);
    Float2 point = pointOnCircle((UInt)roundToInt64(radians * (0x1p31F / HALF_TURN)));
    // A fixed-point angle would leave few digits of a small sine.
    if (fabs(radians) < 0.03F) point.y = radians * (1 - radians * radians * (1.0F / 6));
    return point;
}

FUNCTION float checkedPower(float base, float exponent)
{
    if (exponent != floor(exponent) || fabs(exponent) > 1e9F)
        return checkedExponential(exponent * checkedLogarithm(base));
    // Repeated squaring serves a negative base too.
    float power = 1, square = exponent < 0 ? 1 / base : base;
    for (int bits = (int)fabs(exponent); bits != 0; bits >>= 1) {
        if ((bits & 1) != 0) power *= square;
        square *= square;
    }
    return power;
}

FUNCTION float hyperbolicTangent(float x)
{
    const float e = exponentialMinusOne(-2 * fabs(x));
    return (x < 0 ? e : -e) / (e + 2);
}

/// For every kind that follows `choiceOperation`.
FUNCTION float resultOf(int kind, float a, float b)
{
    // Otherwise a comparison, for one, would turn an undefined operand into a plausible number.
    if (a != a || b != b) return NOT_A_NUMBER;
    switch (kind) {
    case sumOperation: return a + b;
    case differenceOperation: return a - b;
    case productOperation: return a * b;
    case quotientOperation: return a / b;
    case powerOperation: return checkedPower(a, b);
    case arctangentOperation: return arctangent(a, b);
    case lessOperation: return a < b ? 1.0F : 0.0F;
    case lessOrEqualOperation: return a <= b ? 1.0F : 0.0F;
    case equalOperation: return a == b ? 1.0F : 0.0F;
    case floorOperation: return floor(a);
    case rootOperation: return sqrt(a);
    case exponentialOperation: return checkedExponential(a);
    case logarithmOperation: return checkedLogarithm(a);
    case sineOperation: return checkedPointOnCircle(a).y;
    case cosineOperation: return checkedPointOnCircle(a).x;
    case tanhOperation: return hyperbolicTangent(a);
    default: return NOT_A_NUMBER;
    }
}

/// The derivatives of that result by `a` and by `b`.
FUNCTION Float2 slopesOf(int kind, float a, float b, float result)
{
    switch (kind) {
    case sumOperation: return makeFloat2(1, 1);
    case differenceOperation: return makeFloat2(1, -1);
    case productOperation: return makeFloat2(b, a);
    case quotientOperation: return makeFloat2(1 / b, -result / b);
    case powerOperation:
        return makeFloat2(b == 0 ? 0 : b * checkedPower(a, b - 1),
                          result == 0 ? 0 : result * checkedLogarithm(a));
    case arctangentOperation: return makeFloat2(b / (a * a + b * b), -a / (a * a + b * b));
    case rootOperation: return makeFloat2(0.5F / result, 0);
    case exponentialOperation: return makeFloat2(result, 0);
    case logarithmOperation: return makeFloat2(1 / a, 0);
    case sineOperation: return makeFloat2(checkedPointOnCircle(a).x, 0);
    case cosineOperation: return makeFloat2(-checkedPointOnCircle(a).y, 0);
    case tanhOperation: return makeFloat2((1 - result) * (1 + result), 0);
    default: return makeFloat2(0, 0);
    }
}

/// `values[i]` is the variable x(i+1). `scratch` has `length` entries: each gets a result in `x`, and its `y`
/// is left at zero for the gradient.
FUNCTION float evaluateExpression(GLOBAL const Operation* tape, int length, GLOBAL const float* values,
                                  float time, GLOBAL Float2* scratch)
{
    float result = 0;
    for (int n = 0; n < length; ++n) {
        const Operation operation = tape[n];
        if (operation.kind == constantOperation) {
            result = operation.number;
        } else if (operation.kind == variableOperation) {
            result = values[operation.a];
        } else if (operation.kind == timeOperation) {
            result = time;
        } else if (operation.kind == choiceOperation) {
            const float condition = scratch[operation.condition].x;
            const float chosen = scratch[condition != 0 ? operation.a : operation.b].x;
            result = condition == condition ? chosen : NOT_A_NUMBER;
        } else {
            result = resultOf(operation.kind, scratch[operation.a].x, scratch[operation.b].x);
        }
        scratch[n] = makeFloat2(result, 0);
    }
    return result;
}

/// Adds factor * df/dx(i+1) to `sums[i]`. It follows `evaluateExpression`, on the same scratch.
///
/// The tape is read backwards, and each `y` collects the derivative by its `x`, which is called the adjoint.
/// A zero passes nothing on, even if the other factor is not finite. So a branch that is not taken adds
/// nothing, and sqrt(x1^2 + x2^2) has no slope at the origin.
FUNCTION void addExpressionGradient(GLOBAL const Operation* tape, int length, float factor,
                                    GLOBAL Float2* scratch, GLOBAL float* sums)
{
    scratch[length - 1].y = factor;
    for (int n = length - 1; n >= 0; --n) {
        const Operation operation = tape[n];
        const float result = scratch[n].x, adjoint = scratch[n].y;
        if (adjoint == 0) continue;
        scratch[n].y = 0;
        if (operation.kind == variableOperation) {
            sums[operation.a] += adjoint;
        } else if (operation.kind == choiceOperation) {
            scratch[scratch[operation.condition].x != 0 ? operation.a : operation.b].y += adjoint;
        } else if (operation.kind > choiceOperation) {
            const Float2 slopes =
                slopesOf(operation.kind, scratch[operation.a].x, scratch[operation.b].x, result);
            if (slopes.x != 0) scratch[operation.a].y += adjoint * slopes.x;
            if (slopes.y != 0) scratch[operation.b].y += adjoint * slopes.y;
        }
    }
}

END_KERNELS
