// The options of the accelerated weight histogram method. Comments give the .mdp option after `awh1-`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quadrille {

/// Its unit is that of its pull coordinate, with angles in radians, or else the number of a lambda state.
struct AwhDimension {
    int coordinate = 0; ///< among PullSettings::coordinates; -1 for lambda
    double start = 0, end = 0;
    double period = 0; ///< 0 if it has none
    double forceConstant = 0;
    double diffusion = 0; ///< in a ps
    double firstValue = 0;
    double coverDiameter = 0;
    double shownUnit = 1; ///< what files show for a value of 1

    [[nodiscard]] bool isLambda() const { return coordinate < 0; }
};

/// The user's first guess, on a regular grid whose last dimension changes fastest.
struct AwhUserData {
    struct Axis {
        double first = 0, last = 0; ///< as the file shows them
        int count = 0;
    };

    std::string file;
    std::vector<Axis> axes;
    std::vector<double> pmf;    ///< kT
    std::vector<double> target; ///< weights, by which any kind of target is multiplied
};

/// In GROMACS's order.
enum class AwhTarget { Constant, Cutoff, Boltzmann, LocalBoltzmann };

struct AwhBiasSettings {
    std::vector<AwhDimension> dimensions;
    AwhTarget target = AwhTarget::Constant;
    double betaScaling = 0;      ///< target-beta-scaling
    double cutoff = 0;           ///< target-cutoff, kJ/mol
    bool hasInitialStage = true; ///< growth = exp-linear
    double growthFactor = 3;
    bool hasUserData = false;
    bool scalesByMetric = false; ///< target-metric-scaling
    double metricScalingLimit = 10;
    double initialError = 10; ///< error-init, kJ/mol
    int shareGroup = 0;       ///< 0 if it is not shared
    bool equilibratesHistogram = false;
    double histogramTolerance = 0.2;
    std::optional<AwhUserData> userData; ///< once the file of -awh has been read
};

struct AwhSettings {
    std::vector<AwhBiasSettings> biases;
    bool isConvolved = true; ///< or else the potential is an umbrella that jumps
    std::int64_t seed = 0;
    int outputInterval = 0;     ///< awh-nstout
    int sampleInterval = 10;    ///< awh-nstsample
    int samplesPerUpdate = 100; ///< awh-nsamples-update
    bool isShared = false;      ///< awh-share-multisim
    double temperature = 0;     ///< K, of the ensemble

    /// In steps.
    [[nodiscard]] std::int64_t updateInterval() const
    {
        return std::int64_t{sampleInterval} * samplesPerUpdate;
    }
};

} // namespace quadrille
