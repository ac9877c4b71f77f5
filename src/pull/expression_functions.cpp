#include "pull/expression_functions.h"

#include <array>
#include <numbers>

namespace quadrille {
namespace lowered {

// Where both operands write to the tape, their order is the compiler's. Results don't depend on it, but the
// order in which a gradient is summed would, so such operands are named first.

using Arguments = std::span<const TapeEntry>;

// clang-format off
TapeEntry operator+(TapeEntry a, TapeEntry b) { return a.apply(sumOperation, b); }
TapeEntry operator-(TapeEntry a, TapeEntry b) { return a.apply(differenceOperation, b); }
TapeEntry operator*(TapeEntry a, TapeEntry b) { return a.apply(productOperation, b); }
TapeEntry operator/(TapeEntry a, TapeEntry b) { return a.apply(quotientOperation, b); }
TapeEntry operator<(TapeEntry a, TapeEntry b) { return a.apply(lessOperation, b); }
TapeEntry operator+(double a, TapeEntry b) { return b.constant(a) + b; }
TapeEntry operator-(double a, TapeEntry b) { return b.constant(a) - b; }
TapeEntry operator*(double a, TapeEntry b) { return b.constant(a) * b; }

TapeEntry sqrt(TapeEntry x) { return x.apply(rootOperation); }
TapeEntry exp(TapeEntry x) { return x.apply(exponentialOperation); }
TapeEntry log(TapeEntry x) { return x.apply(logarithmOperation); }
TapeEntry sin(TapeEntry x) { return x.apply(sineOperation); }
TapeEntry cos(TapeEntry x) { return x.apply(cosineOperation); }
TapeEntry tanh(TapeEntry x) { return x.apply(tanhOperation); }

TapeEntry log2(TapeEntry x) { return std::numbers::log2e * log(x); }
TapeEntry log10(TapeEntry x) { return std::numbers::log10e * log(x); }
TapeEntry atan(TapeEntry x) { return x.apply(arctangentOperation, x.constant(1)); }
TapeEntry atan2(Arguments x) { return x[0].apply(arctangentOperation, x[1]); }
/// muParser rounds halves up.
TapeEntry rint(TapeEntry x) { return (0.5 + x).apply(floorOperation); }

TapeEntry lesser(TapeEntry a, TapeEntry b) { return (b < a).choose(b, a); }
TapeEntry greater(TapeEntry a, TapeEntry b) { return (a < b).choose(b, a); }
// clang-format on

TapeEntry sign(TapeEntry x)
{
    const TapeEntry zero = x.constant(0), isPositive = zero < x;
    return isPositive - (x < zero);
}

TapeEntry abs(TapeEntry x)
{
    const TapeEntry zero = x.constant(0), opposite = zero - x;
    return (x < zero).choose(opposite, x);
}

TapeEntry tan(TapeEntry x)
{
    const TapeEntry sine = sin(x);
    return sine / cos(x);
}

/// sqrt(1 - x^2), without losing digits near 1.
TapeEntry otherLeg(TapeEntry x)
{
    const TapeEntry below = 1 - x;
    return sqrt(below * (1 + x));
}

TapeEntry asin(TapeEntry x)
{
    return x.apply(arctangentOperation, otherLeg(x));
}

TapeEntry acos(TapeEntry x)
{
    return otherLeg(x).apply(arctangentOperation, x);
}

TapeEntry cosh(TapeEntry x)
{
    const TapeEntry rising = exp(x);
    return 0.5 * (rising + exp(0 - x));
}

/// A difference of exponentials would lose its digits near zero.
TapeEntry sinh(TapeEntry x)
{
    const TapeEntry ratio = tanh(x);
    return ratio * cosh(x);
}

/// The usual formula cancels for a negative argument, so it gets the positive one.
TapeEntry asinh(TapeEntry x)
{
    const TapeEntry minusOne = x.constant(-1), one = x.constant(1);
    const TapeEntry side = (x < x.constant(0)).choose(minusOne, one), size = side * x;
    return side * log(size + sqrt(one + x * x));
}

TapeEntry acosh(TapeEntry x)
{
    const TapeEntry below = sqrt(-1 + x);
    return log(x + below * sqrt(1 + x));
}

TapeEntry atanh(TapeEntry x)
{
    const TapeEntry above = 1 + x;
    return 0.5 * log(above / (1 - x));
}

template <TapeEntry (*combine)(TapeEntry, TapeEntry)>
TapeEntry folded(Arguments x)
{
    TapeEntry result = x[0];
    for (const TapeEntry next : x.subspan(1))
        result = combine(result, next);
    return result;
}

TapeEntry average(Arguments x)
{
    const TapeEntry sum = folded<(operator+)>(x);
    return sum / sum.constant(static_cast<double>(x.size()));
}

template <TapeEntry (*function)(TapeEntry)>
constexpr ExpressionFunction unary(const char* name)
{
    return {name, 1, [](Arguments x) { return function(x[0]); }};
}

constexpr int anyCount = ExpressionFunction::anyCount;

// clang-format off
constexpr auto functions = std::to_array<ExpressionFunction>({
    unary<sin>("sin"), unary<cos>("cos"), unary<tan>("tan"),
    unary<asin>("asin"), unary<acos>("acos"), unary<atan>("atan"), {"atan2", 2, atan2},
    unary<sinh>("sinh"), unary<cosh>("cosh"), unary<tanh>("tanh"),
    unary<asinh>("asinh"), unary<acosh>("acosh"), unary<atanh>("atanh"),
    unary<exp>("exp"), unary<log>("log"), unary<log>("ln"), unary<log2>("log2"), unary<log10>("log10"),
    unary<sqrt>("sqrt"), unary<abs>("abs"), unary<sign>("sign"), unary<rint>("rint"),
    {"min", anyCount, folded<lesser>}, {"max", anyCount, folded<greater>},
    {"sum", anyCount, folded<(operator+)>}, {"avg", anyCount, average}});
// clang-format on

} // namespace lowered

std::span<const ExpressionFunction> expressionFunctions()
{
    return lowered::functions;
}

} // namespace quadrille
