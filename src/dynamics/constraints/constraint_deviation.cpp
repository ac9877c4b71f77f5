#include "dynamics/constraints/constraint_deviation.h"

#include "dynamics/constraints/constraint_groups.h"

namespace quadrille {
namespace {

std::vector<MeasuredConstraint> constraintsAtHome(const Topology& share, double bondedLambda)
{
    const InteractionList& list = *share.find(Interaction::Constraint);
    std::vector<MeasuredConstraint> constraints;
    for (int n = 0; n < list.size(); ++n)
        if (const auto [from, to, length, ends] = constraintAt(list, n, bondedLambda);
            from < share.homeCount())
            constraints.push_back({from, to, static_cast<float>(length), ends});
    return constraints;
}

} // namespace

ConstraintDeviation::ConstraintDeviation(Device& device, Domain& domain, double bondedLambda)
    : domain_(&domain), program_(device, "dynamics/kernels/constraint_deviation.h"),
      constraints_(device, constraintsAtHome(domain.topology(), bondedLambda))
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
