#include "awh/neighbourhood.h"

#include "core/precise_math.h"

namespace quadrille::awh {

void Neighbourhood::moveTo(const Place& place, const LambdaEnergies* lambdas)
{
    neighbours_.assign(1, {});
    for (size_t d = 0; d < grid_.axes().size(); ++d) {
        const Axis& axis = grid_.axes()[d];
        alongAxis_.clear();
        for (int state = 0; axis.isLambda() && state < axis.count; ++state)
            alongAxis_.push_back({state, -lambdas->differences.at(state) / kT_, {lambdas->slopes.at(state)}});
        const int centre = nearestOnAxis(axis, place[d]);
        for (int n = 0; !axis.isLambda() && n < awhWindow; ++n) {
            const int index = indexInWindow(axis, centre, n);
            if (index == noAwhPoint) continue;
            const float deviation = deviationOnAxis(axis, place[d], index);
            alongAxis_.push_back(
                {index, -umbrellaEnergy(axis, deviation), {-axis.dimension.forceConstant * deviation}});
        }

        widened_.clear();
        for (const Neighbour& earlier : neighbours_)
            for (const Neighbour& along : alongAxis_) {
                Neighbour& both = widened_.emplace_back(earlier);
                both.point += along.point * axis.stride;
                both.logWeight += along.logWeight;
                both.force[d] = along.force[0];
            }
        std::swap(neighbours_, widened_);
    }
}

double Neighbourhood::weigh(std::span<const double> biases)
{
    probabilities_.clear();
    for (const Neighbour& neighbour : neighbours_)
        probabilities_.push_back(neighbour.logWeight + biases[neighbour.point]);
    const double greatest = std::ranges::max(probabilities_);
    double sum = 0;
    for (double& weight : probabilities_)
        sum += weight = preciseExponential(weight - greatest);
    for (double& weight : probabilities_)
        weight /= sum;
    return greatest + preciseLogarithm(sum);
}

} // namespace quadrille::awh
