#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// How Lennard-Jones ends at the cut-off. A potential shift, or none, is `ljCutOff`.
enum { ljCutOff, ljForceSwitch, ljPotentialSwitch };

/// Where a pair's 6 C6 and 12 C12 come from.
enum { ljGeometric, ljLorentzBerthelot, ljTabulated };

/// Added to every squared distance, in nm^2. It is lost to rounding at any physical distance, and keeps
/// 1/r^6 finite for atoms that coincide and don't interact.
#define SMALLEST_R2 1e-12F

/// Charges that interact and are nearer than this, in nm, are a fault. Their force alone would not show it,
/// as it has no direction and so comes out as zero. Lennard-Jones overflows there by itself.
#define LEAST_DISTANCE 1e-5F
#define NOT_A_NUMBER floatOfBits(0x7fc00000U)

/// How 1/r^n is changed, divided by n: the force gains a s^2 + b s^3 at s beyond the switch radius.
STRUCT(ModifiedPower)
{
    float a, b;
    float shift; ///< added to the potential
};

enum { fewestSmoothTerms = 12, mostSmoothTerms = 24 };

/// The part of 1/r^p that is left to the mesh, as polynomials in t = scale r^2 - 1.
STRUCT(SmoothPart)
{
    int termCount; ///< a multiple of 4; zero without a mesh
    float scale;   ///< 2 over the squared cut-off
    float shift;   ///< a part of the constant in `energy`, which an excluded pair goes without
    float forceOverR[mostSmoothTerms], energy[mostSmoothTerms];
};

/// A split of few terms is written in powers of r^2 itself. With more, that would lose too much to rounding.
enum { fewestSplitTerms = 4, mostPlainSplitTerms = 5, mostSplitTerms = 8 };

/// What a PolynomialSplit leaves to the mesh within its cut-off, in powers of t = scale r^2 - 1.
STRUCT(SplitPart)
{
    int termCount; ///< of the force; the energy has one more. Zero without such a split
    float cutoff2; ///< nm^2
    float scale;   ///< 2 over that
    float forceOverR[mostSplitTerms], energy[mostSplitTerms + 1];
};

/// The numbers of the pair potential. A plain cut-off is a reaction field with kRf = 0.
STRUCT(PairConstants)
{
    float coulombCutoff2, ljCutoff2; ///< nm^2
    float kRf;                       ///< 1/nm^3
    float cRf;                       ///< 1/nm
    float switchRadius;              ///< nm
    float inverseSwitchWidth;        ///< 1/nm
    ModifiedPower dispersion, repulsion;
    SmoothPart smoothCoulomb, smoothDispersion;
    SplitPart split;
};

END_KERNELS
