// A pair on a reproducible device, up to the point where it is rounded to fixed point. It takes only
// additions, multiplications and fused multiply-adds, which every processor rounds alike, and swapping the
// atoms changes only signs.
//
// Like pair_potential.h, which it follows, it serves `float` and SIMD vectors, and has no include guard.

/// r^2 in nm^2.
FUNCTION Real exactSquare(Real dx, Real dy, Real dz)
{
    return mulAdd(dx, dx, mulAdd(dy, dy, mulAdd(dz, dz, SMALLEST_R2)));
}

/// From 0.84 to 0.90 of the true value, by halving and negating the exponent.
FUNCTION Real roughInverseSqrt(Real x)
{
    return bitsLessHalfOf(0x5f1a6000U, x);
}

/// Good to 1.1e-7. With v = x y^2 it is y + y (v^(-1/2) - 1), and that bracket is fitted by a quartic. The
/// rough value is scaled so that the quartic's leading coefficient is one. It is then a square plus a line,
/// which takes two operations fewer than Horner's rule.
FUNCTION Real exactInverseSqrt(Real x)
{
    const Real y = roughInverseSqrt(x), u = negMulAdd(x * y, y, 0.964579225F), w = mulAdd(u, u, 0.246767074F);
    return mulAdd(y, mulAdd(w, w, mulAdd(u, 0.518473983F, -0.042291671F)), y);
}

/// Of a pair whose parameters carry FORCE_SCALE, so that its force and energies are in those units.
STRUCT(ExactPair)
{
    Real dx, dy, dz; ///< from i to j, nm
    Real r2;
    Real forceOverR; ///< times those, the force on j
    Real ljEnergy, coulombEnergy, splitEnergy;
};

FUNCTION ExactPair exactPair(PairResult result, Real dx, Real dy, Real dz, Real r2)
{
    const ExactPair pair = {dx,
                            dy,
                            dz,
                            r2,
                            onlyWhere(result.acts, result.forceOverR),
                            result.ljEnergy,
                            result.coulombEnergy,
                            result.splitEnergy};
    return pair;
}

/// While the sizes of some forces add up to less than this, no sum of those forces overflows 32 bits.
#define MOST_FORCE_SIZE 0x1.8p30F

/// Adds at least 0.84 of the force's length. It is not a number if the distance is not.
FUNCTION Real addForceSize(Real size, ExactPair p)
{
    return mulAdd(magnitude(p.forceOverR), p.r2 * roughInverseSqrt(p.r2), size);
}

/// The `forceOverR` of a pair that may be too large for such sums, as that of charges that coincide is.
FUNCTION Real checkedForceOverR(ExactPair p)
{
    const Mask coincide =
        both(p.r2 < LEAST_DISTANCE * LEAST_DISTANCE, MOST_FORCE_SIZE < addForceSize(0.0F, p));
    return either(coincide, NOT_A_NUMBER, p.forceOverR);
}

STRUCT(PairTotals)
{
    Real bySlot[shiftForceSlot]; ///< in fixed point
    Real size;                   ///< no term is larger
};

FUNCTION PairTotals exactTotals(ExactPair p)
{
    const float finer = TOTAL_SCALE / FORCE_SCALE;
    const Real scale = p.forceOverR * finer, x = scale * p.dx, y = scale * p.dy, z = scale * p.dz;
    const Real lj = p.ljEnergy * finer, coulomb = p.coulombEnergy * finer, split = p.splitEnergy * finer;
    const PairTotals totals = {
        {lj, coulomb, split, x * p.dx, y * p.dy, z * p.dz, x * p.dy, x * p.dz, y * p.dz},
        mulAdd(magnitude(scale), p.r2, magnitude(lj) + magnitude(coulomb) + magnitude(split))};
    return totals;
}
