// The pair potential, written once for `float` and for SIMD vectors.
//
// The includer has included pair_constants.h, and defines the types `Real` and `Mask` with the operations
// that scalar_potential.h lists. There is no include guard, as each SIMD level includes this in its own
// namespace. Arguments that choose a form are constants, so the other forms, and unused energies, cost
// nothing. The multiply-adds of the forces are spelt out, as a reproducible device fuses no others.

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
    const PairTerm term = {qq * mulSub(rInv, rInv2, 2.0F * c.kRf), qq * (rInv + c.kRf * r2 - c.cRf)};
    return term;
}

/// The even and the odd powers are summed apart, which halves the chain of dependent operations.
FUNCTION Real polynomial(const float* byPower, int termCount, Real t)
{
    const Real t2 = t * t;
    Real even = 0.0F, odd = 0.0F;
    UNROLL
    for (int n = mostSmoothTerms - 4; n >= 0; n -= 4) {
        if (n + 4 == termCount) {
            even = mulAdd(byPower[n + 2], t2, byPower[n]);
            odd = mulAdd(byPower[n + 3], t2, byPower[n + 1]);
        } else if (n < termCount) {
            even = mulAdd(mulAdd(even, t2, byPower[n + 2]), t2, byPower[n]);
            odd = mulAdd(mulAdd(odd, t2, byPower[n + 3]), t2, byPower[n + 1]);
        }
    }
    return mulAdd(odd, t, even);
}

/// The smooth part of 1/r^p within the cut-off, with the shift if the pair `interacts`.
FUNCTION PairTerm smoothPart(const SmoothPart* part, int termCount, Real r2, Mask interacts)
{
    const Real t = mulSub(part->scale, r2, 1.0F);
    const PairTerm term = {polynomial(part->forceOverR, termCount, t),
                           polynomial(part->energy, termCount, t) - either(interacts, 0.0F, part->shift)};
    return term;
}

/// A reaction field if there are no `smoothTerms`, or else qq erfc(beta r)/r. An excluded pair passes zero
/// for `rInv`, and so takes back what the mesh gives it.
FUNCTION PairTerm coulombTerm(const PairConstants* c, int smoothTerms, Real qq, Real r2, Real rInv,
                              Real rInv2, Mask interacts)
{
    if (smoothTerms == 0) return reactionField(*c, qq, r2, rInv, rInv2);
    const PairTerm smooth = smoothPart(&c->smoothCoulomb, smoothTerms, r2, interacts);
    const PairTerm term = {qq * mulSub(rInv, rInv2, smooth.forceOverR), qq * (rInv - smooth.energy)};
    return term;
}

FUNCTION Real shortPolynomial(const float* byPower, int termCount, Real t)
{
    Real sum = byPower[termCount - 1];
    UNROLL
    for (int n = mostSplitTerms - 1; n >= 0; --n)
        if (n < termCount - 1) sum = mulAdd(sum, t, byPower[n]);
    return sum;
}

/// Of unit charges under a polynomial split. Beyond the split's cut-off the mesh has all of 1/r, so only an
/// exclusion, for which `rInv` is zero and `excludedRInv` is not, has anything to take back.
FUNCTION PairTerm splitCoulomb(const SplitPart* part, int termCount, Real r2, Real rInv, Real rInv2,
                               Real excludedRInv)
{
    const Real t = termCount <= mostPlainSplitTerms ? r2 : mulSub(part->scale, r2, 1.0F);
    const Mask within = r2 < part->cutoff2;
    const PairTerm term = {
        either(within, mulSub(rInv, rInv2, shortPolynomial(part->forceOverR, termCount, t)),
               0.0F - excludedRInv * excludedRInv * excludedRInv),
        either(within, rInv - shortPolynomial(part->energy, termCount + 1, t), 0.0F - excludedRInv)};
    return term;
}

/// Takes back the attraction that LJ-PME's mesh gives a pair within the cut-off, excluded or not. `meshC6`
/// is what `combineLj` gives by Lorentz-Berthelot.
FUNCTION PairTerm meshDispersionTerm(const PairConstants* c, int smoothTerms, Real meshC6, Real r2,
                                     Mask interacts)
{
    const PairTerm smooth = smoothPart(&c->smoothDispersion, smoothTerms, r2, interacts);
    const PairTerm term = {meshC6 * smooth.forceOverR, meshC6 * smooth.energy};
    return term;
}

