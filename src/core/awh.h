// The options of the accelerated weight histogram method. Comments give the .mdp option after `awh1-`.
#pragma once

#include <cstdint>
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

    [[nodiscard]] bool isLambda() const { return coordinate < 0; }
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
};

} // namespace quadrille
