// The accelerated weight histogram method: Lindahl, Lidmar and Hess, J. Chem. Phys. 141, 044110 (2014), and
// for lambda Lundborg, Lidmar and Hess, J. Chem. Phys. 154, 204103 (2021). Each sample shares a weight of 1
// among the points. An update lowers the free energy of those that got more than their target, and so their
// bias.
#pragma once

#include "awh/friction.h"
#include "awh/neighbourhood.h"
#include "awh/walkers.h"

namespace quadrille::awh {

/// One bias, as the host sees it. It knows of no device, and each rank has the same.
class Bias {
public:
    /// The settings and any walkers must outlive it. Biases are numbered from 0.
    Bias(const RunSettings& settings, int number, const Walkers* walkers = nullptr);
    Bias(const Bias&) = delete;

    [[nodiscard]] const Grid& grid() const { return grid_; }
    [[nodiscard]] const AwhHistory& history() const { return history_; }
    /// In kT, by point: the log of its weight. It changes only at updates.
    [[nodiscard]] const std::vector<double>& biases() const { return biases_; }
    /// A line for the log.
    [[nodiscard]] std::string describe() const;

    /// Throws InputError unless the history is of this bias. All walkers call it together.
    void resume(AwhHistory history);

    /// Takes on what the device has made of the umbrella: its point within the slice, and the energy's
    /// offset.
    void followUmbrella(int inSlice, double offset);
    /// The lambda state, or 0 if that is no dimension.
    [[nodiscard]] int state() const;
    /// Draws a new state from its distribution, given the configuration and the umbrella. `draw` is in [0,
    /// 1).
    void drawState(const LambdaEnergies& lambdas, double draw);

    /// `lambdas` is needed if that is a dimension.
    void sample(std::int64_t step, const Place& place, const LambdaEnergies* lambdas);
    /// Follows the sample of that step. All walkers call it together. It may add paragraphs for the log.
    void update(std::int64_t step, std::vector<std::string>& notes);

    /// As Friction::tensors, but the mean over the walkers, who call it together.
    [[nodiscard]] std::vector<double> sharedFriction() const;
    [[nodiscard]] const Friction& friction() const { return friction_; }
    /// In kT: what the size of the histogram implies for the error of the free energies.
    [[nodiscard]] double expectedError() const;

private:
    /// By which an update multiplies the histograms.
    struct Fading {
        double ofReference, logOfPmf;
    };

    [[nodiscard]] double firstSize() const;
    [[nodiscard]] bool checksCoverageAt(std::int64_t step) const;
    [[nodiscard]] Fading fadingBetween(double oldSize, double newSize) const;
    AwhSamples& samplesAt(int point);
    void evenOutPmfs();
    void poolSamples();
    void reviewStage(std::int64_t step, std::vector<std::string>& notes);
    void learn(AwhEstimate& estimate, double weight, Fading fading);
    void recentre(std::int64_t step);
    void retarget();
    void takeLogsOfTargets();
    void setBiases();
    void warnOfSoftUmbrellas(std::int64_t step, std::vector<std::string>& notes);

    const RunSettings& run_;
    const AwhSettings& awh_ = run_.awh.value();
    int number_;
    const AwhBiasSettings& settings_ = awh_.biases[number_];
    double kT_, sampleTime_ = awh_.sampleInterval * run_.timeStep; ///< kJ/mol and ps
    Sharing sharing_;
    double samplesInUpdate_ = 1.0 * awh_.samplesPerUpdate * sharing_.count();
    /// What an update adds to the reference histogram.
    double growth_ =
        samplesInUpdate_ * (settings_.target == AwhTarget::LocalBoltzmann ? settings_.betaScaling : 1);
    Grid grid_{run_, number_};
    std::vector<double> priors_;

    AwhHistory history_;
    Friction friction_{history_.correlations, grid_.size(), static_cast<int>(grid_.axes().size()),
                       sampleTime_};
    std::vector<double> logTargets_, biases_;
    std::vector<int> sampledPoints_; ///< since the last update
    Neighbourhood neighbourhood_{grid_, kT_};
    double convolvedBias_ = 0;              ///< of the last sample
    double lastRatio_ = 1, lastChange_ = 0; ///< in `learn`
};

} // namespace quadrille::awh
