// A checkpoint is a header; arrays for the state, the kinetic energy and the energy sums; the list of
// outputs; and a closing number. The header has a mask for each set of arrays, which come in the order of
// their bits.
#pragma once

#include "core/run_state.h"

#include <map>

namespace quadrille::cpt {

inline constexpr int openingNumber = 171817, closingNumber = 171819;
inline constexpr int writtenVersion = 22, newestVersion = 23;

/// The file versions that changed the layout, each named for what it brought.
namespace since {
inline constexpr int closing = 2, parts = 3, energies = 4, longSteps = 5;
inline constexpr int continuable = 6; ///< GROMACS 4.5 has 12.
inline constexpr int checksums = 8, chains = 10, barostatChains = 11, host = 12, precision = 13;
inline constexpr int lambdaHistory = 14, essentialDynamics = 15, swapping = 16;
inline constexpr int awh = 17; ///< 2018
inline constexpr int pullSums = 18, modules = 21, modularSimulator = 22;
} // namespace since

inline constexpr std::string_view checkPairing = "Check that it and the run input are of the same run.";

enum ElementType { Integer, Single, Double };

enum StateBit {
    LambdasBit = 0,
    BoxBit = 1,
    BoxShapeBit = 2,
    BoxVelocityBit = 3,
    PressureBit = 4,
    FrictionIntegralBit = 5,
    HeatBit = 6, ///< with the opposite sign, as is the barostat's work
    PositionsBit = 7,
    VelocitiesBit = 8,
    RandomStateBit = 11, ///< this and the next are only in files of GROMACS 4
    RandomIndexBit = 12,
    DistanceLackBit = 13,    ///< this and the next come together: see `distanceHistoryName`
    OrientationLackBit = 15, ///< likewise
    FrictionBit = 18,
    LambdaStateBit = 24,
    BarostatWorkBit = 27,
    PullAnchorsBit = 28,
};

enum EnergyBit {
    ColumnCountBit,
    SquaredDeviationsBit,
    UnwrittenSumsBit,
    UnwrittenSamplesBit,
    WholeSumsBit,
    WholeSamplesBit,
    UnwrittenStepsBit,
    WholeStepsBit,
    DhdlColumnCountBit, ///< this and the next three come together, for a DhdlSamples
    DhdlSamplesBit,
    DhdlTimeBit,
    DhdlLambdaBit,
    EnergyBitCount
};

constexpr bool has(int mask, int bit)
{
    return (mask >> bit & 1) != 0;
}

/// The arrays of the state that a run with these settings has.
int stateMaskFor(const RunSettings& settings);

/// GROMACS's number for it.
int integratorOf(const RunSettings& settings);

std::vector<double> flatten(std::span<const Vec3> vectors);
std::vector<Vec3> toVectors(std::span<const double> values);

/// The name of the program starts so in our own checkpoints, which then must end in a trailer: its version, a
/// digest of the system, named arrays of doubles, and a digest of all the bytes before.
inline constexpr std::string_view signature = "Quadrille";
inline constexpr int trailerVersion = 1;
inline constexpr char historyPrefix[] = "force:"; ///< of the trailer's arrays that are a ForceHistory

/// Of the masses and charges, in both states if they differ, as single precision has them.
std::string digestOfSystem(const Topology& topology);

} // namespace quadrille::cpt