/// Applies a switch to the shifted Lennard-Jones `term`. The switches are those of the GROMACS manual.
FUNCTION PairTerm endLennardJones(PairConstants c, int ending, LjPair lj, PairTerm term, Real r2, Real rInv)
{
    if (ending == ljCutOff) return term;

    const Real s = positivePart(mulSub(r2, rInv, c.switchRadius));
    if (ending == ljForceSwitch) {
        const Real a = mulSub(lj.c12, c.repulsion.a, lj.c6 * c.dispersion.a);
        const Real b = mulSub(lj.c12, c.repulsion.b, lj.c6 * c.dispersion.b);
        term.forceOverR = mulAdd(mulAdd(b, s, a) * (s * s), rInv, term.forceOverR);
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

/// Within the cut-off, for a pair that is not excluded.
FUNCTION PairTerm lennardJones(PairConstants c, int ending, LjPair lj, Real r2, Real rInv, Real rInv2)
{
    const Real rInv6 = rInv2 * rInv2 * rInv2;
    const PairTerm term = {mulSub(lj.c12, rInv6, lj.c6) * rInv6 * rInv2,
                           lj.c12 * rInv6 * (rInv6 * (1.0F / 12)) + lj.c12 * c.repulsion.shift -
                               lj.c6 * (rInv6 * (1.0F / 6) + c.dispersion.shift)};
    return endLennardJones(c, ending, lj, term, r2, rInv);
}

/// Which terms a pair has. Without `twinCutoffs`, `ljCutoff2` serves both.
STRUCT(PairForm)
{
    int hasCharges, twinCutoffs, hasLj, ljEnding, coulombTerms, dispersionTerms, splitTerms;
};

STRUCT(PairParameters)
{
    Real qq;
    LjPair lj;
    Real meshC6;
};

STRUCT(PairResult)
{
    Real forceOverR, coulombEnergy, ljEnergy;
    Real splitEnergy; ///< the Coulomb energy that goes with a polynomial split's force, where the other is
                      ///< the input's
    Real potential;   ///< the Coulomb energy that goes with the force, over `qq`
    Mask acts;        ///< elsewhere `forceOverR` is to be taken as zero
};

/// All the terms, each within its cut-off. A pair that is `counted` and does not interact is an exclusion.
FUNCTION PairResult wholePair(const PairConstants* c, PairForm form, PairParameters p, Real r2, Real anyRInv,
                              Mask counted, Mask interacts)
{
    const Real rInv = onlyWhere(interacts, anyRInv), rInv2 = rInv * rInv;
    const Mask withinLj = both(counted, r2 < c->ljCutoff2);
    const int cutsEachTerm = form.twinCutoffs || form.splitTerms > 0;
    PairResult sum = {0.0F, 0.0F, 0.0F, 0.0F, 0.0F, cutsEachTerm ? counted : withinLj};
    if (form.hasCharges) {
        const Real unit = 1.0F;
        const PairTerm term = coulombTerm(c, form.coulombTerms, unit, r2, rInv, rInv2, interacts);
        const Mask within = both(counted, r2 < (form.twinCutoffs ? c->coulombCutoff2 : c->ljCutoff2));
        sum.coulombEnergy = p.qq * onlyWhere(within, term.energy);
        if (form.splitTerms > 0) {
            const Real excludedRInv = either(interacts, 0.0F, onlyWhere(within, anyRInv));
            const PairTerm split = splitCoulomb(&c->split, form.splitTerms, r2, rInv, rInv2, excludedRInv);
            sum.forceOverR = p.qq * split.forceOverR;
            sum.splitEnergy = onlyWhere(counted, p.qq * split.energy);
            sum.potential = onlyWhere(counted, split.energy);
        } else {
            sum.potential = onlyWhere(within, term.energy);
            sum.forceOverR = p.qq * (form.twinCutoffs ? onlyWhere(within, term.forceOverR) : term.forceOverR);
        }
    }
    if (form.hasLj) {
        PairTerm term = lennardJones(*c, form.ljEnding, p.lj, r2, rInv, rInv2);
        term.energy = onlyWhere(interacts, term.energy);
        if (form.dispersionTerms > 0) {
            const PairTerm mesh = meshDispersionTerm(c, form.dispersionTerms, p.meshC6, r2, interacts);
            term.forceOverR = term.forceOverR + mesh.forceOverR;
            term.energy = term.energy + mesh.energy;
        }
        const Real ljOverR = cutsEachTerm ? onlyWhere(withinLj, term.forceOverR) : term.forceOverR;
        sum.forceOverR = form.hasCharges ? sum.forceOverR + ljOverR : ljOverR;
        sum.ljEnergy = onlyWhere(withinLj, term.energy);
    }
    return sum;
}
