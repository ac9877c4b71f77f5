#include "dynamics/constraints/constraint_deviation.h"

namespace quadrille {
namespace {

std::vector<MeasuredConstraint> constraintsAtHome(const Topology& share)
{
    const InteractionList& list = *share.find(Interaction::Constraint);
    std::vector<MeasuredConstraint> constraints;
    for (int n = 0; n < list.size(); ++n)
        if (const std::span<const int> atoms = list.atomsOf(n); atoms[0] < share.homeCount())
            constraints.push_back({atoms[0], atoms[1], static_cast<float>(list.parametersOf(n)[0])});
    return constraints;
}

} // namespace

ConstraintDeviation::ConstraintDeviation(Device& device, Domain& domain)
    : domain_(&domain), program_(device, "dynamics/kernels/constraint_deviation.h"),
      constraints_(device, constraintsAtHome(domain.topology()))
{
}

void ConstraintDeviation::measure(Particles& particles, Totals& totals)
{
    // A rank has moved its copies too, but only their homes know where they really went.
    domain_->updateNetworks(std::array{&particles.positions});
    const auto count = static_cast<int>(constraints_.size());
    const int constraintsPerItem =
        count > 100000 || constraints_.device().traits().backend == Backend::Host ? 8 : 1;
    const int itemCount = (count + constraintsPerItem - 1) / constraintsPerItem;
    program_.launch(NAMED(sumConstraintDeviations), itemCount, itemCount, count, constraints_,
                    particles.positions, particles.box, totals.buffer());
}

} // namespace quadrille
