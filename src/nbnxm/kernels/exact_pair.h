// A pair on a reproducible device, up to the point where it is rounded to fixed point. It takes only
// additions, multiplications and fused multiply-adds, which every processor rounds alike, and swapping the
// atoms changes only signs.
//
// Like pair_potential.h, which it follows, it serves `float` and SIMD vectors, and has no include guard.

/// r^2 in nm^2, of a displacement in units.
FUNCTION Real exactSquare(Real dx, Real dy, Real dz, Real unit)
{
    return mulAdd(mulAdd(dx, dx, mulAdd(dy, dy, dz * dz)), unit * unit, SMALLEST_R2);
}

/// Good to 3.5%, by halving and negating the exponent.
FUNCTION Real roughInverseSqrt(Real x)
{
    return bitsLessHalfOf(0x5f376400U, x);
}

/// Good to 1.3e-7. With e = 1 - x y^2 it is y (1 - e)^(-1/2). The series is Taylor's, with its fifth and
/// sixth powers folded into the others by Chebyshev's economisation.
FUNCTION Real exactInverseSqrt(Real x)
{
    const Real y = roughInverseSqrt(x), e = negMulAdd(x * y, y, 1.0F);
    return mulAdd(y * e, mulAdd(mulAdd(mulAdd(0.27433F, e, 0.31396F), e, 0.375F), e, 0.49999826F), y);
}

STRUCT(ExactPair)
{
    Real dx, dy, dz;     ///< from i to j, in units
    Real fixedOverUnits; ///< times those, the force on j in fixed point
    Real roughForce;     ///< its size to 3.5%, kJ/mol/nm
    Mask acts;           ///< elsewhere those two are to be taken as zero
    Real ljEnergy, coulombEnergy, splitEnergy;
};

FUNCTION ExactPair exactPair(PairResult result, Real dx, Real dy, Real dz, Real r2, Real unit)
{
    const ExactPair pair = {dx,
                            dy,
                            dz,
                            result.forceOverR * (unit * FORCE_SCALE),
                            magnitude(result.forceOverR * (r2 * roughInverseSqrt(r2))),
                            result.acts,
                            result.ljEnergy,
                            result.coulombEnergy,
                            result.splitEnergy};
    return pair;
}

/// The `fixedOverUnits` of a pair that is too large for a lane's sums, as charges that coincide are.
FUNCTION Real scaleOfLargePair(ExactPair p, Real unit)
{
    return either(exactSquare(p.dx, p.dy, p.dz, unit) < LEAST_DISTANCE * LEAST_DISTANCE, NOT_A_NUMBER,
                  p.fixedOverUnits);
}

STRUCT(PairTotals)
{
    Real bySlot[shiftForceSlot]; ///< in fixed point
    Real size;                   ///< no term is larger, in kJ/mol
};

FUNCTION PairTotals exactTotals(ExactPair p, Real unit)
{
    const Real scale = onlyWhere(p.acts, p.fixedOverUnits) * (unit * (TOTAL_SCALE / FORCE_SCALE));
    const Real x = scale * p.dx, y = scale * p.dy, z = scale * p.dz;
    const Real xx = x * p.dx, yy = y * p.dy, zz = z * p.dz;
    const PairTotals totals = {{p.ljEnergy * TOTAL_SCALE, p.coulombEnergy * TOTAL_SCALE,
                                p.splitEnergy * TOTAL_SCALE, xx, yy, zz, x * p.dy, x * p.dz, y * p.dz},
                               magnitude(p.ljEnergy) + magnitude(p.coulombEnergy) + magnitude(p.splitEnergy) +
                                   magnitude(xx + yy + zz) * (1 / TOTAL_SCALE)};
    return totals;
}
