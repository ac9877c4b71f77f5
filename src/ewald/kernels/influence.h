// The Fourier transforms of the smooth parts of the potentials.
#pragma once

#include "gpu_utils/kernels/elementary.h"

BEGIN_KERNELS

enum { gaussianCoulomb, polynomialCoulomb, gaussianDispersion };

/// A polynomial split's X(u) is a cubic between each two of this many knots, and zero from the last but one
/// on.
enum { influenceKnots = 1024, knotsPerUnit = 6 };

/// What the solving kernels know of a mesh term.
STRUCT(SmoothTerm)
{
    int form;
    float coupling;
    float beta;     ///< 1/nm, of a Gaussian
    float cutoff;   ///< nm, of a polynomial split, as is the next
    float atOrigin; ///< nm^2, the influence at m = 0
};

/// As a function of the squared wave number m^2.
STRUCT(Influence)
{
    float value, slope;
};

#define PI 3.14159265F
#define ROOT_PI 1.77245385F

FUNCTION Influence coulombInfluence(float beta, float m2)
{
    // At m = 0 a uniform background cancels the pole, and what is left is the correction for a net charge.
    const float width = PI * PI / (beta * beta), inverse = m2 > 0 ? 1 / m2 : -width;
    const float value = exponential(-width * m2) * inverse * (1 / PI);
    const Influence influence = {value, -value * (inverse + width)};
    return influence;
}

/// X crosses zero, so nothing is divided by it.
FUNCTION Influence splitInfluence(SmoothTerm term, GLOBAL const Float4* cubics, float m2)
{
    const float place = (2 * PI * (float)knotsPerUnit) * term.cutoff * sqrt(m2), last = influenceKnots - 1;
    const int knot = (int)(place < last ? place : last);
    const float f = place - (float)knot, inverse = 1 / (m2 > 0 ? m2 : 1);
    const float a = cubics[knot].x, b = cubics[knot].y, c = cubics[knot].z, d = cubics[knot].w;
    const float value = (a + f * (b + f * (c + f * d))) * inverse * (1 / PI);
    const float slope = (b + f * (2 * c + f * 3 * d)) * place * inverse * (0.5F / PI);
    const Influence influence = {m2 > 0 ? value : term.atOrigin, (slope - value) * inverse};
    return influence;
}

/// Of 1/r^6.
FUNCTION Influence dispersionInfluence(float beta, float m2)
{
    const float width = PI * PI / (beta * beta), b2 = width * m2, b = sqrt(b2);
    const float gaussian = exponential(-b2), rest = (ROOT_PI * b * scaledErfc(b) - 1) * gaussian;
    const float scale = PI * ROOT_PI * beta * beta * beta;
    const Influence influence = {scale * (gaussian + 2 * b2 * rest) * (1.0F / 3), scale * width * rest};
    return influence;
}

FUNCTION Influence influenceOf(SmoothTerm term, GLOBAL const Float4* cubics, float m2)
{
    if (term.form == polynomialCoulomb) return splitInfluence(term, cubics, m2);
    return term.form == gaussianCoulomb ? coulombInfluence(term.beta, m2)
                                        : dispersionInfluence(term.beta, m2);
}

END_KERNELS
