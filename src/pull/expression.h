// The expressions of transformation coordinates. muParser reads them, as it does for GROMACS.
//
// An expression has up to 20,000 characters, and may use:
// - the variables x1, x2, ... and t, and the constants _pi and _e;
// - + - * / ^, the comparisons < <= > >= == !=, && || and ?:
// - sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh, exp, log or ln, log2,
//   log10, sqrt, abs, sign, rint, and min, max, sum and avg of any number of arguments.
// It may not assign, give several results, or call rnd.
//
// The device works in single precision, the time included. Each operation is good to a few roundings of its
// argument or of its result, except that asinh and atanh near 0 are good to 2e-7 absolutely. exp, sinh and
// cosh are infinite beyond 88, and sin, cos and tan are NaN beyond 1e6. A negative base needs a whole
// exponent. A NaN reaches the result through every operation, unless ?:, && or || passes over it. The
// gradient is analytic: at a kink or a jump it is that of the branch that gave the value.
#pragma once

#include "pull/kernels/expression.h"

#include <string>
#include <vector>

namespace quadrille {

/// The tape of `text`, whose variables are x1 to x`variableCount` and the time t in ps. It is never empty.
/// An InputError says what is wrong with the text, and where.
std::vector<Operation> compileExpression(const std::string& text, int variableCount);

} // namespace quadrille
