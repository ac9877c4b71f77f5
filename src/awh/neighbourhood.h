#pragma once

#include "awh/grid.h"

#include <span>

namespace quadrille::awh {

/// The points that one configuration gives weight to: those in the windows around it, in every lambda state.
/// It is the host's counterpart of kernels/tree.h, which needs only their sum, and only in one state.
class Neighbourhood {
public:
    struct Neighbour {
        int point = 0;
        double logWeight = 0;           ///< without the point's bias
        AwhCorrelation::Vector force{}; ///< of its umbrella, or dH/dl of its state
    };

    /// `kT` is in kJ/mol.
    Neighbourhood(const Grid& grid, double kT) : grid_(grid), kT_(kT) {}

    /// `lambdas` is needed if the grid has that axis.
    void moveTo(const Place& place, const LambdaEnergies* lambdas);
    [[nodiscard]] std::span<const Neighbour> neighbours() const { return neighbours_; }

    /// Gives each neighbour its probability under these biases, which are by point. Returns the log of the
    /// sum of the weights, which is the convolved bias.
    double weigh(std::span<const double> biases);
    [[nodiscard]] std::span<const double> probabilities() const { return probabilities_; }

private:
    const Grid& grid_;
    double kT_;
    std::vector<Neighbour> neighbours_, alongAxis_, widened_;
    std::vector<double> probabilities_;
};

} // namespace quadrille::awh
