// What an AWH bias has learnt, as checkpoints keep it. Free energies are in kT. Arrays run through the
// points of the grid, whose last dimension changes fastest. The structs that hold only doubles are stored as
// they are, so their fields must stay.
#pragma once

#include "core/run_state.h"

namespace quadrille {

inline constexpr int mostAwhDimensions = 4;

/// Stands for the logarithm of zero, as checkpoints hold only finite numbers.
inline constexpr double logOfZero = -1e30;

struct AwhEstimate {
    double freeEnergy = 0; ///< of the umbrella at this point
    double target = 1;     ///< the probability that is aimed at; 0 outside the target region
    double reference = 1;  ///< the histogram that new samples are weighed against
    double logPmf = 0;     ///< the log of the reweighted visits, which is minus the PMF
};

/// Of the samples before the last update.
struct AwhCounts {
    double weight = 0, visits = 0; ///< of all walkers
    double ownWeight = 0;
    double coverWeight = 0; ///< this walker's, since the last covering
};

/// Of this walker's samples since the last update.
struct AwhSamples {
    double weight = 0, visits = 0, logPmf = logOfZero;
};

struct AwhStage {
    double size = 0;              ///< of the reference histogram, in samples
    double logSampleWeight = 0;   ///< of a new sample, relative to the first
    double logCoveringWeight = 0; ///< the same, as it was at the last covering
    std::int64_t updateCount = 0;
    bool isInitial = false;
    bool awaitsEquilibrium = false;
    bool hasToldOfWait = false;
    int warningCount = 0;
};

/// Of the umbrella's force at one point, for the friction metric. Time is cut into blocks, at several levels.
struct AwhCorrelation {
    using Vector = std::array<double, mostAwhDimensions>;
    /// The lower triangle, row by row.
    using Triangle = std::array<double, mostAwhDimensions*(mostAwhDimensions + 1) / 2>;

    /// Sums over samples of w, of w^2, and of w times the force.
    struct Block {
        double weight = 0, squaredWeights = 0;
        Vector force{};

        Block& operator+=(const Block& more)
        {
            weight += more.weight;
            squaredWeights += more.squaredWeights;
            for (int d = 0; d < mostAwhDimensions; ++d)
                force[d] += more.force[d];
            return *this;
        }
    };

    struct Level {
        double openNumber = -1; ///< of the block that is being filled, from time zero; -1 if it has none yet
        Block open;
        // Sums over the closed blocks, of which each has a weight W and a force F.
        double squaredWeights = 0, squaredBlockWeights = 0; ///< w^2 and W^2
        Vector weightedForce{};                             ///< W F
        Triangle scatter{};                                 ///< of F, about W times the mean force
    };

    double point = 0;
    double blockLength = 0; ///< ps, at the first level; each further one doubles it
    Block fresh;            ///< belongs to the open block of every level, but has yet to be added
    std::array<Level, 7> levels;
};

struct AwhHistory {
    AwhStage stage;
    std::vector<AwhEstimate> estimates;
    std::vector<AwhCounts> counts;
    std::vector<AwhSamples> samples;
    std::vector<AwhCorrelation> correlations; ///< of the points that have any
    int umbrella = 0;                         ///< its point, which also gives the lambda state
    double offset = 0;                        ///< kJ/mol, which makes up for the jumps of the potential

    std::vector<double> axes;          ///< that the grid has; GROMACS does not store them
    std::vector<double> missedUpdates; ///< by point, which GROMACS has put off; or else empty
};

/// Biases are numbered from 0.
void storeAwhHistory(ForceHistory& arrays, int bias, const AwhHistory& history);
/// Throws InputError if it is missing, or if its parts don't fit together.
AwhHistory loadAwhHistory(const ForceHistory& arrays, int bias);

void storeLambdaState(ForceHistory& arrays, int state);
/// If the lambdas jump.
std::optional<int> loadLambdaState(const ForceHistory& arrays);

} // namespace quadrille
