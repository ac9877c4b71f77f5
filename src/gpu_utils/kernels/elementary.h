// Elementary functions in plain arithmetic, good to a few roundings of a float. Those of a maths library give
// other bits in another release, and glibc's even on another processor.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// ln 2, as a part whose small multiples are exact, and the rest.
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)

/// e^x - 1 by its Taylor series, for |x| up to ln(2)/2.
FUNCTION float exponentialSeries(float x)
{
    const float high = 1.0F / 120 + x * (1.0F / 720 + x * (1.0F / 5040));
    return x + x * x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24 + x * high)));
}

/// e^x. It is zero below 1.6e-38, and only very large above 1.6e38.
FUNCTION float exponential(float x)
{
    const float least = -87, greatest = 88;
    const float n = rint((x > least ? (x < greatest ? x : greatest) : least) * 1.44269504F);
    const float powerOfTwo = floatOfBits((UInt)((int)n + 127) << 23);
    return x < least ? 0 : powerOfTwo * (1 + exponentialSeries(x - n * LN2_HIGH - n * LN2_LOW));
}

FUNCTION float exponentialMinusOne(float x)
{
    return fabs(x) < 0.5F * LN2_HIGH ? exponentialSeries(x) : exponential(x) - 1;
}

/// ln x, for a positive x that is finite and normal.
FUNCTION float logarithm(float x)
{
    // x = 2^n m, with m between the roots of 1/2 and of 2. Then ln m = 2 artanh s.
    const UInt bitsOfRootHalf = 0x3F3504F3U, bits = bitsOfFloat(x) + (0x3F800000U - bitsOfRootHalf);
    const float n = (float)((int)(bits >> 23) - 127), m = floatOfBits((bits & 0x7FFFFFU) + bitsOfRootHalf);
    const float s = (m - 1) / (m + 1), s2 = s * s;
    const float series = mulAdd(mulAdd(mulAdd(2.0F / 9, s2, 2.0F / 7), s2, 2.0F / 5), s2, 2.0F / 3);
    return mulAdd(n, LN2_HIGH, mulAdd(2, s, mulAdd(s * s2, series, n * LN2_LOW)));
}

/// The cosine and sine of an angle, in units of 2^-32 turns.
FUNCTION Float2 pointOnCircle(UInt angle)
{
    const UInt quarters = (angle + (1U << 29)) >> 30;
    const float x = (6.283185307F * 0x1p-32F) * (float)(int)(angle - (quarters << 30)), x2 = x * x;
    const float odd = mulAdd(mulAdd(mulAdd(1.0F / 362880, x2, -1.0F / 5040), x2, 1.0F / 120), x2, -1.0F / 6);
    const float even = mulAdd(mulAdd(mulAdd(1.0F / 40320, x2, -1.0F / 720), x2, 1.0F / 24), x2, -0.5F);
    const float sine = mulAdd(x * x2, odd, x), cosine = mulAdd(x2, even, 1);
    // On the bits, as a CPU can't predict a branch on a random angle.
    const UInt c = bitsOfFloat(cosine), s = bitsOfFloat(sine), swap = (c ^ s) & (0U - (quarters & 1));
    return makeFloat2(floatOfBits(c ^ swap ^ ((quarters + 1) & 2) << 30),
                      floatOfBits(s ^ swap ^ (quarters & 2) << 30));
}

/// e^(x^2) erfc x, for x from zero on. Times 1 + 2x it is smooth in q, as Shepherd and Laframboise found:
/// Math. Comp. 36, 249 (1981). The polynomial is its Chebyshev series, cut off at a relative error of 1.3e-8.
FUNCTION float scaledErfc(float x)
{
    const float q = (x - 2) / (x + 2), q2 = q * q, q4 = q2 * q2;
    const float low = 1.27697839F + q * (-0.0927637628F + q * (-0.166031096F + q * 0.164049454F));
    const float middle = -0.0542119585F + q * (-0.00801896313F + q * (0.00868915971F + q * 0.00121741073F));
    const float high = -0.00139570701F + q * (-3.57920595e-4F + q * (1.60803608e-4F + q * 6.33695146e-5F));
    return (low + q4 * (middle + q4 * high)) / (1 + 2 * x);
}

END_KERNELS
