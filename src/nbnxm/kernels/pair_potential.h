// The pair potential, written once for `float` and for SIMD vectors.
//
// The includer has included pair_constants.h, and defines the type `Real` with its arithmetic and
// `Real positivePart(Real)`. There is no include guard, as each SIMD level includes this in its own
// namespace. Arguments that choose a form are constants, so the other forms, and unused energies, cost
// nothing.

STRUCT(PairTerm)
{
    Real forceOverR; ///< the force on an atom is this times its position relative to the other
    Real energy;
};

/// 6 C6 and 12 C12.
STRUCT(LjPair)
{
    Real c6, c12;
};

/// From each atom's sqrt(6 C6) and sqrt(12 C12) if geometric, or else its sigma/2 and sqrt(24 epsilon).
FUNCTION LjPair combineLj(int rule, Real firstOfI, Real secondOfI, Real firstOfJ, Real secondOfJ)
{
    if (rule == ljGeometric) {
        const LjPair geometric = {firstOfI * firstOfJ, secondOfI * secondOfJ};
        return geometric;
    }
    const Real sigma = firstOfI + firstOfJ;
    const Real sigma2 = sigma * sigma;
    const Real sigma6 = sigma2 * sigma2 * sigma2;
    const Real c6 = secondOfI * secondOfJ * sigma6;
    const LjPair lorentzBerthelot = {c6, c6 * (sigma6 + sigma6)};
    return lorentzBerthelot;
}

/// qq (1/r + kRf r^2 - cRf). An excluded pair passes zero for `rInv`, and keeps the reaction field.
FUNCTION PairTerm reactionField(PairConstants c, Real qq, Real r2, Real rInv, Real rInv2)
{
    const PairTerm term = {qq * (rInv * rInv2 - 2.0F * c.kRf), qq * (rInv + c.kRf * r2 - c.cRf)};
    return term;
}

/// Within the cut-off, for a pair that is not excluded. The switches are those of the GROMACS manual.
FUNCTION PairTerm lennardJones(PairConstants c, int ending, LjPair lj, Real r2, Real rInv, Real rInv2)
{
    const Real rInv6 = rInv2 * rInv2 * rInv2;
    PairTerm term = {(lj.c12 * rInv6 - lj.c6) * rInv6 * rInv2,
                     lj.c12 * rInv6 * (rInv6 * (1.0F / 12)) + lj.c12 * c.repulsion.shift -
                         lj.c6 * (rInv6 * (1.0F / 6) + c.dispersion.shift)};
    if (ending == ljCutOff) return term;

    const Real s = positivePart(r2 * rInv - c.switchRadius);
    if (ending == ljForceSwitch) {
        const Real a = lj.c12 * c.repulsion.a - lj.c6 * c.dispersion.a;
        const Real b = lj.c12 * c.repulsion.b - lj.c6 * c.dispersion.b;
        term.forceOverR = term.forceOverR + (a + b * s) * (s * s) * rInv;
        term.energy = term.energy - (a * (1.0F / 3) + b * (s * 0.25F)) * (s * s) * s;
    } else {
        const Real t = s * c.inverseSwitchWidth;
        const Real kept = 1.0F - t * t * t * (10.0F + t * (6.0F * t - 15.0F));
        const Real bump = t - t * t;
        const Real fall = (30.0F * c.inverseSwitchWidth) * bump * bump;
        term.forceOverR = term.forceOverR * kept + term.energy * fall * rInv;
        term.energy = term.energy * kept;
    }
    return term;
}
